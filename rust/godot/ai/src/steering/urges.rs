//! One tick of a `KarstSteering`: finding what its behaviours are about, and steering by them.

use glam::Vec3;
use godot::prelude::*;
use karst_ai::steering::{Behavior, BehaviorKind, MAX_BEHAVIORS, Mover, Surroundings, Urge};
use karst_ai::{AgentBody, MoveIntent};

use super::KarstSteering;
use crate::member::Member;
use crate::world::EngineWorld;
use karst_scene::convert::ToGlam;
use karst_scene::watched::Checks;

/// Faster than this, in metres a second, a target was put there and did not run.
const TELEPORT_SPEED: f32 = 200.0;

pub fn steer(member: &Member, body: &AgentBody, world: &mut EngineWorld, step: f32) -> MoveIntent {
    let Some((owner, crowd)) = member.owner().zip(world.crowd) else { return MoveIntent::default() };
    let mut node = owner.cast::<KarstSteering>();
    let node = &mut *node.bind_mut();
    let (mut checks, mut limits) = (Checks::default(), node.limits);
    node.read_limits(&mut limits, &mut checks);
    node.limits = limits;
    node.gather_urges(body, world, step, &mut checks);
    checks.mistake.map(|cause| member.report(cause.into()));

    let home = member.character.home().unwrap_or(body.position());
    member.character.set_home(home);
    let (roster, flock, mut steerer) = (&*crowd.roster(), world.config.flock, member.steerer.borrow_mut());
    member.character.with_random(|random| {
        steerer.steer(
            &node.urges,
            &limits,
            &mut Surroundings { body, home, flock, roster, world, random },
            step,
        )
    });
    // The last creep to a stop says nothing of where it is going.
    let most = if node.faces_forward && steerer.velocity.length() > 0.04 * limits.speed {
        limits.turn_speed.to_radians() * step
    } else {
        0.0
    };
    MoveIntent::new(steerer.velocity, None, body.forward, most)
}

impl KarstSteering {
    /// Its velocity comes from how it moved, so that any node will do.
    fn follow_target(&mut self, slot: usize, step: f32) -> Option<Mover> {
        let (id, last) = self.targets[slot].as_mut()?;
        let node = Gd::<Node3D>::try_from_instance_id(*id).ok().filter(|node| node.is_inside_tree());
        let position =
            node.map(|node| node.get_global_position().glam()).filter(|position| position.is_finite());
        *last = position.map(|position| {
            let moved = |last: Mover| last.velocity.lerp((position - last.position) / step, 0.5);
            Mover {
                position,
                velocity: last
                    .map(moved)
                    .filter(|moved| moved.length() < TELEPORT_SPEED)
                    .unwrap_or(Vec3::ZERO),
            }
        });
        *last
    }

    fn gather_urges(&mut self, body: &AgentBody, world: &EngineWorld, step: f32, checks: &mut Checks) {
        let [followed, other] = [0, 1].map(|slot| self.follow_target(slot, step));
        // A target that was freed leaves nothing to go to. It must not send it to the origin.
        let point = Some(Mover::at(self.target_position.glam()))
            .filter(|point| self.targets[0].is_none() && point.position.is_finite());
        let (target, urges) = (followed.or(point), &mut self.urges);
        urges.clear();
        let mut add = |behavior: Behavior, target: Option<Mover>| {
            let is_whole = (target.is_some() || !behavior.kind.has_target())
                && (other.is_some() || behavior.kind != BehaviorKind::Interpose);
            urges.extend(is_whole.then(|| Urge {
                behavior,
                target: target.unwrap_or_default(),
                other: other.unwrap_or_default(),
            }));
        };
        if self.behaviors.is_empty() {
            let has_goal = self.targets[0].is_some() || self.target_position != Vector3::ZERO;
            add(Behavior::new(if has_goal { BehaviorKind::Arrive } else { BehaviorKind::Wander }), target);
            add(Behavior { priority: 1, ..Behavior::new(BehaviorKind::AvoidObstacles) }, None);
        }
        for resource in self.behaviors.iter_shared().flatten().take(MAX_BEHAVIORS) {
            let (resource, mut checked) = (resource.bind(), None);
            checks.keep(&mut checked, resource.checked().map(Some));
            let Some((behavior, crowd)) = checked.zip(world.crowd) else { continue };
            if !behavior.kind.has_target() || resource.group.is_empty() {
                add(behavior, target);
                continue;
            }
            let (band, roster) = (crowd.watch_group(&resource.group), crowd.roster());
            let members =
                roster.members(band).filter(|other| other.id != body.id && other.world_id == body.world_id);
            let movers =
                members.map(|other| Mover { position: other.capsule.feet, velocity: other.velocity });
            let distance = |mover: &Mover| body.offset_to(mover.position).length();
            if matches!(behavior.kind, BehaviorKind::Attraction | BehaviorKind::Repulsion) {
                movers
                    .filter(|mover| distance(mover) < behavior.distance)
                    .for_each(|mover| add(behavior, Some(mover)));
            } else {
                add(behavior, movers.min_by(|a, b| distance(a).total_cmp(&distance(b))));
            }
        }
    }
}
