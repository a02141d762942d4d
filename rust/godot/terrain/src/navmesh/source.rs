//! The geometry that one tile of a navmesh is baked from.

use glam::{DAffine3, DVec2, DVec3, Vec2, Vec3, Vec3Swizzles};
use godot::classes::{NavigationMesh, NavigationMeshSourceGeometryData3D};
use godot::prelude::*;
use karst_base::{Cancelled, Progress};
use karst_nav::navmesh::{TileKey, baked_area, tile_border, tiles_between, triangles_near};
use karst_scene::convert::ToEngine;
use karst_terrain::{CellRect, Landscape, rect_around};

use super::MAX_SOURCE_VERTICES;

/// The triangles of a region's other nodes, in the region's space.
pub struct OtherGeometry {
    coordinates: Vec<f32>,
    indices: Vec<i32>,
}

impl OtherGeometry {
    pub fn read(source: &NavigationMeshSourceGeometryData3D) -> Self {
        Self { coordinates: source.get_vertices().to_vec(), indices: source.get_indices().to_vec() }
    }

    fn corners_near(&self, area: [Vec2; 2]) -> impl Iterator<Item = Vec3> {
        triangles_near(&self.coordinates, &self.indices, area).flatten()
    }
}

/// How a navmesh's tiles lie on the land.
#[derive(Clone, Copy)]
pub struct NavmeshTiling {
    cell_size: f32,
    /// A bake sees this many metres around its tile, so that the tile's border is no edge to keep away from.
    border: f32,
    land_to_region: DAffine3,
}

/// Clockwise triangles in the region's space.
pub struct TileSource {
    pub key: TileKey,
    corners: Vec<Vector3>,
    heights: [f32; 2],
}

fn bounds_of([low, high]: [DVec2; 2], transform: DAffine3) -> [DVec2; 2] {
    let corners = [low, low.with_x(high.x), low.with_y(high.y), high];
    let moved = corners.map(|corner| transform.transform_point3(DVec3::new(corner.x, 0.0, corner.y)).xz());
    rect_around(moved)
}

impl NavmeshTiling {
    /// Returns `None` for land that is tilted against the region.
    pub fn new(navmesh: &NavigationMesh, land_to_region: DAffine3) -> Option<Self> {
        let cell_size = navmesh.get_cell_size();
        let border = tile_border(cell_size, navmesh.get_agent_radius());
        let up = land_to_region.y_axis;
        let is_level = land_to_region.inverse().is_finite() && up.xz().length() <= 1e-6 * up.y.abs();
        is_level.then_some(Self { cell_size, border, land_to_region })
    }

    /// Lists the tiles that a change of the land's cells can affect.
    pub fn tiles_for(&self, land: &Landscape, changed: CellRect) -> impl Iterator<Item = TileKey> + use<> {
        let rectangle = land.coarse_quads_around(MAX_SOURCE_VERTICES, changed).map(|cells| {
            let metres = cells.map(|cell| (cell - land.centre()) * f64::from(land.cell_size()));
            bounds_of(metres, self.land_to_region).map(|corner| corner.as_vec2())
        });
        let Self { cell_size, border, .. } = *self;
        rectangle
            .into_iter()
            .flat_map(move |[low, high]| tiles_between(cell_size, low - border, high + border))
    }

    pub fn source_of(
        &self,
        key: TileKey,
        land: &Landscape,
        others: &OtherGeometry,
        progress: &Progress,
    ) -> Result<TileSource, Cancelled> {
        let area = baked_area(key, self.cell_size, self.border);
        let metres = bounds_of(area.map(|corner| corner.as_dvec2()), self.land_to_region.inverse());
        let ground =
            land.coarse_triangles(MAX_SOURCE_VERTICES, metres.map(|at| land.cell_at(at)), progress)?;
        let placed =
            ground.into_iter().map(|at| self.land_to_region.transform_point3(at.as_dvec3()).as_vec3());
        let corners: Vec<Vector3> = placed.chain(others.corners_near(area)).map(ToEngine::engine).collect();
        let heights =
            corners.iter().fold([f32::MAX, f32::MIN], |[low, high], at| [low.min(at.y), high.max(at.y)]);
        Ok(TileSource { key, corners, heights })
    }

    /// Returns a navmesh with the settings of `template` for one tile, and its geometry. `None` if it has none.
    pub fn prepare_bake(
        &self,
        tile: &TileSource,
        template: &Gd<NavigationMesh>,
    ) -> Option<(Gd<NavigationMesh>, Gd<NavigationMeshSourceGeometryData3D>)> {
        if tile.corners.is_empty() {
            return None;
        }
        let mut navmesh = template.duplicate_resource();
        let [low, high] = baked_area(tile.key, self.cell_size, self.border);
        let step = navmesh.get_cell_height();
        let bottom = ((tile.heights[0] / step).floor() - 1.0) * step;
        let size = Vector3::new(high.x - low.x, tile.heights[1] - bottom + 2.0 * step, high.y - low.y);
        navmesh.set_filter_baking_aabb(Aabb::new(Vector3::new(low.x, bottom, low.y), size));
        navmesh.set_filter_baking_aabb_offset(Vector3::ZERO);
        navmesh.set_border_size(self.border);
        let mut source = NavigationMeshSourceGeometryData3D::new_gd();
        source.add_faces(&PackedVector3Array::from(&tile.corners[..]), Transform3D::IDENTITY);
        Some((navmesh, source))
    }
}
