//! Judges a team's plan by geometry alone. It shares no code with the planners.

use std::collections::{HashMap, VecDeque};

use glam::IVec3;
use karst_nav::Octree;
use karst_nav::team::{TeamPlan, TeamTask};

pub fn fault(tree: &Octree, task: &TeamTask, diagonal_moves: bool, plan: &TeamPlan) -> Option<String> {
    let at = |agent: usize, time: usize| plan.paths[agent][time.min(plan.paths[agent].len() - 1)];
    for (agent, path) in plan.paths.iter().enumerate() {
        if path[0] != task.starts[agent]
            || (path[path.len() - 1] == task.goals[agent]) != plan.has_arrived[agent]
        {
            return Some(format!("agent {agent} has other ends"));
        }
    }
    for time in 0..plan.paths.iter().map(Vec::len).max().unwrap_or(0) {
        for agent in 0..task.starts.len() {
            let from = at(agent, time);
            let step = at(agent, time + 1) - at(agent, time);
            let mut corners =
                (0..8).map(|corner| from + step * IVec3::new(corner & 1, corner >> 1 & 1, corner >> 2));
            let length = if diagonal_moves { step.abs().max_element() } else { step.abs().element_sum() };
            if length > 1 || corners.any(|cell| tree.is_solid(cell) || task.immobile.contains(&cell)) {
                return Some(format!("agent {agent} makes an illegal move at time {time}"));
            }
            for other in (0..agent).filter(|&other| (at(other, time) - from).abs().max_element() <= 2) {
                let gap = (at(other, time) - from).as_vec3();
                let drift = (at(other, time + 1) - at(other, time) - step).as_vec3();
                let nearest = (-gap.dot(drift) / drift.length_squared().max(1e-9)).clamp(0.0, 1.0);
                if (gap + drift * nearest).length() < 0.44 {
                    return Some(format!("agents {other} and {agent} meet at time {time}"));
                }
            }
        }
    }
    None
}

/// The sum of the agents' shortest paths, along the axes.
pub fn lower_bound(tree: &Octree, task: &TeamTask) -> usize {
    let shortest = |(&start, goal): (&IVec3, &IVec3)| {
        let mut steps = HashMap::from([(start, 0)]);
        let mut open = VecDeque::from([start]);
        while let Some(cell) = open.pop_front().filter(|cell| cell != goal) {
            for next in IVec3::AXES.into_iter().flat_map(|axis| [cell + axis, cell - axis]) {
                if !tree.is_solid(next) && !steps.contains_key(&next) {
                    steps.insert(next, steps[&cell] + 1);
                    open.push_back(next);
                }
            }
        }
        steps[goal]
    };
    task.starts.iter().zip(&task.goals).map(shortest).sum()
}

pub fn sum_of_costs(plan: &TeamPlan) -> usize {
    plan.paths.iter().map(|path| path.len() - 1).sum()
}

/// The first agents of a Moving AI scenario.
pub fn read_task(scenario: &[u8], count: usize) -> TeamTask {
    let ends = |line: &str| {
        let numbers: Vec<i32> =
            line.split_whitespace().skip(4).take(4).map(|word| word.parse().unwrap()).collect();
        (IVec3::new(numbers[0], 0, numbers[1]), IVec3::new(numbers[2], 0, numbers[3]))
    };
    let (starts, goals): (Vec<_>, _) =
        String::from_utf8_lossy(scenario).lines().skip(1).take(count).map(ends).unzip();
    assert_eq!(starts.len(), count);
    TeamTask { starts, goals, ..TeamTask::default() }
}
