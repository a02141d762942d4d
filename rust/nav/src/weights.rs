//! What it costs to be in a cell, relative to open space.
//!
//! Cost volumes stay shapes, and are turned into cells only where a search looks. So their size costs
//! nothing, and neither does moving one.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{DAffine3, DVec3, IVec3};
use karst_base::{SettingError, check_range};
use rustc_hash::FxHashMap;

use crate::geometry::{Bounds, FootingField};
use crate::octree::cells_between;
use crate::{FootingSettings, GridFrame};

/// Weights are in fixed point, so that equal costs tie exactly.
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

/// A region that gives its weight to every cell whose centre it contains.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CostVolume {
    /// Maps the cube from -1 to 1, or the sphere inside it, to the world.
    pub transform: DAffine3,
    pub is_round: bool,
    /// The cost relative to open space, from 0.001 to 1,000.
    pub weight: f64,
    /// It applies to agents on one of these navigation layers. With all bits set, it applies to every agent.
    pub layers: u32,
    /// It does not apply to an agent on one of these, whatever other layers that is on.
    pub exempt_layers: u32,
    /// Whether it bars the way, instead of giving a weight.
    pub is_barrier: bool,
}

impl Default for CostVolume {
    fn default() -> Self {
        Self {
            transform: DAffine3::IDENTITY,
            is_round: false,
            weight: 1.0,
            layers: u32::MAX,
            exempt_layers: 0,
            is_barrier: false,
        }
    }
}

impl CostVolume {
    pub(crate) fn applies_to(&self, agent_layers: u32) -> bool {
        (self.layers == u32::MAX || self.layers & agent_layers != 0) && self.exempt_layers & agent_layers == 0
    }

    pub(crate) fn bounds(&self) -> Bounds {
        Bounds { low: DVec3::NEG_ONE, high: DVec3::ONE }.transformed(&self.transform)
    }

    /// Whether the two differ by no more than the rounding of an origin shift.
    pub(crate) fn is_about(&self, other: &Self) -> bool {
        self.transform.abs_diff_eq(other.transform, 2e-3)
            && *self == Self { transform: self.transform, ..*other }
    }

    pub fn check(&self) -> Result<(), SettingError> {
        to_weight(self.weight).map(drop)
    }
}

#[derive(Clone)]
struct PlacedVolume {
    from_cells: DAffine3,
    bounds: Bounds,
    is_round: bool,
    weight: Weight,
}

impl PlacedVolume {
    fn contains(&self, cell: IVec3) -> bool {
        let point = self.from_cells.transform_point3(cell.as_dvec3() + 0.5);
        if self.is_round { point.length_squared() <= 1.0 } else { point.abs().max_element() <= 1.0 }
    }
}

/// A brick's weights with a border of one cell.
pub(crate) enum BorderedWeights {
    Uniform(Weight),
    Mixed(Box<[Weight; 1000]>),
}

impl BorderedWeights {
    /// `within` is relative to the brick, from -1 to 8 on each axis.
    #[inline(always)]
    pub fn get(&self, within: IVec3) -> Weight {
        match self {
            Self::Uniform(weight) => *weight,
            Self::Mixed(weights) => weights[(within.x + within.y * 10 + within.z * 100 + 111) as usize],
        }
    }

    pub fn heap_bytes(&self) -> usize {
        if let Self::Mixed(weights) = self { size_of_val(&**weights) } else { 0 }
    }
}

/// Where volumes overlap, the heaviest counts. A cell's own weight goes before them all, and they go before water and roads.
#[derive(Clone, Default)]
pub struct CellWeights {
    /// The volumes are sorted with the heaviest first.
    volumes: Vec<PlacedVolume>,
    /// The weights of single cells, by block. Zero marks a cell without a weight of its own.
    cell_weights: FxHashMap<IVec3, Box<[Weight; 512]>>,
    /// How many single cells have each weight.
    counts: BTreeMap<Weight, usize>,
    footings: Option<Footings>,
}

#[derive(Clone)]
struct Footings {
    fields: Vec<Arc<FootingField>>,
    settings: FootingSettings,
    /// The size of a cell.
    cell: DVec3,
}

impl Footings {
    fn weight_at(&self, cell: IVec3) -> Option<Weight> {
        let middle = (cell.as_dvec3() + 0.5) * self.cell;
        to_weight(
            self.fields.iter().find_map(|field| field.weight_at(middle, self.cell.y, &self.settings))?.into(),
        )
        .ok()
    }

    fn weights(&self) -> impl Iterator<Item = Weight> {
        let of_field = |field: &Arc<FootingField>| {
            [
                field.has_water.then_some(self.settings.wade_weight),
                field.has_roads.then_some(self.settings.road_weight),
            ]
        };
        self.fields.iter().flat_map(of_field).filter_map(|weight| to_weight(weight?.into()).ok())
    }

    /// `cells` is counted in cells.
    fn has_any_within(&self, cells: Bounds) -> bool {
        self.fields.iter().any(|field| {
            field.has_any_within(Bounds { low: cells.low * self.cell, high: cells.high * self.cell })
        })
    }
}

fn index_in_block(cell: IVec3) -> usize {
    (cell & 7).dot(IVec3::new(1, 8, 64)) as usize
}

impl CellWeights {
    /// Volumes that are flat, not finite or outside the grid, or fail their check, are left out.
    pub(crate) fn set_volumes<'a>(
        &mut self,
        volumes: impl Iterator<Item = &'a CostVolume>,
        frame: &GridFrame,
    ) {
        let grid = Bounds { low: DVec3::ZERO, high: frame.size().as_dvec3() };
        let placed = |volume: &CostVolume| {
            let to_cells = DAffine3::from_scale(frame.cell.recip()) * frame.from_world * volume.transform;
            let bounds = Bounds { low: DVec3::NEG_ONE, high: DVec3::ONE }.transformed(&to_cells);
            let from_cells =
                Some(to_cells.inverse()).filter(|inverse| inverse.is_finite() && bounds.overlaps(grid))?;
            Some(PlacedVolume {
                from_cells,
                bounds,
                is_round: volume.is_round,
                weight: to_weight(volume.weight).ok()?,
            })
        };
        self.volumes = volumes.filter_map(placed).collect();
        self.volumes.sort_by_key(|placed| std::cmp::Reverse(placed.weight));
    }

    /// Returns whether that has changed anything.
    pub(crate) fn set_footings(
        &mut self,
        fields: Vec<Arc<FootingField>>,
        settings: FootingSettings,
        cell: DVec3,
    ) -> bool {
        let known = self.footings.iter().flat_map(|known| &known.fields);
        let has_changed = !known.map(Arc::as_ptr).eq(fields.iter().map(Arc::as_ptr));
        self.footings = (!fields.is_empty()).then_some(Footings { fields, settings, cell });
        has_changed
    }

    /// Returns a copy without the volumes, in which each block of cell weights is where `moved` puts it, or
    /// dropped.
    pub(crate) fn scrolled(&self, moved: impl Fn(&IVec3) -> Option<IVec3>) -> Self {
        let cell_weights =
            self.cell_weights.iter().filter_map(|(block, weights)| Some((moved(block)?, weights.clone())));
        let mut scrolled = Self { cell_weights: cell_weights.collect(), ..Self::default() };
        for &weight in
            scrolled.cell_weights.values().flat_map(|weights| weights.iter()).filter(|&&weight| weight != 0)
        {
            *scrolled.counts.entry(weight).or_default() += 1;
        }
        scrolled
    }

    pub fn set_cell(&mut self, cell: IVec3, weight: f64) -> Result<(), SettingError> {
        let weight = to_weight(weight)?;
        let block = self.cell_weights.entry(cell >> 3).or_insert_with(|| Box::new([0; 512]));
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
        let volumes =
            [self.volumes.first(), self.volumes.last()].into_iter().flatten().map(|placed| placed.weight);
        let cell_weights =
            [self.counts.first_key_value(), self.counts.last_key_value()].into_iter().flatten();
        volumes
            .chain(cell_weights.map(|(weight, _)| *weight))
            .chain(self.footings.iter().flat_map(Footings::weights))
    }

    /// Whether every cell weighs one.
    pub(crate) fn are_uniform(&self) -> bool {
        self.extremes().all(|weight| weight == UNIT_WEIGHT)
    }

    pub(crate) fn min_weight(&self) -> Weight {
        self.extremes().fold(UNIT_WEIGHT, Weight::min)
    }

    pub(crate) fn at(&self, cell: IVec3) -> Weight {
        self.weight_among(self.volumes.iter(), cell)
    }

    fn weight_among<'a>(&self, mut volumes: impl Iterator<Item = &'a PlacedVolume>, cell: IVec3) -> Weight {
        let own = self
            .cell_weights
            .get(&(cell >> 3))
            .map(|block| block[index_in_block(cell)])
            .filter(|&weight| weight != 0);
        own.or_else(|| volumes.find(|placed| placed.contains(cell)).map(|placed| placed.weight))
            .or_else(|| self.footings.as_ref()?.weight_at(cell))
            .unwrap_or(UNIT_WEIGHT)
    }

    pub(crate) fn bordered(&self, block: IVec3) -> BorderedWeights {
        if self.are_uniform() {
            return BorderedWeights::Uniform(UNIT_WEIGHT);
        }
        let low: IVec3 = block * 8 - 1;
        let high: IVec3 = block * 8 + 8;
        let middles = Bounds { low: low.as_dvec3() + 0.5, high: high.as_dvec3() + 0.5 };
        let near: Vec<&PlacedVolume> =
            self.volumes.iter().filter(|placed| placed.bounds.overlaps(middles)).collect();
        if self.cell_weights.is_empty()
            || cells_between(block - 1, block + 1).all(|block| !self.cell_weights.contains_key(&block))
        {
            match near.first() {
                None if self.footings.as_ref().is_some_and(|footings| footings.has_any_within(middles)) => {}
                None => return BorderedWeights::Uniform(UNIT_WEIGHT),
                Some(placed)
                    if middles.corners().iter().all(|corner| placed.contains(corner.floor().as_ivec3())) =>
                {
                    return BorderedWeights::Uniform(placed.weight);
                }
                Some(_) => {}
            }
        }
        let mut weights = Box::new([0; 1000]);
        for (weight, cell) in weights.iter_mut().zip(cells_between(low, high)) {
            *weight = self.weight_among(near.iter().copied(), cell);
        }
        if *weights == [weights[0]; 1000] {
            BorderedWeights::Uniform(weights[0])
        } else {
            BorderedWeights::Mixed(weights)
        }
    }
}
