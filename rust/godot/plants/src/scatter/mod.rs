//! The `KarstScatter` node.

mod edit_api;
mod model;
mod provider;
mod queries;
mod recipe;
mod rules;
mod streaming;
mod trunks;

use std::rc::Rc;

use godot::classes::notify::Node3DNotification;
use godot::classes::{Mesh, PackedScene, Shape3D};
use godot::global::Error;
use godot::prelude::*;
use godot::register::info::{PropertyInfo, PropertyUsageFlags};
use karst_base::SettingError;
use karst_scene::changes::ChangeHistory;
use karst_scene::lendable::{Lendable, lend};
use karst_terrain::Landscape;

pub use self::model::ModelMesh;
pub use self::provider::register;
use self::recipe::{InstanceTiles, ScatterColliders, ScatterRecipe};
use crate::impostors::Impostors;
use crate::terrain_lookup::{missing_terrain_warning, terrain_of};
use karst_godot_terrain::{KarstMask, Pictures, ProceduralTerrain};
use karst_scene::last_error::LastError;
use karst_scene::objects::{in_editor, set_ticking};
use karst_scene::threads::{guarded, threads};
use karst_scene::watched::WatchedArray;

const SCATTER_GROUP: &str = "karst_scatters";
/// Scatters plants, rocks or scenes over a `ProceduralTerrain`, finite or endless.
///
/// It takes its kinds from `meshes`, from `scenes` and from its children: a `KarstLSystem`, a `MeshInstance3D` or an imported model. With none, it
/// plants trees. It previews live in the editor. After changing a property from a script, call `generate()`.
#[derive(GodotClass)]
#[class(init, tool, base = Node3D)]
pub struct KarstScatter {
    /// These are drawn as MultiMeshes. Each place gets one of all the kinds.
    #[export]
    meshes: WatchedArray<Option<Gd<Mesh>>>,
    /// These are instantiated within `view_distance`, and freed beyond it.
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
    /// Beyond this, meshes are drawn as flat pictures of themselves, which lets `view_distance` be kilometres. At 0 they
    /// never are. It does not work with `scenes`.
    #[export(range = (0.0, 1000.0, 1.0, or_greater, suffix = "m"))]
    impostor_distance: f64,
    /// Whether its meshes cast shadows.
    #[export]
    #[init(val = true)]
    casts_shadows: bool,
    /// The name under which the terrain's `edits` keep what was added to it and removed. While this is empty, that is the
    /// node's name.
    #[export]
    edit_name: GString,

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
    /// Keeps `KarstRoad`s, pad stamps, and the roads and sites of `KarstFlattenLayer`s clear.
    #[export]
    #[init(val = true)]
    avoids_flattened: bool,
    /// Keeps the rivers, lakes and sea of a `KarstWater` clear.
    #[export]
    #[init(val = true)]
    avoids_water: bool,
    /// It keeps `avoid_distance` clear of the things of these scatters, which stand on the same terrain. Of two scatters,
    /// only one avoids the other.
    #[export]
    avoided_scatters: WatchedArray<Option<Gd<KarstScatter>>>,
    /// How far its things stay from those of `avoided_scatters`, from foot to foot.
    #[export(range = (0.0, 50.0, 0.01, or_greater, suffix = "m"))]
    #[init(val = 3.0)]
    avoid_distance: f64,
    /// It takes only the share of the places that these, combined in order, and `mask` both allow. An inverted shape
    /// keeps it clear of a node.
    #[export]
    masks: WatchedArray<Option<Gd<KarstMask>>>,
    /// What else decides: patches of noise, or a picture.
    #[export(enum = (None, Noise, Image))]
    #[var(set)]
    #[init(val = 1)]
    mask: i64,
    /// The frequency of the patches, per metre.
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

    /// The smallest and the largest scale.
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
    ground_alignment: f64,
    /// How deep their feet are in the ground, so that none shows on a slope.
    #[export(range = (-2.0, 2.0, 0.01, or_less, or_greater, suffix = "m"))]
    #[init(val = 0.15)]
    sink: f64,

    /// Each gets this shape, near the terrain's viewers and bodies. A `NavGrid3D` bakes it anywhere.
    #[export_group(name = "Collision", prefix = "collision_")]
    #[export]
    collision_shape: Option<Gd<Shape3D>>,
    /// Without a `collision_shape`, each gets an upright cylinder of this radius on its foot. At 0 it gets none.
    #[export(range = (0.0, 2.0, 0.01, or_greater, suffix = "m"))]
    collision_trunk_radius: f64,
    /// The height of that cylinder.
    #[export(range = (0.01, 30.0, 0.01, or_greater, suffix = "m"))]
    #[init(val = 6.0)]
    collision_trunk_height: f64,
    /// The offset from the foot to the middle of the shape.
    #[export]
    #[var(hint = NONE, hint_string = "suffix:m")]
    collision_offset: Vector3,
    /// The physics layers that the shapes are in.
    #[export(flags_3d_physics)]
    #[init(val = 1)]
    collision_layer: i64,

    /// The recipe that was last tried, and the land that it was tried on.
    last_attempt: Option<(Result<ScatterRecipe, SettingError>, std::sync::Weak<Landscape>)>,
    /// The recipe of the instances that are shown. It stays after an error.
    recipe: Option<ScatterRecipe>,
    instances: Lendable<InstanceTiles>,
    colliders: Lendable<ScatterColliders>,
    history: ChangeHistory,
    /// The scatters that it avoids, and those that they avoid.
    all_avoided: Vec<InstanceId>,
    /// One of those has been placed anew.
    are_rules_outdated: bool,
    has_ticked: bool,
    /// Its terrain has no finished land yet, and is generating some.
    awaits_land: bool,
    was_streaming: bool,
    default_tree: Option<Gd<Mesh>>,
    trunk: trunks::TrunkShape,
    /// The pictures are drawn again only for other kinds, or after `generate()`.
    impostors: Option<(recipe::Kinds, Rc<Impostors>)>,
    pictures: Pictures,
    last_error: LastError,
    base: Base<Node3D>,
}

guarded!(KarstScatter, last_error);

#[godot_api]
impl INode3D for KarstScatter {
    fn on_notification(&mut self, what: Node3DNotification) {
        use Node3DNotification as Note;
        if matches!(what, Note::ENTER_TREE | Note::EXTENSION_RELOADED | Note::EXIT_TREE) {
            let is_in_tree = what != Note::EXIT_TREE && self.base().is_inside_tree();
            self.base_mut().add_to_group(SCATTER_GROUP);
            set_ticking(&self.to_gd(), "process_frame", "_stream", is_in_tree);
            set_ticking(&self.to_gd(), "physics_frame", "_prepare_physics", is_in_tree && !in_editor());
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
        let alone = missing_terrain_warning(&self.base());
        let blank =
            (self.mask == Self::MASK_IMAGE && self.mask_image.is_none()).then(|| "Set mask_image.".into());
        alone
            .into_iter()
            .chain(blank)
            .chain(self.mask_warning().as_ref().map(GString::from))
            .chain(self.last_error.as_warnings().to_vec())
            .collect()
    }
}

#[threads(main)]
#[godot_api]
impl KarstScatter {
    /// Only the ranges decide.
    #[constant]
    const MASK_NONE: i64 = 0;
    /// Noise makes patches and clearings.
    #[constant]
    const MASK_NOISE: i64 = 1;
    /// The brightness of `mask_image` decides.
    #[constant]
    const MASK_IMAGE: i64 = 2;

    /// One of `scenes` is in the tree. Its `id` is the same on every visit, so that a game can remember what became of it.
    #[signal]
    fn scene_placed(node: Gd<Node3D>, id: i64);

    /// All that should be in view is there, after some were missing or after placing anew.
    #[signal]
    fn streaming_finished();

    /// Places all that is in view now, by the current properties. On an error, those from before stay.
    #[func(gd_self)]
    fn generate(mut this: Gd<Self>) -> Error {
        this.bind().pictures.invalidate();
        this.bind_mut().last_attempt = None;
        this.bind_mut().impostors = None;
        Self::notify_avoiders(&this);
        let code = Self::follow_land(&this);
        Self::finish_streaming(this);
        code
    }

    /// Places all that is in view and still missing, now.
    #[func(gd_self)]
    pub fn finish_streaming(this: Gd<Self>) {
        if let Some((terrain, view)) = Self::terrain_and_view(&this) {
            Self::follow_land(&this);
            let viewers = ProceduralTerrain::viewers(&terrain, &view);
            Self::update_impostors(&this, &terrain, &view, Impostors::finish);
            let events = lend(&this, |node| &mut node.instances, |instances| instances.finish(&viewers));
            Self::announce(&this, events.into_iter().flatten());
        }
    }

    /// Whether any that should be in view are still missing.
    #[func]
    fn is_streaming(&self) -> bool {
        self.awaits_land
            || self.instances.get().is_some_and(|instances| {
                let impostors = &instances.builder.factory.impostors;
                !instances.is_complete() || impostors.as_ref().is_some_and(|impostors| impostors.is_baking())
            })
    }

    /// The terrain that it stands on: its nearest ancestor that is one, or else the first terrain in its world.
    #[func]
    fn get_terrain(&self) -> Option<Gd<ProceduralTerrain>> {
        terrain_of(&self.base())
    }

    /// How many it is showing.
    #[func]
    fn get_instance_count(&self) -> i64 {
        let shown = self.instances.get().into_iter().flat_map(InstanceTiles::shown_parts);
        shown.map(|batch| batch.count as i64).sum()
    }

    /// Why placing last failed, or nothing if it worked.
    #[threads(any)]
    #[func]
    fn get_last_error(&self) -> GString {
        self.last_error.get()
    }

    #[threads(deferred)]
    #[func]
    fn set_mask(&mut self, mask: i64) {
        self.mask = mask;
        self.base_mut().notify_property_list_changed();
    }

    #[func]
    fn _invalidate_pictures(&self) {
        self.pictures.invalidate();
    }
}
