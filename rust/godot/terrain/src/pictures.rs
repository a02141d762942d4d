//! Textures and images as rasters.

use std::sync::{Arc, Mutex};

use glam::USizeVec2;
use godot::classes::image::Format;
use godot::classes::{Image, NoiseTexture2D, Texture2D};
use godot::prelude::*;
use karst_base::{SettingError, lock};
use karst_terrain::Raster;
use rustc_hash::FxHashMap;

/// Each owner has a method of this name that calls [`Pictures::invalidate`].
const CHANGED_METHOD: &str = "_invalidate_pictures";

struct CachedPicture {
    raster: Arc<Raster>,
    is_current: bool,
}

/// An unchanged picture stays the same raster, so that the layers that use it are not computed again.
#[derive(Default)]
pub struct Pictures(Mutex<FxHashMap<InstanceId, CachedPicture>>);

impl Pictures {
    /// Has each picture read again when it is next needed.
    pub fn invalidate(&self) {
        let mut cached = lock(&self.0);
        cached.retain(|id, _| id.lookup_validity());
        cached.values_mut().for_each(|picture| picture.is_current = false);
    }

    pub fn raster(
        &self,
        name: &str,
        picture: &Gd<Resource>,
        owner: &Gd<Node3D>,
    ) -> Result<Arc<Raster>, SettingError> {
        let id = picture.instance_id();
        if let Some(cached) = lock(&self.0).get(&id).filter(|cached| cached.is_current) {
            return Ok(Arc::clone(&cached.raster));
        }
        let on_change = Callable::from_object_method(owner, CHANGED_METHOD);
        if !picture.is_connected("changed", &on_change) {
            picture.clone().connect("changed", &on_change);
        }
        let fresh = red_channel(picture).ok_or_else(|| {
            SettingError(format!("{name} has no pixels; it must be an Image, or a Texture2D that has some"))
        })?;
        let same = lock(&self.0).remove(&id).map(|cached| cached.raster).filter(|cached| **cached == fresh);
        let raster = same.unwrap_or_else(|| Arc::new(fresh));
        lock(&self.0).insert(id, CachedPicture { raster: Arc::clone(&raster), is_current: true });
        Ok(raster)
    }
}

/// The texture itself gets its pixels only in a later frame, which is too late for a terrain that is getting ready.
fn noise_pixels(texture: &Gd<NoiseTexture2D>) -> Option<Raster> {
    let noise = texture.get_noise()?;
    let width = texture.get_width();
    let height = texture.get_height();
    let invert = texture.get_invert();
    let in_3d = texture.is_in_3d_space();
    let normalize = texture.is_normalized();
    let image = if texture.clone().get_seamless() {
        let skirt = texture.clone().get_seamless_blend_skirt();
        noise
            .get_seamless_image_ex(width, height)
            .invert(invert)
            .in_3d_space(in_3d)
            .normalize(normalize)
            .skirt(skirt)
            .done()
    } else {
        noise.get_image_ex(width, height).invert(invert).in_3d_space(in_3d).normalize(normalize).done()
    };
    let mut grey = red_channel(&image?.upcast())?;
    if let Some(mut ramp) = texture.get_color_ramp() {
        grey.values.iter_mut().for_each(|value| *value = ramp.sample(*value).r.clamp(0.0, 1.0));
    }
    Some(grey)
}

fn red_channel(picture: &Gd<Resource>) -> Option<Raster> {
    if let Ok(texture) = picture.clone().try_cast::<NoiseTexture2D>() {
        return noise_pixels(&texture);
    }
    let source = match picture.clone().try_cast::<Texture2D>() {
        Ok(texture) => texture.get_image()?,
        Err(other) => other.try_cast::<Image>().ok()?,
    };
    let mut image = Image::new_gd();
    image.copy_from(Some(&source).filter(|source| !source.is_empty())?);
    if image.is_compressed() && image.decompress() != godot::global::Error::OK {
        return None;
    }
    image.clear_mipmaps();
    image.convert(Format::RF);
    let samples = image.get_data();
    // `max` also turns NaN into zero.
    let values = samples
        .as_slice()
        .as_chunks()
        .0
        .iter()
        .map(|&bytes| f32::from_ne_bytes(bytes).max(0.0))
        .map(|value| value.min(1.0));
    Some(Raster::new(
        USizeVec2::new(image.get_width() as usize, image.get_height() as usize),
        values.collect(),
    ))
}
