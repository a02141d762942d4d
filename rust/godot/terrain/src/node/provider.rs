//! A terrain as characters and navigation grids see it.

use std::rc::Rc;

use glam::DVec3;
use godot::prelude::*;
use karst_scene::changes::{ChangeSource, Region};
use karst_scene::character::body_node::world_id_of;
use karst_scene::colliders::{COLLIDER_PROVIDERS, ColliderProvider, DeferredColliders, GeometryPatch};
use karst_scene::convert::ToGlam;
use karst_scene::far_grounds::{FarGround, LandVersion};
use karst_scene::ground::{GROUNDS, Ground, WaterLevels};
use karst_scene::last_error::Failure;
use karst_scene::monitors;
use karst_scene::objects::{global_transform, members};

use super::{ProceduralTerrain, TERRAIN_GROUP};
use crate::height_source::far_land;
use crate::view::TerrainView;
use crate::water::level_on;

struct TerrainHandle(Gd<ProceduralTerrain>);

pub fn register() {
    crate::water::register();
    crate::disk_cache::register_setting();
    COLLIDER_PROVIDERS.add(TERRAIN_GROUP, |node| Some(Box::new(TerrainHandle(node.try_cast().ok()?))));
    GROUNDS.add(TERRAIN_GROUP, |node| Some(Box::new(TerrainHandle(node.try_cast().ok()?))));
}

pub fn register_monitors() {
    let missing = |terrain: &Gd<ProceduralTerrain>| terrain.bind().mesher.missing_chunk_count();
    monitors::add("missing_chunks", move || members(TERRAIN_GROUP).iter().map(missing).sum::<usize>() as f64);
}

impl TerrainHandle {
    /// Returns `None` unless the terrain is solid on a layer of `mask`.
    fn view_on(&self, mask: u32) -> Option<TerrainView> {
        ProceduralTerrain::view(&self.0).filter(|_| self.0.bind().solid_layers() & mask != 0)
    }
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
        Ok(self.view_on(mask).map_or(Ok(None), |view| view.colliders(region))?)
    }

    fn patch(&self, mask: u32, region: Region, changed: Region) -> Result<Option<GeometryPatch>, Failure> {
        Ok(self.view_on(mask).map_or(Ok(None), |view| view.collider_patch(region, changed))?)
    }

    fn is_from_worker(&self) -> bool {
        self.0.bind().is_land_from_worker
    }

    fn generation(&self) -> u64 {
        self.0.bind().data.generation()
    }
}

impl Ground for TerrainHandle {
    fn height_at(&self, position: Vector3) -> f32 {
        let view = ProceduralTerrain::view_for_query(&self.0).filter(|view| !view.is_hole_at(position));
        view.map_or(f32::NAN, |view| view.height_at(position) as f32)
    }

    fn is_in_cave(&self, position: Vector3) -> bool {
        ProceduralTerrain::current_view(&self.0).is_some_and(|view| view.is_in_cave(position))
    }

    fn surface_at(&self, position: Vector3) -> Option<usize> {
        ProceduralTerrain::get_surface_at(self.0.clone(), position).try_into().ok()
    }

    fn water_levels(&self) -> Option<WaterLevels> {
        let view = ProceduralTerrain::view(&self.0)?;
        view.land.overlay().geography.water.as_ref()?;
        Some(Rc::new(move |position| level_on(&view, position)))
    }

    fn origin(&self) -> Option<DVec3> {
        let terrain = self.0.bind();
        let cells = DVec3::new(terrain.offset.x.into(), 0.0, terrain.offset.y.into());
        let metres = cells * f64::from(*terrain.cell_size as f32);
        Some(global_transform(&self.0).transform_vector3(-metres))
            .filter(|origin| *terrain.endless && origin.is_finite())
    }

    fn far_ground(&self) -> Option<FarGround> {
        let version = LandVersion { id: self.id().to_i64(), revision: self.revision()? };
        let land = far_land(&ProceduralTerrain::view(&self.0)?, version)?;
        let viewers = ProceduralTerrain::viewer_nodes(&self.0);
        let terrain = self.0.bind();
        Some(FarGround {
            world_id: world_id_of(&self.0),
            land,
            layers: terrain.solid_layers(),
            viewers: viewers.iter().map(|viewer| viewer.get_global_position().glam()).collect(),
            collision_distance: terrain.collision_distance as f32,
            supports_all_bodies: terrain.collision_tracks_all_bodies || !terrain.collision.has_tiles(),
        })
    }

    fn load_colliders(&self, position: Vector3, radius: f32) {
        ProceduralTerrain::load_collision_at(self.0.clone(), position, radius.into());
    }
}
