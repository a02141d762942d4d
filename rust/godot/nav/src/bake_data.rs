//! The `KarstNavBake` resource.

use std::sync::Arc;

use godot::global::Error;
use godot::prelude::*;
use karst_nav::{BakeFileError, SavedBake};

use karst_scene::files::save_resource;
use karst_scene::last_error::Failure;
use karst_scene::threads::threads;

pub const STALE_BAKE: &str = "bake_data no longer matches the scene or the settings; bake it again";

/// The cells of a `NavGrid3D`, baked ahead of time. Make one with the grid's `save_bake()`, or by
/// giving the grid an empty one as its `bake_data` and pressing Bake.
#[derive(GodotClass)]
#[class(init, tool, base = Resource)]
pub struct KarstNavBake {
    /// The cells, with a format version and a checksum.
    #[export(storage)]
    #[var(set)]
    data: PackedByteArray,
    #[init(val = Err(BakeFileError::NoBake))]
    bake: Result<Arc<SavedBake>, BakeFileError>,
    base: Base<Resource>,
}

#[threads(any)]
#[godot_api]
impl KarstNavBake {
    /// Why it cannot be used, or nothing if it can.
    #[func]
    fn get_last_error(&self) -> GString {
        self.bake().err().map(|failure| GString::from(&failure.message)).unwrap_or_default()
    }

    #[func]
    pub fn set_data(&mut self, data: PackedByteArray) {
        self.bake = SavedBake::from_bytes(data.as_slice()).map(Arc::new);
        self.data = data;
    }
}

impl KarstNavBake {
    pub fn is_empty(&self) -> bool {
        self.data.is_empty()
    }

    pub fn bake(&self) -> Result<Arc<SavedBake>, Failure> {
        let name = Some(self.base().get_path()).filter(|path| !path.is_empty()).unwrap_or("bake_data".into());
        self.bake
            .clone()
            .map_err(|cause| Failure::new(Error::ERR_FILE_CORRUPT, format!("{name} cannot be used: {cause}")))
    }

    pub fn save(this: &Gd<Self>, path: &GString) -> Result<(), Failure> {
        let extension = path.get_extension().to_lower();
        if extension != "res" && extension != "tres" {
            return Err(Failure::new(
                Error::ERR_FILE_UNRECOGNIZED,
                format!("{path} must end in .res or .tres"),
            ));
        }
        save_resource(this, path)
    }
}
