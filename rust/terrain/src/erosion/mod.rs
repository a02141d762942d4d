//! The erosion layer's settings, and its first method: amplification at several scales, after Schott et al., 2024.
//!
//! From coarse to fine, each scale is cut by rivers, slumps, takes sediment, gets the height of its ridges
//! back, and is doubled in resolution. At the end, hollows are breached. The second method is in `ridges`.

mod breach;
mod flow;
mod flow_order;
mod processes;
mod ridges;
mod rivers;
mod scale;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use glam::USizeVec2;
use karst_base::{Cancelled, mix};

use self::breach::{Basins, breach};
use self::flow::Flow;
pub(crate) use self::flow::NEIGHBOURS;
pub(crate) use self::processes::soften;
use self::processes::typical_drop;
use self::rivers::{inflow, riverbeds};
use self::scale::{Drainage, ErodedLand, Scale};
use crate::Raster;
use crate::canvas::Canvas;
use crate::channels::{Channel, Channels, Selection};
use crate::fields::{Source, choices, settings};
use crate::noise::{NoiseSettings, Window};
use crate::raster::Workers;

/// One row takes about as long as this many rows of noise.
pub const EFFORT: u64 = 400;
/// No scale has fewer cells along a side, unless the terrain itself does.
const COARSEST_SIDE: usize = 48;
/// The radii in cells by which a breach is blurred, from wide to narrow.
const BREACH_BLURS: [f32; 2] = [4.0, 1.5];
/// The share of a hollow's depth that silts up before the rest is breached.
const SILTING: f32 = 0.7;
const WHOLE_TERRAIN: Drainage = Drainage { silting: SILTING, fall: 0.01, lowers_rim: true };
/// Far from any rim, silt would bury half of the land. Steeper rivers still run after finer tiles have been blended.
const COARSEST_TILE: Drainage = Drainage { silting: 0.5, fall: 0.02, lowers_rim: true };

choices! {
    ErosionMethod:
    /// Cuts soft valleys into the land, and leaves its tops round.
    Amplify,
    /// Makes sharp crests, and valleys that branch down to single cells.
    Ridges,
}

settings! {
    /// Cuts branching valleys that drain, from large to small, and leaves scree and silt.
    ErosionLayer {
        /// How it erodes.
        #[constants = "METHOD"]
        method: ErosionMethod = ErosionMethod::Amplify;
        /// At how many scales it works, each twice as coarse as the next. Fewer keep the large shapes of the
        /// land as they are.
        #[hint = "1,8,1"]
        scales: i64 = 5, 1..=8;
        /// How deep the rivers cut.
        #[hint = "0,3,0.01,or_greater"]
        depth: f32 = 1.0, 0.0..=10.0;
        /// How strongly each scale works on its own cells, relative to the coarser one. Higher gives more
        /// gullies.
        #[hint = "0,2,0.01"]
        fine_effect: f32 = 0.9, 0.0..=2.0;
        /// Slopes steeper than about this slump into scree.
        #[hint = "1,89,0.1,degrees"]
        talus_angle: f32 = 45.0, 1.0..=89.0;
        /// How much silt settles. Higher gives wider valley floors.
        #[hint = "0,1,0.01"]
        deposition: f32 = 0.5, 0.0..=1.0;
        /// Gives the ridges back the height that they lost.
        keeps_peaks: bool = true;
        /// Silts up hollows and cuts them a way out. Turn this off to keep lakes and craters.
        drains_hollows: bool = true;
        /// Young land has only its valleys cut, and keeps its uplands. At 1, all slopes meet in crests.
        #[hint = "0,1,0.01"]
        #[shown_for = "method == METHOD_RIDGES"]
        age: f32 = 0.9, 0.0..=1.0;
        /// At 1 it only adds detail: averaged over each cell of the elevation map below it, the land stays as it was.
        /// Without a map, it is averaged over the cells of the coarsest scale.
        #[hint = "0,1,0.01"]
        #[shown_for = "method == METHOD_RIDGES"]
        fidelity: f32 = 0.0, 0.0..=1.0;
        /// How far hard beds of rock stand out of steep slopes as cliffs.
        #[hint = "0,1,0.01"]
        #[shown_for = "method == METHOD_RIDGES"]
        strata: f32 = 0.4, 0.0..=1.0;
        /// The height from one hard bed to the next. 0 suits the size of the terrain's cells.
        #[hint = "0,500,0.1,or_greater,suffix:m"]
        #[shown_for = "method == METHOD_RIDGES"]
        strata_spacing: f32 = 0.0, 0.0..=100_000.0;
        /// Rock of hardness 1 is not cut, and stands steeper.
        #[group = "Hardness"]
        #[hint = "0,1,0.01"]
        hardness: f32 = 0.3, 0.0..=1.0;
        /// How much the hardness differs from place to place.
        #[hint = "0,1,0.01"]
        hardness_variation: f32 = 0.3, 0.0..=1.0;
        /// The frequency of the patches of hard rock.
        #[hint = "0.0001,1,0.0001,exp,or_less,or_greater,suffix:/m"]
        hardness_frequency: f32 = 0.01, 0.0..=1000.0;
        /// A [Texture2D] or an [Image] whose red channel replaces the three settings above.
        hardness_image: Source<Raster> = Source::default();
    }
    resolved { map_cell_size: Option<f32>, is_coarse: bool }
}

/// Returns the channels of land that erosion has left alone.
pub(crate) fn uneroded(heights: Raster) -> Channels {
    let zeros = Arc::new(Raster::filled(heights.size(), 0.0));
    Channels::from(heights).with(Channel::Flow, Arc::clone(&zeros)).with(Channel::Sediment, zeros)
}

impl ErosionLayer {
    /// Lists the size of each scale, from the coarsest to the canvas's own.
    fn sizes(&self, finest: USizeVec2) -> Vec<USizeVec2> {
        let halved =
            |size: &USizeVec2| Some(*size / 2 + 1).filter(|half| half.min_element() >= COARSEST_SIDE);
        let mut sizes: Vec<_> =
            std::iter::successors(Some(finest), halved).take(self.scales as usize).collect();
        sizes.reverse();
        sizes
    }

    /// The softness at each cell is one minus its hardness.
    fn softness(&self, canvas: &Canvas) -> Result<Raster, Cancelled> {
        if let Some(picture) = &self.hardness_image.data {
            return Ok(canvas.picture(picture)?.map(|hardness| 1.0 - hardness));
        }
        let noise = canvas.noise(&NoiseSettings::unit(self.hardness_frequency, 4), "hardness", 0)?;
        Ok(noise.map(|noise| (1.0 - self.hardness - 2.0 * self.hardness_variation * noise).clamp(0.0, 1.0)))
    }

    /// Erodes a finite terrain, one scale after another.
    pub(crate) fn erode_whole(&self, canvas: &Canvas, original: &Raster) -> Result<Channels, Cancelled> {
        if self.is_coarse {
            return self.erode_coarsely(canvas, original);
        }
        if self.method == ErosionMethod::Ridges {
            return self.ridge_whole(canvas, original);
        }
        let workers = canvas.workers;
        let sizes = self.sizes(original.size());
        let mut flow = Flow::default();
        let softness = self.softness(canvas)?;
        let units = EFFORT * original.size().y as u64;
        let all_cells: usize = sizes.iter().map(|size| size.element_product()).sum();
        let mut land = None::<ErodedLand>;
        let mut effect = self.depth;
        for size in sizes {
            let scale = Scale {
                layer: self,
                effect,
                cell_size: canvas.cell_size * (original.size().x - 1) as f32 / (size.x - 1) as f32,
                softness: softness.resized(size, workers)?.map(|soft| soft.clamp(0.0, 1.0)),
                seed: mix(canvas.seed ^ size.x as u64),
                drainage: WHOLE_TERRAIN,
                riverbeds: &[],
                numbering: [0, size.x as u64],
                units: units * 4 / 5 * size.element_product() as u64 / all_cells as u64,
                workers,
            };
            land = Some(scale.erode(land, original.resized(size, workers)?, &mut flow)?);
            effect *= self.fine_effect;
        }
        let land = land.expect("there is always a finest scale");
        let eroded = self.finished(canvas, land, flow, SILTING)?;
        workers.progress.advance(units / 5).map(|()| eroded)
    }

    /// Erodes only the coarsest scale, and stretches the result.
    fn erode_coarsely(&self, canvas: &Canvas, original: &Raster) -> Result<Channels, Cancelled> {
        let size = self.sizes(original.size())[0];
        let stride = (original.size().x - 1) as f64 / (size.x - 1) as f64;
        let coarse = Canvas {
            window: Window { first: (canvas.window.first.as_dvec2() / stride).as_i64vec2(), size },
            cell_size: canvas.cell_size * stride as f32,
            centre: canvas.centre / stride,
            home_cells: canvas.home_cells / stride,
            stride,
            ..*canvas
        };
        let layer = Self { is_coarse: false, scales: 1, ..self.clone() };
        let eroded = layer.erode_whole(&coarse, &original.resized(size, canvas.workers)?)?;
        eroded.try_map(Selection::All, |raster| raster.resized(original.size(), canvas.workers))
    }

    /// Erodes one scale of a tile of an endless world, `scale` steps below the coarsest. `coarser` is the same square
    /// at the scale above, after erosion and before.
    pub(crate) fn erode_tile(
        &self,
        canvas: &Canvas,
        scale: u32,
        coarser: Option<(Channels, Raster)>,
        plain: Raster,
    ) -> Result<Channels, Cancelled> {
        if self.method == ErosionMethod::Ridges {
            return self.ridge_tile(canvas, scale, coarser, &plain);
        }
        /// This is odd, and so large that no two cells near each other get one number.
        const ROW: u64 = 0x9E37_79B9_7F4A_7C15;
        let first = canvas.window.first.as_u64vec2();
        let mut flow = Flow::default();
        let coarser = coarser.and_then(|(eroded, plain)| {
            let drainage = eroded.get(Channel::Flow)?.clone();
            let sediment = eroded.get(Channel::Sediment)?.clone();
            Some((ErodedLand { heights: eroded.into_heights(), sediment, uneroded: plain }, drainage))
        });
        let beds = coarser
            .as_ref()
            .filter(|_| self.drains_hollows)
            .map(|(land, drainage)| riverbeds(&land.heights, drainage, canvas))
            .unwrap_or_default();
        let work = Scale {
            riverbeds: &beds,
            layer: self,
            effect: (0..scale).fold(self.depth, |effect, _| effect * self.fine_effect),
            cell_size: canvas.cell_size,
            softness: self.softness(canvas)?,
            seed: mix(canvas.seed ^ u64::from(scale)),
            numbering: [first.y.wrapping_mul(ROW).wrapping_add(first.x), ROW],
            units: 0,
            drainage: if scale == 0 {
                COARSEST_TILE
            } else {
                Drainage { lowers_rim: false, ..WHOLE_TERRAIN }
            },
            workers: canvas.workers,
        };
        let springs = coarser.as_ref().map(|(_, drainage)| inflow(drainage, canvas)).unwrap_or_default();
        let land = work.erode(coarser.map(|(land, _)| land), plain, &mut flow)?;
        flow.springs = springs;
        self.finished(canvas, land, flow, if scale == 0 { 0.0 } else { SILTING })
    }

    /// Turns a window of blended tiles into the layer's result.
    pub(crate) fn finish_window(&self, canvas: &Canvas, land: Channels) -> Result<Channels, Cancelled> {
        if self.method == ErosionMethod::Ridges { self.with_strata(canvas, land) } else { Ok(land) }
    }

    fn finished(
        &self,
        canvas: &Canvas,
        ErodedLand { mut heights, sediment, .. }: ErodedLand,
        mut flow: Flow,
        silting: f32,
    ) -> Result<Channels, Cancelled> {
        let workers = canvas.workers;
        if self.drains_hollows {
            heights = drain(heights, silting, &BREACH_BLURS, workers)?;
        }
        flow.route(&heights, workers)?;
        let flow = Raster::new(heights.size(), flow.drainage)
            .map(|cells| cells * canvas.cell_size * canvas.cell_size);
        Ok(Channels::from(heights)
            .with(Channel::Flow, flow)
            .with(Channel::Sediment, sediment.map(|depth| depth.max(0.0))))
    }
}

/// Hollows silt up by the share `silting` of their depth, and the rest is breached.
pub(crate) fn drain(
    mut heights: Raster,
    silting: f32,
    blurs: &[f32],
    workers: Workers,
) -> Result<Raster, Cancelled> {
    let fall = typical_drop(&heights) * 1e-3;
    if fall == 0.0 {
        return Ok(heights);
    }
    Basins::of(&heights, workers)?.fill(&mut heights, silting);
    breach(heights, blurs, fall, workers)
}
