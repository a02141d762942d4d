//! Training samples for the guide: a query as the network sees it, and labels from two runs of Dijkstra's
//! algorithm.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::{IVec3, Vec2};
use karst_base::Stream;
use karst_nav::CoarseGrid;

use crate::maps::{Map, cells, random_between, random_cell};

const LENGTHS: [u32; 4] = [0, 1000, 1414, 1732];
const SAMPLES_PER_MAP: usize = 4;
/// A cell on a detour of 10% has a probability of about a third.
const SHARPNESS: i32 = 12;

fn octile(way: IVec3) -> u32 {
    let mut sides = way.abs().to_array().map(|side| side as u32);
    sides.sort_unstable();
    sides[0] * LENGTHS[3] + (sides[1] - sides[0]) * LENGTHS[2] + (sides[2] - sides[1]) * LENGTHS[1]
}

/// Returns the legal moves from each cell, as the index of the destination and the move's length.
fn moves_of(map: &Map) -> Vec<Vec<(usize, u32)>> {
    let steps: Vec<_> =
        cells(IVec3::splat(3)).map(|step| step - 1).filter(|step| step.y == 0 || map.size.y > 1).collect();
    let from = |cell: IVec3| {
        let is_legal = |step: &&IVec3| {
            (0..8)
                .all(|corner| map.is_free(cell + **step * (IVec3::new(corner, corner >> 1, corner >> 2) & 1)))
        };
        steps.iter().filter(is_legal).map(|&step| (map.index(cell + step), octile(step))).collect()
    };
    cells(map.size).map(from).collect()
}

fn distances(moves: &[Vec<(usize, u32)>], source: usize) -> Vec<u32> {
    let mut all = vec![u32::MAX; moves.len()];
    let mut open = BinaryHeap::from([(Reverse(0), source)]);
    all[source] = 0;
    while let Some((Reverse(distance), index)) = open.pop() {
        for &(next, length) in if distance == all[index] { &moves[index][..] } else { &[] } {
            if distance + length < all[next] {
                all[next] = distance + length;
                open.push((Reverse(all[next]), next));
            }
        }
    }
    all
}

/// Returns three labels for each block: its best path probability, its mean correction factor, and whether
/// it has labels at all. A block that no path reaches gets the mean of its neighbours, because the search
/// interpolates.
fn labels(map: &Map, coarse: &CoarseGrid, goal: IVec3, [from_start, to_goal]: [&[u32]; 2]) -> Vec<[f32; 3]> {
    let mut sums = vec![(Vec2::ZERO, 0.0); coarse.blocks().count()];
    let shortest = from_start[map.index(goal)] as f32;
    for (index, cell) in cells(map.size).enumerate().filter(|(index, _)| to_goal[*index] != u32::MAX) {
        let (sum, count) = &mut sums[coarse.index(cell / coarse.scale)];
        sum.x = sum.x.max((shortest / (from_start[index] + to_goal[index]) as f32).powi(SHARPNESS));
        sum.y += (octile(goal - cell) + 1) as f32 / (to_goal[index] + 1) as f32;
        *count += 1.0;
    }
    let own = |block: IVec3| {
        let (sum, count) = sums[coarse.index(block.clamp(IVec3::ZERO, coarse.size - 1))];
        (count > 0.0).then(|| sum / Vec2::new(1.0, count))
    };
    let label = |block: IVec3| {
        let around = || IVec3::AXES.into_iter().flat_map(|axis| [block + axis, block - axis]).filter_map(own);
        let mean =
            own(block).or_else(|| around().next().map(|_| around().sum::<Vec2>() / around().count() as f32));
        mean.map_or([0.0; 3], |mean| [mean.x, mean.y, 1.0])
    };
    coarse.blocks().map(label).collect()
}

/// Returns a few samples on one map of `blocks`. For each block, a sample has the inputs and then the
/// labels, a byte each.
pub fn samples(random: &mut Stream, blocks: IVec3) -> Vec<Vec<u8>> {
    let scale = random_between(random, 1, if blocks.y == 1 { 4 } else { 2 });
    let size = (blocks * scale).with_y(if blocks.y == 1 { 1 } else { blocks.y * scale });
    let min_width = random_between(random, 1, scale);
    let map = Map::generate(random, size, min_width);
    let coarse = CoarseGrid::new(&map.tree());
    let moves = moves_of(&map);
    let mut free =
        std::iter::repeat_with(|| random_cell(random, size)).take(400).filter(|&cell| map.is_free(cell));
    let mut sample = || {
        let goal = free.next().filter(|_| coarse.size == blocks)?;
        let to_goal = distances(&moves, map.index(goal));
        // The start is the furthest of a few candidates, because short queries need no guide.
        let reached = free.by_ref().filter(|&cell| (5000..u32::MAX).contains(&to_goal[map.index(cell)]));
        let start = reached.take(3).max_by_key(|&cell| to_goal[map.index(cell)])?;
        let labels = labels(&map, &coarse, goal, [&distances(&moves, map.index(start)), &to_goal]);
        let inputs = coarse.inputs([start, goal]).values;
        let rows = inputs
            .chunks_exact(CoarseGrid::CHANNELS)
            .zip(&labels)
            .flat_map(|(inputs, labels)| inputs.iter().chain(labels));
        Some(rows.map(|value| (value * 255.0).round() as u8).collect())
    };
    (0..SAMPLES_PER_MAP).filter_map(|_| sample()).collect()
}
