//! The `KarstPlatformLevel` node: its properties, and generating.

mod art;
mod output;
mod queries;
mod reading;
mod route;
mod settings;
mod solver;

use glam::IVec2;
use godot::classes::notify::CanvasItemNotification;
use godot::classes::{INode2D, TileMapLayer};
use godot::global::Error;
use godot::prelude::*;
use godot::register::info::{PropertyInfo, PropertyUsageFlags};
use karst_levels::platform::{Generator, Level, Settings, Terrain, Tile};

use self::settings::Described;
use self::solver::KarstPlatformSolver;
use super::cells::Written;
use super::files::KarstPlatformTemplates;
use super::spawning::{SpawnScenes, add_scenes};
use karst_scene::last_error::{Failure, LastError};
use karst_scene::objects::{connect_ready, in_editor, set_ticking, unborrowed};
use karst_scene::threads::{guarded, threads};

pub const PLATFORM_GROUP: &str = "karst_platform_levels";

struct Built {
    level: Level,
    generator: Generator,
    terrain: Terrain,
    /// The one that holds its tiles.
    layer: Gd<TileMapLayer>,
    /// The targets that are in the exit.
    leaving: Vec<InstanceId>,
    /// Where the guide starts, if one is drawn.
    guided: Option<IVec2>,
}

/// A side-on level of rooms that leads down from an entrance to an exit, and is proved to be finishable without items.
///
/// It shows its own tiles with collision, or fills your `TileMapLayer`. It previews live in the editor, and in a game it generates
/// when it gets ready. After changing a property from a script, call `generate()`. Add a `KarstPlatformPlayer` to play it.
#[derive(GodotClass)]
#[class(init, tool, base = Node2D)]
pub struct KarstPlatformLevel {
    /// Any number. One seed gives another layout on each level.
    #[export]
    seed: i64,
    /// Deeper levels have more enemies and traps.
    #[export(range = (0.0, 20.0, 1.0, or_greater))]
    #[init(val = 1)]
    level: i64,
    /// What the player can do. Without one, it jumps 2.4 tiles high and 4 far.
    #[export]
    solver: Option<Gd<KarstPlatformSolver>>,
    /// Draws the quickest way to the exit, from the first target or else from the entrance. It needs no `generate()`.
    #[export]
    shows_guide: bool,
    /// `exit_reached` and the guide are for the members of this group.
    #[export]
    #[init(val = StringName::from("player"))]
    target_group: StringName,
    /// Turn this off to call `generate()` yourself. The editor previews it either way.
    #[export]
    #[init(val = true)]
    generate_on_ready: bool,

    /// Your own rooms and spawns, from a `.ron` file. Without any, it uses Karst's.
    #[export_group(name = "Rooms")]
    #[export]
    templates: Option<Gd<KarstPlatformTemplates>>,
    /// Columns and rows of rooms, up to 100 rooms in all.
    #[export]
    #[init(val = Vector2i::from_array(Settings::default().grid_size.into()))]
    grid_size: Vector2i,
    /// How often the path goes left, right and down.
    #[export]
    #[init(val = Vector3::from_array(Settings::default().path_odds))]
    path_odds: Vector3,
    /// Unless this is on, the exit can be reached from every place that the player can get to.
    #[export]
    allows_pits: bool,

    /// What the chances of traps are multiplied by.
    #[export_group(name = "Spawns")]
    #[export(range = (0.0, 5.0, 0.01, or_greater))]
    #[init(val = 1.0)]
    trap_density: f64,
    /// The same for enemies.
    #[export(range = (0.0, 5.0, 0.01, or_greater))]
    #[init(val = 1.0)]
    enemy_density: f64,
    /// The same for items.
    #[export(range = (0.0, 5.0, 0.01, or_greater))]
    #[init(val = 1.0)]
    item_density: f64,
    /// No trap or enemy is this near to the entrance.
    #[export(range = (0.0, 20.0, 0.1, or_greater, suffix = "tiles"))]
    #[init(val = Settings::default().safe_radius.into())]
    safe_radius: f64,
    /// The scene to put at each spawn of a kind. Karst's rooms have `snare`, `snake`, `bat`, `chest` and `coin`.
    #[export]
    spawn_scenes: SpawnScenes,

    /// It is filled from its cell (0, 0) on, in place of the built-in tiles.
    #[export_group(name = "Output")]
    #[export]
    #[var(get, set)]
    tile_map_layer: PhantomVar<Option<Gd<TileMapLayer>>>,
    /// The terrain set and the terrain that ground is painted with, so that its edges match. At -1 it is `ground_tile` throughout.
    #[export]
    #[init(val = Vector2i::new(-1, 0))]
    ground_terrain: Vector2i,
    /// The source in the layer's tile set, and the atlas coordinates. A source of -1 leaves the cells empty.
    #[export]
    ground_tile: Vector3i,
    /// The same for a platform, whose collision is one-way.
    #[export]
    #[init(val = Vector3i::new(0, 1, 0))]
    platform_tile: Vector3i,
    /// The same for a ladder.
    #[export]
    #[init(val = Vector3i::new(0, 2, 0))]
    ladder_tile: Vector3i,
    /// The same for the top of a ladder, whose collision is one-way.
    #[export]
    #[init(val = Vector3i::new(0, 3, 0))]
    ladder_top_tile: Vector3i,
    /// The same for spikes.
    #[export]
    #[init(val = Vector3i::new(0, 4, 0))]
    spikes_tile: Vector3i,
    /// The same for the entrance.
    #[export]
    #[init(val = Vector3i::new(0, 5, 0))]
    entrance_tile: Vector3i,
    /// The same for the exit.
    #[export]
    #[init(val = Vector3i::new(0, 6, 0))]
    exit_tile: Vector3i,

    /// By its id, since it may be freed.
    map: Option<InstanceId>,
    built: Option<Built>,
    written: Written,
    /// What it last tried to show.
    tried: Option<Described>,
    #[init(val = { connect_ready(&base.to_init_gd()); LastError::default() })]
    last_error: LastError,
    base: Base<Node2D>,
}

guarded!(KarstPlatformLevel, last_error);

#[godot_api]
impl INode2D for KarstPlatformLevel {
    fn on_notification(&mut self, what: CanvasItemNotification) {
        use CanvasItemNotification as Note;
        match what {
            Note::ENTER_TREE | Note::EXTENSION_RELOADED | Note::EXIT_TREE => {
                let is_in_tree = what != Note::EXIT_TREE && self.base().is_inside_tree();
                self.base_mut().add_to_group(PLATFORM_GROUP);
                self.base_mut().set_process_internal(in_editor());
                set_ticking(&self.to_gd(), "physics_frame", "_watch_targets", is_in_tree && !in_editor());
                if in_editor() {
                    self.take_back();
                }
            }
            // So that no scene saves the generated cells.
            Note::EDITOR_PRE_SAVE => self.take_back(),
            Note::READY if self.base().is_blocking_signals() => unborrowed(self, Self::_get_ready),
            Note::INTERNAL_PROCESS if in_editor() => unborrowed(self, Self::_get_ready),
            _ => {}
        }
    }

    fn on_validate_property(&self, property: &mut PropertyInfo) {
        let name = property.property_name.to_string();
        if self.map.is_none() && (name.ends_with("_tile") || name == "ground_terrain") {
            property.usage = PropertyUsageFlags::NO_EDITOR;
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        match self.last_error.get() {
            message if message.is_empty() => self.describe().output.doubts(),
            message => [message].into(),
        }
    }
}

#[threads(any)]
#[godot_api]
impl KarstPlatformLevel {
    /// A new level is in place, with its colliders and scenes.
    #[signal]
    fn generated();

    /// Generating failed, and the level from before stays.
    #[signal]
    fn generation_failed(message: GString);

    /// A member of `target_group` has come into the exit's tile.
    #[signal]
    fn exit_reached(target: Gd<Node2D>);

    /// Makes the level now. On an error, the one from before stays.
    #[threads(main)]
    #[func(gd_self)]
    fn generate(mut this: Gd<Self>) -> Error {
        let described = this.bind().describe();
        this.bind_mut().tried = Some(described.clone());
        let outcome = Self::build(&mut this, &described);
        super::announce(this, outcome, |node| &mut node.last_error)
    }

    /// Why the last call failed, with the line and column of a bad template, or nothing if it worked.
    #[func]
    fn get_last_error(&self) -> GString {
        self.last_error.get()
    }

    #[func(gd_self)]
    fn _get_ready(this: Gd<Self>) {
        if this.bind().is_due() {
            Self::generate(this);
        } else {
            Self::draw_guide(this, None);
        }
    }

    #[func]
    fn get_tile_map_layer(&self) -> Option<Gd<TileMapLayer>> {
        Gd::try_from_instance_id(self.map?).ok()
    }

    #[func]
    fn set_tile_map_layer(&mut self, map: Option<Gd<TileMapLayer>>) {
        self.map = map.map(|map| map.instance_id());
        self.base_mut().call_thread_safe("notify_property_list_changed", &[]);
    }
}

impl KarstPlatformLevel {
    fn starts_itself(&self) -> bool {
        self.generate_on_ready || in_editor()
    }

    fn is_due(&self) -> bool {
        self.starts_itself() && self.tried.as_ref() != Some(&self.describe())
    }

    fn take_back(&mut self) {
        std::mem::take(&mut self.written).undo();
        self.tried = None;
    }

    fn build(this: &mut Gd<Self>, described: &Described) -> Result<(), Failure> {
        let (generator, output) = (described.check()?, &described.output);
        output.check(&generator)?;
        let level = generator.generate(described.seed)?;
        std::mem::take(&mut this.bind_mut().written).undo();
        // The editor has them as configuration warnings.
        if !in_editor() && this.bind().built.is_none() {
            output.doubts().as_slice().iter().for_each(|doubt| {
                godot::global::push_warning(vslice![format!("KarstPlatformLevel: {doubt}")])
            });
        }
        let (layer, written) = output.write(this, &level);
        let terrain = generator.solver.terrain(level.tiles.map(Tile::surface));
        let built = Built { level, generator, terrain, layer, leaving: Vec::new(), guided: None };
        let (parent, scenes) = output.prepare_spawns(this, &built);
        let mut node = this.bind_mut();
        (node.built, node.written) = (Some(built), written);
        drop(node);
        Self::draw_guide(this.clone(), None);
        // Last, since their scripts may ask the level.
        add_scenes(parent, &scenes);
        Ok(())
    }
}
