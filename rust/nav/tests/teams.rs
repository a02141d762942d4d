mod common;

use std::collections::HashSet;
use std::sync::LazyLock;

use common::referee::{fault, lower_bound, read_task, sum_of_costs};
use glam::IVec3;
use karst_base::{Progress, Stream, mix};
use karst_nav::team::{Policy, TeamAlgorithm, TeamError, TeamPlan, TeamSettings, TeamTask, plan_team};
use karst_nav::{Octree, PathStatus, SearchGrid, read_map};

static POLICY: LazyLock<Policy> = LazyLock::new(|| Policy::read(&common::model("policy")).unwrap());

fn settings(algorithm: TeamAlgorithm, diagonal_moves: bool) -> TeamSettings {
    TeamSettings { algorithm, diagonal_moves, ..TeamSettings::default() }
}

fn plan(grid: &SearchGrid, task: &TeamTask, settings: TeamSettings) -> Result<TeamPlan, TeamError> {
    let plan = plan_team(grid, task, settings, Some(&POLICY), &Progress::default())?;
    assert_eq!(fault(grid.cells(), task, settings.diagonal_moves, &plan), None, "{settings:?}");
    Ok(plan)
}

/// Agents go from a small letter to its capital.
fn drawn(rows: &str) -> (SearchGrid, TeamTask) {
    let rows: Vec<_> = rows.split(' ').collect();
    let mut tree = Octree::new(IVec3::new(rows[0].len() as i32, 1, rows.len() as i32));
    let cells = common::cells_of(tree.size());
    let letters: Vec<_> =
        cells.map(|cell| (rows[cell.z as usize].as_bytes()[cell.x as usize], cell)).collect();
    letters.iter().for_each(|&(letter, cell)| _ = tree.set_solid(cell, letter == b'#'));
    let find = |wanted: u8| letters.iter().find(|(letter, _)| *letter == wanted).map(|(_, cell)| *cell);
    let starts = (b'a'..=b'z').map_while(find).collect();
    let goals = (b'A'..=b'Z').map_while(find).collect();
    (SearchGrid::new(tree), TeamTask { starts, goals, ..TeamTask::default() })
}

/// Returns a random map and a task whose starts and goals are all connected.
fn scattered(random: &mut Stream, size: IVec3, solid_share: f32, count: usize) -> (SearchGrid, TeamTask) {
    let mut tree = Octree::new(size);
    common::cells_of(size)
        .skip(1)
        .filter(|_| random.between(0.0, 1.0) < solid_share)
        .for_each(|cell| _ = tree.set_solid(cell, true));
    let grid = SearchGrid::new(tree);
    let free: Vec<_> = common::cells_of(size).filter(|&cell| grid.are_connected(IVec3::ZERO, cell)).collect();
    let mut draw = || {
        let mut left = free.clone();
        (0..count.min(free.len()))
            .map(|_| left.swap_remove(random.below(left.len() as u64) as usize))
            .collect()
    };
    let task = TeamTask { starts: draw(), goals: draw(), ..TeamTask::default() };
    (grid, task)
}

/// Decides by trying every joint move.
fn is_solvable(tree: &Octree, task: &TeamTask, diagonal_moves: bool) -> bool {
    let mut seen = HashSet::from([task.starts.clone()]);
    let mut open = vec![task.starts.clone()];
    let count = task.starts.len();
    while let Some(now) = open.pop() {
        for choice in 0..9_i32.pow(count as u32) {
            let step = |agent: usize| {
                IVec3::new(choice / 9_i32.pow(agent as u32), 0, choice / 9_i32.pow(agent as u32) / 3) % 3
                    - IVec3::new(1, 0, 1)
            };
            let next: Vec<_> = (0..count).map(|agent| now[agent] + step(agent)).collect();
            if next.iter().any(|&cell| tree.is_solid(cell)) || seen.contains(&next) {
                continue;
            }
            let paths = (0..count).map(|agent| vec![now[agent], next[agent]]).collect();
            let one_step = TeamTask { starts: now.clone(), goals: next.clone(), ..TeamTask::default() };
            if fault(
                tree,
                &one_step,
                diagonal_moves,
                &TeamPlan { paths, has_arrived: vec![true; count], work: 0 },
            )
            .is_none()
            {
                seen.insert(next.clone());
                open.push(next);
            }
        }
    }
    seen.contains(&task.goals)
}

#[test]
fn the_referee_notices_each_kind_of_conflict() {
    let tree = Octree::new(IVec3::splat(3));
    let judge = |paths: [&[[i32; 3]]; 2]| {
        let paths: Vec<Vec<IVec3>> =
            paths.iter().map(|path| path.iter().map(|&cell| cell.into()).collect()).collect();
        let (starts, goals) = paths.iter().map(|path| (path[0], path[path.len() - 1])).unzip();
        fault(
            &tree,
            &TeamTask { starts, goals, ..TeamTask::default() },
            true,
            &TeamPlan { paths, has_arrived: vec![true; 2], work: 0 },
        )
        .is_some()
    };
    assert!(!judge([&[[0, 0, 0], [1, 0, 0]], &[[1, 0, 0], [1, 1, 0]]]), "following");
    assert!(judge([&[[0, 0, 0], [1, 0, 0]], &[[1, 0, 0], [0, 0, 0]]]), "a swap");
    assert!(judge([&[[0, 0, 0], [1, 1, 1]], &[[1, 0, 0], [0, 1, 1]]]), "a crossing");
    assert!(judge([&[[1, 0, 0]], &[[0, 0, 0], [0, 0, 0], [1, 0, 0], [2, 0, 0]]]), "one that has arrived");
    assert!(judge([&[[1, 1, 1]], &[[0, 0, 0], [2, 0, 0]]]), "a jump");
}

#[test]
fn lacam_finds_a_plan_just_when_trying_everything_does() {
    let mut random = Stream::new(1, "tiny");
    let mut counts = [0; 2];
    for round in 0..150 {
        let (grid, task) = scattered(&mut random, IVec3::new(4, 1, 3), 0.3, 3);
        let diagonal_moves = round % 2 == 0;
        let outcome = plan(&grid, &task, settings(TeamAlgorithm::Lacam, diagonal_moves));
        let is_solvable = is_solvable(grid.cells(), &task, diagonal_moves);
        assert_eq!(
            outcome.map(|plan| plan.has_arrived.contains(&false)),
            if is_solvable { Ok(false) } else { Err(TeamError::Unsolvable) }
        );
        counts[usize::from(is_solvable)] += 1;
    }
    assert!(counts.iter().all(|count| *count > 20), "{counts:?}");
}

#[test]
fn no_method_lets_agents_meet_and_each_gets_most_of_them_there() {
    let mut random = Stream::new(2, "crowds");
    for (round, algorithm) in TeamAlgorithm::ALL.repeat(4).into_iter().enumerate() {
        let size = if round < 12 { IVec3::new(14, 1, 14) } else { IVec3::new(7, 4, 7) };
        let (grid, task) = scattered(&mut random, size, 0.1, 30);
        let plan = plan(&grid, &task, settings(algorithm, round / 6 % 2 == 0)).unwrap();
        assert!(plan.has_arrived.iter().filter(|has| **has).count() >= 26, "{algorithm:?} in round {round}");
    }
}

#[test]
fn one_that_has_arrived_in_a_doorway_gives_way() {
    let (grid, mut task) = drawn("...#... b..a..B ...#...");
    task.goals = vec![task.starts[0], IVec3::new(6, 0, 1)];
    for algorithm in [TeamAlgorithm::Lacam, TeamAlgorithm::Windowed, TeamAlgorithm::LocalRepair] {
        assert_eq!(
            plan(&grid, &task, TeamSettings { max_steps: Some(300), ..settings(algorithm, false) })
                .unwrap()
                .has_arrived,
            [true; 2],
            "{algorithm:?}"
        );
    }
}

#[test]
fn partial_sight_walks_into_a_dead_end_that_it_then_remembers() {
    let (grid, mut task) = drawn(
        ".................. .################. a...............#A .################. ..................",
    );
    let steps =
        |task: &TeamTask, algorithm| sum_of_costs(&plan(&grid, task, settings(algorithm, false)).unwrap());
    assert_eq!([steps(&task, TeamAlgorithm::Lacam), steps(&task, TeamAlgorithm::Replan)], [21, 21 + 2 * 11]);
    task.trails = vec![[5, 12].map(|x| IVec3::new(x, 0, 2)).into()];
    assert_eq!(steps(&task, TeamAlgorithm::Replan), 21);
}

#[test]
fn a_large_grid_needs_no_flood() {
    let mut tree = Octree::new(IVec3::new(600, 200, 600));
    common::cells_of(IVec3::new(1, 200, 600))
        .filter(|cell| cell.y / 3 != 30 || cell.z / 3 != 100)
        .for_each(|cell| _ = tree.set_solid(cell.with_x(300), true));
    let side = |x: i32| common::cells_of(IVec3::new(1, 4, 5)).map(move |cell| cell + IVec3::new(x, 85, 290));
    let task = TeamTask {
        starts: side(270).chain(side(330)).collect(),
        goals: side(330).chain(side(270)).collect(),
        ..TeamTask::default()
    };
    let grid = SearchGrid::new(tree);
    for diagonal_moves in [true, false] {
        let plan = plan(&grid, &task, settings(TeamAlgorithm::Lacam, diagonal_moves)).unwrap();
        assert!(
            !plan.has_arrived.contains(&false) && sum_of_costs(&plan) < 40 * 130,
            "{}",
            sum_of_costs(&plan)
        );
    }
}

#[test]
fn an_impossible_task_says_why() {
    let (grid, task) = drawn("ab.#.. .BA#..");
    let cause = |starts: &[IVec3], goals: &[IVec3]| {
        plan(
            &grid,
            &TeamTask { starts: starts.into(), goals: goals.into(), ..TeamTask::default() },
            TeamSettings::default(),
        )
        .unwrap_err()
    };
    let [a, b] = [task.starts[0], task.starts[1]];
    let [to_a, _] = [task.goals[0], task.goals[1]];
    assert_eq!(cause(&[a, a], &task.goals).to_string(), "agents 0 and 1 have the same start");
    assert_eq!(cause(&[a, b], &[to_a, to_a]).to_string(), "agents 0 and 1 have the same goal");
    assert_eq!(cause(&[a, b], &[to_a]), TeamError::Counts(2, 1));
    for (goal, status) in
        [(3, PathStatus::GoalBlocked), (4, PathStatus::Unreachable), (i32::MIN, PathStatus::Outside)]
    {
        assert_eq!(cause(&[a, b], &[to_a, IVec3::X * goal]), TeamError::NoPath(1, status));
    }
    // Two cannot pass in the corridor, and the others have too many ways to try them all.
    let (grid, task) = drawn("aBAb#cdef.. #####...... #####FEDC..");
    assert_eq!(
        plan(&grid, &task, TeamSettings { effort: 0.01, ..TeamSettings::default() }),
        Err(TeamError::OutOfBudget)
    );
    assert_eq!(plan(&grid, &TeamTask::default(), TeamSettings::default()).unwrap().paths.len(), 0);
}

#[test]
fn a_seed_keeps_its_plan() {
    let (grid, task) = scattered(&mut Stream::new(3, "pinned"), IVec3::new(10, 2, 10), 0.15, 25);
    // The hash is that of the first six algorithms, so that adding one leaves it valid.
    let cells = TeamAlgorithm::ALL
        .into_iter()
        .take(6)
        .flat_map(|algorithm| plan(&grid, &task, settings(algorithm, true)).unwrap().paths)
        .flatten();
    assert_eq!(
        cells.fold(0, |hash, cell| mix(hash ^ cell.dot(IVec3::new(1, 100, 10_000)) as u64)),
        6985183047483332805
    );
}

fn public_instances(name: &str, count: usize) -> Option<(SearchGrid, Vec<TeamTask>)> {
    let task =
        |number| Some(read_task(&common::public_file(&format!("mapf/{name}-random-{number}.scen"))?, count));
    Some((
        SearchGrid::new(read_map(&common::public_file(&format!("mapf/{name}.map"))?).unwrap()),
        (1..=5).map(task).collect::<Option<_>>()?,
    ))
}

#[test]
fn every_public_instance_is_solved_and_the_paths_are_short() {
    let random = "random-32-32-20";
    let warehouse = "warehouse-10-20-10-2-1";
    for (name, count, most) in [
        (random, 100, 1.3),
        (warehouse, 100, 1.3),
        ("maze-32-32-4", 100, 1.6),
        ("room-64-64-8", 100, 1.3),
        (random, 400, 5.0),
        (warehouse, 400, 2.5),
    ] {
        let Some((grid, tasks)) = public_instances(name, count) else { return };
        for task in &tasks {
            let plan = plan(&grid, task, settings(TeamAlgorithm::Lacam, false)).unwrap();
            assert!(!plan.has_arrived.contains(&false));
            assert!(
                sum_of_costs(&plan) as f64 <= most * lower_bound(grid.cells(), task) as f64,
                "{name} with {count}"
            );
        }
    }
}

#[test]
fn switching_beats_replan_in_a_dense_crowd() {
    let Some((grid, tasks)) = public_instances("random-32-32-20", 200) else { return };
    let arrived = |algorithm| {
        let plan =
            plan(&grid, &tasks[0], TeamSettings { max_steps: Some(200), ..settings(algorithm, false) })
                .unwrap();
        plan.has_arrived.iter().filter(|has| **has).count()
    };
    assert!(arrived(TeamAlgorithm::Switching) > arrived(TeamAlgorithm::Replan) + 5);
}
