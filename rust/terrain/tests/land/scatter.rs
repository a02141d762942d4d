use std::sync::Arc;

use glam::{DVec2, DVec3, USizeVec2, Vec2, Vec3, Vec3Swizzles};
use karst_base::Progress;
use karst_terrain::layers::Footprint;
use karst_terrain::{Landscape, Raster, ScatterMask, ScatterSettings};

use crate::{described, endless, fingerprint, generated};

fn everywhere() -> ScatterSettings {
    ScatterSettings {
        mask: ScatterMask::None,
        slope_range: [0.0, 90.0],
        sink: 0.0,
        spacing: 3.0,
        ..Default::default()
    }
}

/// In metres from the centre of the land's field, which has cells of 1 m.
fn places(settings: &ScatterSettings, land: &Landscape, low: [f64; 2], side: f64) -> Vec<Vec3> {
    let corners = [DVec2::from(low), DVec2::from(low) + side];
    let middle = (corners[0] + side / 2.0 - land.centre()).as_vec2();
    let all = settings.place(land, 0, corners, &Progress::default()).unwrap();
    all.iter().map(|one| Vec3::from(one.transform.translation) + Vec3::new(middle.x, 0.0, middle.y)).collect()
}

#[test]
fn tiles_together_are_the_whole_evenly_spaced_and_a_seed_keeps_it() {
    let land = endless(&described("", ""));
    let whole = places(&everywhere(), &land, [-110.0; 2], 220.0);
    let tiles = (0..100).map(|index| [index % 10, index / 10].map(|step| f64::from(step) * 22.0 - 110.0));
    let parts: Vec<Vec3> = tiles.flat_map(|low| places(&everywhere(), &land, low, 22.0)).collect();
    assert!(parts.len() == whole.len() && whole.len() > 2500);
    let nearest = |to: Vec2| {
        let mut distances: Vec<f32> = whole.iter().map(|other| other.xz().distance(to)).collect();
        distances.select_nth_unstable_by(1, f32::total_cmp);
        [distances[0], distances[1]]
    };
    for place in parts {
        let [itself, next] = nearest(place.xz());
        assert!(itself < 1e-4 && next > 2.999);
        assert!(
            (f64::from(place.y) - land.surface_at(place.xz().as_dvec2()).unwrap().position.y).abs() < 1e-3
        );
    }
    assert!(
        (0..2500)
            .all(|spot| nearest(Vec2::new((spot % 50) as f32, (spot / 50) as f32) * 4.0 - 100.0)[0] < 5.0)
    );
    assert_eq!(fingerprint(&whole.iter().flat_map(Vec3::to_array).collect::<Vec<_>>()), 5382330818345920874);
}

#[test]
fn each_rule_leaves_only_what_it_allows() {
    let mut settings = described(
        "amplitude: 60, cave_enabled: true, cave_mouth_share: 1",
        "(kind: Erosion()), (kind: Flatten())",
    );
    settings.layers[1].flatten_mut().unwrap().footprint =
        Footprint::Road(vec![Vec3::new(-200.0, 0.0, 50.0), Vec3::new(200.0, 0.0, 50.0)]);
    let land = generated(&settings);
    let all = places(&everywhere(), &land, [0.0; 2], 256.0);
    let flow_map = land.window_channel(karst_terrain::Channel::Flow).unwrap();
    let flow = |at: &Vec3| flow_map.at((at.x + 128.5) as usize, (at.z + 128.5) as usize);
    let slope = |at: &Vec3| land.surface_at(at.xz().as_dvec2()).unwrap().normal.y.acos().to_degrees();
    let mut halves = ScatterSettings { mask: ScatterMask::Image, ..everywhere() };
    halves.mask_image.data =
        Some(Arc::new(Raster::new(USizeVec2::new(257, 1), (0..257).map(|x| f32::from(x < 100)).collect())));
    type Allows<'a> = &'a dyn Fn(&Vec3) -> bool;
    let rules: [(ScatterSettings, Allows); 4] = [
        (ScatterSettings { height_range: [10.0, 0.0], height_falloff: 0.0, ..everywhere() }, &|at| {
            (0.0..=10.0).contains(&at.y)
        }),
        (ScatterSettings { slope_range: [20.0, 90.0], ..everywhere() }, &|at| slope(at) >= 20.0),
        (ScatterSettings { flow_range: [30.0, 500.0], ..everywhere() }, &|at| {
            (30.0..=500.0).contains(&flow(at))
        }),
        (halves, &|at| at.x < -28.5),
    ];
    for (rule, allows) in rules {
        let left = places(&rule, &land, [0.0; 2], 256.0);
        assert!(
            left.len() > 50 && left.len() < all.len() && left.iter().eq(all.iter().filter(|at| allows(at))),
            "{rule:?}"
        );
    }
    assert!(
        all.iter().all(|at| (at.z - 50.0).abs() > 8.0 && !land.is_in_cave(at.as_dvec3() - DVec3::Y * 0.01))
    );
    let share = |rule| places(&rule, &land, [0.0; 2], 256.0).len() as f32 / all.len() as f32;
    assert!((share(ScatterSettings { density: 0.25, ..everywhere() }) - 0.25).abs() < 0.04);
    assert!(
        (share(ScatterSettings { mask: ScatterMask::Noise, mask_frequency: 0.05, ..everywhere() }) - 0.5)
            .abs()
            < 0.1
    );
}

#[test]
fn too_many_are_refused_before_any_is_placed() {
    let refusal = |settings: ScatterSettings| {
        settings.layout(&endless(&described("", "")), 1_000_000, false).unwrap_err().0
    };
    assert!(
        refusal(ScatterSettings { spacing: 0.1, ..everywhere() })
            .ends_with("lower view_distance, or raise spacing")
    );
    assert!(
        refusal(ScatterSettings { view_distance: 9000.0, ..everywhere() })
            .starts_with("view_distance / cell_size")
    );
    assert!(refusal(ScatterSettings { spacing: f32::NAN, ..everywhere() }).starts_with("spacing is NaN"));
}

#[test]
fn from_afar_nearly_all_are_the_same() {
    let (land, settings) = (endless(&described("", "")), ScatterSettings::default());
    let ids = |level| {
        let all =
            settings.place(&land, level, [DVec2::splat(-500.0), DVec2::splat(500.0)], &Progress::default());
        all.unwrap().iter().map(|one| one.id).collect::<std::collections::HashSet<_>>()
    };
    let (near, far) = (ids(0), ids(1));
    assert!(near.len() > 3000 && near.symmetric_difference(&far).count() < near.len() / 20);
}

#[test]
fn a_chain_of_scatters_keeps_clear_in_any_tiles_up_to_the_rim() {
    let trees = ScatterSettings { spacing: 14.0, seed: 1, ..everywhere() };
    let bushes = ScatterSettings { spacing: 5.0, seed: 2, ..everywhere() };
    let avoiding = |settings: &ScatterSettings, other: &ScatterSettings, avoid_distance| ScatterSettings {
        avoided: vec![other.clone()],
        avoid_distance,
        ..settings.clone()
    };
    let clear_bushes = avoiding(&bushes, &trees, 7.0);
    let rocks = avoiding(&everywhere(), &clear_bushes, 3.5);
    let land = generated(&described("resolution: (121, 121)", ""));
    let whole = |settings| places(settings, &land, [0.0; 2], 120.0);
    let clear_of = |mut all: Vec<Vec3>, others: Vec<Vec3>, distance: f32| {
        let before = all.len();
        all.retain(|one| others.iter().all(|other| one.xz().distance(other.xz()) >= distance));
        assert!(!all.is_empty() && all.len() < before);
        all
    };
    let plain = everywhere();
    let expected = clear_of(whole(&plain), clear_of(whole(&bushes), whole(&trees), 7.0), 3.5);
    assert_eq!(whole(&rocks), expected);
    let tiles = (0..100).map(|index| [index % 10, index / 10].map(|step| f64::from(step) * 12.0));
    let parts: Vec<Vec3> = tiles.flat_map(|low| places(&rocks, &land, low, 12.0)).collect();
    assert!(
        parts.len() == expected.len()
            && parts.iter().all(|one| expected.iter().any(|other| one.distance(*other) < 1e-3))
    );
}

#[test]
fn a_scatter_takes_the_places_that_the_same_mask_gives_a_layer_in_any_tiles() {
    let layer = "(kind: Noise(amplitude: 0, bias: 100), mixing: (masks: [
        (kind: Curvature, curvature_radius: 9, curvature_range: (0, 90), curvature_falloff: 0),
        (kind: Noise, noise_frequency: 0.03, operation: Subtract)]))";
    let [plain, lifted] =
        ["", layer].map(|layers| described("resolution: (121, 121), offset: (50, -9)", layers));
    let masked = ScatterSettings { masks: lifted.layers[0].mixing.masks.clone(), seed: 8, ..everywhere() };
    for generate in [generated, endless] {
        let [land, lifted] = [&plain, &lifted].map(generate);
        let first = land.centre() - 60.0;
        let tiles =
            || (0..100).map(|index| first + DVec2::new((index % 10).into(), (index / 10).into()) * 12.0);
        let in_tiles =
            |settings| tiles().flat_map(|low| places(settings, &land, low.into(), 12.0)).collect::<Vec<_>>();
        let unmasked = ScatterSettings { masks: Vec::new(), ..masked.clone() };
        let taken = in_tiles(&masked);
        assert!(taken.len() > 50);
        for place in in_tiles(&unmasked) {
            let height =
                |land: &Landscape| land.surface_at(place.xz().round().as_dvec2()).unwrap().position.y;
            let share = (height(&lifted) - height(&land)) / 100.0;
            assert!(if taken.contains(&place) { share > 0.0 } else { share < 0.9999 }, "{place} {share}");
        }
    }
}
