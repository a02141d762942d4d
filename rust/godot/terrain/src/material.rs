//! The built-in material.

use std::cell::Cell;

use glam::USizeVec2;
use godot::classes::image::Format;
use godot::classes::{Image, ImageTexture, Material, Texture2D};
use godot::prelude::*;
use karst_scene::objects::shader_material;
use karst_terrain::shading::{has_vertex_erosion, palette_range};
use karst_terrain::{Landscape, TerrainSettings};

/// The node's properties that choose the look.
pub struct MaterialSettings {
    pub custom: Option<Gd<Material>>,
    pub is_arid: bool,
    pub shore_line: f64,
    pub snow_line: f64,
}

/// What the built-in material needs to know of the current land.
#[derive(Clone)]
pub struct TerrainMaterial {
    height_range: Vector2,
    cell_size: f32,
    erosion_map: Option<Gd<Texture2D>>,
    chunks_carry_erosion: bool,
}

impl TerrainMaterial {
    pub fn new(settings: &TerrainSettings, land: &Landscape, erosion_texels: Option<Vec<u8>>) -> Self {
        let erosion_map = erosion_texels.and_then(|bytes| texture(land.size(), bytes));
        Self {
            height_range: Vector2::from_tuple(palette_range(settings, land)),
            cell_size: land.cell_size(),
            chunks_carry_erosion: has_vertex_erosion(land),
            erosion_map,
        }
    }

    pub fn for_whole_mesh(&self, settings: &MaterialSettings) -> Gd<Material> {
        self.material(settings, false)
    }

    pub fn for_chunks(&self, settings: &MaterialSettings) -> Gd<Material> {
        self.material(settings, self.chunks_carry_erosion)
    }

    fn material(&self, settings: &MaterialSettings, has_vertex_erosion: bool) -> Gd<Material> {
        if let Some(custom) = &settings.custom {
            return custom.clone();
        }
        thread_local!(static SHADER: Cell<Option<InstanceId>> = const { Cell::new(None) });
        // A shader that is in no file cannot include one by a relative path.
        let code = include_str!("../../../../addons/karst/shaders/terrain.gdshader").replace(
            "#include \"chunks.gdshaderinc\"",
            include_str!("../../../../addons/karst/shaders/chunks.gdshaderinc"),
        );
        let mut material = shader_material(&SHADER, &code);
        for (name, value) in [
            ("height_range", self.height_range.to_variant()),
            ("cell_size", self.cell_size.to_variant()),
            ("erosion_map", self.erosion_map.clone().filter(|_| !has_vertex_erosion).to_variant()),
            ("has_vertex_erosion", has_vertex_erosion.to_variant()),
            ("is_arid", settings.is_arid.to_variant()),
            ("shore_line", settings.shore_line.to_variant()),
            ("snow_line", settings.snow_line.to_variant()),
        ] {
            material.set_shader_parameter(name, &value);
        }
        material.upcast()
    }
}

fn texture(size: USizeVec2, bytes: Vec<u8>) -> Option<Gd<Texture2D>> {
    // Graphics cards take no wider texture.
    let fits = size.max_element() <= 16_384;
    let mut image = fits.then(|| {
        Image::create_from_data(size.x as i32, size.y as i32, false, Format::RG8, &bytes.into())
    })??;
    image.generate_mipmaps();
    ImageTexture::create_from_image(&image).map(Gd::upcast)
}
