//! TIFF, with the GeoTIFF tags that give its scale and its voids.

use std::io::Cursor;
use std::ops::RangeInclusive;

use glam::DVec2;
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::Tag;

use super::{Elevation, ElevationError, FOOT, MAX_SAMPLES, Unit, check_size, damaged, ground, refuse};

const MODEL_TYPE_KEY: u16 = 1024;
const GEOGRAPHIC: u16 = 2;
const PROJECTION_KEY: u16 = 3072;
const WEB_MERCATOR: u16 = 3857;
const LINEAR_UNIT_KEY: u16 = 3076;
const VERTICAL_SYSTEM_KEY: u16 = 4096;
const VERTICAL_UNIT_KEY: u16 = 4099;
/// The foot and the US survey foot.
const FEET: [u16; 2] = [9002, 9003];
/// For files that name only their EPSG codes: the state planes of the United States, and their height systems.
const PROJECTIONS_IN_FEET: [RangeInclusive<u16>; 2] = [2222..=2289, 2867..=2930];
const HEIGHTS_IN_FEET: [RangeInclusive<u16>; 3] = [5702..=5702, 6360..=6360, 8228..=8228];

type File<'a> = Decoder<Cursor<&'a [u8]>>;

pub fn read(bytes: &[u8]) -> Result<Elevation, ElevationError> {
    let mut limits = Limits::default();
    (limits.decoding_buffer_size, limits.intermediate_buffer_size) =
        (8 * MAX_SAMPLES as usize, 8 * MAX_SAMPLES as usize);
    let mut file = Decoder::new(Cursor::new(bytes)).map_err(damaged("TIFF"))?.with_limits(limits);
    let (width, height) = file.dimensions().map_err(damaged("TIFF"))?;
    let size = check_size(width.into(), height.into())?;
    check_whole(&mut file, bytes.len() as u64)?;
    let keys = file.get_tag_u16_vec(Tag::GeoKeyDirectoryTag).unwrap_or_default();
    let key = |id: u16| {
        keys.chunks_exact(4).skip(1).find(|entry| entry[0] == id && entry[1] == 0).map(|entry| entry[3])
    };
    let in_feet = |unit_key: u16, system_key: u16, systems: &[RangeInclusive<u16>]| {
        let by_system = key(system_key).map(|system| systems.iter().any(|codes| codes.contains(&system)));
        key(unit_key).map(|unit| FEET.contains(&unit)).or(by_system)
    };
    let ground_in_feet = in_feet(LINEAR_UNIT_KEY, PROJECTION_KEY, &PROJECTIONS_IN_FEET).unwrap_or(false);
    let heights_in_feet =
        in_feet(VERTICAL_UNIT_KEY, VERTICAL_SYSTEM_KEY, &HEIGHTS_IN_FEET).unwrap_or(ground_in_feet);
    let placement = placement(&mut file);
    let spacing = placement.map(|(step, first)| {
        let (middle, step) = (first - step.y * f64::from(height) / 2.0, step.abs());
        if key(MODEL_TYPE_KEY) == Some(GEOGRAPHIC) || keys.is_empty() && step.y < 0.02 && middle.abs() <= 90.0
        {
            ground::of_degrees(step, middle)
        } else if key(PROJECTION_KEY) == Some(WEB_MERCATOR) {
            ground::of_web_mercator(step, middle)
        } else {
            step * if ground_in_feet { FOOT.into() } else { 1.0 }
        }
    });
    let nodata = file.get_tag_ascii_string(Tag::GdalNodata).ok();
    let nodata = nodata
        .and_then(|text| text.trim_matches([' ', '\0']).replace(',', ".").parse::<f64>().ok())
        .map(|nodata| nodata as f32);
    let is_planar = file.get_tag_unsigned::<u16>(Tag::PlanarConfiguration).is_ok_and(|layout| layout == 2);

    macro_rules! first_band {
        ($samples:expr) => {{
            let bands = if is_planar { 1 } else { ($samples.len() / size.element_product()).max(1) };
            $samples
                .iter()
                .step_by(bands)
                .take(size.element_product())
                .map(|&sample| sample as f32)
                .collect::<Vec<f32>>()
        }};
    }
    let (values, levels) = match file.read_image().map_err(damaged("TIFF"))? {
        DecodingResult::U8(samples) => (first_band!(samples), Some(255)),
        DecodingResult::U16(samples) => (first_band!(samples), Some(u16::MAX)),
        DecodingResult::U32(samples) => (first_band!(samples), None),
        DecodingResult::U64(samples) => (first_band!(samples), None),
        DecodingResult::I8(samples) => (first_band!(samples), None),
        DecodingResult::I16(samples) => (first_band!(samples), None),
        DecodingResult::I32(samples) => (first_band!(samples), None),
        DecodingResult::I64(samples) => (first_band!(samples), None),
        DecodingResult::F16(samples) => {
            (first_band!(samples.iter().map(|sample| sample.to_f32()).collect::<Vec<_>>()), None)
        }
        DecodingResult::F32(samples) => (first_band!(samples), None),
        DecodingResult::F64(samples) => (first_band!(samples), None),
    };
    if values.len() < size.element_product() {
        return refuse("its samples have fewer than 8 bits");
    }
    // Unsigned samples without a place on Earth are a picture of heights.
    match levels.filter(|_| spacing.is_none() && nodata.is_none()) {
        Some(most) => Ok(Elevation::of_levels(size, values, most)),
        None => Ok(Elevation {
            unit: if heights_in_feet { Unit::Feet } else { Unit::Metres },
            is_south_first: placement.is_some_and(|(step, _)| step.y < 0.0),
            ..Elevation::of_metres(size, values, nodata, spacing)?
        }),
    }
}

/// Refuses a file that is cut short before any room is made for its samples.
fn check_whole(file: &mut File, length: u64) -> Result<(), ElevationError> {
    for tags in [[Tag::StripOffsets, Tag::StripByteCounts], [Tag::TileOffsets, Tag::TileByteCounts]] {
        let [starts, lengths] = tags.map(|tag| file.get_tag_u64_vec(tag).unwrap_or_default());
        if let Some(end) = starts
            .iter()
            .zip(lengths)
            .map(|(start, length)| start.saturating_add(length))
            .max()
            .filter(|&end| end > length)
        {
            return refuse(format!("the TIFF file is cut short: it has {length} bytes of at least {end}"));
        }
    }
    Ok(())
}

/// The step between samples to the east and south, and the northing of the first row, in the map's units.
fn placement(file: &mut File) -> Option<(DVec2, f64)> {
    let mut numbers = |tag| file.get_tag_f64_vec(tag).unwrap_or_default();
    match (
        &numbers(Tag::ModelPixelScaleTag)[..],
        &numbers(Tag::ModelTiepointTag)[..],
        &numbers(Tag::ModelTransformationTag)[..],
    ) {
        (&[x, y, ..], &[_, row, _, _, north, ..], _) => Some((DVec2::new(x, y), north + row * y)),
        (&[x, y, ..], _, _) => Some((DVec2::new(x, y), 0.0)),
        (_, _, &[xx, xy, _, _, yx, yy, _, north, ..]) => {
            Some((DVec2::new(DVec2::new(xx, yx).length(), DVec2::new(xy, yy).length().copysign(-yy)), north))
        }
        _ => None,
    }
}
