//! The values that a blackboard can hold.

use glam::Vec3;
use karst_movement::ObjectId;
use serde::Deserialize;

pub const MAX_ARRAY_LENGTH: usize = 10_000;

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename = "Kind")]
pub enum ValueType {
    Bool,
    Int,
    Float,
    Text,
    Vector,
    Object,
    Array,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum BlackboardValue {
    /// Every key starts with this value, which fits any type.
    #[default]
    Unset,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(String),
    Vector(Vec3),
    Object(ObjectId),
    /// Its items may differ in type, but none is an array.
    Array(Vec<Self>),
}

impl BlackboardValue {
    pub(crate) fn kind(&self) -> Option<ValueType> {
        Some(match self {
            Self::Unset => return None,
            Self::Bool(_) => ValueType::Bool,
            Self::Int(_) => ValueType::Int,
            Self::Float(_) => ValueType::Float,
            Self::Text(_) => ValueType::Text,
            Self::Vector(_) => ValueType::Vector,
            Self::Object(_) => ValueType::Object,
            Self::Array(_) => ValueType::Array,
        })
    }

    pub(crate) fn is_set(&self) -> bool {
        match self {
            Self::Unset | Self::Bool(false) => false,
            Self::Array(items) => !items.is_empty(),
            _ => true,
        }
    }

    pub(crate) fn number(&self) -> Option<f64> {
        match *self {
            Self::Int(number) => Some(number as f64),
            Self::Float(number) => Some(number),
            _ => None,
        }
    }

    /// Returns the items of an array, or else the value itself.
    pub(crate) fn items(&self) -> &[Self] {
        if let Self::Array(items) = self { items } else { std::slice::from_ref(self) }
    }

    /// Every vector counts as a position.
    pub(crate) fn shift_origin(&mut self, by: Vec3) {
        match self {
            Self::Vector(position) => *position += by,
            Self::Array(items) => items.iter_mut().for_each(|item| item.shift_origin(by)),
            _ => {}
        }
    }

    /// Numbers are equal whatever their type.
    pub(crate) fn equals(&self, other: &Self) -> bool {
        self == other
            || self.kind() != other.kind() && self.number().is_some_and(|n| Some(n) == other.number())
    }
}
