//! Pictures in linear light, and their mipmaps.

use glam::{Vec2, Vec3, Vec4};

/// Its sides are powers of two, and its rows go from the top down.
#[derive(Clone, Debug)]
pub struct Picture {
    pub width: usize,
    pub height: usize,
    pub texels: Vec<Vec4>,
}

impl Picture {
    pub fn from_fn(width: usize, height: usize, texel: impl Fn(usize, usize) -> Vec4) -> Self {
        let texels = (0..width * height).map(|index| texel(index % width, index / width)).collect();
        Self { width, height, texels }
    }

    /// Reads RGBA bytes.
    pub fn from_bytes(width: usize, height: usize, bytes: &[u8], is_srgb: bool) -> Self {
        let table: [f32; 256] = std::array::from_fn(|byte| byte as f32 / 255.0);
        let colors = if is_srgb { table.map(linear_of_srgb) } else { table };
        Self::from_fn(width, height, |x, y| {
            let byte = |channel: usize| usize::from(bytes[4 * (y * width + x) + channel]);
            Vec4::new(colors[byte(0)], colors[byte(1)], colors[byte(2)], table[byte(3)])
        })
    }

    pub fn at(&self, x: usize, y: usize) -> Vec4 {
        self.texels[y * self.width + x]
    }

    /// Returns the nearest texel of the repeating picture.
    pub fn sample(&self, uv: Vec2) -> Vec4 {
        let index = |share: f32, side: usize| ((share + 1024.0) * side as f32) as usize & (side - 1);
        self.at(index(uv.x, self.width), index(uv.y, self.height))
    }

    fn four_under(&self, x: usize, y: usize) -> [Vec4; 4] {
        [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(right, down)| {
            self.at((2 * x + right).min(self.width - 1), (2 * y + down).min(self.height - 1))
        })
    }

    /// Returns the picture and its plain averages, down to one texel.
    pub fn mipmaps(self) -> Vec<Self> {
        let halved = |finer: &Self| {
            let average = |x, y| finer.four_under(x, y).into_iter().sum::<Vec4>() / 4.0;
            (finer.texels.len() > 1)
                .then(|| Self::from_fn(finer.width.div_ceil(2), finer.height.div_ceil(2), average))
        };
        std::iter::successors(Some(self), halved).collect()
    }

    /// Returns the mipmaps of a picture whose texels have been multiplied by `coverage`, with that undone. An empty
    /// texel takes the value of those around it, so that filtering draws no dark rim.
    pub fn mipmaps_weighted_by(self, coverage: &[Self]) -> Vec<Self> {
        let mut levels = self.mipmaps();
        for level in (0..levels.len()).rev() {
            let (own, coarser) = levels[level..].split_at_mut(1);
            let width = own[0].width;
            for (index, (texel, cover)) in own[0].texels.iter_mut().zip(&coverage[level].texels).enumerate() {
                if cover.w > 0.0 {
                    *texel /= cover.w;
                } else if let Some(coarser) = coarser.first() {
                    *texel = coarser.at(index % width / 2, index / width / 2);
                }
            }
        }
        levels
    }

    /// Takes the plain mipmaps of a picture whose colours have been multiplied by its alpha. On each level that it
    /// returns, a cut at an alpha of one half covers as much as the picture does, so that far foliage does not thin out.
    pub fn cut_out(plain: &[Self]) -> Vec<Self> {
        let mut levels = plain[0].clone().mipmaps_weighted_by(plain);
        for (level, plain) in levels.iter_mut().zip(plain) {
            // What is cut is the filtered picture, whose peaks are flatter than its texels.
            let filtered = |index: usize| {
                let (x, y) = (index % plain.width, index / plain.width);
                let alpha = |right, down| plain.at((x + right) % plain.width, (y + down) % plain.height).w;
                (9.0 * alpha(0, 0) + 3.0 * (alpha(1, 0) + alpha(0, 1)) + alpha(1, 1)) / 16.0
            };
            let mut alphas: Vec<f32> = (0..plain.texels.len()).map(filtered).collect();
            let covered = (alphas.iter().sum::<f32>().round() as usize).min(alphas.len() - 1);
            let cut = *alphas.select_nth_unstable_by(covered, |a, b| b.total_cmp(a)).1;
            let gain = 0.5 / cut.clamp(0.1, 0.5);
            for (texel, plain) in level.texels.iter_mut().zip(&plain.texels) {
                texel.w = (plain.w * gain).min(1.0);
            }
        }
        levels
    }
}

/// RGBA bytes with all mipmaps, as a texture takes them.
#[derive(Clone, Debug)]
pub struct TextureBytes {
    pub width: usize,
    pub height: usize,
    pub bytes: Vec<u8>,
}

impl TextureBytes {
    pub fn new(levels: &[Picture], is_srgb: bool) -> Self {
        let encoded = |texel: &Vec4| {
            let color = if is_srgb { srgb_of_linear(texel.truncate()) } else { texel.truncate() };
            color.extend(texel.w).to_array().map(|share| (share * 255.0 + 0.5) as u8)
        };
        let bytes = levels.iter().flat_map(|level| &level.texels).flat_map(encoded).collect();
        Self { width: levels[0].width, height: levels[0].height, bytes }
    }
}

pub fn linear_of_srgb(share: f32) -> f32 {
    if share <= 0.04045 { share / 12.92 } else { crate::math::pow((share + 0.055) / 1.055, 2.4) }
}

fn srgb_of_linear(color: Vec3) -> Vec3 {
    color.map(|share| {
        if share <= 0.003_13 { share * 12.92 } else { 1.055 * crate::math::pow(share, 1.0 / 2.4) - 0.055 }
    })
}
