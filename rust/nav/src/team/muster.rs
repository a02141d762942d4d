//! From what the members of a convoy want to a plan. Whatever they want, there is one.

use std::collections::VecDeque;

use glam::IVec3;
use karst_base::Progress;
use rustc_hash::FxHashSet;

use super::graph::Graph;
use super::{Method, Policy, Task, TeamError, TeamSettings};
use crate::{Agent, Status};

/// Methods that decide a step at a time plan only so many, so that the first move comes soon.
const STRETCH: u32 = 32;

#[derive(Clone)]
pub struct Wish {
    pub start: IVec3,
    /// Without one it stays where it is, but gives way.
    pub goal: Option<IVec3>,
    pub is_stalled: bool,
    pub trail: Vec<IVec3>,
}

pub struct Assignment {
    /// A cell for each step.
    pub cells: Vec<IVec3>,
    pub status: Status,
}

/// The nearest cell that nobody has yet.
fn claim(graph: &mut Graph, taken: &mut FxHashSet<IVec3>, wanted: IVec3) -> Option<IVec3> {
    let first = (!graph.tree.is_solid(wanted)).then(|| graph.vertex(wanted))?;
    let (mut open, mut seen) = (VecDeque::from([first]), FxHashSet::from_iter([first]));
    while let Some(vertex) = open.pop_front() {
        if taken.insert(graph.cell(vertex)) {
            return Some(graph.cell(vertex));
        }
        let mut edges = graph.edges(vertex).to_vec();
        edges.sort_by_key(|edge| edge.1);
        open.extend(edges.into_iter().map(|edge| edge.0).filter(|&next| seen.insert(next)));
    }
    None
}

/// Members who share a start or a goal get the nearest free cells. One that cannot get to its goal stays, and says why.
pub fn muster(
    agent: &Agent,
    wishes: &[Wish],
    mut settings: TeamSettings,
    policy: Option<&Policy>,
    progress: &Progress,
) -> Vec<Assignment> {
    let mut graph = Graph::new(agent.grid().cells(), settings.diagonal_moves, agent.is_walking(), &[]);
    let (mut starts, mut goals) = (FxHashSet::default(), FxHashSet::default());
    let mut task = Task { is_walking: agent.is_walking(), ..Task::default() };
    let mut all: Vec<_> =
        wishes.iter().map(|wish| Assignment { cells: vec![wish.start], status: Status::Partial }).collect();
    let has_goal = |wish: &Wish| wish.goal.is_some_and(|goal| agent.grid().joins(wish.start, goal));
    let (mut order, mut planned): (Vec<_>, _) = ((0..wishes.len()).collect(), Vec::new());
    order.sort_by_key(|&index| (!wishes[index].is_stalled, !has_goal(&wishes[index])));
    for index in order {
        let wish = &wishes[index];
        let start = claim(&mut graph, &mut starts, wish.start);
        let wanted = wish.goal.filter(|_| has_goal(wish) && !wish.is_stalled).or(start);
        let Some((start, goal)) = start.zip(wanted.and_then(|wanted| claim(&mut graph, &mut goals, wanted)))
        else {
            all[index].status = Status::StartBlocked;
            continue;
        };
        if wish.is_stalled {
            task.fixed.push(start);
            continue;
        } else if wish.goal.is_some() && !has_goal(wish) {
            all[index].status = Status::Unreachable;
        }
        planned.push(index);
        task.starts.push(start);
        task.goals.push(goal);
        task.trails.push(wish.trail.clone());
    }
    let (mut shortfall, whole_way) = (Status::Partial, settings.max_steps.replace(STRETCH));
    loop {
        match agent.plan_team(&task, settings, policy, progress) {
            Ok(plan) => {
                for ((index, cells), has_arrived) in planned.into_iter().zip(plan.paths).zip(plan.has_arrived)
                {
                    let reached = if has_arrived { Status::Found } else { shortfall };
                    all[index] = Assignment {
                        cells,
                        status: if all[index].status == Status::Partial {
                            reached
                        } else {
                            all[index].status
                        },
                    };
                }
                return all;
            }
            // It is shut in by those who are stalled, for now.
            Err(TeamError::Agent(index, _)) => {
                task.fixed.push(task.starts.remove(index));
                let _ = (planned.remove(index), task.goals.remove(index), task.trails.remove(index));
            }
            // Those who can get there still should.
            Err(cause @ (TeamError::Unsolvable | TeamError::OutOfBudget)) => {
                (settings.method, settings.max_steps, shortfall) =
                    (Method::Windowed, whole_way, cause.status());
            }
            Err(cause) => {
                all.iter_mut().for_each(|assignment| assignment.status = cause.status());
                return all;
            }
        }
    }
}
