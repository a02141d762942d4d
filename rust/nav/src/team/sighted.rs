//! Agents who see only what is near, after Skrynnik, Andreychuk, Yakovlev and Panov, "When to Switch" (2024).

use glam::IVec3;
use karst_neural::softmax;
use rustc_hash::FxHashSet;

use super::belief::Scratch;
use super::graph::{Graph, Vertex, pack};
use super::stepping::Mover;
use super::view::{FEATURES, Sighting, View};
use super::world::World;
use super::{Method, Policy};

/// Switching takes the policy when so many others are within two cells.
const CROWD: usize = 2;

/// One choice of the policy, for training.
pub struct Decision {
    /// Waiting is first.
    pub moves: Vec<Vertex>,
    pub rows: Vec<f32>,
    pub chosen: usize,
}

pub struct Sighted<'a> {
    policy: Option<&'a Policy>,
    views: Vec<View>,
    scratch: Scratch,
    pub wishes: Vec<Vertex>,
    /// Of the last step, for each agent that used the policy.
    pub decisions: Vec<Option<Decision>>,
}

impl<'a> Sighted<'a> {
    /// `trails` has, for some or all agents, cells from which they have looked before.
    pub fn new(world: &World, policy: Option<&'a Policy>, trails: &[Vec<IVec3>]) -> Self {
        let mut views: Vec<_> = world
            .starts
            .iter()
            .zip(&world.goals)
            .map(|(&start, &goal)| View::new(&world.graph, start, goal))
            .collect();
        for (view, trail) in views.iter_mut().zip(trails) {
            let inside = trail.iter().filter(|cell| world.graph.tree.contains(**cell));
            inside.for_each(|&cell| view.belief.look(&world.graph, cell, world.settings.sight_radius));
        }
        Self {
            policy,
            views,
            scratch: Scratch::default(),
            wishes: world.starts.clone(),
            decisions: Vec::new(),
        }
    }

    fn observe(&mut self, world: &mut World, agent: usize, places: &[Vertex], seen: Vec<usize>) {
        let (view, graph, radius, here) =
            (&mut self.views[agent], &mut world.graph, world.settings.sight_radius, places[agent]);
        let own = graph.cell(here);
        let sighting = |other: usize| {
            let (vertex, cell) = (places[other], graph.cell(places[other]));
            let before = view
                .others
                .binary_search_by_key(&other, |known| known.agent)
                .ok()
                .map(|index| view.others[index]);
            let last_move = before.map_or(IVec3::ZERO, |before| cell - graph.cell(before.vertex));
            let stillness =
                before.filter(|before| before.vertex == vertex).map_or(0, |before| before.stillness + 1);
            Sighting { agent: other, vertex, offset: cell - own, last_move, stillness }
        };
        view.others = seen.into_iter().map(sighting).collect();
        view.trail.rotate_right(1);
        (view.trail[0], view.was_stopped) = (here, self.wishes[agent] != here);
        (view.ahead, view.round) = (here, Some((here, 0)));
        self.scratch.work += 1 + view.others.len() as u64;
        view.belief.look(graph, own, radius);
        if here == view.goal {
            (view.frustration, view.nearest) = (0, u32::MAX);
            return;
        }
        view.belief.update(graph, &mut self.scratch, own);
        let estimate = view.belief.estimate(own);
        (view.frustration, view.nearest) =
            (if estimate < view.nearest { 0 } else { view.frustration + 1 }, estimate.min(view.nearest));
        view.ahead = first_move(graph, here, view.belief.way(own).take(8)).unwrap_or(here);
        let taken: FxHashSet<_> = view.others.iter().map(|other| pack(own + other.offset)).collect();
        let is_taken = |cell| {
            taken.contains(&pack(cell)) || (graph.is_walking && taken.contains(&pack(graph.settled(cell))))
        };
        let round = view.belief.way_round(graph, &mut self.scratch, own, radius as u32, is_taken);
        view.round =
            round.and_then(|(cells, extra)| Some((first_move(graph, here, cells.into_iter())?, extra)));
    }

    /// RePlan: the way round all who are in sight. In a loop it waits half of the time, and without a way it tries its luck.
    fn replan(view: &View, world: &mut World) -> Vertex {
        let (here, coin) = (view.here(), world.below(4));
        match view.round {
            Some((next, _)) if (view.was_stopped || view.trail[1..3].contains(&next)) && coin < 2 => here,
            Some((next, _)) => next,
            None if coin < 2 && view.holder(view.ahead).is_none() => view.ahead,
            None => {
                let free: Vec<_> = world
                    .graph
                    .edges(here)
                    .iter()
                    .map(|edge| edge.0)
                    .filter(|&to| view.holder(to).is_none())
                    .collect();
                free.get(world.below(free.len() + 1)).copied().unwrap_or(here)
            }
        }
    }

    fn consult(policy: &Policy, view: &View, world: &mut World) -> Decision {
        let moves = view.moves(&mut world.graph);
        let mut rows = vec![0.0; moves.len() * FEATURES];
        moves
            .iter()
            .zip(rows.chunks_exact_mut(FEATURES))
            .for_each(|(&to, row)| view.describe(&mut world.graph, to, row));
        let (mut chances, mut left) = (policy.logits(&rows), world.random.between(0.0, 1.0));
        softmax(&mut chances);
        let chosen = chances.iter().position(|chance| {
            left -= chance;
            left < 0.0
        });
        world.work += moves.len() as u64 * 4;
        Decision { moves, rows, chosen: chosen.unwrap_or(0) }
    }
}

/// Whether switching takes the policy. At its goal, it need only look out for those who are on the move.
fn is_hard(view: &View) -> bool {
    let mut near = view.others.iter().filter(|other| other.offset.abs().max_element() <= 2);
    if view.here() == view.goal {
        near.any(|other| other.stillness < 4)
    } else {
        view.round.is_none() || near.count() >= CROWD
    }
}

/// Walkers' cells of one column are one vertex.
fn first_move(graph: &mut Graph, here: Vertex, mut cells: impl Iterator<Item = IVec3>) -> Option<Vertex> {
    let own = graph.cell(here);
    let cell = cells.find(|&cell| graph.settled(cell) != own).filter(|&cell| !graph.tree.is_solid(cell))?;
    let next = graph.vertex(cell);
    graph.edges(here).iter().any(|edge| edge.0 == next).then_some(next)
}

impl Mover for Sighted<'_> {
    fn wishes(&mut self, world: &mut World, places: &[Vertex]) -> Vec<Vertex> {
        let (cells, radius): (Vec<_>, _) =
            (places.iter().map(|&place| world.graph.cell(place)).collect(), world.settings.sight_radius);
        let mut by_x: Vec<_> = (0..places.len()).collect();
        by_x.sort_by_key(|&agent| cells[agent].x);
        self.decisions.clear();
        for (agent, own) in cells.iter().enumerate() {
            let from = by_x.partition_point(|&other| cells[other].x < own.x - radius);
            let strip = by_x[from..].iter().copied().take_while(|&other| cells[other].x <= own.x + radius);
            let mut seen: Vec<_> = strip
                .filter(|&other| other != agent && own.chebyshev_distance(cells[other]) <= radius as u32)
                .collect();
            seen.sort_unstable();
            self.observe(world, agent, places, seen);
            let view = &self.views[agent];
            let is_needed = world.settings.method == Method::Learned || is_hard(view);
            let decision = self.policy.filter(|_| is_needed).map(|policy| Self::consult(policy, view, world));
            self.wishes[agent] = decision
                .as_ref()
                .map_or_else(|| Self::replan(view, world), |decision| decision.moves[decision.chosen]);
            self.decisions.push(decision);
        }
        world.work += std::mem::take(&mut self.scratch.work);
        self.wishes.clone()
    }
}
