//! Episodes to train the policy on.

use glam::IVec3;
use karst_base::Progress;

use super::graph::{STEP, Vertex};
use super::sighted::{Decision, Sighted};
use super::stepping::{Mover, play};
use super::world::World;
use super::{Paths, Policy, Task, TeamError, TeamSettings, plan_in_full};
use crate::Grid;

/// One agent in one time step.
pub struct Moment {
    /// `Policy::FEATURES` for each move.
    pub rows: Vec<f32>,
    /// `None` if the teacher took a move that the policy does not consider.
    pub chosen: Option<usize>,
    pub cell: IVec3,
    /// Its true distance from its goal, in steps.
    pub distance: u32,
}

struct Recorder<'a> {
    sighted: Sighted<'a>,
    teacher: Option<Paths>,
    steps: Vec<Vec<Moment>>,
}

impl Mover for Recorder<'_> {
    fn wishes(&mut self, world: &mut World, places: &[Vertex]) -> Vec<Vertex> {
        let mut wishes = self.sighted.wishes(world, places);
        if let Some(paths) = &self.teacher {
            wishes = paths.iter().map(|path| path[(self.steps.len() + 1).min(path.len() - 1)]).collect();
            self.sighted.wishes.clone_from(&wishes);
        }
        let moment = |(agent, Decision { moves, rows, .. }): (usize, Decision)| Moment {
            rows,
            chosen: moves.iter().position(|to| *to == wishes[agent]),
            cell: world.graph.cell(places[agent]),
            distance: world.distance(agent, places[agent]) / STEP,
        };
        self.steps.push(self.sighted.decisions.drain(..).flatten().enumerate().map(moment).collect());
        wishes
    }
}

/// For each step and agent, as the policy plays it with `Method::Learned`, or else as LaCAM does while the policy looks on.
pub fn episode(
    grid: &Grid,
    task: &Task,
    settings: TeamSettings,
    policy: &Policy,
    is_taught: bool,
) -> Result<Vec<Vec<Moment>>, TeamError> {
    let progress = Progress::default();
    let mut world = World::new(grid, task, settings, &progress)?;
    let teacher = is_taught.then(|| plan_in_full(&mut world)).transpose()?;
    let mut recorder =
        Recorder { sighted: Sighted::new(&world, Some(policy), &[]), teacher, steps: Vec::new() };
    play(&mut world, &mut recorder)?;
    Ok(recorder.steps)
}
