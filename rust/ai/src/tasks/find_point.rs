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

use std::sync::{Arc, LazyLock};

use crate::query::definition::{MAX_RADIUS, PointQuery};
use crate::query::run::QueryOutcome;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FindPointSyntax {
    key: String,
    around: String,
    radius: Option<f32>,
}

static SEARCH: LazyLock<PointQuery> = LazyLock::new(|| PointQuery::built_in("(preset: Search)"));

#[derive(Debug)]
pub struct FindPoint {
    /// Around the predicted position, it can look where the target could be hiding.
    search: Option<Arc<PointQuery>>,
    scope: Option<usize>,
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
        let is_search = compiler.place_key(&syntax.around)? == BlackboardKey::PREDICTED_POSITION;
        let search = || Arc::new(SEARCH.with_radius(syntax.radius.map(|radius| radius.min(MAX_RADIUS))));
        Ok(Self {
            search: is_search.then(search),
            scope: compiler.claim_scope,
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
        let search = self.search.as_ref().filter(|_| context.input.settings.searches_hiding_places);
        match search.map(|search| context.advance_query(search, self.scope)) {
            Some(QueryOutcome::Pending) => TaskStatus::Running,
            Some(QueryOutcome::Found(found)) => context.store_point(self.key, Some(found.position)),
            Some(QueryOutcome::Nothing) | None => self.store_random_point(context),
        }
    }

    fn serve(&self, context: &mut TaskContext<impl BrainEnvironment>, _: f32) {
        self.store_random_point(context);
    }
}

impl FindPoint {
    fn store_random_point(&self, context: &mut TaskContext<impl BrainEnvironment>) -> TaskStatus {
        let Some(body) = context.input.body else { return TaskStatus::Failed };
        let radius = self.radius.unwrap_or(context.input.settings.search_radius);
        let point = context.locate(self.around).and_then(|center| {
            let random = &mut context.state.borrow_mut().random.places;
            find_point(context.world, random, body, center.position, radius)
        });
        context.store_point(self.key, point)
    }
}
