//! The large rivers of a scale, whose heights are fixed while the slopes between them are worked out.

use glam::{USizeVec2, Vec2};
use karst_base::Cancelled;

use super::network::{Descent, Growth, Network};
use super::scale::{CoarserLand, RidgeScale};
use crate::Raster;
use crate::erosion::flow::{NEARNESS, NEIGHBOURS};
use crate::heightfield::rim;
use crate::math::lerp;

/// At least this many of a scale's cells drain through a trunk. No slope is therefore longer than a tile's margin.
const TRUNK_DRAINAGE: f32 = 160.0;
/// A trunk crosses a hollow at this share of the way from its floor to its rim. The rest is cut through the rim.
const SILTING: f32 = 0.2;
/// The gradient of a trunk in a hollow, in typical drops for each cell.
const LEAST_FALL: f32 = 0.04;

pub struct Trunks {
    /// These are NaN where there is no trunk.
    pub heights: Raster,
    /// The cells that drain through each trunk, and 0 elsewhere.
    pub drainage: Raster,
}

impl Trunks {
    fn none(size: USizeVec2) -> Self {
        Self { heights: Raster::filled(size, f32::NAN), drainage: Raster::filled(size, 0.0) }
    }

    /// Returns the trunks' heights, and those of the land on the rest of the rim.
    pub fn outlets(&self, land: &Raster) -> Raster {
        let mut outlets = self.heights.clone();
        for cell in rim(land.size()).map(|cell| cell.y * land.size().x + cell.x) {
            outlets.values[cell] = outlets.values[cell].min(land.values[cell]);
        }
        outlets
    }
}

fn steepest_neighbour(
    heights: &Raster,
    from: USizeVec2,
    accepts: impl Fn(USizeVec2) -> bool,
) -> Option<USizeVec2> {
    let fall = |((x, z), nearness): ((isize, isize), f32)| {
        let to = USizeVec2::new(from.x.wrapping_add_signed(x), from.y.wrapping_add_signed(z));
        (to, (heights.at(from.x, from.y) - heights.at(to.x, to.y)) * nearness)
    };
    let lower =
        NEIGHBOURS.into_iter().zip(NEARNESS).map(fall).filter(|&(to, fall)| fall > 0.0 && accepts(to));
    lower.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(to, _)| to)
}

fn inner_cells(size: USizeVec2) -> impl Iterator<Item = USizeVec2> {
    (1..size.y - 1).flat_map(move |z| (1..size.x - 1).map(move |x| USizeVec2::new(x, z)))
}

impl RidgeScale<'_> {
    /// Lets water find its way over the land from the trunks up, and across hollows by their deepest parts.
    fn flood(&self, outlets: &Raster, land: &Raster, drop: f32) -> Result<Network, Cancelled> {
        let grain = self.grain("flood")?;
        let climb = |&Descent { cell, value: ground, to_height: from, distance, side_drop }: &Descent| {
            let shallowness = drop / (drop + 0.3 * (from - ground).max(0.0));
            let rise = distance * LEAST_FALL * drop * (0.5 + shallowness) * (0.2 + 1.6 * grain.values[cell]);
            // A cell above its neighbours keeps its height, but for a hair that makes it choose the steepest way down.
            let fall = (ground - from).max(0.0) / distance;
            let sideways = side_drop.min(fall);
            let height = ground - 1e-2 * (fall * fall + sideways * sideways).sqrt();
            height.max(from + rise)
        };
        let growth = Growth { outlets, values: land, grain: &self.grain("turns")?, tolerance: drop / 4096.0 };
        Network::grow(growth, self.canvas.workers.progress, climb)
    }

    /// Lays out the rivers of the coarsest scale.
    pub(super) fn first_trunks(&self, land: &Raster, drop: f32) -> Result<Trunks, Cancelled> {
        let width = land.size().x;
        let mut trunks = Trunks::none(land.size());
        if !self.layer.drains_hollows {
            for pit in
                inner_cells(land.size()).filter(|&cell| steepest_neighbour(land, cell, |_| true).is_none())
            {
                trunks.heights.values[pit.y * width + pit.x] = land.at(pit.x, pit.y);
            }
        }
        let flood = self.flood(&trunks.outlets(land), land, drop)?;
        let drainage = flood.drainage();
        let mut breached = land.clone();
        for (cell, receiver) in
            flood.links().rev().filter(|&(cell, _)| drainage.values[cell] >= TRUNK_DRAINAGE)
        {
            breached.values[receiver] =
                breached.values[receiver].min(breached.values[cell] - LEAST_FALL * drop);
        }
        for (cell, &drained) in
            drainage.values.iter().enumerate().filter(|(_, cells)| **cells >= TRUNK_DRAINAGE)
        {
            trunks.heights.values[cell] = lerp(breached.values[cell], flood.heights.values[cell], SILTING);
            trunks.drainage.values[cell] = drained;
        }
        Ok(trunks)
    }

    /// Draws the large rivers of the scale above on this scale's cells.
    pub(super) fn inherited_trunks(
        &self,
        coarser: &CoarserLand,
        shifts: &[Raster; 2],
    ) -> Result<Trunks, Cancelled> {
        let size = self.canvas.size();
        let CoarserLand { heights, flow, .. } = coarser;
        let cell_area = self.canvas.cell_size * self.canvas.cell_size;
        let ratio = (size - 1).as_vec2() / (heights.size() - 1).as_vec2();
        let bend = |coarse: USizeVec2| {
            let cell = (coarse.as_vec2() * ratio + 0.5).as_usizevec2().min(size - 1);
            cell.as_vec2() + Vec2::from(shifts.each_ref().map(|shift| shift.at(cell.x, cell.y)))
        };
        let mut trunks = Trunks::none(size);
        for from in inner_cells(heights.size()) {
            let own_flow = flow.at(from.x, from.y);
            let is_large = own_flow >= TRUNK_DRAINAGE * cell_area;
            if !is_large && self.layer.drains_hollows {
                continue;
            }
            let downstream = steepest_neighbour(heights, from, |to| flow.at(to.x, to.y) >= own_flow)
                .or_else(|| steepest_neighbour(heights, from, |_| true));
            if !is_large && downstream.is_some() {
                continue;
            }
            let ends = [from, downstream.unwrap_or(from)];
            let [start, end] = ends.map(bend);
            let [high, low] = ends.map(|cell| heights.at(cell.x, cell.y));
            let steps = ((end - start).abs().max_element().ceil() as u8).max(1);
            for share in (0..=steps).map(|step| f32::from(step) / f32::from(steps)) {
                let cell = (start.lerp(end, share) + 0.5).as_usizevec2().min(size - 1);
                let cell = cell.y * size.x + cell.x;
                trunks.heights.values[cell] = trunks.heights.values[cell].min(lerp(high, low, share));
                trunks.drainage.values[cell] = trunks.drainage.values[cell].max(own_flow / cell_area);
            }
        }
        Ok(trunks)
    }
}
