//! What stands in an area, in view or not.

use glam::{DAffine3, DVec3};
use godot::prelude::*;
use karst_base::{Progress, check_range};

use super::KarstScatter;
use karst_scene::colliders::{DeferredColliders, Shape};
use karst_scene::convert::{ToEngine, precise};
use karst_scene::last_error::Failure;
use karst_scene::shapes::read_shape;
use karst_scene::threads::threads;

/// One question about an area may cover this many cells, and this many places.
const MAX_ASKED_CELLS: u64 = 4096 * 4096;
const MAX_ASKED_PLACES: u64 = 4_000_000;

type DeferredTransforms = Box<dyn FnOnce(&Progress) -> Result<Vec<DAffine3>, karst_base::Cancelled> + Send>;

#[threads(main)]
#[godot_api(secondary)]
impl KarstScatter {
    /// The global transforms of all that stand above or below a global box, in view or not.
    #[func(gd_self)]
    fn get_transforms(mut this: Gd<Self>, area: Aabb) -> Array<Transform3D> {
        let low = area.abs().position;
        let high = area.abs().end();
        let placed = Self::transforms_under(&this, [low, high].map(precise)).and_then(|deferred| {
            Ok(deferred.map(|place| place(&Progress::default())).transpose()?.unwrap_or_default())
        });
        let placed = placed.unwrap_or_else(|failure: Failure| {
            this.bind_mut().last_error.report("KarstScatter", failure);
            Vec::new()
        });
        let is_inside = |at: &Transform3D| {
            (low.x..high.x).contains(&at.origin.x) && (low.z..high.z).contains(&at.origin.z)
        };
        placed.into_iter().map(ToEngine::engine).filter(is_inside).collect()
    }
}

impl KarstScatter {
    /// How far a collider can reach from the foot of its instance.
    pub(super) fn collider_reach(&self) -> f64 {
        let mesh = self.collision_shape.clone().and_then(|shape| shape.get_debug_mesh());
        let size = mesh.map_or(0.0, |mesh| mesh.get_aabb().size.length());
        f64::from((size + self.collision_offset.length()) * self.scale_range.x.max(self.scale_range.y))
    }

    /// Lists its shapes that may reach into a global box, if they are on a layer of `mask`.
    pub fn colliders(
        this: &Gd<Self>,
        mask: u32,
        [low, high]: [DVec3; 2],
    ) -> Result<Option<DeferredColliders>, Failure> {
        let shape = this.bind().collision_shape.clone();
        let offset = precise(this.bind().collision_offset);
        let Some(shape) = shape.filter(|_| this.bind().collision_layer as u32 & mask != 0) else {
            return Ok(None);
        };
        let margin = this.bind().collider_reach();
        let later = |(place, shape): (DeferredTransforms, Shape)| -> DeferredColliders {
            Box::new(move |progress| {
                Ok(place(progress)?
                    .into_iter()
                    .map(|at| (shape.clone(), at * DAffine3::from_translation(offset)))
                    .collect())
            })
        };
        Ok(Self::transforms_under(this, [low - margin, high + margin])?.zip(read_shape(shape)).map(later))
    }

    /// Returns work for any thread, which lists the global transforms under a global box, and perhaps some more.
    fn transforms_under(this: &Gd<Self>, region: [DVec3; 2]) -> Result<Option<DeferredTransforms>, Failure> {
        Self::follow_land(this);
        let Some((_, view)) = Self::terrain_and_view(this) else { return Ok(None) };
        let Some(settings) = this.bind().recipe.as_ref().map(|recipe| recipe.settings.clone()) else {
            return Ok(None);
        };
        let margin = f64::from(settings.sink.abs() * settings.scale_range[1] / view.land.cell_size()) + 1e-3;
        let [low, high] = view.cells_under(region);
        let [low, high] =
            [(low - margin).max(view.land.limits()[0]), (high + margin).min(view.land.limits()[1])];
        let cells = (high - low).max(glam::DVec2::ZERO).element_product();
        let cells = if region[0].is_finite() && region[1].is_finite() { cells } else { f64::INFINITY };
        check_range("the number of the terrain's cells in the area", cells as u64, 0..=MAX_ASKED_CELLS)?;
        let places = cells * f64::from(view.land.cell_size() / settings.spacing).powi(2);
        check_range("the number of places in the area", places as u64, 0..=MAX_ASKED_PLACES)?;
        let land = view.land.clone();
        let to_world = view.to_world_from((low + high) / 2.0);
        Ok(Some(Box::new(move |progress| {
            Ok(settings
                .place(&land, 0, [low, high], progress)?
                .iter()
                .map(|one| to_world * one.transform.as_daffine3())
                .collect())
        })))
    }
}
