//! A character's memory: named values, each of a fixed type.

mod schema;
mod sharing;
mod value;

use std::sync::Arc;

use glam::Vec3;

pub(crate) use self::schema::{BUILT_IN_KEYS, BlackboardSchema};
pub use self::schema::{BlackboardError, BlackboardKey, KeyDeclaration};
pub use self::value::{BlackboardValue, MAX_ARRAY_LENGTH, ValueType};
use crate::squad::Membership;

pub struct Blackboard {
    schema: Arc<BlackboardSchema>,
    values: Vec<BlackboardValue>,
    /// The keys that have a new value since they were last taken. They are tracked only once someone listens.
    changes: Option<Vec<BlackboardKey>>,
    membership: Option<Membership>,
    /// These shared keys were set before it joined a squad, which gets their values then.
    unshared: Vec<BlackboardKey>,
}

impl Blackboard {
    pub(crate) fn new(schema: &Arc<BlackboardSchema>) -> Self {
        Self {
            schema: Arc::clone(schema),
            values: schema.0.iter().map(|key| key.starting_value.clone()).collect(),
            changes: None,
            membership: None,
            unshared: Vec::new(),
        }
    }

    pub fn of_tree(tree: &crate::BehaviorTree) -> Self {
        Self::new(&tree.schema)
    }

    pub(crate) fn schema(&self) -> &BlackboardSchema {
        &self.schema
    }

    /// Changes to another schema. Keys of the same name and type keep their values.
    pub(crate) fn adopt(&mut self, schema: &Arc<BlackboardSchema>) {
        let before = std::mem::replace(self, Self::new(schema));
        self.changes = before.changes.map(|_| Vec::new());
        self.membership = before.membership;
        self.membership.iter_mut().for_each(Membership::forget_revision);
        for (index, (declared, value)) in before.schema.0.iter().zip(before.values).enumerate() {
            if let Ok(key) = schema.find_of_kind(&declared.name, declared.kind)
                && value != BlackboardValue::Unset
            {
                self.values[key.0] = value;
                self.unshared.extend(before.unshared.contains(&BlackboardKey(index)).then_some(key));
            }
        }
    }

    /// Changes to a schema that begins with the keys of this one.
    pub(crate) fn extend(&mut self, schema: &Arc<BlackboardSchema>) {
        self.values.extend(schema.0[self.values.len()..].iter().map(|key| key.starting_value.clone()));
        self.schema = Arc::clone(schema);
        self.membership.iter_mut().for_each(Membership::forget_revision);
    }

    /// Becomes `other`, but keeps its listeners and its squad.
    pub(crate) fn take_values(&mut self, other: Self) {
        self.adopt(&other.schema);
        (0..).zip(other.values).for_each(|(index, value)| self.set(BlackboardKey(index), value));
    }

    pub(crate) fn unset_all(&mut self) {
        self.values.fill(BlackboardValue::Unset);
    }

    /// Goes back to the starting values. The squad keeps its own.
    pub(crate) fn clear(&mut self) {
        for index in 0..self.values.len() {
            self.set_locally(BlackboardKey(index), self.schema.0[index].starting_value.clone());
        }
        self.unshared.clear();
        self.membership.iter_mut().for_each(Membership::forget_revision);
    }

    pub(crate) fn shift_origin(&mut self, by: Vec3) {
        for key in (0..self.values.len()).map(BlackboardKey) {
            let mut value = self.get(key).clone();
            value.shift_origin(by);
            self.set_locally(key, value);
        }
        if let Some(membership) = &mut self.membership {
            membership.shift_origin(by);
        }
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, &BlackboardValue)> {
        self.schema.0.iter().map(|key| key.name.as_str()).zip(&self.values)
    }

    pub fn declarations(&self) -> &[KeyDeclaration] {
        self.schema.declared()
    }

    pub(crate) fn declared_entries(&self) -> impl Iterator<Item = (&str, &BlackboardValue)> {
        self.entries().skip(BUILT_IN_KEYS.len())
    }

    /// Replaces the tree's starting value, unless the key has been given another value since.
    pub fn override_start(&mut self, name: &str, value: BlackboardValue) -> Result<(), BlackboardError> {
        let (key, value) = self.schema.fit(name, value)?;
        if self.values[key.0] == self.schema.0[key.0].starting_value && !self.unshared.contains(&key) {
            self.set_locally(key, value);
            self.membership.iter_mut().for_each(Membership::forget_revision);
        }
        Ok(())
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
        let (key, value) = self.schema.fit(&self.schema.0[key.0].name, value)?;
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
        Some((&self.schema.0[key.0].name, &self.values[key.0]))
    }

    pub fn get(&self, key: BlackboardKey) -> &BlackboardValue {
        &self.values[key.0]
    }

    pub(crate) fn vector(&self, key: BlackboardKey) -> Option<Vec3> {
        if let BlackboardValue::Vector(vector) = *self.get(key) { Some(vector) } else { None }
    }

    #[inline]
    pub(crate) fn set(&mut self, key: BlackboardKey, value: BlackboardValue) {
        if key.0 >= BUILT_IN_KEYS.len() && self.schema.0[key.0].is_shared {
            self.share(key, &value);
        }
        self.set_locally(key, value);
    }

    #[inline]
    fn set_locally(&mut self, key: BlackboardKey, value: BlackboardValue) {
        if let Some(changes) = &mut self.changes
            && self.values[key.0] != value
            && !changes.contains(&key)
        {
            changes.push(key);
        }
        self.values[key.0] = value;
    }
}
