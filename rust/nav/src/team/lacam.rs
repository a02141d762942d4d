//! LaCAM (Okumura, 2023): a depth-first search over the joint positions of all agents. PIBT proposes each
//! step. When a configuration comes up again, the moves of ever more agents are forced, until every step has
//! been tried. It therefore finds a plan if one exists.

use std::collections::VecDeque;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::TeamError;
use super::graph::{Vertex, VertexPaths};
use super::pibt::Pibt;
use super::problem::TeamProblem;

/// The search stores at most this many vertices and forced moves, which is about 500 MB.
const MAX_STORED: usize = 32 << 20;
/// When a configuration comes up again, the search restarts one time in this many. That gets it out of deep,
/// narrow jams.
const RESTART_ODDS: usize = 1000;

struct Configuration {
    positions: Rc<[Vertex]>,
    parent: usize,
    /// For each agent, the steps since it was at its goal.
    waits: Vec<u32>,
    order: Vec<u32>,
    /// The constraints that are still to be tried. Each forces the moves of the first agents of `order`.
    untried: VecDeque<Vec<Vertex>>,
}

pub fn plan(problem: &mut TeamProblem) -> Result<VertexPaths, TeamError> {
    let starts = problem.starts.clone();
    let count = problem.agent_count();
    let lengths: Vec<_> = (0..count).map(|agent| problem.distance(agent, starts[agent])).collect();
    let configuration = |positions, parent, waits: Vec<u32>| {
        let mut order: Vec<_> = (0..count as u32).collect();
        order.sort_by_key(|&agent| std::cmp::Reverse((waits[agent as usize], lengths[agent as usize])));
        Configuration { positions, parent, waits, order, untried: [Vec::new()].into() }
    };
    let mut configurations = vec![configuration(starts.into(), 0, vec![0; count])];
    let mut known = FxHashMap::from_iter([(Rc::clone(&configurations[0].positions), 0)]);
    let mut open = vec![0];
    let mut pibt = Pibt::default();
    let mut options = Vec::new();
    let mut stored = 0;
    while let Some(&index) = open.last() {
        if *configurations[index].positions == problem.goals {
            let mut chain: Vec<_> = std::iter::successors(Some(index), |&index| {
                (index > 0).then(|| configurations[index].parent)
            })
            .collect();
            chain.reverse();
            return Ok((0..count)
                .map(|agent| chain.iter().map(|&index| configurations[index].positions[agent]).collect())
                .collect());
        }
        if !problem.has_budget_left()? || stored > MAX_STORED {
            return Err(TeamError::OutOfBudget);
        }
        let Configuration { positions, waits, order, untried, .. } = &mut configurations[index];
        let Some(forced) = untried.pop_front() else {
            open.pop();
            continue;
        };
        if let Some(&agent) = order.get(forced.len()) {
            problem.graph.moves_from(positions[agent as usize], &mut options);
            problem.shuffle(&mut options);
            untried.extend(options.iter().map(|&(to, _)| [&forced[..], &[to]].concat()));
            stored += options.len() * (3 + forced.len() / 4);
        }
        let Some(next) = pibt.step(problem, positions, order, &forced) else { continue };
        if let Some(&again) = known.get(&next[..]) {
            open.push(if problem.random_below(RESTART_ODDS) == 0 { 0 } else { again });
            continue;
        }
        let waits = (0..count)
            .map(|agent| if next[agent] == problem.goals[agent] { 0 } else { waits[agent] + 1 })
            .collect();
        let next: Rc<[Vertex]> = next.into();
        known.insert(Rc::clone(&next), configurations.len());
        open.push(configurations.len());
        configurations.push(configuration(next, index, waits));
        stored += count + 12;
    }
    Err(TeamError::Unsolvable)
}
