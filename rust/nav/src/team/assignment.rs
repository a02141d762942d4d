//! Turns the requests of a convoy's members into a plan. Every member gets a result, however the requests
//! conflict.

use std::collections::VecDeque;

use glam::IVec3;
use karst_base::Progress;
use rustc_hash::FxHashSet;

use super::graph::CellGraph;
use super::{Policy, TeamAlgorithm, TeamError, TeamSettings, TeamTask, plan_team};
use crate::{NavQuery, PathStatus};

/// Algorithms that decide one step at a time plan only this many steps, so that the first move comes soon.
const MAX_STEPS_PER_PLAN: u32 = 32;

#[derive(Clone)]
pub struct MemberRequest {
    pub start: IVec3,
    /// A member without a goal stays where it is, but gives way to others.
    pub goal: Option<IVec3>,
    pub is_stalled: bool,
    pub trail: Vec<IVec3>,
}

pub struct Assignment {
    /// A cell for each step.
    pub cells: Vec<IVec3>,
    pub status: PathStatus,
}

/// Claims the nearest cell to `wanted` that no other member has claimed.
fn claim_nearest_cell(graph: &mut CellGraph, taken: &mut FxHashSet<IVec3>, wanted: IVec3) -> Option<IVec3> {
    let first = (!graph.tree.is_solid(wanted)).then(|| graph.vertex(wanted))?;
    let mut open = VecDeque::from([first]);
    let mut seen = FxHashSet::from_iter([first]);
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

/// Members that share a start or a goal get the nearest free cells. A member that cannot reach its goal
/// stays, and its status says why.
pub fn assign_and_plan(
    query: &NavQuery,
    requests: &[MemberRequest],
    mut settings: TeamSettings,
    policy: Option<&Policy>,
    progress: &Progress,
) -> Vec<Assignment> {
    let mut graph = CellGraph::new(query.grid().cells(), settings.diagonal_moves, query.is_walking(), &[]);
    let mut starts = FxHashSet::default();
    let mut goals = FxHashSet::default();
    let mut task = TeamTask { is_walking: query.is_walking(), ..TeamTask::default() };
    let mut assignments: Vec<_> = requests
        .iter()
        .map(|request| Assignment { cells: vec![request.start], status: PathStatus::Partial })
        .collect();
    let has_goal = |request: &MemberRequest| {
        request.goal.is_some_and(|goal| query.grid().are_connected(request.start, goal))
    };
    let mut order: Vec<_> = (0..requests.len()).collect();
    let mut planned = Vec::new();
    order.sort_by_key(|&index| (!requests[index].is_stalled, !has_goal(&requests[index])));
    for index in order {
        let request = &requests[index];
        let start = claim_nearest_cell(&mut graph, &mut starts, request.start);
        let wanted = request.goal.filter(|_| has_goal(request) && !request.is_stalled).or(start);
        let Some((start, goal)) =
            start.zip(wanted.and_then(|wanted| claim_nearest_cell(&mut graph, &mut goals, wanted)))
        else {
            assignments[index].status = PathStatus::StartBlocked;
            continue;
        };
        if request.is_stalled {
            task.immobile.push(start);
            continue;
        } else if request.goal.is_some() && !has_goal(request) {
            assignments[index].status = PathStatus::Unreachable;
        }
        planned.push(index);
        task.starts.push(start);
        task.goals.push(goal);
        task.trails.push(request.trail.clone());
    }
    let mut shortfall = PathStatus::Partial;
    let full_step_limit = settings.max_steps.replace(MAX_STEPS_PER_PLAN);
    loop {
        match plan_team(query.grid(), &task, settings, policy, progress) {
            Ok(plan) => {
                for ((index, cells), has_arrived) in planned.into_iter().zip(plan.paths).zip(plan.has_arrived)
                {
                    let reached = if has_arrived { PathStatus::Found } else { shortfall };
                    assignments[index] = Assignment {
                        cells,
                        status: if assignments[index].status == PathStatus::Partial {
                            reached
                        } else {
                            assignments[index].status
                        },
                    };
                }
                return assignments;
            }
            // Stalled members enclose this one for now, so it stays too.
            Err(TeamError::NoPath(index, _)) => {
                task.immobile.push(task.starts.remove(index));
                planned.remove(index);
                task.goals.remove(index);
                task.trails.remove(index);
            }
            // No complete plan was found, so a windowed one moves the members that can still arrive.
            Err(cause @ (TeamError::Unsolvable | TeamError::OutOfBudget)) => {
                settings.algorithm = TeamAlgorithm::Windowed;
                settings.max_steps = full_step_limit;
                shortfall = cause.status();
            }
            Err(cause) => {
                assignments.iter_mut().for_each(|assignment| assignment.status = cause.status());
                return assignments;
            }
        }
    }
}
