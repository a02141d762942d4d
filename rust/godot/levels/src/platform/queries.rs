//! The query methods of `KarstPlatformLevel`, and its `exit_reached` signal.

use godot::classes::{TileMapLayer, TileSet};
use godot::prelude::*;
use karst_levels::LevelGenerator;
use karst_levels::platform::Tile;
use karst_scene::convert::ToEngine;
use karst_scene::objects::emit;
use karst_scene::threads::threads;

use super::KarstPlatformLevel;
use super::route::{KarstPlatformRoute, PlacedRoute};
use super::tile_set::new_tile_set;
use crate::level_node::{self, LevelNode, query};
use crate::reporting::seed_report;

#[threads(any)]
#[godot_api(secondary)]
impl KarstPlatformLevel {
    /// Returns the cells of the rooms from the entrance, in the top row, to the exit, in the bottom one.
    #[func(gd_self)]
    fn get_room_path(this: Gd<Self>) -> Array<Vector2i> {
        query(&this, |built| built.level.path.iter().map(|room| room.engine()).collect())
    }

    /// Returns all rooms. Each has its `cell`, the name of its `template`, `mirrored`, `on_path`, and the
    /// rectangle of its `tiles`.
    #[func(gd_self)]
    fn get_rooms(this: Gd<Self>) -> Array<VarDictionary> {
        query(&this, |built| {
            built.level.rooms.cells().map(|(cell, room)| built.room_dictionary(cell, room)).collect()
        })
    }

    /// Returns the global position of the middle of the entrance's tile.
    #[threads(group)]
    #[func(gd_self)]
    fn get_entrance_position(this: Gd<Self>) -> Vector2 {
        query(&this, |built| built.tile_center(built.level.entrance))
    }

    /// Returns the global position of the middle of the exit's tile.
    #[threads(group)]
    #[func(gd_self)]
    fn get_exit_position(this: Gd<Self>) -> Vector2 {
        query(&this, |built| built.tile_center(built.level.exit))
    }

    /// Returns the spawn points. Each has `kind`, `group` (`trap`, `enemy` or `item`), `on` (`floor`,
    /// `ceiling`, `nook` or `wall`), `tile`, and the global `position` of that tile's middle.
    #[threads(group)]
    #[func(gd_self)]
    fn get_spawn_points(this: Gd<Self>) -> Array<VarDictionary> {
        query(&this, |built| built.level.spawns.iter().map(|spawn| built.spawn_dictionary(spawn)).collect())
    }

    /// Returns the tile at a global position: `air`, `ground`, `platform`, `ladder`, `ladder_top`, `spikes`,
    /// `entrance` or `exit`. The result is empty outside the level.
    #[threads(group)]
    #[func(gd_self)]
    fn get_tile_at(this: Gd<Self>, position: Vector2) -> GString {
        let tile =
            query(&this, |built| built.level.tiles.get(built.global_to_tiles(position)?.floor().as_ivec2()));
        tile.map(Tile::name).unwrap_or_default().into()
    }

    /// Returns the layer that holds the tiles: yours, or a built-in one that is replaced with each level.
    #[func(gd_self)]
    fn get_layer(this: Gd<Self>) -> Option<Gd<TileMapLayer>> {
        query(&this, |built| built.layer.get())
    }

    /// Returns the global rectangle around all tiles, for a camera's limits.
    #[threads(group)]
    #[func(gd_self)]
    fn get_bounds(this: Gd<Self>) -> Rect2 {
        query(&this, |built| {
            let tiles = Rect2::new(Vector2::ZERO, built.level.tiles.size().as_vec2().engine());
            built.tile_to_global().map(|transform| transform * tiles).unwrap_or_default()
        })
    }

    /// Finds the quickest route from a global position to the exit, over the tiles as they were generated.
    #[threads(group)]
    #[func(gd_self)]
    fn find_route(this: Gd<Self>, from: Vector2) -> Gd<KarstPlatformRoute> {
        let search = query(&this, |built| {
            let exit = built.tile_center(built.level.exit);
            Some(PlacedRoute::find(
                &built.generator.solver,
                &built.collision,
                built.tile_to_global()?,
                from,
                exit,
            ))
        });
        match search {
            Some(search) => KarstPlatformRoute::from_search(search, &this.bind().state.last_error),
            None => KarstPlatformRoute::new_gd(),
        }
    }

    /// Returns the difficulty of the level that the current settings give, without building it, or -1 on an
    /// error. Each jump of the route counts 1, and so does each pair of spikes on the path. Each spawn on the path
    /// counts its own `difficulty`, which by default is 1 for a trap or an enemy and 0 for an item.
    #[func]
    fn measure_difficulty(&mut self) -> i64 {
        let difficulty = self
            .read_settings()
            .load_generator()
            .and_then(|generator| Ok(generator.measure_difficulty(self.seed)?));
        self.record(difficulty).unwrap_or(-1)
    }

    /// Generates `count` levels from `first_seed` on, without building them, and checks every rule.
    /// `failures` has the cause for each seed that fails, and `sizes` and `difficulties` count the others by
    /// the rooms on their path and by difficulty. The result is empty on an error.
    #[func]
    fn check_seeds(
        &mut self,
        #[opt(default = 1000)] count: i64,
        #[opt(default = 0)] first_seed: i64,
    ) -> VarDictionary {
        let report = self
            .read_settings()
            .load_generator()
            .and_then(|generator| Ok(generator.check_seeds(first_seed, count)?));
        self.record(report).map(seed_report).unwrap_or_default()
    }

    /// Returns a new copy of the built-in tile set, to repaint or to learn from. Its first row matches the
    /// defaults of the `_tile` properties.
    #[func]
    fn make_default_tile_set() -> Gd<TileSet> {
        new_tile_set()
    }

    #[func(gd_self)]
    fn _watch_targets(mut this: Gd<Self>) {
        let targets = level_node::targets::<Self, Node2D>(&this);
        let positions: Vec<_> =
            targets.iter().map(|target| (target.instance_id(), target.get_global_position())).collect();
        Self::update_guide(this.clone(), positions.first().map(|&(_, position)| position));
        let arrivals = this.bind_mut().state.built.as_mut().map(|built| built.track_exit(&positions));
        for id in arrivals.unwrap_or_default() {
            // A handler of an earlier signal may have freed this target.
            if let Ok(target) = Gd::<Node2D>::try_from_instance_id(id) {
                emit(&this, "exit_reached", vslice![target]);
            }
        }
    }
}
