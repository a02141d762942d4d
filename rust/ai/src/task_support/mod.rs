//! What every built-in task is written against. The tasks themselves are in `tasks`.

pub mod compiler;
pub mod context;
pub mod list;
pub mod task;
pub mod travel;
