//! The nodes of a road's bridges.

use std::cell::Cell;

use glam::{Affine3A, Vec3};
use godot::classes::multi_mesh::TransformFormat;
use godot::classes::{
    BoxMesh, BoxShape3D, CollisionShape3D, Material, MeshInstance3D, MultiMesh, MultiMeshInstance3D,
    StaticBody3D,
};
use godot::prelude::*;
use karst_scene::children::{SOLID, add_generated_child, generated_child, remove_generated_child};
use karst_scene::convert::ToEngine;
use karst_scene::objects::{global_transform, shader_material};
use karst_terrain::roads::{Beam, Bridge};

use super::KarstRoad;
use crate::{ProceduralTerrain, TerrainView};

const BRIDGES_CHILD: &str = "Bridges";

/// All that bridges are built from besides the road's plan.
#[derive(Clone, PartialEq)]
pub struct BridgeLook {
    scene: Option<Gd<PackedScene>>,
    material: Option<Gd<Material>>,
    collision_layer: u32,
}

fn engine_transform(pose: Affine3A) -> Transform3D {
    pose.as_daffine3().engine()
}

impl BridgeLook {
    pub fn of(road: &KarstRoad, terrain: Option<Gd<ProceduralTerrain>>) -> Self {
        let collision_layer = terrain.map_or(1, |terrain| terrain.bind().solid_layers());
        Self { scene: road.bridge_scene.clone(), material: road.bridge_material.clone(), collision_layer }
    }

    pub fn build(&self, road: &mut Gd<KarstRoad>, bridges: &[Bridge], view: &TerrainView) {
        remove_generated_child(road, BRIDGES_CHILD);
        if bridges.is_empty() || !road.is_instance_valid() {
            return;
        }
        let mut holder = Node3D::new_alloc();
        holder.set_meta(SOLID, &true.to_variant());
        for bridge in bridges {
            let mut body = self.body(bridge, view);
            body.set_transform(pose_of(road, bridge, view));
            holder.add_child(&body);
        }
        add_generated_child(road, BRIDGES_CHILD, &holder);
    }

    fn body(&self, bridge: &Bridge, view: &TerrainView) -> Gd<StaticBody3D> {
        let cell_size = view.land.cell_size();
        let mut body = StaticBody3D::new_alloc();
        body.set_collision_layer(self.collision_layer);
        body.set_collision_mask(0);
        let own = self.scene.as_ref().and_then(|scene| stretched(scene, &bridge.points(cell_size)));
        for beam in bridge.colliders(cell_size, own.is_none()) {
            let mut shape = BoxShape3D::new_gd();
            shape.set_size(beam.size.engine());
            let mut collider = CollisionShape3D::new_alloc();
            collider.set_shape(&shape);
            collider.set_transform(engine_transform(beam.pose));
            body.add_child(&collider);
        }
        body.add_child(&own.unwrap_or_else(|| self.timber(&bridge.beams(&view.land))));
        body
    }

    fn timber(&self, beams: &[Beam]) -> Gd<Node3D> {
        thread_local!(static SHADER: Cell<Option<InstanceId>> = const { Cell::new(None) });
        let mut multimesh = MultiMesh::new_gd();
        multimesh.set_transform_format(TransformFormat::TRANSFORM_3D);
        multimesh.set_use_colors(true);
        multimesh.set_mesh(&BoxMesh::new_gd());
        multimesh.set_instance_count(beams.len() as i32);
        for (index, beam) in (0..).zip(beams) {
            multimesh
                .set_instance_transform(index, engine_transform(beam.pose * Affine3A::from_scale(beam.size)));
            multimesh.set_instance_color(index, Color::from_rgb(beam.shade, beam.shade, beam.shade));
        }
        let wood = || {
            shader_material(&SHADER, include_str!("../../../../../addons/karst/shaders/timber.gdshader"))
                .upcast()
        };
        let mut node = MultiMeshInstance3D::new_alloc();
        node.set_multimesh(&multimesh);
        node.set_material_override(&self.material.clone().unwrap_or_else(wood));
        node.upcast()
    }
}

/// Returns the least and the greatest Z of the meshes of a node, in the space that `to_parent` leads to.
fn extent_along_z(node: &Gd<Node>, to_parent: Transform3D) -> [f32; 2] {
    let transform =
        node.clone().try_cast::<Node3D>().map_or(to_parent, |own| to_parent * own.get_transform());
    let own = node.clone().try_cast::<MeshInstance3D>().map(|mesh| transform * mesh.get_aabb());
    let own = own.map_or([f32::MAX, f32::MIN], |bounds| [bounds.position.z, bounds.end().z]);
    let children = node.get_children();
    children
        .iter_shared()
        .map(|child| extent_along_z(&child, transform))
        .fold(own, |all, other| [all[0].min(other[0]), all[1].max(other[1])])
}

/// Lays a designer's scene from the first point to the last. Returns `None` if it has no nodes.
fn stretched(scene: &Gd<PackedScene>, points: &[Vec3]) -> Option<Gd<Node3D>> {
    let own = scene.can_instantiate().then(|| scene.instantiate())??;
    let [start, end] = [points[0], points[points.len() - 1]];
    let [low, high] = extent_along_z(&own, Transform3D::IDENTITY);
    let (scale, middle) =
        if high > low { (start.distance(end) / (high - low), low.midpoint(high)) } else { (1.0, 0.0) };
    let along = (start - end).normalize_or(Vec3::Z);
    let across = Vec3::Y.cross(along).normalize_or(Vec3::X);
    let origin = start.midpoint(end) - along * middle * scale;
    let mut holder = Node3D::new_alloc();
    holder.set_transform(engine_transform(Affine3A::from_cols(
        across.into(),
        along.cross(across).into(),
        (along * scale).into(),
        origin.into(),
    )));
    holder.add_child(&own);
    Some(holder)
}

fn pose_of(road: &Gd<KarstRoad>, bridge: &Bridge, view: &TerrainView) -> Transform3D {
    let pose = global_transform(road).inverse()
        * view.to_world_from(bridge.origin() - view.land.origin().as_dvec2());
    if pose.is_finite() { pose.engine() } else { Transform3D::IDENTITY }
}

/// Keeps the bridges on the land, however their road's node has been moved.
pub fn place(road: &Gd<KarstRoad>, bridges: &[Bridge], view: &TerrainView) {
    let bodies =
        generated_child::<Node>(road, BRIDGES_CHILD).map(|holder| holder.get_children()).unwrap_or_default();
    for (mut body, bridge) in
        bodies.iter_shared().filter_map(|body| body.try_cast::<Node3D>().ok()).zip(bridges)
    {
        let pose = pose_of(road, bridge, view);
        if body.get_transform().origin.distance_to(pose.origin) > 0.01 || body.get_basis() != pose.basis {
            body.set_transform(pose);
        }
    }
}
