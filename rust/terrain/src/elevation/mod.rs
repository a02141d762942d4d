//! Elevation files: reading them, whatever their kind, and writing heightmaps.
//!
//! Each format's reader returns a [`Dataset`], which is what the file states. `dataset` turns that into true heights and
//! distances, and records what it had to assume.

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

/// In one file.
pub const MAX_SAMPLES: u64 = 8193 * 8193;
pub const MAX_FILE_BYTES: u64 = 1 << 30;
/// In metres.
const FOOT: f32 = 0.3048;
/// No land lies beyond this many metres, so such a sample marks a void.
const BEYOND_BELIEF: f32 = 1e6;

choices!(ByteOrder: Auto, Little, Big);
choices!(RawFormat: Auto, Bits8, Bits16, Float32);
choices!(ColorEncoding: Auto, Gray, TerrainRgb, Terrarium);
choices!(GroundUnit: Auto, Metres, Feet, Degrees);
choices!(HeightUnit: Auto, Metres, Feet, Decimetres, Centimetres, Millimetres);

/// What the user knows of a file. A unit or spacing that is set goes before what the file says.
#[derive(Clone, Copy, Debug)]
pub struct Hints {
    /// Zero for a square.
    pub raw_width: i64,
    pub raw_byte_order: ByteOrder,
    pub raw_format: RawFormat,
    /// For an SRTM tile whose name does not give it, in degrees.
    pub latitude: f64,
    pub color_encoding: ColorEncoding,
    pub ground_unit: GroundUnit,
    pub height_unit: HeightUnit,
    /// The metres between samples. Zero leaves it to the file.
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
    /// From zero up to this.
    Levels(u16),
}

impl Unit {
    /// `None` for levels, which have no length of their own.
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
    /// In `unit`, with voids filled.
    pub samples: Raster,
    pub is_south_first: bool,
    pub voids: usize,
    pub unit: Unit,
    /// Whether the samples are whole numbers.
    pub is_whole: bool,
    /// Whether the samples are fractions from 0 to 1, which a layer's `height_range` can stretch.
    pub is_normalized: bool,
    /// The metres between samples to the east and to the south, if the file knows.
    pub spacing: Option<DVec2>,
    /// The heights of the lowest and highest level, if the file knows.
    pub height_range: Option<[f32; 2]>,
    /// Each is something that the file leaves open, what was assumed, and the option that settles it.
    pub assumptions: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ElevationError(pub String);

fn refuse<T>(cause: impl Into<String>) -> Result<T, ElevationError> {
    Err(ElevationError(cause.into()))
}

/// For the errors of the container crates.
fn damaged<E: std::fmt::Display>(format: &'static str) -> impl Fn(E) -> ElevationError {
    move |cause| ElevationError(format!("the {format} file is damaged or cut short: {cause}"))
}

/// For a sound file with a feature that Karst does not read.
fn unsupported(feature: impl std::fmt::Display, name: &str) -> ElevationError {
    ElevationError(format!(
        "{feature} is unsupported; convert the file with: gdal_translate -ot Float32 -co COMPRESS=DEFLATE \"{}\" converted.tif",
        file_name(name)
    ))
}

fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or_default()
}

/// Call it before making room for the samples.
fn check_size(width: u64, height: u64) -> Result<USizeVec2, ElevationError> {
    if width.min(height) < 2 {
        return refuse(format!("it has {width} by {height} samples, but needs at least 2 by 2"));
    }
    if width.saturating_mul(height) > MAX_SAMPLES {
        return refuse(format!(
            "it has {width} by {height} samples, but the limit is {MAX_SAMPLES} in all (8193 by 8193)"
        ));
    }
    Ok(USizeVec2::new(width as usize, height as usize))
}

/// A number with a decimal point or a decimal comma.
fn parse_number(word: &str) -> Option<f64> {
    word.parse().ok().or_else(|| word.replacen(',', ".", 1).parse().ok())
}

impl Elevation {
    /// Reads a file that has nothing beside it.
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
        std::panic::catch_unwind(read).unwrap_or_else(|_| refuse("the file is damaged"))
    }
}

/// The kind of file is told by its first bytes where it has a signature, and else by its name.
fn read_dataset(bytes: &[u8], name: &str, hints: &Hints) -> Result<Dataset, ElevationError> {
    let extension = name.rsplit_once('.').map_or(String::new(), |(_, extension)| extension.to_lowercase());
    let is_headerless = is_headerless(name);
    match (bytes, &*extension) {
        ([], _) => refuse("the file is empty"),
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
        _ if srtm::has_a_tiles_size(bytes) => srtm::read(bytes, name, hints),
        (_, "tif" | "tiff" | "png" | "exr") => {
            refuse(format!("it does not begin as a .{extension} file does; it may be cut short or misnamed"))
        }
        _ => Err(unsupported(
            "it is no SRTM .hgt, GeoTIFF, ESRI .asc, .xyz, PNG, EXR or RAW file, and any other format",
            name,
        )),
    }
}

/// Such a file may begin with any bytes, a short signature among them.
fn is_headerless(name: &str) -> bool {
    [".hgt", ".raw", ".r8", ".r16", ".r32"].iter().any(|end| name.to_lowercase().ends_with(end))
}
