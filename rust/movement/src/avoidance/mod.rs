//! Keeps bodies clear of each other, in three layers.
//!
//! Velocity obstacles steer them past each other in the open. At doors and on bridges, they reserve the passage and
//! take turns. Where they jam all the same, the one with the right of way makes the others leave.

mod crowd;
mod give_way;
mod hindrance;
mod link_queue;
mod narrows;
mod neighbors;
mod obstacle_tracker;
mod orca;
mod pack;
mod passages;
mod rank;
mod steering;
mod traffic;

use glam::Vec3;

use self::crowd::Role;
pub use self::crowd::{Crowd, CrowdBody};
use self::give_way::ask_for_way;
pub use self::hindrance::Hindrance;
use self::hindrance::{keeps_goal, queue_ahead};
pub use self::link_queue::{LinkState, check_link};
use self::neighbors::{Neighbor, find_neighbors};
pub use self::obstacle_tracker::{ObstacleTracker, is_worth_avoiding};
use self::orca::{VelocityProblem, keep_apart};
use self::pack::MovingGoal;
use self::passages::Signal;
use self::rank::{Delay, Rank, RankClass};
use self::steering::{Borders, swerve};
use self::traffic::Traffic;
use crate::body::{AgentBody, ObjectId};
use crate::follower::PathFollower;
use crate::queries::NavigationMap;
use crate::settings::MoverSettings;

/// Collisions are avoided for this many seconds ahead. In a jam, looking that far would only freeze a body.
const HORIZON: f32 = 1.1;
const JAM_HORIZON: f32 = 0.7;
/// A body that nobody threatens looks round again after about this many seconds, and one that is turning aside sooner.
const CALM_WATCH_INTERVAL: f32 = 0.19;
const DEFLECTED_WATCH_INTERVAL: f32 = 0.07;
/// It also looks before it changes its velocity by more than this, in metres a second.
const COURSE_TOLERANCE: f32 = 0.3;
/// Others are taken to be at least this fast, in metres a second.
const TYPICAL_SPEED: f32 = 2.0;
/// A body that avoids takes this many seconds to change its velocity by its full speed. That keeps it from shaking.
const SMOOTHING_TIME: f32 = 0.28;
/// A body is held up while it makes less than this share of the way that it wants.
const HELD_UP_SHARE: f32 = 0.4;
/// A body counts as approaching its target while its goal is within this many metres of the target.
const APPROACH_DISTANCE: f32 = 4.0;

/// What a body would do if it were alone.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wish {
    pub velocity: Vec3,
    /// This is zero for a body that has nowhere to go.
    pub max_speed: f32,
    pub goal: Option<Vec3>,
    /// It only returns to its goal, and so does not ask another to leave who has taken that since.
    pub has_been_there: bool,
    /// The goal is only the spot from which it has made way. Others still know it by its last real goal.
    pub is_returning: bool,
}

/// The inputs of one tick.
pub struct AvoidanceTick<'a> {
    pub body: &'a AgentBody,
    pub settings: &'a MoverSettings,
    pub wish: Wish,
    /// The body that it is going to, and so does not avoid.
    pub approached: Option<ObjectId>,
    pub current_velocity: Vec3,
    /// It has been turned aside lately, so that a wall may lie between it and its next point.
    pub is_displaced: bool,
    /// Its path, and a number that changes with each new one.
    pub path: Option<(&'a PathFollower, u32)>,
    pub step: f32,
}

/// What a body means to do among its neighbours.
struct Course {
    wanted: Vec3,
    max_speed: f32,
    role: Role,
    rank: Rank,
    /// It stops after this many metres.
    distance: f32,
    asks_for_way: bool,
    is_in_pack: bool,
}

#[derive(Default)]
pub struct Avoidance {
    pub hindrance: Hindrance,
    /// Its last velocity was not the one that it wished for.
    pub is_deflected: bool,
    pub is_making_way: bool,
    /// The last neighbour that this body yielded to was returning to its resting place.
    pub yields_to_returning: bool,
    neighbors: Vec<Neighbor>,
    traffic: Traffic,
    delay: Delay,
    goal: MovingGoal,
    /// Its last velocity meets no body and no border within this many seconds.
    unwatched_time: f32,
    last_tick_at: f64,
}

impl Avoidance {
    /// Returns the seconds for which its last velocity stays safe.
    pub fn unwatched_time(&self) -> f32 {
        self.unwatched_time
    }

    /// Whether it is among others who have come for the same goal.
    pub fn is_in_gathering(&self) -> bool {
        self.neighbors.iter().any(|neighbor| neighbor.shares_goal)
    }

    pub fn must_wait_for_passage(&self) -> bool {
        self.traffic.signal == Signal::Wait
    }

    /// Forgets what it has seen of others.
    pub fn stop(&mut self) {
        self.hindrance = Hindrance::None;
        self.is_making_way = false;
        self.traffic.signal = Signal::Clear;
    }

    pub fn report_idle(
        &mut self,
        crowd: &mut Crowd,
        body: &AgentBody,
        settings: &MoverSettings,
        can_make_way: bool,
    ) {
        let index = crowd.report_mover(body, settings.avoidance, Vec3::ZERO);
        self.traffic.leave(crowd, body);
        if can_make_way {
            crowd.members[index].announce(
                Role::Parked,
                Vec3::ZERO,
                self.delay.rank(RankClass::Standing, settings.avoidance.priority, 0.0, body.id),
            );
        }
        self.is_making_way =
            crowd.members[index].request.is_some_and(|request| request.expires_at > crowd.now);
    }

    /// Returns the velocity for this tick, and tells the crowd of it.
    pub fn steer(&mut self, map: &mut impl NavigationMap, crowd: &mut Crowd, tick: &AvoidanceTick) -> Vec3 {
        let AvoidanceTick { body, wish, step, .. } = *tick;
        let index = crowd.report_mover(body, tick.settings.avoidance, tick.current_velocity);
        let now = crowd.now;
        let elapsed = ((now - std::mem::replace(&mut self.last_tick_at, now)) as f32).max(step);
        let member = &mut crowd.members[index];
        member.goal = wish.goal.filter(|_| !wish.is_returning).or(member.goal);
        member.is_returning = wish.is_returning;
        member.request.take_if(|request| request.expires_at <= now);
        let is_asked = member.request.is_some();
        match tick.path.filter(|_| wish.goal.is_some() && !body.flies) {
            Some(path) => self.traffic.update(map, crowd, index, body, path, elapsed),
            None => self.traffic.leave(crowd, body),
        }
        self.goal.track(wish.goal, elapsed);
        self.unwatched_time -= elapsed;
        self.hindrance = Hindrance::None;
        self.is_making_way = false;

        let is_parked = wish.max_speed == 0.0;
        let keeps_course = wish.velocity.distance(tick.current_velocity) < COURSE_TOLERANCE;
        let is_undisturbed = if is_parked {
            !self.is_deflected
        } else {
            keeps_course && !tick.is_displaced && self.unwatched_time >= step
        };
        let velocity = if is_undisturbed && !is_asked && !self.must_wait_for_passage() {
            let role = if is_parked { Role::Parked } else { Role::Travelling };
            self.delay.update(false, false, now, elapsed);
            crowd.members[index].announce(role, wish.velocity, self.rank(tick, role, wish.velocity));
            tick.settings.flight.limit(map, body, tick.current_velocity, wish.velocity, step)
        } else {
            self.steer_among_neighbors(map, crowd, index, tick, elapsed)
        };
        crowd.members[index].body.velocity = velocity;
        velocity
    }

    fn steer_among_neighbors(
        &mut self,
        map: &mut impl NavigationMap,
        crowd: &mut Crowd,
        index: usize,
        tick: &AvoidanceTick,
        elapsed: f32,
    ) -> Vec3 {
        let AvoidanceTick { body, wish, .. } = *tick;
        let closing_speed = wish.max_speed + wish.max_speed.max(TYPICAL_SPEED);
        let heading = wish.velocity.normalize_or_zero();
        find_neighbors(crowd, index, body, heading, 0.8 * closing_speed * HORIZON, &mut self.neighbors);
        self.neighbors.retain(|neighbor| !is_approached(neighbor, tick));
        // Each has an interval of its own, so that those who set off together do not all look in one tick.
        let interval = CALM_WATCH_INTERVAL * (0.85 + 0.05 * (index % 7) as f32);
        let times = self
            .neighbors
            .iter()
            .map(|neighbor| neighbor.least_time_to_touch(tick.current_velocity, closing_speed));
        self.unwatched_time = times.fold(interval, f32::min);

        let course = self.choose_course(map, crowd, index, tick);
        crowd.members[index].announce(course.role, course.wanted, course.rank);
        let velocity = self.choose_velocity(map, tick, &course, elapsed);

        let share_made = velocity.dot(course.wanted) / course.wanted.length_squared();
        let is_stalled = course.asks_for_way && course.rank.depth == 0 && share_made < 0.1;
        let keeps_up = self.goal.is_moving() && self.is_in_gathering() && velocity.length() > 0.5;
        self.delay.update(share_made < HELD_UP_SHARE && !keeps_up, is_stalled, crowd.now, elapsed);
        if self.hindrance == Hindrance::None && tick.is_displaced {
            self.hindrance = Hindrance::ahead(&self.neighbors, course.wanted);
        }
        if course.asks_for_way {
            ask_for_way(crowd, index, body, &self.neighbors, course.max_speed, course.distance);
        }
        velocity
    }

    /// A body follows its wish, unless it has to queue or to make way.
    fn choose_course(
        &mut self,
        map: &mut impl NavigationMap,
        crowd: &Crowd,
        index: usize,
        tick: &AvoidanceTick,
    ) -> Course {
        let AvoidanceTick { body, wish, .. } = *tick;
        let waiting_velocity = self.waiting_velocity(map, tick);
        let role = match waiting_velocity {
            _ if wish.max_speed == 0.0 => Role::Parked,
            Some(_) => Role::Waiting,
            None => Role::Travelling,
        };
        let pack_velocity = self.goal.pack_velocity(tick, &self.neighbors);
        let wanted = waiting_velocity.or(pack_velocity).unwrap_or(wish.velocity);
        let rank = self.rank(tick, role, wanted);
        let mut course = Course {
            wanted,
            max_speed: wish.max_speed,
            role,
            rank,
            distance: wish
                .goal
                .filter(|_| pack_velocity.is_none())
                .map_or(f32::INFINITY, |goal| body.offset_to(goal).length()),
            is_in_pack: pack_velocity.is_some(),
            asks_for_way: self.delay.is_out_of_patience()
                || role == Role::Waiting
                || rank.class == RankClass::Admitted,
        };
        let Some(request) = crowd.members[index].request.filter(|request| request.rank < rank) else {
            return course;
        };
        course.rank = request.rank;
        course.asks_for_way = true;
        if !request.only_lends_rank {
            if role == Role::Parked {
                course.max_speed = request.speed;
            }
            course.wanted =
                request.escape_velocity(map, body, &self.neighbors).clamp_length_max(course.max_speed);
            course.distance = f32::INFINITY;
            self.is_making_way = true;
            self.yields_to_returning = crowd.member(request.asker).is_some_and(|asker| asker.is_returning);
            self.hindrance = Hindrance::Traffic;
        }
        course
    }

    /// Returns the velocity of a body that is in a queue, and notes what it waits for.
    fn waiting_velocity(&mut self, map: &mut impl NavigationMap, tick: &AvoidanceTick) -> Option<Vec3> {
        let AvoidanceTick { body, wish, .. } = *tick;
        let mut ahead = queue_ahead(&self.neighbors, wish.velocity);
        if self.traffic.signal == Signal::Wait {
            self.hindrance = Hindrance::Traffic;
            let is_behind_queue = ahead.any(|neighbor| neighbor.role == Role::Waiting);
            return self.traffic.waiting_velocity(map, body, wish.max_speed, is_behind_queue);
        }
        let to_goal = body.offset_to(wish.goal?);
        ahead.find(|neighbor| keeps_goal(neighbor, to_goal, wish.has_been_there))?;
        self.hindrance = Hindrance::Goal;
        Some(Vec3::ZERO)
    }

    fn choose_velocity(
        &mut self,
        map: &mut impl NavigationMap,
        tick: &AvoidanceTick,
        course: &Course,
        elapsed: f32,
    ) -> Vec3 {
        let AvoidanceTick { body, current_velocity: current, step, .. } = *tick;
        let Course { wanted, max_speed, .. } = *course;
        let time_to_goal = course.distance / max_speed.max(0.1) + 0.2;
        let horizon = time_to_goal.min(if course.asks_for_way { JAM_HORIZON } else { HORIZON });
        let swerved = swerve(wanted, current, &self.neighbors, horizon);
        let is_free = swerved.is_none() && wanted == tick.wish.velocity;
        let mut borders = Borders::default();
        let mut velocity = wanted;
        if wanted != Vec3::ZERO && !is_free {
            // There is no way round a queue or a pack.
            let is_in_open =
                course.role == Role::Travelling && self.traffic.signal == Signal::Clear && !course.is_in_pack;
            let wanted = swerved.filter(|_| is_in_open).unwrap_or(wanted);
            let problem = VelocityProblem {
                flies: body.flies,
                current,
                wanted,
                max_speed,
                horizon,
                neighbors: &self.neighbors,
            };
            velocity = borders.solve(map, body, &problem);
        }
        if (!is_free || self.is_deflected) && !tick.settings.flight.apply_to(body) {
            // Without a bound, the smoothed velocity would carry it round and round a point that is near.
            let time = elapsed.min(DEFLECTED_WATCH_INTERVAL).max(step);
            let smoothed = current.move_towards(velocity, max_speed.max(1.0) * time / SMOOTHING_TIME);
            let has_stopped = course.role == Role::Parked && wanted == Vec3::ZERO;
            let distance = if has_stopped { 0.1 } else { course.distance };
            velocity = smoothed.clamp_length_max(distance / SMOOTHING_TIME + 0.5);
        }
        self.is_deflected = velocity != tick.wish.velocity;
        if self.is_deflected {
            self.unwatched_time = self.unwatched_time.min(DEFLECTED_WATCH_INTERVAL);
        }
        let unconfined = tick.settings.flight.limit(map, body, current, velocity, step);
        velocity = if self.is_deflected || tick.is_displaced {
            borders.confine(map, body, unconfined, &self.neighbors, [step, self.unwatched_time])
        } else {
            keep_apart(unconfined, &self.neighbors, step, &[], step)
        };
        if velocity != unconfined {
            self.is_deflected = true;
            self.unwatched_time = 0.0;
        }
        velocity
    }

    fn rank(&self, tick: &AvoidanceTick, role: Role, wanted: Vec3) -> Rank {
        let class = match (role, self.traffic.signal) {
            (Role::Parked | Role::Waiting, _) if wanted == Vec3::ZERO => RankClass::Standing,
            (Role::Travelling, Signal::Admitted) => RankClass::Admitted,
            (Role::Travelling, Signal::Wait) => RankClass::Waiting,
            _ => RankClass::Travelling,
        };
        self.delay.rank(class, tick.settings.avoidance.priority, self.traffic.distance_to_exit, tick.body.id)
    }
}

fn is_approached(neighbor: &Neighbor, tick: &AvoidanceTick) -> bool {
    let is_near_goal = |goal: Vec3| neighbor.offset.distance(tick.body.offset_to(goal)) < APPROACH_DISTANCE;
    tick.approached == Some(neighbor.id) && tick.wish.goal.is_none_or(is_near_goal)
}
