//! A layer's script and its exported properties, on their way into a preset and back.

use std::collections::BTreeMap;

use godot::classes::{ResourceLoader, Script};
use godot::global::Error;
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;
use karst_scene::convert::shortest;
use karst_scene::last_error::Failure;
use karst_terrain::layers::{ScriptSource, ScriptValue};

use super::fingerprint::property_names;
use crate::properties::{load_file, own_file};

/// A preset has a field of its own for this property of `KarstScriptLayer`.
const MARGIN: &str = "margin";

fn exported_names(layer: &Object) -> Vec<StringName> {
    let is_exported = |usage: PropertyUsageFlags| {
        usage.is_set(PropertyUsageFlags::SCRIPT_VARIABLE) && usage.is_set(PropertyUsageFlags::STORAGE)
    };
    property_names(layer, is_exported).into_iter().filter(|name| *name != MARGIN).collect()
}

pub fn exported_values(layer: &Object) -> BTreeMap<String, ScriptValue> {
    exported_names(layer).iter().map(|name| (name.to_string(), value_of(&layer.get(name)))).collect()
}

pub fn value_of(value: &Variant) -> ScriptValue {
    let numbers = |parts: &[f32]| ScriptValue::Numbers(parts.iter().copied().map(shortest).collect());
    match value.get_type() {
        VariantType::NIL => ScriptValue::Null,
        VariantType::BOOL => ScriptValue::Bool(value.to()),
        VariantType::INT => ScriptValue::Int(value.to()),
        VariantType::FLOAT => ScriptValue::Float(value.to()),
        VariantType::STRING | VariantType::STRING_NAME | VariantType::NODE_PATH => {
            ScriptValue::Text(value.stringify().to_string())
        }
        VariantType::VECTOR2 => numbers(&value.to::<Vector2>().to_array()),
        VariantType::VECTOR3 => numbers(&value.to::<Vector3>().to_array()),
        VariantType::VECTOR2I => {
            ScriptValue::Numbers(value.to::<Vector2i>().to_array().map(f64::from).into())
        }
        VariantType::COLOR => {
            let Color { r, g, b, a } = value.to();
            numbers(&[r, g, b, a])
        }
        VariantType::PACKED_FLOAT32_ARRAY => numbers(value.to::<PackedFloat32Array>().as_slice()),
        VariantType::OBJECT if !value.booleanize() => ScriptValue::Null,
        _ => {
            let file =
                value.try_to::<Gd<Resource>>().ok().and_then(|resource| own_file(&resource.get_path()));
            file.map_or(ScriptValue::Other, ScriptValue::File)
        }
    }
}

/// Returns `None` for numbers that do not fit the property's type.
fn variant_of(value: &ScriptValue, wanted: VariantType) -> Result<Option<Variant>, Failure> {
    Ok(Some(match value {
        ScriptValue::Null => Variant::nil(),
        ScriptValue::Bool(value) => value.to_variant(),
        ScriptValue::Int(value) if wanted == VariantType::FLOAT => (*value as f64).to_variant(),
        ScriptValue::Int(value) => value.to_variant(),
        ScriptValue::Float(value) => value.to_variant(),
        ScriptValue::Text(value) => value.to_variant(),
        ScriptValue::File(path) => load_file::<Resource>(path, "resource")?.to_variant(),
        ScriptValue::Numbers(numbers) => match (wanted, &numbers[..]) {
            (VariantType::VECTOR2, &[x, y]) => Vector2::new(x as f32, y as f32).to_variant(),
            (VariantType::VECTOR2I, &[x, y]) => Vector2i::new(x as i32, y as i32).to_variant(),
            (VariantType::VECTOR3, &[x, y, z]) => Vector3::new(x as f32, y as f32, z as f32).to_variant(),
            (VariantType::COLOR, &[r, g, b, a]) => {
                Color::from_rgba(r as f32, g as f32, b as f32, a as f32).to_variant()
            }
            (VariantType::PACKED_FLOAT32_ARRAY, _) => {
                numbers.iter().map(|&number| number as f32).collect::<PackedFloat32Array>().to_variant()
            }
            _ => return Ok(None),
        },
        ScriptValue::Other => return Ok(None),
    }))
}

/// Replaces the script of a plain `KarstScriptLayer` by the one that a preset names, and sets its properties.
pub fn attach_script(layer: &mut Object, source: &ScriptSource) -> Result<(), Failure> {
    let refuse = |cause: String| Failure::new(Error::ERR_INVALID_DATA, cause);
    let path = source.function.path.as_deref().unwrap_or("KarstScriptLayer");
    if source.function.path.is_some() {
        let is_script = ResourceLoader::singleton().exists_ex(path).type_hint("Script").done();
        let script = is_script.then(|| load_file::<Script>(path, "script")).transpose()?;
        let plain = layer.get_script();
        let extends_plain = |script: &Gd<Script>| {
            std::iter::successors(Some(script.clone()), |script| script.get_base_script())
                .any(|base| Some(base) == plain)
        };
        let script = script.filter(extends_plain);
        layer.set_script(
            &script.ok_or_else(|| refuse(format!("{path} is no script that extends KarstScriptLayer")))?,
        );
    }
    let known = exported_names(layer);
    set_values(layer, path, &known, &source.properties)
}

/// Sets properties, each of which must be `known`. `owner` names the object in an error.
pub fn set_values(
    object: &mut Object,
    owner: &str,
    known: &[StringName],
    values: &BTreeMap<String, ScriptValue>,
) -> Result<(), Failure> {
    let refuse = |cause: String| Failure::new(Error::ERR_INVALID_DATA, cause);
    for (name, value) in values {
        if !known.iter().any(|known| *known == name.as_str()) {
            let known: Vec<_> = known.iter().map(ToString::to_string).collect();
            return Err(refuse(format!("{owner} exports no `{name}`, but only: {}", known.join(", "))));
        }
        let before = object.get(name);
        // A setter of this library reports a value of the wrong type as an error of its own.
        let is_resource =
            |value: &Variant| matches!(value.get_type(), VariantType::NIL | VariantType::OBJECT);
        let fits =
            |new: &Variant| if is_resource(&before) { is_resource(new) } else { is_same_kind(new, &before) };
        let is_scripted = object.get_script().is_some();
        let variant = variant_of(value, before.get_type())?.filter(|variant| is_scripted || fits(variant));
        if let Some(variant) = &variant {
            object.set(name, variant);
        }
        // The engine ignores a value of the wrong type, or converts it.
        if variant.is_none_or(|variant| !is_same_kind(&variant, &object.get(name))) {
            return Err(refuse(format!("`{name}` of {owner} cannot be {value:?}")));
        }
    }
    Ok(())
}

fn is_same_kind(one: &Variant, other: &Variant) -> bool {
    std::mem::discriminant(&value_of(one)) == std::mem::discriminant(&value_of(other))
}
