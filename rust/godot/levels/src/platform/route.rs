//! The `KarstPlatformRoute` that a search returns.

use godot::prelude::*;
use karst_levels::platform::{CollisionMap, Route, Solver, Step};
use karst_scene::convert::{ToEngine, ToGlam, dictionary};
use karst_scene::last_error::LastError;
use karst_scene::threads::threads;

/// A route in tiles, with the transform that places it in the scene.
pub struct PlacedRoute {
    route: Route,
    tile_to_global: Transform2D,
}

impl PlacedRoute {
    /// Searches between two global positions. An error says why there is no route.
    pub fn find(
        solver: &Solver,
        collision: &CollisionMap,
        tile_to_global: Transform2D,
        from: Vector2,
        to: Vector2,
    ) -> Result<Self, &'static str> {
        let [from, to] = [from, to].map(|end| (tile_to_global.affine_inverse() * end).glam());
        Ok(Self { route: solver.solve_between(collision, from, to)?, tile_to_global })
    }

    fn to_global(&self, feet: glam::Vec2) -> Vector2 {
        self.tile_to_global * feet.engine()
    }
}

/// A route through a platform level. Positions are global, and are those of the feet.
#[derive(GodotClass)]
#[class(init, tool, base = RefCounted)]
pub struct KarstPlatformRoute {
    /// Whether there is a route. If not, `get_last_error()` of the object that searched says why.
    #[var(no_set)]
    found: bool,
    /// A polyline that follows the curve of each jump.
    #[var(no_set)]
    points: PackedVector2Array,
    /// The time that the route takes, in seconds.
    #[var(no_set)]
    duration: f64,
    /// The number of cells that the search expanded.
    #[var(no_set)]
    expansions: i64,

    placed: Option<PlacedRoute>,
}

#[threads(any)]
#[godot_api]
impl KarstPlatformRoute {
    /// Returns the steps. Each has an `action` (`walk`, `climb`, `jump` or `fall`), `from`, `to`,
    /// `start_time`, `duration` and `ends_on_ladder`.
    #[func]
    fn get_steps(&self) -> Array<VarDictionary> {
        let Some(placed) = &self.placed else { return Array::new() };
        let step_dictionary = |step: &Step| {
            dictionary([
                ("action", step.action.name().to_variant()),
                ("from", placed.to_global(step.from).to_variant()),
                ("to", placed.to_global(step.to).to_variant()),
                ("start_time", step.start_time.to_variant()),
                ("duration", step.duration.to_variant()),
                ("ends_on_ladder", step.ends_on_ladder.to_variant()),
            ])
        };
        placed.route.steps.iter().map(step_dictionary).collect()
    }

    /// Returns where the feet are this many seconds after the start. The result is not finite if there is no
    /// route.
    #[func]
    fn get_position_at(&self, time: f32) -> Vector2 {
        self.placed.as_ref().map_or(Vector2::INF, |placed| placed.to_global(placed.route.position_at(time)))
    }
}

impl KarstPlatformRoute {
    /// An unreachable goal is part of normal play, so its cause is stored without a warning.
    pub fn from_search(search: Result<PlacedRoute, &str>, last_error: &LastError) -> Gd<Self> {
        let placed = match search {
            Ok(placed) => placed,
            Err(cause) => {
                last_error.note(cause);
                return Self::new_gd();
            }
        };
        last_error.clear();
        Gd::from_object(Self {
            found: true,
            points: placed.route.points().into_iter().map(|feet| placed.to_global(feet)).collect(),
            duration: placed.route.duration().into(),
            expansions: placed.route.expansions.into(),
            placed: Some(placed),
        })
    }
}
