//! Single mountains and canyons, one to a Voronoi cell.

use glam::{DVec2, I64Vec2, Vec2};
use karst_base::{Cancelled, mix};

use super::interface::{Dependence, LandBelow, LayerSettings, MAX_HEIGHT, Operation};
use crate::Raster;
use crate::canvas::Canvas;
use crate::channels::Channels;
use crate::fields::settings;
use crate::math::{pow, smoothstep};

/// How far a site lies from the middle of its square, as a share of the spacing. At this much, the
/// nearest site is always in one of the nine squares around.
const JITTER: f32 = 0.3;

settings! {
    /// Divides the land into cells, and raises some into single mountains or sinks them into canyons.
    PeaksLayer {
        /// The distance from one cell to the next.
        #[hint = "1,1000,0.01,exp,or_greater,suffix:m"]
        spacing: f32 = 90.0, 0.01..=1e6;
        /// The share of the cells that are mountains.
        #[hint = "0,1,0.01"]
        peak_share: f32 = 0.5, 0.0..=1.0;
        /// The share of the cells that are canyons. The rest are plains.
        #[hint = "0,1,0.01"]
        canyon_share: f32 = 0.0, 0.0..=1.0;
        /// The height of the highest summit.
        #[hint = "0,500,0.01,or_greater,suffix:m"]
        height: f32 = 40.0, 0.0..=MAX_HEIGHT;
        /// The depth of the deepest canyon.
        #[hint = "0,200,0.01,or_greater,suffix:m"]
        depth: f32 = 15.0, 0.0..=MAX_HEIGHT;
        /// Higher gives more pointed summits and steeper canyon walls.
        #[hint = "0,1,0.01"]
        sharpness: f32 = 0.5, 0.0..=1.0;
        /// How much the outlines wander.
        #[hint = "0,1,0.01"]
        irregularity: f32 = 0.5, 0.0..=1.0;
    }
}

/// The nine sites around one square, from its corner and in units of the spacing.
struct Sites {
    square: I64Vec2,
    places: [Vec2; 9],
    /// Each site has two more random numbers from 0 to 1, for its kind and for its size.
    draws: [[f32; 2]; 9],
}

impl Sites {
    fn around(square: I64Vec2, seed: u64) -> Self {
        let offset = |index: usize| I64Vec2::new(index as i64 % 3 - 1, index as i64 / 3 - 1);
        let hashes: [u64; 9] = std::array::from_fn(|index| {
            let cell = square + offset(index);
            mix(mix(seed ^ cell.x as u64) ^ cell.y as u64)
        });
        let draw = |index: usize, part: u32| f32::from((hashes[index] >> (16 * part)) as u16) / 65_536.0;
        let place = |index| {
            offset(index).as_vec2() + 0.5 + (Vec2::new(draw(index, 0), draw(index, 1)) * 2.0 - 1.0) * JITTER
        };
        Self {
            square,
            places: std::array::from_fn(place),
            draws: std::array::from_fn(|index| [draw(index, 2), draw(index, 3)]),
        }
    }
}

impl LayerSettings for PeaksLayer {
    fn prepare(&self, _below: &dyn LandBelow) -> Result<Box<dyn Operation>, Cancelled> {
        Ok(Box::new(self.clone()))
    }

    fn dependence(&self) -> Dependence {
        Dependence::SameCell
    }

    fn adds(&self) -> bool {
        true
    }
}

impl Operation for PeaksLayer {
    fn make(&self, canvas: &Canvas, _below: &Raster) -> Result<Channels, Cancelled> {
        let drift = canvas.drift(1.3 / self.spacing, 4)?;
        let squares_per_cell = f64::from(canvas.cell_size) / f64::from(self.spacing);
        let heights = canvas.workers.raster(canvas.size(), |z, row| {
            let mut near = Sites::around(I64Vec2::ZERO, canvas.seed);
            let mut own = Sites::around(I64Vec2::ZERO, canvas.seed);
            for (x, height) in row.iter_mut().enumerate() {
                let shift = DVec2::new(drift[0].at(x, z).into(), drift[1].at(x, z).into())
                    * f64::from(0.5 * self.irregularity);
                let place = (canvas.window.first + I64Vec2::new(x as i64, z as i64)).as_dvec2()
                    * squares_per_cell
                    + shift;
                let from = |square: I64Vec2| (place - square.as_dvec2()).as_vec2();
                if near.square != place.floor().as_i64vec2() {
                    near = Sites::around(place.floor().as_i64vec2(), canvas.seed);
                }
                let distances = near.places.map(|site| site.distance_squared(from(near.square)));
                let nearest = (1..9)
                    .fold(0, |best, index| if distances[index] < distances[best] { index } else { best });
                let square = near.square + I64Vec2::new(nearest as i64 % 3 - 1, nearest as i64 / 3 - 1);
                if own.square != square {
                    own = Sites::around(square, canvas.seed);
                }
                *height = self.height_in(&own, from(square));
            }
        })?;
        Ok(heights.into())
    }
}

impl PeaksLayer {
    /// The place must be in the Voronoi cell of the middle site.
    fn height_in(&self, sites: &Sites, place: Vec2) -> f32 {
        let site = sites.places[4];
        let [kind, size] = sites.draws[4];
        let is_peak = kind < self.peak_share;
        if !is_peak && kind < 1.0 - self.canyon_share {
            return 0.0;
        }
        // This measures how much of the way to the border with a neighbour the place has come. The fourth-power sum
        // reaches 1 at every border, and rounds the corners between them.
        let toward =
            |other: &Vec2| (2.0 * (place - site).dot(*other - site) / other.distance_squared(site)).max(0.0);
        let squares =
            sites.places.iter().filter(|&&other| other != site).map(|other| toward(other) * toward(other));
        let inward = (1.0 - squares.map(|square| square * square).sum::<f32>().sqrt().sqrt()).max(0.0);
        if is_peak {
            let flank = pow(inward, 1.0 + self.sharpness) * smoothstep(0.0, 0.2, inward);
            self.height * (0.6 + 0.4 * size) * flank
        } else {
            -self.depth * (0.6 + 0.4 * size) * smoothstep(0.0, 0.6 - 0.45 * self.sharpness, inward)
        }
    }
}
