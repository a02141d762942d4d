//! Elevation files: reading them, whatever their kind, and writing heightmaps.

mod ascii;
mod geotiff;
mod ground;
mod pictures;
mod raw;
mod srtm;
mod write;

use glam::{DVec2, USizeVec2};
pub use write::{ExportFormat, write};

use crate::Raster;
use crate::fields::choices;

/// In one file.
pub const MAX_SAMPLES: u64 = 8193 * 8193;
pub const MAX_FILE_BYTES: u64 = 1 << 30;
/// In metres.
pub(crate) const FOOT: f32 = 0.3048;
/// No land lies beyond this many metres, so such a sample marks a void.
const BEYOND_BELIEF: f32 = 1e6;

choices!(ByteOrder: Auto, Little, Big);

/// What a file cannot say of itself.
#[derive(Clone, Copy, Debug)]
pub struct Hints {
    /// Zero for a square.
    pub raw_width: i64,
    pub raw_byte_order: ByteOrder,
    /// For an SRTM tile whose name does not give it, in degrees.
    pub latitude: f64,
}

impl Default for Hints {
    fn default() -> Self {
        Self { raw_width: 0, raw_byte_order: ByteOrder::Auto, latitude: 45.0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Metres,
    Feet,
    /// From zero up to this.
    Levels(u16),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Elevation {
    /// As the file has them, with voids filled.
    pub samples: Raster,
    pub is_south_first: bool,
    pub voids: usize,
    pub unit: Unit,
    /// Whether the file held whole numbers only.
    pub is_whole: bool,
    /// The metres between samples to the east and to the south, if the file knows.
    pub spacing: Option<DVec2>,
    /// The heights of the lowest and highest level, if the file knows.
    pub height_range: Option<[f32; 2]>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ElevationError(pub String);

fn refuse<T>(cause: impl Into<String>) -> Result<T, ElevationError> {
    Err(ElevationError(cause.into()))
}

/// For the errors of the container crates.
fn damaged<E: std::fmt::Display>(format: &'static str) -> impl Fn(E) -> ElevationError {
    move |cause| {
        ElevationError(format!(
            "the {format} file is damaged, cut short, or of a kind that Karst does not read: {cause}"
        ))
    }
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

impl Elevation {
    /// The kind of file is told by its first bytes where it has a signature, and else by its name.
    pub fn read(bytes: &[u8], name: &str, hints: &Hints) -> Result<Self, ElevationError> {
        // The container crates have had bugs that panic on damaged files.
        let read = std::panic::catch_unwind(|| Self::read_kind(bytes, name, hints, true));
        read.unwrap_or_else(|_| refuse("the file is damaged"))
    }

    fn read_kind(bytes: &[u8], name: &str, hints: &Hints, may_unzip: bool) -> Result<Self, ElevationError> {
        let extension =
            name.rsplit_once('.').map_or(String::new(), |(_, extension)| extension.to_lowercase());
        let is_headerless = ["hgt", "raw", "r16", "r32"].contains(&&*extension);
        match (bytes, &*extension) {
            ([], _) => refuse("the file is empty"),
            ([b'P', b'K', 3, 4, ..], _) if may_unzip => {
                let (inner, bytes) = srtm::unzip(bytes)?;
                Self::read_kind(&bytes, &srtm::fuller_name(&inner, name), hints, false)
            }
            ([0x89, b'P', b'N', b'G', b'\r', b'\n', ..], _) => pictures::read_png(bytes),
            ([b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..], _) if !is_headerless => {
                geotiff::read(bytes)
            }
            ([0x76, 0x2F, 0x31, 0x01, ..], _) if !is_headerless => pictures::read_exr(bytes),
            (_, "raw" | "r16") => raw::read_levels(bytes, hints),
            (_, "r32") => raw::read_floats(bytes, hints),
            (_, "hgt") => srtm::read(bytes, name, hints),
            _ if extension == "asc" || ascii::is_grid(bytes) => ascii::read(bytes),
            _ if srtm::has_a_tiles_size(bytes) => srtm::read(bytes, name, hints),
            _ => refuse("it is no SRTM .hgt, GeoTIFF, ESRI .asc, PNG, EXR or RAW file"),
        }
    }

    /// Whatever marks a void, `nodata` among them, is filled.
    fn of_metres(
        size: USizeVec2,
        values: Vec<f32>,
        nodata: Option<f32>,
        spacing: Option<DVec2>,
    ) -> Result<Self, ElevationError> {
        // Many files use this marker without saying so. It is a depth only among other such depths.
        let nodata =
            nodata.or((!values.iter().any(|value| (-9998.0..-5000.0).contains(value))).then_some(-9999.0));
        let is_void = |value: f32| {
            value.is_nan()
                || value.abs() > BEYOND_BELIEF
                || [Some(-32_768.0), Some(-32_767.0), nodata].contains(&Some(value))
        };
        let mut samples =
            Raster::new(size, values).map(|value| if is_void(value) { f32::NAN } else { value });
        let voids = samples.values.iter().filter(|value| value.is_nan()).count();
        if voids == samples.values.len() {
            return refuse("all of its samples are voids");
        }
        let is_whole = samples.values.iter().all(|&value| value.is_nan() || value == value as i32 as f32);
        samples.fill_gaps();
        let spacing = spacing.filter(|spacing| {
            spacing.is_finite() && spacing.min_element() > 1e-6 && spacing.max_element() < 1e8
        });
        Ok(Self {
            samples,
            is_south_first: false,
            voids,
            unit: Unit::Metres,
            is_whole,
            spacing,
            height_range: None,
        })
    }

    fn of_levels(size: USizeVec2, values: Vec<f32>, most: u16) -> Self {
        let samples = Raster::new(size, values);
        Self {
            samples,
            is_south_first: false,
            voids: 0,
            unit: Unit::Levels(most),
            is_whole: true,
            spacing: None,
            height_range: None,
        }
    }
}
