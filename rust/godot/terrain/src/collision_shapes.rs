//! A terrain's physics shapes: all at once, or tile by tile.

use glam::Vec3;

use godot::classes::{CollisionShape3D, ConcavePolygonShape3D, HeightMapShape3D, Shape3D, StaticBody3D};
use godot::prelude::*;
use karst_base::Progress;
use karst_terrain::{CaveMesh, CellRect, CollisionTile, Heightfield, Landscape};

use crate::streaming::{ColliderTiles, ShapeSource, TileHolder};
use karst_scene::convert::ToEngine;
use karst_scene::physics;

const TILE_CELLS: f64 = 32.0;
/// Jolt takes about a third of a millisecond over this many, and Godot Physics less.
const STEP_TRIANGLES: usize = 128;
const SUNKEN_CELLS: f32 = 10_000.0;

pub enum ShapeData {
    /// A height map, with the size of its cells.
    Ground(CollisionTile, f32),
    /// Every three corners make a triangle.
    Faces(Vec<Vec3>),
}

pub fn parts(field: &Heightfield, caves: &CaveMesh, triangles: usize) -> Vec<ShapeData> {
    let (holed, corners) = caves.for_physics(field);
    // Jolt turns a height map that is not square into a triangle mesh, which takes far longer to build.
    let ground = holed
        .collision_tiles(physics::is_jolt())
        .into_iter()
        .map(|tile| ShapeData::Ground(with_first_height(tile), field.cell_size()));
    ground
        .chain(corners.chunks(triangles.saturating_mul(3)).map(|corners| ShapeData::Faces(corners.to_vec())))
        .collect()
}

/// Godot Physics loses a whole height map whose first height is NaN. That vertex has no triangle, so it goes out of the way.
fn with_first_height(mut tile: CollisionTile) -> CollisionTile {
    if !physics::is_jolt() && tile.heights[0].is_nan() {
        tile.heights[0] = tile.heights.iter().copied().fold(0.0, f32::min) - SUNKEN_CELLS;
    }
    tile
}

fn shape_of(part: ShapeData) -> (Gd<Shape3D>, Transform3D) {
    match part {
        ShapeData::Ground(tile, cell_size) => {
            let mut shape = HeightMapShape3D::new_gd();
            shape.set_map_width(tile.size.x as i32);
            shape.set_map_depth(tile.size.y as i32);
            shape.set_map_data(&PackedFloat32Array::from(tile.heights.as_slice()));
            (
                shape.upcast(),
                Transform3D::new(Basis::from_scale(Vector3::splat(cell_size)), tile.centre.engine()),
            )
        }
        ShapeData::Faces(corners) => {
            let mut shape = ConcavePolygonShape3D::new_gd();
            shape.set_faces(&corners.into_iter().map(ToEngine::engine).collect());
            (shape.upcast(), Transform3D::IDENTITY)
        }
    }
}

/// Adds a part to a body as a node, moved by `offset`.
pub fn add_shape(body: &mut Gd<StaticBody3D>, part: ShapeData, offset: Vec3) -> Gd<CollisionShape3D> {
    let (shape, pose) = shape_of(part);
    let mut holder = CollisionShape3D::new_alloc();
    holder.set_shape(&shape);
    holder.set_transform(pose.translated(offset.engine()));
    body.add_child(&holder);
    holder
}

pub type GroundTiles = ColliderTiles<GroundShapes>;

pub struct GroundShapes;

impl ShapeSource for GroundShapes {
    type Part = ShapeData;

    fn shapes(&self, part: ShapeData) -> Vec<(Gd<Shape3D>, Transform3D)> {
        vec![shape_of(part)]
    }
}

impl GroundTiles {
    pub fn of_land(holder: TileHolder, layer: u32) -> Self {
        Self::new(
            GroundShapes,
            layer,
            holder,
            TILE_CELLS,
            |land: &Landscape, [low, high]: CellRect, progress: &Progress| {
                let Some(vertices) = land.vertices_between(low, high) else { return Ok(Vec::new()) };
                let piece = land.piece(vertices, false, 1, progress)?;
                Ok(parts(&piece.field, &piece.caves, STEP_TRIANGLES))
            },
        )
    }
}
