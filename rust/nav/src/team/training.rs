//! Episodes to train the policy on.

use glam::IVec3;
use karst_base::Progress;

use super::graph::{STEP_COST, Vertex, VertexPaths};
use super::partial_sight::{Decision, PartialSight};
use super::plan::plan_with_lacam;
use super::problem::TeamProblem;
use super::stepping::{StepPlanner, simulate};
use super::{Policy, TeamError, TeamSettings, TeamTask};
use crate::SearchGrid;

/// One agent in one time step.
pub struct TrainingStep {
    /// A row of `Policy::FEATURES` numbers for each move.
    pub rows: Vec<f32>,
    /// The index of the move that was made, or `None` if the teacher made one that the policy does not
    /// consider.
    pub chosen: Option<usize>,
    pub cell: IVec3,
    /// The agent's true distance from its goal, in steps.
    pub distance: u32,
}

struct Recorder<'a> {
    partial_sight: PartialSight<'a>,
    teacher: Option<VertexPaths>,
    steps: Vec<Vec<TrainingStep>>,
}

impl StepPlanner for Recorder<'_> {
    fn propose_moves(&mut self, problem: &mut TeamProblem, positions: &[Vertex]) -> Vec<Vertex> {
        let mut proposals = self.partial_sight.propose_moves(problem, positions);
        if let Some(paths) = &self.teacher {
            proposals = paths.iter().map(|path| path[(self.steps.len() + 1).min(path.len() - 1)]).collect();
            self.partial_sight.proposals.clone_from(&proposals);
        }
        let training_step = |(agent, Decision { moves, rows, .. }): (usize, Decision)| TrainingStep {
            rows,
            chosen: moves.iter().position(|to| *to == proposals[agent]),
            cell: problem.graph.cell(positions[agent]),
            distance: problem.distance(agent, positions[agent]) / STEP_COST,
        };
        self.steps
            .push(self.partial_sight.decisions.drain(..).flatten().enumerate().map(training_step).collect());
        proposals
    }
}

/// Returns a record for each time step and agent. With a teacher, the agents follow LaCAM's plan while the
/// policy's inputs are recorded. Without one, the policy moves them.
pub fn record_episode(
    grid: &SearchGrid,
    task: &TeamTask,
    settings: TeamSettings,
    policy: &Policy,
    uses_teacher: bool,
) -> Result<Vec<Vec<TrainingStep>>, TeamError> {
    let progress = Progress::default();
    let mut problem = TeamProblem::new(grid, task, settings, &progress)?;
    let teacher = uses_teacher.then(|| plan_with_lacam(&mut problem)).transpose()?;
    let mut recorder = Recorder {
        partial_sight: PartialSight::new(&problem, Some(policy), &[]),
        teacher,
        steps: Vec::new(),
    };
    simulate(&mut problem, &mut recorder)?;
    Ok(recorder.steps)
}
