//! A grid of heights, and questions about the triangles drawn over it.
//!
//! Each quad is split along (x+1, z)–(x, z+1), as both of Godot's physics engines split theirs.

use std::borrow::Cow;
use std::sync::Arc;

use glam::{DVec2, DVec3, IVec2, USizeVec2, Vec3};

use crate::Raster;
use rustc_hash::FxHashSet;

pub(crate) const TRIANGLES: [(usize, usize); 6] = [(0, 0), (1, 0), (0, 1), (1, 0), (1, 1), (0, 1)];

/// A point on the drawn surface, in the terrain's own space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SurfacePoint {
    pub position: DVec3,
    pub normal: Vec3,
}

impl SurfacePoint {
    /// `corners` are the quad's heights row by row, and `within` the shares of the way across it.
    pub(crate) fn on_quad(corners: [f32; 4], within: DVec2, position: DVec2, cell_size: f32) -> Self {
        let [first, right, below, last] = corners.map(f64::from);
        let (height, rise) = if within.element_sum() <= 1.0 {
            let rise = DVec2::new(right, below) - first;
            (first + rise.dot(within), rise)
        } else {
            let rise = last - DVec2::new(below, right);
            (last + rise.dot(within - 1.0), rise)
        };
        let normal = DVec3::new(-rise.x, f64::from(cell_size), -rise.y).normalize().as_vec3();
        Self { position: DVec3::new(position.x, height, position.y), normal }
    }
}

/// The outermost vertices of a grid, clockwise from above.
pub(crate) fn rim(size: USizeVec2) -> impl Iterator<Item = USizeVec2> {
    let USizeVec2 { x: right, y: bottom } = size - 1;
    let there = (0..right).map(|x| (x, 0)).chain((0..bottom).map(move |z| (right, z)));
    let back = (1..=right).rev().map(move |x| (x, bottom)).chain((1..=bottom).rev().map(|z| (0, z)));
    there.chain(back).map(USizeVec2::from)
}

/// A rectangle of vertices for one physics shape, whose samples are one unit apart.
pub struct CollisionTile {
    pub size: USizeVec2,
    /// The tile's centre, in metres from the terrain's.
    pub centre: Vec3,
    /// The heights are divided by the cell size, so that a uniform scale of the shape restores them.
    pub heights: Vec<f32>,
}

#[derive(Clone)]
pub struct Heightfield {
    size: USizeVec2,
    cell_size: f32,
    /// This has one more sample on every side, so that rim normals match the next terrain's.
    padded: Arc<Raster>,
    range: (f32, f32),
}

impl Heightfield {
    pub(crate) fn from_padded(padded: Arc<Raster>, cell_size: f32) -> Self {
        let mut field = Self { size: padded.size() - 2, cell_size, padded, range: (0.0, 0.0) };
        // The range of each column is found first, because that loop vectorises.
        let mut lows = field.row(0).to_vec();
        let mut highs = field.row(0).to_vec();
        for row in field.rows() {
            for ((low, high), &height) in lows.iter_mut().zip(&mut highs).zip(row) {
                *low = low.min(height);
                *high = high.max(height);
            }
        }
        field.range = (lows.into_iter().fold(f32::MAX, f32::min), highs.into_iter().fold(f32::MIN, f32::max));
        field
    }

    pub fn size(&self) -> USizeVec2 {
        self.size
    }

    pub fn cell_size(&self) -> f32 {
        self.cell_size
    }

    /// The corners of the box around all vertices.
    pub fn bounds(&self) -> (Vec3, Vec3) {
        let half = self.half_cells().as_vec2() * self.cell_size;
        (Vec3::new(-half.x, self.range.0, -half.y), Vec3::new(half.x, self.range.1, half.y))
    }

    /// The slope at each vertex, in degrees.
    pub fn slopes(&self) -> Raster {
        self.padded.slopes(self.cell_size).without_rim()
    }

    pub fn heights(&self) -> Raster {
        Raster::new(self.size, self.rows().flatten().copied().collect())
    }

    pub fn rows(&self) -> impl Iterator<Item = &[f32]> {
        (0..self.size.y).map(|z| self.row(z))
    }

    fn row(&self, z: usize) -> &[f32] {
        &self.padded_row(z + 1)[1..=self.size.x]
    }

    pub(crate) fn padded_row(&self, padded_z: usize) -> &[f32] {
        self.padded.row(padded_z)
    }

    pub(crate) fn half_cells(&self) -> DVec2 {
        (self.size - 1).as_dvec2() / 2.0
    }

    /// Finds the surface at a place that is given in cells from the first vertex. Only the height of its position is set.
    pub(crate) fn on_quad(&self, cells: DVec2) -> SurfacePoint {
        let quad = cells.as_usizevec2().min(self.size - 2);
        SurfacePoint::on_quad(
            self.padded.quad(quad + 1),
            cells - quad.as_dvec2(),
            DVec2::ZERO,
            self.cell_size,
        )
    }

    /// Finds the height on a finer grid that has `steps` to a cell, up to a cell beyond the rim. Neighbours get the same bits.
    pub(crate) fn height_between(&self, step: IVec2, steps: i32) -> f32 {
        let padded = ((step + steps) / steps).as_usizevec2();
        let within = (step + steps) % steps;
        if within == IVec2::ZERO {
            return self.padded_row(padded.y)[padded.x];
        }
        let corners = self.padded.quad(padded.min(self.size));
        let within = (within.as_dvec2() / f64::from(steps)) + (padded - padded.min(self.size)).as_dvec2();
        SurfacePoint::on_quad(corners, within, DVec2::ZERO, self.cell_size).position.y as f32
    }

    pub(crate) fn vertex(&self, at: USizeVec2) -> Vec3 {
        let level = (at.as_vec2() - self.half_cells().as_vec2()) * self.cell_size;
        Vec3::new(level.x, self.row(at.y)[at.x], level.y)
    }

    /// The corners of a quad's two clockwise triangles.
    pub(crate) fn quad_corners(&self, quad: USizeVec2) -> [Vec3; 6] {
        TRIANGLES.map(|corner| self.vertex(quad + USizeVec2::from(corner)))
    }

    /// Makes a copy in which physics finds holes at these quads. A NaN takes all triangles around its vertex, so it also
    /// returns the corners of those that were meant to stay.
    pub(crate) fn with_holes(&self, open: &[USizeVec2]) -> (Cow<'_, Self>, Vec<Vec3>) {
        let mut holed = Cow::Borrowed(self);
        let mut corners = Vec::new();
        let is_open: FxHashSet<USizeVec2> = open.iter().copied().collect();
        let mut settled = is_open.clone();
        let around = |vertex: USizeVec2| {
            [(0, 0), (1, 0), (0, 1), (1, 1)].map(|back| vertex.saturating_sub(back.into()).min(self.size - 2))
        };
        // Godot Physics collides with what is left of a triangle, so a vertex that no ground needs goes too. On the
        // field's rim it would leave a wire across the hole.
        let unused = open
            .iter()
            .flat_map(|quad| [(0, 0), (0, 1), (1, 1)].map(|corner| quad + USizeVec2::from(corner)))
            .filter(|&vertex| around(vertex).iter().all(|quad| is_open.contains(quad)));
        for vertex in open.iter().map(|quad| quad + USizeVec2::X).chain(unused) {
            Arc::make_mut(&mut holed.to_mut().padded).values
                [(vertex.y + 1) * (self.size.x + 2) + vertex.x + 1] = f32::NAN;
            let lost = around(vertex).into_iter().filter(|quad| settled.insert(*quad));
            corners.extend(lost.flat_map(|quad| self.quad_corners(quad)));
        }
        (holed, corners)
    }

    /// Returns the terrain in one piece, or in a row of squares if those are wanted. Where a square reaches past an edge,
    /// its heights are NaN, which makes a hole.
    pub fn collision_tiles(&self, wants_squares: bool) -> Vec<CollisionTile> {
        // Smaller squares would be too many on a thin strip.
        const LEAST_CELLS: usize = 32;
        let cells = self.size - 1;
        let mut size = self.size;
        if wants_squares && size.x != size.y {
            let width = cells.min_element().max(LEAST_CELLS);
            let count = ((cells.max_element() + width / 2) / width).max(1);
            size = USizeVec2::splat(cells.max_element().div_ceil(count).max(cells.min_element()) + 1);
        }
        let tile = |(x, z): (usize, usize)| {
            let mut heights = vec![f32::NAN; size.element_product()];
            for (row, own) in (z..self.size.y).zip(heights.chunks_exact_mut(size.x)) {
                own.iter_mut()
                    .zip(&self.row(row)[x..])
                    .for_each(|(own, height)| *own = height / self.cell_size);
            }
            let middle = DVec2::new(x as f64, z as f64) + (size - 1).as_dvec2() / 2.0 - self.half_cells();
            let middle = middle.as_vec2() * self.cell_size;
            CollisionTile { size, centre: Vec3::new(middle.x, 0.0, middle.y), heights }
        };
        let columns = |z| (0..cells.x).step_by(size.x - 1).map(move |x| (x, z));
        (0..cells.y).step_by(size.y - 1).flat_map(columns).map(tile).collect()
    }
}
