//! One step of an agent's parent, which is either worked out in full or repeats the last one.

use std::rc::Rc;

use glam::Vec3;
use godot::prelude::*;
use karst_movement::MoveRequest;
use karst_scene::convert::ToGlam;

use super::KarstNavAgent;
use super::parent::Parent;
use super::ticker::last_frame;

/// The part of the last move that only `move_parent()` knows.
#[derive(Clone, Copy, Default)]
pub enum SteadyShift {
    #[default]
    Unknown,
    /// A parent that does not collide moves by this in each step.
    Place(Vec3),
    Slide,
}

impl KarstNavAgent {
    pub(super) fn move_request(&self, position: Vec3, speed: f32, step: f32) -> MoveRequest {
        MoveRequest { position, goal: self.target_position.glam(), speed, step }
    }

    /// Returns the parent, its transform and its velocity, if the last move still holds.
    pub(super) fn repeat_velocity(
        &mut self,
        speed: f32,
        step: f32,
    ) -> Option<(Rc<Parent>, Transform3D, Vec3)> {
        let parent = self.parent_body.as_ref().filter(|_| self.state.mover().has_steady_move())?;
        let transform = parent.body_node.node.get_global_transform();
        let request = self.move_request(transform.origin.glam(), speed, step);
        let (frame, _) = last_frame();
        // One that is asked twice in a frame must not count that as two steps.
        let last_step = self.last_step.as_mut().filter(|last| last.frame < frame)?;
        let velocity = self.state.mover_mut().repeat_move(request)?;
        last_step.repeat(frame, request);
        let parent = Rc::clone(parent);
        self.waive_next_turn();
        Some((parent, transform, velocity))
    }

    /// Returns false if the step has to be worked out in full.
    pub(super) fn repeat_step(this: &mut Gd<Self>, speed: f32) -> bool {
        let (_, step) = last_frame();
        let mut agent = this.bind_mut();
        let shift = agent.steady_shift;
        if matches!(shift, SteadyShift::Unknown) || agent.far.is_gliding() {
            return false;
        }
        let Some((parent, transform, velocity)) = agent.repeat_velocity(speed, step) else { return false };
        if let SteadyShift::Place(shift) = shift {
            drop(agent);
            parent.place(transform, shift);
        } else if let Some(mut pose) = parent.measure(agent.flies, None, agent.motor_state) {
            pose.body.step_height = agent.step_height;
            let previous = agent.motor_state;
            drop(agent);
            let motor_state = parent.slide(pose, velocity, false, previous, step);
            this.bind_mut().motor_state = motor_state;
        }
        true
    }

    pub(super) fn take_step(this: &mut Gd<Self>, speed: f32) {
        let step = this.get_physics_process_delta_time() as f32;
        this.bind_mut().state.announce_speed(speed);
        let planned = Self::with_updated(this, |agent, situation| {
            agent.moves_parent = true;
            let velocity = agent.next_velocity(situation, speed, step);
            let shift = if situation.parent.body_node.character.is_some() {
                agent.steady_shift = SteadyShift::Slide;
                None
            } else {
                let (shift, can_repeat) = agent.shift_on_path(situation, velocity, speed, step);
                agent.steady_shift =
                    if can_repeat { SteadyShift::Place(shift) } else { SteadyShift::Unknown };
                Some(shift)
            };
            let parts = (Rc::clone(&situation.parent), Rc::clone(&agent.far), agent.motor_state);
            (parts, situation.pose, velocity, shift, agent.is_on_link())
        });
        let Some(((parent, far, previous), pose, velocity, shift, is_on_link)) =
            planned.filter(|_| step > 0.0)
        else {
            return;
        };
        match shift {
            _ if !is_on_link && far.is_gliding() => parent.glide(&far, pose, velocity, step),
            Some(shift) => parent.place(pose.transform, shift),
            None => {
                let motor_state = parent.slide(pose, velocity, is_on_link, previous, step);
                this.bind_mut().motor_state = motor_state;
            }
        }
        Self::emit_pending(this);
    }
}
