//! The density function of the caves, which says where there is rock and where there is air.
//!
//! Tunnels run in storeys. A storey is a sheet that rises and falls gently, so that its floors can be walked, and its
//! tunnels follow the lines on which two noises are zero, so that they wind and cross.

use glam::DVec2;
use karst_base::Stream;
use noise::{NoiseFn, Perlin};

use super::CaveSettings;

/// This length and the following ones are in tunnel widths.
const STOREY_HEIGHT: f64 = 3.0;
const SWELL_LENGTH: f64 = 20.0;
const SWELL_HEIGHT: f64 = 2.6;
const CHAMBER_LENGTH: f64 = 7.0;
const MOUTH_LENGTH: f64 = 14.0;
/// The height of a tunnel's widest part above its floor.
const WIDEST_HEIGHT: f64 = 0.22;
/// Beyond this distance from any tunnel, the density is constant. The margin leaves room for the gradients
/// that give normals.
const MAX_DISTANCE: f64 = 0.6;

pub struct Tunnels {
    pub settings: CaveSettings,
    routes: [Perlin; 2],
    swell: Perlin,
    chambers: Perlin,
    mouths: Perlin,
    walls: Perlin,
    /// Perlin noise is zero at whole coordinates. Without a random shift, every world would have a tunnel at
    /// its origin.
    shift: DVec2,
}

impl Tunnels {
    pub fn new(settings: CaveSettings, seed: u64) -> Self {
        let mut random = Stream::new(seed, "caves");
        let [first, second, swell, chambers, mouths, walls] =
            [(); 6].map(|()| Perlin::new(random.bits() as u32));
        let shift = DVec2::from_array([(); 2].map(|()| random.between(0.0, 4096.0).into()));
        Self { settings, routes: [first, second], swell, chambers, mouths, walls, shift }
    }

    /// Returns the approximate horizontal distance to the nearest tunnel of a storey.
    fn distance_to_route(&self, at: DVec2, storey: f64) -> f64 {
        let length = 9.0 / f64::from(self.settings.density);
        let distance = |noise: &Perlin| {
            const EPSILON: f64 = 1e-3;
            let sample =
                |x: f64, z: f64| noise.get([at.x / length + x, storey * 7.0 + 0.37, at.y / length + z]);
            let here = sample(0.0, 0.0);
            let slope = (DVec2::new(sample(EPSILON, 0.0), sample(0.0, EPSILON)) - here).length() / EPSILON;
            here.abs() / slope.max(0.3) * length
        };
        distance(&self.routes[0]).min(distance(&self.routes[1]))
    }

    /// Fills a column whose first value lies `first_depth` metres under the ground, and each next one a step lower.
    /// A value is above zero in rock, and about the distance to the wall in tunnel widths.
    pub fn fill_column(&self, position: DVec2, ground: f32, first_depth: f32, values: &mut [f32]) {
        values.fill(MAX_DISTANCE as f32);
        if self.settings.density == 0.0 {
            return;
        }
        let width = f64::from(self.settings.tunnel_width);
        let in_widths = |metres: f32| f64::from(metres) / width;
        let at = position / width + self.shift;
        let step = in_widths(self.settings.step());
        let flat =
            |noise: &Perlin, length: f64, plane: f64| noise.get([at.x / length, plane + 0.43, at.y / length]);
        let first_depth = in_widths(first_depth);
        let [shallowest, deepest] = self.settings.depth_range.map(in_widths);
        let top = in_widths(ground) - first_depth;
        let swell = SWELL_HEIGHT * flat(&self.swell, SWELL_LENGTH, 0.0);
        let storey_at = |height: f64| ((height - swell) / STOREY_HEIGHT).floor() as i64;
        let mut roof = None;
        for storey in storey_at(top - step * values.len() as f64 - 1.0)..=storey_at(top + MAX_DISTANCE) {
            let floor = storey as f64 * STOREY_HEIGHT + swell;
            let route_distance = self.distance_to_route(at, storey as f64);
            if route_distance > 1.0 + MAX_DISTANCE {
                continue;
            }
            let radius = 0.5
                + 0.8 * (flat(&self.chambers, CHAMBER_LENGTH, storey as f64 * 5.0) - 0.25).clamp(0.0, 0.5);
            let roof =
                *roof.get_or_insert_with(|| self.roof(shallowest, flat(&self.mouths, MOUTH_LENGTH, 0.0)));
            for (layer, value) in values.iter_mut().enumerate() {
                let height = top - step * layer as f64;
                let depth = first_depth + step * layer as f64;
                let tube = DVec2::new(route_distance, height - floor - WIDEST_HEIGHT).length() - radius;
                if tube < MAX_DISTANCE && floor - height < MAX_DISTANCE {
                    let rough = self.walls.get([at.x * 1.1, height * 1.7, at.y * 1.1]);
                    let rock = (tube + 0.11 * rough).max(floor - height + 0.015 * rough);
                    *value = value.min(rock.max(depth - deepest).max(roof - depth) as f32);
                }
            }
        }
    }

    /// Returns the thickness of rock that must stay above a tunnel. Where it is negative, the tunnel breaks
    /// through.
    fn roof(&self, shallowest: f64, noise: f64) -> f64 {
        const THINNEST: f64 = 0.3;
        let share = f64::from(self.settings.mouth_share);
        if shallowest > 0.0 || share == 0.0 {
            return shallowest.max(THINNEST);
        }
        // The noise is mostly near zero, and only its rare extremes lie toward ±1.
        let off_middle = 1.0 - 2.0 * share;
        let level = off_middle * (0.4 + 0.8 * off_middle * off_middle * off_middle * off_middle);
        (THINNEST + (level - noise) * 14.0).clamp(-1.0, THINNEST)
    }
}
