//! The shapes of finite land's one body, in squares, so that an edit rebuilds only a few.
//!
//! The engines go over all shapes of a body when one changes. Squares therefore start large, and are split where edits come.

use glam::{DVec2, I64Vec2};
use godot::classes::{CollisionShape3D, HeightMapShape3D, PhysicsServer3D, StaticBody3D};
use godot::prelude::*;
use karst_base::{Cancelled, Progress};
use karst_terrain::chunks::squares::{initial_squares, offset_of, split_for_edits, staged_squares};
use karst_terrain::{CaveMesh, ChangedArea, Landscape, VertexRect};

use crate::collision_shapes::{ShapeData, add_shape, parts};

const STAGED_TRIANGLES: usize = 512;

struct Square {
    vertices: VertexRect,
    holders: Vec<Gd<CollisionShape3D>>,
}

pub type SquareParts = (VertexRect, Vec<ShapeData>);

#[derive(Default)]
pub struct BodyShapes(Vec<Square>);

fn parts_of(land: &Landscape, vertices: VertexRect) -> Vec<ShapeData> {
    let piece =
        land.piece(vertices, false, land.threads(), &Progress::default()).expect("nothing can cancel it");
    parts(&piece.field, &piece.caves, usize::MAX)
}

/// Cuts the land into shapes that are each quick to build.
pub fn small_squares(land: &Landscape, progress: &Progress) -> Result<Vec<SquareParts>, Cancelled> {
    let square = |vertices| {
        let piece = land.piece(vertices, false, land.threads(), progress)?;
        Ok((vertices, parts(&piece.field, &piece.caves, STAGED_TRIANGLES)))
    };
    staged_squares(land.size()).map(square).collect()
}

impl Square {
    fn new(
        body: &mut Gd<StaticBody3D>,
        land: &Landscape,
        vertices: VertexRect,
        parts: Vec<ShapeData>,
    ) -> Self {
        let offset = offset_of(land, vertices);
        Self { vertices, holders: parts.into_iter().map(|part| add_shape(body, part, offset)).collect() }
    }

    fn corners(&self) -> [DVec2; 2] {
        let (first, size) = self.vertices;
        [first.as_dvec2(), first.as_dvec2() + (size - 1).as_dvec2()]
    }

    /// Returns its shape if that is one height map and nothing else.
    fn height_map(&self) -> Option<Gd<HeightMapShape3D>> {
        let [holder] = &self.holders[..] else { return None };
        holder.is_instance_valid().then(|| holder.get_shape()?.try_cast().ok())?
    }
}

impl BodyShapes {
    /// Replaces the body's shapes. The body itself stays, so exceptions that name it keep working. `whole_caves` gives
    /// the caves of all the land.
    pub fn new(
        body: &mut Gd<StaticBody3D>,
        land: &Landscape,
        expects_edits: bool,
        whole_caves: impl FnOnce() -> std::sync::Arc<CaveMesh>,
    ) -> Self {
        body.get_children().iter_shared().collect::<Vec<_>>().into_iter().rev().for_each(Gd::free);
        let whole = (I64Vec2::ZERO, land.size());
        let squares: Vec<_> = initial_squares(land.size(), expects_edits).collect();
        if squares.len() == 1 && land.has_caves() {
            return Self(vec![Square::new(
                body,
                land,
                whole,
                parts(land.field(), &whole_caves(), usize::MAX),
            )]);
        }
        Self(
            squares
                .into_iter()
                .map(|vertices| Square::new(body, land, vertices, parts_of(land, vertices)))
                .collect(),
        )
    }

    pub fn holder_ids(&self) -> impl Iterator<Item = InstanceId> {
        self.0.iter().flat_map(|square| &square.holders).map(Gd::instance_id_unchecked)
    }

    fn holders(&self) -> impl Iterator<Item = Gd<CollisionShape3D>> {
        self.0.iter().flat_map(|square| &square.holders).filter(|holder| holder.is_instance_valid()).cloned()
    }

    pub fn apply_change(&mut self, body: &mut Gd<StaticBody3D>, land: &Landscape, area: &ChangedArea) {
        let touched: Vec<_> = self.0.extract_if(.., |square| area.touches(square.corners(), 0)).collect();
        for old in touched {
            let pieces = split_for_edits(old.vertices).map(|vertices| (vertices, parts_of(land, vertices)));
            let pieces: Vec<_> = pieces.collect();
            if let ([(_, parts)], Some(mut shape)) = (&pieces[..], old.height_map())
                && let [ShapeData::Ground(tile, _)] = &parts[..]
            {
                // A round brush leaves some squares of its rectangle as they were, and Jolt is slow to rebuild one.
                if shape.get_map_data().as_slice() != tile.heights.as_slice() {
                    shape.set_map_data(&PackedFloat32Array::from(tile.heights.as_slice()));
                }
                self.0.push(old);
                continue;
            }
            self.0
                .extend(pieces.into_iter().map(|(vertices, parts)| Square::new(body, land, vertices, parts)));
            old.holders.into_iter().filter(Gd::is_instance_valid).for_each(Gd::free);
        }
        karst_scene::physics::publish_new_shapes(body);
    }
}

/// The shapes of new land, which join the body one at a time and stay disabled until all are there.
pub struct StagedShapes {
    body: Gd<StaticBody3D>,
    waiting: Vec<SquareParts>,
    pub added: BodyShapes,
}

impl StagedShapes {
    pub fn new(body: Gd<StaticBody3D>, waiting: Vec<SquareParts>) -> Self {
        Self { body, waiting, added: BodyShapes::default() }
    }

    /// Adds one shape. Returns whether there was any.
    pub fn step(&mut self, land: &Landscape) -> bool {
        let Some((vertices, parts)) = self.waiting.last_mut().filter(|_| self.body.is_instance_valid())
        else {
            return false;
        };
        if self.added.0.last().is_none_or(|square| square.vertices != *vertices) {
            self.added.0.push(Square { vertices: *vertices, holders: Vec::new() });
        }
        if let Some((part, square)) = parts.pop().zip(self.added.0.last_mut()) {
            // Jolt builds a shape as it is added, and keeps that work while the shape is disabled.
            let mut holder = add_shape(&mut self.body, part, offset_of(land, *vertices));
            holder.set_disabled(true);
            square.holders.push(holder);
        }
        if parts.is_empty() {
            self.waiting.pop();
        }
        true
    }

    /// Whether the body still has all that was added. A change of the collision's settings replaces its shapes.
    pub fn is_intact(&self) -> bool {
        let mut holders = self.added.0.iter().flat_map(|square| &square.holders);
        self.body.is_instance_valid() && self.body.is_inside_tree() && holders.all(Gd::is_instance_valid)
    }

    /// Enables the new shapes in place of the old.
    pub fn switch_from(&self, old: &BodyShapes) {
        let mut server = PhysicsServer3D::singleton();
        let body = self.body.get_rid();
        let space = server.body_get_space(body);
        // Outside a space, the engine does not go over all shapes for each one that changes.
        server.body_set_space(body, Rid::Invalid);
        old.holders().for_each(|mut holder| holder.set_disabled(true));
        self.added.holders().for_each(|mut holder| holder.set_disabled(false));
        server.body_set_space(body, space);
        karst_scene::physics::publish_new_shapes(&self.body);
    }
}
