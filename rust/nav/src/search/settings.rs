//! Which search to run, and by what rules.

use karst_base::{SettingError, check_range};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Algorithm {
    #[default]
    Jps,
    AStar,
    Dijkstra,
    Octree,
    Hpa,
    Pra,
    Focal,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Heuristic {
    /// The exact cost through open space.
    #[default]
    Octile,
    Euclidean,
    Manhattan,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SearchSettings {
    pub algorithm: Algorithm,
    /// The estimate that A* uses.
    pub heuristic: Heuristic,
    /// The factor on A*'s estimate, from 0 to 100.
    pub heuristic_weight: f64,
    /// How many times the optimal cost focal search may return: 1 to 100.
    pub focal_bound: f64,
    pub diagonal_moves: bool,
    /// The cost added for each cell that a move rises, from 0 to 1,000.
    pub climb_cost: f64,
    /// After this many expansions, a search settles for a partial path.
    pub max_expansions: Option<u64>,
    pub records_search: bool,
}

impl Default for SearchSettings {
    fn default() -> Self {
        Algorithm::default().into()
    }
}

impl From<Algorithm> for SearchSettings {
    fn from(algorithm: Algorithm) -> Self {
        Self {
            algorithm,
            heuristic: Heuristic::Octile,
            heuristic_weight: 1.0,
            focal_bound: 1.2,
            diagonal_moves: true,
            climb_cost: 0.0,
            max_expansions: None,
            records_search: false,
        }
    }
}

impl SearchSettings {
    pub fn check(self) -> Result<Self, SettingError> {
        check_range("heuristic_weight", self.heuristic_weight, 0.0..=100.0)?;
        check_range("focal_bound", self.focal_bound, 1.0..=100.0)?;
        check_range("climb_cost", self.climb_cost, 0.0..=1000.0)?;
        Ok(self)
    }
}
