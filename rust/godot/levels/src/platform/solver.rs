//! The `KarstPlatformSolver` resource.

use godot::classes::TileMapLayer;
use godot::prelude::*;
use karst_base::SettingError;
use karst_levels::platform::{Moves, Solver};
use karst_scene::convert::shortest;
use karst_scene::last_error::{Failure, LastError};
use karst_scene::threads::{check_access, threads};

use super::layer_reader::{LayerSurfaces, tile_to_global};
use super::route::{KarstPlatformRoute, PlacedRoute};
use crate::properties::comparable_f32;

/// The movement abilities of a platform character, and a search for its quickest route by walking, jumping,
/// falling and climbing.
///
/// Lengths are in tiles. A `KarstPlatformLevel` proves each level with one, and `find_route()` works on any `TileMapLayer`.
#[derive(GodotClass)]
#[class(init, tool, base = Resource)]
pub struct KarstPlatformSolver {
    /// The height that the feet reach in a jump. To get onto a ledge, they must clear it by 0.05.
    #[export(range = (0.1, 12.0, 0.01, suffix = "tiles"))]
    #[init(val = shortest(Moves::default().jump_height))]
    jump_height: f64,
    /// The distance that a jump covers on level ground.
    #[export(range = (0.1, 20.0, 0.01, suffix = "tiles"))]
    #[init(val = shortest(Moves::default().jump_reach))]
    jump_reach: f64,
    /// The downward acceleration, which is the same while rising and falling.
    #[export(range = (1.0, 200.0, 0.1, or_greater, suffix = "tiles/s²"))]
    #[init(val = shortest(Moves::default().gravity))]
    gravity: f64,
    /// The speed on the ground.
    #[export(range = (0.1, 20.0, 0.1, or_greater, suffix = "tiles/s"))]
    #[init(val = shortest(Moves::default().walk_speed))]
    walk_speed: f64,
    /// The speed on a ladder. At 0, the character does not use ladders.
    #[export(range = (0.0, 20.0, 0.1, or_greater, suffix = "tiles/s"))]
    #[init(val = shortest(Moves::default().climb_speed))]
    climb_speed: f64,
    /// The size of the body, which is up to 0.95 wide and 4 tall.
    #[export(range = (0.2, 4.0, 0.001, suffix = "tiles"))]
    #[init(val = Vector2::from_array(Moves::default().body_size.into()))]
    body_size: Vector2,
    /// The largest safe drop from take-off to landing. At 0, any drop is allowed.
    #[export(range = (0.0, 30.0, 0.1, or_greater, suffix = "tiles"))]
    max_fall: f64,
    /// The physics layers of a `TileMapLayer` whose tiles stop the character.
    #[export(flags_2d_physics)]
    #[init(val = 1)]
    collision_mask: i64,

    last_error: LastError,
}

#[threads(any)]
#[godot_api]
impl KarstPlatformSolver {
    /// Finds the quickest route between two global positions, each dropped to where a body would rest. A tile
    /// with a collision polygon counts as full, or as a platform if the polygon is one-way. The custom data
    /// `ladder` and `hazard` mark ladders and hazards. A layer that is in the scene tree can be read only on
    /// the main thread.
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
            let solver = Solver::cached(self.moves())?;
            let LayerSurfaces { first, surfaces } =
                LayerSurfaces::read(&layer, self.collision_mask as u32, &solver.moves)?;
            let transform = tile_to_global(&layer, first)?;
            Ok(PlacedRoute::find(&solver, &solver.collision_map(surfaces), transform, from, to))
        };
        match self.last_error.settle("KarstPlatformSolver", search()) {
            Ok(search) => KarstPlatformRoute::from_search(search, &self.last_error),
            Err(_) => KarstPlatformRoute::new_gd(),
        }
    }

    /// Returns the upward speed at take-off, in tiles a second. Give it to your own character.
    #[func]
    fn get_jump_speed(&self) -> f32 {
        self.moves().jump_speed()
    }

    /// Returns the horizontal speed in the air, in tiles a second. Your own character must be able to steer
    /// this fast.
    #[func]
    fn get_air_speed(&self) -> f32 {
        self.moves().air_speed()
    }

    /// Returns why the last search found no route, or an empty string if it found one.
    #[func]
    fn get_last_error(&self) -> GString {
        self.last_error.get()
    }
}

impl KarstPlatformSolver {
    pub fn moves(&self) -> Moves {
        Moves {
            jump_height: comparable_f32(self.jump_height),
            jump_reach: comparable_f32(self.jump_reach),
            gravity: comparable_f32(self.gravity),
            walk_speed: comparable_f32(self.walk_speed),
            climb_speed: comparable_f32(self.climb_speed),
            body_size: self.body_size.to_array().map(|side| comparable_f32(side.into())).into(),
            max_fall: comparable_f32(self.max_fall),
        }
    }
}
