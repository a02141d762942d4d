//! A rectangle of the land at full detail, for colliders and navigation.

use glam::{DAffine3, DVec3, USizeVec2, Vec2, Vec3};
use karst_base::{Cancelled, Progress, SettingError, check_range};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Landscape;
use crate::caves::CaveMesh;
use crate::heightfield::TRIANGLES;
use crate::noise::Window;
use crate::raster::Workers;
use crate::{CellRect, Heightfield, VertexRect};

/// One `NavGrid3D` bakes at most this many vertices of a terrain.
const MAX_BAKED_VERTICES: u64 = 4097 * 4097;
/// With caves, each vertex costs two triangles and a column of the caves' grid.
const MAX_BAKED_COLUMNS: u64 = 2049 * 2049;
/// The bottom of a hole is a funnel this many cells deep, which is too steep for any walker.
const FUNNEL_DEPTH: f32 = 3.0;
/// The corners of a quad, clockwise from above, each with the step to the neighbour beyond the side that it begins.
const SIDES: [([usize; 2], [isize; 2]); 4] =
    [([0, 0], [0, -1]), ([1, 0], [1, 0]), ([1, 1], [0, 1]), ([0, 1], [-1, 0])];

/// Where some ground lies in a larger one, from whose middle its positions are then measured.
#[derive(Clone, Copy)]
pub(crate) struct ParentGrid {
    /// The vertex of the larger ground at which it begins.
    pub offset: USizeVec2,
    /// The number of the larger ground's vertices.
    pub size: USizeVec2,
}

impl ParentGrid {
    pub fn whole(ground: &Heightfield) -> Self {
        Self { offset: USizeVec2::ZERO, size: ground.size() }
    }

    /// `place` is in cells from the first vertex of the larger ground.
    pub fn position(&self, place: Vec2, height: f32, cell_size: f32) -> Vec3 {
        let level = (place - (self.size - 1).as_vec2() / 2.0) * cell_size;
        Vec3::new(level.x, height, level.y)
    }

    /// Returns a vertex of the smaller ground.
    pub fn vertex(&self, ground: &Heightfield, at: USizeVec2) -> Vec3 {
        self.position((at + self.offset).as_vec2(), ground.vertex(at).y, ground.cell_size())
    }
}

pub struct LandPiece {
    pub field: Heightfield,
    /// This has no triangles on land without caves.
    pub caves: CaveMesh,
    pub(super) within: ParentGrid,
}

impl Landscape {
    /// Returns the vertices that a navigation grid over some cells bakes, or `None` if the cells are off the land.
    pub fn baked_vertices(&self, cells: CellRect) -> Result<Option<VertexRect>, SettingError> {
        let [low, high] = if self.is_bounded() && !self.has_caves() { self.limits() } else { cells };
        // Caves are walled up at the rim, which must not reach into the box.
        let Some(vertices) = self.vertices_between(low - 2.0, high + 2.0) else { return Ok(None) };
        let count = (vertices.1.as_dvec2() * self.cave_steps() as f64).element_product() as u64;
        check_range(
            "the number of a terrain's vertices under the box",
            count,
            0..=if self.has_caves() { MAX_BAKED_COLUMNS } else { MAX_BAKED_VERTICES },
        )
        .map_err(|cause| SettingError(format!("{cause}; shrink size")))?;
        Ok(Some(vertices))
    }

    /// Returns the part of `whole` that must be read to describe some of its cells anew.
    pub fn patch_vertices(&self, whole: VertexRect, [low, high]: CellRect) -> Option<VertexRect> {
        // The triangles on the rim of a part are not those of the whole, so the part reaches further than is used.
        let margin = if self.has_caves() { 2.0 } else { 0.0 };
        let first = whole.0.as_dvec2();
        let last = first + (whole.1 - 1).as_dvec2();
        self.vertices_between((low - margin).max(first), (high + margin).min(last))
    }

    /// Reads a part of a sealed piece. Away from the part's rim, its caves and its closed surface have the same bits
    /// as those of the whole.
    pub fn part_of_piece(
        &self,
        (first, size): VertexRect,
        whole: VertexRect,
        progress: &Progress,
    ) -> Result<LandPiece, Cancelled> {
        let workers = Workers { threads: self.threads, progress: &progress.uncounted() };
        let field = self.sampler.heightfield(Window { first, size }, workers)?;
        let within = ParentGrid { offset: (first - whole.0).as_usizevec2(), size: whole.1 };
        let caves = self.carve_within(&field, first, within, true, workers)?;
        Ok(LandPiece { field, caves, within })
    }
}

impl LandPiece {
    /// Returns a height of the land that is below all of the piece, and below all of a global box.
    pub fn floor_under(&self, to_world: DAffine3, [low, high]: [DVec3; 2]) -> f32 {
        let deepest =
            to_world.inverse().transform_point3(low).y - low.distance(high) / to_world.y_axis.length();
        let lowest = self.field.bounds().0.y.min(deepest as f32);
        self.caves.corners().fold(lowest, |floor, corner| floor.min(corner.y)) - 1.0
    }

    /// Returns the corners of clockwise triangles around all of its rock, down to `floor`. The piece must be sealed.
    pub fn closed_surface(&self, floor: f32) -> Vec<Vec3> {
        let size = self.field.size();
        let open: FxHashSet<_> = self.caves.open.iter().collect();
        let all = (0..size.y - 1).flat_map(|z| (0..size.x - 1).map(move |x| USizeVec2::new(x, z)));
        let quad_corners =
            |quad: USizeVec2| TRIANGLES.map(|corner| self.vertex(quad + USizeVec2::from(corner)));
        let mut corners: Vec<Vec3> = all.filter(|quad| !open.contains(quad)).flat_map(quad_corners).collect();
        corners.extend(self.caves.corners());
        let rim: Vec<Vec3> = crate::heightfield::rim(size).map(|at| self.vertex(at)).collect();
        for (&from, &to) in rim.iter().zip(rim.iter().cycle().skip(1)) {
            let under_from = from.with_y(floor);
            let under_to = to.with_y(floor);
            corners.extend([to, from, under_from, to, under_from, under_to]);
        }
        let [a, b, c, d] = [(0, 0), (0, 1), (1, 1), (1, 0)]
            .map(|corner| self.vertex(USizeVec2::from(corner) * (size - 1)).with_y(floor));
        corners.extend([a, b, c, a, c, d]);
        self.add_shafts(floor, &mut corners);
        for triangle in &self.caves.cut_away {
            self.add_funnel(
                &triangle.map(|index| self.caves.vertices[index as usize].position),
                &mut corners,
            );
        }
        corners
    }

    fn vertex(&self, at: USizeVec2) -> Vec3 {
        self.within.vertex(&self.field, at)
    }

    /// Closes the surface under each hole with a shaft, which goes down to `floor` or ends above a tunnel.
    fn add_shafts(&self, floor: f32, corners: &mut Vec<Vec3>) {
        if self.caves.holes.is_empty() {
            return;
        }
        let mut bottoms: FxHashMap<USizeVec2, f32> =
            self.caves.holes.iter().map(|&quad| (quad, floor)).collect();
        for triangle in &self.caves.triangles {
            let [a, b, c] = triangle.map(|index| self.caves.vertices[index as usize]);
            if let Some(bottom) = bottoms.get_mut(&((a.place + b.place + c.place) / 3.0).as_usizevec2()) {
                let top = a.position.y.max(b.position.y).max(c.position.y);
                *bottom = bottom.max(top + FUNNEL_DEPTH * self.field.cell_size());
            }
        }
        let sunk = |corner: Vec3, bottom: f32| corner.with_y(corner.y.min(bottom));
        for quad in &self.caves.holes {
            let ground = SIDES.map(|(corner, _)| self.vertex(quad + USizeVec2::from(corner)));
            let bottom = bottoms[quad];
            self.add_funnel(&ground.map(|corner| sunk(corner, bottom)), corners);
            for (side, (_, [x, z])) in SIDES.into_iter().enumerate() {
                let neighbor = USizeVec2::new(quad.x.wrapping_add_signed(x), quad.y.wrapping_add_signed(z));
                let beside = bottoms.get(&neighbor).copied().unwrap_or(f32::INFINITY);
                let [from, to] = [ground[side], ground[(side + 1) % 4]];
                let [high_from, high_to] = [from, to].map(|corner| sunk(corner, beside));
                let [low_from, low_to] = [from, to].map(|corner| sunk(corner, bottom));
                if high_to.y > low_to.y {
                    corners.extend([high_from, high_to, low_to]);
                }
                if high_from.y > low_from.y {
                    corners.extend([high_from, low_to, low_from]);
                }
            }
        }
    }

    /// Stands in for a clockwise polygon, so that the surface stays closed but has no floor there.
    fn add_funnel(&self, rim: &[Vec3], corners: &mut Vec<Vec3>) {
        let lowest = rim.iter().fold(f32::MAX, |lowest, corner| lowest.min(corner.y));
        let middle = rim.iter().sum::<Vec3>() / rim.len() as f32;
        let tip = middle.with_y(lowest - FUNNEL_DEPTH * self.field.cell_size());
        corners.extend(rim.iter().zip(rim.iter().cycle().skip(1)).flat_map(|(&from, &to)| [from, to, tip]));
    }
}

#[cfg(test)]
mod tests {
    use glam::{DVec2, I64Vec2};

    use super::*;
    use crate::{LayerCache, Preset, TerrainSettings};

    fn land(endless: bool) -> Landscape {
        let preset = Preset::parse("TerrainPreset(version: 1, terrain: (resolution: (33, 33)))").unwrap();
        let settings = TerrainSettings { endless, ..preset.settings() };
        settings.check().unwrap().generate(&LayerCache::default(), &Progress::default(), 1).unwrap()
    }

    #[test]
    fn a_grid_bakes_all_finite_land_and_a_limited_part_of_endless_land() {
        let cells = [DVec2::splat(10.0), DVec2::splat(20.0)];
        assert_eq!(land(false).baked_vertices(cells), Ok(Some((I64Vec2::ZERO, USizeVec2::splat(33)))));

        let endless = land(true);
        let whole = endless.baked_vertices(cells).unwrap().unwrap();
        assert_eq!(whole, (I64Vec2::splat(8), USizeVec2::splat(15)));
        assert_eq!(endless.patch_vertices(whole, [DVec2::ZERO, DVec2::splat(100.0)]), Some(whole));
        assert!(endless.baked_vertices([DVec2::ZERO, DVec2::splat(5000.0)]).is_err());
    }

    #[test]
    fn the_floor_lies_under_the_piece_and_the_box() {
        let land = land(false);
        let piece = land.piece((I64Vec2::ZERO, land.size()), true, 1, &Progress::default()).unwrap();
        let floor = |bottom: f64| {
            piece.floor_under(DAffine3::IDENTITY, [DVec3::Y * bottom, DVec3::Y * (bottom + 1.0)])
        };
        assert!(floor(1000.0) < piece.field.bounds().0.y);
        assert!(floor(-1000.0) < -1000.0);
    }
}
