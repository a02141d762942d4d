//! A character. In each turn: the blackboard from its senses, then the tree, then an intent.
//!
//! Its parts are in cells, and none but the runner is borrowed while a script runs. So a scripted task
//! can read and write the blackboard and ask the senses.

mod actor;
mod conditions;
mod legs;
mod saved;
mod settings;
mod tasks;

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use glam::Vec3;
use karst_base::Stream;
pub(crate) use saved::Time;
pub use saved::{NodeName, Placement, SavedState};
pub use settings::{CharacterSettings, ScheduleEntry};

use self::actor::Actor;
use self::legs::{Legs, Order};
use crate::blackboard::{Blackboard, Key, Value};
use crate::patrol::Round;
use crate::tree::{Runner, State, Tree};
use crate::{AgentBody, Event, Perception, Roster, World};
use karst_movement::{ARRIVAL_DISTANCE, LocalAvoidance, MoveIntent};

/// Further than this many metres from where its last move should have taken it, it was put there.
const TELEPORT: f32 = 2.0;
/// In seconds. Whoever moves the body may stray, so its velocity is worked out at least this often.
const LONGEST_SKIP: f32 = 0.2;

/// What moves annoyance away from the level that `player_debt` sets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mood {
    pub target_debt: Option<i64>,
    /// Levels, for the escapes that it remembers.
    pub grudge: u32,
}

/// All that a character is given for one tick.
#[derive(Clone, Copy)]
pub struct Situation<'a> {
    pub settings: &'a CharacterSettings,
    /// `None` for one that has no place in the world.
    pub body: Option<&'a AgentBody>,
    pub senses: &'a RefCell<Perception>,
    pub roster: &'a Roster,
    pub events: &'a RefCell<Vec<Event>>,
    /// The time of day.
    pub hour: f32,
    /// The seconds for which the intent will hold. Above zero.
    pub step: f32,
}

/// The random numbers of a character, by purpose.
struct Dice {
    seed: u64,
    places: Stream,
    choices: Stream,
}

impl Dice {
    fn new(seed: u64) -> Box<Self> {
        Box::new(Self {
            seed,
            places: Stream::new(seed, "patrol places"),
            choices: Stream::new(seed, "tree times"),
        })
    }
}

/// Everything that tasks may change.
struct Mind {
    /// Its game time, as of its last turn.
    clock: f64,
    state: State,
    mood: Mood,
    legs: Legs,
    /// Its last position and intended velocity.
    last_move: Option<(Vec3, Vec3)>,
    /// Taken from the first turn.
    home: Option<Vec3>,
    /// How a guard stood before it left its post.
    post_facing: Option<Vec3>,
    /// The entry of the schedule that it follows.
    post: Option<usize>,
    catch_ready_at: f64,
    /// Remembered escapes. A fraction is one that is fading.
    grudge: f64,
    /// The senses' count of escapes, as far as it has been dealt with.
    escapes: u32,
    round: Round,
    urges: Vec<crate::steering::Urge>,
    dice: Box<Dice>,
}

impl Mind {
    fn new(seed: u64) -> Self {
        Self {
            clock: 0.0,
            state: State::default(),
            mood: Mood::default(),
            legs: Legs::default(),
            last_move: None,
            home: None,
            post_facing: None,
            post: None,
            catch_ready_at: 0.0,
            grudge: 0.0,
            escapes: 0,
            round: Round::default(),
            urges: Vec::new(),
            dice: Dice::new(seed),
        }
    }
}

pub struct Character {
    mind: RefCell<Mind>,
    runner: RefCell<Runner>,
    board: Rc<RefCell<Blackboard>>,
}

impl Character {
    pub fn new(tree: Arc<Tree>, seed: u64) -> Self {
        let board = Rc::new(RefCell::new(Blackboard::new(&tree.schema)));
        Self { mind: RefCell::new(Mind::new(seed)), runner: RefCell::new(Runner::new(tree)), board }
    }

    pub fn tree(&self) -> Arc<Tree> {
        Arc::clone(self.runner.borrow().tree())
    }

    /// Whether its tree calls nothing in the scene.
    pub fn tree_is_native(&self) -> bool {
        self.runner.borrow().tree().actions().is_empty()
    }

    /// For steering that runs without a tree.
    pub fn with_random<T>(&self, work: impl FnOnce(&mut Stream) -> T) -> T {
        work(&mut self.mind.borrow_mut().dice.places)
    }

    pub fn blackboard(&self) -> &Rc<RefCell<Blackboard>> {
        &self.board
    }

    pub fn state(&self) -> State {
        self.mind.borrow().state
    }

    pub fn mood(&self) -> Mood {
        self.mind.borrow().mood
    }

    pub fn home(&self) -> Option<Vec3> {
        self.mind.borrow().home
    }

    pub fn set_home(&self, home: Vec3) {
        self.mind.borrow_mut().home = Some(home);
    }

    /// The whole world has moved. Every vector on its blackboard counts as a position.
    pub fn shift(&self, by: Vec3) {
        let Mind { home, last_move, round, legs, .. } = &mut *self.mind.borrow_mut();
        let goal = if let Order::Go { goal, .. } = &mut legs.order { Some(goal) } else { None };
        let stops = round.stops.iter_mut().map(|stop| &mut stop.position);
        let last = last_move.iter_mut().map(|(position, _)| position);
        home.iter_mut().chain(goal).chain(stops).chain(last).for_each(|position| *position += by);
        legs.navigator.reset();
        legs.steerer = crate::steering::Steerer::with_velocity(legs.steerer.velocity);
        self.board.borrow_mut().shift(by);
    }

    pub fn branch_names(&self) -> Vec<String> {
        self.runner.borrow().branch_names().map(str::to_owned).collect()
    }

    /// The first call starts the recording.
    pub fn trace(&self) -> crate::Trace {
        self.runner.borrow().trace(self.mind.borrow().clock)
    }

    pub fn stop_tracing(&self) {
        self.runner.borrow().stop_tracing();
    }

    pub fn remaining_path(&self) -> Vec<Vec3> {
        self.mind.borrow().legs.navigator.remaining_path().to_vec()
    }

    /// Where its legs are taking it.
    pub fn destination(&self) -> Option<Vec3> {
        if let Order::Go { goal, .. } = self.mind.borrow().legs.order { Some(goal) } else { None }
    }

    /// What is counting down, and the seconds left as of its last turn.
    pub fn timers(&self) -> Vec<(String, f64)> {
        let mind = self.mind.borrow();
        let mut timers = self.runner.borrow().timers(mind.clock);
        let cooldown = mind.catch_ready_at - mind.clock;
        timers.extend((cooldown > 0.0).then(|| ("Catch cooldown".to_owned(), cooldown)));
        timers
    }

    /// Before the first turn only, or the same numbers would come again.
    pub fn reseed(&self, seed: u64) {
        self.mind.borrow_mut().dice = Dice::new(seed);
    }

    /// Exits all that runs. Not from within a tick, and likewise for the two below.
    pub fn stop(&self, situation: Situation, world: &mut impl World) {
        self.runner.borrow().stop(&mut Actor::new(self, situation, world));
    }

    /// After `stop`. The new tree starts from its root, and keys that both have keep their values.
    pub fn use_tree(&self, tree: Arc<Tree>) {
        self.board.borrow_mut().adopt(&tree.schema);
        self.runner.replace(Runner::new(tree));
    }

    /// After `stop`. Makes it as it was before its first turn.
    pub fn reset(&self, events: &mut Vec<Event>) {
        self.runner.replace(Runner::new(self.tree()));
        self.board.borrow_mut().clear();
        let before = self.mind.replace(Mind::new(0));
        events.extend((before.state != State::Patrol).then_some(Event::StateChanged(State::Patrol)));
        events.extend((before.mood != Mood::default()).then_some(Event::MoodChanged));
    }

    /// Runs the tree, `elapsed` seconds after its last turn. Returns the intent, and the seconds after
    /// which a timer wants the next turn.
    pub fn think(&self, situation: Situation, world: &mut impl World, elapsed: f32) -> (MoveIntent, f64) {
        self.begin_turn(situation, elapsed);
        let sensed = situation.events.borrow().len();
        let runner = self.runner.borrow();
        let wake_at = runner.tick(&mut Actor::new(self, situation, world), elapsed);

        let mind = &mut *self.mind.borrow_mut();
        let target = situation.senses.borrow().target;
        mind.announce_state(runner.state(), target, &mut situation.events.borrow_mut(), sensed);
        let Some(body) = situation.body else { return (MoveIntent::default(), wake_at - mind.clock) };
        mind.legs.facing = mind.keep_post(situation.settings, body);
        mind.legs.avoidance =
            if situation.settings.avoids_others && mind.legs.is_claimed() && !world.is_interrupted() {
                let quarry = mind.legs.companion.or(target);
                mind.legs.avoidance.updated(
                    world,
                    situation.roster,
                    body,
                    mind.legs.velocity,
                    elapsed.min(0.3),
                    quarry,
                )
            } else {
                LocalAvoidance::default()
            };
        (mind.intent(situation.settings, body, situation.step), wake_at - mind.clock)
    }

    /// Goes on with what the last turn decided. `None` when that is done, so that it must think.
    pub fn carry_on(
        &self,
        settings: &CharacterSettings,
        body: &AgentBody,
        world: &mut impl World,
        step: f32,
    ) -> Option<MoveIntent> {
        let mut mind = self.mind.borrow_mut();
        mind.notice_teleport(body, step);
        mind.legs.carry_on(world, body, step).then(|| mind.intent(settings, body, step))
    }

    /// The seconds for which `carry_on` would only repeat this intent, so that it may be left out.
    pub fn steady_time(&self, body: &AgentBody, intent: MoveIntent) -> f32 {
        let legs = &self.mind.borrow().legs;
        match legs.order {
            _ if intent.turn != 0.0 => 0.0,
            Order::Stand if intent.velocity == Vec3::ZERO => f32::INFINITY,
            Order::Go { goal, speed } => {
                (legs.navigator.straight_distance(body, goal) / speed).clamp(0.0, LONGEST_SKIP)
            }
            _ => 0.0,
        }
    }

    /// Accounts for the seconds in which `carry_on` was left out.
    pub fn skip(&self, seconds: f32) {
        let mind = &mut *self.mind.borrow_mut();
        if let Order::Go { speed, .. } = mind.legs.order {
            mind.legs.navigator.skip(seconds, speed);
            mind.last_move = mind.last_move.map(|(from, velocity)| (from + velocity * seconds, velocity));
        }
    }

    fn begin_turn(&self, situation: Situation, elapsed: f32) {
        let (mind, board) = (&mut *self.mind.borrow_mut(), &mut *self.board.borrow_mut());
        let (senses, settings) = (situation.senses.borrow(), situation.settings);
        mind.clock += f64::from(elapsed);
        mind.legs.begin_turn();
        mind.update_mood(settings, &senses, elapsed, situation.events);
        let (target, post) = (senses.target(), settings.entry_at(situation.hour));
        let post_changed = std::mem::replace(&mut mind.post, post) != post && mind.home.is_some();
        if post_changed {
            (mind.round.goal, mind.post_facing) = (None, None);
        }
        board.set(Key::HAS_LINE_OF_SIGHT, Value::Bool(target.is_some()));
        board.set(Key::TARGET_VISIBLE, Value::Bool(target.is_some_and(|target| target.is_visible)));
        board.set(Key::TARGET, target.map_or(Value::Unset, |target| Value::Object(target.id)));
        board.set(Key::SEARCHING, Value::Bool(senses.trail.is_some()));
        board.set(Key::CLUE_POSITION, senses.clue_position().map_or(Value::Unset, Value::Vector));
        board.set(Key::SUSPICION, Value::Float(senses.suspicion().into()));
        board.set(Key::POST_CHANGED, Value::Bool(post_changed));
        board.set(Key::CATCH_READY, Value::Bool(mind.clock >= mind.catch_ready_at));
        board.set(Key::PLAYER_DEBT, Value::Int(mind.mood.target_debt.unwrap_or(settings.debt)));
        board.set(Key::ANNOYANCE_LEVEL, Value::Int(settings.annoyance as i64));
        let Some(body) = situation.body else { return };
        mind.notice_teleport(body, situation.step);
        if let Some(target) = target {
            board.set(Key::LAST_KNOWN_POSITION, Value::Vector(body.goal_at(&target.capsule)));
        }
        if let Some(capsule) = senses.predicted() {
            board.set(Key::PREDICTED_POSITION, Value::Vector(body.goal_at(&capsule)));
        }
        // A walker may have been placed above the ground, and its home comes down with it.
        let home = mind.home.get_or_insert(body.position());
        if !body.flies && body.offset_to(*home).length() < 0.01 {
            home.y = body.position().y;
        }
        board.set(Key::HOME_POSITION, Value::Vector(*home));
    }
}

impl Mind {
    fn intent(&mut self, settings: &CharacterSettings, body: &AgentBody, step: f32) -> MoveIntent {
        let velocity = self.legs.avoidance.apply(self.legs.velocity);
        self.last_move = Some((body.position(), velocity));
        // Wedged in a crowd, it keeps facing its goal.
        let is_held_up = self.legs.avoidance.is_squeezed()
            || velocity.length_squared() < 0.25 * self.legs.velocity.length_squared();
        let facing = self.legs.facing.or(is_held_up.then_some(self.legs.velocity));
        MoveIntent::new(velocity, facing, body.forward, settings.turn_speed.to_radians() * step)
    }

    fn notice_teleport(&mut self, body: &AgentBody, step: f32) {
        let has_jumped = |(from, velocity): (Vec3, Vec3)| {
            (from + velocity * step).distance_squared(body.position()) > TELEPORT * TELEPORT
        };
        if self.last_move.is_some_and(has_jumped) {
            self.legs.forget_way();
        }
    }

    fn update_mood(
        &mut self,
        settings: &CharacterSettings,
        senses: &Perception,
        elapsed: f32,
        events: &RefCell<Vec<Event>>,
    ) {
        // One who was just caught, and then put elsewhere, did not escape.
        let has_escaped = std::mem::replace(&mut self.escapes, senses.escapes) != senses.escapes
            && senses.escapes > 0
            && self.clock >= self.catch_ready_at;
        if self.grudge > 0.0 || has_escaped {
            let most = 3.0 * f64::from(settings.escapes_per_level);
            let faded = (self.grudge - f64::from(elapsed / settings.escape_memory_time)).max(0.0);
            self.grudge = if has_escaped { faded.ceil() + 1.0 } else { faded }.min(most);
        }
        let grudge = (self.grudge.ceil() as u32).checked_div(settings.escapes_per_level).unwrap_or(0);
        let mood = Mood { target_debt: senses.target().and_then(|target| target.traits.debt), grudge };
        if std::mem::replace(&mut self.mood, mood) != mood {
            events.borrow_mut().push(Event::MoodChanged);
        }
    }

    /// Its events go before those of the tree, so that a chase starts before its catch.
    fn announce_state(
        &mut self,
        named: Option<State>,
        target: Option<crate::ObjectId>,
        events: &mut Vec<Event>,
        place: usize,
    ) {
        let fallback = if target.is_none() && self.state == State::Chase { State::Idle } else { self.state };
        let state = named.unwrap_or(fallback);
        let before = std::mem::replace(&mut self.state, state);
        if before != state {
            let place = place.min(events.len());
            events.splice(place..place, Event::of_change(before, state, target));
        }
    }

    /// Turns a guard who is back from a chase the way it stood before.
    fn keep_post(&mut self, settings: &CharacterSettings, body: &AgentBody) -> Option<Vec3> {
        if self.legs.facing.is_some() || self.legs.order != Order::Stand || self.state != State::Patrol {
            self.post_facing.get_or_insert(body.forward);
            return self.legs.facing;
        }
        let is_home = self.home.is_some_and(|home| body.offset_to(home).length() <= 2.0 * ARRIVAL_DISTANCE);
        if settings.patrol_radius > 0.0 || !is_home || !self.round.stops.is_empty() {
            return None;
        }
        self.post_facing = self.post_facing.filter(|post| post.distance(body.forward) > 2e-3);
        self.post_facing
    }
}
