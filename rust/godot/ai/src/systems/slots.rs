//! Shows a brain the smart objects of its world.

use glam::Vec3;
use godot::prelude::*;
use karst_ai::{Slot, SlotAccess, SlotHolder};
use karst_movement::ObjectId;
use karst_scene::character::body_node::world_id_of;
use karst_scene::convert::ToGlam;
use karst_scene::objects::{for_each_member, id_of, object_of};

use crate::slot_table;
use crate::smart_object::{KarstSmartObject, SMART_OBJECT_GROUP};
use crate::systems::environment::EngineEnvironment;

/// An object's slots are looked at if its origin is within this many metres of the area.
const OBJECT_REACH: f32 = 50.0;
/// This many objects are passed over in about the time of one ray.
const OBJECTS_PER_RAY: u32 = 4;

impl SlotAccess for EngineEnvironment<'_> {
    fn free_slots(&mut self, tag: &str, center: Vec3, radius: f32) -> Vec<Slot> {
        let Some(body_node) = self.rays.body_node else { return Vec::new() };
        let tag = StringName::from(tag);
        let mut slots = Vec::new();
        let mut count = 0;
        for_each_member(SMART_OBJECT_GROUP, |object: Gd<KarstSmartObject>| {
            count += 1;
            if object.get_global_position().glam().distance(center) <= radius + OBJECT_REACH
                && world_id_of(&object) == body_node.world_id
            {
                let object = object.bind();
                slots.extend(
                    object
                        .slots_for(&tag, Some(body_node.id()))
                        .iter()
                        .filter_map(|slot| object.describe(slot)),
                );
            }
        });
        self.rays.count += count / OBJECTS_PER_RAY + slots.len() as u32;
        slots.retain(|slot| slot.position.distance(center) <= radius);
        slots
    }

    fn slot(&mut self, id: ObjectId) -> Option<Slot> {
        let node = object_of::<Node3D>(id)?;
        KarstSmartObject::of(&node)?.bind().describe(&node)
    }

    fn hold_slot(&mut self, id: ObjectId, is_in_use: bool) -> bool {
        let Some((slot, user)) = self.slot(id).zip(self.character.agent()) else {
            self.release_slot(id);
            return false;
        };
        let character = Some(self.character.id());
        slot_table::hold(
            SlotHolder { slot: id, object: slot.object, user: id_of(&user), character },
            is_in_use,
        )
    }

    fn release_slot(&mut self, id: ObjectId) {
        slot_table::release_for_character(id, self.character.id());
    }

    fn offers_slots(&mut self, id: ObjectId) -> bool {
        object_of::<Node3D>(id).is_some_and(|node| KarstSmartObject::of(&node).is_some())
    }

    fn is_beyond_map(&mut self, from: Vec3, to: Vec3) -> bool {
        self.grid().is_some_and(|mut grid| {
            [from, to]
                .into_iter()
                .any(|end| karst_nav::agent::AgentGrid::is_beyond_moving_box(&mut grid, end))
        })
    }
}
