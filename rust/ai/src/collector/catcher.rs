//! Catches a target, at most once in each cooldown.

use karst_movement::AgentBody;

use crate::senses::contact::Contact;
use crate::senses::index::CrowdIndex;

/// Bodies never quite touch in physics, so this gap, in metres, always counts as touching.
const CONTACT_GAP: f32 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Catcher {
    /// A target is caught at this gap between the two bodies, in metres.
    pub distance: f32,
    /// This is in seconds, and may be infinite.
    pub cooldown: f32,
    /// The cooldown ends at this time on the brain's clock.
    pub(crate) ready_at: f64,
}

impl Default for Catcher {
    fn default() -> Self {
        Self { distance: 0.5, cooldown: 5.0, ready_at: 0.0 }
    }
}

impl Catcher {
    pub(crate) fn is_ready(&self, now: f64) -> bool {
        now >= self.ready_at
    }

    pub(crate) fn start_cooldown(&mut self, now: f64) {
        self.ready_at = now + f64::from(self.cooldown);
    }

    /// Checks whether the target is in view, and within this share of the catch distance.
    pub(crate) fn is_in_reach(
        &self,
        body: &AgentBody,
        target: &Contact,
        crowd_index: &CrowdIndex,
        share: f32,
    ) -> bool {
        let reach = (self.distance * share).max(CONTACT_GAP);
        // Senses that are slow or off still have the target where it was, so the index says where it is.
        target.is_visible
            && crowd_index.get(target.id).is_some_and(|now| body.capsule.gap(&now.capsule) <= reach)
    }
}
