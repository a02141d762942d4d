//! Measures each team planner on the public instances. An argument keeps only the planners whose names
//! contain it.

#[path = "../tests/common/referee.rs"]
mod referee;

use std::time::Instant;

use glam::IVec3;
use karst_base::Progress;
use karst_nav::team::{Policy, TeamAlgorithm, TeamSettings, TeamTask, plan_team};
use karst_nav::{Octree, SearchGrid, read_map};

const RANDOM: &str = "random-32-32-20";
const WAREHOUSE: &str = "warehouse-10-20-10-2-1";
const ROWS: [(&str, usize); 8] = [
    (RANDOM, 25),
    (RANDOM, 100),
    ("maze-32-32-4", 100),
    ("room-64-64-8", 100),
    (WAREHOUSE, 100),
    (RANDOM, 200),
    (RANDOM, 400),
    (WAREHOUSE, 400),
];
const SCENARIOS: usize = 5;

/// As in the swarm demo: 200 agents change sides through a window of 3 by 3 cells, here in 200 steps along the axes.
fn window(algorithm: TeamAlgorithm, policy: &Policy) -> Result<(), Box<dyn std::error::Error>> {
    let mut tree = Octree::new(IVec3::new(25, 5, 11));
    for cell in (0..55).map(|index| IVec3::new(12, index % 5, index / 5)) {
        tree.set_solid(cell, cell.chebyshev_distance(IVec3::new(12, 2, 5)) > 1);
    }
    let slot = |index: i32, side: i32| {
        IVec3::new(
            12 + side * (index % 2 * 2 - 1) * (5 + index / 50 * 2),
            index / 2 % 5,
            index / 10 % 5 * 2 + 1,
        )
    };
    let [starts, goals] = [1, -1].map(|side| (0..200).map(|index| slot(index, side)).collect());
    let grid = SearchGrid::new(tree);
    let task = TeamTask { starts, goals, ..TeamTask::default() };
    let settings = TeamSettings {
        algorithm,
        diagonal_moves: false,
        max_steps: Some(200),
        effort: 10.0,
        ..TeamSettings::default()
    };
    let plan = plan_team(&grid, &task, settings, Some(policy), &Progress::default())?;
    assert_eq!(referee::fault(grid.cells(), &task, false, &plan), None);
    println!(
        "Through a window, {algorithm:?} gets {} of 200 there",
        plan.has_arrived.iter().filter(|has| **has).count()
    );
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let root = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
    let folder = std::env::var("KARST_DATA").unwrap_or(format!("{root}/../shared/data")) + "/mapf";
    let policy = Policy::read(&std::fs::read(format!("{root}/addons/karst/models/policy.safetensors"))?)?;
    let wanted = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    for algorithm in
        TeamAlgorithm::ALL.into_iter().filter(|algorithm| format!("{algorithm:?}").contains(&wanted))
    {
        window(algorithm, &policy)?;
    }
    println!(
        "{:24} {:>6} {:12} {:>7} {:>9} {:>11} {:>9} {:>7}",
        "", "agents", "", "solved", "arrived", "cost/bound", "ms", "work M"
    );
    for (name, count) in ROWS {
        let Ok(map) = std::fs::read(format!("{folder}/{name}.map")) else {
            println!("skipped: {name} is not in {folder}");
            continue;
        };
        let grid = SearchGrid::new(read_map(&map)?);
        for algorithm in TeamAlgorithm::ALL.into_iter().filter(|algorithm| {
            format!("{algorithm:?}").contains(&wanted) && (count <= 200 || *algorithm == TeamAlgorithm::Lacam)
        }) {
            let mut ratios = Vec::new();
            let mut arrived = 0;
            let mut seconds = 0.0;
            let mut work = 0;
            for scenario in 1..=SCENARIOS {
                let task = referee::read_task(
                    &std::fs::read(format!("{folder}/{name}-random-{scenario}.scen"))?,
                    count,
                );
                let settings = TeamSettings { algorithm, diagonal_moves: false, ..TeamSettings::default() };
                let start = Instant::now();
                let plan = plan_team(&grid, &task, settings, Some(&policy), &Progress::default());
                seconds += start.elapsed().as_secs_f64();
                let Ok(plan) = plan else { continue };
                assert_eq!(referee::fault(grid.cells(), &task, false, &plan), None);
                arrived += plan.has_arrived.iter().filter(|has| **has).count();
                work += plan.work;
                if !plan.has_arrived.contains(&false) {
                    ratios.push(
                        referee::sum_of_costs(&plan) as f64
                            / referee::lower_bound(grid.cells(), &task) as f64,
                    );
                }
            }
            let share = 100.0 * arrived as f64 / (SCENARIOS * count) as f64;
            let ratio = ratios.iter().sum::<f64>() / ratios.len() as f64;
            let algorithm = format!("{algorithm:?}");
            let solved = ratios.len();
            let time = seconds * 1e3 / SCENARIOS as f64;
            let work = work as f64 / 1e6 / SCENARIOS as f64;
            println!(
                "{name:24} {count:6} {algorithm:12} {solved:5}/{SCENARIOS} {share:8.1}% {ratio:11.3} {time:9.0} {work:7.1}"
            );
        }
    }
    Ok(())
}
