//! A terrain as characters and navigation grids see it.

use glam::DVec3;
use godot::prelude::*;
use karst_scene::changes::{ChangeSource, Region};
use karst_scene::colliders::{COLLIDER_PROVIDERS, ColliderProvider, DeferredColliders};
use karst_scene::ground::{GROUNDS, Ground};
use karst_scene::last_error::Failure;
use karst_scene::objects::global_transform;

use super::{ProceduralTerrain, TERRAIN_GROUP};

struct TerrainHandle(Gd<ProceduralTerrain>);

pub fn register() {
    COLLIDER_PROVIDERS.add(TERRAIN_GROUP, |node| Some(Box::new(TerrainHandle(node.try_cast().ok()?))));
    GROUNDS.add(TERRAIN_GROUP, |node| Some(Box::new(TerrainHandle(node.try_cast().ok()?))));
}

impl ChangeSource for TerrainHandle {
    fn id(&self) -> InstanceId {
        self.0.instance_id()
    }

    fn revision(&self) -> Option<u64> {
        self.0.bind().land_id()
    }
}

impl ColliderProvider for TerrainHandle {
    fn bring_up_to_date(&self) {
        ProceduralTerrain::generate_early(self.0.clone());
    }

    fn colliders(&self, mask: u32, region: Region) -> Result<Option<DeferredColliders>, Failure> {
        Ok(ProceduralTerrain::collider(&self.0, mask, region)?)
    }
}

impl Ground for TerrainHandle {
    fn height_at(&self, position: Vector3) -> f32 {
        ProceduralTerrain::get_height_at(self.0.clone(), position) as f32
    }

    fn is_in_cave(&self, position: Vector3) -> bool {
        ProceduralTerrain::is_in_cave(self.0.clone(), position)
    }

    fn origin(&self) -> Option<DVec3> {
        let terrain = self.0.bind();
        let cells = DVec3::new(terrain.offset.x.into(), 0.0, terrain.offset.y.into());
        let metres = cells * f64::from(terrain.cell_size as f32);
        Some(global_transform(&self.0).transform_vector3(-metres))
            .filter(|origin| terrain.endless && origin.is_finite())
    }
}
