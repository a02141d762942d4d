//! Loads Karst's files as resources. A `.ron` file is what the name at its start stands for, or else a behaviour tree.

use std::cell::Cell;

use godot::classes::{ClassDb, FileAccess, IResourceFormatLoader, ResourceFormatLoader, ResourceLoader};
use godot::global::Error;
use godot::prelude::*;
use karst_base::named_files;
use karst_neural::MAX_MODEL_BYTES;
use karst_terrain::Preset;

use karst_godot_ai::KarstBehaviorTree;
use karst_godot_levels::{FILE_CLASSES, class_of_file, files_in};
use karst_godot_terrain::KarstTerrainPreset;
use karst_scene::files::{follow_moves, read_text};
use karst_scene::model::KarstModel;

#[derive(GodotClass)]
#[class(init, tool, internal, base = ResourceFormatLoader)]
struct KarstLoader;

fn is_model(path: &GString) -> bool {
    path.get_extension().to_lower() == "safetensors"
}

#[godot_api]
impl IResourceFormatLoader for KarstLoader {
    fn get_recognized_extensions(&self) -> PackedStringArray {
        ["ron", "safetensors"].map(GString::from).into()
    }

    fn handles_type(&self, name: StringName) -> bool {
        let mut classes = FILE_CLASSES.iter().map(|(_, class)| class);
        ["KarstBehaviorTree", "KarstTerrainPreset", "KarstModel", "Resource"]
            .iter()
            .chain(&mut classes)
            .any(|class| name == *class)
    }

    fn get_resource_type(&self, path: GString) -> GString {
        if is_model(&path) {
            // Large ones are somebody else's, and an export of all resources should leave them out.
            let is_small = FileAccess::get_size(&path) <= MAX_MODEL_BYTES as i64;
            return if is_small { "KarstModel" } else { "TextFile" }.into();
        } else if path.get_extension().to_lower() != "ron" {
            return GString::new();
        }
        let text = read_text(&path).unwrap_or_default();
        let preset = || Preset::is_meant_by(&text).then_some("KarstTerrainPreset");
        class_of_file(&text).or_else(preset).unwrap_or("KarstBehaviorTree").into()
    }

    /// An export of chosen scenes takes along the files that are listed here.
    fn get_dependencies(&self, path: GString, _add_types: bool) -> PackedStringArray {
        if is_model(&path) {
            return PackedStringArray::new();
        }
        let text = read_text(&path).unwrap_or_default();
        let mut files = if class_of_file(&text).is_some() {
            files_in(&text)
        } else if Preset::is_meant_by(&text) {
            KarstTerrainPreset::files_in(&text)
        } else {
            KarstBehaviorTree::files_in(&text, &path)
        };
        // These are found in a text with a mistake too, and among the properties of a task.
        for named in named_files(&text, &path.to_string()).iter().map(GString::from) {
            if !files.contains(&named) && FileAccess::file_exists(&named) {
                files.push(named);
            }
        }
        files.into()
    }

    /// The editor calls it after moving files that this one names.
    fn rename_dependencies(&self, path: GString, renames: VarDictionary) -> Error {
        if is_model(&path) { Error::OK } else { follow_moves(&path, &renames) }
    }

    /// A file with a mistake still loads, holding its error. Otherwise no scene that uses it would open.
    fn load(
        &self,
        path: GString,
        _original_path: GString,
        _use_sub_threads: bool,
        _cache_mode: i32,
    ) -> Variant {
        if is_model(&path) {
            return KarstModel::of_file(&path)
                .map_or_else(|failure| failure.code.to_variant(), |model| model.to_variant());
        }
        let text = read_text(&path).unwrap_or_default();
        if let Some(class) = class_of_file(&text) {
            let file = ClassDb::singleton().instantiate(class);
            file.call("set_source", vslice![text]);
            return file;
        } else if Preset::is_meant_by(&text) {
            return KarstTerrainPreset::of_text(&text).to_variant();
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
    let loader = KarstLoader::new_gd();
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
