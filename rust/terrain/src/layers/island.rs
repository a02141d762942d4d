//! A layer that lifts the middle of the land and sinks its rim.

use karst_base::Cancelled;

use super::interface::{Dependence, LandBelow, LayerSettings, MAX_HEIGHT, Operation};
use crate::Raster;
use crate::canvas::Canvas;
use crate::channels::Channels;
use crate::fields::settings;
use crate::math::{lerp, smoothstep};
use crate::noise::NoiseSettings;

settings! {
    /// Lifts the middle of the terrain, and sinks its rim to the sea floor.
    IslandLayer {
        /// How far the middle is lifted.
        #[hint = "-200,200,0.01,or_less,or_greater,suffix:m"]
        rise: f32 = 15.0, -MAX_HEIGHT..=MAX_HEIGHT;
        /// The height of the rim.
        #[hint = "-200,200,0.01,or_less,or_greater,suffix:m"]
        sea_floor: f32 = -15.0, -MAX_HEIGHT..=MAX_HEIGHT;
        /// The share of the way to the rim at which the land begins to fall.
        #[hint = "0,1,0.01"]
        inland: f32 = 0.3, 0.0..=1.0;
        /// How deep the bays are.
        #[hint = "0,1,0.01"]
        irregularity: f32 = 0.5, 0.0..=1.0;
    }
}

impl LayerSettings for IslandLayer {
    fn prepare(&self, _below: &dyn LandBelow) -> Result<Box<dyn Operation>, Cancelled> {
        Ok(Box::new(self.clone()))
    }

    fn dependence(&self) -> Dependence {
        Dependence::SameCell
    }
}

impl Operation for IslandLayer {
    fn make(&self, canvas: &Canvas, below: &Raster) -> Result<Channels, Cancelled> {
        let half = canvas.half_extent();
        let bays = canvas.noise(&NoiseSettings::unit(2.0 / half.min_element(), 4), "coast", 0)?;
        let heights = canvas.workers.cells(canvas.size(), |x, z| {
            let outward = (canvas.place(x, z) / half).length();
            // Bays fade toward the rim, so that all of it lies on the sea floor.
            let outward = outward
                + bays.at(x, z) * self.irregularity * 1.6 * outward * (1.0 - outward).clamp(0.0, 0.5) * 2.0;
            lerp(self.sea_floor, below.at(x, z) + self.rise, 1.0 - smoothstep(self.inland, 1.0, outward))
        })?;
        Ok(heights.into())
    }
}
