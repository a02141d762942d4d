//! Shortens a plan by large neighbourhood search (Li, Chen, Harabor, Stuckey and Koenig, 2021): a few agents that are in each other's way
//! plan again, one after another, and the result is kept if it is no worse.

use super::TeamError;
use super::graph::{STEP_COST, Vertex, VertexPaths};
use super::problem::TeamProblem;
use super::reservations::{Horizon, Reservations};

const GROUP_SIZE: usize = 5;
/// One search may expand this many nodes for each step that its path may have.
const EXPANSIONS_PER_STEP: u32 = 60;
const ROUNDS_PER_AGENT: usize = 12;

/// The paths must not end in waits.
pub fn shorten_plan(
    problem: &mut TeamProblem,
    paths: &mut VertexPaths,
    budget: u64,
) -> Result<(), TeamError> {
    let count = problem.agent_count();
    let mut table = Reservations::default();
    let end = problem.work + budget;
    let shortest: Vec<_> =
        (0..count).map(|agent| (problem.distance(agent, paths[agent][0]) / STEP_COST) as usize + 1).collect();
    if paths.iter().map(Vec::len).sum::<usize>() as u64 > budget / 4 {
        return Ok(());
    }
    paths.iter().enumerate().for_each(|(agent, path)| table.add(&problem.graph, agent, path));
    for round in 0..ROUNDS_PER_AGENT * count {
        let delayed = (round + problem.random_below(2) * problem.random_below(count)) % count;
        if !problem.has_budget_left()? || problem.work > end {
            break;
        } else if paths[delayed].len() <= shortest[delayed] {
            continue;
        }
        // In the first rounds each agent plans alone, which removes most of PIBT's needless moves for little
        // work.
        let mut group = if round < count {
            vec![delayed]
        } else {
            conflict_group(problem, &mut table, delayed, &paths[delayed])
        };
        problem.shuffle(&mut group);
        group.iter().for_each(|&agent| table.remove(&problem.graph, &paths[agent]));
        let mut slack =
            group.iter().map(|&agent| paths[agent].len().saturating_sub(shortest[agent])).sum::<usize>();
        let mut found = Vec::new();
        for &agent in &group {
            let latest = (shortest[agent].min(paths[agent].len()) + slack - 1) as u32;
            let max_expansions = EXPANSIONS_PER_STEP * latest.min(paths[agent].len() as u32 + 8);
            let Some(path) =
                table.find(problem, agent, paths[agent][0], Horizon::Arrival(latest), max_expansions)
            else {
                break;
            };
            slack -= path.len().saturating_sub(shortest[agent].min(paths[agent].len()));
            table.add(&problem.graph, agent, &path);
            found.push(path);
        }
        if found.len() == group.len() {
            group.iter().zip(found).for_each(|(&agent, path)| paths[agent] = path);
        } else {
            found.iter().for_each(|path| table.remove(&problem.graph, path));
            group.iter().for_each(|&agent| table.add(&problem.graph, agent, &paths[agent]));
        }
        problem.work += group.iter().map(|&agent| paths[agent].len() as u64).sum::<u64>();
    }
    Ok(())
}

/// Returns an agent, the last agent to cross its goal, and those that it would meet on a shortest path from
/// some point of its own.
fn conflict_group(
    problem: &mut TeamProblem,
    table: &mut Reservations,
    agent: usize,
    path: &[Vertex],
) -> Vec<usize> {
    let goal = problem.goals[agent];
    let mut options = Vec::new();
    let mut group = vec![agent];
    let mut add = |other: Option<usize>| {
        group.extend(other.filter(|other| group.len() < GROUP_SIZE && !group.contains(other)))
    };
    add(table
        .last_visit(goal)
        .filter(|visit| visit.0 as usize + 3 > path.len())
        .map(|visit| visit.1 as usize));
    for attempt in 0..3 {
        let mut time = if attempt == 0 { 0 } else { problem.random_below(path.len()) };
        let mut vertex = path[time];
        while vertex != goal {
            problem.graph.moves_from(vertex, &mut options);
            problem.shuffle(&mut options);
            let next =
                options.iter().map(|option| option.0).min_by_key(|&next| problem.distance(agent, next));
            vertex = next.filter(|next| *next != vertex).unwrap_or(goal);
            time += 1;
            problem.work += options.len() as u64;
            add(table.occupant(vertex, time as u32).or_else(|| table.occupant(vertex, time as u32 - 1)));
        }
    }
    group
}
