//! A terrain's land as colliders for a navigation grid. The physics shapes are not read, since they differ by engine
//! and may be absent.

use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec3};
use karst_base::{Cancelled, Progress, SettingError, check_range};
use karst_scene::changes::Region;
use karst_scene::colliders::{Collider, DeferredColliders, GeometryPatch, Shape};
use karst_terrain::{LandPiece, Landscape, VertexRect, middle_of};

use crate::view::TerrainView;

/// One `NavGrid3D` bakes at most this many vertices of a terrain.
const MAX_BAKED_VERTICES: u64 = 4097 * 4097;
/// With caves, each vertex costs two triangles and a column of the caves' grid.
const MAX_BAKED_COLUMNS: u64 = 2049 * 2049;

/// `to_world` places the middle of the piece.
fn height_map(piece: &LandPiece, to_world: DAffine3) -> Collider {
    let width = piece.field.size().x;
    let heights = piece.field.heights().values;
    let holes: Vec<_> = piece.caves.open.iter().map(|quad| quad.as_uvec2()).collect();
    let shape = if holes.is_empty() {
        Shape::HeightMap { width, heights }
    } else {
        Shape::HoledHeightMap { width, heights, holes }
    };
    (shape, to_world * DAffine3::from_scale(DVec3::splat(piece.field.cell_size().into()).with_y(1.0)))
}

/// Returns `None` for land without water and roads. `to_world` places the middle of the vertices.
fn footing(
    land: &Landscape,
    vertices: VertexRect,
    to_world: DAffine3,
    progress: &Progress,
) -> Result<Option<Collider>, Cancelled> {
    let samples = crate::footing::samples(land, 0, vertices, Some(progress))?;
    let transform = to_world * DAffine3::from_scale(DVec3::splat(land.cell_size().into()).with_y(1.0));
    Ok((!samples.is_empty()).then_some((Shape::Footing { width: vertices.1.x, samples }, transform)))
}

/// Returns a height of the land that is below all of a piece, and below all of the box `region`.
fn floor_under(piece: &LandPiece, to_world: DAffine3, [low, high]: Region) -> f32 {
    let deepest = to_world.inverse().transform_point3(low).y - low.distance(high) / to_world.y_axis.length();
    let lowest = piece.field.bounds().0.y.min(deepest as f32);
    piece.caves.corners().fold(lowest, |floor, corner| floor.min(corner.y)) - 1.0
}

impl TerrainView {
    /// Describes the land within a global box.
    pub fn colliders(&self, region: Region) -> Result<Option<DeferredColliders>, SettingError> {
        let Some(vertices) = self.baked_vertices(region)? else { return Ok(None) };
        let land = Arc::clone(&self.land);
        let to_world = self.to_world_around(vertices);
        let [low, high] = self.cells_under(region);
        let under_box =
            land.vertices_between(low - 2.0, high + 2.0).map(|own| (own, self.to_world_around(own)));
        Ok(Some(Box::new(move |progress| {
            let footing =
                under_box.map_or(Ok(None), |(own, to_world)| footing(&land, own, to_world, progress))?;
            let piece = land.piece(vertices, true, land.threads(), &progress.uncounted())?;
            if piece.caves.triangles.is_empty() {
                return Ok([height_map(&piece, to_world)].into_iter().chain(footing).collect());
            }
            let corners = piece.closed_surface(floor_under(&piece, to_world, region));
            Ok([(Shape::Triangles { corners, filled: true }, to_world)].into_iter().chain(footing).collect())
        })))
    }

    /// Describes the part of [`Self::colliders`] that is within `changed`, with the same bits.
    pub fn collider_patch(
        &self,
        region: Region,
        changed: Region,
    ) -> Result<Option<GeometryPatch>, SettingError> {
        let Some(whole) = self.baked_vertices(region)? else { return Ok(None) };
        let clipped = [changed[0].max(region[0]), changed[1].min(region[1])];
        if clipped[0].cmpgt(clipped[1]).any() {
            return Ok(None);
        }
        // The triangles on the rim of a part are not those of the whole, so the part reaches further than is used.
        let margin = if self.land.has_caves() { 2.0 } else { 0.0 };
        let [low, high] = self.cells_under(clipped);
        let first = whole.0.as_dvec2();
        let last = first + (whole.1 - 1).as_dvec2();
        let Some(part) = self.land.vertices_between((low - margin).max(first), (high + margin).min(last))
        else {
            return Ok(None);
        };
        let Ok(piece) = self.land.part_of_piece(part, whole, &Progress::default()) else { return Ok(None) };
        let mut patches = Vec::new();
        if piece.caves.triangles.is_empty() {
            patches.push(GeometryPatch::Heights(height_map(&piece, self.to_world_around(part))));
        }
        if self.land.has_caves() {
            let transform = self.to_world_around(whole);
            let corners = piece.closed_surface(floor_under(&piece, transform, region));
            let used = [(low.floor() - 0.25, -1e7), (high.ceil() + 0.25, 1e7)].map(|(cell, height)| {
                let metres = ((cell - first.midpoint(last)) * f64::from(self.land.cell_size())).as_vec2();
                Vec3::new(metres.x, height, metres.y)
            });
            patches.push(GeometryPatch::Triangles { region: used, corners, transform });
        }
        let solids = GeometryPatch::FirstOf(patches);
        Ok(Some(match footing(&self.land, part, self.to_world_around(part), &Progress::default()) {
            Ok(Some(footing)) => GeometryPatch::WithFooting(footing, Box::new(solids)),
            _ => solids,
        }))
    }

    fn baked_vertices(&self, region: Region) -> Result<Option<VertexRect>, SettingError> {
        let land = &self.land;
        let [low, high] =
            if land.is_bounded() && !land.has_caves() { land.limits() } else { self.cells_under(region) };
        // Caves are walled up at the rim, which must not reach into the box.
        let Some(vertices) = land.vertices_between(low - 2.0, high + 2.0) else { return Ok(None) };
        let count = (vertices.1.as_dvec2() * land.cave_steps() as f64).element_product() as u64;
        check_range(
            "the number of a terrain's vertices under the box",
            count,
            0..=if land.has_caves() { MAX_BAKED_COLUMNS } else { MAX_BAKED_VERTICES },
        )
        .map_err(|cause| SettingError(format!("{cause}; shrink size")))?;
        Ok(Some(vertices))
    }

    fn to_world_around(&self, vertices: VertexRect) -> DAffine3 {
        self.to_world_from(middle_of(vertices))
    }
}
