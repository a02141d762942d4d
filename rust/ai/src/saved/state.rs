//! Converts between a character and its saved form.

use std::sync::Arc;

use glam::{DVec3, Vec3};
use karst_base::{RonText, TextError, Unparsed, write_ron};
use karst_movement::{LinkCrossing, LinkCurve, ObjectId, UprightCapsule};
use serde::Deserialize;

use crate::blackboard::{Blackboard, BlackboardKey, BlackboardValue};
use crate::brain::{Brain, RestoredBrain};
use crate::brain_state::BrainState;
use crate::collector::annoyance::Annoyance;
use crate::collector::rules::CollectorMemory;
use crate::event::CharacterEvent;
use crate::saved::format::{
    BodyRecord, BrainRecord, CapsuleRecord, CharacterRecord, ContactRecord, LinkRecord, NodeName,
    RouteRecord, SensesRecord, ValueRecord,
};
use crate::saved_values::{SavedAmount, SavedTime, SavedVector};
use crate::senses::contact::Contact;
use crate::senses::perceivable::StimulusTraits;
use crate::senses::perception::{Clue, MAX_CONTACTS, Perception, SearchArea};
use crate::senses::settings::Attitude;
use crate::tree::definition::BehaviorTree;
use crate::tree::runner::saved::SavedRun;
use crate::tree::runner::traversal::TreeRunner;

use super::format::SlotRecord;
use crate::blackboard::BlackboardSchema;
use crate::slots::HeldSlot;
use crate::squad::{MAX_LOOKOUTS, Squad};
use crate::tree::file::reader::MAX_KEYS;

const NEWEST_VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SavedPlacement {
    pub position: Vec3,
    pub forward: Vec3,
    pub velocity: Vec3,
}

/// A character's state, on its way between the character and text.
pub struct SavedState(CharacterRecord);

#[derive(Deserialize)]
#[serde(rename = "KarstState")]
struct SavedHeader<'a> {
    #[serde(borrow)]
    version: Unparsed<'a>,
}

impl From<UprightCapsule> for CapsuleRecord {
    fn from(capsule: UprightCapsule) -> Self {
        Self {
            feet: SavedVector(capsule.feet),
            height: SavedAmount(capsule.height.into()),
            radius: SavedAmount(capsule.radius.into()),
        }
    }
}

impl From<&CapsuleRecord> for UprightCapsule {
    fn from(text: &CapsuleRecord) -> Self {
        Self { feet: text.feet.0, height: text.height.0 as f32, radius: text.radius.0 as f32 }
    }
}

impl From<LinkCrossing> for LinkRecord {
    /// A script that holds the link is not saved, so the mover takes over from wherever the body is.
    fn from(crossing: LinkCrossing) -> Self {
        Self {
            from: SavedVector(crossing.curve.from),
            to: SavedVector(crossing.curve.to),
            shape: crossing.curve.shape,
            speed: SavedAmount(crossing.speed.into()),
            elapsed: SavedAmount(if crossing.is_held { 0.0 } else { crossing.elapsed.into() }),
        }
    }
}

impl From<&LinkRecord> for LinkCrossing {
    fn from(text: &LinkRecord) -> Self {
        let curve = LinkCurve { from: text.from.0, to: text.to.0, shape: text.shape };
        Self::along(curve, text.speed.0 as f32, text.elapsed.0 as f32)
    }
}

impl Default for SavedState {
    fn default() -> Self {
        Self(CharacterRecord {
            version: NEWEST_VERSION,
            origin: None,
            body: None,
            debt: None,
            mind: None,
            senses: None,
        })
    }
}

impl SavedState {
    pub fn parse(text: &str) -> Result<Self, TextError> {
        let file = RonText::new(text);
        file.check_version(file.parse::<SavedHeader>()?.version, NEWEST_VERSION)?;
        file.parse().map(Self)
    }

    pub fn text(&self) -> Result<String, String> {
        write_ron(&self.0, 3, false)
    }

    /// `origin` is how far shifts have moved the world by now. If the state knows of another, its positions follow.
    pub fn set_origin(&mut self, origin: DVec3) -> Result<(), String> {
        let then = self.0.origin.replace(origin.into()).map_or(origin, DVec3::from);
        for position in self.0.positions() {
            *position = (position.0.as_dvec3() + (origin - then)).as_vec3().to_array().try_into()?;
        }
        Ok(())
    }

    pub fn placement(&self) -> Option<SavedPlacement> {
        let BodyRecord { position, forward, velocity } = self.0.body.as_ref()?;
        Some(SavedPlacement { position: position.0, forward: forward.0, velocity: velocity.0 })
    }

    pub fn set_placement(&mut self, SavedPlacement { position, forward, velocity }: SavedPlacement) {
        self.0.body = Some(BodyRecord {
            position: SavedVector(position),
            forward: SavedVector(forward),
            velocity: SavedVector(velocity),
        });
    }

    /// Returns the debt, and the level of annoyance that a script had set.
    pub fn debt(&self) -> Option<(i64, Annoyance)> {
        self.0.debt.map(|(debt, level)| (debt, Annoyance::Normal.raised(level.into())))
    }

    pub fn set_debt(&mut self, debt: i64, level: Annoyance) {
        self.0.debt = Some((debt, level as u8));
    }

    pub fn tree_path(&self) -> Option<&str> {
        self.0.mind.as_ref()?.tree.as_deref()
    }

    /// Checks whether it was saved from a tree of this shape.
    pub fn ran_tree(&self, tree: &BehaviorTree) -> bool {
        self.0.mind.as_ref().is_some_and(|mind| mind.run.fits(tree))
    }

    /// Objects for which `name` has no answer are left out.
    pub fn set_brain(
        &mut self,
        brain: &Brain,
        tree: Option<String>,
        time_since_think: f32,
        name: &dyn Fn(ObjectId) -> Option<NodeName>,
    ) {
        let state = brain.state.borrow();
        brain.blackboard().borrow_mut().follow_squad();
        let board = brain.blackboard().borrow();
        let collector = brain.collector_rules().map(|rules| rules.borrow().memory()).unwrap_or_default();
        let entry =
            |(key, value): (&str, &BlackboardValue)| Some((key.to_owned(), ValueRecord::of(value, name)?));
        let own_key_count = brain.tree().keys().len();
        let slot = |held: &HeldSlot| {
            Some(SlotRecord {
                node: name(held.id)?,
                scope: held.scope,
                post: held.schedule_entry,
                used_since: held.used_since.map(SavedAmount),
                run: held
                    .run
                    .as_ref()
                    .map(|(runner, _)| SavedRun::capture(runner.run_state()))
                    .or(held.saved_run.clone()),
            })
        };
        let search = board.squad().map(Squad::search).filter(|(_, lookouts)| !lookouts.is_empty());
        self.0.mind = Some(BrainRecord {
            tree,
            clock: SavedAmount(state.clock + f64::from(time_since_think)),
            state: state.behavior,
            home: state.home.map(SavedVector),
            post_facing: state.guard_facing.map(SavedVector),
            post: state.schedule_entry,
            route: RouteRecord {
                goal: state.patrol.goal,
                heading_for: state.patrol.heading_for,
                reversed: state.patrol.is_reversed,
                arrived: state.patrol.has_arrived,
            },
            catch_ready_at: SavedTime(collector.catch_ready_at),
            grudge: SavedAmount(collector.remembered_escapes),
            random: (state.random.seed, state.random.places.position(), state.random.choices.position()),
            blackboard: board.declared_entries().take(own_key_count).filter_map(entry).collect(),
            slot_keys: board.declared_entries().skip(own_key_count).filter_map(entry).collect(),
            state_name: state.state_name.as_deref().map(String::from),
            spot: state.claims.spot.as_ref().map(|held| (SavedVector(held.spot.position.get()), held.scope)),
            slot: state.claims.slot.as_deref().and_then(slot),
            search: search.map(|(center, lookouts)| {
                (SavedVector(center), lookouts.into_iter().map(SavedVector).collect())
            }),
            last_known_position: board.vector(BlackboardKey::LAST_KNOWN_POSITION).map(SavedVector),
            predicted_position: board.vector(BlackboardKey::PREDICTED_POSITION).map(SavedVector),
            run: SavedRun::capture(brain.runner.borrow().run_state()),
            link: state.locomotion.mover.crossing.map(LinkRecord::from),
        });
    }

    pub fn set_senses(
        &mut self,
        senses: &Perception,
        time_since_think: f32,
        name: &dyn Fn(ObjectId) -> Option<NodeName>,
    ) {
        let contact = |contact: &Contact| {
            Some(ContactRecord {
                node: name(contact.id)?,
                is_target: senses.target == Some(contact.id),
                sense: contact.sense,
                sensed_at: SavedTime(contact.sensed_at),
                capsule: contact.capsule.into(),
                velocity: SavedVector(contact.velocity),
                visible: contact.is_visible,
                suspicion: SavedAmount(contact.suspicion.into()),
                alerted: contact.is_alerted,
                provoked: contact.is_provoked,
                free_run_time: SavedAmount(contact.free_run_time.into()),
                pardoned_until: SavedTime(contact.pardoned_until),
                conspicuousness: SavedAmount(contact.traits.conspicuousness.into()),
                charisma: SavedAmount(contact.traits.charisma.into()),
                debt: contact.traits.debt,
            })
        };
        self.0.senses = Some(SensesRecord {
            clock: SavedAmount(senses.clock + f64::from(time_since_think)),
            contacts: senses.contacts.iter().filter_map(contact).collect(),
            clue: senses.clue.map(|clue| (SavedVector(clue.position), SavedTime(clue.found_at))),
            search: senses
                .search_area
                .map(|search_area| (search_area.capsule.into(), SavedTime(search_area.until))),
        });
    }

    pub fn has_senses(&self) -> bool {
        self.0.senses.is_some()
    }

    /// Those who cannot be found any more are forgotten. `find` is told whether it looks for the target.
    pub fn load_senses(
        &self,
        senses: &mut Perception,
        find: &dyn Fn(&NodeName, bool) -> Option<ObjectId>,
        events: &mut Vec<CharacterEvent>,
    ) {
        let Some(saved) = &self.0.senses else { return };
        let stage_before = senses.stage;
        let target_before = senses.target;
        senses.forget(&mut Vec::new());
        senses.clock = saved.clock.0;
        senses.clue = saved.clue.map(|(position, time)| Clue { position: position.0, found_at: time.0 });
        senses.search_area = saved
            .search
            .as_ref()
            .map(|(capsule, until)| SearchArea { capsule: capsule.into(), until: until.0 });
        for text in saved.contacts.iter().take(MAX_CONTACTS) {
            let Some(id) = find(&text.node, text.is_target).filter(|&id| senses.contact(id).is_none()) else {
                continue;
            };
            senses.target = text.is_target.then_some(id).or(senses.target);
            senses.contacts.push(Contact {
                id,
                attitude: if text.alerted { Attitude::Hostile } else { Attitude::Neutral },
                sense: text.sense,
                sensed_at: text.sensed_at.0,
                capsule: (&text.capsule).into(),
                velocity: text.velocity.0,
                traits: StimulusTraits {
                    conspicuousness: text.conspicuousness.0 as f32,
                    charisma: text.charisma.0.min(1.0) as f32,
                    debt: text.debt,
                    ..StimulusTraits::default()
                },
                is_visible: text.visible,
                suspicion: text.suspicion.0.min(1.0) as f32,
                is_alerted: text.alerted,
                is_provoked: text.provoked,
                free_run_time: text.free_run_time.0 as f32,
                pardoned_until: text.pardoned_until.0,
            });
        }
        senses.stage = senses.derived_stage();
        events
            .extend((senses.target != target_before).then_some(CharacterEvent::TargetChanged(senses.target)));
        events.extend((senses.stage != stage_before).then_some(CharacterEvent::StageChanged(senses.stage)));
    }

    /// Checks the saved brain against a tree. Also returns the keys that this tree no longer has.
    pub fn restore_brain(
        &self,
        tree: &Arc<BehaviorTree>,
        find: &dyn Fn(&NodeName, bool) -> Option<ObjectId>,
    ) -> Result<(RestoredBrain, Vec<String>), String> {
        let saved = self.0.mind.as_ref().ok_or("the text holds no behaviour tree's state")?;
        let runner =
            saved.run.restore(tree).map(TreeRunner::from).ok_or("the saved run does not fit its tree")?;
        let mut schema = BlackboardSchema::clone(&tree.schema);
        for (name, text) in saved.slot_keys.iter().take(MAX_KEYS) {
            if let Some(kind) = text.value(find).kind().filter(|_| schema.find(name).is_err()) {
                schema.declare(name, kind).map_err(|cause| cause.to_string())?;
            }
        }
        let mut board = Blackboard::new(&Arc::new(schema));
        // A key that the save lacks was not set, unless the tree has changed since.
        if saved.run.fits(tree) {
            board.unset_all();
        }
        let mut lost = Vec::new();
        for (name, text) in saved.blackboard.iter().chain(&saved.slot_keys) {
            lost.extend(board.set_named(name, text.value(find)).is_err().then(|| name.clone()));
        }
        for (key, point) in [
            (BlackboardKey::LAST_KNOWN_POSITION, saved.last_known_position),
            (BlackboardKey::PREDICTED_POSITION, saved.predicted_position),
        ] {
            board.set(key, point.map_or(BlackboardValue::Unset, |point| BlackboardValue::Vector(point.0)));
        }
        let mut state = BrainState::new(saved.random.0);
        state.random.places.seek(saved.random.1);
        state.random.choices.seek(saved.random.2);
        state.clock = saved.clock.0;
        state.behavior = saved.state;
        state.state_name = saved.state_name.as_deref().map(Arc::from);
        // Claims end with nodes, whose numbers mean nothing in a tree of another shape.
        let is_same_tree = saved.run.fits(tree);
        state.claims.slot = saved.slot.as_ref().filter(|_| is_same_tree).and_then(|slot| {
            Some(Box::new(HeldSlot {
                schedule_entry: slot.post,
                used_since: slot.used_since.map(|time| time.0),
                saved_run: slot.run.clone(),
                ..HeldSlot::new(find(&slot.node, false)?, Vec3::INFINITY, slot.scope)
            }))
        });
        let spot = saved.spot.filter(|_| is_same_tree).map(|(position, scope)| (position.0, scope));
        let search = saved.search.as_ref().map(|(center, lookouts)| {
            (center.0, lookouts.iter().take(MAX_LOOKOUTS).map(|eye| eye.0).collect())
        });
        state.schedule_entry = saved.post;
        state.home = saved.home.map(|home| home.0);
        state.guard_facing = saved.post_facing.and_then(|facing| facing.0.with_y(0.0).try_normalize());
        state.locomotion.mover.crossing = saved.link.as_ref().map(LinkCrossing::from);
        state.patrol.goal = saved.route.goal;
        state.patrol.heading_for = saved.route.heading_for;
        state.patrol.is_reversed = saved.route.reversed;
        state.patrol.has_arrived = saved.route.arrived;
        let collector =
            CollectorMemory { catch_ready_at: saved.catch_ready_at.0, remembered_escapes: saved.grudge.0 };
        Ok((RestoredBrain { state, runner, blackboard: board, collector, spot, search }, lost))
    }
}
