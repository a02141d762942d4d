//! A character's memory: named values, each of a fixed type.

use std::sync::Arc;

use glam::Vec3;
use karst_movement::ObjectId;
use serde::Deserialize;

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename = "Kind")]
pub enum ValueType {
    Bool,
    Int,
    Float,
    Text,
    Vector,
    Object,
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
        })
    }

    pub(crate) fn is_set(&self) -> bool {
        !matches!(self, Self::Unset | Self::Bool(false))
    }

    pub(crate) fn number(&self) -> Option<f64> {
        match *self {
            Self::Int(number) => Some(number as f64),
            Self::Float(number) => Some(number),
            _ => None,
        }
    }

    /// Numbers are equal whatever their type.
    pub(crate) fn equals(&self, other: &Self) -> bool {
        self == other
            || self.kind() != other.kind() && self.number().is_some_and(|n| Some(n) == other.number())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlackboardKey(usize);

/// The keys that the character itself keeps up to date.
macro_rules! built_in_keys {
    ($($index:literal $constant:ident $name:literal $kind:ident,)*) => {
        pub(crate) const BUILT_IN_KEYS: &[(&str, ValueType)] = &[$(($name, ValueType::$kind)),*];

        impl BlackboardKey {
            $(pub(crate) const $constant: Self = Self($index);)*
        }
    };
}

built_in_keys! {
    0 HAS_LINE_OF_SIGHT "has_line_of_sight" Bool,
    1 TARGET_VISIBLE "target_visible" Bool,
    2 TARGET "target" Object,
    3 LAST_KNOWN_POSITION "last_known_position" Vector,
    4 PREDICTED_POSITION "predicted_position" Vector,
    5 SEARCHING "searching" Bool,
    6 CLUE_POSITION "clue_position" Vector,
    7 SUSPICION "suspicion" Float,
    8 HOME_POSITION "home_position" Vector,
    9 POST_CHANGED "post_changed" Bool,
    10 CATCH_READY "catch_ready" Bool,
    11 PLAYER_DEBT "player_debt" Int,
    12 ANNOYANCE_LEVEL "annoyance_level" Int,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BlackboardError {
    #[error("the blackboard has no key `{name}`; its keys are {known}")]
    Unknown { name: String, known: String },
    #[error("it needs a key; add one to the blackboard if none fits")]
    Unnamed,
    #[error("the key `{name}` is of type {is:?}, not {wanted:?}")]
    WrongKind { name: String, is: ValueType, wanted: ValueType },
    #[error("the key `{0}` is built in, and only the character itself can set it")]
    ReadOnly(String),
    #[error("the key `{0}` needs a finite value")]
    NotFinite(String),
}

/// The names and kinds of a tree's keys.
#[derive(Debug)]
pub(crate) struct BlackboardSchema(Vec<(String, ValueType)>);

impl Default for BlackboardSchema {
    fn default() -> Self {
        Self(BUILT_IN_KEYS.iter().map(|&(name, kind)| (name.to_owned(), kind)).collect())
    }
}

impl BlackboardSchema {
    /// Declaring a key again is fine if the kind is the same.
    pub fn declare(&mut self, name: &str, kind: ValueType) -> Result<(), BlackboardError> {
        if self.find(name).is_err() {
            self.0.push((name.to_owned(), kind));
        }
        self.find_of_kind(name, kind).map(drop)
    }

    pub fn key_count(&self) -> usize {
        self.0.len() - BUILT_IN_KEYS.len()
    }

    pub fn kind(&self, key: BlackboardKey) -> ValueType {
        self.0[key.0].1
    }

    pub fn find(&self, name: &str) -> Result<BlackboardKey, BlackboardError> {
        if name.is_empty() {
            return Err(BlackboardError::Unnamed);
        }
        self.0.iter().position(|(known, _)| known == name).map(BlackboardKey).ok_or_else(|| {
            let known: Vec<String> = self.0.iter().map(|(name, _)| format!("`{name}`")).collect();
            BlackboardError::Unknown { name: name.to_owned(), known: known.join(", ") }
        })
    }

    pub fn find_of_kind(&self, name: &str, wanted: ValueType) -> Result<BlackboardKey, BlackboardError> {
        let key = self.find(name)?;
        match self.kind(key) {
            is if is == wanted => Ok(key),
            is => Err(BlackboardError::WrongKind { name: name.to_owned(), is, wanted }),
        }
    }

    pub fn find_writable(&self, name: &str) -> Result<BlackboardKey, BlackboardError> {
        let key = self.find(name)?;
        if key.0 < BUILT_IN_KEYS.len() { Err(BlackboardError::ReadOnly(name.to_owned())) } else { Ok(key) }
    }

    /// Returns the key, and the value as that key would hold it.
    pub fn fit(
        &self,
        name: &str,
        value: BlackboardValue,
    ) -> Result<(BlackboardKey, BlackboardValue), BlackboardError> {
        let key = self.find_writable(name)?;
        let value = match value {
            BlackboardValue::Int(number) if self.kind(key) == ValueType::Float => {
                BlackboardValue::Float(number as f64)
            }
            BlackboardValue::Vector(vector) if !vector.is_finite() => {
                return Err(BlackboardError::NotFinite(name.to_owned()));
            }
            BlackboardValue::Float(number) if number.is_nan() => {
                return Err(BlackboardError::NotFinite(name.to_owned()));
            }
            other => other,
        };
        value.kind().map_or(Ok(key), |kind| self.find_of_kind(name, kind)).map(|key| (key, value))
    }
}

pub struct Blackboard {
    schema: Arc<BlackboardSchema>,
    values: Vec<BlackboardValue>,
    /// The keys that have a new value since they were last taken. They are tracked only once someone listens.
    changes: Option<Vec<BlackboardKey>>,
}

impl Blackboard {
    pub(crate) fn new(schema: &Arc<BlackboardSchema>) -> Self {
        Self {
            schema: Arc::clone(schema),
            values: vec![BlackboardValue::Unset; schema.0.len()],
            changes: None,
        }
    }

    /// Changes to another schema. Keys of the same name and type keep their values.
    pub(crate) fn adopt(&mut self, schema: &Arc<BlackboardSchema>) {
        let before = std::mem::replace(self, Self::new(schema));
        self.changes = before.changes.map(|_| Vec::new());
        for ((name, kind), value) in before.schema.0.iter().zip(before.values) {
            if let Ok(key) = schema.find_of_kind(name, *kind) {
                self.values[key.0] = value;
            }
        }
    }

    /// Becomes `other`, but keeps its listeners.
    pub(crate) fn take_values(&mut self, other: Self) {
        self.adopt(&other.schema);
        (0..).zip(other.values).for_each(|(index, value)| self.set(BlackboardKey(index), value));
    }

    pub(crate) fn clear(&mut self) {
        (0..self.values.len()).for_each(|index| self.set(BlackboardKey(index), BlackboardValue::Unset));
    }

    pub(crate) fn shift_origin(&mut self, by: Vec3) {
        for key in (0..self.values.len()).map(BlackboardKey) {
            if let Some(position) = self.vector(key) {
                self.set(key, BlackboardValue::Vector(position + by));
            }
        }
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, &BlackboardValue)> {
        self.schema.0.iter().map(|(name, _)| name.as_str()).zip(&self.values)
    }

    pub(crate) fn declared_entries(&self) -> impl Iterator<Item = (&str, &BlackboardValue)> {
        self.entries().skip(BUILT_IN_KEYS.len())
    }

    pub fn get_named(&self, name: &str) -> Result<&BlackboardValue, BlackboardError> {
        Ok(self.get(self.schema.find(name)?))
    }

    pub fn set_named(&mut self, name: &str, value: BlackboardValue) -> Result<(), BlackboardError> {
        let (key, value) = self.schema.fit(name, value)?;
        self.set(key, value);
        Ok(())
    }

    /// Does what `set_named` does, for a key that the tree's reader has already found.
    pub fn store(&mut self, key: BlackboardKey, value: BlackboardValue) -> Result<(), BlackboardError> {
        let (key, value) = self.schema.fit(&self.schema.0[key.0].0, value)?;
        self.set(key, value);
        Ok(())
    }

    pub fn listen(&mut self) {
        self.changes.get_or_insert_default();
    }

    pub fn change_count(&self) -> usize {
        self.changes.as_ref().map_or(0, Vec::len)
    }

    /// Takes the key that changed longest ago.
    pub fn take_change(&mut self) -> Option<(&str, &BlackboardValue)> {
        let key = self.changes.as_mut().filter(|changes| !changes.is_empty())?.remove(0);
        Some((&self.schema.0[key.0].0, &self.values[key.0]))
    }

    pub fn get(&self, key: BlackboardKey) -> &BlackboardValue {
        &self.values[key.0]
    }

    pub(crate) fn vector(&self, key: BlackboardKey) -> Option<Vec3> {
        if let BlackboardValue::Vector(vector) = *self.get(key) { Some(vector) } else { None }
    }

    #[inline]
    pub(crate) fn set(&mut self, key: BlackboardKey, value: BlackboardValue) {
        if let Some(changes) = &mut self.changes
            && self.values[key.0] != value
            && !changes.contains(&key)
        {
            changes.push(key);
        }
        self.values[key.0] = value;
    }
}
