//! Keeps a grass's tiles true to its terrain, its viewers and its settings.

use std::sync::{Arc, Weak};

use godot::classes::DisplayServer;
use godot::global::Error;
use godot::prelude::*;
use karst_godot_terrain::streaming::{StreamingTask, TileHolder, note_if_moving, track_all_bodies};
use karst_godot_terrain::{ProceduralTerrain, TerrainView};
use karst_scene::children::remove_generated_child;
use karst_scene::convert::ToEngine;
use karst_scene::last_error::Failure;
use karst_scene::objects::{in_editor, set_ticking};
use karst_terrain::{EditKinds, Landscape};

use super::KarstGrass;
use super::recipe::{GrassRecipe, GrassTiles};
use crate::terrain_lookup::{TerrainAndView, terrain_and_view};

const TILES_CHILD: &str = "Tufts";

/// The plain values of the properties. They are much quicker to compare than a recipe is to read.
#[derive(PartialEq)]
struct PropertyValues {
    numbers: [u64; 12],
    switches: [bool; 3],
    resources: Vec<Option<InstanceId>>,
}

/// What the recipe was last read from, and how that went.
pub struct Attempt {
    values: PropertyValues,
    land: Weak<Landscape>,
    code: Error,
}

#[godot_api(secondary)]
impl KarstGrass {
    #[func(gd_self)]
    fn _stream(mut this: Gd<Self>) {
        if !this.is_visible_in_tree() {
            return;
        }
        let Some((terrain, _)) = terrain_and_view(&this) else {
            if this.is_instance_valid() {
                this.bind_mut().clear();
            }
            return;
        };
        if !std::mem::replace(&mut this.bind_mut().has_ticked, true) && !in_editor() {
            Self::build_now(&this);
        }
        let budget = terrain.bind().budget();
        budget.spend(|| {
            let Ok((terrain, view)) = Self::follow_land(&this) else { return };
            let viewers = ProceduralTerrain::viewers(&terrain, &view);
            Self::lend_tiles(&this, |tiles| tiles.update(&viewers, terrain.get_process_delta_time()));
            Self::update_uniforms(this.clone(), &terrain, &view);
        });
        budget.steps(StreamingTask::ScatterInstances, false, || {
            Self::lend_tiles(&this, GrassTiles::step).flatten().is_some()
        });
    }

    #[func(gd_self)]
    fn _note_node(_this: Gd<Self>, node: Option<Gd<Node>>) {
        node.into_iter().for_each(note_if_moving);
    }
}

impl KarstGrass {
    pub(super) fn update_ticking(&self, is_in_tree: bool) {
        let is_seen = self.is_asked_for || in_editor() || DisplayServer::singleton().get_name() != "headless";
        set_ticking(&self.to_gd(), "process_frame", "_stream", is_in_tree && is_seen);
    }

    pub(super) fn build_now(this: &Gd<Self>) -> Error {
        {
            let mut handle = this.clone();
            let mut node = handle.bind_mut();
            node.is_asked_for = true;
            node.bodies.choose_again();
            if node.base().is_inside_tree() {
                node.update_ticking(true);
            }
        }
        Self::refresh_cover(this);
        let (terrain, view) = match Self::follow_land(this) {
            Ok(found) => found,
            Err(code) => return code,
        };
        let viewers = ProceduralTerrain::viewers_now(&terrain, &view);
        Self::lend_tiles(this, |tiles| tiles.finish(&viewers));
        if !(this.is_instance_valid() && terrain.is_instance_valid()) {
            return Error::FAILED;
        }
        Self::update_uniforms(this.clone(), &terrain, &view);
        this.bind().last_attempt.as_ref().map_or(Error::FAILED, |attempt| attempt.code)
    }

    /// Has the terrain take up the changes of its surfaces and biomes, which it would do only in its next frame.
    pub(super) fn refresh_cover(this: &Gd<Self>) {
        if let Some((terrain, _)) = terrain_and_view(this) {
            ProceduralTerrain::covered_view(&terrain);
        }
    }

    fn clear(&mut self) {
        if self.last_attempt.take().is_some() {
            self.recipe = None;
            self.remove_tiles();
            self.base_mut().call_deferred("update_configuration_warnings", &[]);
        }
    }

    fn remove_tiles(&mut self) {
        self.tiles.set(None);
        remove_generated_child(&mut self.base_mut(), TILES_CHILD);
    }

    fn property_values(&self) -> PropertyValues {
        let Color { r, g, b, .. } = self.tint;
        let numbers = [
            f64::from_bits(self.seed as u64),
            self.density,
            self.height,
            self.view_distance,
            self.detail_distance,
            self.flower_share,
            self.blade_width,
            self.ground_blend,
            self.sway,
            r.into(),
            g.into(),
            b.into(),
        ];
        let masks = self.masks.iter_shared().map(|mask| mask.as_ref().map(Gd::instance_id));
        PropertyValues {
            // Bits are compared, since NaN is not equal to itself.
            numbers: numbers.map(f64::to_bits),
            switches: [self.needs_grassy_surface, self.avoids_water, self.casts_shadows],
            resources: masks.chain([self.mesh.as_ref().map(Gd::instance_id)]).collect(),
        }
    }

    /// Reads the recipe again after a change, and drops the tiles if that differs. It fails only without a terrain.
    pub(super) fn follow_settings(this: &Gd<Self>) -> Result<TerrainAndView, Error> {
        let Some((terrain, view)) = terrain_and_view(this) else {
            let cause = "there is no generated ProceduralTerrain in the tree to grow on";
            let report = || {
                this.clone().bind_mut().clear();
                this.bind().last_error.report("KarstGrass", Failure::new(Error::ERR_UNCONFIGURED, cause))
            };
            return Err(if this.is_instance_valid() { report() } else { Error::FAILED });
        };
        let values = this.bind().property_values();
        let land = Arc::downgrade(&view.land);
        let is_first = this.bind().last_attempt.is_none();
        let is_same = |last: &Attempt| last.values == values && last.land.ptr_eq(&land);
        // Masks and meshes give no notice of all their changes, so the editor reads them in each frame.
        if this.bind().last_attempt.as_ref().is_some_and(is_same) && !in_editor() {
            return Ok((terrain, view));
        }
        let wanted = GrassRecipe::read(this, &terrain, &view);
        let mut handle = this.clone();
        let mut node = handle.bind_mut();
        let warnings = (node.last_error.get(), node.mask_warning.clone());
        let outcome = node.last_error.settle("KarstGrass", wanted.map_err(Failure::from));
        node.last_attempt =
            Some(Attempt { values, land, code: outcome.as_ref().err().copied().unwrap_or(Error::OK) });
        if let Ok(recipe) = outcome {
            node.valid_style = node.style().unwrap_or(node.valid_style);
            node.mask_warning = recipe.mask_warning(&view.land);
            if is_first || node.recipe.as_ref() != Some(&recipe) {
                node.recipe = Some(recipe);
                node.remove_tiles();
            }
        }
        if warnings != (node.last_error.get(), node.mask_warning.clone()) || is_first {
            node.base_mut().call_deferred("update_configuration_warnings", &[]);
            if let Some(warning) = node.mask_warning.clone().filter(|_| !in_editor()) {
                godot::global::push_warning(vslice![format!("KarstGrass: {warning}")]);
            }
        }
        Ok((terrain, view))
    }

    /// Makes the tiles if there are none, and has them follow the land, the terrain's transform and its origin.
    fn follow_land(this: &Gd<Self>) -> Result<TerrainAndView, Error> {
        let (terrain, view) = Self::follow_settings(this)?;
        if Self::lend_tiles(this, |tiles| follow_change(tiles, &view.land)) == Some(false) {
            this.clone().bind_mut().remove_tiles();
        }
        if this.is_instance_valid() && !this.bind().tiles.exists() {
            Self::start(this.clone(), &view);
        }
        Self::lend_tiles(this, |tiles| {
            tiles.builder.holder.move_to(view.to_world.engine());
            tiles.recentre(view.centre);
        });
        if !(this.is_instance_valid() && terrain.is_instance_valid()) {
            return Err(Error::FAILED);
        }
        if this.bind().bends_from_bodies && !in_editor() {
            track_all_bodies(&Callable::from_object_method(this, "_note_node"));
        }
        Ok((terrain, view))
    }

    fn start(mut this: Gd<Self>, view: &TerrainView) {
        // After an error, the recipe from before may not suit this land.
        let suits = |recipe: &GrassRecipe| recipe.settings.layout(&view.land) == Ok(recipe.layout);
        let Some(recipe) = this.bind().recipe.clone().filter(suits) else { return };
        let mut holder = TileHolder::new(&mut this, TILES_CHILD, &view.land, view.centre);
        if this.is_instance_valid() {
            holder.node.set_as_top_level(true);
            this.bind_mut().tiles.set(Some(recipe.tiles(holder)));
        }
    }
}

/// Replaces the tiles in which the land has changed. Returns false if the land is too different for that.
fn follow_change(tiles: &mut GrassTiles, land: &Arc<Landscape>) -> bool {
    let own = tiles.land();
    if Arc::ptr_eq(own, land) {
        return true;
    }
    let is_alike =
        own.limits() == land.limits() && own.cell_size() == land.cell_size() && own.origin() == land.origin();
    let local = land.change_of(own, EditKinds::GROUND.with_cover()).filter(|_| is_alike);
    // Grass that stayed on wholly new land until it was replaced would hang in the air.
    local.map(|area| tiles.follow(land, &area)).is_some()
}
