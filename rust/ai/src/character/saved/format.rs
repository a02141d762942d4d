//! The RON form of a saved character. Games keep these files, so it may only grow by optional fields.

use std::collections::BTreeMap;

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::tree::SavedRun;
use crate::{Sense, State};

/// Any number but NaN.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(try_from = "f64", into = "f64")]
pub struct Time(pub f64);

impl TryFrom<f64> for Time {
    type Error = &'static str;

    fn try_from(number: f64) -> Result<Self, Self::Error> {
        if number.is_nan() { Err("a time cannot be NaN") } else { Ok(Self(number)) }
    }
}

impl From<Time> for f64 {
    fn from(time: Time) -> Self {
        time.0
    }
}

/// Not negative, and small enough to count on from.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(try_from = "f64", into = "f64")]
pub struct Amount(pub f64);

impl TryFrom<f64> for Amount {
    type Error = &'static str;

    fn try_from(number: f64) -> Result<Self, Self::Error> {
        if (0.0..=1e12).contains(&number) {
            Ok(Self(number))
        } else {
            Err("this number must be from 0 to 1e12")
        }
    }
}

impl From<Amount> for f64 {
    fn from(amount: Amount) -> Self {
        amount.0
    }
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(try_from = "[f32; 3]", into = "[f32; 3]")]
pub struct Point(pub Vec3);

impl TryFrom<[f32; 3]> for Point {
    type Error = &'static str;

    fn try_from(parts: [f32; 3]) -> Result<Self, Self::Error> {
        Some(Vec3::from(parts)).filter(|point| point.is_finite()).map(Self).ok_or("a vector must be finite")
    }
}

impl From<Point> for [f32; 3] {
    fn from(point: Point) -> Self {
        point.0.into()
    }
}

/// How a node is found again after loading.
#[derive(Clone, Debug, Deserialize, Serialize, PartialEq, Eq)]
#[serde(deny_unknown_fields)]
pub struct NodeName {
    /// From the character.
    pub relative: String,
    pub absolute: String,
}

#[derive(Deserialize, Serialize)]
#[serde(rename = "KarstState", deny_unknown_fields)]
pub struct StateText {
    pub version: u32,
    /// How far shifts of the origin had moved the world, on land that has them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<[f64; 3]>,
    pub body: Option<BodyText>,
    pub debt: Option<(i64, u8)>,
    pub mind: Option<MindText>,
    pub senses: Option<SensesText>,
}

impl StateText {
    /// As in a running game, every vector on the blackboard counts as one.
    pub fn positions(&mut self) -> Vec<&mut Point> {
        let mut all: Vec<_> = self.body.iter_mut().map(|body| &mut body.position).collect();
        if let Some(MindText { home, last_known_position, predicted_position, blackboard, .. }) =
            &mut self.mind
        {
            all.extend([home, last_known_position, predicted_position].into_iter().flatten());
            all.extend(blackboard.values_mut().filter_map(|value| match value {
                ValueText::Vector(point) => Some(point),
                _ => None,
            }));
        }
        if let Some(SensesText { contacts, clue, search, .. }) = &mut self.senses {
            all.extend(contacts.iter_mut().map(|contact| &mut contact.capsule.feet));
            all.extend(clue.iter_mut().map(|(point, _)| point));
            all.extend(search.iter_mut().map(|(capsule, _)| &mut capsule.feet));
        }
        all
    }
}

#[derive(Deserialize, Serialize)]
#[serde(rename = "body", deny_unknown_fields)]
pub struct BodyText {
    pub position: Point,
    pub forward: Point,
    pub velocity: Point,
}

#[derive(Deserialize, Serialize)]
#[serde(rename = "mind", deny_unknown_fields)]
pub struct MindText {
    /// The file of the running tree, if it came from one.
    pub tree: Option<String>,
    pub clock: Amount,
    pub state: State,
    pub home: Option<Point>,
    pub post_facing: Option<Point>,
    pub post: Option<usize>,
    pub route: RouteText,
    pub catch_ready_at: Time,
    pub grudge: Amount,
    /// The seed, and how far each of its two streams has been drawn.
    pub random: (u64, u64, u64),
    pub blackboard: BTreeMap<String, ValueText>,
    pub last_known_position: Option<Point>,
    pub predicted_position: Option<Point>,
    pub run: SavedRun,
}

#[derive(Deserialize, Serialize)]
#[serde(rename = "route", deny_unknown_fields)]
pub struct RouteText {
    pub goal: Option<usize>,
    pub heading_for: usize,
    pub reversed: bool,
    pub arrived: bool,
}

#[derive(Deserialize, Serialize)]
#[serde(rename = "value")]
pub enum ValueText {
    Bool(bool),
    Int(i64),
    Float(Time),
    Text(String),
    Vector(Point),
    Object(NodeName),
}

#[derive(Deserialize, Serialize)]
#[serde(rename = "senses", deny_unknown_fields)]
pub struct SensesText {
    pub clock: Amount,
    pub contacts: Vec<ContactText>,
    /// Where, and when it was found.
    pub clue: Option<(Point, Time)>,
    /// Around whom, and until when.
    pub search: Option<(FigureText, Time)>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename = "figure", deny_unknown_fields)]
pub struct FigureText {
    pub feet: Point,
    pub height: Amount,
    pub radius: Amount,
}

#[derive(Deserialize, Serialize)]
#[serde(rename = "contact", deny_unknown_fields)]
pub struct ContactText {
    pub node: NodeName,
    pub is_target: bool,
    pub sense: Sense,
    pub sensed_at: Time,
    #[serde(rename = "figure")]
    pub capsule: FigureText,
    pub velocity: Point,
    pub visible: bool,
    pub suspicion: Amount,
    pub alerted: bool,
    pub provoked: bool,
    pub free_run: Amount,
    pub pardoned_until: Time,
    pub conspicuousness: Amount,
    pub charisma: Amount,
    pub debt: Option<i64>,
}
