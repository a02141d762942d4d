//! Reading the geometry of a scene's colliders.

use glam::DVec3;
use godot::classes::{PhysicsBody3D, RigidBody3D, Shape3D, StaticBody3D};
use godot::prelude::*;
use karst_base::{Cancelled, Progress};
use karst_nav::{Collider, ObstacleId, ProviderId, Shape, StaticGeometry};

use super::obstacle::{KarstNavObstacle, OBSTACLE_GROUP};
use karst_scene::children::{SOLID, is_generated};
use karst_scene::colliders::{COLLIDER_PROVIDERS, DeferredColliders};
use karst_scene::convert::ToGlam;
use karst_scene::last_error::Failure;
use karst_scene::objects::{members, scene_tree, world_of};
use karst_scene::shapes::{enabled_shapes, points, read_shape};

/// The closed trimeshes of a body in this group are solid inside.
const FILLED_GROUP: &str = "karst_filled";

/// The static colliders of a scene. Some are still to be computed, which any thread can do.
pub struct StaticColliders {
    colliders: Vec<Collider>,
    deferred: Vec<(ProviderId, DeferredColliders)>,
}

impl StaticColliders {
    pub fn resolve(self, progress: &Progress) -> Result<StaticGeometry, Cancelled> {
        let provided = self.deferred.into_iter().map(|(id, deferred)| Ok((id, deferred(progress)?)));
        Ok(StaticGeometry { fixed: self.colliders, provided: provided.collect::<Result<_, _>>()? })
    }

    /// Leaves out what terrains and scatters provide.
    pub fn into_fixed(self) -> Vec<Collider> {
        self.colliders
    }
}

#[derive(Clone)]
pub struct ColliderReader {
    pub world: Option<Gd<godot::classes::World3D>>,
    pub mask: u32,
    pub fills_meshes: bool,
    /// Whether to bring terrains and CSG up to date first, which is too slow for every frame.
    pub updates_providers: bool,
}

impl ColliderReader {
    pub fn world_id(&self) -> Option<InstanceId> {
        self.world.as_ref().map(Gd::instance_id)
    }

    /// Reads every static collider that is not an obstacle. Terrains and scatters may be endless, so they
    /// only give those that reach into the global box `region`.
    ///
    /// The tree is walked, because physics knows of a new or moved collider only after its next step.
    pub fn static_colliders(&self, region: [DVec3; 2]) -> Result<StaticColliders, Failure> {
        let mut deferred = Vec::new();
        let obstacle_nodes: Vec<_> =
            members::<Node>(OBSTACLE_GROUP).iter().filter_map(|marker| marker.get_parent()).collect();
        let mut collector = ShapeCollector {
            reader: self,
            includes_moving_bodies: false,
            fills_meshes: false,
            colliders: Vec::new(),
        };
        let mut pending_nodes: Vec<Gd<Node>> =
            scene_tree().and_then(|tree| tree.get_root()).map(Gd::upcast).into_iter().collect();
        while let Some(node) = pending_nodes.pop() {
            let provider = node.is_instance_valid().then(|| COLLIDER_PROVIDERS.cast(&node)).flatten();
            if let Some(provider) = provider.as_ref().filter(|_| self.updates_providers) {
                provider.bring_up_to_date();
            }
            if node.is_instance_valid()
                && !node.is_queued_for_deletion()
                && (!is_generated(&node) || node.has_meta(SOLID))
            {
                pending_nodes.extend(node.get_children_ex().include_internal(true).done().iter_shared());
                match provider {
                    Some(provider) if world_of(&node) == self.world_id() => {
                        let templates = provider.template_children();
                        pending_nodes.retain(|node| {
                            !templates.iter().any(|template| template.instance_id() == node.instance_id())
                        });
                        let id = ProviderId(provider.id().to_i64());
                        deferred
                            .extend(provider.colliders(self.mask, region)?.map(|colliders| (id, colliders)));
                    }
                    None if !obstacle_nodes.contains(&node) => collector.add_node(node),
                    _ => {}
                }
            }
        }
        Ok(StaticColliders { colliders: collector.colliders, deferred })
    }

    /// Reads the colliders of each node that a `KarstNavObstacle` marks.
    pub fn obstacles(&self) -> Vec<(ObstacleId, Vec<Collider>)> {
        members(OBSTACLE_GROUP).into_iter().filter_map(|marker| self.obstacle(marker)).collect()
    }

    pub fn obstacle(&self, marker: Gd<KarstNavObstacle>) -> Option<(ObstacleId, Vec<Collider>)> {
        let parent =
            marker.get_parent().filter(|parent| marker.bind().enabled && !parent.is_queued_for_deletion())?;
        let id = ObstacleId(parent.instance_id().to_i64());
        let mut collector = ShapeCollector {
            reader: self,
            includes_moving_bodies: true,
            fills_meshes: false,
            colliders: Vec::new(),
        };
        collector.add_node(parent);
        Some((id, collector.colliders))
    }
}

struct ShapeCollector<'a> {
    reader: &'a ColliderReader,
    includes_moving_bodies: bool,
    /// Whether the closed meshes of the current node are solid inside.
    fills_meshes: bool,
    colliders: Vec<Collider>,
}

impl ShapeCollector<'_> {
    fn add_node(&mut self, node: Gd<Node>) {
        let is_here = |node: &Gd<Node3D>| node.is_inside_tree() && node.get_world_3d() == self.reader.world;
        let Some(node) = node.try_cast::<Node3D>().ok().filter(is_here) else { return };
        self.fills_meshes = self.reader.fills_meshes || node.is_in_group(FILLED_GROUP);
        // These classes are tested by name, because an engine may be built without the CSG and GridMap
        // modules.
        if node.is_class("CSGShape3D") {
            self.add_csg(node);
        } else if node.is_class("GridMap") {
            self.add_grid_map(node.cast());
        } else if let Ok(body) = node.try_cast::<PhysicsBody3D>() {
            self.add_body(&body);
        }
    }

    fn add_shape(&mut self, shape: Option<Gd<Shape3D>>, transform: Transform3D) {
        let Some(mut shape) = shape.and_then(read_shape) else { return };
        if let Shape::Triangles { filled, .. } = &mut shape {
            *filled = self.fills_meshes;
        }
        self.colliders.push((shape, transform.glam()));
    }

    fn add_body(&mut self, body: &Gd<PhysicsBody3D>) {
        let is_static = body.clone().try_cast::<StaticBody3D>().is_ok()
            || body.clone().try_cast::<RigidBody3D>().is_ok_and(|body| body.is_freeze_enabled());
        if (is_static || self.includes_moving_bodies) && body.get_collision_layer() & self.reader.mask != 0 {
            for (shape, transform) in enabled_shapes(body.clone().upcast()) {
                self.add_shape(Some(shape), body.get_global_transform() * transform);
            }
        }
    }

    fn add_csg(&mut self, node: Gd<Node3D>) {
        let mut csg = node.cast::<godot::classes::CsgShape3D>();
        if !csg.is_root_shape()
            || !csg.is_using_collision()
            || csg.get_collision_layer() & self.reader.mask == 0
        {
            return;
        }
        // Its collider otherwise lags until the end of the frame, and no public method brings it up to date.
        if self.reader.updates_providers && csg.has_method("_update_shape") {
            csg.call("_update_shape", &[]);
        }
        if let Some(shape) = csg.bake_collision_shape() {
            let shape = Shape::Triangles { corners: points(&shape.get_faces()), filled: true };
            self.colliders.push((shape, csg.get_global_transform().glam()));
        }
    }

    fn add_grid_map(&mut self, map: Gd<godot::classes::GridMap>) {
        let Some(library) =
            map.get_mesh_library().filter(|_| map.get_collision_layer() & self.reader.mask != 0)
        else {
            return;
        };
        let items = library.get_item_list();
        for cell in map.get_used_cells().iter_shared().filter(|&cell| items.contains(map.get_cell_item(cell)))
        {
            let basis =
                map.get_cell_item_basis(cell) * Basis::from_scale(Vector3::splat(map.get_cell_scale()));
            let placed = map.get_global_transform() * Transform3D::new(basis, map.map_to_local(cell));
            let parts: Vec<Variant> =
                library.get_item_shapes(map.get_cell_item(cell)).iter_shared().collect();
            for [shape, transform] in parts.as_chunks().0 {
                self.add_shape(
                    shape.try_to().ok(),
                    placed * transform.try_to().unwrap_or(Transform3D::IDENTITY),
                );
            }
        }
    }
}
