//! One step for all agents by priority inheritance with backtracking (Okumura, Machida, Défago and Tamura, 2022), with the rule of
//! Okumura (2023) by which two agents back out of a corridor to change places.

use rustc_hash::FxHashMap;

use super::graph::Vertex;
use super::world::{ByVertex, World};

/// A longer chain of pushes fails, which bounds the stack.
const MOST_PUSHES: usize = 400;
const LONGEST_CORRIDOR: usize = 256;

#[derive(Default)]
pub struct Pibt {
    now: Vec<Vertex>,
    next: Vec<Option<Vertex>>,
    holders: ByVertex<Option<u32>>,
    is_claimed: ByVertex<bool>,
    /// Who last took each.
    lanes: FxHashMap<u64, u32>,
}

impl Pibt {
    /// The agents of `order` choose in turn, and the first of them go where `forced` says. `None` if that leaves one no place.
    pub fn step(
        &mut self,
        world: &mut World,
        now: &[Vertex],
        order: &[u32],
        forced: &[Vertex],
    ) -> Option<Vec<Vertex>> {
        (self.now, self.next) = (now.to_vec(), vec![None; now.len()]);
        (0..).zip(now).for_each(|(agent, &vertex)| *self.holders.at(vertex) = Some(agent));
        world.work += now.len() as u64;
        let works = order.iter().zip(forced).all(|(&agent, &to)| self.claim(world, agent as usize, to))
            && order.iter().all(|&agent| {
                let agent = agent as usize;
                self.next[agent].is_some() || self.choose(world, agent, 0)
            });
        for (&vertex, next) in now.iter().zip(&self.next) {
            *self.holders.at(vertex) = None;
            next.iter().for_each(|&next| *self.is_claimed.at(next) = false);
        }
        self.lanes.clear();
        works.then(|| self.next.iter().flatten().copied().collect())
    }

    fn claim(&mut self, world: &World, agent: usize, to: Vertex) -> bool {
        if *self.is_claimed.at(to) {
            return false;
        }
        if to != self.now[agent] {
            let lane = world.graph.lane(self.now[agent], to);
            let is_in = |other: usize| {
                self.next[other].is_some_and(|to| world.graph.lane(self.now[other], to) == lane)
            };
            if self.lanes.get(&lane).is_some_and(|&other| other as usize != agent && is_in(other as usize)) {
                return false;
            }
            self.lanes.insert(lane, agent as u32);
        }
        (self.next[agent], *self.is_claimed.at(to)) = (Some(to), true);
        true
    }

    /// If it finds no place, it stays, and whoever pushed it must choose again.
    fn choose(&mut self, world: &mut World, agent: usize, pushes: usize) -> bool {
        let (here, mut options) = (self.now[agent], Vec::new());
        world.graph.options(here, &mut options);
        world.work += options.len() as u64;
        let mut ranked: Vec<_> = (options.iter())
            .map(|&(to, cost)| {
                let distance = if to == world.goals[agent] { 0 } else { world.distance(agent, to) + cost };
                (u64::from(distance) << 32 | world.random.bits() >> 32, to)
            })
            .collect();
        ranked.sort_unstable();
        let partner = self.partner(world, agent, ranked[0].1);
        if partner.is_some() {
            ranked.reverse();
        }
        for (rank, &(_, to)) in ranked.iter().enumerate() {
            let pushed = self
                .holders
                .at(to)
                .map(|other| other as usize)
                .filter(|&other| other != agent && self.next[other].is_none());
            if (pushed.is_some() && pushes == MOST_PUSHES) || !self.claim(world, agent, to) {
                continue;
            }
            if pushed.is_some_and(|other| !self.choose(world, other, pushes + 1)) {
                continue;
            }
            if let Some(partner) = partner.filter(|&partner| rank == 0 && self.next[partner].is_none()) {
                self.claim(world, partner, here);
            }
            return true;
        }
        (self.next[agent], *self.is_claimed.at(here)) = (Some(here), true);
        false
    }

    /// Whom it must pull after it, away from `best`, to a place where they can pass.
    fn partner(&mut self, world: &mut World, agent: usize, best: Vertex) -> Option<usize> {
        let here = self.now[agent];
        if best == here {
            return None;
        }
        let ahead =
            self.holders.at(best).map(|other| other as usize).filter(|&other| self.next[other].is_none());
        let mut partner = ahead.filter(|&other| self.must_pass(world, [agent, other], here, best));
        if partner.is_none() && self.ways_on(world, here, best).0 < 2 {
            for index in 0..world.graph.edges(here).len() {
                let vertex = world.graph.edges(here)[index].0;
                let behind = self.holders.at(vertex).map(|other| other as usize).filter(|_| vertex != best);
                partner = partner
                    .or_else(|| behind.filter(|&other| self.must_pass(world, [other, agent], here, best)));
            }
        }
        partner.filter(|_| self.has_junction(world, best, here))
    }

    /// How many ways lead on from `at`, and one of them. A dead end that is its holder's goal is none.
    fn ways_on(&mut self, world: &mut World, from: Vertex, at: Vertex) -> (usize, Vertex) {
        let mut ways = (0, at);
        for index in 0..world.graph.edges(at).len() {
            let next = world.graph.edges(at)[index].0;
            let is_settled = self.holders.at(next).is_some_and(|other| world.goals[other as usize] == next);
            if next != from && !(is_settled && world.graph.edges(next).len() == 1) {
                ways = (ways.0 + 1, next);
            }
            if ways.0 == 2 {
                break;
            }
        }
        ways
    }

    /// Whether pushing would only drive the second agent along a corridor that it has to come back through.
    fn must_pass(
        &mut self,
        world: &mut World,
        [pusher, pushed]: [usize; 2],
        mut from: Vertex,
        mut at: Vertex,
    ) -> bool {
        while world.distance(pusher, at) < world.distance(pusher, from) {
            match self.ways_on(world, from, at) {
                (0, _) => break,
                (1, next) => (from, at) = (at, next),
                _ => return false,
            }
        }
        world.distance(pushed, from) < world.distance(pushed, at)
            && (from == world.goals[pusher] || world.distance(pusher, at) < world.distance(pusher, from))
    }

    fn has_junction(&mut self, world: &mut World, mut from: Vertex, mut at: Vertex) -> bool {
        for _ in 0..LONGEST_CORRIDOR {
            match self.ways_on(world, from, at) {
                (1, next) => (from, at) = (at, next),
                (count, _) => return count > 0,
            }
        }
        false
    }
}
