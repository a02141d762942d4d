//! Decodes the bytes of a row in a TIFF block into numbers.

use tiff::tags::{ByteOrder, Tag};

use super::TiffDecoder;

const YCBCR: u16 = 6;

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Unsigned,
    Signed,
    Float,
}

#[derive(Clone, Copy, PartialEq)]
enum Predictor {
    None,
    /// Each sample is stored as its difference from the one to its left.
    Horizontal,
    /// A row's bytes are sorted by significance, and then each is stored as such a difference.
    FloatingPoint,
}

pub struct SampleLayout {
    format: Format,
    bits: usize,
    /// The number of samples of one pixel that are stored together in a block.
    interleaved: usize,
    predictor: Predictor,
    is_little_endian: bool,
}

impl SampleLayout {
    /// The error names an unsupported feature.
    pub fn read(file: &mut TiffDecoder, interleaved: usize) -> Result<Self, String> {
        let is_little_endian = file.byte_order() == ByteOrder::LittleEndian;
        let mut first = |tag| file.find_tag_unsigned_vec::<u16>(tag).ok()??.first().copied();
        let bits = usize::from(first(Tag::BitsPerSample).unwrap_or(1));
        let is_whole_type = [8, 16, 32, 64].contains(&bits);
        let format = match first(Tag::SampleFormat).unwrap_or(1) {
            // GDAL and libtiff disagree on the byte order of 24-bit samples.
            1 | 4 if is_whole_type || bits < 32 && bits != 24 => Format::Unsigned,
            2 if is_whole_type => Format::Signed,
            3 if is_whole_type && bits > 8 => Format::Float,
            5 | 6 => return Err("its complex sample type".into()),
            _ => return Err(format!("its {bits}-bit sample type")),
        };
        let predictor = match first(Tag::Predictor) {
            Some(2) if is_whole_type => Predictor::Horizontal,
            Some(3) if format == Format::Float => Predictor::FloatingPoint,
            None | Some(1) => Predictor::None,
            Some(code) => return Err(format!("predictor {code} with its sample type")),
        };
        if first(Tag::PhotometricInterpretation) == Some(YCBCR) && first(Tag::ChromaSubsampling) != Some(1) {
            return Err("its subsampled colour".into());
        }
        Ok(Self { format, bits, interleaved, predictor, is_little_endian })
    }

    /// Returns `None` unless the samples could be an image's grey levels.
    pub fn highest_level(&self) -> Option<u16> {
        (self.format == Format::Unsigned && self.bits <= 16).then(|| u16::MAX >> (16 - self.bits))
    }

    pub fn row_bytes(&self, pixels: usize) -> usize {
        (pixels * self.interleaved * self.bits).div_ceil(8)
    }

    /// Fills `values` with one band of the row's first pixels.
    pub fn decode_row(&self, row: &mut [u8], band: usize, values: &mut [f32]) {
        if self.predictor == Predictor::FloatingPoint {
            for index in self.interleaved..row.len() {
                row[index] = row[index].wrapping_add(row[index - self.interleaved]);
            }
        }
        let mut left = 0_u64;
        for (pixel, value) in values.iter_mut().enumerate() {
            let stored = self.stored_bits(row, pixel * self.interleaved + band);
            left = if self.predictor == Predictor::Horizontal { left.wrapping_add(stored) } else { stored };
            *value = self.number(left);
        }
    }

    fn stored_bits(&self, row: &[u8], sample: usize) -> u64 {
        let append = |bits: u64, byte: &u8| bits << 8 | u64::from(*byte);
        let width = self.bits / 8;
        if self.predictor == Predictor::FloatingPoint {
            return row[sample..].iter().step_by(row.len() / width).fold(0, append);
        }
        let start = sample * self.bits;
        let end = (sample + 1) * self.bits;
        let bytes = row[start / 8..end.div_ceil(8)].iter();
        if !self.bits.is_multiple_of(8) {
            // Packed samples have their high bits first in either byte order.
            bytes.fold(0, append) >> (end.next_multiple_of(8) - end)
        } else if self.is_little_endian {
            bytes.rev().fold(0, append)
        } else {
            bytes.fold(0, append)
        }
    }

    /// Only the lowest `self.bits` bits count.
    fn number(&self, bits: u64) -> f32 {
        let unused = 64 - self.bits;
        match (self.format, self.bits) {
            (Format::Unsigned, _) => (bits << unused >> unused) as f32,
            (Format::Signed, _) => ((bits << unused) as i64 >> unused) as f32,
            (Format::Float, 16) => half::f16::from_bits(bits as u16).to_f32(),
            (Format::Float, 32) => f32::from_bits(bits as u32),
            (Format::Float, _) => f64::from_bits(bits) as f32,
        }
    }
}
