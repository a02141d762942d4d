//! A scatter as its terrain and navigation grids see it.

use godot::prelude::*;
use karst_godot_terrain::{ProceduralTerrain, TERRAIN_FOLLOWERS, TerrainFollower};
use karst_scene::changes::{ChangeSource, Region};
use karst_scene::colliders::{COLLIDER_PROVIDERS, ColliderProvider, DeferredColliders, GeometryPatch};
use karst_scene::last_error::Failure;
use karst_terrain::chunks::TrackedBody;

use super::{KarstScatter, SCATTER_GROUP, model};

struct ScatterHandle(Gd<KarstScatter>);

pub fn register() {
    COLLIDER_PROVIDERS.add(SCATTER_GROUP, |node| Some(Box::new(ScatterHandle(node.try_cast().ok()?))));
    TERRAIN_FOLLOWERS.add(SCATTER_GROUP, |node| Some(Box::new(ScatterHandle(node.try_cast().ok()?))));
}

impl ChangeSource for ScatterHandle {
    fn id(&self) -> InstanceId {
        self.0.instance_id()
    }

    fn revision(&self) -> Option<u64> {
        let scatter = self.0.bind();
        (scatter.has_colliders() && scatter.get_terrain().is_some()).then(|| scatter.history.revision())
    }

    fn changed_since(&self, revision: u64) -> Vec<Region> {
        self.0.bind().history.since(revision)
    }
}

impl ColliderProvider for ScatterHandle {
    fn bring_up_to_date(&self) {
        if self.revision().is_some() && self.0.bind().instances.get().is_some() {
            KarstScatter::follow_land(&self.0);
        }
    }

    fn colliders(&self, mask: u32, region: Region) -> Result<Option<DeferredColliders>, Failure> {
        KarstScatter::colliders(&self.0, mask, region, region)
    }

    fn patch(&self, mask: u32, region: Region, changed: Region) -> Result<Option<GeometryPatch>, Failure> {
        KarstScatter::collider_patch(&self.0, mask, region, changed)
    }

    fn template_children(&self) -> Vec<Gd<Node3D>> {
        model::samples(&self.0.clone().upcast())
    }
}

impl TerrainFollower for ScatterHandle {
    fn terrain(&self) -> Option<Gd<ProceduralTerrain>> {
        self.0.is_instance_valid().then(|| self.0.bind().get_terrain())?
    }

    fn finish_streaming(&self) {
        KarstScatter::finish_streaming(self.0.clone());
    }

    fn ensure_colliders(&self, bodies: &[TrackedBody]) {
        KarstScatter::ensure_colliders(&self.0, bodies);
    }

    fn follow_origin(&self) {
        KarstScatter::follow_transform(&self.0);
    }
}
