//! Plays out a planner that decides a step at a time, and stops the moves that would collide.

use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{STEP, Vertex};
use super::world::World;
use super::{Paths, TeamError};

/// Of all paths together.
const MOST_CELLS: usize = 8 << 20;

pub trait Mover {
    /// For each agent, its own vertex or a neighbour.
    fn wishes(&mut self, world: &mut World, places: &[Vertex]) -> Vec<Vertex>;
}

pub fn holders(places: &[Vertex]) -> FxHashMap<Vertex, usize> {
    places.iter().copied().zip(0..).collect()
}

/// Until all are at their goals, or the steps or the budget run out.
pub fn play(world: &mut World, mover: &mut dyn Mover) -> Result<Paths, TeamError> {
    let mut places = world.starts.clone();
    let longest =
        (0..places.len()).map(|agent| world.distance(agent, places[agent]) / STEP).max().unwrap_or(0)
            as usize;
    let limit = world.settings.max_steps.map_or(64 + 4 * longest + 2 * places.len(), |steps| steps as usize);
    let mut paths: Paths = places.iter().map(|&place| vec![place]).collect();
    for _ in 0..limit.min(MOST_CELLS / places.len().max(1)) {
        if places == world.goals || !world.goes_on()? {
            break;
        }
        let wishes = mover.wishes(world, &places);
        places = settle(world, &places, wishes);
        paths.iter_mut().zip(&places).for_each(|(path, &place)| path.push(place));
    }
    Ok(paths)
}

/// Of those who want one vertex or one lane, any one gets it. Whoever is stopped stops those behind it.
fn settle(world: &mut World, places: &[Vertex], mut next: Vec<Vertex>) -> Vec<Vertex> {
    let (mut comers, mut lanes, mut stopped) = (FxHashMap::default(), FxHashSet::default(), Vec::new());
    let first = world.below(places.len());
    for agent in (first..places.len()).chain(0..first) {
        let to = next[agent];
        if to != places[agent]
            && !comers.contains_key(&to)
            && lanes.insert(world.graph.lane(places[agent], to))
        {
            comers.insert(to, agent);
        } else {
            stopped.push(agent);
        }
    }
    while let Some(agent) = stopped.pop() {
        next[agent] = places[agent];
        stopped.extend(comers.remove(&places[agent]));
    }
    next
}
