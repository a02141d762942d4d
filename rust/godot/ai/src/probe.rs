//! The running game's side of the editor's debugger tab. It does nothing until that tab is open.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use godot::classes::EngineDebugger;
use godot::prelude::*;
use karst_ai::Value;

use super::crowd::Crowd;
use super::member::{Member, Role};
use super::values::{object_of, to_variant};
use karst_scene::objects::set_ticking;

const CAPTURE: &str = "karst";
const INTERVAL: Duration = Duration::from_millis(100);
const MAX_LISTED: usize = 300;

thread_local!(static PROBE: RefCell<Option<Gd<KarstProbe>>> = const { RefCell::new(None) });

pub fn register_probe() {
    if EngineDebugger::singleton().is_active() {
        let probe = KarstProbe::new_gd();
        EngineDebugger::singleton().register_message_capture(CAPTURE, &probe.callable("hear"));
        PROBE.set(Some(probe));
    }
}

pub fn unregister_probe() {
    if PROBE.take().is_some() && EngineDebugger::singleton().has_capture(CAPTURE) {
        EngineDebugger::singleton().unregister_message_capture(CAPTURE);
    }
}

#[derive(GodotClass)]
#[class(init, internal)]
struct KarstProbe {
    /// A node's id, or zero for the first character.
    chosen: i64,
    filter: String,
    sent_at: Option<Instant>,
}

#[godot_api]
impl KarstProbe {
    /// The editor names a character and a filter, or with a negative id says that the tab is closed.
    #[func(gd_self)]
    fn hear(mut this: Gd<Self>, _message: GString, data: VarArray) -> bool {
        let chosen = data.get(0).and_then(|id| id.try_to().ok()).unwrap_or(-1);
        let filter = data.get(1).map(|text| text.to_string().to_lowercase()).unwrap_or_default();
        let before = std::mem::replace(&mut *this.bind_mut(), Self { chosen, filter, sent_at: None });
        for (_, member) in characters()
            .iter()
            .filter(|(node, _)| before.chosen != chosen && node.instance_id().to_i64() != chosen)
        {
            member.character.stop_tracing();
        }
        set_ticking(&this, "process_frame", "report", chosen >= 0);
        true
    }

    #[func]
    fn report(&mut self) {
        if self.sent_at.is_some_and(|time| time.elapsed() < INTERVAL) {
            return;
        }
        self.sent_at = Some(Instant::now());
        let (all, mut report) = (characters(), VarDictionary::new());
        let id = |node: &Gd<Node>| node.instance_id().to_i64();
        let named = all.iter().map(|(node, member)| (title(node, member), id(node), member));
        let listed = named.filter(|(name, ..)| name.to_lowercase().contains(&self.filter)).take(MAX_LISTED);
        let state = |member: &Member| if member.role.thinks() { member.readout().state.name() } else { "" };
        report.set("characters", &rows(listed.map(|(name, id, member)| (name, state(member).into(), 0, id))));
        if let Some((node, member)) = all.iter().find(|(node, _)| self.chosen == 0 || id(node) == self.chosen)
        {
            report.set("chosen", id(node));
            describe(member, &mut report);
        }
        EngineDebugger::singleton().send_message("karst:report", &varray![&report]);
    }
}

fn characters() -> Vec<(Gd<Node>, Rc<Member>)> {
    let mut all = Vec::new();
    if let Some(crowd) = Crowd::current() {
        crowd.for_each(|member| all.extend(member.owner().map(|node| (node, Rc::clone(member)))));
    }
    all.retain(|(node, member)| member.role != Role::Steering && node.is_inside_tree());
    all
}

fn title(node: &Gd<Node>, member: &Member) -> String {
    let parent = node.get_parent().filter(|_| member.role != Role::Collector);
    parent.map_or(String::new(), |parent| format!("{}/", parent.get_name())) + &node.get_name().to_string()
}

/// Each is a name, a value, a depth and an id.
fn rows(rows: impl Iterator<Item = (String, String, usize, i64)>) -> VarArray {
    rows.map(|(name, value, depth, id)| varray![name.as_str(), value.as_str(), depth as i64, id].to_variant())
        .collect()
}

fn pairs(pairs: impl Iterator<Item = (String, String)>) -> VarArray {
    rows(pairs.map(|(name, value)| (name, value, 0, 0)))
}

fn word(value: impl std::fmt::Debug) -> String {
    format!("{value:?}").to_lowercase()
}

fn shown(value: &Value) -> String {
    match value {
        Value::Unset => "unset".into(),
        Value::Float(number) => format!("{number:.2}"),
        Value::Vector(point) => format!("{:.1}, {:.1}, {:.1}", point.x, point.y, point.z),
        Value::Text(text) => text.chars().take(200).collect(),
        Value::Object(id) => object_of::<Node>(*id)
            .map_or_else(|| to_variant(value).to_string(), |node| node.get_name().to_string()),
        _ => to_variant(value).to_string(),
    }
}

fn describe(member: &Member, report: &mut VarDictionary) {
    if member.role.thinks() {
        let trace = member.character.trace();
        let status = |is_running, last: Option<_>| {
            if is_running { "running".into() } else { last.map(word).unwrap_or_default() }
        };
        report.set(
            "tree",
            &rows(trace.nodes.iter().map(|(name, depth, is_running, last)| {
                (name.clone(), status(*is_running, *last), *depth, 0)
            })),
        );
        report.set(
            "events",
            &pairs(trace.events.iter().map(|&(age, node, ending)| {
                (format!("{age:.1} s ago: {}", trace.nodes[node].0), word(ending))
            })),
        );
        report.set(
            "blackboard",
            &pairs(
                member
                    .character
                    .blackboard()
                    .borrow()
                    .entries()
                    .map(|(name, value)| (name.into(), shown(value))),
            ),
        );
    }
    let (info, senses) = (member.debug_info(), member.senses());
    let senses = senses.borrow();
    let mut lines =
        vec![("stage".to_owned(), format!("{}, {:.0}%", word(senses.stage()), senses.suspicion() * 100.0))];
    lines.extend(senses.contacts().iter().map(|contact| {
        (
            format!("knows {}", shown(&Value::Object(contact.id))),
            format!("{}, {:.1} s ago", word(contact.sense), senses.now() - contact.sensed_at),
        )
    }));
    for verdict in
        info.get("sight").and_then(|list| list.try_to::<VarArray>().ok()).unwrap_or_default().iter_shared()
    {
        let verdict: VarDictionary = verdict.try_to().unwrap_or_default();
        let node = verdict.get("node").and_then(|node| node.try_to::<Gd<Node>>().ok());
        lines.extend(
            node.map(|node| {
                (format!("looks for {}", node.get_name()), verdict.get_or_nil("text").to_string())
            }),
        );
    }
    let timers =
        info.get("timers").and_then(|timers| timers.try_to::<VarDictionary>().ok()).unwrap_or_default();
    lines.extend(timers.iter_shared().map(|(name, left)| {
        (name.to_string(), format!("{:.1} s left", left.try_to::<f64>().unwrap_or(0.0)))
    }));
    report.set("senses", &pairs(lines.into_iter()));
}
