//! Loads a `.ron` file as a behaviour tree, a terrain preset or room templates, by the name that it begins with.

use std::cell::Cell;

use godot::classes::{IResourceFormatLoader, ResourceFormatLoader, ResourceLoader};
use godot::global::Error;
use godot::prelude::*;
use karst_levels::dungeon::Templates;
use karst_terrain::Preset;

use crate::ai::KarstBehaviorTree;
use crate::files::read_text;
use crate::levels::KarstRoomTemplates;
use crate::terrain::KarstTerrainPreset;

#[derive(GodotClass)]
#[class(init, tool, internal, base = ResourceFormatLoader)]
struct KarstRonLoader;

#[godot_api]
impl IResourceFormatLoader for KarstRonLoader {
    fn get_recognized_extensions(&self) -> PackedStringArray {
        [GString::from("ron")].into()
    }

    fn handles_type(&self, name: StringName) -> bool {
        name == "KarstBehaviorTree"
            || name == "KarstTerrainPreset"
            || name == "KarstRoomTemplates"
            || name == "Resource"
    }

    fn get_resource_type(&self, path: GString) -> GString {
        if path.get_extension().to_lower() != "ron" {
            return GString::new();
        }
        match read_text(&path) {
            Ok(text) if Templates::is_meant_by(&text) => "KarstRoomTemplates",
            Ok(text) if Preset::is_meant_by(&text) => "KarstTerrainPreset",
            _ => "KarstBehaviorTree",
        }
        .into()
    }

    /// So that an export of chosen scenes takes along what a file names.
    fn get_dependencies(&self, path: GString, _add_types: bool) -> PackedStringArray {
        let text = read_text(&path).unwrap_or_default();
        if Templates::is_meant_by(&text) {
            KarstRoomTemplates::files_in(&text)
        } else if Preset::is_meant_by(&text) {
            KarstTerrainPreset::files_in(&text)
        } else {
            KarstBehaviorTree::files_in(&text, &path)
        }
        .into()
    }

    /// A file with a mistake still loads, holding its error. Otherwise no scene that uses it would open.
    fn load(
        &self,
        path: GString,
        _original_path: GString,
        _use_sub_threads: bool,
        _cache_mode: i32,
    ) -> Variant {
        match read_text(&path) {
            Ok(text) if Templates::is_meant_by(&text) => {
                return KarstRoomTemplates::of_text(&text).to_variant();
            }
            Ok(text) if Preset::is_meant_by(&text) => return KarstTerrainPreset::of_text(&text).to_variant(),
            _ => {}
        }
        let mut tree = KarstBehaviorTree::new_gd();
        let code = tree.bind_mut().load_file(path);
        if code == Error::OK || code == Error::ERR_PARSE_ERROR {
            tree.to_variant()
        } else {
            code.to_variant()
        }
    }
}

thread_local!(static LOADER: Cell<Option<InstanceId>> = const { Cell::new(None) });

pub fn register() {
    let loader = KarstRonLoader::new_gd();
    ResourceLoader::singleton().add_resource_format_loader(&loader);
    LOADER.set(Some(loader.instance_id()));
}

pub fn unregister() {
    // At exit the engine has let go of it already.
    if let Some(loader) =
        LOADER.take().and_then(|id| Gd::<ResourceFormatLoader>::try_from_instance_id(id).ok())
    {
        ResourceLoader::singleton().remove_resource_format_loader(&loader);
    }
}
