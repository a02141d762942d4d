//! Generated land, finite or endless, and all that can be asked of it.
//!
//! Its cells are counted from a finite terrain's first vertex, and from the middle of an endless world.

use std::sync::Arc;

use glam::{DVec2, DVec3, I64Vec2, USizeVec2, Vec3, Vec3Swizzles};
use karst_base::{Cancelled, Progress};

use crate::caves::{Carved, Tunnels};
use crate::layers::{FlattenLayer, Footprint, Stage};
use crate::noise::Window;
use crate::raster::Workers;
use crate::{ErosionMaps, Heightfield, Raster, SurfacePoint, World};

/// Endless land ends this many cells from its middle.
const FARTHEST_CELL: f64 = 3e10;
/// Of the caves in one mesh.
pub const MAX_CAVE_COLUMNS: usize = 1025 * 1025;
/// In cells.
const MAX_MOUTH_SEARCH: f64 = 1024.0;

pub struct Landscape {
    /// All of a finite terrain, or an endless one's window at `offset`.
    pub field: Heightfield,
    /// Those of the last erosion layer, for `field`.
    pub maps: Option<Arc<ErosionMaps>>,
    pub(crate) world: Option<Arc<World>>,
    pub(crate) tunnels: Option<Tunnels>,
    /// In metres from the centre of `field`.
    pub(crate) clearings: Vec<(FlattenLayer, Footprint)>,
    /// The world cell of `field`'s first vertex.
    pub(crate) first: I64Vec2,
    pub(crate) seed: u64,
    pub(crate) threads: usize,
}

/// A rectangle of the land at full detail.
pub struct Piece {
    pub field: Heightfield,
    /// Empty without caves.
    pub caves: Carved,
}

impl Landscape {
    pub fn cell_size(&self) -> f32 {
        self.field.cell_size()
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    pub fn world(&self) -> Option<&World> {
        self.world.as_deref()
    }

    pub fn has_caves(&self) -> bool {
        self.tunnels.is_some()
    }

    /// How many columns its caves have along a cell.
    pub fn cave_steps(&self) -> usize {
        self.tunnels.as_ref().map_or(1, |tunnels| tunnels.settings.steps_in_cell(self.cell_size()))
    }

    /// The world cell of its cell (0, 0).
    pub(crate) fn origin(&self) -> I64Vec2 {
        if self.world.is_some() { I64Vec2::ZERO } else { self.first }
    }

    /// The cell under the centre of `field`.
    pub fn centre(&self) -> DVec2 {
        (self.first - self.origin()).as_dvec2() + self.field.half_cells()
    }

    /// For metres from the centre of `field`.
    pub fn cell_at(&self, position: DVec2) -> DVec2 {
        position / f64::from(self.cell_size()) + self.centre()
    }

    /// Its first cell and its last.
    pub fn limits(&self) -> [DVec2; 2] {
        match self.world {
            Some(_) => [DVec2::splat(-FARTHEST_CELL), DVec2::splat(FARTHEST_CELL)],
            None => [DVec2::ZERO, (self.field.size() - 1).as_dvec2()],
        }
    }

    /// In the cells of a level. Past the edge of finite land, it repeats the last that it has.
    pub(crate) fn patch(&self, level: u32, window: Window, workers: Workers) -> Result<Stage, Cancelled> {
        if let Some(world) = &self.world {
            return world.patch(
                level,
                window.first,
                window.size,
                workers.threads,
                &workers.progress.silenced(),
            );
        }
        let last = self.field.size().as_i64vec2() - 1;
        let cell = |x: usize, z: usize, rim: i64| {
            ((window.first + I64Vec2::new(x as i64, z as i64)) << level)
                .clamp(I64Vec2::splat(-rim), last + rim)
        };
        let height = |x, z| {
            let padded = (cell(x, z, i64::from(level == 0)) + 1).as_usizevec2();
            self.field.padded_row(padded.y)[padded.x]
        };
        let thinned = |map: &Raster| {
            workers.cells(window.size, |x, z| map.at(cell(x, z, 0).x as usize, cell(x, z, 0).y as usize))
        };
        let maps = self.maps.as_ref().filter(|_| level == 0).map(|maps| {
            Ok(Arc::new(ErosionMaps { flow: thinned(&maps.flow)?, sediment: thinned(&maps.sediment)? }))
        });
        Ok(Stage { heights: workers.cells(window.size, height)?, maps: maps.transpose()? })
    }

    /// The vertices that hold all cells between two, as far as there is land. `None` if there is none.
    pub fn vertices_between(&self, low: DVec2, high: DVec2) -> Option<(I64Vec2, USizeVec2)> {
        let [first, last] = self.limits();
        let (low, high) = (low.floor().max(first), high.ceil().min(last));
        low.cmplt(high).all().then(|| (low.as_i64vec2(), (high - low).as_usizevec2() + 1))
    }

    pub(crate) fn ground(&self, window: Window, workers: Workers) -> Result<Heightfield, Cancelled> {
        let padded = self.patch(0, window.grown(1), workers)?;
        Ok(Heightfield::from_padded(window.size, self.cell_size(), padded.heights.values))
    }

    /// Empty without caves. `first` is the cell of the ground's first vertex.
    pub(crate) fn carve(
        &self,
        ground: &Heightfield,
        first: I64Vec2,
        is_sealed: bool,
        workers: Workers,
    ) -> Result<Carved, Cancelled> {
        let carve = |tunnels: &Tunnels| tunnels.carve(ground, self.origin() + first, is_sealed, workers);
        self.tunnels.as_ref().map_or(Ok(Carved::default()), carve)
    }

    /// Those under `field`. None if that is too large for one mesh.
    pub fn whole_caves(&self, progress: &Progress) -> Result<Carved, Cancelled> {
        if self.field.size().element_product() * self.cave_steps().pow(2) > MAX_CAVE_COLUMNS {
            return Ok(Carved::default());
        }
        self.carve(
            &self.field,
            self.first - self.origin(),
            false,
            Workers { threads: self.threads, progress },
        )
    }

    /// A point in each cave mouth within `reach` cells of one, in metres from the centre of `field`. The nearest is first.
    pub fn mouths_near(&self, cell: DVec2, reach: f64) -> Vec<DVec3> {
        let (reach, progress) = (reach.min(MAX_MOUTH_SEARCH), Progress::default());
        let around = self.vertices_between(cell - reach, cell + reach).filter(|_| cell.is_finite());
        let (Some(tunnels), Some((first, size))) = (&self.tunnels, around) else { return Vec::new() };
        let Ok(ground) =
            self.ground(Window { first, size }, Workers { threads: self.threads, progress: &progress })
        else {
            return Vec::new();
        };
        let width = f64::from(tunnels.settings.tunnel_width / self.cell_size());
        let (step, count) = ((width / 3.0).max(0.25), |cells: usize| (cells - 1) as f64);
        let spots = (0..(count(size.y) / step) as u32)
            .flat_map(|z| (0..(count(size.x) / step) as u32).map(move |x| DVec2::new(x.into(), z.into())));
        let mut open: Vec<(f32, DVec2, f64)> = spots
            .map(|spot| (first.as_dvec2() + spot * step, ground.on_quad(spot * step).position.y))
            .filter(|(spot, _)| spot.distance(cell) <= reach)
            .map(|(spot, height)| (self.rock_at(spot, height as f32, 0.0), spot, height))
            .filter(|(rock, ..)| *rock < -0.15)
            .collect();
        // The widest spot stands for all around it.
        open.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut mouths: Vec<(DVec2, f64)> = Vec::new();
        for (_, spot, height) in open {
            if mouths.iter().all(|(known, _)| known.distance(spot) > 3.0 * width) {
                mouths.push((spot, height));
            }
        }
        mouths.sort_by(|a, b| a.0.distance(cell).total_cmp(&b.0.distance(cell)));
        let point = |(spot, height): (DVec2, f64)| {
            ((spot - self.centre()) * f64::from(self.cell_size())).extend(height).xzy()
        };
        mouths.into_iter().map(point).collect()
    }

    /// `is_sealed` walls its tunnels up at its rim.
    pub fn piece(
        &self,
        (first, size): (I64Vec2, USizeVec2),
        is_sealed: bool,
        threads: usize,
        progress: &Progress,
    ) -> Result<Piece, Cancelled> {
        let workers = Workers { threads, progress };
        let field = self.ground(Window { first, size }, workers)?;
        let caves = self.carve(&field, first, is_sealed, workers)?;
        Ok(Piece { field, caves })
    }

    /// In metres from the centre of `field`. Endless land that nobody has asked for yet is worked out first.
    pub fn surface_at(&self, position: DVec2) -> Option<SurfacePoint> {
        let Some(world) = self.world() else { return self.field.surface_at(position) };
        let cell = self.cell_at(position);
        if !cell.is_finite() || cell.abs().max_element() > FARTHEST_CELL {
            return None;
        }
        let corners = world.quad(cell.floor().as_i64vec2(), self.threads);
        Some(SurfacePoint::on_quad(corners, cell - cell.floor(), position, self.cell_size()))
    }

    /// Where the line through `point` meets the surface, coming along `direction`.
    pub fn meet_line(&self, point: DVec3, direction: DVec3) -> Option<SurfacePoint> {
        if self.world.is_none() {
            return self.field.meet_line(point, direction);
        }
        let sideways = direction.xz() / direction.y;
        let at = |height: f64| self.surface_at(point.xz() + sideways * (height - point.y));
        if sideways.length() <= 1e-7 {
            return at(point.y);
        }
        // Tilted land: the height is bracketed, and the bracket halved.
        let is_above = |height: f64| Some(height > at(height)?.position.y);
        let mut reach = 1.0;
        while !is_above(reach)? || is_above(-reach)? {
            reach *= 2.0;
        }
        let (mut low, mut high) = (-reach, reach);
        while high - low > 1e-5 {
            let middle = (low + high) / 2.0;
            *(if is_above(middle)? { &mut high } else { &mut low }) = middle;
        }
        at(high)
    }

    /// Whether a point, in metres from the centre of `field`, is in the air of a tunnel.
    pub fn is_in_cave(&self, point: DVec3) -> bool {
        let cell = self.cell_at(point.xz());
        let ground =
            self.surface_at(point.xz()).map(|ground| ground.position.y).filter(|&ground| ground >= point.y);
        ground.is_some_and(|ground| self.rock_at(cell, ground as f32, (ground - point.y) as f32) < 0.0)
    }

    pub(crate) fn is_near_mouth(&self, cell: DVec2, ground: f32) -> bool {
        self.rock_at(cell, ground, 0.0) < 0.15
    }

    /// About how far into the rock a point is, in tunnel widths.
    fn rock_at(&self, cell: DVec2, ground: f32, depth: f32) -> f32 {
        let (mut value, place) = ([1.0], (cell + self.origin().as_dvec2()) * f64::from(self.cell_size()));
        self.tunnels.as_ref().inspect(|tunnels| tunnels.fill_column(place, ground, depth, &mut value));
        value[0]
    }
}

impl Piece {
    /// The clockwise triangles around all of its rock, down to `floor`. It must be sealed.
    pub fn skin(&self, floor: f32) -> Vec<Vec3> {
        let (field, quads) = (&self.field, self.field.size() - 1);
        let open: rustc_hash::FxHashSet<_> = self.caves.open.iter().collect();
        let all = (0..quads.y).flat_map(|z| (0..quads.x).map(move |x| USizeVec2::new(x, z)));
        let mut corners: Vec<Vec3> =
            all.filter(|quad| !open.contains(quad)).flat_map(|quad| field.quad_corners(quad)).collect();
        corners.extend(self.caves.corners());
        let rim: Vec<Vec3> = crate::heightfield::rim(field.size()).map(|at| field.vertex(at)).collect();
        for (&from, &to) in rim.iter().zip(rim.iter().cycle().skip(1)) {
            let (under_from, under_to) = (from.with_y(floor), to.with_y(floor));
            corners.extend([to, from, under_from, to, under_from, under_to]);
        }
        let (low, high) = field.bounds();
        let [a, b, c, d] = [(low.x, low.z), (low.x, high.z), (high.x, high.z), (high.x, low.z)]
            .map(|(x, z)| Vec3::new(x, floor, z));
        corners.extend([a, b, c, a, c, d]);
        corners
    }
}
