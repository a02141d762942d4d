//! The triangles of the caves under some ground.

use std::borrow::Cow;

use glam::{I64Vec2, IVec2, IVec3, USizeVec2, Vec2, Vec3, Vec3Swizzles};
use karst_base::{Cancelled, for_each_parallel, lock};
use rustc_hash::FxHashMap;

use super::Tunnels;
use super::cubes::{Edge, TOP, is_air, rock_runs, walls};
use crate::Heightfield;
use crate::raster::Workers;

/// Columns along a side of the blocks that are worked at a time.
const BLOCK: usize = 32;

#[derive(Clone, Copy, Debug)]
pub struct CaveVertex {
    /// In the cells of the ground, from its first vertex.
    pub place: Vec2,
    /// From the ground's centre.
    pub position: Vec3,
    pub normal: Vec3,
    /// Metres below the ground.
    pub depth: f32,
}

#[derive(Default)]
pub struct Carved {
    pub vertices: Vec<CaveVertex>,
    /// Clockwise: the walls, and what is left of the open quads.
    pub triangles: Vec<[u32; 3]>,
    /// The ground's quads that a mouth has cut into, which are not to be drawn.
    pub open: Vec<USizeVec2>,
    /// The quads on the ground's rim that have any air under them.
    pub hollow_rim: Vec<USizeVec2>,
}

impl Carved {
    pub fn corners(&self) -> impl Iterator<Item = Vec3> {
        self.triangles.as_flattened().iter().map(|&index| self.vertices[index as usize].position)
    }

    /// The ground with NaN where a physics shape must have holes, and the corners of the clockwise triangles that
    /// stand in for those and make the caves.
    pub fn for_physics<'a>(&self, ground: &'a Heightfield) -> (Cow<'a, Heightfield>, Vec<Vec3>) {
        let (holed, mut corners) = ground.with_holes(&self.open);
        corners.extend(self.corners());
        (holed, corners)
    }

    fn append(&mut self, other: Self) {
        let first = self.vertices.len() as u32;
        self.triangles.extend(other.triangles.iter().map(|triangle| triangle.map(|index| first + index)));
        self.vertices.extend(other.vertices);
        self.open.extend(other.open);
        self.hollow_rim.extend(other.hollow_rim);
    }
}

impl Tunnels {
    /// `first` is the world cell of the ground's first vertex. `is_sealed` walls the tunnels up at its rim.
    pub(crate) fn carve(
        &self,
        ground: &Heightfield,
        first: I64Vec2,
        is_sealed: bool,
        workers: Workers,
    ) -> Result<Carved, Cancelled> {
        let (quads, side) = (ground.size() - 1, BLOCK / self.settings.steps_in_cell(ground.cell_size()));
        let corners = (0..quads.y)
            .step_by(side)
            .flat_map(|z| (0..quads.x).step_by(side).map(move |x| USizeVec2::new(x, z)));
        let parts: Vec<_> = corners.map(|corner| (corner, std::sync::Mutex::default())).collect();
        for_each_parallel(workers.threads, parts.iter(), |(corner, part)| {
            let size = (quads - corner).min(USizeVec2::splat(side));
            *lock(part) = Block::new(self, ground, first, [*corner, size], is_sealed).carve();
            workers.progress.check()
        })?;
        let mut whole = Carved::default();
        parts.iter().for_each(|(_, part)| whole.append(std::mem::take(&mut lock(part))));
        Ok(whole)
    }
}

/// A point of the grid is (column along X, layer, column along Z), counted from the ground's first vertex.
struct Block<'a> {
    ground: &'a Heightfield,
    quads: [USizeVec2; 2],
    steps_in_cell: i32,
    step: f32,
    /// The first point that is kept and how many are, with one more on every side than its cubes have.
    first: IVec3,
    size: IVec3,
    values: Vec<f32>,
    /// Of each column: its ground, and the layers from its first air to its last.
    columns: Vec<(f32, [i32; 2])>,
    on_edges: FxHashMap<[IVec3; 2], u32>,
    carved: Carved,
}

fn offset_of(corner: u8) -> IVec3 {
    (IVec3::splat(corner.into()) >> IVec3::new(0, 1, 2)) & 1
}

impl<'a> Block<'a> {
    fn new(
        tunnels: &Tunnels,
        ground: &'a Heightfield,
        first_cell: I64Vec2,
        quads: [USizeVec2; 2],
        is_sealed: bool,
    ) -> Self {
        let (steps_in_cell, step) =
            (tunnels.settings.steps_in_cell(ground.cell_size()) as i32, tunnels.settings.step());
        let [corner, span, all] =
            [quads[0], quads[1], ground.size() - 1].map(|quads| quads.as_ivec2() * steps_in_cell);
        let layers = (tunnels.settings.depth_range[1] / step) as i32 + 4;
        let (first, size) =
            (IVec3::new(corner.x, 0, corner.y) - 1, IVec3::new(span.x + 3, layers, span.y + 3));
        let (mut values, mut columns) = (vec![0.0; size.element_product() as usize], Vec::new());
        for (index, values) in (0..).zip(values.chunks_exact_mut(layers as usize)) {
            let column = first.xz() + IVec2::new(index % size.x, index / size.x);
            let height = ground.height_between(column, steps_in_cell);
            let in_world = (first_cell * i64::from(steps_in_cell) + column.as_i64vec2()).as_dvec2();
            let place = in_world * (f64::from(ground.cell_size()) / f64::from(steps_in_cell));
            tunnels.fill_column(place, height, -step, values);
            if is_sealed && (column.min_element() == 0 || column.cmpeq(all).any()) {
                values.iter_mut().for_each(|value| *value = value.max(0.01));
            }
            let air = (0..layers - 2).filter(|&layer| values[layer as usize + 1] < 0.0);
            columns.push((height, air.fold([i32::MAX, -1], |[first, _], layer| [first.min(layer), layer])));
        }
        let (on_edges, carved) = Default::default();
        Self { ground, quads, steps_in_cell, step, first, size, values, columns, on_edges, carved }
    }

    fn column_of(&self, point: IVec3) -> usize {
        ((point.z - self.first.z) * self.size.x + point.x - self.first.x) as usize
    }

    fn value(&self, point: IVec3) -> f32 {
        self.values[self.column_of(point) * self.size.y as usize + (point.y + 1) as usize]
    }

    fn height(&self, point: IVec3) -> f32 {
        self.columns[self.column_of(point)].0
    }

    fn air_in(&self, cube: IVec3) -> u8 {
        (0..8).map(|corner| u8::from(self.value(cube + offset_of(corner)) < 0.0) << corner).sum()
    }

    fn carve(mut self) -> Carved {
        let ([corner, size], steps) = (self.quads, self.steps_in_cell);
        for quad in (0..size.y).flat_map(|z| (0..size.x).map(move |x| corner + USizeVec2::new(x, z))) {
            let first = IVec3::new(quad.x as i32, 0, quad.y as i32) * steps;
            let tops = (0..steps * steps).map(|index| first + IVec3::new(index % steps, 0, index / steps));
            let (mut is_open, mut is_hollow) = (false, false);
            for top in tops.clone() {
                let spans = TOP.map(|corner| self.columns[self.column_of(top + offset_of(corner))].1);
                let [from, to] = spans.into_iter().fold(spans[0], |a, b| [a[0].min(b[0]), a[1].max(b[1])]);
                (is_open, is_hollow) = (is_open || from == 0, is_hollow || to >= 0);
                ((from - 1).max(0)..=to).for_each(|layer| self.add_walls(top.with_y(layer)));
            }
            if is_open {
                self.carved.open.push(quad);
                tops.for_each(|top| self.add_ground(top));
            }
            if is_hollow && (quad.min_element() == 0 || (quad + 2).cmpeq(self.ground.size()).any()) {
                self.carved.hollow_rim.push(quad);
            }
        }
        self.carved
    }

    fn add_polygon(&mut self, corners: &[u32]) {
        self.carved.triangles.extend(corners[1..].windows(2).map(|pair| [corners[0], pair[0], pair[1]]));
    }

    fn add_walls(&mut self, cube: IVec3) {
        for polygon in walls(self.air_in(cube)) {
            let mut corners = [0; 12];
            for (corner, edge) in corners.iter_mut().zip(polygon) {
                let ends = edge.map(|end| cube + offset_of(end));
                *corner = self.on_edges.get(&ends).copied().unwrap_or_else(|| {
                    let index = self.add_vertex(cube, *edge, Self::out_of_rock);
                    self.on_edges.insert(ends, index);
                    index
                });
            }
            self.add_polygon(&corners[..polygon.len()]);
        }
    }

    /// What is left of the top of a cube.
    fn add_ground(&mut self, cube: IVec3) {
        let air = self.air_in(cube);
        let mut polygons: Vec<Vec<Edge>> = rock_runs(TOP, air)
            .map(|(from, run, to)| {
                [from].into_iter().chain(run.into_iter().map(|at| [at; 2])).chain([to]).collect()
            })
            .collect();
        if !TOP.iter().any(|&corner| is_air(air, corner)) {
            // From the corner that splits it as the ground is split.
            polygons.push([1, 2, 3, 0].map(|index| [TOP[index]; 2]).into());
        }
        for polygon in polygons {
            let corners: Vec<u32> =
                polygon.iter().map(|&edge| self.add_vertex(cube, edge, Self::upward)).collect();
            self.add_polygon(&corners);
        }
    }

    /// Where the wall crosses an edge, or at a corner that is given twice.
    fn add_vertex(&mut self, cube: IVec3, edge: Edge, normal: fn(&Self, IVec3) -> Vec3) -> u32 {
        let [from, to] = edge.map(|end| cube + offset_of(end));
        // Kept off the corners, where triangles would have no area.
        let share = if from == to {
            0.0
        } else {
            (self.value(from) / (self.value(from) - self.value(to))).clamp(0.02, 0.98)
        };
        let point = from.as_vec3() + (to - from).as_vec3() * share;
        let (place, depth) = (point.xz() / self.steps_in_cell as f32, point.y * self.step);
        let level = (place - self.ground.half_cells().as_vec2()) * self.ground.cell_size();
        let height = crate::math::lerp(self.height(from), self.height(to), share) - depth;
        let normal = normal(self, from).lerp(normal(self, to), share).normalize_or(Vec3::Y);
        self.carved.vertices.push(CaveVertex {
            place,
            position: Vec3::new(level.x, height, level.y),
            normal,
            depth,
        });
        self.carved.vertices.len() as u32 - 1
    }

    fn upward(&self, point: IVec3) -> Vec3 {
        let rise = |axis: IVec3| self.height(point + axis) - self.height(point - axis);
        let run = 2.0 * self.ground.cell_size() / self.steps_in_cell as f32;
        Vec3::new(-rise(IVec3::X) / run, 1.0, -rise(IVec3::Z) / run)
    }

    /// The layers slope with the ground, which is taken out again.
    fn out_of_rock(&self, point: IVec3) -> Vec3 {
        let fall = |axis: IVec3| self.value(point - axis) - self.value(point + axis);
        let across = Vec3::new(fall(IVec3::X), 0.0, fall(IVec3::Z)) * self.steps_in_cell as f32;
        across / self.ground.cell_size() - self.upward(point) * fall(IVec3::Y) / self.step
    }
}
