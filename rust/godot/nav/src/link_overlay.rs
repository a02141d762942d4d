//! Drawing a grid's links as arrows along the way that the feet take.

use glam::{DVec3, Vec3};
use godot::classes::base_material_3d::{Flags, ShadingMode};
use godot::classes::geometry_instance_3d::ShadowCastingSetting;
use godot::classes::mesh::{ArrayType, PrimitiveType};
use godot::classes::{ArrayMesh, MeshInstance3D, StandardMaterial3D};
use godot::obj::IndexEnum;
use godot::prelude::*;
use karst_movement::{LinkCurve, LinkKind};
use karst_nav::{NavVolume, curve_of};
use karst_scene::children::{child_or_new, remove_generated_child};
use karst_scene::convert::ToEngine;
use karst_scene::objects::global_transform;

const ROLE: &str = "Links";
const MAX_LINKS: usize = 50_000;
const PIECES: usize = 10;
/// These are in metres. The lift keeps a level link out of the floor.
const ARROW_LENGTH: f32 = 0.25;
const LIFT: f32 = 0.05;

/// Shows the links of `volume` under `grid`, or removes them.
pub fn draw(grid: &mut Node3D, volume: Option<&NavVolume>) {
    let links = volume.map(NavVolume::all_links).unwrap_or_default();
    if links.is_empty() {
        return remove_generated_child(grid, ROLE);
    }
    let to_local = global_transform(grid).inverse();
    let mut corners = PackedVector3Array::new();
    let mut colors = PackedColorArray::new();
    for (kind, [from, to]) in links.into_iter().take(MAX_LINKS) {
        for corner in arrow(&curve_of(kind, DVec3::ZERO, to - from)).into_iter().flatten() {
            corners.push(to_local.transform_point3(from + (corner + Vec3::Y * LIFT).as_dvec3()).engine());
            colors.push(color_of(kind));
        }
    }
    let mut arrays = VarArray::new();
    arrays.resize(ArrayType::MAX.ord() as usize, &Variant::nil());
    arrays.set(ArrayType::VERTEX.to_index(), &corners.to_variant());
    arrays.set(ArrayType::COLOR.to_index(), &colors.to_variant());
    let mut mesh = ArrayMesh::new_gd();
    mesh.add_surface_from_arrays(PrimitiveType::LINES, &arrays);

    let mut view = child_or_new::<MeshInstance3D>(grid, ROLE);
    view.set_mesh(&mesh);
    view.set_cast_shadows_setting(ShadowCastingSetting::OFF);
    if view.get_material_override().is_none() {
        let mut material = StandardMaterial3D::new_gd();
        material.set_shading_mode(ShadingMode::UNSHADED);
        material.set_flag(Flags::ALBEDO_FROM_VERTEX_COLOR, true);
        material.set_flag(Flags::SRGB_VERTEX_COLOR, true);
        view.set_material_override(&material);
    }
}

fn color_of(kind: LinkKind) -> Color {
    match kind {
        LinkKind::Placed(_) => Color::from_rgb(1.0, 0.3, 1.0),
        LinkKind::Drop => Color::from_rgb(1.0, 0.35, 0.1),
        LinkKind::Jump => Color::from_rgb(1.0, 0.95, 0.2),
    }
}

/// Returns the lines of a curve, and those of a head at its end.
fn arrow(curve: &LinkCurve) -> Vec<[Vec3; 2]> {
    let point = |piece: usize| curve.point_at(piece as f32 / PIECES as f32);
    let back = (point(PIECES - 1) - curve.to).normalize_or(Vec3::Y);
    let (across, up) = back.any_orthonormal_pair();
    let head =
        [across, -across, up, -up].map(|side| [curve.to, curve.to + (back + 0.4 * side) * ARROW_LENGTH]);
    (0..PIECES).map(|piece| [point(piece), point(piece + 1)]).chain(head).collect()
}
