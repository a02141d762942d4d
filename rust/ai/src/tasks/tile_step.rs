//! The `TileStep` task, which walks to the middle of a neighbouring tile.
//!
//! The counter in its memory is zero until the tile is chosen. From then on it holds the tile's coordinates modulo
//! three, which no other tile around the body shares.

use glam::{IVec2, Vec3, Vec3Swizzles};
use karst_base::check_above_zero;
use karst_movement::{MAX_DISTANCE, TravelStatus};
use serde::Deserialize;

use crate::blackboard::BlackboardKey;
use crate::catalog::{CatalogField, FieldInput};
use crate::environment::BrainEnvironment;
use crate::states::TaskStatus;
use crate::steering::tiles;
use crate::task_support::compiler::{CompileResult, TaskCompiler, default_one};
use crate::task_support::context::TaskContext;
use crate::task_support::task::{BuiltInTask, TaskMemory};
use crate::task_support::travel::{Pace, go_to_point};

#[derive(Clone, Copy, Debug, Default, Deserialize)]
enum TileWay {
    #[default]
    Chase,
    Flee,
    Line,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TileStepSyntax {
    key: String,
    #[serde(default)]
    way: TileWay,
    #[serde(default = "default_one")]
    tile_size: f32,
    #[serde(default)]
    pace: Pace,
}

#[derive(Debug)]
pub struct TileStep {
    key: BlackboardKey,
    way: TileWay,
    tile_size: f32,
    pace: Pace,
}

impl BuiltInTask for TileStep {
    type Syntax = TileStepSyntax;

    const HELP: &str = "Walks one tile toward or away from a place.";
    const FIELDS: &[CatalogField] = &[
        CatalogField::PLACE,
        CatalogField::optional("way", FieldInput::Choice("Chase Flee Line"), "Chase"),
        CatalogField::optional("tile_size", FieldInput::Float, "1.0"),
        CatalogField::PACE,
    ];
    const MOVES: bool = true;

    fn compile(syntax: TileStepSyntax, compiler: &mut TaskCompiler) -> CompileResult<Self> {
        let tile_size = check_above_zero("tile_size", syntax.tile_size, MAX_DISTANCE)?;
        Ok(Self { key: compiler.place_key(&syntax.key)?, way: syntax.way, tile_size, pace: syntax.pace })
    }

    fn tick(
        &self,
        context: &mut TaskContext<impl BrainEnvironment>,
        memory: &mut TaskMemory,
        _: f32,
    ) -> TaskStatus {
        let Some(body) = context.input.body else { return TaskStatus::Failed };
        let tile_of = |point: Vec3| (point.xz() / self.tile_size).floor().as_ivec2();
        let here = tile_of(body.position());
        if memory.counter == 0 {
            let Some(place) = context.locate(self.key) else { return TaskStatus::Failed };
            let other = tile_of(place.position);
            memory.counter = encode_tile(match self.way {
                TileWay::Chase => tiles::chase(here, other, true),
                TileWay::Flee => tiles::flee(here, other, true),
                TileWay::Line => tiles::line(here, other).next().unwrap_or(here),
            });
        }
        let center = (decode_tile(memory.counter, here).as_vec2() + 0.5) * self.tile_size;
        match go_to_point(context, body, Vec3::new(center.x, body.position().y, center.y), self.pace) {
            TravelStatus::Moving => TaskStatus::Running,
            status => (status == TravelStatus::Arrived).into(),
        }
    }
}

fn encode_tile(tile: IVec2) -> u32 {
    (1 + tile.x.rem_euclid(3) + 3 * tile.y.rem_euclid(3)) as u32
}

fn decode_tile(counter: u32, near: IVec2) -> IVec2 {
    let code = (counter - 1) as i32;
    let remainders = IVec2::new(code % 3, code / 3 % 3);
    let three = IVec2::splat(3);
    near.saturating_add((remainders - near.rem_euclid(three) + 1).rem_euclid(three) - 1)
}
