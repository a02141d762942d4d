//! The abstract graph of HPA*: clusters of 16³ cells, with one
//! crossing for each opening in a side, and the distances between a cluster's crossings.

use std::sync::{Arc, Mutex};

use glam::IVec3;
use karst_base::{in_pool, lock};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Octree;
use crate::moves::{STRAIGHT, octile};
use crate::octree::{Leaf, cells_between};

const SIDE: i32 = 16;
/// Clusters in open space are computed when a search reaches them. Once there are this many, the cache is
/// emptied.
const MAX_CLUSTERS: usize = 1 << 19;

pub fn cluster_of(cell: IVec3) -> IVec3 {
    cell >> 4
}

#[derive(Clone, Copy)]
pub struct Crossing {
    pub cell: IVec3,
    /// The adjacent cell in the neighbouring cluster.
    pub beyond: IVec3,
}

pub struct Cluster {
    pub crossings: Vec<Crossing>,
    /// A matrix with a row for each crossing. It is empty for a cluster without obstacles.
    detours: Vec<Detour>,
}

/// How many more straight steps a path needs than it would in open space.
type Detour = u16;
const NO_PATH: Detour = Detour::MAX;

/// An extra step counts as 0.6 of a move, because diagonal moves absorb some of them.
fn cost_with(detour: Detour, from: IVec3, to: IVec3) -> Option<u64> {
    (detour != NO_PATH).then(|| octile(from, to) + u64::from(detour) * (STRAIGHT * 6 / 10))
}

impl Cluster {
    fn new(tree: &Octree, index: IVec3) -> Self {
        let free = ClusterBits::free(tree, index);
        let mut crossings = Vec::new();
        for (axis, side) in (0..3).flat_map(|axis| [(axis, -1), (axis, 1)]) {
            let outward = IVec3::AXES[axis] * side;
            let (near, far) = if side < 0 { (0, SIDE - 1) } else { (SIDE - 1, 0) };
            let ours = free.layer(axis, near);
            let theirs = ClusterBits::free(tree, index + outward).layer(axis, far);
            for (u, v) in centers_of_openings(std::array::from_fn(|row| ours[row] & theirs[row])) {
                let cell = index * SIDE + on_layer(axis, near, u, v);
                crossings.push(Crossing { cell, beyond: cell + outward });
            }
        }
        let cells: Vec<IVec3> = crossings.iter().map(|crossing| crossing.cell).collect();
        let rows = if free.0 == [u16::MAX; 256] { &[][..] } else { &cells };
        Self { detours: rows.iter().flat_map(|&from| free.detours(from, &cells)).collect(), crossings }
    }

    pub fn cost_between(&self, from: usize, to: usize) -> Option<u64> {
        let detour = self.detours.get(from * self.crossings.len() + to).copied().unwrap_or(0);
        cost_with(detour, self.crossings[from].cell, self.crossings[to].cell)
    }
}

/// Returns the cost from a cell to each of `targets`, on paths that stay within its cluster.
pub fn costs_within_cluster(tree: &Octree, from: IVec3, targets: &[IVec3]) -> Vec<Option<u64>> {
    let detours = ClusterBits::free(tree, cluster_of(from)).detours(from, targets);
    detours.into_iter().zip(targets).map(|(detour, &to)| cost_with(detour, from, to)).collect()
}

/// A cache of the clusters that have been computed. A change drops only those that it touches.
#[derive(Default)]
pub struct Clusters(Mutex<FxHashMap<IVec3, Arc<Cluster>>>);

impl Clone for Clusters {
    fn clone(&self) -> Self {
        Self(Mutex::new(lock(&self.0).clone()))
    }
}

impl Clusters {
    pub fn get(&self, tree: &Octree, index: IVec3) -> Arc<Cluster> {
        if let Some(known) = lock(&self.0).get(&index) {
            return Arc::clone(known);
        }
        let cluster = Arc::new(Cluster::new(tree, index));
        let mut known = lock(&self.0);
        if known.len() >= MAX_CLUSTERS {
            known.clear();
        }
        known.insert(index, Arc::clone(&cluster));
        cluster
    }

    pub fn prepare(&self, tree: &Octree) {
        let mut mixed = FxHashSet::default();
        tree.for_each_leaf(IVec3::ZERO, tree.size(), |cube, leaf| {
            mixed.extend(matches!(leaf, Leaf::Mixed(_)).then_some(cluster_of(cube.corner)));
        });
        in_pool(|| mixed.par_iter().for_each(|&index| drop(self.get(tree, index))));
    }

    /// Drops the clusters that depend on the cells from `low` to `high`.
    pub fn invalidate(&mut self, low: IVec3, high: IVec3) {
        let low = cluster_of(low - 1);
        let high = cluster_of(high + 1);
        let mut known = lock(&self.0);
        if (high - low + 1).as_u64vec3().element_product() < known.len() as u64 {
            cells_between(low, high).for_each(|index| drop(known.remove(&index)));
        } else {
            known.retain(|&index, _| index.clamp(low, high) != index);
        }
    }

    pub fn memory_bytes(&self) -> usize {
        let bytes = |cluster: &Arc<Cluster>| {
            size_of::<(IVec3, Cluster, [usize; 3])>()
                + size_of_val(&cluster.crossings[..])
                + size_of_val(&cluster.detours[..])
        };
        lock(&self.0).values().map(bytes).sum()
    }
}

/// One bit for each cell of a cluster. The row along X at (y, z) is the word at `z * 16 + y`.
struct ClusterBits([u16; 256]);

fn on_layer(axis: usize, layer: i32, u: i32, v: i32) -> IVec3 {
    [IVec3::new(layer, u, v), IVec3::new(u, layer, v), IVec3::new(u, v, layer)][axis]
}

impl ClusterBits {
    fn free(tree: &Octree, index: IVec3) -> Self {
        let mut rows = [0; 256];
        for half in cells_between(IVec3::ZERO, IVec3::ONE) {
            for (z, word) in (half.z as usize * 8..).zip(tree.brick(index * 2 + half)) {
                for (row, byte) in rows[z * 16 + half.y as usize * 8..].iter_mut().zip((!word).to_le_bytes())
                {
                    *row |= u16::from(byte) << (half.x * 8);
                }
            }
        }
        Self(rows)
    }

    fn place(cell: IVec3) -> (usize, u16) {
        (((cell.z & 15) * 16 + (cell.y & 15)) as usize, 1 << (cell.x & 15))
    }

    /// Returns a slice across `axis`, with a word for each V and a bit for each U.
    fn layer(&self, axis: usize, layer: i32) -> [u16; 16] {
        let layer = layer as usize;
        std::array::from_fn(|v| match axis {
            0 => (0..16).fold(0, |bits, u| bits | (self.0[v * 16 + u] >> layer & 1) << u),
            1 => self.0[v * 16 + layer],
            _ => self.0[layer * 16 + v],
        })
    }

    /// A breadth-first search that moves a whole row at a time.
    fn detours(&self, from: IVec3, targets: &[IVec3]) -> Vec<Detour> {
        let mut reached = [0_u16; 256];
        let mut detours = vec![NO_PATH; targets.len()];
        reached[Self::place(from).0] = Self::place(from).1;
        for steps in 0.. {
            for (detour, &target) in detours.iter_mut().zip(targets) {
                let (row, bit) = Self::place(target);
                if *detour == NO_PATH && reached[row] & bit != 0 {
                    *detour = steps - from.manhattan_distance(target) as Detour;
                }
            }
            let mut grown = reached.map(|row| row | row << 1 | row >> 1);
            let mut spread = |to: usize, from: usize, count: usize| {
                grown[to..to + count].iter_mut().zip(&reached[from..]).for_each(|(row, next)| *row |= next);
            };
            spread(0, 16, 240);
            spread(16, 0, 240);
            for first in (0..256).step_by(16) {
                spread(first, first + 1, 15);
                spread(first + 1, first, 15);
            }
            grown.iter_mut().zip(&self.0).for_each(|(row, free)| *row &= free);
            if std::mem::replace(&mut reached, grown) == grown || !detours.contains(&NO_PATH) {
                break;
            }
        }
        detours
    }
}

/// Returns the most central cell, as (U, V), of each connected opening in a slice.
fn centers_of_openings(mut open: [u16; 16]) -> Vec<(i32, i32)> {
    if open == [u16::MAX; 16] {
        return vec![(7, 7)];
    }
    let mut centers = Vec::new();
    while let Some(first) = open.iter().position(|&row| row != 0) {
        let mut patch = [0_u16; 16];
        patch[first] = 1 << open[first].trailing_zeros();
        loop {
            let near = |v: usize| {
                patch[v] | patch[v] << 1 | patch[v] >> 1 | patch[v.saturating_sub(1)] | patch[(v + 1).min(15)]
            };
            let grown = std::array::from_fn(|v| near(v) & open[v]);
            if std::mem::replace(&mut patch, grown) == grown {
                break;
            }
        }
        let cells =
            || (0..256_i32).map(|at| (at % 16, at / 16)).filter(|&(u, v)| patch[v as usize] >> u & 1 == 1);
        let (count, sum_u, sum_v) =
            cells().fold((0_i32, 0_i32, 0_i32), |sums, (u, v)| (sums.0 + 1, sums.1 + u, sums.2 + v));
        centers.extend(cells().min_by_key(|&(u, v)| (u * count - sum_u).pow(2) + (v * count - sum_v).pow(2)));
        open = std::array::from_fn(|v| open[v] & !patch[v]);
    }
    centers
}
