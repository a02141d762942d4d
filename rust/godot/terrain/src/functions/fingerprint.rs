//! Tells whether an object's variables, and the resources in them, are as they were.

use godot::builtin::{AnyArray, AnyDictionary};
use godot::classes::Script;
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;
use karst_base::{SettingError, mix};
use rustc_hash::FxHashSet;

/// An array that holds itself would never end.
const MAX_DEPTH: usize = 32;

#[derive(Default, PartialEq)]
pub struct Fingerprint(u64);

impl Fingerprint {
    pub fn add(&mut self, value: &Variant) {
        self.0 = mix(self.0.rotate_left(32) ^ u64::from(value.hash_u32()));
    }

    /// Adds the code of a script and of those that it extends.
    pub fn add_code(&mut self, script: Option<Gd<Script>>) {
        for script in std::iter::successors(script, |script| script.get_base_script()) {
            self.add(&script.to_variant());
            self.add(&script.get_source_code().to_variant());
        }
    }
}

/// Lists the name of each property whose usage passes a test.
pub fn property_names(object: &Object, is_wanted: impl Fn(PropertyUsageFlags) -> bool) -> Vec<StringName> {
    let name = |property: VarDictionary| {
        let usage = PropertyUsageFlags::from_ord(property.get("usage")?.try_to::<i64>().ok()? as u64);
        is_wanted(usage).then(|| property.get("name")?.try_to_relaxed().ok())?
    };
    object.get_property_list().iter_shared().filter_map(name).collect()
}

/// Goes through values and all that they hold.
#[derive(Default)]
pub struct DeepReader {
    pub fingerprint: Fingerprint,
    /// These are all the resources that it has met.
    pub resources: Vec<Gd<Resource>>,
    visited: FxHashSet<InstanceId>,
}

impl DeepReader {
    pub fn add(&mut self, name: &str, value: &Variant) -> Result<(), SettingError> {
        let too_deep =
            || SettingError(format!("{name} holds itself, or is nested more than {MAX_DEPTH} deep"));
        self.add_within(value, MAX_DEPTH).ok_or_else(too_deep)
    }

    fn add_within(&mut self, value: &Variant, depth: usize) -> Option<()> {
        let parts: Vec<Variant> = match value.get_type() {
            VariantType::ARRAY => value.to::<AnyArray>().iter_shared().collect(),
            VariantType::DICTIONARY => {
                value.to::<AnyDictionary>().iter_shared().flat_map(|(key, value)| [key, value]).collect()
            }
            VariantType::OBJECT => {
                self.fingerprint.add(value);
                self.contents_of(value)
            }
            _ => {
                self.fingerprint.add(value);
                return Some(());
            }
        };
        let depth = depth.checked_sub(1)?;
        self.fingerprint.add(&(parts.len() as i64).to_variant());
        parts.iter().try_for_each(|part| self.add_within(part, depth))
    }

    /// Other objects than resources are shared with the copy, so their contents do not count.
    fn contents_of(&mut self, object: &Variant) -> Vec<Variant> {
        let resource = object.try_to::<Gd<Resource>>().ok();
        let Some(resource) = resource.filter(|resource| self.visited.insert(resource.instance_id())) else {
            return Vec::new();
        };
        self.resources.push(resource.clone());
        let stored = property_names(&resource, |usage| usage.is_set(PropertyUsageFlags::STORAGE));
        stored.iter().map(|name| resource.get(name)).collect()
    }
}

/// Copies a value with all arrays, dictionaries and resources in it. Scripts are not copied.
pub fn deep_copy(value: &Variant) -> Variant {
    const DEEP_DUPLICATE_ALL: i64 = 2;
    if value.try_to::<Gd<Script>>().is_ok() {
        return value.clone();
    }
    let wrapped: VarArray = [value.clone()].into_iter().collect();
    wrapped.to_variant().call("duplicate_deep", vslice![DEEP_DUPLICATE_ALL]).to::<VarArray>().at(0)
}
