//! What far travellers need to know of the terrains, gathered once in each physics frame.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, OnceLock};

use glam::{Vec3, Vec3Swizzles};
use godot::classes::Engine;
use godot::prelude::*;
use karst_base::lock;
use karst_movement::WorldId;
pub use karst_nav::far::{HeightSource, Land, LandVersion, VertexSquare};

use crate::ground::GROUNDS;
use crate::objects::is_main_thread;

/// A node in this group always has colliders under it.
pub const BODY_GROUP: &str = "karst_bodies";

/// Has new characters that are far away begin to glide. A terrain calls it before it looks for bodies.
pub static PREPARE_NEW_CHARACTERS: OnceLock<fn()> = OnceLock::new();

static GATHERED: Mutex<Option<(u64, Arc<[FarGround]>)>> = Mutex::new(None);
static GLIDING_BODIES: Mutex<BTreeSet<InstanceId>> = Mutex::new(BTreeSet::new());

/// One terrain as plain data, which any thread can read.
pub struct FarGround {
    pub world_id: WorldId,
    pub land: Land,
    /// The physics layers that it is solid on.
    pub layers: u32,
    pub viewers: Vec<Vec3>,
    /// It has colliders within this many metres of each viewer.
    pub collision_distance: f32,
    /// It has colliders under every character, however far that is from a viewer.
    pub supports_all_bodies: bool,
}

impl FarGround {
    pub fn is_solid_under(&self, world_id: WorldId, mask: u32, position: Vec3) -> bool {
        self.world_id == world_id && self.layers & mask != 0 && self.land.covers(position)
    }

    /// Height does not count, as it does not for colliders.
    pub fn distance_to_viewer(&self, position: Vec3) -> f32 {
        self.viewers.iter().map(|viewer| viewer.xz().distance(position.xz())).fold(f32::INFINITY, f32::min)
    }
}

/// Another thread than the main one gets what that last gathered, or `None` if it has been forgotten since.
pub fn far_grounds() -> Option<Arc<[FarGround]>> {
    let frame = Engine::singleton().get_physics_frames();
    let known = lock(&GATHERED).clone();
    if !is_main_thread() || known.as_ref().is_some_and(|(gathered_in, _)| *gathered_in == frame) {
        return known.map(|(_, grounds)| grounds);
    }
    let grounds: Arc<[_]> = GROUNDS.all().iter().filter_map(|ground| ground.far_ground()).collect();
    *lock(&GATHERED) = Some((frame, Arc::clone(&grounds)));
    Some(grounds)
}

/// A terrain calls this when its land has changed, has shifted or is gone.
pub fn forget_far_grounds() {
    lock(&GATHERED).take();
}

/// While this lives, terrains build no colliders for a body.
pub struct GlidingMark(InstanceId);

impl GlidingMark {
    pub fn new(body: InstanceId) -> Self {
        lock(&GLIDING_BODIES).insert(body);
        Self(body)
    }

    pub fn is_for(&self, body: InstanceId) -> bool {
        self.0 == body
    }
}

impl Drop for GlidingMark {
    fn drop(&mut self) {
        lock(&GLIDING_BODIES).remove(&self.0);
    }
}

pub fn is_gliding(body: InstanceId) -> bool {
    lock(&GLIDING_BODIES).contains(&body)
}
