//! The stamps that come before erosion, as a layer that no preset holds.

use std::sync::Arc;

use karst_base::Cancelled;

use super::interface::{Dependence, LandBelow, LayerSettings, Operation};
use crate::canvas::Canvas;
use crate::channels::Channels;
use crate::fields::settings;
use crate::{Raster, Stamps};

settings! {
    StampLayer {}
    resolved { stamps: Stamps }
}

impl LayerSettings for StampLayer {
    fn prepare(&self, _below: &dyn LandBelow) -> Result<Box<dyn Operation>, Cancelled> {
        Ok(Box::new(self.clone()))
    }

    fn dependence(&self) -> Dependence {
        Dependence::SameCell
    }
}

impl Operation for StampLayer {
    fn make(&self, canvas: &Canvas, below: &Raster) -> Result<Channels, Cancelled> {
        let [columns, rows] = [0, 1].map(|axis| {
            let line = |index| (canvas.window.first[axis] + index) * canvas.stride as i64;
            (0..canvas.size()[axis] as i64).map(line).collect::<Vec<_>>()
        });
        let mut heights = Arc::new(below.clone());
        self.stamps.apply([&columns, &rows], &mut heights);
        Ok(Arc::unwrap_or_clone(heights).into())
    }
}
