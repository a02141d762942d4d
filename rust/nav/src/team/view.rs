//! What an agent with partial sight knows at one moment, and that as numbers for the learned policy.

use glam::{IVec3, Vec3};

use super::belief::Belief;
use super::graph::{Graph, STEP, Vertex};

/// For each move.
pub const FEATURES: usize = 96;
/// The policy chooses among this many moves at most, which are the six along the axes and waiting, or the most direct of a full 27.
pub const MOST_MOVES: usize = 10;
const TRAIL: usize = 8;

/// Another agent, of whom nothing is known but where it is and has been seen.
#[derive(Clone, Copy)]
pub struct Sighting {
    pub agent: usize,
    pub vertex: Vertex,
    /// From the viewer.
    pub offset: IVec3,
    /// Zero if it has just come into sight.
    pub last_move: IVec3,
    /// For how many steps it has been seen to stand.
    pub stillness: u32,
}

pub struct View {
    pub belief: Belief,
    /// By their numbers.
    pub others: Vec<Sighting>,
    /// Its latest vertices, the present one first.
    pub trail: [Vertex; TRAIL],
    pub goal: Vertex,
    pub was_stopped: bool,
    /// The steps since it came nearer to its goal than ever, or was there.
    pub frustration: u32,
    pub nearest: u32,
    /// The next vertex of its way if there were nobody.
    pub ahead: Vertex,
    /// The same round the others, with how much longer that is, unless there is no such way.
    pub round: Option<(Vertex, u32)>,
}

fn flag(is_set: bool) -> f32 {
    f32::from(u8::from(is_set))
}

fn saturating(count: u32, half: f32) -> f32 {
    count as f32 / (count as f32 + half)
}

impl View {
    pub fn new(graph: &Graph, start: Vertex, goal: Vertex) -> Self {
        let belief = Belief::new(graph.cell(goal), graph.diagonal_moves);
        let (others, trail) = (Vec::new(), [start; TRAIL]);
        Self {
            belief,
            others,
            trail,
            goal,
            was_stopped: false,
            frustration: 0,
            nearest: u32::MAX,
            ahead: start,
            round: None,
        }
    }

    pub fn here(&self) -> Vertex {
        self.trail[0]
    }

    pub fn holder(&self, vertex: Vertex) -> Option<&Sighting> {
        self.others.iter().find(|other| other.vertex == vertex)
    }

    /// Waiting is first.
    pub fn moves(&self, graph: &mut Graph) -> Vec<Vertex> {
        let mut moves: Vec<_> = graph.edges(self.here()).iter().map(|edge| edge.0).collect();
        if moves.len() >= MOST_MOVES {
            let is_planned = |to: Vertex| to == self.ahead || self.round.is_some_and(|round| round.0 == to);
            moves.sort_by_cached_key(|&to| {
                (!is_planned(to), self.holder(to).is_some(), self.belief.estimate(graph.cell(to)))
            });
            // The last ones stay, so that it can back off.
            moves.drain(MOST_MOVES - 3..moves.len() - 2);
        }
        moves.insert(0, self.here());
        moves
    }

    /// All is seen from the move's own direction, so one policy serves any heading, with or without diagonals, flat or not.
    pub fn describe(&self, graph: &mut Graph, to: Vertex, row: &mut [f32]) {
        let (here, holder) = (self.here(), self.holder(to));
        let (own, cell) = (graph.cell(here), graph.cell(to));
        let (step, heading) = (cell - own, graph.cell(if to == here { self.ahead } else { to }) - own);
        let forward = heading.as_vec3().normalize_or_zero();
        let right = forward.cross(Vec3::Y).normalize_or(Vec3::X);
        let (exits, ways_here) = (graph.edges(to).len() as u32, graph.edges(here).len() as u32);
        let free_exits = graph.edges(to).iter().filter(|edge| self.holder(edge.0).is_none()).count() as u32;
        let holder_exits = holder.map_or(0.0, |_| saturating(free_exits.saturating_sub(1), 1.0));
        let gain = (self.belief.estimate(own) as f32 - self.belief.estimate(cell) as f32) / STEP as f32;
        let to_goal = (graph.cell(self.goal) - own).as_vec3().normalize_or_zero();
        let last_move = (own - graph.cell(self.trail[1])).as_vec3().normalize_or_zero();
        let (corridor, is_dead_end) = corridor(graph, here, to);
        let facts = [
            flag(to == here),
            flag(here == self.goal),
            flag(to == self.goal),
            flag(to == self.ahead),
            flag(self.round.is_some_and(|round| round.0 == to)),
            flag(self.round.is_none()),
            self.round.map_or(1.0, |round| saturating(round.1 / STEP, 4.0)),
            gain.clamp(-1.0, 1.0),
            saturating(self.belief.estimate(own) / STEP, 4.0),
            saturating(self.frustration, 2.0),
            saturating(self.frustration, 16.0),
            flag(self.was_stopped),
            flag(to == self.trail[1]),
            flag(to == self.trail[2]),
            self.trail.iter().filter(|vertex| **vertex == to).count() as f32 / TRAIL as f32,
            self.trail.iter().take_while(|vertex| **vertex == here).count() as f32 / TRAIL as f32,
            flag(holder.is_some()),
            holder.map_or(0.0, |holder| saturating(holder.stillness, 2.0)),
            holder.map_or(0.0, |holder| holder.last_move.as_vec3().normalize_or_zero().dot(forward)),
            holder_exits,
            flag(self.holder(self.ahead).is_some()),
            flag(self.holder(self.goal).is_some()),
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
        let (own_part, crowd) = row.split_at_mut(facts.len());
        own_part.copy_from_slice(&facts);
        // Five places along the move and three across it, each with those who stand, come, go and cross.
        let (bins, near) = crowd.split_at_mut(60);
        for other in &self.others {
            let (offset, motion) = (other.offset.as_vec3(), other.last_move.as_vec3().normalize_or_zero());
            let (along, remoteness) = (offset.dot(forward), other.offset.abs().max_element() as f32);
            let is_in_line = (offset - forward * along).length_squared() < 0.4;
            let across = if is_in_line { 1 } else { 2 * usize::from(offset.dot(right) > 0.0) };
            let nearing = -motion.dot(offset.normalize_or_zero());
            let doing = if other.last_move == IVec3::ZERO {
                0
            } else {
                [3, 1, 2][usize::from(nearing > 0.5) + 2 * usize::from(nearing < -0.5)]
            };
            let lengthwise = (along + 2.5).clamp(0.0, 4.0) as usize;
            bins[(lengthwise * 3 + across) * 4 + doing] += 2.0 / (offset.length_squared() + remoteness);
            let apart = (other.offset - step).abs();
            if (if graph.diagonal_moves { apart.max_element() } else { apart.element_sum() }) == 1 {
                near[usize::from(other.stillness > 0) + usize::from(other.stillness > 3)] += 0.5;
            }
        }
        crowd.iter_mut().for_each(|sum| *sum = sum.min(2.0));
    }
}

/// For how many cells, up to three, a move leads on with no choice, and whether to a dead end.
fn corridor(graph: &mut Graph, mut from: Vertex, mut at: Vertex) -> (u32, bool) {
    for length in 0..3 {
        match *graph.edges(at) {
            [_] => return (length, true),
            [(a, _), (b, _)] if from != at => (from, at) = (at, if a == from { b } else { a }),
            _ => return (length, false),
        }
    }
    (3, false)
}
