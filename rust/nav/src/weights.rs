//! What it costs to be in a cell, relative to open space.
//!
//! Cost volumes stay shapes, and are turned into cells only where a search looks. So their size costs
//! nothing, and neither does moving one.

use std::collections::BTreeMap;

use glam::{DAffine3, DVec3, IVec3};
use karst_base::{SettingError, check_range};
use rustc_hash::FxHashMap;

use crate::Frame;
use crate::geometry::Bounds;
use crate::octree::cells_between;

/// In fixed point, so that equal costs tie exactly.
pub(crate) type Weight = u32;
const FRACTION_BITS: u32 = 22;
pub(crate) const UNIT_WEIGHT: Weight = 1 << FRACTION_BITS;

fn to_weight(weight: f64) -> Result<Weight, SettingError> {
    check_range("weight", weight, 0.001..=1000.0)
        .map(|weight| (weight * f64::from(UNIT_WEIGHT)).round() as Weight)
}

pub(crate) fn scaled(length: u64, weight: Weight) -> u64 {
    weighted_length(length, IVec3::ZERO, |_| weight)
}

/// `length` times the mean weight of the box that a step spans. `weight_at` takes an offset from its start.
#[inline(always)]
pub(crate) fn weighted_length(length: u64, step: IVec3, weight_at: impl Fn(IVec3) -> Weight) -> u64 {
    let corner = |index: i32| u64::from(weight_at(step * IVec3::new(index & 1, index >> 1 & 1, index >> 2)));
    ((u128::from(length) * u128::from((0..8).map(corner).sum::<u64>())) >> (FRACTION_BITS + 3)) as u64
}

/// Weighs the cells whose middles it holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CostVolume {
    /// Takes the cube from -1 to 1, or the sphere in it, to the world.
    pub transform: DAffine3,
    pub is_round: bool,
    /// 0.001 to 1,000.
    pub weight: f64,
}

impl CostVolume {
    pub fn check(&self) -> Result<(), SettingError> {
        to_weight(self.weight).map(drop)
    }
}

#[derive(Clone)]
struct Patch {
    from_cells: DAffine3,
    bounds: Bounds,
    is_round: bool,
    weight: Weight,
}

impl Patch {
    fn holds(&self, cell: IVec3) -> bool {
        let point = self.from_cells.transform_point3(cell.as_dvec3() + 0.5);
        if self.is_round { point.length_squared() <= 1.0 } else { point.abs().max_element() <= 1.0 }
    }
}

/// A brick's weights with a border of one cell.
pub(crate) enum BorderedWeights {
    Even(Weight),
    Mixed(Box<[Weight; 1000]>),
}

impl BorderedWeights {
    /// For -1 to 8 on each axis.
    #[inline(always)]
    pub fn get(&self, within: IVec3) -> Weight {
        match self {
            Self::Even(weight) => *weight,
            Self::Mixed(weights) => weights[(within.x + within.y * 10 + within.z * 100 + 111) as usize],
        }
    }

    pub fn heap_bytes(&self) -> usize {
        if let Self::Mixed(weights) = self { size_of_val(&**weights) } else { 0 }
    }
}

/// Where volumes overlap, the heaviest counts. A cell's own weight goes before them all.
#[derive(Clone, Default)]
pub struct Weights {
    /// Heaviest first.
    patches: Vec<Patch>,
    /// By block. Zero stands for a cell without a weight of its own.
    painted: FxHashMap<IVec3, Box<[Weight; 512]>>,
    /// How many painted cells have each weight.
    counts: BTreeMap<Weight, usize>,
}

fn index_in_block(cell: IVec3) -> usize {
    (cell & 7).dot(IVec3::new(1, 8, 64)) as usize
}

impl Weights {
    /// Volumes that are flat, not finite or outside the grid, or fail their check, are left out.
    pub(crate) fn set_volumes(&mut self, volumes: &[CostVolume], frame: &Frame) {
        let grid = Bounds { low: DVec3::ZERO, high: frame.size().as_dvec3() };
        let patch = |volume: &CostVolume| {
            let to_cells = DAffine3::from_scale(frame.cell.recip()) * frame.from_world * volume.transform;
            let bounds = Bounds { low: DVec3::NEG_ONE, high: DVec3::ONE }.transformed(&to_cells);
            let from_cells =
                Some(to_cells.inverse()).filter(|inverse| inverse.is_finite() && bounds.overlaps(grid))?;
            Some(Patch {
                from_cells,
                bounds,
                is_round: volume.is_round,
                weight: to_weight(volume.weight).ok()?,
            })
        };
        self.patches = volumes.iter().filter_map(patch).collect();
        self.patches.sort_by_key(|patch| std::cmp::Reverse(patch.weight));
    }

    /// Without its volumes, and with each painted block where `moved` puts it, if anywhere.
    pub(crate) fn scrolled(&self, moved: impl Fn(&IVec3) -> Option<IVec3>) -> Self {
        let painted =
            self.painted.iter().filter_map(|(block, weights)| Some((moved(block)?, weights.clone())));
        let mut scrolled = Self { painted: painted.collect(), ..Self::default() };
        for &weight in
            scrolled.painted.values().flat_map(|weights| weights.iter()).filter(|&&weight| weight != 0)
        {
            *scrolled.counts.entry(weight).or_default() += 1;
        }
        scrolled
    }

    pub fn paint(&mut self, cell: IVec3, weight: f64) -> Result<(), SettingError> {
        let weight = to_weight(weight)?;
        let block = self.painted.entry(cell >> 3).or_insert_with(|| Box::new([0; 512]));
        let old = std::mem::replace(&mut block[index_in_block(cell)], weight);
        *self.counts.entry(weight).or_default() += 1;
        if let Some(count) = self.counts.get_mut(&old) {
            *count -= 1;
            if *count == 0 {
                self.counts.remove(&old);
            }
        }
        Ok(())
    }

    pub fn get(&self, cell: IVec3) -> f64 {
        f64::from(self.at(cell)) / f64::from(UNIT_WEIGHT)
    }

    fn extremes(&self) -> impl Iterator<Item = Weight> {
        let patches =
            [self.patches.first(), self.patches.last()].into_iter().flatten().map(|patch| patch.weight);
        let painted = [self.counts.first_key_value(), self.counts.last_key_value()].into_iter().flatten();
        patches.chain(painted.map(|(weight, _)| *weight))
    }

    /// Whether every cell weighs one.
    pub(crate) fn are_plain(&self) -> bool {
        self.extremes().all(|weight| weight == UNIT_WEIGHT)
    }

    pub(crate) fn least(&self) -> Weight {
        self.extremes().fold(UNIT_WEIGHT, Weight::min)
    }

    pub(crate) fn at(&self, cell: IVec3) -> Weight {
        self.weight_among(self.patches.iter(), cell)
    }

    fn weight_among<'a>(&self, mut patches: impl Iterator<Item = &'a Patch>, cell: IVec3) -> Weight {
        let own = self
            .painted
            .get(&(cell >> 3))
            .map(|block| block[index_in_block(cell)])
            .filter(|&weight| weight != 0);
        own.unwrap_or_else(|| {
            patches.find(|patch| patch.holds(cell)).map_or(UNIT_WEIGHT, |patch| patch.weight)
        })
    }

    pub(crate) fn bordered(&self, block: IVec3) -> BorderedWeights {
        if self.are_plain() {
            return BorderedWeights::Even(UNIT_WEIGHT);
        }
        let (low, high): (IVec3, IVec3) = (block * 8 - 1, block * 8 + 8);
        let middles = Bounds { low: low.as_dvec3() + 0.5, high: high.as_dvec3() + 0.5 };
        let near: Vec<&Patch> = self.patches.iter().filter(|patch| patch.bounds.overlaps(middles)).collect();
        if self.painted.is_empty()
            || cells_between(block - 1, block + 1).all(|block| !self.painted.contains_key(&block))
        {
            match near.first() {
                None => return BorderedWeights::Even(UNIT_WEIGHT),
                Some(patch)
                    if middles.corners().iter().all(|corner| patch.holds(corner.floor().as_ivec3())) =>
                {
                    return BorderedWeights::Even(patch.weight);
                }
                Some(_) => {}
            }
        }
        let mut weights = Box::new([0; 1000]);
        for (weight, cell) in weights.iter_mut().zip(cells_between(low, high)) {
            *weight = self.weight_among(near.iter().copied(), cell);
        }
        if *weights == [weights[0]; 1000] {
            BorderedWeights::Even(weights[0])
        } else {
            BorderedWeights::Mixed(weights)
        }
    }
}
