//! What an agent with partial sight knows at one time step, and its encoding for the learned policy.

use glam::{IVec3, Vec3};

use super::graph::{CellGraph, STEP_COST, Vertex};
use super::known_map::KnownMap;

/// The number of features for each move.
pub const FEATURES: usize = 96;
/// The policy chooses among at most this many moves. With diagonals, these are the most direct of the 27.
pub const MAX_MOVES: usize = 10;
const TRAIL_LENGTH: usize = 8;

/// Another agent, of which only its observed positions are known.
#[derive(Clone, Copy)]
pub struct Sighting {
    pub agent: usize,
    pub vertex: Vertex,
    /// Its cell relative to the observer's.
    pub offset: IVec3,
    /// This is zero if the agent has just come into sight.
    pub last_move: IVec3,
    /// For how many steps it has been seen to stand.
    pub steps_standing: u32,
}

pub struct Observation {
    pub known_map: KnownMap,
    /// The agents in sight, sorted by index.
    pub others: Vec<Sighting>,
    /// The observer's latest vertices, the current one first.
    pub trail: [Vertex; TRAIL_LENGTH],
    pub goal: Vertex,
    pub was_stopped: bool,
    /// The steps since the observer last came nearer to its goal than before, or was at it.
    pub steps_without_progress: u32,
    pub best_estimate: u32,
    /// The next vertex of the path that ignores other agents.
    pub direct_move: Vertex,
    /// The next vertex of the path around other agents, and that path's extra cost, if there is such a path.
    pub detour: Option<(Vertex, u32)>,
}

fn flag(is_set: bool) -> f32 {
    f32::from(u8::from(is_set))
}

fn saturating(count: u32, half: f32) -> f32 {
    count as f32 / (count as f32 + half)
}

impl Observation {
    pub fn new(graph: &CellGraph, start: Vertex, goal: Vertex) -> Self {
        let known_map = KnownMap::new(graph.cell(goal), graph.diagonal_moves);
        let others = Vec::new();
        let trail = [start; TRAIL_LENGTH];
        Self {
            known_map,
            others,
            trail,
            goal,
            was_stopped: false,
            steps_without_progress: 0,
            best_estimate: u32::MAX,
            direct_move: start,
            detour: None,
        }
    }

    pub fn here(&self) -> Vertex {
        self.trail[0]
    }

    pub fn occupant(&self, vertex: Vertex) -> Option<&Sighting> {
        self.others.iter().find(|other| other.vertex == vertex)
    }

    /// Returns the candidate moves. The first is to wait.
    pub fn moves(&self, graph: &mut CellGraph) -> Vec<Vertex> {
        let mut moves: Vec<_> = graph.edges(self.here()).iter().map(|edge| edge.0).collect();
        if moves.len() >= MAX_MOVES {
            let is_planned =
                |to: Vertex| to == self.direct_move || self.detour.is_some_and(|detour| detour.0 == to);
            moves.sort_by_cached_key(|&to| {
                (!is_planned(to), self.occupant(to).is_some(), self.known_map.estimate(graph.cell(to)))
            });
            // The two least direct moves are kept, so that the agent can back off.
            moves.drain(MAX_MOVES - 3..moves.len() - 2);
        }
        moves.insert(0, self.here());
        moves
    }

    /// Features are relative to the move's direction, so one policy serves any heading, with or without
    /// diagonals, in 2D and 3D.
    pub fn write_features(&self, graph: &mut CellGraph, to: Vertex, row: &mut [f32]) {
        let here = self.here();
        let occupant = self.occupant(to);
        let own = graph.cell(here);
        let cell = graph.cell(to);
        let step = cell - own;
        let heading = graph.cell(if to == here { self.direct_move } else { to }) - own;
        let forward = heading.as_vec3().normalize_or_zero();
        let right = forward.cross(Vec3::Y).normalize_or(Vec3::X);
        let exits = graph.edges(to).len() as u32;
        let ways_here = graph.edges(here).len() as u32;
        let free_exits = graph.edges(to).iter().filter(|edge| self.occupant(edge.0).is_none()).count() as u32;
        let holder_exits = occupant.map_or(0.0, |_| saturating(free_exits.saturating_sub(1), 1.0));
        let gain =
            (self.known_map.estimate(own) as f32 - self.known_map.estimate(cell) as f32) / STEP_COST as f32;
        let to_goal = (graph.cell(self.goal) - own).as_vec3().normalize_or_zero();
        let last_move = (own - graph.cell(self.trail[1])).as_vec3().normalize_or_zero();
        let (corridor, is_dead_end) = corridor(graph, here, to);
        let features = [
            flag(to == here),
            flag(here == self.goal),
            flag(to == self.goal),
            flag(to == self.direct_move),
            flag(self.detour.is_some_and(|detour| detour.0 == to)),
            flag(self.detour.is_none()),
            self.detour.map_or(1.0, |detour| saturating(detour.1 / STEP_COST, 4.0)),
            gain.clamp(-1.0, 1.0),
            saturating(self.known_map.estimate(own) / STEP_COST, 4.0),
            saturating(self.steps_without_progress, 2.0),
            saturating(self.steps_without_progress, 16.0),
            flag(self.was_stopped),
            flag(to == self.trail[1]),
            flag(to == self.trail[2]),
            self.trail.iter().filter(|vertex| **vertex == to).count() as f32 / TRAIL_LENGTH as f32,
            self.trail.iter().take_while(|vertex| **vertex == here).count() as f32 / TRAIL_LENGTH as f32,
            flag(occupant.is_some()),
            occupant.map_or(0.0, |occupant| saturating(occupant.steps_standing, 2.0)),
            occupant.map_or(0.0, |occupant| occupant.last_move.as_vec3().normalize_or_zero().dot(forward)),
            holder_exits,
            flag(self.occupant(self.direct_move).is_some()),
            flag(self.occupant(self.goal).is_some()),
            saturating(exits.saturating_sub(1), 2.0),
            saturating(ways_here.saturating_sub(1), 2.0),
            saturating(free_exits.saturating_sub(1), 2.0),
            saturating(corridor, 2.0),
            flag(is_dead_end),
            forward.dot(to_goal),
            right.dot(to_goal),
            forward.dot(last_move),
            right.dot(last_move),
            saturating(self.others.len() as u32, 20.0),
            flag(graph.diagonal_moves),
        ];
        row.fill(0.0);
        let (own_part, crowd) = row.split_at_mut(features.len());
        own_part.copy_from_slice(&features);
        // There are five bins along the move and three across it. Each counts the agents that stand,
        // approach, leave and cross.
        let (bins, near) = crowd.split_at_mut(60);
        for other in &self.others {
            let offset = other.offset.as_vec3();
            let motion = other.last_move.as_vec3().normalize_or_zero();
            let along = offset.dot(forward);
            let chebyshev_distance = other.offset.abs().max_element() as f32;
            let is_in_line = (offset - forward * along).length_squared() < 0.4;
            let across = if is_in_line { 1 } else { 2 * usize::from(offset.dot(right) > 0.0) };
            let nearing = -motion.dot(offset.normalize_or_zero());
            let motion_class = if other.last_move == IVec3::ZERO {
                0
            } else {
                [3, 1, 2][usize::from(nearing > 0.5) + 2 * usize::from(nearing < -0.5)]
            };
            let lengthwise = (along + 2.5).clamp(0.0, 4.0) as usize;
            bins[(lengthwise * 3 + across) * 4 + motion_class] +=
                2.0 / (offset.length_squared() + chebyshev_distance);
            let apart = (other.offset - step).abs();
            if (if graph.diagonal_moves { apart.max_element() } else { apart.element_sum() }) == 1 {
                near[usize::from(other.steps_standing > 0) + usize::from(other.steps_standing > 3)] += 0.5;
            }
        }
        crowd.iter_mut().for_each(|sum| *sum = sum.min(2.0));
    }
}

/// Returns for how many cells, up to three, a move leads on without a junction, and whether it leads to a
/// dead end.
fn corridor(graph: &mut CellGraph, mut from: Vertex, mut at: Vertex) -> (u32, bool) {
    for length in 0..3 {
        match *graph.edges(at) {
            [_] => return (length, true),
            [(a, _), (b, _)] if from != at => (from, at) = (at, if a == from { b } else { a }),
            _ => return (length, false),
        }
    }
    (3, false)
}
