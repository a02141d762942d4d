//! The shared search toward one goal, and how much of it the requests so far have paid for.

use glam::{DVec3, IVec3};
use karst_movement::PathLink;

use super::corners::CornerTree;
use crate::moves::Successors;
use crate::search::{DijkstraSearch, SearchSpace};
use crate::volume::paths::Endpoint;
use crate::{NavQuery, PathStatus, Route};

/// A field is begun once this many agents have had to search for its goal alone.
const MIN_SEARCHES: u64 = 8;
/// One expansion of a planner, or one cell of a path to smooth, takes about as long as this many of a field.
const WORK_PER_EXPANSION: u64 = 16;
/// A request that a field cannot answer yet grows it by up to this many times the work of a search. The rate
/// starts lower, so that a small group loses little on a field that it will never finish.
const MAX_GROWTH_RATE: u64 = 8;
/// A field that looks like more work than this many searches grows only by a quarter of a search.
const MAX_SEARCHES_TO_REPAY: f64 = 300.0;
/// No request expands more cells than this, so that none stalls a frame for long.
const MAX_GROWTH: u64 = 40_000;
/// A field serves a goal that has moved by this share of the agent's distance.
const GOAL_TOLERANCE: f64 = 0.1;
const MAX_CORNERS: usize = 50_000;

/// What must be the same for two agents to share a field.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct AgentKind {
    radius_index: usize,
    layers: u32,
    climb_cost: f64,
    diagonal_moves: bool,
}

impl AgentKind {
    pub fn of(query: &NavQuery) -> Self {
        Self {
            radius_index: query.radius_index,
            layers: query.agent_layers,
            climb_cost: query.settings.climb_cost,
            diagonal_moves: query.settings.diagonal_moves,
        }
    }
}

/// The straight way from a field's goal to where that goal is now.
struct Approach {
    goal: DVec3,
    /// This is `None` if there is no such way.
    anchors: Option<Vec<DVec3>>,
    cost: f64,
}

pub(super) struct FlowField {
    kind: AgentKind,
    goal: Endpoint,
    /// The number of the last request that it was chosen for.
    pub last_use: u64,
    /// The searches that agents have made alone for this goal, and the sum of their work.
    searches: u64,
    search_work: u64,
    approach: Option<Approach>,
    grown: Option<(DijkstraSearch, CornerTree)>,
}

fn space_of<'a>(query: &'a NavQuery) -> SearchSpace<'a> {
    SearchSpace::new(query.grid().cells(), query.weights, query.links(), &query.settings)
}

impl FlowField {
    pub fn new(kind: AgentKind, goal: Endpoint) -> Self {
        Self { kind, goal, last_use: 0, searches: 0, search_work: 0, approach: None, grown: None }
    }

    pub fn clear(&mut self) {
        *self = Self::new(self.kind, self.goal);
    }

    pub fn page_count(&self) -> usize {
        self.grown.as_ref().map_or(0, |(search, _)| search.page_count())
    }

    pub fn memory_bytes(&self) -> usize {
        self.grown.as_ref().map_or(0, |(search, tree)| search.memory_bytes() + tree.memory_bytes())
    }

    /// Of two fields that can serve an agent, the one with more of this is used.
    pub fn progress(&self) -> (u64, u64) {
        (self.grown.as_ref().map_or(0, |(search, _)| search.expansions()), self.searches)
    }

    pub fn can_serve(&mut self, query: &NavQuery, [start, goal]: [Endpoint; 2]) -> bool {
        let ends = [self.goal.anchor, goal.anchor];
        let tolerance = (GOAL_TOLERANCE * start.anchor.distance(goal.anchor)).max(1.0);
        if self.kind != AgentKind::of(query) || ends[0].distance(ends[1]) > tolerance {
            return false;
        }
        let approach =
            self.approach.take().filter(|approach| approach.goal == goal.anchor).unwrap_or_else(|| {
                Approach {
                    goal: goal.anchor,
                    anchors: query.straight_path(ends),
                    cost: query.leg_cost(ends[0], ends[1]),
                }
            });
        let approach = self.approach.insert(approach);
        ends[0] == ends[1] || approach.anchors.is_some() && approach.cost <= tolerance
    }

    /// Takes note of a search that the field could not spare an agent.
    pub fn note_search(&mut self, route: &Route) {
        if route.has_path() {
            self.searches += 1;
            self.search_work += (route.expansions + route.cells.len() as u64) * WORK_PER_EXPANSION;
        }
    }

    pub fn has_reached(&mut self, cell: IVec3) -> bool {
        self.grown.as_mut().is_some_and(|(search, _)| search.settled(cell).is_some())
    }

    pub fn is_in_demand(&self) -> bool {
        self.searches >= MIN_SEARCHES
    }

    /// Grows toward `cell` by as much as one request is worth.
    pub fn grow(&mut self, query: &NavQuery, successors: &mut Successors, cell: IVec3, max_pages: usize) {
        let space = space_of(query);
        let (search, _) = self.grown.get_or_insert_with(|| {
            (DijkstraSearch::toward(&space, self.goal.cell), CornerTree::new(query, self.goal.anchor))
        });
        // The work so far is scaled up to the agent's distance, by area or by volume.
        let scale = (cell - self.goal.cell).as_dvec3().length() / (search.reach() + 1) as f64;
        let growth = scale * scale * if query.is_walking() { 1.0 } else { scale };
        let cell_count = query.grid().cells().size().as_dvec3().element_product();
        let expected_work = (search.expansions() as f64 * growth).min(cell_count);
        let work = self.search_work / self.searches;
        let will_repay = expected_work <= MAX_SEARCHES_TO_REPAY * work as f64;
        let budget = if will_repay { work * (self.searches / 4).min(MAX_GROWTH_RATE) } else { work / 4 };
        search.grow(&space, successors, cell, budget.min(MAX_GROWTH), max_pages);
    }

    /// Returns `None` if the field has not reached the start. [`Self::can_serve`] must have agreed to the ends.
    pub fn route(&mut self, query: &NavQuery, [start, goal]: [Endpoint; 2]) -> Option<Route> {
        let (search, tree) = self.grown.as_mut()?;
        let place = search.settled(start.cell)?;
        if tree.corner_count() > MAX_CORNERS {
            *tree = CornerTree::new(query, self.goal.anchor);
        }
        let first = tree.join(query, &space_of(query), search, start.anchor, place);

        let mut route = Route::failed(PathStatus::Found);
        query.set_points(&mut route, [start, Endpoint { exact_point: None, ..goal }], vec![start.anchor]);
        let capacity = tree.chain(first).count() + 2;
        route.points.reserve(capacity);
        route.anchors.reserve(capacity);
        for corner in tree.chain(first) {
            if let Some(link) = &corner.link {
                route.links.push(PathLink { start: route.points.len(), kind: link.kind });
                route.crossings.push((0, **link));
            }
            route.points.push(corner.position);
            route.anchors.push(Some(corner.anchor));
        }
        if goal.anchor != self.goal.anchor {
            self.aim_at_moved_goal(query, &mut route, goal.anchor)?;
        }
        if let Some(point) = goal.exact_point {
            route.points.push(query.volume.frame.in_world(point));
            route.anchors.push(None);
        }
        Some(route)
    }

    /// Turns a route's last leg toward the goal, or if that is not open, adds a leg.
    fn aim_at_moved_goal(&self, query: &NavQuery, route: &mut Route, goal: DVec3) -> Option<()> {
        let approach = self.approach.as_ref()?;
        let corner = route.anchors[route.anchors.len() - 2]?;
        let is_shorter =
            query.leg_cost(corner, goal) <= query.leg_cost(corner, self.goal.anchor) + approach.cost;
        let direct = is_shorter.then(|| query.straight_path([corner, goal])).flatten();
        if direct.is_some() {
            route.points.pop();
            route.anchors.pop();
        }
        for &anchor in &direct.as_ref().or(approach.anchors.as_ref())?[1..] {
            route.points.push(query.world_position(anchor));
            route.anchors.push(Some(anchor));
        }
        Some(())
    }
}
