//! The water's surface as tiles on the lattice of the land, so that its depth is exact at each vertex.

use glam::{DVec2, USizeVec2, Vec2, Vec3};
use karst_base::{Cancelled, Progress};

use crate::chunks::{Tile, TileLayout};
use crate::heightfield::TRIANGLES;
use crate::noise::Window;
use crate::{Landscape, WaterField};

const TILE_CELLS: usize = 64;
/// A level is shown as far as this many of its own tiles.
const REACH: f64 = 4.0;
/// The ripples repeat after this many metres, so that no coordinate of theirs is large.
pub const PATTERN_PERIOD: f64 = 2048.0;

#[derive(Clone, Copy, Debug)]
pub struct WaterVertex {
    /// In metres from the middle of the tile.
    pub position: Vec3,
    pub normal: Vec3,
    /// In metres from a point of the world that repeats.
    pub pattern: Vec2,
    pub flow: Vec2,
    /// It is negative on the shore.
    pub depth: f32,
}

#[derive(Default)]
pub struct WaterMesh {
    pub vertices: Vec<WaterVertex>,
    pub indices: Vec<i32>,
}

impl WaterMesh {
    /// Finite land's water is seen whole, whatever the distance.
    pub fn layout(land: &Landscape, view_distance: f32) -> TileLayout {
        let chunks = TileLayout::of_chunks(land, TILE_CELLS as i64, view_distance);
        TileLayout { reach: REACH * chunks.side, ..chunks }
    }

    /// Returns `None` for a tile that is dry.
    pub fn of_tile(
        land: &Landscape,
        layout: &TileLayout,
        tile: Tile,
        progress: &Progress,
    ) -> Result<Option<Self>, Cancelled> {
        let [low, high] = layout.corners(tile);
        let stride = f64::from(1 << tile.level);
        let size = ((high - low) / stride).ceil().as_usizevec2() + 1;
        let window = Window { first: tile.place * TILE_CELLS as i64, size };
        let Some(field) = land.water_field(tile.level, window.first - 1, size + 2, progress)? else {
            return Ok(None);
        };
        let cell_size = f64::from(land.cell_size());
        let pattern = ((low + land.origin().as_dvec2()) * cell_size).rem_euclid(DVec2::splat(PATTERN_PERIOD));
        let spacing = (stride * cell_size) as f32;
        let vertex = |at: USizeVec2| {
            let cell = (low + at.as_dvec2() * stride).min(high);
            let from_middle = ((cell - low.midpoint(high)) * cell_size).as_vec2();
            let index = (at.y + 1) * (size.x + 2) + at.x + 1;
            let level = surface_at(&field, index);
            let rise = |step: usize| {
                let known =
                    |other: usize| if field.is_wet(other) { field.levels.values[other] } else { level };
                (known(index + step) - known(index - step)) / (2.0 * spacing)
            };
            WaterVertex {
                position: Vec3::new(from_middle.x, level, from_middle.y),
                normal: Vec3::new(-rise(1), 1.0, -rise(size.x + 2)).normalize(),
                pattern: (pattern + (cell - low) * cell_size).as_vec2(),
                flow: field.flows[index],
                depth: level - field.ground.values[index],
            }
        };
        let mut mesh = Self::default();
        let mut numbers = vec![None; size.element_product()];
        for quad in (0..size.y - 1).flat_map(|z| (0..size.x - 1).map(move |x| USizeVec2::new(x, z))) {
            let corners = TRIANGLES.map(|corner| quad + USizeVec2::from(corner));
            if corners.iter().any(|at| field.is_wet((at.y + 1) * (size.x + 2) + at.x + 1)) {
                for at in corners {
                    let number = *numbers[at.y * size.x + at.x].get_or_insert_with(|| {
                        mesh.vertices.push(vertex(at));
                        mesh.vertices.len() as i32 - 1
                    });
                    mesh.indices.push(number);
                }
            }
        }
        Ok((!mesh.indices.is_empty()).then_some(mesh))
    }

    /// Makes the sea around finite land, as far as `reach` metres. Positions are counted from the middle of the land.
    pub fn open_sea(land: &Landscape, level: f32, reach: f32) -> Self {
        let half = (land.limits()[1] / 2.0 * f64::from(land.cell_size())).as_vec2();
        let pattern =
            (land.origin().as_dvec2() * f64::from(land.cell_size())).rem_euclid(DVec2::splat(PATTERN_PERIOD));
        let depth = (level - land.height_range().0).max(4.0);
        let ring = |half_side: Vec2| {
            [Vec2::NEG_ONE, Vec2::new(1.0, -1.0), Vec2::ONE, Vec2::new(-1.0, 1.0)].map(|corner| WaterVertex {
                position: Vec3::new(corner.x * half_side.x, level, corner.y * half_side.y),
                normal: Vec3::Y,
                pattern: pattern.as_vec2() + half + corner * half_side,
                flow: Vec2::ZERO,
                depth,
            })
        };
        // Rings that grow step by step keep the triangles near the land small, and so precise.
        let vertices =
            [0.0, 0.01, 0.1, 1.0].into_iter().flat_map(|share| ring(half + reach * share)).collect();
        let quad = |inner: i32| {
            let next = inner / 4 * 4 + (inner + 1) % 4;
            [inner + 4, next + 4, inner, next + 4, next, inner]
        };
        Self { vertices, indices: (0..12).flat_map(quad).collect() }
    }
}

/// A vertex on the shore takes the level of the water beside it where its own table has fallen away, so that a coarse
/// lake does not sag toward its edge.
fn surface_at(field: &WaterField, index: usize) -> f32 {
    let own = field.levels.values[index];
    if field.is_wet(index) {
        return own;
    }
    let width = field.ground.size().x;
    let around = [index - width, index, index + width].into_iter().flat_map(|middle| middle - 1..=middle + 1);
    let lowest = around
        .filter(|&other| field.is_wet(other))
        .map(|other| field.levels.values[other])
        .fold(f32::MAX, f32::min);
    own.max(lowest.min(field.ground.values[index] - 0.02))
}
