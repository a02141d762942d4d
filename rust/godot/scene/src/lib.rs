//! What the areas of the bindings share, and the traits through which they meet.
//!
//! Engine calls can come back into a node, as a notification or through a signal handler. So throughout the bindings,
//! methods that make such calls take `this: Gd<Self>` and hold no borrow while they do.

pub mod background;
pub mod burial;
pub mod cached;
pub mod changes;
pub mod character;
pub mod children;
pub mod colliders;
pub mod convert;
pub mod far_grounds;
pub mod files;
pub mod ground;
pub mod last_error;
pub mod lendable;
pub mod model;
pub mod monitors;
pub mod objects;
pub mod origin;
pub mod physics;
pub mod project_settings;
pub mod registry;
pub mod shapes;
pub mod teleport;
pub mod threads;
pub mod watched;
