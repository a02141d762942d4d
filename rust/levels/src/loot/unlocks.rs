//! The ids that stay unlocked from run to run.

use std::collections::BTreeSet;

use karst_base::{RonText, TextError, write_ron};
use serde::{Deserialize, Serialize};

/// The ids need not name items, so an item that a game removes for a while stays unlocked.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Unlocks(pub BTreeSet<String>);

#[derive(Deserialize, Serialize)]
#[serde(rename = "Unlocks", deny_unknown_fields)]
struct Saved {
    version: u32,
    ids: BTreeSet<String>,
}

impl Unlocks {
    pub fn save(&self) -> Result<String, String> {
        write_ron(&Saved { version: 1, ids: self.0.clone() }, 2, false).map(|text| format!("Unlocks{text}\n"))
    }

    pub fn load(text: &str) -> Result<Self, TextError> {
        if text.trim().is_empty() {
            return Ok(Self::default());
        }
        RonText::new(text).of_kind("Unlocks", 1)?.parse().map(|Saved { ids, .. }| Self(ids))
    }
}
