//! A scatter's masks on a piece of land.

use glam::DVec2;
use karst_base::Cancelled;

use super::ScatterSettings;
use crate::canvas::Canvas;
use crate::layers::{MaskKind, Mixing};
use crate::masks;
use crate::noise::Window;
use crate::raster::Workers;
use crate::{EditKinds, Landscape, Raster};

impl ScatterSettings {
    /// Takes the shapes of its masks from the terrain's space to the land. `centre` is the cell under the terrain's node.
    pub fn move_shapes_to_land(&mut self, land: &Landscape, centre: DVec2) {
        masks::move_to_land(&mut self.masks, land, centre);
    }

    /// Takes over each shape of earlier settings that has not really moved, so that the two stay equal.
    pub fn keep_shapes_of(&mut self, earlier: &Self) {
        masks::keep_unmoved_shapes(&mut self.masks, &earlier.masks);
        self.avoided
            .iter_mut()
            .zip(&earlier.avoided)
            .for_each(|(other, earlier)| other.keep_shapes_of(earlier));
    }

    /// Tells which changes of the land can move its things.
    pub fn edit_kinds(&self) -> EditKinds {
        let cover =
            masks::reads_cover(&self.masks) || self.avoided.iter().any(|other| other.edit_kinds().cover);
        EditKinds { ground: true, instances: true, cover }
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
        mixing.mask(&Canvas { seed: self.seed_on(land), ..land.canvas(level, window, workers) }, heights)
    }
}
