//! One step for all agents by priority inheritance with backtracking (Okumura, Machida, Défago and Tamura, 2022), with the rule of
//! Okumura (2023) by which two agents back out of a corridor to change places.

use rustc_hash::FxHashMap;

use super::graph::Vertex;
use super::problem::{ByVertex, TeamProblem};

/// A longer chain of pushes fails, which bounds the stack.
const MAX_PUSHES: usize = 400;
const LONGEST_CORRIDOR: usize = 256;

#[derive(Default)]
pub struct Pibt {
    now: Vec<Vertex>,
    next: Vec<Option<Vertex>>,
    occupants: ByVertex<Option<u32>>,
    is_claimed: ByVertex<bool>,
    /// The agent that last claimed each midpoint.
    midpoints: FxHashMap<u64, u32>,
}

impl Pibt {
    /// Returns the next positions. The agents choose in `order`, and the first of them move where `forced`
    /// says. Returns `None` if that leaves an agent without a cell.
    pub fn step(
        &mut self,
        problem: &mut TeamProblem,
        now: &[Vertex],
        order: &[u32],
        forced: &[Vertex],
    ) -> Option<Vec<Vertex>> {
        self.now = now.to_vec();
        self.next = vec![None; now.len()];
        (0..).zip(now).for_each(|(agent, &vertex)| *self.occupants.at(vertex) = Some(agent));
        problem.work += now.len() as u64;
        let succeeded = order.iter().zip(forced).all(|(&agent, &to)| self.claim(problem, agent as usize, to))
            && order.iter().all(|&agent| {
                let agent = agent as usize;
                self.next[agent].is_some() || self.choose(problem, agent, 0)
            });
        for (&vertex, next) in now.iter().zip(&self.next) {
            *self.occupants.at(vertex) = None;
            if let Some(next) = *next {
                *self.is_claimed.at(next) = false;
            }
        }
        self.midpoints.clear();
        succeeded.then(|| self.next.iter().flatten().copied().collect())
    }

    fn claim(&mut self, problem: &TeamProblem, agent: usize, to: Vertex) -> bool {
        if *self.is_claimed.at(to) {
            return false;
        }
        if to != self.now[agent] {
            let midpoint = problem.graph.move_midpoint(self.now[agent], to);
            let is_in = |other: usize| {
                self.next[other]
                    .is_some_and(|to| problem.graph.move_midpoint(self.now[other], to) == midpoint)
            };
            if self
                .midpoints
                .get(&midpoint)
                .is_some_and(|&other| other as usize != agent && is_in(other as usize))
            {
                return false;
            }
            self.midpoints.insert(midpoint, agent as u32);
        }
        self.next[agent] = Some(to);
        *self.is_claimed.at(to) = true;
        true
    }

    /// Chooses an agent's move. If none is possible, the agent stays and this returns false, so that the
    /// agent which pushed it chooses again.
    fn choose(&mut self, problem: &mut TeamProblem, agent: usize, pushes: usize) -> bool {
        let here = self.now[agent];
        let mut options = Vec::new();
        problem.graph.moves_from(here, &mut options);
        problem.work += options.len() as u64;
        let mut ranked: Vec<_> = (options.iter())
            .map(|&(to, cost)| {
                let distance =
                    if to == problem.goals[agent] { 0 } else { problem.distance(agent, to) + cost };
                (u64::from(distance) << 32 | problem.random.bits() >> 32, to)
            })
            .collect();
        ranked.sort_unstable();
        let swap_partner = self.swap_partner(problem, agent, ranked[0].1);
        if swap_partner.is_some() {
            ranked.reverse();
        }
        for (rank, &(_, to)) in ranked.iter().enumerate() {
            let pushed = self
                .occupants
                .at(to)
                .map(|other| other as usize)
                .filter(|&other| other != agent && self.next[other].is_none());
            if (pushed.is_some() && pushes == MAX_PUSHES) || !self.claim(problem, agent, to) {
                continue;
            }
            if pushed.is_some_and(|other| !self.choose(problem, other, pushes + 1)) {
                continue;
            }
            if let Some(swap_partner) =
                swap_partner.filter(|&swap_partner| rank == 0 && self.next[swap_partner].is_none())
            {
                self.claim(problem, swap_partner, here);
            }
            return true;
        }
        self.next[agent] = Some(here);
        *self.is_claimed.at(here) = true;
        false
    }

    /// Returns the agent that this one must pull along, away from `best`, to a junction where the two can
    /// pass.
    fn swap_partner(&mut self, problem: &mut TeamProblem, agent: usize, best: Vertex) -> Option<usize> {
        let here = self.now[agent];
        if best == here {
            return None;
        }
        let ahead =
            self.occupants.at(best).map(|other| other as usize).filter(|&other| self.next[other].is_none());
        let mut swap_partner = ahead.filter(|&other| self.needs_swap(problem, [agent, other], here, best));
        if swap_partner.is_none() && self.exits(problem, here, best).0 < 2 {
            for index in 0..problem.graph.edges(here).len() {
                let vertex = problem.graph.edges(here)[index].0;
                let behind = self.occupants.at(vertex).map(|other| other as usize).filter(|_| vertex != best);
                swap_partner = swap_partner
                    .or_else(|| behind.filter(|&other| self.needs_swap(problem, [other, agent], here, best)));
            }
        }
        swap_partner.filter(|_| self.has_junction(problem, best, here))
    }

    /// Counts the exits of `at`, up to two, and returns one of them. A dead end whose occupant is at its
    /// goal does not count.
    fn exits(&mut self, problem: &mut TeamProblem, from: Vertex, at: Vertex) -> (usize, Vertex) {
        let mut exits = (0, at);
        for index in 0..problem.graph.edges(at).len() {
            let next = problem.graph.edges(at)[index].0;
            let is_settled =
                self.occupants.at(next).is_some_and(|other| problem.goals[other as usize] == next);
            if next != from && !(is_settled && problem.graph.edges(next).len() == 1) {
                exits = (exits.0 + 1, next);
            }
            if exits.0 == 2 {
                break;
            }
        }
        exits
    }

    /// Whether pushing would only drive the second agent along a corridor that it has to come back through.
    fn needs_swap(
        &mut self,
        problem: &mut TeamProblem,
        [pusher, pushed]: [usize; 2],
        mut from: Vertex,
        mut at: Vertex,
    ) -> bool {
        while problem.distance(pusher, at) < problem.distance(pusher, from) {
            match self.exits(problem, from, at) {
                (0, _) => break,
                (1, next) => (from, at) = (at, next),
                _ => return false,
            }
        }
        problem.distance(pushed, from) < problem.distance(pushed, at)
            && (from == problem.goals[pusher]
                || problem.distance(pusher, at) < problem.distance(pusher, from))
    }

    fn has_junction(&mut self, problem: &mut TeamProblem, mut from: Vertex, mut at: Vertex) -> bool {
        for _ in 0..LONGEST_CORRIDOR {
            match self.exits(problem, from, at) {
                (1, next) => (from, at) = (at, next),
                (count, _) => return count > 0,
            }
        }
        false
    }
}
