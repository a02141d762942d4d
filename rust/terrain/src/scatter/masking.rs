//! A scatter's masks on a piece of land.

use glam::DVec2;
use karst_base::Cancelled;

use super::ScatterSettings;
use crate::canvas::Canvas;
use crate::channels::{Channel, Selection};
use crate::layers::{MaskKind, Mixing};
use crate::masks::{self, MaskField};
use crate::noise::Window;
use crate::raster::Workers;
use crate::{Landscape, Raster};

/// A shift of the origin rounds the positions of nodes. A shape that is within this many metres has not moved.
const SHAPE_TOLERANCE: f64 = 0.01;

/// The masks of a list around some places.
pub(super) struct ListedMasks<'a> {
    field: Option<MaskField<'a>>,
    first: DVec2,
    stride: f64,
}

impl ListedMasks<'_> {
    pub fn share_at(&self, cell: DVec2) -> f32 {
        self.field.as_ref().map_or(1.0, |field| field.share_at(cell / self.stride - self.first))
    }
}

impl ScatterSettings {
    /// Takes the shapes of its masks from the terrain's space to the land. `centre` is the cell under the terrain's node.
    pub fn fix_shapes_to(&mut self, land: &Landscape, centre: DVec2) {
        masks::shift(&mut self.masks, (centre - land.extent().home_centre) * f64::from(land.cell_size()));
    }

    /// Takes over each shape of earlier settings that has not really moved, so that the two stay equal.
    pub fn keep_shapes_of(&mut self, earlier: &Self) {
        for (mask, earlier) in self.masks.iter_mut().zip(&earlier.masks) {
            if mask.shape.is_near(&earlier.shape, SHAPE_TOLERANCE) {
                mask.shape = earlier.shape.clone();
            }
        }
        self.avoided
            .iter_mut()
            .zip(&earlier.avoided)
            .for_each(|(other, earlier)| other.keep_shapes_of(earlier));
    }

    fn canvas<'a>(&self, land: &Landscape, level: u32, window: Window, workers: Workers<'a>) -> Canvas<'a> {
        let stride = f64::from(1 << level);
        Canvas {
            window: Window { first: window.first + land.extent().origin, ..window },
            cell_size: land.cell_size() * stride as f32,
            seed: self.seed_on(land),
            centre: land.extent().home_centre - window.first.as_dvec2(),
            home_cells: 2.0 * land.layers_field.half_cells() / stride,
            stride,
            workers,
        }
    }

    pub(super) fn single_mask(
        &self,
        land: &Landscape,
        level: u32,
        window: Window,
        heights: &Raster,
        workers: Workers,
    ) -> Result<Option<Raster>, Cancelled> {
        let mixing = Mixing {
            mask: [MaskKind::None, MaskKind::Noise, MaskKind::Image][self.mask as usize],
            mask_frequency: self.mask_frequency,
            mask_coverage: self.mask_coverage,
            mask_image: self.mask_image.clone(),
            mask_invert: self.mask_invert,
            ..Mixing::default()
        };
        mixing.mask(&self.canvas(land, level, window, workers), heights)
    }

    pub(super) fn listed_masks<'a>(
        &'a self,
        land: &Landscape,
        level: u32,
        window: Window,
        workers: Workers<'a>,
    ) -> Result<ListedMasks<'a>, Cancelled> {
        // Past its padding, finite land repeats its last heights, which would read as a bend.
        let [lowest, highest] = land.limits().map(|corner| corner.as_i64vec2());
        let grown = window.grown(masks::rings(&self.masks));
        let first = grown.first.max(lowest - 1);
        let window = Window { first, size: (grown.last().min(highest + 1) - first + 1).as_usizevec2() };
        let mut field = None;
        if !self.masks.is_empty() {
            let channels = land.sampler.sample(level, window, Selection::Only(&[Channel::Flow]), workers)?;
            let canvas = self.canvas(land, level, window, workers);
            field = MaskField::new(&self.masks, &canvas, land.recipe.base.seed, &channels)?;
        }
        Ok(ListedMasks { field, first: first.as_dvec2(), stride: f64::from(1 << level) })
    }
}
