//! What a planner is: a search function, and the facts that its callers need to know about it.

use glam::IVec3;

use super::budget::{CellPath, SearchBudget};
use super::jps::Jps;
use super::pages::Pages;
use super::queue::Queue;
use super::space::SearchSpace;
use super::tuning::PlannerTuning;
use crate::SearchGrid;
use crate::guide::GuideHints;

pub struct Planner {
    /// The entry in the inspector's list.
    pub name: &'static str,
    /// Whether it only handles moves that cost their length. With weights, links, a climb cost or no diagonal moves,
    /// JPS then runs in its place.
    pub needs_uniform_costs: bool,
    /// Whether it reads the grid's clusters, which a bake then computes in advance.
    pub uses_clusters: bool,
    /// Whether it reads [`SearchContext::hints`].
    pub uses_guide: bool,
    /// Whether it reads the heuristic and its weight. The inspector hides them otherwise.
    pub uses_heuristic: bool,
    /// Whether it reads the focal bound. The inspector hides it otherwise.
    pub uses_focal_bound: bool,
    /// Returns the cells from the start to the goal, each a legal move or a link from the one before. Once the budget is
    /// used up, it returns a path that ends as near to the goal as it came.
    pub(super) search: fn(SearchContext) -> CellPath,
}

impl Planner {
    /// Describes a planner that handles any costs and reads no optional setting.
    pub(super) const fn new(name: &'static str, search: fn(SearchContext) -> CellPath) -> Self {
        Self {
            name,
            needs_uniform_costs: false,
            uses_clusters: false,
            uses_guide: false,
            uses_heuristic: false,
            uses_focal_bound: false,
            search,
        }
    }
}

/// Everything that a planner gets for one search.
pub(super) struct SearchContext<'a, 'query> {
    /// The start and the goal. Both are free, and a path connects them unless the planner is JPS.
    pub ends: [IVec3; 2],
    pub grid: &'query SearchGrid,
    /// The legal moves, their costs, and an admissible estimate.
    pub space: &'a SearchSpace<'query>,
    pub tuning: PlannerTuning,
    /// A planner spends from this for each expansion, which also lets the search be cancelled.
    pub budget: &'a mut SearchBudget<'query>,
    pub memory: &'a mut SearchMemory,
    /// The guide's predictions, if the caller has a guide and the planner uses one.
    pub hints: Option<GuideHints<'query>>,
    /// If this is set, the caller accepts just the next segment of this coarse route, or of a new one if it is
    /// empty.
    pub segment_of: Option<&'query [IVec3]>,
    /// A planner that returns a segment leaves the rest of its coarse route here.
    pub remaining_route: &'a mut Vec<IVec3>,
}

/// Allocations that searches reuse. A planner always gets them empty.
#[derive(Default)]
pub(super) struct SearchMemory {
    pub jps: Jps,
    pub pages: Pages<1>,
    pub queues: [Queue; 3],
}

impl SearchMemory {
    pub fn clear(&mut self) {
        self.pages.clear();
        self.queues.iter_mut().for_each(Queue::clear);
    }

    pub fn bytes(&self) -> usize {
        let queue_bytes: usize = self.queues.iter().map(Queue::memory_bytes).sum();
        self.jps.memory_bytes() + self.pages.memory_bytes() + queue_bytes
    }
}
