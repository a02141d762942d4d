//! The `PlayAnimation` task. An abort does not stop the animation.

use serde::Deserialize;

use crate::catalog::{CatalogField, FieldInput};
use crate::environment::BrainEnvironment;
use crate::states::TaskStatus;
use crate::task_support::compiler::{CompileResult, TaskCompiler};
use crate::task_support::context::TaskContext;
use crate::task_support::task::{BuiltInTask, TaskMemory};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PlayAnimation {
    name: String,
    player: Option<String>,
    #[serde(default = "default_true")]
    wait: bool,
}

fn default_true() -> bool {
    true
}

impl BuiltInTask for PlayAnimation {
    type Syntax = Self;

    const HELP: &str = "Plays an animation of an AnimationPlayer.";
    const FIELDS: &[CatalogField] = &[
        CatalogField::required("name", FieldInput::Text, r#""""#),
        CatalogField::optional("player", FieldInput::Text, "None"),
        CatalogField::optional("wait", FieldInput::Bool, "true"),
    ];
    const CALLS_SCENE: bool = true;

    fn compile(syntax: Self, _: &mut TaskCompiler) -> CompileResult<Self> {
        Ok(syntax)
    }

    fn enter(&self, context: &mut TaskContext<impl BrainEnvironment>, _: &mut TaskMemory) {
        if let Err(message) = context.world.play_animation(self.player.as_deref(), &self.name) {
            context.world.report_error(message);
        }
    }

    fn tick(
        &self,
        context: &mut TaskContext<impl BrainEnvironment>,
        _: &mut TaskMemory,
        _: f32,
    ) -> TaskStatus {
        let is_playing = context.world.is_animation_playing(self.player.as_deref(), &self.name);
        let status =
            |is_playing| if self.wait && is_playing { TaskStatus::Running } else { TaskStatus::Succeeded };
        context.fail_on_error(is_playing.map(status))
    }

    fn resume(&self, context: &mut TaskContext<impl BrainEnvironment>) {
        self.enter(context, &mut TaskMemory::default());
    }
}
