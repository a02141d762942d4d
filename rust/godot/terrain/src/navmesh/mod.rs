//! Offers a terrain to the bakes of a `NavigationRegion3D`.

mod changes;
mod source;
mod tiles;

use glam::DVec2;
use godot::classes::object::ConnectFlags;
use godot::classes::{
    NavigationMesh, NavigationMeshSourceGeometryData3D, NavigationRegion3D, NavigationServer3D,
};
use godot::prelude::*;
use karst_base::Progress;
use karst_scene::convert::ToEngine;
use karst_scene::objects::in_editor;

use self::changes::PendingChanges;
use crate::part::{Part, PartOwner};
use crate::view::TerrainView;

/// A bake gets at most this many vertices along a side. A navmesh is no finer than that anyway.
const MAX_SOURCE_VERTICES: usize = 513;
/// A navmesh that Karst makes has about this many cells along a side. Godot refuses bakes of many more.
const NAVMESH_CELLS: f32 = 2048.0;
/// The owner has methods of these names, which call [`add_geometry`] and `region_to_bake`.
const PARSE_METHOD: &str = "_feed_navmesh";
const BAKE_METHOD: &str = "_bake_navmesh";

/// The engine asks a terrain for geometry for as long as this lives.
struct GeometryParser(Rid);

impl Drop for GeometryParser {
    fn drop(&mut self) {
        NavigationServer3D::singleton().free_rid(self.0);
    }
}

#[derive(Default)]
pub struct NavmeshSource {
    /// The region is kept by its id, since it may be freed.
    region: Option<InstanceId>,
    parser: Option<GeometryParser>,
    /// Whether the whole region waits for a bake.
    is_stale: bool,
    changes: PendingChanges,
    /// Tiles take the land by themselves, so the terrain keeps out of the geometry that they share.
    is_parsing_others: bool,
}

impl NavmeshSource {
    pub fn region(&self) -> Option<Gd<NavigationRegion3D>> {
        Gd::try_from_instance_id(self.region?).ok()
    }

    fn region_in_tree(&self) -> Option<Gd<NavigationRegion3D>> {
        self.region().filter(|region| region.is_inside_tree())
    }

    pub fn set_region(&mut self, region: Option<Gd<NavigationRegion3D>>) {
        self.region = region.map(|region| region.instance_id());
    }

    /// The engine asks for geometry only while the terrain is in the tree and has a region.
    pub fn update_parser(&mut self, terrain: &Gd<Object>, is_in_tree: bool) {
        self.parser = (is_in_tree && self.region.is_some()).then(|| {
            let mut server = NavigationServer3D::singleton();
            let parser = server.source_geometry_parser_create();
            server.source_geometry_parser_set_callback(
                parser,
                &Callable::from_object_method(terrain, PARSE_METHOD),
            );
            GeometryParser(parser)
        });
    }

    /// A bake asks about each node that it looks at. The terrain answers for just one of them, and only for its own region.
    pub fn answers_for(&self, navmesh: &Gd<NavigationMesh>, node: &Gd<Node>) -> bool {
        let region =
            self.region_in_tree().filter(|region| region.get_navigation_mesh().as_ref() == Some(navmesh));
        let chosen = region.and_then(|region| match navmesh.get_source_geometry_mode().ord() {
            0 => Some(region.upcast()),
            _ => region.get_tree().get_first_node_in_group(&navmesh.get_source_group_name()),
        });
        chosen.as_ref() == Some(node) && !self.is_parsing_others
    }

    /// One bake serves all terrains that share its region.
    pub fn note_bake_of(&mut self, region: &Gd<NavigationRegion3D>) {
        if self.region == Some(region.instance_id()) {
            self.is_stale = false;
            self.changes = PendingChanges::default();
        }
    }
}

pub fn add_geometry(view: &TerrainView, source: &mut Gd<NavigationMeshSourceGeometryData3D>) {
    let everywhere = [DVec2::NEG_INFINITY, DVec2::INFINITY];
    let corners = view.land.coarse_triangles(MAX_SOURCE_VERTICES, everywhere, &Progress::default());
    let faces: PackedVector3Array = corners.into_iter().flatten().map(ToEngine::engine).collect();
    source.add_faces(&faces, view.land_to_world().engine());
}

fn navmesh_for(view: &TerrainView) -> Gd<NavigationMesh> {
    let width = view.land.size().max_element() as f32 * view.land.cell_size();
    let cell = (width / NAVMESH_CELLS * 4.0).ceil() / 4.0;
    let mut navmesh = NavigationMesh::new_gd();
    navmesh.set_cell_size(cell);
    navmesh.set_agent_radius(cell.max(0.5));
    navmesh.set_agent_max_climb(2.0 * cell);
    navmesh
}

impl<O: PartOwner> Part<'_, O, NavmeshSource> {
    /// In a game, new land has the region baked again. A bake that was saved with the scene serves for the first land.
    pub fn follow_land(&self, view: &TerrainView, is_first_land: bool) {
        let Some(mut region) = self.with(|source| source.region_in_tree()).flatten().filter(|_| !in_editor())
        else {
            return;
        };
        let navmesh = region.get_navigation_mesh().unwrap_or_else(|| {
            let navmesh = navmesh_for(view);
            region.set_navigation_mesh(&navmesh);
            navmesh
        });
        if let Some(mut terrain) = self.node().filter(|_| !is_first_land || navmesh.get_polygon_count() == 0)
        {
            self.with(|source| source.is_stale = true);
            terrain.call_deferred(BAKE_METHOD, &[]);
        }
    }

    /// Returns the region if it should start a bake now. If one is running, the owner is called again at its end.
    pub fn region_to_bake(&self) -> Option<Gd<NavigationRegion3D>> {
        let mut region = self.with(|source| source.region_in_tree().filter(|_| source.is_stale))??;
        let again = Callable::from_object_method(self.owner, BAKE_METHOD);
        if !region.is_connected("bake_finished", &again) {
            region.connect_flags("bake_finished", &again, ConnectFlags::DEFERRED);
        }
        (!region.is_baking()).then_some(region)
    }
}
