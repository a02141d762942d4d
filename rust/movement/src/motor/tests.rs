use std::cell::RefCell;
use std::rc::Rc;

use super::*;
use crate::test_world::{BoxMap, walker_at};

const STEP: f32 = 1.0 / 60.0;
const RADIUS: f32 = 0.4;

/// A body whose physics knows only the tops of boxes, and walls that it meets along +X.
#[derive(Default)]
struct FakePhysics {
    world: BoxMap,
    is_kinematic: bool,
    feet: Vec3,
    start: Vec3,
    velocity: Vec3,
    is_on_floor: bool,
    wall_normal: Option<Vec3>,
    /// Another character pushes it with this velocity.
    push: Vec3,
    underfoot: Option<Vec3>,
    placements: u32,
}

#[derive(Clone)]
struct TestNode(Rc<RefCell<FakePhysics>>);

impl RayCaster for TestNode {
    fn cast_ray(&mut self, from: Vec3, to: Vec3) -> Option<RayHit> {
        self.0.borrow_mut().world.cast_ray(from, to)
    }
}

impl MovableNode for TestNode {
    type Kinematic = Self;

    fn kinematic_body(&self) -> Option<Self> {
        self.0.borrow().is_kinematic.then(|| self.clone())
    }

    fn turn_and_translate(&mut self, _turn: f32, offset: Vec3) {
        let physics = &mut *self.0.borrow_mut();
        physics.feet = physics.start + offset;
        physics.placements += 1;
    }

    fn restore_position(&mut self) {
        let physics = &mut *self.0.borrow_mut();
        physics.feet = physics.start;
    }
}

impl KinematicBody for TestNode {
    fn velocity(&self) -> Vec3 {
        self.0.borrow().velocity
    }

    fn set_velocity(&mut self, velocity: Vec3) {
        self.0.borrow_mut().velocity = velocity;
    }

    fn gravity(&self) -> f32 {
        -10.0
    }

    fn set_flying(&mut self, _flies: bool) {}

    fn move_and_slide(&mut self) {
        let FakePhysics { world, feet, velocity, push, wall_normal, is_on_floor, .. } =
            &mut *self.0.borrow_mut();
        let mut motion = (*velocity + *push) * STEP;
        let toes = *feet + Vec3::Y * 1e-3;
        *wall_normal = world.cast_ray(toes, toes + Vec3::X * (RADIUS + motion.x)).map(|wall| wall.normal);
        if wall_normal.is_some() {
            motion.x = 0.0;
        }
        let end = *feet + motion;
        // It stands on whatever is under its middle or its front.
        let floor = [RADIUS, 0.0].into_iter().find_map(|ahead| {
            let below = end + Vec3::X * ahead;
            world.cast_ray(below.with_y(feet.y.max(end.y) + 1e-3), below - Vec3::Y * 1e-3)
        });
        *feet = floor.map_or(end, |floor| end.with_y(floor.position.y));
        *is_on_floor = floor.is_some();
        if *is_on_floor {
            velocity.y = 0.0;
        }
    }

    fn snap_to_floor(&mut self, min_reach: f32) {
        let FakePhysics { world, feet, is_on_floor, .. } = &mut *self.0.borrow_mut();
        if let Some(floor) = world.cast_ray(*feet, *feet - Vec3::Y * min_reach) {
            *feet = floor.position;
            *is_on_floor = true;
        }
    }

    fn snap_to_edge(&mut self, min_reach: f32) {
        let FakePhysics { world, feet, is_on_floor, .. } = &mut *self.0.borrow_mut();
        let toes = *feet + Vec3::X * RADIUS;
        if let Some(floor) = world.cast_ray(toes, toes - Vec3::Y * min_reach) {
            feet.y = floor.position.y;
            *is_on_floor = true;
        }
    }

    fn push(&mut self, offset: Vec3) {
        self.0.borrow_mut().feet += offset;
    }

    fn find_in_contacts<T>(&mut self, visit: impl FnMut(Contact) -> Option<T>) -> Option<T> {
        let toes = self.feet() + Vec3::Y * 1e-3;
        let wall = self.wall_normal().and_then(|_| self.cast_ray(toes, toes + Vec3::X));
        wall.map(|RayHit { position, normal }| Contact { position, normal }).and_then(visit)
    }

    fn real_velocity(&self) -> Vec3 {
        let physics = self.0.borrow();
        (physics.feet - physics.start) / STEP
    }

    fn is_on_floor(&self) -> bool {
        self.0.borrow().is_on_floor
    }

    fn wall_normal(&self) -> Option<Vec3> {
        self.0.borrow().wall_normal
    }

    fn has_hit_a_character(&mut self) -> bool {
        self.0.borrow().push != Vec3::ZERO
    }

    fn character_underfoot(&mut self) -> Option<Vec3> {
        self.0.borrow().underfoot
    }
}

impl TestNode {
    fn new(world: BoxMap, feet: Vec3) -> Self {
        Self(Rc::new(RefCell::new(FakePhysics { world, feet, is_kinematic: true, ..FakePhysics::default() })))
    }

    fn feet(&self) -> Vec3 {
        self.0.borrow().feet
    }

    fn run(&mut self, mode: MovementMode, velocity: Vec3, ticks: u32) -> MotorState {
        (0..ticks).fold(MotorState::default(), |state, _| {
            let body = walker_at(self.feet());
            self.0.borrow_mut().start = body.capsule.feet;
            let intent = MoveIntent { velocity, turn: 0.0 };
            Motor { body: &body, intent, step: STEP, is_thorough: true }.apply(self, mode, state)
        })
    }
}

fn floor_with_ledge(height: f32) -> BoxMap {
    BoxMap::floor().with(Vec3::new(1.0, -1.0, -9.0), Vec3::new(9.0, height, 9.0))
}

#[test]
fn a_body_falls_to_the_floor_and_settles() {
    for mode in [MovementMode::Physics, MovementMode::Snap] {
        let mut node = TestNode::new(BoxMap::floor(), Vec3::Y * 3.0);
        assert!(!node.run(mode, Vec3::ZERO, 5).is_settled, "{mode:?}");
        assert!(node.run(mode, Vec3::ZERO, 120).is_settled, "{mode:?}");
        assert!(node.feet().length() < 1e-4, "{mode:?}");
    }
}

#[test]
fn a_node_without_a_physics_body_snaps_and_has_no_weight() {
    for (start, end) in [(0.5, 0.0), (3.0, 3.0)] {
        let mut node = TestNode::new(BoxMap::floor(), Vec3::Y * start);
        node.0.borrow_mut().is_kinematic = false;
        node.run(MovementMode::Physics, Vec3::X, 60);
        assert!(node.feet().abs_diff_eq(Vec3::new(1.0, end, 0.0), 1e-3), "{}", node.feet());
    }
}

#[test]
fn a_low_ledge_is_climbed_and_a_high_one_is_reported_as_a_wall() {
    let mut climber = TestNode::new(floor_with_ledge(0.25), Vec3::ZERO);
    assert_eq!(climber.run(MovementMode::Physics, Vec3::X * 2.0, 90).wall_normal, None);
    assert!(climber.feet().x > 2.0 && (climber.feet().y - 0.25).abs() < 1e-3, "{}", climber.feet());

    let mut stopped = TestNode::new(floor_with_ledge(0.5), Vec3::ZERO);
    let state = stopped.run(MovementMode::Physics, Vec3::X * 2.0, 90);
    assert_eq!(state.wall_normal, Some(Vec3::NEG_X));
    assert_eq!(state.speed, 0.0);
}

#[test]
fn a_walker_keeps_to_the_ground_down_a_step() {
    let mut node = TestNode::new(floor_with_ledge(0.25), Vec3::new(1.5, 0.25, 0.0));
    node.run(MovementMode::Physics, Vec3::ZERO, 1);
    for _ in 0..60 {
        node.run(MovementMode::Physics, Vec3::NEG_X * 2.0, 1);
        assert!(node.is_on_floor());
    }
    assert!(node.feet().y.abs() < 1e-4);
}

#[test]
fn another_character_cannot_push_it_over_an_edge() {
    let platform = BoxMap::default().with(Vec3::NEG_ONE, Vec3::new(1.0, 0.0, 1.0));
    let mut node = TestNode::new(platform, Vec3::ZERO);
    node.0.borrow_mut().push = Vec3::Z * 2.0;
    node.run(MovementMode::Physics, Vec3::ZERO, 120);
    assert!((0.7..1.0).contains(&node.feet().z) && node.feet().y.abs() < 1e-4, "{}", node.feet());
}

#[test]
fn it_slides_off_a_character_that_it_has_landed_on() {
    let mut node = TestNode::new(BoxMap::floor(), Vec3::ZERO);
    node.0.borrow_mut().underfoot = Some(Vec3::new(-0.1, -1.8, 0.0));
    node.run(MovementMode::Physics, Vec3::ZERO, 2);
    assert_eq!(node.velocity().x, SLIDE_OFF_SPEED);
}

#[test]
fn a_manual_body_and_one_at_rest_are_never_placed() {
    let mut node = TestNode::new(BoxMap::floor(), Vec3::ZERO);
    assert_eq!(node.run(MovementMode::Manual, Vec3::X * 3.0, 9).speed, 3.0);
    node.run(MovementMode::Snap, Vec3::ZERO, 9);
    assert_eq!(node.0.borrow().placements, 0);
}

#[test]
fn a_slow_snapping_body_casts_a_ray_only_now_and_then() {
    let mut node = TestNode::new(BoxMap::floor(), Vec3::ZERO);
    node.run(MovementMode::Snap, Vec3::X, 60);
    assert!(node.0.borrow().world.ray_count <= 9);
}
