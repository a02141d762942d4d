use std::sync::Arc;

use glam::{DAffine2, DVec2, USizeVec2};
use karst_base::Progress;
use karst_terrain::{Landscape, Overlay, Stamp, StampPose, StampSettings, StampShape};

use crate::{described, endless, fingerprint};

const SHAPES: [StampShape; 7] = [
    StampShape::Mountain,
    StampShape::Ridge,
    StampShape::Mesa,
    StampShape::Crater,
    StampShape::Basin,
    StampShape::RoundPad,
    StampShape::SquarePad,
];

fn stamped(land: &Landscape, shapes: impl Iterator<Item = (StampShape, DVec2)>) -> Landscape {
    let stamp = |(shape, cell)| {
        let pose = StampPose { to_cells: DAffine2::from_translation(cell), level: 2.0, height_scale: 1.0 };
        Arc::new(
            Stamp::new(StampSettings { shape, variant: 3, ..StampSettings::default() }, pose, None).unwrap(),
        )
    };
    land.with_overlay(Overlay { stamps: shapes.map(stamp).collect(), ..Overlay::default() })
}

fn heights(land: &Landscape) -> Vec<f32> {
    let first = land.centre().as_i64vec2() - 64;
    land.heights(0, first, USizeVec2::splat(129), &Progress::default()).unwrap().values
}

#[test]
fn each_shape_keeps_its_heights_and_ends_at_its_rim() {
    let flat = endless(&described("amplitude: 0", ""));
    let prints = SHAPES.map(|shape| {
        let heights = heights(&stamped(&flat, [(shape, DVec2::ZERO)].into_iter()));
        assert!(heights[..5 * 129].iter().all(|&height| height == 0.0));
        let reach = heights.iter().fold(0.0_f32, |reach, height| reach.max(height.abs()));
        assert!(
            if shape.is_pad() { reach == 2.0 } else { (28.0..=32.5).contains(&reach) },
            "{shape:?} {reach}"
        );
        fingerprint(&heights)
    });
    assert_eq!(
        prints,
        [
            111715723422637544,
            5091219638249533188,
            15781252049292941637,
            17850295208580041303,
            5600020605235003414,
            3413267783960216090,
            13623673404209181887
        ]
    );
}

#[test]
fn a_question_about_one_point_agrees_with_the_mesh_and_a_move_changes_two_rectangles() {
    let land = endless(&described("", ""));
    let place = |index: usize| {
        (SHAPES[index % 7], DVec2::new((index % 20) as f64, (index / 20) as f64) * 45.0 - 400.0)
    };
    let before = stamped(&land, (0..400).map(place));
    for (index, height) in heights(&before).into_iter().enumerate().step_by(37) {
        let point = DVec2::new((index % 129) as f64, (index / 129) as f64) - 64.0;
        assert_eq!(before.surface_at(point).unwrap().position.y as f32, height);
    }
    let after = stamped(&land, (0..400).map(|index| place(if index == 77 { 78 } else { index })));
    assert_eq!(after.change_since(&before).unwrap().rectangles.len(), 2);
}
