//! Crowds of movers, without an engine.

mod level;
mod scenes;
mod simulation;

use glam::Vec3;
use karst_movement::{MoveFailure, TravelStatus};
use simulation::Simulation;

/// Runs a crowd, and checks that all arrive safely and calmly, with half of them within `median_time`.
fn check(mut simulation: Simulation, median_time: f32) {
    simulation.run(150.0);
    assert_eq!(simulation.arrived_count(), simulation.walkers.len());
    assert!(simulation.deepest_overlap < 0.05, "{}", simulation.deepest_overlap);
    assert!(simulation.furthest_off_map < 0.1, "{}", simulation.furthest_off_map);
    assert!(simulation.median_time() < median_time, "{}", simulation.median_time());
    assert!(simulation.shake_rate() < 0.35, "{}", simulation.shake_rate());
    assert!(simulation.walkers.iter().all(|walker| !walker.mover.is_unsettled()), "some never come to rest");
    let astray =
        simulation.walkers.iter().filter(|walker| walker.body.position().distance(walker.goal) > 0.5);
    // One who stands in a corridor may give up its spot.
    assert!(
        astray.count() <= usize::from(simulation.level.holes.len() > 2),
        "some have not come back after making way"
    );
}

#[test]
fn a_hundred_swap_sides_of_a_circle() {
    check(scenes::circle(100, 1), 26.0);
}

#[test]
fn two_crowds_cross() {
    check(scenes::crossing(100, 1), 19.0);
}

#[test]
fn a_hundred_pass_a_door_both_ways() {
    check(scenes::passage(100, 1, 2.0, 0.2), 50.0);
}

#[test]
fn they_take_turns_at_a_narrow_door_and_on_a_bridge() {
    for seed in 0..4 {
        check(scenes::passage(20, seed, 1.0, 0.2), 35.0);
        check(scenes::passage(8, seed, 1.6, 10.0), 40.0);
    }
}

#[test]
fn two_who_start_inside_a_corridor_get_past_each_other() {
    for seed in 0..4 {
        let trips = [1.0, -1.0].map(|side| (Vec3::X * side, Vec3::NEG_X * side * 9.0));
        check(Simulation::new(scenes::two_rooms(1.0, 10.0), seed, trips), 40.0);
    }
}

#[test]
fn people_find_their_places_among_rooms_and_corridors() {
    for seed in [0, 1, 2, 3, 5, 25, 28] {
        check(scenes::rooms(24, seed), 15.0);
    }
}

#[test]
fn those_with_one_goal_gather_round_it_and_come_to_rest() {
    let mut simulation = scenes::circle(30, 1);
    simulation.walkers.iter_mut().for_each(|walker| walker.goal = Vec3::ZERO);
    simulation.run(20.0);
    assert!(simulation.arrived_count() >= 5);
    for walker in &simulation.walkers {
        assert!(matches!(
            walker.status,
            TravelStatus::Arrived | TravelStatus::Failed(MoveFailure::GoalOccupied)
        ));
        assert!(!walker.mover.is_unsettled() && walker.body.position().length() < 4.5);
    }
}

#[test]
fn a_swarm_keeps_up_with_a_moving_goal() {
    let mut swarm = scenes::swarm();
    assert!(scenes::trailing_distance(&mut swarm) < 2.0);
    assert!(swarm.deepest_overlap < 0.01 && swarm.shake_rate() < 0.6, "{}", swarm.shake_rate());
}

#[test]
fn the_same_crowd_moves_the_same_way_twice() {
    let trails = [(); 2].map(|()| {
        let mut simulation = scenes::passage(20, 3, 2.0, 0.2);
        simulation.run(10.0);
        simulation.walkers.into_iter().map(|walker| walker.trail).collect::<Vec<_>>()
    });
    assert!(trails[0] == trails[1]);
}
