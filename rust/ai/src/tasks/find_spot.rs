//! The `FindSpot` task, which runs a point query. After a load, a query that was under way begins again.

use std::sync::Arc;

use crate::blackboard::{BlackboardKey, BlackboardValue, ValueType};
use crate::catalog::CatalogField;
use crate::environment::BrainEnvironment;
use crate::query::definition::PointQuery;
use crate::query::run::QueryOutcome;
use crate::query::syntax::{GeneratorKind, QUERY_FIELDS, QuerySyntax};
use crate::states::TaskStatus;
use crate::task_support::compiler::{CompileResult, TaskCompiler};
use crate::task_support::context::TaskContext;
use crate::task_support::task::{BuiltInTask, TaskMemory};

#[derive(Debug)]
pub struct FindSpot {
    key: BlackboardKey,
    /// The key gets the member of a group, and not its position.
    stores_node: bool,
    query: Arc<PointQuery>,
    scope: Option<usize>,
}

impl BuiltInTask for FindSpot {
    type Syntax = QuerySyntax;

    const HELP: &str =
        "Stores the best spot of a query: cover, a firing position, a flank, a refuge or a place to search.";
    const FIELDS: &[CatalogField] = QUERY_FIELDS;

    fn compile(syntax: QuerySyntax, compiler: &mut TaskCompiler) -> CompileResult<Self> {
        let name = syntax.key.clone().unwrap_or_default();
        let key = compiler.schema.find_writable(&name)?;
        let stores_node =
            syntax.generator == Some(GeneratorKind::Group) && compiler.schema.kind(key) == ValueType::Object;
        if !stores_node {
            compiler.writable_point_key(&name)?;
        }
        Ok(Self {
            key,
            stores_node,
            query: Arc::new(PointQuery::compile(syntax, compiler)?),
            scope: compiler.claim_scope,
        })
    }

    fn tick(
        &self,
        context: &mut TaskContext<impl BrainEnvironment>,
        _: &mut TaskMemory,
        _: f32,
    ) -> TaskStatus {
        match context.advance_query(&self.query, self.scope) {
            QueryOutcome::Pending => TaskStatus::Running,
            QueryOutcome::Found(found) if self.stores_node => {
                context.set_key(self.key, found.node.map_or(BlackboardValue::Unset, BlackboardValue::Object));
                TaskStatus::Succeeded
            }
            QueryOutcome::Found(found) => context.store_point(self.key, Some(found.position)),
            QueryOutcome::Nothing => context.store_point(self.key, None),
        }
    }
}
