//! Putting a character right that is under the ground, or inside another.

use glam::{IVec2, Vec3, Vec3Swizzles};
use godot::classes::{CharacterBody3D, PhysicsBody3D};
use godot::prelude::*;
use karst_ai::{Body, Figure, Space};
use rustc_hash::FxHashMap;

use karst_scene::burial::{BurialCause, lift_onto_any_ground};
use karst_scene::character::frame::Frame;
use karst_scene::convert::ToEngine;
use karst_scene::teleport::teleport;

/// A flyer that is lifted out of a terrain ends this high above it.
const HOVER_HEIGHT: f32 = 2.5;
/// In metres. Bodies wider than this may be left overlapping at their rims.
const CELL: f32 = 2.0;
/// How many places around a taken spot are tried.
const SPIRAL: u16 = 4096;

/// Puts a character that is beneath a terrain, with no floor under it, on top. Hills are not there
/// yet when a designer places things, or change with the next seed.
pub fn lift_out_of_terrain(frame: &Frame, body: &Body) {
    let clearance = if body.flies { HOVER_HEIGHT } else { body.figure.radius / 2.0 };
    let cause = BurialCause::Placement { middle_height: body.figure.height / 2.0, clearance };
    if lift_onto_any_ground(&frame.node, body.figure.feet, cause)
        && let Some(character) = &frame.character
    {
        character.clone().set_velocity(Vector3::ZERO);
    }
}

/// Where characters stand, for those who are new to find room.
#[derive(Default)]
pub struct Floor(FxHashMap<(i64, IVec2), Vec<Figure>>);

impl Floor {
    fn cell_of(figure: &Figure) -> IVec2 {
        (figure.feet.xz() / CELL).floor().as_ivec2()
    }

    pub fn add(&mut self, space: Space, figure: Figure) {
        self.0.entry((space.0, Self::cell_of(&figure))).or_default().push(figure);
    }

    fn around(&self, space: Space, figure: &Figure) -> impl Iterator<Item = &Figure> {
        let centre = Self::cell_of(figure);
        let cells = [4, 0, 1, 2, 3, 5, 6, 7, 8]
            .into_iter()
            .map(move |index| centre.saturating_add(IVec2::new(index % 3, index / 3) - 1));
        cells.filter_map(move |cell| self.0.get(&(space.0, cell))).flatten()
    }

    /// Steps away from anyone on the same spot, as new nodes all are. Physics would push the two apart
    /// upward, each over the other in turn, without end. `targets` are there besides the characters.
    pub fn step_clear(&mut self, frame: &Frame, body: &Body, targets: &[Figure]) {
        let spacing = 2.0 * body.figure.radius + 0.3;
        // A spiral that starts straight behind it.
        let offset = |index: u16| {
            let turn = glam::Quat::from_rotation_y(f32::from(index.saturating_sub(1)) * 2.4);
            turn * -body.forward * spacing * f32::from(index).sqrt()
        };
        let shifted = |by: Vec3| Figure { feet: body.figure.feet + by, ..body.figure };
        let is_free = |&by: &Vec3| {
            let (figure, head) = (shifted(by), body.figure.head());
            let is_taken = |other: &Figure| {
                let is_on_its_spot =
                    (figure.feet - other.feet).xz().length() < 0.5 * (figure.radius + other.radius);
                (by != Vec3::ZERO || is_on_its_spot) && figure.gap(other) < 0.0
            };
            !self.around(body.space, &figure).chain(targets).any(is_taken)
                && (by == Vec3::ZERO
                    || frame.ray(head, head + by + by.normalize() * figure.radius, &mut 0).is_none())
        };
        let by = (0..SPIRAL).map(offset).find(is_free).unwrap_or_default();
        if by != Vec3::ZERO {
            shift(frame, by);
        }
        self.add(body.space, shifted(by));
    }
}

/// Makes two bodies ignore each other, or collide again.
pub fn set_passing(character: &mut Gd<CharacterBody3D>, other: &mut Gd<PhysicsBody3D>, passing: bool) {
    if passing {
        character.add_collision_exception_with(&*other);
        other.add_collision_exception_with(&*character);
    } else {
        character.remove_collision_exception_with(&*other);
        other.remove_collision_exception_with(&*character);
    }
}

fn shift(frame: &Frame, by: Vec3) {
    teleport(frame.node.clone(), frame.node.get_global_transform().translated(by.engine()));
}
