//! Blackboard values, as scripts see them.

use godot::prelude::*;
use karst_ai::{ObjectId, Value};
pub use karst_scene::objects::{id_of, object_of};

use karst_scene::convert::{ToEngine, ToGlam};

pub fn to_variant(value: &Value) -> Variant {
    match value {
        Value::Unset => Variant::nil(),
        Value::Bool(value) => value.to_variant(),
        Value::Int(value) => value.to_variant(),
        Value::Float(value) => value.to_variant(),
        Value::Text(value) => value.to_variant(),
        Value::Vector(value) => value.engine().to_variant(),
        Value::Object(id) => object_of::<Object>(*id).to_variant(),
    }
}

pub fn from_variant(variant: &Variant) -> Result<Value, String> {
    Ok(match variant.get_type() {
        VariantType::NIL => Value::Unset,
        VariantType::BOOL => Value::Bool(variant.to()),
        VariantType::INT => Value::Int(variant.to()),
        VariantType::FLOAT => Value::Float(variant.to()),
        VariantType::STRING | VariantType::STRING_NAME => Value::Text(variant.stringify().to_string()),
        VariantType::VECTOR3 => Value::Vector(variant.to::<Vector3>().glam()),
        VariantType::OBJECT => {
            variant.try_to::<Gd<Object>>().map_or(Value::Unset, |object| Value::Object(id_of(&object)))
        }
        other => {
            let name = godot::global::type_string(other.ord().into());
            return Err(format!(
                "a blackboard holds bool, int, float, String, Vector3 and Object, but not {name}"
            ));
        }
    })
}

pub fn node_variant(id: Option<ObjectId>) -> Variant {
    id.and_then(object_of::<Object>).to_variant()
}
