//! Agents that plan for themselves, and agents in a convoy, moved frame by frame without an engine.

mod common;

use std::time::{Duration, Instant};

use common::test_grid::TestGrid;
use common::{at, block};
use glam::{DVec3, Vec3};
use karst_movement::{AgentBody, ObjectId, UprightCapsule};
use karst_nav::agent::AgentEvent::{self, Failed, Finished, PathChanged, PathCut, TargetReached};
use karst_nav::agent::{NavAgent, agent_settings};
use karst_nav::team::{ConvoyAgent, ConvoyCoordinator, ConvoyMember, MoveOrder, PlanView};
use karst_nav::{Algorithm, Collider, PathStatus, QueryError, SearchSettings};

const DELTA: f32 = 1.0 / 30.0;
const SPEED: f32 = 6.0;
const WEST: Vec3 = Vec3::new(-15.5, 0.5, 0.5);
const EAST: Vec3 = Vec3::new(15.5, 0.5, 0.5);

fn wall(depth: f32) -> Vec<Collider> {
    vec![block([1.0, 9.0, depth], at(0.0, 0.0, 0.0))]
}

struct Body {
    id: u64,
    radius: f64,
    agent: NavAgent,
    position: Vec3,
    events: Vec<AgentEvent>,
}

impl Body {
    fn heading(position: Vec3, target: Vec3) -> Self {
        let mut body = Self { id: 0, radius: 0.0, agent: NavAgent::default(), position, events: Vec::new() };
        body.agent.mover_mut().settings = agent_settings(0.05, 0.25, 3.0);
        body.set_target(target);
        body
    }

    fn set_target(&mut self, target: Vec3) {
        self.agent.set_target(target, Some(&self.flyer()));
    }

    fn flyer(&self) -> AgentBody {
        let capsule = UprightCapsule { feet: self.position - Vec3::Y * 0.25, height: 0.5, radius: 0.25 };
        AgentBody { flies: true, ..AgentBody::new(ObjectId(1), capsule, Vec3::X) }
    }

    fn advance(&mut self) {
        self.events.extend(self.agent.take_events());
        self.agent.announce_speed(SPEED);
        self.position += self.agent.convoy_velocity(self.position, SPEED, DELTA) * DELTA;
    }

    /// Returns the events of those frames, without the reasons for failures.
    fn run(&mut self, grid: &mut TestGrid, frames: usize) -> Vec<AgentEvent> {
        for _ in 0..frames {
            let flyer = self.flyer();
            self.agent.update(&mut grid.surroundings(), &flyer);
            self.position += self.agent.steer(&mut grid.surroundings(), None, &flyer, SPEED, DELTA) * DELTA;
            self.events.extend(self.agent.take_events());
        }
        self.events.retain(|event| !matches!(event, AgentEvent::MoveFailed(_)));
        std::mem::take(&mut self.events)
    }
}

#[test]
fn an_agent_plans_once_and_reports_its_arrival_once() {
    let mut grid = TestGrid::baked(wall(10.0));
    let mut body = Body::heading(WEST, EAST);
    assert_eq!(body.run(&mut grid, 300), [PathChanged, TargetReached, Finished]);
    assert!(body.agent.is_finished() && body.position.distance(EAST) <= 0.25);
    body.set_target(EAST);
    assert_eq!(body.run(&mut grid, 5), []);
    assert_eq!(grid.query_count, 1);
}

#[test]
fn only_a_change_that_blocks_the_path_makes_it_plan_again() {
    let mut grid = TestGrid::baked(Vec::new());
    let mut body = Body::heading(WEST, EAST);
    body.run(&mut grid, 5);
    grid.set_obstacle(vec![block([2.0; 3], at(0.0, 0.0, 7.0))]);
    assert_eq!(body.run(&mut grid, 5), []);
    grid.set_obstacle(wall(6.0));
    assert_eq!(body.run(&mut grid, 300), [PathCut, PathChanged, TargetReached, Finished]);
}

#[test]
fn a_target_that_moves_far_or_a_push_off_the_path_makes_it_plan_again() {
    let mut grid = TestGrid::baked(Vec::new());
    let mut body = Body::heading(WEST, EAST);
    body.run(&mut grid, 1);
    body.set_target(EAST + Vec3::Z);
    body.position.z += 2.0;
    assert_eq!(body.run(&mut grid, 1), []);
    body.position.z += 3.0;
    assert_eq!(body.run(&mut grid, 1), [PathChanged]);
    body.set_target(EAST + Vec3::Z * 5.0);
    assert_eq!(body.run(&mut grid, 1), [PathChanged]);
}

#[test]
fn a_failure_is_reported_once_and_retried_when_the_cells_change() {
    let mut grid = TestGrid::baked(Vec::new());
    grid.set_obstacle(wall(30.0));
    let mut body = Body::heading(WEST, EAST);
    assert_eq!(body.run(&mut grid, 20), [Failed(Ok(PathStatus::Unreachable))]);
    assert!(grid.query_count == 1 && body.agent.is_finished());
    grid.set_obstacle(wall(31.0));
    assert_eq!(body.run(&mut grid, 20), []);
    grid.set_obstacle(Vec::new());
    assert_eq!(body.run(&mut grid, 300), [PathChanged, TargetReached, Finished]);
}

#[test]
fn an_unbaked_grid_is_awaited_in_silence_but_a_missing_one_is_reported_once() {
    let mut grid = TestGrid::default();
    let mut body = Body::heading(WEST, EAST);
    assert_eq!(body.run(&mut grid, 5), []);
    assert_eq!(body.agent.status(false), Err(QueryError::NotBaked));
    assert!(body.agent.report_missing_grid() && !body.agent.report_missing_grid());
    grid.bake(Vec::new());
    assert_eq!(body.run(&mut grid, 1), [Failed(Err(QueryError::NotBaked)), PathChanged]);
}

#[test]
fn a_tiny_budget_is_doubled_until_the_agent_gets_out_of_a_dead_end() {
    let sides = [-5.0, 5.0].map(|z| block([8.0, 9.0, 1.0], at(-4.0, 0.0, z)));
    for &algorithm in Algorithm::ALL {
        let mut grid = TestGrid::baked([wall(11.0), sides.to_vec()].concat());
        grid.settings = SearchSettings { max_expansions: Some(2), ..algorithm.into() };
        let events = Body::heading(WEST, EAST).run(&mut grid, 1500);
        assert!(events.ends_with(&[TargetReached, Finished]), "{algorithm:?}");
    }
}

#[test]
fn a_target_beyond_the_box_ends_the_path_unless_the_box_can_move_there() {
    let beyond = EAST + Vec3::X * 10.0;
    let mut grid = TestGrid::baked(Vec::new());
    assert_eq!(Body::heading(WEST, beyond).run(&mut grid, 300), [PathChanged, Finished]);

    grid.follows_a_target = true;
    let mut body = Body::heading(WEST, beyond);
    assert_eq!(body.run(&mut grid, 300), [PathChanged]);
    grid.position.x = 16.0;
    grid.bake(Vec::new());
    assert_eq!(body.run(&mut grid, 300), [PathChanged, TargetReached, Finished]);
}

#[test]
fn the_target_moves_with_the_origin_and_stopping_forgets_it() {
    let mut grid = TestGrid::baked(Vec::new());
    let mut body = Body::heading(WEST, EAST);
    body.run(&mut grid, 1);
    body.agent.shift_origin(DVec3::Z * 4.0);
    body.run(&mut grid, 1);
    assert!(body.agent.path_points().last().unwrap().abs_diff_eq(EAST + Vec3::Z * 4.0, 1e-4));
    body.agent.stop();
    assert_eq!(body.run(&mut grid, 5), []);
    assert!(body.agent.is_finished() && body.agent.next_position(body.position) == body.position);
}

impl ConvoyAgent for &mut Body {
    fn radius(&self) -> f64 {
        self.radius
    }

    fn member(&self) -> ConvoyMember {
        self.agent.convoy_member(self.id, self.position.as_dvec3())
    }

    fn reject(&mut self, error: QueryError) {
        self.agent.reject(error);
    }

    fn receive_order(&mut self, order: MoveOrder, plan: PlanView) {
        self.agent.receive_order(order, plan);
    }
}

struct Team {
    grid: TestGrid,
    coordinator: ConvoyCoordinator,
    bodies: Vec<Body>,
}

impl Team {
    fn new(grid: TestGrid, ends: &[(Vec3, Vec3)]) -> Self {
        let mut bodies = Vec::new();
        for (id, &(start, target)) in (0..).zip(ends) {
            let mut body = Body { id, ..Body::heading(start, target) };
            body.agent.set_uses_convoy(true);
            bodies.push(body);
        }
        Self { grid, coordinator: ConvoyCoordinator::default(), bodies }
    }

    /// Plans come from a worker, so the number of frames is not fixed. No two bodies may ever come near each other.
    fn run_until(&mut self, is_done: impl Fn(&[Body]) -> bool) {
        let deadline = Instant::now() + Duration::from_secs(60);
        while !is_done(&self.bodies) {
            assert!(
                Instant::now() < deadline,
                "{:?}",
                self.bodies.iter().map(|body| &body.events).collect::<Vec<_>>()
            );
            self.coordinator.update(&mut self.grid, self.bodies.iter_mut().collect(), DELTA.into());
            self.bodies.iter_mut().for_each(Body::advance);
            for (index, body) in self.bodies.iter().enumerate() {
                assert!(
                    self.bodies[..index].iter().all(|other| other.position.distance(body.position) > 0.3)
                );
            }
            std::thread::sleep(Duration::from_micros(200));
        }
    }
}

fn has_arrived(body: &Body) -> bool {
    body.events.contains(&TargetReached) && body.agent.is_finished()
}

#[test]
fn a_convoy_swaps_sides_through_a_narrow_gap() {
    let halves = [-8.5, 9.5].map(|z| block([1.0, 9.0, 16.0], at(0.0, 0.0, z)));
    let ends =
        [(WEST, EAST), (EAST, WEST), (WEST + Vec3::Z, EAST + Vec3::Z), (EAST + Vec3::Z, WEST + Vec3::Z)];
    let mut team = Team::new(TestGrid::baked(halves.into()), &ends);
    team.run_until(|bodies| bodies.iter().all(has_arrived));
    for (body, (_, target)) in team.bodies.iter().zip(ends) {
        assert!(body.position.distance(target) < 0.1);
        assert_eq!(body.agent.status(true), Ok(PathStatus::Found));
    }
}

#[test]
fn a_convoy_plans_again_when_the_cells_change() {
    let mut team = Team::new(TestGrid::baked(Vec::new()), &[(WEST, EAST)]);
    team.run_until(|bodies| bodies[0].position.x > -12.0);
    team.grid.set_obstacle(wall(10.0));
    team.run_until(|bodies| bodies[0].position.x > -0.1);
    assert!(team.bodies[0].position.z.abs() > 5.0);
    team.run_until(|bodies| has_arrived(&bodies[0]));
}

#[test]
fn members_that_cannot_be_planned_for_say_why_and_do_not_hold_up_the_rest() {
    let near = WEST + Vec3::X * 8.0;
    let ends = [(WEST, near), (WEST + Vec3::Z * 3.0, EAST), (WEST - Vec3::Z * 3.0, near)];
    let mut team = Team::new(TestGrid::baked(wall(30.0)), &ends);
    team.bodies[2].radius = 5.0;
    team.run_until(|bodies| has_arrived(&bodies[0]));
    assert_eq!(team.bodies[1].events[0], Failed(Ok(PathStatus::Unreachable)));
    assert_eq!(team.bodies[2].events[0], Failed(Err(QueryError::InvalidSettings)));
    assert!(team.bodies.iter().all(|body| body.agent.is_finished()));
}
