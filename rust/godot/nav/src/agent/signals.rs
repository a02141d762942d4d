//! Turns an agent's events into signals. No borrow is held while a handler runs.

use godot::prelude::*;
use karst_nav::agent::AgentEvent;
use karst_scene::objects::emit;

use super::KarstNavAgent;
use super::travel::Situation;
use crate::links::reached_link_details;
use crate::path::KarstPath;

impl KarstNavAgent {
    /// Updates the agent, and calls `act` on it. Returns `None` if it has no place in the world, or has been freed.
    pub(super) fn with_updated<T>(
        this: &Gd<Self>,
        act: impl FnOnce(&mut Self, &Situation) -> T,
    ) -> Option<T> {
        let mut agent = this.clone();
        let mut node = agent.bind_mut();
        let mut situation = node.update();
        // A handler may have set a new target, whose first events are due too.
        for _ in 0..2 {
            let events = node.take_events();
            if events.is_empty() {
                break;
            }
            drop(node);
            Self::emit_events(this, &events)?;
            node = agent.bind_mut();
            situation = node.update();
        }
        let result = act(&mut node, &situation?);
        Some(result)
    }

    /// Emits what has happened since the last update. Returns `None` if a handler has freed the agent.
    pub(super) fn emit_pending(this: &Gd<Self>) -> Option<()> {
        let events = this.clone().bind_mut().take_events();
        if events.is_empty() { Some(()) } else { Self::emit_events(this, &events) }
    }

    fn take_events(&mut self) -> Vec<AgentEvent> {
        let events = if self.is_emitting { Vec::new() } else { self.state.take_events() };
        self.is_emitting |= !events.is_empty();
        events
    }

    fn emit_events(this: &Gd<Self>, events: &[AgentEvent]) -> Option<()> {
        let is_alive = events.iter().all(|&event| emit_event(this, event));
        is_alive.then(|| this.clone().bind_mut().is_emitting = false)
    }
}

/// Returns whether the agent is still alive.
fn emit_event(agent: &Gd<KarstNavAgent>, event: AgentEvent) -> bool {
    match event {
        AgentEvent::PathChanged => emit(agent, "path_changed", &[]),
        AgentEvent::PathCut => emit(agent, "path_cut", &[]),
        AgentEvent::TargetReached => emit(agent, "target_reached", &[]),
        AgentEvent::Finished => emit(agent, "navigation_finished", &[]),
        AgentEvent::Failed(status) => {
            emit(agent, "navigation_failed", vslice![KarstPath::status_code(status)])
        }
        AgentEvent::LinkReached(link) => emit(agent, "link_reached", vslice![reached_link_details(link)]),
        AgentEvent::MoveFailed(failure) => emit(agent, "move_failed", vslice![failure.message()]),
    }
}
