//! The line that shows the quickest route to the exit.

use glam::Vec2;
use godot::classes::Line2D;
use godot::classes::line_2d::LineJointMode;
use godot::prelude::*;
use karst_scene::children::{child_or_new, remove_generated_child};
use karst_scene::convert::ToEngine;

use super::built::BuiltLevel;

pub const GUIDE_CHILD: &str = "Guide";
/// The line's width, in tiles.
const WIDTH: f32 = 0.09;
const COLOR: Color = Color::from_rgba(1.0, 0.85, 0.3, 0.75);

pub enum GuideChange {
    /// The points are in tiles.
    Draw {
        points: PackedVector2Array,
        tile_to_global: Transform2D,
    },
    Remove,
}

/// Moves the guide's start to where the target would come to rest, and returns how the line must change. The line
/// stays as it is while the target has no place to rest or no route.
pub fn update(built: &mut BuiltLevel, is_shown: bool, target: Option<Vector2>) -> Option<GuideChange> {
    if !is_shown {
        return built.guide_start.take().map(|_| GuideChange::Remove);
    }
    let solver = &built.generator.solver;
    let feet = target.and_then(|position| built.global_to_tiles(position));
    let start = feet
        .and_then(|feet| solver.rest_near(&built.collision, feet).or(built.guide_start))
        .unwrap_or(built.level.entrance);
    if built.guide_start.replace(start) == Some(start) {
        return None;
    }
    let route = solver.solve(&built.collision, start, built.level.exit)?;
    // The line runs through the middle of the body, where it does not overlap the floor.
    let half_height = Vec2::Y * solver.moves.body_size.y / 2.0;
    let points = route.points().into_iter().map(|feet| (feet - half_height).engine()).collect();
    Some(GuideChange::Draw { points, tile_to_global: built.tile_to_global()? })
}

impl GuideChange {
    pub fn apply(self, level: &mut Gd<Node2D>) {
        let Self::Draw { points, tile_to_global } = self else {
            return remove_generated_child(level, GUIDE_CHILD);
        };
        let mut line = child_or_new::<Line2D>(level, GUIDE_CHILD);
        line.set_points(&points);
        line.set_width(WIDTH);
        line.set_default_color(COLOR);
        line.set_joint_mode(LineJointMode::BEVEL);
        line.set_z_index(1);
        line.set_transform(if level.is_inside_tree() {
            level.get_global_transform().affine_inverse() * tile_to_global
        } else {
            tile_to_global
        });
    }
}
