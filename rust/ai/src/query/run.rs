//! Runs one query, in slices that keep to a budget.
//!
//! Candidates wait in a queue by the best score that they can still get. Only the first is tested further, so the run
//! ends as soon as one that has passed every test is first. Most candidates never cost a ray.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::ops::ControlFlow;
use std::sync::Arc;

use glam::Vec3;
use karst_movement::{AgentBody, ObjectId, UprightCapsule, has_room};

use super::candidate::{Candidate, CandidateReport, Verdict};
use super::definition::{PointQuery, Reference};
use super::generator::{MAX_CANDIDATES, Shape};
pub use super::scoring::QuerySubject;
use super::scoring::{Measure, Measurer};
use super::syntax::TestKind;
use super::world::{MeteredWorld, QueryMap, QueryWorld};
use crate::senses::index::CrowdIndex;
use crate::squad::Squad;
use crate::tag::NameTag;

/// Two characters on their spots keep this gap, in metres, so that avoidance pushes neither off.
const SPOT_GAP: f32 = 0.25;
/// Others are looked for within this many metres of a spot's edge.
const OCCUPANT_REACH: f32 = 3.0;
/// One run does at most this much work in a turn, counted in rays.
const SLICE: u32 = 384;
const MAX_ALLIES: usize = 24;
const MAX_NUDGES: u8 = 4;
/// Of two candidates that score alike, the nearer wins.
const NEARNESS_WEIGHT: f32 = 1e-3;
/// This many candidates are laid out in about the time of one ray.
const CANDIDATES_PER_RAY: usize = 20;
const START_WORK: u32 = 10;

/// Who asks a query.
#[derive(Clone, Copy)]
pub struct Asker<'a> {
    pub body: &'a AgentBody,
    pub crowd_index: &'a CrowdIndex,
    pub squad_name: NameTag,
    pub squad: Option<&'a Squad>,
}

impl Asker<'_> {
    /// Whether a run may start or go on in this tick.
    pub fn has_budget(&self) -> bool {
        self.crowd_index.query_budget.get() > 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FoundSpot {
    pub position: Vec3,
    /// The member of a group that it is.
    pub node: Option<ObjectId>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum QueryOutcome {
    Pending,
    Found(FoundSpot),
    Nothing,
}

#[derive(PartialEq)]
struct Ranked {
    score: f32,
    index: usize,
}

impl Eq for Ranked {}

impl Ord for Ranked {
    fn cmp(&self, other: &Self) -> Ordering {
        self.score.total_cmp(&other.score).then(other.index.cmp(&self.index))
    }
}

impl PartialOrd for Ranked {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

pub struct QueryRun {
    query: Arc<PointQuery>,
    measurer: Measurer,
    candidates: Vec<Candidate>,
    queue: BinaryHeap<Ranked>,
}

impl QueryRun {
    /// Returns `None` if `locate` cannot find a place that the query needs.
    pub fn start(
        query: &Arc<PointQuery>,
        radius: f32,
        asker: Asker,
        world: &mut impl QueryWorld,
        locate: impl Fn(Reference) -> Option<QuerySubject>,
    ) -> Option<Self> {
        let center = locate(query.center)?.position;
        let subjects = query.tests.iter().map(|test| locate(test.reference)).collect::<Option<_>>()?;
        let body = *asker.body;
        let map = QueryMap::of(world, &body);
        let mut measurer =
            Measurer { body, center, radius, subjects, allies: Vec::new(), lookouts: Vec::new(), map };
        let ally_tests = query.tests.iter().filter(|test| test.kind == TestKind::AllyDistance);
        if let Some(range) = ally_tests.map(|test| measurer.ally_range(test)).reduce(f32::max) {
            measurer.allies = allies_near(asker, center, radius + range);
        }
        if query.has_test(TestKind::Unsearched) {
            measurer.lookouts = vec![body.eye];
            if let Some(squad) = asker.squad {
                squad.search_around(center, radius);
                squad.add_lookout(body.eye);
            }
        }
        let candidates = generate(query, &measurer, world);
        let work = START_WORK + (candidates.len() / CANDIDATES_PER_RAY) as u32;
        world.add_work(work);
        asker.crowd_index.query_budget.update(|left| left.saturating_sub(work));
        let mut run = Self { query: Arc::clone(query), measurer, candidates, queue: BinaryHeap::new() };
        run.queue = (0..run.candidates.len()).filter_map(|index| run.test_on_the_level(index)).collect();
        Some(run)
    }

    /// Does one slice of work, within what is left of the crowd's budget.
    pub fn advance(&mut self, asker: Asker, world: &mut impl QueryWorld) -> QueryOutcome {
        let budget = &asker.crowd_index.query_budget;
        let world = &mut MeteredWorld { world, work: 0, allowance: budget.get().min(SLICE) };
        let outcome = self.work(asker, world);
        budget.set(budget.get().saturating_sub(world.work));
        outcome
    }

    pub fn finish(&mut self, asker: Asker, world: &mut impl QueryWorld) -> QueryOutcome {
        self.work(asker, &mut MeteredWorld { world, work: 0, allowance: u32::MAX })
    }

    fn work(&mut self, asker: Asker, world: &mut MeteredWorld<impl QueryWorld>) -> QueryOutcome {
        let searching_squad = asker.squad.filter(|_| self.query.has_test(TestKind::Unsearched));
        if let Some(squad) = searching_squad {
            self.follow_search(squad.lookouts());
        }
        while let Some(Ranked { index, .. }) = self.queue.pop() {
            let Candidate { position, node, verdict, .. } = self.candidates[index];
            if verdict == Verdict::Passed && self.is_taken(asker, position) {
                self.candidates[index].verdict = Verdict::Taken;
            } else if verdict == Verdict::Passed {
                if let Some(squad) = searching_squad {
                    squad.add_lookout(position + (asker.body.eye - asker.body.position()));
                }
                return QueryOutcome::Found(FoundSpot { position, node });
            } else {
                self.test_further(index, asker, world);
                if world.work >= world.allowance {
                    return QueryOutcome::Pending;
                }
            }
        }
        if let Some(squad) = searching_squad {
            squad.end_search();
        }
        QueryOutcome::Nothing
    }

    /// Returns the way to its answer, if only rays know that.
    pub fn way_to(&self, world: &mut impl QueryWorld, answer: Vec3) -> Vec<Vec3> {
        match &self.measurer.map {
            QueryMap::Rays(flood) if self.query.has_test(TestKind::PathLength) => {
                flood.path_to(world, answer)
            }
            _ => Vec::new(),
        }
    }

    /// This first makes the tests that the answer did not need.
    pub fn report(mut self, asker: Asker, world: &mut impl QueryWorld) -> Vec<CandidateReport> {
        let world = &mut MeteredWorld { world, work: 0, allowance: u32::MAX };
        while let Some(Ranked { index, .. }) = self.queue.pop() {
            if self.candidates[index].verdict != Verdict::Passed {
                self.test_further(index, asker, world);
            }
        }
        self.candidates.iter().map(Candidate::report).collect()
    }

    /// Others of the squad may have chosen their places since the last slice. What has passed is then tested again.
    fn follow_search(&mut self, lookouts: Vec<Vec3>) {
        if !lookouts.is_empty() && lookouts != self.measurer.lookouts {
            self.measurer.lookouts = lookouts;
            let open: Vec<usize> = self.queue.drain().map(|ranked| ranked.index).collect();
            self.queue = open.into_iter().filter_map(|index| self.test_on_the_level(index)).collect();
        }
    }

    /// Starts a candidate's tests anew, with those that cost next to nothing.
    fn test_on_the_level(&mut self, index: usize) -> Option<Ranked> {
        let Self { query, measurer, candidates, .. } = self;
        let candidate = &mut candidates[index];
        if candidate.verdict == Verdict::Passed {
            candidate.verdict = Verdict::Placed;
        }
        candidate.score_so_far =
            -NEARNESS_WEIGHT * measurer.body.offset_to(candidate.position).length() / measurer.radius;
        candidate.next_test = 0;
        while let Some(test) = query.tests.get(candidate.next_test)
            && let Some(value) = measurer.measure_level(candidate.next_test, test, candidate.position)
        {
            if !(test.min..=test.max).contains(&value) {
                candidate.verdict = Verdict::Failed(test.kind);
                return None;
            }
            candidate.score_so_far += measurer.score(test, value);
            candidate.next_test += 1;
        }
        self.rank(index)
    }

    fn rank(&mut self, index: usize) -> Option<Ranked> {
        let reach = self.reach_of(&self.candidates[index]);
        let candidate = &mut self.candidates[index];
        let left = self.query.tests.iter().enumerate().skip(candidate.next_test);
        let best = left.map(|(index, test)| self.measurer.best_score(index, test, candidate.position, reach));
        candidate.score = candidate.score_so_far + best.sum::<f32>();
        candidate.is_open().then_some(Ranked { score: candidate.score, index })
    }

    /// Returns how far above or below a candidate its floor may yet turn out to be.
    fn reach_of(&self, candidate: &Candidate) -> f32 {
        let Measurer { body, center, radius, .. } = &self.measurer;
        match candidate.verdict {
            Verdict::Unplaced if body.flies => 0.0,
            Verdict::Unplaced if candidate.nudge_count > 0 || candidate.node.is_some() => body.capsule.height,
            Verdict::Unplaced => {
                (body.flatten(candidate.position - center).length() + 4.0).min(radius.max(2.0))
            }
            _ => 0.0,
        }
    }

    /// Takes a candidate one step on, and puts it back into the queue unless that drops it.
    fn test_further(&mut self, index: usize, asker: Asker, world: &mut MeteredWorld<impl QueryWorld>) {
        if self.candidates[index].verdict == Verdict::Unplaced {
            self.place(index, asker, world);
        } else {
            self.make_next_test(index, world);
        }
        let ranked = self.rank(index);
        self.queue.extend(ranked);
    }

    fn place(&mut self, index: usize, asker: Asker, world: &mut MeteredWorld<impl QueryWorld>) {
        let candidate = self.candidates[index];
        let Measurer { body, center, radius, map, .. } = &self.measurer;
        let mut places = map.places_at(world, body, candidate.position, self.reach_of(&candidate));
        // Only around the asker is the radius a promise. Other centres may hang in the air.
        let limit = radius + 1e-3;
        let is_around_asker =
            self.query.center == Reference::Asker && self.query.generator.shape != Shape::Ring;
        places.retain(|place| if is_around_asker { place.distance(*center) } else { body.flatten(place - center).length() } <= limit);
        places.sort_by(|a, b| {
            (a.y - candidate.position.y).abs().total_cmp(&(b.y - candidate.position.y).abs())
        });
        if self.query.generator.shape != Shape::Reachable || candidate.nudge_count > 0 {
            places.truncate(1);
        }
        self.candidates[index].verdict = Verdict::NoRoom;
        for (floor, position) in places.into_iter().enumerate() {
            let verdict = if self.is_taken(asker, position) { Verdict::Taken } else { Verdict::Placed };
            let placed = Candidate { position, verdict, ..candidate };
            // A map may have moved it aside a little, so its first tests are made again.
            if floor == 0 {
                self.candidates[index] = placed;
                self.test_on_the_level(index);
            } else {
                self.candidates.push(placed);
                let ranked = self.test_on_the_level(self.candidates.len() - 1);
                self.queue.extend(ranked);
            }
        }
    }

    fn make_next_test(&mut self, index: usize, world: &mut MeteredWorld<impl QueryWorld>) {
        let Self { query, measurer, candidates, .. } = self;
        let candidate = &mut candidates[index];
        let test = query.tests.get(candidate.next_test);
        // A flood toward a place inside a solid would go through the whole level.
        let needs_room =
            test.map_or(!query.has_test(TestKind::PathLength), |test| test.kind == TestKind::PathLength);
        if needs_room
            && (test.is_some() || candidate.node.is_none())
            && measurer.map.is_buried(world, &measurer.body, candidate.position)
        {
            candidate.verdict = Verdict::NoRoom;
            return;
        }
        let Some(test) = test else {
            // A map keeps the middles of its cells clear of walls, and a spot may lie anywhere in one.
            let has_room = measurer.body.flies
                || candidate.node.is_some()
                || has_room(world, &measurer.body, candidate.position, 8);
            candidate.verdict = if has_room { Verdict::Passed } else { Verdict::NoRoom };
            return;
        };
        let value = match measurer.measure(world, candidate.next_test, test, candidate.position) {
            Measure::Pending => return,
            // A narrow shadow easily falls between two candidates.
            Measure::Nearly(direction)
                if test.min > 0.0 && candidate.node.is_none() && candidate.nudge_count < MAX_NUDGES =>
            {
                candidate.position += direction
                    * (query.generator.spacing(measurer.radius, measurer.body.flies) / 8.0).max(0.12);
                candidate.nudge_count += 1;
                candidate.verdict = Verdict::Unplaced;
                self.test_on_the_level(index);
                return;
            }
            Measure::Nearly(_) => Some(0.0),
            Measure::Dropped => None,
            Measure::Value(value) => Some(value),
        };
        match value.filter(|value| (test.min..=test.max).contains(value)) {
            Some(value) => {
                candidate.score_so_far += measurer.score(test, value);
                candidate.next_test += 1;
            }
            None => candidate.verdict = Verdict::Failed(test.kind),
        }
    }

    /// Checks whether another has reserved the place, or stands there.
    fn is_taken(&self, Asker { body, crowd_index, .. }: Asker, place: Vec3) -> bool {
        let own = UprightCapsule { feet: place, ..body.capsule };
        let overlaps = |feet: Vec3, radius: f32| own.gap(&UprightCapsule { feet, radius, ..own }) < SPOT_GAP;
        let reach = body.capsule.radius + OCCUPANT_REACH;
        let mut is_taken = self.query.reserves
            && crowd_index
                .spots
                .of_others(body, place, reach)
                .iter()
                .any(|spot| overlaps(spot.position.get(), spot.radius));
        // The asker's own place is free, whoever has come up beside it.
        if self.query.reserves && !is_taken && body.offset_to(place).length() > body.capsule.radius {
            crowd_index.neighbors_near(body.world_id, place, reach, |_, other, _| {
                is_taken = other.id != body.id
                    && other.radius > 0.0
                    && other.velocity.length() < 0.1
                    && overlaps(other.position, other.radius);
                if is_taken { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            });
        }
        is_taken
    }
}

fn generate(
    query: &PointQuery,
    Measurer { body, center, radius, .. }: &Measurer,
    world: &mut impl QueryWorld,
) -> Vec<Candidate> {
    let Shape::Group(group) = &query.generator.shape else {
        let offsets = query.generator.offsets(*radius, body.flies);
        return offsets.into_iter().map(|offset| Candidate::new(center + offset, None)).collect();
    };
    let radii = query.generator.inner_radius(*radius)..=*radius;
    let members = world.group_members(group).into_iter();
    let near = members
        .filter(|(id, position)| *id != body.id && radii.contains(&body.flatten(position - center).length()));
    near.take(MAX_CANDIDATES).map(|(id, position)| Candidate::new(position, Some(id))).collect()
}

/// An ally that has reserved a spot counts as being there.
fn allies_near(Asker { body, crowd_index, squad_name, .. }: Asker, center: Vec3, radius: f32) -> Vec<Vec3> {
    let mut spots = crowd_index.spots.of_others(body, center, radius);
    spots.retain(|spot| spot.squad == squad_name);
    let mut allies: Vec<Vec3> = spots.iter().map(|spot| spot.position.get()).collect();
    crowd_index.neighbors_near(body.world_id, center, radius, |_, other, _| {
        let is_ally = other.squad == squad_name && other.id != body.id && other.radius > 0.0;
        allies
            .extend((is_ally && spots.iter().all(|spot| spot.holder != other.id)).then_some(other.position));
        ControlFlow::Continue(())
    });
    allies.sort_by(|a, b| a.distance_squared(center).total_cmp(&b.distance_squared(center)));
    allies.truncate(MAX_ALLIES);
    allies
}
