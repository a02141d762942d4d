//! Keeps the water's tiles true to its terrain and its viewers.

use std::sync::Arc;

use godot::prelude::*;
use karst_scene::children::{generated_child, remove_generated_child};
use karst_scene::convert::ToEngine;
use karst_scene::lendable::lend;
use karst_scene::objects::{in_editor, is_drawing};
use karst_terrain::Landscape;
use karst_terrain::chunks::TrackedBody;
use karst_terrain::water::WaterMesh;

use super::tiles::{WaterTiles, engine_mesh, new_tiles};
use super::{KarstWater, WATER_GROUP};
use crate::geography::terrain_above;
use crate::streaming::{StreamingTask, TileHolder};
use crate::{ProceduralTerrain, TERRAIN_FOLLOWERS, TerrainFollower, TerrainView};

const TILES_CHILD: &str = "Surface";
/// The sea around finite land reaches this many metres, or this many times as far as the land is wide.
const SEA_REACH: f32 = 30_000.0;
const SEA_WIDTHS: f32 = 10.0;

struct WaterHandle(Gd<KarstWater>);

pub fn register() {
    TERRAIN_FOLLOWERS.add(WATER_GROUP, |node| Some(Box::new(WaterHandle(node.try_cast().ok()?))));
}

impl TerrainFollower for WaterHandle {
    fn terrain(&self) -> Option<Gd<ProceduralTerrain>> {
        self.0.is_instance_valid().then(|| terrain_above(&self.0))?
    }

    fn finish_streaming(&self) {
        KarstWater::build_now(&self.0);
    }

    fn ensure_colliders(&self, _: &[TrackedBody]) {}

    fn follow_origin(&self) {
        if let Some(view) = self.terrain().and_then(|terrain| ProceduralTerrain::view(&terrain)) {
            KarstWater::lend_tiles(&self.0, |tiles| tiles.recentre(view.centre));
        }
    }
}

#[godot_api(secondary)]
impl KarstWater {
    #[func(gd_self)]
    fn _stream(this: Gd<Self>) {
        let had_tiles = this.bind().tiles.exists();
        let Some((terrain, view)) = Self::follow_land(&this) else { return };
        let viewers = ProceduralTerrain::viewers(&terrain, &view);
        // New land must not be seen dry, and the editor must not wait for endless land.
        if !had_tiles && (view.land.is_bounded() || !in_editor()) {
            Self::lend_tiles(&this, |tiles| tiles.finish(&viewers));
        }
        let Some(budget) = terrain.is_instance_valid().then(|| terrain.bind().budget()) else { return };
        budget.spend(|| {
            Self::lend_tiles(&this, |tiles| tiles.update(&viewers, terrain.get_process_delta_time()))
        });
        budget.steps(StreamingTask::Pages, false, || {
            Self::lend_tiles(&this, WaterTiles::step).flatten().is_some()
        });
    }
}

impl KarstWater {
    fn lend_tiles<T>(this: &Gd<Self>, work: impl FnOnce(&mut WaterTiles) -> T) -> Option<T> {
        lend(this, |node| &mut node.tiles, work)
    }

    pub(super) fn build_now(this: &Gd<Self>) {
        if let Some((terrain, view)) = Self::follow_land(this) {
            let viewers = ProceduralTerrain::viewers_now(&terrain, &view);
            Self::lend_tiles(this, |tiles| tiles.finish(&viewers));
        }
    }

    /// Makes or drops the tiles, and has them follow the land. Returns `None` if there is nothing to draw.
    fn follow_land(this: &Gd<Self>) -> Option<(Gd<ProceduralTerrain>, TerrainView)> {
        let found = Self::current_view(this);
        if !(this.is_instance_valid() && this.is_inside_tree() && (is_drawing() || this.bind().is_asked_for))
        {
            return None;
        }
        Self::update_underwater(this, found.as_ref().map(|(_, view)| view));
        let Some((terrain, view)) = found else {
            Self::remove_tiles(this.clone());
            return None;
        };
        let reach = terrain.bind().view_reach();
        let layout = WaterMesh::layout(&view.land, reach);
        let material = this.clone().bind_mut().material_in_use();
        let still_fits = |tiles: &mut WaterTiles| {
            tiles.planner.layout == layout
                && tiles.builder.factory.material == material
                && follow_change(tiles, &view.land)
        };
        if Self::lend_tiles(this, still_fits) == Some(false) {
            Self::remove_tiles(this.clone());
        }
        if this.is_instance_valid() && !this.bind().tiles.exists() {
            let mut holder = TileHolder::new(&mut this.clone(), TILES_CHILD, &view.land, view.centre);
            this.is_instance_valid().then_some(())?;
            holder.node.set_as_top_level(true);
            let mut tiles = new_tiles(holder, layout, material);
            add_open_sea(&mut tiles, &view.land);
            this.is_instance_valid().then(|| this.clone().bind_mut().tiles.set(Some(tiles)))?;
        }
        Self::lend_tiles(this, |tiles| {
            tiles.builder.holder.move_to(view.to_world.engine());
            tiles.recentre(view.centre);
        });
        let seen =
            if view.land.is_bounded() { 0.0 } else { f64::from(reach) * view.to_world.x_axis.length() };
        this.is_instance_valid().then(|| this.clone().bind_mut().update_material(seen))?;
        terrain.is_instance_valid().then_some((terrain, view))
    }

    fn remove_tiles(mut this: Gd<Self>) {
        if this.bind().tiles.exists() || generated_child::<Node>(&this, TILES_CHILD).is_some() {
            this.bind_mut().tiles.set(None);
            remove_generated_child(&mut this, TILES_CHILD);
        }
    }
}

fn add_open_sea(tiles: &mut WaterTiles, land: &Landscape) {
    let water = land.overlay().geography.water.as_ref().filter(|_| land.is_bounded());
    if let Some(level) = water.and_then(|water| water.settings.sea()) {
        let width = land.limits()[1].max_element() as f32 * land.cell_size();
        let mut sea = tiles.builder.factory.instance();
        sea.set_mesh(&engine_mesh(&WaterMesh::open_sea(land, level, SEA_REACH.max(SEA_WIDTHS * width))));
        tiles.builder.holder.node.add_child(&sea);
    }
}

/// Replaces the tiles in which the land has changed. Returns false if the land is too different for that.
fn follow_change(tiles: &mut WaterTiles, land: &Arc<Landscape>) -> bool {
    let own = tiles.land();
    if Arc::ptr_eq(own, land) {
        return true;
    }
    land.change_since(own).map(|area| tiles.follow(land, &area)).is_some()
}
