//! LaCAM (Okumura, 2023): a depth-first search over the places of all agents. PIBT proposes each step, and when a state comes up again,
//! ever more agents are told where to go, until every step has been tried. So it finds a plan if there is any.

use std::collections::VecDeque;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::graph::Vertex;
use super::pibt::Pibt;
use super::world::World;
use super::{Paths, TeamError};

/// The vertices and forced moves that it may keep, which is about 500 MB.
const MOST_STORED: usize = 32 << 20;
/// One time in this many that a state comes up again, it goes back to the start, which gets it out of a jam that is deep but narrow.
const RESTART_ODDS: usize = 1000;

struct State {
    places: Rc<[Vertex]>,
    before: usize,
    /// For each agent, the steps since it was at its goal.
    waits: Vec<u32>,
    order: Vec<u32>,
    /// Moves for the first agents of `order`, which are still to be tried.
    untried: VecDeque<Vec<Vertex>>,
}

pub fn plan(world: &mut World) -> Result<Paths, TeamError> {
    let (starts, count) = (world.starts.clone(), world.count());
    let lengths: Vec<_> = (0..count).map(|agent| world.distance(agent, starts[agent])).collect();
    let state = |places, before, waits: Vec<u32>| {
        let mut order: Vec<_> = (0..count as u32).collect();
        order.sort_by_key(|&agent| std::cmp::Reverse((waits[agent as usize], lengths[agent as usize])));
        State { places, before, waits, order, untried: [Vec::new()].into() }
    };
    let mut states = vec![state(starts.into(), 0, vec![0; count])];
    let mut known = FxHashMap::from_iter([(Rc::clone(&states[0].places), 0)]);
    let (mut open, mut pibt, mut options, mut stored) = (vec![0], Pibt::default(), Vec::new(), 0);
    while let Some(&index) = open.last() {
        if *states[index].places == world.goals {
            let mut chain: Vec<_> =
                std::iter::successors(Some(index), |&index| (index > 0).then(|| states[index].before))
                    .collect();
            chain.reverse();
            return Ok((0..count)
                .map(|agent| chain.iter().map(|&index| states[index].places[agent]).collect())
                .collect());
        }
        if !world.goes_on()? || stored > MOST_STORED {
            return Err(TeamError::OutOfBudget);
        }
        let State { places, waits, order, untried, .. } = &mut states[index];
        let Some(forced) = untried.pop_front() else {
            open.pop();
            continue;
        };
        if let Some(&agent) = order.get(forced.len()) {
            world.graph.options(places[agent as usize], &mut options);
            world.shuffle(&mut options);
            untried.extend(options.iter().map(|&(to, _)| [&forced[..], &[to]].concat()));
            stored += options.len() * (3 + forced.len() / 4);
        }
        let Some(next) = pibt.step(world, places, order, &forced) else { continue };
        if let Some(&again) = known.get(&next[..]) {
            open.push(if world.below(RESTART_ODDS) == 0 { 0 } else { again });
            continue;
        }
        let waits = (0..count)
            .map(|agent| if next[agent] == world.goals[agent] { 0 } else { waits[agent] + 1 })
            .collect();
        let next: Rc<[Vertex]> = next.into();
        known.insert(Rc::clone(&next), states.len());
        open.push(states.len());
        states.push(state(next, index, waits));
        stored += count + 12;
    }
    Err(TeamError::Unsolvable)
}
