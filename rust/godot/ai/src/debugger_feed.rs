//! Describes the characters for the editor's debugger tab.

use std::rc::Rc;
use std::time::{Duration, Instant};

use godot::prelude::*;
use karst_ai::BlackboardValue;
use karst_scene::objects::object_of;

use crate::character::Character;
use crate::crowd::Crowd;
use crate::systems::inspection;
use crate::values::to_variant;

const INTERVAL: Duration = Duration::from_millis(100);
const MAX_LISTED: usize = 300;

#[derive(Default)]
pub struct DebuggerFeed {
    /// This is a node's id, or zero for the first character.
    chosen: i64,
    filter: String,
    sent_at: Option<Instant>,
}

impl DebuggerFeed {
    /// Chooses the character to describe, and the text that listed names must contain.
    pub fn choose(&mut self, chosen: i64, filter: String) {
        let before = std::mem::replace(self, Self { chosen, filter, sent_at: None });
        for (_, character) in characters()
            .iter()
            .filter(|(node, _)| before.chosen != chosen && node.instance_id().to_i64() != chosen)
        {
            if let Some(brain) = character.brain() {
                brain.stop_tracing();
            }
        }
    }

    /// Returns `None` if the last report is still fresh.
    pub fn next_report(&mut self) -> Option<VarDictionary> {
        if self.sent_at.is_some_and(|time| time.elapsed() < INTERVAL) {
            return None;
        }
        self.sent_at = Some(Instant::now());
        let all = characters();
        let mut report = VarDictionary::new();
        let id = |node: &Gd<Node>| node.instance_id().to_i64();
        let named = all.iter().map(|(node, character)| (title(node, character), id(node), character));
        let listed = named.filter(|(name, ..)| name.to_lowercase().contains(&self.filter)).take(MAX_LISTED);
        let state = |character: &Character| {
            if character.brain().is_some() { character.state_name().to_string() } else { String::new() }
        };
        report.set("characters", &rows(listed.map(|(name, id, character)| (name, state(character), 0, id))));
        if let Some((node, character)) =
            all.iter().find(|(node, _)| self.chosen == 0 || id(node) == self.chosen)
        {
            report.set("chosen", id(node));
            describe(character, &mut report);
        }
        Some(report)
    }
}

fn characters() -> Vec<(Gd<Node>, Rc<Character>)> {
    let mut all = Vec::new();
    if let Some(crowd) = Crowd::current() {
        crowd.for_each(|character| all.extend(character.owner().map(|node| (node, Rc::clone(character)))));
    }
    all.retain(|(node, character)| character.perception().is_some() && node.is_inside_tree());
    all
}

fn title(node: &Gd<Node>, character: &Character) -> String {
    let parent = node.get_parent().filter(|_| !character.adapter.is_own_agent());
    parent.map_or(String::new(), |parent| format!("{}/", parent.get_name())) + &node.get_name().to_string()
}

/// Each row is a name, a value, a depth and an id.
fn rows(rows: impl Iterator<Item = (String, String, usize, i64)>) -> VarArray {
    rows.map(|(name, value, depth, id)| varray![name.as_str(), value.as_str(), depth as i64, id].to_variant())
        .collect()
}

fn pairs(pairs: impl Iterator<Item = (String, String)>) -> VarArray {
    rows(pairs.map(|(name, value)| (name, value, 0, 0)))
}

fn lowercase_name(value: impl std::fmt::Debug) -> String {
    format!("{value:?}").to_lowercase()
}

fn display_value(value: &BlackboardValue) -> String {
    match value {
        BlackboardValue::Unset => "unset".into(),
        BlackboardValue::Float(number) => format!("{number:.2}"),
        BlackboardValue::Vector(point) => format!("{:.1}, {:.1}, {:.1}", point.x, point.y, point.z),
        BlackboardValue::Text(text) => text.chars().take(200).collect(),
        BlackboardValue::Object(id) => object_of::<Node>(*id)
            .map_or_else(|| to_variant(value).to_string(), |node| node.get_name().to_string()),
        BlackboardValue::Array(items) => {
            let first: Vec<String> = items.iter().take(8).map(display_value).collect();
            format!("{}: {}", items.len(), first.join("; "))
        }
        _ => to_variant(value).to_string(),
    }
}

fn describe(character: &Character, report: &mut VarDictionary) {
    if let Some(brain) = character.brain() {
        let trace = brain.trace();
        let nodes = trace.nodes.iter().map(|node| {
            let status = if node.is_running {
                "running".into()
            } else {
                node.last_result.map(lowercase_name).unwrap_or_default()
            };
            let score = node.score.map_or(String::new(), |score| format!(" ({score:.2})"));
            (node.name.clone() + &score, status, node.depth, 0)
        });
        report.set("tree", &rows(nodes));
        let events = trace.events.iter().map(|event| {
            (
                format!("{:.1} s ago: {}", event.age, trace.nodes[event.node].name),
                lowercase_name(event.result),
            )
        });
        report.set("events", &pairs(events));
        let blackboard = brain.blackboard().borrow();
        let is_shared =
            |name: &str| blackboard.declarations().iter().any(|key| key.name == name && key.is_shared);
        let label = |name: &str| if is_shared(name) { format!("{name} (shared)") } else { name.into() };
        report.set(
            "blackboard",
            &pairs(blackboard.entries().map(|(name, value)| (label(name), display_value(value)))),
        );
    }
    let Some(senses) = character.perception() else { return };
    let info = inspection::debug_info(character);
    let senses = senses.borrow();
    let mut lines = vec![(
        "stage".to_owned(),
        format!("{}, {:.0}%", lowercase_name(senses.stage()), senses.suspicion() * 100.0),
    )];
    for (key, title) in [("movement", "movement"), ("move_failure", "last move failed")] {
        let text = info.get(key).map(|text| text.to_string()).filter(|text| !text.is_empty());
        lines.extend(text.map(|text| (title.to_owned(), text)));
    }
    lines.extend(character.brain().into_iter().flat_map(|brain| claims_and_query(character, brain)));
    lines.extend(senses.contacts().iter().map(|contact| {
        (
            format!("knows {}", display_value(&BlackboardValue::Object(contact.id))),
            format!("{}, {:.1} s ago", lowercase_name(contact.sense), senses.now() - contact.sensed_at),
        )
    }));
    for sight_result in
        info.get("sight").and_then(|list| list.try_to::<VarArray>().ok()).unwrap_or_default().iter_shared()
    {
        let sight_result: VarDictionary = sight_result.try_to().unwrap_or_default();
        let node = sight_result.get("node").and_then(|node| node.try_to::<Gd<Node>>().ok());
        lines.extend(node.map(|node| {
            (format!("looks for {}", node.get_name()), sight_result.get_or_nil("text").to_string())
        }));
    }
    let timers =
        info.get("timers").and_then(|timers| timers.try_to::<VarDictionary>().ok()).unwrap_or_default();
    lines.extend(timers.iter_shared().map(|(name, left)| {
        (name.to_string(), format!("{:.1} s left", left.try_to::<f64>().unwrap_or(0.0)))
    }));
    report.set("senses", &pairs(lines.into_iter()));
}

fn claims_and_query(character: &Character, brain: &karst_ai::Brain) -> Vec<(String, String)> {
    let mut lines: Vec<_> =
        brain.token_names().iter().map(|name| ("token".to_owned(), name.to_string())).collect();
    lines.extend(
        brain.reserved_spot().map(|spot| ("spot".into(), display_value(&BlackboardValue::Vector(spot)))),
    );
    let slot = crate::systems::brain_access::claimed_slot(character).map(Gd::upcast::<Node>);
    lines.extend(slot.and_then(|slot| {
        Some(("slot".into(), format!("{}/{}", slot.get_parent()?.get_name(), slot.get_name())))
    }));
    brain.with_query_report(|candidates, _| {
        let mut counts = std::collections::BTreeMap::<&str, usize>::new();
        candidates.iter().for_each(|candidate| *counts.entry(candidate.note).or_default() += 1);
        let title = |note: &str| {
            if note.is_empty() { "query passed".into() } else { format!("query dropped: {note}") }
        };
        lines.extend(counts.into_iter().map(|(note, count)| (title(note), count.to_string())));
    });
    lines
}
