mod caves;
mod changes;
mod chunks;
mod cover;
mod disk_cache;
mod edits;
mod elevation;
mod elevation_formats;
mod endless;
mod erosion;
mod functions;
mod grass;
mod impostors;
mod layers;
mod learned;
mod masks;
mod navigation;
mod noise;
mod plants;
mod presets;
mod ridges;
mod roads;
mod scatter;
mod stamps;
mod statistics;
mod textures;
mod water;
mod wind;

use karst_base::{Progress, mix};
use karst_terrain::LayerCache;
use karst_terrain::{Landscape, Preset, Raster, TerrainSettings};

/// Settings from the two parts of a preset's text.
fn described(terrain: &str, layers: &str) -> TerrainSettings {
    let text = format!("TerrainPreset(version: 1, terrain: ({terrain}), layers: [{layers}])");
    Preset::parse(&text).unwrap().settings()
}

fn generated(settings: &TerrainSettings) -> Landscape {
    settings.check().unwrap().generate(&LayerCache::default(), &Progress::default(), 0).unwrap()
}

fn endless(settings: &TerrainSettings) -> Landscape {
    generated(&TerrainSettings { endless: true, ..settings.clone() })
}

fn land(terrain: &str, layers: &str) -> Raster {
    generated(&described(terrain, layers)).field().heights()
}

fn fingerprint(values: &[f32]) -> u64 {
    values.iter().fold(0, |hash, value| mix(hash ^ u64::from(value.to_bits())))
}

fn largest_gap(a: &Raster, b: &Raster) -> f32 {
    assert_eq!(a.size(), b.size());
    a.values.iter().zip(&b.values).map(|(a, b)| (a - b).abs()).max_by(f32::total_cmp).unwrap()
}

/// The largest difference between two vertices side by side.
fn largest_step(heights: &Raster) -> f32 {
    let (width, values) = (heights.size().x, &heights.values);
    let across = values.chunks(width).flat_map(|row| row.windows(2).map(|pair| pair[0] - pair[1]));
    across.chain(values.iter().zip(&values[width..]).map(|(a, b)| a - b)).map(f32::abs).fold(0.0, f32::max)
}
