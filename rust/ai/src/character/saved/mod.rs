//! Saving a character and loading it again.

mod format;

use std::sync::Arc;

use glam::{DVec3, Vec3};
use karst_base::{RonText, TextError, Unparsed, write_ron};
use serde::Deserialize;

use self::format::{
    Amount, BodyText, ContactText, FigureText, MindText, Point, RouteText, SensesText, StateText, ValueText,
};
pub use self::format::{NodeName, Time};
use super::actor::Actor;
use super::{Character, Mind, Situation};
use crate::blackboard::{Blackboard, Key, Value};
use crate::senses::{Clue, MAX_CONTACTS, Trail};
use crate::tree::Runner;
use crate::{Annoyance, Attitude, Contact, Event, ObjectId, Perception, Traits, Tree, UprightCapsule, World};

const NEWEST_VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    pub position: Vec3,
    pub forward: Vec3,
    pub velocity: Vec3,
}

/// A character's state, between the character and text.
pub struct SavedState(StateText);

/// A saved mind that has passed every check, so that loading it cannot fail half-way.
pub struct Restored {
    mind: Mind,
    runner: Runner,
    board: Blackboard,
}

#[derive(Deserialize)]
#[serde(rename = "KarstState")]
struct Header<'a> {
    #[serde(borrow)]
    version: Unparsed<'a>,
}

impl From<UprightCapsule> for FigureText {
    fn from(capsule: UprightCapsule) -> Self {
        Self {
            feet: Point(capsule.feet),
            height: Amount(capsule.height.into()),
            radius: Amount(capsule.radius.into()),
        }
    }
}

impl From<&FigureText> for UprightCapsule {
    fn from(text: &FigureText) -> Self {
        Self { feet: text.feet.0, height: text.height.0 as f32, radius: text.radius.0 as f32 }
    }
}

impl Default for SavedState {
    fn default() -> Self {
        Self(StateText {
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
        file.check_version(file.parse::<Header>()?.version, NEWEST_VERSION)?;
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

    pub fn placement(&self) -> Option<Placement> {
        let BodyText { position, forward, velocity } = self.0.body.as_ref()?;
        Some(Placement { position: position.0, forward: forward.0, velocity: velocity.0 })
    }

    pub fn set_placement(&mut self, Placement { position, forward, velocity }: Placement) {
        self.0.body =
            Some(BodyText { position: Point(position), forward: Point(forward), velocity: Point(velocity) });
    }

    /// With the level of annoyance that a script had set.
    pub fn debt(&self) -> Option<(i64, Annoyance)> {
        self.0.debt.map(|(debt, level)| (debt, Annoyance::Normal.raised(level.into())))
    }

    pub fn set_debt(&mut self, debt: i64, level: Annoyance) {
        self.0.debt = Some((debt, level as u8));
    }

    pub fn tree_path(&self) -> Option<&str> {
        self.0.mind.as_ref()?.tree.as_deref()
    }

    /// Whether it was saved from a tree of this shape.
    pub fn ran_tree(&self, tree: &Tree) -> bool {
        self.0.mind.as_ref().is_some_and(|mind| mind.run.fits(tree))
    }

    /// `unthought` is the game time since its last turn. Objects without a name are left out.
    pub fn set_mind(
        &mut self,
        character: &Character,
        tree: Option<String>,
        unthought: f32,
        name: &dyn Fn(ObjectId) -> Option<NodeName>,
    ) {
        let (mind, board) = (character.mind.borrow(), character.board.borrow());
        let entry = |(key, value): (&str, &Value)| {
            let text = match value {
                Value::Unset => return None,
                Value::Bool(value) => ValueText::Bool(*value),
                Value::Int(value) => ValueText::Int(*value),
                Value::Float(value) => ValueText::Float(Time(*value)),
                Value::Text(value) => ValueText::Text(value.clone()),
                Value::Vector(value) => ValueText::Vector(Point(*value)),
                Value::Object(id) => ValueText::Object(name(*id)?),
            };
            Some((key.to_owned(), text))
        };
        self.0.mind = Some(MindText {
            tree,
            clock: Amount(mind.clock + f64::from(unthought)),
            state: mind.state,
            home: mind.home.map(Point),
            post_facing: mind.post_facing.map(Point),
            post: mind.post,
            route: RouteText {
                goal: mind.round.goal,
                heading_for: mind.round.heading_for,
                reversed: mind.round.is_reversed,
                arrived: mind.round.has_arrived,
            },
            catch_ready_at: Time(mind.catch_ready_at),
            grudge: Amount(mind.grudge),
            random: (mind.dice.seed, mind.dice.places.position(), mind.dice.choices.position()),
            blackboard: board.declared_entries().filter_map(entry).collect(),
            last_known_position: board.vector(Key::LAST_KNOWN_POSITION).map(Point),
            predicted_position: board.vector(Key::PREDICTED_POSITION).map(Point),
            run: character.runner.borrow().save(),
        });
    }

    pub fn set_senses(
        &mut self,
        senses: &Perception,
        unthought: f32,
        name: &dyn Fn(ObjectId) -> Option<NodeName>,
    ) {
        let contact = |contact: &Contact| {
            Some(ContactText {
                node: name(contact.id)?,
                is_target: senses.target == Some(contact.id),
                sense: contact.sense,
                sensed_at: Time(contact.sensed_at),
                capsule: contact.capsule.into(),
                velocity: Point(contact.velocity),
                visible: contact.is_visible,
                suspicion: Amount(contact.suspicion.into()),
                alerted: contact.is_alerted,
                provoked: contact.is_provoked,
                free_run: Amount(contact.free_run.into()),
                pardoned_until: Time(contact.pardoned_until),
                conspicuousness: Amount(contact.traits.conspicuousness.into()),
                charisma: Amount(contact.traits.charisma.into()),
                debt: contact.traits.debt,
            })
        };
        self.0.senses = Some(SensesText {
            clock: Amount(senses.clock + f64::from(unthought)),
            contacts: senses.contacts.iter().filter_map(contact).collect(),
            clue: senses.clue.map(|clue| (Point(clue.position), Time(clue.found_at))),
            search: senses.trail.map(|trail| (trail.capsule.into(), Time(trail.until))),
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
        events: &mut Vec<Event>,
    ) {
        let Some(saved) = &self.0.senses else { return };
        let before = (senses.stage, senses.target);
        senses.forget(&mut Vec::new());
        senses.clock = saved.clock.0;
        senses.clue = saved.clue.map(|(position, time)| Clue { position: position.0, found_at: time.0 });
        senses.trail =
            saved.search.as_ref().map(|(capsule, until)| Trail { capsule: capsule.into(), until: until.0 });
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
                traits: Traits {
                    conspicuousness: text.conspicuousness.0 as f32,
                    charisma: text.charisma.0.min(1.0) as f32,
                    debt: text.debt,
                    ..Traits::default()
                },
                is_visible: text.visible,
                suspicion: text.suspicion.0.min(1.0) as f32,
                is_alerted: text.alerted,
                is_provoked: text.provoked,
                free_run: text.free_run.0 as f32,
                pardoned_until: text.pardoned_until.0,
            });
        }
        senses.stage = senses.due_stage();
        events.extend((senses.target != before.1).then_some(Event::TargetChanged(senses.target)));
        events.extend((senses.stage != before.0).then_some(Event::StageChanged(senses.stage)));
    }

    /// Checks the saved mind against a tree. Also returns the keys that this tree no longer has.
    pub fn restore(
        &self,
        tree: &Arc<Tree>,
        find: &dyn Fn(&NodeName, bool) -> Option<ObjectId>,
    ) -> Result<(Restored, Vec<String>), String> {
        let saved = self.0.mind.as_ref().ok_or("the text holds no behaviour tree's state")?;
        let runner = Runner::restored(tree, &saved.run).ok_or("the saved run does not fit its tree")?;
        let (mut board, mut lost) = (Blackboard::new(&tree.schema), Vec::new());
        for (name, text) in &saved.blackboard {
            let value = match text {
                ValueText::Bool(value) => Value::Bool(*value),
                ValueText::Int(value) => Value::Int(*value),
                ValueText::Float(value) => Value::Float(value.0),
                ValueText::Text(value) => Value::Text(value.clone()),
                ValueText::Vector(value) => Value::Vector(value.0),
                ValueText::Object(node) => find(node, false).map_or(Value::Unset, Value::Object),
            };
            lost.extend(board.set_named(name, value).is_err().then(|| name.clone()));
        }
        for (key, point) in [
            (Key::LAST_KNOWN_POSITION, saved.last_known_position),
            (Key::PREDICTED_POSITION, saved.predicted_position),
        ] {
            board.set(key, point.map_or(Value::Unset, |point| Value::Vector(point.0)));
        }
        let mut mind = Mind::new(saved.random.0);
        mind.dice.places.seek(saved.random.1);
        mind.dice.choices.seek(saved.random.2);
        (mind.clock, mind.state, mind.post) = (saved.clock.0, saved.state, saved.post);
        (mind.catch_ready_at, mind.grudge) = (saved.catch_ready_at.0, saved.grudge.0);
        mind.home = saved.home.map(|home| home.0);
        mind.post_facing = saved.post_facing.and_then(|facing| facing.0.with_y(0.0).try_normalize());
        let RouteText { goal, heading_for, reversed, arrived } = saved.route;
        (mind.round.goal, mind.round.heading_for) = (goal, heading_for);
        (mind.round.is_reversed, mind.round.has_arrived) = (reversed, arrived);
        Ok((Restored { mind, runner, board }, lost))
    }
}

impl Character {
    /// After `stop`, and after its senses were loaded. Running actions are entered again.
    pub fn load(
        &self,
        Restored { mut mind, runner, board }: Restored,
        situation: Situation,
        world: &mut impl World,
    ) {
        world.read_post(mind.post, &mut mind.round.stops);
        let mut events = situation.events.borrow_mut();
        events.extend((mind.state != self.state()).then_some(Event::StateChanged(mind.state)));
        drop(events);
        mind.mood = self.mood();
        mind.update_mood(situation.settings, &situation.senses.borrow(), 0.0, situation.events);
        self.board.borrow_mut().take_values(board);
        self.mind.replace(mind);
        self.runner.replace(runner);
        self.runner.borrow().resume(&mut Actor::new(self, situation, world));
    }
}
