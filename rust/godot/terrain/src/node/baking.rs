//! A terrain as plain resources, and as the ground of a navmesh.

use godot::classes::{
    CollisionShape3D, MeshInstance3D, NavigationMesh, NavigationMeshSourceGeometryData3D, NavigationRegion3D,
    NavigationServer3D, PackedScene, StaticBody3D,
};
use godot::global::Error;
use godot::prelude::*;

use super::{ProceduralTerrain, TERRAIN_GROUP};
use crate::collider;
use karst_scene::convert::ToEngine;
use karst_scene::files::save_resource;
use karst_scene::last_error::Failure;
use karst_scene::objects::{in_editor, members};
use karst_scene::threads::threads;

/// Along a side. A navmesh is no finer than this anyway.
const NAVMESH_VERTICES: usize = 513;
/// Along a side, for a navmesh that Karst makes. Godot refuses bakes of many more.
const NAVMESH_CELLS: f32 = 2048.0;

/// A terrain's place among those that the engine asks for geometry.
pub struct NavmeshParser(Rid);

impl Drop for NavmeshParser {
    fn drop(&mut self) {
        NavigationServer3D::singleton().free_rid(self.0);
    }
}

fn save(resource: &Gd<impl Inherits<Resource>>, path: &GString) -> Result<(), Failure> {
    save_resource(resource, path).map(|()| resource.clone().upcast::<Resource>().take_over_path(path))
}

#[threads(any)]
#[godot_api(secondary)]
impl ProceduralTerrain {
    /// Writes the generated heights. An `.exr` holds metres. A `.png`, `.r16` or `.raw` holds 16-bit
    /// levels that span `get_height_range()`.
    #[func(gd_self)]
    fn export_heightmap(this: Gd<Self>, path: GString) -> Error {
        let outcome = Self::write_heightmap(this.clone(), &path);
        if this.is_instance_valid() { Self::note(this, outcome) } else { Error::FAILED }
    }

    /// Writes the land as a scene that needs no Karst, with its mesh and collision shape in `.res` files beside it.
    #[threads(main)]
    #[func(gd_self)]
    fn bake_scene(this: Gd<Self>, path: GString) -> Error {
        let outcome = Self::write_scene(this.clone(), &path);
        if this.is_instance_valid() { Self::note(this, outcome) } else { Error::FAILED }
    }

    #[func(gd_self)]
    fn _feed_navmesh(
        this: Gd<Self>,
        navmesh: Gd<NavigationMesh>,
        source: Gd<NavigationMeshSourceGeometryData3D>,
        node: Gd<Node>,
    ) {
        Self::feed_navmesh(this, &navmesh, source, &node);
    }

    #[func(gd_self)]
    fn _bake_navmesh(this: Gd<Self>) {
        Self::bake_navmesh(this);
    }
}

impl ProceduralTerrain {
    pub(super) fn write_scene(this: Gd<Self>, path: &GString) -> Result<(), Failure> {
        let refuse = |code, cause: &str| Failure::new(code, format!("cannot bake {path}: {cause}"));
        if !["tscn", "scn"].contains(&&*path.get_extension().to_lower().to_string()) {
            return Err(refuse(Error::ERR_FILE_UNRECOGNIZED, "its name must end in .tscn or .scn"));
        }
        let mut body = StaticBody3D::new_alloc();
        let mesh = Self::with_land(this.clone(), |land| {
            let (mesh, caves) = land.whole();
            collider::set_shapes(&mut body, &land.field, caves);
            Some(mesh.clone())
        });
        let mesh = mesh
            .ok_or_else(|| refuse(Error::ERR_UNCONFIGURED, "there is no land yet; call generate() first"));
        let outcome = mesh.and_then(|mesh| {
            let beside = |suffix: &str| GString::from(&format!("{}_{suffix}.res", path.get_basename()));
            let (mut view, mesh, mut scene) =
                (MeshInstance3D::new_alloc(), mesh.duplicate_resource(), PackedScene::new_gd());
            view.set_name("Mesh");
            view.set_mesh(&mesh);
            body.add_child(&view);
            body.set_name(&format!("{}Baked", this.get_name()).replace('@', ""));
            body.set_collision_layer(this.bind().collision_layer as u32);
            save(&mesh, &beside("mesh"))?;
            for (index, mut child) in body.get_children().iter_shared().enumerate() {
                child.set_owner(&body);
                if let Some(shape) =
                    child.clone().try_cast::<CollisionShape3D>().ok().and_then(|holder| holder.get_shape())
                {
                    let number = if index == 0 { String::new() } else { (index + 1).to_string() };
                    child.set_name(&format!("Shape{number}"));
                    save(&shape, &beside(&format!("shape{number}")))?;
                }
            }
            scene.pack(&body);
            save(&scene, path)
        });
        body.free();
        outcome
    }

    /// The engine asks it for geometry while it is in the tree and has a region.
    pub(super) fn update_parser(&mut self, is_in_tree: bool) {
        let callback = Callable::from_object_method(&self.to_gd(), "_feed_navmesh");
        self.navmesh_parser = (is_in_tree && self.region.is_some()).then(|| {
            let parser = NavigationServer3D::singleton().source_geometry_parser_create();
            NavigationServer3D::singleton().source_geometry_parser_set_callback(parser, &callback);
            NavmeshParser(parser)
        });
    }

    fn region(&self) -> Option<Gd<NavigationRegion3D>> {
        self.get_navigation_region().filter(|region| region.is_inside_tree())
    }

    /// The engine calls it for each node that a bake looks at.
    pub(super) fn feed_navmesh(
        this: Gd<Self>,
        navmesh: &Gd<NavigationMesh>,
        mut source: Gd<NavigationMeshSourceGeometryData3D>,
        node: &Gd<Node>,
    ) {
        let Some(region) =
            this.bind().region().filter(|region| region.get_navigation_mesh().as_ref() == Some(navmesh))
        else {
            return;
        };
        let first_of_group = region.get_tree().get_first_node_in_group(&navmesh.get_source_group_name());
        let is_by_group = navmesh.get_source_geometry_mode().ord() != 0;
        if Some(node) != if is_by_group { first_of_group } else { Some(region.upcast()) }.as_ref() {
            return;
        }
        let faces = |land: &super::land::Land| {
            Some(land.field.triangles(NAVMESH_VERTICES).map(ToEngine::engine).collect::<PackedVector3Array>())
        };
        if let Some((faces, outlook)) = Self::with_land(this.clone(), faces).zip(Self::outlook(&this)) {
            source.add_faces(&faces, outlook.to_world_from(outlook.land.centre()).engine());
        }
    }

    /// In a game, the region follows the land. Its saved bake serves for the first.
    pub(super) fn refresh_navmesh(this: &Gd<Self>, is_first_land: bool) {
        let Some(mut region) = this.bind().region().filter(|_| !in_editor()) else { return };
        let navmesh = region.get_navigation_mesh().unwrap_or_else(|| {
            let (mut navmesh, width) = (
                NavigationMesh::new_gd(),
                this.bind().resolution.x.max(this.bind().resolution.y) as f32 * this.bind().cell_size as f32,
            );
            let cell = (width / NAVMESH_CELLS * 4.0).ceil() / 4.0;
            navmesh.set_cell_size(cell);
            navmesh.set_agent_radius(cell.max(0.5));
            navmesh.set_agent_max_climb(2.0 * cell);
            region.set_navigation_mesh(&navmesh);
            navmesh
        });
        if !is_first_land || navmesh.get_polygon_count() == 0 {
            this.clone().bind_mut().is_navmesh_stale = true;
            this.clone().call_deferred("_bake_navmesh", &[]);
        }
    }

    /// One bake serves all terrains that share the region. A bake that is running is waited for.
    pub(super) fn bake_navmesh(this: Gd<Self>) {
        let Some(mut region) = this.bind().region().filter(|_| this.bind().is_navmesh_stale) else { return };
        let again = Callable::from_object_method(&this, "_bake_navmesh");
        if !region.is_connected("bake_finished", &again) {
            region.connect_flags("bake_finished", &again, godot::classes::object::ConnectFlags::DEFERRED);
        }
        if !region.is_baking() {
            for mut terrain in members::<Self>(TERRAIN_GROUP) {
                let is_served = terrain.bind().region().as_ref() == Some(&region);
                terrain.bind_mut().is_navmesh_stale &= !is_served;
            }
            region.bake_navigation_mesh();
        }
    }
}
