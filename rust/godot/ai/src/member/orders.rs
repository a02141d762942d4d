//! What stops a running tree: another tree, a reset, or the end of the node.
//!
//! A scripted task may ask for any of these. Then it waits until the turn is over.

use std::sync::Arc;

use glam::Vec3;
use godot::prelude::*;
use karst_ai::{Situation, Tree};

use super::Member;
use crate::crowd::Crowd;
use crate::schedule::hour;
use crate::world::EngineWorld;

/// Exit hooks that give new orders each time would otherwise never let it finish.
const MAX_ROUNDS: usize = 8;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Orders {
    changes_tree: bool,
    resets: bool,
    retires: bool,
}

impl Member {
    pub fn has_orders(&self) -> bool {
        self.orders.get() != Orders::default()
    }

    pub fn order_tree(&self, tree: Arc<Tree>) {
        let changes_tree = !Arc::ptr_eq(&tree, &self.character.tree());
        if changes_tree || self.next_tree.borrow().is_some() {
            self.next_tree.replace(Some(tree));
            self.give(Orders { changes_tree: true, ..self.orders.get() });
        }
    }

    pub fn order_default_tree(&self) {
        self.order_tree(self.role.default_tree());
    }

    pub fn reset(&self) {
        self.give(Orders { resets: true, ..self.orders.get() });
    }

    /// The whole world has moved, and its node with it.
    pub fn shift_origin(node: InstanceId, by: Vec3) {
        if let Some(member) = super::JOINED.with_borrow(|joined| joined.get(&node)?.upgrade()) {
            member.character.shift(by);
            member.senses.borrow_mut().shift(by);
            member.pulse.steady_for.set(0.0);
            member.gait.take();
        }
    }

    /// Lets running scripts exit before the node goes.
    pub fn retire(&self) {
        self.fall_asleep();
        self.give(Orders { retires: true, ..self.orders.get() });
    }

    fn give(&self, orders: Orders) {
        self.orders.set(orders);
        if !self.is_busy.get() {
            self.obey();
            self.announce();
        }
    }

    /// Runs `work` on its tree outside a turn.
    pub(super) fn with_tree(&self, work: impl FnOnce(Situation, &mut EngineWorld)) {
        let crowd = Crowd::current().unwrap_or_default();
        let (config, senses, roster) = (self.config.borrow(), self.senses(), crowd.roster());
        let (settings, events) = (&config.settings, &self.events);
        let situation = Situation {
            settings,
            body: None,
            senses: &senses,
            roster: &roster,
            events,
            hour: hour(),
            step: 1.0,
        };
        self.is_busy.set(true);
        work(
            situation,
            &mut EngineWorld { member: self, config: &config, frame: None, crowd: Some(&crowd), rays: 0 },
        );
        self.is_busy.set(false);
    }

    pub(super) fn stop_tree(&self) {
        self.with_tree(|situation, world| self.character.stop(situation, world));
        // Dropped outside the borrow, since a script may act on its own end.
        drop(self.scripts.take());
    }

    pub(super) fn obey(&self) {
        for _ in 0..MAX_ROUNDS {
            if !self.has_orders() {
                return;
            }
            self.stop_tree();
            let orders = self.orders.take();
            if let Some(tree) = self.next_tree.take() {
                self.character.use_tree(tree);
            }
            if orders.resets {
                self.start_afresh();
            }
            if orders.retires {
                self.events.borrow_mut().clear();
                self.pulse.is_gone.set(true);
            }
            self.pulse.wake_in.set(0.0);
        }
    }

    fn start_afresh(&self) {
        let mut events = self.events.borrow_mut();
        events.clear();
        self.emissions.borrow_mut().clear();
        self.character.reset(&mut events);
        self.senses.borrow_mut().forget(&mut events);
        self.steerer.take();
        self.pulse.has_begun.set(false);
        Crowd::current().inspect(|crowd| crowd.ask_for_review());
        self.pulse.unthought.set(0.0);
        self.is_seeded.set(false);
        self.may_be_buried.set(true);
        self.remote.set(None);
        self.invalidate();
        self.halt();
    }

    /// Leaves its body standing.
    pub(super) fn halt(&self) {
        self.pulse.steady_for.set(f32::INFINITY);
        self.gait.take();
        let character =
            self.agent().and_then(|agent| agent.try_cast::<godot::classes::CharacterBody3D>().ok());
        if let Some(mut character) = character.filter(|_| self.desired_velocity.take() != Vec3::ZERO) {
            character.set_velocity(Vector3::ZERO);
        }
        self.desired_velocity.take();
    }
}
