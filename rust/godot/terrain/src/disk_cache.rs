//! The one disk cache that all terrains of a project share.

use std::sync::{Arc, Mutex};

use godot::classes::ProjectSettings;
use godot::prelude::*;
use karst_base::lock;
use karst_scene::project_settings::CountSetting;
use karst_terrain::DiskCache;

pub const FOLDER: &str = "user://karst_cache";
const MEGABYTES: CountSetting =
    CountSetting { name: "karst/terrain/disk_cache_megabytes", default: 1024, usual_max: 16_384 };

static SHARED: Mutex<Option<Arc<DiskCache>>> = Mutex::new(None);

pub fn register_setting() {
    MEGABYTES.register();
}

pub fn shared_disk_cache() -> Arc<DiskCache> {
    let max_bytes = u64::from(MEGABYTES.get()) << 20;
    let mut shared = lock(&SHARED);
    shared.take_if(|cache| cache.max_bytes() != max_bytes);
    let open =
        || DiskCache::new(ProjectSettings::singleton().globalize_path(FOLDER).to_string().into(), max_bytes);
    Arc::clone(shared.get_or_insert_with(|| Arc::new(open())))
}
