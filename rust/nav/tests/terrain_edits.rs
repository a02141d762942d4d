//! Rebaking the regions that a terrain reports, which are small on the ground and infinitely tall.

mod common;

use common::{at, bake_with, block, solids};
use glam::{DAffine3, DVec2, DVec3, IVec2, Vec3};
use karst_nav::{BakeSettings, Collider, Shape, WalkSettings, WorldBox};
use proptest::prelude::*;

const SIDE: i32 = 161;

struct Land(Vec<f32>);

impl Land {
    fn new() -> Self {
        Self((0..SIDE * SIDE).map(|index| ((index % SIDE) as f32 * 0.2).sin() * 2.0).collect())
    }

    fn colliders(&self) -> Vec<Collider> {
        vec![(Shape::HeightMap { width: SIDE as usize, heights: self.0.clone() }, DAffine3::IDENTITY)]
    }

    /// Raises the samples within `radius` of `center`, and returns the column over the quads that they touch.
    fn raise(&mut self, center: IVec2, radius: i32, height: f32) -> WorldBox {
        for (index, sample) in (0..).zip(&mut self.0) {
            let position = IVec2::new(index % SIDE, index / SIDE) - SIDE / 2;
            if (position - center).abs().max_element() <= radius {
                *sample += height;
            }
        }
        column(center.as_dvec2(), f64::from(radius + 1))
    }
}

fn column(center: DVec2, half_side: f64) -> WorldBox {
    let corner = |offset: f64, y| DVec3::new(center.x + offset, y, center.y + offset);
    [corner(-half_side, f64::NEG_INFINITY), corner(half_side, f64::INFINITY)]
}

fn settings(walks: bool, size: Vec3, transform: DAffine3) -> BakeSettings {
    let walking = walks.then_some(WalkSettings { height: 1.8, step_height: 0.6, max_slope: 45.0 });
    BakeSettings { size, transform, walking, ..BakeSettings::default() }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(24))]

    #[test]
    fn the_cells_equal_those_of_a_full_bake(
        edits in prop::collection::vec(([-30..30, -30..30], 0..6, -9.0..14.0_f32), 1..5),
        yaw in prop::sample::select(&[0.0, 0.7][..]),
        tilt in prop::sample::select(&[0.0, 0.0, 0.2][..]),
        height in prop::sample::select(&[26.0, 110.0][..]),
        walks: bool,
    ) {
        let transform = at(0.3, 2.0, -1.0) * DAffine3::from_rotation_y(yaw) * DAffine3::from_rotation_x(tilt);
        let settings = settings(walks, Vec3::new(45.0, height, 38.0), transform);
        let mut land = Land::new();
        let mut volume = bake_with(&settings, land.colliders());
        let mut regions: Vec<WorldBox> =
            edits.into_iter().map(|(center, radius, height)| land.raise(center.into(), radius, height)).collect();
        regions.retain(|&region| volume.is_affected_by(region));
        volume.rebake_regions(&regions, land.colliders()).unwrap();
        prop_assert!(solids(&volume) == solids(&bake_with(&settings, land.colliders())));
    }
}

#[test]
fn only_the_cells_near_a_region_are_baked_and_reported_however_tall_the_grid_is() {
    for (walks, yaw) in [(false, 0.0), (false, 0.7), (true, 0.0), (true, 0.7)] {
        let settings = settings(walks, Vec3::new(96.0, 250.0, 96.0), DAffine3::from_rotation_y(yaw));
        let mut volume = bake_with(&settings, Vec::new());
        let before = volume.clone();
        // The slab is everywhere, so every column that is baked again changes.
        let slab = block([500.0, 2.0, 500.0], DAffine3::IDENTITY);
        let center = DVec2::new(10.0, -7.0);
        let [low, high] = volume.rebake_regions(&[column(center, 3.0)], vec![slab]).unwrap().unwrap();
        assert!(high.x - low.x <= 34.0 && high.z - low.z <= 34.0, "{low} to {high}");
        assert!(low.is_finite() && high.is_finite());

        let cells = common::cells_of(volume.cells().size());
        let changed: Vec<_> =
            cells.filter(|&cell| volume.cells().is_solid(cell) != before.cells().is_solid(cell)).collect();
        assert!(!changed.is_empty());
        for position in changed.into_iter().map(|cell| volume.frame().cell_to_world(cell)) {
            assert_eq!(position.clamp(low, high), position);
        }
    }
}

#[test]
fn a_region_outside_the_grid_affects_nothing() {
    for (walks, yaw) in [(false, 0.0), (false, 0.7), (true, 0.0), (true, 0.7)] {
        let mut volume =
            bake_with(&settings(walks, Vec3::splat(32.0), DAffine3::from_rotation_y(yaw)), Vec::new());
        let outside = column(DVec2::new(40.0, 0.0), 5.0);
        assert!(!volume.is_affected_by(outside) && !volume.is_affected_by([DVec3::NAN; 2]));
        assert!(volume.is_affected_by([DVec3::NEG_INFINITY, DVec3::INFINITY]));
        assert_eq!(volume.rebake_regions(&[outside], Land::new().colliders()), Ok(None));
    }
}

#[test]
fn a_region_just_outside_the_grid_counts_within_the_agent_radius() {
    let volume = bake_with(&settings(false, Vec3::splat(32.0), DAffine3::IDENTITY), Vec::new());
    assert!(volume.is_affected_by(column(DVec2::new(17.3, 0.0), 1.0)));
    assert!(!volume.is_affected_by(column(DVec2::new(17.7, 0.0), 1.0)));
}
