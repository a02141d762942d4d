//! Who is where at which time, and A* through space and time around that.

use rustc_hash::FxHashMap;

use super::best_first::BestFirst;
use super::graph::{Graph, STEP, Vertex};
use super::world::{ByVertex, World};

#[derive(Default)]
struct Bookings {
    /// Times and agents, in order.
    visits: Vec<(u32, u32)>,
    /// From which time on an agent stays for good.
    parked: Option<(u32, u32)>,
}

#[derive(Default)]
pub struct Reservations {
    vertices: ByVertex<Bookings>,
    /// With the time at which the move ends.
    lanes: FxHashMap<(u64, u32), u32>,
    search: BestFirst<(Vertex, u32)>,
}

/// Where a search may end.
#[derive(Clone, Copy)]
pub enum Horizon {
    /// At the goal, for good, and no later than this.
    Arrival(u32),
    /// Anywhere, at just this time.
    Window(u32),
}

impl Reservations {
    /// The agent stays at the end of its path.
    pub fn add(&mut self, graph: &Graph, agent: usize, path: &[Vertex]) {
        for (time, pair) in (0..).zip(path.windows(2)) {
            let visits = &mut self.vertices.at(pair[0]).visits;
            visits.insert(visits.partition_point(|visit| visit.0 < time), (time, agent as u32));
            if pair[0] != pair[1] {
                self.lanes.insert((graph.lane(pair[0], pair[1]), time + 1), agent as u32);
            }
        }
        self.vertices.at(path[path.len() - 1]).parked = Some((path.len() as u32 - 1, agent as u32));
    }

    pub fn remove(&mut self, graph: &Graph, path: &[Vertex]) {
        for (time, pair) in (0..).zip(path.windows(2)) {
            let visits = &mut self.vertices.at(pair[0]).visits;
            visits.remove(visits.partition_point(|visit| visit.0 < time));
            if pair[0] != pair[1] {
                self.lanes.remove(&(graph.lane(pair[0], pair[1]), time + 1));
            }
        }
        self.vertices.at(path[path.len() - 1]).parked = None;
    }

    pub fn holder(&mut self, vertex: Vertex, time: u32) -> Option<usize> {
        let Bookings { visits, parked } = self.vertices.at(vertex);
        let visit = visits.binary_search_by_key(&time, |visit| visit.0).ok().map(|index| visits[index]);
        visit.or(parked.filter(|parked| parked.0 <= time)).map(|(_, agent)| agent as usize)
    }

    /// The last to pass through.
    pub fn last_visit(&mut self, vertex: Vertex) -> Option<(u32, u32)> {
        self.vertices.at(vertex).visits.last().copied()
    }

    /// The best path that meets nobody, unless finding it takes more than `patience` expansions.
    pub fn find(
        &mut self,
        world: &mut World,
        agent: usize,
        start: Vertex,
        horizon: Horizon,
        patience: u32,
    ) -> Option<Vec<Vertex>> {
        let (goal, mut options) = (world.goals[agent], Vec::new());
        let goal_is_free = self.last_visit(goal).map_or(0, |(time, _)| time + 1);
        self.search.start((start, 0));
        for _ in 0..patience {
            let ((vertex, time), cost) = self.search.take()?;
            let is_end = match horizon {
                Horizon::Arrival(_) => vertex == goal && time >= goal_is_free,
                Horizon::Window(length) => time == length,
            };
            if is_end {
                let mut path: Vec<_> = self.search.way_back().map(|(vertex, _)| vertex).collect();
                path.reverse();
                return Some(path);
            }
            world.graph.options(vertex, &mut options);
            world.work += options.len() as u64;
            for &(next, length) in &options {
                let (time, distance) = (time + 1, world.distance(agent, next));
                let (length, estimate) = match horizon {
                    Horizon::Arrival(latest) if (time + distance / STEP).max(goal_is_free) > latest => {
                        continue;
                    }
                    Horizon::Arrival(_) => {
                        (length, distance.max(goal_is_free.saturating_sub(time) * STEP + distance / STEP))
                    }
                    Horizon::Window(_) => (if (vertex, next) == (goal, goal) { 0 } else { length }, distance),
                };
                let is_crossed =
                    || next != vertex && self.lanes.contains_key(&(world.graph.lane(vertex, next), time));
                if !is_crossed() && self.holder(next, time).is_none() {
                    self.search.offer((next, time), cost + length, || estimate);
                }
            }
        }
        None
    }
}
