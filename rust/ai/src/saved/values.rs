//! Converts between the values of a blackboard and their saved form.

use karst_movement::ObjectId;

use super::format::{NodeName, ValueRecord};
use crate::blackboard::BlackboardValue;
use crate::saved_values::{SavedTime, SavedVector};

impl ValueRecord {
    /// Returns `None` for a value that is not set, and for an object that has no name.
    pub fn of(value: &BlackboardValue, name: &dyn Fn(ObjectId) -> Option<NodeName>) -> Option<Self> {
        Some(match value {
            BlackboardValue::Unset => return None,
            BlackboardValue::Bool(value) => Self::Bool(*value),
            BlackboardValue::Int(value) => Self::Int(*value),
            BlackboardValue::Float(value) => Self::Float(SavedTime(*value)),
            BlackboardValue::Text(value) => Self::Text(value.clone()),
            BlackboardValue::Vector(value) => Self::Vector(SavedVector(*value)),
            BlackboardValue::Object(id) => Self::Object(name(*id)?),
            BlackboardValue::Array(items) => {
                Self::Array(items.iter().map(|item| Self::of(item, name)).collect())
            }
        })
    }

    pub fn value(&self, find: &dyn Fn(&NodeName, bool) -> Option<ObjectId>) -> BlackboardValue {
        match self {
            Self::Bool(value) => BlackboardValue::Bool(*value),
            Self::Int(value) => BlackboardValue::Int(*value),
            Self::Float(value) => BlackboardValue::Float(value.0),
            Self::Text(value) => BlackboardValue::Text(value.clone()),
            Self::Vector(value) => BlackboardValue::Vector(value.0),
            Self::Object(node) => find(node, false).map_or(BlackboardValue::Unset, BlackboardValue::Object),
            Self::Array(items) => BlackboardValue::Array(
                items
                    .iter()
                    .map(|item| item.as_ref().map(|item| item.value(find)).unwrap_or_default())
                    .collect(),
            ),
        }
    }
}
