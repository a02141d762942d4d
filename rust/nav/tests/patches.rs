//! Patching what terrains and scatters have given a grid.

mod common;

use common::{at, route, solids};
use glam::{DAffine3, DVec3, IVec2, IVec3, UVec2, Vec3, Vec3Swizzles};
use karst_base::Progress;
use karst_nav::{
    BakeSettings, Collider, DynamicVolume, GeometryPatch, JumpSettings, LocalChange, NavVolume, PatchError,
    PathStatus, ProviderId, SavedBake, SceneColliders, Shape, StaticGeometry, TrackedScene, WalkSettings,
    WorldBox,
};
use proptest::prelude::*;

const HALF: i32 = 40;
const TERRAIN: ProviderId = ProviderId(1);
const FOREST: ProviderId = ProviderId(2);

#[derive(Clone, Copy, Debug)]
enum Edit {
    Raise(f32),
    Hole,
    Fill,
    Fell,
}

/// Positions are in metres from the middle, and samples are a metre apart.
struct World {
    heights: Vec<f32>,
    holes: Vec<IVec2>,
    trees: Vec<IVec2>,
}

fn square(center: IVec2, radius: i32) -> impl Iterator<Item = IVec2> {
    (-radius..=radius).flat_map(move |z| (-radius..=radius).map(move |x| center + IVec2::new(x, z)))
}

fn column(center: IVec2, radius: i32) -> WorldBox {
    [(-radius, -500.0), (radius, 500.0)].map(|(offset, y)| (center + offset).as_dvec2().extend(y).xzy())
}

impl World {
    fn new() -> Self {
        Self {
            heights: square(IVec2::ZERO, HALF).map(|at| (at.x as f32 * 0.2).sin() * 2.0).collect(),
            holes: Vec::new(),
            trees: square(IVec2::ZERO, 6).map(|at| at * 6 + at.y % 2).collect(),
        }
    }

    fn index(at: IVec2) -> usize {
        ((at.y + HALF) * (2 * HALF + 1) + at.x + HALF) as usize
    }

    fn ground(&self, center: IVec2, radius: i32) -> Collider {
        let holes = self.holes.iter().map(|hole| hole - center + radius);
        let shape = Shape::HoledHeightMap {
            width: 2 * radius as usize + 1,
            heights: square(center, radius).map(|at| self.heights[Self::index(at)]).collect(),
            holes: holes.filter_map(|hole| UVec2::try_from(hole).ok()).collect(),
        };
        (shape, at(center.x.into(), 0.0, center.y.into()))
    }

    fn forest(&self, center: IVec2, radius: i32) -> Vec<Collider> {
        let near = self.trees.iter().filter(|&tree| (tree - center).abs().max_element() <= radius);
        let place =
            |tree: IVec2| at(tree.x.into(), f64::from(self.heights[Self::index(tree)]) + 2.0, tree.y.into());
        near.map(|&tree| (Shape::Cylinder { radius: 0.4, height: 5.0 }, place(tree))).collect()
    }

    fn geometry(&self) -> StaticGeometry {
        let provided =
            vec![(TERRAIN, vec![self.ground(IVec2::ZERO, HALF)]), (FOREST, self.forest(IVec2::ZERO, HALF))];
        StaticGeometry { fixed: Vec::new(), provided }
    }

    fn bake(&self, settings: &BakeSettings) -> NavVolume {
        let colliders = SceneColliders { static_colliders: self.geometry(), obstacles: Vec::new() };
        let mut volume = NavVolume::bake(settings, colliders, &Progress::default()).unwrap();
        let jumps = JumpSettings { max_drop: 6.0, max_jump_height: 1.5, max_jump_distance: 3.0 };
        volume.find_jumps(jumps, &Progress::default()).unwrap();
        volume
    }

    fn edit(&mut self, center: IVec2, radius: i32, edit: Edit) -> LocalChange {
        let is_outside = |at: &IVec2| (at - center).abs().max_element() > radius;
        match edit {
            Edit::Raise(height) => {
                square(center, radius).for_each(|at| self.heights[Self::index(at)] += height)
            }
            Edit::Hole | Edit::Fill => self.holes.retain(is_outside),
            Edit::Fell => self.trees.retain(is_outside),
        }
        if matches!(edit, Edit::Hole) {
            self.holes.extend(square(center, radius));
        }
        let trees = GeometryPatch::Instances {
            region: column(center, radius + 2),
            colliders: self.forest(center, radius + 4),
        };
        let patches =
            vec![(TERRAIN, GeometryPatch::Heights(self.ground(center, radius + 2))), (FOREST, trees)];
        LocalChange { patches, ..LocalChange::default() }
    }
}

fn settings(walks: bool, transform: DAffine3) -> BakeSettings {
    let walking = walks.then_some(WalkSettings { height: 1.8, step_height: 0.6, max_slope: 45.0 });
    BakeSettings { size: Vec3::new(45.0, 30.0, 38.0), transform, walking, ..BakeSettings::default() }
}

fn edits() -> impl Strategy<Value = Edit> {
    prop_oneof![2 => (-7.0..7.0_f32).prop_map(Edit::Raise), 1 => Just(Edit::Hole), 1 => Just(Edit::Fill), 1 => Just(Edit::Fell)]
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(32))]

    #[test]
    fn cells_and_jumps_equal_those_of_a_fresh_bake(
        edits in prop::collection::vec(([-26..26, -26..26], 0..7, edits()), 1..12),
        yaw in prop::sample::select(&[0.0, 0.7][..]),
        tilt in prop::sample::select(&[0.0, 0.0, 0.2][..]),
        walks: bool,
    ) {
        let settings = settings(walks, at(0.3, 2.0, -1.0) * DAffine3::from_rotation_y(yaw) * DAffine3::from_rotation_x(tilt));
        let mut world = World::new();
        let mut volume = world.bake(&settings);
        for (center, radius, edit) in edits {
            volume.patch(world.edit(center.into(), radius, edit)).unwrap();
        }
        let fresh = world.bake(&settings);
        prop_assert!(solids(&volume) == solids(&fresh));
        prop_assert!(volume.all_links() == fresh.all_links());
    }
}

#[test]
fn only_what_differs_is_baked_and_a_snapshot_keeps_its_colliders() {
    let settings = settings(false, DAffine3::IDENTITY);
    let mut world = World::new();
    let mut volume = world.bake(&settings);
    let mut snapshot = volume.clone();
    assert_eq!(volume.patch(world.edit(IVec2::ZERO, 20, Edit::Fill)), Ok(None));
    world.trees.retain(|&tree| tree != IVec2::new(6, 0));
    let [low, high] = volume.patch(world.edit(IVec2::ZERO, 20, Edit::Fill)).unwrap().unwrap();
    assert!((high - low).max_element() <= 16.0, "{low} to {high}");

    volume.patch(world.edit(IVec2::ZERO, 5, Edit::Raise(4.0))).unwrap();
    snapshot.patch(LocalChange { regions: vec![column(IVec2::ZERO, 99)], ..LocalChange::default() }).unwrap();
    assert!(solids(&snapshot) == solids(&World::new().bake(&settings)));
}

#[test]
fn walkers_go_around_a_hole_and_flyers_enter_it() {
    let mut world = World::new();
    world.trees.clear();
    let [mut flying, mut walking] =
        [false, true].map(|walks| world.bake(&settings(walks, DAffine3::IDENTITY)));
    let saved =
        SavedBake::bake(&settings(true, DAffine3::IDENTITY), world.geometry(), &Progress::default()).unwrap();
    assert!(saved.matches(&settings(true, DAffine3::IDENTITY), world.geometry().colliders()));
    let dive = |volume: &NavVolume| route(volume, [0.0, 9.0, 0.0], [0.5, -12.0, 0.5]).status;
    let crosses = |volume: &NavVolume| {
        let route = route(volume, [0.0, 0.0, -12.0], [0.0, 0.0, 12.0]);
        assert_eq!(route.status, PathStatus::Found);
        route
            .cells
            .iter()
            .any(|&cell| (volume.frame().cell_to_world(cell).xz() - 0.5).abs().max_element() < 4.4)
    };
    assert!(crosses(&walking) && dive(&flying) != PathStatus::Found);
    for volume in [&mut flying, &mut walking] {
        volume.patch(world.edit(IVec2::ZERO, 4, Edit::Hole)).unwrap();
    }
    assert!(!crosses(&walking) && dive(&flying) == PathStatus::Found);
    assert!(flying.cells().is_solid(flying.frame().world_to_cell(DVec3::new(7.0, -12.0, 0.0))));
    assert!(!saved.matches(&settings(true, DAffine3::IDENTITY), world.geometry().colliders()));
}

#[test]
fn a_patch_for_other_colliders_is_refused() {
    let world = World::new();
    let mut volume = world.bake(&settings(false, DAffine3::IDENTITY));
    let (shape, _) = world.ground(IVec2::ZERO, 3);
    for (id, transform) in [
        (TERRAIN, at(0.5, 0.0, 0.0)),
        (TERRAIN, at(0.0, 1.0, 0.0)),
        (TERRAIN, DAffine3::from_rotation_y(0.1)),
        (FOREST, DAffine3::IDENTITY),
        (ProviderId(9), DAffine3::IDENTITY),
    ] {
        let patches = vec![(id, GeometryPatch::Heights((shape.clone(), transform)))];
        assert_eq!(
            volume.patch(LocalChange { patches, ..LocalChange::default() }),
            Err(PatchError::DoesNotFit)
        );
    }
}

#[test]
fn a_scroll_goes_on_through_changes_and_hands_them_back_where_they_now_are() {
    let world = World::new();
    let mut cells = DynamicVolume::default();
    cells.replace(world.bake(&settings(false, DAffine3::IDENTITY)), TrackedScene::default());
    let step = cells.scroll_step_toward(DVec3::X * 17.0).unwrap();
    assert_eq!(step.cells(), IVec3::X * 16);
    let geometry = world.geometry();
    cells.start_scroll(step, false, |_| Ok(geometry));
    let [behind, ahead] = [-20, 32].map(|x| (TERRAIN, column(IVec2::X * x, 3)));
    assert_eq!(cells.changes_to_patch(vec![behind, ahead, behind, ahead]), [behind]);
    assert_eq!(std::iter::repeat_with(|| cells.poll_scroll()).flatten().next(), Some(Ok(step)));
    // The origin has shifted by 100 m meanwhile.
    cells.move_to(at(-84.0, 0.0, 0.0)).unwrap();
    assert_eq!(cells.take_missed_changes(), [(TERRAIN, column(IVec2::X * -68, 3))]);
}
