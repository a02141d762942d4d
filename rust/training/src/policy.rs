//! Episodes for the policy, on crowded little maps.

use std::io::{Result, Write};

use glam::IVec3;
use karst_base::Stream;
use karst_nav::SearchGrid;
use karst_nav::team::{Policy, TeamAlgorithm, TeamSettings, TeamTask, TrainingStep, record_episode};

use crate::maps::{Map, cells, random_between, random_cell};

/// This share of the time that agents within two cells lose also counts against an agent.
const NEIGHBOR_LOSS_SHARE: f32 = 0.5;
const MAX_STEPS: u32 = 64;

fn random_task(random: &mut Stream) -> (SearchGrid, TeamTask, bool) {
    let is_flat = random.below(5) > 0;
    let size = if is_flat {
        IVec3::new(20, 1, 20) + random_cell(random, IVec3::new(6, 1, 6))
    } else {
        IVec3::new(14, 3, 8)
    };
    let grid = SearchGrid::new(Map::generate(random, size, 1).tree());
    let hub = random_cell(random, size);
    let free: Vec<_> = cells(size).filter(|&cell| grid.are_connected(hub, cell)).collect();
    let count = (free.len() as f32 * random.between(0.06, 0.32)).min(80.0) as usize;
    // Half of the time, two sides change places.
    let sides = random_between(random, 0, 1) * size.x;
    let mut draw = |is_goal: bool| {
        let mut left = free.clone();
        let place = |agent: usize| {
            let rank =
                |cell: &IVec3| if agent.is_multiple_of(2) == is_goal { cell.x } else { -cell.x } * sides;
            let index = (0..3)
                .map(|_| random.below(left.len() as u64) as usize)
                .max_by_key(|&index| rank(&left[index]));
            left.swap_remove(index.unwrap_or(0))
        };
        (0..count).map(place).collect()
    };
    let task = TeamTask { starts: draw(false), goals: draw(true), ..TeamTask::default() };
    (grid, task, random.below(if is_flat { 4 } else { 2 }) == 0)
}

/// Returns 0 for a step toward the goal or for being there, and down to -2 for a step away.
fn loss(now: &TrainingStep, next: &TrainingStep) -> f32 {
    now.distance as f32 - next.distance as f32 - f32::from(u8::from(now.distance + next.distance > 0))
}

/// Writes one episode, agent by agent, and returns the number of records. A record is all floats: the number
/// of moves, the chosen move or -1, the reward, 1 if it is its agent's last, the true distance, the share of
/// all agents that end at their goals, and then the features.
pub fn write_episode(
    random: &mut Stream,
    policy: &Policy,
    uses_teacher: bool,
    out: &mut impl Write,
) -> Result<usize> {
    let (grid, task, diagonal_moves) = random_task(random);
    let algorithm = TeamAlgorithm::Learned;
    let seed = random.bits();
    let max_steps = Some(MAX_STEPS);
    let settings =
        TeamSettings { algorithm, diagonal_moves, seed, max_steps, effort: 0.2, ..TeamSettings::default() };
    let steps = record_episode(&grid, &task, settings, policy, uses_teacher).unwrap_or_default();
    let Some(end) = steps.last() else { return Ok(0) };
    let count = task.starts.len();
    let arrived =
        end.iter().filter(|step| step.distance <= u32::from(steps.len() < MAX_STEPS as usize)).count() as f32
            / count as f32;
    for agent in 0..count {
        for (time, pair) in steps.windows(2).enumerate() {
            let own = &pair[0][agent];
            let near = (0..count).filter(|&other| pair[0][other].cell.chebyshev_distance(own.cell) <= 2);
            let reward = near
                .map(|other| {
                    loss(&pair[0][other], &pair[1][other])
                        * if other == agent { 1.0 } else { NEIGHBOR_LOSS_SHARE }
                })
                .sum();
            let chosen = own.chosen.map_or(-1.0, |chosen| chosen as f32);
            let is_last = time + 2 == steps.len();
            let header = [
                (own.rows.len() / Policy::FEATURES) as f32,
                chosen,
                reward,
                u8::from(is_last).into(),
                own.distance as f32,
                arrived,
            ];
            let rows =
                own.rows.iter().chain(std::iter::repeat(&0.0)).take(Policy::MAX_MOVES * Policy::FEATURES);
            out.write_all(
                header.iter().chain(rows).map(|value| value.to_le_bytes()).collect::<Vec<_>>().as_flattened(),
            )?;
        }
    }
    Ok(count * (steps.len() - 1))
}
