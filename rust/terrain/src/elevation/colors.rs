//! Heights that are packed into the colours of a web map's tiles.

use glam::DVec2;

use super::crs::{HorizontalCrs, Projection};
use super::dataset::{Band, Dataset};
use super::placement::Placement;
use super::{ColorEncoding, Hints};

/// The channels are red, green, blue and alpha.
pub type Pixel = [u8; 4];

/// The width of Web Mercator's square map, in its metres.
const WORLD_WIDTH: f64 = 40_075_016.685_578_49;

/// Decodes heights in metres, with NaN for voids. Returns `None` for an image whose first channel is the
/// height.
pub fn unpack(
    pixels: &[Pixel],
    width: usize,
    hints: &Hints,
    assumptions: &mut Vec<String>,
) -> Option<Vec<f32>> {
    let mut encoding = hints.color_encoding;
    if encoding == ColorEncoding::Auto {
        if pixels.iter().all(|&[red, green, blue, _]| red == green && red == blue) {
            return None;
        }
        encoding = detect_encoding(pixels, width);
        let reading = match encoding {
            ColorEncoding::TerrainRgb => "its colours are taken as Terrain-RGB heights",
            ColorEncoding::Terrarium => "its colours are taken as Terrarium heights",
            _ => "it is in colour, and its red channel is taken as the height",
        };
        assumptions.push(format!("{reading}; set color_encoding to settle that"));
    }
    let (step, lowest) = match encoding {
        ColorEncoding::TerrainRgb => (0.1, -10_000.0),
        ColorEncoding::Terrarium => (1.0 / 256.0, -32_768.0),
        _ => return None,
    };
    let height = |pixel: &Pixel| {
        let code = u32::from_be_bytes([0, pixel[0], pixel[1], pixel[2]]);
        if is_void(pixel) { f32::NAN } else { (lowest + step * f64::from(code)) as f32 }
    };
    Some(pixels.iter().map(height).collect())
}

/// Both encodings are in metres.
pub fn band() -> Band {
    Band { unit: Some("metre".into()), ..Band::default() }
}

fn is_void(pixel: &Pixel) -> bool {
    pixel[3] == 0 || pixel[..3] == [0; 3]
}

/// In packed heights, red stays within the range of the Earth's heights, and green wraps around wherever red
/// steps.
fn detect_encoding(pixels: &[Pixel], width: usize) -> ColorEncoding {
    let reds = pixels.iter().filter(|pixel| !is_void(pixel)).map(|pixel| pixel[0]);
    let encoding = match reds.clone().min().zip(reds.max()) {
        Some((_, 1..=2)) => ColorEncoding::TerrainRgb,
        Some((84.., ..=163)) => ColorEncoding::Terrarium,
        _ => return ColorEncoding::Gray,
    };
    let along_rows = pixels.chunks(width).flat_map(|row| row.iter().zip(&row[1..]));
    let neighbours = along_rows.chain(pixels.iter().zip(&pixels[width..]));
    let mut steps = 0_i64;
    let mut green_change = 0_i64;
    for (first, second) in neighbours.filter(|(first, second)| first[0] != second[0]) {
        if !is_void(first) && !is_void(second) {
            let change = i64::from(second[1]) - i64::from(first[1]);
            green_change += if second[0] > first[0] { change } else { -change };
            steps += 1;
        }
    }
    if green_change <= -24 * steps { encoding } else { ColorEncoding::Gray }
}

/// Places a square tile whose path ends in its zoom, column and row, such as `12/2066/1510.png`.
pub fn place_tile(dataset: &mut Dataset, path: &str, hints: &Hints) {
    let size = dataset.samples.size();
    let Some([zoom, column, row]) =
        tile_address(path).filter(|_| size.x == size.y && hints.sample_spacing == 0.0)
    else {
        return;
    };
    let side = WORLD_WIDTH / f64::from(1_u32 << zoom);
    let corner =
        DVec2::new(f64::from(column) * side - WORLD_WIDTH / 2.0, WORLD_WIDTH / 2.0 - f64::from(row) * side);
    let step = DVec2::splat(side / size.x as f64);
    dataset.placement = Some(Placement::from_corner(corner, step, size));
    dataset.crs.ground =
        Some(HorizontalCrs::Projected { metres_per_unit: 1.0, projection: Some(Projection::WEB_MERCATOR) });
    dataset.assumptions.push(format!(
        "by its name it is taken as the web map tile {zoom}/{column}/{row}; set sample_spacing to settle its size"
    ));
}

fn tile_address(path: &str) -> Option<[u32; 3]> {
    let stem = path.rsplit_once('.')?.0.trim_end_matches("@2x");
    let mut numbers = stem.rsplit(['/', '\\', '-', '_']).map(|word| word.parse::<u32>().ok());
    let row = numbers.next()??;
    let column = numbers.next()??;
    let zoom = numbers.next()??;
    (zoom <= 22 && column.max(row) < 1 << zoom).then_some([zoom, column, row])
}
