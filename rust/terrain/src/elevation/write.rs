//! Writes heightmaps as files for other tools.

use std::io::Cursor;

use exr::prelude::{Encoding, Image, SpecificChannels, Vec2, WritableImage};

use super::pictures::RANGE_KEYWORD;
use crate::Raster;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExportFormat {
    /// Heights are in metres, as 32-bit floats in each of R, G and B.
    Exr,
    /// The 16-bit grey levels run from the lowest height to the highest. A text chunk stores those two
    /// heights.
    Png,
    /// The levels are those of `Png`, little-endian and with no header.
    R16,
}

impl ExportFormat {
    pub fn of_path(path: &str) -> Option<Self> {
        match &*path.rsplit_once('.')?.1.to_lowercase() {
            "exr" => Some(Self::Exr),
            "png" => Some(Self::Png),
            "r16" | "raw" => Some(Self::R16),
            _ => None,
        }
    }
}

pub fn write(heights: &Raster, format: ExportFormat) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
    let size = heights.size();
    let (low, high) = heights.range();
    let mut bytes = Vec::new();
    let scale = if high > low { 65_535.0 / (f64::from(high) - f64::from(low)) } else { 0.0 };
    let levels =
        heights.values.iter().map(|&height| ((f64::from(height) - f64::from(low)) * scale + 0.5) as u16);
    match format {
        ExportFormat::R16 => bytes.extend(levels.flat_map(u16::to_le_bytes)),
        ExportFormat::Png => {
            let mut encoder = png::Encoder::new(&mut bytes, size.x as u32, size.y as u32);
            encoder.set_color(png::ColorType::Grayscale);
            encoder.set_depth(png::BitDepth::Sixteen);
            encoder.add_text_chunk(RANGE_KEYWORD.into(), format!("{low} {high}"))?;
            let mut writer = encoder.write_header()?;
            writer.write_image_data(&levels.flat_map(u16::to_be_bytes).collect::<Vec<_>>())?;
            writer.finish()?;
        }
        ExportFormat::Exr => {
            let channels =
                SpecificChannels::rgb(|Vec2(x, z)| (heights.at(x, z), heights.at(x, z), heights.at(x, z)));
            let image = Image::from_encoded_channels((size.x, size.y), Encoding::SMALL_LOSSLESS, channels);
            image.write().non_parallel().to_buffered(Cursor::new(&mut bytes))?;
        }
    }
    Ok(bytes)
}
