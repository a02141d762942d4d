mod common;

use common::public_file;
use glam::IVec3;
use karst_nav::{Algorithm, CellWeights, PathStatus, SearchGrid, SearchSettings, Searcher, read_map};

/// Checks every `stride`th query. The one-way searches get a budget, since some queries take them minutes.
fn check_published(map: &str, scenario: &str, stride: usize, query: fn(&[f64]) -> (IVec3, IVec3, f64)) {
    let (Some(map), Some(scenario)) = (public_file(map), public_file(scenario)) else { return };
    let grid = SearchGrid::new(read_map(&map).unwrap());
    let mut searcher = Searcher::default();
    // The most that each may cost over the optimum, and its budget.
    let planners = [
        (Algorithm::Jps, 1.0, None),
        (Algorithm::AStar, 1.0, Some(10_000)),
        (Algorithm::Focal, 1.2, Some(10_000)),
        (Algorithm::Hpa, 2.0, None),
        (Algorithm::Pra, 4.0, None),
        (Algorithm::Octree, 2.0, None),
    ];
    let mut counts = [0; 6];
    let scenario = String::from_utf8(scenario).unwrap();
    for (index, line) in
        scenario.lines().filter(|line| line.split_whitespace().count() >= 8).enumerate().step_by(stride)
    {
        let numbers: Vec<f64> = line.split_whitespace().filter_map(|word| word.parse().ok()).collect();
        let (start, goal, cost) = query(&numbers);
        let turn = if index % (stride * 3).max(10) == 0 { planners.len() } else { 1 };
        for ((algorithm, bound, max_expansions), count) in planners.into_iter().zip(&mut counts).take(turn) {
            let planner = SearchSettings { max_expansions, ..algorithm.into() };
            let route = searcher.find(&grid, &CellWeights::default(), &planner, start, goal);
            common::assert_legal(grid.cells(), &route, start);
            if route.status == PathStatus::Found || max_expansions.is_none() {
                // The flat maps' costs have six digits.
                let tolerance = if goal.y == 0 { cost * 5e-6 } else { 1e-6 };
                let is_right = (cost - tolerance..=cost * bound + tolerance).contains(&route.cost);
                assert!(
                    is_right && route.cells.last() == Some(&goal),
                    "{algorithm:?} gave {} for {line}",
                    route.cost
                );
                *count += 1;
            }
        }
    }
    assert!(counts.iter().all(|&count| count >= 5), "only {counts:?} queries");
}

#[test]
fn costs_on_the_voxel_maps_are_the_published_ones() {
    let stride = std::env::var("KARST_QUERY_STRIDE").map_or(100, |stride| stride.parse().unwrap());
    for name in ["Simple", "Complex", "A1", "BC1", "DA1", "DB1", "EB1"] {
        check_published(
            &format!("voxel/{name}.3dmap"),
            &format!("voxel/{name}.3dmap.3dscen"),
            stride,
            |numbers| {
                let cell = |at: usize| glam::DVec3::from_slice(&numbers[at..]).as_ivec3();
                (cell(0), cell(3), numbers[6])
            },
        );
    }
}

#[test]
fn costs_on_the_flat_maps_are_the_published_ones() {
    for name in ["arena", "brc202d", "den520d", "lak303d"] {
        check_published(&format!("grid/{name}.map"), &format!("grid/{name}.map.scen"), 1, |numbers| {
            let cell = |at: usize| IVec3::new(numbers[at] as i32, 0, numbers[at + 1] as i32);
            (cell(3), cell(5), numbers[7])
        });
    }
}

#[test]
fn the_89_million_cells_of_a1_fit_in_two_megabytes() {
    let Some(map) = public_file("voxel/A1.3dmap") else { return };
    let tree = read_map(&map).unwrap();
    assert_eq!(tree.size(), IVec3::new(896, 390, 255));
    assert!(tree.memory_bytes() <= 2_000_000);
}
