//! What scripts can ask of a member: its state, what it knows, and why.

use godot::prelude::*;
use karst_ai::{Band, Contact, Event, Presence, State, Verdict};

use super::readout::STAGES;
use super::{Member, Readout};
use crate::crowd::{Crowd, peer_id};
use crate::values::{id_of, node_variant, object_of};
use crate::world::EngineWorld;
use karst_scene::convert::{ToEngine, ToGlam};

/// How many of those who are not seen the debug information explains.
const MAX_EXPLAINED: usize = 8;

impl Member {
    /// The readout as values that any peer can decode. The target is a path from the node.
    pub fn sync_state(&self) -> VarArray {
        let readout = self.readout();
        let ends = self.owner().zip(readout.target.and_then(object_of::<Node>));
        let ends = ends.filter(|(owner, target)| owner.is_inside_tree() && target.is_inside_tree());
        let target = ends.map(|(owner, target)| owner.get_path_to(&target)).unwrap_or_default();
        let velocity = readout.desired_velocity.engine();
        varray![
            readout.state as i64,
            readout.stage as i64,
            &target,
            readout.suspicion,
            readout.speed,
            velocity
        ]
    }

    /// Returns whether it was taken: the authority takes none, and nobody a malformed one.
    pub fn follow_remote(&self, values: &VarArray) -> bool {
        let is_puppet = |owner: &Gd<Node>| {
            let own_id = owner.get_multiplayer().and_then(|multiplayer| peer_id(&multiplayer));
            !owner.is_inside_tree() || own_id.is_some_and(|id| id != owner.get_multiplayer_authority())
        };
        let Some(owner) = self.owner().filter(is_puppet) else {
            return false;
        };
        let index = |at: usize| usize::try_from(values.get(at)?.try_to::<i64>().ok()?).ok();
        let number = |at: usize| values.get(at)?.try_to::<f32>().ok().filter(|number| number.is_finite());
        let decode = || {
            let path = values
                .get(2)?
                .try_to::<NodePath>()
                .ok()
                .filter(|path| !path.is_empty() && owner.is_inside_tree());
            Some(Readout {
                state: *State::ALL.get(index(0)?)?,
                stage: *STAGES.get(index(1)?)?,
                target: path.and_then(|path| owner.try_get_node_as::<Node3D>(&path)).as_ref().map(id_of),
                suspicion: number(3)?,
                speed: number(4)?,
                desired_velocity: values
                    .get(5)?
                    .try_to::<Vector3>()
                    .ok()
                    .filter(|velocity| velocity.is_finite())?
                    .glam(),
            })
        };
        let (before, Some(now)) = (self.readout(), decode()) else { return false };
        self.remote.set(Some(now));
        let sensed = [
            (before.target != now.target).then_some(Event::TargetChanged(now.target)),
            (before.stage != now.stage).then_some(Event::StageChanged(now.stage)),
        ];
        let sensed = sensed.into_iter().flatten().filter(|_| self.role.looks());
        self.tell(sensed.chain(Event::of_change(before.state, now.state, now.target)));
        true
    }

    pub fn known_nodes(&self, only_visible: bool) -> Array<Gd<Node3D>> {
        let senses = self.senses.borrow();
        let known = senses.contacts().iter().filter(|contact| contact.is_visible || !only_visible);
        known.filter_map(|contact| object_of(contact.id)).collect()
    }

    pub fn memory_of(&self, node: &Gd<Node3D>) -> VarDictionary {
        let senses = self.senses.borrow();
        let describe = |contact: &Contact| {
            vdict! {
                "sense" => contact.sense as i64,
                "age" => senses.now() - contact.sensed_at,
                "position" => contact.capsule.feet.engine(),
                "velocity" => contact.velocity.engine(),
                "predicted_position" => contact.predicted(senses.now()).feet.engine(),
                "visible" => contact.is_visible,
                "suspicion" => contact.suspicion,
                "attitude" => contact.attitude as i64,
            }
        };
        senses.contact(id_of(node)).map(describe).unwrap_or_default()
    }

    fn presence_of(crowd: &Crowd, node: &Gd<Node3D>) -> Option<Presence> {
        crowd.roster().get(id_of(node)).copied().or_else(|| crowd.measure(node))
    }

    pub fn attitude_to(&self, node: &Gd<Node3D>) -> karst_ai::Attitude {
        let Some(crowd) = Crowd::current() else { return Default::default() };
        let senses = self.senses.borrow();
        let attitude =
            |other: Presence| senses.attitude_to(&other, senses.contact(other.id), &crowd.roster());
        Self::presence_of(&crowd, node).map(attitude).unwrap_or_default()
    }

    pub fn explain_sight(&self, node: &Gd<Node3D>) -> VarDictionary {
        let explained =
            Crowd::current().and_then(|crowd| self.explain(&crowd, &Self::presence_of(&crowd, node)?));
        explained.unwrap_or_default()
    }

    fn explain(&self, crowd: &Crowd, other: &Presence) -> Option<VarDictionary> {
        let config = self.config.borrow();
        let verdict = self.with_body(|frame, body| {
            let mut world = EngineWorld {
                member: self,
                config: &config,
                frame: Some(frame),
                crowd: Some(crowd),
                rays: 0,
            };
            self.senses.borrow().explain(body, other, &crowd.roster(), &mut world)
        })?;
        let (mut occluder, mut point) = (Variant::nil(), other.capsule.chest());
        let (reason, text) = match verdict {
            _ if self.sight_log.take_miss() => ("pending", "not looked at yet".to_owned()),
            Verdict::Seen => ("seen", "seen".to_owned()),
            Verdict::TooFar { distance, range } => {
                ("range", format!("too far: {distance:.1} m of {range:.1} m"))
            }
            Verdict::OutsideField { angle, limit } => {
                ("angle", format!("out of view: {angle:.0}° of {limit:.0}°"))
            }
            Verdict::Disguised => ("disguise", "disguised".to_owned()),
            Verdict::Ignored => ("attitude", "not hostile".to_owned()),
            Verdict::Hidden { by, at } => {
                let named = object_of::<Node>(by).and_then(|node| {
                    if karst_scene::children::is_generated(&node) { node.get_parent() } else { Some(node) }
                });
                (occluder, point) = (named.to_variant(), at);
                (
                    "occluder",
                    format!("hidden by {}", named.map_or("a collider".into(), |node| node.get_name())),
                )
            }
        };
        Some(vdict! {
            "node" => &node_variant(Some(other.id)),
            "reason" => reason,
            "text" => text.as_str(),
            "occluder" => &occluder,
            "point" => point.engine(),
        })
    }

    pub fn debug_info(&self) -> VarDictionary {
        let (mut info, mut timers) = (VarDictionary::new(), Vec::new());
        self.with_body(|_, body| info.set("feet", body.capsule.feet.engine()));
        if self.role.thinks() {
            timers = self.character.timers();
            info.set("state", self.readout().state.name());
            info.set("branch", &self.active_branch());
            info.set("path", &self.current_path());
            info.set(
                "destination",
                &self.character.destination().map_or(Variant::nil(), |goal| goal.engine().to_variant()),
            );
        }
        if self.role.looks() {
            timers.extend(self.senses.borrow().timers());
            self.describe_senses(&mut info);
        }
        let left = |(name, left): (String, f64)| {
            (name.to_variant(), (left - f64::from(self.pulse.unthought.get())).max(0.0).to_variant())
        };
        let mut listed = VarDictionary::new();
        timers.into_iter().map(left).for_each(|(name, left)| listed.set(&name, &left));
        info.set("timers", &listed);
        info
    }

    fn describe_senses(&self, info: &mut VarDictionary) {
        let Some((crowd, body)) = Crowd::current().zip(self.with_body(|_, body| *body)) else { return };
        let (senses, roster) = (self.senses.borrow(), crowd.roster());
        let is_tracking = senses.target().is_some_and(|target| target.is_visible);
        let (spot, lose) = senses.settings.sight;
        info.set("eye", body.eye.engine());
        info.set("gaze", body.gaze.engine());
        info.set("field_of_view", senses.settings.field_of_view);
        info.set("sight_radius", if is_tracking { lose.max(spot) } else { spot });
        info.set("stage", senses.stage() as i64);
        info.set("suspicion", senses.suspicion());
        let mut others: Vec<&Presence> =
            roster.members(Band::Everyone).filter(|other| other.id != body.id).collect();
        others.retain(|other| senses.settings.bands().any(|band| roster.is_in(band, other.id)));
        others
            .sort_by(|a, b| a.capsule.feet.distance(body.eye).total_cmp(&b.capsule.feet.distance(body.eye)));
        let explained = others.iter().take(MAX_EXPLAINED).filter_map(|other| self.explain(&crowd, other));
        info.set("sight", &explained.map(|verdict| verdict.to_variant()).collect::<VarArray>());
    }

    pub fn active_branch(&self) -> PackedStringArray {
        self.character.branch_names().iter().map(GString::from).collect()
    }

    pub fn current_path(&self) -> PackedVector3Array {
        self.character.remaining_path().iter().map(|point| point.engine()).collect()
    }
}
