//! A surface's textures, its look and its rule.

use karst_base::SettingError;

use super::BuiltInTexture;
use crate::fields::{Fields, Name, TextureSource, choices, settings};
use crate::masks::{self, Mask, MaskInput};

pub const MAX_SURFACES: usize = 32;
/// All textures repeat within this many metres, so the shader needs the origin only within that.
pub const TEXTURE_PERIOD: f64 = 8192.0;
/// The shader draws far ground 16 times as large, on a lattice whose rows alternate.
const TILES_MULTIPLE: f32 = 32.0;

choices!(NormalConvention: Auto, OpenGl, DirectX);
choices!(Detiling: ShiftAndTurn, Shift, None);

settings! {
    /// These are named as the properties of `KarstSurface` are.
    SurfaceSettings {
        resource_name: Name = Name::default();
        built_in: BuiltInTexture = BuiltInTexture::None;
        albedo_texture: TextureSource = TextureSource::default() => "TextureSource::is_unset";
        normal_texture: TextureSource = TextureSource::default() => "TextureSource::is_unset";
        roughness_texture: TextureSource = TextureSource::default() => "TextureSource::is_unset";
        height_texture: TextureSource = TextureSource::default() => "TextureSource::is_unset";
        occlusion_texture: TextureSource = TextureSource::default() => "TextureSource::is_unset";
        normal_convention: NormalConvention = NormalConvention::Auto;
        tile_size: f32 = 3.0, 0.05..=256.0;
        tint: [f32; 3] = [1.0; 3], 0.0..=16.0;
        dry_tint: [f32; 3] = [1.0; 3], 0.0..=16.0;
        normal_strength: f32 = 1.0, 0.0..=8.0;
        roughness: f32 = 1.0, 0.0..=2.0;
        detiling: Detiling = Detiling::ShiftAndTurn;
        masks: Vec<Mask> = Vec::new() => "Vec::is_empty";
        border_noise: f32 = 0.5, 0.0..=1.0;
        grass_density: f32 = 0.0, 0.0..=1.0;
    }
}

impl SurfaceSettings {
    pub fn check(&self) -> Result<(), SettingError> {
        self.check_ranges()?;
        masks::check(&self.masks)?;
        masks::refuse(&self.masks, MaskInput::Surface, "a surface")
    }

    /// Lists albedo, normal, roughness, height and occlusion, each with the name of its property.
    pub fn textures(&self) -> [(&'static str, &TextureSource); 5] {
        [
            ("albedo_texture", &self.albedo_texture),
            ("normal_texture", &self.normal_texture),
            ("roughness_texture", &self.roughness_texture),
            ("height_texture", &self.height_texture),
            ("occlusion_texture", &self.occlusion_texture),
        ]
    }

    /// The built-in textures that it is drawn with. A designer's albedo replaces all of them.
    pub fn built_in_in_use(&self) -> BuiltInTexture {
        if self.albedo_texture.is_unset() { self.built_in } else { BuiltInTexture::None }
    }

    /// How many tiles fit into [`TEXTURE_PERIOD`]. It is rounded, so that a shift of the origin moves no texture.
    pub fn tiles_in_period(&self) -> f32 {
        (TEXTURE_PERIOD as f32 / self.tile_size / TILES_MULTIPLE).round().max(1.0) * TILES_MULTIPLE
    }
}
