mod common;

use std::collections::{BinaryHeap, HashMap};

use common::{assert_legal, box_of, cells_of};
use glam::IVec3;
use karst_base::Stream;
use karst_nav::{
    Algorithm, CellWeights, Heuristic, Octree, PathStatus, PlannerTuning, Route, SearchGrid, SearchSettings,
    Searcher,
};
use proptest::prelude::*;

struct Maze {
    grid: SearchGrid,
    weights: CellWeights,
    random: Stream,
    searcher: Searcher,
}

impl Maze {
    fn new(size: IVec3, seed: u64) -> Self {
        let grid = SearchGrid::new(Octree::new(size));
        Self {
            grid,
            weights: CellWeights::default(),
            random: Stream::new(seed, "maze"),
            searcher: Searcher::default(),
        }
    }

    fn draw(&mut self, limit: IVec3) -> IVec3 {
        limit.to_array().map(|side| self.random.below(side as u64) as i32).into()
    }

    fn cell(&mut self) -> IVec3 {
        self.draw(self.grid.cells().size())
    }

    /// Calls `paint` for the cells of boxes of up to `block` a side that add up to about `percent` of the grid.
    fn scatter(&mut self, block: u64, percent: u64, mut paint: impl FnMut(&mut Self, IVec3, u64)) {
        for number in
            0..self.grid.cells().size().element_product() as u64 * percent * 8 / 100 / (block + 1).pow(3)
        {
            let corner = self.cell();
            let sides = self.draw(IVec3::splat(block as i32)) + 1;
            cells_of(sides).for_each(|cell| paint(self, corner + cell, number));
        }
    }

    fn add_solids(&mut self, block: u64, percent: u64) {
        self.scatter(block, percent, |maze, cell, _| maze.grid.set_solid(cell, true));
    }

    fn find(&mut self, planner: impl Into<SearchSettings>, start: IVec3, goal: IVec3) -> Route {
        let route = self.searcher.find(&self.grid, &self.weights, &planner.into(), start, goal);
        if route.has_path() {
            assert_legal(self.grid.cells(), &route, start);
            assert_eq!(route.status == PathStatus::Found, route.cells.last() == Some(&goal));
        }
        route
    }

    /// A textbook Dijkstra in floating point, which shares no code with the planners.
    fn optimum(&self, planner: SearchSettings, start: IVec3, goal: IVec3) -> f64 {
        let mut done = HashMap::new();
        let mut open = BinaryHeap::from([(u64::MAX, start.to_array())]);
        while let Some((rank, cell)) = open.pop() {
            let cost = f64::from_bits(!rank);
            let cell = IVec3::from(cell);
            if self.grid.cells().is_solid(cell) || done.insert(cell, cost).is_some() {
                continue;
            } else if cell == goal {
                return cost;
            }
            for step in cells_of(IVec3::splat(3))
                .map(|step| step - 1)
                .filter(|&step| !done.contains_key(&(cell + step)))
            {
                let swept = box_of(cell, step);
                if (planner.diagonal_moves || step.length_squared() == 1)
                    && swept.iter().all(|&cell| !self.grid.cells().is_solid(cell))
                {
                    let weight = swept.iter().map(|&cell| self.weights.get(cell)).sum::<f64>() / 8.0;
                    let cost = cost
                        + step.as_dvec3().length() * weight
                        + planner.climb_cost * f64::from(step.y.max(0));
                    open.push((!cost.to_bits(), (cell + step).to_array()));
                }
            }
        }
        f64::INFINITY
    }
}

fn is_close(a: f64, b: f64) -> bool {
    a == b || (a - b).abs() < 1e-6
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(400))]

    #[test]
    fn jps_costs_what_a_star_costs(size in [1..28, 1..20, 1..28], seed: u64, block in 1..7_u64, percent in 0..60_u64) {
        let mut maze = Maze::new(size.into(), seed);
        maze.add_solids(block, percent);
        for _ in 0..12 {
            let start = maze.cell();
            let goal = maze.cell();
            let [jps, astar] = [Algorithm::Jps, Algorithm::AStar].map(|algorithm| maze.find(algorithm, start, goal));
            prop_assert_eq!((jps.status, jps.cost), (astar.status, astar.cost));
        }
    }

    #[test]
    fn every_planner_keeps_its_bound_under_any_rules(
        size in [1..20, 1..10, 1..14],
        seed: u64,
        (block, percent) in (1..6_u64, 0..45_u64),
        weighted in prop::bool::weighted(0.7),
        diagonal_moves in prop::bool::weighted(0.8),
        climb_cost in prop::sample::select(&[0.0, 0.0, 0.0, 1.7][..]),
    ) {
        let mut maze = Maze::new(size.into(), seed);
        maze.add_solids(block, percent);
        let palette = [0.1, 3.0, 0.5, 1.0, 20.0, 2.0, 1.25];
        maze.scatter(1 + seed % 7, 80 * u64::from(weighted), |maze, cell, number| {
            maze.weights.set_cell(cell, palette[(number + seed % 7) as usize % 7]).unwrap();
        });
        let rules = SearchSettings { diagonal_moves, climb_cost, ..SearchSettings::default() };
        let astar = SearchSettings { algorithm: Algorithm::AStar, ..rules };
        for _ in 0..3 {
            let start = maze.cell();
            let goal = maze.cell();
            let optimum = maze.optimum(rules, start, goal);
            for (planner, bound) in [
                (rules, 1.0),
                (astar, 1.0),
                (SearchSettings { tuning: PlannerTuning { heuristic: Heuristic::Euclidean, ..Default::default() }, ..astar }, 1.0),
                (SearchSettings { tuning: PlannerTuning { heuristic: Heuristic::Manhattan, ..Default::default() }, ..astar }, if diagonal_moves { 1.74 } else { 1.0 }),
                (SearchSettings { tuning: PlannerTuning { heuristic_weight: 1.5, ..Default::default() }, ..astar }, 1.5),
                (SearchSettings { algorithm: Algorithm::Dijkstra, ..rules }, 1.0),
                (SearchSettings { algorithm: Algorithm::Focal, tuning: PlannerTuning { focal_bound: 1.0, ..Default::default() }, ..rules }, 1.0),
                (SearchSettings { algorithm: Algorithm::Focal, tuning: PlannerTuning { focal_bound: 1.1, ..Default::default() }, ..rules }, 1.1),
                (SearchSettings { algorithm: Algorithm::Octree, ..rules }, 5.0),
                (SearchSettings { algorithm: Algorithm::Hpa, ..rules }, 5.0),
            ] {
                let cost = maze.find(planner, start, goal).cost;
                let is_within = is_close(cost, optimum) || cost > optimum && cost <= optimum * bound + 1e-6;
                prop_assert!(is_within, "{cost} for {optimum} by {planner:?}");
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(40))]

    #[test]
    fn coarse_planners_find_every_way_across_cluster_seams_as_the_world_changes(
        size in [17..150, 1..36, 1..50], seed: u64, block in 1..14_u64,
    ) {
        let mut maze = Maze::new(size.into(), seed);
        for _ in 0..4 {
            maze.grid.prepare_clusters();
            maze.add_solids(block, 18);
            for _ in 0..8 {
                let start = maze.cell();
                let goal = maze.cell();
                let best = maze.find(Algorithm::Jps, start, goal);
                for algorithm in [Algorithm::Octree, Algorithm::Hpa, Algorithm::Pra] {
                    let route = maze.find(algorithm, start, goal);
                    prop_assert!(route.status == best.status && route.cost >= best.cost, "{algorithm:?} {:?}", route.status);
                }
            }
        }
    }
}

#[test]
fn bad_ends_get_their_own_status() {
    let mut maze = Maze::new(IVec3::new(5, 1, 1), 0);
    maze.grid.set_solid(IVec3::X * 2, true);
    for algorithm in Algorithm::ALL.iter().copied() {
        let mut status = |from, to| maze.find(algorithm, IVec3::X * from, IVec3::X * to).status;
        assert_eq!(status(0, 0), PathStatus::Found);
        assert_eq!(status(0, 4), PathStatus::Unreachable);
        assert_eq!(status(2, 4), PathStatus::StartBlocked);
        assert_eq!(status(0, 2), PathStatus::GoalBlocked);
        assert_eq!(status(i32::MIN, 0), PathStatus::Outside);
        assert_eq!(status(0, 5), PathStatus::Outside);
    }
}

fn walled(gap: Option<IVec3>) -> Maze {
    let mut maze = Maze::new(IVec3::splat(100), 0);
    let wall = cells_of(IVec3::new(1, 100, 100)).map(|cell| cell.with_x(50));
    wall.filter(|&cell| Some(cell) != gap).for_each(|cell| maze.grid.set_solid(cell, true));
    maze
}

#[test]
fn an_unreachable_goal_needs_no_search() {
    let mut maze = walled(None);
    for algorithm in Algorithm::ALL.iter().copied() {
        let route = maze.find(algorithm, IVec3::ZERO, IVec3::splat(99));
        assert_eq!((route.status, route.expansions), (PathStatus::Unreachable, 0));
    }
}

#[test]
fn a_budget_gives_a_partial_path_toward_the_goal() {
    let mut maze = walled(Some(IVec3::new(50, 99, 3)));
    let start = IVec3::new(0, 20, 50);
    let goal = IVec3::new(99, 20, 50);
    for algorithm in Algorithm::ALL.iter().copied() {
        let route = maze.find(
            SearchSettings { max_expansions: Some(30), records_search: true, ..algorithm.into() },
            start,
            goal,
        );
        assert_eq!(
            (route.status, route.expansions, route.searched.len()),
            (PathStatus::Partial, 30, 30),
            "{algorithm:?}"
        );
        assert!(
            route.cells.last().unwrap().distance_squared(goal) < start.distance_squared(goal),
            "{algorithm:?}"
        );
    }
}

#[test]
fn a_short_query_in_a_huge_empty_box_expands_no_more_than_a_star() {
    let mut maze = Maze::new(IVec3::splat(30_000), 0);
    let start = IVec3::splat(20_000);
    let goal = IVec3::new(20_011, 19_996, 20_002);
    let [jps, astar] = [Algorithm::Jps, Algorithm::AStar].map(|algorithm| maze.find(algorithm, start, goal));
    assert!(jps.cost == astar.cost && jps.expansions <= astar.expansions + 2, "{jps:?}");
}

#[test]
fn every_listed_planner_finds_a_legal_path_exactly_when_there_is_one() {
    for seed in 0..24 {
        let mut maze = Maze::new(IVec3::new(24, 6, 18), seed);
        maze.add_solids(1 + seed % 5, 35);
        if seed % 3 == 0 {
            maze.scatter(4, 40, |maze, cell, _| maze.weights.set_cell(cell, 3.0).unwrap());
        }
        let rules = SearchSettings { diagonal_moves: seed % 4 != 0, ..SearchSettings::default() };
        for _ in 0..6 {
            let start = maze.cell();
            let goal = maze.cell();
            let optimum = maze.optimum(rules, start, goal);
            for &algorithm in Algorithm::ALL {
                let route = maze.find(SearchSettings { algorithm, ..rules }, start, goal);
                assert_eq!(
                    route.status == PathStatus::Found,
                    optimum.is_finite(),
                    "{algorithm:?}, seed {seed}"
                );
                assert!(route.cost >= optimum - 1e-6, "{algorithm:?}, seed {seed}");
            }
        }
    }
}
