//! What decorators do before, during and after the run of their node.

use super::{Guard, Host, Runner};
use crate::tree::{Condition, Decorator, Outcome, Rule};

/// An observer plans a path at most once in this many seconds.
const PATH_CHECK_INTERVAL: f64 = 0.5;

impl Runner {
    fn decorators(&self, index: usize) -> impl Iterator<Item = (&Decorator, &Guard)> {
        let range = self.tree.nodes[index].decorators.clone();
        self.tree.decorators[range.clone()].iter().zip(&self.guards[range])
    }

    /// Whether a decorator would let its node in, leaving chance aside.
    fn passes(&self, host: &mut impl Host, decorator: &Decorator, guard: &Guard) -> bool {
        let passes = match &decorator.rule {
            Rule::Holds { condition: Condition::PathExists { .. }, .. } if host.now() < guard.until.get() => {
                guard.was_passing.get()
            }
            Rule::Holds { condition, negate } => {
                if matches!(condition, Condition::PathExists { .. }) {
                    guard.until.set(host.now() + PATH_CHECK_INTERVAL);
                }
                host.holds(condition) != *negate
            }
            Rule::Cooldown(_) => {
                let is_over = host.now() >= guard.until.get();
                if !is_over && decorator.aborts.lower_priority() {
                    self.wake_by(guard.until.get());
                }
                is_over
            }
            _ => true,
        };
        guard.was_passing.set(passes);
        passes
    }

    pub(super) fn admits(&self, host: &mut impl Host, index: usize) -> bool {
        for &observer in &self.tree.observers[self.tree.nodes[index].observers.clone()] {
            self.guards[observer].is_watching.set(self.tree.decorators[observer].node == index);
        }
        let mut is_open = true;
        for (decorator, guard) in self.decorators(index) {
            match decorator.rule {
                Rule::Chance(probability) => is_open = is_open && host.draw() < probability,
                // An observer is asked even after a refusal, since it reacts to changes.
                _ if is_open || decorator.aborts.lower_priority() => {
                    if matches!(decorator.rule, Rule::Holds { .. }) {
                        guard.until.set(0.0);
                    }
                    is_open &= self.passes(host, decorator, guard);
                }
                _ => {}
            }
        }
        is_open
    }

    pub(super) fn start_decorators(&self, host: &mut impl Host, index: usize) {
        for (decorator, guard) in self.decorators(index) {
            guard.rounds.set(0);
            if let Rule::TimeLimit(seconds) = decorator.rule {
                guard.until.set(host.now() + f64::from(seconds));
                self.wake_by(guard.until.get());
            }
        }
    }

    pub(super) fn still_holds(&self, host: &mut impl Host, index: usize) -> bool {
        self.decorators(index).all(|(decorator, guard)| match decorator.rule {
            Rule::TimeLimit(_) => {
                self.wake_by(guard.until.get());
                host.now() < guard.until.get()
            }
            _ => !decorator.aborts.own_branch() || self.passes(host, decorator, guard),
        })
    }

    pub(super) fn goes_round_again(&self, index: usize) -> bool {
        self.decorators(index).any(|(decorator, guard)| {
            let Rule::Loop(times) = decorator.rule else { return false };
            guard.rounds.set(guard.rounds.get().saturating_add(1));
            times.is_none_or(|times| guard.rounds.get() < times)
        })
    }

    pub(super) fn end_decorators(&self, host: &mut impl Host, index: usize) {
        for (decorator, guard) in self.decorators(index) {
            if let Rule::Cooldown(seconds) = decorator.rule {
                guard.until.set(host.now() + f64::from(seconds));
            }
            // What changed while the node ran is no reason to start it again.
            if decorator.aborts.lower_priority() && !host.is_interrupted() {
                self.passes(host, decorator, guard);
            }
        }
    }

    /// The result of a node, as its parent sees it.
    pub(super) fn amend(&self, index: usize, outcome: Outcome) -> Outcome {
        self.decorators(index).fold(outcome, |outcome, (decorator, _)| match decorator.rule {
            Rule::Invert => (outcome == Outcome::Failed).into(),
            Rule::ForceSuccess => Outcome::Succeeded,
            _ => outcome,
        })
    }

    /// The first child before `running` in which an observer has begun to pass with the way to it open,
    /// and that observer's node.
    pub(super) fn urgent_branch(
        &self,
        host: &mut impl Host,
        index: usize,
        running: usize,
    ) -> Option<(usize, usize)> {
        let nodes = &self.tree.nodes;
        let earlier = nodes[index + 1].observers.start..nodes[running].observers.start;
        self.tree.observers[earlier].iter().find_map(|&observer| {
            let (decorator, guard) = (&self.tree.decorators[observer], &self.guards[observer]);
            let was_passing = guard.was_passing.get();
            if !guard.is_watching.get() || !self.passes(host, decorator, guard) || was_passing {
                return None;
            }
            let way_up = std::iter::successors(Some(decorator.node), |&node| nodes[node].parent)
                .take_while(|&node| node != index);
            let mut on_the_way = way_up.clone().flat_map(|node| self.decorators(node));
            let is_open = on_the_way.all(|(decorator, guard)| self.passes(host, decorator, guard));
            way_up.last().filter(|_| is_open).map(|top| (top, decorator.node))
        })
    }
}
