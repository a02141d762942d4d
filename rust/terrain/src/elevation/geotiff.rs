//! TIFF, with the GeoTIFF tags that give its scale and its voids.

use std::io::Cursor;

use glam::DVec2;
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::Tag;

use super::{Elevation, ElevationError, MAX_SAMPLES, check_size, damaged, ground, refuse};

const MODEL_TYPE_KEY: u16 = 1024;
const GEOGRAPHIC: u16 = 2;
const PROJECTION_KEY: u16 = 3072;
const WEB_MERCATOR: u16 = 3857;
const LINEAR_UNIT_KEY: u16 = 3076;
const VERTICAL_UNIT_KEY: u16 = 4099;
/// The foot and the US survey foot.
const FEET: [u16; 2] = [9002, 9003];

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
    let unit = |id: u16| if key(id).is_some_and(|unit| FEET.contains(&unit)) { 0.3048 } else { 1.0 };
    let spacing = placement(&mut file).map(|(step, top)| match top - step.y * f64::from(height) / 2.0 {
        middle
            if key(MODEL_TYPE_KEY) == Some(GEOGRAPHIC)
                || keys.is_empty() && step.y < 0.02 && middle.abs() <= 90.0 =>
        {
            ground::of_degrees(step, middle)
        }
        middle if key(PROJECTION_KEY) == Some(WEB_MERCATOR) => ground::of_web_mercator(step, middle),
        _ => step * unit(LINEAR_UNIT_KEY),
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
        // Heights in feet keep their numbers, and their proportions by a spacing in feet.
        None => Elevation::of_metres(
            size,
            values,
            nodata,
            spacing.map(|spacing| spacing / unit(VERTICAL_UNIT_KEY)),
        ),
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

/// The step between samples and the north edge, in the map's units.
fn placement(file: &mut File) -> Option<(DVec2, f64)> {
    let mut numbers = |tag| file.get_tag_f64_vec(tag).unwrap_or_default();
    match (
        &numbers(Tag::ModelPixelScaleTag)[..],
        &numbers(Tag::ModelTiepointTag)[..],
        &numbers(Tag::ModelTransformationTag)[..],
    ) {
        (&[x, y, ..], &[_, row, _, _, north, ..], _) => Some((DVec2::new(x, y).abs(), north + row * y)),
        (&[x, y, ..], _, _) => Some((DVec2::new(x, y).abs(), 0.0)),
        (_, _, &[xx, xy, _, _, yx, yy, _, north, ..]) => {
            Some((DVec2::new(DVec2::new(xx, yx).length(), DVec2::new(xy, yy).length()), north))
        }
        _ => None,
    }
}
