//! The RON form of a saved character. Games keep these files, so it may only grow by optional fields.

use std::collections::BTreeMap;

use karst_movement::LinkShape;
use serde::{Deserialize, Serialize};

use crate::saved_values::{SavedAmount, SavedTime, SavedVector};
use crate::states::{BehaviorState, Sense};
use crate::tree::runner::saved::SavedRun;

/// How a node is found again after loading.
#[derive(Clone, Debug, Deserialize, Serialize, PartialEq, Eq)]
#[serde(deny_unknown_fields)]
pub struct NodeName {
    /// This path starts from the character.
    pub relative: String,
    pub absolute: String,
}

#[derive(Deserialize, Serialize)]
#[serde(rename = "KarstState", deny_unknown_fields)]
pub struct CharacterRecord {
    pub version: u32,
    /// Shifts of the origin had moved the world this far, on land that has them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<[f64; 3]>,
    pub body: Option<BodyRecord>,
    pub debt: Option<(i64, u8)>,
    pub mind: Option<BrainRecord>,
    pub senses: Option<SensesRecord>,
}

impl CharacterRecord {
    /// Returns every position. As in a running game, each vector on the blackboard counts as one.
    pub fn positions(&mut self) -> Vec<&mut SavedVector> {
        let mut all: Vec<_> = self.body.iter_mut().map(|body| &mut body.position).collect();
        if let Some(BrainRecord {
            home,
            last_known_position,
            predicted_position,
            blackboard,
            link,
            spot,
            slot_keys,
            search,
            ..
        }) = &mut self.mind
        {
            all.extend([home, last_known_position, predicted_position].into_iter().flatten());
            all.extend(link.iter_mut().flat_map(|link| [&mut link.from, &mut link.to]));
            all.extend(
                blackboard.values_mut().chain(slot_keys.values_mut()).flat_map(ValueRecord::positions),
            );
            all.extend(spot.iter_mut().map(|(point, _)| point));
            all.extend(search.iter_mut().flat_map(|(center, lookouts)| lookouts.iter_mut().chain([center])));
        }
        if let Some(SensesRecord { contacts, clue, search, .. }) = &mut self.senses {
            all.extend(contacts.iter_mut().map(|contact| &mut contact.capsule.feet));
            all.extend(clue.iter_mut().map(|(point, _)| point));
            all.extend(search.iter_mut().map(|(capsule, _)| &mut capsule.feet));
        }
        all
    }
}

#[derive(Deserialize, Serialize)]
#[serde(rename = "body", deny_unknown_fields)]
pub struct BodyRecord {
    pub position: SavedVector,
    pub forward: SavedVector,
    pub velocity: SavedVector,
}

#[derive(Deserialize, Serialize)]
#[serde(rename = "mind", deny_unknown_fields)]
pub struct BrainRecord {
    /// The file of the running tree, if it came from one.
    pub tree: Option<String>,
    pub clock: SavedAmount,
    pub state: BehaviorState,
    pub home: Option<SavedVector>,
    pub post_facing: Option<SavedVector>,
    pub post: Option<usize>,
    pub route: RouteRecord,
    pub catch_ready_at: SavedTime,
    pub grudge: SavedAmount,
    /// The seed, and how far each of its two streams has been drawn.
    pub random: (u64, u64, u64),
    pub blackboard: BTreeMap<String, ValueRecord>,
    pub last_known_position: Option<SavedVector>,
    pub predicted_position: Option<SavedVector>,
    pub run: SavedRun,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub link: Option<LinkRecord>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub state_name: Option<String>,
    /// The reserved spot, and the node with which that ends.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spot: Option<(SavedVector, Option<usize>)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub slot: Option<SlotRecord>,
    /// The keys that the trees of slots have added.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub slot_keys: BTreeMap<String, ValueRecord>,
    /// The centre of its squad's search, and the places from which that has looked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub search: Option<(SavedVector, Vec<SavedVector>)>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename = "slot", deny_unknown_fields)]
pub struct SlotRecord {
    pub node: NodeName,
    pub scope: usize,
    pub post: Option<usize>,
    pub used_since: Option<SavedAmount>,
    pub run: Option<SavedRun>,
}

/// A link that the body is on.
#[derive(Deserialize, Serialize)]
#[serde(rename = "link", deny_unknown_fields)]
pub struct LinkRecord {
    pub from: SavedVector,
    pub to: SavedVector,
    #[serde(with = "LinkShapeRecord")]
    pub shape: LinkShape,
    pub speed: SavedAmount,
    pub elapsed: SavedAmount,
}

#[derive(Deserialize, Serialize)]
#[serde(remote = "LinkShape")]
enum LinkShapeRecord {
    Straight,
    Ladder,
    Drop,
    Jump,
}

#[derive(Deserialize, Serialize)]
#[serde(rename = "route", deny_unknown_fields)]
pub struct RouteRecord {
    pub goal: Option<usize>,
    pub heading_for: usize,
    pub reversed: bool,
    pub arrived: bool,
}

#[derive(Deserialize, Serialize)]
#[serde(rename = "value")]
pub enum ValueRecord {
    Bool(bool),
    Int(i64),
    Float(SavedTime),
    Text(String),
    Vector(SavedVector),
    Object(NodeName),
    /// An item that was not set, or whose node has gone, is `None`.
    Array(Vec<Option<Self>>),
}

impl ValueRecord {
    fn positions(&mut self) -> Vec<&mut SavedVector> {
        match self {
            Self::Vector(point) => vec![point],
            Self::Array(items) => items.iter_mut().flatten().flat_map(Self::positions).collect(),
            _ => Vec::new(),
        }
    }
}

#[derive(Deserialize, Serialize)]
#[serde(rename = "senses", deny_unknown_fields)]
pub struct SensesRecord {
    pub clock: SavedAmount,
    pub contacts: Vec<ContactRecord>,
    /// The clue's position, and the time at which it was found.
    pub clue: Option<(SavedVector, SavedTime)>,
    /// The capsule around which it searches, and the time at which it stops.
    pub search: Option<(CapsuleRecord, SavedTime)>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename = "figure", deny_unknown_fields)]
pub struct CapsuleRecord {
    pub feet: SavedVector,
    pub height: SavedAmount,
    pub radius: SavedAmount,
}

#[derive(Deserialize, Serialize)]
#[serde(rename = "contact", deny_unknown_fields)]
pub struct ContactRecord {
    pub node: NodeName,
    pub is_target: bool,
    pub sense: Sense,
    pub sensed_at: SavedTime,
    #[serde(rename = "figure")]
    pub capsule: CapsuleRecord,
    pub velocity: SavedVector,
    pub visible: bool,
    pub suspicion: SavedAmount,
    pub alerted: bool,
    pub provoked: bool,
    #[serde(rename = "free_run")]
    pub free_run_time: SavedAmount,
    pub pardoned_until: SavedTime,
    pub conspicuousness: SavedAmount,
    pub charisma: SavedAmount,
    pub debt: Option<i64>,
}
