//! The `KarstLSystem` node.

use godot::classes::notify::Node3DNotification;
use godot::classes::{ArrayMesh, Material, MeshInstance3D};
use godot::global::Error;
use godot::prelude::*;
use karst_base::{Progress, SettingError, check_range};
use karst_terrain::plants::{BarkStyle, LeafStyle, PRESETS, Plant, PlantError, PlantSettings};

use super::materials::PlantLook;
use super::mesh;
use karst_scene::background::{self, Background};
use karst_scene::children::child_or_new;
use karst_scene::convert::{ToEngine, choose, comparable, shortest};
use karst_scene::last_error::{Failure, LastError, fail};
use karst_scene::objects::{connect_ready, emit, in_editor, unborrowed};
use karst_scene::threads::{guarded, threads};

/// Everything that affects the mesh. The editor regenerates the plant when this changes.
#[derive(PartialEq)]
struct PlantInputs {
    settings: Result<PlantSettings, SettingError>,
    look: PlantLook,
}

const BARK_COLOR: [f32; 3] = [0.36, 0.27, 0.19];

/// A tree, a bush, a fern or a fractal, grown from an axiom and rules.
///
/// It previews live in the editor, and in a game it grows when it gets ready. After changing a property
/// from a script, call `generate()`. A scene saves only the settings.
#[derive(GodotClass)]
#[class(init, tool, base = Node3D)]
pub struct KarstLSystem {
    /// The random seed, which can be any number. The same seed and settings always give the same plant.
    #[export]
    seed: i64,
    /// The symbols that the first iteration rewrites.
    #[export]
    #[init(val = GString::from(&PlantSettings::default().axiom))]
    axiom: GString,
    /// The rules, one on each line. The full form is `A(x) : condition -> symbols : weight`, and `A ->
    /// symbols` is enough.
    #[export(multiline)]
    #[init(val = GString::from(&PlantSettings::default().rules))]
    rules: GString,
    /// How often every symbol is rewritten.
    #[export(range = (0.0, 64.0, 1.0))]
    #[init(val = PlantSettings::default().iterations)]
    iterations: i64,
    /// An iteration that would give more symbols than this is refused.
    #[export(range = (1.0, 4_000_000.0, 1.0))]
    #[init(val = PlantSettings::default().max_symbols)]
    max_symbols: i64,
    /// Turn this off to call `generate()` or `generate_async()` yourself. The editor previews it either way.
    #[export]
    #[init(val = true)]
    generate_on_ready: bool,
    /// How far a plant with leaves bends in the wind. At 0 it stands still. With a `bark_material` or a
    /// `leaf_material`, it does not bend.
    #[export(range = (0.0, 4.0, 0.01))]
    #[init(val = 1.0)]
    flexibility: f64,

    /// The angle of a turn that has no parameter.
    #[export_group(name = "Turtle")]
    #[export(range = (-180.0, 180.0, 0.1, degrees))]
    #[init(val = shortest(PlantSettings::default().angle))]
    angle: f64,
    /// The length of a move that has no parameter.
    #[export(range = (0.0, 4.0, 0.001, or_greater, suffix = "m"))]
    #[init(val = shortest(PlantSettings::default().step))]
    step: f64,
    /// The share by which each move, turn and leaf differs at random.
    #[export(range = (0.0, 1.0, 0.01))]
    #[init(val = shortest(PlantSettings::default().variation))]
    variation: f64,
    /// How far a horizontal branch bends down after each move. Below zero, it bends up.
    #[export(range = (-30.0, 30.0, 0.1, or_less, or_greater, degrees))]
    #[init(val = shortest(PlantSettings::default().droop))]
    droop: f64,

    /// The radius of the trunk. Branches taper by how much wood they carry.
    #[export_group(name = "Wood")]
    #[export(range = (0.0, 1.0, 0.001, or_greater, suffix = "m"))]
    #[init(val = shortest(PlantSettings::default().radius))]
    radius: f64,
    /// The number of sides of the trunk. Thinner branches have fewer, down to 3.
    #[export(range = (3.0, 32.0, 1.0))]
    #[init(val = PlantSettings::default().sides)]
    sides: i64,
    /// The texture of the wood. `BARK_STONE` also cuts flat faces off it.
    #[export(enum = (Plain, Furrowed, Papery, Ribbed, Stone))]
    bark_style: i64,
    /// The colour of the wood, unless there is a `bark_material`.
    #[export(color_no_alpha)]
    #[init(val = rgb(BARK_COLOR))]
    bark_color: Color,
    /// The material of the wood. U goes once around a branch, and V runs along it in metres.
    #[export]
    bark_material: Option<Gd<Material>>,

    /// The length of a leaf `L`. `L(2)` is twice as long.
    #[export_group(name = "Leaves", prefix = "leaf_")]
    #[export(range = (0.0, 2.0, 0.001, or_greater, suffix = "m"))]
    #[init(val = shortest(PlantSettings::default().leaf_length))]
    leaf_length: f64,
    /// The width of a leaf, as a fraction of its length.
    #[export(range = (0.0, 2.0, 0.01))]
    #[init(val = shortest(PlantSettings::default().leaf_width))]
    leaf_width: f64,
    /// What a leaf `L` is: one plain leaf, or a card with a picture of a leafy twig.
    #[export(enum = (Diamond, Needles, Lobed, Small))]
    leaf_style: i64,
    /// The colour of the leaves, unless there is a `leaf_material`.
    #[export(color_no_alpha)]
    #[init(val = rgb(PlantSettings::LEAF_COLOR))]
    leaf_color: Color,
    /// How much the colour of the leaves differs from one place to the next, so that no two trees of a forest are alike.
    #[export(range = (0.0, 1.0, 0.01))]
    leaf_color_variation: f64,
    /// The material of the leaves, which should draw both sides. A leaf is a diamond in its UV square, and a
    /// card fills that. The stem is at the bottom.
    #[export]
    leaf_material: Option<Gd<Material>>,

    grown: Option<(Plant, Gd<ArrayMesh>)>,
    job: Background<Plant>,
    /// The inputs of the last attempt, even if it failed. This keeps the editor from retrying in every frame.
    attempted: Option<PlantInputs>,
    #[init(val = { connect_ready(&base.to_init_gd()); LastError::default() })]
    last_error: LastError,
    base: Base<Node3D>,
}

/// Returns the mesh of a node with default properties.
pub fn default_mesh() -> Gd<godot::classes::Mesh> {
    let plant = KarstLSystem::new_alloc();
    let mesh = KarstLSystem::get_mesh(plant.clone()).unwrap_or_else(ArrayMesh::new_gd);
    plant.free();
    mesh.upcast()
}

fn rgb([red, green, blue]: [f32; 3]) -> Color {
    Color::from_rgb(red, green, blue)
}

fn failure_of(cause: PlantError) -> Failure {
    let code = match cause {
        PlantError::Text(..) => Error::ERR_PARSE_ERROR,
        PlantError::TooLong { .. } | PlantError::TooLarge(_) => Error::ERR_OUT_OF_MEMORY,
        _ => Error::ERR_INVALID_PARAMETER,
    };
    Failure::new(code, cause)
}

fn grow(settings: Result<PlantSettings, SettingError>, progress: &Progress) -> Result<Plant, Failure> {
    settings?.grow(progress).map_err(failure_of)
}

guarded!(KarstLSystem, last_error);

#[godot_api]
impl INode3D for KarstLSystem {
    fn on_notification(&mut self, what: Node3DNotification) {
        match what {
            Node3DNotification::ENTER_TREE | Node3DNotification::EXTENSION_RELOADED => {
                self.base_mut().set_process_internal(in_editor())
            }
            Node3DNotification::READY if self.base().is_blocking_signals() => {
                unborrowed(self, Self::_get_ready)
            }
            Node3DNotification::INTERNAL_PROCESS if in_editor() && self.is_stale() => {
                unborrowed(self, Self::generate_async)
            }
            _ => {}
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        self.last_error.as_warnings()
    }
}

#[threads(any)]
#[godot_api]
impl KarstLSystem {
    /// Each leaf is a folded diamond of one colour.
    #[constant]
    const LEAF_DIAMOND: i64 = 0;
    /// Each leaf is a card with a conifer's spray of needles.
    #[constant]
    const LEAF_NEEDLES: i64 = 1;
    /// Each leaf is a card with a twig of lobed leaves, like an oak's.
    #[constant]
    const LEAF_LOBED: i64 = 2;
    /// Each leaf is a card with a twig of small leaves, like a birch's.
    #[constant]
    const LEAF_SMALL: i64 = 3;
    /// The wood has one colour.
    #[constant]
    const BARK_PLAIN: i64 = 0;
    /// The bark has ridges and furrows.
    #[constant]
    const BARK_FURROWED: i64 = 1;
    /// The bark is smooth with dark scars, like a birch's.
    #[constant]
    const BARK_PAPERY: i64 = 2;
    /// The skin has ribs and tufts of spines, like that of a cactus.
    #[constant]
    const BARK_RIBBED: i64 = 3;
    /// The wood is rock, with flat faces.
    #[constant]
    const BARK_STONE: i64 = 4;

    /// Emitted when a new plant is in place.
    #[signal]
    fn generated(mesh: Gd<ArrayMesh>);

    /// Emitted during `generate_async()`, with its progress from 0 to 1.
    #[signal]
    fn generation_progressed(ratio: f64);

    /// Emitted when generation fails. The previous plant stays.
    #[signal]
    fn generation_failed(message: GString);

    /// Grows the plant now. On an error, the previous plant stays.
    #[threads(main)]
    #[func(gd_self)]
    fn generate(mut this: Gd<Self>) -> Error {
        let settings = this.bind_mut().begin_attempt();
        Self::finish(this, grow(settings, &Progress::default()))
    }

    /// Grows the plant on a worker thread, and then emits `generated` or `generation_failed`. A newer request
    /// replaces this one.
    #[threads(deferred)]
    #[func(gd_self)]
    fn generate_async(mut this: Gd<Self>) {
        let owner = this.clone().upcast();
        let settings = this.bind_mut().begin_attempt();
        this.bind_mut().job.start(&owner, move |progress| grow(settings, progress));
    }

    /// Returns whether `generate_async()` is under way.
    #[func]
    fn is_generating(&self) -> bool {
        self.job.is_running()
    }

    /// Stops `generate_async()`, which then emits nothing.
    #[func]
    fn cancel_generation(&mut self) {
        self.job.cancel();
    }

    /// Loads the rules, sizes, styles and colours of a preset, such as `"spruce"`. The seed stays.
    #[func]
    fn load_preset(&mut self, name: GString) -> Error {
        let Some((_, preset, colors)) = PRESETS.iter().find(|(known, ..)| name.to_lower() == *known) else {
            let cause = format!("`{name}` is none of {}", PRESETS.map(|(name, ..)| name).join(", "));
            return self.last_error.report("KarstLSystem", Failure::new(Error::ERR_DOES_NOT_EXIST, cause));
        };
        let preset = preset();
        self.axiom = GString::from(&preset.axiom);
        self.rules = GString::from(&preset.rules);
        self.iterations = preset.iterations;
        self.sides = preset.sides;
        self.angle = shortest(preset.angle);
        self.step = shortest(preset.step);
        self.variation = shortest(preset.variation);
        self.droop = shortest(preset.droop);
        self.radius = shortest(preset.radius);
        self.leaf_length = shortest(preset.leaf_length);
        self.leaf_width = shortest(preset.leaf_width);
        self.leaf_color = rgb(colors.leaves);
        self.leaf_color_variation = shortest(colors.variation);
        // A colour that was chosen for plain bark stays, but not that of a birch or a cactus.
        if let Some(bark) = colors.bark.or((self.bark_style != Self::BARK_PLAIN).then_some(BARK_COLOR)) {
            self.bark_color = rgb(bark);
        }
        self.leaf_style = preset.leaf_style as i64;
        self.bark_style = preset.bark_style as i64;
        self.last_error.clear();
        Error::OK
    }

    /// Returns the names of the presets: four plain plants, five flat fractals, and then the textured ones.
    #[func]
    fn get_preset_names() -> PackedStringArray {
        PRESETS.iter().map(|(name, ..)| GString::from(*name)).collect()
    }

    /// Returns the mesh. It has a surface `Wood` and a surface `Leaves`, unless either would be empty. With
    /// `generate_on_ready`, the plant grows first if it never has.
    #[func(gd_self)]
    fn get_mesh(this: Gd<Self>) -> Option<Gd<ArrayMesh>> {
        Self::query(this, |_, mesh| Some(mesh.clone()))
    }

    /// Returns the two ends of each line that the turtle drew, relative to the node.
    #[func(gd_self)]
    fn get_points(this: Gd<Self>) -> PackedVector3Array {
        Self::query(this, |plant, _| {
            plant.skeleton.segments.iter().flat_map(|line| [line.from.engine(), line.to.engine()]).collect()
        })
    }

    /// Returns `get_points()` as seen from the front, with Y down, for `CanvasItem.draw_multiline()`.
    #[func(gd_self)]
    fn get_points_2d(this: Gd<Self>) -> PackedVector2Array {
        Self::get_points(this).as_slice().iter().map(|point| Vector2::new(point.x, -point.y)).collect()
    }

    /// Returns the symbols after the last iteration.
    #[func(gd_self)]
    fn get_word(this: Gd<Self>) -> GString {
        Self::query(this, |plant, _| GString::from(&plant.word()))
    }

    /// Returns why generation last failed, or an empty string if it worked. For a bad rule, it gives the line
    /// and column.
    #[func]
    fn get_last_error(&self) -> GString {
        self.last_error.get()
    }

    #[func(gd_self)]
    fn _get_ready(this: Gd<Self>) {
        if !in_editor() && this.bind().generate_on_ready && this.bind().is_stale() {
            Self::generate(this);
        }
    }

    #[func(gd_self)]
    fn _poll_job(this: Gd<Self>) {
        if let Some(result) = background::poll(&this, "generation_progressed", |node| &mut node.job) {
            Self::finish(this, result);
        }
    }
}

impl KarstLSystem {
    fn read_settings(&self) -> Result<PlantSettings, SettingError> {
        check_range("flexibility", self.flexibility, 0.0..=100.0)?;
        check_range("leaf_color_variation", self.leaf_color_variation, 0.0..=1.0)?;
        let number = |value: f64| comparable(value) as f32;
        Ok(PlantSettings {
            seed: self.seed,
            axiom: self.axiom.to_string(),
            rules: self.rules.to_string(),
            iterations: self.iterations,
            max_symbols: self.max_symbols,
            angle: number(self.angle),
            step: number(self.step),
            variation: number(self.variation),
            droop: number(self.droop),
            radius: number(self.radius),
            sides: self.sides,
            leaf_length: number(self.leaf_length),
            leaf_width: number(self.leaf_width),
            leaf_style: choose("leaf_style", self.leaf_style, &LeafStyle::ALL)?,
            bark_style: choose("bark_style", self.bark_style, &BarkStyle::ALL)?,
        })
    }

    fn read_inputs(&self) -> PlantInputs {
        let look = PlantLook {
            bark_material: self.bark_material.clone(),
            leaf_material: self.leaf_material.clone(),
            bark_color: self.bark_color,
            leaf_color: self.leaf_color,
            color_variation: comparable(self.leaf_color_variation),
            flexibility: comparable(self.flexibility),
        };
        PlantInputs { settings: self.read_settings(), look }
    }

    fn is_stale(&self) -> bool {
        !self.job.is_running() && self.attempted != Some(self.read_inputs())
    }

    fn begin_attempt(&mut self) -> Result<PlantSettings, SettingError> {
        self.job.cancel();
        self.attempted.insert(self.read_inputs()).settings.clone()
    }

    fn ensure_generated(this: &Gd<Self>) {
        if this.bind().attempted.is_none() {
            Self::generate(this.clone());
        }
    }

    /// Returns the mesh for a scatter, which needs one even if `generate_on_ready` is off.
    pub fn mesh_as_sample(this: Gd<Self>) -> Option<Gd<ArrayMesh>> {
        Self::ensure_generated(&this);
        this.is_instance_valid().then(|| Self::get_mesh(this))?
    }

    fn query<T: Default>(this: Gd<Self>, read: impl FnOnce(&Plant, &Gd<ArrayMesh>) -> T) -> T {
        if this.bind().generate_on_ready || in_editor() {
            Self::ensure_generated(&this);
        }
        // A handler of `generated` may have freed the node.
        if !this.is_instance_valid() {
            return T::default();
        }
        this.bind().grown.as_ref().map(|(plant, mesh)| read(plant, mesh)).unwrap_or_default()
    }

    fn finish(mut this: Gd<Self>, result: Result<Plant, Failure>) -> Error {
        let plant = match result {
            Ok(plant) => plant,
            Err(failure) => return fail(&this, |node| &mut node.last_error, "generation_failed", failure),
        };
        let mut node = this.bind_mut();
        let mut mesh = ArrayMesh::new_gd();
        let [bark, foliage] = node.read_inputs().look.materials(&plant);
        mesh::add_surface(&mut mesh, "Wood", &plant.wood, &bark);
        mesh::add_surface(&mut mesh, "Leaves", &plant.leaves, &foliage);
        node.grown = Some((plant, mesh.clone()));
        node.last_error.clear();
        drop(node);
        child_or_new::<MeshInstance3D>(&mut this, "Mesh").set_mesh(&mesh);
        this.update_configuration_warnings();
        emit(&this, "generated", vslice![mesh]);
        Error::OK
    }
}
