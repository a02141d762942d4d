//! Converts a plant's shapes into an `ArrayMesh`.

use godot::classes::mesh::{ArrayType, PrimitiveType};
use godot::classes::{ArrayMesh, Material};
use godot::obj::IndexEnum;
use godot::prelude::*;
use karst_terrain::plants::Shape;

use karst_scene::convert::ToEngine;

/// Adds nothing for an empty shape.
pub fn add_surface(mesh: &mut Gd<ArrayMesh>, name: &str, shape: &Shape, material: &Gd<Material>) {
    if shape.indices.is_empty() {
        return;
    }
    let vectors =
        |vectors: &[glam::Vec3]| vectors.iter().map(|vector| vector.engine()).collect::<PackedVector3Array>();
    let packed = |indices: &[u32]| PackedInt32Array::from(bytemuck::cast_slice(indices)).to_variant();
    // Vertex colours are clamped to 1, so the shades are scaled down to fit.
    let grey = |&shade: &f32| Color::from_rgb(shade, shade, shade) * 0.8;
    let mut arrays = VarArray::new();
    arrays.resize(ArrayType::MAX.ord() as usize, &Variant::nil());
    for (kind, array) in [
        (ArrayType::VERTEX, vectors(&shape.positions).to_variant()),
        (ArrayType::NORMAL, vectors(&shape.normals).to_variant()),
        (
            ArrayType::COLOR,
            shape
                .shades
                .iter()
                .map(|shade| grey(shade).with_alpha(1.0))
                .collect::<PackedColorArray>()
                .to_variant(),
        ),
        (
            ArrayType::TEX_UV,
            shape.uvs.iter().map(|uv| Vector2::new(uv.x, uv.y)).collect::<PackedVector2Array>().to_variant(),
        ),
        (ArrayType::INDEX, packed(&shape.indices)),
    ] {
        arrays.set(kind.to_index(), &array);
    }
    let surface = mesh.get_surface_count();
    let mut lods = VarDictionary::new();
    for (error, indices) in shape.lods.iter().filter(|(error, _)| *error > 0.0) {
        lods.set(*error, &packed(indices));
    }
    mesh.add_surface_from_arrays_ex(PrimitiveType::TRIANGLES, &arrays).lods(&lods).done();
    mesh.surface_set_name(surface, name);
    mesh.surface_set_material(surface, material);
}
