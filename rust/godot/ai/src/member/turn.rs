//! A member's physics tick: sense and think if it is its turn, move, and only then tell scripts.

use glam::Vec3;
use godot::classes::{CharacterBody3D, PhysicsBody3D};
use godot::prelude::*;
use karst_ai::{AgentBody, Band, Fellow, MoveIntent, Situation, Tag, UprightCapsule};
use karst_base::derive_seed;

use super::{Config, Member, Outline, Role};
use crate::crowd::Crowd;
use crate::placing;
use crate::schedule::hour;
use crate::values::{id_of, object_of};
use crate::world::EngineWorld;
use crate::{perception, steering};
use karst_movement::{Motor, MovementMode, SpawnSeparator};
use karst_scene::character::body_node::BodyNode;
use karst_scene::character::motor::MotorNode;
use karst_scene::convert::ToGlam;
use karst_scene::objects::members_in_world_of;

/// Shapes rarely change, so a body is measured only once in this many turns.
const MEASURE_EVERY: u32 = 48;
/// Falling faster than this, in metres a second, it may have been buried by new land.
const PLUNGE: f32 = -8.0;

impl Member {
    /// Gets ready for a turn. Returns whether it is to have one.
    pub fn prepare(&self, crowd: &Crowd) -> bool {
        let is_check_due =
            self.turns.get().wrapping_add(self.owner.to_i64() as u32).is_multiple_of(MEASURE_EVERY);
        if is_check_due {
            // A script can keep one of its arrays, and change that without notice.
            self.reread();
        }
        self.configure(&crowd.names);
        let Some(owner) = self.owner().filter(|_| self.pulse.is_awake.get()) else { return false };
        let is_stale = self.is_frame_stale.take();
        if is_stale {
            self.multiplayer.set(owner.get_multiplayer().map(|multiplayer| multiplayer.instance_id()));
            let agent = self.agent().and_then(|agent| agent.try_cast::<Node3D>().ok());
            self.frame.replace(agent.or_else(|| owner.clone().try_cast().ok()).map(BodyNode::new));
        }
        let own_id = self.multiplayer.get().and_then(|multiplayer| crowd.peer_id(multiplayer));
        if !self.config.borrow().is_enabled
            || own_id.is_some_and(|id| id != owner.get_multiplayer_authority())
        {
            self.halt();
            self.pulse.outline.set(None);
            self.pulse.wake_in.set(f64::INFINITY);
            self.pulse.unthought.set(0.0);
            return false;
        }
        self.remote.set(None);
        if !self.is_seeded.replace(true) {
            self.seed(&owner);
        }
        if is_check_due {
            self.frame.borrow_mut().iter_mut().for_each(BodyNode::refresh);
        }
        let flies = self.config.borrow().flies();
        if self.flies.replace(flies) != flies && self.role == Role::Collector {
            owner.clone().call_deferred("_refresh_placeholders", &[]);
        }
        if !self.pulse.has_begun.get() {
            self.with_body(|_, body| self.publish(body, None));
            self.pulse.is_prepared.set(true);
        }
        true
    }

    pub(super) fn seed(&self, owner: &Node) {
        self.character.reseed(derive_seed(self.config.borrow().seed as u64, &owner.get_path().to_string()));
    }

    pub(super) fn body(&self, frame: &BodyNode) -> Option<(AgentBody, Transform3D)> {
        let transform = frame.node.get_global_transform();
        let mut body = frame.body_at(transform, self.flies.get())?;
        (body.wall_normal, body.is_scripted) =
            (self.gait.get().wall_normal, self.config.borrow().movement == MovementMode::Manual);
        if self.role == Role::Perception {
            perception::place_eyes(&self.owner()?, frame, &mut body);
        }
        Some((body, transform))
    }

    pub(super) fn with_body<T>(&self, work: impl FnOnce(&BodyNode, &AgentBody) -> T) -> Option<T> {
        let frame = self.frame.borrow();
        let frame =
            frame.as_ref().filter(|frame| frame.node.is_instance_valid() && frame.node.is_inside_tree())?;
        Some(work(frame, &self.body(frame)?.0))
    }

    /// Tells the census where it is and what it looks for.
    fn publish(&self, body: &AgentBody, crowd: Option<&Crowd>) {
        let (senses, radius) =
            (self.senses.borrow(), if self.role == Role::Perception { 0.0 } else { body.capsule.radius });
        let (settings, flock) = (&senses.settings, self.config.borrow().flock);
        let velocity = self.desired_velocity.get();
        self.pulse.outline.set(Some(Outline {
            fellow: Fellow {
                id: body.id,
                world_id: body.world_id,
                position: body.position(),
                velocity,
                radius,
                flock,
            },
            capsule: body.capsule,
            team: settings.team,
            target_group: settings.target_group,
            hearing_range: settings.hearing_range,
            looks_for_teams: !settings.hostile_teams.is_empty(),
            looks_for_all: settings.notices_friends || settings.notices_neutrals,
            sighting: crowd
                .filter(|_| settings.team != Tag::NONE)
                .and_then(|crowd| senses.sighting(body, &crowd.roster())),
        }));
    }

    /// A target may move before this character's first tick, and must not find it in the way.
    pub fn let_targets_through(&self, mut character: Gd<CharacterBody3D>, group: &StringName) {
        for mut target in
            members_in_world_of::<PhysicsBody3D>(&character.clone().upcast(), &group.to_string())
        {
            let apart =
                (target.get_global_position() - character.get_global_position()).glam().with_y(0.0).length();
            if apart < 0.5
                && id_of(&target) != id_of(&character)
                && !character.get_collision_exceptions().contains(&target)
            {
                placing::set_passing(&mut character, &mut target, true);
                self.passing.borrow_mut().push(id_of(&target));
            }
        }
    }

    pub fn stand_on(&self, floor: &mut SpawnSeparator) {
        if let Some(outline) = self.outline().filter(|outline| outline.fellow.radius > 0.0) {
            floor.occupy(outline.fellow.world_id, outline.capsule);
        }
    }

    /// Before any character moves.
    pub fn take_its_place(&self, crowd: &Crowd, floor: &mut SpawnSeparator) {
        if !self.pulse.is_prepared.take() {
            return;
        }
        self.pulse.has_begun.set(true);
        self.pulse.steady_for.set(f32::INFINITY);
        self.pulse.wake_in.set(f64::INFINITY);
        self.turns.set(0);
        let moves = self.role == Role::Collector && self.config.borrow().movement != MovementMode::Manual;
        let Some(outline) = self.outline().filter(|_| moves) else { return };
        self.with_body(|frame, body| {
            let (roster, passing) = (crowd.roster(), self.passing.borrow());
            let targets = roster
                .members(Band::Group(outline.target_group))
                .filter(|target| target.id != body.id && target.world_id == body.world_id);
            // A target that was lifted onto a terrain is where this one will be lifted to.
            let level = |capsule: UprightCapsule| UprightCapsule {
                feet: capsule.feet.with_y(body.capsule.feet.y),
                ..capsule
            };
            let targets = targets.map(|target| {
                if passing.contains(&target.id) { level(target.capsule) } else { target.capsule }
            });
            let offset = floor.place(&mut &*frame, body, &targets.collect::<Vec<_>>());
            if offset != Vec3::ZERO {
                placing::shift(frame, offset);
            }
        });
    }

    /// Returns the rays that it cast.
    #[inline]
    pub fn tick(&self, crowd: &Crowd, step: f32, has_turn: bool) -> u32 {
        let pulse = &self.pulse;
        if !pulse.is_awake.get() || !pulse.has_begun.get() {
            // One that is off, or not its own authority, is asked again in each of its turns.
            if pulse.is_gone.get() || has_turn && pulse.is_awake.get() {
                crowd.ask_for_review();
            }
            return 0;
        }
        pulse.unthought.set(pulse.unthought.get() + step);
        let is_due = f64::from(pulse.unthought.get()) >= pulse.wake_in.get()
            || has_turn && self.wants_turn(step)
            || self.role == Role::Steering;
        if !is_due && pulse.skipped.get() + 2.0 * step < pulse.steady_for.get() {
            pulse.skipped.set(pulse.skipped.get() + step);
            return 0;
        }
        self.attend(crowd, step, is_due)
    }

    fn attend(&self, crowd: &Crowd, step: f32, is_due: bool) -> u32 {
        if self.pulse.skipped.get() > 0.0 {
            self.character.skip(self.pulse.skipped.take());
        }
        if !is_due && self.carry_on(crowd, step) {
            return 0;
        }
        let rays = if self.prepare(crowd) { self.take_turn(crowd, step) } else { 0 };
        self.obey();
        self.announce();
        rays
    }

    fn wants_turn(&self, step: f32) -> bool {
        self.turns.get() == 0
            || self.pulse.unthought.get() + step / 2.0 >= self.config.borrow().think_interval
            || self.has_stale_settings()
    }

    /// Returns false if it has to think after all.
    fn carry_on(&self, crowd: &Crowd, step: f32) -> bool {
        let (frame, config) = (self.frame.borrow(), self.config.borrow());
        let Some(frame) = frame.as_ref() else { return true };
        let Some((body, transform)) = self.body(frame) else { return true };
        let mut world =
            EngineWorld { member: self, config: &config, frame: Some(frame), crowd: Some(crowd), rays: 0 };
        let Some(intent) = self.character.carry_on(&config.settings, &body, &mut world, step) else {
            return false;
        };
        self.carry_out(
            &config,
            MotorNode { body_node: frame, start: transform },
            Motor { body: &body, intent, step, is_thorough: false },
        );
        if let Some(mut outline) = self.outline() {
            (outline.capsule, outline.fellow.position, outline.fellow.velocity) =
                (body.capsule, body.position(), intent.velocity);
            self.pulse.outline.set(Some(outline));
        }
        true
    }

    fn carry_out(&self, config: &Config, mut node: MotorNode, motion: Motor) {
        self.desired_velocity.set(motion.intent.velocity);
        let gait = motion.apply(&mut node, config.movement, self.gait.get());
        self.gait.set(gait);
        self.shared_readout.store_motion(gait.speed, motion.intent.velocity);
        let needs_no_moving = config.movement == MovementMode::Manual
            || gait.is_settled && motion.intent.velocity == Vec3::ZERO;
        let steady_for =
            if needs_no_moving { self.character.steady_time(motion.body, motion.intent) } else { 0.0 };
        self.pulse.steady_for.set(steady_for);
    }

    fn take_turn(&self, crowd: &Crowd, step: f32) -> u32 {
        let (frame, config, senses) = (self.frame.borrow(), self.config.borrow(), self.senses());
        let (frame, roster, elapsed) = (frame.as_ref(), crowd.roster(), self.pulse.unthought.take());
        let moves = self.role != Role::Perception && config.movement != MovementMode::Manual;
        frame.filter(|_| moves).inspect(|frame| self.get_clear(frame));
        self.turns.set(self.turns.get().wrapping_add(1).max(1));
        let placed = frame.and_then(|frame| self.body(frame));
        let body = placed.as_ref().map(|(body, _)| body);
        if frame.is_some() && body.is_none() {
            return 0;
        }
        if frame.is_none()
            && self.role.thinks()
            && self.turns.get() == 1
            && self.character.tree().has_moving_tasks()
        {
            self.complain("its tree has tasks that move, but its parent is no Node3D".into());
        }
        let mut world = EngineWorld { member: self, config: &config, frame, crowd: Some(crowd), rays: 0 };
        let (mut intent, mut wake_in) = (MoveIntent::default(), f64::INFINITY);
        if let Some(body) = body.filter(|_| self.role.looks()) {
            for other in self.sight_log.begin_turn().into_iter().filter_map(object_of) {
                self.explain_sight(&other);
            }
            senses.borrow_mut().look(body, &roster, &mut world, elapsed, &mut self.events.borrow_mut());
        }
        if self.role.thinks() {
            let (settings, events) = (&config.settings, &self.events);
            let situation =
                Situation { settings, body, senses: &senses, roster: &roster, events, hour: hour(), step };
            self.is_busy.set(true);
            (intent, wake_in) = self.character.think(situation, &mut world, elapsed);
            self.is_busy.set(false);
        } else if let Some(body) = body.filter(|_| self.role == Role::Steering) {
            intent = steering::steer(self, body, &mut world, step);
        }
        let deadline =
            if self.role.looks() { senses.borrow().time_to_next_deadline() } else { f64::INFINITY };
        self.pulse.wake_in.set(wake_in.min(deadline));

        // A script may have moved or freed it meanwhile.
        let has_scripts = self.role.thinks() && !self.character.tree_is_native();
        let frame = frame.filter(|_| self.pulse.is_awake.get() && self.pulse.has_begun.get());
        let placed = if has_scripts { frame.and_then(|frame| self.body(frame)) } else { placed };
        if let Some((frame, (body, transform))) = frame.zip(placed) {
            if self.role != Role::Perception {
                self.carry_out(
                    &config,
                    MotorNode { body_node: frame, start: transform },
                    Motor { body: &body, intent, step, is_thorough: true },
                );
            }
            self.publish(&body, Some(crowd));
        }
        world.rays
    }

    /// Out of the ground, and colliding again with targets that it has stepped clear of.
    fn get_clear(&self, frame: &BodyNode) {
        let Some(character) = &frame.character else { return };
        let is_new_land = self.may_be_buried.take();
        if is_new_land || !self.gait.get().is_settled && character.get_velocity().y < PLUNGE {
            self.body(frame).inspect(|(body, _)| placing::lift_out_of_terrain(frame, body));
        }
        if self.turns.get() > 1 {
            for mut other in self.passing.borrow_mut().drain(..).filter_map(object_of) {
                placing::set_passing(&mut character.clone(), &mut other, false);
            }
        }
    }
}
