//! Finds where the node of a flatten layer lies on its terrain.

use glam::{DAffine3, DVec3, Vec2, Vec3Swizzles};
use godot::classes::{BoxShape3D, CollisionShape3D, Curve3D, Path3D};
use godot::prelude::*;
use karst_scene::convert::{ToGlam, precise};
use karst_terrain::layers::{Footprint, MAX_ROAD_POINTS};

/// All that decides a footprint but the points of a curve. Nodes give no notice of moving, so the editor compares this.
#[derive(PartialEq)]
pub enum Anchor {
    Path { to_terrain: DAffine3, curve: Option<Gd<Curve3D>> },
    Area { to_terrain: DAffine3, box_size: Option<DVec3> },
}

/// Unlike the engine's global transform, this is also right outside the tree.
pub fn placement(node: &Node3D) -> DAffine3 {
    let parent = node
        .get_parent()
        .and_then(|parent| parent.try_cast::<Node3D>().ok())
        .filter(|_| !node.is_set_as_top_level());
    parent.map_or(DAffine3::IDENTITY, |parent| placement(&parent)) * node.get_transform().glam()
}

pub fn node_at(from: &Node3D, path: &str) -> Option<Gd<Node3D>> {
    let is_reachable = from.is_inside_tree() || !path.starts_with('/');
    is_reachable.then(|| from.get_node_or_null(path))??.try_cast().ok()
}

impl Anchor {
    /// Returns `None` if the path leads to no `Node3D`.
    pub fn find(terrain: &Gd<Node3D>, path: &str) -> Option<Self> {
        let node = node_at(terrain, path)?;
        let to_terrain = |node: &Node3D| placement(terrain).inverse() * placement(node);
        if let Ok(path) = node.clone().try_cast::<Path3D>() {
            return Some(Self::Path { to_terrain: to_terrain(&node), curve: path.get_curve() });
        }
        let as_box = |node: Gd<Node>| {
            let holder = node.try_cast::<CollisionShape3D>().ok()?;
            let size = holder.get_shape()?.try_cast::<BoxShape3D>().ok()?.get_size();
            Some(Self::Area { to_terrain: to_terrain(&holder), box_size: Some(precise(size)) })
        };
        let found =
            std::iter::once(node.clone().upcast()).chain(node.get_children().iter_shared()).find_map(as_box);
        Some(found.unwrap_or_else(|| Self::Area { to_terrain: to_terrain(&node), box_size: None }))
    }

    pub fn curve(&self) -> Option<Gd<Curve3D>> {
        if let Self::Path { curve, .. } = self { curve.clone() } else { None }
    }

    pub fn footprint(&self) -> Footprint {
        match *self {
            Self::Path { to_terrain, ref curve } => {
                let points = curve.as_ref().map(|curve| curve.get_baked_points()).unwrap_or_default();
                // A point to every metre or so is plenty.
                let step = (points.len() / (MAX_ROAD_POINTS - 2) + 1).max(4);
                let kept = points.as_slice().iter().step_by(step).chain(points.as_slice().last());
                Footprint::Road(
                    kept.map(|&point| to_terrain.transform_point3(precise(point)).as_vec3()).collect(),
                )
            }
            Self::Area { to_terrain, box_size } => {
                let [along, across] =
                    [DVec3::X, DVec3::Z].map(|axis| to_terrain.transform_vector3(axis).xz().as_vec2());
                Footprint::Area {
                    middle: to_terrain
                        .transform_point3(DVec3::NEG_Y * box_size.map_or(0.0, |size| size.y / 2.0))
                        .as_vec3(),
                    along: along.normalize_or(Vec2::X),
                    size: box_size
                        .map(|size| size.xz().as_vec2() * Vec2::new(along.length(), across.length())),
                }
            }
        }
    }
}
