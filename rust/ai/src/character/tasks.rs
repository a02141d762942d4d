//! What the tasks and services of a tree do on a character.

use glam::{Quat, Vec3, Vec3Swizzles};

use super::Mind;
use super::actor::Actor;
use crate::blackboard::{Key, Value};
use crate::patrol::find_point;
use crate::steering::{Limits, Surroundings, Urge, tiles};
use crate::tree::{Host, Memory, Pace, Steer, Task, TileWay};
use crate::{AgentBody, Event, Hook, ObjectId, Outcome, Tag, World};
use karst_movement::{ARRIVAL_DISTANCE, TravelStatus};

/// Within this angle, in radians, it faces a point well enough to set off.
const FACING: f32 = 0.35;
/// Bodies never quite touch in physics, so this much always counts as touching.
const CONTACT: f32 = 0.1;
/// This near to a clue, in metres, is near enough to look around.
const CLUE_REACH: f32 = 1.0;
/// How fast it turns while it looks around, in radians a second.
const LOOK_SPEED: f32 = 2.2;
/// A follower who has caught up lets the other gain this many metres, or it would stop and start in every turn.
const FOLLOW_SLACK: f32 = 0.5;
/// A steering task reaches its speed in this many seconds.
const RUN_UP: f32 = 0.25;

impl<W: World> Actor<'_, W> {
    pub(super) fn start(&mut self, task: &Task, memory: &mut Memory) {
        let settings = self.situation.settings;
        let seconds = match *task {
            Task::Wait { seconds, deviation } => self.vary(seconds, deviation),
            Task::LookAround { seconds } => seconds.into(),
            Task::WaitAtStop => {
                let own = self.mind().round.stop().and_then(|stop| stop.wait);
                let deviation = settings.patrol_wait_deviation.min(settings.patrol_wait);
                own.map_or_else(|| self.vary(settings.patrol_wait, deviation), f64::from)
            }
            Task::Act(action) => return self.hook(action, Hook::Enter),
            _ => return,
        };
        memory.until = self.now() + seconds;
    }

    pub(super) fn run(&mut self, node: usize, task: &Task, memory: &mut Memory, elapsed: f32) -> Outcome {
        match *task {
            Task::Wait { .. } => self.wait(memory),
            Task::SetKey { key, ref value } => self.store(key, value.clone()),
            Task::CopyKey { key, from } => {
                let value = self.board().borrow().get(from).clone();
                self.store(key, value)
            }
            Task::Act(action) => self.act(action, Hook::Tick(elapsed)),
            _ => self
                .situation
                .body
                .map_or(Outcome::Failed, |body| self.run_bodily(node, task, body, memory, elapsed)),
        }
    }

    fn run_bodily(
        &mut self,
        node: usize,
        task: &Task,
        body: &AgentBody,
        memory: &mut Memory,
        elapsed: f32,
    ) -> Outcome {
        match *task {
            Task::WaitAtStop => {
                let mind = &mut *self.mind();
                mind.legs.facing = mind.round.stop().and_then(|stop| stop.facing).or(mind.legs.facing);
                self.wait(memory)
            }
            Task::LookAround { .. } => self.look_around(body, memory, elapsed),
            Task::MoveTo { key, pace, distance } => match self.travel(node, body, key, pace, distance) {
                Some(TravelStatus::Moving(_)) => Outcome::Running,
                Some(TravelStatus::Arrived) => Outcome::Succeeded,
                Some(TravelStatus::Blocked) | None => Outcome::Failed,
            },
            Task::Follow { key, pace, distance } => {
                let slack = if memory.count == 1 && distance > 0.0 { FOLLOW_SLACK } else { 0.0 };
                let travel = self.travel(node, body, key, pace, distance + slack);
                memory.count = u32::from(travel == Some(TravelStatus::Arrived));
                travel.map_or(Outcome::Failed, |_| Outcome::Running)
            }
            Task::RotateToFace { key } => self.rotate_to_face(body, key),
            Task::Investigate { seconds, pace } => {
                self.investigate(node, body, (seconds, pace), memory, elapsed)
            }
            Task::Steer { ref blend, pace } => {
                self.steer(node, body, blend, pace, elapsed).unwrap_or(Outcome::Failed)
            }
            Task::TileStep { key, way, tile_size, pace } => {
                self.tile_step(node, body, (key, way, tile_size), pace, memory).unwrap_or(Outcome::Failed)
            }
            Task::FindPatrolPoint { key } => {
                let point = self.find_patrol_point(body);
                self.store_point(key, point)
            }
            Task::FindPoint { key, around, radius } => {
                let radius = radius.unwrap_or(self.situation.settings.search_radius);
                let centre = self.locate(around).map(|place| place.position);
                let places = &mut self.mind().dice.places;
                let point = centre.and_then(|centre| find_point(self.world, places, body, centre, radius));
                self.store_point(key, point)
            }
            Task::MakeNoise { loudness } => {
                self.tell(Event::NoiseMade(loudness));
                Outcome::Succeeded
            }
            Task::CatchTarget => self.catch_target(body).into(),
            Task::Wait { .. } | Task::SetKey { .. } | Task::CopyKey { .. } | Task::Act(_) => Outcome::Failed,
        }
    }

    fn wait(&self, memory: &Memory) -> Outcome {
        if self.now() < memory.until { Outcome::Running } else { Outcome::Succeeded }
    }

    fn store(&self, key: Key, value: Value) -> Outcome {
        self.board().borrow_mut().set(key, value);
        Outcome::Succeeded
    }

    fn store_point(&self, key: Key, point: Option<Vec3>) -> Outcome {
        self.store(key, point.map_or(Value::Unset, Value::Vector));
        point.is_some().into()
    }

    fn speed(&self, pace: Pace) -> f32 {
        match pace {
            Pace::Patrol => self.situation.settings.patrol_speed,
            Pace::Chase => self.situation.settings.chase_speed,
        }
    }

    /// Whether its target is in view and within this share of the catch distance.
    fn is_within(&self, body: &AgentBody, share: f32) -> bool {
        let reach = (self.situation.settings.catch_distance * share).max(CONTACT);
        let senses = self.situation.senses.borrow();
        senses.target().is_some_and(|target| {
            // Senses that are slow or off still have it where it was.
            let now = self.situation.roster.get(target.id);
            target.is_visible && now.is_some_and(|now| body.capsule.gap(&now.capsule) <= reach)
        })
    }

    /// The body in a key other than the target's, and the gap to it.
    fn gap_to_body(&mut self, body: &AgentBody, key: Key) -> Option<(ObjectId, f32)> {
        let Value::Object(id) = *self.board().borrow().get(key) else { return None };
        let listed = self.situation.roster.get(id).copied();
        let other = self.world.is_solid(id).then(|| listed.or_else(|| self.world.locate(id)))??;
        Some((id, body.capsule.gap(&other.capsule)))
    }

    /// While another task has the legs, it counts as still going.
    fn go(&mut self, node: usize, body: &AgentBody, goal: Vec3, pace: Pace) -> TravelStatus {
        let Mind { legs, last_move, .. } = &mut *self.mind();
        if !legs.claim(node, last_move.unwrap_or_default().1) {
            return TravelStatus::Moving(Vec3::ZERO);
        }
        legs.go(self.world, body, goal, self.speed(pace), self.situation.step)
    }

    fn travel(
        &mut self,
        node: usize,
        body: &AgentBody,
        key: Key,
        pace: Pace,
        distance: f32,
    ) -> Option<TravelStatus> {
        let goal = self.locate(key)?.position;
        let is_after_target = key == Key::LAST_KNOWN_POSITION || key == Key::TARGET;
        let other = (!is_after_target).then(|| self.gap_to_body(body, key)).flatten();
        let is_there = match other {
            Some((_, gap)) => gap <= distance.max(ARRIVAL_DISTANCE),
            None => distance > 0.0 && body.offset_to(goal).length() <= distance,
        };
        self.mind().legs.companion = other.map(|(id, _)| id);
        let travel = if is_there || is_after_target && self.is_within(body, 0.6) {
            TravelStatus::Arrived
        } else {
            self.go_by_bends(node, body, goal, pace)
        };
        if !matches!(travel, TravelStatus::Moving(_)) {
            let mind = &mut *self.mind();
            if is_after_target
                && self.situation.senses.borrow().target().is_some_and(|target| target.is_visible)
            {
                mind.legs.facing = body.bearing_of(goal);
            }
            // A stop that cannot be reached is left out this time round.
            mind.round.has_arrived |= mind.round.stop().is_some_and(|stop| stop.position == goal);
        }
        Some(travel)
    }

    fn go_by_bends(&mut self, node: usize, body: &AgentBody, goal: Vec3, pace: Pace) -> TravelStatus {
        loop {
            let bend = self.mind().round.bend_toward(goal);
            let travel = self.go(node, body, bend.unwrap_or(goal), pace);
            if bend.is_none() || matches!(travel, TravelStatus::Moving(_)) {
                return travel;
            }
            let mut mind = self.mind();
            mind.round.pass_point();
            mind.legs.forget_way();
        }
    }

    fn rotate_to_face(&mut self, body: &AgentBody, key: Key) -> Outcome {
        let Some(place) = self.locate(key) else { return Outcome::Failed };
        let facing = body.bearing_of(place.position);
        self.mind().legs.facing = facing;
        match facing {
            Some(bearing) if bearing.angle_between(body.forward) > FACING => Outcome::Running,
            _ => Outcome::Succeeded,
        }
    }

    /// To one side for a third of the time left at the start, then round to the other.
    fn look_around(&mut self, body: &AgentBody, memory: &mut Memory, elapsed: f32) -> Outcome {
        let left = (memory.until - self.now()) as f32;
        if memory.count == 0 {
            memory.count = (left * 1000.0 * 2.0 / 3.0) as u32 + 1;
        }
        let side = if left * 1000.0 > memory.count as f32 { 1.0 } else { -1.0 };
        let turn = (LOOK_SPEED * elapsed.max(self.situation.step)).min(1.5);
        self.mind().legs.facing = Some(Quat::from_rotation_y(side * turn) * body.forward);
        self.wait(memory)
    }

    /// Walks to the clue, looks around, and forgets it. A newer clue elsewhere starts that again.
    fn investigate(
        &mut self,
        node: usize,
        body: &AgentBody,
        (seconds, pace): (f32, Pace),
        memory: &mut Memory,
        elapsed: f32,
    ) -> Outcome {
        let Some(clue) = self.situation.senses.borrow().clue else { return Outcome::Failed };
        let age = self.situation.senses.borrow().clock - clue.found_at;
        let is_near = body.offset_to(clue.position).length() <= CLUE_REACH;
        if age < f64::from(elapsed) / 2.0 && !is_near {
            *memory = Memory::default();
        }
        if memory.until == f64::INFINITY {
            if !is_near && matches!(self.go(node, body, clue.position, pace), TravelStatus::Moving(_)) {
                return Outcome::Running;
            }
            memory.until = self.now() + f64::from(seconds);
        }
        let outcome = self.look_around(body, memory, elapsed);
        if age < 0.5 {
            self.mind().legs.facing = body.bearing_of(clue.position);
            return Outcome::Running;
        }
        if outcome == Outcome::Succeeded {
            self.situation.senses.borrow_mut().clue = None;
        }
        outcome
    }

    fn steer(
        &mut self,
        node: usize,
        body: &AgentBody,
        blend: &[Steer],
        pace: Pace,
        elapsed: f32,
    ) -> Option<Outcome> {
        self.mind().urges.clear();
        for (index, steer) in blend.iter().enumerate() {
            let mut locate = |key: Option<Key>| key.map_or(Some(Default::default()), |key| self.locate(key));
            match locate(steer.key).zip(locate(steer.other)) {
                Some((target, other)) => {
                    self.mind().urges.push(Urge { behavior: steer.behavior, target, other })
                }
                None if index == 0 => return None,
                None => {}
            }
        }
        let Mind { legs, urges, dice, home, last_move, .. } = &mut *self.mind();
        if !legs.claim(node, last_move.unwrap_or_default().1) {
            return Some(Outcome::Running);
        }
        let (speed, step) = (self.speed(pace), self.situation.step);
        let limits = Limits {
            speed,
            force: speed.max(1.0) / RUN_UP,
            turn_speed: self.situation.settings.turn_speed,
            smoothing: 0.0,
        };
        let mut around = Surroundings {
            body,
            home: home.unwrap_or(body.position()),
            flock: Tag::NONE,
            roster: self.situation.roster,
            world: &mut *self.world,
            random: &mut dice.places,
        };
        if legs.steerer.steer(urges, &limits, &mut around, elapsed.max(step)) {
            return Some(Outcome::Succeeded);
        }
        legs.coast(self.world, body, step);
        Some(Outcome::Running)
    }

    /// Walks to the middle of a neighbouring tile, which `memory.count` holds once it is chosen.
    fn tile_step(
        &mut self,
        node: usize,
        body: &AgentBody,
        (key, way, size): (Key, TileWay, f32),
        pace: Pace,
        memory: &mut Memory,
    ) -> Option<Outcome> {
        let tile_of = |point: Vec3| (point.xz() / size).floor().as_ivec2();
        let here = tile_of(body.position());
        if memory.count == 0 {
            let other = tile_of(self.locate(key)?.position);
            let next = match way {
                TileWay::Chase => tiles::chase(here, other, true),
                TileWay::Flee => tiles::flee(here, other, true),
                TileWay::Line => tiles::line(here, other).next().unwrap_or(here),
            };
            // Of the tiles around it, only one has these remainders.
            memory.count = (1 + next.x.rem_euclid(3) + 3 * next.y.rem_euclid(3)) as u32;
        }
        let remainders = glam::IVec2::new((memory.count as i32 - 1) % 3, (memory.count as i32 - 1) / 3 % 3);
        let offset =
            (remainders - here.rem_euclid(glam::IVec2::splat(3)) + 1).rem_euclid(glam::IVec2::splat(3)) - 1;
        let centre = (here.saturating_add(offset).as_vec2() + 0.5) * size;
        Some(match self.go(node, body, Vec3::new(centre.x, body.position().y, centre.y), pace) {
            TravelStatus::Moving(_) => Outcome::Running,
            travel => (travel == TravelStatus::Arrived).into(),
        })
    }

    fn find_patrol_point(&mut self, body: &AgentBody) -> Option<Vec3> {
        let (settings, mind) = (self.situation.settings, &mut *self.mind());
        mind.round.stops.clear();
        self.world.read_post(mind.post, &mut mind.round.stops);
        let scheduled = mind.post.and_then(|entry| settings.schedule.get(entry)).map(|entry| entry.radius);
        let (centre, radius) = match (&mind.round.stops[..], scheduled) {
            ([], _) => (mind.home.unwrap_or(body.position()), settings.patrol_radius),
            ([only], Some(radius)) if radius > 0.0 => (only.position, radius),
            _ => return mind.round.advance(settings.patrol_order, body.position(), &mut mind.dice.places),
        };
        mind.round.goal = None;
        find_point(self.world, &mut mind.dice.places, body, centre, radius)
    }

    fn catch_target(&mut self, body: &AgentBody) -> bool {
        let is_ready = self.now() >= self.mind().catch_ready_at && self.is_within(body, 1.0);
        let target =
            self.situation.senses.borrow().target().map(|target| (target.id, target.traits.charisma));
        let Some((target, charisma)) = target.filter(|_| is_ready) else { return false };
        let cooldown = self.situation.settings.catch_cooldown;
        self.mind().catch_ready_at = self.now() + f64::from(cooldown);
        self.store(Key::CATCH_READY, Value::Bool(false));
        let is_let_off = charisma > 0.0 && self.draw() < charisma;
        if is_let_off {
            self.situation.senses.borrow_mut().pardon(target, cooldown);
        }
        self.tell(if is_let_off { Event::TargetLetOff(target) } else { Event::TargetCaught(target) });
        !is_let_off
    }
}
