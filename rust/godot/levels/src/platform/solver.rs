//! The `KarstPlatformSolver` resource.

use std::sync::{Arc, Mutex};

use godot::classes::TileMapLayer;
use godot::prelude::*;
use karst_base::{SettingError, lock};
use karst_levels::platform::{Moves, Solver};

use super::reading::{Reading, space_of};
use super::route::KarstPlatformRoute;
use karst_scene::convert::{comparable, shortest};
use karst_scene::last_error::{Failure, LastError};
use karst_scene::threads::{check_access, threads};

/// Solvers take milliseconds to prepare, and a game has few kinds of character.
const MOST_KEPT: usize = 8;

pub fn solver_for(moves: Moves) -> Result<Arc<Solver>, SettingError> {
    static KEPT: Mutex<Vec<Arc<Solver>>> = Mutex::new(Vec::new());
    let mut kept = lock(&KEPT);
    let solver = match kept.iter().position(|solver| solver.moves == moves) {
        Some(place) => kept.remove(place),
        None => Arc::new(Solver::new(moves)?),
    };
    kept.truncate(MOST_KEPT - 1);
    kept.insert(0, Arc::clone(&solver));
    Ok(solver)
}

/// What a platform character can do, and the search for its quickest route by walking, jumping, falling and climbing.
///
/// Lengths are in tiles. A `KarstPlatformLevel` proves each level with one, and `find_route()` works on any `TileMapLayer`.
#[derive(GodotClass)]
#[class(init, tool, base = Resource)]
pub struct KarstPlatformSolver {
    /// How far its feet rise. To get onto a ledge, they must clear it by 0.05.
    #[export(range = (0.1, 12.0, 0.01, suffix = "tiles"))]
    #[init(val = shortest(Moves::default().jump_height))]
    jump_height: f64,
    /// How far a jump carries it on level ground.
    #[export(range = (0.1, 20.0, 0.01, suffix = "tiles"))]
    #[init(val = shortest(Moves::default().jump_reach))]
    jump_reach: f64,
    /// The same on the way up and down.
    #[export(range = (1.0, 200.0, 0.1, or_greater, suffix = "tiles/s²"))]
    #[init(val = shortest(Moves::default().gravity))]
    gravity: f64,
    /// On the ground.
    #[export(range = (0.1, 20.0, 0.1, or_greater, suffix = "tiles/s"))]
    #[init(val = shortest(Moves::default().walk_speed))]
    walk_speed: f64,
    /// On a ladder. At 0 it takes none.
    #[export(range = (0.0, 20.0, 0.1, or_greater, suffix = "tiles/s"))]
    #[init(val = shortest(Moves::default().climb_speed))]
    climb_speed: f64,
    /// Up to 0.95 wide and 4 tall.
    #[export(range = (0.2, 4.0, 0.001, suffix = "tiles"))]
    #[init(val = Vector2::from_array(Moves::default().body_size.into()))]
    body_size: Vector2,
    /// The most that it may land below where it set off. 0 allows any drop.
    #[export(range = (0.0, 30.0, 0.1, or_greater, suffix = "tiles"))]
    max_fall: f64,
    /// On a `TileMapLayer`, the physics layers whose tiles stop it.
    #[export(flags_2d_physics)]
    #[init(val = 1)]
    collision_mask: i64,

    last_error: LastError,
}

#[threads(any)]
#[godot_api]
impl KarstPlatformSolver {
    /// The quickest route between two global positions, each dropped to where a body would rest. A tile with a collision polygon
    /// counts as full, or as a platform if that is one-way. The custom data `ladder` and `hazard` mark those. A layer
    /// that is in the scene tree can be read only on the main thread.
    #[func]
    fn find_route(
        &mut self,
        layer: Option<Gd<TileMapLayer>>,
        from: Vector2,
        to: Vector2,
    ) -> Gd<KarstPlatformRoute> {
        let search = || -> Result<_, Failure> {
            let layer = layer.ok_or_else(|| SettingError("the layer is null".into()))?;
            check_access(&layer, "the layer")?;
            let solver = solver_for(self.moves())?;
            let Reading { first, surfaces } = Reading::of(&layer, self.collision_mask as u32, &solver.moves)?;
            let space = space_of(&layer, first)?;
            Ok(KarstPlatformRoute::between(&solver, &solver.terrain(surfaces), space, [from, to]))
        };
        let outcome = search();
        KarstPlatformRoute::settle(outcome, "KarstPlatformSolver", &mut self.last_error)
    }

    /// Upward at take-off, in tiles a second. Give it to your own character.
    #[func]
    fn get_jump_speed(&self) -> f32 {
        self.moves().jump_speed()
    }

    /// Sideways in the air, in tiles a second. Your own character must be able to steer this fast.
    #[func]
    fn get_air_speed(&self) -> f32 {
        self.moves().air_speed()
    }

    /// Why the last search found no route, or nothing if it found one.
    #[func]
    fn get_last_error(&self) -> GString {
        self.last_error.get()
    }
}

impl KarstPlatformSolver {
    pub fn moves(&self) -> Moves {
        let number = |value: f64| comparable(value) as f32;
        Moves {
            jump_height: number(self.jump_height),
            jump_reach: number(self.jump_reach),
            gravity: number(self.gravity),
            walk_speed: number(self.walk_speed),
            climb_speed: number(self.climb_speed),
            body_size: self.body_size.to_array().map(|side| number(side.into())).into(),
            max_fall: number(self.max_fall),
        }
    }
}
