//! A dungeon's properties as settings.

use godot::classes::PackedScene;
use godot::global::Error;
use godot::prelude::*;
use karst_levels::dungeon::{FurnishSettings, Furnisher, PlanSettings, Planner, Pool, Template, Templates};

use super::KarstDungeon;
use super::output::Output;
use crate::files::Source;
use crate::spawning::Scenes;
use karst_scene::convert::comparable;
use karst_scene::last_error::Failure;

const BUILT_IN: &str = include_str!("../../../../../addons/karst/rooms/dungeon.ron");

#[derive(Clone, PartialEq)]
pub struct Described {
    pub seed: i64,
    plans: PlanSettings,
    furnishing: FurnishSettings,
    source: Source,
    scenes: Vec<(Pool, Gd<PackedScene>)>,
    pub output: Output,
    pub spawns: Scenes,
}

pub struct Checked {
    pub furnisher: Furnisher,
    /// For each template.
    pub scenes: Vec<Option<Gd<PackedScene>>>,
}

impl KarstDungeon {
    fn plan_settings(&self, special_rooms: Vec<String>) -> PlanSettings {
        PlanSettings {
            level: self.level,
            grid_size: self.grid_size.to_array().into(),
            start_cell: self.start_cell.to_array().into(),
            base_rooms: comparable(self.base_rooms),
            rooms_per_level: comparable(self.rooms_per_level),
            random_rooms: self.random_rooms,
            max_rooms: self.max_rooms,
            special_rooms,
            has_secret_room: self.has_secret_room,
        }
    }

    fn special_names(&self) -> Vec<String> {
        self.special_rooms.as_slice().iter().map(GString::to_string).collect()
    }

    /// The one from before, unless a property has changed.
    pub(super) fn planner(&mut self) -> Result<&Planner, Failure> {
        let is_current = |planner: &Planner| {
            let (known, names) = (&planner.settings, self.special_rooms.as_slice());
            self.plan_settings(Vec::new()) == PlanSettings { special_rooms: Vec::new(), ..*known }
                && names.len() == known.special_rooms.len()
                && names
                    .iter()
                    .zip(&known.special_rooms)
                    .all(|(name, known)| name.chars().iter().copied().eq(known.chars()))
        };
        if !self.planner.as_ref().is_some_and(is_current) {
            self.planner = Some(Planner::new(self.plan_settings(self.special_names()))?);
        }
        self.planner.as_ref().ok_or_else(|| Failure::new(Error::ERR_BUG, "there is no planner"))
    }

    pub(super) fn describe(&self) -> Described {
        let number = |value: f64| comparable(value) as f32;
        let weights = |vector: Vector3| vector.to_array().map(|weight| number(weight.into()));
        let pools = [
            (Pool::Easy, &self.easy_scenes),
            (Pool::Medium, &self.medium_scenes),
            (Pool::Hard, &self.hard_scenes),
        ];
        let output = match (self.get_grid_map(), self.get_tile_map_layer()) {
            (Some(map), _) => {
                Output::GridMap { map, items: self.grid_map_items.to_array(), floor_y: self.grid_map_floor_y }
            }
            (_, Some(map)) => {
                Output::TileMap { map, tiles: [self.floor_tile, self.wall_tile, self.rock_tile] }
            }
            _ => Output::Blocks {
                tile_size: number(self.tile_size),
                wall_height: number(self.wall_height),
                layer: self.collision_layer as u32,
            },
        };
        Described {
            seed: self.seed,
            plans: self.plan_settings(self.special_names()),
            furnishing: FurnishSettings {
                pool_weights: weights(self.pool_weights),
                pool_weights_per_level: weights(self.pool_weights_per_level),
                enemy_chance: number(self.enemy_chance),
                item_chance: number(self.item_chance),
                mini_boss_chance: number(self.mini_boss_chance),
                treasure_rock_chance: number(self.treasure_rock_chance),
            },
            source: Source::of(&self.templates),
            scenes: pools
                .into_iter()
                .flat_map(|(pool, scenes)| scenes.iter_shared().flatten().map(move |scene| (pool, scene)))
                .collect(),
            output,
            spawns: Scenes::of(&self.spawn_scenes),
        }
    }
}

impl Described {
    pub fn check(&self) -> Result<Checked, Failure> {
        let (mut templates, origin) =
            (self.source.parse("templates", BUILT_IN, Templates::parse)?, self.source.origin("templates"));
        templates
            .rooms
            .retain(|room| !self.source.is_built_in() || self.scenes.is_empty() || room.kind != "normal");
        let load = |template: &Template| {
            let missing = |path| {
                Failure::new(
                    Error::ERR_FILE_MISSING_DEPENDENCIES,
                    format!("in \"{}\" of {origin}, there is no scene at {path}", template.name),
                )
            };
            let exists = |path: &str| {
                godot::classes::ResourceLoader::singleton().exists_ex(path).type_hint("PackedScene").done()
            };
            template
                .scene
                .as_deref()
                .map(|path| {
                    exists(path)
                        .then(|| try_load(path).ok())
                        .flatten()
                        .ok_or_else(|| missing(path.to_owned()))
                })
                .transpose()
        };
        let mut scenes = templates.rooms.iter().map(load).collect::<Result<Vec<_>, _>>()?;
        for (pool, scene) in &self.scenes {
            let name = scene.get_path().get_file().get_basename().to_string();
            templates.rooms.push(Template { pool: *pool, ..Template::bare(&name, "normal", templates.size) });
            scenes.push(Some(scene.clone()));
        }
        Ok(Checked {
            furnisher: Furnisher::new(Planner::new(self.plans.clone())?, templates, self.furnishing)?,
            scenes,
        })
    }
}
