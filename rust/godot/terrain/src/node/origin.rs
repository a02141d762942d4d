//! Shifts the origin of endless land.

use glam::{DVec3, Vec3Swizzles};
use godot::global::Error;
use godot::prelude::*;
use karst_base::lock;
use karst_scene::convert::{ToEngine, ToGlam, precise};
use karst_scene::far_grounds::forget_far_grounds;
use karst_scene::last_error::Failure;
use karst_scene::objects::{emit, in_editor};
use karst_scene::origin::shift_world;

use super::ProceduralTerrain;
use super::editing::cell_frame;
use super::follower::followers_of;
use crate::view::TerrainView;

/// A shift is a multiple of this many cells, which leaves the low digits of every position as they are.
const SHIFT_STEP: f64 = 32.0;

impl ProceduralTerrain {
    pub(super) fn shift_origin_if_far(this: &Gd<Self>) {
        let distance = this.bind().origin_shift_distance;
        let can_shift = |view: &TerrainView| !view.land.is_bounded();
        let Some(view) =
            (distance > 0.0 && !in_editor()).then(|| Self::view(this)).flatten().filter(can_shift)
        else {
            return;
        };
        let distance = distance.max(SHIFT_STEP * f64::from(view.land.cell_size()));
        let far_position = || {
            Self::viewer_positions(this).into_iter().next().filter(|position| position.length() > distance)
        };
        let Some(position) = far_position() else { return };
        Self::settle(
            this,
            Self::shift_origin_to(this, this.to_global(DVec3::new(position.x, 0.0, position.y).engine())),
        );
        if this.is_instance_valid() && far_position().is_some() {
            this.clone().bind_mut().origin_shift_distance = 0.0;
            let cause = "the first viewer did not come along with a shift, so origin_shift_distance is now 0";
            Self::settle(this, Err(Failure::new(Error::ERR_UNCONFIGURED, cause)));
        }
    }

    pub(super) fn shift_origin_to(this: &Gd<Self>, position: Vector3) -> Result<(), Failure> {
        let refuse = |code, cause: &str| Failure::new(code, format!("cannot shift the origin: {cause}"));
        Self::generate_early(this);
        if this.is_instance_valid() {
            Self::follow_stamps(this);
        }
        let view =
            Self::view(this).filter(|view| !view.land.is_bounded() && this.is_inside_tree()).ok_or_else(
                || refuse(Error::ERR_UNCONFIGURED, "it takes generated, endless land in the scene tree"),
            )?;
        let cells = ((view.to_cells().transform_point3(precise(position)).xz() - view.centre) / SHIFT_STEP)
            .round()
            * SHIFT_STEP;
        let offset = this.bind().offset.glam().as_dvec2() + cells;
        if !offset.is_finite() || offset.abs().max_element() > f64::from(i32::MAX) {
            return Err(refuse(Error::ERR_PARAMETER_RANGE_ERROR, "offset would pass 2,147,483,647 cells"));
        }
        let centre = view.centre + cells;
        let by = (view.to_world.translation - view.to_world_from(centre).translation).engine();
        this.clone().bind_mut().offset.replace(offset.as_ivec2().engine());
        this.clone().bind_mut().data.recentre(centre, offset.as_ivec2());
        let was_generating = this.bind().expects_land();

        this.clone().bind_mut().recentre_look();
        Self::collision(this).recentre(centre);
        Self::mesher(this).recentre(&view, centre);
        shift_world(&this.clone().upcast(), by);
        if let Some(node) = this.is_instance_valid().then(|| this.bind())
            && let Some(current) = node.data.current()
        {
            lock(&node.stamps).follow_origin(&this.clone().upcast(), cell_frame(&current.settings.terrain));
        }
        forget_far_grounds();
        followers_of(this).for_each(|follower| follower.follow_origin());
        if was_generating && this.is_instance_valid() {
            // The running generation was begun for the old offset.
            Self::restart_generation(this);
        }
        emit(this, "origin_shifted", vslice![by]);
        Ok(())
    }
}
