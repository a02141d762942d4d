//! SRTM tiles, and the zip files that they come in.

use std::io::{Cursor, Read};

use glam::DVec2;

use super::{Elevation, ElevationError, Hints, MAX_SAMPLES, check_size, damaged, ground, refuse};

/// At 3 and at 1 arc-second, and the tiles that are half as wide north of 50°.
const SIZES: [(u64, u64); 3] = [(1201, 1201), (3601, 3601), (1801, 3601)];
const KINDS_IN_ZIPS: [&str; 7] = [".hgt", ".tif", ".tiff", ".asc", ".r16", ".raw", ".r32"];

fn size_of(bytes: &[u8]) -> Option<(u64, u64)> {
    SIZES.into_iter().find(|(width, height)| 2 * width * height == bytes.len() as u64)
}

pub fn has_a_tiles_size(bytes: &[u8]) -> bool {
    size_of(bytes).is_some()
}

/// The south edge, from something like `N42E001` anywhere in the file's own name.
fn latitude_in(path: &str) -> Option<f64> {
    let name = path.rsplit(['/', '\\']).next()?.to_ascii_uppercase();
    name.as_bytes().windows(7).find_map(|part| match *part {
        [side @ (b'N' | b'S'), tens, ones, b'E' | b'W', a, b, c]
            if [tens, ones, a, b, c].iter().all(u8::is_ascii_digit) =>
        {
            Some(f64::from((tens - b'0') * 10 + (ones - b'0')) * if side == b'N' { 1.0 } else { -1.0 })
        }
        _ => None,
    })
}

/// The name of a file in a zip, with that of the zip before it if only that tells the place.
pub fn fuller_name(inner: &str, outer: &str) -> String {
    let own = |path: &'_ str| path.rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
    if latitude_in(inner).is_some() { own(inner) } else { format!("{} {}", own(outer), own(inner)) }
}

pub fn read(bytes: &[u8], name: &str, hints: &Hints) -> Result<Elevation, ElevationError> {
    let Some((width, height)) = size_of(bytes) else {
        return refuse(format!(
            "it has {} bytes, but an SRTM tile has 2,884,802 or 25,934,402; it may be cut short",
            bytes.len()
        ));
    };
    let size = check_size(width, height)?;
    let values = bytes.as_chunks().0.iter().map(|&pair| f32::from(i16::from_be_bytes(pair))).collect();
    let latitude = latitude_in(name).map_or(hints.latitude, |south| south + 0.5);
    Elevation::of_metres(
        size,
        values,
        None,
        Some(ground::of_degrees(DVec2::ONE / (size - 1).as_dvec2(), latitude)),
    )
}

/// The name and bytes of the one elevation file in a zip.
pub fn unzip(bytes: &[u8]) -> Result<(String, Vec<u8>), ElevationError> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(damaged("zip"))?;
    let is_elevation = |name: &&str| {
        let own = name.rsplit('/').next().unwrap_or_default().to_lowercase();
        // macOS puts a twin of each file into its zips.
        !own.starts_with("._") && KINDS_IN_ZIPS.iter().any(|kind| own.ends_with(kind))
    };
    let name = match archive.file_names().filter(is_elevation).collect::<Vec<_>>()[..] {
        [name] => name.to_owned(),
        [] => return refuse("the zip holds no .hgt or other elevation file"),
        ref names => {
            return refuse(format!(
                "the zip holds {} elevation files; unpack it and choose one",
                names.len()
            ));
        }
    };
    let file = archive.by_name(&name).map_err(damaged("zip"))?;
    let (length, most) = (file.size(), 4 * MAX_SAMPLES);
    if length > most {
        return refuse(format!("{name} in the zip has {length} bytes, but the limit is {most}"));
    }
    let mut inner = Vec::new();
    file.take(length + 1).read_to_end(&mut inner).map_err(damaged("zip"))?;
    Ok((name, inner))
}
