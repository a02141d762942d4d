//! The values that a terrain gives its material.

use glam::{DVec2, USizeVec2, Vec3};
use godot::classes::image::Format;
use godot::classes::{Image, ImageTexture};
use godot::prelude::*;
use karst_terrain::Landscape;
use karst_terrain::cover::{CoverSettings, MAX_SURFACES, Palette, SurfaceSettings, TEXTURE_PERIOD};
use karst_terrain::fields::{Field, Fields};
use karst_terrain::shading::has_vertex_erosion;
use karst_terrain::textures::to_linear;

use super::textures::ArrayContents;

pub type Uniforms = Vec<(&'static str, Variant)>;

/// `terrain.gdshader` declares this range.
pub const DECLARED_HEIGHT_RANGE: [f32; 2] = [-24.0, 24.0];

/// Lists the uniforms that are also settings. A designer may set these on the material instead.
pub fn setting_uniforms(settings: &CoverSettings, height_range: [f32; 2]) -> Uniforms {
    let mut uniforms = vec![
        ("height_range", Vector2::from_array(height_range).to_variant()),
        ("is_arid", (settings.lines.palette == Palette::Arid).to_variant()),
    ];
    for (name, field) in settings.look.clone().fields().into_iter().chain(settings.lines.clone().fields()) {
        match field {
            Field::Float(value) => uniforms.push((name, karst_scene::convert::shortest(*value).to_variant())),
            Field::Color(&mut [red, green, blue]) => {
                uniforms.push((name, Color::from_rgb(red, green, blue).to_variant()))
            }
            _ => {}
        }
    }
    uniforms
}

/// Undoes [`setting_uniforms`] for those that a designer has set. Values that the settings refuse are left out.
pub fn with_overrides(settings: &CoverSettings, overrides: &Uniforms) -> CoverSettings {
    let mut settings = settings.clone();
    for (name, value) in overrides {
        let mut look = settings.look.clone();
        let mut lines = settings.lines.clone();
        match (*name, look.fields().into_iter().chain(lines.fields()).find(|(own, _)| own == name)) {
            ("height_range", _) => {
                settings.height_range = value
                    .try_to::<Vector2>()
                    .ok()
                    .filter(|range| range.is_finite())
                    .map(|range| range.to_array());
            }
            ("is_arid", _) => {
                lines.palette = if value.booleanize() { Palette::Arid } else { Palette::Temperate }
            }
            (_, Some((_, Field::Float(field)))) => {
                *field = value.try_to_relaxed::<f64>().map_or(*field, |value| value as f32)
            }
            (_, Some((_, Field::Color(field)))) => *field = rgb_of(value).unwrap_or(*field),
            _ => {}
        }
        if look.check_ranges().and(lines.check_ranges()).is_ok() {
            settings.look = look;
            settings.lines = lines;
        }
    }
    settings
}

/// A colour's uniform also takes a vector.
pub fn rgb_of(value: &Variant) -> Option<[f32; 3]> {
    let color = value.try_to::<Color>().map(|color| [color.r, color.g, color.b]);
    color.or_else(|_| value.try_to::<Vector3>().map(|vector| vector.to_array())).ok()
}

/// Lists what a designer's shader can use to shade the land in its own way.
pub fn land_uniforms(land: &Landscape, erosion_map: Option<&Gd<ImageTexture>>, is_chunked: bool) -> Uniforms {
    let is_in_vertices = is_chunked && has_vertex_erosion(land);
    vec![
        ("cell_size", land.cell_size().to_variant()),
        ("erosion_map", erosion_map.filter(|_| !is_in_vertices).cloned().to_variant()),
        ("has_vertex_erosion", is_in_vertices.to_variant()),
    ]
}

pub fn erosion_map(size: USizeVec2, bytes: Vec<u8>) -> Option<Gd<ImageTexture>> {
    // Graphics cards take no wider texture.
    let fits = size.max_element() <= 16_384;
    let mut image = fits.then(|| {
        Image::create_from_data(size.x as i32, size.y as i32, false, Format::RG8, &bytes.into())
    })??;
    image.generate_mipmaps();
    ImageTexture::create_from_image(&image)
}

/// Returns a surface's mean albedo in linear light, where it is lush and where it is dry.
pub fn mean_colors(surface: &SurfaceSettings, contents: &ArrayContents) -> [Vec3; 2] {
    let unpacked = || to_linear(surface.built_in_in_use().mean_color());
    let lush = contents.layer_of(surface).map_or_else(unpacked, |(_, mean)| mean) * to_linear(surface.tint);
    [lush, lush * to_linear(surface.dry_tint)]
}

/// `centre` is the cell from which the mesh's positions are counted.
pub fn surface_uniforms(
    land: &Landscape,
    centre: DVec2,
    surfaces: &[SurfaceSettings],
    contents: &ArrayContents,
    [albedos, normals]: [Variant; 2],
) -> Uniforms {
    let mut tables = [[Vector4::ZERO; MAX_SURFACES]; 3];
    for (index, surface) in surfaces.iter().enumerate() {
        let (layer, mean) =
            contents.layer_of(surface).map_or((-1.0, Vec3::ONE), |(layer, mean)| (layer as f32, mean));
        // A surface without a layer is drawn in its mean colour, and any other multiplies its texture.
        let [lush, dry] = mean_colors(surface, contents).map(|color| color / mean.max(Vec3::splat(1e-6)));
        tables[0][index] = Vector4::new(lush.x, lush.y, lush.z, surface.roughness);
        tables[1][index] = Vector4::new(dry.x, dry.y, dry.z, surface.normal_strength);
        tables[2][index] =
            Vector4::new(layer, surface.tiles_in_period(), surface.detiling as i32 as f32, 0.0);
    }
    let [lush, dry, mapping] = tables.map(|table| PackedVector4Array::from(table.as_slice()).to_variant());
    let metres = (centre + land.origin().as_dvec2()) * f64::from(land.cell_size());
    let origin = (metres - (metres / TEXTURE_PERIOD).round() * TEXTURE_PERIOD).as_vec2();
    let [walls, floors] = land.cover().cave_surfaces().map(|index| index as i32);
    vec![
        ("karst_albedos", albedos),
        ("karst_normals", normals),
        ("karst_lush_tints", lush),
        ("karst_dry_tints", dry),
        ("karst_mappings", mapping),
        ("karst_texture_origin", Vector2::new(origin.x, origin.y).to_variant()),
        ("karst_cave_surfaces", Vector2i::new(walls, floors).to_variant()),
    ]
}
