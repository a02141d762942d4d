//! Trips of one body among boxes.

use super::*;
use crate::test_world::{BoxMap, walker_at};

const STEP: f32 = 1.0 / 60.0;
const GOAL: Vec3 = Vec3::new(0.0, 0.0, -9.0);

/// Returns every position on the way, and how the trip ended.
fn travel(world: &mut BoxMap) -> (Vec<Vec3>, TravelStatus) {
    let mut mover = Mover::default();
    let mut trail = vec![Vec3::ZERO];
    loop {
        let body = walker_at(trail[trail.len() - 1]);
        let status = mover.go_to(world, &body, GOAL, 3.0, STEP);
        if !status.is_moving() || trail.len() > 3600 {
            return (trail, status);
        }
        trail.push(body.position() + mover.commit_alone(world, &body, STEP) * STEP);
    }
}

#[test]
fn without_a_map_it_goes_round_a_wall() {
    let mut world = BoxMap::floor().with(Vec3::new(-3.0, 0.0, -5.0), Vec3::new(3.0, 2.0, -4.0));
    let (trail, status) = travel(&mut world);
    assert_eq!(status, TravelStatus::Arrived);
    assert!(trail.iter().all(|feet| feet.x.abs() > 3.0 || !(-5.0..-4.0).contains(&feet.z)));
}

#[test]
fn it_leaves_the_map_only_for_a_goal_near_the_end_of_its_path() {
    for (end, expected) in
        [(-8.0, TravelStatus::Arrived), (-7.0, TravelStatus::Failed(MoveFailure::GoalOutOfReach))]
    {
        let mut world = BoxMap::floor();
        world.path_end = Some(Vec3::Z * end);
        assert_eq!(travel(&mut world).1, expected);
    }
}

#[test]
fn it_plans_again_only_when_the_map_has_changed() {
    let mut world = BoxMap::floor();
    world.path_end = Some(GOAL);
    let mut mover = Mover::default();
    for tick in 0..120 {
        world.map_revision = u64::from(tick >= 60);
        mover.go_to(&mut world, &walker_at(Vec3::NEG_Z * tick as f32 * STEP), GOAL, 1.0, STEP);
    }
    assert_eq!(world.search_count, 2);
}

#[test]
fn a_body_that_makes_no_progress_tries_both_sides_before_it_gives_up() {
    let mut world = BoxMap::floor();
    let mut mover = Mover::default();
    let mut tried = Vec::new();
    while mover.go_to(&mut world, &walker_at(Vec3::ZERO), GOAL, 3.0, STEP).is_moving() && tried.len() < 600 {
        tried.push(mover.wanted_velocity() / 3.0);
    }
    assert!(tried.len() < 600);
    for direction in [Vec3::Z, Vec3::X, Vec3::NEG_X] {
        assert!(tried.iter().any(|each| each.abs_diff_eq(direction, 1e-3)), "{direction}");
    }
}
