//! The part of a character that moves its body.

use std::cell::{Cell, RefCell};
use std::sync::Mutex;

use glam::Vec3;
use godot::classes::CharacterBody3D;
use godot::prelude::*;
use karst_ai::NameTag;
use karst_godot_nav::NavGrid3D;
use karst_movement::{Crowd, Motor, MotorState, MovementMode, ObjectId};
use karst_nav::agent::GridPlanner;
use karst_scene::character::crowd::CROWD;
use karst_scene::character::far_body::FarBody;
use karst_scene::character::motor::MotorNode;

#[derive(Default)]
pub struct MoverConfig {
    pub mode: MovementMode,
    /// The grid is held by its id, since it may be freed first.
    pub grid: Option<InstanceId>,
    pub navigation_layers: u32,
    /// This counts only without a grid, whose mode decides otherwise.
    pub flies: bool,
    pub flock: NameTag,
    /// Its tree has no task that moves it, as that of a door has not.
    pub is_stationary: bool,
}

impl MoverConfig {
    pub fn grid(&self) -> Option<Gd<NavGrid3D>> {
        Gd::try_from_instance_id(self.grid?).ok()
    }

    /// A body whose grid has been freed goes on as before.
    fn wants_to_fly(&self, flew: bool) -> bool {
        match self.grid {
            Some(_) => self.grid().map_or(flew, |grid| !grid.bind().is_for_walking()),
            None => self.flies,
        }
    }
}

#[derive(Default)]
pub struct MoverPart {
    pub config: RefCell<MoverConfig>,
    /// This is worked out once in each turn, since asking a grid takes a lock.
    pub flies: Cell<bool>,
    /// That of its grid, which is looked up with `flies`.
    pub step_height: Cell<f32>,
    pub planner: RefCell<GridPlanner>,
    pub far: FarBody,
    pub motor_state: Cell<MotorState>,
    pub desired_velocity: Cell<Vec3>,
    /// The body steps away from others that are on its spot when it is spawned.
    pub separates_on_spawn: bool,
    /// The body has been checked for being buried since the ground around it last changed.
    pub is_known_above_ground: Cell<bool>,
    /// The body does not collide with these targets until it has stepped clear of them.
    pub ignored_targets: RefCell<Vec<ObjectId>>,
}

impl MoverPart {
    pub fn is_manual(&self) -> bool {
        self.config.borrow().mode == MovementMode::Manual
    }

    /// Returns the bodies that it avoids, and that avoid it.
    pub fn crowd(&self) -> Option<&'static Mutex<Crowd>> {
        (!self.config.borrow().is_stationary).then_some(&CROWD)
    }

    /// Returns whether it has changed between walking and flying.
    pub fn update_flight(&self) -> bool {
        let config = self.config.borrow();
        let flies = config.wants_to_fly(self.flies.get());
        self.step_height.set(config.grid().map_or(0.0, |grid| grid.bind().baked_step_height()));
        self.flies.replace(flies) != flies
    }

    /// Makes one move. Returns whether the motor has nothing to do for as long as the intent stays the same.
    pub fn apply(&self, mut node: MotorNode, motor: &Motor, is_on_link: bool) -> bool {
        let mode = self.config.borrow().mode;
        self.desired_velocity.set(motor.intent.velocity);
        let state = if is_on_link {
            motor.carry(&mut node, mode)
        } else if let Some(state) = self.far.glide(&mut node, motor.body, motor.intent, motor.step) {
            state
        } else {
            motor.apply(&mut node, mode, self.motor_state.get())
        };
        self.motor_state.set(state);
        mode == MovementMode::Manual || state.is_settled && motor.intent.velocity == Vec3::ZERO
    }

    pub fn halt(&self, body: Option<Gd<CharacterBody3D>>) {
        self.motor_state.take();
        let was_moving = self.desired_velocity.take() != Vec3::ZERO;
        if was_moving && let Some(mut body) = body {
            body.set_velocity(Vector3::ZERO);
        }
    }
}
