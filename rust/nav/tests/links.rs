mod common;

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use common::{at, bake_with, block, box_of, cells_of};
use glam::{DAffine3, DVec3, IVec3, Vec3};
use karst_base::{Progress, Stream};
use karst_movement::{LinkKind, ObjectId};
use karst_nav::{
    Algorithm, BakeSettings, CostVolume, LinkEndError, NavQuery, NavVolume, Octree, PathStatus, PlacedLink,
    Route, SearchSettings, Searcher, WalkSettings,
};
use proptest::prelude::*;

const WEST: DVec3 = DVec3::new(-8.0, 0.0, 0.0);
const EAST: DVec3 = DVec3::new(8.0, 0.0, 0.0);
const SIZE: IVec3 = IVec3::new(20, 3, 18);

fn link(id: i64, from: DVec3, to: DVec3) -> PlacedLink {
    PlacedLink {
        id: ObjectId(id),
        ends: [from, to],
        is_bidirectional: false,
        layers: 1,
        enter_cost: 0.0,
        travel_cost: 1.0,
    }
}

fn query(volume: &NavVolume, layers: u32) -> NavQuery<'_> {
    volume.query(SearchSettings::default(), 0.0).unwrap().with_layers(layers)
}

fn route(volume: &NavVolume, layers: u32, from: DVec3, to: DVec3) -> Route {
    query(volume, layers).route_points(&mut Searcher::default(), from, to)
}

/// A floor with a wall across it at x = 0. The wall has a doorway at z = 5, or none.
fn rooms(is_walking: bool, has_doorway: bool) -> NavVolume {
    let mut colliders = vec![block([40.0, 1.0, 40.0], at(0.0, -1.5 + f64::from(is_walking), 0.0))];
    colliders.push(block([1.0, 20.0, 20.0], at(0.0, 0.0, -6.0)));
    colliders.push(block([1.0, 20.0, 20.0], at(0.0, 0.0, if has_doorway { 16.0 } else { 14.0 })));
    let walking = is_walking.then_some(WalkSettings { height: 1.8, step_height: 0.3, max_slope: 45.0 });
    let size = Vec3::new(24.0, 8.0, 16.0);
    let settings = BakeSettings {
        size,
        cell_size: 0.25,
        agent_radius: 0.3,
        extra_radii: vec![0.5],
        walking,
        ..BakeSettings::default()
    };
    bake_with(&settings, colliders)
}

fn through_wall() -> PlacedLink {
    link(7, DVec3::new(-1.5, 0.0, 0.0), DVec3::new(1.5, 0.0, 0.0))
}

fn in_doorway(layers: u32) -> CostVolume {
    let transform = at(0.0, 1.0, 5.0) * DAffine3::from_scale(DVec3::new(0.02, 3.0, 1.0));
    CostVolume { transform, layers, is_barrier: true, ..CostVolume::default() }
}

/// Dijkstra's algorithm over cells and links, sharing no code with the planners.
fn least_cost(
    volume: &NavVolume,
    links: &[PlacedLink],
    settings: &SearchSettings,
    ends: [IVec3; 2],
) -> Option<f64> {
    let length = |step: IVec3| {
        let mut sides = step.abs().as_dvec3().to_array();
        sides.sort_by(f64::total_cmp);
        let [short, middle, long] = sides;
        let diagonal = long - middle + (middle - short) * 2f64.sqrt() + short * 3f64.sqrt();
        if settings.diagonal_moves { diagonal } else { short + middle + long }
    };
    let climb = |step: IVec3| settings.climb_cost * f64::from(step.y.max(0));
    let is_free = |cell: &IVec3| !volume.cells().is_solid(*cell);
    let mut settled = HashMap::new();
    let mut open = BinaryHeap::from([Reverse((0_u64, ends[0].to_array()))]);
    while let Some(Reverse((bits, cell))) = open.pop() {
        let cell = IVec3::from(cell);
        if settled.contains_key(&cell) {
            continue;
        }
        let cost = f64::from_bits(bits);
        settled.insert(cell, cost);
        let mut offer =
            |next: IVec3, extra: f64| open.push(Reverse(((cost + extra).to_bits(), next.to_array())));
        for step in cells_of(IVec3::splat(3)).map(|corner| corner - 1) {
            let swept = box_of(cell, step);
            if swept.iter().all(is_free) && (settings.diagonal_moves || step.length_squared() == 1) {
                let weight = swept.iter().map(|&cell| volume.weights().get(cell)).sum::<f64>() / 8.0;
                offer(cell + step, length(step) * weight + climb(step));
            }
        }
        for link in links.iter().filter(|link| link.layers & 1 != 0) {
            let [from, to] = link.ends.map(|end| volume.frame().world_to_cell(end));
            for (from, to) in [(from, to)].into_iter().chain(link.is_bidirectional.then_some((to, from))) {
                if from == cell && is_free(&to) {
                    offer(to, link.enter_cost + link.travel_cost * (length(to - from) + climb(to - from)));
                }
            }
        }
    }
    settled.get(&ends[1]).copied()
}

fn any_cell() -> impl Strategy<Value = IVec3> {
    [0..SIZE.x, 0..SIZE.y, 0..SIZE.z].prop_map(IVec3::from)
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(400))]

    #[test]
    fn every_planner_agrees_with_dijkstra_over_cells_and_links(
        solids in prop::collection::vec(any_cell(), 0..500),
        walls in prop::collection::vec(0..SIZE.x, 0..4),
        weights in prop_oneof![Just(Vec::new()), prop::collection::vec((any_cell(), 0.3..5.0), 60)],
        links in prop_oneof![3 => 0..12_usize, 1 => 100..220_usize].prop_flat_map(|count| prop::collection::vec(
            ([any_cell(), any_cell()], any::<bool>(), 1..4_u32, prop_oneof![Just(0.0), 0.0..6.0], prop_oneof![Just(0.0), Just(1.0), 0.0..2.0]),
            count,
        )),
        ends in [any_cell(), any_cell()],
        diagonal_moves in prop::bool::weighted(0.8),
        climb_cost in prop_oneof![3 => Just(0.0), 1 => 0.0..3.0],
    ) {
        let mut tree = Octree::new(SIZE);
        for cell in cells_of(SIZE).filter(|cell| walls.contains(&cell.x)).chain(solids) {
            tree.set_solid(cell, !ends.contains(&cell));
        }
        let mut volume = NavVolume::from_map(tree, &BakeSettings::default()).unwrap();
        for (cell, weight) in weights {
            volume.weights_mut().set_cell(cell, weight).unwrap();
        }
        let frame = *volume.frame();
        let links: Vec<_> = (0..).zip(links).map(|(id, (ends, is_bidirectional, layers, enter_cost, travel_cost))| {
            let ends = ends.map(|cell| frame.cell_to_world(cell));
            PlacedLink { id: ObjectId(id), ends, is_bidirectional, layers, enter_cost, travel_cost }
        }).collect();
        volume.set_links(&links);
        let [from, to] = ends.map(|cell| frame.cell_to_world(cell));
        let mut searcher = Searcher::default();
        for &algorithm in Algorithm::ALL {
            let settings = SearchSettings { diagonal_moves, climb_cost, ..algorithm.into() };
            let least = least_cost(&volume, &links, &settings, ends);
            let query = volume.query(settings, 0.0).unwrap();
            let found = query.route(&mut searcher, from, to, &Progress::default());
            prop_assert_eq!(query.is_reachable(from, to), least.is_some());
            prop_assert_eq!(found.status, if least.is_some() { PathStatus::Found } else { PathStatus::Unreachable });
            let Some(least) = least else { continue };
            let bound = match algorithm {
                Algorithm::Focal => settings.tuning.focal_bound,
                Algorithm::Octree | Algorithm::Hpa | Algorithm::Pra => 3.0,
                _ => 1.0,
            };
            prop_assert!((least - 2e-3..=least * bound + 2e-3).contains(&found.cost), "{algorithm:?}: {} for {least}", found.cost);
            prop_assert!(query.is_open(&found, 0));
            for taken in &found.links {
                let link = links.iter().find(|link| taken.kind == LinkKind::Placed(link.id)).unwrap();
                let joins = |first: usize| (0..2).all(|end| found.points[taken.start + end].distance(link.ends[end ^ first]) < 1e-6);
                prop_assert!(link.layers & 1 != 0 && (joins(0) || link.is_bidirectional && joins(1)));
            }
        }
    }
}

#[test]
fn a_one_way_link_leads_one_way_for_its_layers_and_each_radius() {
    for is_walking in [false, true] {
        let mut volume = rooms(is_walking, false);
        volume.set_links(&[PlacedLink { layers: 2, ..through_wall() }]);
        let found = route(&volume, 3, WEST, EAST);
        assert_eq!(found.points.len(), 4, "{:?}", found.points);
        assert_eq!((found.links[0].start, found.links[0].kind), (1, LinkKind::Placed(ObjectId(7))));
        assert!(found.points[1].distance(through_wall().ends[0]) < 0.01);
        assert_eq!(route(&volume, 3, EAST, WEST).status, PathStatus::Unreachable);
        assert_eq!(route(&volume, 1, WEST, EAST).status, PathStatus::Unreachable);
        assert!(
            volume.query(SearchSettings::default(), 0.5).unwrap().with_layers(2).is_reachable(WEST, EAST)
        );

        let mut random = Stream::new(1, "test");
        let mut crosses = |from: DVec3| {
            (0..60).any(|_| {
                query(&volume, 2).random_reachable_point(from, 20.0, &mut random).unwrap().x * from.x < 0.0
            })
        };
        assert!(crosses(WEST) && !crosses(EAST));
    }
}

#[test]
fn a_link_is_taken_only_while_it_is_cheaper() {
    let mut volume = rooms(true, true);
    for (enter_cost, count) in [(0.0, 1), (2.0, 1), (6.0, 0)] {
        volume.set_links(&[PlacedLink { enter_cost, ..through_wall() }]);
        assert_eq!(route(&volume, 1, WEST, EAST).links.len(), count, "{enter_cost}");
    }
    let ends = [DVec3::new(-8.0, 0.0, -6.0), DVec3::new(-3.0, 0.0, 6.0)];
    for (travel_cost, count) in [(1.0, 0), (0.1, 1)] {
        volume.set_links(&[PlacedLink { travel_cost, ..link(1, ends[0], ends[1]) }]);
        assert_eq!(route(&volume, 1, ends[0] - DVec3::X, ends[1]).links.len(), count, "{travel_cost}");
    }
}

#[test]
fn a_route_closes_when_its_link_changes_but_not_when_the_world_shifts() {
    let mut volume = rooms(true, false);
    assert!(volume.set_links(&[through_wall()]).is_some());
    let found = route(&volume, 1, WEST, EAST);
    let shift = DVec3::new(1000.1, 0.0, 3.0);
    volume.move_to(DAffine3::from_translation(shift)).unwrap();
    let shifted = PlacedLink {
        ends: through_wall().ends.map(|end| (end + shift).as_vec3().as_dvec3()),
        ..through_wall()
    };
    assert!(volume.set_links(&[shifted]).is_none());
    assert!(query(&volume, 1).is_open(&found, 0) && !query(&volume, 2).is_open(&found, 0));

    let mut scrolled = volume
        .scrolled(IVec3::X, vec![block([40.0, 1.0, 40.0], at(shift.x, -0.5, 0.0))], &Progress::default())
        .unwrap();
    scrolled.set_links(&[shifted]);
    assert!(query(&scrolled, 1).is_open(&found, 0));

    let moved = PlacedLink { ends: shifted.ends.map(|end| end + DVec3::Z), ..shifted };
    for links in [vec![moved], Vec::new()] {
        assert!(volume.set_links(&links).is_some());
        assert!(!query(&volume, 1).is_open(&found, 2) && query(&volume, 1).is_open(&found, 3));
    }
}

#[test]
fn ends_snap_to_their_own_side_and_buried_ones_are_reported() {
    let mut volume = rooms(true, false);
    let close = link(1, DVec3::new(-0.52, -0.2, 0.0), DVec3::new(0.52, 1.0, 0.0));
    volume.set_links(&[
        close,
        link(2, WEST, DVec3::Y),
        link(3, DVec3::X * 50.0, EAST),
        link(4, WEST, EAST.with_y(3.9)),
    ]);
    let errors: Vec<_> = volume.link_errors().map(|(id, error)| (id.0, error)).collect();
    assert_eq!(
        errors,
        [(2, LinkEndError::InSolid(1)), (3, LinkEndError::Outside(0)), (4, LinkEndError::NoRoom(1))]
    );
    assert!(query(&volume, 1).is_reachable(WEST, EAST));

    let crate_id = karst_nav::ObstacleId(1);
    volume.set_obstacle(crate_id, vec![block([3.0, 6.0, 3.0], at(1.5, 0.0, 0.0))]).unwrap();
    assert!(!query(&volume, 1).is_reachable(WEST, EAST));
    volume.set_obstacle(crate_id, Vec::new()).unwrap();
    assert!(query(&volume, 1).is_reachable(WEST, EAST));
}

#[test]
fn a_partial_path_does_not_take_a_link_into_a_dead_end() {
    let mut volume = rooms(true, false);
    let cell = [[3.0, 0.2, 0.0, 1.5], [3.0, 0.2, 0.0, -1.5], [0.2, 3.0, 1.5, 0.0], [0.2, 3.0, -1.5, 0.0]];
    let walls =
        cell.map(|[width, depth, x, z]| block([width as f32, 20.0, depth as f32], at(5.0 + x, 0.0, z)));
    volume.set_obstacle(karst_nav::ObstacleId(1), walls.into()).unwrap();
    let way_round = link(2, DVec3::new(-8.0, 0.0, 7.0), DVec3::new(2.0, 0.0, 7.0));
    volume.set_links(&[link(1, WEST + DVec3::X, DVec3::X * 5.0), way_round]);
    for budget in [5, 20, 100] {
        let settings = SearchSettings { max_expansions: Some(budget), ..Algorithm::AStar.into() };
        let query = volume.query(settings, 0.0).unwrap();
        let found = query.route_points(&mut Searcher::default(), WEST, EAST);
        assert!(query.is_reachable(found.points[found.points.len() - 1], EAST), "{:?}", found.points);
    }
}

#[test]
fn a_thin_barrier_bars_its_layers_alone_as_the_world_changes() {
    for is_walking in [false, true] {
        let mut volume = rooms(is_walking, true);
        let before = route(&volume, 1, WEST, EAST);
        assert!(volume.set_cost_volumes(&[in_doorway(1)]).is_some());
        assert!(volume.set_cost_volumes(&[in_doorway(1)]).is_none());
        let reaches =
            |volume: &NavVolume| [1, 2, 3].map(|layers| query(volume, layers).is_reachable(WEST, EAST));
        assert_eq!(reaches(&volume), [false, true, false]);
        assert!(!query(&volume, 1).is_open(&before, 0) && query(&volume, 2).is_open(&before, 0));

        let place = DVec3::new(-6.0, 0.0, -4.0);
        volume
            .set_obstacle(
                karst_nav::ObstacleId(1),
                vec![block([1.0, 20.0, 1.0], DAffine3::from_translation(place))],
            )
            .unwrap();
        assert!(!query(&volume, 1).has_line_of_sight(place - DVec3::X * 2.0, place + DVec3::X * 2.0));
        volume.set_obstacle(karst_nav::ObstacleId(1), vec![block([0.2; 3], at(1.0, 0.0, 7.0))]).unwrap();
        assert!(query(&volume, 1).has_line_of_sight(place - DVec3::X * 2.0, place + DVec3::X * 2.0));
        assert_eq!(reaches(&volume), [false, true, false]);

        volume.set_links(&[through_wall()]);
        assert_eq!(reaches(&volume), [true; 3]);
        let over_link = CostVolume { transform: at(1.5, 0.0, 0.0), ..in_doorway(1) };
        volume.set_cost_volumes(&[in_doorway(u32::MAX), over_link]);
        assert_eq!(reaches(&volume), [false; 3]);
        volume.set_cost_volumes(&[CostVolume { exempt_layers: 2, ..in_doorway(u32::MAX) }, over_link]);
        assert_eq!(reaches(&volume), [false, true, true]);
    }
}

#[test]
fn a_barrier_does_not_reach_the_storey_above() {
    let mut volume = rooms(true, true);
    volume
        .set_obstacle(karst_nav::ObstacleId(1), vec![block([10.0, 0.1, 16.0], at(-6.0, 2.15, 0.0))])
        .unwrap();
    let transform = at(-6.0, 1.05, 0.0) * DAffine3::from_scale(DVec3::new(0.5, 1.05, 10.0));
    volume.set_cost_volumes(&[CostVolume { transform, ..in_doorway(1) }]);
    let crosses = |y: f64| query(&volume, 1).is_reachable(DVec3::new(-9.0, y, 0.0), DVec3::new(-3.0, y, 0.0));
    assert!(!crosses(0.0) && crosses(2.2));
}

#[test]
fn a_weight_applies_to_its_layers_alone() {
    let mut volume = rooms(true, true);
    volume.set_links(&[PlacedLink { layers: 3, enter_cost: 10.0, ..through_wall() }]);
    for (layers, counts) in [(1, [1, 0]), (2, [0, 1]), (u32::MAX, [1, 1])] {
        let transform = at(0.0, 0.0, 5.0) * DAffine3::from_scale(DVec3::splat(2.0));
        volume.set_cost_volumes(&[CostVolume { transform, weight: 50.0, layers, ..CostVolume::default() }]);
        assert_eq!([1, 2].map(|layers| route(&volume, layers, WEST, EAST).links.len()), counts);
    }
}
