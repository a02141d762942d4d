//! The keys of a blackboard, and what each may hold.

use super::value::{BlackboardValue, MAX_ARRAY_LENGTH, ValueType};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlackboardKey(pub(super) usize);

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
    #[error("the array for the key `{0}` may have at most {MAX_ARRAY_LENGTH} items, and no array among them")]
    BadArray(String),
}

#[derive(Clone, Debug)]
pub struct KeyDeclaration {
    pub name: String,
    pub kind: ValueType,
    /// All members of a squad have one value for it.
    pub is_shared: bool,
    pub starting_value: BlackboardValue,
}

impl KeyDeclaration {
    fn new(name: &str, kind: ValueType) -> Self {
        Self { name: name.to_owned(), kind, is_shared: false, starting_value: BlackboardValue::Unset }
    }
}

/// A tree's keys. The built-in ones come first.
#[derive(Clone, Debug)]
pub(crate) struct BlackboardSchema(pub(super) Vec<KeyDeclaration>);

impl Default for BlackboardSchema {
    fn default() -> Self {
        Self(BUILT_IN_KEYS.iter().map(|&(name, kind)| KeyDeclaration::new(name, kind)).collect())
    }
}

impl BlackboardSchema {
    /// Declaring a key again is fine if the kind is the same.
    pub fn declare(&mut self, name: &str, kind: ValueType) -> Result<(), BlackboardError> {
        if self.find(name).is_err() {
            self.0.push(KeyDeclaration::new(name, kind));
        }
        self.find_of_kind(name, kind).map(drop)
    }

    pub fn share(&mut self, name: &str) -> Result<(), BlackboardError> {
        let key = self.find_writable(name)?;
        self.0[key.0].is_shared = true;
        Ok(())
    }

    /// The first value counts, so a tree can overrule its subtrees.
    pub fn start_with(&mut self, name: &str, value: BlackboardValue) -> Result<(), BlackboardError> {
        let (key, value) = self.fit(name, value)?;
        if self.0[key.0].starting_value == BlackboardValue::Unset {
            self.0[key.0].starting_value = value;
        }
        Ok(())
    }

    pub fn declared(&self) -> &[KeyDeclaration] {
        &self.0[BUILT_IN_KEYS.len()..]
    }

    pub fn key_count(&self) -> usize {
        self.0.len() - BUILT_IN_KEYS.len()
    }

    pub fn name(&self, key: BlackboardKey) -> &str {
        &self.0[key.0].name
    }

    pub fn kind(&self, key: BlackboardKey) -> ValueType {
        self.0[key.0].kind
    }

    pub fn find(&self, name: &str) -> Result<BlackboardKey, BlackboardError> {
        if name.is_empty() {
            return Err(BlackboardError::Unnamed);
        }
        self.0.iter().position(|known| known.name == name).map(BlackboardKey).ok_or_else(|| {
            let known: Vec<String> = self.0.iter().map(|key| format!("`{}`", key.name)).collect();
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
        for item in value.items() {
            match item {
                BlackboardValue::Vector(vector) if !vector.is_finite() => {
                    return Err(BlackboardError::NotFinite(name.to_owned()));
                }
                BlackboardValue::Float(number) if number.is_nan() => {
                    return Err(BlackboardError::NotFinite(name.to_owned()));
                }
                BlackboardValue::Array(_) => return Err(BlackboardError::BadArray(name.to_owned())),
                _ if value.items().len() > MAX_ARRAY_LENGTH => {
                    return Err(BlackboardError::BadArray(name.to_owned()));
                }
                _ => {}
            }
        }
        let value = match value {
            BlackboardValue::Int(number) if self.kind(key) == ValueType::Float => {
                BlackboardValue::Float(number as f64)
            }
            other => other,
        };
        value.kind().map_or(Ok(key), |kind| self.find_of_kind(name, kind)).map(|key| (key, value))
    }
}
