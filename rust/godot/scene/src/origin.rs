//! Moving every node of a world when its origin shifts.

use std::sync::OnceLock;

use glam::Vec3;
use godot::classes::{Joint3D, World3D};
use godot::prelude::*;

use crate::convert::ToGlam;
use crate::teleport::teleport;

/// Corrects the global positions that a node's character remembers. Other nodes have a method `_shift_origin`.
pub static SHIFT_CHARACTER: OnceLock<fn(InstanceId, Vec3)> = OnceLock::new();

/// Keeps the gusts where they are on the land.
pub static SHIFT_WIND: OnceLock<fn(Vector3)> = OnceLock::new();

/// Moves all of a terrain's world but the terrain and its ancestors.
pub fn shift_world(terrain: &Gd<Node3D>, by: Vector3) {
    if let Some(shift_wind) = SHIFT_WIND.get() {
        shift_wind(by);
    }
    WorldShift::carry_all(terrain, by);
}

struct WorldShift {
    staying: Vec<Gd<Node>>,
    world: Option<Gd<World3D>>,
    by: Vector3,
    joints: Vec<Gd<Joint3D>>,
}

impl WorldShift {
    fn carry_all(terrain: &Gd<Node3D>, by: Vector3) {
        let staying: Vec<_> =
            std::iter::successors(Some(terrain.clone().upcast::<Node>()), |node| node.get_parent()).collect();
        let root = staying.last().cloned();
        let mut shift = Self { staying, world: terrain.get_world_3d(), by, joints: Vec::new() };
        if let Some(root) = root {
            shift.carry(root, false);
        }
        // A joint with one body holds it to a place in the world, which it takes anew when its body is set.
        for mut joint in shift.joints.into_iter().filter(Gd::is_instance_valid) {
            for (end, other) in [("node_a", joint.get_node_b()), ("node_b", joint.get_node_a())] {
                if other.is_empty() {
                    let body = joint.get(end);
                    joint.set(end, &other.to_variant());
                    joint.set(end, &body);
                }
            }
        }
    }

    /// `is_carried` tells whether the node's parent has moved.
    fn carry(&mut self, node: Gd<Node>, is_carried: bool) {
        let Some(node) = node.is_instance_valid().then_some(node) else { return };
        let world = node.is_inside_tree().then(|| node.get_viewport()?.find_world_3d()).flatten();
        let is_elsewhere = world != self.world;
        // A scatter keeps to its terrain by itself.
        let stays = is_elsewhere || self.staying.contains(&node) || node.is_class("KarstScatter");
        let spatial = node.clone().try_cast::<Node3D>().ok().filter(|_| !stays);
        if let Some(spatial) = spatial.clone() {
            let is_moved = is_carried && !spatial.is_set_as_top_level();
            // Physics must not take the jump of a character's parent for a move.
            if !is_moved || spatial.is_class("CharacterBody3D") {
                let to =
                    spatial.get_global_transform().translated(if is_moved { Vector3::ZERO } else { self.by });
                teleport(spatial, to);
            }
        }
        // Below a node of another world, a viewport may still lead into this one.
        if !is_elsewhere {
            self.joints.extend(node.clone().try_cast().ok());
            if let Some(shift_character) = SHIFT_CHARACTER.get() {
                shift_character(node.instance_id(), self.by.glam());
            }
            if node.has_method("_shift_origin") {
                node.clone().call("_shift_origin", vslice![self.by]);
            }
        }
        if node.is_instance_valid() {
            let is_carried = spatial.is_some() || is_carried && node.is_class("KarstScatter");
            // The children are listed first, since a script may free one of them.
            let children: Vec<_> = node.get_children().iter_shared().collect();
            children.into_iter().for_each(|child| self.carry(child, is_carried));
        }
    }
}
