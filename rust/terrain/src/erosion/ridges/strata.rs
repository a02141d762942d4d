//! Hard beds of rock, which stand out of steep slopes as cliffs with scree below them.

use karst_base::Cancelled;

use crate::canvas::Canvas;
use crate::channels::{Channel, Channels};
use crate::erosion::ErosionLayer;
use crate::math::{smoothstep, tan_degrees};
use crate::noise::NoiseSettings;

/// A hard bed is this share of the spacing of the strata.
const HARD_SHARE: f32 = 0.22;
/// Without a `strata_spacing`, they are this many of the terrain's cells apart.
const DEFAULT_SPACING: f32 = 36.0;

impl ErosionLayer {
    /// Turns what the finest scale has made into the layer's result. Each cell depends on itself alone, so this suits
    /// any window on any level.
    pub(crate) fn with_strata(&self, canvas: &Canvas, land: Channels) -> Result<Channels, Cancelled> {
        let Some(gradients) = land.get(Channel::Sediment) else { return Ok(land) };
        let terrain_cell = canvas.cell_size / canvas.stride as f32;
        let spacing =
            if self.strata_spacing > 0.0 { self.strata_spacing } else { DEFAULT_SPACING * terrain_cell };
        let folds = canvas.noise(&NoiseSettings::unit(0.07 / spacing, 4), "folds", 0)?;
        let outcrops = canvas.noise(&NoiseSettings::unit(0.3 / spacing, 3), "outcrops", 0)?;
        let talus = tan_degrees(self.talus_angle);
        let bed_at = |x: usize, z: usize| {
            let beds = land.heights.at(x, z) / spacing + 2.0 * folds.at(x, z);
            let is_steep = smoothstep(0.45 * talus, 0.8 * talus, gradients.at(x, z));
            (
                beds - beds.floor(),
                self.strata * (1.0 - self.fidelity) * is_steep * smoothstep(-0.15, 0.25, outcrops.at(x, z)),
            )
        };
        let heights = canvas.workers.cells(canvas.size(), |x, z| {
            let (phase, strength) = bed_at(x, z);
            // The hard bed takes up more of the fall, and the slopes above and below it get gentler.
            let stepped = smoothstep(0.5 - HARD_SHARE / 2.0, 0.5 + HARD_SHARE / 2.0, phase);
            land.heights.at(x, z) + 0.7 * strength * spacing * (stepped - phase)
        })?;
        let sediment = canvas.workers.cells(canvas.size(), |x, z| {
            let (phase, strength) = bed_at(x, z);
            let below_cliff = smoothstep(0.05, 0.3, phase) * smoothstep(0.46, 0.38, phase);
            0.15 * strength * spacing * below_cliff
        })?;
        let flow = land.get(Channel::Flow).expect("erosion makes flow").clone();
        Ok(Channels::from(heights).with(Channel::Flow, flow).with(Channel::Sediment, sediment))
    }
}
