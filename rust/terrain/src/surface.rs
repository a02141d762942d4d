//! Writes a height field into vertex and index buffers for the graphics card.
//!
//! The layout is that of Godot's mesh format 2, so the engine has nothing left to convert.

use glam::{USizeVec2, Vec2};
use karst_base::{Cancelled, Progress, for_each_parallel};
use multiversion::multiversion;
use rustc_hash::FxHashSet;

use crate::{Heightfield, LandPiece};

/// A thread takes this many rows at a time.
const BAND: usize = 32;

/// A buffer to generate into, so that results can be written straight into the caller's own memory. The bytes
/// must be aligned for 32-bit numbers, as those of any allocator are.
pub trait ByteBuffer {
    fn with_len(len: usize) -> Self;
    fn bytes_mut(&mut self) -> &mut [u8];
}

impl ByteBuffer for Vec<u8> {
    fn with_len(len: usize) -> Self {
        vec![0; len]
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        self
    }
}

pub struct Surface<B> {
    pub vertex_count: usize,
    pub index_count: usize,
    /// All positions as three floats, then each vertex's normal and tangent as two pairs of 16-bit
    /// octahedral coordinates.
    pub vertices: B,
    /// Each vertex has two floats, from 0 to 1 across the terrain.
    pub uvs: B,
    /// The triangles are clockwise. An index has 16 bits for up to 65,536 vertices, and 32 bits above that.
    pub indices: B,
}

/// The parts of the buffers that belong to some rows of vertices.
struct Band<'a> {
    first_row: usize,
    positions: &'a mut [[f32; 3]],
    frames: &'a mut [[u32; 2]],
    uvs: &'a mut [[f32; 2]],
}

impl<B: ByteBuffer> Surface<B> {
    /// Counts a unit of progress for each row. The `open` quads get degenerate triangles.
    pub fn build(
        field: &Heightfield,
        open: &[USizeVec2],
        threads: usize,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let width = field.size().x;
        let vertex_count = field.size().element_product();
        let index_count = (field.size() - 1).element_product() * 6;
        let short_indices = vertex_count <= 1 << 16;
        let mut surface = Self {
            vertex_count,
            index_count,
            vertices: B::with_len(vertex_count * 20),
            uvs: B::with_len(vertex_count * 8),
            indices: B::with_len(index_count * if short_indices { 2 } else { 4 }),
        };

        let (positions, frames) = surface.vertices.bytes_mut().split_at_mut(vertex_count * 12);
        let bands = (bytemuck::cast_slice_mut(positions).chunks_mut(width * BAND))
            .zip(bytemuck::cast_slice_mut(frames).chunks_mut(width * BAND))
            .zip(bytemuck::cast_slice_mut(surface.uvs.bytes_mut()).chunks_mut(width * BAND));
        for_each_parallel(threads, bands.enumerate(), |(index, ((positions, frames), uvs))| {
            let rows = uvs.len() / width;
            write_vertices(
                field,
                field.half_cells().as_vec2(),
                Band { first_row: index * BAND, positions, frames, uvs },
            );
            progress.advance(rows as u64)
        })?;

        if short_indices {
            write_indices(surface.indices.bytes_mut(), width, threads, progress, |index| index as u16)?;
        } else {
            write_indices(surface.indices.bytes_mut(), width, threads, progress, |index| index)?;
        }
        let quad_bytes = if short_indices { 12 } else { 24 };
        for quad in open {
            surface.indices.bytes_mut()[(quad.y * (width - 1) + quad.x) * quad_bytes..][..quad_bytes].fill(0);
        }
        Ok(surface)
    }
}

/// The parts of a whole surface's buffers that a change of the land within a rectangle replaces.
pub struct SurfacePatch {
    /// Each is an offset into the vertex buffer, and the bytes for it.
    pub vertices: Vec<(usize, Vec<u8>)>,
    pub indices: Vec<(usize, Vec<u8>)>,
}

impl SurfacePatch {
    /// `piece` has the new ground, and begins at the vertex `first` of a surface with `size` vertices.
    pub fn new(piece: &LandPiece, first: USizeVec2, size: USizeVec2, with_indices: bool) -> Self {
        let field = &piece.field;
        let width = field.size().x;
        let count = field.size().element_product();
        let mut positions = vec![[0.0; 3]; count];
        let mut frames = vec![[0; 2]; count];
        let uvs = &mut vec![[0.0; 2]; count];
        let middle = (size - 1).as_vec2() / 2.0 - first.as_vec2();
        write_vertices(
            field,
            middle,
            Band { first_row: 0, positions: &mut positions, frames: &mut frames, uvs },
        );
        let mut patch = Self { vertices: Vec::new(), indices: Vec::new() };
        for (z, (positions, frames)) in (first.y..).zip(positions.chunks(width).zip(frames.chunks(width))) {
            let start = z * size.x + first.x;
            patch.vertices.push((start * 12, bytemuck::cast_slice(positions).to_vec()));
            patch
                .vertices
                .push((size.element_product() * 12 + start * 8, bytemuck::cast_slice(frames).to_vec()));
        }
        let open: FxHashSet<_> = piece.caves.open.iter().copied().collect();
        let index_bytes = if size.element_product() <= 1 << 16 { 2 } else { 4 };
        for z in (0..field.size().y - 1).filter(|_| with_indices) {
            let quad = |x| {
                let near = ((first.y + z) * size.x + first.x + x) as u32;
                if open.contains(&USizeVec2::new(x, z)) { [0; 6] } else { quad_indices(near, size.x) }
            };
            let bytes = (0..width - 1)
                .flat_map(quad)
                .flat_map(|index| index.to_le_bytes().into_iter().take(index_bytes));
            patch.indices.push((((first.y + z) * (size.x - 1) + first.x) * 6 * index_bytes, bytes.collect()));
        }
        patch
    }
}

#[inline(always)]
fn quad_indices(near: u32, width: usize) -> [u32; 6] {
    let far = near + width as u32;
    [near, near + 1, far, near + 1, far + 1, far]
}

impl<B> Surface<B> {
    pub fn map<C>(self, convert: impl Fn(B) -> C) -> Surface<C> {
        Surface {
            vertex_count: self.vertex_count,
            index_count: self.index_count,
            vertices: convert(self.vertices),
            uvs: convert(self.uvs),
            indices: convert(self.indices),
        }
    }
}

fn write_indices<I: bytemuck::Pod + Send>(
    bytes: &mut [u8],
    width: usize,
    threads: usize,
    progress: &Progress,
    narrow: impl Fn(u32) -> I + Sync,
) -> Result<(), Cancelled> {
    let quads: &mut [[I; 6]] = bytemuck::cast_slice_mut(bytes);
    for_each_parallel(threads, quads.chunks_mut((width - 1) * BAND).enumerate(), |(index, band)| {
        for (z, row) in (index * BAND..).zip(band.chunks_exact_mut(width - 1)) {
            for (near, quad) in ((z * width) as u32..).zip(row) {
                *quad = quad_indices(near, width).map(&narrow);
            }
        }
        progress.check()
    })
}

/// Positions are counted from the vertex `half`.
#[multiversion(targets("x86_64+avx2"))]
fn write_vertices(field: &Heightfield, half: Vec2, band: Band) {
    let width = field.size().x;
    let cell_size = field.cell_size();
    let last = (field.size() - 1).as_vec2();
    for (index, frames) in band.frames.chunks_exact_mut(width).enumerate() {
        let z = band.first_row + index;
        let row = field.padded_row(z + 1);
        let west = &row[..width];
        let here = &row[1..=width];
        let east = &row[2..width + 2];
        let north = &field.padded_row(z)[1..=width];
        let south = &field.padded_row(z + 2)[1..=width];
        for x in 0..width {
            let rise_x = east[x] - west[x];
            let rise_z = south[x] - north[x];
            let run = 2.0 * cell_size;
            frames[x] = [pack_normal(-rise_x, run, -rise_z), pack_tangent(run, rise_x)];
        }
        let positions = &mut band.positions[index * width..][..width];
        let uvs = &mut band.uvs[index * width..][..width];
        for x in 0..width {
            let column = x as i32 as f32;
            positions[x] = [(column - half.x) * cell_size, here[x], (z as f32 - half.y) * cell_size];
            uvs[x] = [column / last.x, z as f32 / last.y];
        }
    }
}

/// Packs two numbers from 0 to 1 into 16 bits each.
#[inline(always)]
fn pack_pair(low: f32, high: f32) -> u32 {
    // Adding 2²³ leaves the rounded number in the low bits, which vectorises better than a cast.
    let bits = |unit: f32| (unit * 65_535.0 + 8_388_608.0).to_bits() & 0xFFFF;
    bits(low) | bits(high) << 16
}

#[inline(always)]
pub(crate) fn pack_normal(x: f32, y: f32, z: f32) -> u32 {
    let scale = 1.0 / (x.abs() + y.abs() + z.abs());
    let x = x * scale;
    let y = y * scale;
    let (u, v) = if z >= 0.0 { (x, y) } else { ((1.0 - y.abs()).copysign(x), (1.0 - x.abs()).copysign(y)) };
    pack_pair(u * 0.5 + 0.5, v * 0.5 + 0.5)
}

/// The tangent must point along +X and have no Z. A second number in the upper half of its range means a
/// positive binormal.
#[inline(always)]
pub(crate) fn pack_tangent(x: f32, y: f32) -> u32 {
    let scale = 1.0 / (x + y.abs());
    pack_pair(x * scale * 0.5 + 0.5, y * scale * 0.25 + 0.75)
}
