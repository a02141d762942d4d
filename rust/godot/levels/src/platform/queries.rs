//! What can be asked of a platform level, its guide, and who is at its exit.

use glam::{IVec2, Vec2};
use godot::classes::line_2d::LineJointMode;
use godot::classes::{Line2D, TileSet};
use godot::prelude::*;
use karst_levels::platform::{Spawn, Tile, broken_rule};

use super::reading::space_of;
use super::route::KarstPlatformRoute;
use super::{Built, KarstPlatformLevel, art};
use crate::seeds::survey;
use karst_scene::children::{child_or_new, remove_generated_child};
use karst_scene::convert::{ToEngine, ToGlam, dictionary};
use karst_scene::objects::{emit, members_in_world_of};
use karst_scene::threads::threads;

const CLASS: &str = "KarstPlatformLevel";

impl Built {
    /// From tiles to global positions, unless the designer's layer is gone.
    pub fn space(&self) -> Option<Transform2D> {
        self.layer.is_instance_valid().then(|| space_of(&self.layer, IVec2::ZERO).ok())?
    }

    pub fn middle_of(&self, tile: IVec2) -> Vector2 {
        self.space().map_or(Vector2::INF, |space| space * (tile.as_vec2() + 0.5).engine())
    }

    fn in_tiles(&self, position: Vector2) -> Option<Vec2> {
        Some((self.space()?.affine_inverse() * position).glam()).filter(|at| at.is_finite())
    }
}

#[threads(any)]
#[godot_api(secondary)]
impl KarstPlatformLevel {
    /// The rooms from the entrance, in the top row, to the exit, in the bottom one.
    #[func(gd_self)]
    fn get_room_path(this: Gd<Self>) -> Array<Vector2i> {
        Self::read(this, |built| built.level.path.iter().map(|room| room.engine()).collect())
    }

    /// Each has its `cell`, the name of its `template`, `mirrored`, `on_path`, and the rectangle of its `tiles`.
    #[func(gd_self)]
    fn get_rooms(this: Gd<Self>) -> Array<VarDictionary> {
        Self::read(this, |Built { level, generator, .. }| {
            let describe = |(cell, room): (IVec2, karst_levels::platform::Room)| {
                dictionary([
                    ("cell", cell.engine().to_variant()),
                    ("template", generator.templates.rooms[room.template].name.to_variant()),
                    ("mirrored", room.is_mirrored.to_variant()),
                    ("on_path", level.path.contains(&cell).to_variant()),
                    (
                        "tiles",
                        Rect2i::new((cell * level.room_size + 1).engine(), level.room_size.engine())
                            .to_variant(),
                    ),
                ])
            };
            level.rooms.cells().map(describe).collect()
        })
    }

    /// The global position of the middle of the entrance's tile.
    #[threads(group)]
    #[func(gd_self)]
    fn get_entrance_position(this: Gd<Self>) -> Vector2 {
        Self::read(this, |built| built.middle_of(built.level.entrance))
    }

    /// The same for the exit.
    #[threads(group)]
    #[func(gd_self)]
    fn get_exit_position(this: Gd<Self>) -> Vector2 {
        Self::read(this, |built| built.middle_of(built.level.exit))
    }

    /// Each has `kind`, `group` (`trap`, `enemy` or `item`), `on` (`floor`, `ceiling`, `nook` or `wall`), `tile`, and the global
    /// `position` of that tile's middle.
    #[threads(group)]
    #[func(gd_self)]
    fn get_spawn_points(this: Gd<Self>) -> Array<VarDictionary> {
        Self::read(this, |built| {
            let describe = |spawn: &Spawn| {
                let rule = &built.generator.rules[spawn.rule];
                dictionary([
                    ("kind", rule.kind.to_variant()),
                    ("group", rule.group.name().to_variant()),
                    ("on", rule.on.name().to_variant()),
                    ("tile", spawn.tile.engine().to_variant()),
                    ("position", built.middle_of(spawn.tile).to_variant()),
                ])
            };
            built.level.spawns.iter().map(describe).collect()
        })
    }

    /// What is at a global position: `air`, `ground`, `platform`, `ladder`, `ladder_top`, `spikes`, `entrance` or `exit`. Empty outside.
    #[threads(group)]
    #[func(gd_self)]
    fn get_tile_at(this: Gd<Self>, position: Vector2) -> GString {
        let tile =
            Self::read(this, |built| built.level.tiles.get(built.in_tiles(position)?.floor().as_ivec2()));
        tile.map(Tile::name).unwrap_or_default().into()
    }

    /// The layer that holds the tiles: yours, or a built-in one that is replaced with each level.
    #[func(gd_self)]
    fn get_layer(this: Gd<Self>) -> Option<Gd<godot::classes::TileMapLayer>> {
        Self::read(this, |built| built.layer.is_instance_valid().then(|| built.layer.clone()))
    }

    /// The global rectangle around all tiles, for a camera's limits.
    #[threads(group)]
    #[func(gd_self)]
    fn get_bounds(this: Gd<Self>) -> Rect2 {
        let whole = |built: &Built| Rect2::new(Vector2::ZERO, built.level.tiles.size().as_vec2().engine());
        Self::read(this, |built| built.space().map(|space| space * whole(built))).unwrap_or_default()
    }

    /// The quickest route from a global position to the exit, over the tiles as they were generated.
    #[threads(group)]
    #[func(gd_self)]
    fn find_route(mut this: Gd<Self>, from: Vector2) -> Gd<KarstPlatformRoute> {
        let found = Self::read(this.clone(), |built| {
            let ends = [from, built.middle_of(built.level.exit)];
            Some(KarstPlatformRoute::between(&built.generator.solver, &built.terrain, built.space()?, ends))
        });
        match found {
            Some(found) => KarstPlatformRoute::settle(Ok(found), CLASS, &mut this.bind_mut().last_error),
            None => KarstPlatformRoute::new_gd(),
        }
    }

    /// Of the level that the present settings give, without building it. Each jump of the route, trap and enemy on the path counts 1,
    /// and so do each two spikes. -1 on an error.
    #[func]
    fn measure_difficulty(&mut self) -> i64 {
        let level = self.describe().check().and_then(|generator| Ok(generator.generate(self.seed)?));
        self.last_error.settle(CLASS, level).map_or(-1, |level| level.difficulty.into())
    }

    /// Makes `count` levels from `first_seed` on, without building them, and checks every rule. `failures` has the cause for each seed
    /// that fails, and `sizes` and `difficulties` count the others by the rooms on their path and by difficulty. Empty on an error.
    #[func]
    fn check_seeds(
        &mut self,
        #[opt(default = 1000)] count: i64,
        #[opt(default = 0)] first_seed: i64,
    ) -> VarDictionary {
        let report = self.describe().check().and_then(|generator| {
            survey(count, first_seed, |seed| {
                let level = generator.generate(seed).map_err(|cause| cause.0)?;
                broken_rule(&generator, &level)
                    .map_or(Ok([level.path.len() as i64, level.difficulty.into()]), |cause| Err(cause.into()))
            })
        });
        self.last_error.settle(CLASS, report).unwrap_or_default()
    }

    /// A new copy of the built-in tile set, to repaint or to learn from. Its first row fits the defaults of the `_tile` properties.
    #[func]
    fn make_default_tile_set() -> Gd<TileSet> {
        art::tile_set()
    }

    #[func(gd_self)]
    fn _watch_targets(mut this: Gd<Self>) {
        // The designer's layer may be in a viewport of its own.
        let layer = this
            .bind()
            .built
            .as_ref()
            .and_then(|built| built.layer.is_instance_valid().then(|| built.layer.clone()));
        let level = layer.map_or_else(|| this.clone().upcast(), Gd::upcast::<Node>);
        let targets = members_in_world_of::<Node2D>(&level, &this.bind().target_group.to_string());
        Self::draw_guide(this.clone(), targets.first().map(|target| target.get_global_position()));
        let mut node = this.bind_mut();
        let Some(built) = &mut node.built else { return };
        // Feet that stand on the floor are at the tile's very edge.
        let is_in_exit = |target: &Gd<Node2D>| {
            let at = built.in_tiles(target.get_global_position());
            at.is_some_and(|at| (at - Vec2::Y * 0.1).floor().as_ivec2() == built.level.exit)
        };
        let mut inside: Vec<_> = targets.into_iter().filter(is_in_exit).collect();
        let before = std::mem::replace(&mut built.leaving, inside.iter().map(Gd::instance_id).collect());
        inside.retain(|target| !before.contains(&target.instance_id()));
        drop(node);
        for target in inside.into_iter().filter(Gd::is_instance_valid) {
            emit(&this, "exit_reached", vslice![target]);
        }
    }
}

impl KarstPlatformLevel {
    /// It generates first if it has never tried, and would by itself.
    fn read<T: Default>(this: Gd<Self>, read: impl FnOnce(&Built) -> T) -> T {
        if this.bind().tried.is_none() && this.bind().starts_itself() {
            Self::generate(this.clone());
        }
        this.is_instance_valid().then(|| this.bind().built.as_ref().map(read)).flatten().unwrap_or_default()
    }

    /// From where a body at `from` comes to rest. It stays as it is while that has no route.
    pub(super) fn draw_guide(mut this: Gd<Self>, from: Option<Vector2>) {
        let (mut parent, is_shown) = (this.clone().upcast::<Node2D>(), this.bind().shows_guide);
        let mut node = this.bind_mut();
        let Some(built) = &mut node.built else { return };
        let Built { generator, terrain, level, .. } = &*built;
        let rest = |from| generator.solver.rest_near(terrain, built.in_tiles(from)?).or(built.guided);
        let start = is_shown.then(|| from.and_then(rest).unwrap_or(level.entrance));
        if start == built.guided {
            return;
        }
        let route =
            start.and_then(|start| generator.solver.solve(terrain, start, level.exit)).zip(built.space());
        let waist = Vec2::Y * generator.solver.moves.body_size.y / 2.0;
        built.guided = start;
        drop(node);
        if let Some((route, space)) = route {
            let mut line = child_or_new::<Line2D>(&mut parent, "Guide");
            line.set_points(&route.points().into_iter().map(|feet| (feet - waist).engine()).collect());
            line.set_width(0.09);
            line.set_default_color(Color::from_rgba(1.0, 0.85, 0.3, 0.75));
            line.set_joint_mode(LineJointMode::BEVEL);
            line.set_z_index(1);
            line.set_transform(if parent.is_inside_tree() {
                parent.get_global_transform().affine_inverse() * space
            } else {
                space
            });
        } else if !is_shown {
            remove_generated_child(&mut parent, "Guide");
        }
    }
}
