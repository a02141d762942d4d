//! Converts results into the values that scripts and the editor receive.

use std::collections::BTreeMap;

use godot::global::Error;
use godot::prelude::*;
use karst_levels::SeedReport;
use karst_scene::convert::dictionary;
use karst_scene::last_error::Failure;

pub fn error_code<T>(result: Result<T, Error>) -> Error {
    result.err().unwrap_or(Error::OK)
}

/// Returns the configuration warnings for the result of checking a node's settings.
pub fn warnings<T>(result: Result<T, Failure>) -> PackedStringArray {
    result.err().map(|failure| GString::from(&failure.message)).into_iter().collect()
}

fn entries_to_variant<'a, K: ToGodot + 'a, V: ToGodot + 'a>(
    entries: impl Iterator<Item = (&'a K, &'a V)>,
) -> Variant {
    let mut dictionary = VarDictionary::new();
    for (key, value) in entries {
        dictionary.set(&key.to_variant(), &value.to_variant());
    }
    dictionary.to_variant()
}

/// Returns an untyped dictionary, in the order of the map's keys.
pub fn map_to_variant(map: &BTreeMap<impl ToGodot, impl ToGodot>) -> Variant {
    entries_to_variant(map.iter())
}

/// Returns the dictionary that `check_seeds()` documents.
pub fn seed_report(report: SeedReport) -> VarDictionary {
    dictionary([
        ("failures", entries_to_variant(report.failures.iter().map(|(seed, cause)| (seed, cause)))),
        ("sizes", map_to_variant(&report.sizes)),
        ("difficulties", map_to_variant(&report.difficulties)),
    ])
}
