//! The one mover of characters and navigation agents.

mod resting;
mod steady;

use glam::Vec3;

use self::resting::{Disturbances, RETURN_SPEED, RestingSpot};
use crate::avoidance::{Avoidance, AvoidanceTick, Crowd, Hindrance, LinkState, Wish, check_link};
use crate::body::{AgentBody, ObjectId};
use crate::follower::PathFollower;
use crate::link_crossing::{CrossingStep, LinkCrossing};
use crate::navigator::{Navigator, Trip};
use crate::queries::{NavigationMap, RayCaster};
use crate::settings::MoverSettings;
use crate::status::{MoveFailure, MoverEvents, ReachedLink, TravelStatus};
use crate::steady_move::SteadyMove;

/// A body steps onto a link from this near to its start, in metres.
const LINK_REACH: f32 = 0.2;
/// It waits this many seconds for someone to get out of the way. Physics must then part the two.
const MAX_LINK_WAIT: f32 = 5.0;
/// A body that is this far from where its last step on a link led has been put elsewhere, and leaves the link.
const LINK_TELEPORT_DISTANCE: f32 = 1.0;
/// A body counts as off its line for this many seconds after it was last turned aside.
const DISPLACED_TIME: f32 = 0.5;

/// In each tick, its owner says what the body wants with [`Self::go_to`], [`Self::coast`] or [`Self::stand`], and
/// then gets its move from [`Self::commit`].
#[derive(Default)]
pub struct Mover {
    pub settings: MoverSettings,
    /// The body that it is going to, and so does not avoid.
    pub approached: Option<ObjectId>,
    /// The link that the body is on. It finishes that whatever else it is told.
    pub crossing: Option<LinkCrossing>,
    navigator: Navigator,
    avoidance: Avoidance,
    wish: Wish,
    velocity: Vec3,
    reached_goal: Option<Vec3>,
    resting_spot: Option<RestingSpot>,
    disturbances: Disturbances,
    displaced_time_left: f32,
    /// The body stands at the start of this link, and wants to enter it in this tick.
    link_ahead: Option<ReachedLink>,
    link_wait_time: f32,
    /// Where the link should have taken the body by now.
    expected_on_link: Option<Vec3>,
    has_failed_link: bool,
    steady_move: Option<SteadyMove>,
}

impl Mover {
    /// Forgets the trip.
    pub fn reset(&mut self) {
        self.steady_move = None;
        self.navigator.reset();
        self.has_failed_link = false;
    }

    /// Has it plan again, for the same trip.
    pub fn forget_path(&mut self) {
        self.steady_move = None;
        self.navigator.forget_path();
    }

    pub fn shift_origin(&mut self, by: Vec3) {
        self.reset();
        let points =
            self.reached_goal.iter_mut().chain(&mut self.expected_on_link).chain(&mut self.wish.goal);
        points
            .chain(self.resting_spot.as_mut().map(|spot| &mut spot.position))
            .for_each(|point| *point += by);
        if let Some(crossing) = &mut self.crossing {
            crossing.shift_origin(by);
        }
    }

    /// Leaves the link that the body is on to a script. Returns whether it is on one.
    pub fn hold_link(&mut self) -> bool {
        self.crossing.as_mut().map(|crossing| crossing.is_held = true).is_some()
    }

    pub fn release_link(&mut self) {
        self.crossing.iter_mut().filter(|crossing| crossing.is_held).for_each(LinkCrossing::release);
    }

    /// Whether the next move may be that onto a link.
    pub fn is_at_link(&self) -> bool {
        self.link_ahead.is_some()
    }

    pub fn take_events(&mut self) -> MoverEvents {
        std::mem::take(&mut self.navigator.events)
    }

    pub fn follower(&self) -> Option<&PathFollower> {
        self.navigator.follower()
    }

    /// Returns the point that the body heads for, or `None` while it has no way to its goal.
    pub fn next_point(&self, goal: Vec3) -> Option<Vec3> {
        self.crossing.map(|crossing| crossing.curve.to).or_else(|| self.navigator.next_point(goal))
    }

    /// Returns the velocity that it wants, before making way for others.
    pub fn wanted_velocity(&self) -> Vec3 {
        self.wish.velocity
    }

    pub fn is_deflected(&self) -> bool {
        self.displaced_time_left > 0.0
    }

    /// Whether a body with nowhere to go still moves: across a link, to make way, or to come back.
    pub fn is_unsettled(&self) -> bool {
        self.crossing.is_some() || self.resting_spot.is_some() || self.avoidance.is_making_way
    }

    /// Says in a few words what it is doing, for a debugger.
    pub fn activity(&self) -> &'static str {
        match self.crossing {
            Some(crossing) if crossing.is_held => "on a link that a script holds",
            Some(_) => "crossing a link",
            None if self.avoidance.is_making_way => "making way",
            None if self.resting_spot.is_some() => "returning to its spot",
            None if self.wish.max_speed == 0.0 => "standing",
            None if self.avoidance.must_wait_for_passage() => "waiting for its turn at a passage",
            None if self.navigator.is_getting_unstuck() => "getting unstuck",
            None if self.avoidance.hindrance != Hindrance::None => "held up by others",
            None if self.wish.velocity == Vec3::ZERO => "waiting for a path",
            None if self.follower().is_some() => "following a path",
            None => "steering without a map",
        }
    }

    /// Moves on along the path to `goal`, and plans again if that is needed. No time passes.
    pub fn update(&mut self, map: &mut impl NavigationMap, body: &AgentBody, goal: Vec3) -> TravelStatus {
        self.end_steady_move();
        if self.crossing.is_some() {
            return TravelStatus::Moving;
        }
        if std::mem::take(&mut self.has_failed_link) {
            return TravelStatus::Failed(MoveFailure::LinkNotCrossed);
        }
        let status = self.navigator.update(map, Trip { body, goal, settings: &self.settings });
        if status == TravelStatus::Arrived {
            self.reached_goal = Some(goal);
        } else {
            self.resting_spot = None;
        }
        status
    }

    /// For a body that a script steers from point to point: tells of a link ahead, and passes it once the body has.
    pub fn leave_link_to_script(&mut self, body: &AgentBody) {
        if let Some(link) = self.reached_link(body).filter(|_| self.crossing.is_none()) {
            self.navigator.enter_link(link);
        }
    }

    pub fn go_to(
        &mut self,
        map: &mut impl NavigationMap,
        body: &AgentBody,
        goal: Vec3,
        speed: f32,
        step: f32,
    ) -> TravelStatus {
        let status = self.update(map, body, goal);
        self.stand();
        if status.is_moving() {
            return self.head_for(map, body, goal, speed, step);
        }
        self.navigator.age_route(step);
        status
    }

    /// Like [`Self::go_to`], after [`Self::update`] has said that the trip goes on.
    pub fn head_for(
        &mut self,
        map: &mut impl NavigationMap,
        body: &AgentBody,
        goal: Vec3,
        speed: f32,
        step: f32,
    ) -> TravelStatus {
        let has_been_there = self.reached_goal.is_some_and(|reached| reached.distance(goal) < 0.5);
        self.wish = Wish {
            velocity: Vec3::ZERO,
            max_speed: speed,
            goal: Some(goal),
            has_been_there,
            is_returning: false,
        };
        if self.crossing.is_some() {
            return TravelStatus::Moving;
        }
        self.link_ahead =
            self.reached_link(body).filter(|_| speed > 0.0 && !self.avoidance.must_wait_for_passage());
        if self.link_ahead.is_some() {
            self.navigator.pause();
            return TravelStatus::Moving;
        }
        let limits = Some(self.settings.flight).filter(|limits| limits.apply_to(body));
        self.navigator.add_time(step, speed);
        if self.is_deflected() || limits.is_some() {
            self.navigator.note_displacement();
        }
        self.navigator.rejoin(map, body);
        let speed = limits.map_or(speed, |limits| {
            let points = Some(self.navigator.remaining_path()).filter(|points| !points.is_empty());
            speed.min(limits.safe_speed(body.position(), self.velocity, points.unwrap_or(&[goal])))
        });
        let trip = Trip { body, goal, settings: &self.settings };
        match self.navigator.velocity(map, trip, self.avoidance.hindrance, speed, step) {
            Ok(velocity) => {
                self.wish.velocity = velocity;
                TravelStatus::Moving
            }
            Err(status) => {
                self.stand();
                status
            }
        }
    }

    fn reached_link(&self, body: &AgentBody) -> Option<ReachedLink> {
        let follower = self.follower()?;
        let link = follower.link_at(follower.next_index())?;
        let reach = LINK_REACH.max(self.settings.corner_distance)
            + if self.is_deflected() { body.capsule.radius } else { 0.0 };
        (body.offset_to(link.entry).length() <= reach && follower.is_level_with(body, link.entry))
            .then_some(link)
    }

    /// Goes with a velocity that steering has chosen. Returns what walls and edges leave of it.
    pub fn coast(&mut self, rays: &mut impl RayCaster, body: &AgentBody, velocity: Vec3, step: f32) -> Vec3 {
        let velocity = self.navigator.deflect(rays, body, velocity, step);
        self.keep_velocity(velocity);
        velocity
    }

    /// Goes with this velocity as it is.
    pub fn keep_velocity(&mut self, velocity: Vec3) {
        self.wish = Wish { velocity, max_speed: velocity.length(), ..Wish::default() };
        self.resting_spot.take_if(|_| velocity != Vec3::ZERO);
    }

    pub fn stand(&mut self) {
        self.wish = Wish::default();
        self.link_ahead = None;
    }

    /// Returns this tick's velocity, and tells the crowd of it. On a link, the body must move by exactly that, without
    /// gravity or collisions.
    pub fn commit(
        &mut self,
        map: &mut impl NavigationMap,
        crowd: &mut Crowd,
        body: &AgentBody,
        step: f32,
    ) -> Vec3 {
        self.end_steady_move();
        let must_wait = self.must_wait_on_link(crowd, body, step);
        self.link_ahead.take_if(|_| must_wait);
        let on_link = if must_wait && self.crossing.is_some() {
            Some(Vec3::ZERO)
        } else {
            self.cross_link(map, body, step)
        };
        if let (Some(velocity), Some(crossing)) = (on_link, self.crossing) {
            crowd.report_on_link(
                body,
                self.settings.avoidance,
                velocity,
                [crossing.curve.from, crossing.curve.to],
            );
            return velocity;
        }
        if !self.settings.avoidance.is_enabled {
            let velocity = self.commit_alone(map, body, step);
            crowd.report_unyielding(body, self.settings.avoidance, velocity);
            return velocity;
        }
        let is_parked = self.wish.max_speed == 0.0;
        let wish = if is_parked { self.return_to_spot(map, body, step) } else { self.wish };
        let tick = AvoidanceTick {
            body,
            settings: &self.settings,
            wish,
            approached: self.approached,
            current_velocity: self.velocity,
            is_displaced: self.is_deflected(),
            path: self.navigator.follower().map(|follower| (follower, self.navigator.path_count)),
            step,
        };
        self.velocity = self.avoidance.steer(map, crowd, &tick);
        self.displaced_time_left =
            if self.avoidance.is_deflected { DISPLACED_TIME } else { self.displaced_time_left - step };
        if self.avoidance.is_making_way {
            self.note_making_way(body, is_parked, crowd.now());
        }
        self.velocity
    }

    /// A body waits for others before a link, and on one unless it is in the air.
    fn must_wait_on_link(&mut self, crowd: &mut Crowd, body: &AgentBody, step: f32) -> bool {
        let ends = match self.crossing {
            Some(crossing) => crossing.can_pause().then(|| [body.position(), crossing.curve.to]),
            None => self.link_ahead.map(|link| [link.entry, link.exit]),
        };
        match ends.filter(|_| self.settings.avoidance.is_enabled).map(|ends| check_link(crowd, body, ends)) {
            None | Some(LinkState::Free) => false,
            Some(LinkState::InUse) => self.crossing.is_none(),
            Some(LinkState::Obstructed) => {
                self.link_wait_time += step;
                self.link_wait_time < MAX_LINK_WAIT
            }
        }
    }

    /// Tells the crowd of a body whose owner has not moved it lately. If `can_make_way`, others may ask it to.
    pub fn report_idle(&mut self, crowd: &mut Crowd, body: &AgentBody, can_make_way: bool) {
        self.halt();
        self.avoidance.report_idle(crowd, body, &self.settings, can_make_way);
    }

    /// Forgets how the body was moving.
    pub fn halt(&mut self) {
        self.steady_move = None;
        self.velocity = Vec3::ZERO;
        self.resting_spot = None;
        self.navigator.pause();
    }

    /// Like [`Self::commit`], for a body that takes no part in a crowd.
    pub fn commit_alone(&mut self, map: &mut impl NavigationMap, body: &AgentBody, step: f32) -> Vec3 {
        if let Some(velocity) = self.cross_link(map, body, step) {
            return velocity;
        }
        self.avoidance.stop();
        self.resting_spot = None;
        self.displaced_time_left = 0.0;
        self.velocity = self.settings.flight.limit(map, body, self.velocity, self.wish.velocity, step);
        self.velocity
    }

    /// A body stays where it is in the tick in which it enters a link, so that a script can take over first.
    fn cross_link(&mut self, rays: &mut impl RayCaster, body: &AgentBody, step: f32) -> Option<Vec3> {
        if let Some(link) = self.link_ahead.take() {
            self.crossing = Some(LinkCrossing::new(
                rays,
                body,
                &link,
                if self.wish.goal.is_some() { self.wish.max_speed } else { RETURN_SPEED },
            ));
            self.navigator.enter_link(link);
        }
        let expected = self.expected_on_link.take();
        let crossing = self.crossing.as_mut()?;
        self.velocity = Vec3::ZERO;
        if self.navigator.events.reached_link.is_some() {
            return Some(Vec3::ZERO);
        }
        let is_teleported = !crossing.is_held
            && expected.is_some_and(|expected| expected.distance(body.position()) > LINK_TELEPORT_DISTANCE);
        match crossing.advance(body, step) {
            _ if is_teleported => self.navigator.reset(),
            CrossingStep::Carry(velocity) => {
                self.expected_on_link = (!crossing.is_held).then(|| body.position() + velocity * step);
                return Some(velocity);
            }
            CrossingStep::Done => self.navigator.pause(),
            CrossingStep::Failed => {
                self.navigator.reset();
                self.has_failed_link = self.wish.goal.is_some();
            }
        }
        self.crossing = None;
        self.link_wait_time = 0.0;
        None
    }
}

#[cfg(test)]
mod tests;
