//! Shortens a plan by large neighbourhood search (Li, Chen, Harabor, Stuckey and Koenig, 2021): a few agents that are in each other's way
//! plan again, one after another, and the result is kept if it is no worse.

use super::graph::{STEP, Vertex};
use super::reservations::{Horizon, Reservations};
use super::world::World;
use super::{Paths, TeamError};

const GROUP: usize = 5;
/// The expansions of one search, for each step that its path may have.
const PATIENCE: u32 = 60;
const ROUNDS_PER_AGENT: usize = 12;

/// No path ends in waiting.
pub fn polish(world: &mut World, paths: &mut Paths, budget: u64) -> Result<(), TeamError> {
    let (count, mut table, end) = (world.count(), Reservations::default(), world.work + budget);
    let shortest: Vec<_> =
        (0..count).map(|agent| (world.distance(agent, paths[agent][0]) / STEP) as usize + 1).collect();
    if paths.iter().map(Vec::len).sum::<usize>() as u64 > budget / 4 {
        return Ok(());
    }
    paths.iter().enumerate().for_each(|(agent, path)| table.add(&world.graph, agent, path));
    for round in 0..ROUNDS_PER_AGENT * count {
        let late = (round + world.below(2) * world.below(count)) % count;
        if !world.goes_on()? || world.work > end {
            break;
        } else if paths[late].len() <= shortest[late] {
            continue;
        }
        // At first each goes alone, which takes out most of PIBT's needless moves for little work.
        let mut group =
            if round < count { vec![late] } else { hinderers(world, &mut table, late, &paths[late]) };
        world.shuffle(&mut group);
        group.iter().for_each(|&agent| table.remove(&world.graph, &paths[agent]));
        let mut slack =
            group.iter().map(|&agent| paths[agent].len().saturating_sub(shortest[agent])).sum::<usize>();
        let mut found = Vec::new();
        for &agent in &group {
            let latest = (shortest[agent].min(paths[agent].len()) + slack - 1) as u32;
            let patience = PATIENCE * latest.min(paths[agent].len() as u32 + 8);
            let Some(path) = table.find(world, agent, paths[agent][0], Horizon::Arrival(latest), patience)
            else {
                break;
            };
            slack -= path.len().saturating_sub(shortest[agent].min(paths[agent].len()));
            table.add(&world.graph, agent, &path);
            found.push(path);
        }
        if found.len() == group.len() {
            group.iter().zip(found).for_each(|(&agent, path)| paths[agent] = path);
        } else {
            found.iter().for_each(|path| table.remove(&world.graph, path));
            group.iter().for_each(|&agent| table.add(&world.graph, agent, &paths[agent]));
        }
        world.work += group.iter().map(|&agent| paths[agent].len() as u64).sum::<u64>();
    }
    Ok(())
}

/// An agent, the last to cross its goal, and those that it would meet on a shortest way from some point of its path.
fn hinderers(world: &mut World, table: &mut Reservations, agent: usize, path: &[Vertex]) -> Vec<usize> {
    let (goal, mut options, mut group) = (world.goals[agent], Vec::new(), vec![agent]);
    let mut add = |other: Option<usize>| {
        group.extend(other.filter(|other| group.len() < GROUP && !group.contains(other)))
    };
    add(table
        .last_visit(goal)
        .filter(|visit| visit.0 as usize + 3 > path.len())
        .map(|visit| visit.1 as usize));
    for attempt in 0..3 {
        let mut time = if attempt == 0 { 0 } else { world.below(path.len()) };
        let mut vertex = path[time];
        while vertex != goal {
            world.graph.options(vertex, &mut options);
            world.shuffle(&mut options);
            let next = options.iter().map(|option| option.0).min_by_key(|&next| world.distance(agent, next));
            (vertex, time, world.work) = (
                next.filter(|next| *next != vertex).unwrap_or(goal),
                time + 1,
                world.work + options.len() as u64,
            );
            add(table.holder(vertex, time as u32).or_else(|| table.holder(vertex, time as u32 - 1)));
        }
    }
    group
}
