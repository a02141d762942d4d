use glam::{DVec2, I64Vec2, USizeVec2, Vec2, Vec3};
use karst_base::Progress;
use karst_terrain::layers::Footprint;
use karst_terrain::shading::palette_range;
use karst_terrain::{Channel, Landscape, LayerCache, TerrainSettings};

use crate::{described, generated};

fn site(x: f32, z: f32) -> Footprint {
    Footprint::Area { middle: Vec3::new(x, 0.0, z), along: Vec2::from_angle(0.5), size: None }
}

fn road(z: f32) -> Footprint {
    Footprint::Road((-40..40).map(|x| Vec3::new(x as f32, 0.0, z + 0.3 * x as f32)).collect())
}

/// The flatten layers get the footprints in order.
fn settings(endless: bool, layers: &str, footprints: &[Footprint]) -> TerrainSettings {
    let mut settings =
        TerrainSettings { endless, ..described("resolution: (200, 161), cell_size: 1.5", layers) };
    for (flatten, footprint) in
        settings.layers.iter_mut().filter_map(|layer| layer.flatten_mut()).zip(footprints)
    {
        flatten.footprint = footprint.clone();
    }
    settings
}

fn with_cache(settings: &TerrainSettings, cache: &LayerCache) -> Landscape {
    settings.check().unwrap().generate(cache, &Progress::default(), 0).unwrap()
}

const SIDE: usize = 120;

fn first_cell(land: &Landscape, level: u32) -> I64Vec2 {
    (land.centre().as_i64vec2() >> level) - SIDE as i64 / 2
}

fn around_centre(land: &Landscape, level: u32) -> Vec<f32> {
    let size = USizeVec2::splat(SIDE);
    land.sample(level, first_cell(land, level), size, &Progress::default()).unwrap().into_heights().values
}

#[test]
fn a_local_edit_gives_the_bits_of_a_fresh_start_and_changes_only_its_rectangles() {
    const ERODED: &str = "(kind: Erosion(scales: 2))";
    const FLATTEN: &str = "(kind: Flatten(size: (8, 20)))";
    const ON_SLOPES: &str = "(kind: Noise(), mixing: (mask: Slope, mask_slope_range: (10, 90)))";
    let edits = [
        (vec![ERODED], vec![], vec![ERODED, FLATTEN], vec![site(30.0, -20.0)]),
        (vec![ERODED, FLATTEN], vec![site(30.0, -20.0)], vec![ERODED], vec![]),
        (vec![FLATTEN, ON_SLOPES], vec![road(10.0)], vec![FLATTEN, ON_SLOPES], vec![road(-50.0)]),
        (vec![FLATTEN], vec![road(10.0)], vec![FLATTEN], vec![road(14.0)]),
        // The road follows the ground, so it changes far beyond the site that it crosses.
        (
            vec![FLATTEN; 2],
            vec![site(0.0, 60.0), road(0.0)],
            vec![FLATTEN; 2],
            vec![site(-30.0, 0.0), road(0.0)],
        ),
    ];
    for (old_layers, old_footprints, new_layers, new_footprints) in edits {
        for endless in [false, true] {
            let cache = LayerCache::default();
            let before = with_cache(&settings(endless, &old_layers.join(","), &old_footprints), &cache);
            let old_heights = [0, 2].map(|level| around_centre(&before, level));
            let edited = settings(endless, &new_layers.join(","), &new_footprints);
            let after = with_cache(&edited, &cache);
            let fresh = generated(&edited);
            let area = after.change_since(&before).unwrap();
            for (level, old_heights) in [0, 2].into_iter().zip(old_heights) {
                let heights = around_centre(&after, level);
                assert!(heights == around_centre(&fresh, level), "{new_layers:?}");
                assert!(old_heights == around_centre(&before, level));
                let mut counts = [0, 0];
                for (index, (old, new)) in old_heights.iter().zip(heights).enumerate() {
                    let cell =
                        first_cell(&after, level) + USizeVec2::new(index % SIDE, index / SIDE).as_i64vec2();
                    let cell = (cell << level).as_dvec2().clamp(after.limits()[0], after.limits()[1]);
                    let is_touched = area.touches([cell; 2], level);
                    assert!(is_touched || (old - new).abs() < 1e-3, "{new_layers:?} at {cell}");
                    counts[0] += usize::from((old - new).abs() > 0.01);
                    counts[1] += usize::from(is_touched);
                }
                assert!(counts[0] > 0 && counts[1] < SIDE * SIDE * 2 / 3, "{counts:?}");
            }
        }
    }
}

#[test]
fn a_change_that_can_reach_anywhere_has_no_rectangle() {
    let land = |layers: &str| generated(&settings(false, layers, &[]));
    for (before, after) in [
        ("", "(kind: Terrace())"),
        ("", "(kind: Flatten(), mixing: (blend_mode: Add))"),
        ("(kind: Curve())", "(kind: Flatten()), (kind: Curve())"),
        ("(kind: Erosion(scales: 1))", "(kind: Flatten()), (kind: Erosion(scales: 1))"),
        ("(kind: Flatten())", "(kind: Flatten())"),
    ] {
        assert_eq!(land(after).change_since(&land(before)), None, "{after}");
    }
    let flattened = settings(false, "(kind: Flatten())", &[]);
    assert!(generated(&flattened).change_since(&land("")).is_some());
    for other in [
        TerrainSettings { seed: 1, ..flattened.clone() },
        TerrainSettings { offset: (1, 0).into(), ..flattened.clone() },
        TerrainSettings { endless: true, ..flattened.clone() },
        TerrainSettings { caves: Some(Default::default()), ..flattened },
    ] {
        assert_eq!(generated(&other).change_since(&land("")), None);
    }
}

#[test]
fn an_appended_layer_shares_the_tiles_of_endless_land_below_it() {
    let cache = LayerCache::default();
    let before = with_cache(&settings(true, "(kind: Erosion(scales: 1))", &[]), &cache);
    let home_only = before.cache_bytes();
    for step in 1..=4 {
        before.surface_at(DVec2::splat(2000.0 * f64::from(step)));
    }
    let after = with_cache(&settings(true, "(kind: Erosion(scales: 1)), (kind: Flatten())", &[]), &cache);
    assert_eq!(cache.computed_layer_count(), 2);
    assert!(before.cache_bytes() > home_only * 3 / 2 && after.cache_bytes() >= before.cache_bytes());
    assert!(after.window_channel(Channel::Flow) == before.window_channel(Channel::Flow));
}

#[test]
fn a_point_query_and_the_window_agree_on_every_vertex() {
    for endless in [false, true] {
        let land = generated(&settings(endless, "(kind: Peaks()), (kind: Flatten())", &[]));
        let heights = land.field().heights();
        for (x, z) in [(0, 0), (199, 160), (199, 3), (100, 80), (57, 160)] {
            let position = (DVec2::new(x as f64, z as f64) - DVec2::new(99.5, 80.0)) * 1.5;
            assert_eq!(land.surface_at(position).unwrap().position.y as f32, heights.at(x, z));
        }
    }
}

#[test]
fn the_palette_spans_what_the_noise_and_an_island_can_reach() {
    let range = |terrain: &str, layers: &str| {
        let settings = described(terrain, layers);
        palette_range(&settings, &generated(&settings))
    };
    assert_eq!(range("amplitude: 1", ""), (-20.0, 20.0));
    assert_eq!(
        [range("amplitude: 50", ""), range("amplitude: 50, offset: (900, 0)", "")],
        [(-50.0, 50.0); 2]
    );
    assert_eq!(range("", "(kind: Island(rise: 30))"), (-24.0, 54.0));
    assert_eq!(range("amplitude: 0", "(kind: Noise(amplitude: 0, bias: 300))"), (-20.0, 300.0));
}
