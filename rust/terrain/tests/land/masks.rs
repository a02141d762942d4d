use glam::{DVec2, I64Vec2, USizeVec2};
use karst_base::Progress;
use karst_terrain::masks::{MaskShape, Outline};
use karst_terrain::{Channel, Landscape, LayerCache, Preset, Raster, TerrainSettings};

use crate::{described, endless, fingerprint, generated, land, largest_gap};

const TERRAIN: &str = "resolution: (129, 129), amplitude: 50";
const ERODED: &str = "(kind: Erosion(scales: 2)),";

/// This layer raises the land by 100 m where its masks are 1.
fn lift(masks: &str) -> String {
    format!("(kind: Noise(amplitude: 0, bias: 100), mixing: (masks: [{masks}]))")
}

fn shares_after(layers: &str, masks: &str) -> Vec<f32> {
    let before = land(TERRAIN, layers);
    let after = land(TERRAIN, &(layers.to_owned() + &lift(masks)));
    after.values.iter().zip(before.values).map(|(after, before)| (after - before) / 100.0).collect()
}

fn shares(masks: &str) -> Vec<f32> {
    shares_after("", masks)
}

fn window(land: &Landscape, level: u32, first: I64Vec2, side: usize) -> Raster {
    land.sample(level, first, USizeVec2::splat(side), &Progress::default()).unwrap().into_heights()
}

pub fn disc(x: f64, z: f64, radius: f64) -> MaskShape {
    MaskShape::new(vec![Outline { points: vec![DVec2::new(x, z)], is_filled: false, radius }]).unwrap()
}

#[test]
fn masks_combine_in_order_and_with_the_single_mask() {
    let [high, steep, patches] = [
        "kind: Height, height_range: (3, 99)",
        "kind: Slope, slope_range: (15, 90)",
        "kind: Noise, noise_frequency: 0.04",
    ];
    let alone = [high, steep, patches].map(|mask| shares(&format!("({mask})")));
    assert!(
        alone
            .iter()
            .all(|mask| mask.iter().any(|&share| share < 0.01) && mask.iter().any(|&share| share > 0.99))
    );
    type Rule = fn(f32, f32, f32) -> f32;
    let cases: [(String, Rule); 5] = [
        (format!("({high}), ({steep}), ({patches})"), |a, b, c| a * b * c),
        (format!("({high}), ({steep}, operation: Add), ({patches}, invert: true)"), |a, b, c| {
            (a + b).min(1.0) * (1.0 - c)
        }),
        (format!("({high}, operation: Add), ({steep}, operation: Subtract)"), |a, b, _| (a - b).max(0.0)),
        (format!("({high}, operation: Subtract), ({steep}, strength: 0.25)"), |a, b, _| {
            (1.0 - a) * (0.75 + 0.25 * b)
        }),
        (format!("({high}, enabled: false), (kind: Image), ({patches})"), |_, _, c| c),
    ];
    for (masks, rule) in cases {
        let is_right = |(cell, share): (usize, f32)| {
            (share - rule(alone[0][cell], alone[1][cell], alone[2][cell])).abs() < 1e-4
        };
        assert!(shares(&masks).into_iter().enumerate().all(is_right), "{masks}");
    }
    let with_single =
        lift(&format!("({high})")).replace("mixing: (", "mixing: (mask: Slope, mask_slope_range: (15, 90), ");
    assert!(
        largest_gap(&land(TERRAIN, &with_single), &land(TERRAIN, &lift(&format!("({high}), ({steep})"))))
            < 1e-3
    );
}

#[test]
fn patches_follow_the_terrains_seed_and_their_own_but_not_the_layers() {
    let with = |terrain: &str, mixing: &str, mask: &str| {
        let layer =
            lift(&format!("(kind: Noise, {mask})")).replace("mixing: (", &format!("mixing: ({mixing}"));
        land(&format!("amplitude: 0, {terrain}"), &layer)
    };
    let plain = with("", "", "");
    assert_eq!(plain, with("", "seed: 5,", ""));
    assert!(plain != with("seed: 5", "", "") && plain != with("", "", "noise_seed: 5"));
}

#[test]
fn a_flow_mask_covers_the_streams_of_the_erosion_before_it() {
    let mask = "(kind: Flow, flow_range: (300, inf), flow_falloff: 3)";
    let flow = generated(&described(TERRAIN, ERODED)).window_channel(Channel::Flow).unwrap().values;
    assert!(flow.iter().filter(|&&flow| flow > 300.0).count() > 50);
    for (flow, share) in flow.into_iter().zip(shares_after(ERODED, mask)) {
        let expected = match flow {
            ..100.0 => -1e-4..1e-4,
            120.0..250.0 => 0.01..0.99,
            300.0.. => 0.999..1.001,
            _ => continue,
        };
        assert!(expected.contains(&share), "{flow} {share}");
    }
    assert!(shares(mask).iter().all(|&share| share == 0.0));
    assert!(shares("(kind: Flow, flow_range: (0, 9), flow_falloff: 1)").iter().all(|&share| share > 0.999));
}

#[test]
fn curvature_is_the_angle_of_a_cone_at_its_tip_and_zero_on_an_even_slope_up_to_the_rim() {
    let covered = |ground: fn(DVec2) -> f64, range: &str| {
        let mask =
            format!("(kind: Curvature, curvature_range: {range}, curvature_falloff: 0, curvature_radius: 6)");
        let mut settings = described("resolution: (41, 41), cell_size: 2, amplitude: 0", &lift(&mask));
        settings.layers.insert(0, crate::functions::layer_of(ground));
        let heights = generated(&settings).field().heights();
        move |x: usize, z: usize| {
            f64::from(heights.at(x, z)) > ground((DVec2::new(x as f64, z as f64) - 20.0) * 2.0) + 50.0
        }
    };
    let on_slope = covered(|at| 0.7 * at.x - 0.2 * at.y, "(-0.01, 0.01)");
    assert!((0..41 * 41).all(|cell| on_slope(cell % 41, cell / 41)));
    let on_top = covered(|at| -at.length(), "(44.9, 45.1)");
    assert!(on_top(20, 20) && !on_top(22, 20));
    let in_trench = covered(|at| (at.x + at.y).abs(), "(-90, -30)");
    assert!(in_trench(15, 25) && !in_trench(25, 25));
}

#[test]
fn the_distance_to_a_shape_is_that_of_a_search_through_all_legs() {
    let star = |index: i32| {
        DVec2::from_angle(f64::from(index) * 0.0125).rotate(DVec2::X)
            * (30.0 + 12.0 * (f64::from(index) * 0.0875).sin())
    };
    for (count, is_filled) in [(1, false), (2, false), (9, false), (333, false), (502, true)] {
        let points: Vec<_> = (0..count).map(star).collect();
        let shape = MaskShape::new(vec![Outline { points: points.clone(), is_filled, radius: 1.5 }]).unwrap();
        for place in (0..2500).map(|cell| DVec2::new((cell % 50).into(), (cell / 50).into()) * 2.1 - 52.0) {
            let legs = points
                .iter()
                .zip(points.iter().skip(1).chain([&points[if is_filled { 0 } else { points.len() - 1 }]]));
            let to_leg = |(&from, &to): (&DVec2, &DVec2)| {
                let share =
                    ((place - from).dot(to - from) / from.distance_squared(to).max(1e-9)).clamp(0.0, 1.0);
                place.distance(from.lerp(to, share))
            };
            let angle = place.to_angle().rem_euclid(std::f64::consts::TAU);
            let is_inside = is_filled && place.length() < 30.0 + 12.0 * (7.0 * angle).sin();
            let expected =
                if is_inside { 0.0 } else { (legs.map(to_leg).fold(f64::MAX, f64::min) - 1.5).max(0.0) };
            assert!(
                (shape.distance_within(place, 8.0).unwrap_or(8.0) - expected.min(8.0)).abs() < 0.01,
                "{count} {place}"
            );
        }
    }
}

#[test]
fn a_hull_leaves_out_the_points_within_it() {
    let grid = (0..25).map(|cell| DVec2::new((cell % 5).into(), (cell / 5).into())).collect();
    let shape = MaskShape::new(vec![Outline::hull(grid)]).unwrap();
    let distances =
        [(1.5, 2.5), (7.0, 8.0), (-1.0, 2.0)].map(|place| shape.distance_within(place.into(), 9.0));
    assert_eq!(distances, [Some(0.0), Some(5.0), Some(1.0)]);
    assert!(MaskShape::new(vec![Outline::hull(vec![DVec2::NAN; 3])]).unwrap_err().0.contains("coordinate"));
}

const EVERY_KIND: &str =
    "(kind: Curvature, curvature_radius: 16), (kind: Slope, operation: Add, strength: 0.5),
    (kind: Noise, strength: 0.5), (kind: Height, operation: Subtract), (kind: Shape, invert: true)";

fn with_disc(layers: &str, shape: MaskShape) -> TerrainSettings {
    let mut settings = described("resolution: (321, 321)", layers);
    settings
        .layers
        .iter_mut()
        .flat_map(|layer| &mut layer.mixing.masks)
        .for_each(|mask| mask.shape = shape.clone());
    settings
}

#[test]
fn endless_land_has_no_seams_under_masks_that_read_their_neighbours_and_a_seed_keeps_it() {
    let layer = format!("(kind: Noise(amplitude: 2), mixing: (masks: [{EVERY_KIND}])),");
    let settings = with_disc(&layer.repeat(2), disc(60.0, -50.0, 20.0));
    let tiled = window(&endless(&settings), 0, I64Vec2::splat(-128), 257);
    let whole = window(&generated(&settings), 0, I64Vec2::splat(32), 257);
    assert!(largest_gap(&tiled, &whole) < 0.01);
    assert!(largest_gap(&tiled, &land("", "")) > 0.5);
    assert_eq!([tiled, whole].map(|heights| fingerprint(&heights.values)), [986222998151433011; 2]);
}

#[test]
fn a_shape_stays_with_its_node_at_any_offset() {
    for is_endless in [false, true] {
        let settings = TerrainSettings {
            offset: [2_000_000_000, -77].into(),
            amplitude: 0.0,
            endless: is_endless,
            ..with_disc(&lift("(kind: Shape, shape_falloff: 4)"), disc(10.0, -20.0, 3.0))
        };
        let land = generated(&settings);
        let heights = [13.0, 15.0, 17.0].map(|x| land.surface_at(DVec2::new(x, -20.0)).unwrap().position.y);
        assert_eq!(heights, [100.0, 50.0, 0.0]);
    }
}

#[test]
fn moving_a_shape_changes_only_its_rectangles_and_gives_the_bits_of_a_fresh_start() {
    let layers = lift("(kind: Slope, slope_range: (5, 90)), (kind: Shape)")
        + ", (kind: Noise(), mixing: (masks: [(kind: Curvature, curvature_radius: 16)]))";
    for is_endless in [false, true] {
        let at = |x: f64| {
            let mut settings =
                TerrainSettings { endless: is_endless, ..with_disc(&layers, MaskShape::default()) };
            settings.layers[0].mixing.masks[1].shape = disc(x, 40.0, 9.0);
            settings
        };
        let cache = LayerCache::default();
        let [before, after] =
            [42.0, -60.0].map(|x| at(x).check().unwrap().generate(&cache, &Progress::default(), 0).unwrap());
        let first = before.centre().as_i64vec2() - 150;
        let [old, new, fresh] =
            [&before, &after, &generated(&at(-60.0))].map(|land| window(land, 0, first, 300));
        assert!(new == fresh && new != old);
        let area = after.change_since(&before).unwrap();
        let cells = (0..300 * 300).map(|index| (first + I64Vec2::new(index % 300, index / 300)).as_dvec2());
        let touched: Vec<_> = cells.map(|cell| area.touches([cell; 2], 0)).collect();
        assert!(touched.iter().filter(|&&is_touched| is_touched).count() < 10_000);
        assert!((0..300 * 300).all(|cell| touched[cell] || old.values[cell] == new.values[cell]));
    }
}

#[test]
fn a_change_is_not_local_where_the_masks_reach_beyond_the_shape() {
    let shaped = "(kind: Shape), (kind: Slope, operation: Add)";
    let eroded = "(kind: Erosion(scales: 1), mixing: (masks: [(kind: Shape)]))".to_owned();
    for layer in
        [lift("(kind: Shape, invert: true)"), lift("(kind: Shape, strength: 0.9)"), lift(shaped), eroded]
    {
        let settings =
            |layers| TerrainSettings { resolution: [33; 2].into(), ..with_disc(layers, disc(0.0, 0.0, 3.0)) };
        assert_eq!(generated(&settings(&layer)).change_since(&generated(&settings(""))), None, "{layer}");
    }
}

#[test]
fn masks_go_through_a_preset_and_one_without_them_does_not_name_them() {
    let parse = |layers: &str| Preset::parse(&format!("(version: 1, layers: [{layers}])"));
    let preset = parse(&lift(EVERY_KIND)).unwrap();
    assert_eq!(Preset::parse(&preset.text().unwrap()).unwrap(), preset);
    let plain = parse("(kind: Noise(), mixing: (seed: 1))").unwrap().text().unwrap();
    assert!(!plain.contains("masks") && !plain.contains("noise:"));
    for (layers, cause) in [
        (lift("(), (strength: NaN)"), "in layer 0, in mask 1, strength"),
        (lift("(kind: Bumps)"), "Curvature"),
        (lift(&"(),".repeat(17)), "the number of masks"),
        ((lift(EVERY_KIND) + ",").repeat(5), "curvature_radius"),
    ] {
        assert!(parse(&layers).unwrap_err().message.contains(cause), "{cause}");
    }
}
