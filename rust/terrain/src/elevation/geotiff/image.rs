//! One image of a TIFF file, read block by block.
//!
//! The `tiff` crate reads the tags, but not the blocks. It refuses masks, palettes and odd bit depths, misreads blocks
//! that are left out, inverts heights that are marked white-is-zero, and needs a C compiler for ZSTD.

use std::io::Read;

use glam::USizeVec2;
use tiff::decoder::ChunkType;
use tiff::tags::Tag;

use super::TiffDecoder;
use super::sample_layout::SampleLayout;
use crate::elevation::{ElevationError, MAX_SAMPLES, check_size, damaged, reject, unsupported};

/// The limit on the size of one decompressed block.
const MAX_BLOCK_BYTES: u64 = 8 * MAX_SAMPLES;

#[derive(Clone, Copy)]
enum Compression {
    None,
    Lzw,
    Deflate,
    PackBits,
    Zstd,
}

pub struct Image<'a> {
    pub size: USizeVec2,
    pub bands: usize,
    pub alpha_band: Option<usize>,
    pub layout: SampleLayout,
    /// Whether each band has blocks of its own.
    is_planar: bool,
    /// A block is a tile or a strip.
    block_size: USizeVec2,
    /// A block that the file leaves out is empty.
    blocks: Vec<&'a [u8]>,
    compression: Compression,
}

impl<'a> Image<'a> {
    /// Opens the file's current image. Every possible check is made before memory is allocated for samples.
    pub fn read(file: &mut TiffDecoder, bytes: &'a [u8], name: &str) -> Result<Self, ElevationError> {
        let (width, height) = file.dimensions().map_err(damaged("TIFF"))?;
        let size = check_size(width.into(), height.into())?;
        let bands = file.get_tag_unsigned(Tag::SamplesPerPixel).unwrap_or(1_usize);
        let is_planar = file.get_tag_unsigned(Tag::PlanarConfiguration).is_ok_and(|layout: u16| layout == 2);
        let compression = Compression::from_code(file.get_tag_unsigned(Tag::Compression).unwrap_or(1))
            .map_err(|method| unsupported(format!("its {method} compression"), name))?;
        let layout = SampleLayout::read(file, if is_planar { 1 } else { bands })
            .map_err(|feature| unsupported(feature, name))?;
        let (block_width, block_height) = file.chunk_dimensions();
        let block_size = USizeVec2::new(block_width as usize, size.y.min(block_height as usize));
        if (layout.row_bytes(block_size.x) as u64).saturating_mul(block_size.y as u64) > MAX_BLOCK_BYTES {
            return Err(unsupported(format!("a block of more than {MAX_BLOCK_BYTES} bytes"), name));
        }
        let extra = file.get_tag_u16_vec(Tag::ExtraSamples).unwrap_or_default();
        let alpha = extra.iter().position(|kind| matches!(kind, 1 | 2));
        let alpha_band =
            alpha.and_then(|index| (bands + index).checked_sub(extra.len())).filter(|&band| band > 0);
        let blocks = blocks(file, bytes)?;
        Ok(Self { size, bands, alpha_band, layout, is_planar, block_size, blocks, compression })
    }

    pub fn is_sparse(&self) -> bool {
        self.blocks.iter().any(|block| block.is_empty())
    }

    /// A block that is left out is filled with `missing`.
    pub fn band(&self, band: usize, missing: f32) -> Result<Vec<f32>, ElevationError> {
        let across = self.size.x.div_ceil(self.block_size.x);
        let count = across * self.size.y.div_ceil(self.block_size.y);
        let (first_block, band_in_block) = if self.is_planar { (band * count, 0) } else { (0, band) };
        let row_bytes = self.layout.row_bytes(self.block_size.x);
        let mut values = vec![missing; self.size.element_product()];
        let blocks = self.blocks.iter().skip(first_block).take(count).enumerate();
        for (index, block) in blocks.filter(|(_, block)| !block.is_empty()) {
            let corner = USizeVec2::new(index % across, index / across) * self.block_size;
            let used = self.block_size.min(self.size - corner);
            let mut rows = self.compression.decompress(block, row_bytes * used.y)?;
            for (y, row) in rows.chunks_mut(row_bytes).enumerate() {
                let start = (corner.y + y) * self.size.x + corner.x;
                self.layout.decode_row(row, band_in_block, &mut values[start..start + used.x]);
            }
        }
        Ok(values)
    }
}

fn blocks<'a>(file: &mut TiffDecoder, bytes: &'a [u8]) -> Result<Vec<&'a [u8]>, ElevationError> {
    let tags = match file.get_chunk_type() {
        ChunkType::Strip => [Tag::StripOffsets, Tag::StripByteCounts],
        ChunkType::Tile => [Tag::TileOffsets, Tag::TileByteCounts],
    };
    let [starts, lengths] = tags.map(|tag| file.get_tag_u64_vec(tag).map_err(damaged("TIFF")));
    let block = |(start, length): (u64, u64)| match start.saturating_add(length) {
        end if end <= bytes.len() as u64 => Ok(&bytes[start as usize..end as usize]),
        end => reject(format!("the TIFF file is cut short: it has {} bytes of at least {end}", bytes.len())),
    };
    starts?.into_iter().zip(lengths?).map(block).collect()
}

impl Compression {
    /// The error holds the name of an unsupported method.
    fn from_code(code: u16) -> Result<Self, String> {
        match code {
            1 => Ok(Self::None),
            5 => Ok(Self::Lzw),
            8 | 32946 => Ok(Self::Deflate),
            32773 => Ok(Self::PackBits),
            34926 | 50000 => Ok(Self::Zstd),
            2..=4 => Err("CCITT".into()),
            6 | 7 => Err("JPEG".into()),
            34887 => Err("LERC".into()),
            34925 => Err("LZMA".into()),
            50001 => Err("WebP".into()),
            50002 | 52546 => Err("JPEG XL".into()),
            _ => Err(format!("type {code}")),
        }
    }

    /// Returns the first `length` bytes of a decompressed block.
    fn decompress(self, block: &[u8], length: usize) -> Result<Vec<u8>, ElevationError> {
        let read = |reader: &mut dyn Read| {
            let mut bytes = Vec::new();
            reader.take(length as u64).read_to_end(&mut bytes).map(|_| bytes).map_err(damaged("TIFF"))
        };
        let mut bytes = match self {
            Self::None => read(&mut &*block)?,
            Self::Lzw => expand_lzw(block, length)?,
            Self::Deflate => read(&mut flate2::bufread::ZlibDecoder::new(block))?,
            Self::PackBits => expand_packbits(block, length),
            Self::Zstd => {
                read(&mut ruzstd::decoding::StreamingDecoder::new(block).map_err(damaged("TIFF"))?)?
            }
        };
        if bytes.len() < length {
            return Err(damaged("TIFF")("a block has too few samples"));
        }
        bytes.truncate(length);
        Ok(bytes)
    }
}

/// Decoding stops once there are `length` bytes, since some writers leave out the end code.
fn expand_lzw(mut block: &[u8], length: usize) -> Result<Vec<u8>, ElevationError> {
    let settings = weezl::decode::Configuration::with_tiff_size_switch(weezl::BitOrder::Msb, 8);
    let mut decoder = settings.with_yield_on_full_buffer(true).build();
    let mut bytes = vec![0; length];
    let mut filled = 0;
    while filled < length {
        let step = decoder.decode_bytes(block, &mut bytes[filled..]);
        block = &block[step.consumed_in..];
        filled += step.consumed_out;
        if !matches!(step.status.map_err(damaged("TIFF"))?, weezl::LzwStatus::Ok) {
            break;
        }
    }
    bytes.truncate(filled);
    Ok(bytes)
}

fn expand_packbits(block: &[u8], length: usize) -> Vec<u8> {
    let mut input = block.iter().copied();
    let mut bytes = Vec::new();
    while let Some(header) = input.next().filter(|_| bytes.len() < length) {
        match header as i8 {
            -128 => {}
            count @ 0.. => bytes.extend(input.by_ref().take(count as usize + 1)),
            count => bytes.extend(input.next().into_iter().cycle().take(count.unsigned_abs() as usize + 1)),
        }
    }
    bytes
}
