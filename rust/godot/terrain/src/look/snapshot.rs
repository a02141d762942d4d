//! Materials that hold all that they need, for a mesh that leaves the terrain.

use std::sync::Mutex;

use godot::classes::{GDScript, Image, ImageTexture, Material, ShaderMaterial, Texture2DArray};
use godot::prelude::*;
use karst_base::{Progress, lock};
use karst_terrain::Landscape;
use karst_terrain::cover::PageLayout;

use super::pages::{compute_pages, page_images, page_uniforms, table_image};
use super::textures::{ArrayContents, TexturePlan};
use super::uniforms::Uniforms;

/// The quality at which surfaces are stored in a baked mesh. Without loss, the built-in ones would take 35 MB.
const BAKED_QUALITY: f32 = 0.92;

/// Makes all pages of the land's window, and puts them into arrays with `make_array`.
pub fn window_page_uniforms(
    land: &Landscape,
    mut make_array: impl FnMut(Vec<Gd<Image>>) -> Gd<Texture2DArray>,
) -> Uniforms {
    let layout = PageLayout::of_window(land);
    let pages = compute_pages(land, &layout, &layout.wanted(&[], 1.0), &Progress::default())
        .expect("nothing can cancel it");
    let table =
        ImageTexture::create_from_image(&table_image(&layout, pages.iter().map(|(tile, _)| *tile).zip(0..)));
    let images: Vec<_> = pages.iter().map(|(_, page)| page_images(page)).collect();
    let [controls, details] =
        [0, 1].map(|index| make_array(images.iter().map(|both| both[index].clone()).collect()));
    page_uniforms(
        &layout,
        land.cell_size(),
        land.centre(),
        [table.to_variant(), controls.to_variant(), details.to_variant()],
    )
}

/// What the surfaces' arrays hold, and a WebP file for each layer of both.
type EncodedSurfaces = (ArrayContents, [Vec<Vec<u8>>; 2]);

/// Encoding takes seconds, so a script that bakes many terrains with the built-in textures does it once.
pub fn encoded_surfaces(plan: TexturePlan) -> EncodedSurfaces {
    static BUILT_IN: Mutex<Option<(TexturePlan, EncodedSurfaces)>> = Mutex::new(None);
    if let Some((_, known)) = lock(&BUILT_IN).as_ref().filter(|(own, _)| *own == plan) {
        return known.clone();
    }
    let (contents, images) = plan.clone().pack_all();
    let encoded = (contents, images.map(|layers| layers.into_iter().map(webp_of).collect()));
    if plan.is_built_in() {
        *lock(&BUILT_IN) = Some((plan, encoded.clone()));
    }
    encoded
}

fn webp_of(mut image: Gd<Image>) -> Vec<u8> {
    image.clear_mipmaps();
    // WebP drops the colour of pixels whose alpha is 0.
    let mut bytes = image.get_data();
    bytes.as_mut_slice().iter_mut().skip(3).step_by(4).for_each(|alpha| *alpha = (*alpha).max(1));
    let (width, height, format) = (image.get_width(), image.get_height(), image.get_format());
    image.set_data(width, height, false, format, &bytes);
    image.save_webp_to_buffer_ex().lossy(true).quality(BAKED_QUALITY).done().to_vec()
}

/// Texture arrays that can be saved. The engine's own read their layers back from the graphics card, which a headless
/// run does not have, and store them unpacked.
pub struct StoredArrays {
    script: Gd<GDScript>,
    arrays: Vec<Gd<Texture2DArray>>,
}

impl StoredArrays {
    pub fn new() -> Self {
        let mut script = GDScript::new_gd();
        script.set_source_code(include_str!("../../../../../addons/karst/shaders/stored_layers.gd"));
        script.reload();
        Self { script, arrays: Vec::new() }
    }

    /// Each layer is an image, or the bytes of a WebP file.
    pub fn add(&mut self, layers: impl IntoIterator<Item = impl ToGodot>) -> Gd<Texture2DArray> {
        let mut array = Texture2DArray::new_gd();
        array.set_script(&self.script);
        array.set("is_waiting", &true.to_variant());
        array.set(
            "stored",
            &layers.into_iter().map(|layer| layer.to_variant()).collect::<VarArray>().to_variant(),
        );
        self.arrays.push(array.clone());
        array
    }

    /// Fills the arrays once they have been saved, since the saved resources stay in the engine's cache.
    pub fn unpack(self) {
        self.arrays.into_iter().for_each(|mut array| _ = array.call("unpack", &[]));
    }
}

pub fn with_uniforms(mut material: Gd<ShaderMaterial>, uniforms: Uniforms) -> Gd<Material> {
    uniforms.into_iter().for_each(|(name, value)| material.set_shader_parameter(name, &value));
    material.upcast()
}
