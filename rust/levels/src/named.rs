//! Things that a file gives names to.

use std::collections::BTreeSet;
use std::fmt;

use karst_base::Unparsed;
use serde::de::{Deserialize, Deserializer, Error, MapAccess, Visitor};

const MOST_LISTED: usize = 30;

/// A RON map in the file's order. A name that is there twice is an error, since one would be lost.
#[derive(Default)]
pub struct Named<'a>(pub Vec<(String, Unparsed<'a>)>);

impl<'de: 'a, 'a> Deserialize<'de> for Named<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de: 'a, 'a> Visitor<'de> for Named<'a> {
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
        known.into_iter().take(MOST_LISTED + 1).map(|name| name.as_ref().to_owned()).collect();
    known.iter_mut().skip(MOST_LISTED).for_each(|last| *last = "…".into());
    let known = if known.is_empty() { "none".into() } else { known.join(", ") };
    format!("there is no {kind} \"{name}\"; there are {known}")
}
