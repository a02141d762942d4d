//! A layer in its run-time form, and the blending of its result into the land.

use std::sync::Arc;

use karst_base::Cancelled;

use super::interface::{LandBelow, MAX_HEIGHT, Operation};
use super::{Layer, Mixing};
use crate::canvas::Canvas;
use crate::channels::{Channels, Selection};
use crate::erosion::ErosionLayer;
use crate::math::lerp;

pub struct PreparedLayer {
    /// This is `None` while the layer lacks an input.
    operation: Option<Box<dyn Operation>>,
    mixing: Mixing,
    adds: bool,
    terrain_seed: u64,
}

impl PreparedLayer {
    pub fn new(layer: &Layer, below: &dyn LandBelow) -> Result<Self, Cancelled> {
        let settings = layer.kind.settings();
        let operation = settings.missing_input().is_none().then(|| settings.prepare(below)).transpose()?;
        Ok(Self {
            operation,
            mixing: layer.mixing.clone(),
            adds: settings.adds(),
            terrain_seed: below.terrain_seed(),
        })
    }

    pub fn seed(&self) -> i64 {
        self.mixing.seed
    }

    pub fn as_erosion(&self) -> Option<&ErosionLayer> {
        self.operation.as_ref()?.as_erosion()
    }

    pub fn cache_bytes(&self) -> usize {
        self.operation.as_ref().map_or(0, |operation| operation.cache_bytes())
    }

    /// The canvas must have the layer's seed.
    pub fn apply(&self, canvas: &Canvas, below: &Channels) -> Result<Channels, Cancelled> {
        match &self.operation {
            Some(operation) => self.mix(canvas, below, operation.make(canvas, &below.heights)?),
            None => Ok(below.clone()),
        }
    }

    /// Blends the layer's heights into the land. Its other channels replace those of the same names. Where a script
    /// has failed its heights are NaN, and the land stays as it was.
    pub fn mix(&self, canvas: &Canvas, below: &Channels, result: Channels) -> Result<Channels, Cancelled> {
        let mask = self.mixing.shares(canvas, self.terrain_seed, below)?;
        let strength = self.mixing.strength;
        let (heights, others) = result.into_parts();
        let mut heights = Arc::unwrap_or_clone(heights);
        canvas.workers.rows(&mut heights.values, canvas.size().x, |z, row| {
            for (x, (own, &before)) in row.iter_mut().zip(below.heights.row(z)).enumerate() {
                let share = mask.as_ref().map_or(strength, |mask| strength * mask.at(x, z));
                let blended = self.mixing.blend_mode.combine(before, *own, self.adds);
                *own = if own.is_nan() {
                    before
                } else if share == 1.0 {
                    blended
                } else {
                    lerp(before, blended, share)
                }
                .clamp(-MAX_HEIGHT, MAX_HEIGHT);
            }
        })?;

        let mut land = Channels::from(heights);
        for (channel, raster) in below.selected(Selection::All) {
            land = land.with(channel, Arc::clone(raster));
        }
        for (channel, raster) in others {
            let scale = channel.scale_at(strength);
            let raster = Arc::unwrap_or_clone(raster);
            let masked = match &mask {
                Some(mask) => raster.zip(mask, |value, share| value * share * scale),
                None => raster.map(|value| value * scale),
            };
            land = land.with(channel, masked);
        }
        Ok(land)
    }
}
