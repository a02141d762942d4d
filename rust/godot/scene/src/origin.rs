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
    staying: Vec<InstanceId>,
    world: Option<Gd<World3D>>,
    by: Vector3,
    joints: Vec<Gd<Joint3D>>,
    /// These names are made once, since every node of the world is asked.
    scatter_class: GString,
    viewport_class: GString,
    joint_class: GString,
    method: StringName,
}

impl WorldShift {
    fn carry_all(terrain: &Gd<Node3D>, by: Vector3) {
        let staying: Vec<_> =
            std::iter::successors(Some(terrain.clone().upcast::<Node>()), |node| node.get_parent()).collect();
        let root = staying.last().cloned();
        let staying = staying.iter().map(Gd::instance_id).collect();
        let mut shift = Self {
            staying,
            world: terrain.get_world_3d(),
            by,
            joints: Vec::new(),
            scatter_class: "KarstScatter".into(),
            viewport_class: "Viewport".into(),
            joint_class: "Joint3D".into(),
            method: "_shift_origin".into(),
        };
        if let Some(root) = root {
            shift.carry(root, false, false);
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

    /// `is_carried` tells whether the node's parent has moved, and `is_elsewhere` whether that is in another world.
    fn carry(&mut self, node: Gd<Node>, is_carried: bool, mut is_elsewhere: bool) {
        if !node.is_instance_valid() || !node.is_inside_tree() {
            return;
        }
        let id = node.instance_id_unchecked();
        let spatial = node.clone().try_cast::<Node3D>().ok();
        if spatial.is_none() && node.is_class(&self.viewport_class) {
            is_elsewhere = node.get_viewport().and_then(|viewport| viewport.find_world_3d()) != self.world;
        }
        // A scatter keeps to its terrain by itself.
        let is_scatter = spatial.is_some() && node.is_class(&self.scatter_class);
        let spatial = spatial.filter(|_| !is_elsewhere && !is_scatter && !self.staying.contains(&id));
        if let Some(spatial) = &spatial {
            let is_moved = is_carried && !spatial.is_set_as_top_level();
            // Physics must not take the jump of a character's parent for a move.
            if !is_moved || spatial.is_class("CharacterBody3D") {
                let to =
                    spatial.get_global_transform().translated(if is_moved { Vector3::ZERO } else { self.by });
                teleport(spatial.clone(), to);
            }
        }
        // Below a node of another world, a viewport may still lead into this one.
        if !is_elsewhere {
            if node.is_class(&self.joint_class) {
                self.joints.push(node.clone().cast());
            }
            if let Some(shift_character) = SHIFT_CHARACTER.get() {
                shift_character(id, self.by.glam());
            }
            if node.has_method(&self.method) {
                node.clone().call(&self.method, vslice![self.by]);
            }
        }
        if node.is_instance_valid() && node.get_child_count() > 0 {
            let is_carried = spatial.is_some() || is_carried && is_scatter;
            // The children are listed first, since a script may free one of them.
            let children: Vec<_> = node.get_children().iter_shared().collect();
            children.into_iter().for_each(|child| self.carry(child, is_carried, is_elsewhere));
        }
    }
}
