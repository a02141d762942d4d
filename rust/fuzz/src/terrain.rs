//! Presets, edits, plants and elevation files.

use std::io::Read;
use std::sync::Arc;

use flate2::Compression;
use flate2::read::{ZlibDecoder, ZlibEncoder};
use glam::IVec2;
use karst_base::{Progress, decode_text};
use karst_terrain::LayerCache;
use karst_terrain::elevation::{Elevation, Hints, Sidecars};
use karst_terrain::fields::Source;
use karst_terrain::layers::{ElevationLayer, LayerKind};
use karst_terrain::plants::PlantSettings;
use karst_terrain::{Edits, Preset, TerrainSettings};

fn check_land(settings: TerrainSettings) -> Option<()> {
    let small =
        TerrainSettings { resolution: settings.resolution.min(IVec2::splat(9)), threads: 1, ..settings };
    let heights: Vec<u8> =
        small.check().ok()?.heightmap(&LayerCache::default(), &Progress::default()).ok()?;
    assert!(heights.as_chunks().0.iter().all(|height| f32::from_ne_bytes(*height).is_finite()));
    Some(())
}

pub fn preset(bytes: &[u8]) -> Option<()> {
    let mut preset = Preset::parse(&decode_text(bytes)).ok()?;
    assert_eq!(Preset::parse(&preset.text().expect("it can be saved")).expect("a save loads"), preset);
    // Its tiles take a thousand times as long as all the rest.
    preset.layers.retain(|layer| !matches!(layer.kind, LayerKind::Learned(_)));
    check_land(preset.settings())
}

/// The magic and the version. The length and the checksum follow.
const EDITS_START: &[u8] = b"KarstEdt\x02\0\0\0";

pub fn unpacked_edits(file: &[u8]) -> Vec<u8> {
    let mut plain = Vec::new();
    ZlibDecoder::new(&file[EDITS_START.len() + 8..]).read_to_end(&mut plain).expect("the sample is whole");
    plain
}

/// It packs the bytes first, so that a change gets past the checksum.
pub fn edits(plain: &[u8]) -> Option<()> {
    let mut body = Vec::new();
    ZlibEncoder::new(plain, Compression::none()).read_to_end(&mut body).ok()?;
    let numbers = [body.len() as u32, crc32fast::hash(&body)].map(u32::to_le_bytes);
    let saved = Edits::from_bytes(&[EDITS_START, numbers.as_flattened(), &body].concat()).ok()?.to_bytes();
    assert_eq!(Edits::from_bytes(&saved).expect("a save loads").to_bytes(), saved);
    Some(())
}

pub fn plant(bytes: &[u8]) -> Option<()> {
    let axiom = "A(1)".into();
    let rules = decode_text(bytes).into();
    let settings =
        PlantSettings { axiom, rules, iterations: 4, max_symbols: 2000, ..PlantSettings::default() };
    let plant = settings.grow(&Progress::default()).ok()?;
    for shape in [&plant.wood, &plant.leaves] {
        assert!(shape.positions.iter().chain(&shape.normals).all(|vector| vector.is_finite()));
        assert!(shape.indices.iter().all(|&index| (index as usize) < shape.positions.len()));
    }
    Some(())
}

fn elevation(bytes: &[u8], name: &str) -> Option<()> {
    let map =
        Source { path: None, data: Some(Arc::new(Elevation::read(bytes, name, &Hints::default()).ok()?)) };
    let layer = LayerKind::Elevation(ElevationLayer { map, ..ElevationLayer::default() });
    check_land(TerrainSettings { layers: vec![layer.into()], ..TerrainSettings::default() })
}

macro_rules! elevation_files {
    ($($kind:ident: $name:literal),*) => {
        $(pub fn $kind(bytes: &[u8]) -> Option<()> {
            elevation(bytes, $name)
        })*
    };
}

elevation_files!(ascii: "a.asc", tiff: "a.tif", png: "a.png", exr: "a.exr", raw: "a.r16", zip: "a.zip", xyz: "a.xyz", any_raw: "a.raw");

/// The bytes stand beside a sound grid, as each kind of sidecar in turn.
pub fn sidecar(bytes: &[u8]) -> Option<()> {
    let is_understood = |extension: &str| {
        let sidecars = Sidecars([(extension.into(), bytes.into())].into());
        let map =
            Elevation::read_with_sidecars(b"ncols 2 nrows 2 1 2 3 4", "a.asc", &sidecars, &Hints::default());
        let Ok(map) = map else { return false };
        assert!(map.samples.values.iter().all(|height| height.is_finite()));
        !map.assumptions.iter().any(|assumption| assumption.contains("not understood"))
    };
    ["prj", "wld", "aux.xml"].map(is_understood).contains(&true).then_some(())
}
