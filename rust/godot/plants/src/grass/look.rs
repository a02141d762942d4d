//! The meshes and the materials that a grass draws.

use std::cell::Cell;

use godot::classes::base_material_3d::{Feature, Flags, TextureParam, Transparency};
use godot::classes::mesh::{ArrayType, PrimitiveType};
use godot::classes::{ArrayMesh, BaseMaterial3D, Material, Mesh, RenderingServer, ShaderMaterial};
use godot::obj::IndexEnum;
use godot::prelude::*;
use karst_scene::convert::ToEngine;
use karst_scene::objects::SharedSlot;
use karst_terrain::grass::{BladeMesh, DETAIL_LEVELS};

use crate::materials::material_with_include;

pub struct Look {
    /// There is one for each level, and the last serves all later ones.
    meshes: Vec<Gd<Mesh>>,
    /// All of these get the uniforms.
    materials: Vec<Gd<Material>>,
    /// Each of the designer's standard materials, with the one that stands in for it.
    stand_ins: Vec<(Gd<BaseMaterial3D>, Gd<ShaderMaterial>)>,
    /// The values that the uniforms were last given.
    uniforms: Vec<(&'static str, Variant)>,
}

fn material_of(slot: &'static SharedSlot, code: &str) -> Gd<ShaderMaterial> {
    let shared = include_str!("../../../../../addons/karst/shaders/grass.gdshaderinc");
    material_with_include(slot, code, "grass.gdshaderinc", shared)
}

fn blade_mesh(level: usize, material: &Gd<Material>) -> Gd<Mesh> {
    let BladeMesh { roots, uvs, parts, indices } = BladeMesh::new(level);
    let pairs =
        |pairs: Vec<glam::Vec2>| pairs.into_iter().map(ToEngine::engine).collect::<PackedVector2Array>();
    let mut arrays = VarArray::new();
    arrays.resize(ArrayType::MAX.ord() as usize, &Variant::nil());
    for (kind, array) in [
        (ArrayType::NORMAL, PackedVector3Array::from(vec![Vector3::UP; roots.len()]).to_variant()),
        (
            ArrayType::VERTEX,
            roots.into_iter().map(ToEngine::engine).collect::<PackedVector3Array>().to_variant(),
        ),
        (ArrayType::TEX_UV, pairs(uvs).to_variant()),
        (ArrayType::TEX_UV2, pairs(parts).to_variant()),
        (ArrayType::INDEX, PackedInt32Array::from(bytemuck::cast_slice(&indices)).to_variant()),
    ] {
        arrays.set(kind.to_index(), &array);
    }
    let mut mesh = ArrayMesh::new_gd();
    mesh.add_surface_from_arrays(PrimitiveType::TRIANGLES, &arrays);
    mesh.surface_set_material(0, material);
    mesh.upcast()
}

fn copy_properties(source: &Gd<BaseMaterial3D>, stand_in: &mut Gd<ShaderMaterial>) {
    let threshold = match source.get_transparency() {
        Transparency::DISABLED => 0.0,
        Transparency::ALPHA_SCISSOR => source.get_alpha_scissor_threshold(),
        _ => 0.5,
    };
    let if_enabled = |feature, value: f32| if source.get_feature(feature) { value } else { 0.0 };
    let scale = source.get_uv1_scale();
    let offset = source.get_uv1_offset();
    for (name, value) in [
        ("has_material", true.to_variant()),
        ("albedo_color", source.get_albedo().to_variant()),
        ("albedo_texture", source.get_texture(TextureParam::ALBEDO).to_variant()),
        ("normal_texture", source.get_texture(TextureParam::NORMAL).to_variant()),
        ("normal_scale", if_enabled(Feature::NORMAL_MAPPING, source.get_normal_scale()).to_variant()),
        ("emission", source.get_emission().to_variant()),
        ("emission_texture", source.get_texture(TextureParam::EMISSION).to_variant()),
        (
            "emission_energy",
            if_enabled(Feature::EMISSION, source.get_emission_energy_multiplier()).to_variant(),
        ),
        ("roughness", source.get_roughness().to_variant()),
        ("uv_transform", Vector4::new(scale.x, scale.y, offset.x, offset.y).to_variant()),
        ("alpha_threshold", threshold.to_variant()),
        ("uses_vertex_color", source.get_flag(Flags::ALBEDO_FROM_VERTEX_COLOR).to_variant()),
        ("is_vertex_color_srgb", source.get_flag(Flags::SRGB_VERTEX_COLOR).to_variant()),
    ] {
        if stand_in.get_shader_parameter(name) != value {
            stand_in.set_shader_parameter(name, &value);
        }
    }
}

impl Look {
    pub fn of_blades() -> Self {
        thread_local!(static SHADER: Cell<Option<InstanceId>> = const { Cell::new(None) });
        let code = include_str!("../../../../../addons/karst/shaders/grass.gdshader");
        let material = material_of(&SHADER, code).upcast();
        let meshes = (0..DETAIL_LEVELS).map(|level| blade_mesh(level, &material)).collect();
        Self { meshes, materials: vec![material], stand_ins: Vec::new(), uniforms: Vec::new() }
    }

    /// A MultiMesh cannot override single surfaces, so it draws a copy of the mesh. A `ShaderMaterial` stays as it is.
    pub fn of_mesh(mesh: &Gd<Mesh>, originals: &[Option<Gd<Material>>]) -> Self {
        thread_local!(static SHADER: Cell<Option<InstanceId>> = const { Cell::new(None) });
        let mut copy = mesh.duplicate_resource();
        let mut materials = Vec::new();
        let mut stand_ins = Vec::new();
        for (surface, original) in (0..).zip(originals) {
            let material = match original.clone().map(Gd::try_cast::<BaseMaterial3D>).transpose() {
                Ok(standard) => {
                    let code = include_str!("../../../../../addons/karst/shaders/grass_mesh.gdshader");
                    let stand_in = material_of(&SHADER, code);
                    stand_ins.extend(standard.map(|standard| (standard, stand_in.clone())));
                    stand_in.upcast()
                }
                Err(custom) => custom,
            };
            copy.surface_set_material(surface, &material);
            materials.push(material);
        }
        let mut look = Self { meshes: vec![copy], materials, stand_ins, uniforms: Vec::new() };
        look.follow_materials();
        look
    }

    pub fn mesh_of(&self, level: u32) -> &Gd<Mesh> {
        &self.meshes[(level as usize).min(self.meshes.len() - 1)]
    }

    pub fn follow_materials(&mut self) {
        self.stand_ins.iter_mut().for_each(|(source, stand_in)| copy_properties(source, stand_in));
    }

    /// The values go straight to the server, so that no scene saves them. Each call lists the same names.
    pub fn set_uniforms(&mut self, uniforms: Vec<(&'static str, Variant)>) {
        for (index, uniform) in uniforms.iter().enumerate() {
            for material in self.materials.iter().filter(|_| self.uniforms.get(index) != Some(uniform)) {
                RenderingServer::singleton().material_set_param(material.get_rid(), uniform.0, &uniform.1);
            }
        }
        self.uniforms = uniforms;
    }
}
