//! The `KarstScatter` node.

use std::sync::Arc;

use glam::{DAffine3, DVec3};
use godot::classes::notify::Node3DNotification;
use godot::classes::{Mesh, PackedScene, Shape3D};
use godot::global::Error;
use godot::prelude::*;
use godot::register::info::{PropertyInfo, PropertyUsageFlags};
use karst_base::{Progress, SettingError, check_range};
use karst_terrain::chunks::Mover;
use karst_terrain::{Landscape, ScatterSettings};

use super::strewing::{Kinds, Obstacles, Recipe, Stand};
use crate::convert::{ToEngine, ToGlam, precise};
use crate::last_error::{Failure, LastError};
use crate::nav::{LaterColliders, read_shape};
use crate::objects::{emit, in_editor, lend, members, remove_generated_child, set_ticking};
use crate::streaming::{Change, Site};
use crate::terrain::{Outlook, Pictures, ProceduralTerrain, Reader, TERRAIN_GROUP};
use crate::watched::WatchedArray;

const SCATTER_GROUP: &str = "karst_scatters";
/// In one question about an area.
const MAX_ASKED_CELLS: f64 = 4096.0 * 4096.0;
const MAX_ASKED_PLACES: f64 = 4e6;

/// Strews plants, rocks or scenes over a `ProceduralTerrain`, finite or endless.
///
/// It takes its kinds from `meshes`, from `scenes` and from its `KarstLSystem` and `MeshInstance3D` children. With none, it
/// plants trees. It previews live in the editor. After changing a property from a script, call `generate()`.
#[derive(GodotClass)]
#[class(init, tool, base = Node3D)]
pub struct KarstScatter {
    /// Drawn as MultiMeshes. Each place gets one of all the kinds.
    #[export]
    meshes: WatchedArray<Option<Gd<Mesh>>>,
    /// Instantiated within `view_distance`, and freed beyond it.
    #[export]
    scenes: WatchedArray<Option<Gd<PackedScene>>>,
    /// Any number. Give each scatter on a terrain its own, or they pick the same places.
    #[export]
    seed: i64,
    /// No two stand nearer to each other than this.
    #[export(range = (0.1, 100.0, 0.01, exp, or_less, or_greater, suffix = "m"))]
    #[init(val = 7.0)]
    spacing: f64,
    /// The share of the places that are taken.
    #[export(range = (0.0, 1.0, 0.001))]
    #[init(val = 1.0)]
    density: f64,
    /// How far from the terrain's viewers they are shown.
    #[export(range = (1.0, 4000.0, 1.0, exp, or_greater, suffix = "m"))]
    #[init(val = 600.0)]
    view_distance: f64,
    /// Whether its meshes cast shadows.
    #[export]
    #[init(val = true)]
    casts_shadows: bool,

    /// The lowest and the highest ground, above the terrain's node.
    #[export_group(name = "Where")]
    #[export]
    #[var(hint = NONE, hint_string = "suffix:m")]
    #[init(val = Vector2::new(-10_000.0, 10_000.0))]
    height_range: Vector2,
    /// They thin out over this much beyond `height_range`.
    #[export(range = (0.0, 200.0, 0.1, or_greater, suffix = "m"))]
    #[init(val = 10.0)]
    height_falloff: f64,
    /// The flattest and the steepest ground.
    #[export]
    #[var(hint = RANGE, hint_string = "0,90,0.1,degrees")]
    #[init(val = Vector2::new(0.0, 32.0))]
    slope_range: Vector2,
    /// The least and the most land that drains through a place. Without an erosion layer, that is 0.
    #[export]
    #[var(hint = NONE, hint_string = "suffix:m²")]
    #[init(val = Vector2::new(0.0, 20_000.0))]
    flow_range: Vector2,
    /// Keeps the roads and sites of `KarstFlattenLayer`s clear.
    #[export]
    #[init(val = true)]
    avoids_flattened: bool,
    /// What else decides: patches of noise, or a picture.
    #[export(enum = (None, Noise, Image))]
    #[var(set)]
    #[init(val = 1)]
    mask: i64,
    /// Of the patches, per metre.
    #[export(range = (0.0001, 1.0, 0.0001, exp, or_greater, suffix = "/m"))]
    #[init(val = 0.008)]
    mask_frequency: f64,
    /// The share of the land that the patches cover.
    #[export(range = (0.0, 1.0, 0.01))]
    #[init(val = 0.5)]
    mask_coverage: f64,
    /// A texture or an image, stretched over the terrain's `resolution`. White takes every place, and black none.
    #[export]
    #[var(hint = RESOURCE_TYPE, hint_string = "Texture2D,Image")]
    mask_image: Option<Gd<Resource>>,
    /// Swaps what the mask takes and leaves.
    #[export]
    mask_invert: bool,

    /// The smallest and the largest.
    #[export_group(name = "Pose")]
    #[export]
    #[init(val = Vector2::new(0.8, 1.25))]
    scale_range: Vector2,
    /// Turns each about its upright axis.
    #[export]
    #[init(val = true)]
    random_rotation: bool,
    /// At 0 they stand upright, and at 1 they lean with the ground.
    #[export(range = (0.0, 1.0, 0.01))]
    align_to_ground: f64,
    /// How deep their feet are in the ground, so that none shows on a slope.
    #[export(range = (-2.0, 2.0, 0.01, or_less, or_greater, suffix = "m"))]
    #[init(val = 0.15)]
    sink: f64,

    /// Each gets this shape, near the terrain's viewers and bodies. A `NavGrid3D` bakes it anywhere.
    #[export_group(name = "Collision", prefix = "collision_")]
    #[export]
    collision_shape: Option<Gd<Shape3D>>,
    /// From the foot to the middle of the shape.
    #[export]
    #[var(hint = NONE, hint_string = "suffix:m")]
    collision_offset: Vector3,
    /// The physics layers that the shapes are in.
    #[export(flags_3d_physics)]
    #[init(val = 1)]
    collision_layer: i64,

    /// What it last tried, and on which land.
    tried: Option<(Result<Recipe, SettingError>, std::sync::Weak<Landscape>)>,
    recipe: Option<Recipe>,
    stand: Option<Stand>,
    obstacles: Option<Obstacles>,
    revision: u64,
    has_ticked: bool,
    default_tree: Option<Gd<Mesh>>,
    pictures: Pictures,
    last_error: LastError,
    base: Base<Node3D>,
}

#[godot_api]
impl INode3D for KarstScatter {
    fn on_notification(&mut self, what: Node3DNotification) {
        use Node3DNotification as Note;
        if matches!(what, Note::ENTER_TREE | Note::EXTENSION_RELOADED | Note::EXIT_TREE) {
            let is_in_tree = what != Note::EXIT_TREE && self.base().is_inside_tree();
            self.base_mut().add_to_group(SCATTER_GROUP);
            set_ticking(&self.to_gd(), "process_frame", "_stream", is_in_tree);
            set_ticking(&self.to_gd(), "physics_frame", "_guard", is_in_tree && !in_editor());
        }
    }

    fn on_validate_property(&self, property: &mut PropertyInfo) {
        let applies = match property.property_name.to_string().as_str() {
            "mask_frequency" | "mask_coverage" => self.mask == Self::MASK_NOISE,
            "mask_image" => self.mask == Self::MASK_IMAGE,
            "mask_invert" => self.mask != Self::MASK_NONE,
            _ => true,
        };
        if !applies {
            property.usage = PropertyUsageFlags::NO_EDITOR;
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        let alone = self
            .get_terrain()
            .is_none()
            .then(|| "Add a ProceduralTerrain to the scene, best as this node's parent.".into());
        let blank =
            (self.mask == Self::MASK_IMAGE && self.mask_image.is_none()).then(|| "Set mask_image.".into());
        alone
            .into_iter()
            .chain(blank)
            .chain(Some(self.last_error.get()).filter(|cause| !cause.is_empty()))
            .collect()
    }
}

#[godot_api]
impl KarstScatter {
    /// Only the ranges decide.
    #[constant]
    const MASK_NONE: i64 = 0;
    /// Patches and clearings.
    #[constant]
    const MASK_NOISE: i64 = 1;
    /// By the brightness of `mask_image`.
    #[constant]
    const MASK_IMAGE: i64 = 2;

    /// One of `scenes` is in the tree. Its `id` is the same on every visit, so that a game can remember what became of it.
    #[signal]
    fn scene_placed(node: Gd<Node3D>, id: i64);

    /// Places all that is in view now, by the current properties. On an error, those from before stay.
    #[func(gd_self)]
    fn generate(mut this: Gd<Self>) -> Error {
        this.bind().pictures.doubt();
        this.bind_mut().tried = None;
        let code = Self::keep_up(&this);
        Self::finish_streaming(this);
        code
    }

    /// Places all that is in view and still missing, now.
    #[func(gd_self)]
    pub fn finish_streaming(this: Gd<Self>) {
        if let Some((terrain, outlook)) = Self::ground(&this) {
            Self::keep_up(&this);
            let viewers = ProceduralTerrain::viewers(&terrain, &outlook);
            let changes = Self::lend(&this, |node| &mut node.stand, |stand| stand.finish(&viewers));
            changes.into_iter().flatten().for_each(|change| Self::announce(&this, change));
        }
    }

    /// Whether any that should be in view are still missing.
    #[func]
    fn is_streaming(&self) -> bool {
        self.stand.as_ref().is_some_and(|stand| !stand.plan.is_complete())
    }

    /// Its nearest ancestor that is a terrain, or else the first terrain of its world.
    #[func]
    fn get_terrain(&self) -> Option<Gd<ProceduralTerrain>> {
        let mut ancestors = std::iter::successors(self.base().get_parent(), |node| node.get_parent());
        let is_here = |terrain: &Gd<ProceduralTerrain>| {
            self.base().is_inside_tree() && terrain.get_world_3d() == self.base().get_world_3d()
        };
        ancestors
            .find_map(|node| node.try_cast().ok())
            .or_else(|| members(TERRAIN_GROUP).into_iter().find(is_here))
    }

    /// How many it is showing.
    #[func]
    fn get_instance_count(&self) -> i64 {
        let shown = self
            .stand
            .iter()
            .flat_map(Stand::members)
            .filter(|member| member.node().is_some_and(|node| node.is_visible()));
        shown.flat_map(|member| &member.kept).map(|batch| batch.count as i64).sum()
    }

    /// The global transforms of all that stand above or below a global box, in view or not.
    #[func(gd_self)]
    fn get_transforms(mut this: Gd<Self>, area: Aabb) -> Array<Transform3D> {
        let (low, high) = (area.abs().position, area.abs().end());
        let placed = Self::placing(&this, [low, high].map(precise)).and_then(|placing| {
            Ok(placing.map(|place| place(&Progress::default())).transpose()?.unwrap_or_default())
        });
        let placed = placed.unwrap_or_else(|failure: Failure| {
            this.bind_mut().last_error.report("KarstScatter", failure);
            Vec::new()
        });
        let is_inside = |at: &Transform3D| {
            (low.x..high.x).contains(&at.origin.x) && (low.z..high.z).contains(&at.origin.z)
        };
        placed.into_iter().map(ToEngine::engine).filter(is_inside).collect()
    }

    /// Why placing last failed, or nothing if it worked.
    #[func]
    fn get_last_error(&self) -> GString {
        self.last_error.get()
    }

    #[func]
    fn set_mask(&mut self, mask: i64) {
        self.mask = mask;
        self.base_mut().notify_property_list_changed();
    }

    #[func]
    fn _doubt_pictures(&self) {
        self.pictures.doubt();
    }

    #[func(gd_self)]
    fn _stream(this: Gd<Self>) {
        let is_first_frame = !std::mem::replace(&mut this.clone().bind_mut().has_ticked, true);
        let Some((terrain, outlook)) = Self::ground(&this) else { return this.clone().bind_mut().clear() };
        if is_first_frame && !in_editor() {
            Self::finish_streaming(this.clone());
        }
        outlook.budget.spend(|| {
            Self::keep_up(&this);
            if terrain.is_instance_valid() {
                let (viewers, seconds) =
                    (ProceduralTerrain::viewers(&terrain, &outlook), terrain.get_process_delta_time());
                Self::lend(&this, |node| &mut node.stand, |stand| stand.look(&viewers, seconds));
            }
        });
        outlook.budget.steps(|| Self::lend(&this, |node| &mut node.obstacles, Obstacles::step) == Some(true));
        outlook.budget.steps(|| {
            let change = Self::lend(&this, |node| &mut node.stand, Stand::step).flatten();
            change.map(|change| Self::announce(&this, change)).is_some()
        });
    }

    #[func(gd_self)]
    fn _guard(this: Gd<Self>) {
        let Some((terrain, outlook)) = Self::ground(&this).filter(|_| this.bind().collision_shape.is_some())
        else {
            return;
        };
        outlook.budget.spend(|| {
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

type Placing = Box<dyn FnOnce(&Progress) -> Result<Vec<DAffine3>, karst_base::Cancelled> + Send>;

impl KarstScatter {
    pub fn on(terrain: &Gd<ProceduralTerrain>) -> impl Iterator<Item = Gd<Self>> {
        let is_on = move |scatter: &Gd<Self>| {
            scatter.is_instance_valid() && scatter.bind().get_terrain().as_ref() == Some(terrain)
        };
        members::<Self>(SCATTER_GROUP).into_iter().filter(is_on)
    }

    pub fn secure(this: &Gd<Self>, movers: &[Mover]) {
        Self::keep_up(this);
        Self::lend(this, |node| &mut node.obstacles, |obstacles| obstacles.secure(movers, 0.0));
    }

    /// Its shapes that may reach into a global box, if they are on a layer of `mask`.
    pub fn colliders(
        this: &Gd<Self>,
        mask: u32,
        [low, high]: [DVec3; 2],
    ) -> Result<Option<LaterColliders>, Failure> {
        let (shape, offset) = (this.bind().collision_shape.clone(), precise(this.bind().collision_offset));
        let Some(shape) = shape.filter(|_| this.bind().collision_layer as u32 & mask != 0) else {
            return Ok(None);
        };
        let reach = shape.clone().get_debug_mesh().map_or(0.0, |mesh| mesh.get_aabb().size.length());
        let margin = (f64::from(reach) + offset.length())
            * f64::from(this.bind().scale_range.x.max(this.bind().scale_range.y));
        let later = |(place, shape): (Placing, karst_nav::Shape)| -> LaterColliders {
            Box::new(move |progress| {
                Ok(place(progress)?
                    .into_iter()
                    .map(|at| (shape.clone(), at * DAffine3::from_translation(offset)))
                    .collect())
            })
        };
        Ok(Self::placing(this, [low - margin, high + margin])?.zip(read_shape(shape)).map(later))
    }

    /// Work for any thread, which gives the global transforms under a global box, and perhaps some more.
    fn placing(this: &Gd<Self>, region: [DVec3; 2]) -> Result<Option<Placing>, Failure> {
        Self::keep_up(this);
        let Some((_, outlook)) = Self::ground(this) else { return Ok(None) };
        let Some(settings) = this.bind().recipe.as_ref().map(|recipe| recipe.settings.clone()) else {
            return Ok(None);
        };
        let margin =
            f64::from(settings.sink.abs() * settings.scale_range[1] / outlook.land.cell_size()) + 1.0;
        let [low, high] = outlook.cells_under(region);
        let [low, high] =
            [(low - margin).max(outlook.land.limits()[0]), (high + margin).min(outlook.land.limits()[1])];
        let cells = (high - low).max(glam::DVec2::ZERO).element_product();
        let cells = if region[0].is_finite() && region[1].is_finite() { cells } else { f64::NAN };
        check_range("the number of the terrain's cells in the area", cells.round(), 0.0..=MAX_ASKED_CELLS)?;
        let places = cells * f64::from(outlook.land.cell_size() / settings.spacing).powi(2);
        check_range("the number of places in the area", places.round(), 0.0..=MAX_ASKED_PLACES)?;
        let (land, to_world) = (outlook.land.clone(), outlook.to_world_from((low + high) / 2.0));
        Ok(Some(Box::new(move |progress| {
            Ok(settings
                .place(&land, 0, [low, high], progress)?
                .iter()
                .map(|one| to_world * one.transform.as_daffine3())
                .collect())
        })))
    }

    fn lend<S, T>(
        this: &Gd<Self>,
        slot: fn(&mut Self) -> &mut Option<S>,
        work: impl FnOnce(&mut S) -> T,
    ) -> Option<T> {
        lend(this, slot, |node| node.revision, work)
    }

    fn ground(this: &Gd<Self>) -> Option<(Gd<ProceduralTerrain>, Outlook)> {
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
        }
    }

    fn describe(this: &Gd<Self>) -> Result<Recipe, SettingError> {
        let mut settings = ScatterSettings::default();
        Reader { pictures: &this.bind().pictures, terrain: this.clone().upcast() }
            .read(&this.clone().upcast::<Object>(), &mut settings)?;
        karst_terrain::fields::Fields::check_ranges(&settings)?;
        let (meshes, scenes) = (this.bind().meshes.clone(), this.bind().scenes.clone());
        let mut kinds = Kinds::of(&meshes, &scenes, &this.clone().upcast())?;
        let mut node = this.clone();
        let mut node = node.bind_mut();
        kinds.or_else(|| node.default_tree.get_or_insert_with(super::l_system::default_mesh).clone());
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
    fn keep_up(this: &Gd<Self>) -> Error {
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

    fn start(this: &mut Gd<Self>, recipe: Recipe, layout: karst_terrain::chunks::Layout, outlook: &Outlook) {
        let mut site = |role| {
            let mut site = Site::new(this, role, &outlook.land, outlook.centre);
            site.holder.set_as_top_level(true);
            site
        };
        let (stand, obstacles) = (recipe.stand(site("Stand"), layout), recipe.obstacles(site("Obstacles")));
        if !in_editor() {
            Kinds::hide_samples(&this.clone().upcast());
        }
        let mut node = this.bind_mut();
        (node.stand, node.obstacles, node.recipe, node.revision) =
            (Some(stand), obstacles, Some(recipe), node.revision + 1);
        node.last_error.clear();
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

    fn announce(this: &Gd<Self>, change: Change<super::strewing::Batch>) {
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
