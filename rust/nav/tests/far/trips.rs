use glam::{DAffine3, DVec3, Vec2, Vec3};
use karst_nav::far::{Land, LandVersion, Leg, TripFailure};

use crate::world::{FLYER, Grid, WALKER, World};

fn hills(place: Vec2) -> f32 {
    6.0 * (place.x * 0.03).sin() * (place.y * 0.021).cos()
}

/// A ridge 40 m high lies across X = 200, with a pass at Z = 150.
fn ridge(place: Vec2) -> f32 {
    let pass = ((place.y - 150.0).abs() / 20.0 - 1.0).clamp(0.0, 1.0);
    (40.0 - 2.5 * (place.x - 200.0).abs()).max(0.0) * pass
}

/// A table mountain 30 m high stands at X = 300.
fn mesa(place: Vec2) -> f32 {
    (4.0 * (50.0 - (place - Vec2::X * 300.0).length())).clamp(0.0, 30.0)
}

const GRIDS: [Grid; 3] = [Grid::None, Grid::Following, Grid::At(Vec3::ZERO)];

#[test]
fn a_walker_takes_the_pass() {
    for (grid, is_costly) in GRIDS.into_iter().flat_map(|grid| [(grid, false), (grid, true)]) {
        let mut world = World::new(is_costly, ridge);
        world.assert_arrives(grid, WALKER, Vec3::ZERO, Vec3::X * 400.0);
        assert!(world.dense_trail().iter().all(|point| world.on(point.x, point.z).y < 12.0));
        assert!(world.trail_length() < 560.0, "{}", world.trail_length());
        assert_eq!(world.legs_on_grid > 0, grid != Grid::None);
    }
}

#[test]
fn a_far_walker_has_only_coarse_land_computed_and_only_on_workers() {
    let mut world = World::new(true, hills);
    let goal = world.on(3000.0, 400.0);
    world.assert_arrives(Grid::None, WALKER, Vec3::ZERO, goal);
    let tiles = world.formula.tiles.lock().unwrap();
    let is_at_goal =
        |tile: glam::I64Vec2| (tile.as_vec2() * 64.0).distance(Vec2::new(goal.x, goal.z)) < 200.0;
    assert!(tiles.iter().all(|&(level, tile)| level == 3 || level == 0 && is_at_goal(tile)), "{tiles:?}");
    assert!(!world.formula.computing_threads.lock().unwrap().contains(&std::thread::current().id()));
}

#[test]
fn a_goal_behind_cliffs_fails_and_so_does_a_start() {
    for is_costly in [false, true] {
        let mut world = World::new(is_costly, mesa);
        let top = world.on(300.0, 0.0);
        assert_eq!(world.travel(Grid::None, WALKER, Vec3::ZERO, top), Err(TripFailure::TooSteep));
        assert_eq!(world.travel(Grid::None, WALKER, top, Vec3::ZERO), Err(TripFailure::TooSteep));
        assert_eq!(world.travel(Grid::Following, WALKER, Vec3::ZERO, top), Err(TripFailure::TooSteep));
    }
}

#[test]
fn an_endless_cliff_ends_the_search() {
    let mut world = World::new(true, |place| (3.0 * (place.x - 100.0)).clamp(0.0, 60.0));
    let goal = world.on(200.0, 0.0);
    assert_eq!(world.travel(Grid::None, WALKER, Vec3::ZERO, goal), Err(TripFailure::DetourTooLong));
}

#[test]
fn a_ramp_that_is_narrower_than_the_coarse_cells_is_found() {
    let with_ramp = |place: Vec2| {
        let ramp = (30.0 - 0.4 * (place.x - 340.0)).clamp(0.0, 30.0);
        if (1.0..=6.0).contains(&place.y) && place.x > 300.0 { ramp } else { mesa(place) }
    };
    for grid in [Grid::None, Grid::Following] {
        let mut world = World::new(true, with_ramp);
        let top = world.on(300.0, 0.0);
        world.assert_arrives(grid, WALKER, Vec3::ZERO, top);
    }
}

#[test]
fn a_wall_that_the_coarse_map_lacks_is_planned_round() {
    for grid in GRIDS {
        for is_costly in [false, true] {
            let mut world =
                World::new(is_costly, |_| 0.0).with_block([20.3, -1.0, -110.0], [21.0, 4.0, 130.0]);
            world.assert_arrives(grid, WALKER, Vec3::ZERO, Vec3::X * 300.0);
            assert!(world.trail_length() < 1300.0, "{}", world.trail_length());
        }
    }
}

#[test]
fn a_goal_just_behind_a_wall_that_is_longer_than_the_box_is_reached() {
    for grid in GRIDS {
        let mut world = World::new(true, |_| 0.0).with_block([3.0, -1.0, -70.0], [3.5, 4.0, 90.0]);
        world.assert_arrives(grid, WALKER, Vec3::new(1.0, 0.0, 1.0), Vec3::new(6.0, 0.0, 1.0));
    }
}

#[test]
fn a_low_cliff_that_only_full_detail_shows_is_planned_round() {
    let scarp =
        |place: Vec2| if (99.0..102.0).contains(&place.x) && place.y.abs() < 80.0 { 5.0 } else { 0.0 };
    let mut world = World::new(true, scarp);
    world.assert_arrives(Grid::Following, WALKER, Vec3::ZERO, Vec3::X * 200.0);
    assert!(world.dense_trail().iter().all(|point| world.on(point.x, point.z).y == 0.0));
}

fn walled(middle: f32, half: f32, door: f32) -> World {
    let [near, far] = [middle - half, middle + half];
    World::new(true, |_| 0.0)
        .with_block([near - 0.3, -1.0, -half], [near, 3.0, half])
        .with_block([near, -1.0, -half - 0.3], [far, 3.0, -half])
        .with_block([near, -1.0, half], [far, 3.0, half + 0.3])
        .with_block([far, -1.0, -half], [far + 0.3, 3.0, 0.4])
        .with_block([far, -1.0, 0.4 + door], [far + 0.3, 3.0, half])
}

#[test]
fn a_house_is_entered_and_left_by_its_door() {
    let inside = Vec3::X * 200.0;
    walled(200.0, 4.0, 1.0).assert_arrives(Grid::None, WALKER, Vec3::ZERO, inside);
    walled(200.0, 4.0, 1.0).assert_arrives(Grid::None, WALKER, inside, Vec3::ZERO);
}

#[test]
fn nobody_gets_into_or_out_of_closed_walls() {
    let inside = Vec3::X * 200.0;
    for grid in [Grid::None, Grid::Following] {
        for half in [4.0, 45.0] {
            assert!(walled(200.0, half, 0.0).travel(grid, WALKER, Vec3::ZERO, inside).is_err());
            assert!(walled(200.0, half, 0.0).travel(grid, WALKER, inside, Vec3::ZERO).is_err());
        }
    }
}

#[test]
fn a_walker_passes_through_a_box_that_stays() {
    let mut world = World::new(true, hills);
    let [start, middle, goal] = [-200.0, 0.0, 200.0].map(|x| world.on(x, 0.0));
    world.assert_arrives(Grid::At(middle), WALKER, start, goal);
    assert!(world.legs_on_grid > 0);
    world.assert_arrives(Grid::At(middle), WALKER, goal, middle);
}

#[test]
fn a_flyer_clears_a_mountain_and_a_tower() {
    let mountain = |place: Vec2| (180.0 - 1.5 * (place - Vec2::X * 300.0).length()).max(0.0);
    for grid in GRIDS {
        let mut world = World::new(true, mountain).with_block([500.0, 0.0, -9.0], [510.0, 90.0, 9.0]);
        world.assert_arrives(grid, FLYER, Vec3::Y * 3.0, Vec3::new(600.0, 2.0, 0.0));
        assert!(world.dense_trail().iter().all(|point| point.y > world.on(point.x, point.z).y + 0.3));
        assert!(world.trail_length() < 900.0, "{}", world.trail_length());
    }
}

#[test]
fn a_change_of_the_land_opens_a_way_and_a_shift_of_the_origin_keeps_the_route() {
    let mut world = World::new(false, mesa);
    let goal = world.on(300.0, 0.0);
    assert_eq!(world.next_leg(None, WALKER, Vec3::ZERO, goal), Leg::Failed(TripFailure::TooSteep));
    let gentle = World::new(false, |place| (place.x / 10.0).clamp(0.0, 30.0));
    let placed = |by: DVec3| {
        Land::new(gentle.formula.clone(), LandVersion { id: 1, revision: 2 }, DAffine3::from_translation(by))
    };
    world.land = placed(DVec3::ZERO).unwrap();
    let Leg::OffGrid(first) = world.next_leg(None, WALKER, Vec3::ZERO, goal) else { panic!() };

    let by = Vec3::new(-2048.0, 0.0, 512.0);
    world.land = placed(by.as_dvec3()).unwrap();
    let from = *first.points.last().unwrap();
    let Leg::OffGrid(second) = world.next_leg(None, WALKER, from + by, goal + by) else { panic!() };
    let end = *second.points.last().unwrap() - by;
    assert!((end.x - 48.0).abs() < 1.0 && (end.y - end.x / 10.0).abs() < 0.01, "{end}");
}

#[test]
fn without_a_terrain_a_walker_crosses_floors() {
    for grid in GRIDS {
        let mut world = World::new(false, |_| -500.0)
            .with_block([-50.0, -1.0, -150.0], [400.0, 0.0, 150.0])
            .with_block([100.0, 0.0, -60.0], [101.0, 3.0, 60.0]);
        world.land = Land::flat();
        world.assert_arrives(grid, WALKER, Vec3::ZERO, Vec3::X * 300.0);
    }
}

#[test]
fn a_walker_who_can_drop_ends_no_leg_in_a_pit() {
    // The pit is a hole in a deck, so the land's heights do not show it.
    let mut world = World::new(true, |_| 0.0)
        .with_block([-40.0, -1.0, -40.0], [13.0, 2.0, 40.0])
        .with_block([20.0, -1.0, -40.0], [45.0, 2.0, 40.0])
        .with_block([13.0, -1.0, -40.0], [20.0, 2.0, -3.0])
        .with_block([13.0, -1.0, 3.0], [20.0, 2.0, 40.0]);
    world.jumps.max_drop = 3.0;
    assert_eq!(world.travel(Grid::Following, WALKER, Vec3::Y * 2.0, Vec3::X * 200.0), Ok(()));
    assert!(world.trail.iter().all(|point| point.y > 1.0 || point.x > 45.0), "{:?}", world.trail);
}
