//! Which physics engine runs, and its limits. The engine reads these settings only when it starts.

use std::sync::LazyLock;

use godot::classes::physics_server_3d::BodyState;
use godot::classes::{PhysicsServer3D, ProjectSettings, StaticBody3D};
use godot::global::Error;
use godot::prelude::*;

use crate::last_error::Failure;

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

/// With physics on its own thread, the engine answers queries only in a physics frame.
pub fn is_threaded() -> bool {
    static IS_THREADED: LazyLock<bool> =
        LazyLock::new(|| setting("physics/3d/run_on_separate_thread").booleanize());
    *IS_THREADED
}

/// This is Jolt's limit. Godot Physics has none, but gains from few bodies too.
pub fn max_bodies() -> usize {
    static MAX_BODIES: LazyLock<usize> = LazyLock::new(|| {
        setting("physics/jolt_physics_3d/limits/max_bodies").try_to::<u32>().unwrap_or(10_240) as usize
    });
    *MAX_BODIES
}

/// Whether a static body that has just entered the tree was one too many for Jolt.
pub fn is_refused(body: &StaticBody3D) -> bool {
    // Jolt puts a static body to sleep, unless it could not make one.
    // Outside the tree this may be a worker, whose question to the server would wait for the main thread.
    is_jolt()
        && body.is_inside_tree()
        && PhysicsServer3D::singleton().body_get_space(body.get_rid()).is_valid()
        && !PhysicsServer3D::singleton().body_get_state(body.get_rid(), BodyState::SLEEPING).booleanize()
}

pub fn out_of_bodies() -> Failure {
    let cause = format!(
        "Jolt has refused a body, since it has {} already, so some colliders may be missing; raise physics/jolt_physics_3d/limits/max_bodies in the project settings",
        max_bodies()
    );
    Failure::new(Error::ERR_OUT_OF_MEMORY, cause)
}

/// Godot Physics lets queries find a body's new shapes only after its next step, or once the body is placed again.
pub fn publish_new_shapes(body: &StaticBody3D) {
    if !is_jolt() && body.is_inside_tree() {
        let transform = body.get_global_transform().to_variant();
        PhysicsServer3D::singleton().body_set_state(body.get_rid(), BodyState::TRANSFORM, &transform);
    }
}
