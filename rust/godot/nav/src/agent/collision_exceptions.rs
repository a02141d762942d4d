//! The collision exceptions that an agent has added to its body, so that it can take them back.

use godot::classes::PhysicsBody3D;
use godot::prelude::*;

/// Each pair is the agent's own body and a teammate's. Both are kept by id, because either may be freed.
#[derive(Default)]
pub struct CollisionExceptions(Vec<[InstanceId; 2]>);

impl CollisionExceptions {
    pub fn add(&mut self, mut own: Gd<PhysicsBody3D>, other: &Gd<PhysicsBody3D>) {
        let pair = [own.instance_id(), other.instance_id()];
        self.0.retain(|[_, other]| other.lookup_validity());
        if !self.0.contains(&pair) {
            own.add_collision_exception_with(other);
            self.0.push(pair);
        }
    }

    pub fn remove_all(&mut self) {
        for pair in self.0.drain(..) {
            if let [Ok(mut own), Ok(other)] = pair.map(Gd::<PhysicsBody3D>::try_from_instance_id) {
                own.remove_collision_exception_with(&other);
            }
        }
    }
}
