//! Reads a model's meshes and materials into plain data, from which its pictures are drawn.

use glam::{Affine3A, Vec2, Vec3, Vec3Swizzles, Vec4};
use godot::classes::base_material_3d::{CullMode, Feature, Flags, TextureParam, Transparency};
use godot::classes::image::{Format, Interpolation};
use godot::classes::mesh::{ArrayType, PrimitiveType};
use godot::classes::{ArrayMesh, BaseMaterial3D, Material, Mesh, RenderingServer, ShaderMaterial, Texture2D};
use godot::obj::IndexEnum;
use godot::prelude::*;
use karst_scene::convert::ToGlam;
use karst_terrain::impostors::{ModelSurface, ModelVertex, Sides};
use karst_terrain::plants::{Picture, linear_of_srgb};

const MAX_PICTURE_SIDE: u32 = 256;
/// A shader's albedo is the first uniform of the right type with one of these in its name, in this order.
const ALBEDO_NAMES: [&str; 5] = ["albedo", "diffuse", "base_color", "color", "tint"];

/// How a material takes the light. An impostor has one of these for its whole model.
#[derive(Clone, Copy, Default)]
pub struct Shading {
    pub backlight: f32,
    pub specular: f32,
    pub color_variation: f32,
    pub is_built_in: bool,
}

pub struct Paint {
    color: Vec4,
    texture: Option<Gd<Texture2D>>,
    uv_scale: Vec2,
    uv_offset: Vec2,
    /// If vertex colours count, this says whether they are in sRGB.
    vertex_colors: Option<bool>,
    alpha_cut: f32,
    sides: Sides,
    pub shading: Shading,
}

fn linear(color: Color) -> Vec4 {
    Vec3::new(color.r, color.g, color.b).map(linear_of_srgb).extend(color.a)
}

/// Lists the name and the value of each uniform.
pub fn uniforms_of(material: &Gd<ShaderMaterial>) -> Vec<(String, Variant)> {
    let Some(shader) = material.get_shader() else { return Vec::new() };
    let uniforms = shader.get_shader_uniform_list();
    let names =
        uniforms.iter_shared().filter_map(|uniform| uniform.try_to::<VarDictionary>().ok()?.get("name"));
    let with_value = |name: String| {
        let set = Some(material.get_shader_parameter(&name)).filter(|value| !value.is_nil());
        let default = || RenderingServer::singleton().shader_get_parameter_default(shader.get_rid(), &name);
        let value = set.unwrap_or_else(default);
        (name, value)
    };
    names.map(|name| name.to_string()).map(with_value).collect()
}

impl Paint {
    /// This is how the engine draws a mesh that has no material.
    const BLANK: Self = Self {
        color: Vec4::new(0.6, 0.6, 0.6, 1.0),
        texture: None,
        uv_scale: Vec2::ONE,
        uv_offset: Vec2::ZERO,
        vertex_colors: None,
        alpha_cut: 0.0,
        sides: Sides::Front,
        shading: Shading { backlight: 0.0, specular: 0.5, color_variation: 0.0, is_built_in: false },
    };

    pub fn of(material: Option<Gd<Material>>) -> Self {
        match material.map(Gd::try_cast::<BaseMaterial3D>) {
            Some(Ok(standard)) => Self::of_standard(&standard),
            Some(Err(other)) => other.try_cast().map_or(Self::BLANK, |shaded| Self::of_shader(&shaded)),
            None => Self::BLANK,
        }
    }

    fn of_standard(material: &Gd<BaseMaterial3D>) -> Self {
        let has_backlight = material.get_feature(Feature::BACKLIGHT);
        Self {
            color: linear(material.get_albedo()),
            texture: material.get_texture(TextureParam::ALBEDO),
            uv_scale: material.get_uv1_scale().glam().xy(),
            uv_offset: material.get_uv1_offset().glam().xy(),
            vertex_colors: material
                .get_flag(Flags::ALBEDO_FROM_VERTEX_COLOR)
                .then(|| material.get_flag(Flags::SRGB_VERTEX_COLOR)),
            alpha_cut: match material.get_transparency() {
                Transparency::DISABLED => 0.0,
                Transparency::ALPHA_SCISSOR => material.get_alpha_scissor_threshold(),
                _ => 0.5,
            },
            sides: match material.get_cull_mode() {
                CullMode::BACK => Sides::Front,
                CullMode::FRONT => Sides::Back,
                _ => Sides::Both,
            },
            shading: Shading {
                backlight: if has_backlight { linear(material.get_backlight()).y } else { 0.0 },
                specular: material.get_specular(),
                ..Shading::default()
            },
        }
    }

    fn of_shader(material: &Gd<ShaderMaterial>) -> Self {
        let uniforms = uniforms_of(material);
        let named = |wanted: &str| uniforms.iter().find(|(name, _)| name == wanted).map(|(_, value)| value);
        let albedos = || {
            let with = |part| uniforms.iter().filter(move |(name, _)| name.to_lowercase().contains(part));
            ALBEDO_NAMES.into_iter().flat_map(with).map(|(_, value)| value)
        };
        let color = albedos().find_map(color_of).map_or(Vec4::ONE, linear);
        let all = uniforms.iter().map(|(_, value)| value);
        let texture = albedos().chain(all).find_map(|value| value.try_to::<Gd<Texture2D>>().ok());
        if named("karst_bending").is_some() && named("has_pattern").is_some() {
            let variation = named("color_variation").and_then(|value| value.try_to_relaxed::<f32>().ok());
            let is_foliage = variation.is_some();
            // These factors and the backlight are those of `leaves.gdshader` and `bark.gdshader`.
            let gain = if texture.is_some() { 2.5 } else { 1.25 };
            return Self {
                color: (color * gain).with_w(1.0),
                texture,
                uv_scale: if is_foliage { Vec2::ONE } else { Vec2::new(2.0, 0.9) },
                vertex_colors: Some(false),
                alpha_cut: if is_foliage { 0.5 } else { 0.0 },
                sides: if is_foliage { Sides::BothAlike } else { Sides::Front },
                shading: Shading {
                    backlight: if is_foliage { 0.25 } else { 0.0 },
                    specular: 0.0,
                    color_variation: variation.unwrap_or(0.0),
                    is_built_in: true,
                },
                ..Self::BLANK
            };
        }
        let code = material.get_shader().map(|shader| shader.get_code().to_string()).unwrap_or_default();
        let alpha_cut = if code.contains("ALPHA") || code.contains("discard") { 0.5 } else { 0.0 };
        let sides = if code.contains("cull_disabled") { Sides::Both } else { Sides::Front };
        Self { color, texture, alpha_cut, sides, ..Self::BLANK }
    }

    fn picture(&self) -> Option<Picture> {
        // The image may be the texture's own.
        let mut image =
            self.texture.as_ref()?.get_image().filter(|image| !image.is_empty())?.duplicate_resource();
        if image.is_compressed() && image.decompress() != godot::global::Error::OK {
            return None;
        }
        let side = |texels: i32| (texels as u32).next_power_of_two().min(MAX_PICTURE_SIDE) as usize;
        let width = side(image.get_width());
        let height = side(image.get_height());
        image.clear_mipmaps();
        // Picking texels keeps the share that an alpha cut leaves, which averaging would not.
        image.resize_ex(width as i32, height as i32).interpolation(Interpolation::NEAREST).done();
        image.convert(Format::RGBA8);
        Some(Picture::from_bytes(width, height, image.get_data().as_slice(), !self.shading.is_built_in))
    }

    /// Returns `None` unless the surface is a list of triangles.
    pub fn surface(&self, mesh: &Gd<Mesh>, index: i32, transform: Affine3A) -> Option<ModelSurface> {
        let kind = mesh.clone().try_cast::<ArrayMesh>().map(|mesh| mesh.surface_get_primitive_type(index));
        if kind.is_ok_and(|kind| kind != PrimitiveType::TRIANGLES) {
            return None;
        }
        let arrays = mesh.surface_get_arrays(index);
        let array = |kind: ArrayType| arrays.get(kind.to_index()).unwrap_or_default();
        let positions: PackedVector3Array = array(ArrayType::VERTEX).try_to().ok()?;
        let normals: PackedVector3Array = array(ArrayType::NORMAL).try_to().unwrap_or_default();
        let uvs: PackedVector2Array = array(ArrayType::TEX_UV).try_to().unwrap_or_default();
        let colors: PackedColorArray = array(ArrayType::COLOR).try_to().unwrap_or_default();
        let (normals, uvs, colors) = (normals.as_slice(), uvs.as_slice(), colors.as_slice());
        let to_normal = transform.matrix3.inverse().transpose();
        let vertex = |(index, position): (usize, &Vector3)| ModelVertex {
            position: transform.transform_point3(position.glam()),
            normal: to_normal * normals.get(index).map_or(Vec3::Y, |normal| normal.glam()),
            uv: uvs.get(index).map_or(Vec2::ZERO, |uv| uv.glam()) * self.uv_scale + self.uv_offset,
            color: self.color
                * match (self.vertex_colors, colors.get(index)) {
                    (Some(true), Some(&color)) => linear(color),
                    (Some(false), Some(color)) => Vec4::new(color.r, color.g, color.b, color.a),
                    _ => Vec4::ONE,
                },
        };
        let mut indices: Vec<u32> = match array(ArrayType::INDEX).try_to::<PackedInt32Array>() {
            Ok(indices) if !indices.is_empty() => bytemuck::cast_slice(indices.as_slice()).to_vec(),
            _ => (0..positions.len() as u32).collect(),
        };
        if transform.matrix3.determinant() < 0.0 {
            indices.reverse();
        }
        Some(ModelSurface {
            vertices: positions.as_slice().iter().enumerate().map(vertex).collect(),
            indices,
            picture: self.picture(),
            alpha_cut: self.alpha_cut,
            sides: self.sides,
        })
    }
}

fn color_of(value: &Variant) -> Option<Color> {
    let of_vector = |vector: Vector3| Color::from_rgb(vector.x, vector.y, vector.z);
    value.try_to().ok().or_else(|| value.try_to().ok().map(of_vector))
}
