//! Where each node drains to, and how large its river is.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::grid::NodeGrid;
use super::hollows::Filling;

const UNKNOWN: u32 = u32::MAX;

pub struct Drainage {
    /// An outlet drains to itself, and so does the lowest node of a lake without one.
    pub receivers: Vec<u32>,
    /// Every node comes before its receiver.
    pub order: Vec<u32>,
}

impl Drainage {
    /// Water crosses at most `longest_flat` nodes of level ground or of a lake.
    pub fn of(grid: &NodeGrid, filling: &Filling, is_outlet: &[bool], longest_flat: u32) -> Self {
        let levels = &filling.levels;
        let steepest = |node: usize| {
            let falls = grid
                .neighbours(node)
                .map(|(other, distance)| (other as u32, (levels[node] - levels[other]) / distance));
            falls.fold((UNKNOWN, 0.0), |best, next| if next.1 > best.1 { next } else { best }).0
        };
        let mut receivers: Vec<u32> = (0..levels.len())
            .map(|node| if is_outlet[node] { node as u32 } else { steepest(node) })
            .collect();
        for drawn in grid.drawn.iter().filter(|drawn| !is_outlet[drawn.index]) {
            if let Some(next) = drawn.next.filter(|&next| levels[next] < levels[drawn.index]) {
                receivers[drawn.index] = next as u32;
            }
        }
        let unrouted = (0..levels.len()).filter(|&node| receivers[node] == UNKNOWN);
        let spills = unrouted.flat_map(|node| grid.neighbours(node).map(move |(other, _)| (node, other)));
        let spills: Vec<_> = spills
            .filter(|&(node, other)| receivers[other] != UNKNOWN && levels[other] == levels[node])
            .map(|(_, other)| other)
            .collect();
        cross_flats(grid, levels, &mut receivers, &spills, longest_flat);
        for node in filling.rising.iter().map(|&node| node as usize) {
            if receivers[node] == UNKNOWN {
                receivers[node] = node as u32;
                if levels[node] > grid.heights.values[node] {
                    cross_flats(grid, levels, &mut receivers, &[node], longest_flat);
                }
            }
        }
        Self { order: from_sources_down(&receivers), receivers }
    }

    /// Lists each node that drains to another, with that one, from the sources down.
    pub fn links(&self) -> impl Iterator<Item = (usize, usize)> {
        let link = |&node: &u32| (node as usize, self.receivers[node as usize] as usize);
        self.order.iter().map(link).filter(|(node, receiver)| node != receiver)
    }

    /// Returns the size of each node's river, from 0 to 1. It is 1 where `full_area` nodes drain through it, and also
    /// `full_length` nodes from its source, so that nothing further upstream can matter.
    pub fn sizes(&self, grid: &NodeGrid, full_area: f32, full_length: u32) -> Vec<f32> {
        let heights = &grid.heights.values;
        // Rain soaks into ground that is quite level.
        let rain =
            |node: usize| f32::from(grid.neighbours(node).any(|(other, _)| heights[other] != heights[node]));
        let mut areas: Vec<f32> = (0..heights.len()).map(rain).collect();
        let mut lengths = vec![0_u32; heights.len()];
        for (node, receiver) in self.links() {
            areas[receiver] += areas[node];
            lengths[receiver] = lengths[receiver].max(lengths[node] + u32::from(areas[node] > 0.0));
        }
        let size = |(area, length): (f32, u32)| {
            let by_length =
                (0..3).fold((length as f32 / full_length as f32).min(1.0), |share, _| share * share);
            (area / full_area).clamp(by_length, 1.0)
        };
        areas.into_iter().zip(lengths).map(size).collect()
    }
}

/// Leads the water of lakes and level ground to the nearest of some nodes, by the deepest way.
fn cross_flats(grid: &NodeGrid, levels: &[f32], receivers: &mut [u32], spills: &[usize], longest: u32) {
    // The bits of a positive float sort as its value does.
    let mut queue: BinaryHeap<_> =
        spills.iter().map(|&node| Reverse((0_u32, node, UNKNOWN, 0_u32))).collect();
    while let Some(Reverse((cost, node, receiver, steps))) = queue.pop() {
        if steps > 0 {
            if receivers[node] != UNKNOWN {
                continue;
            }
            receivers[node] = receiver;
        }
        for (other, distance) in grid.neighbours(node) {
            if receivers[other] == UNKNOWN && levels[other] == levels[node] && steps < longest {
                let depth = levels[other] - grid.heights.values[other];
                let cost = f32::from_bits(cost) + distance * (1.0 + 2.0 / (0.3 + depth));
                queue.push(Reverse((cost.to_bits(), other, node as u32, steps + 1)));
            }
        }
    }
}

fn from_sources_down(receivers: &[u32]) -> Vec<u32> {
    let mut donors = vec![0_u8; receivers.len()];
    for (_, &receiver) in (0..).zip(receivers).filter(|(node, receiver)| node != *receiver) {
        donors[receiver as usize] += 1;
    }
    let mut order: Vec<u32> =
        (0..).zip(&donors).filter(|(_, count)| **count == 0).map(|(node, _)| node).collect();
    let mut next = 0;
    while let Some(&node) = order.get(next) {
        let receiver = receivers[node as usize];
        if receiver != node {
            donors[receiver as usize] -= 1;
            order.extend((donors[receiver as usize] == 0).then_some(receiver));
        }
        next += 1;
    }
    order
}
