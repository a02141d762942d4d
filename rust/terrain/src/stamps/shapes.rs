//! The built-in shapes of stamps, as pictures that are made when they are first needed.

use std::sync::{Arc, OnceLock};

use glam::{I64Vec2, USizeVec2, Vec2};
use karst_base::{Progress, Stream};

use crate::fields::choices;
use crate::math::{lerp, smoothstep};
use crate::noise::{FractalNoise, NoiseSettings, Window};
use crate::{Fractal, Raster};

/// Each shape comes in this many forms.
pub const VARIANTS: usize = 16;
const SIDE: usize = 385;

choices!(StampShape: Mountain, Ridge, Mesa, Crater, Basin, RoundPad, SquarePad, Map);

impl StampShape {
    pub fn is_pad(self) -> bool {
        matches!(self, Self::RoundPad | Self::SquarePad)
    }

    /// Returns heights from -1 to 1, as shares of a stamp's height. Pads and maps have no picture of their own.
    pub(super) fn picture(self, variant: usize) -> Option<Arc<Raster>> {
        static PICTURES: [[OnceLock<Arc<Raster>>; VARIANTS]; 5] =
            [const { [const { OnceLock::new() }; VARIANTS] }; 5];
        Some(Arc::clone(PICTURES.get(self as usize)?[variant].get_or_init(|| Arc::new(self.draw(variant)))))
    }

    fn draw(self, variant: usize) -> Raster {
        let noise = |purpose, fractal, frequency, octaves| {
            let settings = NoiseSettings { fractal, ..NoiseSettings::unit(frequency, octaves) };
            let window = Window { first: I64Vec2::ZERO, size: USizeVec2::splat(SIDE) };
            let mut values = vec![0.0; SIDE * SIDE];
            FractalNoise::new(&settings, 2.0 / SIDE as f32, Stream::new(variant as u64, purpose))
                .fill(window, &mut values, 1, &Progress::default())
                .expect("nothing can cancel it");
            values
        };
        let crests = noise("stamp crests", Fractal::Ridged, 1.7, 6);
        let outline = noise("stamp outline", Fractal::Fbm, 1.8, 5);
        let height = |index: usize| {
            let place = Vec2::new((index % SIDE) as f32, (index / SIDE) as f32) / (SIDE / 2) as f32 - 1.0;
            self.height(place, 0.5 + 0.5 * crests[index], outline[index])
        };
        let picture = Raster::new(USizeVec2::splat(SIDE), (0..SIDE * SIDE).map(height).collect());
        let (low, high) = picture.range();
        picture.map(|height| height / high.max(-low))
    }

    /// `crest` goes from 0 in a gully to 1 on a crest, and `wobble` is noise around 0.
    fn height(self, place: Vec2, crest: f32, wobble: f32) -> f32 {
        let distance = place.length();
        let flank = |distance: f32| {
            let up = (1.0 - distance).max(0.0);
            up * (0.45 + 0.55 * up) * lerp(0.25 + 1.1 * crest * crest, 0.9, up * up * up)
        };
        match self {
            Self::Mountain => flank(distance),
            Self::Ridge => {
                let across = (place.y + 0.25 * wobble).abs() / (1.0 - place.x * place.x).max(1e-4).sqrt();
                flank(across) * smoothstep(1.0, 0.3, place.x.abs()) * (1.0 + 0.5 * wobble)
            }
            Self::Mesa => {
                let edge = distance * (1.0 + 0.45 * wobble);
                let scree = ((0.92 - edge) / 0.32).clamp(0.0, 1.0);
                0.55 * smoothstep(0.64, 0.56, edge) + 0.45 * scree * (0.4 + 0.6 * scree)
            }
            Self::Crater => {
                let edge = distance * (1.0 + 0.12 * wobble) / 0.6;
                let bowl = 1.4 * edge * edge - 1.0;
                let apron = smoothstep(1.65, 0.8, edge);
                let rim = 0.5 * apron * apron * (0.85 + 0.3 * crest);
                // The two meet in a rounded lip.
                let overlap = (0.2 - (bowl - rim).abs()).max(0.0);
                bowl.min(rim) - overlap * overlap / 0.8
            }
            _ => -smoothstep(0.92, 0.25, distance * (1.0 + 0.4 * wobble)),
        }
    }
}
