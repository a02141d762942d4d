use glam::{I64Vec2, Vec2, Vec3};
use karst_base::Progress;
use karst_nav::far::{Glider, HeightSource, LandingSite, VertexSquare};

use crate::world::{FLYER, WALKER, World};

/// Its ripples vanish on level 3, whose vertices are 8 m apart.
fn rippled(place: Vec2) -> f32 {
    place.x / 10.0 + 0.8 * (place.x * std::f32::consts::FRAC_PI_8).sin()
}

fn compute(world: &World, level: u32) {
    let square = VertexSquare { level, first: I64Vec2::splat(-128), side: 256 };
    world.formula.heights(square, &Progress::default()).unwrap();
}

#[test]
fn a_walker_waits_for_coarse_ground_and_then_takes_the_finest_there_is() {
    let mut world = World::new(true, rippled);
    let mut glider = Glider::default();
    let start = Vec3::new(43.0, 99.0, 0.0);
    let mut glide = |world: &mut World| {
        glider.refine(&world.land);
        glider.glide(&mut world.blocks, &world.land, &WALKER, start, Vec3::X)
    };
    assert_eq!(glide(&mut world), start);
    compute(&world, 3);
    assert!(glide(&mut world).abs_diff_eq(Vec3::new(44.0, 4.4, 0.0), 1e-3));
    compute(&world, 0);
    assert!(glide(&mut world).abs_diff_eq(Vec3::new(44.0, 3.6, 0.0), 1e-3));
}

#[test]
fn a_walker_keeps_to_a_bridge() {
    let gorge = |place: Vec2| if (10.0..20.0).contains(&place.x) { -30.0 } else { 0.0 };
    let mut world = World::new(true, gorge).with_block([8.0, 0.0, -2.0], [22.0, 0.2, 2.0]);
    compute(&world, 0);
    let mut glider = Glider::default();
    let mut feet = Vec3::ZERO;
    for _ in 0..600 {
        feet = glider.glide(&mut world.blocks, &world.land, &WALKER, feet, Vec3::X * 0.05);
        assert!(feet.y >= 0.0, "{feet}");
    }
    assert!(feet.x > 29.0 && feet.y == 0.0);
}

/// Glides on coarse ground, and lands.
fn land(world: &mut World, x: f32, z: f32) -> Vec3 {
    compute(world, 3);
    let mut glider = Glider::default();
    let feet = glider.glide(&mut world.blocks, &world.land, &WALKER, Vec3::new(x, -99.0, z), Vec3::ZERO);
    while !glider.prepare_landing(&world.land, feet) {
        std::thread::yield_now();
    }
    glider.land(&mut world.blocks, &world.land, &WALKER, feet)
}

#[test]
fn a_landing_is_on_the_true_surface_and_beside_a_tree() {
    let mut world = World::new(true, rippled).with_block([3.5, 0.0, -0.5], [4.5, 8.0, 0.5]);
    let in_the_open = land(&mut world, 12.0, 0.0);
    assert!(in_the_open.abs_diff_eq(world.on(12.0, 0.0), 0.1), "{in_the_open}");
    let by_the_tree = land(&mut world, 4.0, 0.0);
    assert!(world.blocks.has_room(by_the_tree) && by_the_tree.distance(world.on(4.0, 0.0)) < 2.0);
    assert!(by_the_tree.abs_diff_eq(world.on(by_the_tree.x, by_the_tree.z), 0.1));
}

#[test]
fn a_landing_avoids_a_cliff_and_the_top_of_a_pillar() {
    let pillar = |place: Vec2| (3.0 * (7.0 - (place - 4.0).length())).clamp(0.0, 9.0);
    for x in [4.0, 9.5] {
        let feet = land(&mut World::new(true, pillar), x, 4.0);
        assert!(
            feet.y < 0.1 && (7.5..11.0).contains(&Vec2::new(feet.x, feet.z).distance(Vec2::splat(4.0))),
            "{feet}"
        );
    }
}

#[test]
fn a_flyer_that_lands_is_above_the_ground() {
    let mut world = World::new(true, |_| 5.0);
    let feet = Glider::default().land(&mut world.blocks, &world.land, &FLYER, Vec3::Y * 2.0);
    assert!(feet.y > 5.0 && feet.y < 6.0);
}

#[test]
fn a_ray_meets_ground_that_has_no_collider() {
    let world = World::new(true, |place| place.x / 2.0);
    compute(&world, 3);
    let cast = |from, to| Glider::default().cast_ray(&world.land, from, to).map(|hit| hit.position);
    assert!(
        cast(Vec3::new(6.0, 9.0, 0.0), Vec3::new(6.0, 0.0, 0.0))
            .unwrap()
            .abs_diff_eq(world.on(6.0, 0.0), 1e-3)
    );
    assert!(cast(Vec3::Y * 2.0, Vec3::new(9.0, 2.0, 0.0)).unwrap().abs_diff_eq(world.on(4.0, 0.0), 1e-3));
    assert_eq!(cast(Vec3::Y * 2.0, Vec3::new(-9.0, 2.0, 0.0)), None);
}
