//! SRTM tiles.

use glam::DVec2;

use super::crs::{Crs, HorizontalCrs};
use super::dataset::Dataset;
use super::placement::Placement;
use super::{ElevationError, Hints, check_size, file_name, reject};

/// The tile sizes at 3 and at 1 arc-second, and that of the half-width tiles north of 50°.
const SIZES: [(u64, u64); 3] = [(1201, 1201), (3601, 3601), (1801, 3601)];

fn size_of(bytes: &[u8]) -> Option<(u64, u64)> {
    SIZES.into_iter().find(|(width, height)| 2 * width * height == bytes.len() as u64)
}

pub fn has_tile_size(bytes: &[u8]) -> bool {
    size_of(bytes).is_some()
}

/// Returns the latitude of the south edge, from a code such as `N42E001` anywhere in the file's name.
fn latitude_in(path: &str) -> Option<f64> {
    let name = file_name(path).to_ascii_uppercase();
    name.as_bytes().windows(7).find_map(|part| match *part {
        [side @ (b'N' | b'S'), tens, ones, b'E' | b'W', a, b, c]
            if [tens, ones, a, b, c].iter().all(u8::is_ascii_digit) =>
        {
            Some(f64::from((tens - b'0') * 10 + (ones - b'0')) * if side == b'N' { 1.0 } else { -1.0 })
        }
        _ => None,
    })
}

/// Returns the name of a file in a zip. If that name holds no coordinates, the zip's name is put before it.
pub fn name_with_location(inner: &str, outer: &str) -> String {
    if latitude_in(inner).is_some() {
        file_name(inner).into()
    } else {
        format!("{} {}", file_name(outer), file_name(inner))
    }
}

pub fn read(bytes: &[u8], name: &str, hints: &Hints) -> Result<Dataset, ElevationError> {
    let Some((width, height)) = size_of(bytes) else {
        return reject(format!(
            "it has {} bytes, but an SRTM tile has 2,884,802 or 25,934,402; it may be cut short",
            bytes.len()
        ));
    };
    let size = check_size(width, height)?;
    let values = bytes.as_chunks().0.iter().map(|&pair| f32::from(i16::from_be_bytes(pair))).collect();
    let mut dataset = Dataset::new(size, values);
    let named = latitude_in(name).map(|south| south + 0.5);
    if named.is_none() && hints.latitude == Hints::default().latitude && hints.sample_spacing == 0.0 {
        dataset.assumptions.push(format!(
            "its name gives no place, as N42E001 would, so it is taken to lie at {}° north; set latitude to settle that",
            hints.latitude
        ));
    }
    dataset.crs = Crs { ground: Some(HorizontalCrs::DEGREES), height_unit: Some(1.0), ..Crs::default() };
    dataset.placement = Some(Placement {
        step: DVec2::ONE / (size - 1).as_dvec2(),
        middle: DVec2::new(0.0, named.unwrap_or(hints.latitude)),
        is_rotated: false,
    });
    Ok(dataset)
}
