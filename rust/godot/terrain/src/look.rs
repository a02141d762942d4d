//! The built-in material.

use std::cell::Cell;

use glam::USizeVec2;
use godot::classes::image::Format;
use godot::classes::{Image, ImageTexture, Material, Texture2D};
use godot::prelude::*;
use karst_terrain::layers::{Layer, LayerKind};
use karst_terrain::{Landscape, TerrainSettings};

use karst_scene::objects::shader_material;

/// Low hills get neither beaches nor snow.
const LEAST_AMPLITUDE: f32 = 20.0;

/// What the material needs to know of some land.
pub struct Look {
    height_range: Vector2,
    cell_size: f32,
    erosion: Option<Gd<Texture2D>>,
}

impl Look {
    pub fn new(settings: &TerrainSettings, land: &Landscape, shading: Option<Vec<u8>>) -> Self {
        let (field, world) = (&land.field, land.world());
        let (low, high) =
            world.map_or((field.bounds().0.y, field.bounds().1.y), |world| world.height_range());
        let is_real = settings.layers.iter().any(|layer| {
            layer.mixing.enabled
                && matches!(&layer.kind, LayerKind::Elevation(real) if real.map.data.is_some())
        });
        // Noise has the same range on every terrain of a patchwork. Real land begins at the default shore line.
        let reach = settings.amplitude.max(LEAST_AMPLITUDE);
        let rise = |layer: &Layer| {
            if let LayerKind::Island(island) = &layer.kind { island.rise.max(0.0) } else { 0.0 }
        };
        let top = reach + settings.layers.iter().filter(|layer| layer.mixing.enabled).map(rise).sum::<f32>();
        let height_range = if is_real {
            Vector2::new(low - 0.42 * (high - low), high)
        } else {
            Vector2::new(low.min(-reach), high.max(top))
        };
        Self {
            height_range,
            cell_size: settings.cell_size,
            erosion: shading.and_then(|bytes| texture(field.size(), bytes)),
        }
    }

    /// The chunks of endless land carry their erosion in their vertices.
    pub fn material(
        &self,
        is_for_endless: bool,
        is_arid: bool,
        shore_line: f64,
        snow_line: f64,
    ) -> Gd<Material> {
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
            ("erosion_map", self.erosion.clone().filter(|_| !is_for_endless).to_variant()),
            ("has_vertex_erosion", (is_for_endless && self.erosion.is_some()).to_variant()),
            ("is_arid", is_arid.to_variant()),
            ("shore_line", shore_line.to_variant()),
            ("snow_line", snow_line.to_variant()),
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
