//! Notices that a body is stuck, and chooses what to try: one side, the other side, and then another way.

use glam::Vec3;

use crate::avoidance::Hindrance;
use crate::body::AgentBody;
use crate::detour::Detour;
use crate::footing::probe_border;
use crate::queries::{NavigationMap, RayCaster};
use crate::status::MoveFailure;

/// Progress is measured over this many seconds.
const WINDOW: f32 = 0.6;
/// A script may hold a body still for reasons of its own, and so gets this many seconds.
const SCRIPTED_PATIENCE: f32 = 4.0;
/// A body steps this far aside after walking into something that its map does not know.
const SIDESTEP_LENGTH: f32 = 0.5;
const BACK_OFF_LENGTH: f32 = 0.5;
/// Getting stuck within this distance of the last time counts as the same trouble.
const SAME_PLACE_DISTANCE: f32 = 2.5;
/// A body that is this near to its goal is stuck on the goal itself, so there is nothing to go round.
const GOAL_REACH: f32 = 1.0;
const MAX_LOST_GROUND: f32 = 2.0;
/// What is wider than so many sidesteps is a wall, which calls for another path.
const MAX_SIDESTEPS: u32 = 4;
const MAX_BLOCKED_SPOTS: usize = 6;
const MAX_ATTEMPTS: u32 = 20;
/// After this many seconds without trouble, the earlier trouble is forgotten.
const MEMORY_TIME: f32 = 60.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RecoveryStep {
    GoOn,
    Replan,
    GiveUp(MoveFailure),
}

/// A span of time over which the way made is compared with the way intended.
#[derive(Clone, Copy, Default)]
struct ProgressWindow {
    duration: f32,
    intended: f32,
    made: f32,
    moved: f32,
    /// Of all that has hindered it, this deserves the most patience.
    hindrance: Hindrance,
}

/// A straight move that overrides the path.
#[derive(Clone, Copy)]
struct Maneuver {
    direction: Vec3,
    distance_left: f32,
}

#[derive(Default)]
pub struct Recovery {
    pub detour: Detour,
    /// Keeping to one side of an obstacle avoids dithering in front of it.
    pub prefers_right: bool,
    window: ProgressWindow,
    /// Where the body was in the last tick, and the direction in which its path led from there.
    last_heading: Option<(Vec3, Vec3)>,
    /// This rises while it makes no way, and at 1 it tries something else.
    impatience: f32,
    /// It has been set back this far. Making that up is no progress, or going to and fro would be.
    lost_ground: f32,
    motionless_time: f32,
    /// It has stepped aside this often in a row.
    sidestep_count: u32,
    /// The last is the one in progress.
    maneuvers: Vec<Maneuver>,
    /// Once the maneuvers are over, the body plans again, and goes round this spot if there is one.
    pending_replan: Option<Option<Vec3>>,
    last_place: Option<Vec3>,
    attempts_here: u32,
    attempts: u32,
    time_since_trouble: f32,
}

impl Recovery {
    /// Forgets the trip, but not the side that it prefers.
    pub fn reset(&mut self) {
        *self = Self { prefers_right: self.prefers_right, ..Self::default() };
    }

    pub fn is_maneuvering(&self) -> bool {
        !self.maneuvers.is_empty()
    }

    /// Leaves the time until the next call to [`Self::watch`] out of the measure of progress.
    pub fn pause(&mut self) {
        self.last_heading = None;
        self.window = ProgressWindow::default();
    }

    /// Accounts for seconds in which the body meant to go at `speed`.
    pub fn add_time(&mut self, seconds: f32, speed: f32) {
        self.window.duration += seconds;
        self.window.intended += seconds * speed;
        self.time_since_trouble += seconds;
    }

    /// Measures the progress of a body whose path leads along the unit vector `heading`.
    pub fn watch(
        &mut self,
        map: &mut impl NavigationMap,
        body: &AgentBody,
        heading: Vec3,
        goal: Vec3,
        hindrance: Hindrance,
    ) -> RecoveryStep {
        if let Some((position, heading)) = self.last_heading.replace((body.position(), heading)) {
            self.window.made -= body.offset_to(position).dot(heading);
            self.window.moved += body.offset_to(position).length();
        }
        if hindrance.patience() >= self.window.hindrance.patience() && hindrance != Hindrance::None {
            self.window.hindrance = hindrance;
        }
        let hindrance = self.window.hindrance;
        if let Some(spot) = self.pending_replan.take_if(|_| self.maneuvers.is_empty()) {
            self.window = ProgressWindow::default();
            let has_way = spot.is_none_or(|spot| self.detour.avoid(map, body, spot, goal));
            return if has_way { RecoveryStep::Replan } else { self.give_up(hindrance) };
        }
        if self.window.duration < WINDOW || self.pending_replan.is_some() {
            return RecoveryStep::GoOn;
        }
        let window = std::mem::take(&mut self.window);
        let least = (0.1 * window.intended).min(0.2);
        if window.made < least {
            // A sidestep makes no way, but is a way round.
            let weight = if self.is_maneuvering() { 0.5 } else { 1.0 };
            self.impatience += weight * window.duration / hindrance.patience().max(WINDOW);
        } else if window.made >= least + self.lost_ground {
            self.impatience = 0.0;
            self.sidestep_count = self.sidestep_count.saturating_sub(1);
        }
        self.lost_ground = (self.lost_ground - window.made).clamp(0.0, MAX_LOST_GROUND);
        self.motionless_time = if window.moved > 1e-4 { 0.0 } else { self.motionless_time + window.duration };
        if self.time_since_trouble > MEMORY_TIME {
            self.reset();
        }
        if self.impatience < 1.0 {
            return RecoveryStep::GoOn;
        }
        let is_held_by_script = body.is_scripted
            && self.motionless_time > 0.0
            && hindrance == Hindrance::None
            && probe_border(map, body, body.position(), body.position() + heading * 0.2).is_none();
        if is_held_by_script && self.motionless_time < SCRIPTED_PATIENCE {
            return RecoveryStep::GoOn;
        }
        if is_held_by_script {
            self.reset();
            return RecoveryStep::GiveUp(MoveFailure::NotMoved);
        }
        self.attempt(map, body, heading, goal, hindrance)
    }

    fn attempt(
        &mut self,
        map: &mut impl NavigationMap,
        body: &AgentBody,
        heading: Vec3,
        goal: Vec3,
        hindrance: Hindrance,
    ) -> RecoveryStep {
        let position = body.position();
        let is_same_place = self
            .last_place
            .replace(position)
            .is_some_and(|last| last.distance(position) < SAME_PLACE_DISTANCE);
        self.attempts_here = if is_same_place { self.attempts_here + 1 } else { 0 };
        self.attempts += 1;
        self.time_since_trouble = 0.0;
        self.impatience = 0.0;
        if body.offset_to(goal).length() < body.capsule.radius + GOAL_REACH && body.is_touching_a_character {
            return self.give_up(Hindrance::Goal);
        }
        if self.attempts > MAX_ATTEMPTS
            || self.detour.spot_count() >= MAX_BLOCKED_SPOTS
            || matches!(hindrance, Hindrance::Goal | Hindrance::Traffic)
        {
            return self.give_up(hindrance);
        }
        let mut open_part = |from: Vec3, direction: Vec3, length: f32| {
            let to = from + direction * length;
            let borders = [probe_border(map, body, from, to), map.find_border(body, from, to)];
            let distance_left =
                borders.into_iter().flatten().map(|border| border.distance).fold(length, f32::min);
            Maneuver { direction, distance_left }
        };
        let back = open_part(position, -heading, BACK_OFF_LENGTH);
        self.maneuvers.clear();
        if self.attempts_here < 2 {
            self.prefers_right ^= self.attempts_here == 1;
            // The second try must first undo the first.
            let length = (body.capsule.radius + SIDESTEP_LENGTH) * (1 + self.attempts_here) as f32;
            let side = self.side_of(heading, body);
            self.maneuvers.push(open_part(position - heading * back.distance_left, side, length));
            self.pending_replan = Some(None);
        } else {
            self.pending_replan = Some(Some(position + heading * (body.capsule.radius + 0.2)));
        }
        self.maneuvers.push(back);
        RecoveryStep::GoOn
    }

    fn give_up(&mut self, hindrance: Hindrance) -> RecoveryStep {
        self.prefers_right ^= true;
        self.reset();
        RecoveryStep::GiveUp(match hindrance {
            Hindrance::None => MoveFailure::Stuck,
            Hindrance::Goal => MoveFailure::GoalOccupied,
            _ => MoveFailure::HeldUp,
        })
    }

    fn side_of(&self, heading: Vec3, body: &AgentBody) -> Vec3 {
        let right = heading.cross(Vec3::Y).normalize_or(body.forward.cross(Vec3::Y));
        if self.prefers_right { right } else { -right }
    }

    /// Steps aside for what the body has met head-on. Sliding gets it past what it meets at an angle.
    pub fn dodge(&mut self, rays: &mut impl RayCaster, body: &AgentBody, heading: Vec3) {
        let level = |vector: Vec3| vector.with_y(0.0).normalize_or_zero();
        let Some(normal) = body.wall_normal.map(level) else { return };
        if self.is_maneuvering() || self.sidestep_count >= MAX_SIDESTEPS || normal.dot(level(heading)) > -0.8
        {
            return;
        }
        let direction = self.side_of(-normal, body);
        let from = body.position();
        if probe_border(rays, body, from, from + direction * SIDESTEP_LENGTH).is_none() {
            self.sidestep_count += 1;
            self.maneuvers.push(Maneuver { direction, distance_left: SIDESTEP_LENGTH });
        } else {
            self.prefers_right ^= true;
        }
    }

    /// Returns the direction of the maneuver in progress, along which the body must then go `distance`.
    pub fn advance_maneuver(&mut self, distance: f32) -> Option<Vec3> {
        while self.maneuvers.pop_if(|maneuver| maneuver.distance_left < distance / 2.0).is_some() {}
        let maneuver = self.maneuvers.last_mut()?;
        maneuver.distance_left -= distance;
        Some(maneuver.direction)
    }
}
