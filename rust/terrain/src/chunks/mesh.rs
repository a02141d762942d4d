//! A chunk's vertices, each with the place and the normal that it has on the level above.

use glam::{DVec2, I64Vec2, USizeVec2, Vec2, Vec3};
use karst_base::{Cancelled, Progress, for_each_parallel, lock};

use super::{Layout, Tile};
use crate::caves::Carved;
use crate::erosion::shade;
use crate::heightfield::rim;
use crate::noise::Window;
use crate::raster::Workers;
use crate::surface::{pack_normal, pack_tangent};
use crate::{Heightfield, Landscape, Raster, Surface};

/// Row by row. A member that would lie beyond finite land is missing.
pub type Family = [Option<ChunkMesh>; 4];

pub struct ChunkMesh {
    /// Its `uvs` are [`Attributes`]. The first vertices are those of `heights`, row by row.
    pub surface: Surface<Vec<u8>>,
    pub heights: Raster,
    /// The land's cell that its positions are counted from, in the middle of it.
    pub centre: DVec2,
    pub bounds: (Vec3, Vec3),
}

/// Godot's UV, CUSTOM0 and CUSTOM1.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Attributes {
    pub uv: [f32; 2],
    /// How much higher it is on the level above.
    pub rise: f32,
    /// X and Z of its normal there.
    pub coarse_normal: [f32; 2],
    /// The chunk's level, or in a cave, minus the depth in metres.
    pub level: f32,
    /// River and silt, here and on the level above.
    pub erosion: [u8; 4],
}

/// The vertices that a chunk's square has on one level.
struct Sheet {
    size: USizeVec2,
    /// Of each column and each row, in metres from the middle.
    lines: [Vec<f32>; 2],
    /// With one more on every side.
    padded: Raster,
    /// The rise over a metre along X and along Z.
    slopes: Vec<Vec2>,
    erosion: Vec<[u8; 2]>,
}

impl Sheet {
    fn new(
        land: &Landscape,
        level: u32,
        [low, high]: [DVec2; 2],
        workers: Workers,
    ) -> Result<Self, Cancelled> {
        let (stride, cell_size) = (f64::from(1 << level), f64::from(land.cell_size()));
        let window = Window {
            first: (low / stride).as_i64vec2(),
            size: ((high - low) / stride).ceil().as_usizevec2() + 1,
        };
        let (size, stage) = (window.size, land.patch(level, window.grown(1), workers)?);
        let ([first, last], rim) = (land.limits(), f64::from(level == 0));
        let padded_lines = [0, 1].map(|axis| {
            let cell = |index: usize| {
                (low[axis] + (index as f64 - 1.0) * stride).clamp(first[axis] - rim, last[axis] + rim)
            };
            let line = |index| ((cell(index) - (low + high)[axis] / 2.0) * cell_size) as f32;
            (0..size[axis] + 2).map(line).collect::<Vec<_>>()
        });
        // Whole runs are taken as they are, so that neighbours get the same bits.
        let whole = 2.0 * (stride * cell_size) as f32;
        let run =
            |lines: &[f32]| Some(lines[2] - lines[0]).filter(|run| *run < 0.999 * whole).unwrap_or(whole);
        let [runs_x, runs_z] = [0, 1].map(|axis| padded_lines[axis].windows(3).map(run).collect::<Vec<_>>());
        let (padded, mut slopes) = (stage.heights, Vec::with_capacity(size.element_product()));
        for (z, run_z) in runs_z.iter().enumerate() {
            let (north, here, south) = (&padded.row(z)[1..], padded.row(z + 1), &padded.row(z + 2)[1..]);
            let cells = runs_x.iter().zip(here.windows(3)).zip(north.iter().zip(south));
            slopes.extend(cells.map(|((run_x, row), (north, south))| {
                Vec2::new((row[2] - row[0]) / run_x, (south - north) / run_z)
            }));
        }
        // Finite land has its erosion in a texture.
        let erosion = match stage.maps.filter(|_| land.world().is_some()) {
            Some(maps) => (1..=size.y)
                .flat_map(|z| maps.flow.row(z)[1..=size.x].iter().zip(&maps.sediment.row(z)[1..]))
                .map(|(&flow, &sediment)| shade(flow, sediment, (stride * cell_size) as f32, None))
                .collect(),
            None => vec![[0; 2]; size.element_product()],
        };
        let lines = [0, 1].map(|axis| padded_lines[axis][1..=size[axis]].to_vec());
        Ok(Self { size, lines, padded, slopes, erosion })
    }

    fn heights(&self) -> Raster {
        self.padded.without_rim()
    }
}

#[derive(Default)]
struct Vertices {
    positions: Vec<[f32; 3]>,
    frames: Vec<[u32; 2]>,
    attributes: Vec<Attributes>,
    triangles: Vec<[u32; 3]>,
}

impl Vertices {
    /// `uv` gives that of a column or row, by axis.
    fn of_ground(own: &Sheet, above: &Sheet, level: u32, uv: impl Fn(usize, f32) -> f32) -> Self {
        let (heights, coarse, is_top) = (own.heights(), above.heights(), std::ptr::eq(own, above));
        let leans: Vec<Vec2> =
            above.slopes.iter().map(|slope| -slope / (1.0 + slope.length_squared()).sqrt()).collect();
        // The two lines of the level above that each line lies between.
        let [columns, rows] = [0, 1].map(|axis| {
            let between = |index: usize| match index {
                _ if is_top => [index; 2],
                _ if index + 1 == own.size[axis] => [index.div_ceil(2); 2],
                _ => [index / 2, index.div_ceil(2)],
            };
            let lines = own.lines[axis].iter().enumerate();
            lines.map(|(index, &metres)| (between(index), uv(axis, metres))).collect::<Vec<_>>()
        });
        let room = own.slopes.len() + 2 * own.size.element_sum();
        let mut made = Self {
            positions: Vec::with_capacity(room),
            frames: Vec::with_capacity(room),
            attributes: Vec::with_capacity(room),
            triangles: Vec::with_capacity(2 * room),
        };
        made.frames.extend(
            own.slopes.iter().map(|slope| [pack_normal(-slope.x, 1.0, -slope.y), pack_tangent(1.0, slope.x)]),
        );
        for (z, &([near, far], v)) in rows.iter().enumerate() {
            let row = heights.row(z);
            made.positions.extend(own.lines[0].iter().zip(row).map(|(&x, &y)| [x, y, own.lines[1][z]]));
            let cells = columns.iter().zip(row).zip(&own.erosion[z * own.size.x..]);
            made.attributes.extend(cells.map(|((&([left, right], u), height), erosion)| {
                // The ends of the edge or the diagonal that it halves.
                let (a, b) = (near * above.size.x + right, far * above.size.x + left);
                let mean = |part: usize| above.erosion[a][part].midpoint(above.erosion[b][part]);
                Attributes {
                    uv: [u, v],
                    rise: 0.5 * (coarse.values[a] + coarse.values[b]) - height,
                    coarse_normal: (0.5 * (leans[a] + leans[b])).into(),
                    level: level as f32,
                    erosion: [erosion[0], erosion[1], mean(0), mean(1)],
                }
            }));
        }
        let width = own.size.x as u32;
        for first in (0..own.size.y as u32 - 1).map(|z| z * width) {
            let quad =
                |near: u32| [[near, near + 1, near + width], [near + 1, near + width + 1, near + width]];
            made.triangles.extend((first..first + width - 1).flat_map(quad));
        }
        made
    }

    /// Hangs a strip from the rim. It closes the gaps to a neighbour that has not met it, as under a material that does not slide.
    fn add_skirt(&mut self, size: USizeVec2, depth: f32, has_skirt: impl Fn([USizeVec2; 2]) -> bool) {
        let (around, first): (Vec<_>, _) = (rim(size).collect(), self.positions.len());
        let index = |at: USizeVec2| at.y * size.x + at.x;
        for (step, &from) in around.iter().enumerate() {
            let ([x, y, z], next) = (self.positions[index(from)], (step + 1) % around.len());
            self.positions.push([x, y - depth, z]);
            self.frames.push(self.frames[index(from)]);
            self.attributes.push(self.attributes[index(from)]);
            if has_skirt([from, around[next]]) {
                let [from, to, under_from, under_to] =
                    [index(from), index(around[next]), first + step, first + next].map(|index| index as u32);
                self.triangles.extend([[to, from, under_from], [to, under_from, under_to]]);
            }
        }
    }

    /// `ground` gives the attributes of the ground above a place.
    fn add_caves(&mut self, caves: &Carved, ground: impl Fn(&Self, Vec2) -> Attributes) {
        let first = self.positions.len() as u32;
        self.triangles.extend(caves.triangles.iter().map(|triangle| triangle.map(|index| first + index)));
        for vertex in &caves.vertices {
            let (Vec3 { x, y, z }, ground) = (vertex.normal, ground(self, vertex.place));
            self.positions.push(vertex.position.into());
            self.frames.push([pack_normal(x, y, z), pack_tangent(y.abs() + 1e-6, -x * y.signum())]);
            // The level above has no caves, so they close by rising to just under its ground.
            self.attributes.push(Attributes {
                rise: ground.rise + 0.98 * vertex.depth,
                level: -vertex.depth,
                ..ground
            });
        }
    }

    /// Those of the first `size` vertices, blended on their triangles.
    fn ground_at(&self, size: USizeVec2, place: Vec2) -> Attributes {
        let quad = place.as_usizevec2().min(size - 2);
        let Vec2 { x, y } = place - quad.as_vec2();
        let beyond = (x + y - 1.0).max(0.0);
        let weights = [(1.0 - x - y).max(0.0), x - beyond, y - beyond, beyond];
        let corners =
            [0, 1, size.x, size.x + 1].map(|step| &self.attributes[quad.y * size.x + quad.x + step]);
        let blend = |of: &dyn Fn(&Attributes) -> f32| {
            corners.iter().zip(weights).map(|(at, weight)| of(at) * weight).sum::<f32>()
        };
        Attributes {
            uv: [0, 1].map(|part| blend(&|at| at.uv[part])),
            rise: blend(&|at| at.rise),
            coarse_normal: [0, 1].map(|part| blend(&|at| at.coarse_normal[part])),
            level: 0.0,
            erosion: [0, 1, 2, 3].map(|part| (blend(&|at| at.erosion[part].into()) + 0.5) as u8),
        }
    }

    fn into_surface(self) -> Surface<Vec<u8>> {
        let indices = self.triangles.as_flattened();
        let short = |indices: &[u32]| indices.iter().map(|&index| index as u16).collect::<Vec<_>>();
        Surface {
            vertex_count: self.positions.len(),
            index_count: indices.len(),
            vertices: [bytemuck::cast_slice(&self.positions), bytemuck::cast_slice::<_, u8>(&self.frames)]
                .concat(),
            uvs: bytemuck::cast_slice(&self.attributes).to_vec(),
            indices: match self.positions.len() <= 1 << 16 {
                true => bytemuck::cast_slice(&short(indices)).to_vec(),
                false => bytemuck::cast_slice(indices).to_vec(),
            },
        }
    }
}

/// The caves of a terrain that is one mesh. Its `uvs` are [`Attributes`].
pub fn cave_surface(caves: &Carved, ground: &Heightfield) -> Surface<Vec<u8>> {
    let (mut vertices, quads) = (Vertices::default(), (ground.size() - 1).as_vec2());
    vertices.add_caves(caves, |_, place| Attributes { uv: (place / quads).into(), ..Attributes::default() });
    vertices.into_surface()
}

impl Landscape {
    fn chunk(&self, layout: &Layout, tile: Tile, workers: Workers) -> Result<ChunkMesh, Cancelled> {
        let ([low, high], cell_size) = (layout.corners(tile), f64::from(self.cell_size()));
        let sheet = |level| Sheet::new(self, level, [low, high], workers);
        let (own, above) =
            (sheet(tile.level)?, (tile.level < layout.top).then(|| sheet(tile.level + 1)).transpose()?);
        let (centre, span) = ((low + high) / 2.0, 2.0 * self.field.half_cells());
        // On endless land it repeats, and is kept near zero so that it keeps its digits.
        let first_uv =
            if self.world().is_some() { low / span + 0.5 - (low / span + 0.5).floor() } else { low / span };
        let uv = |axis: usize, metres: f32| {
            (first_uv[axis] + (f64::from(metres) / cell_size + (centre - low)[axis]) / span[axis]) as f32
        };
        let mut vertices = Vertices::of_ground(&own, above.as_ref().unwrap_or(&own), tile.level, uv);
        let (heights, mut caves) = (own.heights(), Carved::default());
        if tile.level == 0 && self.has_caves() {
            let ground = Heightfield::from_padded(own.size, self.cell_size(), own.padded.values.clone());
            caves = self.carve(&ground, low.as_i64vec2(), false, workers)?;
            for quad in &caves.open {
                vertices.triangles[2 * (quad.y * (own.size.x - 1) + quad.x)..][..2].fill([0; 3]);
            }
            vertices.triangles.retain(|triangle| *triangle != [0; 3]);
        }
        let ((lowest, highest), stride) = (heights.range(), f64::from(1 << tile.level));
        let slide = vertices
            .attributes
            .iter()
            .fold(0.0, |most, at| if at.rise.abs() > most { at.rise.abs() } else { most });
        let depth = 2.0 * slide + 0.5 * (highest - lowest) + (stride * cell_size) as f32;
        vertices.add_skirt(own.size, depth, |ends| {
            let [from, to] = ends.map(|at| (low + at.as_dvec2() * stride).min(high));
            let is_at_edge = layout.limits.iter().any(|edge| (from.cmpeq(*edge) & to.cmpeq(*edge)).any());
            !is_at_edge && !caves.hollow_rim.contains(&ends[0].min(ends[1]).min(own.size - 2))
        });
        vertices.add_caves(&caves, |vertices, place| vertices.ground_at(own.size, place));
        let floor = caves.vertices.iter().fold(lowest - depth, |floor, vertex| floor.min(vertex.position.y));
        let half = ((high - low) / 2.0 * cell_size).as_vec2();
        let bounds = (Vec3::new(-half.x, floor - slide, -half.y), Vec3::new(half.x, highest + slide, half.y));
        Ok(ChunkMesh { surface: vertices.into_surface(), heights, centre, bounds })
    }

    pub fn family(&self, layout: &Layout, family: Tile, progress: &Progress) -> Result<Family, Cancelled> {
        let mut members = Family::default();
        for (member, tile) in
            members.iter_mut().zip(family.children()).filter(|(_, tile)| layout.has_land(*tile))
        {
            *member = Some(self.chunk(layout, tile, Workers { threads: 1, progress })?);
        }
        Ok(members)
    }

    /// Does `make` for many tiles on all threads. Each reads the land of its square on the level that `level_of` gives.
    pub fn for_tiles<T: Send>(
        &self,
        layout: &Layout,
        tiles: &[Tile],
        level_of: impl Fn(Tile) -> u32,
        progress: &Progress,
        make: impl Fn(Tile, &Progress) -> Result<T, Cancelled> + Sync,
    ) -> Result<Vec<(Tile, T)>, Cancelled> {
        let (quiet, made) = (progress.silenced(), std::sync::Mutex::new(Vec::new()));
        let mut tiles = tiles.to_vec();
        tiles.sort_by_key(|tile| (std::cmp::Reverse(tile.level), tile.place.y, tile.place.x));
        // So few at a time that the land worked out for them is still kept when their turn comes.
        for batch in tiles.chunk_by(|a, b| a.level == b.level).flat_map(|level| level.chunks(16)) {
            if let Some(world) = self.world() {
                let level = level_of(batch[0]);
                let window = |&tile: &Tile| {
                    let [low, high]: [I64Vec2; 2] =
                        layout.corners(tile).map(|corner| corner.as_i64vec2() >> level);
                    Window { first: low, size: (high - low).as_usizevec2() + 1 }.grown(1)
                };
                world.prepare(
                    level,
                    batch.iter().map(window),
                    Workers { threads: self.threads, progress: &quiet },
                )?;
            }
            for_each_parallel(self.threads, batch.iter(), |&tile| {
                let result = make(tile, &quiet)?;
                lock(&made).push((tile, result));
                progress.advance(1)
            })?;
        }
        Ok(std::mem::take(&mut lock(&made)))
    }
}
