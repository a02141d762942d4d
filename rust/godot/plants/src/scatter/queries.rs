//! What stands in an area, in view or not.

use glam::{DAffine3, DVec3};
use godot::prelude::*;
use karst_base::{Progress, check_range};
use karst_terrain::ScatterInstance;

use super::KarstScatter;
use karst_scene::changes::Region;
use karst_scene::colliders::{DeferredColliders, GeometryPatch, Shape};
use karst_scene::convert::{ToEngine, precise};
use karst_scene::last_error::Failure;
use karst_scene::shapes::read_shape;
use karst_scene::threads::threads;

/// One question about an area may cover this many cells, and this many places.
const MAX_ASKED_CELLS: u64 = 4096 * 4096;
const MAX_ASKED_PLACES: u64 = 4_000_000;

/// An instance with its global transform.
pub(super) struct GlobalInstance {
    pub instance: ScatterInstance,
    pub transform: DAffine3,
}

type DeferredTransforms =
    Box<dyn FnOnce(&Progress) -> Result<Vec<GlobalInstance>, karst_base::Cancelled> + Send>;

#[threads(main)]
#[godot_api(secondary)]
impl KarstScatter {
    /// The global transforms of all that stand above or below a global box, in view or not.
    #[func(gd_self)]
    fn get_transforms(this: Gd<Self>, area: Aabb) -> Array<Transform3D> {
        Self::standing_in(&this, area).map(|one| one.transform.engine()).collect()
    }

    /// The ids of the same, in the same order. An id is the same on every visit, and is never 0.
    #[func(gd_self)]
    fn get_instance_ids(this: Gd<Self>, area: Aabb) -> PackedInt64Array {
        Self::standing_in(&this, area).map(|one| one.instance.id as i64).collect()
    }
}

impl KarstScatter {
    fn standing_in(this: &Gd<Self>, area: Aabb) -> impl Iterator<Item = GlobalInstance> {
        let low = area.abs().position;
        let high = area.abs().end();
        let placed = Self::standing_under(this, [low, high].map(precise)).unwrap_or_else(|failure| {
            this.bind().last_error.report("KarstScatter", failure);
            Vec::new()
        });
        placed.into_iter().filter(move |one| {
            let at = one.transform.translation.engine();
            (low.x..high.x).contains(&at.x) && (low.z..high.z).contains(&at.z)
        })
    }

    /// Lists those under a global box, and perhaps some more.
    pub(super) fn standing_under(
        this: &Gd<Self>,
        region: [DVec3; 2],
    ) -> Result<Vec<GlobalInstance>, Failure> {
        let deferred = Self::transforms_under(this, region, region)?;
        Ok(deferred.map(|place| place(&Progress::default())).transpose()?.unwrap_or_default())
    }

    /// How far a collider can reach from the foot of its instance.
    pub(super) fn collider_reach(&self) -> f64 {
        let Ok(Some((shape, offset))) = self.collider() else { return 0.0 };
        let size = shape.get_debug_mesh().map_or(0.0, |mesh| mesh.get_aabb().size.length());
        f64::from((size + offset.length()) * self.scale_range.x.max(self.scale_range.y))
    }

    /// Describes those of its shapes around the global box `region` whose origins are within `changed`.
    pub fn collider_patch(
        this: &Gd<Self>,
        mask: u32,
        region: Region,
        changed: Region,
    ) -> Result<Option<GeometryPatch>, Failure> {
        let reach = this.bind().collider_reach();
        let part = [changed[0].max(region[0] - reach), changed[1].min(region[1] + reach)];
        let Some(list) = Self::colliders(this, mask, region, part)? else { return Ok(None) };
        Ok(Some(GeometryPatch::Instances { region: part, colliders: list(&Progress::default())? }))
    }

    /// Lists its shapes that may reach into a part of a global box, if they are on a layer of `mask`.
    pub fn colliders(
        this: &Gd<Self>,
        mask: u32,
        region: Region,
        part: Region,
    ) -> Result<Option<DeferredColliders>, Failure> {
        let collider = this.bind().collider().ok().flatten();
        let Some((shape, offset)) = collider.filter(|_| this.bind().collision_layer as u32 & mask != 0)
        else {
            return Ok(None);
        };
        let margin = this.bind().collider_reach();
        let later = |(place, shape): (DeferredTransforms, Shape)| -> DeferredColliders {
            Box::new(move |progress| {
                Ok(place(progress)?
                    .into_iter()
                    .map(|one| (shape.clone(), one.transform * DAffine3::from_translation(precise(offset))))
                    .collect())
            })
        };
        let grown = |[low, high]: Region| [low - margin, high + margin];
        Ok(Self::transforms_under(this, grown(region), grown(part))?.zip(read_shape(shape)).map(later))
    }

    /// Returns work for any thread, which lists the global transforms under a part of a global box, and perhaps some
    /// more. They have the same bits whichever part is asked for.
    fn transforms_under(
        this: &Gd<Self>,
        region: Region,
        part: Region,
    ) -> Result<Option<DeferredTransforms>, Failure> {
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
        let places = cells * f64::from(view.land.cell_size() / settings.smallest_spacing()).powi(2);
        check_range("the number of places in the area", places as u64, 0..=MAX_ASKED_PLACES)?;
        let land = view.land.clone();
        let middle = (low + high) / 2.0;
        let to_world = view.to_world_from(middle);
        let [first, last] = view.cells_under(part);
        let part = [(first - margin).max(low), (last + margin).min(high)];
        Ok(Some(Box::new(move |progress| {
            Ok(settings
                .place_around(&land, 0, part, middle, progress)?
                .iter()
                .map(|&instance| GlobalInstance {
                    instance,
                    transform: to_world * instance.transform.as_daffine3(),
                })
                .collect())
        })))
    }
}
