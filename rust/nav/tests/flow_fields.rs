mod common;
#[path = "common/town.rs"]
mod town;

use std::sync::Arc;

use common::at;
use glam::{DAffine3, DVec3, IVec3};
use karst_movement::ObjectId;
use karst_nav::{
    BakeSettings, CostVolume, FlowFields, NavVolume, Octree, PathStatus, PlacedLink, Route, SearchSettings,
    Searcher,
};
use town::Town;

fn towns() -> [Town; 2] {
    [(true, 0.25), (false, 1.0)].map(|(is_for_walking, cell_size)| Town {
        rooms: 4,
        cell_size,
        is_for_walking,
        has_walls: true,
    })
}

#[derive(Default)]
struct Crowd {
    fields: FlowFields,
    searcher: Searcher,
}

impl Crowd {
    /// Returns a shared route and one from a search of its own, after checking that they agree.
    fn plan(&mut self, volume: &Arc<NavVolume>, layers: u32, from: DVec3, to: DVec3) -> [Route; 2] {
        let query = volume.query(SearchSettings::default(), 0.0).unwrap().with_layers(layers);
        self.fields.keep_up_with(Some(volume));
        let shared = self.fields.route(&query, &mut self.searcher, [from, to], None);
        let own = query.route_points(&mut self.searcher, from, to);
        assert_eq!(shared.status, own.status);
        assert_eq!([shared.points.first(), shared.points.last()], [own.points.first(), own.points.last()]);
        assert!(query.is_open(&shared, 0), "{:?}", shared.points);
        [shared, own]
    }
}

fn length(route: &Route) -> f64 {
    route.points.windows(2).map(|leg| leg[0].distance(leg[1])).sum()
}

fn passes_near(route: &Route, point: DVec3, distance: f64) -> bool {
    let is_near = |leg: &[DVec3]| {
        (0..200).any(|step| {
            (leg[0].lerp(leg[1], f64::from(step) / 200.0) - point).with_y(0.0).abs().max_element() < distance
        })
    };
    route.points.windows(2).any(is_near)
}

#[test]
fn a_crowd_shares_a_search_and_gets_paths_that_are_about_as_short() {
    for (town, speed) in towns().iter().flat_map(|town| [(town, 0.0), (town, 0.004)]) {
        let volume = Arc::new(town.bake());
        let mut crowd = Crowd::default();
        let mut totals = [0.0; 2];
        for (index, start) in (0..).zip(town.starts(&volume, 600)) {
            let goal = town.goal() - DVec3::X * speed * f64::from(index);
            let [shared, own] = crowd.plan(&volume, 1, start, goal).map(|route| length(&route));
            assert!(shared < own * 1.2 + 1.5, "{shared} against {own} from {start}");
            totals[0] += shared;
            totals[1] += own;
        }
        assert!(totals[0] < totals[1] * 1.04, "{totals:?}");
        assert!(crowd.fields.shared_count() > 450, "{}", crowd.fields.shared_count());
    }
}

#[test]
fn the_same_requests_get_the_same_paths() {
    let town = &towns()[1];
    let [first, second] = [(); 2].map(|()| {
        let volume = Arc::new(town.bake());
        let mut crowd = Crowd::default();
        let plan = |start: DVec3| crowd.plan(&volume, 1, start, town.goal())[0].points.clone();
        town.starts(&volume, 200).into_iter().map(plan).collect::<Vec<_>>()
    });
    assert_eq!(first, second);
}

#[test]
fn a_few_agents_and_those_with_goals_of_their_own_get_no_field() {
    let town = &towns()[1];
    let volume = Arc::new(town.bake());
    let starts = town.starts(&volume, 100);
    let mut crowd = Crowd::default();
    starts[..5].iter().for_each(|&start| _ = crowd.plan(&volume, 1, start, town.goal()));
    starts.windows(2).for_each(|ends| _ = crowd.plan(&volume, 1, ends[0], ends[1]));
    assert_eq!(crowd.fields.memory_bytes(), 0);
}

#[test]
fn a_field_follows_changes_of_weights_and_keeps_layers_apart() {
    for town in towns() {
        let mut volume = Arc::new(town.bake());
        let center = DVec3::new(18.0, 0.0, 30.0);
        let mut starts = town.starts(&volume, 400);
        starts.retain(|&start| (start - center).with_y(0.0).abs().max_element() > 6.5);
        let mut crowd = Crowd::default();
        let mut count_crossings = |volume: &Arc<NavVolume>, layers: u32| {
            let before = crowd.fields.shared_count();
            let crosses = |start: &&DVec3| {
                passes_near(&crowd.plan(volume, layers, **start, town.goal())[0], center, 4.0)
            };
            let count = starts.iter().filter(crosses).count();
            assert!(crowd.fields.shared_count() > before + 250);
            count
        };
        assert!(count_crossings(&volume, 1) > 10);
        for is_barrier in [false, true] {
            let transform = at(center.x, 0.0, center.z) * DAffine3::from_scale(DVec3::new(5.5, 20.0, 5.5));
            let room = CostVolume { transform, weight: 50.0, layers: 1, is_barrier, ..CostVolume::default() };
            Arc::make_mut(&mut volume).set_cost_volumes(&[room]);
            assert_eq!(count_crossings(&volume, 1), 0);
            assert!(count_crossings(&volume, 2) > 10);
        }
    }
}

#[test]
fn a_field_takes_a_one_way_link_in_its_own_direction() {
    for town in towns() {
        let far = town.goal() - DVec3::new(24.0, 0.0, 24.0);
        let near = town.goal() - DVec3::X * 2.0;
        for (ends, is_useful) in [([far, near], true), ([near, far], false)] {
            let mut volume = town.bake();
            let id = ObjectId(1);
            volume.set_links(&[PlacedLink {
                id,
                ends,
                is_bidirectional: false,
                layers: 1,
                enter_cost: 0.0,
                travel_cost: 0.01,
            }]);
            let volume = Arc::new(volume);
            let mut crowd = Crowd::default();
            let mut taken = [0_usize; 2];
            for start in town.starts(&volume, 300) {
                let routes = crowd.plan(&volume, 1, start, town.goal());
                for link in &routes[0].links {
                    assert!((0..2).all(|end| routes[0].points[link.start + end].distance(ends[end]) < 0.1));
                }
                (0..2).for_each(|index| taken[index] += routes[index].links.len());
            }
            assert!(crowd.fields.shared_count() > 220);
            assert_eq!(taken[0] > 50, is_useful);
            assert!(taken[0].abs_diff(taken[1]) < 15, "{taken:?}");
        }
    }
}

#[test]
fn a_huge_grid_is_not_flooded() {
    let mut tree = Octree::new(IVec3::splat(4000));
    for cell in common::cells_of(IVec3::new(1, 9, 9)) {
        tree.set_solid(cell + IVec3::new(2003, 1996, 1996), true);
    }
    let volume = Arc::new(NavVolume::from_map(tree, &BakeSettings::default()).unwrap());
    let mut crowd = Crowd::default();
    for index in 0..200 {
        let start = DVec3::new(900.0, f64::from(index), 0.0);
        assert_eq!(crowd.plan(&volume, 1, start, DVec3::splat(0.5))[0].status, PathStatus::Found);
    }
    assert!(crowd.fields.memory_bytes() < 80 << 20, "{}", crowd.fields.memory_bytes());
}
