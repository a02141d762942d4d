//! Blackboard values, as scripts see them.

use godot::prelude::*;
use karst_ai::{BlackboardValue, MAX_ARRAY_LENGTH, ValueType};
use karst_movement::ObjectId;
use karst_scene::convert::{ToEngine, ToGlam};
use karst_scene::objects::{id_of, object_of};

pub fn to_variant(value: &BlackboardValue) -> Variant {
    match value {
        BlackboardValue::Unset => Variant::nil(),
        BlackboardValue::Bool(value) => value.to_variant(),
        BlackboardValue::Int(value) => value.to_variant(),
        BlackboardValue::Float(value) => value.to_variant(),
        BlackboardValue::Text(value) => value.to_variant(),
        BlackboardValue::Vector(value) => value.engine().to_variant(),
        BlackboardValue::Object(id) => object_of::<Object>(*id).to_variant(),
        BlackboardValue::Array(items) => items.iter().map(to_variant).collect::<VarArray>().to_variant(),
    }
}

pub fn from_variant(variant: &Variant) -> Result<BlackboardValue, String> {
    Ok(match variant.get_type() {
        VariantType::NIL => BlackboardValue::Unset,
        VariantType::BOOL => BlackboardValue::Bool(variant.to()),
        VariantType::INT => BlackboardValue::Int(variant.to()),
        VariantType::FLOAT => BlackboardValue::Float(variant.to()),
        VariantType::STRING | VariantType::STRING_NAME => {
            BlackboardValue::Text(variant.stringify().to_string())
        }
        VariantType::VECTOR3 => BlackboardValue::Vector(variant.to::<Vector3>().glam()),
        VariantType::OBJECT => variant
            .try_to::<Gd<Object>>()
            .map_or(BlackboardValue::Unset, |object| BlackboardValue::Object(id_of(&object))),
        VariantType::ARRAY
        | VariantType::PACKED_VECTOR3_ARRAY
        | VariantType::PACKED_STRING_ARRAY
        | VariantType::PACKED_INT32_ARRAY
        | VariantType::PACKED_INT64_ARRAY
        | VariantType::PACKED_FLOAT32_ARRAY
        | VariantType::PACKED_FLOAT64_ARRAY => array_from(variant)?,
        other => {
            let name = godot::global::type_string(other.ord().into());
            return Err(format!(
                "a blackboard holds bool, int, float, String, Vector3, Object and Array, but not {name}"
            ));
        }
    })
}

fn array_from(variant: &Variant) -> Result<BlackboardValue, String> {
    let items = godot::global::type_convert(variant, VariantType::ARRAY.ord().into())
        .to::<godot::builtin::AnyArray>();
    // An array can hold itself, so this is checked before any item is converted.
    if items.len() > MAX_ARRAY_LENGTH || items.iter_shared().any(|item| item.get_type() == VariantType::ARRAY)
    {
        return Err(format!(
            "an array on a blackboard may have at most {MAX_ARRAY_LENGTH} items, and no array among them"
        ));
    }
    items.iter_shared().map(|item| from_variant(&item)).collect::<Result<_, _>>().map(BlackboardValue::Array)
}

pub fn variant_type(kind: ValueType) -> VariantType {
    match kind {
        ValueType::Bool => VariantType::BOOL,
        ValueType::Int => VariantType::INT,
        ValueType::Float => VariantType::FLOAT,
        ValueType::Text => VariantType::STRING,
        ValueType::Vector => VariantType::VECTOR3,
        ValueType::Object => VariantType::OBJECT,
        ValueType::Array => VariantType::ARRAY,
    }
}

pub fn node_variant(id: Option<ObjectId>) -> Variant {
    id.and_then(object_of::<Object>).to_variant()
}
