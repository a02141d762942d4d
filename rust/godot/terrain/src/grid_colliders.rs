//! A terrain's land as colliders for a navigation grid. The physics shapes are not read, since they differ by engine
//! and may be absent.

use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec3};
use karst_base::{Cancelled, Progress, SettingError};
use karst_scene::changes::Region;
use karst_scene::colliders::{Collider, DeferredColliders, GeometryPatch, Shape};
use karst_terrain::{LandPiece, Landscape, VertexRect, middle_of};

use crate::view::TerrainView;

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

impl TerrainView {
    /// Describes the land within a global box.
    pub fn colliders(&self, region: Region) -> Result<Option<DeferredColliders>, SettingError> {
        let Some(vertices) = self.land.baked_vertices(self.cells_under(region))? else { return Ok(None) };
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
            let corners = piece.closed_surface(piece.floor_under(to_world, region));
            Ok([(Shape::Triangles { corners, filled: true }, to_world)].into_iter().chain(footing).collect())
        })))
    }

    /// Describes the part of [`Self::colliders`] that is within `changed`, with the same bits.
    pub fn collider_patch(
        &self,
        region: Region,
        changed: Region,
    ) -> Result<Option<GeometryPatch>, SettingError> {
        let Some(whole) = self.land.baked_vertices(self.cells_under(region))? else { return Ok(None) };
        let clipped = [changed[0].max(region[0]), changed[1].min(region[1])];
        if clipped[0].cmpgt(clipped[1]).any() {
            return Ok(None);
        }
        let [low, high] = self.cells_under(clipped);
        let Some(part) = self.land.patch_vertices(whole, [low, high]) else { return Ok(None) };
        let Ok(piece) = self.land.part_of_piece(part, whole, &Progress::default()) else { return Ok(None) };
        let mut patches = Vec::new();
        if piece.caves.triangles.is_empty() {
            patches.push(GeometryPatch::Heights(height_map(&piece, self.to_world_around(part))));
        }
        if self.land.has_caves() {
            let transform = self.to_world_around(whole);
            let corners = piece.closed_surface(piece.floor_under(transform, region));
            let first = whole.0.as_dvec2();
            let last = first + (whole.1 - 1).as_dvec2();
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

    fn to_world_around(&self, vertices: VertexRect) -> DAffine3 {
        self.to_world_from(middle_of(vertices))
    }
}
