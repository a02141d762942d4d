//! Paths from cell to cell, over 26 neighbours and without cutting corners.

mod budget;
mod cell_search;
mod coarse_route;
mod dijkstra;
mod jps;
mod lines;
mod pages;
mod planner;
mod planners;
mod queue;
mod searcher;
mod settings;
mod shortcuts;
mod space;
mod tuning;
mod weighted_pruning;

pub(crate) use dijkstra::{DijkstraSearch, NextStep, Place};
pub use planner::Planner;
pub use planners::Algorithm;
pub(crate) use searcher::Query;
pub use searcher::Searcher;
pub use settings::SearchSettings;
pub(crate) use space::SearchSpace;
pub use tuning::{Heuristic, PlannerTuning};
