//! Colliders as callers describe them.

use glam::{DAffine3, UVec2, Vec3};

use super::FootingSample;

/// A shape with its transform to the world.
pub type Collider = (Shape, DAffine3);

/// A collider in its own space, as Godot describes it.
#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Box {
        size: Vec3,
    },
    Sphere {
        radius: f32,
    },
    /// The axis is Y, and the height includes the caps.
    Capsule {
        radius: f32,
        height: f32,
    },
    Cylinder {
        radius: f32,
        height: f32,
    },
    Hull(Vec<Vec3>),
    /// Each triangle has three corners, clockwise from outside. Unless `filled` is set, only the surface is
    /// solid.
    Triangles {
        corners: Vec<Vec3>,
        filled: bool,
    },
    /// The samples are in rows along X, one unit apart and centred on the origin. Everything below them is
    /// solid.
    HeightMap {
        width: usize,
        heights: Vec<f32>,
    },
    /// A height map without some of its quads, each of which is named by its first sample. Nothing under those is
    /// solid.
    HoledHeightMap {
        width: usize,
        heights: Vec<f32>,
        holes: Vec<UVec2>,
    },
    /// A terrain's water and roads, with samples laid out as those of a height map. Nothing of it is solid.
    Footing {
        width: usize,
        samples: Vec<FootingSample>,
    },
    /// Points with `normal · point <= distance` are solid.
    HalfSpace {
        normal: Vec3,
        distance: f32,
    },
}
