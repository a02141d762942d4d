//! PNG and EXR files. The first channel is the height, unless heights are packed into several channels.

use std::io::Cursor;

use exr::prelude::{ReadChannels, ReadLayers};

use super::dataset::{Dataset, GreyLevels};
use super::{
    ColorEncoding, ElevationError, Hints, MAX_SAMPLES, check_size, colors, damaged, reject, unsupported,
};

/// The PNG text chunk that holds the heights of the lowest and the highest level.
pub const RANGE_KEYWORD: &str = "Height range";

pub fn read_png(bytes: &[u8], name: &str, hints: &Hints) -> Result<Dataset, ElevationError> {
    let mut decoder =
        png::Decoder::new_with_limits(Cursor::new(bytes), png::Limits { bytes: 8 * MAX_SAMPLES as usize });
    decoder.set_transformations(png::Transformations::EXPAND);
    let header = decoder.read_header_info().map_err(damaged("PNG"))?;
    let size = check_size(header.width.into(), header.height.into())?;
    if !bytes.windows(4).rev().any(|name| name == b"IEND") {
        return reject("the PNG file is cut short");
    }
    let mut reader = decoder.read_info().map_err(damaged("PNG"))?;
    let mut pixels = vec![0; reader.output_buffer_size().unwrap_or(0)];
    let frame = reader.next_frame(&mut pixels).map_err(damaged("PNG"))?;
    let is_16_bit = frame.bit_depth == png::BitDepth::Sixteen;
    let level = |pixel: &[u8]| {
        f32::from(if is_16_bit { u16::from_be_bytes([pixel[0], pixel[1]]) } else { pixel[0].into() })
    };
    let values: Vec<f32> =
        pixels.chunks_exact(frame.color_type.samples() << u8::from(is_16_bit)).map(level).collect();
    if values.len() != size.element_product() {
        return reject("the PNG file is animated");
    }
    let mut dataset = Dataset::new(size, values);
    let channels = frame.color_type.samples();
    if channels >= 3 && !is_16_bit {
        let with_alpha = |pixel: &[u8]| [pixel[0], pixel[1], pixel[2], pixel.get(3).copied().unwrap_or(255)];
        let pixels: Vec<_> = pixels.chunks_exact(channels).map(with_alpha).collect();
        if let Some(metres) = colors::unpack(&pixels, size.x, hints, &mut dataset.assumptions) {
            dataset.samples.values = metres;
            dataset.band = colors::band();
            colors::place_tile(&mut dataset, name, hints);
            return Ok(dataset);
        }
    } else if [ColorEncoding::TerrainRgb, ColorEncoding::Terrarium].contains(&hints.color_encoding) {
        return reject(
            "color_encoding needs red, green and blue of 8 bits each, which this PNG does not have",
        );
    }
    let note = reader.info().uncompressed_latin1_text.iter().find(|chunk| chunk.keyword == RANGE_KEYWORD);
    let range = note
        .and_then(|chunk| chunk.text.split_once(' '))
        .and_then(|(low, high)| Some([low.parse().ok()?, high.parse().ok()?]));
    let height_range =
        range.filter(|range: &[f32; 2]| range.iter().all(|end| end.abs() <= super::MAX_PLAUSIBLE_HEIGHT));
    dataset.levels =
        Some(GreyLevels { height_range, ..GreyLevels::up_to(if is_16_bit { u16::MAX } else { 255 }) });
    Ok(dataset)
}

pub fn read_exr(bytes: &[u8], name: &str) -> Result<Dataset, ElevationError> {
    let exr_error = |cause| match cause {
        exr::error::Error::NotSupported(feature) => {
            unsupported(format!("this kind of EXR ({feature})"), name)
        }
        cause => damaged("EXR")(cause),
    };
    let headers = exr::meta::MetaData::read_from_buffered(bytes, false).map_err(exr_error)?.headers;
    for header in &headers {
        let size = check_size(header.layer_size.0 as u64, header.layer_size.1 as u64)?;
        if (size.element_product() * header.channels.list.len()) as u64 > 4 * MAX_SAMPLES {
            return reject(format!("its {} channels are too many at that size", header.channels.list.len()));
        }
    }
    let reader = exr::prelude::read()
        .no_deep_data()
        .largest_resolution_level()
        .all_channels()
        .first_valid_layer()
        .all_attributes();
    let layer = reader.non_parallel().from_buffered(Cursor::new(bytes)).map_err(exr_error)?.layer_data;
    let channels = &layer.channel_data.list;
    // Channels are sorted by name, which puts alpha first.
    let named =
        ["R", "Y", "Z", "G"].iter().find_map(|name| channels.iter().find(|channel| channel.name == **name));
    let values: Vec<f32> = named
        .or(channels.last())
        .into_iter()
        .flat_map(|channel| channel.sample_data.values_as_f32())
        .collect();
    let size = check_size(layer.size.0 as u64, layer.size.1 as u64)?;
    if values.len() != size.element_product() {
        return reject("its channel of heights is subsampled");
    }
    Ok(Dataset::new(size, values))
}
