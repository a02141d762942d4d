//! Builds the cave mesh under a piece of ground.

use std::borrow::Cow;

use glam::{I64Vec2, IVec2, IVec3, USizeVec2, Vec2, Vec3, Vec3Swizzles};
use karst_base::{Cancelled, for_each_parallel, lock};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Tunnels;
use super::cubes::{Edge, TOP, is_air, rock_runs, walls};
use crate::Heightfield;
use crate::landscape::ParentGrid;
use crate::raster::Workers;

/// The ground is carved in square blocks with this many columns along a side.
const BLOCK: usize = 32;

#[derive(Clone, Copy, Debug)]
pub struct CaveVertex {
    /// The horizontal position, in ground cells from the ground's first vertex.
    pub place: Vec2,
    /// The position relative to the ground's centre.
    pub position: Vec3,
    pub normal: Vec3,
    /// The depth below the ground, in metres.
    pub depth: f32,
}

#[derive(Default)]
pub struct CaveMesh {
    pub vertices: Vec<CaveVertex>,
    /// Clockwise triangles for the walls, and for what is left of the open quads.
    pub triangles: Vec<[u32; 3]>,
    /// The ground's quads that a cave mouth cuts into, and its holes. They must not be drawn.
    pub open: Vec<USizeVec2>,
    /// The quads on the ground's rim that have any air under them.
    pub hollow_rim: Vec<USizeVec2>,
    /// Those of the open quads that are holes, and have no cave mouth.
    pub(crate) holes: Vec<USizeVec2>,
    /// The triangles that holes have taken from the ground beside cave mouths.
    pub(crate) cut_away: Vec<[u32; 3]>,
}

impl CaveMesh {
    pub fn corners(&self) -> impl Iterator<Item = Vec3> {
        self.triangles.as_flattened().iter().map(|&index| self.vertices[index as usize].position)
    }

    /// Returns the ground with NaN where a height map collider must have holes, and the corners of the
    /// clockwise triangles that fill those holes and form the caves.
    pub fn for_physics<'a>(&self, ground: &'a Heightfield) -> (Cow<'a, Heightfield>, Vec<Vec3>) {
        let (holed, mut corners) = ground.with_holes(&self.open);
        corners.extend(self.corners());
        (holed, corners)
    }

    /// Opens more quads of a ground with `size` vertices, and leaves nothing of them.
    pub(crate) fn with_holes(mut self, holes: Vec<USizeVec2>, size: USizeVec2) -> Self {
        if holes.is_empty() {
            return self;
        }
        let is_hole: FxHashSet<_> = holes.iter().copied().collect();
        (self.triangles, self.cut_away) = self.triangles.iter().partition(|triangle| {
            let corners = triangle.map(|index| self.vertices[index as usize]);
            let middle = corners.iter().map(|corner| corner.place).sum::<Vec2>() / 3.0;
            corners.iter().any(|corner| corner.depth > 0.0) || !is_hole.contains(&middle.as_usizevec2())
        });
        let mouths: FxHashSet<_> = self.open.iter().collect();
        self.holes = holes.iter().copied().filter(|quad| !mouths.contains(quad)).collect();
        self.open.retain(|quad| !is_hole.contains(quad));
        self.hollow_rim
            .extend(holes.iter().filter(|quad| quad.min_element() == 0 || (*quad + 2).cmpeq(size).any()));
        self.open.extend(holes);
        self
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
    /// `first` is the world cell of the ground's first vertex. If `is_sealed` is set, tunnels are walled off
    /// at the ground's rim.
    pub(crate) fn carve(
        &self,
        ground: &Heightfield,
        first: I64Vec2,
        within: ParentGrid,
        is_sealed: bool,
        workers: Workers,
    ) -> Result<CaveMesh, Cancelled> {
        let quads = ground.size() - 1;
        let side = BLOCK / self.settings.steps_in_cell(ground.cell_size());
        let corners = (0..quads.y)
            .step_by(side)
            .flat_map(|z| (0..quads.x).step_by(side).map(move |x| USizeVec2::new(x, z)));
        let parts: Vec<_> = corners.map(|corner| (corner, std::sync::Mutex::default())).collect();
        for_each_parallel(workers.threads, parts.iter(), |(corner, part)| {
            let size = (quads - corner).min(USizeVec2::splat(side));
            *lock(part) = CarvingBlock::new(self, ground, first, within, [*corner, size], is_sealed).carve();
            workers.progress.check()
        })?;
        let mut whole = CaveMesh::default();
        for (_, part) in parts.iter() {
            whole.append(std::mem::take(&mut lock(part)));
        }
        Ok(whole)
    }
}

/// The working state for one block. A grid point is (column along X, layer, column along Z), counted from the
/// ground's first vertex.
struct CarvingBlock<'a> {
    ground: &'a Heightfield,
    within: ParentGrid,
    /// The block's first quad, and its size in quads.
    quads: [USizeVec2; 2],
    steps_in_cell: i32,
    step: f32,
    /// The first stored point. The stored points reach one further on every side than the block's cubes do.
    first: IVec3,
    size: IVec3,
    densities: Vec<f32>,
    /// For each column, the ground's height and the first and last layer that hold air.
    columns: Vec<(f32, [i32; 2])>,
    /// The vertex on each grid edge, which neighbouring cubes share.
    vertex_on_edge: FxHashMap<[IVec3; 2], u32>,
    carved: CaveMesh,
}

fn offset_of(corner: u8) -> IVec3 {
    (IVec3::splat(corner.into()) >> IVec3::new(0, 1, 2)) & 1
}

impl<'a> CarvingBlock<'a> {
    fn new(
        tunnels: &Tunnels,
        ground: &'a Heightfield,
        first_cell: I64Vec2,
        within: ParentGrid,
        quads: [USizeVec2; 2],
        is_sealed: bool,
    ) -> Self {
        let steps_in_cell = tunnels.settings.steps_in_cell(ground.cell_size()) as i32;
        let step = tunnels.settings.step();
        let [corner, span, all] =
            [quads[0], quads[1], ground.size() - 1].map(|quads| quads.as_ivec2() * steps_in_cell);
        let layers = (tunnels.settings.depth_range[1] / step) as i32 + 4;
        let first = IVec3::new(corner.x, 0, corner.y) - 1;
        let size = IVec3::new(span.x + 3, layers, span.y + 3);
        let mut densities = vec![0.0; size.element_product() as usize];
        let mut columns = Vec::new();
        for (index, densities) in (0..).zip(densities.chunks_exact_mut(layers as usize)) {
            let column = first.xz() + IVec2::new(index % size.x, index / size.x);
            let height = ground.height_between(column, steps_in_cell);
            let in_world = (first_cell * i64::from(steps_in_cell) + column.as_i64vec2()).as_dvec2();
            let place = in_world * (f64::from(ground.cell_size()) / f64::from(steps_in_cell));
            tunnels.fill_column(place, height, -step, densities);
            if is_sealed && (column.min_element() == 0 || column.cmpeq(all).any()) {
                for value in densities.iter_mut() {
                    *value = value.max(0.01);
                }
            }
            let air = (0..layers - 2).filter(|&layer| densities[layer as usize + 1] < 0.0);
            columns.push((height, air.fold([i32::MAX, -1], |[first, _], layer| [first.min(layer), layer])));
        }
        let vertex_on_edge = FxHashMap::default();
        let carved = CaveMesh::default();
        Self {
            ground,
            within,
            quads,
            steps_in_cell,
            step,
            first,
            size,
            densities,
            columns,
            vertex_on_edge,
            carved,
        }
    }

    fn column_of(&self, point: IVec3) -> usize {
        ((point.z - self.first.z) * self.size.x + point.x - self.first.x) as usize
    }

    fn density(&self, point: IVec3) -> f32 {
        self.densities[self.column_of(point) * self.size.y as usize + (point.y + 1) as usize]
    }

    fn height(&self, point: IVec3) -> f32 {
        self.columns[self.column_of(point)].0
    }

    fn air_mask(&self, cube: IVec3) -> u8 {
        (0..8).map(|corner| u8::from(self.density(cube + offset_of(corner)) < 0.0) << corner).sum()
    }

    fn carve(mut self) -> CaveMesh {
        let [corner, size] = self.quads;
        let steps = self.steps_in_cell;
        for quad in (0..size.y).flat_map(|z| (0..size.x).map(move |x| corner + USizeVec2::new(x, z))) {
            let first = IVec3::new(quad.x as i32, 0, quad.y as i32) * steps;
            let tops = (0..steps * steps).map(|index| first + IVec3::new(index % steps, 0, index / steps));
            let mut is_open = false;
            let mut is_hollow = false;
            for top in tops.clone() {
                let spans = TOP.map(|corner| self.columns[self.column_of(top + offset_of(corner))].1);
                let [from, to] = spans.into_iter().fold(spans[0], |a, b| [a[0].min(b[0]), a[1].max(b[1])]);
                is_open |= from == 0;
                is_hollow |= to >= 0;
                for layer in (from - 1).max(0)..=to {
                    self.add_walls(top.with_y(layer));
                }
            }
            if is_open {
                self.carved.open.push(quad);
                for top in tops {
                    self.add_ground(top);
                }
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
        for polygon in walls(self.air_mask(cube)) {
            let mut corners = [0; 12];
            for (corner, edge) in corners.iter_mut().zip(polygon) {
                let ends = edge.map(|end| cube + offset_of(end));
                *corner = self.vertex_on_edge.get(&ends).copied().unwrap_or_else(|| {
                    let index = self.add_vertex(cube, *edge, Self::wall_normal);
                    self.vertex_on_edge.insert(ends, index);
                    index
                });
            }
            self.add_polygon(&corners[..polygon.len()]);
        }
    }

    /// Adds the part of a cube's top face that a cave mouth has not removed.
    fn add_ground(&mut self, cube: IVec3) {
        let air = self.air_mask(cube);
        let mut polygons: Vec<Vec<Edge>> = rock_runs(TOP, air)
            .map(|(from, run, to)| {
                [from].into_iter().chain(run.into_iter().map(|at| [at; 2])).chain([to]).collect()
            })
            .collect();
        if !TOP.iter().any(|&corner| is_air(air, corner)) {
            // The fan starts at this corner so that the quad is split along the same diagonal as the ground.
            polygons.push([1, 2, 3, 0].map(|index| [TOP[index]; 2]).into());
        }
        for polygon in polygons {
            let corners: Vec<u32> =
                polygon.iter().map(|&edge| self.add_vertex(cube, edge, Self::ground_normal)).collect();
            self.add_polygon(&corners);
        }
    }

    /// Adds a vertex where the wall crosses an edge. If both ends of the edge are the same corner, the vertex
    /// is at that corner.
    fn add_vertex(&mut self, cube: IVec3, edge: Edge, normal: fn(&Self, IVec3) -> Vec3) -> u32 {
        let [from, to] = edge.map(|end| cube + offset_of(end));
        // The clamp keeps the vertex off the corners, where triangles would have no area.
        let fraction = if from == to {
            0.0
        } else {
            (self.density(from) / (self.density(from) - self.density(to))).clamp(0.02, 0.98)
        };
        let offset = self.within.offset.as_ivec2() * self.steps_in_cell;
        let point = (from + IVec3::new(offset.x, 0, offset.y)).as_vec3() + (to - from).as_vec3() * fraction;
        let place = point.xz() / self.steps_in_cell as f32;
        let depth = point.y * self.step;
        let height = crate::math::lerp(self.height(from), self.height(to), fraction) - depth;
        let normal = normal(self, from).lerp(normal(self, to), fraction).normalize_or(Vec3::Y);
        self.carved.vertices.push(CaveVertex {
            place: place - self.within.offset.as_vec2(),
            position: self.within.position(place, height, self.ground.cell_size()),
            normal,
            depth,
        });
        self.carved.vertices.len() as u32 - 1
    }

    fn ground_normal(&self, point: IVec3) -> Vec3 {
        let rise = |axis: IVec3| self.height(point + axis) - self.height(point - axis);
        let run = 2.0 * self.ground.cell_size() / self.steps_in_cell as f32;
        Vec3::new(-rise(IVec3::X) / run, 1.0, -rise(IVec3::Z) / run)
    }

    /// The grid's layers slope with the ground, so the ground's slope is removed from the gradient.
    fn wall_normal(&self, point: IVec3) -> Vec3 {
        let fall = |axis: IVec3| self.density(point - axis) - self.density(point + axis);
        let across = Vec3::new(fall(IVec3::X), 0.0, fall(IVec3::Z)) * self.steps_in_cell as f32;
        across / self.ground.cell_size() - self.ground_normal(point) * fall(IVec3::Y) / self.step
    }
}
