//! What a character holds that others then cannot have: a spot, tokens and a slot.

use std::rc::Rc;
use std::sync::Arc;

use glam::Vec3;

use crate::blackboard::{BlackboardKey, BlackboardValue};
use crate::environment::BrainEnvironment;
use crate::slots::HeldSlot;
use crate::spots::ReservedSpot;
use crate::squad::{Token, TokenPool};
use crate::task_support::context::TaskContext;

#[derive(Debug)]
pub struct TokenRule {
    pub name: Arc<str>,
    pub count: u32,
    /// Each object in this key has tokens of its own.
    pub about: Option<BlackboardKey>,
}

pub struct HeldSpot {
    pub spot: Rc<ReservedSpot>,
    /// It is released when this node ends. Without one, it lasts until the next query.
    pub scope: Option<usize>,
}

#[derive(Default)]
pub struct Claims {
    pub spot: Option<HeldSpot>,
    /// Each has the node that holds it.
    pub tokens: Vec<(usize, Arc<Token>)>,
    pub slot: Option<Box<HeldSlot>>,
}

impl Claims {
    /// A body stops exactly on a place that it has claimed.
    pub fn has_place(&self, point: Vec3) -> bool {
        self.spot.as_ref().is_some_and(|held| held.spot.position.get() == point)
            || self.slot.as_ref().is_some_and(|held| held.position == point)
    }

    pub fn shift_origin(&mut self, by: Vec3) {
        if let Some(HeldSpot { spot, .. }) = &self.spot {
            spot.position.set(spot.position.get() + by);
        }
        if let Some(held) = &mut self.slot {
            held.position += by;
        }
    }
}

impl<W: BrainEnvironment> TaskContext<'_, W> {
    /// Releases all that was claimed for as long as a node runs.
    pub fn release_claims(&mut self, node: usize) {
        let mut state = self.state.borrow_mut();
        let claims = &mut state.claims;
        claims.spot.take_if(|held| held.scope == Some(node));
        claims.tokens.retain(|(holder, _)| *holder != node);
        if claims.slot.as_ref().is_some_and(|held| held.scope == node) {
            drop(state);
            self.release_slot();
        }
    }

    fn pool_of(&self, rule: &TokenRule) -> TokenPool {
        let about = rule.about.and_then(|key| match *self.blackboard.borrow().get(key) {
            BlackboardValue::Object(id) => Some(id),
            _ => None,
        });
        TokenPool { name: Arc::clone(&rule.name), about }
    }

    pub fn is_token_free(&self, rule: &TokenRule) -> bool {
        let blackboard = self.blackboard.borrow();
        blackboard
            .squad()
            .is_none_or(|squad| squad.has_token_for(&self.pool_of(rule), rule.count, self.input.id))
    }

    pub fn take_token(&self, node: usize, rule: &TokenRule) -> bool {
        let pool = self.pool_of(rule);
        let tokens = &mut self.state.borrow_mut().claims.tokens;
        if tokens.iter().any(|(holder, token)| *holder == node && token.pool == pool) {
            return true;
        }
        tokens.retain(|(holder, token)| *holder != node || token.pool.name != pool.name);
        let blackboard = self.blackboard.borrow();
        let Some(squad) = blackboard.squad() else { return true };
        let token = squad.take_token(pool, rule.count, self.input.id);
        token.map(|token| tokens.push((node, token))).is_some()
    }
}
