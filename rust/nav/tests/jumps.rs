mod common;

use common::{at, bake_with, block, route};
use glam::{DAffine3, DVec3, IVec3, Vec3};
use karst_base::Progress;
use karst_movement::LinkKind;
use karst_nav::{
    BakeSettings, Collider, CostVolume, JumpSettings, NavVolume, ObstacleId, SavedBake, SceneColliders,
    SearchSettings, Shape, WalkSettings,
};

const CELL_SIZES: [f32; 4] = [0.125, 0.25, 0.5, 1.0];

fn jumps(max_drop: f64, max_jump_height: f64, max_jump_distance: f64) -> JumpSettings {
    JumpSettings { max_drop, max_jump_height, max_jump_distance }
}

fn settings(cell_size: f32) -> BakeSettings {
    let walking = Some(WalkSettings { height: 1.8, step_height: 0.3, max_slope: 45.0 });
    BakeSettings {
        size: Vec3::new(24.0, 16.0, 16.0),
        cell_size,
        agent_radius: 0.35,
        walking,
        ..BakeSettings::default()
    }
}

fn bake(settings: &BakeSettings, jumps: JumpSettings, colliders: Vec<Collider>) -> NavVolume {
    let mut volume = bake_with(settings, colliders);
    volume.find_jumps(jumps, &Progress::default()).unwrap();
    volume
}

/// A slab across the whole box, whose top is at `height`.
fn slab(from_x: f64, to_x: f64, height: f64, thickness: f32) -> Collider {
    block(
        [(to_x - from_x) as f32, thickness, 40.0],
        at(from_x.midpoint(to_x), height - f64::from(thickness) / 2.0, 0.0),
    )
}

/// Whether a way leads from a height in the west to one in the east, and whether one leads back.
fn ways(volume: &NavVolume, west: f64, east: f64) -> [bool; 2] {
    let query = volume.query(SearchSettings::default(), 0.0).unwrap();
    let [west, east] = [DVec3::new(-7.0, west, 0.0), DVec3::new(7.0, east, 0.0)];
    [query.is_reachable(west, east), query.is_reachable(east, west)]
}

/// Rolling land with cliffs, which is the same wherever the box is.
fn cliffs() -> Vec<Collider> {
    let height = |index: i32| {
        let hills = 1.5 * ((index % 81) as f32 * 0.23).sin() + 1.5 * ((index / 81) as f32 * 0.31).cos();
        0.2 * hills + 1.2 * hills.floor()
    };
    vec![(Shape::HeightMap { width: 81, heights: (0..81 * 81).map(height).collect() }, DAffine3::IDENTITY)]
}

fn sorted_links(volume: &NavVolume) -> Vec<[i64; 6]> {
    let rounded = |ends: [DVec3; 2]| {
        std::array::from_fn(|index| (ends[index / 3][index % 3] * 50.0 + 0.371).floor() as i64)
    };
    let mut links: Vec<_> = volume.all_links().into_iter().map(|(_, ends)| rounded(ends)).collect();
    links.sort();
    links
}

#[test]
fn a_ledge_is_left_and_climbed_up_to_the_limits_however_it_is_built() {
    for cell_size in CELL_SIZES {
        for (height, edge, turn) in
            [(0.5, 0.0, 0.0), (1.0, 0.11, 0.4), (1.2, 0.2, 0.785), (2.5, 0.07, 0.0), (2.7, 0.0, 0.2)]
        {
            for thickness in [0.2, 4.0] {
                let (shape, place) = slab(-30.0, edge, height, thickness);
                let level =
                    vec![slab(-30.0, 30.0, 0.0, 1.0), (shape, DAffine3::from_rotation_y(turn) * place)];
                let volume = bake(&settings(cell_size), jumps(2.5, 1.0, 0.0), level);
                let note = format!("{height} m high, {thickness} m thick, cells of {cell_size}");
                assert_eq!(ways(&volume, height, 0.0), [height <= 2.5, height <= 1.0], "{note}");
            }
        }
    }
}

#[test]
fn a_gap_is_jumped_up_to_its_limit_from_edge_to_edge() {
    for cell_size in CELL_SIZES {
        for (gap, edge) in [(1.3, 0.0), (2.0, 0.1), (2.0, -0.93), (2.35, 0.0), (4.0, 0.2)] {
            for (rise, expected) in
                [(0.0, [true, true]), (0.8, [true, true]), (1.5, [false, true]), (2.5, [false, false])]
            {
                let level = vec![slab(-30.0, edge, 0.0, 1.0), slab(edge + gap, 30.0, rise, 1.0)];
                let volume = bake(&settings(cell_size), jumps(2.0, 1.0, 2.0), level);
                let note = format!("{gap} m wide, {rise} m up, cells of {cell_size}");
                assert_eq!(ways(&volume, 0.0, rise), expected.map(|way| way && gap <= 2.0), "{note}");
                for (kind, ends) in volume.all_links() {
                    let is_on_a_floor = |end: &DVec3| end.x < edge - 0.05 || end.x > edge + gap + 0.05;
                    assert!(kind == LinkKind::Jump && ends.iter().all(is_on_a_floor), "{ends:?}: {note}");
                }
            }
        }
    }
    let level = vec![slab(-30.0, 0.0, 2.0, 1.0), slab(1.0, 30.0, 0.0, 1.0)];
    assert_eq!(ways(&bake(&settings(0.25), jumps(3.0, 3.0, 0.0), level), 2.0, 0.0), [false; 2]);
}

#[test]
fn the_arc_needs_room() {
    let gap = [slab(-30.0, -1.0, 0.0, 1.0), slab(1.0, 30.0, 0.0, 1.0)];
    let ledge = [slab(-30.0, 0.0, 2.0, 4.0), slab(-30.0, 30.0, 0.0, 1.0)];
    for (level, west, obstacle, passes) in [
        (&gap, 0.0, slab(-30.0, 30.0, 2.2, 0.2), false),
        (&gap, 0.0, slab(-30.0, 30.0, 2.8, 0.2), true),
        (&gap, 0.0, slab(-0.01, 0.01, 5.0, 10.0), false),
        (&ledge, 2.0, slab(-0.02, 0.0, 3.0, 1.0), false),
        (&ledge, 2.0, slab(0.5, 0.52, 7.0, 5.1), false),
        (&ledge, 2.0, slab(1.2, 1.22, 7.0, 5.1), true),
    ] {
        let volume = bake(
            &settings(0.25),
            jumps(2.5, 0.0, 2.5),
            [level.as_slice(), std::slice::from_ref(&obstacle)].concat(),
        );
        assert_eq!(ways(&volume, west, 0.0)[0], passes, "{obstacle:?}");
    }

    let mut volume = bake(&settings(0.25), jumps(0.0, 0.0, 2.5), gap.into());
    let transform = DAffine3::from_scale(DVec3::new(0.05, 5.0, 20.0));
    volume.set_cost_volumes(&[CostVolume { transform, is_barrier: true, ..CostVolume::default() }]);
    assert_eq!(ways(&volume, 0.0, 0.0), [false; 2]);
}

#[test]
fn nothing_is_found_round_walls_and_pillars_on_one_floor() {
    let pillars = (0..20).map(|index| {
        block([0.4, 3.0, 0.4], at(f64::from(index % 5) * 2.1 - 5.0, 0.0, f64::from(index / 5) * 1.3))
    });
    let tilt = DAffine3::from_rotation_z(0.4);
    let level = pillars.chain([slab(-30.0, 30.0, 0.0, 1.0)]).map(|(shape, place)| (shape, tilt * place));
    assert_eq!(
        bake(&settings(0.25), jumps(1.0, 1.0, 1.0), level.collect())
            .all_links()
            .iter()
            .filter(|(_, ends)| { ends.iter().all(|&end| tilt.inverse().transform_point3(end).y < 0.1) })
            .count(),
        0
    );
}

#[test]
fn a_small_stepping_stone_is_found_and_a_long_ledge_has_few_links() {
    for z in [0.0, 0.4, 0.9, 1.3] {
        let stone = block([0.6, 1.0, 0.6], at(0.0, -0.5, z));
        let level = vec![slab(-30.0, -2.0, 0.0, 1.0), stone, slab(2.0, 30.0, 0.0, 1.0)];
        assert_eq!(ways(&bake(&settings(0.25), jumps(0.0, 0.0, 2.0), level), 0.0, 0.0), [true; 2]);
    }
    let level = vec![slab(-30.0, 0.0, 2.0, 4.0), slab(-30.0, 30.0, 0.0, 1.0)];
    let count = bake(&settings(0.25), jumps(3.0, 0.0, 0.0), level).all_links().len();
    assert!((6..=16).contains(&count), "{count} links along 16 m");
    let level = vec![block([1.5, 2.0, 1.5], DAffine3::from_rotation_y(0.5)), slab(-30.0, 30.0, 0.0, 1.0)];
    let count = bake(&settings(0.25), jumps(3.0, 0.0, 0.0), level).all_links().len();
    assert!((4..=12).contains(&count), "{count} links round a turned crate");
}

#[test]
fn a_drop_is_taken_when_the_ramp_is_far() {
    let ramp =
        block([5.0, 0.2, 2.0], at(0.0, 2.0, 7.0) * DAffine3::from_rotation_z(-0.5) * at(2.5, -0.1, 0.0));
    let level = vec![slab(-30.0, 0.0, 2.0, 4.0), slab(-30.0, 30.0, 0.0, 1.0), ramp];
    let volume = bake(&settings(0.25), jumps(3.0, 0.0, 0.0), level);
    let kinds = |from, to| route(&volume, from, to).links.iter().map(|link| link.kind).collect::<Vec<_>>();
    assert_eq!(kinds([-3.0, 2.0, -5.0], [3.0, 0.0, -5.0]), [LinkKind::Drop]);
    assert_eq!(kinds([-3.0, 2.0, 7.0], [7.0, 0.0, 7.0]), []);
    assert_eq!(ways(&volume, 2.0, 0.0), [true; 2]);
}

#[test]
fn changes_scrolls_and_saved_bakes_give_the_links_of_a_fresh_bake() {
    let jumps = jumps(3.0, 1.5, 2.0);
    let settings = BakeSettings { size: Vec3::new(40.0, 16.0, 35.0), ..settings(0.5) };
    let mut volume = bake(&settings, jumps, cliffs());
    let at_first = sorted_links(&volume);
    assert!(at_first.len() > 100, "{}", at_first.len());

    let saved = SavedBake::bake(&settings, cliffs(), &Progress::default()).unwrap();
    let colliders = SceneColliders { static_colliders: cliffs().into(), obstacles: Vec::new() };
    let mut loaded = saved.to_volume(DAffine3::IDENTITY, colliders).unwrap();
    loaded.find_jumps(jumps, &Progress::default()).unwrap();
    assert_eq!(sorted_links(&loaded), at_first);

    for step in 0..16 {
        let tower = block(
            [0.3 + 0.4 * (step % 5) as f32, 3.0, 1.0],
            at(f64::from(step) * 1.87 - 14.0, f64::from(step % 4) - 1.0, f64::from(step) * 1.13 - 9.0),
        );
        volume.set_obstacle(ObstacleId(1), vec![tower.clone()]).unwrap();
        assert_eq!(
            sorted_links(&volume),
            sorted_links(&bake(&settings, jumps, [cliffs(), vec![tower]].concat()))
        );
    }
    let mut center = DVec3::ZERO;
    for blocks in [IVec3::X, IVec3::new(-2, 0, 1), IVec3::Y, IVec3::NEG_Z] {
        volume = volume.scrolled(blocks, cliffs(), &Progress::default()).unwrap();
        center += blocks.as_dvec3() * 4.0;
        let moved = BakeSettings { transform: DAffine3::from_translation(center), ..settings.clone() };
        assert_eq!(sorted_links(&volume), sorted_links(&bake(&moved, jumps, cliffs())), "{blocks}");
    }
}
