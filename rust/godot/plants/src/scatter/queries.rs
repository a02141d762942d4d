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

/// In one question about an area.
const MAX_ASKED_CELLS: u64 = 4096 * 4096;
const MAX_ASKED_PLACES: u64 = 4_000_000;

type Placing = Box<dyn FnOnce(&Progress) -> Result<Vec<DAffine3>, karst_base::Cancelled> + Send>;

#[threads(main)]
#[godot_api(secondary)]
impl KarstScatter {
    /// The global transforms of all that stand above or below a global box, in view or not.
    #[func(gd_self)]
    fn get_transforms(mut this: Gd<Self>, area: Aabb) -> Array<Transform3D> {
        let (low, high) = (area.abs().position, area.abs().end());
        let placed = Self::placing(&this, [low, high].map(precise)).and_then(|placing| {
            Ok(placing.map(|place| place(&Progress::default())).transpose()?.unwrap_or_default())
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
    /// Its shapes that may reach into a global box, if they are on a layer of `mask`.
    pub fn colliders(
        this: &Gd<Self>,
        mask: u32,
        [low, high]: [DVec3; 2],
    ) -> Result<Option<DeferredColliders>, Failure> {
        let (shape, offset) = (this.bind().collision_shape.clone(), precise(this.bind().collision_offset));
        let Some(shape) = shape.filter(|_| this.bind().collision_layer as u32 & mask != 0) else {
            return Ok(None);
        };
        let reach = shape.clone().get_debug_mesh().map_or(0.0, |mesh| mesh.get_aabb().size.length());
        let margin = (f64::from(reach) + offset.length())
            * f64::from(this.bind().scale_range.x.max(this.bind().scale_range.y));
        let later = |(place, shape): (Placing, Shape)| -> DeferredColliders {
            Box::new(move |progress| {
                Ok(place(progress)?
                    .into_iter()
                    .map(|at| (shape.clone(), at * DAffine3::from_translation(offset)))
                    .collect())
            })
        };
        Ok(Self::placing(this, [low - margin, high + margin])?.zip(read_shape(shape)).map(later))
    }

    /// Work for any thread, which gives the global transforms under a global box, and perhaps some more.
    fn placing(this: &Gd<Self>, region: [DVec3; 2]) -> Result<Option<Placing>, Failure> {
        Self::keep_up(this);
        let Some((_, outlook)) = Self::ground(this) else { return Ok(None) };
        let Some(settings) = this.bind().recipe.as_ref().map(|recipe| recipe.settings.clone()) else {
            return Ok(None);
        };
        let margin =
            f64::from(settings.sink.abs() * settings.scale_range[1] / outlook.land.cell_size()) + 1e-3;
        let [low, high] = outlook.cells_under(region);
        let [low, high] =
            [(low - margin).max(outlook.land.limits()[0]), (high + margin).min(outlook.land.limits()[1])];
        let cells = (high - low).max(glam::DVec2::ZERO).element_product();
        let cells = if region[0].is_finite() && region[1].is_finite() { cells } else { f64::INFINITY };
        check_range("the number of the terrain's cells in the area", cells as u64, 0..=MAX_ASKED_CELLS)?;
        let places = cells * f64::from(outlook.land.cell_size() / settings.spacing).powi(2);
        check_range("the number of places in the area", places as u64, 0..=MAX_ASKED_PLACES)?;
        let (land, to_world) = (outlook.land.clone(), outlook.to_world_from((low + high) / 2.0));
        Ok(Some(Box::new(move |progress| {
            Ok(settings
                .place(&land, 0, [low, high], progress)?
                .iter()
                .map(|one| to_world * one.transform.as_daffine3())
                .collect())
        })))
    }
}
