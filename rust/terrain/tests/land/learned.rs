use std::sync::Arc;

use glam::USizeVec2;
use karst_base::{Cancelled, Progress};
use karst_terrain::LayerCache;
use karst_terrain::layers::{Landform, LayerKind};
use karst_terrain::learned::TerrainModel;
use karst_terrain::{Raster, TerrainSettings};

use crate::statistics::sinks;
use crate::{described, endless, fingerprint, generated, land, largest_gap};

fn file(name: &str) -> Vec<u8> {
    std::fs::read(format!("../../addons/karst/models/{name}.safetensors")).unwrap()
}

/// In degrees, away from the rim.
fn mean_slope(heights: &Raster, cell_size: f32) -> f64 {
    let inner = heights.size() - 2;
    let slope = |index: usize| {
        let (x, z) = (index % inner.x + 1, index / inner.x + 1);
        let rise =
            (heights.at(x + 1, z) - heights.at(x - 1, z)).hypot(heights.at(x, z + 1) - heights.at(x, z - 1));
        f64::from((rise / (2.0 * cell_size)).atan().to_degrees())
    };
    (0..inner.element_product()).map(slope).sum::<f64>() / inner.element_product() as f64
}

/// How height differences grow from 2 to 16 cells apart, as an exponent.
fn roughness(heights: &Raster) -> f64 {
    let inner = heights.size() - 16;
    let spread = |lag: usize| {
        let squares = (0..inner.element_product()).map(|index| {
            let (x, z) = (index % inner.x, index / inner.x);
            f64::from(
                (heights.at(x + lag, z) - heights.at(x, z)).powi(2)
                    + (heights.at(x, z + lag) - heights.at(x, z)).powi(2),
            )
        });
        squares.sum::<f64>()
    };
    (spread(16) / spread(2)).log2() / 6.0
}

#[test]
fn the_network_gives_what_pytorch_does() {
    let number = |index: usize| (index * 7919 % 101) as f32 / 101.0;
    let coarse = Raster::new(USizeVec2::new(19, 17), (0..19 * 17).map(number).collect());
    let latents = |x: usize, z: usize| std::array::from_fn(|channel| number((channel * 17 + z) * 19 + x));
    let lines: Vec<_> = include_str!("model_outputs.txt").lines().collect();
    assert_eq!(lines.len(), 2);
    for (line, (landform, level)) in lines.into_iter().zip([(Landform::Mountains, 0), (Landform::Hills, 3)]) {
        let wanted =
            Raster::new(USizeVec2::new(10, 6), line.split(' ').map(|value| value.parse().unwrap()).collect());
        let gap = largest_gap(&landform.model().refine(level, &coarse, latents), &wanted);
        assert!(gap < 2e-3, "{landform:?}: {gap}");
    }
}

#[test]
fn windows_agree_bit_for_bit_at_any_scale_on_any_threads_and_a_seed_keeps_them() {
    let hashes =
        ["", "landform: Hills, horizontal_scale: 2.7", "horizontal_scale: 0.3, drains_hollows: false"].map(
            |layer| {
                let layers = format!("(kind: Learned({layer}))");
                let large = land("resolution: (201, 161), offset: (2000000000, -77)", &layers);
                let small = described("resolution: (41, 41), offset: (2000000070, -50)", &layers);
                for small in [generated(&TerrainSettings { threads: 1, ..small.clone() }), endless(&small)] {
                    let small = small.field().heights();
                    assert!((0..41).all(|z| small.row(z) == &large.row(z + 87)[150..191]), "{layer}");
                }
                fingerprint(&large.values)
            },
        );
    assert_eq!(hashes, [112225819215607974, 6211336243871409527, 12932816763777269159]);
}

/// Two seeds at the true size, with samples 90 m apart.
fn true_size_lands(landform: &str) -> [Raster; 2] {
    [0, 1].map(|seed| {
        let terrain = format!("seed: {seed}, resolution: (320, 320), cell_size: 90");
        land(&terrain, &format!("(kind: Learned(landform: {landform}))"))
    })
}

/// Export scales a model's relief to the slope of its source, and the layer breaches hollows. This checks
/// that both steps work, and is no evidence of realism.
#[test]
fn the_land_has_the_slope_that_its_model_was_scaled_to_and_is_drained() {
    for (landform, source_slope) in [("Mountains", 21.6), ("Hills", 7.3)] {
        for heights in true_size_lands(landform) {
            let slope = mean_slope(&heights, 90.0);
            assert!((0.75..1.25).contains(&(slope / source_slope)), "{landform}: {slope}");
            assert!(sinks(&heights) < 5.0, "{landform}: {}", sinks(&heights));
        }
    }
}

/// The hills are left out, because their roughness was set by `--detail` at export.
#[test]
fn mountains_are_about_as_rough_as_the_held_out_land() {
    const HELD_OUT_ROUGHNESS: f64 = 0.74;
    for heights in true_size_lands("Mountains") {
        assert!((roughness(&heights) - HELD_OUT_ROUGHNESS).abs() < 0.05, "{}", roughness(&heights));
    }
}

#[test]
fn its_scales_stretch_the_same_land() {
    let plain = land("resolution: (33, 33)", "(kind: Learned(drains_hollows: false))");
    let stretched = land(
        "resolution: (129, 129), cell_size: 3",
        "(kind: Learned(drains_hollows: false, horizontal_scale: 4, vertical_scale: -0.5))",
    );
    let thinned = (0..33 * 33).map(|index| stretched.at(index % 33 * 4, index / 33 * 4) / -6.0).collect();
    assert!(largest_gap(&plain, &Raster::new(plain.size(), thinned)) < 1e-4);
}

#[test]
fn far_levels_show_the_land_that_is_there() {
    let world = crate::endless(&described("resolution: (2, 2)", "(kind: Learned())"));
    let patch = |level: u32, side: usize| {
        let first = glam::I64Vec2::splat(-(side as i64) / 2);
        world.sample(level, first, USizeVec2::splat(side), &Progress::default()).unwrap().into_heights()
    };
    for level in 0..5 {
        let (fine, coarse) = (patch(level, 64), patch(level + 1, 32));
        let gaps =
            (0..32 * 32).map(|index| (coarse.values[index] - fine.at(index % 32 * 2, index / 32 * 2)).abs());
        let (low, high) = fine.range();
        assert!(gaps.sum::<f32>() / 1024.0 < 0.05 * (high - low), "level {level}");
    }
    assert!(patch(20, 8).values.iter().all(|height| height.abs() < 1000.0));
}

#[test]
fn a_model_of_your_own_is_used_and_a_wrong_file_is_named() {
    let mut settings = described("resolution: (9, 9)", "(kind: Learned())");
    let LayerKind::Learned(layer) = &mut settings.layers[0].kind else { unreachable!() };
    layer.model.data = Some(Arc::new(TerrainModel::read(&file("hills")).unwrap()));
    assert_eq!(
        generated(&settings).field().heights(),
        land("resolution: (9, 9)", "(kind: Learned(landform: Hills))")
    );

    let mut damaged = file("hills");
    *damaged.last_mut().unwrap() ^= 1;
    for (bytes, cause) in [
        (file("policy"), "Karst terrain 1"),
        (damaged, "checksum"),
        (file("hills")[..9000].into(), "cut short"),
    ] {
        assert!(TerrainModel::read(&bytes).unwrap_err().to_string().contains(cause), "{cause}");
    }
    let cancelled = Progress::default();
    cancelled.cancel();
    assert_eq!(
        settings.check().unwrap().generate(&LayerCache::default(), &cancelled, 0).err(),
        Some(Cancelled)
    );
}
