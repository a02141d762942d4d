//! What the project's settings say of the physics engine. The engine reads them only when it starts.

use std::sync::LazyLock;

use godot::classes::ProjectSettings;
use godot::prelude::*;

fn setting(name: &str) -> Variant {
    let settings = ProjectSettings::singleton();
    if settings.has_setting(name) { settings.get_setting_with_override(name) } else { Variant::nil() }
}

/// The server's class is the same under both engines, and a space cannot be asked at all times or from all threads.
pub fn is_jolt() -> bool {
    static IS_JOLT: LazyLock<bool> =
        LazyLock::new(|| setting("physics/3d/physics_engine").stringify().contains("Jolt"));
    *IS_JOLT
}

/// Then the engine answers queries only in a physics frame.
pub fn is_threaded() -> bool {
    static IS_THREADED: LazyLock<bool> =
        LazyLock::new(|| setting("physics/3d/run_on_separate_thread").booleanize());
    *IS_THREADED
}

/// Jolt's limit. Godot Physics has none, but gains from few bodies too.
pub fn max_bodies() -> usize {
    static MAX_BODIES: LazyLock<usize> = LazyLock::new(|| {
        setting("physics/jolt_physics_3d/limits/max_bodies").try_to::<u32>().unwrap_or(10_240) as usize
    });
    *MAX_BODIES
}
