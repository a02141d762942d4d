//! Measures candidates for a query's tests, and turns the measures into scores.

use glam::Vec3;
use karst_movement::{AgentBody, ObjectId, PathLength, UprightCapsule};

use super::definition::QueryTest;
use super::hiding::{Exposure, exposure};
use super::syntax::TestKind;
use super::world::{MeteredWorld, QueryMap, QueryWorld};

/// Without a `max`, a path may be this many times as long as the way to the far side of the candidates.
const MAX_DETOUR: f32 = 3.0;
/// A place counts as searched only from within this many metres.
const SEARCH_RANGE: f32 = 15.0;
const RAYS_PER_SCRIPT: u32 = 2;

/// Someone or something that a test is about, as it was when the query began.
#[derive(Clone, Copy, Debug)]
pub struct QuerySubject {
    pub id: Option<ObjectId>,
    pub position: Vec3,
    pub eye: Vec3,
    /// This is level.
    pub facing: Vec3,
}

impl QuerySubject {
    pub fn of_body(body: &AgentBody) -> Self {
        Self { id: Some(body.id), position: body.position(), eye: body.eye, facing: body.forward }
    }

    /// A bare point is taken to face the asker.
    pub fn at(position: Vec3, eye: Vec3, asker: &AgentBody) -> Self {
        Self {
            id: None,
            position,
            eye,
            facing: asker.bearing_of(position).map_or(asker.forward, |bearing| -bearing),
        }
    }

    /// Stands for someone of the asker's own height.
    pub fn standing_at(position: Vec3, asker: &AgentBody) -> Self {
        let eye_height = if asker.flies { 0.0 } else { asker.capsule.head().y - asker.capsule.feet.y };
        Self::at(position, position + Vec3::Y * eye_height, asker)
    }
}

pub(super) enum Measure {
    Value(f32),
    Dropped,
    /// A step in this direction may get the candidate through.
    Nearly(Vec3),
    Pending,
}

/// All that the tests of one run need, apart from the world.
pub(super) struct Measurer {
    pub body: AgentBody,
    pub center: Vec3,
    pub radius: f32,
    /// Each test has one, at the same index.
    pub subjects: Vec<QuerySubject>,
    pub allies: Vec<Vec3>,
    pub lookouts: Vec<Vec3>,
    pub map: QueryMap,
}

impl Measurer {
    /// A distance counts in radii, and an angle in half turns.
    pub fn score(&self, test: &QueryTest, value: f32) -> f32 {
        let scale = match test.kind {
            TestKind::Distance
            | TestKind::AllyDistance
            | TestKind::Height
            | TestKind::ObstacleDistance
            | TestKind::PathLength => self.radius,
            TestKind::Angle => 180.0,
            _ => 1.0,
        };
        test.weight * test.ideal.map_or(value, |ideal| -(value - ideal).abs()) / scale
    }

    /// Returns the best score that a test can give, without making it.
    pub fn best_score(&self, index: usize, test: &QueryTest, position: Vec3, reach: f32) -> f32 {
        if test.weight == 0.0 {
            return 0.0;
        }
        let [low, high] = match test.kind {
            TestKind::Height => {
                [-reach, reach].map(|rise| position.y + rise - self.subjects[index].position.y)
            }
            TestKind::ObstacleDistance => [self.body.capsule.radius, self.radius],
            TestKind::PathLength => [self.body.offset_to(position).length(), self.path_limit(test)],
            _ => [0.0, 1.0],
        };
        let nearest_to_ideal = test.ideal.unwrap_or(low).min(high).max(low);
        self.score(test, low).max(self.score(test, high)).max(self.score(test, nearest_to_ideal))
    }

    fn path_limit(&self, test: &QueryTest) -> f32 {
        if test.max.is_finite() {
            test.max
        } else {
            MAX_DETOUR * (self.radius + self.body.offset_to(self.center).length())
        }
    }

    /// Makes a test that needs neither the world nor the candidate's height above the sea.
    pub fn measure_level(&self, index: usize, test: &QueryTest, position: Vec3) -> Option<f32> {
        let subject = &self.subjects[index];
        let distance_from = |point: Vec3| self.body.flatten(position - point).length();
        match test.kind {
            TestKind::Distance => Some(distance_from(subject.position)),
            TestKind::Angle => {
                let bearing = (position - subject.position).with_y(0.0).normalize_or(subject.facing);
                Some(bearing.angle_between(subject.facing).to_degrees())
            }
            TestKind::AllyDistance => {
                let nearest =
                    self.allies.iter().map(|&ally| distance_from(ally)).fold(f32::INFINITY, f32::min);
                Some(nearest.min(self.ally_range(test)))
            }
            _ => None,
        }
    }

    /// Allies beyond this distance count as being this far away.
    pub fn ally_range(&self, test: &QueryTest) -> f32 {
        let above_max = if test.max.is_finite() { test.max + 1.0 } else { 0.0 };
        self.radius.max(test.min).max(above_max)
    }

    pub fn measure(
        &mut self,
        world: &mut MeteredWorld<impl QueryWorld>,
        index: usize,
        test: &QueryTest,
        position: Vec3,
    ) -> Measure {
        let subject = self.subjects[index];
        let eye = test.eye_height.map_or(subject.eye, |height| subject.position + Vec3::Y * height);
        let standing = self.body.capsule.translated(position - self.body.position());
        let capsule = UprightCapsule { height: test.height.unwrap_or(standing.height), ..standing };
        let answer = |is_so: bool| Measure::Value(is_so.into());
        match test.kind {
            TestKind::Distance | TestKind::Angle | TestKind::AllyDistance => {
                self.measure_level(index, test, position).map_or(Measure::Dropped, Measure::Value)
            }
            TestKind::Height => Measure::Value(position.y - subject.position.y),
            TestKind::Surface => {
                world.add_work(1);
                answer(world.world.surface_at(position) == Some(test.surface))
            }
            TestKind::SeenFrom => {
                // A line that only grazes a corner would be lost on arrival.
                let aside = (position - eye).cross(Vec3::Y).normalize_or_zero() * capsule.radius / 2.0;
                answer(
                    [aside, -aside].iter().all(|&side| {
                        world.find_sight_blocker(capsule.head() + side, eye, subject.id).is_none()
                    }),
                )
            }
            TestKind::HiddenFrom => match exposure(eye, capsule, |point| {
                world.find_sight_blocker(eye, point, subject.id).is_some()
            }) {
                Exposure::Hidden => answer(true),
                Exposure::Seen => answer(false),
                Exposure::SeenAtSide(direction) => Measure::Nearly(direction),
            },
            TestKind::Unsearched => {
                let mut near =
                    self.lookouts.iter().filter(|lookout| lookout.distance(position) <= SEARCH_RANGE);
                answer(
                    near.all(|&lookout| world.find_sight_blocker(lookout, capsule.middle(), None).is_some()),
                )
            }
            TestKind::ObstacleDistance => {
                let blocker = world.find_sight_blocker(capsule.chest(), eye, subject.id);
                let distance = blocker.map_or(self.radius, |point| point.distance(capsule.chest()));
                Measure::Value(distance.min(self.radius).max(capsule.radius))
            }
            TestKind::PathLength => {
                let limit = self.path_limit(test);
                match self.map.length_to(world, &self.body, position, limit) {
                    PathLength::Metres(length) => {
                        Measure::Value(length.max(self.body.offset_to(position).length()))
                    }
                    PathLength::Unreachable => Measure::Dropped,
                    PathLength::Pending => Measure::Pending,
                }
            }
            TestKind::Script => {
                world.add_work(RAYS_PER_SCRIPT);
                let score =
                    test.script.as_ref().and_then(|script| world.world.score_by_script(script, position));
                score
                    .filter(|score| !score.is_nan())
                    .map_or(Measure::Dropped, |score| Measure::Value(score.clamp(0.0, 1.0)))
            }
        }
    }
}
