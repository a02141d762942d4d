//! The `KarstPlatformLevel` node: its properties, and how they become a level.

mod built;
mod guide;
mod layer_reader;
mod output;
mod queries;
mod route;
mod settings;
mod solver;
mod tile_set;

use godot::classes::notify::CanvasItemNotification;
use godot::classes::{INode2D, TileMapLayer};
use godot::global::Error;
use godot::prelude::*;
use godot::register::info::{PropertyInfo, PropertyUsageFlags};
use karst_levels::platform::{Moves, Settings};
use karst_scene::convert::{ToEngine, ToGlam};
use karst_scene::last_error::Failure;
use karst_scene::objects::in_editor;
use karst_scene::threads::{guarded, threads};

use self::built::BuiltLevel;
use self::output::{PlatformOutput, prepare_spawns};
use self::settings::PlatformSettings;
use self::solver::KarstPlatformSolver;
use crate::level_node::{self, LevelNode, LevelState};
use crate::node_ref::NodeRef;
use crate::properties::{comparable_f32, comparable_weights};
use crate::resources::{KarstPlatformTemplates, RonSource};
use crate::spawning::{SpawnScenes, SpawnScenesProperty, add_scenes};

/// A side-on level of rooms that leads down from an entrance to an exit, and is proved to be finishable without items.
///
/// It shows its own tiles with collision, or fills your `TileMapLayer`. It previews live in the editor, and in a game it generates
/// when it gets ready. After changing a property from a script, call `generate()`. Add a `KarstPlatformPlayer` to play it.
#[derive(GodotClass)]
#[class(init, tool, base = Node2D)]
pub struct KarstPlatformLevel {
    /// The random seed, which can be any number. One seed gives a different layout on each level.
    #[export]
    seed: i64,
    /// Deeper levels have more enemies and traps.
    #[export(range = (0.0, 20.0, 1.0, or_greater))]
    #[init(val = 1)]
    level: i64,
    /// The player's movement abilities. If this is empty, the player jumps 2.4 tiles high and 4 far.
    #[export]
    solver: Option<Gd<KarstPlatformSolver>>,
    /// Draws the quickest route to the exit, from the first target or else from the entrance. Changing this
    /// needs no `generate()`.
    #[export]
    shows_guide: bool,
    /// The group whose members cause `exit_reached`, and whose first member the guide starts from.
    #[export]
    #[init(val = StringName::from("player"))]
    target_group: StringName,
    /// Turn this off to call `generate()` yourself. The editor previews it either way.
    #[export]
    #[init(val = true)]
    generate_on_ready: bool,

    /// Your own rooms and spawns, from a `.ron` file. If this is empty, the level uses Karst's.
    #[export_group(name = "Rooms")]
    #[export]
    templates: Option<Gd<KarstPlatformTemplates>>,
    /// The number of columns and rows of rooms, up to 100 rooms in all.
    #[export]
    #[init(val = Settings::default().grid_size.engine())]
    grid_size: Vector2i,
    /// How often the path goes left, right and down.
    #[export]
    #[init(val = Vector3::from_array(Settings::default().path_odds))]
    path_odds: Vector3,
    /// Unless this is on, the exit can be reached from every place that the player can get to.
    #[export]
    allows_pits: bool,

    /// The factor on the spawn chances of traps.
    #[export_group(name = "Spawns")]
    #[export(range = (0.0, 5.0, 0.01, or_greater))]
    #[init(val = 1.0)]
    trap_density: f64,
    /// The factor on the spawn chances of enemies.
    #[export(range = (0.0, 5.0, 0.01, or_greater))]
    #[init(val = 1.0)]
    enemy_density: f64,
    /// The factor on the spawn chances of items.
    #[export(range = (0.0, 5.0, 0.01, or_greater))]
    #[init(val = 1.0)]
    item_density: f64,
    /// No trap or enemy spawns within this distance of the entrance.
    #[export(range = (0.0, 20.0, 0.1, or_greater, suffix = "tiles"))]
    #[init(val = Settings::default().safe_radius.into())]
    safe_radius: f64,
    /// The scene to put at each spawn of a kind. Karst's rooms have `snare`, `snake`, `bat`, `chest` and `coin`.
    #[export]
    spawn_scenes: SpawnScenesProperty,

    /// A layer to fill in place of the built-in tiles, from its cell (0, 0) on.
    #[export_group(name = "Output")]
    #[export]
    #[var(get, set)]
    tile_map_layer: PhantomVar<Option<Gd<TileMapLayer>>>,
    /// The terrain set and the terrain that ground is painted with, so that its edges match. At -1, all
    /// ground uses `ground_tile`.
    #[export]
    #[init(val = Vector2i::new(-1, 0))]
    ground_terrain: Vector2i,
    /// The ground's tile, as a source in the layer's tile set followed by the atlas coordinates. A source of
    /// -1 leaves the cells empty.
    #[export]
    ground_tile: Vector3i,
    /// The tile for a platform, in the form of `ground_tile`. Its collision must be one-way.
    #[export]
    #[init(val = Vector3i::new(0, 1, 0))]
    platform_tile: Vector3i,
    /// The tile for a ladder, in the form of `ground_tile`.
    #[export]
    #[init(val = Vector3i::new(0, 2, 0))]
    ladder_tile: Vector3i,
    /// The tile for the top of a ladder, in the form of `ground_tile`. Its collision must be one-way.
    #[export]
    #[init(val = Vector3i::new(0, 3, 0))]
    ladder_top_tile: Vector3i,
    /// The tile for spikes, in the form of `ground_tile`.
    #[export]
    #[init(val = Vector3i::new(0, 4, 0))]
    spikes_tile: Vector3i,
    /// The tile for the entrance, in the form of `ground_tile`.
    #[export]
    #[init(val = Vector3i::new(0, 5, 0))]
    entrance_tile: Vector3i,
    /// The tile for the exit, in the form of `ground_tile`.
    #[export]
    #[init(val = Vector3i::new(0, 6, 0))]
    exit_tile: Vector3i,

    tile_map_layer_ref: Option<NodeRef<TileMapLayer>>,
    #[init(val = LevelState::new(&base.to_init_gd()))]
    state: LevelState<PlatformSettings, BuiltLevel>,
    base: Base<Node2D>,
}

guarded!(KarstPlatformLevel, state.last_error);

#[godot_api]
impl INode2D for KarstPlatformLevel {
    fn on_notification(&mut self, what: CanvasItemNotification) {
        self.handle_notification(i32::from(what).into());
    }

    fn on_validate_property(&self, property: &mut PropertyInfo) {
        let name = property.property_name.to_string();
        if self.tile_map_layer_ref.is_none() && (name.ends_with("_tile") || name == "ground_terrain") {
            property.usage = PropertyUsageFlags::NO_EDITOR;
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        match self.state.last_error.get() {
            message if message.is_empty() => self.output().collision_warnings(),
            message => [message].into(),
        }
    }
}

#[threads(any)]
#[godot_api]
impl KarstPlatformLevel {
    /// Emitted when a new level is in place, with its colliders and scenes.
    #[signal]
    fn generated();

    /// Emitted when generation fails. The previous level stays.
    #[signal]
    fn generation_failed(message: GString);

    /// Emitted when a member of `target_group` enters the exit's tile.
    #[signal]
    fn exit_reached(target: Gd<Node2D>);

    /// Generates the level now. On an error, the previous level stays.
    #[threads(main)]
    #[func(gd_self)]
    fn generate(this: Gd<Self>) -> Error {
        level_node::generate(this)
    }

    /// Returns why the last call failed, or an empty string if it worked. For a bad template, it gives the line and column.
    #[func]
    fn get_last_error(&self) -> GString {
        self.state.last_error.get()
    }

    #[func(gd_self)]
    fn _get_ready(this: Gd<Self>) {
        level_node::refresh(this);
    }

    #[func]
    fn get_tile_map_layer(&self) -> Option<Gd<TileMapLayer>> {
        self.tile_map_layer_ref?.get()
    }

    #[func]
    fn set_tile_map_layer(&mut self, map: Option<Gd<TileMapLayer>>) {
        self.tile_map_layer_ref = map.as_ref().map(NodeRef::new);
        self.refresh_inspector();
    }
}

impl LevelNode for KarstPlatformLevel {
    const GROUP: &str = "karst_platform_levels";

    type Settings = PlatformSettings;
    type Level = BuiltLevel;

    fn state(&self) -> &LevelState<PlatformSettings, BuiltLevel> {
        &self.state
    }

    fn state_mut(&mut self) -> &mut LevelState<PlatformSettings, BuiltLevel> {
        &mut self.state
    }

    fn generates_on_ready(&self) -> bool {
        self.generate_on_ready
    }

    fn target_group(&self) -> &StringName {
        &self.target_group
    }

    fn map_node(built: &BuiltLevel) -> Option<Gd<Node>> {
        built.layer.get().map(Gd::upcast)
    }

    fn read_settings(&self) -> PlatformSettings {
        PlatformSettings {
            seed: self.seed,
            generator: Settings {
                level: self.level,
                grid_size: self.grid_size.glam(),
                path_odds: comparable_weights(self.path_odds),
                allows_pits: self.allows_pits,
                densities: [self.trap_density, self.enemy_density, self.item_density].map(comparable_f32),
                safe_radius: comparable_f32(self.safe_radius),
            },
            moves: self.solver.as_ref().map_or_else(Moves::default, |solver| solver.bind().moves()),
            templates: RonSource::new(&self.templates),
            output: self.output(),
            spawn_scenes: SpawnScenes::new(&self.spawn_scenes),
        }
    }

    fn build(this: &mut Gd<Self>, settings: &PlatformSettings) -> Result<(), Failure> {
        let generator = settings.load_generator()?;
        let kinds: Vec<_> = generator.rules.iter().map(|rule| rule.kind.as_str()).collect();
        settings.spawn_scenes.check(&kinds)?;
        settings.output.check()?;
        let level = generator.generate(settings.seed)?;
        this.bind_mut().state.undo_map_write();
        // A game prints these once. The editor shows them as configuration warnings instead.
        if !in_editor() && this.bind().state.built.is_none() {
            for warning in settings.output.collision_warnings().as_slice() {
                godot::global::push_warning(vslice![format!("KarstPlatformLevel: {warning}")]);
            }
        }
        let (layer, map_write) = settings.output.write(this, &level);
        let built = BuiltLevel::new(level, generator, layer);
        let (parent, placements) = prepare_spawns(this, &built, &settings.spawn_scenes);
        this.bind_mut().state.set_built(built, map_write);
        Self::update_guide(this.clone(), None);
        // The scenes come last, because their scripts may query the level.
        add_scenes(parent, &placements);
        Ok(())
    }

    fn refresh_overlays(this: Gd<Self>) {
        Self::update_guide(this, None);
    }
}

impl KarstPlatformLevel {
    /// A layer that has been freed counts as not set.
    fn output(&self) -> PlatformOutput {
        let layer = self.get_tile_map_layer();
        PlatformOutput {
            layer: layer.as_ref().map(NodeRef::new),
            tile_set: layer.and_then(|layer| layer.get_tile_set()),
            ground_terrain: self.ground_terrain,
            tiles: [
                self.ground_tile,
                self.platform_tile,
                self.ladder_tile,
                self.ladder_top_tile,
                self.spikes_tile,
                self.entrance_tile,
                self.exit_tile,
            ],
        }
    }

    /// Draws the guide from a target's global position, or from the entrance if there is no target.
    fn update_guide(mut this: Gd<Self>, target: Option<Vector2>) {
        let is_shown = this.bind().shows_guide;
        let change =
            this.bind_mut().state.built.as_mut().and_then(|built| guide::update(built, is_shown, target));
        // Adding a child sends notifications to this node, so the borrow above must have ended.
        if let Some(change) = change {
            change.apply(&mut this.upcast());
        }
    }
}
