//! One point of a query, and how far its tests have got.

use glam::Vec3;
use karst_movement::ObjectId;

use super::syntax::TestKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Only its place on the level is known.
    Unplaced,
    Placed,
    Passed,
    NoRoom,
    Taken,
    Failed(TestKind),
}

#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    pub position: Vec3,
    pub node: Option<ObjectId>,
    pub verdict: Verdict,
    /// This is an upper bound on the score until the candidate has passed all tests.
    pub score: f32,
    /// The index of its next test, and the score of those before that.
    pub next_test: usize,
    pub score_so_far: f32,
    /// How often it has been moved further behind an obstacle.
    pub nudge_count: u8,
}

/// A candidate as the debug view shows it.
pub struct CandidateReport {
    pub position: Vec3,
    /// This is `None` for one that was dropped.
    pub score: Option<f32>,
    pub note: &'static str,
}

impl Candidate {
    pub fn new(position: Vec3, node: Option<ObjectId>) -> Self {
        Self {
            position,
            node,
            verdict: Verdict::Unplaced,
            score: 0.0,
            next_test: 0,
            score_so_far: 0.0,
            nudge_count: 0,
        }
    }

    pub fn is_open(&self) -> bool {
        matches!(self.verdict, Verdict::Unplaced | Verdict::Placed | Verdict::Passed)
    }

    pub fn report(&self) -> CandidateReport {
        let note = match self.verdict {
            Verdict::Unplaced | Verdict::Placed | Verdict::Passed => "",
            Verdict::NoRoom => "no room",
            Verdict::Taken => "taken",
            Verdict::Failed(TestKind::Distance) => "distance",
            Verdict::Failed(TestKind::Angle) => "angle",
            Verdict::Failed(TestKind::AllyDistance) => "allies",
            Verdict::Failed(TestKind::Height) => "height",
            Verdict::Failed(TestKind::Surface) => "surface",
            Verdict::Failed(TestKind::SeenFrom) => "hidden",
            Verdict::Failed(TestKind::HiddenFrom) => "seen",
            Verdict::Failed(TestKind::Unsearched) => "searched",
            Verdict::Failed(TestKind::ObstacleDistance) => "obstacle",
            Verdict::Failed(TestKind::PathLength) => "path",
            Verdict::Failed(TestKind::Script) => "script",
        };
        CandidateReport {
            position: self.position,
            score: (self.verdict == Verdict::Passed).then_some(self.score),
            note,
        }
    }
}
