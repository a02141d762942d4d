//! One scale of the ridges: its slopes are brought into balance with the water that runs over them.

use glam::{USizeVec2, Vec2};
use karst_base::{Cancelled, derive_seed, mix};

use super::network::{Descent, Growth, Network};
use super::trunks::Trunks;
use crate::Raster;
use crate::canvas::Canvas;
use crate::channels::{Channel, Channels};
use crate::erosion::ErosionLayer;
use crate::erosion::flow::Flow;
use crate::erosion::processes::typical_drop;
use crate::heightfield::rim;
use crate::math::{lerp, pow, smoothstep, tan_degrees};

/// Slopes and drainage are worked out from each other this often, from the finest scale up. Coarse scales are cheap,
/// and have the most to change.
const ROUNDS: [usize; 4] = [2, 3, 4, 5];
/// A slope falls with this power of the area that drains through it, as in most real rivers.
const CONCAVITY: f32 = 0.45;
/// Each scale's gullies are shallower than the last one's by this factor, or they would hide the large valleys.
const FADING: f32 = 0.75;
/// Even a silted hollow rises this much, in the drops of the land before erosion, so that no floor is dead flat.
const LEAST_UPLIFT: f32 = 0.2;
/// Each scale moves the valleys of the last by up to this many cells.
const SHIFT_CELLS: f32 = 3.0;
/// Water first runs over land that is this much rougher, in typical drops, or it would not gather on smooth slopes.
const ROUGHNESS: f32 = 2.0;
/// Uplift is even over about this many cells.
const UPLIFT_RADIUS: f32 = 4.0;

pub struct CoarserLand {
    pub heights: Raster,
    /// In square metres.
    pub flow: Raster,
    pub uneroded: Raster,
}

pub struct RidgeScale<'a> {
    pub layer: &'a ErosionLayer,
    pub canvas: &'a Canvas<'a>,
    /// How many scales are coarser.
    pub index: u32,
    pub finer_scales: u32,
    pub softness: Raster,
}

impl RidgeScale<'_> {
    /// Returns a number from 0 to 1 for each cell, on which tiles that overlap agree.
    pub(super) fn grain(&self, purpose: &str) -> Result<Raster, Cancelled> {
        let seed = derive_seed(self.canvas.seed, purpose) ^ u64::from(self.index);
        let first = self.canvas.window.first.as_u64vec2();
        self.canvas.workers.raster(self.canvas.size(), |z, row| {
            let row_seed = mix(seed.wrapping_add(first.y.wrapping_add(z as u64) << 8));
            for (x, cell) in (0..).zip(row) {
                *cell = (mix(row_seed ^ first.x.wrapping_add(x)) >> 40) as f32 / (1 << 24) as f32;
            }
        })
    }

    /// The sediment channel of the result holds the land's smoothed gradient, which the strata need.
    pub fn erode(&self, coarser: Option<&CoarserLand>, uneroded: &Raster) -> Result<Channels, Cancelled> {
        let workers = self.canvas.workers;
        let shifts = self.shifts()?;
        let land = match coarser {
            None => uneroded.clone(),
            Some(coarser) => {
                let [eroded, smooth] =
                    [&coarser.heights, &coarser.uneroded].map(|own| own.resized(uneroded.size(), workers));
                let (eroded, smooth) = (eroded?, smooth?);
                workers.cells(uneroded.size(), |x, z| {
                    let from = Vec2::new(x as f32 - shifts[0].at(x, z), z as f32 - shifts[1].at(x, z));
                    eroded.bilinear(from) + uneroded.at(x, z) - smooth.at(x, z)
                })?
            }
        };
        let drop = typical_drop(uneroded);
        if drop < 1e-6 * self.canvas.cell_size || land.size().min_element() < 3 {
            return Ok(crate::erosion::uneroded(land));
        }
        let trunks = match coarser {
            None => self.first_trunks(&land, drop)?,
            Some(coarser) => self.inherited_trunks(coarser, &shifts)?,
        };
        let (balanced, drainage) = self.balance(&land, uneroded, &trunks, drop)?;
        let mut heights = self.aged(&land, balanced, &drainage)?;
        follow_with_rim(&mut heights, &land, &trunks);
        let heights = self.apply_fidelity(heights, uneroded)?;
        let cell_size = self.canvas.cell_size;
        let gradients = self.smooth_gradients(&heights, 2.0)?.map(|drop| drop / cell_size);
        let flow = drainage.map(|cells| cells * cell_size * cell_size);
        Ok(Channels::from(heights).with(Channel::Flow, flow).with(Channel::Sediment, gradients))
    }

    /// Returns how many cells the scale above is moved along X and along Z, or its valleys would keep the straight lines
    /// of its grid. The rim stays, so that rivers still reach it.
    fn shifts(&self) -> Result<[Raster; 2], Cancelled> {
        let size = self.canvas.size();
        let reach = SHIFT_CELLS * (1.0 - self.layer.fidelity) * self.layer.depth.min(1.0);
        let [along_x, along_z] = self.canvas.drift(0.12 / self.canvas.cell_size, 1)?.map(|noise| {
            self.canvas.workers.cells(size, |x, z| {
                let from_rim = x.min(z).min(size.x - 1 - x).min(size.y - 1 - z);
                noise.at(x, z) * reach * (from_rim as f32 / 6.0).min(1.0)
            })
        });
        Ok([along_x?, along_z?])
    }

    fn smooth_gradients(&self, heights: &Raster, radius: f32) -> Result<Raster, Cancelled> {
        let workers = self.canvas.workers;
        workers.cells(heights.size(), |x, z| heights.gradient(x, z, 1.0))?.blurred(radius, workers)
    }

    /// Returns the heights at which rivers cut as fast as the land rises, and the drainage in cells. The uplift is
    /// tuned in each round, so that the result has the large shapes of `land`.
    fn balance(
        &self,
        land: &Raster,
        uneroded: &Raster,
        trunks: &Trunks,
        drop: f32,
    ) -> Result<(Raster, Raster), Cancelled> {
        let workers = self.canvas.workers;
        let outlets = trunks.outlets(land);
        let effect =
            (0..self.index).fold(self.layer.depth, |effect, _| effect * self.layer.fine_effect * FADING);
        let concavity = CONCAVITY * effect.min(2.0);
        let own_drops = self.smooth_gradients(uneroded, UPLIFT_RADIUS)?;
        let limits = self.steepest_drops(&own_drops);
        let grain = self.grain("rock")?.blurred(1.0, workers)?;
        let turns = self.grain("turns")?;
        let floors = self.valley_floors(trunks)?;
        let mut uplift = self.smooth_gradients(land, UPLIFT_RADIUS)?.map(|own| 1.15 * own);
        let mut flow = Flow::default();
        flow.route(&grain.clone().zip(land, |grain, height| height + ROUGHNESS * drop * grain), workers)?;
        let mut drainage = Raster::new(land.size(), flow.drainage);
        let mut last: Option<Network> = None;
        // Water needs to gather from about this many cells before it cuts.
        let hillslope = 1.0 + self.index as f32;
        for _ in 0..ROUNDS[(self.finer_scales as usize).min(ROUNDS.len() - 1)] {
            if let Some(network) = &last {
                let base = network.base_levels();
                let [wanted, reached] = [land, &network.heights].map(|heights| {
                    heights.clone().zip(&base, |height, base| height - base).blurred(UPLIFT_RADIUS, workers)
                });
                let small = 0.3 * drop;
                let ratios = wanted?.zip(&reached?, |wanted, reached| (wanted + small) / (reached + small));
                uplift = uplift.zip(&ratios, |uplift, ratio| uplift * ratio.clamp(0.4, 2.5));
            }
            let by_water = drainage.map(|cells| pow((cells + hillslope) / (1.0 + hillslope), -concavity));
            let typical = by_water.blurred(UPLIFT_RADIUS, workers)?;
            let drops = workers.cells(land.size(), |x, z| {
                let own = uplift.at(x, z).max(LEAST_UPLIFT * (drop + own_drops.at(x, z)));
                let share = own * by_water.at(x, z) / typical.at(x, z).max(0.1) / limits.at(x, z);
                // Slopes slide before they get steeper than the limit.
                let held = share / (1.0 + share * share * share * share).sqrt().sqrt();
                held * limits.at(x, z) * floors.at(x, z) * (0.5 + grain.at(x, z))
            })?;
            let growth = Growth { outlets: &outlets, values: &drops, grain: &turns, tolerance: drop / 64.0 };
            let climb = |way: &Descent| way.height_for(way.value);
            drainage = last.insert(Network::grow(growth, workers.progress, climb)?).drainage();
        }
        let network = last.expect("there is at least one round");
        drainage = drainage.zip(&trunks.drainage, f32::max);
        for (cell, receiver) in network.links().rev() {
            drainage.values[receiver] = drainage.values[receiver].max(drainage.values[cell]);
        }
        Ok((network.heights, drainage))
    }

    /// Returns the most that the land may fall from each cell to the next.
    fn steepest_drops(&self, own_drops: &Raster) -> Raster {
        let talus = tan_degrees(self.layer.talus_angle) * self.canvas.cell_size;
        let kept = if self.layer.keeps_peaks { 1.5 } else { 0.0 };
        self.softness.clone().zip(own_drops, |soft, own| (talus * (1.7 - soft)).max(kept * own))
    }

    /// Returns a factor for each cell's slope, which is small on the silt beside large rivers.
    fn valley_floors(&self, trunks: &Trunks) -> Result<Raster, Cancelled> {
        let silt = 0.05 * self.layer.deposition;
        let widths = trunks.drainage.clone().map(f32::sqrt).blurred(3.0, self.canvas.workers)?;
        Ok(widths.map(|width| 1.0 - 0.85 * smoothstep(0.0, 1.0, width * silt)))
    }

    /// Large rivers reach their balance first, and young land still has its old uplands between them.
    fn aged(&self, land: &Raster, balanced: Raster, drainage: &Raster) -> Result<Raster, Cancelled> {
        let age = self.layer.age * self.layer.depth.min(1.0);
        let pace = age / (1.001 - age) / 0.7;
        let work = self.softness.clone().zip(drainage, |softness, cells| pace * softness * cells.sqrt());
        let shares =
            work.blurred(3.0, self.canvas.workers)?.map(|work| work.max(0.0) / (1.0 + work.max(0.0)));
        self.canvas.workers.cells(land.size(), |x, z| lerp(land.at(x, z), balanced.at(x, z), shares.at(x, z)))
    }

    /// Takes the share `fidelity` off all changes that are as wide as a cell of the map.
    fn apply_fidelity(&self, mut heights: Raster, uneroded: &Raster) -> Result<Raster, Cancelled> {
        let fidelity = self.layer.fidelity;
        if fidelity == 0.0 {
            return Ok(heights);
        }
        let cells = self
            .layer
            .map_cell_size
            .map_or((1 << self.index) as f32, |metres| metres / self.canvas.cell_size);
        let mut rest = heights.clone().zip(uneroded, |after, before| after - before);
        for _ in 0..3 {
            let wide = rest.blurred((cells - 1.0).clamp(0.0, 16.0), self.canvas.workers)?;
            heights = heights.zip(&wide, |height, wide| height - fidelity * wide);
            rest = rest.zip(&wide, |rest, wide| rest - wide);
        }
        Ok(heights)
    }
}

/// The rim kept its heights as an outlet. It now changes as the cells inside it have, or it would be a wall.
fn follow_with_rim(heights: &mut Raster, before: &Raster, trunks: &Trunks) {
    let size = heights.size();
    for cell in rim(size).filter(|cell| trunks.heights.at(cell.x, cell.y).is_nan()) {
        let inside = cell.max(USizeVec2::ONE).min(size - 2);
        let change = heights.at(inside.x, inside.y) - before.at(inside.x, inside.y);
        heights.values[cell.y * size.x + cell.x] = before.at(cell.x, cell.y) + change;
    }
}
