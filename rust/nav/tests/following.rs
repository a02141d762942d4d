mod common;

use common::{at, bake_with, block, solids};
use glam::{DAffine3, DVec3, IVec3, Vec3};
use karst_base::Progress;
use karst_nav::{BakeSettings, Collider, ObstacleId, Shape, WalkSettings};
use proptest::prelude::*;

fn scene() -> Vec<Collider> {
    let height =
        |index: i32| ((index % 201) as f32 * 0.21).sin() * 3.0 + ((index / 201) as f32 * 0.13).cos() * 4.0;
    let ground = Shape::HeightMap { width: 201, heights: (0..201 * 201).map(height).collect() };
    vec![(ground, DAffine3::IDENTITY), block([3.0, 9.0, 70.0], at(9.3, 4.0, 0.0))]
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(30))]

    #[test]
    fn a_box_that_has_moved_has_the_cells_of_one_that_was_baked_there(
        moves in prop::collection::vec([-4..=4, -1..=1, -2..=2], 1..4),
        size in [9..40_u8, 9..33, 9..40],
        walks: bool,
    ) {
        let walking = walks.then_some(WalkSettings { height: 1.8, step_height: 0.6, max_slope: 45.0 });
        let mut settings = BakeSettings { size: size.map(f32::from).into(), walking, ..BakeSettings::default() };
        let mut volume = bake_with(&settings, scene());
        volume.set_obstacle(ObstacleId(1), vec![block([4.0; 3], at(-2.0, 5.0, 1.0))]).unwrap();
        for blocks in moves.into_iter().map(IVec3::from) {
            volume = volume.scrolled(blocks, scene(), &Progress::default()).unwrap();
            settings.transform.translation += blocks.as_dvec3() * 8.0;
        }
        prop_assert_eq!(solids(&volume), solids(&bake_with(&settings, scene())));
    }
}

#[test]
fn only_what_comes_in_is_baked_and_edits_stay_where_they_are() {
    let settings = BakeSettings { size: Vec3::new(64.0, 32.0, 64.0), ..BakeSettings::default() };
    let mut volume = bake_with(&settings, Vec::new());
    volume.set_solid(IVec3::new(20, 3, 4), true);
    volume.weights_mut().set_cell(IVec3::new(21, 3, 4), 7.0).unwrap();
    let (blocks, metres) = volume.frame().scroll_toward(DVec3::new(15.0, 4.0, -9.0));
    assert_eq!((blocks, metres), (IVec3::new(2, 0, 0), DVec3::new(16.0, 0.0, 0.0)));
    let everywhere = vec![block([500.0; 3], DAffine3::IDENTITY)];
    let moved = volume.scrolled(blocks, everywhere, &Progress::default()).unwrap();
    let kept: Vec<_> = solids(&moved).into_iter().filter(|cell| cell.x < 48).collect();
    assert!(kept == [IVec3::new(4, 3, 4)] && moved.cells().is_solid(IVec3::new(48, 9, 9)));
    assert_eq!(moved.weights().get(IVec3::new(5, 3, 4)), 7.0);
}
