//! What decorators do before, during and after the run of their node.

use crate::conditions::Condition;
use crate::environment::ScriptHook;
use crate::states::TaskStatus;
use crate::tree::definition::{Decorator, DecoratorRule};
use crate::tree::runner::host::TreeHost;
use crate::tree::runner::run_state::{DecoratorState, RunState};

/// An observer plans a path at most once in this many seconds.
const PATH_CHECK_INTERVAL: f64 = 0.5;

fn decorators_of(run: &RunState, index: usize) -> impl Iterator<Item = (&Decorator, &DecoratorState)> {
    let range = run.tree.nodes[index].decorators.clone();
    run.tree.decorators[range.clone()].iter().zip(&run.decorators[range])
}

/// Checks whether a decorator would let its node in, leaving chance aside.
fn passes(run: &RunState, host: &mut impl TreeHost, decorator: &Decorator, state: &DecoratorState) -> bool {
    let is_passing = match &decorator.rule {
        DecoratorRule::Holds { condition: Condition::PathExists { .. }, .. }
            if host.now() < state.deadline.get() =>
        {
            state.was_passing.get()
        }
        DecoratorRule::Holds { condition, negate } => {
            if matches!(condition, Condition::PathExists { .. }) {
                state.deadline.set(host.now() + PATH_CHECK_INTERVAL);
            }
            host.holds(condition) != *negate
        }
        DecoratorRule::Cooldown(_) => {
            let is_over = host.now() >= state.deadline.get();
            if !is_over && decorator.aborts.lower_priority() {
                run.wake_by(state.deadline.get());
            }
            is_over
        }
        DecoratorRule::Token(rule) => host.is_token_free(rule),
        DecoratorRule::Scripted(script) => {
            host.run_script(script, ScriptHook::Check) == TaskStatus::Succeeded
        }
        _ => true,
    };
    state.was_passing.set(is_passing);
    is_passing
}

pub fn may_start(run: &RunState, host: &mut impl TreeHost, index: usize) -> bool {
    for &observer in &run.tree.observers[run.tree.nodes[index].observers.clone()] {
        run.decorators[observer].is_watching.set(run.tree.decorators[observer].node == index);
    }
    let mut is_open = true;
    for (decorator, state) in decorators_of(run, index) {
        match decorator.rule {
            DecoratorRule::Chance(probability) => is_open = is_open && host.draw() < probability,
            // An observer is asked even after a refusal, since it reacts to changes.
            _ if is_open || decorator.aborts.lower_priority() => {
                if matches!(decorator.rule, DecoratorRule::Holds { .. }) {
                    state.deadline.set(0.0);
                }
                is_open &= passes(run, host, decorator, state);
            }
            _ => {}
        }
    }
    is_open
}

/// Checks whether a node could start, without drawing its chances.
pub fn would_start(run: &RunState, host: &mut impl TreeHost, index: usize) -> bool {
    decorators_of(run, index).all(|(decorator, state)| passes(run, host, decorator, state))
}

pub fn start_decorators(run: &RunState, host: &mut impl TreeHost, index: usize) {
    for (decorator, state) in decorators_of(run, index) {
        state.rounds.set(0);
        if let DecoratorRule::Token(rule) = &decorator.rule {
            host.take_token(index, rule);
        }
        if let DecoratorRule::TimeLimit(seconds) = decorator.rule {
            state.deadline.set(host.now() + f64::from(seconds));
            run.wake_by(state.deadline.get());
        }
    }
}

/// Takes the tokens that a node held when a game was saved.
pub fn resume_decorators(run: &RunState, host: &mut impl TreeHost, index: usize) {
    for (decorator, _) in decorators_of(run, index) {
        if let DecoratorRule::Token(rule) = &decorator.rule {
            host.take_token(index, rule);
        }
    }
}

/// Returns the result with which a decorator aborts its running node, if one does.
pub fn forced_result(
    run: &RunState,
    host: &mut impl TreeHost,
    index: usize,
    elapsed: f32,
) -> Option<TaskStatus> {
    decorators_of(run, index).find_map(|(decorator, state)| {
        let may_continue = match &decorator.rule {
            DecoratorRule::TimeLimit(_) => {
                run.wake_by(state.deadline.get());
                host.now() < state.deadline.get()
            }
            // A character that was disabled or loaded has no token, and one that has changed its target has the wrong one.
            DecoratorRule::Token(rule) => host.take_token(index, rule),
            DecoratorRule::Scripted(script) => {
                return Some(host.run_script(script, ScriptHook::Watch(elapsed)))
                    .filter(|&status| status != TaskStatus::Running);
            }
            _ => !decorator.aborts.own_branch() || passes(run, host, decorator, state),
        };
        (!may_continue).then_some(TaskStatus::Failed)
    })
}

/// Gives the next round of a loop over an array its item. Returns the loop's result if there is no such round.
pub fn begin_round(run: &RunState, host: &mut impl TreeHost, index: usize) -> Option<TaskStatus> {
    decorators_of(run, index).find_map(|(decorator, state)| {
        let DecoratorRule::ForEach { array, item } = decorator.rule else { return None };
        match host.load_item(array, state.rounds.get() as usize, item) {
            Some(fits) => (!fits).then_some(TaskStatus::Failed),
            None => Some(TaskStatus::Succeeded),
        }
    })
}

/// Lets scripts change the result of a node that has ended. `Running` asks for another round.
pub fn scripted_result(
    run: &RunState,
    host: &mut impl TreeHost,
    index: usize,
    status: TaskStatus,
) -> TaskStatus {
    decorators_of(run, index).fold(status, |status, (decorator, _)| match &decorator.rule {
        DecoratorRule::Scripted(script) if status != TaskStatus::Running => {
            host.run_script(script, ScriptHook::Finish(status))
        }
        _ => status,
    })
}

pub fn loops_again(run: &RunState, index: usize) -> bool {
    decorators_of(run, index).any(|(decorator, state)| {
        let times = match decorator.rule {
            DecoratorRule::Loop(times) => times,
            DecoratorRule::ForEach { .. } => None,
            _ => return false,
        };
        state.rounds.set(state.rounds.get().saturating_add(1));
        times.is_none_or(|times| state.rounds.get() < times)
    })
}

pub fn end_decorators(run: &RunState, host: &mut impl TreeHost, index: usize) {
    for (decorator, state) in decorators_of(run, index) {
        if let DecoratorRule::Cooldown(seconds) = decorator.rule {
            state.deadline.set(host.now() + f64::from(seconds));
        }
        // What changed while the node ran is no reason to start it again.
        if decorator.aborts.lower_priority() && !host.is_interrupted() {
            passes(run, host, decorator, state);
        }
    }
}

/// Returns the result of a node as its parent sees it.
pub fn final_status(run: &RunState, index: usize, status: TaskStatus) -> TaskStatus {
    decorators_of(run, index).fold(status, |status, (decorator, _)| match decorator.rule {
        DecoratorRule::Invert => (status == TaskStatus::Failed).into(),
        DecoratorRule::ForceSuccess => TaskStatus::Succeeded,
        _ => status,
    })
}

/// Finds the first child before `running` in which an observer has begun to pass, with the way to it open.
/// Returns that child and the observer's node.
pub fn aborting_branch(
    run: &RunState,
    host: &mut impl TreeHost,
    index: usize,
    running: usize,
) -> Option<(usize, usize)> {
    let nodes = &run.tree.nodes;
    let earlier = nodes[index + 1].observers.start..nodes[running].observers.start;
    run.tree.observers[earlier].iter().find_map(|&observer| {
        let decorator = &run.tree.decorators[observer];
        let state = &run.decorators[observer];
        let was_passing = state.was_passing.get();
        if !state.is_watching.get() || !passes(run, host, decorator, state) || was_passing {
            return None;
        }
        let way_up = std::iter::successors(Some(decorator.node), |&node| nodes[node].parent)
            .take_while(|&node| node != index);
        let mut on_the_way = way_up.clone().flat_map(|node| decorators_of(run, node));
        let is_open = on_the_way.all(|(decorator, state)| passes(run, host, decorator, state));
        way_up.last().filter(|_| is_open).map(|top| (top, decorator.node))
    })
}
