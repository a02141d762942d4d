//! Nodes that stand on a terrain and stream with it, such as scatters.

use godot::prelude::*;
use karst_scene::registry::Registry;
use karst_terrain::chunks::TrackedBody;

use super::ProceduralTerrain;

pub static TERRAIN_FOLLOWERS: Registry<dyn TerrainFollower> = Registry::empty();

pub trait TerrainFollower {
    /// Returns `None` also once the follower has been freed.
    fn terrain(&self) -> Option<Gd<ProceduralTerrain>>;

    /// Builds all that the terrain's viewers should see, now.
    fn finish_streaming(&self);

    /// Builds the colliders that the bodies could touch, now.
    fn ensure_colliders(&self, bodies: &[TrackedBody]);

    /// Called after the terrain has shifted the origin.
    fn follow_origin(&self);
}

/// Each is checked only when its turn comes, since an earlier one may run a script that frees it.
pub fn followers_of(terrain: &Gd<ProceduralTerrain>) -> impl Iterator<Item = Box<dyn TerrainFollower>> {
    // A terrain outside the tree has none, and may belong to a thread that must not look at the others.
    let all = if terrain.is_instance_valid() && terrain.is_inside_tree() {
        TERRAIN_FOLLOWERS.all()
    } else {
        Vec::new()
    };
    all.into_iter().filter(move |follower| follower.terrain().as_ref() == Some(terrain))
}
