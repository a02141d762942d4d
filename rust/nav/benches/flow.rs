//! Measures planning for a crowd with one target: by flow fields, and by a search for each agent. It also times
//! `find_border`. An argument keeps only the levels whose names contain it.

#[path = "../tests/common/town.rs"]
mod town;

use std::hint::black_box;
use std::sync::Arc;
use std::time::Instant;

use glam::DVec3;
use karst_nav::{FlowFields, NavVolume, PathStatus, Route, SearchSettings, Searcher};
use town::Town;

const RUNS: usize = 3;

/// The times are in milliseconds.
struct Run {
    total: f64,
    longest_request: f64,
    length: f64,
}

fn plan_all(requests: &[[DVec3; 2]], mut plan: impl FnMut([DVec3; 2]) -> Route) -> Vec<(f64, f64)> {
    let timed = |&ends: &[DVec3; 2]| {
        let start = Instant::now();
        let route = plan(ends);
        let time = start.elapsed().as_secs_f64() * 1e3;
        assert_eq!(route.status, PathStatus::Found);
        (time, route.points.windows(2).map(|leg| leg[0].distance(leg[1])).sum())
    };
    requests.iter().map(timed).collect()
}

/// Each run does the same work for a request, so its best time leaves out what other programs took.
fn best_of(run: impl Fn() -> Vec<(f64, f64)>) -> Run {
    let runs: Vec<_> = (0..RUNS).map(|_| run()).collect();
    let best = |index: usize| runs.iter().map(|run| run[index].0).fold(f64::INFINITY, f64::min);
    let times: Vec<f64> = (0..runs[0].len()).map(best).collect();
    Run {
        total: times.iter().sum(),
        longest_request: times.iter().copied().fold(0.0, f64::max),
        length: runs[0].iter().map(|request| request.1).sum(),
    }
}

fn compare(name: &str, volume: &Arc<NavVolume>, requests: &[[DVec3; 2]]) {
    let query = volume.query(SearchSettings::default(), 0.0).unwrap();
    let separate = best_of(|| {
        let mut searcher = Searcher::default();
        plan_all(requests, |[from, to]| query.route_points(&mut searcher, from, to))
    });
    let shared = best_of(|| {
        let mut searcher = Searcher::default();
        let mut fields = FlowFields::default();
        fields.keep_up_with(Some(volume));
        plan_all(requests, |ends| fields.route(&query, &mut searcher, ends, None))
    });
    println!(
        "{name:<46} {:>8.1} ms against {:>8.1} ms, {:>5.1}x; longest request {:.1} against {:.1} ms; paths {:+.1}%",
        shared.total,
        separate.total,
        separate.total / shared.total,
        shared.longest_request,
        separate.longest_request,
        (shared.length / separate.length - 1.0) * 100.0,
    );
}

fn time_borders(name: &str, volume: &NavVolume, starts: &[DVec3]) {
    let query = volume.query(SearchSettings::default(), 0.0).unwrap();
    let pass = |_| {
        let start = Instant::now();
        for &from in starts {
            black_box(query.find_border(from, from + DVec3::new(0.4, 0.0, 0.3)));
        }
        start.elapsed().as_secs_f64() * 1e9 / starts.len() as f64
    };
    println!("{name}, find_border over 0.5 m: {:.0} ns", (0..20).map(pass).fold(f64::INFINITY, f64::min));
}

/// The target runs for a second at 4 m/s. As an agent does, each chaser plans again whenever the target has moved
/// by a twentieth of its distance.
fn chase(starts: &[DVec3], first_goal: DVec3) -> Vec<[DVec3; 2]> {
    let mut planned_for = vec![DVec3::INFINITY; starts.len()];
    let mut requests = Vec::new();
    for tick in 0..60 {
        let goal = first_goal - DVec3::X * f64::from(tick) / 15.0;
        for (&start, last_goal) in starts.iter().zip(&mut planned_for) {
            if last_goal.distance(goal) > start.distance(goal) / 20.0 {
                *last_goal = goal;
                requests.push([start, goal]);
            }
        }
    }
    requests
}

fn main() {
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    for (name, is_for_walking, cell_size, has_walls) in [
        ("walking, rooms", true, 0.25, true),
        ("walking, pillars", true, 0.25, false),
        ("flying, rooms", false, 1.0, true),
        ("flying, rooms, 0.5 m", false, 0.5, true),
        ("flying, pillars", false, 1.0, false),
    ] {
        if !name.contains(&filter) {
            continue;
        }
        let town = Town { rooms: 8, cell_size, is_for_walking, has_walls };
        let volume = Arc::new(town.bake());
        let starts = town.starts(&volume, 2000);
        let requests: Vec<_> = starts.iter().map(|&start| [start, town.goal()]).collect();
        compare(&format!("{name}, 2,000"), &volume, &requests);
        compare(&format!("{name}, 2,000, moving"), &volume, &chase(&starts, town.goal()));
        for count in [20, 200] {
            compare(&format!("{name}, {count}"), &volume, &requests[..count]);
        }
        time_borders(name, &volume, &starts);
    }
}
