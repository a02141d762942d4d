//! From behaviours to forces, and from forces to a velocity.

use glam::{Quat, Vec3};
use karst_base::Stream;

use super::pursuit::lead;
use super::{Behavior, BehaviorKind, Mover};
use crate::{AgentBody, Roster, Tag, UprightCapsule, World};
use karst_movement::{ARRIVAL_DISTANCE, WallFollower};

/// A behaviour of weight 1 asks for the force that would reach its velocity in this many seconds.
const RESPONSE: f32 = 0.2;
/// The seconds between two searches for cover.
const COVER_INTERVAL: f32 = 0.5;
/// How fast a wanderer's course drifts, in radians for the root of a second.
const WANDER_DRIFT: f32 = 2.2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    /// Metres a second.
    pub speed: f32,
    /// Metres a second squared: a body's mass counts as one.
    pub force: f32,
    /// Degrees a second.
    pub turn_speed: f32,
    /// The seconds over which changes of force are spread.
    pub smoothing: f32,
}

impl Default for Limits {
    fn default() -> Self {
        Self { speed: 4.0, force: 12.0, turn_speed: 360.0, smoothing: 0.0 }
    }
}

/// A behaviour, with what it is about right now.
#[derive(Clone, Copy, Debug)]
pub struct Urge {
    pub behavior: Behavior,
    pub target: Mover,
    pub other: Mover,
}

pub struct Surroundings<'a, W> {
    pub body: &'a AgentBody,
    /// What a wanderer stays near.
    pub home: Vec3,
    pub flock: Tag,
    pub roster: &'a Roster,
    pub world: &'a mut W,
    pub random: &'a mut Stream,
}

#[derive(Clone, Debug, Default)]
pub struct Steerer {
    pub velocity: Vec3,
    force: Vec3,
    /// Radians off its heading: sideways, and upward.
    wander: (f32, f32),
    cover: Option<Vec3>,
    cover_age: Option<f32>,
    wall_follower: WallFollower,
}

/// The part of a step that one behaviour sees.
struct Moment<'a, 'b, W> {
    around: &'a mut Surroundings<'b, W>,
    limits: &'a Limits,
    heading: Vec3,
    step: f32,
}

impl Steerer {
    pub fn with_velocity(velocity: Vec3) -> Self {
        Self { velocity, ..Self::default() }
    }

    /// Advances by `step` seconds. Returns whether the first urge has got what it wants.
    pub fn steer<W: World>(
        &mut self,
        urges: &[Urge],
        limits: &Limits,
        around: &mut Surroundings<W>,
        step: f32,
    ) -> bool {
        let (flies, heading) = (around.body.flies, self.velocity.normalize_or(around.body.forward));
        let mut moment = Moment { around, limits, heading, step };
        let (mut total, mut is_content, mut is_urged) = (Vec3::ZERO, false, false);
        let priorities = || urges.iter().map(|urge| urge.behavior.priority);
        let levels = std::iter::successors(priorities().max(), |&level| {
            priorities().filter(|&lower| lower < level).max()
        });
        let mut left = limits.force;
        for level in levels {
            let mut force = Vec3::ZERO;
            for (index, urge) in urges.iter().enumerate().filter(|(_, urge)| urge.behavior.priority == level)
            {
                let (change, has_what_it_wants) = self.wish(urge, &mut moment);
                is_content |= index == 0 && has_what_it_wants;
                is_urged |= change.is_some() && urge.behavior.weight > 0.0;
                force += change.unwrap_or_default() * urge.behavior.weight / RESPONSE.max(step);
            }
            let force = if flies { force } else { force.with_y(0.0) }.clamp_length_max(left);
            (total, left) = (total + force, (left - force.length()).max(0.0));
        }
        if !is_urged {
            total = (-self.velocity / RESPONSE.max(step)).clamp_length_max(limits.force);
        }
        self.force = self.force.lerp(total, step / (step + limits.smoothing).max(f32::MIN_POSITIVE));
        let wished = (self.velocity + self.force * step).clamp_length_max(limits.speed);
        self.velocity = turned_toward(heading, wished, limits.turn_speed.to_radians() * step, self.velocity);
        if !self.velocity.is_finite() || self.velocity.length() < 1e-3 && self.force.length() < 1e-2 {
            (self.velocity, self.force) = (Vec3::ZERO, Vec3::ZERO);
        }
        is_content
    }

    /// The change of velocity that an urge asks for, if any, and whether it has what it wants.
    fn wish<W: World>(&mut self, urge: &Urge, moment: &mut Moment<W>) -> (Option<Vec3>, bool) {
        let (body, speed, reach) = (moment.around.body, moment.limits.speed, urge.behavior.distance);
        let level = |vector: Vec3| if body.flies { vector } else { vector.with_y(0.0) };
        let (way, velocity, heading) = (body.offset_to(urge.target.position), self.velocity, moment.heading);
        let (distance, target_velocity) = (way.length(), level(urge.target.velocity));
        let run = |direction: Vec3| Some(direction.normalize_or(heading) * speed - velocity);
        let force = moment.limits.force;
        let arrive = |way: Vec3, slowing: f32| {
            // No faster than it can brake from.
            let pace = (speed * way.length() / slowing).min((force * way.length()).sqrt()).min(speed);
            (Some(way.normalize_or_zero() * pace - velocity), way.length() <= ARRIVAL_DISTANCE)
        };
        let push = |vector: Vec3| (Some(vector * speed), false);
        match urge.behavior.kind {
            BehaviorKind::Idle => (Some(-velocity), velocity == Vec3::ZERO),
            BehaviorKind::Wander => (run(self.wander(moment, reach)), false),
            BehaviorKind::Seek => (run(way), distance <= reach),
            BehaviorKind::Pursuit => (run(lead(way, target_velocity, speed)), distance <= reach),
            BehaviorKind::Arrive => arrive(way, reach),
            BehaviorKind::Flee | BehaviorKind::Evasion | BehaviorKind::Depart if distance >= reach => {
                (None, true)
            }
            BehaviorKind::Flee => (run(-way), false),
            BehaviorKind::Evasion => {
                // Never so far ahead that the threat would be past it.
                let time = 0.8 * distance / (speed + target_velocity.length()).max(1e-3);
                (run(-(way + target_velocity * time)), false)
            }
            BehaviorKind::Depart => arrive((-way).normalize_or(heading) * (reach - distance), reach.min(2.5)),
            BehaviorKind::Interpose => {
                let between = body.offset_to(urge.target.position.midpoint(urge.other.position));
                let drift = level(urge.target.velocity.midpoint(urge.other.velocity));
                let (change, is_there) = arrive(between, reach);
                (change.map(|change| change + drift), is_there)
            }
            BehaviorKind::Hide => match self.cover(moment, urge.target.position, reach) {
                Some(spot) => {
                    let to_spot = body.offset_to(spot);
                    // It cannot turn at once, so it gives obstacles a wider berth and slows for them.
                    let wide = AgentBody {
                        capsule: UprightCapsule { radius: body.capsule.radius + 0.3, ..body.capsule },
                        ..*body
                    };
                    let round = self.wall_follower.choose_direction(
                        moment.around.world,
                        &wide,
                        to_spot,
                        speed * moment.step,
                    );
                    let round = round.filter(|round| round.dot(to_spot) < 0.99 * to_spot.length());
                    arrive(round.map_or(to_spot, |round| round * to_spot.length().min(0.9)), 1.5)
                }
                None => (run(-way).filter(|_| distance < reach), false),
            },
            BehaviorKind::Separation => moment.around.crowding(reach).map_or((None, true), push),
            BehaviorKind::Alignment => (moment.around.flock_heading(reach).and_then(run), false),
            BehaviorKind::Cohesion => {
                moment.around.way_to_flock(reach).map_or((None, false), |way| push(way / reach))
            }
            BehaviorKind::AvoidObstacles => {
                let ahead = reach * (0.3 + 0.7 * velocity.length() / speed.max(1e-3)) + body.capsule.radius;
                let past = (velocity != Vec3::ZERO)
                    .then(|| moment.around.way_past_obstacle(heading, ahead))
                    .flatten();
                (past.and_then(|(way, need)| Some(run(way)? * need * 2.0)), past.is_none())
            }
            BehaviorKind::Attraction | BehaviorKind::Repulsion if distance >= reach => (None, false),
            // A well whose pull fades at its rim. Some drag lets it settle instead of orbiting.
            BehaviorKind::Attraction => {
                let strength = (4.0 * (1.0 - distance / reach)).min(1.0);
                (
                    Some((way.clamp_length_max(2.0) / 2.0 * speed - velocity) * strength),
                    distance <= ARRIVAL_DISTANCE,
                )
            }
            BehaviorKind::Repulsion => {
                push((-way).normalize_or(heading) * (reach / distance.max(0.1 * reach) - 1.0))
            }
        }
    }

    fn wander<W>(&mut self, moment: &mut Moment<W>, leash: f32) -> Vec3 {
        let (around, drift) = (&mut *moment.around, WANDER_DRIFT * moment.step.sqrt());
        let fade = 1.0 / (1.0 + moment.step);
        let mut drifted =
            |angle: f32| ((angle + around.random.between(-drift, drift) * 0.4) * fade).clamp(-0.6, 0.6);
        self.wander = (drifted(self.wander.0), drifted(self.wander.1));
        let level = Quat::from_rotation_y(self.wander.0)
            * moment.heading.with_y(0.0).normalize_or(around.body.forward);
        let course = if around.body.flies { level.with_y(self.wander.1) } else { level };
        let way_home = around.body.offset_to(around.home);
        course + way_home.normalize_or_zero() * (5.0 * (way_home.length() / leash - 0.6)).clamp(0.0, 4.0)
    }

    fn cover<W: World>(&mut self, moment: &mut Moment<W>, threat: Vec3, reach: f32) -> Option<Vec3> {
        self.cover_age = self.cover_age.map(|age| age + moment.step).filter(|&age| age < COVER_INTERVAL);
        if self.cover_age.is_none() {
            let body = moment.around.body;
            let lift = body.capsule.chest() - body.position();
            let lookout = if body.flies { threat } else { threat + lift };
            let is_open = |spot: &Vec3, around: &mut Surroundings<W>| {
                let aside = (*spot - threat).cross(Vec3::Y).normalize_or_zero() * body.capsule.radius;
                [aside, -aside]
                    .iter()
                    .any(|&side| around.world.cast_ray(lookout, *spot + lift + side).is_none())
            };
            let kept = self.cover.filter(|spot| !is_open(spot, moment.around));
            (self.cover, self.cover_age) =
                (kept.or_else(|| moment.around.find_cover(threat, reach)), Some(0.0));
        }
        self.cover
    }
}

/// `wished`, unless that is more than `most` radians off the heading. From a standstill any way is open.
fn turned_toward(heading: Vec3, wished: Vec3, most: f32, before: Vec3) -> Vec3 {
    let Some(direction) = wished.try_normalize().filter(|_| before.length() > 0.05) else { return wished };
    if heading.angle_between(direction) <= most {
        return wished;
    }
    let axis = heading.cross(direction).try_normalize().unwrap_or(Vec3::Y);
    // Only the part of the wish that lies along the new heading is kept, so it can always stop.
    let turned = Quat::from_axis_angle(axis, most) * heading;
    turned * turned.dot(wished).max(0.0)
}
