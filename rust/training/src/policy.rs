//! Episodes for the policy, on crowded little maps.

use std::io::{Result, Write};

use glam::IVec3;
use karst_base::Stream;
use karst_nav::Grid;
use karst_nav::team::{Method, Moment, Policy, Task, TeamSettings, episode};

use crate::maps::{Map, any_cell, cells, from_to};

/// How much of the time that those within two cells lose counts against an agent too.
const SYMPATHY: f32 = 0.5;
const MOST_STEPS: u32 = 64;

fn draw_task(random: &mut Stream) -> (Grid, Task, bool) {
    let is_flat = random.below(5) > 0;
    let size = if is_flat {
        IVec3::new(20, 1, 20) + any_cell(random, IVec3::new(6, 1, 6))
    } else {
        IVec3::new(14, 3, 8)
    };
    let grid = Grid::new(Map::draw(random, size, 1).tree());
    let hub = any_cell(random, size);
    let free: Vec<_> = cells(size).filter(|&cell| grid.joins(hub, cell)).collect();
    let count = (free.len() as f32 * random.between(0.06, 0.32)).min(80.0) as usize;
    // Half of the time, two sides change places.
    let sides = from_to(random, 0, 1) * size.x;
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
    let task = Task { starts: draw(false), goals: draw(true), ..Task::default() };
    (grid, task, random.below(if is_flat { 4 } else { 2 }) == 0)
}

/// 0 for a step toward the goal or for being there, down to -2 for a step away.
fn loss(now: &Moment, next: &Moment) -> f32 {
    now.distance as f32 - next.distance as f32 - f32::from(u8::from(now.distance + next.distance > 0))
}

/// Returns how many records it wrote. They go agent by agent, and each is floats: the number of moves, the chosen one or -1, the
/// reward, 1 if it is its agent's last, the true distance, the share of all agents that end at their goals, and then the features.
pub fn write_episode(
    random: &mut Stream,
    policy: &Policy,
    is_taught: bool,
    out: &mut impl Write,
) -> Result<usize> {
    let (grid, task, diagonal_moves) = draw_task(random);
    let (method, seed, max_steps) = (Method::Learned, random.bits(), Some(MOST_STEPS));
    let settings =
        TeamSettings { method, diagonal_moves, seed, max_steps, effort: 0.2, ..TeamSettings::default() };
    let steps = episode(&grid, &task, settings, policy, is_taught).unwrap_or_default();
    let (Some(end), count) = (steps.last(), task.starts.len()) else { return Ok(0) };
    let arrived =
        end.iter().filter(|moment| moment.distance <= u32::from(steps.len() < MOST_STEPS as usize)).count()
            as f32
            / count as f32;
    for agent in 0..count {
        for (time, pair) in steps.windows(2).enumerate() {
            let own = &pair[0][agent];
            let near = (0..count).filter(|&other| pair[0][other].cell.chebyshev_distance(own.cell) <= 2);
            let reward = near
                .map(|other| {
                    loss(&pair[0][other], &pair[1][other]) * if other == agent { 1.0 } else { SYMPATHY }
                })
                .sum();
            let (chosen, is_last) =
                (own.chosen.map_or(-1.0, |chosen| chosen as f32), time + 2 == steps.len());
            let header = [
                (own.rows.len() / Policy::FEATURES) as f32,
                chosen,
                reward,
                u8::from(is_last).into(),
                own.distance as f32,
                arrived,
            ];
            let rows =
                own.rows.iter().chain(std::iter::repeat(&0.0)).take(Policy::MOST_MOVES * Policy::FEATURES);
            out.write_all(
                header.iter().chain(rows).map(|value| value.to_le_bytes()).collect::<Vec<_>>().as_flattened(),
            )?;
        }
    }
    Ok(count * (steps.len() - 1))
}
