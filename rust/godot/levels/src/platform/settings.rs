//! A snapshot of a platform level's properties, and the generator that they describe.

use karst_levels::platform::{Generator, Moves, Settings, Solver, Templates};
use karst_scene::last_error::Failure;

use super::output::PlatformOutput;
use crate::resources::{RonData, RonSource};
use crate::spawning::SpawnScenes;

#[derive(Clone, PartialEq)]
pub struct PlatformSettings {
    pub seed: i64,
    pub generator: Settings,
    pub moves: Moves,
    pub templates: RonSource<Templates>,
    pub output: PlatformOutput,
    pub spawn_scenes: SpawnScenes,
}

impl PlatformSettings {
    pub fn load_generator(&self) -> Result<Generator, Failure> {
        let mut templates = self.templates.parse()?;
        // A file without spawn rules of its own gets the built-in ones.
        let rules = templates.spawns.take().or_else(|| Templates::parse(Templates::BUILT_IN).ok()?.spawns);
        Ok(Generator::new(self.generator, templates, rules.unwrap_or_default(), Solver::cached(self.moves)?)?)
    }
}
