//! Keeps a scatter's tiles true to its terrain, its viewers and its settings.

use std::rc::Rc;
use std::sync::Arc;

use godot::classes::RigidBody3D;
use godot::global::Error;
use godot::prelude::*;
use karst_base::{SettingError, check_range};
use karst_godot_terrain::streaming::{StreamingTask, TileEvent, TileHolder};
use karst_godot_terrain::{ProceduralTerrain, TerrainView};
use karst_scene::changes::EVERYWHERE;
use karst_scene::children::remove_generated_child;
use karst_scene::convert::{ToEngine, ToGlam};
use karst_scene::last_error::Failure;
use karst_scene::lendable::lend;
use karst_scene::objects::{emit, in_editor};
use karst_terrain::ChangedArea;
use karst_terrain::chunks::{TileLayout, TrackedBody};

use super::recipe::{Batch, InstanceTiles, Kinds, ScatterColliders, ScatterRecipe};
use super::{KarstScatter, model};
use crate::impostors::Impostors;
use crate::l_system::default_mesh;
use crate::terrain_lookup::{TerrainAndView, terrain_and_view};

const INSTANCES_CHILD: &str = "Stand";
pub(super) const COLLIDERS_CHILD: &str = "Obstacles";

#[godot_api(secondary)]
impl KarstScatter {
    #[func(gd_self)]
    fn _stream(mut this: Gd<Self>) {
        let is_first_frame = !std::mem::replace(&mut this.bind_mut().has_ticked, true);
        let Some((terrain, view)) = Self::terrain_and_view(&this) else {
            let terrain = this.bind().get_terrain();
            let mut node = this.bind_mut();
            node.awaits_land = terrain.is_some_and(|terrain| terrain.bind().is_generating());
            return node.clear();
        };
        this.bind_mut().awaits_land = false;
        let budget = terrain.bind().budget();
        if is_first_frame && !in_editor() {
            Self::finish_streaming(this.clone());
        }
        budget.spend(|| {
            Self::follow_land(&this);
            if terrain.is_instance_valid() {
                let viewers = ProceduralTerrain::viewers(&terrain, &view);
                Self::lend_instances(&this, |instances| {
                    instances.update(&viewers, terrain.get_process_delta_time())
                });
                Self::update_impostors(&this, &terrain, &view, Impostors::poll);
            }
        });
        let is_behind = Self::lend_colliders(&this, |colliders| colliders.is_behind()) == Some(true);
        budget.steps(StreamingTask::ScatterColliders, is_behind, || {
            Self::lend_colliders(&this, ScatterColliders::step) == Some(true)
        });
        budget.steps(StreamingTask::ScatterInstances, false, || {
            let Some(event) = Self::lend_instances(&this, InstanceTiles::step).flatten() else {
                return false;
            };
            Self::announce(&this, [event]);
            true
        });
        if let Some(failure) = Self::lend_colliders(&this, |colliders| colliders.take_refusal()).flatten() {
            this.bind().last_error.report("KarstScatter", failure);
        }
        Self::announce_if_finished(this);
    }

    #[func(gd_self)]
    fn _prepare_physics(this: Gd<Self>) {
        let found = Self::terrain_and_view(&this).filter(|_| this.bind().has_colliders());
        let Some((terrain, view)) = found else { return };
        let budget = terrain.bind().budget();
        budget.spend(|| {
            Self::follow_land(&this);
            let tracked = ProceduralTerrain::bodies(&terrain, &view);
            let seconds = terrain.get_physics_process_delta_time();
            Self::lend_colliders(&this, |colliders| {
                colliders.ensure(&tracked.bodies, seconds);
                colliders.update(&tracked.bodies, seconds);
            });
        });
    }
}

impl KarstScatter {
    fn lend_instances<T>(this: &Gd<Self>, work: impl FnOnce(&mut InstanceTiles) -> T) -> Option<T> {
        lend(this, |node| &mut node.instances, work)
    }

    fn lend_colliders<T>(this: &Gd<Self>, work: impl FnOnce(&mut ScatterColliders) -> T) -> Option<T> {
        lend(this, |node| &mut node.colliders, work)
    }

    pub(super) fn ensure_colliders(this: &Gd<Self>, bodies: &[TrackedBody]) {
        Self::follow_land(this);
        Self::lend_colliders(this, |colliders| colliders.ensure(bodies, 0.0));
    }

    /// Nothing is placed on coarse land, since all of it would move when the detail arrives.
    pub(super) fn terrain_and_view(this: &Gd<Self>) -> Option<TerrainAndView> {
        terrain_and_view(this).filter(|(_, view)| !view.land.is_coarse())
    }

    fn clear(&mut self) {
        if self.last_attempt.take().is_some() {
            self.instances.set(None);
            self.colliders.set(None);
            self.history.record(vec![EVERYWHERE]);
            for role in [INSTANCES_CHILD, COLLIDERS_CHILD] {
                remove_generated_child(&mut self.base_mut(), role);
            }
            self.base_mut().call_deferred("update_configuration_warnings", &[]);
        }
    }

    fn read_recipe(
        this: &Gd<Self>,
        terrain: &Gd<ProceduralTerrain>,
        view: &TerrainView,
    ) -> Result<ScatterRecipe, SettingError> {
        let mut settings = Self::read_rules(this, terrain, view)?;
        settings.edit_key = this.bind().edit_key();
        let meshes = this.bind().meshes.clone();
        let scenes = this.bind().scenes.clone();
        let mut kinds = Kinds::of(&meshes, &scenes, &this.clone().upcast())?;
        let mut handle = this.clone();
        let mut node = handle.bind_mut();
        kinds.or_else(|| node.default_tree.get_or_insert_with(default_mesh).clone());
        for coordinate in node.collision_offset.to_array() {
            check_range("collision_offset", coordinate, -1e6..=1e6)?;
        }
        let collision =
            node.collider()?.map(|(shape, offset)| (shape, offset.glam(), node.collision_layer as u32));
        // Rounding keeps a terrain that turns from seeming to change its scale.
        let scale = if settings.has_impostors() {
            (view.to_world.x_axis.length() * 1024.0).round().max(1.0) / 1024.0
        } else {
            1.0
        };
        Ok(ScatterRecipe {
            settings,
            kinds,
            casts_shadows: node.casts_shadows,
            scale: scale as f32,
            collision,
        })
    }

    /// `take_pictures` decides whether it waits for those.
    pub(super) fn update_impostors(
        this: &Gd<Self>,
        terrain: &Gd<ProceduralTerrain>,
        view: &TerrainView,
        take_pictures: fn(&Impostors),
    ) {
        let shown = || this.bind().instances.get()?.builder.factory.impostors.clone();
        if let Some(impostors) =
            (this.is_instance_valid() && terrain.is_instance_valid()).then(shown).flatten()
        {
            take_pictures(&impostors);
            impostors.follow_horizons(view, &ProceduralTerrain::horizons(terrain));
        }
    }

    fn impostors_for(&mut self, recipe: &ScatterRecipe) -> Option<Rc<Impostors>> {
        let known = self.impostors.take().filter(|(kinds, _)| *kinds == recipe.kinds);
        if !recipe.settings.has_impostors() {
            return None;
        }
        let new = || (recipe.kinds.clone(), Rc::new(Impostors::new(&recipe.kinds.models())));
        let (_, impostors) = self.impostors.insert(known.unwrap_or_else(new));
        impostors.set_distances(&recipe.settings, recipe.scale);
        Some(Rc::clone(impostors))
    }

    /// Places the instances anew on new land, and in the editor after any change of the settings.
    pub(super) fn follow_land(this: &Gd<Self>) -> Error {
        let Some((terrain, view)) = Self::terrain_and_view(this) else {
            let failure = Failure::new(
                Error::ERR_UNCONFIGURED,
                "there is no generated ProceduralTerrain in the tree to stand on, or its land is still coarse",
            );
            return if this.is_instance_valid() {
                this.bind().last_error.report("KarstScatter", failure)
            } else {
                Error::FAILED
            };
        };
        let land = Arc::downgrade(&view.land);
        Self::follow_edits(this, &view);
        if !this.is_instance_valid() {
            return Error::FAILED;
        }
        let is_same_land = this.bind().last_attempt.as_ref().is_some_and(|(_, known)| known.ptr_eq(&land));
        let mut code = Error::OK;
        let are_rules_outdated = std::mem::take(&mut this.clone().bind_mut().are_rules_outdated);
        if !is_same_land || are_rules_outdated || in_editor() {
            let wanted = Self::read_recipe(this, &terrain, &view);
            let last_attempt = this.clone().bind_mut().last_attempt.replace((wanted.clone(), land));
            let is_same_recipe = last_attempt.is_some_and(|(last, _)| last == wanted);
            if !(is_same_land && is_same_recipe) {
                code = Self::place(this, wanted, is_same_recipe, &view);
            }
        }
        Self::follow_transform(this);
        code
    }

    fn place(
        this: &Gd<Self>,
        wanted: Result<ScatterRecipe, SettingError>,
        is_same_recipe: bool,
        view: &TerrainView,
    ) -> Error {
        let mut code = Error::OK;
        let wanted = wanted.and_then(|recipe| Ok((recipe.layout(&view.land)?, recipe)));
        let change = wanted.as_ref().ok().and_then(|(layout, recipe)| {
            let node = this.bind();
            let instances = node.instances.get().filter(|_| node.recipe.as_ref() == Some(recipe))?;
            let local = view
                .land
                .change_of(instances.land(), recipe.settings.edit_kinds())
                .filter(|_| is_same_recipe);
            // Scenes have a state, so those that the new land leaves in their places are kept.
            let is_alike = instances.planner.layout == *layout
                && instances.land().cell_size() == view.land.cell_size()
                && instances.land().origin() == view.land.origin();
            local.or((recipe.has_scenes() && is_alike).then(|| ChangedArea::everything(layout.limits)))
        });
        match (wanted, change) {
            (Ok(_), Some(area)) => {
                this.bind().last_error.clear();
                // The editor's view must never wait.
                Self::apply_change(this, &area, view, !in_editor());
            }
            (Ok((layout, recipe)), _) => Self::start(this.clone(), recipe, layout, view),
            (Err(cause), _) => {
                code = this.bind().last_error.report("KarstScatter", cause.into());
                this.clone().bind_mut().clear_if_on_other_land(view);
            }
        }
        if this.is_instance_valid() {
            this.clone().update_configuration_warnings();
        }
        code
    }

    /// Follows land that differs from its own only by edits and stamps. That reads none of its properties again.
    fn follow_edits(this: &Gd<Self>, view: &TerrainView) {
        let mut handle = this.clone();
        let mut node = handle.bind_mut();
        let own = node.instances.get().map(InstanceTiles::land);
        let edited = own.filter(|own| !Arc::ptr_eq(own, &view.land) && own.is_same_generation(&view.land));
        let kinds = node.recipe.as_ref().map(|recipe| recipe.settings.edit_kinds());
        let Some(area) = edited.zip(kinds).and_then(|(own, kinds)| view.land.change_of(own, kinds)) else {
            return;
        };
        if let Some((_, known)) = &mut node.last_attempt {
            *known = Arc::downgrade(&view.land);
        }
        drop(node);
        Self::apply_change(this, &area, view, false);
    }

    /// Neither engine wakes a body whose support has gone.
    fn wake_bodies(this: &Gd<Self>, area: &ChangedArea, view: &TerrainView) {
        let Some(terrain) = this.bind().get_terrain() else { return };
        let reach = this.bind().collider_reach() / f64::from(view.land.cell_size());
        for body in ProceduralTerrain::bodies(&terrain, view).within(area, reach) {
            if let Some(Ok(mut rigid)) =
                body.is_instance_valid().then(|| body.clone().try_cast::<RigidBody3D>())
            {
                rigid.set_sleeping(false);
            }
        }
    }

    /// Replaces only the tiles within a changed area, so that the rest keep their nodes.
    fn apply_change(this: &Gd<Self>, area: &ChangedArea, view: &TerrainView, waits: bool) {
        let affected =
            this.bind().recipe.as_ref().map(|recipe| recipe.settings.affected_by(&view.land, area));
        let area = affected.as_ref().unwrap_or(area);
        let regions = view.regions_of(area, this.bind().collider_reach());
        this.clone().bind_mut().history.record(regions);
        this.clone().bind_mut().was_streaming = true;
        if Self::lend_colliders(this, |colliders| colliders.apply_change(&view.land, area)).is_some() {
            Self::wake_bodies(this, area, view);
        }
        let events = Self::lend_instances(this, |instances| {
            if waits {
                instances.replace_now(&view.land, area, Vec::new())
            } else {
                instances.follow(&view.land, area).into_iter().collect()
            }
        });
        Self::announce(this, events.into_iter().flatten());
    }

    /// The instances from before stay after an error, but not on other land.
    fn clear_if_on_other_land(&mut self, view: &TerrainView) {
        if self.instances.get().is_some_and(|instances| !Arc::ptr_eq(instances.land(), &view.land)) {
            let last_attempt = self.last_attempt.clone();
            self.clear();
            self.last_attempt = last_attempt;
            self.recipe = None;
        }
    }

    fn start(mut this: Gd<Self>, recipe: ScatterRecipe, layout: TileLayout, view: &TerrainView) {
        let impostors = this.bind_mut().impostors_for(&recipe);
        let mut holder = |role| {
            let mut holder = TileHolder::new(&mut this, role, &view.land, view.centre);
            holder.node.set_as_top_level(true);
            holder
        };
        let instances = recipe.instance_tiles(holder(INSTANCES_CHILD), layout, impostors);
        let colliders = recipe.collider_tiles(holder(COLLIDERS_CHILD));
        if !in_editor() {
            model::hide_samples(&this.clone().upcast());
        }
        let mut node = this.bind_mut();
        node.instances.set(Some(instances));
        node.colliders.set(colliders);
        node.recipe = Some(recipe);
        node.history.record(vec![EVERYWHERE]);
        node.was_streaming = true;
        node.last_error.clear();
        let warning = node.mask_warning().filter(|_| !in_editor());
        drop(node);
        if let Some(warning) = warning {
            godot::global::push_warning(vslice![format!("KarstScatter: {warning}")]);
        }
    }

    fn announce_if_finished(mut this: Gd<Self>) {
        if this.is_instance_valid() {
            let is_streaming = this.bind().is_streaming();
            if std::mem::replace(&mut this.bind_mut().was_streaming, is_streaming) && !is_streaming {
                emit(&this, "streaming_finished", &[]);
            }
        }
    }

    /// Follows the terrain's transform and origin.
    pub(super) fn follow_transform(this: &Gd<Self>) {
        let Some((terrain, view)) = Self::terrain_and_view(this) else { return };
        Self::update_impostors(this, &terrain, &view, |_| {});
        Self::lend_instances(this, |instances| {
            instances.builder.holder.move_to(view.to_world.engine());
            instances.recentre(view.centre);
        });
        Self::lend_colliders(this, |colliders| {
            colliders.builder.holder.move_to(view.to_world.engine());
            colliders.recentre(view.centre);
        });
    }

    /// Emits `scene_placed` for each new scene of the families that have been loaded or changed.
    pub(super) fn announce(this: &Gd<Self>, events: impl IntoIterator<Item = TileEvent<Batch>>) {
        for event in events {
            let family = match event {
                TileEvent::Loaded(family) if this.is_instance_valid() => family,
                TileEvent::Replaced { tile, .. } if this.is_instance_valid() => tile.parent(),
                _ => continue,
            };
            let scenes: Vec<_> = {
                let node = this.bind();
                let tiles = node.instances.get().and_then(|instances| instances.planner.get(family));
                let batches = tiles.into_iter().flatten().flatten().flat_map(|tile| &tile.parts);
                let new_scene = |batch: &Batch| {
                    let scene = batch.scene.as_ref().filter(|scene| !scene.is_announced.replace(true))?;
                    Some((batch.node?, scene.instance.id as i64))
                };
                batches.filter_map(new_scene).collect()
            };
            for (node, id) in scenes {
                if let Ok(node) = Gd::<Node3D>::try_from_instance_id(node) {
                    emit(this, "scene_placed", vslice![node, id]);
                }
            }
        }
    }
}
