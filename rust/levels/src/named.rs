//! Maps of named entries in RON files, and the error for an unknown name.

use std::collections::BTreeSet;
use std::fmt;

use karst_base::Unparsed;
use serde::de::{Deserialize, Deserializer, Error, MapAccess, Visitor};

const MAX_LISTED: usize = 30;

/// A RON map that keeps the file's order. A duplicate name is an error, since one of the two entries would be
/// lost.
#[derive(Default)]
pub struct NamedMap<'a>(pub Vec<(String, Unparsed<'a>)>);

impl<'de: 'a, 'a> Deserialize<'de> for NamedMap<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de: 'a, 'a> Visitor<'de> for NamedMap<'a> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a map, such as { \"name\": … }")
    }

    fn visit_map<M: MapAccess<'de>>(mut self, mut map: M) -> Result<Self, M::Error> {
        let mut seen = BTreeSet::new();
        while let Some(name) = map.next_key::<String>()? {
            if !seen.insert(name.clone()) {
                return Err(M::Error::custom(format!("\"{name}\" is there twice")));
            }
            self.0.push((name, map.next_value()?));
        }
        Ok(self)
    }
}

pub fn unknown_name(kind: &str, name: &str, known: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut known: Vec<_> =
        known.into_iter().take(MAX_LISTED + 1).map(|name| name.as_ref().to_owned()).collect();
    if let Some(overflow) = known.get_mut(MAX_LISTED) {
        *overflow = "…".into();
    }
    let known = if known.is_empty() { "none".into() } else { known.join(", ") };
    format!("there is no {kind} \"{name}\"; there are {known}")
}
