//! The shapes of finite land's one body, in squares, so that an edit rebuilds only a few.
//!
//! The engines go over all shapes of a body when one changes. Squares therefore start large, and are split where edits come.

use glam::{DVec2, I64Vec2, USizeVec2, Vec3};
use godot::classes::{CollisionShape3D, HeightMapShape3D, StaticBody3D};
use godot::prelude::*;
use karst_base::Progress;
use karst_terrain::{CaveMesh, ChangedArea, Landscape};

use crate::collision_shapes::{ShapeData, add_shape, parts};

const LARGE_CELLS: usize = 256;
const SMALL_CELLS: usize = 64;
/// Land with edits starts with small squares, unless that makes more than this many.
const MAX_SMALL_SQUARES: usize = 256;

/// The first vertex and the number of vertices.
type Vertices = (I64Vec2, USizeVec2);

struct Square {
    vertices: Vertices,
    holders: Vec<Gd<CollisionShape3D>>,
}

#[derive(Default)]
pub struct BodyShapes(Vec<Square>);

fn split((first, size): Vertices, side: usize) -> impl Iterator<Item = Vertices> {
    let starts = (0..size.y - 1)
        .step_by(side)
        .flat_map(move |z| (0..size.x - 1).step_by(side).map(move |x| USizeVec2::new(x, z)));
    starts.map(move |start| (first + start.as_i64vec2(), (size - start).min(USizeVec2::splat(side + 1))))
}

fn parts_of(land: &Landscape, vertices: Vertices) -> Vec<ShapeData> {
    let piece =
        land.piece(vertices, false, land.threads(), &Progress::default()).expect("nothing can cancel it");
    parts(&piece.field, &piece.caves, usize::MAX)
}

impl Square {
    fn new(body: &mut Gd<StaticBody3D>, land: &Landscape, vertices: Vertices, parts: Vec<ShapeData>) -> Self {
        let middle = vertices.0.as_dvec2() + (vertices.1 - 1).as_dvec2() / 2.0 - land.centre();
        let offset = Vec3::new(middle.x as f32, 0.0, middle.y as f32) * land.cell_size();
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
        let starts_small = expects_edits && split(whole, SMALL_CELLS).count() <= MAX_SMALL_SQUARES;
        let squares: Vec<_> = split(whole, if starts_small { SMALL_CELLS } else { LARGE_CELLS }).collect();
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

    pub fn apply_change(&mut self, body: &mut Gd<StaticBody3D>, land: &Landscape, area: &ChangedArea) {
        let touched: Vec<_> = self.0.extract_if(.., |square| area.touches(square.corners(), 0)).collect();
        for old in touched {
            let pieces =
                split(old.vertices, SMALL_CELLS).map(|vertices| (vertices, parts_of(land, vertices)));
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
