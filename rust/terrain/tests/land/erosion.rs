use std::sync::Arc;

use glam::USizeVec2;
use karst_base::Progress;
use karst_terrain::layers::LayerKind;
use karst_terrain::{Channel, Landscape, LayerCache};
use karst_terrain::{Raster, TerrainSettings};

use crate::statistics::sinks;
use crate::{described, fingerprint, generated, land, largest_gap};

const ERODED: &str = "(kind: Erosion())";
const SMALL: &str = "resolution: (200, 150), amplitude: 80";

#[test]
fn the_hollows_of_noise_are_drained() {
    for terrain in [
        "seed: 3, cell_size: 8, amplitude: 700, frequency: 0.0007, octaves: 7",
        "seed: 41, cell_size: 30, amplitude: 1500, frequency: 0.0002, octaves: 8, noise_type: Simplex",
        "seed: 42, amplitude: 60, frequency: 0.006, persistence: 0.5, fractal_type: Ridged",
        "seed: 43, amplitude: 100, fractal_type: Billow",
        "seed: 44",
    ] {
        let terrain = format!("resolution: (512, 512), {terrain}");
        let (noise, eroded) = (land(&terrain, ""), land(&terrain, ERODED));
        assert!(sinks(&noise) > 10.0 && sinks(&eroded) <= 1.5, "{terrain}: {}", sinks(&eroded));
    }
}

#[test]
fn gullies_on_a_cone_favour_no_direction_of_the_grid() {
    let cone =
        "(kind: Island(rise: 150, inland: 0, irregularity: 0)), (kind: Erosion(hardness_variation: 0))";
    let mut roughness = [0.0; 2];
    for seed in 0..4 {
        let heights = land(&format!("seed: {seed}, resolution: (401, 401), amplitude: 0"), cone);
        for (x, z) in (60..340).flat_map(|x| (60..340).map(move |z| (x, z))) {
            let away = glam::Vec2::new(x as f32, z as f32) - 200.0;
            let around =
                heights.at(x - 2, z) + heights.at(x + 2, z) + heights.at(x, z - 2) + heights.at(x, z + 2);
            // The half of all bearings that is nearest to an axis or a diagonal, and the other half.
            let is_aligned = (8.0 * away.to_angle()).cos() > 0.0;
            if (60.0..140.0).contains(&away.length()) {
                roughness[usize::from(is_aligned)] += (around - 4.0 * heights.at(x, z)).abs();
            }
        }
    }
    assert!((0.8..1.25).contains(&(roughness[1] / roughness[0])), "{roughness:?}");
}

#[test]
fn any_number_of_threads_gives_the_same_bits_and_a_seed_keeps_them() {
    for threads in [1, 2, 7] {
        let made = generated(&TerrainSettings { threads, ..described(SMALL, ERODED) });
        let [flow, sediment] = erosion_maps(&made);
        assert_eq!(
            [&made.field().heights(), &flow, &sediment].map(|map| fingerprint(&map.values)),
            [2553439821410723754, 2566748999658884635, 11229537589749806997]
        );
    }
}

#[test]
fn peaks_keep_their_height_unless_that_is_turned_off() {
    let top = |layer: &str| land(SMALL, layer).range().1;
    let (before, kept, worn) =
        (top(""), top("(kind: Erosion())"), top("(kind: Erosion(keeps_peaks: false))"));
    assert!(
        (kept - before).abs() < 0.03 * before && before - worn > 3.0 * (before - kept).abs(),
        "{before} {kept} {worn}"
    );
}

#[test]
fn hard_rock_is_not_cut_and_hollows_can_be_kept() {
    let mut settings = described(
        SMALL,
        "(kind: Erosion(drains_hollows: false, deposition: 0, talus_angle: 89, keeps_peaks: false))",
    );
    let LayerKind::Erosion(erosion) = &mut settings.layers[0].kind else { panic!() };
    let hard_in_the_west = (0..64 * 64).map(|cell| f32::from(cell % 64 < 32)).collect();
    erosion.hardness_image.data = Some(Arc::new(Raster::new(USizeVec2::splat(64), hard_in_the_west)));
    let (before, after) = (land(SMALL, ""), generated(&settings).field().heights());
    let loss = |columns: std::ops::Range<usize>| {
        columns
            .flat_map(|x| (0..150).map(move |z| (x, z)))
            .map(|(x, z)| (before.at(x, z) - after.at(x, z)).abs())
            .sum::<f32>()
    };
    assert!(loss(0..80) < 0.02 * loss(120..200), "{} {}", loss(0..80), loss(120..200));
    assert!(sinks(&after) > 5.0);
}

#[test]
fn rivers_gather_much_of_the_land_and_leave_sediment() {
    let [flow, sediment] = erosion_maps(&generated(&described(&format!("{SMALL}, cell_size: 2"), ERODED)));
    let (least, most) = flow.range();
    assert!(least == 4.0 && (0.1..=1.0).contains(&(most / (200.0 * 150.0 * 4.0))), "{least} {most}");
    assert!(sediment.range().0 == 0.0 && sediment.range().1 > 0.1);
}

#[test]
fn flat_tiny_thin_and_violent_land_comes_out_finite() {
    assert_eq!(largest_gap(&land("amplitude: 0", ERODED), &land("amplitude: 0", "")), 0.0);
    let extreme =
        "(kind: Erosion(scales: 8, depth: 10, fine_effect: 2, talus_angle: 1, deposition: 1, hardness: 0))";
    for terrain in [
        "resolution: (2, 2)",
        "resolution: (2, 300)",
        "resolution: (300, 3)",
        "noise_type: White, amplitude: 100000, cell_size: 0.001",
        "amplitude: 1e-30",
        "cell_size: 10000",
    ] {
        for layer in [ERODED, extreme, "(kind: Terrace(flatness: 1)), (kind: Erosion(depth: 0))"] {
            let made = generated(&described(terrain, layer));
            let [flow, sediment] = erosion_maps(&made);
            let all = [made.field().heights().values, flow.values, sediment.values].concat();
            assert!(all.iter().all(|value| value.is_finite()), "{terrain} {layer}");
        }
    }
}

#[test]
fn progress_comes_to_its_end() {
    let progress = Progress::default();
    described(SMALL, ERODED).check().unwrap().generate(&LayerCache::default(), &progress, 0).unwrap();
    assert!(progress.ratio() > 0.98, "{}", progress.ratio());
}

fn erosion_maps(land: &Landscape) -> [Raster; 2] {
    [Channel::Flow, Channel::Sediment].map(|channel| land.window_channel(channel).unwrap())
}

#[test]
fn bands_of_rows_on_many_threads_give_the_bits_of_one_thread() {
    for terrain in [
        "resolution: (301, 410)",
        "resolution: (70, 900), noise_type: White",
        "resolution: (200, 200), amplitude: 0.001",
    ] {
        let heights = |threads| {
            let settings =
                karst_terrain::TerrainSettings { threads, ..crate::described(terrain, "(kind: Erosion())") };
            crate::generated(&settings).field().heights()
        };
        assert!(heights(1) == heights(0), "{terrain}");
    }
}

#[test]
fn endless_land_takes_three_erosion_layers_and_more_only_of_few_scales() {
    let check = |count: usize, scales: u32| {
        let layers = format!("(kind: Erosion(scales: {scales})),").repeat(count);
        karst_terrain::TerrainSettings { endless: true, ..crate::described("", &layers) }.check().is_ok()
    };
    assert!(check(1, 8) && check(2, 8) && check(3, 5) && check(5, 1));
    assert!(!check(5, 5) && !check(32, 8));
}
