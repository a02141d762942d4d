//! Walks a character to the slot that it holds, and runs the slot's tree there.

use std::rc::Rc;
use std::sync::Arc;

use karst_movement::{AgentBody, OFF_MAP_REACH, TravelStatus};

use super::{SLOT_NODE_BASE, Slot};
use crate::brain_host::BrainHost;
use crate::environment::BrainEnvironment;
use crate::locomotion::LocomotionOrder;
use crate::states::TaskStatus;
use crate::task_support::context::TaskContext;
use crate::task_support::task::TaskMemory;
use crate::task_support::travel::{Pace, go_to_point};
use crate::tree::definition::BehaviorTree;
use crate::tree::runner::traversal::TreeRunner;

/// A use begins once the body faces the slot's way within this many radians.
const FACING_TOLERANCE: f32 = 0.15;

impl<W: BrainEnvironment> TaskContext<'_, W> {
    /// Without `seconds`, the use lasts as long as the slot says, or as its tree runs.
    pub fn use_slot(
        &mut self,
        pace: Pace,
        seconds: Option<f32>,
        memory: &mut TaskMemory,
        elapsed: f32,
    ) -> TaskStatus {
        let held = self
            .state
            .borrow()
            .claims
            .slot
            .as_ref()
            .filter(|held| !held.is_lost)
            .map(|held| (held.id, held.used_since));
        let (Some((id, used_since)), Some(body)) = (held, self.input.body) else { return TaskStatus::Failed };
        let Some(slot) = self.world.slot(id) else { return TaskStatus::Failed };
        if let Some(held) = &mut self.state.borrow_mut().claims.slot {
            held.position = slot.position;
        }
        if used_since.is_none() {
            match self.approach_slot(body, &slot, pace, memory) {
                TaskStatus::Succeeded => {}
                status => return status,
            }
        }
        let seconds = seconds.unwrap_or(if slot.tree.is_some() { f32::INFINITY } else { slot.use_time });
        memory.deadline = used_since.unwrap_or(self.now) + f64::from(seconds);
        let is_there = body.offset_to(slot.position).length() <= OFF_MAP_REACH + 2.0 * body.capsule.radius;
        let status = match (memory.wait_status(self.now), &slot.tree) {
            (TaskStatus::Running, Some(tree)) => self.run_slot_tree(tree, memory, elapsed),
            (TaskStatus::Running, None) if !is_there => TaskStatus::Failed,
            (status, _) => status,
        };
        let locomotion = &mut self.state.borrow_mut().locomotion;
        if locomotion.order == LocomotionOrder::Stand && is_there {
            locomotion.facing = locomotion.facing.or(slot.facing);
            locomotion.holds_ground = true;
        }
        status
    }

    /// The counter in the memory is 1 once the body is there, and only has to turn.
    fn approach_slot(
        &mut self,
        body: &AgentBody,
        slot: &Slot,
        pace: Pace,
        memory: &mut TaskMemory,
    ) -> TaskStatus {
        if memory.counter == 0 {
            match go_to_point(self, body, slot.position, pace) {
                TravelStatus::Moving => return TaskStatus::Running,
                TravelStatus::Arrived => memory.counter = 1,
                TravelStatus::Failed(_) => {
                    self.avoid_slot(slot);
                    return TaskStatus::Failed;
                }
            }
        }
        self.face(slot.facing);
        // Making way during the turn would start the use beside the slot.
        self.state.borrow_mut().locomotion.holds_ground = true;
        if !body.is_scripted
            && slot.facing.is_some_and(|facing| facing.angle_between(body.forward) > FACING_TOLERANCE)
        {
            return TaskStatus::Running;
        }
        if let Some(held) = &mut self.state.borrow_mut().claims.slot {
            held.used_since = Some(self.now);
        }
        self.renew_slot();
        TaskStatus::Succeeded
    }

    fn slot_host(&mut self) -> BrainHost<'_, W> {
        let Self { input, blackboard, state, collector, now, node, .. } = *self;
        BrainHost(TaskContext {
            input,
            world: self.world,
            blackboard,
            state,
            collector,
            now,
            node,
            node_base: SLOT_NODE_BASE,
        })
    }

    fn run_slot_tree(
        &mut self,
        tree: &Arc<BehaviorTree>,
        memory: &mut TaskMemory,
        elapsed: f32,
    ) -> TaskStatus {
        let running = self.state.borrow().claims.slot.as_ref().and_then(|held| held.run.clone());
        let runner = match running.map_or_else(|| self.start_slot_tree(tree), |(runner, _)| Ok(runner)) {
            Ok(runner) => runner,
            Err(cause) => {
                return self.fail_on_error(Err(format!("it cannot run the tree of a slot: {cause}")));
            }
        };
        let status = runner.tick_root(&mut self.slot_host(), elapsed);
        memory.deadline = memory.deadline.min(runner.run_state().wake_at.get());
        status
    }

    fn start_slot_tree(&mut self, tree: &Arc<BehaviorTree>) -> Result<Rc<TreeRunner>, String> {
        let tree = self.joined_tree(tree)?;
        let mut state = self.state.borrow_mut();
        let held = state.claims.slot.as_mut().ok_or("it holds no slot")?;
        let restored = held.saved_run.take().and_then(|saved| saved.restore(&tree));
        let runner = Rc::new(restored.map_or_else(|| TreeRunner::new(tree), TreeRunner::from));
        held.run = Some((Rc::clone(&runner), self.node));
        drop(state);
        runner.resume(&mut self.slot_host());
        Ok(runner)
    }

    /// The keys of a slot's tree join the character's, as those of a subtree do.
    fn joined_tree(&self, tree: &Arc<BehaviorTree>) -> Result<Arc<BehaviorTree>, String> {
        let known = &mut self.state.borrow_mut().slot_memory.joined_trees;
        if let Some((_, joined)) = known.iter().find(|(original, _)| Arc::ptr_eq(original, tree)) {
            return Ok(Arc::clone(joined));
        }
        let mut blackboard = self.blackboard.borrow_mut();
        let joined = Arc::new(tree.joined_to(blackboard.schema(), (known.len() + 1) * SLOT_NODE_BASE)?);
        blackboard.extend(&joined.schema);
        blackboard.follow_squad();
        known.push((Arc::clone(tree), Arc::clone(&joined)));
        Ok(joined)
    }

    pub(super) fn stop_slot_tree(&mut self) {
        let run = self.state.borrow_mut().claims.slot.as_mut().and_then(|held| held.run.take());
        if let Some((runner, _)) = run {
            runner.stop(&mut self.slot_host());
        }
    }
}
