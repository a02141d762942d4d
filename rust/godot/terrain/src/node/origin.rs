//! Moving everything back toward the origin, where numbers are exact.

use glam::{DVec3, Vec3Swizzles};
use godot::global::Error;
use godot::prelude::*;
use karst_scene::origin::shift_world;

use super::ProceduralTerrain;
use crate::follower::followers_of;
use karst_scene::convert::{ToEngine, precise};
use karst_scene::last_error::Failure;
use karst_scene::objects::{emit, in_editor};
use karst_scene::threads::threads;

/// A shift is a multiple of this many cells, which leaves the low digits of every position as they are.
const STEP: f64 = 32.0;

#[threads(main)]
#[godot_api(secondary)]
impl ProceduralTerrain {
    /// Brings the land at a global position to this node, by changing `offset`. All other nodes of its world but its
    /// ancestors move along, and `origin_shifted` tells by how much. Only for endless land.
    #[func(gd_self)]
    fn shift_origin(this: Gd<Self>, position: Vector3) -> Error {
        Self::generate_early(this.clone());
        let outcome = Self::try_shift(&this, position);
        if this.is_instance_valid() { Self::note(this, outcome) } else { Error::OK }
    }
}

impl ProceduralTerrain {
    pub(super) fn shift_if_far(this: &Gd<Self>) {
        let distance = this.bind().origin_shift_distance;
        if distance > 0.0
            && !in_editor()
            && this.bind().land.as_ref().is_some_and(|land| land.world().is_some())
        {
            let is_far = |place: &glam::DVec2| place.length() > distance.max(STEP * this.bind().cell_size);
            let far_place = || Self::viewer_places(this).into_iter().next().filter(is_far);
            let Some(place) = far_place() else { return };
            Self::shift_origin(this.clone(), this.to_global(DVec3::new(place.x, 0.0, place.y).engine()));
            if this.is_instance_valid() && far_place().is_some() {
                this.clone().bind_mut().origin_shift_distance = 0.0;
                let cause =
                    "the first viewer did not come along with a shift, so origin_shift_distance is now 0";
                Self::note(this.clone(), Err(Failure::new(Error::ERR_UNCONFIGURED, cause)));
            }
        }
    }

    fn try_shift(this: &Gd<Self>, position: Vector3) -> Result<(), Failure> {
        let refuse = |code, cause: &str| Failure::new(code, format!("cannot shift the origin: {cause}"));
        let outlook =
            Self::outlook(this).filter(|outlook| outlook.land.world().is_some() && this.is_inside_tree());
        let outlook = outlook.ok_or_else(|| {
            refuse(Error::ERR_UNCONFIGURED, "it takes generated, endless land in the scene tree")
        })?;
        let cells = ((outlook.to_cells().transform_point3(precise(position)).xz() - outlook.centre) / STEP)
            .round()
            * STEP;
        let offset = glam::IVec2::from(this.bind().offset.to_array()).as_dvec2() + cells;
        if !offset.is_finite() || offset.abs().max_element() > f64::from(i32::MAX) {
            return Err(refuse(Error::ERR_PARAMETER_RANGE_ERROR, "offset would pass 2,147,483,647 cells"));
        }
        let (centre, mut node) = (outlook.centre + cells, this.clone());
        let by = (outlook.to_world.translation - outlook.to_world_from(centre).translation).engine();
        let mut node = node.bind_mut();
        node.offset = Vector2i::from_array(offset.as_ivec2().into());
        node.land
            .iter_mut()
            .for_each(|land| (land.centre, land.described.settings.offset) = (centre, offset.as_ivec2()));
        let was_generating = node.job.is_running();
        drop(node);
        Self::lend(this, |node| &mut node.ground, |ground| ground.recentre(centre));
        Self::lend(
            this,
            |node| &mut node.chunks,
            |chunks| {
                chunks.recentre(centre);
                chunks.tell_material(outlook.to_world);
            },
        );
        shift_world(&this.clone().upcast(), by);
        if !this.is_instance_valid() {
            return Ok(());
        }
        followers_of(this).for_each(|follower| follower.follow_origin());
        if was_generating {
            // It was begun for the old offset.
            Self::generate_async(this.clone());
        }
        emit(this, "origin_shifted", vslice![by]);
        Ok(())
    }
}
