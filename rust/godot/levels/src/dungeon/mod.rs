//! The `KarstDungeon` node: its properties, and how they become a dungeon.

mod blocks;
mod built;
mod minimap;
mod output;
mod provider;
mod queries;
mod settings;
mod tile_layout;

use godot::classes::notify::Node3DNotification;
use godot::classes::{GridMap, PackedScene, TileMapLayer};
use godot::global::Error;
use godot::prelude::*;
use godot::register::info::{PropertyInfo, PropertyUsageFlags};
use karst_levels::dungeon::{ContentSettings, FloorPlanner, PlanSettings, Pool, SpawnKind};
use karst_scene::children::generated_child;
use karst_scene::convert::{ToEngine, ToGlam, comparable, shortest};
use karst_scene::last_error::Failure;
use karst_scene::threads::{guarded, threads};
use karst_scene::watched::WatchedArray;

use self::blocks::BlockSettings;
use self::built::BuiltDungeon;
use self::output::{DungeonOutput, ROOMS_CHILD};
pub use self::provider::register;
use self::settings::DungeonSettings;
use crate::level_node::{self, LevelNode, LevelState};
use crate::node_ref::NodeRef;
use crate::properties::{comparable_f32, comparable_weights};
use crate::resources::{KarstRoomTemplates, RonSource};
use crate::spawning::{SpawnScenes, SpawnScenesProperty, add_scenes};

/// A floor of rooms with a start, a boss, a shop, a treasure and a secret, all of which can be reached.
///
/// It builds 3D rooms with collision, or fills your `GridMap` or `TileMapLayer`. The start is at the node. It previews live in
/// the editor, and in a game it generates when it gets ready. After changing a property from a script, call `generate()`.
#[derive(GodotClass)]
#[class(init, tool, base = Node3D)]
pub struct KarstDungeon {
    /// The random seed, which can be any number. One seed gives a different floor on each level.
    #[export]
    seed: i64,
    /// Deeper levels have more rooms, and harder ones.
    #[export(range = (0.0, 20.0, 1.0, or_greater))]
    #[init(val = 1)]
    level: i64,
    /// The group whose members cause `room_entered`.
    #[export]
    #[init(val = StringName::from("player"))]
    target_group: StringName,
    /// Turn this off to call `generate()` yourself. The editor previews it either way.
    #[export]
    #[init(val = true)]
    generate_on_ready: bool,

    /// The number of columns and rows of rooms, up to 64 of each.
    #[export_group(name = "Plan")]
    #[export]
    #[init(val = PlanSettings::default().grid_size.engine())]
    grid_size: Vector2i,
    /// The cell of the start room, counted from 0.
    #[export]
    #[init(val = PlanSettings::default().start_cell.engine())]
    start_cell: Vector2i,
    /// There are `base_rooms + rooms_per_level * level` rooms, rounded down, and the secret one.
    #[export(range = (0.0, 40.0, 0.1, or_greater))]
    #[init(val = PlanSettings::default().base_rooms)]
    base_rooms: f64,
    /// The number of rooms that each level adds.
    #[export(range = (0.0, 10.0, 0.1, or_greater))]
    #[init(val = PlanSettings::default().rooms_per_level)]
    rooms_per_level: f64,
    /// Up to this many more rooms are added at random.
    #[export(range = (0.0, 32.0, 1.0))]
    #[init(val = PlanSettings::default().random_rooms)]
    random_rooms: i64,
    /// The cap on the number of rooms. At 0, it is as many as fit. Any other cap that does not fit is an
    /// error.
    #[export(range = (0.0, 50.0, 1.0, or_greater))]
    max_rooms: i64,
    /// The kinds of room that each take a dead end. You can add your own.
    #[export]
    #[init(val = PlanSettings::default().special_rooms.iter().map(GString::from).collect())]
    special_rooms: PackedStringArray,
    /// Adds one more room, behind walls that can be walked through.
    #[export]
    #[init(val = true)]
    has_secret_room: bool,

    /// Your own rooms, from a `.ron` file. Without templates or scenes, the dungeon uses Karst's rooms.
    #[export_group(name = "Rooms")]
    #[export]
    templates: Option<Gd<KarstRoomTemplates>>,
    /// Scenes for the easy pool. Each is put in the middle of an empty room, and must leave the doors free.
    #[export]
    easy_scenes: WatchedArray<Option<Gd<PackedScene>>>,
    /// Scenes for the medium pool, which are placed like `easy_scenes`.
    #[export]
    medium_scenes: WatchedArray<Option<Gd<PackedScene>>>,
    /// Scenes for the hard pool, which are placed like `easy_scenes`.
    #[export]
    hard_scenes: WatchedArray<Option<Gd<PackedScene>>>,
    /// How often a normal room is easy, medium or hard on level 1.
    #[export]
    #[init(val = Vector3::from_array(ContentSettings::default().pool_weights))]
    pool_weights: Vector3,
    /// What each further level adds to `pool_weights`.
    #[export]
    #[init(val = Vector3::from_array(ContentSettings::default().pool_weights_per_level))]
    pool_weights_per_level: Vector3,

    /// The chance that an enemy's place in a template is filled.
    #[export_group(name = "Spawns")]
    #[export(range = (0.0, 1.0, 0.01))]
    #[init(val = shortest(ContentSettings::default().enemy_chance))]
    enemy_chance: f64,
    /// The chance that an item's place in a normal room is filled.
    #[export(range = (0.0, 1.0, 0.01))]
    #[init(val = shortest(ContentSettings::default().item_chance))]
    item_chance: f64,
    /// The chance that one enemy of the floor is a mini-boss.
    #[export(range = (0.0, 1.0, 0.01))]
    #[init(val = shortest(ContentSettings::default().mini_boss_chance))]
    mini_boss_chance: f64,
    /// The chance that one rock of the floor hides a treasure.
    #[export(range = (0.0, 1.0, 0.01))]
    #[init(val = shortest(ContentSettings::default().treasure_rock_chance))]
    treasure_rock_chance: f64,
    /// The scene to put at each spawn of a kind: `player`, `enemy`, `mini_boss`, `boss`, `item` or `treasure_rock`.
    #[export]
    spawn_scenes: SpawnScenesProperty,

    /// The size of a tile in the built-in 3D rooms. A door is one tile wide.
    #[export_group(name = "Output")]
    #[export(range = (0.5, 8.0, 0.01, or_less, or_greater, suffix = "m"))]
    #[init(val = 2.0)]
    tile_size: f64,
    /// The height of the built-in walls.
    #[export(range = (0.5, 10.0, 0.01, or_less, or_greater, suffix = "m"))]
    #[init(val = 2.5)]
    wall_height: f64,
    /// The physics layers that the built-in rooms are in.
    #[export(flags_3d_physics)]
    #[init(val = 1)]
    collision_layer: i64,
    /// A map to fill in place of the built-in rooms. The start is at its cell (0, 0, 0).
    #[export]
    #[var(get, set)]
    grid_map: PhantomVar<Option<Gd<GridMap>>>,
    /// The items in the map's mesh library for floor, wall and rock.
    #[export]
    #[init(val = Vector3i::new(0, 1, 2))]
    grid_map_items: Vector3i,
    /// The Y of the floor's cells. At 0, walls and rocks take the floor's place, and below that they stand on it.
    #[export(range = (-1.0, 0.0, 1.0))]
    #[init(val = -1)]
    grid_map_floor_y: i64,
    /// A layer to fill in place of the built-in rooms. The start is at its cell (0, 0).
    #[export]
    #[var(get, set)]
    tile_map_layer: PhantomVar<Option<Gd<TileMapLayer>>>,
    /// The floor's tile, as a source in the layer's tile set followed by the atlas coordinates.
    #[export]
    floor_tile: Vector3i,
    /// The tile for a wall, in the form of `floor_tile`.
    #[export]
    #[init(val = Vector3i::new(0, 1, 0))]
    wall_tile: Vector3i,
    /// The tile for a rock, in the form of `floor_tile`.
    #[export]
    #[init(val = Vector3i::new(0, 2, 0))]
    rock_tile: Vector3i,

    grid_map_ref: Option<NodeRef<GridMap>>,
    tile_map_layer_ref: Option<NodeRef<TileMapLayer>>,
    #[init(val = LevelState::new(&base.to_init_gd()))]
    state: LevelState<DungeonSettings, BuiltDungeon>,
    /// This counts the dungeons that have been built, so that navigation grids notice a new one.
    revision: u64,
    /// `get_plan()` reuses this while the plan settings stay the same.
    cached_planner: Option<FloorPlanner>,
    base: Base<Node3D>,
}

guarded!(KarstDungeon, state.last_error);

#[godot_api]
impl INode3D for KarstDungeon {
    fn on_notification(&mut self, what: Node3DNotification) {
        self.handle_notification(i32::from(what).into());
    }

    fn on_validate_property(&self, property: &mut PropertyInfo) {
        let applies = match property.property_name.to_string().as_str() {
            "tile_size" | "wall_height" | "collision_layer" => {
                self.grid_map_ref.is_none() && self.tile_map_layer_ref.is_none()
            }
            "grid_map_items" | "grid_map_floor_y" => self.grid_map_ref.is_some(),
            "floor_tile" | "wall_tile" | "rock_tile" => self.tile_map_layer_ref.is_some(),
            _ => true,
        };
        if !applies {
            property.usage = PropertyUsageFlags::NO_EDITOR;
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        self.state.last_error.as_warnings()
    }
}

#[threads(any)]
#[godot_api]
impl KarstDungeon {
    /// Emitted when a new floor is in place, with its colliders.
    #[signal]
    fn generated();

    /// Emitted when generation fails. The previous floor stays.
    #[signal]
    fn generation_failed(message: GString);

    /// Emitted when a member of `target_group` enters a room. `room` is as `get_rooms()` returns it, and its
    /// `visited` is still false on the first visit.
    #[signal]
    fn room_entered(room: VarDictionary, target: Gd<Node>);

    /// Generates the floor now. On an error, the previous floor stays.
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
    fn get_grid_map(&self) -> Option<Gd<GridMap>> {
        self.grid_map_ref?.get()
    }

    #[func]
    fn set_grid_map(&mut self, map: Option<Gd<GridMap>>) {
        self.grid_map_ref = map.as_ref().map(NodeRef::new);
        self.refresh_inspector();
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

impl LevelNode for KarstDungeon {
    const GROUP: &str = "karst_dungeons";

    type Settings = DungeonSettings;
    type Level = BuiltDungeon;

    fn state(&self) -> &LevelState<DungeonSettings, BuiltDungeon> {
        &self.state
    }

    fn state_mut(&mut self) -> &mut LevelState<DungeonSettings, BuiltDungeon> {
        &mut self.state
    }

    fn generates_on_ready(&self) -> bool {
        self.generate_on_ready
    }

    fn target_group(&self) -> &StringName {
        &self.target_group
    }

    fn map_node(built: &BuiltDungeon) -> Option<Gd<Node>> {
        built.output.map()
    }

    fn read_settings(&self) -> DungeonSettings {
        let pools = [
            (Pool::Easy, &self.easy_scenes),
            (Pool::Medium, &self.medium_scenes),
            (Pool::Hard, &self.hard_scenes),
        ];
        DungeonSettings {
            seed: self.seed,
            plan: self.plan_settings(),
            content: ContentSettings {
                pool_weights: comparable_weights(self.pool_weights),
                pool_weights_per_level: comparable_weights(self.pool_weights_per_level),
                enemy_chance: comparable_f32(self.enemy_chance),
                item_chance: comparable_f32(self.item_chance),
                mini_boss_chance: comparable_f32(self.mini_boss_chance),
                treasure_rock_chance: comparable_f32(self.treasure_rock_chance),
            },
            templates: RonSource::new(&self.templates),
            pool_scenes: pools
                .into_iter()
                .flat_map(|(pool, scenes)| scenes.iter_shared().flatten().map(move |scene| (pool, scene)))
                .collect(),
            output: self.output(),
            spawn_scenes: SpawnScenes::new(&self.spawn_scenes),
        }
    }

    fn build(this: &mut Gd<Self>, settings: &DungeonSettings) -> Result<(), Failure> {
        let (generator, room_scenes) = settings.load_generator()?;
        settings.output.check()?;
        settings.spawn_scenes.check(&SpawnKind::NAMES)?;
        let dungeon = generator.generate(settings.seed);
        this.bind_mut().state.undo_map_write();
        let map_write = settings.output.write(this, &dungeon);
        let built = BuiltDungeon::new(dungeon, generator, settings.output);
        let placements = built.scene_placements(this, &room_scenes, &settings.spawn_scenes);
        this.bind_mut().state.set_built(built, map_write);
        this.bind_mut().revision += 1;
        // The scenes come last, because their scripts may query the dungeon.
        if let Some(rooms) = generated_child(this, ROOMS_CHILD) {
            add_scenes(rooms, &placements);
        }
        Ok(())
    }
}

impl KarstDungeon {
    fn plan_settings(&self) -> PlanSettings {
        let special_rooms = self.special_rooms.as_slice().iter().map(GString::to_string).collect();
        PlanSettings { special_rooms, ..self.plan_settings_without_names() }
    }

    /// Unlike `plan_settings`, this does not allocate.
    fn plan_settings_without_names(&self) -> PlanSettings {
        PlanSettings {
            level: self.level,
            grid_size: self.grid_size.glam(),
            start_cell: self.start_cell.glam(),
            base_rooms: comparable(self.base_rooms),
            rooms_per_level: comparable(self.rooms_per_level),
            random_rooms: self.random_rooms,
            max_rooms: self.max_rooms,
            special_rooms: Vec::new(),
            has_secret_room: self.has_secret_room,
        }
    }

    /// Returns the cached planner, after replacing it if a property has changed. The comparison does not
    /// allocate, since that would take longer than making a plan.
    fn planner(&mut self) -> Result<&FloorPlanner, Failure> {
        let is_current = |planner: &FloorPlanner| {
            let cached = &planner.settings;
            let names = self.special_rooms.as_slice();
            self.plan_settings_without_names() == PlanSettings { special_rooms: Vec::new(), ..*cached }
                && names.len() == cached.special_rooms.len()
                && names
                    .iter()
                    .zip(&cached.special_rooms)
                    .all(|(name, cached)| name.chars().iter().copied().eq(cached.chars()))
        };
        if !self.cached_planner.as_ref().is_some_and(is_current) {
            self.cached_planner = Some(FloorPlanner::new(self.plan_settings())?);
        }
        Ok(self.cached_planner.as_ref().expect("it has just been checked or made"))
    }

    /// A map that has been freed counts as not set.
    fn output(&self) -> DungeonOutput {
        if let Some(map) = self.grid_map_ref.filter(NodeRef::is_alive) {
            DungeonOutput::GridMap {
                map,
                items: self.grid_map_items.to_array(),
                floor_y: self.grid_map_floor_y,
            }
        } else if let Some(map) = self.tile_map_layer_ref.filter(NodeRef::is_alive) {
            DungeonOutput::TileMap { map, tiles: [self.floor_tile, self.wall_tile, self.rock_tile] }
        } else {
            DungeonOutput::Blocks(BlockSettings {
                tile_size: comparable_f32(self.tile_size),
                wall_height: comparable_f32(self.wall_height),
                collision_layer: self.collision_layer as u32,
            })
        }
    }
}
