//! A script that extends `KarstScriptLayer` as a function.

use godot::classes::{GDScript, Os, Script};
use godot::global::Error;
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;
use karst_base::SettingError;
use karst_scene::objects::in_editor;
use karst_terrain::fields::Source;
use karst_terrain::layers::{FunctionTile, ScriptSource};

use super::copies::{SharedCopy, function_of};
use super::fingerprint::{DeepReader, Fingerprint, deep_copy, property_names};
use super::script_values::exported_values;
use crate::layer::KarstLayer;
use crate::properties::{Dependencies, own_file};

const METHOD: &str = "_make_heights";
/// The copy has these of `KarstLayer`'s own properties.
const INHERITED: [&str; 2] = ["seed", "strength"];

fn name_of(script: &Script) -> String {
    let path = script.get_path();
    if path.is_empty() { "its script".into() } else { format!("the script {path}") }
}

/// Checks that a layer's script can run. Returns what the designer has still to do for that in the editor.
pub fn check_script(
    layer: &Gd<Object>,
    dependencies: &mut Dependencies,
) -> Result<Option<String>, SettingError> {
    let Some(script) = layer.get_script().filter(|script| !script.can_instantiate()) else { return Ok(None) };
    let watched = script.clone();
    dependencies.checks.push(Box::new(move || watched.can_instantiate()));
    if in_editor() && !script.is_tool() {
        return Ok(Some("@tool at the top of its script, to run in the editor".into()));
    }
    Err(SettingError(format!("{} has an error, and cannot run", name_of(&script))))
}

/// A variable gives no notice when it is set, so the editor compares this in each frame.
fn shallow_fingerprint(layer: &Gd<Object>, names: &[StringName]) -> Fingerprint {
    let mut fingerprint = Fingerprint::default();
    fingerprint.add_code(layer.get_script());
    names.iter().for_each(|name| fingerprint.add(&layer.get(name)));
    fingerprint
}

/// The source stays empty for a plain `KarstScriptLayer`.
pub fn read_script(
    layer: &Gd<Object>,
    dependencies: &mut Dependencies,
) -> Result<ScriptSource, SettingError> {
    let Some(script) = layer.get_script().filter(|script| script.get_base_script().is_some()) else {
        return Ok(ScriptSource::default());
    };
    let mut names = property_names(layer, |usage| usage.is_set(PropertyUsageFlags::SCRIPT_VARIABLE));
    names.extend(INHERITED.map(StringName::from));
    let (watched, watched_names, seen) = (layer.clone(), names.clone(), shallow_fingerprint(layer, &names));
    dependencies.checks.push(Box::new(move || shallow_fingerprint(&watched, &watched_names) != seen));

    let mut reader = DeepReader::default();
    reader.fingerprint.add_code(Some(script.clone()));
    names.iter().try_for_each(|name| reader.add(&name.to_string(), &layer.get(name)))?;
    dependencies.resources.extend(reader.resources);
    let make_copy = || {
        let mut copy = KarstLayer::new_gd().upcast::<Object>();
        copy.set_script(&private_script(&script)?);
        if !copy.has_method(METHOD) {
            return Err(SettingError(format!("{} cannot be created without arguments", name_of(&script))));
        }
        names.iter().for_each(|name| copy.set(name, &deep_copy(&layer.get(name))));
        Ok(copy)
    };
    let function =
        function_of(layer.instance_id(), reader.fingerprint, name_of(&script), make_copy, compute)?;
    Ok(ScriptSource {
        function: Source { path: own_file(&script.get_path()), data: Some(function) },
        properties: exported_values(layer),
    })
}

/// Reloading a script frees its code, even under a worker that is running it. Wherever the editor can do that, the
/// workers therefore get a script of their own.
fn private_script(script: &Gd<Script>) -> Result<Gd<Script>, SettingError> {
    if !script.is_class("GDScript") || !script.has_source_code() || !Os::singleton().has_feature("editor") {
        return Ok(script.clone());
    }
    let mut copy = GDScript::new_gd();
    // With the same path, its class name, relative paths, breakpoints and error messages all stay right.
    copy.set_path_cache(&script.get_path());
    copy.set_source_code(&script.get_source_code());
    match copy.reload() {
        Error::OK => Ok(copy.upcast()),
        _ => Err(SettingError(format!("{} has an error, and cannot run", name_of(script)))),
    }
}

fn compute(copy: &SharedCopy, tile: FunctionTile) -> Result<Vec<f32>, String> {
    let origin = tile.position(0, 0).as_vec2();
    let arguments = [
        PackedFloat32Array::from(tile.heights.as_slice()).to_variant(),
        Vector2i::new(tile.size.x as i32, tile.size.y as i32).to_variant(),
        Vector2::new(origin.x, origin.y).to_variant(),
        tile.cell_size.to_variant(),
        // The engine's noises take a seed of this size.
        ((tile.seed >> 33) as i64).to_variant(),
    ];
    let result = copy.use_alone(|mut layer| layer.try_call(METHOD, &arguments).ok())?;
    let result = result.ok_or_else(|| format!("has no {METHOD}() that takes its five arguments"))?;
    match result.try_to::<PackedFloat32Array>() {
        Ok(heights) => Ok(heights.to_vec()),
        Err(_) => Err(format!(
            "returned {} instead of a PackedFloat32Array",
            godot::global::type_string(result.get_type().ord().into())
        )),
    }
}
