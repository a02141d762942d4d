//! Packs a surface's separate maps into the two layers that the shader reads.

mod pixels;

use glam::Vec3;

pub use self::pixels::Pixels;
use crate::cover::NormalConvention;

/// A surface without a map of its roughness has this one.
const DEFAULT_ROUGHNESS: u8 = 235;
/// Normals that are made from a height map take its range to be this share of the tile's width.
const ASSUMED_RELIEF: f32 = 0.02;

/// Any of them may be missing, and each may have any size. Those that are grey are read from the red channel.
#[derive(Clone, Default)]
pub struct TextureMaps {
    pub albedo: Option<Pixels>,
    pub normal: Option<Pixels>,
    pub roughness: Option<Pixels>,
    pub height: Option<Pixels>,
    pub occlusion: Option<Pixels>,
}

/// Both layers are RGBA, with all their mipmaps.
pub struct PackedMaps {
    /// The albedo in sRGB, and the height.
    pub albedo_height: Vec<u8>,
    /// X and Y of the normal as OpenGL has them, the roughness and the occlusion.
    pub normal_roughness: Vec<u8>,
    /// This is in linear light.
    pub mean_albedo: Vec3,
}

impl PackedMaps {
    /// White and flat.
    pub fn plain(side: usize) -> Self {
        TextureMaps::default().pack(side, NormalConvention::OpenGl)
    }
}

pub fn to_linear(srgb: [f32; 3]) -> Vec3 {
    srgb.map(|part| if part < 0.04045 { part / 12.92 } else { ((part + 0.055) / 1.055).powf(2.4) }).into()
}

pub fn to_srgb(linear: Vec3) -> [f32; 3] {
    linear
        .to_array()
        .map(|part| if part < 0.003_130_8 { part * 12.92 } else { 1.055 * part.powf(1.0 / 2.4) - 0.055 })
}

/// Tells the two conventions apart by the map alone. The slopes of any real surface have no curl, and flipping green
/// gives them some. A map that fits both, such as one of straight grooves, is taken as OpenGL.
pub fn is_direct_x(normal: &Pixels) -> bool {
    let mut agreement = 0;
    let mut total = 0;
    for (x, y) in (0..normal.size().y).flat_map(|y| (0..normal.size().x).step_by(3).map(move |x| (x, y))) {
        let [a, b, c, d] =
            [(x, y), (x + 1, y), (x, y + 1), (x + 1, y + 1)].map(|(x, y)| normal.at(x, y).map(i64::from));
        let product = (c[0] + d[0] - a[0] - b[0]) * (b[1] + d[1] - a[1] - c[1]);
        agreement += product;
        total += product.abs();
    }
    agreement * 10 > total
}

/// Whether a map has occlusion, roughness and metalness in red, green and blue, as ARM and ORM maps do.
fn is_three_maps(map: &Pixels) -> bool {
    let differing = map.values.iter().filter(|pixel| pixel[0].abs_diff(pixel[1]) > 8).count();
    // A map that has only a red channel has no green.
    differing > map.values.len() / 8 && map.values.iter().any(|pixel| pixel[1] > 0)
}

/// Stretches heights to the whole range, since scanned ones often use little of it.
fn stretched(heights: Vec<u8>) -> Vec<u8> {
    let low = heights.iter().copied().min().unwrap_or(0);
    let span = u32::from(heights.iter().copied().max().unwrap_or(0) - low);
    let stretch = |height: u8| (u32::from(height - low) * 255).checked_div(span).unwrap_or(128) as u8;
    let table: Vec<u8> = (0..=255_u8).map(|height| stretch(height.max(low))).collect();
    heights.into_iter().map(|height| table[usize::from(height)]).collect()
}

fn normals_of(heights: &[u8], side: usize) -> Pixels {
    let at = |x: usize, y: usize| f32::from(heights[y % side * side + x % side]);
    let scale = ASSUMED_RELIEF * side as f32 / (2.0 * 255.0);
    Pixels::square(side, |index| {
        let (x, y) = (index % side + side, index / side + side);
        let normal =
            Vec3::new((at(x - 1, y) - at(x + 1, y)) * scale, (at(x, y + 1) - at(x, y - 1)) * scale, 1.0);
        let [red, green, blue] = (normal.normalize() * 127.5 + 128.0).to_array().map(|part| part as u8);
        [red, green, blue, 255]
    })
}

impl TextureMaps {
    /// `side` must be a power of two.
    pub fn pack(self, side: usize, convention: NormalConvention) -> PackedMaps {
        let flips_green = match convention {
            NormalConvention::Auto => self.normal.as_ref().is_some_and(is_direct_x),
            chosen => chosen == NormalConvention::DirectX,
        };
        let flip = if flips_green && self.normal.is_some() { 255 } else { 0 };
        let roughness_channel = usize::from(self.roughness.as_ref().is_some_and(is_three_maps));
        let grey = |map: Option<Pixels>, channel: usize| -> Option<Vec<u8>> {
            Some(map?.squared(side, false).values.iter().map(|pixel| pixel[channel]).collect())
        };
        let albedo =
            self.albedo.map_or_else(|| Pixels::square(side, |_| [255; 4]), |map| map.squared(side, true));
        let own_heights = grey(self.height, 0).map(stretched);
        let normal = self.normal.map(|map| map.squared(side, false));
        let normal = normal.or_else(|| own_heights.as_ref().map(|heights| normals_of(heights, side)));
        // What is bright in a photograph of the ground is mostly what sticks out.
        let heights =
            own_heights.unwrap_or_else(|| stretched(albedo.values.iter().map(|pixel| pixel[1]).collect()));
        let roughness = grey(self.roughness, roughness_channel);
        let occlusion = grey(self.occlusion, 0);

        let first = Pixels::square(side, |index| {
            let [red, green, blue, _] = albedo.values[index];
            [red, green, blue, heights[index]]
        });
        let second = Pixels::square(side, |index| {
            let [x, y, ..] = normal.as_ref().map_or([128; 4], |normal| normal.values[index]);
            let or = |map: &Option<Vec<u8>>, default| map.as_ref().map_or(default, |map| map[index]);
            [x, y ^ flip, or(&roughness, DEFAULT_ROUGHNESS), or(&occlusion, 255)]
        });
        let albedo_height = first.with_mipmaps(true);
        let mean = &albedo_height[albedo_height.len() - 4..];
        PackedMaps {
            mean_albedo: to_linear([0, 1, 2].map(|channel| f32::from(mean[channel]) / 255.0)),
            albedo_height,
            normal_roughness: second.with_mipmaps(false),
        }
    }
}
