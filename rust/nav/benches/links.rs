//! What drops and jumps add to a bake, to a change and to a search.

#[path = "maps/timing.rs"]
mod timing;

use glam::{DAffine3, DVec3, Vec3};
use karst_base::{Progress, Stream, limit_pool};
use karst_nav::{
    BakeSettings, Collider, JumpSettings, NavVolume, ObstacleId, SceneColliders, SearchSettings, Searcher,
    Shape, WalkSettings,
};
use timing::{mean, percentile, timed};

const JUMPS: JumpSettings = JumpSettings { max_drop: 3.5, max_jump_height: 1.2, max_jump_distance: 2.5 };

fn block(size: [f32; 3], place: [f32; 3]) -> Collider {
    (Shape::Box { size: size.into() }, DAffine3::from_translation(Vec3::from(place).as_dvec3()))
}

/// Hills with cliffs that fade in and out, and 1,000 trunks.
fn terrain(random: &mut Stream) -> Vec<Collider> {
    let height = |index: i32| {
        let [x, z] = [index % 141, index / 141].map(|along| along as f32);
        let hills = 2.0 * (x * 0.11).sin() + 2.0 * (z * 0.13).cos();
        let cliffs = (3.0 * (x * 0.2 + z * 0.17).sin() + 1.5).clamp(0.0, 1.0);
        1.4 * (hills + (hills.floor() + 0.5 - hills) * cliffs)
    };
    let ground =
        (Shape::HeightMap { width: 141, heights: (0..141 * 141).map(height).collect() }, DAffine3::IDENTITY);
    let trunk = |_| block([0.4, 40.0, 0.4], [random.between(-64.0, 64.0), 0.0, random.between(-64.0, 64.0)]);
    (0..1000).map(trunk).chain([ground]).collect()
}

/// A floor with 300 crates and 100 walls, under three storeys of 60 platforms each.
fn storeys(random: &mut Stream) -> Vec<Collider> {
    let mut colliders = vec![block([70.0, 1.0, 70.0], [0.0, -6.5, 0.0])];
    let mut scatter = |count: usize, size: [f32; 3], y: f32| {
        colliders.extend(
            (0..count).map(|_| block(size, [random.between(-32.0, 32.0), y, random.between(-32.0, 32.0)])),
        );
    };
    scatter(300, [1.0; 3], -5.5);
    scatter(50, [6.0, 2.8, 0.2], -4.6);
    scatter(50, [0.2, 2.8, 6.0], -4.6);
    for y in [-3.1, -0.1, 2.9] {
        scatter(60, [6.0, 0.2, 6.0], y);
    }
    colliders
}

/// Returns the milliseconds of each move of a crate, with those of the short query that follows it.
fn move_crate(volume: &mut NavVolume, places: &[DVec3]) -> Vec<f64> {
    let mut searcher = Searcher::default();
    let step = |(index, place): (usize, &DVec3)| {
        let crate_place = place.as_vec3() + Vec3::X * 3.0;
        volume.set_obstacle(ObstacleId(1), vec![block([1.0; 3], crate_place.into())]).unwrap();
        let moved = block([1.0; 3], (crate_place + Vec3::Z * 0.1 * (1 + index % 3) as f32).into());
        let settings = SearchSettings::default();
        volume.query(settings, 0.0).unwrap().route_points(&mut searcher, *place, *place);
        let change = || {
            volume.set_obstacle(ObstacleId(1), vec![moved]).unwrap();
            volume.query(settings, 0.0).unwrap().route_points(&mut searcher, *place, *place)
        };
        timed(change).1
    };
    places.iter().enumerate().map(step).collect()
}

fn measure(name: &str, side: f32, cell_size: f32, level: fn(&mut Stream) -> Vec<Collider>) {
    let mut random = Stream::new(1, name);
    let walking = Some(WalkSettings { height: 1.8, step_height: 0.3, max_slope: 45.0 });
    let size = Vec3::new(side, 24.0, side);
    let settings = BakeSettings { size, cell_size, agent_radius: 0.35, walking, ..BakeSettings::default() };
    let colliders = SceneColliders { static_colliders: level(&mut random).into(), obstacles: Vec::new() };
    let (plain, bake_time) = timed(|| NavVolume::bake(&settings, colliders, &Progress::default()).unwrap());
    let mut linked = plain.clone();
    let find_time = timed(|| linked.find_jumps(JUMPS, &Progress::default())).1;
    println!(
        "{name}: {} links found in {find_time:.0} ms, after a bake of {bake_time:.0} ms",
        linked.all_links().len()
    );

    let query = plain.query(SearchSettings::default(), 0.0).unwrap();
    let mut place = || {
        let point = Vec3::new(random.between(-0.5, 0.5) * side, -6.0, random.between(-0.5, 0.5) * side);
        query.nearest_free_point(point.as_dvec3()).unwrap()
    };
    let pairs = std::iter::repeat_with(|| [place(), place()]);
    let trips: Vec<_> = pairs.filter(|&[from, to]| query.is_reachable(from, to)).take(200).collect();
    let starts: Vec<_> = trips.iter().map(|trip| trip[0]).take(50).collect();
    for (label, mut volume) in [("without links", plain), ("with links", linked)] {
        let mut searcher = Searcher::default();
        let query = volume.query(SearchSettings::default(), 0.0).unwrap();
        let search =
            |&[from, to]: &[DVec3; 2]| timed(|| query.route(&mut searcher, from, to, &Progress::default()));
        let (costs, times): (Vec<_>, Vec<_>) =
            trips.iter().map(search).map(|(route, time)| (route.cost, time)).unzip();
        println!(
            "  {label}: median path {:.2} ms, mean cost {:.0}, median move of a crate {:.2} ms",
            percentile(&times, 50),
            mean(&costs),
            percentile(&move_crate(&mut volume, &starts), 50),
        );
    }
}

fn main() {
    limit_pool(1);
    measure("terrain", 128.0, 0.5, terrain);
    measure("storeys", 64.0, 0.25, storeys);
}
