//! The `CatchTarget` task. Its cooldown belongs to the collector's rules, so it outlasts the task.

use crate::blackboard::{BlackboardKey, BlackboardValue};
use crate::catalog::CatalogField;
use crate::environment::BrainEnvironment;
use crate::event::CharacterEvent;
use crate::states::TaskStatus;
use crate::task_support::compiler::{CompileResult, TaskCompiler};
use crate::task_support::context::TaskContext;
use crate::task_support::task::{BuiltInTask, NoFields, TaskMemory};

#[derive(Debug)]
pub struct CatchTarget;

impl BuiltInTask for CatchTarget {
    type Syntax = NoFields;

    const HELP: &str = "Catches the target if it is in reach.";
    const FIELDS: &[CatalogField] = &[];
    const CAN_BE_SERVICE: bool = true;

    fn compile(_: NoFields, _: &mut TaskCompiler) -> CompileResult<Self> {
        Ok(Self)
    }

    fn tick(
        &self,
        context: &mut TaskContext<impl BrainEnvironment>,
        _: &mut TaskMemory,
        _: f32,
    ) -> TaskStatus {
        let Some((body, rules)) = context.input.body.zip(context.collector) else {
            return TaskStatus::Failed;
        };
        if !rules.borrow().catcher.is_ready(context.now) || !context.is_target_in_reach(body, 1.0) {
            return TaskStatus::Failed;
        }
        let Some(target) = context.input.perception.borrow().target().copied() else {
            return TaskStatus::Failed;
        };
        let mut rules = rules.borrow_mut();
        rules.catcher.start_cooldown(context.now);
        context.set_key(BlackboardKey::CATCH_READY, BlackboardValue::Bool(false));
        let charisma = target.traits.charisma;
        if charisma > 0.0 && context.draw() < charisma {
            context.input.perception.borrow_mut().ignore_for(target.id, rules.catcher.cooldown);
            context.emit(CharacterEvent::TargetLetOff(target.id));
            return TaskStatus::Failed;
        }
        context.emit(CharacterEvent::TargetCaught { target: target.id, debt: rules.debt_of(Some(&target)) });
        TaskStatus::Succeeded
    }
}
