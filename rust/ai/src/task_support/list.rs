//! Turns the list of built-in tasks into enums, so that a tick needs no dynamic dispatch.

/// Declares `Task`, `TaskSyntax` and `TASK_CATALOG` from a list of types that implement `BuiltInTask`.
macro_rules! task_list {
    ($($module:ident::$task:ident,)*) => {
        use $crate::catalog::{CatalogEntry, PartCategory};
        use $crate::environment::BrainEnvironment;
        use $crate::states::TaskStatus;
        use $crate::task_support::compiler::{CompileResult, TaskCompiler};
        use $crate::task_support::context::TaskContext;
        use $crate::task_support::task::{BuiltInTask, TaskMemory};

        pub const TASK_CATALOG: &[CatalogEntry] = &[$(CatalogEntry {
            kind: stringify!($task),
            category: if $module::$task::CAN_BE_SERVICE { PartCategory::TaskOrService } else { PartCategory::Task },
            help: $module::$task::HELP,
            fields: $module::$task::FIELDS,
        }),*];

        /// Any built-in task, as it is written in a file.
        pub enum TaskSyntax {
            $($task(<$module::$task as BuiltInTask>::Syntax),)*
        }

        impl TaskSyntax {
            pub fn deserialize_fields<'de, D: serde::Deserializer<'de>>(
                name: &str,
                fields: D,
            ) -> Result<Self, D::Error> {
                match name {
                    $(stringify!($task) => serde::Deserialize::deserialize(fields).map(Self::$task),)*
                    _ => Err(serde::de::Error::unknown_variant(name, &[$(stringify!($task)),*])),
                }
            }

            pub fn compile(self, compiler: &mut TaskCompiler) -> CompileResult<Task> {
                match self {
                    $(Self::$task(syntax) => {
                        compiler.has_moving_tasks |= $module::$task::MOVES;
                        compiler.calls_scene |= $module::$task::CALLS_SCENE;
                        $module::$task::compile(syntax, compiler).map(Task::$task)
                    })*
                }
            }
        }

        /// Any built-in task, once it has been checked. Its methods are those of `BuiltInTask`.
        #[derive(Debug)]
        pub enum Task {
            $($task($module::$task),)*
        }

        impl Task {
            pub fn enter(&self, context: &mut TaskContext<impl BrainEnvironment>, memory: &mut TaskMemory) {
                match self {
                    $(Self::$task(task) => task.enter(context, memory),)*
                }
            }

            pub fn tick(
                &self,
                context: &mut TaskContext<impl BrainEnvironment>,
                memory: &mut TaskMemory,
                elapsed: f32,
            ) -> TaskStatus {
                match self {
                    $(Self::$task(task) => task.tick(context, memory, elapsed),)*
                }
            }

            pub fn exit(&self, context: &mut TaskContext<impl BrainEnvironment>) {
                match self {
                    $(Self::$task(task) => task.exit(context),)*
                }
            }

            pub fn serve(&self, context: &mut TaskContext<impl BrainEnvironment>, elapsed: f32) {
                match self {
                    $(Self::$task(task) => task.serve(context, elapsed),)*
                }
            }

            pub fn resume(&self, context: &mut TaskContext<impl BrainEnvironment>) {
                match self {
                    $(Self::$task(task) => task.resume(context),)*
                }
            }
        }
    };
}

pub(crate) use task_list;
