//! Blackboard values, as scripts see them.

use godot::prelude::*;
use karst_ai::BlackboardValue;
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
