//! A snapshot of a dungeon's properties, and the generator that they describe.

use godot::classes::{PackedScene, ResourceLoader};
use godot::global::Error;
use godot::prelude::*;
use karst_levels::dungeon::{
    ContentSettings, FloorPlanner, Generator, PlanSettings, Pool, Template, Templates,
};
use karst_scene::last_error::Failure;

use super::output::DungeonOutput;
use crate::resources::RonSource;
use crate::spawning::SpawnScenes;

#[derive(Clone, PartialEq)]
pub struct DungeonSettings {
    pub seed: i64,
    pub plan: PlanSettings,
    pub content: ContentSettings,
    pub templates: RonSource<Templates>,
    /// Each of these scenes becomes an empty template in its pool.
    pub pool_scenes: Vec<(Pool, Gd<PackedScene>)>,
    pub output: DungeonOutput,
    pub spawn_scenes: SpawnScenes,
}

/// The scene of each of a generator's templates, if it has one.
pub type RoomScenes = Vec<Option<Gd<PackedScene>>>;

impl DungeonSettings {
    pub fn load_generator(&self) -> Result<(Generator, RoomScenes), Failure> {
        let mut templates = self.templates.parse()?;
        // A designer's scenes replace Karst's normal rooms, but add to the designer's own templates.
        if self.templates.is_built_in() && !self.pool_scenes.is_empty() {
            templates.rooms.retain(|room| room.kind != "normal");
        }
        let mut scenes: RoomScenes =
            templates.rooms.iter().map(|room| self.load_scene(room)).collect::<Result<_, _>>()?;
        for (pool, scene) in &self.pool_scenes {
            let name = scene.get_path().get_file().get_basename().to_string();
            templates
                .rooms
                .push(Template { pool: *pool, ..Template::empty(&name, "normal", templates.size) });
            scenes.push(Some(scene.clone()));
        }
        let planner = FloorPlanner::new(self.plan.clone())?;
        Ok((Generator::new(planner, templates, self.content)?, scenes))
    }

    fn load_scene(&self, template: &Template) -> Result<Option<Gd<PackedScene>>, Failure> {
        let Some(path) = template.scene.as_deref() else { return Ok(None) };
        // Loading a missing file would print an engine error.
        if ResourceLoader::singleton().exists_ex(path).type_hint("PackedScene").done()
            && let Ok(scene) = try_load(path)
        {
            return Ok(Some(scene));
        }
        Err(Failure::new(
            Error::ERR_FILE_MISSING_DEPENDENCIES,
            format!("in \"{}\" of {}, there is no scene at {path}", template.name, self.templates.name()),
        ))
    }
}
