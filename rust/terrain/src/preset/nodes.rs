//! The scatters, the grass and the water that a preset brings along.

use std::collections::BTreeMap;

use karst_base::{SettingError, check_range};
use serde::{Deserialize, Serialize};

use crate::layers::{ScriptValue, sources_in};
use crate::masks::{self, Mask};

pub(super) const MAX_NODES: usize = 64;

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, PartialEq)]
pub enum NodeClass {
    #[default]
    KarstScatter,
    KarstGrass,
    KarstLSystem,
    KarstWater,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, PartialEq)]
#[serde(default, deny_unknown_fields)]
pub struct PresetNode {
    pub class: NodeClass,
    pub name: String,
    /// A built-in preset of its class, which is loaded before the properties are set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub preset: Option<String>,
    pub properties: BTreeMap<String, ScriptValue>,
    /// The paths of the resources in each of its arrays, such as `meshes`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, Vec<String>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub masks: Vec<Mask>,
    /// The names of the scatters of this preset that it keeps clear of.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub avoids: Vec<String>,
    /// A scatter's kinds of plant. These have no children of their own.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub children: Vec<PresetNode>,
}

impl PresetNode {
    pub(super) fn check(&self) -> Result<(), SettingError> {
        check_range("the number of children", self.children.len(), 0..=MAX_NODES)?;
        let is_plant = |child: &Self| child.class == NodeClass::KarstLSystem && child.children.is_empty();
        if !self.children.iter().all(is_plant) {
            return Err(SettingError("each child must be a KarstLSystem without children".into()));
        }
        masks::check(&self.masks)
    }

    pub(super) fn sources(&mut self) -> Vec<(&'static str, Option<String>)> {
        let values = self.properties.values().filter_map(|value| match value {
            ScriptValue::File(path) => Some(path),
            _ => None,
        });
        let mut all: Vec<_> =
            values.chain(self.files.values().flatten()).map(|path| ("file", Some(path.clone()))).collect();
        all.extend(self.masks.iter_mut().flat_map(|mask| sources_in(mask)));
        all.extend(self.children.iter_mut().flat_map(Self::sources));
        all
    }
}
