//! Tells scripts and the debug view what a character knows, and why.

use godot::prelude::*;
use karst_ai::{Attitude, IndexFilter, Perceivable, Perception, SightResult};
use karst_scene::children::is_generated;
use karst_scene::convert::ToEngine;
use karst_scene::objects::{id_of, object_of};

use crate::character::Character;
use crate::crowd::Crowd;
use crate::systems::brain_access;
use crate::systems::environment::EngineEnvironment;
use crate::values::node_variant;

/// The debug information explains the sight of at most this many others.
const MAX_EXPLAINED: usize = 8;

pub fn known_nodes(character: &Character, only_visible: bool) -> Array<Gd<Node3D>> {
    let Some(senses) = &character.parts.senses else { return Array::new() };
    let perception = senses.perception.borrow();
    let known = perception.contacts().iter().filter(|contact| contact.is_visible || !only_visible);
    known.filter_map(|contact| object_of(contact.id)).collect()
}

pub fn memory_of(character: &Character, node: &Gd<Node3D>) -> Option<VarDictionary> {
    let perception = character.parts.senses.as_ref()?.perception.borrow();
    let contact = perception.contact(id_of(node))?;
    Some(vdict! {
        "sense" => contact.sense as i64,
        "age" => perception.now() - contact.sensed_at,
        "position" => contact.capsule.feet.engine(),
        "velocity" => contact.velocity.engine(),
        "predicted_position" => contact.predicted(perception.now()).feet.engine(),
        "visible" => contact.is_visible,
        "suspicion" => contact.suspicion,
        "attitude" => contact.attitude as i64,
    })
}

fn perceivable_of(crowd: &Crowd, node: &Gd<Node3D>) -> Option<Perceivable> {
    crowd.index().get(id_of(node)).copied().or_else(|| crowd.measure(node))
}

pub fn attitude_to(character: &Character, node: &Gd<Node3D>) -> Option<Attitude> {
    let crowd = Crowd::current()?;
    let perception = character.parts.senses.as_ref()?.perception.borrow();
    let other = perceivable_of(&crowd, node)?;
    Some(perception.attitude_to(&other, perception.contact(other.id), &crowd.index()))
}

pub fn explain_sight(character: &Character, node: &Gd<Node3D>) -> Option<VarDictionary> {
    let crowd = Crowd::current()?;
    explain(character, &crowd, &perceivable_of(&crowd, node)?)
}

fn explain(character: &Character, crowd: &Crowd, other: &Perceivable) -> Option<VarDictionary> {
    let senses = character.parts.senses.as_ref()?;
    let result = character.with_body(|body_node, body| {
        let mut environment = EngineEnvironment::new(character, crowd, Some(body_node));
        senses.perception.borrow().explain(body, other, &crowd.index(), &mut environment)
    })?;
    let mut occluder = None;
    let mut point = other.capsule.chest();
    let (reason, text) = match result {
        _ if senses.sight_cache.take_miss() => ("pending", "not looked at yet".to_owned()),
        SightResult::Seen => ("seen", "seen".to_owned()),
        SightResult::TooFar { distance, range } => {
            ("range", format!("too far: {distance:.1} m of {range:.1} m"))
        }
        SightResult::OutsideField { angle, limit } => {
            ("angle", format!("out of view: {angle:.0}° of {limit:.0}°"))
        }
        SightResult::Disguised => ("disguise", "disguised".to_owned()),
        SightResult::Ignored => ("attitude", "not hostile".to_owned()),
        SightResult::Hidden { by, at } => {
            // A designer knows a terrain by its node, and not by the collider that it has generated.
            occluder = object_of::<Node>(by)
                .and_then(|node| if is_generated(&node) { node.get_parent() } else { Some(node) });
            point = at;
            let name = occluder.as_ref().map_or("a collider".into(), |node| node.get_name());
            ("occluder", format!("hidden by {name}"))
        }
    };
    Some(vdict! {
        "node" => &node_variant(Some(other.id)),
        "reason" => reason,
        "text" => text.as_str(),
        "occluder" => &occluder.to_variant(),
        "point" => point.engine(),
    })
}

pub fn debug_info(character: &Character) -> VarDictionary {
    let mut info = VarDictionary::new();
    let mut timers = Vec::new();
    character.with_body(|_, body| info.set("feet", body.capsule.feet.engine()));
    if let Some(brain) = character.brain() {
        timers = brain.timers();
        info.set("state", &GString::from(&character.state_name()));
        if let Some(query) = brain.with_query_report(super::queries::describe) {
            info.set("query", &query);
        }
        info.set("spot", brain.reserved_spot().map_or(Vector3::INF, ToEngine::engine));
        info.set("slot", &brain_access::claimed_slot(character).to_variant());
        info.set(
            "tokens",
            &brain.token_names().iter().map(|name| GString::from(&**name)).collect::<PackedStringArray>(),
        );
        info.set("branch", &brain_access::active_branch(character));
        info.set("path", &brain_access::current_path(character));
        info.set("movement", brain.mover().activity());
        info.set("move_failure", brain.last_move_failure().map_or("", |failure| failure.message()));
        info.set(
            "destination",
            &brain.destination().map_or(Variant::nil(), |goal| goal.engine().to_variant()),
        );
    }
    if let Some(senses) = &character.parts.senses {
        let perception = senses.perception.borrow();
        timers.extend(perception.timers());
        describe_senses(character, &perception, &mut info);
    }
    let mut times_left = VarDictionary::new();
    for (name, at_last_turn) in timers {
        times_left
            .set(name.as_str(), (at_last_turn - f64::from(character.timer.time_since_think())).max(0.0));
    }
    info.set("timers", &times_left);
    info
}

fn describe_senses(character: &Character, perception: &Perception, info: &mut VarDictionary) {
    let Some((crowd, body)) = Crowd::current().zip(character.with_body(|_, body| *body)) else { return };
    let index = crowd.index();
    let is_tracking = perception.target().is_some_and(|target| target.is_visible);
    info.set("eye", body.eye.engine());
    info.set("gaze", body.gaze.engine());
    info.set("field_of_view", perception.settings.field_of_view);
    info.set("sight_radius", perception.settings.sight.radius(is_tracking));
    info.set("stage", perception.stage() as i64);
    info.set("suspicion", perception.suspicion());
    let mut others: Vec<&Perceivable> =
        index.matching(IndexFilter::Everyone).filter(|other| other.id != body.id).collect();
    others.retain(|other| perception.settings.filters().any(|filter| index.is_in(filter, other.id)));
    others.sort_by(|a, b| a.capsule.feet.distance(body.eye).total_cmp(&b.capsule.feet.distance(body.eye)));
    let explained = others.iter().take(MAX_EXPLAINED).filter_map(|other| explain(character, &crowd, other));
    info.set("sight", &explained.map(|explanation| explanation.to_variant()).collect::<VarArray>());
}
