use std::sync::Arc;

use glam::{DVec2, USizeVec2};
use karst_terrain::elevation::{Elevation, Hints};
use karst_terrain::layers::LayerKind;
use karst_terrain::{Channel, Raster, TerrainSettings};

use crate::{described, endless, fingerprint, generated, land, largest_gap, largest_step};

const MOUNTAINS: &str = "resolution: (193, 193), cell_size: 30, amplitude: 1200, frequency: 0.0003";

fn ridges(settings: &str) -> String {
    format!("(kind: Erosion(method: Ridges, hardness_frequency: 0.0005, {settings}))")
}

fn inner(heights: &Raster) -> impl Iterator<Item = (usize, usize)> + use<> {
    let size = heights.size();
    (1..size.y - 1).flat_map(move |z| (1..size.x - 1).map(move |x| (x, z)))
}

fn share_where(heights: &Raster, holds: impl Fn(usize, usize) -> bool) -> f32 {
    inner(heights).filter(|&(x, z)| holds(x, z)).count() as f32 / inner(heights).count() as f32
}

/// The share of the vertices from which the land falls by over 15° to both sides.
fn crest_share(heights: &Raster) -> f32 {
    let at = |x, z| heights.at(x, z);
    share_where(heights, |x, z| {
        at(x, z) - at(x - 1, z).max(at(x + 1, z)).min(at(x, z - 1).max(at(x, z + 1))) > 8.0
    })
}

fn sink_share(heights: &Raster) -> f32 {
    share_where(heights, |x, z| {
        (0..9).all(|index| heights.at(x + index % 3 - 1, z + index / 3 - 1) >= heights.at(x, z))
    })
}

#[test]
fn it_has_sharper_crests_than_amplification_and_drains_and_keeps_the_large_shapes() {
    for seed in 0..3 {
        let terrain = format!("seed: {seed}, {MOUNTAINS}");
        let [plain, soft, sharp] = ["", "(kind: Erosion(hardness_frequency: 0.0005))", &ridges("")]
            .map(|layer| land(&terrain, layer));
        assert!(
            crest_share(&sharp) > 3.0 * crest_share(&soft),
            "{} {}",
            crest_share(&sharp),
            crest_share(&soft)
        );
        assert!(sink_share(&sharp) < 1e-4);
        let (low, high) = plain.range();
        let gaps = plain.values.iter().zip(&sharp.values).map(|(a, b)| (a - b).abs());
        assert!(gaps.sum::<f32>() / (plain.values.len() as f32) < 0.12 * (high - low));
    }
}

#[test]
fn age_sharpens_it_and_strata_make_cliffs_with_scree() {
    let [young, old] = ["age: 0.2", "age: 1"]
        .map(|age| crest_share(&land(MOUNTAINS, &ridges(&format!("strata: 0, {age}")))));
    assert!(old > 2.0 * young, "{young} {old}");
    let [even, layered] = ["strata: 0", "strata: 1, strata_spacing: 300"]
        .map(|strata| generated(&described(MOUNTAINS, &ridges(strata))));
    assert!(layered.field().slopes().range().1 > even.field().slopes().range().1 + 5.0);
    let scree = [even, layered].map(|land| land.window_channel(Channel::Sediment).unwrap().range().1);
    assert!(scree[0] == 0.0 && scree[1] > 5.0, "{scree:?}");
}

#[test]
fn level_land_tiny_land_and_hard_rock_stay_as_they_are() {
    for (terrain, settings) in
        [("amplitude: 0", ""), (MOUNTAINS, "depth: 0, strata: 0, drains_hollows: false")]
    {
        assert!(largest_gap(&land(terrain, ""), &land(terrain, &ridges(settings))) < 3.0, "{settings}");
    }
    for side in [2, 3, 9] {
        assert!(
            land(&format!("resolution: ({side}, 5)"), &ridges(""))
                .values
                .iter()
                .all(|height| height.abs() < 30.0)
        );
    }
}

#[test]
fn endless_land_has_no_seams_and_is_the_same_from_any_window_on_any_number_of_threads() {
    let at = |offset: i32, threads| {
        let settings = described(&format!("{MOUNTAINS}, offset: ({offset}, 96)"), &ridges("scales: 3"));
        endless(&TerrainSettings { threads, ..settings }).field().heights()
    };
    let [one, other] = [at(96, 1), at(128, 2)];
    assert!((0..193).all(|z| one.row(z)[32..] == other.row(z)[..161]));
    let roughness = |x: usize| {
        (0..193).map(|z| (one.at(x - 1, z) + one.at(x + 1, z) - 2.0 * one.at(x, z)).abs()).sum::<f32>()
    };
    let typical = (1..192).map(roughness).sum::<f32>() / 191.0;
    assert!((72..120).map(roughness).all(|own| (0.5 * typical..1.8 * typical).contains(&own)));
    assert!(sink_share(&one) < 0.005 && largest_step(&one) < 200.0);
}

#[test]
fn with_fidelity_the_cells_of_a_map_keep_their_heights() {
    let coarse = land("resolution: (33, 33), cell_size: 30, amplitude: 400, frequency: 0.002", "");
    let rows: Vec<String> =
        (0..33).map(|z| coarse.row(z).iter().map(|height| format!("{height:.2} ")).collect()).collect();
    let text = format!("ncols 33\nnrows 33\ncellsize 30\n{}", rows.join("\n"));
    let map = Arc::new(Elevation::read(text.as_bytes(), "map.asc", &Hints::default()).unwrap());
    assert_eq!(map.spacing, Some(DVec2::splat(30.0)));
    let detailed = |erosion: &str| {
        let mut settings =
            described("resolution: (257, 257), cell_size: 3.75", &format!("(kind: Elevation()), {erosion}"));
        let LayerKind::Elevation(layer) = &mut settings.layers[0].kind else { unreachable!() };
        layer.map.data = Some(Arc::clone(&map));
        generated(&settings).field().heights()
    };
    let averaged = |heights: &Raster| {
        let mean = |cell: usize| {
            (0..64).map(|index| heights.at(cell % 32 * 8 + index % 8, cell / 32 * 8 + index / 8)).sum::<f32>()
                / 64.0
        };
        Raster::new(USizeVec2::splat(32), (0..1024).map(mean).collect())
    };
    let [plain, free, faithful] = ["", &ridges(""), &ridges("fidelity: 1")].map(detailed);
    assert!(largest_gap(&averaged(&plain), &averaged(&free)) > 20.0);
    let gap = largest_gap(&averaged(&plain), &averaged(&faithful));
    assert!(gap < 3.0 && largest_gap(&plain, &faithful) > 2.0 * gap, "{gap}");
}

#[test]
fn a_seed_keeps_its_ridges() {
    let settings = described("resolution: (129, 97)", &ridges("scales: 2"));
    assert_eq!(
        [generated(&settings), endless(&settings)].map(|land| fingerprint(&land.field().heights().values)),
        [17507125804381525998, 9207548090234140831]
    );
}
