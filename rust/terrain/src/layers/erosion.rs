//! Erosion as a layer. Its settings and its two kernels are in the `erosion` module.

use karst_base::Cancelled;

use super::interface::{Dependence, Effort, LandBelow, LayerSettings, Operation};
use crate::Raster;
use crate::canvas::Canvas;
use crate::channels::Channels;
use crate::erosion::{EFFORT, ErosionLayer};

impl LayerSettings for ErosionLayer {
    fn prepare(&self, _below: &dyn LandBelow) -> Result<Box<dyn Operation>, Cancelled> {
        Ok(Box::new(self.clone()))
    }

    fn dependence(&self) -> Dependence {
        Dependence::Everywhere
    }

    fn effort(&self) -> Effort {
        Effort::Slow(EFFORT)
    }
}

impl Operation for ErosionLayer {
    fn make(&self, canvas: &Canvas, below: &Raster) -> Result<Channels, Cancelled> {
        self.erode_whole(canvas, below)
    }

    fn as_erosion(&self) -> Option<&ErosionLayer> {
        Some(self)
    }
}
