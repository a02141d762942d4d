//! Turning a member's events into signals.

use godot::prelude::*;
use karst_ai::{Event, Noise, ObjectId, Sighting};

use super::{Member, Role};
use crate::blackboard::KarstBlackboard;
use crate::collector::DebtCollectorAI;
use crate::crowd::Crowd;
use crate::values::{node_variant, object_of};
use karst_scene::convert::ToEngine;
use karst_scene::objects::emit;

impl Member {
    /// For the next `Event::Emitted`.
    pub fn queue_emission(&self, name: &str, value: Variant) {
        self.emissions.borrow_mut().push_back([StringName::from(name).to_variant(), value]);
    }

    pub fn tell(&self, events: impl IntoIterator<Item = Event>) {
        self.events.borrow_mut().extend(events);
        self.announce();
    }

    /// With nothing borrowed. Stops when a handler frees the node.
    pub fn announce(&self) {
        self.share_readout();
        loop {
            let mut events = self.events.borrow_mut();
            let Some(event) = (!events.is_empty()).then(|| events.remove(0)) else { break };
            drop(events);
            let Some(owner) = self.owner().filter(|_| !self.is_gone()) else { return };
            self.signal(&owner, event);
        }
        if let Some(board) =
            self.blackboard.get().filter(|_| self.character.blackboard().borrow().change_count() > 0)
        {
            KarstBlackboard::announce(board);
        }
    }

    fn signal(&self, owner: &Gd<Node>, event: Event) {
        let node = |id: ObjectId| node_variant(Some(id));
        let collector = || (self.role == Role::Collector).then(|| owner.clone().cast::<DebtCollectorAI>());
        let send = |signal: &str, arguments: &[Variant]| _ = emit(owner, signal, arguments);
        match event {
            // A handler of an earlier signal in this tick has freed them.
            Event::Sensed(id, _)
            | Event::TargetSpotted(id)
            | Event::TargetCaught(id)
            | Event::TargetLetOff(id)
                if object_of::<Object>(id).is_none() => {}
            Event::Sensed(id, sense) => send("sensed", vslice![node(id), sense as i64]),
            Event::Forgotten(id) => send("forgotten", &[node(id)]),
            Event::NoiseHeard(position, source) => {
                send("noise_heard", vslice![position.engine(), node_variant(source)])
            }
            Event::TargetSpotted(id) => send("target_spotted", &[node(id)]),
            Event::TargetLost(id) => send("target_lost", &[node(id)]),
            Event::TargetChanged(id) => send("target_changed", &[node_variant(id)]),
            Event::StageChanged(stage) => send("stage_changed", vslice![stage as i64]),
            Event::ChaseStarted(id) => send("chase_started", &[node_variant(id)]),
            Event::ChaseAbandoned => send("chase_abandoned", &[]),
            Event::TargetLetOff(id) => send("target_let_off", &[node(id)]),
            Event::TargetCaught(id) => {
                let debt = self.character.mood().target_debt.unwrap_or(self.config.borrow().settings.debt);
                send("target_caught", vslice![node(id), debt]);
            }
            Event::StateChanged(state) => {
                collector().inspect(DebtCollectorAI::show_mood);
                send("state_changed", vslice![state as i64]);
            }
            Event::MoodChanged => _ = collector().map(DebtCollectorAI::refresh_annoyance),
            Event::Emitted => {
                let arguments = self.emissions.borrow_mut().pop_front();
                arguments.inspect(|arguments| send("event_emitted", arguments));
            }
            Event::NoiseMade(loudness) => self.make_noise(loudness),
            Event::AlarmRaised { zone, target } => self.raise_alarm(zone, target),
        }
    }

    fn make_noise(&self, loudness: f32) {
        if let Some((crowd, outline)) = Crowd::current().zip(self.outline()) {
            let (world_id, position, source) =
                (outline.fellow.world_id, outline.fellow.position, Some(outline.fellow.id));
            crowd.add_noise(Noise { world_id, position, loudness, source, is_footstep: false });
        }
    }

    fn raise_alarm(&self, zone: ObjectId, target: ObjectId) {
        let contact = self.senses.borrow().contact(target).copied();
        if let Some((crowd, contact)) = Crowd::current().zip(contact) {
            crowd
                .raise_alarm(zone, Sighting { target, capsule: contact.capsule, velocity: contact.velocity });
        }
        if let Some(zone) = object_of::<Object>(zone) {
            emit(&zone, "alarm_raised", vslice![node_variant(Some(target)), self.agent()]);
        }
    }
}
