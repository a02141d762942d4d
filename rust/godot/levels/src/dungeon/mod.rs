//! The `KarstDungeon` node: its properties, and generating.

mod blocks;
mod output;
mod provider;
mod queries;
mod settings;
mod tile_layout;

use std::rc::Rc;

use godot::classes::notify::Node3DNotification;
use godot::classes::{GridMap, PackedScene, TileMapLayer};
use godot::global::Error;
use godot::prelude::*;
use godot::register::info::{PropertyInfo, PropertyUsageFlags};
use karst_levels::dungeon::{Dungeon, FurnishSettings, PlanSettings, Planner, SpawnKind};

use self::output::Output;
use self::settings::{Checked, Described};
use super::cells::Written;
use super::files::KarstRoomTemplates;
use super::spawning::{SpawnScenes, add_scenes};
use karst_scene::children::generated_child;
use karst_scene::convert::shortest;
use karst_scene::last_error::{Failure, LastError};
use karst_scene::objects::{connect_ready, in_editor, set_ticking, unborrowed};
use karst_scene::threads::{guarded, threads};
use karst_scene::watched::WatchedArray;

pub use self::provider::register;

pub const DUNGEON_GROUP: &str = "karst_dungeons";

struct Floor {
    dungeon: Dungeon,
    checked: Rc<Checked>,
    output: Output,
    /// For each room.
    is_visited: Vec<bool>,
    /// The room that each target was last in.
    targets: Vec<(InstanceId, usize)>,
}

/// A floor of rooms with a start, a boss, a shop, a treasure and a secret, all of which can be reached.
///
/// It builds 3D rooms with collision, or fills your `GridMap` or `TileMapLayer`. The start is at the node. It previews live in
/// the editor, and in a game it generates when it gets ready. After changing a property from a script, call `generate()`.
#[derive(GodotClass)]
#[class(init, tool, base = Node3D)]
pub struct KarstDungeon {
    /// Any number. One seed gives another floor on each level.
    #[export]
    seed: i64,
    /// Deeper levels have more rooms, and harder ones.
    #[export(range = (0.0, 20.0, 1.0, or_greater))]
    #[init(val = 1)]
    level: i64,
    /// `room_entered` is for the members of this group.
    #[export]
    #[init(val = StringName::from("player"))]
    target_group: StringName,
    /// Turn this off to call `generate()` yourself. The editor previews it either way.
    #[export]
    #[init(val = true)]
    generate_on_ready: bool,

    /// Columns and rows of rooms, up to 64 of each.
    #[export_group(name = "Plan")]
    #[export]
    #[init(val = Vector2i::from_array(PlanSettings::default().grid_size.into()))]
    grid_size: Vector2i,
    /// Counted from 0.
    #[export]
    #[init(val = Vector2i::from_array(PlanSettings::default().start_cell.into()))]
    start_cell: Vector2i,
    /// There are `base_rooms + rooms_per_level * level` rooms, rounded down, and the secret one.
    #[export(range = (0.0, 40.0, 0.1, or_greater))]
    #[init(val = PlanSettings::default().base_rooms)]
    base_rooms: f64,
    /// What each level adds.
    #[export(range = (0.0, 10.0, 0.1, or_greater))]
    #[init(val = PlanSettings::default().rooms_per_level)]
    rooms_per_level: f64,
    /// Up to this many more are added at random.
    #[export(range = (0.0, 32.0, 1.0))]
    #[init(val = PlanSettings::default().random_rooms)]
    random_rooms: i64,
    /// 0 is as many as fit. Any other cap that does not fit is an error.
    #[export(range = (0.0, 50.0, 1.0, or_greater))]
    max_rooms: i64,
    /// The kinds of room that each take a dead end. Add your own.
    #[export]
    #[init(val = PlanSettings::default().special_rooms.iter().map(GString::from).collect())]
    special_rooms: PackedStringArray,
    /// One more room, behind walls that can be walked through.
    #[export]
    #[init(val = true)]
    has_secret_room: bool,

    /// Your own rooms, from a `.ron` file. Without any, and without scenes, it uses Karst's.
    #[export_group(name = "Rooms")]
    #[export]
    templates: Option<Gd<KarstRoomTemplates>>,
    /// Each is put in the middle of an empty room of the easy pool. It must leave the doors free.
    #[export]
    easy_scenes: WatchedArray<Option<Gd<PackedScene>>>,
    /// The same for the medium pool.
    #[export]
    medium_scenes: WatchedArray<Option<Gd<PackedScene>>>,
    /// The same for the hard pool.
    #[export]
    hard_scenes: WatchedArray<Option<Gd<PackedScene>>>,
    /// How often a normal room is easy, medium or hard on level 1.
    #[export]
    #[init(val = Vector3::from_array(FurnishSettings::default().pool_weights))]
    pool_weights: Vector3,
    /// What each further level adds to those.
    #[export]
    #[init(val = Vector3::from_array(FurnishSettings::default().pool_weights_per_level))]
    pool_weights_per_level: Vector3,

    /// That an enemy's place in a template is taken.
    #[export_group(name = "Spawns")]
    #[export(range = (0.0, 1.0, 0.01))]
    #[init(val = shortest(FurnishSettings::default().enemy_chance))]
    enemy_chance: f64,
    /// That an item's place in a normal room is taken.
    #[export(range = (0.0, 1.0, 0.01))]
    #[init(val = shortest(FurnishSettings::default().item_chance))]
    item_chance: f64,
    /// That one enemy of the floor is a mini-boss.
    #[export(range = (0.0, 1.0, 0.01))]
    #[init(val = shortest(FurnishSettings::default().mini_boss_chance))]
    mini_boss_chance: f64,
    /// That one rock of the floor hides a treasure.
    #[export(range = (0.0, 1.0, 0.01))]
    #[init(val = shortest(FurnishSettings::default().treasure_rock_chance))]
    treasure_rock_chance: f64,
    /// The scene to put at each spawn of a kind: `player`, `enemy`, `mini_boss`, `boss`, `item` or `treasure_rock`.
    #[export]
    spawn_scenes: SpawnScenes,

    /// Of the built-in 3D rooms. A door is one tile wide.
    #[export_group(name = "Output")]
    #[export(range = (0.5, 8.0, 0.01, or_less, or_greater, suffix = "m"))]
    #[init(val = 2.0)]
    tile_size: f64,
    /// Of the built-in walls.
    #[export(range = (0.5, 10.0, 0.01, or_less, or_greater, suffix = "m"))]
    #[init(val = 2.5)]
    wall_height: f64,
    /// The physics layers that the built-in rooms are in.
    #[export(flags_3d_physics)]
    #[init(val = 1)]
    collision_layer: i64,
    /// It is filled in place of the built-in rooms, with the start at its cell (0, 0, 0).
    #[export]
    #[var(get, set)]
    grid_map: PhantomVar<Option<Gd<GridMap>>>,
    /// Its library's items for floor, wall and rock.
    #[export]
    #[init(val = Vector3i::new(0, 1, 2))]
    grid_map_items: Vector3i,
    /// The Y of the floor's cells. At 0, walls and rocks take the floor's place, and below that they stand on it.
    #[export(range = (-1.0, 0.0, 1.0))]
    #[init(val = -1)]
    grid_map_floor_y: i64,
    /// It is filled in place of the built-in rooms, with the start at its cell (0, 0).
    #[export]
    #[var(get, set)]
    tile_map_layer: PhantomVar<Option<Gd<TileMapLayer>>>,
    /// The source in its tile set, and the atlas coordinates of the floor.
    #[export]
    floor_tile: Vector3i,
    /// The same for a wall.
    #[export]
    #[init(val = Vector3i::new(0, 1, 0))]
    wall_tile: Vector3i,
    /// The same for a rock.
    #[export]
    #[init(val = Vector3i::new(0, 2, 0))]
    rock_tile: Vector3i,

    /// By their ids, since they may be freed.
    maps: [Option<InstanceId>; 2],
    floor: Option<Floor>,
    written: Written,
    revision: u64,
    planner: Option<Planner>,
    /// What it last tried to show.
    tried: Option<Described>,
    #[init(val = { connect_ready(&base.to_init_gd()); LastError::default() })]
    last_error: LastError,
    base: Base<Node3D>,
}

guarded!(KarstDungeon, last_error);

#[godot_api]
impl INode3D for KarstDungeon {
    fn on_notification(&mut self, what: Node3DNotification) {
        use Node3DNotification as Note;
        match what {
            Note::ENTER_TREE | Note::EXTENSION_RELOADED | Note::EXIT_TREE => {
                let is_in_tree = what != Note::EXIT_TREE && self.base().is_inside_tree();
                self.base_mut().add_to_group(DUNGEON_GROUP);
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
        let applies = match property.property_name.to_string().as_str() {
            "tile_size" | "wall_height" | "collision_layer" => self.maps == [None; 2],
            "grid_map_items" | "grid_map_floor_y" => self.maps[0].is_some(),
            "floor_tile" | "wall_tile" | "rock_tile" => self.maps[1].is_some(),
            _ => true,
        };
        if !applies {
            property.usage = PropertyUsageFlags::NO_EDITOR;
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        self.last_error.as_warnings()
    }
}

#[threads(any)]
#[godot_api]
impl KarstDungeon {
    /// A new floor is in place, with its colliders.
    #[signal]
    fn generated();

    /// Generating failed, and the floor from before stays.
    #[signal]
    fn generation_failed(message: GString);

    /// A member of `target_group` has come into a room, which is as `get_rooms()` gives it. `visited` is still false the first time.
    #[signal]
    fn room_entered(room: VarDictionary, target: Gd<Node>);

    /// Makes the floor now. On an error, the one from before stays.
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
        }
    }

    #[func]
    fn get_grid_map(&self) -> Option<Gd<GridMap>> {
        Gd::try_from_instance_id(self.maps[0]?).ok()
    }

    #[func]
    fn set_grid_map(&mut self, map: Option<Gd<GridMap>>) {
        self.maps[0] = map.map(|map| map.instance_id());
        self.base_mut().call_thread_safe("notify_property_list_changed", &[]);
    }

    #[func]
    fn get_tile_map_layer(&self) -> Option<Gd<TileMapLayer>> {
        Gd::try_from_instance_id(self.maps[1]?).ok()
    }

    #[func]
    fn set_tile_map_layer(&mut self, map: Option<Gd<TileMapLayer>>) {
        self.maps[1] = map.map(|map| map.instance_id());
        self.base_mut().call_thread_safe("notify_property_list_changed", &[]);
    }
}

impl KarstDungeon {
    fn note<T>(&mut self, outcome: Result<T, Failure>) -> Result<T, Error> {
        self.last_error.settle("KarstDungeon", outcome)
    }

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
        let (checked, output) = (Rc::new(described.check()?), described.output.clone().check()?);
        described.spawns.check(&SpawnKind::NAMES)?;
        let dungeon = checked.furnisher.furnish(described.seed);
        std::mem::take(&mut this.bind_mut().written).undo();
        let (written, is_visited) = (output.write(this, &dungeon), vec![false; dungeon.rooms.len()]);
        let scenes = output.scenes(this, &dungeon, &checked, &described.spawns);
        let mut node = this.bind_mut();
        (node.written, node.revision) = (written, node.revision + 1);
        node.floor = Some(Floor { dungeon, checked, output, is_visited, targets: Vec::new() });
        drop(node);
        // Last, since their scripts may ask the dungeon.
        generated_child(this, "Rooms").into_iter().for_each(|rooms| add_scenes(rooms, &scenes));
        Ok(())
    }
}
