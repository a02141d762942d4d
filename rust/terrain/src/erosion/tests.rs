use glam::USizeVec2;
use karst_base::{Progress, mix};

use super::breach::breach;
use super::flow::{Flow, NEARNESS, offsets};
use super::processes::{Cutting, cut, deposit, slump};
use crate::Raster;
use crate::raster::Workers;

const SIZE: USizeVec2 = USizeVec2::new(90, 70);

/// Runs a test on bumpy, sloping land and its flow.
fn on_bumps(test: impl FnOnce(Raster, Flow, Workers)) {
    let workers = Workers { threads: 1, progress: &Progress::default() };
    let bumps =
        workers.cells(SIZE, |x, z| (mix((z * 999 + x) as u64) % 1000) as f32 / 50.0 + x as f32).unwrap();
    let heights = bumps.blurred(1.0, workers).unwrap();
    let mut flow = Flow::default();
    flow.route(&heights, workers).unwrap();
    test(heights, flow, workers);
}

fn inner_cells() -> impl Iterator<Item = usize> {
    (1..SIZE.y - 1).flat_map(|z| (1..SIZE.x - 1).map(move |x| z * SIZE.x + x))
}

#[test]
fn water_goes_to_all_lower_neighbours_by_slope_to_the_power_1_3_and_none_is_lost() {
    on_bumps(|heights, flow, _| {
        for cell in inner_cells() {
            let neighbours = offsets(SIZE.x).map(|offset| cell.wrapping_add_signed(offset));
            let weight = |direction: usize| {
                ((heights.values[cell] - heights.values[neighbours[direction]]) * NEARNESS[direction])
                    .max(0.0)
                    .powf(1.3)
            };
            let total = (0..8).map(weight).sum::<f32>();
            let mut count = 0;
            flow.receivers(cell, |receiver, share| {
                let direction = neighbours.iter().position(|&other| other == receiver).unwrap();
                assert!((share - weight(direction) / total).abs() < 0.02);
                count += 1;
            });
            assert_eq!(count, (0..8).filter(|&direction| weight(direction) > 0.0).count());
        }
        let ends = (0..heights.values.len()).filter(|&cell| flow.steepest(cell).is_none());
        assert!(
            (ends.map(|cell| flow.drainage[cell]).sum::<f32>() - heights.values.len() as f32).abs() < 0.5
        );
    });
}

#[test]
fn a_cut_is_clamped_and_stays_above_the_receiver() {
    on_bumps(|heights, flow, workers| {
        let mut after = heights.clone();
        let cutting = Cutting { typical_drop: 2.0, rate: 50.0, limit: 1.5 };
        cut(&mut after, &flow, &Raster::filled(SIZE, 0.5), cutting, workers).unwrap();
        let (least, most) = heights.zip(&after, |before, after| before - after).range();
        assert!(least == 0.0 && (most - 1.5).abs() < 1e-4, "{least} {most}");
        for (cell, (receiver, _)) in inner_cells().filter_map(|cell| Some((cell, flow.steepest(cell)?))) {
            assert!(after.values[cell] > after.values[receiver]);
        }
    });
}

#[test]
fn slumping_keeps_all_material_and_ends_at_the_talus_angle() {
    on_bumps(|heights, _, workers| {
        let mass = |heights: &Raster| heights.values.iter().map(|&height| f64::from(height)).sum::<f64>();
        let steepest = |heights: &Raster| {
            inner_cells()
                .map(|cell| (heights.values[cell] - heights.values[cell + 1]).abs())
                .fold(0.0, f32::max)
        };
        let talus = Raster::filled(SIZE, 2.0);
        let after = (0..200).fold(heights.clone(), |heights, _| slump(&heights, &talus, workers).unwrap());
        assert!((mass(&after) - mass(&heights)).abs() < 1e-6 * mass(&heights));
        assert!(steepest(&heights) > 5.0 && (steepest(&after) - 2.0).abs() < 0.01);
    });
}

#[test]
fn silt_settles_where_a_slope_meets_a_plain() {
    on_bumps(|_, mut flow, workers| {
        let before = workers.cells(SIZE, |x, _| (x as f32 - 45.0).max(0.0) + 0.01 * x as f32).unwrap();
        let mut after = before.clone();
        flow.route(&before, workers).unwrap();
        deposit(&mut after, &flow, 1.0, 0.5, workers).unwrap();
        let silt = after.zip(&before, |after, before| after - before);
        assert!(silt.at(45, 35) > 0.1 && silt.at(70, 35) == 0.0 && silt.range().0 == 0.0);
    });
}

#[test]
fn after_breaching_every_cell_has_a_lower_neighbour_and_none_has_risen() {
    on_bumps(|heights, mut flow, workers| {
        assert!(inner_cells().any(|cell| flow.steepest(cell).is_none()));
        let after = breach(heights.clone(), &[4.0, 1.0], 1e-3, workers).unwrap();
        flow.route(&after, workers).unwrap();
        assert!(inner_cells().all(|cell| flow.steepest(cell).is_some()));
        assert_eq!(after.zip(&heights, |after, before| after - before).range().1, 0.0);
    });
}
