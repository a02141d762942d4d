//! Reads elevation files of any supported format, and writes heightmaps.
//!
//! Each format's reader returns a [`Dataset`], which is what the file states. The `dataset` module turns that
//! into true heights and distances, and records what it had to assume.

mod archive;
mod ascii;
mod colors;
mod crs;
mod dataset;
mod geotiff;
mod pictures;
mod placement;
mod raw;
mod sidecars;
mod srtm;
mod write;
mod xyz;

use glam::{DVec2, USizeVec2};
pub use sidecars::{MAX_SIDECAR_BYTES, Sidecars};
pub use write::{ExportFormat, write};

use self::dataset::Dataset;
use crate::Raster;
use crate::fields::choices;

/// The limit on the number of samples in one file.
pub const MAX_SAMPLES: u64 = 8193 * 8193;
pub const MAX_FILE_BYTES: u64 = 1 << 30;
/// The length of a foot, in metres.
const FOOT: f32 = 0.3048;
/// No land is higher or deeper than this many metres, so such a sample marks a void.
const MAX_PLAUSIBLE_HEIGHT: f32 = 1e6;

choices!(ByteOrder: Auto, Little, Big);
choices!(RawFormat: Auto, Bits8, Bits16, Float32);
choices!(ColorEncoding: Auto, Gray, TerrainRgb, Terrarium);
choices!(GroundUnit: Auto, Metres, Feet, Degrees);
choices!(HeightUnit: Auto, Metres, Feet, Decimetres, Centimetres, Millimetres);

/// What the user knows about a file. A unit or spacing that is set overrides what the file says.
#[derive(Clone, Copy, Debug)]
pub struct Hints {
    /// The width of a RAW file, or zero if it is square.
    pub raw_width: i64,
    pub raw_byte_order: ByteOrder,
    pub raw_format: RawFormat,
    /// The latitude in degrees, for an SRTM tile whose name does not give it.
    pub latitude: f64,
    pub color_encoding: ColorEncoding,
    pub ground_unit: GroundUnit,
    pub height_unit: HeightUnit,
    /// The distance between samples, in metres. At zero, the file decides.
    pub sample_spacing: f64,
}

impl Default for Hints {
    fn default() -> Self {
        Self {
            raw_width: 0,
            raw_byte_order: ByteOrder::Auto,
            raw_format: RawFormat::Auto,
            latitude: 45.0,
            color_encoding: ColorEncoding::Auto,
            ground_unit: GroundUnit::Auto,
            height_unit: HeightUnit::Auto,
            sample_spacing: 0.0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Metres,
    Feet,
    /// The samples are grey levels, from zero up to this number.
    Levels(u16),
}

impl Unit {
    /// Returns `None` for grey levels, which have no length of their own.
    pub fn in_metres(self) -> Option<f32> {
        match self {
            Self::Metres => Some(1.0),
            Self::Feet => Some(FOOT),
            Self::Levels(_) => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Elevation {
    /// The samples are in `unit`, and their voids have been filled.
    pub samples: Raster,
    pub is_south_first: bool,
    pub voids: usize,
    pub unit: Unit,
    /// Whether the samples are whole numbers.
    pub is_whole: bool,
    /// Whether the samples are fractions from 0 to 1, which a layer's `height_range` can stretch.
    pub is_normalized: bool,
    /// The distance between samples to the east and to the south, in metres, if the file states it.
    pub spacing: Option<DVec2>,
    /// The heights of the lowest and the highest grey level, if the file states them.
    pub height_range: Option<[f32; 2]>,
    /// Each entry names something that the file leaves open, what was assumed, and the option that settles
    /// it.
    pub assumptions: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ElevationError(pub String);

fn reject<T>(cause: impl Into<String>) -> Result<T, ElevationError> {
    Err(ElevationError(cause.into()))
}

/// Converts an error from one of the crates that read container formats.
fn damaged<E: std::fmt::Display>(format: &'static str) -> impl Fn(E) -> ElevationError {
    move |cause| ElevationError(format!("the {format} file is damaged or cut short: {cause}"))
}

/// Returns the error for a valid file with a feature that Karst does not read.
fn unsupported(feature: impl std::fmt::Display, name: &str) -> ElevationError {
    ElevationError(format!(
        "{feature} is unsupported; convert the file with: gdal_translate -ot Float32 -co COMPRESS=DEFLATE \"{}\" converted.tif",
        file_name(name)
    ))
}

fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or_default()
}

/// Call this before allocating memory for the samples.
fn check_size(width: u64, height: u64) -> Result<USizeVec2, ElevationError> {
    if width.min(height) < 2 {
        return reject(format!("it has {width} by {height} samples, but needs at least 2 by 2"));
    }
    if width.saturating_mul(height) > MAX_SAMPLES {
        return reject(format!(
            "it has {width} by {height} samples, but the limit is {MAX_SAMPLES} in all (8193 by 8193)"
        ));
    }
    Ok(USizeVec2::new(width as usize, height as usize))
}

/// Parses a number with a decimal point or a decimal comma.
fn parse_number(word: &str) -> Option<f64> {
    word.parse().ok().or_else(|| word.replacen(',', ".", 1).parse().ok())
}

impl Elevation {
    /// Reads a file that has no sidecar files.
    pub fn read(bytes: &[u8], name: &str, hints: &Hints) -> Result<Self, ElevationError> {
        Self::read_with_sidecars(bytes, name, &Sidecars::default(), hints)
    }

    pub fn read_with_sidecars(
        bytes: &[u8],
        name: &str,
        sidecars: &Sidecars,
        hints: &Hints,
    ) -> Result<Self, ElevationError> {
        let read = || {
            let unpacked = archive::unpack(bytes, name, sidecars)?;
            let (bytes, name, sidecars) = match &unpacked {
                Some(file) => (&file.bytes[..], &file.name[..], &file.sidecars),
                None => (bytes, name, sidecars),
            };
            let mut dataset = read_dataset(bytes, name, hints)?;
            sidecars.apply_to(&mut dataset)?;
            dataset.into_elevation(hints)
        };
        // The container crates have had bugs that panic on damaged files.
        std::panic::catch_unwind(read).unwrap_or_else(|_| reject("the file is damaged"))
    }
}

/// The format is recognised by the file's signature if it has one, and otherwise by its name.
fn read_dataset(bytes: &[u8], name: &str, hints: &Hints) -> Result<Dataset, ElevationError> {
    let extension = name.rsplit_once('.').map_or(String::new(), |(_, extension)| extension.to_lowercase());
    let is_headerless = is_headerless(name);
    match (bytes, &*extension) {
        ([], _) => reject("the file is empty"),
        ([0x89, b'P', b'N', b'G', b'\r', b'\n', ..], _) => pictures::read_png(bytes, name, hints),
        ([b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..], _) if !is_headerless => {
            geotiff::read(bytes, name, hints)
        }
        ([0x76, 0x2F, 0x31, 0x01, ..], _) if !is_headerless => pictures::read_exr(bytes, name),
        (_, "raw" | "r8" | "r16" | "r32") => raw::read(bytes, &extension, hints),
        (_, "hgt") => srtm::read(bytes, name, hints),
        _ if ascii::is_grid(bytes) => ascii::read(bytes),
        (_, "xyz" | "asc" | "txt" | "csv") if xyz::has_points(bytes) => xyz::read(bytes, name),
        (_, "asc") => ascii::read(bytes),
        (_, "xyz") => xyz::read(bytes, name),
        _ if srtm::has_tile_size(bytes) => srtm::read(bytes, name, hints),
        (_, "tif" | "tiff" | "png" | "exr") => {
            reject(format!("it does not begin as a .{extension} file does; it may be cut short or misnamed"))
        }
        _ => Err(unsupported(
            "it is no SRTM .hgt, GeoTIFF, ESRI .asc, .xyz, PNG, EXR or RAW file, and any other format",
            name,
        )),
    }
}

/// A headerless file may begin with any bytes, even with another format's short signature.
fn is_headerless(name: &str) -> bool {
    [".hgt", ".raw", ".r8", ".r16", ".r32"].iter().any(|end| name.to_lowercase().ends_with(end))
}
