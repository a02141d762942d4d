//! Edits as bytes, for a file or a peer. `docs/edits.md` describes the format.

use std::io::{self, Read, Write};
use std::sync::Arc;

use flate2::Compression;
use flate2::read::ZlibDecoder;
use flate2::write::ZlibEncoder;
use glam::Vec2;
use karst_base::SettingError;

use super::instances::MAX_IN_TILE;
use super::tile::{AREA, EditTile, InstanceEdit, SIDE, TileKey};
use super::{Edits, MAX_TILES, PaintKind};
use crate::cover::{MAX_BIOMES, MAX_SURFACES};
use crate::layers::MAX_HEIGHT;

const MAGIC: &[u8; 8] = b"KarstEdt";
/// Version 2 added paint. Edits without any are still written as version 1, which every release reads.
const VERSION: u32 = 2;
const HEADER_BYTES: usize = MAGIC.len() + 12;
const HAS_HEIGHTS: u8 = 1;
const HAS_HOLES: u8 = 2;
const HAS_PAINT: u8 = 4;
const IS_ADDED: u8 = 1;
const IS_REMOVED: u8 = 2;
/// No land has a tile this far out.
const FARTHEST_TILE: i64 = 1 << 32;
/// No stream is unpacked to more than this.
const MAX_UNPACKED_BYTES: u64 = 1 << 30;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum EditsFileError {
    #[error("it holds no terrain edits")]
    NoEdits,
    #[error("it has format version {0}, and this release of Karst reads only up to {VERSION}")]
    NewerVersion(u32),
    #[error("it is damaged or cut short")]
    Damaged,
    #[error(transparent)]
    DoesNotFit(#[from] SettingError),
}

type Tiles = Vec<(TileKey, Arc<EditTile>)>;

impl Edits {
    pub fn to_bytes(&self) -> Vec<u8> {
        self.encode(|entry| !entry.tile.is_empty())
    }

    /// Returns each tile that has changed after a revision, whole.
    pub fn changes_since(&self, revision: u64) -> Vec<u8> {
        self.encode(|entry| entry.revision > revision)
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, EditsFileError> {
        let mut edits = Self::default();
        edits.apply_changes(bytes).map(|()| edits)
    }

    /// Reads edits that lie anywhere within some bytes, as they do in an uncompressed resource file.
    pub fn find_in(bytes: &[u8]) -> Result<Self, EditsFileError> {
        let start = bytes.windows(MAGIC.len()).position(|window| window == MAGIC);
        Self::from_bytes(&bytes[start.ok_or(EditsFileError::NoEdits)?..])
    }

    pub fn apply_changes(&mut self, bytes: &[u8]) -> Result<(), EditsFileError> {
        let (cell_size, tiles) = decode(bytes)?;
        if !tiles.is_empty() && self.check_cell_size(cell_size).is_err() {
            let cause = format!("they were made for a cell_size of {cell_size}, not {}", self.cell_size);
            return Err(SettingError(cause).into());
        }
        Ok(self.commit(tiles, cell_size, None)?)
    }

    fn encode(&self, is_wanted: impl Fn(&super::Entry) -> bool) -> Vec<u8> {
        let tiles: Vec<_> = self.tiles.iter().filter(|(_, entry)| is_wanted(entry)).collect();
        let version = if tiles.iter().any(|(_, entry)| entry.tile.has_paint()) { VERSION } else { 1 };
        let mut stream = ZlibEncoder::new(Vec::new(), Compression::new(2));
        let mut write = |bytes: &[u8]| stream.write_all(bytes).expect("memory takes any write");
        write(&self.cell_size.to_le_bytes());
        write(&(tiles.len() as u32).to_le_bytes());
        tiles.into_iter().for_each(|(&key, entry)| write(&tile_bytes(key, &entry.tile)));
        let body = stream.finish().expect("memory takes any write");
        let numbers = [version, body.len() as u32, crc32fast::hash(&body)].map(u32::to_le_bytes);
        [MAGIC, numbers.as_flattened(), &body].concat()
    }
}

fn tile_bytes(key: TileKey, tile: &EditTile) -> Vec<u8> {
    let mut bytes = key.map(i64::to_le_bytes).concat();
    let parts =
        [(tile.heights.is_some(), HAS_HEIGHTS), (tile.has_holes(), HAS_HOLES), (tile.has_paint(), HAS_PAINT)];
    bytes.push(parts.into_iter().map(|(is_present, flag)| u8::from(is_present) * flag).sum());
    if let Some(heights) = &tile.heights {
        // The first bytes of all heights come first, and so on, since like bytes pack better together.
        bytes.extend((0..4).flat_map(|byte| heights.iter().map(move |height| height.to_le_bytes()[byte])));
    }
    if tile.has_holes() {
        bytes.extend(tile.holes.map(u32::to_le_bytes).as_flattened());
    }
    for paint in tile.paint.iter().filter(|_| tile.has_paint()) {
        bytes.push(paint.0.len() as u8);
        for (&index, coverage) in &paint.0 {
            bytes.push(index);
            bytes.extend(coverage.iter());
        }
    }
    bytes.extend((tile.instances.len() as u32).to_le_bytes());
    for edit in &tile.instances {
        bytes.extend([edit.scatter, edit.id].map(u64::to_le_bytes).as_flattened());
        bytes.push((u8::from(edit.added_at.is_some()) * IS_ADDED) | (u8::from(edit.is_removed) * IS_REMOVED));
        bytes.extend(edit.added_at.iter().flat_map(Vec2::to_array).flat_map(f32::to_le_bytes));
    }
    bytes
}

fn decode(bytes: &[u8]) -> Result<(f32, Tiles), EditsFileError> {
    if !bytes.starts_with(MAGIC) {
        return Err(EditsFileError::NoEdits);
    }
    let (numbers, _) = bytes.get(MAGIC.len()..HEADER_BYTES).ok_or(EditsFileError::Damaged)?.as_chunks();
    let [version, length, checksum] = [0, 1, 2].map(|index| u32::from_le_bytes(numbers[index]));
    if version > VERSION {
        return Err(EditsFileError::NewerVersion(version));
    }
    let body = bytes[HEADER_BYTES..].get(..length as usize);
    let body = body
        .filter(|body| version > 0 && crc32fast::hash(body) == checksum)
        .ok_or(EditsFileError::Damaged)?;
    read_tiles(&mut ZlibDecoder::new(body).take(MAX_UNPACKED_BYTES)).map_err(|_| EditsFileError::Damaged)
}

fn read<const N: usize>(stream: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    stream.read_exact(&mut bytes).map(|()| bytes)
}

fn require(is_valid: bool) -> io::Result<()> {
    is_valid.then_some(()).ok_or_else(|| io::ErrorKind::InvalidData.into())
}

fn read_tiles(stream: &mut impl Read) -> io::Result<(f32, Tiles)> {
    let cell_size = f32::from_le_bytes(read(stream)?);
    let count = u32::from_le_bytes(read(stream)?) as usize;
    // Changes also list the tiles that have been emptied.
    require(count <= 4 * MAX_TILES && (count == 0 || cell_size > 0.0 && cell_size.is_finite()))?;
    let mut tiles = Tiles::new();
    for _ in 0..count {
        let key = [i64::from_le_bytes(read(stream)?), i64::from_le_bytes(read(stream)?)];
        require(key.iter().all(|part| (-FARTHEST_TILE..FARTHEST_TILE).contains(part)))?;
        require(tiles.last().is_none_or(|(last, _)| *last < key))?;
        tiles.push((key, Arc::new(read_tile(stream)?)));
    }
    Ok((cell_size, tiles))
}

fn read_tile(stream: &mut impl Read) -> io::Result<EditTile> {
    let mut tile = EditTile::default();
    let [parts] = read(stream)?;
    if parts & HAS_HEIGHTS != 0 {
        let planes: [u8; 4 * AREA] = read(stream)?;
        let height = |index| f32::from_le_bytes([0, 1, 2, 3].map(|byte| planes[byte * AREA + index]));
        let heights = tile.heights.insert(Box::new(std::array::from_fn(height)));
        require(heights.iter().all(|height| height.abs() <= MAX_HEIGHT))?;
    }
    if parts & HAS_HOLES != 0 {
        for row in &mut tile.holes {
            *row = u32::from_le_bytes(read(stream)?);
        }
    }
    for kind in PaintKind::ALL.into_iter().filter(|_| parts & HAS_PAINT != 0) {
        let [count] = read(stream)?;
        for _ in 0..count {
            let [index] = read(stream)?;
            require(usize::from(index) < MAX_SURFACES.max(MAX_BIOMES))?;
            tile.paint[kind as usize].0.insert(index, Arc::new(read(stream)?));
        }
    }
    let count = u32::from_le_bytes(read(stream)?) as usize;
    require(count <= MAX_IN_TILE)?;
    for _ in 0..count {
        let scatter = u64::from_le_bytes(read(stream)?);
        let id = u64::from_le_bytes(read(stream)?);
        let [flags] = read(stream)?;
        let mut added_at = None;
        if flags & IS_ADDED != 0 {
            let at = Vec2::new(f32::from_le_bytes(read(stream)?), f32::from_le_bytes(read(stream)?));
            require(at.cmpge(Vec2::ZERO).all() && at.cmplt(Vec2::splat(SIDE as f32)).all())?;
            added_at = Some(at);
        }
        require(tile.instances.last().is_none_or(|last| (last.scatter, last.id) < (scatter, id)))?;
        tile.instances.push(InstanceEdit { scatter, id, added_at, is_removed: flags & IS_REMOVED != 0 });
    }
    Ok(tile)
}
