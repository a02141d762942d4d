//! Karst's classes as Godot sees them. This crate converts, schedules and emits; the rules are in
//! the engine-free crates.
//!
//! Engine calls can come back into a node, as a notification or through a signal handler. So
//! methods that make such calls take `this: Gd<Self>` and hold no borrow while they do.

mod ai;
mod background;
mod cached;
mod children;
mod convert;
#[cfg(feature = "editor")]
mod editor;
mod files;
mod last_error;
mod levels;
mod loader;
mod model;
mod nav;
mod objects;
mod physics;
mod plants;
mod streaming;
mod terrain;
mod threads;
mod watched;

use godot::init::InitStage;
use godot::prelude::*;

struct Karst;

// SAFETY: worker threads get plain Rust data only, and are joined before the library unloads.
#[gdextension]
unsafe impl ExtensionLibrary for Karst {
    fn on_stage_init(stage: InitStage) {
        if stage == InitStage::Scene {
            loader::register();
            ai::register_settings();
            #[cfg(feature = "editor")]
            ai::register_probe();
        }
    }

    fn on_stage_deinit(stage: InitStage) {
        if stage == InitStage::Scene {
            loader::unregister();
            #[cfg(feature = "editor")]
            ai::unregister_probe();
            karst_base::shut_down();
        }
    }
}
