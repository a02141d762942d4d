//! The bookkeeping of a volume that changes: tracked obstacles, edits during a bake, and following a target.

mod common;

use std::sync::mpsc::{Sender, channel};

use common::{at, bake_with, block, solids};
use glam::{DAffine3, DVec3, IVec3, Vec3};
use karst_nav::{
    BakeSettings, CellEdit, Collider, CostVolume, DynamicVolume, EditError, NavVolume, ObstacleId,
    ScrollStep, TrackedScene, WorldBox,
};

fn empty_volume(side: f32) -> NavVolume {
    bake_with(&BakeSettings { size: Vec3::new(side, 16.0, side), ..BakeSettings::default() }, Vec::new())
}

fn baked() -> DynamicVolume {
    let mut cells = DynamicVolume::default();
    cells.replace(empty_volume(64.0), TrackedScene::new(DAffine3::IDENTITY, &[]));
    cells.move_to(DAffine3::IDENTITY).unwrap();
    cells
}

fn crate_at(x: f64) -> Vec<(ObstacleId, Vec<Collider>)> {
    vec![(ObstacleId(1), vec![block([2.0; 3], at(x, 0.0, 0.0))])]
}

fn is_solid_at(cells: &DynamicVolume, x: f64) -> bool {
    let volume = cells.volume().unwrap();
    volume.cells().is_solid(volume.frame().world_to_cell(DVec3::X * x))
}

fn column_at(x: f64) -> WorldBox {
    [DVec3::new(x - 1.0, f64::NEG_INFINITY, -1.0), DVec3::new(x + 1.0, f64::INFINITY, 1.0)]
}

/// Starts a scroll that cannot finish before the returned sender is dropped.
fn start_scroll(cells: &mut DynamicVolume) -> (ScrollStep, Sender<()>) {
    let step = cells.scroll_step_toward(DVec3::X * 17.0).unwrap();
    let (release, gate) = channel();
    cells.start_scroll(step, false, move |_| {
        let _ = gate.recv();
        Ok(Vec::new().into())
    });
    (step, release)
}

#[test]
fn an_obstacle_is_baked_again_only_when_it_changes() {
    let mut cells = baked();
    cells.sync_scene(crate_at(-20.0), Vec::new());
    assert!(is_solid_at(&cells, -20.0) && cells.take_changed_box().is_some());

    let revision = cells.revision();
    cells.sync_scene(crate_at(-20.0), Vec::new());
    assert_eq!((cells.revision(), cells.take_changed_box()), (revision, None));

    cells.sync_scene(crate_at(10.0), Vec::new());
    let [low, high] = cells.take_changed_box().unwrap();
    assert!(low.x < -21.0 && high.x > 11.0 && !is_solid_at(&cells, -20.0) && is_solid_at(&cells, 10.0));

    cells.sync_scene(Vec::new(), Vec::new());
    assert_eq!(solids(cells.volume().unwrap()), []);
}

#[test]
fn obstacles_and_cost_volumes_stay_in_the_world_when_the_grid_moves() {
    let mut cells = baked();
    let swamp = CostVolume { transform: at(5.0, 0.0, 0.0), weight: 4.0, ..CostVolume::default() };
    for x in [0.0, 12.0] {
        cells.move_to(at(x, 0.0, 0.0)).unwrap();
        cells.sync_scene(crate_at(0.0), vec![swamp]);
        let volume = cells.volume().unwrap();
        assert_eq!(volume.weights().get(volume.frame().world_to_cell(DVec3::X * 5.0)), 4.0);
        assert!(is_solid_at(&cells, 0.0) && !is_solid_at(&cells, 12.0));
    }
}

#[test]
fn edits_made_during_a_bake_are_replayed_in_its_result() {
    let mut cells = DynamicVolume::default();
    let solid = CellEdit::Solid(true);
    assert_eq!(cells.edit(IVec3::ZERO, solid, false), Err(EditError::NotBaked));
    cells.replace(empty_volume(64.0), TrackedScene::default());
    cells.edit(IVec3::ONE, solid, false).unwrap();
    let far = IVec3::new(50, 2, 3);
    for cell in [IVec3::splat(2), far] {
        cells.edit(cell, solid, true).unwrap();
    }
    let errors = cells.replace(empty_volume(32.0), TrackedScene::default());
    assert_eq!(errors, [EditError::Outside(far)]);
    assert_eq!(errors[0].to_string(), "cell (50, 2, 3) is outside the grid");
    assert_eq!(solids(cells.volume().unwrap()), [IVec3::splat(2)]);
}

#[test]
fn the_box_follows_a_far_target_and_keeps_the_edits_made_meanwhile() {
    let mut cells = baked();
    assert_eq!(cells.scroll_step_toward(DVec3::X * 9.0), None);
    let (step, release) = start_scroll(&mut cells);
    assert_eq!((step.cells(), step.offset), (IVec3::X * 16, DVec3::X * 16.0));
    for x in [3, 20] {
        cells.edit(IVec3::new(x, 1, 1), CellEdit::Solid(true), false).unwrap();
    }
    assert_eq!(cells.poll_scroll(), None);
    drop(release);
    assert_eq!(std::iter::repeat_with(|| cells.poll_scroll()).flatten().next(), Some(Ok(step)));
    assert_eq!(solids(cells.volume().unwrap()), [IVec3::new(4, 1, 1)]);
    assert!(!cells.is_scrolling());
}

#[test]
fn a_change_cancels_a_scroll_only_if_it_reaches_the_box_or_its_destination() {
    let mut cells = baked();
    let _gate = start_scroll(&mut cells);
    assert!(cells.regions_to_rebake(vec![column_at(100.0)]).is_empty() && cells.is_scrolling());
    assert!(cells.regions_to_rebake(vec![column_at(42.0)]).is_empty() && !cells.is_scrolling());

    let _gate = start_scroll(&mut cells);
    let regions = cells.regions_to_rebake(vec![column_at(-100.0), column_at(-28.0)]);
    assert_eq!(regions, [column_at(-28.0)]);
    cells.rebake_regions(&regions, Vec::new()).unwrap();
    assert!(!cells.is_scrolling());
}

#[test]
fn a_worker_moves_obstacles_and_what_happens_meanwhile_is_kept() {
    let mut cells = baked();
    cells.sync_scene(crate_at(-20.0), Vec::new());
    cells.start_obstacle_update(crate_at(10.0), false);
    cells.edit(IVec3::ZERO, CellEdit::Solid(true), false).unwrap();
    cells.move_to(at(100.0, 0.0, 0.0)).unwrap();
    assert!(is_solid_at(&cells, 80.0) && !is_solid_at(&cells, 110.0));
    cells.finish_update();
    assert!(!is_solid_at(&cells, 80.0) && is_solid_at(&cells, 110.0));
    assert!(cells.volume().unwrap().cells().is_solid(IVec3::ZERO));
    assert!(!cells.poll_update().has_rebaked);
}

#[test]
fn a_rebake_on_a_worker_gets_the_obstacles_that_moved_meanwhile() {
    let mut cells = baked();
    cells.sync_scene(crate_at(-20.0), Vec::new());
    cells.start_rebake(vec![column_at(0.0)], false, |_| Ok(vec![block([1.0; 3], at(0.0, 0.0, 0.0))].into()));
    cells.sync_scene(crate_at(10.0), Vec::new());
    assert!(cells.is_rebaking() && !is_solid_at(&cells, 0.0));
    cells.finish_update();
    assert_eq!([-20.0, 0.0, 10.0].map(|x| is_solid_at(&cells, x)), [false, true, true]);
    assert!(cells.poll_update().has_rebaked);
}
