//! The learned heuristics against the plain searches, on public maps, which they were not trained on. Times include the network.

use std::sync::Arc;
use std::time::Instant;

use glam::{DVec3, IVec3};
use karst_nav::{
    Algorithm, CellWeights, Guide, PlannerTuning, SearchGrid, SearchSettings, Searcher, read_map,
};

const QUERIES: usize = 100;
const GROUPS: [(&str, &[&str]); 3] = [
    ("Small flat maps", &["mapf/random-32-32-20", "mapf/maze-32-32-4", "mapf/room-64-64-8", "grid/arena"]),
    ("Large flat maps", &["grid/den520d", "grid/lak303d", "grid/brc202d"]),
    ("Voxel maps", &["voxel/Simple", "voxel/Complex"]),
];

/// The two ends of a query, and its optimal cost.
type Query = ([IVec3; 2], f64);

/// The queries are spread over the scenario.
fn load(folder: &str, name: &str) -> Option<(SearchGrid, Vec<Query>)> {
    let (map, scenario) = match name.split_once('/')?.0 {
        "mapf" => (".map", "-random-1.scen"),
        "grid" => (".map", ".map.scen"),
        _ => (".3dmap", ".3dmap.3dscen"),
    };
    let query = |line: &str| {
        let numbers: Vec<f64> = line.split_whitespace().filter_map(|word| word.parse().ok()).collect();
        let cell = |at: usize| {
            if map == ".map" {
                DVec3::new(numbers[3 + 2 * at], 0.0, numbers[4 + 2 * at])
            } else {
                DVec3::from_slice(&numbers[3 * at..])
            }
        };
        (numbers.len() == 8)
            .then(|| ([0, 1].map(|at| cell(at).as_ivec3()), numbers[if map == ".map" { 7 } else { 6 }]))
    };
    let text = std::fs::read_to_string(format!("{folder}/{name}{scenario}")).ok()?;
    let queries: Vec<_> = text.lines().filter_map(query).filter(|query| query.1 > 0.0).collect();
    let grid = SearchGrid::new(read_map(&std::fs::read(format!("{folder}/{name}{map}")).ok()?).ok()?);
    Some((grid, (0..QUERIES).map(|index| queries[index * queries.len() / QUERIES]).collect()))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let root = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
    let folder = std::env::var("KARST_DATA").unwrap_or(format!("{root}/../shared/data"));
    let guide =
        Arc::new(Guide::read(&std::fs::read(format!("{root}/addons/karst/models/guide.safetensors"))?)?);
    let planners = [
        ("A*", SearchSettings::from(Algorithm::AStar), None),
        ("JPS", Algorithm::Jps.into(), None),
        (
            "A*, weight 1.2",
            SearchSettings {
                tuning: PlannerTuning { heuristic_weight: 1.2, ..Default::default() },
                ..Algorithm::AStar.into()
            },
            None,
        ),
        (
            "A*, weight 2",
            SearchSettings {
                tuning: PlannerTuning { heuristic_weight: 2.0, ..Default::default() },
                ..Algorithm::AStar.into()
            },
            None,
        ),
        ("A*, learned", Algorithm::AStar.into(), Some(&guide)),
        (
            "Focal 2, learned",
            SearchSettings {
                tuning: PlannerTuning { focal_bound: 2.0, ..Default::default() },
                ..Algorithm::Focal.into()
            },
            Some(&guide),
        ),
    ];
    for (title, names) in GROUPS {
        let maps: Vec<_> = names.iter().filter_map(|name| load(&folder, name)).collect();
        println!(
            "\n{title:18} {:>11} {:>7} {:>9} {:>8}   ({} of {} maps found)",
            "expansions",
            "fewer",
            "excess %",
            "ms",
            maps.len(),
            names.len()
        );
        let mut baseline = None;
        for (name, planner, guide) in planners {
            let mut searcher = Searcher::default();
            let mut sums = DVec3::ZERO;
            searcher.guide = guide.cloned();
            for (grid, queries) in &maps {
                // The first query of a map runs twice, because it also fills the caches that the others use.
                for (index, &([start, goal], best)) in queries[..1].iter().chain(queries).enumerate() {
                    let began = Instant::now();
                    let route = searcher.find(grid, &CellWeights::default(), &planner, start, goal);
                    let figures = [
                        route.expansions as f64,
                        (route.cost / best - 1.0) * 100.0,
                        began.elapsed().as_secs_f64() * 1e3,
                    ];
                    sums += DVec3::from(figures) * index.min(1) as f64;
                }
            }
            let [expansions, excess, time] = (sums / (maps.len() * QUERIES) as f64).into();
            println!(
                "{name:18} {expansions:11.0} {:6.2}x {excess:9.2} {time:8.3}",
                *baseline.get_or_insert(expansions) / expansions
            );
        }
    }
    Ok(())
}
