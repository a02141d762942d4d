//! Drawing a grid's cells and links.

use std::cell::Cell;

use glam::IVec3;
use godot::classes::geometry_instance_3d::ShadowCastingSetting;
use godot::classes::mesh::{ArrayType, PrimitiveType};
use godot::classes::{ArrayMesh, MeshInstance3D, ShaderMaterial};
use godot::obj::IndexEnum;
use godot::prelude::*;
use karst_nav::{Face, NavVolume, surface_faces};

use karst_scene::children::{child_or_new, remove_generated_child};
use karst_scene::convert::ToEngine;
use karst_scene::objects::{shader_material, shared};

use crate::link_overlay;

const MAX_FACES: usize = 400_000;
const ROLE: &str = "Cells";

/// Remembers what a grid's overlay shows, so that its mesh is only built again after a change.
#[derive(Default)]
pub struct CellOverlay {
    drawn_revision: Option<u64>,
}

impl CellOverlay {
    /// Records which revision of the cells should be shown, if any. Returns whether the overlay must be drawn again.
    pub fn set_revision(&mut self, revision: Option<u64>) -> bool {
        std::mem::replace(&mut self.drawn_revision, revision) != revision
    }
}

/// Shows the cells and links of `volume` under `grid`, or removes the overlay.
pub fn draw(grid: &mut Node3D, volume: Option<&NavVolume>) {
    link_overlay::draw(grid, volume);
    let Some((mesh, volume)) = volume.and_then(mesh).zip(volume) else {
        return remove_generated_child(grid, ROLE);
    };
    let mut view = child_or_new::<MeshInstance3D>(grid, ROLE);
    view.set_mesh(&mesh);
    view.set_scale(Vector3::splat(volume.cell_size() as f32));
    view.set_cast_shadows_setting(ShadowCastingSetting::OFF);
}

/// Builds the surface of the solid cells, or for a walking grid, the cells on its floors. Positions are in
/// cells from the centre of the box.
fn mesh(volume: &NavVolume) -> Option<Gd<ArrayMesh>> {
    let all = [IVec3::Y, IVec3::X, IVec3::NEG_X, IVec3::Z, IVec3::NEG_Z, IVec3::NEG_Y];
    let (directions, lift) = if volume.is_for_walking() { (&all[..1], 1.0) } else { (&all[..], 0.0) };
    let origin = volume.cells().size().as_vec3() / -2.0 + glam::Vec3::Y * lift;
    let mut corners = Vec::new();
    let mut normals = Vec::new();
    let mut uvs = Vec::new();
    for Face { cell, outward } in surface_faces(volume.cells(), directions, MAX_FACES) {
        let normal = outward.as_vec3();
        let across = glam::Vec3::new(outward.y as f32, outward.z as f32, outward.x as f32);
        for (u, v) in [(0.0, 0.0), (0.0, 1.0), (1.0, 1.0), (0.0, 0.0), (1.0, 1.0), (1.0, 0.0)] {
            let offset = normal * 0.51 + across * (u - 0.5) + normal.cross(across) * (v - 0.5);
            corners.push((origin + cell.as_vec3() + 0.5 + offset).engine());
            normals.push(normal.engine());
            uvs.push(Vector2::new(u, v));
        }
    }
    let mut arrays = VarArray::new();
    arrays.resize(ArrayType::MAX.ord() as usize, &Variant::nil());
    arrays.set(ArrayType::VERTEX.to_index(), &PackedVector3Array::from(corners.as_slice()).to_variant());
    arrays.set(ArrayType::NORMAL.to_index(), &PackedVector3Array::from(normals.as_slice()).to_variant());
    arrays.set(ArrayType::TEX_UV.to_index(), &PackedVector2Array::from(uvs.as_slice()).to_variant());
    (!corners.is_empty()).then(|| {
        let mut mesh = ArrayMesh::new_gd();
        mesh.add_surface_from_arrays(PrimitiveType::TRIANGLES, &arrays);
        mesh.surface_set_material(0, &material());
        mesh
    })
}

fn material() -> Gd<ShaderMaterial> {
    thread_local!(static MATERIAL: Cell<Option<InstanceId>> = const { Cell::new(None) });
    thread_local!(static SHADER: Cell<Option<InstanceId>> = const { Cell::new(None) });
    shared(&MATERIAL, || {
        shader_material(&SHADER, include_str!("../../../../addons/karst/shaders/cells.gdshader"))
    })
}
