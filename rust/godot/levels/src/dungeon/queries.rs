//! What can be asked of a dungeon, and who is in which room.

use glam::IVec2;
use godot::classes::Image;
use godot::classes::image::Format;
use godot::global::Error;
use godot::prelude::*;
use karst_base::check_range;
use karst_levels::dungeon::{Kind, Tile, broken_rule};

use super::blocks::color_of;
use super::output::{Output, origin_of};
use super::settings::Checked;
use super::{Floor, KarstDungeon};
use crate::seeds::survey;
use karst_scene::convert::{ToEngine, dictionary};
use karst_scene::last_error::Failure;
use karst_scene::objects::{emit, members_in_world_of};
use karst_scene::threads::{check_access, threads};

const SIDES: [Vector2i; 4] = [Vector2i::UP, Vector2i::RIGHT, Vector2i::DOWN, Vector2i::LEFT];

impl Floor {
    fn room(&self, node: &Node3D, index: usize) -> VarDictionary {
        let (room, furnisher) = (self.dungeon.rooms[index], &self.checked.furnisher);
        let (template, cell) = (&furnisher.templates.rooms[room.template], room.planned.cell);
        let doors: Array<Vector2i> =
            (0..4).filter(|side| room.doors >> side & 1 == 1).map(|side| SIDES[side]).collect();
        let pool = if room.planned.kind == Kind::Normal {
            ["easy", "medium", "hard"][template.pool as usize]
        } else {
            ""
        };
        let (origin, size) = (origin_of(&self.dungeon), self.dungeon.room_size.engine());
        let door_position = |side: Vector2i| {
            let (first, side) = (self.dungeon.first_tile(cell), IVec2::from(side.to_array()));
            let tile = (self.dungeon.middle_tile(cell) + side * self.dungeon.room_size)
                .clamp(first - 1, first + self.dungeon.room_size);
            self.output.position_of(node, tile - origin)
        };
        dictionary([
            ("door_positions", doors.iter_shared().map(door_position).collect::<VarArray>().to_variant()),
            ("cell", cell.engine().to_variant()),
            ("kind", furnisher.planner.settings.name_of(room.planned.kind).to_variant()),
            ("distance", room.planned.distance.to_variant()),
            ("doors", doors.to_variant()),
            ("position", self.output.position_of(node, self.dungeon.middle_tile(cell) - origin)),
            ("tiles", Rect2i::new((self.dungeon.first_tile(cell) - origin).engine(), size).to_variant()),
            ("template", template.name.to_variant()),
            ("pool", pool.to_variant()),
            ("visited", self.is_visited[index].to_variant()),
        ])
    }

    fn tile_at(&self, node: &Node3D, position: &Variant) -> Option<IVec2> {
        Some(self.output.tile_at(node, position)?.saturating_add(origin_of(&self.dungeon)))
    }

    fn room_at(&self, node: &Node3D, position: &Variant) -> Option<usize> {
        self.dungeon.room_at(self.tile_at(node, position)?)
    }

    /// Each room with its floor, and the walls and doors around it. A room that is only known of is a dim block.
    fn minimap(&self, shows_all: bool) -> Option<Gd<Image>> {
        let (dungeon, pitch) = (&self.dungeon, self.dungeon.room_size + 1);
        let mut image =
            Image::create_empty(dungeon.tiles.size().x, dungeon.tiles.size().y, false, Format::RGBA8)?;
        let visited = || {
            dungeon
                .rooms
                .iter()
                .zip(&self.is_visited)
                .filter(|(_, is_visited)| **is_visited)
                .map(|(room, _)| room.planned)
        };
        for (index, room) in dungeon.rooms.iter().map(|room| room.planned).enumerate() {
            let (first, color) = (dungeon.first_tile(room.cell), color_of(room.kind));
            let is_current = self.targets.iter().any(|(_, room)| *room == index);
            if shows_all || self.is_visited[index] {
                for at in (0..=pitch.y).flat_map(|y| (0..=pitch.x).map(move |x| first - 1 + IVec2::new(x, y)))
                {
                    let shade = match dungeon.tiles.get(at) {
                        Some(Tile::Floor | Tile::Door) => color.lightened(if is_current { 0.6 } else { 0.1 }),
                        Some(Tile::SecretDoor)
                            if shows_all || visited().any(|room| room.kind == Kind::Secret) =>
                        {
                            color
                        }
                        _ => Color::from_rgb(0.12, 0.12, 0.15),
                    };
                    image.set_pixel(at.x, at.y, shade);
                }
            } else if room.kind != Kind::Secret
                && visited().any(|seen| seen.cell.manhattan_distance(room.cell) == 1)
            {
                image
                    .fill_rect(Rect2i::new(first.engine(), dungeon.room_size.engine()), color.darkened(0.35));
            }
        }
        Some(image)
    }
}

#[threads(any)]
#[godot_api(secondary)]
impl KarstDungeon {
    /// The start is first. Each has `cell`, `kind`, `distance`, `doors`, `door_positions`, `position`, `tiles`, `template`, `pool` and `visited`.
    #[func(gd_self)]
    fn get_rooms(this: Gd<Self>) -> Array<VarDictionary> {
        Self::read(this, |floor, node| {
            (0..floor.dungeon.rooms.len()).map(|index| floor.room(node, index)).collect()
        })
    }

    /// The room at a global position, which is a `Vector2` on a `TileMapLayer`. Empty in a doorway or outside.
    #[func(gd_self)]
    fn get_room_at(this: Gd<Self>, position: Variant) -> VarDictionary {
        Self::read(this, |floor, node| {
            floor.room_at(node, &position).map(|index| floor.room(node, index)).unwrap_or_default()
        })
    }

    /// Each has `kind`, `position`, `tile` and the `cell` of its room. The kinds are `player`, which is first, `enemy`, `mini_boss`,
    /// `boss`, `item` and `treasure_rock`.
    #[func(gd_self)]
    fn get_spawn_points(this: Gd<Self>) -> Array<VarDictionary> {
        Self::read(this, |Floor { dungeon, output, .. }, node| {
            let point = |spawn: &karst_levels::dungeon::Spawn| {
                dictionary([
                    ("kind", spawn.kind.name().to_variant()),
                    ("position", output.position_of(node, spawn.tile - origin_of(dungeon))),
                    ("tile", (spawn.tile - origin_of(dungeon)).engine().to_variant()),
                    ("cell", dungeon.rooms[spawn.room].planned.cell.engine().to_variant()),
                ])
            };
            dungeon.spawns.iter().map(point).collect()
        })
    }

    /// A pixel for each tile. Unless it `shows_all`, it has the rooms that were visited and dims those next to them.
    #[func(gd_self)]
    fn get_minimap(this: Gd<Self>, #[opt(default = false)] shows_all: bool) -> Option<Gd<Image>> {
        Self::read(this, |floor, _| floor.minimap(shows_all))
    }

    /// The pixel of `get_minimap()` that shows a global position. It may lie outside the picture.
    #[func(gd_self)]
    fn get_minimap_pixel(this: Gd<Self>, position: Variant) -> Vector2i {
        Self::read(this, |floor, node| floor.tile_at(node, &position).unwrap_or(IVec2::NEG_ONE).engine())
    }

    /// Marks a room as a saved game or a found map has it.
    #[func(gd_self)]
    fn set_room_visited(mut this: Gd<Self>, cell: Vector2i, visited: bool) -> Error {
        let index = Self::read(this.clone(), |floor, _| {
            floor.dungeon.rooms.iter().position(|room| room.planned.cell.engine() == cell)
        });
        if !this.is_instance_valid() {
            return Error::FAILED;
        }
        let mut node = this.bind_mut();
        let marked = index.zip(node.floor.as_mut()).map(|(index, floor)| floor.is_visited[index] = visited);
        let missing =
            || Failure::new(Error::ERR_DOES_NOT_EXIST, format!("there is no room in the cell {cell}"));
        node.note(marked.ok_or_else(missing)).err().unwrap_or(Error::OK)
    }

    /// The plan that a seed would give, without building it: a byte for each cell, row by row. 0 is no room, 1 the start, 2 normal,
    /// 3 the boss, 4 the secret, and from 5 on come `special_rooms`. With a `count`, the plans of the next seeds follow. Empty on an error.
    #[func]
    fn get_plan(&mut self, seed: i64, #[opt(default = 1)] count: i64) -> PackedByteArray {
        let cells = self.planner().and_then(|planner| {
            let (mut cells, area) =
                (PackedByteArray::new(), planner.settings.grid_size.element_product() as usize);
            cells.resize(area * check_range("count", count, 1..=100_000)? as usize);
            for (index, plan) in (0..).zip(cells.as_mut_slice().chunks_exact_mut(area)) {
                planner.write_plan(seed.wrapping_add(index), plan);
            }
            Ok(cells)
        });
        self.note(cells).unwrap_or_default()
    }

    /// Makes `count` floors from `first_seed` on, without building them, and checks every rule. `failures` has the cause for each seed
    /// that broke one, and `sizes` and `difficulties` count the floors by rooms and by enemies. Empty on an error.
    #[func]
    fn check_seeds(
        &mut self,
        #[opt(default = 1000)] count: i64,
        #[opt(default = 0)] first_seed: i64,
    ) -> VarDictionary {
        let report = self.describe().check().and_then(|Checked { furnisher, .. }| {
            survey(count, first_seed, |seed| {
                let dungeon = furnisher.furnish(seed);
                let values = [dungeon.rooms.len() as i64, dungeon.difficulty().into()];
                broken_rule(&furnisher.planner, &dungeon).map_or(Ok(values), |cause| Err(cause.into()))
            })
        });
        self.note(report).unwrap_or_default()
    }

    /// Of the floor that the present settings give, without building it. An enemy counts 1, a mini-boss 4 and the boss 8. -1 on an error.
    #[func]
    fn measure_difficulty(&mut self) -> i64 {
        let checked = self.describe().check();
        self.note(checked).map_or(-1, |checked| checked.furnisher.furnish(self.seed).difficulty().into())
    }

    #[func(gd_self)]
    fn _watch_targets(mut this: Gd<Self>) {
        let node = this.clone().upcast::<Node3D>();
        let map = this.bind().floor.as_ref().and_then(|floor| floor.output.map());
        let targets = members_in_world_of::<Node>(
            &map.unwrap_or(this.clone().upcast()),
            &this.bind().target_group.to_string(),
        );
        this.bind_mut()
            .floor
            .iter_mut()
            .for_each(|floor| floor.targets.retain(|(id, _)| id.lookup_validity()));
        for target in targets {
            if !this.is_instance_valid() || !target.is_instance_valid() {
                continue;
            }
            let position = target.get("global_position");
            let entered = this.bind_mut().floor.as_mut().and_then(|floor| {
                let (id, index) = (target.instance_id(), floor.room_at(&node, &position)?);
                let room = (!floor.targets.contains(&(id, index))).then(|| floor.room(&node, index))?;
                floor.targets.retain(|(other, _)| *other != id);
                floor.targets.push((id, index));
                floor.is_visited[index] = true;
                Some(room)
            });
            if let Some(room) = entered {
                emit(&this, "room_entered", vslice![room, target]);
            }
        }
    }
}

impl KarstDungeon {
    /// It generates first if it has never tried, and would by itself.
    fn read<T: Default>(this: Gd<Self>, read: impl FnOnce(&Floor, &Node3D) -> T) -> T {
        if this.bind().tried.is_none() && this.bind().starts_itself() {
            Self::generate(this.clone());
        }
        let Some(node) = this.is_instance_valid().then(|| this.bind()) else { return T::default() };
        let Some(floor) = &node.floor else { return T::default() };
        // The engine tells a 2D node's transform only to the main thread.
        if let Output::TileMap { map, .. } = &floor.output
            && map.is_instance_valid()
            && let Err(cause) = check_access(map, "tile_map_layer")
        {
            node.last_error.report("KarstDungeon", cause.into());
            return T::default();
        }
        read(floor, &this)
    }
}
