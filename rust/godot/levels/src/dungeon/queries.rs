//! The query methods of `KarstDungeon`, and its `room_entered` signal.

use glam::IVec2;
use godot::classes::Image;
use godot::global::Error;
use godot::prelude::*;
use karst_base::check_range;
use karst_levels::LevelGenerator;
use karst_scene::convert::{ToEngine, ToGlam};
use karst_scene::last_error::Failure;
use karst_scene::objects::emit;
use karst_scene::threads::threads;

use super::KarstDungeon;
use super::built::BuiltDungeon;
use super::minimap::draw_minimap;
use crate::level_node::{self, LevelNode};
use crate::reporting::{error_code, seed_report};

#[threads(any)]
#[godot_api(secondary)]
impl KarstDungeon {
    /// Returns the rooms, with the start first. Each has `cell`, `kind`, `distance`, `doors`,
    /// `door_positions`, `position`, `tiles`, `template`, `pool` and `visited`.
    #[func(gd_self)]
    fn get_rooms(this: Gd<Self>) -> Array<VarDictionary> {
        Self::query(this, |built, node| {
            (0..built.dungeon.rooms.len()).map(|room| built.room_dictionary(node, room)).collect()
        })
    }

    /// Returns the room at a global position, which is a `Vector2` on a `TileMapLayer`. The result is empty
    /// in a doorway or outside.
    #[func(gd_self)]
    fn get_room_at(this: Gd<Self>, position: Variant) -> VarDictionary {
        Self::query(this, |built, node| {
            built.room_at(node, &position).map(|room| built.room_dictionary(node, room)).unwrap_or_default()
        })
    }

    /// Returns the spawn points. Each has `kind`, `position`, `tile` and the `cell` of its room. The kinds
    /// are `player`, which is first, `enemy`, `mini_boss`, `boss`, `item` and `treasure_rock`.
    #[func(gd_self)]
    fn get_spawn_points(this: Gd<Self>) -> Array<VarDictionary> {
        Self::query(this, |built, node| {
            built.dungeon.spawns.iter().map(|spawn| built.spawn_dictionary(node, spawn)).collect()
        })
    }

    /// Returns an image with a pixel for each tile. Unless `shows_all` is set, it shows the visited rooms and
    /// dims those next to them.
    #[func(gd_self)]
    fn get_minimap(this: Gd<Self>, #[opt(default = false)] shows_all: bool) -> Option<Gd<Image>> {
        Self::query(this, |built, _| draw_minimap(&built.dungeon, &built.exploration, shows_all))
    }

    /// Returns the pixel of `get_minimap()` that shows a global position. It may lie outside the image.
    #[func(gd_self)]
    fn get_minimap_pixel(this: Gd<Self>, position: Variant) -> Vector2i {
        Self::query(this, |built, node| built.tile_at(node, &position).unwrap_or(IVec2::NEG_ONE).engine())
    }

    /// Marks a room as visited or not, for example after loading a game or finding a map.
    #[func(gd_self)]
    fn set_room_visited(mut this: Gd<Self>, cell: Vector2i, visited: bool) -> Error {
        let room = Self::query(this.clone(), |built, _| built.dungeon.room_in_cell(cell.glam()));
        if !this.is_instance_valid() {
            return Error::FAILED;
        }
        let mut node = this.bind_mut();
        let result = match room.zip(node.state.built.as_mut()) {
            Some((room, built)) => {
                built.exploration.set_visited(room, visited);
                Ok(())
            }
            None => {
                Err(Failure::new(Error::ERR_DOES_NOT_EXIST, format!("there is no room in the cell {cell}")))
            }
        };
        error_code(node.record(result))
    }

    /// Returns the plan that a seed would give, without building it: a byte for each cell, row by row. 0 is
    /// no room, 1 the start, 2 normal, 3 the boss, 4 the secret, and from 5 on come `special_rooms`. With a
    /// `count`, the plans of the next seeds follow. The result is empty on an error.
    #[func]
    fn get_plan(&mut self, seed: i64, #[opt(default = 1)] count: i64) -> PackedByteArray {
        let cells = self.planner().and_then(|planner| {
            let mut cells = PackedByteArray::new();
            let area = planner.settings.grid_size.element_product() as usize;
            cells.resize(area * check_range("count", count, 1..=100_000)? as usize);
            for (index, plan) in (0..).zip(cells.as_mut_slice().chunks_exact_mut(area)) {
                planner.write_plan(seed.wrapping_add(index), plan);
            }
            Ok(cells)
        });
        self.record(cells).unwrap_or_default()
    }

    /// Generates `count` floors from `first_seed` on, without building them, and checks every rule.
    /// `failures` has the cause for each seed that broke one, and `sizes` and `difficulties` count the floors
    /// by rooms and by difficulty. An enemy counts 1, a mini-boss 4 and the boss 8. The result is empty on an error.
    #[func]
    fn check_seeds(
        &mut self,
        #[opt(default = 1000)] count: i64,
        #[opt(default = 0)] first_seed: i64,
    ) -> VarDictionary {
        let report = self
            .read_settings()
            .load_generator()
            .and_then(|(generator, _)| Ok(generator.check_seeds(first_seed, count)?));
        self.record(report).map(seed_report).unwrap_or_default()
    }

    /// Returns the difficulty of the floor that the current settings give, without building it, or -1 on an
    /// error. An enemy counts 1, a mini-boss 4 and the boss 8.
    #[func]
    fn measure_difficulty(&mut self) -> i64 {
        let difficulty = self
            .read_settings()
            .load_generator()
            .and_then(|(generator, _)| Ok(generator.measure_difficulty(self.seed)?));
        self.record(difficulty).unwrap_or(-1)
    }

    #[func(gd_self)]
    fn _watch_targets(mut this: Gd<Self>) {
        let node = this.clone().upcast::<Node3D>();
        let targets = level_node::targets::<Self, Node>(&this);
        if let Some(built) = &mut this.bind_mut().state.built {
            built.exploration.retain_targets(InstanceId::lookup_validity);
        }
        for target in targets {
            // A handler of an earlier signal may have freed either of them.
            if !this.is_instance_valid() || !target.is_instance_valid() {
                continue;
            }
            let position = target.get("global_position");
            let entered = this
                .bind_mut()
                .state
                .built
                .as_mut()
                .and_then(|built| built.track_target(&node, target.instance_id(), &position));
            if let Some(room) = entered {
                emit(&this, "room_entered", vslice![room, target]);
            }
        }
    }
}

impl KarstDungeon {
    /// Like [`level_node::query`], but reports an error on a thread that cannot read the designer's map.
    fn query<T: Default>(this: Gd<Self>, read: impl FnOnce(&BuiltDungeon, &Node3D) -> T) -> T {
        level_node::query(&this, |built| match built.output.check_thread() {
            Ok(()) => read(built, &this),
            Err(cause) => this.bind().record(Err(cause.into())).unwrap_or_default(),
        })
    }
}
