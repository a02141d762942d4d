//! The `KarstLSystem` node.

use godot::classes::notify::Node3DNotification;
use godot::classes::{ArrayMesh, Material, MeshInstance3D};
use godot::global::Error;
use godot::prelude::*;
use karst_base::Progress;
use karst_terrain::plants::{PRESETS, Plant, PlantError, PlantSettings};

use super::mesh;
use karst_scene::background::{self, Background};
use karst_scene::children::child_or_new;
use karst_scene::convert::{ToEngine, comparable, shortest};
use karst_scene::last_error::{Failure, LastError, fail};
use karst_scene::objects::{connect_ready, emit, in_editor, unborrowed};
use karst_scene::threads::{guarded, threads};

/// The materials and the colours of the bark and the leaves.
type Paint = [(Option<Gd<Material>>, Color); 2];

/// A tree, a bush, a fern or a fractal, grown from an axiom and rules.
///
/// It previews live in the editor, and in a game it grows when it gets ready. After changing a property
/// from a script, call `generate()`. A scene saves only the settings.
#[derive(GodotClass)]
#[class(init, tool, base = Node3D)]
pub struct KarstLSystem {
    /// Any number. The same seed and settings always give the same plant.
    #[export]
    seed: i64,
    /// The symbols that it starts from.
    #[export]
    #[init(val = GString::from(&PlantSettings::default().axiom))]
    axiom: GString,
    /// One to a line: `A(x) : condition -> symbols : weight`, of which `A -> symbols` is enough.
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

    /// Of a turn that has no parameter.
    #[export_group(name = "Turtle")]
    #[export(range = (-180.0, 180.0, 0.1, degrees))]
    #[init(val = shortest(PlantSettings::default().angle))]
    angle: f64,
    /// Of a move that has no parameter.
    #[export(range = (0.0, 4.0, 0.001, or_greater, suffix = "m"))]
    #[init(val = shortest(PlantSettings::default().step))]
    step: f64,
    /// The share by which each move, turn and leaf differs at random.
    #[export(range = (0.0, 1.0, 0.01))]
    #[init(val = shortest(PlantSettings::default().variation))]
    variation: f64,
    /// How far a level branch bends down after each move. Below zero, it bends up.
    #[export(range = (-30.0, 30.0, 0.1, or_less, or_greater, degrees))]
    #[init(val = shortest(PlantSettings::default().droop))]
    droop: f64,

    /// Of the trunk. Branches taper by how much wood they carry.
    #[export_group(name = "Wood")]
    #[export(range = (0.0, 1.0, 0.001, or_greater, suffix = "m"))]
    #[init(val = shortest(PlantSettings::default().radius))]
    radius: f64,
    /// Of the trunk. Thinner branches have fewer, down to 3.
    #[export(range = (3.0, 32.0, 1.0))]
    #[init(val = PlantSettings::default().sides)]
    sides: i64,
    /// Unless there is a `bark_material`.
    #[export(color_no_alpha)]
    #[init(val = Color::from_rgb(0.36, 0.27, 0.19))]
    bark_color: Color,
    /// U goes once round a branch, and V along it in metres.
    #[export]
    bark_material: Option<Gd<Material>>,

    /// Of a leaf `L`. `L(2)` is twice as long.
    #[export_group(name = "Leaves", prefix = "leaf_")]
    #[export(range = (0.0, 2.0, 0.001, or_greater, suffix = "m"))]
    #[init(val = shortest(PlantSettings::default().leaf_length))]
    leaf_length: f64,
    /// As a share of the length.
    #[export(range = (0.0, 2.0, 0.01))]
    #[init(val = shortest(PlantSettings::default().leaf_width))]
    leaf_width: f64,
    /// Unless there is a `leaf_material`.
    #[export(color_no_alpha)]
    #[init(val = rgb(PlantSettings::LEAF_COLOR))]
    leaf_color: Color,
    /// It should draw both sides. A leaf is a diamond in its UV square, with its stem at the bottom.
    #[export]
    leaf_material: Option<Gd<Material>>,

    grown: Option<(Plant, Gd<ArrayMesh>)>,
    job: Background<Plant>,
    /// What it last tried to grow.
    tried: Option<(PlantSettings, Paint)>,
    #[init(val = { connect_ready(&base.to_init_gd()); LastError::default() })]
    last_error: LastError,
    base: Base<Node3D>,
}

/// The plant of a node with nothing set.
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
            Node3DNotification::INTERNAL_PROCESS if in_editor() && self.is_due() => {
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
    /// A new plant is in place.
    #[signal]
    fn generated(mesh: Gd<ArrayMesh>);

    /// `generate_async()` has come further. The ratio goes from 0 to 1.
    #[signal]
    fn generation_progressed(ratio: f64);

    /// Growing failed, and the plant from before stays.
    #[signal]
    fn generation_failed(message: GString);

    /// Grows it now. On an error, the plant from before stays.
    #[threads(main)]
    #[func(gd_self)]
    fn generate(mut this: Gd<Self>) -> Error {
        let settings = this.bind_mut().begin();
        Self::finish(this, settings.grow(&Progress::default()).map_err(failure_of))
    }

    /// Grows it on a worker thread, and then emits `generated` or `generation_failed`. A newer request
    /// replaces this one.
    #[threads(deferred)]
    #[func(gd_self)]
    fn generate_async(mut this: Gd<Self>) {
        let (owner, settings) = (this.clone().upcast(), this.bind_mut().begin());
        this.bind_mut().job.start(&owner, move |progress| settings.grow(progress).map_err(failure_of));
    }

    /// Whether `generate_async()` is under way.
    #[func]
    fn is_generating(&self) -> bool {
        self.job.is_running()
    }

    /// Stops `generate_async()`, which then emits nothing.
    #[func]
    fn cancel_generation(&mut self) {
        self.job.cancel();
    }

    /// Takes the rules, sizes and leaf colour of a preset, such as `"conifer"`. The seed stays.
    #[func]
    fn load_preset(&mut self, name: GString) -> Error {
        let Some((_, preset, color)) = PRESETS.iter().find(|(known, ..)| name.to_lower() == *known) else {
            let cause = format!("`{name}` is none of {}", PRESETS.map(|(name, ..)| name).join(", "));
            return self.last_error.report("KarstLSystem", Failure::new(Error::ERR_DOES_NOT_EXIST, cause));
        };
        let PlantSettings {
            axiom,
            rules,
            iterations,
            angle,
            step,
            variation,
            droop,
            radius,
            sides,
            leaf_length,
            leaf_width,
            ..
        } = preset();
        (self.axiom, self.rules, self.iterations, self.sides) =
            (GString::from(&axiom), GString::from(&rules), iterations, sides);
        [self.angle, self.step, self.variation, self.droop, self.radius, self.leaf_length, self.leaf_width] =
            [angle, step, variation, droop, radius, leaf_length, leaf_width].map(shortest);
        self.leaf_color = rgb(*color);
        self.last_error.clear();
        Error::OK
    }

    /// The names of the presets: four plants, and then the flat fractals.
    #[func]
    fn get_preset_names() -> PackedStringArray {
        PRESETS.iter().map(|(name, ..)| GString::from(*name)).collect()
    }

    /// With the surfaces `Wood` and `Leaves`, as far as it has them. With `generate_on_ready`, it grows first if it never has.
    #[func(gd_self)]
    fn get_mesh(this: Gd<Self>) -> Option<Gd<ArrayMesh>> {
        Self::read(this, |_, mesh| Some(mesh.clone()))
    }

    /// The two ends of each line that the turtle drew, from the node.
    #[func(gd_self)]
    fn get_points(this: Gd<Self>) -> PackedVector3Array {
        Self::read(this, |plant, _| {
            plant.skeleton.segments.iter().flat_map(|line| [line.from.engine(), line.to.engine()]).collect()
        })
    }

    /// The same seen from the front, with Y down, for `CanvasItem.draw_multiline()`.
    #[func(gd_self)]
    fn get_points_2d(this: Gd<Self>) -> PackedVector2Array {
        Self::get_points(this).as_slice().iter().map(|point| Vector2::new(point.x, -point.y)).collect()
    }

    /// The symbols after the last iteration.
    #[func(gd_self)]
    fn get_word(this: Gd<Self>) -> GString {
        Self::read(this, |plant, _| GString::from(&plant.word()))
    }

    /// Why growing last failed, with the line and column of a bad rule, or nothing if it worked.
    #[func]
    fn get_last_error(&self) -> GString {
        self.last_error.get()
    }

    #[func(gd_self)]
    fn _get_ready(this: Gd<Self>) {
        if !in_editor() && this.bind().generate_on_ready && this.bind().is_due() {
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
    fn wanted(&self) -> (PlantSettings, Paint) {
        let number = |value: f64| comparable(value) as f32;
        let settings = PlantSettings {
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
        };
        (
            settings,
            [(self.bark_material.clone(), self.bark_color), (self.leaf_material.clone(), self.leaf_color)],
        )
    }

    fn is_due(&self) -> bool {
        !self.job.is_running() && self.tried != Some(self.wanted())
    }

    fn begin(&mut self) -> PlantSettings {
        self.job.cancel();
        self.tried.insert(self.wanted()).0.clone()
    }

    fn grow_once(this: &Gd<Self>) {
        if this.bind().tried.is_none() {
            Self::generate(this.clone());
        }
    }

    /// A scatter needs it, whatever `generate_on_ready` says.
    pub fn mesh_as_sample(this: Gd<Self>) -> Option<Gd<ArrayMesh>> {
        Self::grow_once(&this);
        this.is_instance_valid().then(|| Self::get_mesh(this))?
    }

    fn read<T: Default>(this: Gd<Self>, read: impl FnOnce(&Plant, &Gd<ArrayMesh>) -> T) -> T {
        if this.bind().generate_on_ready || in_editor() {
            Self::grow_once(&this);
        }
        this.is_instance_valid()
            .then(|| this.bind().grown.as_ref().map(|(plant, mesh)| read(plant, mesh)))
            .flatten()
            .unwrap_or_default()
    }

    fn finish(mut this: Gd<Self>, result: Result<Plant, Failure>) -> Error {
        let plant = match result {
            Ok(plant) => plant,
            Err(failure) => return fail(&this, |node| &mut node.last_error, "generation_failed", failure),
        };
        let (mut node, mut mesh) = (this.bind_mut(), ArrayMesh::new_gd());
        let bark = node.bark_material.clone().unwrap_or_else(|| mesh::bark(node.bark_color));
        let foliage = node.leaf_material.clone().unwrap_or_else(|| mesh::foliage(node.leaf_color));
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
