//! The optional part of a brain that holds a collector's rules.

use crate::blackboard::{Blackboard, BlackboardKey, BlackboardValue};
use crate::collector::annoyance::Annoyance;
use crate::collector::catcher::Catcher;
use crate::collector::debt::DebtTracker;
use crate::event::CharacterEvent;
use crate::senses::contact::Contact;
use crate::senses::perception::Perception;

/// What a saved game keeps of the rules.
#[derive(Clone, Copy, Debug, Default)]
pub struct CollectorMemory {
    pub catch_ready_at: f64,
    pub remembered_escapes: f64,
}

#[derive(Debug)]
pub struct CollectorRules {
    pub catcher: Catcher,
    /// This is `None` for a character that can catch a target, but is owed nothing and never gets annoyed.
    pub debt: Option<DebtTracker>,
}

impl CollectorRules {
    pub fn with_debt() -> Self {
        Self { catcher: Catcher::default(), debt: Some(DebtTracker::default()) }
    }

    pub fn catching_only() -> Self {
        Self { catcher: Catcher::default(), debt: None }
    }

    /// A target's own debt counts before the collector's setting.
    pub(crate) fn debt_of(&self, target: Option<&Contact>) -> i64 {
        let own_debt = target.and_then(|target| target.traits.debt);
        own_debt.or(self.debt.as_ref().map(|tracker| tracker.settings.debt)).unwrap_or(0)
    }

    pub(crate) fn update(
        &mut self,
        perception: &Perception,
        now: f64,
        elapsed: f32,
    ) -> Option<CharacterEvent> {
        let has_changed = self.debt.as_mut()?.update(perception, elapsed, !self.catcher.is_ready(now));
        has_changed.then_some(CharacterEvent::AnnoyanceModifiersChanged)
    }

    pub(crate) fn write_keys(&self, blackboard: &mut Blackboard, target: Option<&Contact>, now: f64) {
        let annoyance = self.debt.as_ref().map_or(Annoyance::Normal, |tracker| tracker.settings.annoyance);
        blackboard.set(BlackboardKey::CATCH_READY, BlackboardValue::Bool(self.catcher.is_ready(now)));
        blackboard.set(BlackboardKey::PLAYER_DEBT, BlackboardValue::Int(self.debt_of(target)));
        blackboard.set(BlackboardKey::ANNOYANCE_LEVEL, BlackboardValue::Int(annoyance as i64));
    }

    pub(crate) fn timer(&self, now: f64) -> Option<(String, f64)> {
        let time_left = self.catcher.ready_at - now;
        (time_left > 0.0).then(|| ("Catch cooldown".to_owned(), time_left))
    }

    pub(crate) fn memory(&self) -> CollectorMemory {
        let remembered_escapes = self.debt.as_ref().map_or(0.0, |tracker| tracker.remembered_escapes);
        CollectorMemory { catch_ready_at: self.catcher.ready_at, remembered_escapes }
    }

    pub(crate) fn set_memory(&mut self, memory: CollectorMemory) {
        self.catcher.ready_at = memory.catch_ready_at;
        if let Some(tracker) = &mut self.debt {
            tracker.remembered_escapes = memory.remembered_escapes;
            tracker.counted_escapes = 0;
        }
    }

    /// Forgets all but its settings.
    pub(crate) fn reset(&mut self) -> Option<CharacterEvent> {
        self.set_memory(CollectorMemory::default());
        let before = std::mem::take(&mut self.debt.as_mut()?.modifiers);
        (before != Default::default()).then_some(CharacterEvent::AnnoyanceModifiersChanged)
    }
}
