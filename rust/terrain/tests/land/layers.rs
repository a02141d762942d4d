use glam::{Vec2, Vec3};
use karst_base::Progress;
use karst_terrain::LayerCache;
use karst_terrain::layers::Footprint;
use karst_terrain::{Raster, TerrainSettings};

use crate::{described, fingerprint, generated, land, largest_gap, largest_step};

const KINDS: [&str; 6] = ["Noise", "Peaks", "Curve", "Terrace", "Island", "Flatten"];

#[test]
fn each_kind_changes_the_land_by_its_defaults_and_a_seed_keeps_the_result() {
    let lands = KINDS.map(|kind| land("", &format!("(kind: {kind}())")));
    assert!(lands.iter().all(|changed| largest_gap(changed, &land("", "")) > 1.0));
    assert_eq!(
        lands.map(|heights| fingerprint(&heights.values)),
        [
            11646599578524919588,
            4853328554165278288,
            6647520594039748375,
            287751021045971566,
            15857674672560321815,
            8118608462323943612
        ]
    );
    let masked = ["Height", "Slope", "Noise"]
        .map(|mask| format!("(kind: Noise(noise_type: White, warp: 9), mixing: (mask: {mask}))"));
    assert_eq!(fingerprint(&land("", &masked.join(",")).values), 8177069477768358463);
}

#[test]
fn blend_modes_and_strength_do_their_sums() {
    let base = land("", "");
    type Sum = fn(f32) -> f32;
    let modes: [(&str, Sum); 6] = [
        ("Auto", |height| height + 3.0),
        ("Add", |height| height + 3.0),
        ("Multiply", |height| height * 3.0),
        ("Min", |height| height.min(3.0)),
        ("Max", |height| height.max(3.0)),
        ("Replace", |_| 3.0),
    ];
    for ((mode, blend), strength) in
        modes.into_iter().flat_map(|mode| [(mode, 1.0), (mode, 0.25), (mode, 0.0)])
    {
        let made = land(
            "",
            &format!(
                "(kind: Noise(amplitude: 0, bias: 3), mixing: (blend_mode: {mode}, strength: {strength}))"
            ),
        );
        assert!(
            largest_gap(&made, &base.clone().map(|height| height + (blend(height) - height) * strength))
                < 1e-4,
            "{mode}"
        );
    }
}

#[test]
fn masks_choose_by_height_slope_and_share() {
    let plain = generated(&described("", ""));
    let base = plain.field();
    let lifted = |mixing: &str| {
        let made =
            land("", &format!("(kind: Noise(amplitude: 0, bias: 100), mixing: (mask_falloff: 0, {mixing}))"));
        made.values.iter().map(|&height| height > 50.0).collect::<Vec<_>>()
    };
    let within = |map: Raster, low, high| {
        map.values.iter().map(|value| (low..=high).contains(value)).collect::<Vec<_>>()
    };
    assert!(lifted("mask: Height, mask_height_range: (2, 5)") == within(base.heights(), 2.0, 5.0));
    assert!(
        lifted("mask: Slope, mask_slope_range: (0, 15), mask_invert: true")
            == within(base.slopes(), 15.0, 90.0)
    );
    for coverage in [0.0, 0.2, 0.5, 0.8, 1.0] {
        let cells = lifted(&format!("mask: Noise, mask_frequency: 0.1, mask_coverage: {coverage}"));
        let share = cells.iter().filter(|&&is_lifted| is_lifted).count() as f32 / cells.len() as f32;
        assert!((share - coverage).abs() < 0.08, "{share} for {coverage}");
    }
}

#[test]
fn peaks_are_single_summits_with_plains_between_and_no_jump_at_cell_borders() {
    let peaks = |terrain: &str| {
        land(&format!("amplitude: 0, {terrain}"), "(kind: Peaks(canyon_share: 0.25, irregularity: 0))")
    };
    let heights = peaks("cell_size: 2");
    let plain =
        heights.values.iter().filter(|&&height| height == 0.0).count() as f32 / heights.values.len() as f32;
    assert!((0.2..0.6).contains(&plain) && heights.range().0 < -9.0, "{plain}");
    let is_summit = |&(x, z): &(usize, usize)| {
        heights.at(x, z) > 0.0
            && (0..9).all(|near| heights.at(x + near % 3 - 1, z + near / 3 - 1) <= heights.at(x, z))
    };
    let summits = (1..256).flat_map(|x| (1..256).map(move |z| (x, z))).filter(is_summit).count();
    assert!((8..=24).contains(&summits), "{summits} summits in about 32 cells");
    // A jump would stay as large when the cells get smaller.
    assert!(largest_step(&peaks("cell_size: 0.25, resolution: (2049, 2049)")) < 0.2 * largest_step(&heights));
}

#[test]
fn neighbours_share_an_edge_under_warped_noise_peaks_and_masks() {
    let layers = "(kind: Noise(warp: 30), mixing: (mask: Noise)), (kind: Peaks()), (kind: Terrace())";
    let (west, east) = (land("", layers), land("offset: (256, 0)", layers));
    assert!((0..257).all(|z| west.at(256, z) == east.at(0, z)));
}

#[test]
fn terraces_a_curve_and_an_island_shape_the_heights() {
    let base = land("", "");
    let steps = land("", "(kind: Terrace(step_height: 4, flatness: 1))");
    assert!(steps.values.iter().all(|height| height % 4.0 == 0.0) && largest_gap(&steps, &base) <= 2.0);
    let flipped = land("", "(kind: Curve(height_range: (-24, 24), curve: [(0, 1, 0, -1), (1, 0, -1, 0)]))");
    assert!(largest_gap(&flipped, &base.clone().map(|height| -height)) < 1e-4);
    let island = land("", "(kind: Island(irregularity: 1))");
    assert!((0..257).all(|at| [island.at(at, 0), island.at(256, at)] == [-15.0; 2]));
    assert!((island.at(128, 128) - base.at(128, 128) - 15.0).abs() < 1e-4);
}

#[test]
fn an_area_is_level_and_a_road_is_level_across_and_the_rest_is_untouched() {
    let flattened = |layer: &str, footprint: Footprint| {
        let mut settings = described("", &format!("(kind: Flatten({layer}))"));
        settings.layers[0].flatten_mut().unwrap().footprint = footprint;
        generated(&settings).field().heights()
    };
    let (base, middle) = (land("", ""), Vec3::new(50.0, 7.0, 0.0));
    let area = flattened(
        "size: (40, 10), follows_ground: false",
        Footprint::Area { middle, along: Vec2::Y, size: None },
    );
    assert_eq!([area.at(174, 109), area.at(182, 147), area.at(195, 128)], [7.0, 7.0, base.at(195, 128)]);
    let road = flattened("", Footprint::Road((-200..200).map(|x| Vec3::new(x as f32, 0.0, 20.0)).collect()));
    assert!((0..257).all(|x| road.at(x, 145) == road.at(x, 151) && road.at(x, 162) == base.at(x, 162)));
    let bumps =
        |heights: &Raster| heights.row(148).windows(3).map(|h| (h[0] - 2.0 * h[1] + h[2]).abs()).sum::<f32>();
    assert!(bumps(&road) < 0.3 * bumps(&base));
}

#[test]
fn an_edit_recomputes_from_its_layer_on_and_gives_what_a_fresh_start_would() {
    let (cache, mut settings) =
        (LayerCache::default(), described("", "(kind: Noise()), (kind: Peaks()), (kind: Terrace())"));
    let runs = |settings: &TerrainSettings| {
        let before = cache.computed_layer_count();
        let made = settings.check().unwrap().generate(&cache, &Progress::default(), 0).unwrap();
        assert!(made.field().heights() == generated(settings).field().heights());
        cache.computed_layer_count() - before
    };
    assert_eq!([runs(&settings), runs(&settings)], [3, 0]);
    settings.layers[1].mixing.strength = 0.5;
    assert_eq!(runs(&settings), 2);
    settings.layers.pop();
    assert_eq!(runs(&settings), 0);
    settings.seed = 1;
    assert_eq!(runs(&settings), 2);
}
