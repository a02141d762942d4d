//! Every planner, and a two-way A*, on the queries of the public voxel maps.

use glam::{DVec3, IVec3};
use karst_nav::{
    Algorithm, CellWeights, Octree, PlannerTuning, SearchGrid, SearchSettings, Searcher, read_map,
};

use crate::peak;
use crate::timing::{mean, percentile, timed};
use crate::two_way_astar::TwoWayAStar;

const MAPS: [&str; 7] = ["Simple", "Complex", "A1", "BC1", "DA1", "DB1", "EB1"];
const SMALL_MAPS: usize = 2;
/// Queries in a row for one contender. Dijkstra floods all that is nearer than the goal, so it gets one
/// turn, on the small maps only.
const TURN: usize = 50;
/// A query's time is the best of this many, so that the worst query is not merely the most disturbed.
const ROUNDS: usize = 3;
/// A query that takes longer is not repeated, since a short disturbance hardly changes its time.
const LONG_MILLISECONDS: f64 = 2000.0;
/// The published costs are rounded, so an exact one may differ from them by this many cells.
const COST_TOLERANCE: f64 = 1e-4;

/// These are indices into [`contenders`].
const JPS: usize = 0;
const TWO_WAY: usize = 1;
const ONE_WAY: usize = 2;

struct Query {
    ends: [IVec3; 2],
    published_cost: f64,
}

struct Contender {
    name: &'static str,
    /// This is `None` for the two-way A*, which is not one of Karst's planners.
    planner: Option<SearchSettings>,
    is_exact: bool,
}

/// What one contender did with one query.
#[derive(Clone, Copy)]
struct Measurement {
    milliseconds: f64,
    excess_percent: f64,
    /// Only Karst's planners have their memory measured.
    megabytes: Option<f64>,
}

fn contenders() -> [Contender; 9] {
    let exact = |name, planner| Contender { name, planner, is_exact: true };
    let inexact = |name, planner| Contender { name, planner: Some(planner), is_exact: false };
    [
        exact("JPS", Some(Algorithm::Jps.into())),
        exact("Two-way A*", None),
        exact("A*", Some(Algorithm::AStar.into())),
        inexact(
            "A*, weight 1.2",
            SearchSettings {
                tuning: PlannerTuning { heuristic_weight: 1.2, ..Default::default() },
                ..Algorithm::AStar.into()
            },
        ),
        inexact("Focal, 1.2", Algorithm::Focal.into()),
        inexact("Octree", Algorithm::Octree.into()),
        inexact("HPA*", Algorithm::Hpa.into()),
        inexact("PRA*", Algorithm::Pra.into()),
        exact("Dijkstra", Some(Algorithm::Dijkstra.into())),
    ]
}

fn parse_query(line: &str) -> Query {
    let numbers: Vec<f64> = line.split_whitespace().filter_map(|word| word.parse().ok()).collect();
    let ends = [0, 3].map(|first| DVec3::from_slice(&numbers[first..]).as_ivec3());
    Query { ends, published_cost: numbers[6] }
}

/// Panics unless the cells lead from the start to the goal by moves whose whole bounding box is free.
fn checked_length(tree: &Octree, query: &Query, cells: &[IVec3]) -> f64 {
    assert_eq!([cells.first(), cells.last()], query.ends.each_ref().map(Some));
    let length = |pair: &[IVec3]| {
        let step = pair[1] - pair[0];
        let corner = |index: i32| pair[0] + step * (IVec3::new(index, index >> 1, index >> 2) & 1);
        let is_free = (0..8).map(corner).all(|cell| tree.contains(cell) && !tree.is_solid(cell));
        assert!(step.abs().max_element() == 1 && is_free, "{pair:?} is no legal move");
        step.as_dvec3().length()
    };
    cells.windows(2).map(length).sum()
}

fn measure_query(
    grid: &SearchGrid,
    contender: &Contender,
    searcher: &mut Searcher,
    two_way: &mut TwoWayAStar,
    query: &Query,
) -> Measurement {
    let (cells, milliseconds, megabytes) = match &contender.planner {
        Some(planner) => {
            let [start, goal] = query.ends;
            let kept = searcher.memory_bytes();
            let ((route, time), taken) = peak::measure(|| {
                timed(|| searcher.find(grid, &CellWeights::default(), planner, start, goal))
            });
            (route.cells, time, Some((kept + taken) as f64 / 1e6))
        }
        None => {
            let (cells, time) = timed(|| two_way.find(query.ends));
            (cells.unwrap_or_default(), time, None)
        }
    };
    let excess = checked_length(grid.cells(), query, &cells) - query.published_cost;
    assert!(
        excess > -COST_TOLERANCE && (excess < COST_TOLERANCE || !contender.is_exact),
        "{} is {excess} off the published cost for {:?}",
        contender.name,
        query.ends
    );
    Measurement { milliseconds, excess_percent: 100.0 * excess / query.published_cost, megabytes }
}

/// For each contender, a measurement of each query that it was given.
fn measure_queries(grid: &SearchGrid, queries: &[Query], is_small: bool) -> Vec<Vec<Measurement>> {
    let contenders = contenders();
    let mut searchers = contenders.each_ref().map(|_| Searcher::default());
    let mut two_way = TwoWayAStar::new(grid.cells());
    let mut results: Vec<Vec<Measurement>> = vec![Vec::new(); contenders.len()];
    // The contenders take turns, so that a busy moment slows each alike.
    for first in (0..ROUNDS).flat_map(|_| (0..queries.len()).step_by(TURN)) {
        for ((contender, searcher), result) in contenders.iter().zip(&mut searchers).zip(&mut results) {
            let is_dijkstra =
                contender.planner.is_some_and(|planner| planner.algorithm == Algorithm::Dijkstra);
            if is_dijkstra && (first > 0 || !is_small) {
                continue;
            }
            for (index, query) in queries.iter().enumerate().skip(first).take(TURN) {
                let mut measure = || measure_query(grid, contender, searcher, &mut two_way, query);
                match result.get_mut(index) {
                    None => result.push(measure()),
                    Some(best) if best.milliseconds < LONG_MILLISECONDS => {
                        best.milliseconds = best.milliseconds.min(measure().milliseconds);
                    }
                    Some(_) => {}
                }
            }
        }
    }
    results
}

fn measure_map(folder: &str, index: usize, count: usize) -> Option<Vec<Vec<Measurement>>> {
    let path = format!("{folder}/voxel/{}.3dmap", MAPS[index]);
    let tree = read_map(&std::fs::read(&path).ok()?).ok()?;
    let (grid, labelling) = timed(|| SearchGrid::new(tree));
    let resident = grid.memory_bytes();
    let ((), preparing) = timed(|| grid.prepare_clusters());
    let scenario = std::fs::read_to_string(path + ".3dscen").ok()?;
    let queries: Vec<Query> = scenario.lines().skip(2).take(count).map(parse_query).collect();
    let results = measure_queries(&grid, &queries, index < SMALL_MAPS);
    let megabytes = [resident, grid.memory_bytes() - resident].map(|bytes| bytes as f64 / 1e6);
    println!(
        "{}: cells and labels {:.2} MB ({labelling:.0} ms to label), clusters {:.2} MB ({preparing:.0} ms)",
        MAPS[index], megabytes[0], megabytes[1]
    );
    print_comparison(&results);
    Some(results)
}

fn times(result: &[Measurement]) -> Vec<f64> {
    result.iter().map(|measurement| measurement.milliseconds).collect()
}

/// Prints how JPS compares with the one-way and the two-way A*.
fn print_comparison(results: &[Vec<Measurement>]) {
    let all = [JPS, TWO_WAY, ONE_WAY].map(|contender| times(&results[contender]));
    let row = |title: &str, [jps, two_way, one_way]: [f64; 3]| {
        println!(
            "  {title:6} JPS {jps:.3} ms, two-way A* {two_way:.3} ms ({:.1}x), one-way A* {one_way:.3} ms ({:.1}x)",
            two_way / jps,
            one_way / jps
        );
    };
    for (title, percent) in [("median", 50), ("99th", 99), ("worst", 100)] {
        row(title, all.each_ref().map(|times| percentile(times, percent)));
    }
    row("mean", all.each_ref().map(|times| mean(times)));
    let slowdowns: Vec<f64> = all[0].iter().zip(&all[1]).map(|(jps, two_way)| jps / two_way).collect();
    println!(
        "  JPS is slower than the two-way A* on {} of {} queries, and takes at most {:.1}x its time",
        slowdowns.iter().filter(|&&slowdown| slowdown > 1.0).count(),
        slowdowns.len(),
        percentile(&slowdowns, 100)
    );
}

fn print_summary(title: &str, maps: &[Vec<Vec<Measurement>>]) {
    let joined = |contender: usize| maps.iter().flat_map(|map| &map[contender]).copied().collect();
    let results: Vec<Vec<Measurement>> = (0..contenders().len()).map(joined).collect();
    println!(
        "\n{title:18} {:>10} {:>10} {:>10} {:>10} {:>8} {:>8} {:>8}",
        "median ms", "mean", "99th", "worst", "excess %", "worst %", "peak MB"
    );
    for (contender, result) in contenders().iter().zip(&results).filter(|(_, result)| !result.is_empty()) {
        let times = times(result);
        let [median, tail, worst] = [50, 99, 100].map(|percent| percentile(&times, percent));
        let excess: Vec<f64> = result.iter().map(|measurement| measurement.excess_percent).collect();
        let megabytes = result.iter().filter_map(|measurement| measurement.megabytes).reduce(f64::max);
        println!(
            "{:18} {median:10.3} {:10.3} {tail:10.2} {worst:10.1} {:8.2} {:8.1} {:>8}",
            contender.name,
            mean(&times),
            mean(&excess).abs(),
            percentile(&excess, 100).abs(),
            megabytes.map_or(String::new(), |most| format!("{most:.0}"))
        );
    }
    print_comparison(&results);
}

/// Measures the first `count` queries of each map in `folder`.
pub fn run(folder: &str, count: usize) {
    println!("\nThe first {count} queries of each map, the best of {ROUNDS} times for each");
    match (0..MAPS.len()).map(|index| measure_map(folder, index, count)).collect::<Option<Vec<_>>>() {
        Some(maps) => {
            print_summary("The small maps", &maps[..SMALL_MAPS]);
            print_summary("The large maps", &maps[SMALL_MAPS..]);
        }
        None => println!("Skipped: the maps are not in {folder}; set KARST_DATA"),
    }
}
