use std::sync::Arc;

use glam::{I64Vec2, USizeVec2, Vec2, Vec3};
use karst_base::{Cancelled, Progress};
use karst_terrain::elevation::{Elevation, Hints};
use karst_terrain::layers::{Footprint, LayerKind};
use karst_terrain::{Landscape, Raster, TerrainSettings};

use crate::statistics::sinks;
use crate::{described, endless, fingerprint, generated, largest_gap};

fn heights(land: &Landscape, level: u32, first: [i64; 2], side: usize) -> Raster {
    land.sample(level, first.into(), USizeVec2::splat(side), &Progress::default()).unwrap().into_heights()
}

fn with_map_and_road(mut settings: TerrainSettings) -> TerrainSettings {
    let grid = "ncols 3\nnrows 3\ncellsize 100\n10 20 15\n30 90 10\n15 10 40\n";
    for layer in &mut settings.layers {
        if let Some(flatten) = layer.flatten_mut() {
            flatten.footprint =
                Footprint::Road((-150..150).map(|x| Vec3::new(x as f32, 0.0, 0.3 * x as f32)).collect());
        }
        if let LayerKind::Elevation(elevation) = &mut layer.kind {
            elevation.map.data =
                Some(Arc::new(Elevation::read(grid.as_bytes(), "a.asc", &Hints::default()).unwrap()));
        }
    }
    settings
}

#[test]
fn windows_of_every_layer_agree_bit_for_bit_whatever_came_before_and_a_seed_keeps_them() {
    let layers = "(kind: Elevation(), mixing: (blend_mode: Add)), (kind: Noise(warp: 20), mixing: (mask: Slope)), (kind: Peaks()),
        (kind: Curve()), (kind: Island()), (kind: Erosion(scales: 2), mixing: (mask: Noise)), (kind: Terrace()), (kind: Flatten())";
    let settings = with_map_and_road(described("", layers));
    let (one, other) = (endless(&settings), endless(&settings));
    heights(&other, 3, [5, -9], 8);
    let (large, small) = (heights(&one, 0, [-130, -70], 260), heights(&other, 0, [40, 61], 80));
    assert!((0..80).all(|z| small.row(z) == &large.row(z + 131)[170..250]));
    assert_eq!(fingerprint(&large.values), 14779244850947119733);
}

#[test]
fn without_erosion_its_middle_is_the_finite_terrain() {
    for layers in [
        "",
        "(kind: Noise(warp: 20), mixing: (mask: Slope)), (kind: Peaks()), (kind: Island())",
        "(kind: Elevation())",
    ] {
        let settings = with_map_and_road(described("", layers));
        assert!(
            largest_gap(
                &heights(&endless(&settings), 0, [-128; 2], 257),
                &generated(&settings).field().heights()
            ) < 1e-3,
            "{layers}"
        );
    }
}

#[test]
fn a_site_is_level_across_tiles_where_the_offset_puts_it() {
    let mut settings = described("offset: (1000, 0)", "(kind: Flatten())");
    settings.layers[0].flatten_mut().unwrap().footprint =
        Footprint::Area { middle: Vec3::new(-40.0, 0.0, 64.0), along: Vec2::X, size: None };
    let (low, high) = heights(&endless(&settings), 0, [946, 50], 29).range();
    assert!(low == high && low != 0.0);
}

#[test]
fn eroded_land_drains_across_tile_borders_and_is_no_rougher_on_them() {
    for terrain in [
        "seed: 21, cell_size: 8, amplitude: 700, frequency: 0.0007, octaves: 7",
        "seed: 2, cell_size: 10, amplitude: 1000, frequency: 0.001, octaves: 6",
        "seed: 22",
        "seed: 23, amplitude: 80",
    ] {
        let world = endless(&described(terrain, "(kind: Erosion())"));
        let land = heights(&world, 0, [-256; 2], 512);
        assert!(sinks(&land) <= 2.0, "{terrain}: {}", sinks(&land));
        let bend = |x: usize| {
            // By its root, so that a long crease counts for more than one deep gully.
            (0..512)
                .map(|z| (land.at(x - 1, z) - 2.0 * land.at(x, z) + land.at(x + 1, z)).abs().sqrt())
                .sum::<f32>()
        };
        for x in 4..508 {
            assert!(
                bend(x) < 1.25 * (bend(x - 3) + bend(x + 3)) / 2.0,
                "{terrain}: a crease along column {x}"
            );
        }
        let coarse = heights(&world, 1, [-128; 2], 256);
        let gap = (0..256 * 256)
            .map(|cell| (coarse.values[cell] - land.at(cell % 256 * 2, cell / 256 * 2)).abs())
            .sum::<f32>()
            / 65_536.0;
        assert!(gap < 0.02 * (land.range().1 - land.range().0), "{terrain}: {gap}");
    }
}

#[test]
fn memory_stops_growing_and_land_that_was_dropped_comes_back_the_same() {
    let world = endless(&described("", "(kind: Terrace())"));
    let first = heights(&world, 0, [0; 2], 64);
    let after = [1, 2].map(|leg| {
        (0..3500).for_each(|step| drop(heights(&world, 0, [leg * 1_000_000_000 + 128 * step, 0], 2)));
        world.cache_bytes()
    });
    assert!(after[0] == after[1] && heights(&world, 0, [0; 2], 64) == first);
    let (low, high) = heights(&world, 0, [1_000_000_000; 2], 200).range();
    assert!(high - low > 10.0);
}

#[test]
fn a_cancelled_patch_leaves_the_world_whole() {
    let (settings, progress) = (described("", "(kind: Erosion(scales: 1))"), Progress::default());
    let world = endless(&settings);
    progress.cancel();
    assert_eq!(world.sample(0, I64Vec2::splat(5000), USizeVec2::splat(9), &progress).err(), Some(Cancelled));
    assert!(heights(&world, 0, [5000; 2], 9) == heights(&endless(&settings), 0, [5000; 2], 9));
}
