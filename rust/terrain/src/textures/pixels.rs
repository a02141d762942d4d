//! An image of four bytes a pixel that repeats in both directions.

use glam::{USizeVec2, Vec2, Vec4};

#[derive(Clone, Debug, PartialEq)]
pub struct Pixels {
    size: USizeVec2,
    pub(super) values: Vec<[u8; 4]>,
}

impl Pixels {
    /// Returns `None` unless there are four bytes for each of at least one pixel.
    pub fn new(size: USizeVec2, bytes: &[u8]) -> Option<Self> {
        let fits = size.min_element() > 0 && bytes.len() == 4 * size.element_product();
        fits.then(|| Self { size, values: bytes.as_chunks().0.to_vec() })
    }

    pub fn from_jpeg(bytes: &[u8]) -> Result<Self, String> {
        use zune_jpeg::zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions};
        let options = DecoderOptions::default().jpeg_set_out_colorspace(ColorSpace::RGBA);
        let mut decoder = zune_jpeg::JpegDecoder::new_with_options(ZCursor::new(bytes), options);
        let bytes = decoder.decode().map_err(|cause| cause.to_string())?;
        decoder
            .dimensions()
            .and_then(|size| Self::new(size.into(), &bytes))
            .ok_or_else(|| "it has no pixels".into())
    }

    pub(super) fn square(side: usize, pixel: impl Fn(usize) -> [u8; 4]) -> Self {
        Self { size: USizeVec2::splat(side), values: (0..side * side).map(pixel).collect() }
    }

    pub fn size(&self) -> USizeVec2 {
        self.size
    }

    /// Both numbers may be past the end.
    pub(super) fn at(&self, x: usize, y: usize) -> [u8; 4] {
        self.values[y % self.size.y * self.size.x + x % self.size.x]
    }

    /// Averages squares of four. Colours are averaged as squares, which is near enough to linear light that far ground
    /// does not darken.
    pub(super) fn halved(&self, is_color: bool) -> Self {
        let size = (self.size / 2).max(USizeVec2::ONE);
        let mut values = Vec::with_capacity(size.element_product());
        let last = self.size - 1;
        for y in 0..size.y {
            let rows =
                [2 * y, (2 * y + 1).min(last.y)].map(|y| &self.values[y * self.size.x..][..self.size.x]);
            values.extend((0..size.x).map(|x| {
                let right = (2 * x + 1).min(last.x);
                let four = [rows[0][2 * x], rows[0][right], rows[1][2 * x], rows[1][right]].map(floats);
                let mean = four.iter().sum::<Vec4>() / 4.0;
                let squares = four.iter().map(|pixel| pixel * pixel).sum::<Vec4>() / 4.0;
                bytes(if is_color { squares.map(f32::sqrt).with_w(mean.w) } else { mean })
            }));
        }
        Self { size, values }
    }

    /// Makes a square of it. An oblong is repeated along its short side, so that its pixels stay about square.
    pub(super) fn squared(mut self, side: usize, is_color: bool) -> Self {
        while self.size.max_element() >= 2 * side {
            self = self.halved(is_color);
        }
        if self.size == USizeVec2::splat(side) {
            return self;
        }
        let repeats = (self.size.max_element() as f32 / self.size.as_vec2()).round();
        let step = self.size.as_vec2() * repeats / side as f32;
        Self::square(side, |index| {
            let middle = Vec2::new((index % side) as f32, (index / side) as f32) + 0.5;
            let place = middle * step - 0.5 + self.size.as_vec2();
            let USizeVec2 { x, y } = place.as_usizevec2();
            let within = place - Vec2::new(x as f32, y as f32);
            let along = |y| floats(self.at(x, y)).lerp(floats(self.at(x + 1, y)), within.x);
            bytes(along(y).lerp(along(y + 1), within.y))
        })
    }

    /// Returns its bytes, followed by those of each smaller mipmap.
    pub(super) fn with_mipmaps(mut self, is_color: bool) -> Vec<u8> {
        let mut all = Vec::with_capacity(self.values.len() * 16 / 3 + 4);
        all.extend_from_slice(self.values.as_flattened());
        while self.values.len() > 1 {
            self = self.halved(is_color);
            all.extend_from_slice(self.values.as_flattened());
        }
        all
    }
}

fn floats(pixel: [u8; 4]) -> Vec4 {
    pixel.map(f32::from).into()
}

fn bytes(pixel: Vec4) -> [u8; 4] {
    (pixel + 0.5).to_array().map(|part| part as u8)
}
