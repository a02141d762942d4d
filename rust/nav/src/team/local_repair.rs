//! Local Repair A*: each agent follows its own path, and plans again around its neighbours when one is in the way.

use super::best_first::BestFirst;
use super::graph::{STEP, Vertex};
use super::stepping::{Mover, holders};
use super::world::World;

const PATIENCE: usize = 300;
const MOST_AGITATION: u32 = 16;

#[derive(Clone, Default)]
struct Walker {
    /// Round its neighbours, with the next vertex last. After that it goes straight down its distances.
    detour: Vec<Vertex>,
    wish: Option<Vertex>,
    /// The guard against livelock. Each repair adds to it, and the more there is, the more often it moves at random.
    agitation: u32,
    nearest: u32,
    is_nudged: bool,
}

#[derive(Default)]
pub struct LocalRepair {
    walkers: Vec<Walker>,
    search: BestFirst<Vertex>,
}

impl Mover for LocalRepair {
    fn wishes(&mut self, world: &mut World, places: &[Vertex]) -> Vec<Vertex> {
        self.walkers.resize(places.len(), Walker { nearest: u32::MAX, ..Walker::default() });
        let (holders, mut options) = (holders(places), Vec::new());
        let wish = |(agent, &here): (usize, &Vertex)| {
            let (mut walker, distance) =
                (std::mem::take(&mut self.walkers[agent]), world.distance(agent, here));
            if distance < walker.nearest {
                (walker.nearest, walker.agitation) = (distance, 0);
            }
            world.graph.options(here, &mut options);
            world.shuffle(&mut options);
            world.work += options.len() as u64;
            let best = options
                .iter()
                .min_by_key(|(to, cost)| world.distance(agent, *to) + cost)
                .map_or(here, |best| best.0);
            let was_stopped = walker.wish.is_some_and(|wish| wish != here);
            let mut next = walker.detour.pop().filter(|_| !was_stopped).unwrap_or(if distance == 0 {
                here
            } else {
                best
            });
            let blocker = holders.get(&next).copied().filter(|&other| other != agent);
            let is_nudged = std::mem::take(&mut walker.is_nudged);
            if blocker.is_some() || was_stopped || is_nudged {
                walker.agitation = (walker.agitation + 1).min(MOST_AGITATION);
                let (taken, free): (Vec<_>, Vec<_>) = options
                    .iter()
                    .map(|option| option.0)
                    .partition(|to| *to != here && holders.contains_key(to));
                let is_erratic =
                    is_nudged || world.below(2 * MOST_AGITATION as usize) < walker.agitation as usize;
                walker.detour = if is_erratic { Vec::new() } else { self.detour(world, agent, here, &taken) };
                next = walker.detour.pop().unwrap_or(free[0]);
                // Without this, one that has arrived in a doorway would shut it for good.
                blocker
                    .filter(|_| walker.agitation > 3)
                    .iter()
                    .for_each(|&other| self.walkers[other].is_nudged = true);
            }
            walker.wish = Some(next);
            self.walkers[agent] = walker;
            next
        };
        places.iter().enumerate().map(wish).collect()
    }
}

impl LocalRepair {
    /// Up to where the agent is past its neighbours. Empty if it finds none.
    fn detour(&mut self, world: &mut World, agent: usize, here: Vertex, taken: &[Vertex]) -> Vec<Vertex> {
        let (past, mut options) = (world.distance(agent, here).saturating_sub(2 * STEP), Vec::new());
        self.search.start(here);
        for _ in 0..PATIENCE {
            let Some((vertex, cost)) = self.search.take() else { break };
            if world.distance(agent, vertex) <= past {
                return self.search.way_back().filter(|vertex| *vertex != here).collect();
            }
            world.graph.options(vertex, &mut options);
            world.work += options.len() as u64;
            for &(next, length) in options.iter().filter(|option| !taken.contains(&option.0)) {
                self.search.offer(next, cost + length, || world.distance(agent, next));
            }
        }
        Vec::new()
    }
}
