//! What an agent has to tell its owner.

use std::mem::discriminant;

use karst_movement::{MoveFailure, ReachedLink};

use super::planner::INVALID_SETTINGS;
use crate::{QueryError, QueryStatus};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AgentEvent {
    PathChanged,
    /// Something now blocks the path. `PathChanged` or `Failed` follows.
    PathCut,
    TargetReached,
    /// The agent is at the end of its path, which is as near to the target as it can get.
    Finished,
    Failed(QueryStatus),
    LinkReached(ReachedLink),
    MoveFailed(MoveFailure),
}

/// Events wait here, because the owner can only pass them on while it holds no borrow of the agent.
#[derive(Default)]
pub(super) struct EventQueue {
    pending: Vec<AgentEvent>,
    /// The failure that was reported last. An agent keeps trying, and must not repeat it in every frame.
    pub last_failure: Option<QueryStatus>,
}

impl EventQueue {
    /// Adds an event, unless one of its kind is already waiting.
    pub fn push(&mut self, event: AgentEvent) {
        if self.pending.iter().all(|pending| discriminant(pending) != discriminant(&event)) {
            self.pending.push(event);
        }
    }

    pub fn push_arrival(&mut self, is_on_target: bool) {
        if is_on_target {
            self.push(AgentEvent::TargetReached);
        }
        self.push(AgentEvent::Finished);
    }

    /// Returns whether the failure is new.
    pub fn push_failure(&mut self, status: QueryStatus) -> bool {
        self.push_failure_because(status, None)
    }

    /// Like [`Self::push_failure`], with a reason that says more than the status does.
    pub fn push_failure_because(&mut self, status: QueryStatus, reason: Option<&'static str>) -> bool {
        let is_new = self.last_failure.replace(status) != Some(status);
        if is_new {
            self.push(AgentEvent::Failed(status));
            self.push(AgentEvent::MoveFailed(MoveFailure::NoPath(reason.unwrap_or(match status {
                Ok(status) => status.message(),
                Err(QueryError::NotBaked) => "there is no grid or navmesh to plan on",
                Err(QueryError::InvalidSettings) => INVALID_SETTINGS,
            }))));
        }
        is_new
    }

    pub fn take(&mut self) -> Vec<AgentEvent> {
        std::mem::take(&mut self.pending)
    }
}
