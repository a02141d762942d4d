//! The list of planners. `docs/extending.md` has the recipe for adding one.

mod astar;
mod dijkstra;
mod focal;
mod hpa;
mod jps;
mod octree;
mod pra;

use super::planner::Planner;

macro_rules! planners {
    ($($variant:ident => $planner:expr,)*) => {
        /// Names one of the planners.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Algorithm {
            $($variant,)*
        }

        impl Algorithm {
            /// Every planner, at the index that scenes store for it.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn planner(self) -> &'static Planner {
                match self {
                    $(Self::$variant => &$planner,)*
                }
            }
        }
    };
}

// Saved scenes store a planner's position in this list, so a new one goes at the end.
planners! {
    Jps => jps::PLANNER,
    AStar => astar::PLANNER,
    Dijkstra => dijkstra::PLANNER,
    Octree => octree::PLANNER,
    Hpa => hpa::PLANNER,
    Pra => pra::PLANNER,
    Focal => focal::PLANNER,
}
