//! Reads a surface's textures from the engine, for a worker to pack.

use glam::USizeVec2;
use godot::classes::image::Format;
use godot::classes::{Image, NoiseTexture2D, Texture2D};
use godot::global::Error;
use godot::prelude::*;
use karst_scene::files::{addon_path, read_file};
use karst_terrain::cover::{BuiltInTexture, NormalConvention, SurfaceSettings};
use karst_terrain::textures::{PackedMaps, Pixels, TextureMaps};

const BUILT_IN_MAPS: [&str; 4] = ["albedo", "normal", "roughness", "height"];
const BUILT_IN_SIDE: usize = 1024;
const MAX_BUILT_IN_BYTES: u64 = 16 << 20;

/// All that decides a layer of the texture arrays. Surfaces with the same key share one.
#[derive(Clone, PartialEq)]
pub struct LayerKey {
    built_in: BuiltInTexture,
    textures: [Option<InstanceId>; 5],
    convention: NormalConvention,
}

#[derive(Default)]
enum Source {
    #[default]
    Missing,
    Pixels(Pixels),
    Jpeg(Vec<u8>),
}

/// The maps of one layer, as plain data.
pub struct LayerSources {
    maps: [Source; 5],
    convention: NormalConvention,
}

impl LayerKey {
    /// Returns `None` for a surface that has no textures.
    pub fn of(surface: &SurfaceSettings) -> Option<Self> {
        let textures = surface.textures().map(|(_, texture)| texture.id.map(InstanceId::from_i64));
        let key =
            Self { built_in: surface.built_in_in_use(), textures, convention: surface.normal_convention };
        (key.built_in != BuiltInTexture::None || textures.iter().any(Option::is_some)).then_some(key)
    }

    pub fn uses(&self, texture: InstanceId) -> bool {
        self.textures.contains(&Some(texture))
    }

    pub fn textures(&self) -> impl Iterator<Item = Gd<Texture2D>> {
        self.textures.iter().filter_map(|id| Gd::try_from_instance_id((*id)?).ok())
    }

    pub fn longest_side(&self) -> usize {
        let own =
            self.textures().map(|texture| texture.get_width().max(texture.get_height()).max(0) as usize);
        own.fold(if self.built_in == BuiltInTexture::None { 1 } else { BUILT_IN_SIDE }, usize::max)
    }

    /// Adds a warning for each map that cannot be read.
    pub fn read(&self, warnings: &mut Vec<String>) -> LayerSources {
        let maps = std::array::from_fn(|index| {
            let texture = self.textures[index].and_then(|id| Gd::<Texture2D>::try_from_instance_id(id).ok());
            let built_in = BUILT_IN_MAPS.get(index).filter(|_| self.built_in != BuiltInTexture::None);
            let source = match (texture, built_in) {
                (Some(texture), _) => read_texture(&texture, index == 0),
                (None, Some(map)) => read_built_in(self.built_in, map),
                (None, None) => Ok(Source::Missing),
            };
            source.unwrap_or_else(|warning| {
                warnings.push(warning);
                Source::Missing
            })
        });
        LayerSources { maps, convention: self.convention }
    }
}

fn read_built_in(set: BuiltInTexture, map: &str) -> Result<Source, String> {
    let path = addon_path(&format!("textures/{set:?}_{map}.jpg").to_lowercase());
    let bytes = read_file(&path, MAX_BUILT_IN_BYTES);
    bytes
        .map(|bytes| Source::Jpeg(bytes.to_vec()))
        .map_err(|failure| format!("A built-in texture is missing: {}.", failure.message))
}

fn read_texture(texture: &Gd<Texture2D>, is_color: bool) -> Result<Source, String> {
    let pixels = texture.get_image().and_then(|image| pixels_of(&image, is_color));
    // A noise texture gets its pixels later, and then says that it has changed.
    let is_coming =
        || texture.clone().try_cast::<NoiseTexture2D>().is_ok_and(|noise| noise.get_noise().is_some());
    pixels.map(Source::Pixels).or_else(|| is_coming().then_some(Source::Missing)).ok_or_else(|| {
        format!(
            "The pixels of the {} {} cannot be read, so its surface goes without.",
            texture.get_class(),
            texture.get_path()
        )
    })
}

fn pixels_of(source: &Gd<Image>, is_color: bool) -> Option<Pixels> {
    let mut image = Image::new_gd();
    image.copy_from(Some(source).filter(|source| !source.is_empty())?);
    image.clear_mipmaps();
    if image.is_compressed() && image.decompress() != Error::OK {
        return None;
    }
    let is_linear = (Format::RF.ord()..=Format::RGBE9995.ord()).contains(&image.get_format().ord());
    image.convert(Format::RGBA8);
    if is_linear && is_color {
        image.linear_to_srgb();
    }
    Pixels::new(
        USizeVec2::new(image.get_width() as usize, image.get_height() as usize),
        image.get_data().as_slice(),
    )
}

impl LayerSources {
    pub fn pack(self, side: usize) -> PackedMaps {
        let [albedo, normal, roughness, height, occlusion] = self.maps.map(|source| match source {
            Source::Missing => None,
            Source::Pixels(pixels) => Some(pixels),
            Source::Jpeg(bytes) => Pixels::from_jpeg(&bytes).ok(),
        });
        TextureMaps { albedo, normal, roughness, height, occlusion }.pack(side, self.convention)
    }
}
