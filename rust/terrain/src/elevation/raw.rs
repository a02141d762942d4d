//! Files that are nothing but samples.

use glam::USizeVec2;

use super::{ByteOrder, Elevation, ElevationError, Hints, check_size, refuse};

fn size_of(bytes: &[u8], sample_bytes: usize, hints: &Hints) -> Result<USizeVec2, ElevationError> {
    let count = (bytes.len() / sample_bytes) as u64;
    if !bytes.len().is_multiple_of(sample_bytes) {
        return refuse(format!(
            "its {} bytes are no whole number of {}-bit samples; it may be cut short",
            bytes.len(),
            8 * sample_bytes
        ));
    }
    match u64::try_from(hints.raw_width) {
        Ok(0) if count.isqrt().pow(2) == count => check_size(count.isqrt(), count.isqrt()),
        Ok(0) => refuse(format!(
            "its {count} samples are not a square; set raw_width, unless the file is cut short"
        )),
        Ok(width) if count.is_multiple_of(width) => check_size(width, count / width),
        _ => refuse(format!(
            "its {count} samples are no whole number of rows of raw_width {}",
            hints.raw_width
        )),
    }
}

/// Without a hint, the order that gives the smoother land. The wrong one is as rough as white noise.
fn decode<const N: usize>(
    bytes: &[u8],
    order: ByteOrder,
    [little, big]: [fn([u8; N]) -> f32; 2],
) -> Vec<f32> {
    let samples = bytes.as_chunks::<N>().0;
    let roughness = |read: fn([u8; N]) -> f32| {
        let pairs = samples.windows(2).step_by(samples.len() / 100_000 + 1);
        pairs.map(|pair| f64::from((read(pair[1]) - read(pair[0])).abs().min(1e5))).sum::<f64>()
    };
    let is_big =
        order == ByteOrder::Big || order == ByteOrder::Auto && roughness(big) < 0.5 * roughness(little);
    samples.iter().copied().map(if is_big { big } else { little }).collect()
}

pub fn read_levels(bytes: &[u8], hints: &Hints) -> Result<Elevation, ElevationError> {
    let size = size_of(bytes, 2, hints)?;
    let readers: [fn([u8; 2]) -> f32; 2] =
        [|pair| u16::from_le_bytes(pair).into(), |pair| u16::from_be_bytes(pair).into()];
    Ok(Elevation::of_levels(size, decode(bytes, hints.raw_byte_order, readers), u16::MAX))
}

/// Little-endian unless told otherwise: round numbers read the wrong way are all nearly zero, and so look smooth.
pub fn read_floats(bytes: &[u8], hints: &Hints) -> Result<Elevation, ElevationError> {
    let order = if hints.raw_byte_order == ByteOrder::Big { ByteOrder::Big } else { ByteOrder::Little };
    Elevation::of_metres(
        size_of(bytes, 4, hints)?,
        decode(bytes, order, [f32::from_le_bytes, f32::from_be_bytes]),
        None,
        None,
    )
}
