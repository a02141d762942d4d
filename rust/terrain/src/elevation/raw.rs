//! RAW files, which hold samples and no header.

use glam::USizeVec2;

use super::dataset::{Dataset, GreyLevels};
use super::{ByteOrder, ElevationError, Hints, RawFormat, check_size, reject};

/// A shorter file gives too little evidence of its sample format.
const MIN_BYTES_TO_DETECT_FORMAT: usize = 256;
/// About this many samples of a file are inspected to detect its format and byte order.
const INSPECTED_SAMPLES: usize = 100_000;

fn size_of(bytes: &[u8], sample_bytes: usize, hints: &Hints) -> Result<USizeVec2, ElevationError> {
    let count = (bytes.len() / sample_bytes) as u64;
    if !bytes.len().is_multiple_of(sample_bytes) {
        return reject(format!(
            "its {} bytes are no whole number of {}-bit samples; it may be cut short, or need another raw_format",
            bytes.len(),
            8 * sample_bytes
        ));
    }
    match u64::try_from(hints.raw_width) {
        Ok(0) if count.isqrt().pow(2) == count => check_size(count.isqrt(), count.isqrt()),
        Ok(0) => reject(format!(
            "its {count} samples of {} bits are not a square; set raw_width or raw_format, unless the file is cut short",
            8 * sample_bytes
        )),
        Ok(width) if count.is_multiple_of(width) => check_size(width, count / width),
        _ => reject(format!(
            "its {count} samples are no whole number of rows of raw_width {}",
            hints.raw_width
        )),
    }
}

pub fn read(bytes: &[u8], extension: &str, hints: &Hints) -> Result<Dataset, ElevationError> {
    let format = match (hints.raw_format, extension) {
        (RawFormat::Auto, "r8") => RawFormat::Bits8,
        (RawFormat::Auto, "r16") => RawFormat::Bits16,
        (RawFormat::Auto, "r32") => RawFormat::Float32,
        (RawFormat::Auto, _) => detect_format(bytes, hints),
        (chosen, _) => chosen,
    };
    let (sample_bytes, levels) = match format {
        RawFormat::Bits8 => (1, Some(GreyLevels::up_to(255))),
        RawFormat::Float32 => (4, None),
        _ => (2, Some(GreyLevels::up_to(u16::MAX))),
    };
    let size = size_of(bytes, sample_bytes, hints)?;
    let values = match format {
        RawFormat::Bits8 => bytes.iter().copied().map(f32::from).collect(),
        RawFormat::Float32 => read_floats(bytes, hints.raw_byte_order),
        _ => read_levels(bytes, hints.raw_byte_order),
    };
    let mut dataset = Dataset { levels, ..Dataset::new(size, values) };
    if extension == "raw" && hints.raw_format == RawFormat::Auto && format != RawFormat::Bits16 {
        let samples = if format == RawFormat::Bits8 { "8-bit levels" } else { "32-bit floats" };
        dataset.assumptions.push(format!(
            "its bytes are taken as {} by {} {samples}; set raw_format to settle that",
            size.x, size.y
        ));
    }
    Ok(dataset)
}

/// A file's length rarely decides: 1,048,576 bytes are 1024² levels of 8 bits, 1024 by 512 of 16, or 512² floats.
/// Land is smooth, though, so bytes are most alike at the distance of one sample.
fn detect_format(bytes: &[u8], hints: &Hints) -> RawFormat {
    let groups = bytes.as_chunks::<8>().0;
    let difference = |pairs: [(usize, usize); 2]| -> f64 {
        let inspected = groups.iter().step_by(groups.len() / INSPECTED_SAMPLES + 1);
        inspected.flat_map(|group| pairs.map(|(a, b)| f64::from(group[a].abs_diff(group[b])))).sum()
    };
    let within_pairs = difference([(0, 1), (2, 3)]);
    let between_pairs = difference([(1, 2), (3, 4)]);
    let two_apart = difference([(0, 2), (1, 3)]);
    let four_apart = (difference([(0, 4), (1, 5)]) + difference([(2, 6), (3, 7)])) / 2.0;
    let fits = |sample_bytes| size_of(bytes, sample_bytes, hints).is_ok();
    let may_be_floats = bytes.len().is_multiple_of(4)
        && [f32::from_le_bytes, f32::from_be_bytes]
            .into_iter()
            .any(|read| are_plausible_heights(bytes, read));
    if bytes.len() >= MIN_BYTES_TO_DETECT_FORMAT && two_apart > 0.0 {
        // Levels that were widened from 8 bits to 16 have two equal bytes.
        let is_widened = within_pairs < 0.5 * between_pairs;
        let one_apart = (within_pairs + between_pairs) / 2.0;
        if may_be_floats && four_apart < 0.8 * two_apart {
            return RawFormat::Float32;
        } else if one_apart < 0.9 * two_apart && !is_widened {
            return RawFormat::Bits8;
        } else if bytes.len().is_multiple_of(2) || two_apart < 0.9 * one_apart {
            return RawFormat::Bits16;
        }
    }
    match (fits(2), fits(4) && may_be_floats, fits(1)) {
        (false, true, _) => RawFormat::Float32,
        (false, false, true) => RawFormat::Bits8,
        _ => RawFormat::Bits16,
    }
}

/// Returns whether the bytes are plausible heights when read as floats. Other data mostly gives huge or tiny
/// values.
fn are_plausible_heights(bytes: &[u8], read: fn([u8; 4]) -> f32) -> bool {
    let samples = bytes.as_chunks().0;
    let values = samples.iter().step_by(samples.len() / INSPECTED_SAMPLES + 1).map(|&sample| read(sample));
    let is_void = |value: f32| value.is_nan() || value < -1e38;
    let sizes: Vec<f32> = values.filter(|&value| value != 0.0 && !is_void(value)).map(f32::abs).collect();
    let odd = sizes.iter().filter(|size| !(1e-9..1e6).contains(*size)).count();
    odd * 20 <= sizes.len()
}

/// Without a hint, this takes the byte order that gives the smoother land. The wrong one is as rough as white
/// noise.
fn read_levels(bytes: &[u8], order: ByteOrder) -> Vec<f32> {
    let samples = bytes.as_chunks().0;
    let roughness = |read: fn([u8; 2]) -> u16| {
        let pairs = samples.windows(2).step_by(samples.len() / INSPECTED_SAMPLES + 1);
        pairs.map(|pair| u64::from(read(pair[1]).abs_diff(read(pair[0])))).sum::<u64>()
    };
    let is_big = order == ByteOrder::Big
        || order == ByteOrder::Auto && 2 * roughness(u16::from_be_bytes) < roughness(u16::from_le_bytes);
    let read = if is_big { u16::from_be_bytes } else { u16::from_le_bytes };
    samples.iter().map(|&sample| f32::from(read(sample))).collect()
}

/// Smoothness cannot reveal the byte order of floats, since round numbers read the wrong way are all nearly
/// zero.
fn read_floats(bytes: &[u8], order: ByteOrder) -> Vec<f32> {
    let is_big = order == ByteOrder::Big
        || order == ByteOrder::Auto
            && !are_plausible_heights(bytes, f32::from_le_bytes)
            && are_plausible_heights(bytes, f32::from_be_bytes);
    bytes
        .as_chunks()
        .0
        .iter()
        .copied()
        .map(if is_big { f32::from_be_bytes } else { f32::from_le_bytes })
        .collect()
}
