//! Keeping a scatter's tiles true to its terrain, its viewers and its settings.

use std::sync::Arc;

use godot::global::Error;
use godot::prelude::*;
use karst_base::{SettingError, check_range};
use karst_terrain::ScatterSettings;
use karst_terrain::chunks::{Layout, Mover};
use karst_terrain::fields::Fields;

use super::recipe::{Batch, Kinds, Obstacles, Recipe, Stand};
use super::{KarstScatter, model};
use karst_godot_terrain::streaming::{Change, Site, Work};
use karst_godot_terrain::{Outlook, ProceduralTerrain, Reader};
use karst_scene::children::remove_generated_child;
use karst_scene::convert::{ToEngine, ToGlam};
use karst_scene::last_error::Failure;
use karst_scene::objects::{emit, in_editor, lend};

#[godot_api(secondary)]
impl KarstScatter {
    #[func(gd_self)]
    fn _stream(this: Gd<Self>) {
        let is_first_frame = !std::mem::replace(&mut this.clone().bind_mut().has_ticked, true);
        let Some((terrain, outlook)) = Self::ground(&this) else { return this.clone().bind_mut().clear() };
        let budget = terrain.bind().budget();
        if is_first_frame && !in_editor() {
            Self::finish_streaming(this.clone());
        }
        budget.spend(|| {
            Self::keep_up(&this);
            if terrain.is_instance_valid() {
                let (viewers, seconds) =
                    (ProceduralTerrain::viewers(&terrain, &outlook), terrain.get_process_delta_time());
                Self::lend(&this, |node| &mut node.stand, |stand| stand.look(&viewers, seconds));
            }
        });
        let is_behind = Self::lend(&this, |node| &mut node.obstacles, |obstacles| obstacles.is_behind());
        budget.steps(Work::Obstacles, is_behind == Some(true), || {
            Self::lend(&this, |node| &mut node.obstacles, Obstacles::step) == Some(true)
        });
        budget.steps(Work::Stand, false, || {
            let change = Self::lend(&this, |node| &mut node.stand, Stand::step).flatten();
            change.map(|change| Self::announce(&this, change)).is_some()
        });
        if let Some(failure) =
            Self::lend(&this, |node| &mut node.obstacles, |obstacles| obstacles.take_refusal()).flatten()
        {
            this.bind().last_error.report("KarstScatter", failure);
        }
        Self::note_completion(this);
    }

    #[func(gd_self)]
    fn _guard(this: Gd<Self>) {
        let Some((terrain, outlook)) = Self::ground(&this).filter(|_| this.bind().collision_shape.is_some())
        else {
            return;
        };
        let budget = terrain.bind().budget();
        budget.spend(|| {
            Self::keep_up(&this);
            let (movers, seconds) =
                (ProceduralTerrain::movers(&terrain, &outlook), terrain.get_physics_process_delta_time());
            Self::lend(
                &this,
                |node| &mut node.obstacles,
                |obstacles| {
                    obstacles.secure(&movers.all, seconds);
                    obstacles.look(&movers.all, seconds);
                },
            );
        });
    }
}

impl KarstScatter {
    pub fn secure(this: &Gd<Self>, movers: &[Mover]) {
        Self::keep_up(this);
        Self::lend(this, |node| &mut node.obstacles, |obstacles| obstacles.secure(movers, 0.0));
    }

    pub(super) fn lend<S, T>(
        this: &Gd<Self>,
        slot: fn(&mut Self) -> &mut Option<S>,
        work: impl FnOnce(&mut S) -> T,
    ) -> Option<T> {
        lend(this, slot, |node| node.revision, work)
    }

    pub(super) fn ground(this: &Gd<Self>) -> Option<(Gd<ProceduralTerrain>, Outlook)> {
        let terrain = this
            .is_instance_valid()
            .then(|| this.bind().get_terrain())?
            .filter(|terrain| terrain.is_inside_tree())?;
        ProceduralTerrain::generate_early(terrain.clone());
        ProceduralTerrain::outlook(&terrain)
            .filter(|_| this.is_instance_valid())
            .map(|outlook| (terrain, outlook))
    }

    fn clear(&mut self) {
        if self.tried.take().is_some() {
            (self.stand, self.obstacles, self.revision) = (None, None, self.revision + 1);
            ["Stand", "Obstacles"]
                .into_iter()
                .for_each(|role| remove_generated_child(&mut self.base_mut(), role));
            self.base_mut().call_deferred("update_configuration_warnings", &[]);
        }
    }

    fn describe(this: &Gd<Self>) -> Result<Recipe, SettingError> {
        let mut settings = ScatterSettings::default();
        Reader { pictures: &this.bind().pictures, terrain: this.clone().upcast() }
            .read(&this.clone().upcast::<Object>(), &mut settings)?;
        settings.check_ranges()?;
        let (meshes, scenes) = (this.bind().meshes.clone(), this.bind().scenes.clone());
        let mut kinds = Kinds::of(&meshes, &scenes, &this.clone().upcast())?;
        let mut node = this.clone();
        let mut node = node.bind_mut();
        kinds.or_else(|| node.default_tree.get_or_insert_with(crate::l_system::default_mesh).clone());
        node.collision_offset
            .to_array()
            .into_iter()
            .try_for_each(|part| check_range("collision_offset", part, -1e6..=1e6).map(drop))?;
        let collision = node
            .collision_shape
            .clone()
            .map(|shape| (shape, node.collision_offset.glam(), node.collision_layer as u32));
        Ok(Recipe { settings, kinds, casts_shadows: node.casts_shadows, collision })
    }

    /// Starts anew on new land, and in the editor after any change.
    pub(super) fn keep_up(this: &Gd<Self>) -> Error {
        let Some((_, outlook)) = Self::ground(this) else {
            let failure = Failure::new(
                Error::ERR_UNCONFIGURED,
                "there is no generated ProceduralTerrain in the tree to stand on",
            );
            return if this.is_instance_valid() {
                this.clone().bind_mut().last_error.report("KarstScatter", failure)
            } else {
                Error::FAILED
            };
        };
        let (mut this, land, mut code) = (this.clone(), Arc::downgrade(&outlook.land), Error::OK);
        let is_same_land = this.bind().tried.as_ref().is_some_and(|(_, known)| known.ptr_eq(&land));
        let wanted = (!is_same_land || in_editor()).then(|| Self::describe(&this));
        if let Some(wanted) = wanted.filter(|wanted| {
            !is_same_land || this.bind().tried.as_ref().is_some_and(|(tried, _)| tried != wanted)
        }) {
            this.bind_mut().tried = Some((wanted.clone(), land));
            match wanted.and_then(|recipe| Ok((recipe.layout(&outlook.land)?, recipe))) {
                Ok((layout, recipe)) => Self::start(&mut this, recipe, layout, &outlook),
                Err(cause) => {
                    code = this.bind_mut().last_error.report("KarstScatter", cause.into());
                    Self::drop_if_misplaced(&mut this, &outlook);
                }
            }
            this.update_configuration_warnings();
        }
        Self::keep_to_terrain(&this);
        code
    }

    /// Those from before stay after an error, but not on other land.
    fn drop_if_misplaced(this: &mut Gd<Self>, outlook: &Outlook) {
        let mut node = this.bind_mut();
        if node.stand.as_ref().is_some_and(|stand| !Arc::ptr_eq(&stand.works.site.land, &outlook.land)) {
            let tried = node.tried.clone();
            node.clear();
            (node.tried, node.recipe) = (tried, None);
        }
    }

    fn start(this: &mut Gd<Self>, recipe: Recipe, layout: Layout, outlook: &Outlook) {
        let mut site = |role| {
            let mut site = Site::new(this, role, &outlook.land, outlook.centre);
            site.holder.set_as_top_level(true);
            site
        };
        let (stand, obstacles) = (recipe.stand(site("Stand"), layout), recipe.obstacles(site("Obstacles")));
        if !in_editor() {
            model::hide_samples(&this.clone().upcast());
        }
        let mut node = this.bind_mut();
        (node.stand, node.obstacles, node.recipe, node.revision) =
            (Some(stand), obstacles, Some(recipe), node.revision + 1);
        node.was_streaming = true;
        node.last_error.clear();
    }

    fn note_completion(mut this: Gd<Self>) {
        if this.is_instance_valid() {
            let is_streaming = this.bind().is_streaming();
            if std::mem::replace(&mut this.bind_mut().was_streaming, is_streaming) && !is_streaming {
                emit(&this, "streaming_finished", &[]);
            }
        }
    }

    /// Follows the terrain's transform and origin.
    pub fn keep_to_terrain(this: &Gd<Self>) {
        let Some((_, outlook)) = Self::ground(this) else { return };
        Self::lend(
            this,
            |node| &mut node.stand,
            |stand| {
                stand.works.site.move_to(outlook.to_world.engine());
                stand.recentre(outlook.centre);
            },
        );
        Self::lend(
            this,
            |node| &mut node.obstacles,
            |obstacles| {
                obstacles.works.site.move_to(outlook.to_world.engine());
                obstacles.recentre(outlook.centre);
            },
        );
    }

    pub(super) fn announce(this: &Gd<Self>, change: Change<Batch>) {
        let (Change::Came(family), true) = (change, this.is_instance_valid()) else { return };
        let scenes: Vec<_> = {
            let node = this.bind();
            let members =
                node.stand.as_ref().and_then(|stand| stand.plan.get(family)).into_iter().flatten().flatten();
            members.flat_map(|member| &member.kept).filter_map(|batch| batch.scene).collect()
        };
        for (node, id) in scenes {
            if let Ok(node) = Gd::<Node3D>::try_from_instance_id(node) {
                emit(this, "scene_placed", vslice![node, id]);
            }
        }
    }
}
