//! The `FindPoint` task.

use karst_base::check_above_zero;
use karst_movement::MAX_DISTANCE;
use serde::Deserialize;

use crate::blackboard::BlackboardKey;
use crate::catalog::{CatalogField, FieldInput};
use crate::environment::BrainEnvironment;
use crate::patrol::find_point;
use crate::states::TaskStatus;
use crate::task_support::compiler::{CompileResult, TaskCompiler};
use crate::task_support::context::TaskContext;
use crate::task_support::task::{BuiltInTask, TaskMemory};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FindPointSyntax {
    key: String,
    around: String,
    radius: Option<f32>,
}

#[derive(Debug)]
pub struct FindPoint {
    key: BlackboardKey,
    around: BlackboardKey,
    /// Without one, the character's search radius applies.
    radius: Option<f32>,
}

impl BuiltInTask for FindPoint {
    type Syntax = FindPointSyntax;

    const HELP: &str = "Stores a random reachable point near a place in a key.";
    const FIELDS: &[CatalogField] = &[
        CatalogField::DECLARED_KEY,
        CatalogField { name: "around", ..CatalogField::PLACE },
        CatalogField::optional("radius", FieldInput::Float, "None"),
    ];
    const CAN_BE_SERVICE: bool = true;

    fn compile(syntax: FindPointSyntax, compiler: &mut TaskCompiler) -> CompileResult<Self> {
        Ok(Self {
            key: compiler.writable_point_key(&syntax.key)?,
            around: compiler.place_key(&syntax.around)?,
            radius: syntax
                .radius
                .map(|radius| check_above_zero("radius", radius, MAX_DISTANCE))
                .transpose()?,
        })
    }

    fn tick(
        &self,
        context: &mut TaskContext<impl BrainEnvironment>,
        _: &mut TaskMemory,
        _: f32,
    ) -> TaskStatus {
        let Some(body) = context.input.body else { return TaskStatus::Failed };
        let radius = self.radius.unwrap_or(context.input.settings.search_radius);
        let point = context.locate(self.around).and_then(|center| {
            let random = &mut context.state.borrow_mut().random.places;
            find_point(context.world, random, body, center.position, radius)
        });
        context.store_point(self.key, point)
    }
}
