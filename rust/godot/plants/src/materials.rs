//! A plant's built-in materials.

use std::cell::Cell;

use godot::classes::image::Format;
use godot::classes::{Image, ImageTexture, Material, ShaderMaterial, StandardMaterial3D};
use godot::prelude::*;
use karst_scene::objects::{SharedSlot, shader_material};
use karst_terrain::plants::{BarkStyle, LeafStyle, Plant, TextureBytes};

use crate::wind::with_wind_included;

/// The properties that change a plant's materials, but not its shape.
#[derive(PartialEq)]
pub struct PlantLook {
    pub bark_material: Option<Gd<Material>>,
    pub leaf_material: Option<Gd<Material>>,
    pub bark_color: Color,
    pub leaf_color: Color,
    pub color_variation: f64,
    pub flexibility: f64,
}

/// A shader that is in no file cannot include one by a relative path, so `source` is pasted in place of the include.
pub fn material_with_include(
    slot: &'static SharedSlot,
    code: &str,
    name: &str,
    source: &str,
) -> Gd<ShaderMaterial> {
    shader_material(slot, &with_wind_included(&code.replace(&format!("#include \"{name}\""), source)))
}

/// A material whose shader includes `plants.gdshaderinc`.
pub fn plant_material(slot: &'static SharedSlot, code: &str) -> Gd<ShaderMaterial> {
    let shared = include_str!("../../../../addons/karst/shaders/plants.gdshaderinc");
    material_with_include(slot, code, "plants.gdshaderinc", shared)
}

pub fn image_of(texture: &TextureBytes) -> Option<Gd<Image>> {
    let bytes = PackedByteArray::from(texture.bytes.as_slice());
    Image::create_from_data(texture.width as i32, texture.height as i32, true, Format::RGBA8, &bytes)
}

/// All plants of a style share its texture. The slot does not keep that alive.
fn shared_texture(slot: &Cell<Option<InstanceId>>, draw: impl FnOnce() -> Option<TextureBytes>) -> Variant {
    let known = slot.get().and_then(|id| Gd::<ImageTexture>::try_from_instance_id(id).ok());
    let texture = known.or_else(|| ImageTexture::create_from_image(&image_of(&draw()?)?));
    slot.set(texture.as_ref().map(Gd::instance_id));
    texture.to_variant()
}

impl PlantLook {
    /// Returns the materials of the wood and of the leaves.
    pub fn materials(&self, plant: &Plant) -> [Gd<Material>; 2] {
        // Wood and leaves bend together, or not at all.
        let is_built_in = self.bark_material.is_none() && self.leaf_material.is_none();
        let bends = is_built_in && !plant.leaves.indices.is_empty();
        let bending = Vector2::new(plant.height(), if bends { self.flexibility as f32 } else { 0.0 });
        [
            self.bark_material.clone().unwrap_or_else(|| self.bark(plant.bark_style, bending)),
            self.leaf_material.clone().unwrap_or_else(|| self.foliage(plant.leaf_style, bending)),
        ]
    }

    fn bark(&self, style: BarkStyle, bending: Vector2) -> Gd<Material> {
        thread_local! {
            static SHADER: Cell<Option<InstanceId>> = const { Cell::new(None) };
            static TEXTURES: [Cell<Option<InstanceId>>; BarkStyle::ALL.len()] = Default::default();
        }
        if style == BarkStyle::Plain && bending.y == 0.0 {
            let mut material = StandardMaterial3D::new_gd();
            material.set_albedo(self.bark_color);
            material.set_specular(0.1);
            return material.upcast();
        }
        let mut material =
            plant_material(&SHADER, include_str!("../../../../addons/karst/shaders/bark.gdshader"));
        let pattern = TEXTURES.with(|slots| shared_texture(&slots[style as usize], || style.texture()));
        for (name, value) in [
            ("color", self.bark_color.to_variant()),
            ("has_pattern", (!pattern.is_nil()).to_variant()),
            ("pattern", pattern),
            ("is_stone", (style == BarkStyle::Stone).to_variant()),
            ("karst_bending", bending.to_variant()),
        ] {
            material.set_shader_parameter(name, &value);
        }
        material.upcast()
    }

    fn foliage(&self, style: LeafStyle, bending: Vector2) -> Gd<Material> {
        thread_local! {
            static SHADER: Cell<Option<InstanceId>> = const { Cell::new(None) };
            static TEXTURES: [Cell<Option<InstanceId>>; LeafStyle::ALL.len()] = Default::default();
        }
        let mut material =
            plant_material(&SHADER, include_str!("../../../../addons/karst/shaders/leaves.gdshader"));
        let pattern = TEXTURES.with(|slots| shared_texture(&slots[style as usize], || style.texture()));
        let stiffness = if style == LeafStyle::Needles { 0.4 } else { 1.0 };
        for (name, value) in [
            ("color", self.leaf_color.to_variant()),
            ("color_variation", self.color_variation.to_variant()),
            ("has_pattern", (!pattern.is_nil()).to_variant()),
            ("pattern", pattern),
            ("flutter", (self.flexibility * stiffness).to_variant()),
            ("karst_bending", bending.to_variant()),
        ] {
            material.set_shader_parameter(name, &value);
        }
        material.upcast()
    }
}
