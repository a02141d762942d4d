//! Imports elevation files as `KarstElevationMap`.

use godot::builtin::AnyDictionary;
use godot::classes::resource_saver::SaverFlags;
use godot::classes::{IEditorImportPlugin, IResourceFormatLoader, ResourceSaver};
use godot::global::Error;
use godot::prelude::*;

use karst_godot_terrain::KarstElevationMap;

const EXTENSIONS: [&str; 16] = [
    "hgt", "hgt.zip", "hgt.gz", "tif", "tiff", "tif.gz", "asc", "asc.gz", "xyz", "xyz.gz", "raw", "r8",
    "r16", "r32", "png", "exr",
];
const ARCHIVES: [&str; 2] = ["zip", "gz"];
const RAW_FILES: &[&str] = &["raw", "r8", "r16", "r32"];
/// The map's properties that the Import dock sets, each with the extensions that it is shown for. An empty
/// list stands for all extensions.
const OPTIONS: [(&str, &[&str]); 8] = [
    ("raw_width", RAW_FILES),
    ("raw_byte_order", RAW_FILES),
    ("raw_format", RAW_FILES),
    ("color_encoding", &["png", "tif", "tiff"]),
    ("ground_unit", &["tif", "tiff", "asc", "xyz"]),
    ("height_unit", &[]),
    ("sample_spacing", &[]),
    ("latitude", &["hgt", "zip"]),
];

#[derive(GodotClass)]
#[class(init, tool, internal, base = EditorImportPlugin)]
pub struct KarstElevationImporter;

#[godot_api]
impl IEditorImportPlugin for KarstElevationImporter {
    fn get_importer_name(&self) -> GString {
        "karst.elevation_map".into()
    }

    fn get_visible_name(&self) -> GString {
        "KarstElevationMap".into()
    }

    fn get_recognized_extensions(&self) -> PackedStringArray {
        EXTENSIONS.map(GString::from).into()
    }

    fn get_save_extension(&self) -> GString {
        "res".into()
    }

    fn get_resource_type(&self) -> GString {
        "KarstElevationMap".into()
    }

    /// The priority is below that of textures, so that a PNG or EXR becomes a map only if the user chooses
    /// that in the Import dock.
    fn get_priority(&self) -> f32 {
        0.5
    }

    fn get_import_order(&self) -> i32 {
        0
    }

    /// Maps of version 1 lack their sidecars, so the editor imports them again.
    fn get_format_version(&self) -> i32 {
        2
    }

    fn can_import_threaded(&self) -> bool {
        false
    }

    fn get_preset_count(&self) -> i32 {
        1
    }

    fn get_preset_name(&self, _preset: i32) -> GString {
        "Default".into()
    }

    fn get_import_options(&self, _path: GString, _preset: i32) -> Array<AnyDictionary> {
        let map = KarstElevationMap::new_gd();
        let option = |property: VarDictionary| {
            let name = property.get("name")?.to_string();
            let mut option =
                OPTIONS.iter().any(|(option, _)| *option == name).then(|| property.duplicate_shallow())?;
            option.set("default_value", &map.get(&name));
            option.set("property_hint", &property.get("hint")?);
            Some(option.upcast_any_dictionary())
        };
        map.get_property_list().iter_shared().filter_map(option).collect()
    }

    fn get_option_visibility(&self, path: GString, option: StringName, _options: VarDictionary) -> bool {
        let extension = path.to_lower().trim_suffix(".gz").get_extension().to_string();
        let shown_for =
            OPTIONS.iter().find(|(name, _)| option == *name).map_or(&[][..], |(_, extensions)| extensions);
        // The project's import defaults have no path.
        extension.is_empty() || shown_for.is_empty() || shown_for.contains(&&*extension)
    }

    fn import(
        &mut self,
        source: GString,
        save_path: GString,
        options: VarDictionary,
        _variants: Array<GString>,
        _more_files: Array<GString>,
    ) -> Error {
        let mut map = KarstElevationMap::new_gd();
        for (name, value) in OPTIONS.into_iter().filter_map(|(name, _)| Some((name, options.get(name)?))) {
            map.set(name, &value);
        }
        match KarstElevationMap::load_file(map.clone(), source) {
            Error::OK => ResourceSaver::singleton()
                .save_ex(&map)
                .path(&format!("{save_path}.res"))
                .flags(SaverFlags::COMPRESS)
                .done(),
            code => code,
        }
    }
}

/// A loader that loads nothing. The editor scans only files whose last extension some loader knows, so
/// without this it would miss a `.hgt.zip` or `.hgt.gz`.
#[derive(GodotClass)]
#[class(init, tool, internal, base = ResourceFormatLoader)]
pub struct KarstZipFinder;

#[godot_api]
impl IResourceFormatLoader for KarstZipFinder {
    fn get_recognized_extensions(&self) -> PackedStringArray {
        ARCHIVES.map(GString::from).into()
    }

    fn recognize_path(&self, _path: GString, _type: StringName) -> bool {
        false
    }

    /// `TextFile` is the one type that an export of all resources leaves out, and unrelated archives must not
    /// be exported.
    fn get_resource_type(&self, path: GString) -> GString {
        if ARCHIVES.contains(&&*path.get_extension().to_lower().to_string()) {
            "TextFile".into()
        } else {
            GString::new()
        }
    }

    fn load(
        &self,
        _path: GString,
        _original_path: GString,
        _use_sub_threads: bool,
        _cache_mode: i32,
    ) -> Variant {
        Error::ERR_FILE_UNRECOGNIZED.to_variant()
    }
}
