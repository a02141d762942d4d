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
        self.0.bind().data.revision()
    }

    fn changed_since(&self, revision: u64) -> Vec<Region> {
        self.0.bind().data.changed_since(revision)
    }
}

impl ColliderProvider for TerrainHandle {
    fn bring_up_to_date(&self) {
        ProceduralTerrain::generate_early(&self.0);
    }

    fn colliders(&self, mask: u32, region: Region) -> Result<Option<DeferredColliders>, Failure> {
        let view = ProceduralTerrain::view(&self.0).filter(|_| self.0.bind().solid_layers() & mask != 0);
        Ok(view.map_or(Ok(None), |view| view.colliders(region))?)
    }
}

impl Ground for TerrainHandle {
    fn height_at(&self, position: Vector3) -> f32 {
        ProceduralTerrain::view_for_query(&self.0).map_or(f32::NAN, |view| view.height_at(position) as f32)
    }

    fn is_in_cave(&self, position: Vector3) -> bool {
        ProceduralTerrain::current_view(&self.0).is_some_and(|view| view.is_in_cave(position))
    }

    fn origin(&self) -> Option<DVec3> {
        let terrain = self.0.bind();
        let cells = DVec3::new(terrain.offset.x.into(), 0.0, terrain.offset.y.into());
        let metres = cells * f64::from(*terrain.cell_size as f32);
        Some(global_transform(&self.0).transform_vector3(-metres))
            .filter(|origin| *terrain.endless && origin.is_finite())
    }
}
