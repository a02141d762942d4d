//! The methods by which scripts get heights without waiting for land to be computed.

use godot::global::Error;
use godot::prelude::*;
use karst_scene::last_error::Failure;
use karst_scene::threads::threads;

use super::ProceduralTerrain;
use crate::disk_cache::{FOLDER, shared_disk_cache};
use crate::height_request::KarstHeightRequest;

#[threads(any)]
#[godot_api(secondary)]
impl ProceduralTerrain {
    /// Like `get_height_at()`, but it never waits for land to be computed. The result has `height`, which is `NAN` off
    /// the terrain, and `is_exact`. A height that is not exact comes from coarser land, or from land without erosion.
    #[func(gd_self)]
    fn estimate_height_at(this: Gd<Self>, position: Vector3) -> VarDictionary {
        let estimate = Self::view(&this).map(|view| view.estimate_height(position));
        vdict! {
            "height" => estimate.map_or(f64::NAN, |estimate| estimate.height),
            "is_exact" => estimate.is_some_and(|estimate| estimate.is_exact),
        }
    }

    /// Does `get_height_at()` for each global position on a worker, on the land as it is now. Await the result to get
    /// a `PackedFloat32Array`.
    #[func(gd_self)]
    fn get_heights_async(this: Gd<Self>, positions: PackedVector3Array) -> Signal {
        KarstHeightRequest::start(Self::view_for_query(&this), positions.to_vec())
    }

    /// Deletes all that `disk_cache_enabled` has stored, for every terrain.
    #[func(gd_self)]
    fn clear_disk_cache(this: Gd<Self>) -> Error {
        let failure =
            |cause| Failure::new(Error::ERR_FILE_CANT_WRITE, format!("cannot empty {FOLDER}: {cause}"));
        Self::settle(&this, shared_disk_cache().clear().map_err(failure))
    }
}
