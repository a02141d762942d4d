//! Moves a body along a link, where neither gravity nor colliders have a say.

use glam::Vec3;

use crate::motor::{KinematicBody, Motor, MotorState, MovableNode, MovementMode};

impl Motor<'_> {
    pub fn carry(&self, node: &mut impl MovableNode, mode: MovementMode) -> MotorState {
        let velocity = self.intent.velocity;
        let offset = if mode == MovementMode::Manual { Vec3::ZERO } else { velocity * self.step };
        // A script that holds the link may be moving the body, and must be left to it.
        if velocity != Vec3::ZERO {
            node.turn_and_translate(self.intent.turn, offset);
        }
        // Animations read the velocity. An upward part would turn into a hop at the end of the link.
        if let Some(mut kinematic) = node.kinematic_body().filter(|_| mode != MovementMode::Manual) {
            kinematic.set_velocity(self.body.flatten(velocity));
        }
        let mut state = MotorState::unobstructed(self.body.flatten(velocity).length());
        state.is_settled = false;
        state
    }
}
