//! A chunk's vertices, each with the place and the normal that it has on the level above.

use glam::{DVec2, USizeVec2, Vec2, Vec3, Vec4};
use karst_base::{Cancelled, Progress};
use multiversion::multiversion;

use super::grid::ChunkGrid;
use super::indices::{Indices, indices, packed};
use super::{MeshBuffer, Tile, TileLayout};
use crate::caves::CaveMesh;
use crate::heightfield::rim;
use crate::noise::Window;
use crate::raster::Workers;
use crate::surface::{pack_normal, pack_tangent};
use crate::{Heightfield, Landscape, Raster, Surface};

/// Four sibling chunks, row by row. One that would lie beyond finite land is missing.
pub type Family = [Option<ChunkMesh>; 4];

pub struct ChunkMesh {
    /// Its `uvs` are [`Attributes`]. The first vertices are those of `heights`, row by row.
    pub surface: Surface<MeshBuffer>,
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
    /// X and Z of its normal on the level above.
    pub coarse_normal: [f32; 2],
    /// The chunk's level, or in a cave, minus the depth in metres.
    pub level: f32,
    /// How much river and silt it has, here and on the level above.
    pub erosion: [u8; 4],
}

#[multiversion(targets("x86_64+avx2"))]
fn pack_frames(slopes: &[Vec2], frames: &mut [[u32; 2]]) {
    for (frame, slope) in frames.iter_mut().zip(slopes) {
        *frame = [pack_normal(-slope.x, 1.0, -slope.y), pack_tangent(1.0, slope.x)];
    }
}

#[derive(Default)]
struct Vertices {
    positions: Vec<[f32; 3]>,
    frames: Vec<[u32; 2]>,
    attributes: Vec<Attributes>,
}

impl Vertices {
    /// `uv` takes an axis and the position of a column or row.
    fn of_ground(
        own: &ChunkGrid,
        heights: &Raster,
        above: &ChunkGrid,
        level: u32,
        uv: impl Fn(usize, f32) -> f32,
    ) -> Self {
        let coarse = above.heights();
        let is_top = std::ptr::eq(own, above);
        // The values are halved, so that two of them add up to their mean.
        let half = |((slope, height), erosion): ((&Vec2, &f32), &[u8; 2])| {
            let lean = -slope / (1.0 + slope.length_squared()).sqrt();
            (0.5 * Vec4::new(*height, lean.x, lean.y, 0.0), u16::from_ne_bytes(erosion.map(|part| part / 2)))
        };
        let halves: Vec<_> = above.slopes.iter().zip(&coarse.values).zip(&above.erosion).map(half).collect();
        // Each line lies between two lines of the level above.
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
        let mut vertices = Self {
            // The frames will follow them.
            positions: Vec::with_capacity(room * 5 / 3 + 1),
            frames: Vec::with_capacity(room),
            attributes: Vec::with_capacity(room),
        };
        vertices.frames.resize(own.slopes.len(), [0; 2]);
        pack_frames(&own.slopes, &mut vertices.frames);
        for (z, &([near, far], v)) in rows.iter().enumerate() {
            let (row, [near, far]) = (heights.row(z), [near, far].map(|row| &halves[row * above.size.x..]));
            vertices.positions.extend(own.lines[0].iter().zip(row).map(|(&x, &y)| [x, y, own.lines[1][z]]));
            let cells = columns.iter().zip(row).zip(&own.erosion[z * own.size.x..]);
            vertices.attributes.extend(cells.map(|((&([left, right], u), height), erosion)| {
                // These are the ends of the edge or the diagonal that the vertex halves.
                let a = near[right];
                let b = far[left];
                let mean = a.0 + b.0;
                let [river, silt] = (a.1 + b.1).to_ne_bytes();
                Attributes {
                    uv: [u, v],
                    rise: mean.x - height,
                    coarse_normal: [mean.y, mean.z],
                    level: level as f32,
                    erosion: [erosion[0], erosion[1], river, silt],
                }
            }));
        }
        vertices
    }

    /// `ground` gives the attributes of the ground above a place.
    fn add_caves(&mut self, caves: &CaveMesh, ground: impl Fn(&Self, Vec2) -> Attributes) {
        for vertex in &caves.vertices {
            let Vec3 { x, y, z } = vertex.normal;
            let ground = ground(self, vertex.place);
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

    /// Interpolates the attributes of the ground's vertices on their triangles.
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

    /// Hangs a copy of the rim under it.
    fn add_skirt(&mut self, size: USizeVec2, depth: f32) {
        for index in rim(size).map(|at| at.y * size.x + at.x) {
            let [x, y, z] = self.positions[index];
            self.positions.push([x, y - depth, z]);
            self.frames.push(self.frames[index]);
            self.attributes.push(self.attributes[index]);
        }
    }

    fn into_surface(self, (indices, index_count): Indices) -> Surface<MeshBuffer> {
        let vertex_count = self.positions.len();
        let mut vertices = bytemuck::cast_vec(self.positions);
        vertices.extend_from_slice(self.frames.as_flattened());
        Surface {
            vertex_count,
            index_count,
            vertices: vertices.into(),
            uvs: bytemuck::cast_vec(self.attributes).into(),
            indices,
        }
    }
}

/// Makes the surface for the caves of a terrain that is one mesh. Its `uvs` are [`Attributes`].
pub fn cave_surface(caves: &CaveMesh, ground: &Heightfield) -> Surface<MeshBuffer> {
    let mut vertices = Vertices::default();
    let quads = (ground.size() - 1).as_vec2();
    vertices.add_caves(caves, |_, place| Attributes { uv: (place / quads).into(), ..Attributes::default() });
    vertices.into_surface(packed(caves.triangles.clone(), caves.vertices.len()))
}

fn chunk(
    land: &Landscape,
    layout: &TileLayout,
    tile: Tile,
    workers: Workers,
) -> Result<ChunkMesh, Cancelled> {
    let [low, high] = layout.corners(tile);
    let cell_size = f64::from(land.cell_size());
    let grid = |level| ChunkGrid::new(land, level, [low, high], workers);
    let own = grid(tile.level)?;
    let above = (tile.level < layout.top).then(|| grid(tile.level + 1)).transpose()?;
    let centre = (low + high) / 2.0;
    let span = 2.0 * land.layers_field.half_cells();
    // Beyond the home square the UV repeats. It is kept near zero, so that it keeps its digits.
    let first_uv = low / span + (0.5 - land.extent().home_centre / span);
    let first_uv = first_uv - first_uv.floor();
    let uv = |axis: usize, metres: f32| {
        (first_uv[axis] + (f64::from(metres) / cell_size + (centre - low)[axis]) / span[axis]) as f32
    };
    let heights = own.heights();
    let mut caves = CaveMesh::default();
    let mut vertices = Vertices::of_ground(&own, &heights, above.as_ref().unwrap_or(&own), tile.level, uv);
    if tile.level == 0 && land.has_caves() {
        let ground = Heightfield::from_padded(own.padded.clone(), land.cell_size());
        caves = land.carve(&ground, low.as_i64vec2(), false, workers)?;
    } else {
        let window = Window { first: low.as_i64vec2() >> tile.level, size: own.size };
        caves = caves.with_holes(land.sampler.holes(tile.level, window), own.size);
    }
    let (lowest, highest) = heights.range();
    let stride = f64::from(1 << tile.level);
    // Numbers that are not negative sort as their bits do, which is quicker.
    let slide =
        f32::from_bits(vertices.attributes.iter().map(|at| at.rise.abs().to_bits()).max().unwrap_or(0));
    let depth = 2.0 * slide + 0.5 * (highest - lowest) + (stride * cell_size) as f32;
    vertices.add_skirt(own.size, depth);
    let is_at_edge = [low.cmpeq(layout.limits[0]), high.cmpeq(layout.limits[1])];
    vertices.add_caves(&caves, |vertices, place| vertices.ground_at(own.size, place));
    let floor = caves.vertices.iter().fold(lowest - depth, |floor, vertex| floor.min(vertex.position.y));
    let half = ((high - low) / 2.0 * cell_size).as_vec2();
    let bounds = (Vec3::new(-half.x, floor - slide, -half.y), Vec3::new(half.x, highest + slide, half.y));
    Ok(ChunkMesh {
        surface: vertices.into_surface(indices(own.size, is_at_edge, &caves)),
        heights,
        centre,
        bounds,
    })
}

/// Meshes the four chunks that fill a tile of the level above them.
pub fn mesh_family(
    land: &Landscape,
    layout: &TileLayout,
    family: Tile,
    progress: &Progress,
) -> Result<Family, Cancelled> {
    let mut members = Family::default();
    for (member, tile) in members.iter_mut().zip(family.children()).filter(|(_, tile)| layout.has_land(*tile))
    {
        *member = Some(chunk(land, layout, tile, Workers { threads: 1, progress })?);
    }
    Ok(members)
}
