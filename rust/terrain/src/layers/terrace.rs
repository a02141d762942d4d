//! A layer that cuts slopes into steps.

use karst_base::Cancelled;

use super::interface::{Dependence, LandBelow, LayerSettings, MAX_HEIGHT, Operation};
use crate::Raster;
use crate::canvas::Canvas;
use crate::channels::Channels;
use crate::fields::settings;
use crate::math::smoothstep;

settings! {
    /// Cuts the slopes into steps.
    TerraceLayer {
        /// The height from one step to the next.
        #[hint = "0.01,100,0.01,or_greater,suffix:m"]
        step_height: f32 = 5.0, 0.001..=MAX_HEIGHT;
        /// 0 gives soft waves, and 1 level treads between sheer walls.
        #[hint = "0,1,0.01"]
        flatness: f32 = 0.6, 0.0..=1.0;
    }
}

impl LayerSettings for TerraceLayer {
    fn prepare(&self, _below: &dyn LandBelow) -> Result<Box<dyn Operation>, Cancelled> {
        Ok(Box::new(self.clone()))
    }

    fn dependence(&self) -> Dependence {
        Dependence::SameCell
    }
}

impl Operation for TerraceLayer {
    fn make(&self, canvas: &Canvas, below: &Raster) -> Result<Channels, Cancelled> {
        let tread = self.flatness / 2.0;
        let heights = canvas.workers.cells(canvas.size(), |x, z| {
            let steps = below.at(x, z) / self.step_height;
            (steps.floor() + smoothstep(tread, 1.0 - tread, steps - steps.floor())) * self.step_height
        })?;
        Ok(heights.into())
    }
}
