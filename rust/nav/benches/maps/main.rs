//! The searches on the public maps, and the cost of baking. `cargo xtask bench` runs this.

mod labels;
mod peak;
mod public_maps;
mod solid_bits;
mod timing;
mod two_way_astar;

use glam::{DAffine3, DVec3, IVec3, Vec3};
use karst_base::Progress;
use karst_nav::{
    Algorithm, BakeSettings, CellWeights, Collider, NavVolume, ObstacleId, Octree, SceneColliders,
    SearchGrid, Searcher, Shape,
};

use crate::timing::{percentile, timed};

fn short_queries() {
    let grid = SearchGrid::new(Octree::new(IVec3::splat(20_000)));
    let mut searcher = Searcher::default();
    let [astar, jps] = [Algorithm::AStar, Algorithm::Jps].map(|algorithm| {
        let goal = |index: i32| IVec3::new(index % 21, index / 21 % 21, index / 441) + 9990;
        let find = |index| {
            searcher
                .find(&grid, &CellWeights::default(), &algorithm.into(), IVec3::splat(10_000), goal(index))
                .cost
        };
        timed(|| (0..9261).map(find).sum::<f64>()).1 / 9.261
    });
    println!(
        "\nUp to 10 cells in an empty box of 20,000³: JPS {jps:.1} µs, A* {astar:.1} µs ({:.1}x)",
        astar / jps
    );
}

/// Hills of 256 m a side, with 200 boxes on them.
fn scene() -> Vec<Collider> {
    let height =
        |x: f32, z: f32| 12.0 * (x * 0.05).sin() * (z * 0.04).cos() + 2.0 * (x * 0.21 + z * 0.17).sin();
    let heights =
        (0..257 * 257).map(|index| height((index % 257 - 128) as f32, (index / 257 - 128) as f32)).collect();
    let boxes = (0..200).map(|index| {
        let x = (index * 37 % 240 - 120) as f32;
        let z = (index * 101 % 239 - 120) as f32;
        let place = DAffine3::from_translation(Vec3::new(x, height(x, z), z).as_dvec3());
        (Shape::Box { size: Vec3::new(6.0, 12.0, 4.0) }, place * DAffine3::from_rotation_y(index.into()))
    });
    boxes.chain([(Shape::HeightMap { width: 257, heights }, DAffine3::IDENTITY)]).collect()
}

fn bake(settings: &BakeSettings) -> (NavVolume, f64) {
    let once = || {
        let colliders = SceneColliders { static_colliders: scene().into(), obstacles: Vec::new() };
        timed(|| NavVolume::bake(settings, colliders, &Progress::default()).expect("the settings are good"))
    };
    (once().0, percentile(&[(); 5].map(|()| once().1), 50))
}

fn baking() {
    let default = BakeSettings::default();
    for (title, settings) in [
        ("the default size", default.clone()),
        (
            "10 times as high",
            BakeSettings { size: default.size * Vec3::new(1.0, 10.0, 1.0), ..default.clone() },
        ),
        ("10 times the cells, by finer ones", BakeSettings { cell_size: 0.464, ..default.clone() }),
    ] {
        let (volume, time) = bake(&settings);
        println!("Bake at {title}: {time:.1} ms, {:.2} MB", volume.memory_bytes() as f64 / 1e6);
    }
    let (mut volume, whole) = bake(&BakeSettings { size: Vec3::splat(256.0), ..default });
    for (title, height) in [("through the air", 40.0), ("through the hills", 0.0)] {
        let slide = |step: i32| {
            let crate_ = (
                Shape::Box { size: Vec3::splat(2.0) },
                DAffine3::from_translation(DVec3::new(f64::from(step) * 0.1 - 100.0, height, 3.0)),
            );
            volume.set_obstacle(ObstacleId(1), vec![crate_]).is_ok()
        };
        let each = timed(|| (0..2000).all(slide)).1 / 2000.0;
        println!(
            "Moving a 2 m obstacle {title} of a 256³ grid: {each:.3} ms, 1/{:.0} of the bake's {whole:.0} ms",
            whole / each
        );
    }
}

fn main() {
    // Bakes are timed on one thread, so that results from different machines compare.
    karst_base::limit_pool(1);
    baking();
    short_queries();
    let folder = std::env::var("KARST_DATA")
        .unwrap_or(concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/data").into());
    let count = std::env::var("KARST_BENCH_QUERIES").ok().and_then(|count| count.parse().ok()).unwrap_or(300);
    public_maps::run(&folder, count);
}
