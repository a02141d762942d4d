//! The library that Godot loads. It links the bindings of each area, and registers what they offer each other.

mod loader;

use godot::init::InitStage;
use godot::prelude::*;

struct Karst;

// SAFETY: worker threads are joined before the library unloads. They get plain Rust data, and private copies of
// layers' scripts and noises, which are taken from them before the engine shuts down.
#[gdextension]
unsafe impl ExtensionLibrary for Karst {
    /// Godot asks for this first, before the `godot` crate can warn of anything.
    #[cfg(not(feature = "editor"))]
    fn min_level() -> godot::init::InitLevel {
        allow_help_in_exported_game();
        godot::init::InitLevel::Scene
    }

    fn on_stage_init(stage: InitStage) {
        if stage == InitStage::Scene {
            loader::register();
            karst_godot_ai::register();
            karst_godot_levels::register();
            karst_godot_plants::register();
            karst_godot_terrain::register();
            #[cfg(feature = "editor")]
            karst_godot_editor::register_probe();
        } else if stage == InitStage::MainLoop {
            karst_godot_plants::register_wind();
            karst_scene::monitors::register();
            karst_godot_nav::register_monitors();
            karst_godot_terrain::register_monitors();
        }
    }

    fn on_stage_deinit(stage: InitStage) {
        // Reloading the library skips the main loop's stage.
        if matches!(stage, InitStage::MainLoop | InitStage::Scene) {
            karst_godot_terrain::release_layer_scripts();
            karst_scene::monitors::unregister();
        }
        if stage == InitStage::Scene {
            loader::unregister();
            #[cfg(feature = "editor")]
            karst_godot_editor::unregister_probe();
            karst_base::shut_down();
        }
    }
}

/// Both libraries share one build of the `godot` crate, which halves the build time. That build holds the F1 help,
/// and warns of it in an exported game unless this variable names the warning.
#[cfg(not(feature = "editor"))]
fn allow_help_in_exported_game() {
    const VARIABLE: &str = "GDRUST_SUPPRESSED_WARNINGS";
    let others = std::env::var(VARIABLE).unwrap_or_default();
    // SAFETY: a game loads its extensions while it starts, before any of its threads has work.
    unsafe { std::env::set_var(VARIABLE, format!("RegisterDocsInExport,{others}")) };
}
