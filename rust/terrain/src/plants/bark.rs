//! Tileable pictures of bark. A texel is half of what the bark colour is multiplied by, with a height in its alpha.

use glam::{Vec2, Vec3, Vec4};
use karst_base::mix;

use super::BarkStyle;
use super::picture::{Picture, TextureBytes};
use crate::math::{lerp, smoothstep};

const SIDE: usize = 256;

fn corner_value(corner: Vec2, cells: Vec2, salt: u64) -> f32 {
    let wrapped = corner.rem_euclid(cells).as_u64vec2();
    (mix(mix(wrapped.x + (salt << 32)) ^ wrapped.y) >> 40) as f32 / (1 << 24) as f32
}

/// Goes from 0 to 1, with so many cells across and along the picture.
fn noise(uv: Vec2, cells: [f32; 2], salt: u64) -> f32 {
    let cells = Vec2::from(cells);
    let corner = (uv * cells).floor();
    let blend = (uv * cells - corner).map(|share| smoothstep(0.0, 1.0, share));
    let value = |x, y| corner_value(corner + Vec2::new(x, y), cells, salt);
    let row = |y| lerp(value(0.0, y), value(1.0, y), blend.x);
    lerp(row(0.0), row(1.0), blend.y)
}

fn rough_noise(uv: Vec2, [across, along]: [f32; 2], salt: u64) -> f32 {
    let octave = |times: f32| noise(uv, [across * times, along * times], salt + times as u64);
    0.5 * octave(1.0) + 0.3 * octave(2.0) + 0.2 * octave(4.0)
}

/// Returns how far a place is from the rim of its plate, and a random value of that plate.
fn plates(uv: Vec2, cells: [f32; 2]) -> (f32, f32) {
    let cells = Vec2::from(cells);
    let mut nearest = (f32::MAX, Vec2::ZERO);
    let mut second = f32::MAX;
    for step in 0..9_u8 {
        let corner = (uv * cells).floor() + Vec2::new((step % 3).into(), (step / 3).into()) - 1.0;
        let middle = corner + Vec2::new(corner_value(corner, cells, 1), corner_value(corner, cells, 2));
        let distance = middle.distance(uv * cells);
        second = second.min(distance.max(nearest.0));
        if distance < nearest.0 {
            nearest = (distance, corner);
        }
    }
    (second - nearest.0, corner_value(nearest.1, cells, 3))
}

fn furrowed(uv: Vec2) -> Vec4 {
    let bend = Vec2::new(rough_noise(uv, [6.0, 8.0], 10), rough_noise(uv, [16.0, 8.0], 20)) - 0.5;
    let (rim, plate) = plates(uv + bend * Vec2::new(0.07, 0.12), [13.0, 4.0]);
    let grain = rough_noise(uv, [32.0, 16.0], 30);
    let height = smoothstep(0.0, 0.45, rim) * (0.55 + 0.15 * plate) + 0.3 * grain;
    let lichen = smoothstep(0.55, 0.75, rough_noise(uv, [4.0, 5.0], 40)) * height;
    (Vec3::ONE.lerp(Vec3::new(1.0, 1.3, 1.2), lichen) * (0.25 + 1.3 * height)).extend(height)
}

fn papery(uv: Vec2) -> Vec4 {
    let scars =
        smoothstep(0.6, 0.68, rough_noise(uv, [3.0, 7.0], 10) * 0.85 + 0.15 * noise(uv, [40.0, 30.0], 5));
    let pores = smoothstep(0.72, 0.85, noise(uv, [9.0, 90.0], 20));
    let bands = rough_noise(uv, [2.0, 14.0], 30);
    let paper = Vec3::new(0.85, 0.76, 0.66).lerp(Vec3::splat(1.25), bands) * (1.0 - 0.7 * pores);
    paper.lerp(Vec3::splat(0.07), scars).extend(0.5 + 0.1 * bands - 0.2 * scars)
}

fn ribbed(uv: Vec2) -> Vec4 {
    let from_crest = 2.0 * ((uv.x * 8.0).fract() - 0.5).abs();
    let from_tuft = Vec2::new(from_crest * 1.6, 2.0 * ((uv.y * 18.0).fract() - 0.5)).length();
    let height = 1.0 - from_crest * (0.5 + 0.5 * from_crest);
    let skin = Vec3::splat((0.4 + 0.75 * height) * (0.75 + 0.5 * rough_noise(uv, [8.0, 3.0], 10)));
    skin.lerp(Vec3::new(2.0, 1.6, 1.9), 1.0 - smoothstep(0.25, 0.5, from_tuft)).extend(height)
}

fn stone(uv: Vec2) -> Vec4 {
    let bend = Vec2::new(rough_noise(uv, [5.0; 2], 10), rough_noise(uv, [5.0; 2], 20)) - 0.5;
    let (rim, plate) = plates(uv + bend * 0.2, [3.0, 4.0]);
    let crack = (1.0 - smoothstep(0.0, 0.05, rim)) * smoothstep(0.4, 0.7, noise(uv, [4.0; 2], 7));
    let lumps = 0.7 * rough_noise(uv, [6.0; 2], 30) + 0.3 * rough_noise(uv, [32.0; 2], 40);
    let lichen = smoothstep(0.6, 0.66, 0.75 * rough_noise(uv, [7.0; 2], 50) + 0.25 * noise(uv, [64.0; 2], 8));
    let rock = Vec3::splat((0.3 + 1.2 * lumps + 0.2 * plate) * (1.0 - 0.6 * crack));
    rock.lerp(Vec3::new(1.45, 1.5, 1.1), 0.6 * lichen).extend(0.85 * lumps + 0.15 * plate - 0.2 * crack)
}

impl BarkStyle {
    /// Plain bark has no texture.
    pub fn texture(self) -> Option<TextureBytes> {
        let texel = match self {
            Self::Plain => return None,
            Self::Furrowed => furrowed,
            Self::Papery => papery,
            Self::Ribbed => ribbed,
            Self::Stone => stone,
        };
        let halved =
            |x, y| texel(Vec2::new(x as f32, y as f32) / SIDE as f32) * Vec4::new(0.5, 0.5, 0.5, 1.0);
        Some(TextureBytes::new(&Picture::from_fn(SIDE, SIDE, halved).mipmaps(), false))
    }
}
