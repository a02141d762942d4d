//! A character's brain. In each turn it fills the blackboard from the senses, runs the tree, and chooses a move.
//!
//! Its parts are in cells, and none is borrowed mutably while a script runs. So a scripted task can read and
//! write the blackboard, and ask the senses.

use std::cell::{Ref, RefCell, RefMut};
use std::rc::Rc;
use std::sync::{Arc, Mutex};

use glam::Vec3;
use karst_movement::{AgentBody, Crowd, MoveFailure, MoveIntent, Mover, NavigationMap};

use crate::blackboard::{Blackboard, BlackboardKey, BlackboardValue};
use crate::brain_host::BrainHost;
use crate::brain_settings::BrainSettings;
use crate::brain_state::{BrainState, RandomStreams};
use crate::claims::HeldSpot;
use crate::collector::rules::{CollectorMemory, CollectorRules};
use crate::environment::BrainEnvironment;
use crate::event::CharacterEvent;
use crate::locomotion::LocomotionOrder;
use crate::states::BehaviorState;
use crate::task_support::context::{TaskContext, ThinkInput};
use crate::tree::definition::BehaviorTree;
use crate::tree::runner::trace::TreeTrace;
use crate::tree::runner::traversal::TreeRunner;

/// A saved brain that has passed every check, so that loading it cannot fail half-way.
pub struct RestoredBrain {
    pub(crate) state: BrainState,
    pub(crate) runner: TreeRunner,
    pub(crate) blackboard: Blackboard,
    pub(crate) collector: CollectorMemory,
    /// The reserved spot and its scope.
    pub(crate) spot: Option<(Vec3, Option<usize>)>,
    /// The centre of its squad's search, and the lookouts.
    pub(crate) search: Option<(Vec3, Vec<Vec3>)>,
}

pub struct Brain {
    pub(crate) state: RefCell<BrainState>,
    pub(crate) runner: RefCell<TreeRunner>,
    blackboard: Rc<RefCell<Blackboard>>,
    collector: Option<RefCell<CollectorRules>>,
}

impl Brain {
    /// Without a collector's rules, `CatchTarget` always fails, and the keys about catching and debt stay unset.
    pub fn new(tree: Arc<BehaviorTree>, seed: u64, collector: Option<CollectorRules>) -> Self {
        Self {
            state: RefCell::new(BrainState::new(seed)),
            blackboard: Rc::new(RefCell::new(Blackboard::new(&tree.schema))),
            runner: RefCell::new(TreeRunner::new(tree)),
            collector: collector.map(RefCell::new),
        }
    }

    pub fn tree(&self) -> Arc<BehaviorTree> {
        Arc::clone(self.runner.borrow().tree())
    }

    pub fn is_in_a_run(&self) -> bool {
        self.runner.borrow().run_state().named_state().is_some()
    }

    pub fn tree_calls_scene(&self) -> bool {
        self.runner.borrow().tree().calls_scene()
    }

    pub fn blackboard(&self) -> &Rc<RefCell<Blackboard>> {
        &self.blackboard
    }

    pub fn collector_rules(&self) -> Option<&RefCell<CollectorRules>> {
        self.collector.as_ref()
    }

    pub fn behavior_state(&self) -> BehaviorState {
        self.state.borrow().behavior
    }

    /// Returns the tree's own name for the state, if it has given one.
    pub fn state_name(&self) -> Option<Arc<str>> {
        self.state.borrow().state_name.clone()
    }

    fn slot_run(&self) -> Option<(Rc<TreeRunner>, usize)> {
        self.state.borrow().claims.slot.as_ref()?.run.clone()
    }

    pub fn home(&self) -> Option<Vec3> {
        self.state.borrow().home
    }

    pub fn set_home(&self, home: Vec3) {
        self.state.borrow_mut().home = Some(home);
    }

    /// Moves what it remembers, after the whole world has moved. Every vector on its blackboard counts as a position.
    pub fn shift_origin(&self, by: Vec3) {
        self.state.borrow_mut().shift_origin(by);
        self.blackboard.borrow_mut().shift_origin(by);
    }

    pub fn branch_names(&self) -> Vec<String> {
        let names =
            |runner: &TreeRunner| runner.run_state().branch_names().map(str::to_owned).collect::<Vec<_>>();
        let mut all = names(&self.runner.borrow());
        all.extend(self.slot_run().iter().flat_map(|(runner, _)| names(runner)));
        all
    }

    /// The first call starts the recording.
    pub fn trace(&self) -> TreeTrace {
        let now = self.state.borrow().clock;
        let mut trace = self.runner.borrow().trace(now);
        if let Some((runner, task)) = self.slot_run() {
            trace.insert_below(task, runner.trace(now));
        }
        trace
    }

    pub fn stop_tracing(&self) {
        self.runner.borrow().recorder.stop();
    }

    pub fn remaining_path(&self) -> Vec<Vec3> {
        self.mover().follower().map(|follower| follower.remaining().to_vec()).unwrap_or_default()
    }

    pub fn mover(&self) -> Ref<'_, Mover> {
        Ref::map(self.state.borrow(), |state| &state.locomotion.mover)
    }

    pub fn mover_mut(&self) -> RefMut<'_, Mover> {
        RefMut::map(self.state.borrow_mut(), |state| &mut state.locomotion.mover)
    }

    /// Returns why its last trip failed, unless one has succeeded since.
    pub fn last_move_failure(&self) -> Option<MoveFailure> {
        self.state.borrow().locomotion.last_failure()
    }

    pub fn destination(&self) -> Option<Vec3> {
        if let LocomotionOrder::GoTo { goal, .. } = self.state.borrow().locomotion.order {
            Some(goal)
        } else {
            None
        }
    }

    /// Lists what is counting down, with the seconds left as of its last turn.
    pub fn timers(&self) -> Vec<(String, f64)> {
        let now = self.state.borrow().clock;
        let mut timers = self.runner.borrow().run_state().timers(now);
        timers.extend(self.collector_rules().and_then(|rules| rules.borrow().timer(now)));
        timers
    }

    /// Call it only before the first turn, or the same numbers would come again.
    pub fn reseed(&self, seed: u64) {
        self.state.borrow_mut().random = RandomStreams::boxed(seed);
    }

    /// Exits every task that runs. It must not be called from within a turn.
    pub fn stop(&self, input: ThinkInput, world: &mut impl BrainEnvironment) {
        let mut host = self.host(input, world);
        self.runner.borrow().stop(&mut host);
        host.0.release_slot();
        self.state.borrow_mut().claims = Default::default();
    }

    /// Call it after [`Self::stop`]. The new tree starts from its root, and keys that both have keep their values.
    pub fn use_tree(&self, tree: Arc<BehaviorTree>) {
        self.blackboard.borrow_mut().adopt(&tree.schema);
        self.state.borrow_mut().slot_memory.joined_trees.clear();
        self.runner.replace(TreeRunner::new(tree));
    }

    /// Call it after [`Self::stop`]. It makes the brain as it was before its first turn.
    pub fn reset(&self, events: &mut Vec<CharacterEvent>) {
        self.runner.replace(TreeRunner::new(self.tree()));
        self.blackboard.borrow_mut().adopt(&self.tree().schema);
        self.blackboard.borrow_mut().clear();
        events.extend(self.state_name().map(|_| CharacterEvent::StateNameChanged));
        if self.state.replace(BrainState::new(0)).behavior != BehaviorState::Patrol {
            events.push(CharacterEvent::StateChanged(BehaviorState::Patrol));
        }
        events.extend(self.collector_rules().and_then(|rules| rules.borrow_mut().reset()));
    }

    /// Call it after [`Self::stop`], and after the senses were loaded. Scripts that were running are entered again.
    pub fn load(&self, restored: RestoredBrain, input: ThinkInput, world: &mut impl BrainEnvironment) {
        let RestoredBrain { mut state, runner, blackboard, collector, spot, search } = restored;
        if let Some(((position, scope), body)) = spot.zip(input.body) {
            state.claims.spot = Some(HeldSpot {
                spot: input.crowd_index.spots.reserve(body, input.squad_name, position),
                scope,
            });
        }
        if let Some(((center, lookouts), squad)) = search.zip(self.blackboard.borrow().squad()) {
            squad.search_around(center, 0.0);
            lookouts.into_iter().rev().for_each(|eye| squad.add_lookout(eye));
        }
        if state.state_name != self.state_name() {
            input.events.borrow_mut().push(CharacterEvent::StateNameChanged);
        }
        world.read_patrol_stops(state.schedule_entry, &mut state.patrol.stops);
        if state.behavior != self.behavior_state() {
            input.events.borrow_mut().push(CharacterEvent::StateChanged(state.behavior));
        }
        if let Some(mut rules) = self.collector_rules().map(RefCell::borrow_mut) {
            rules.set_memory(collector);
            input.events.borrow_mut().extend(rules.update(&input.perception.borrow(), state.clock, 0.0));
        }
        self.blackboard.borrow_mut().take_values(blackboard);
        self.state.replace(state);
        self.runner.replace(runner);
        let mut host = self.host(input, world);
        host.0.renew_slot();
        self.runner.borrow().resume(&mut host);
    }

    /// Runs the tree, `elapsed` seconds after its last turn. Returns the move, and the seconds after which a timer
    /// wants the next turn.
    pub fn think(
        &self,
        input: ThinkInput,
        world: &mut impl BrainEnvironment,
        elapsed: f32,
    ) -> (MoveIntent, f64) {
        self.begin_turn(input, elapsed);
        let events_before_tree = input.events.borrow().len();
        let runner = self.runner.borrow();
        let mut host = self.host(input, world);
        host.0.renew_slot();
        let wake_at = runner.tick(&mut host, elapsed);
        let slot_run = self.slot_run();
        let in_slot = slot_run.as_ref().and_then(|(runner, _)| runner.run_state().named_state());
        let named = runner.run_state().named_state().map(|named| in_slot.unwrap_or_default().below(named));

        let state = &mut *self.state.borrow_mut();
        let target = input.perception.borrow().target;
        let before = state.behavior;
        // Between two runs of the tree the last state holds, but a chase cannot outlast its target.
        let between_runs =
            if target.is_none() && before == BehaviorState::Chase { BehaviorState::Idle } else { before };
        state.behavior = named.map_or(between_runs, |named| named.state.unwrap_or(BehaviorState::Idle));
        if let Some(named) = named.filter(|named| named.name != state.state_name.as_ref()) {
            state.state_name = named.name.cloned();
            let mut events = input.events.borrow_mut();
            let index = events_before_tree.min(events.len());
            events.insert(index, CharacterEvent::StateNameChanged);
        }
        if state.behavior != before {
            // These events go before those of the tree, so that a chase starts before its catch.
            let mut events = input.events.borrow_mut();
            let index = events_before_tree.min(events.len());
            events.splice(index..index, CharacterEvent::of_state_change(before, state.behavior, target));
        }

        let wake_after = wake_at - state.clock;
        let Some(body) = input.body else { return (MoveIntent::default(), wake_after) };
        state.restore_guard_facing(input.settings, body);
        let locomotion = &mut state.locomotion;
        locomotion.mover.approached = locomotion.approached.or(target);
        if world.is_interrupted() {
            return (MoveIntent::default(), wake_after);
        }
        let intent = locomotion.commit_move(world, input.crowd, body, input.settings, input.step);
        input.events.borrow_mut().extend(locomotion.take_events());
        (intent, wake_after)
    }

    /// Goes on with what the last turn decided. Returns `None` when that is done, so that the brain must think.
    pub fn continue_moving(
        &self,
        settings: &BrainSettings,
        body: &AgentBody,
        map: &mut impl NavigationMap,
        crowd: Option<&Mutex<Crowd>>,
        step: f32,
    ) -> Option<MoveIntent> {
        let locomotion = &mut self.state.borrow_mut().locomotion;
        locomotion.forget_route_if_teleported(body, step);
        locomotion
            .repeat_order(map, body, step)
            .then(|| locomotion.commit_move(map, crowd, body, settings, step))
    }

    /// Returns the seconds for which [`Self::continue_moving`] would only repeat `intent`, and may be left out.
    pub fn steady_time(&self, body: &AgentBody, intent: MoveIntent) -> f32 {
        self.state.borrow().locomotion.steady_time(body, intent)
    }

    /// Accounts for the seconds in which [`Self::continue_moving`] was left out.
    pub fn skip(&self, seconds: f32) {
        self.state.borrow_mut().locomotion.skip(seconds);
    }

    pub(crate) fn host<'a, W>(&'a self, input: ThinkInput<'a>, world: &'a mut W) -> BrainHost<'a, W> {
        BrainHost(TaskContext {
            input,
            world,
            blackboard: &self.blackboard,
            state: &self.state,
            collector: self.collector_rules(),
            now: self.state.borrow().clock,
            node: 0,
            node_base: 0,
        })
    }

    /// Advances the clock, and writes the built-in keys. Listeners hear of changed keys in this order.
    fn begin_turn(&self, input: ThinkInput, elapsed: f32) {
        use BlackboardValue::{Bool, Float, Object, Unset, Vector};
        let state = &mut *self.state.borrow_mut();
        let blackboard = &mut *self.blackboard.borrow_mut();
        let perception = input.perception.borrow();
        let target = perception.target();
        state.clock += f64::from(elapsed);
        blackboard.follow_squad();
        if target.is_some()
            && *blackboard.get(BlackboardKey::TARGET) == Unset
            && let Some(squad) = blackboard.squad()
        {
            squad.end_search();
        }
        state.locomotion.begin_turn();
        state.locomotion.mover.settings.avoidance = input.settings.avoidance;
        state.locomotion.mover.settings.flight = input.settings.flight;
        let has_post_changed = state.follow_schedule(input.settings.entry_at(input.hour));
        blackboard.set(BlackboardKey::HAS_LINE_OF_SIGHT, Bool(target.is_some()));
        blackboard.set(BlackboardKey::TARGET_VISIBLE, Bool(target.is_some_and(|target| target.is_visible)));
        blackboard.set(BlackboardKey::TARGET, target.map_or(Unset, |target| Object(target.id)));
        blackboard.set(BlackboardKey::SEARCHING, Bool(perception.search_area.is_some()));
        blackboard.set(BlackboardKey::CLUE_POSITION, perception.clue_position().map_or(Unset, Vector));
        blackboard.set(BlackboardKey::SUSPICION, Float(perception.suspicion().into()));
        blackboard.set(BlackboardKey::POST_CHANGED, Bool(has_post_changed));
        if let Some(mut rules) = self.collector_rules().map(RefCell::borrow_mut) {
            if let Some(event) = rules.update(&perception, state.clock, elapsed) {
                input.events.borrow_mut().push(event);
            }
            rules.write_keys(blackboard, target, state.clock);
        }
        let Some(body) = input.body else { return };
        state.locomotion.forget_route_if_teleported(body, input.step);
        if let Some(target) = target {
            blackboard.set(BlackboardKey::LAST_KNOWN_POSITION, Vector(body.goal_at(&target.capsule)));
        }
        if let Some(capsule) = perception.predicted() {
            blackboard.set(BlackboardKey::PREDICTED_POSITION, Vector(body.goal_at(&capsule)));
        }
        blackboard.set(BlackboardKey::HOME_POSITION, Vector(state.settle_home(body)));
    }
}
