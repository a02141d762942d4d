//! The `KarstPlatformRoute` that a search returns.

use glam::Vec2;
use godot::prelude::*;
use karst_levels::platform::{Route, Solver, Step, Terrain};

use karst_scene::convert::{ToEngine, ToGlam, dictionary};
use karst_scene::last_error::{Failure, LastError};
use karst_scene::threads::threads;

/// With the transform from its tiles to global positions, or else why there is none.
pub type Found = Result<(Route, Transform2D), &'static str>;

/// A way through a platform level. Positions are global, and those of the feet.
#[derive(GodotClass)]
#[class(init, tool, base = RefCounted)]
pub struct KarstPlatformRoute {
    /// If there is no route, `get_last_error()` of whatever searched says why.
    #[var(no_set)]
    found: bool,
    /// A line to draw, with the curve of each jump.
    #[var(no_set)]
    points: PackedVector2Array,
    /// In seconds.
    #[var(no_set)]
    duration: f64,
    /// How many places the search went on from.
    #[var(no_set)]
    expansions: i64,

    route: Option<(Route, Transform2D)>,
}

#[threads(any)]
#[godot_api]
impl KarstPlatformRoute {
    /// Each has an `action` (`walk`, `climb`, `jump` or `fall`), `from`, `to`, `start_time`, `duration` and `ends_on_ladder`.
    #[func]
    fn get_steps(&self) -> Array<VarDictionary> {
        let Some((route, space)) = &self.route else { return Array::new() };
        let describe = |step: &Step| {
            dictionary([
                ("action", step.action.name().to_variant()),
                ("from", (*space * step.from.engine()).to_variant()),
                ("to", (*space * step.to.engine()).to_variant()),
                ("start_time", step.start_time.to_variant()),
                ("duration", step.duration.to_variant()),
                ("ends_on_ladder", step.ends_on_ladder.to_variant()),
            ])
        };
        route.steps.iter().map(describe).collect()
    }

    /// Where the feet are this many seconds after the start. Not finite if there is no route.
    #[func]
    fn get_position_at(&self, time: f32) -> Vector2 {
        self.route.as_ref().map_or(Vector2::INF, |(route, space)| *space * route.position_at(time).engine())
    }
}

impl KarstPlatformRoute {
    /// `ends` are global, and `space` leads there from the terrain's tiles.
    pub fn between(solver: &Solver, terrain: &Terrain, space: Transform2D, ends: [Vector2; 2]) -> Found {
        let [start, goal] = ends.map(|end| solver.rest_near(terrain, (space.affine_inverse() * end).glam()));
        let start = start.ok_or("there is no place to rest at the start, or below it")?;
        let goal = goal.ok_or("there is no place to rest at the goal, or below it")?;
        Ok((solver.solve(terrain, start, goal).ok_or("the goal cannot be reached")?, space))
    }

    /// A goal out of reach is part of a game, and warns nobody.
    pub fn settle(outcome: Result<Found, Failure>, class: &str, last_error: &mut LastError) -> Gd<Self> {
        let found = last_error.settle(class, outcome).ok();
        let route = found.and_then(|found| found.inspect_err(|cause| last_error.note(cause)).ok());
        let Some((own, space)) = &route else { return Self::new_gd() };
        Gd::from_object(Self {
            found: true,
            points: own.points().into_iter().map(|point: Vec2| *space * point.engine()).collect(),
            duration: own.duration().into(),
            expansions: own.expansions.into(),
            route,
        })
    }
}
