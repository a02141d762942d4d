//! What happens when a script calls a node from another thread. `#[threads]` writes the calls to this module.
//!
//! As in the engine, a node outside the scene tree belongs to whichever thread holds it.

use godot::classes::node::ProcessThreadGroup;
use godot::global::Error;
use godot::obj::WithBaseField;
use godot::prelude::*;
use karst_base::SettingError;
pub use karst_macros::threads;

use crate::last_error::{Failure, LastError};
pub use crate::objects::is_main_thread as is_main;

/// A class with methods that other threads may not call.
pub trait Guarded: WithBaseField + Inherits<Object> {
    /// Where a refusal is noted, if the class has `get_last_error()`.
    fn last_error(&self) -> Option<&LastError> {
        None
    }

    /// The node whose place in the scene tree decides.
    fn guarded_node(&self) -> Option<Gd<Node>> {
        self.to_gd().upcast::<Object>().try_cast().ok()
    }
}

/// Implements [`Guarded`] for a class whose last error is in the field that is named.
#[macro_export]
macro_rules! guarded {
    ($class:ty, $($field:ident).+) => {
        impl $crate::threads::Guarded for $class {
            fn last_error(&self) -> Option<&$crate::last_error::LastError> {
                Some(&self.$($field).+)
            }
        }
    };
}
pub use guarded;

/// Whether the node is in the scene tree while this is not the main thread.
pub fn is_foreign(node: &Node) -> bool {
    !is_main() && node.is_inside_tree()
}

/// Checks a node that a method was given, or that a property names.
pub fn check_access(node: &Node, name: &str) -> Result<(), SettingError> {
    if is_foreign(node) {
        return Err(SettingError(format!("{name} is in the scene tree, so only the main thread can use it")));
    }
    Ok(())
}

/// Call it only from another thread than the main one.
pub fn is_off_limits(object: &impl Guarded, allows_group: bool) -> bool {
    object
        .guarded_node()
        .is_some_and(|node| node.is_inside_tree() && !(allows_group && is_in_thread_group(node)))
}

/// The engine does not say which group a thread is processing, so any caller of such a node is trusted.
fn is_in_thread_group(node: Gd<Node>) -> bool {
    let mut groups = std::iter::successors(Some(node), |node| node.get_parent())
        .map(|node| node.get_process_thread_group());
    groups.find(|group| *group != ProcessThreadGroup::INHERIT) == Some(ProcessThreadGroup::SUB_THREAD)
}

pub fn refuse<T: Guarded>(object: &T, method: &str) -> Error {
    let cause = format!(
        "{method}() was called from another thread, but the node is in the scene tree; call it on the main thread, or with call_deferred()"
    );
    let failure = Failure::new(Error::ERR_UNAVAILABLE, cause);
    object.last_error().unwrap_or(&LastError::default()).report(&T::class_id().to_string(), failure)
}

pub fn defer(object: &impl Guarded, method: &str, arguments: &[Variant]) {
    object.to_gd().upcast::<Object>().call_deferred(method, arguments);
}

/// Runs `work` now on the main thread. From any other, it runs there with the next deferred calls.
pub fn on_main_thread(work: impl Fn() + Send + Sync + 'static) {
    if is_main() {
        work();
    } else {
        Callable::from_sync_fn("on_main_thread", move |_| work()).call_deferred(&[]);
    }
}
