//! Where there is rock and where there is air.
//!
//! Tunnels run in storeys. A storey is a sheet that rises and falls gently, so that its floors can be walked, and its
//! tunnels follow the lines on which two noises are zero, so that they wind and cross.

use glam::DVec2;
use karst_base::Stream;
use noise::{NoiseFn, Perlin};

use super::CaveSettings;

/// These are in tunnel widths.
const STOREY_HEIGHT: f64 = 3.0;
const SWELL_LENGTH: f64 = 20.0;
const SWELL_HEIGHT: f64 = 2.6;
const CHAMBER_LENGTH: f64 = 7.0;
const MOUTH_LENGTH: f64 = 14.0;
/// Of a tunnel's widest part, above its floor.
const WAIST: f64 = 0.22;
/// Further than this from any tunnel, there is just rock. It leaves room for the slopes that give normals.
const SOLID: f64 = 0.6;

pub struct Tunnels {
    pub settings: CaveSettings,
    routes: [Perlin; 2],
    swell: Perlin,
    chambers: Perlin,
    mouths: Perlin,
    walls: Perlin,
    /// The noise is zero at whole coordinates, which must not be at the origin of every world.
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

    /// About how far the nearest tunnel of a storey is, to the side.
    fn off_route(&self, at: DVec2, storey: f64) -> f64 {
        let length = 9.0 / f64::from(self.settings.density);
        let distance = |noise: &Perlin| {
            const NUDGE: f64 = 1e-3;
            let sample =
                |x: f64, z: f64| noise.get([at.x / length + x, storey * 7.0 + 0.37, at.y / length + z]);
            let here = sample(0.0, 0.0);
            let slope = (DVec2::new(sample(NUDGE, 0.0), sample(0.0, NUDGE)) - here).length() / NUDGE;
            here.abs() / slope.max(0.3) * length
        };
        distance(&self.routes[0]).min(distance(&self.routes[1]))
    }

    /// Fills a column whose first value lies `first_depth` metres under the ground, and each next one a step lower.
    /// A value is above zero in rock, and about the distance to the wall in tunnel widths.
    pub fn fill_column(&self, place: DVec2, ground: f32, first_depth: f32, values: &mut [f32]) {
        values.fill(SOLID as f32);
        if self.settings.density == 0.0 {
            return;
        }
        let width = f64::from(self.settings.tunnel_width);
        let in_widths = |metres: f32| f64::from(metres) / width;
        let (at, step) = (place / width + self.shift, in_widths(self.settings.step()));
        let flat =
            |noise: &Perlin, length: f64, plane: f64| noise.get([at.x / length, plane + 0.43, at.y / length]);
        let (first_depth, [shallowest, deepest]) =
            (in_widths(first_depth), self.settings.depth_range.map(in_widths));
        let (top, swell) =
            (in_widths(ground) - first_depth, SWELL_HEIGHT * flat(&self.swell, SWELL_LENGTH, 0.0));
        let storey_at = |height: f64| ((height - swell) / STOREY_HEIGHT).floor() as i64;
        let mut roof = None;
        for storey in storey_at(top - step * values.len() as f64 - 1.0)..=storey_at(top + SOLID) {
            let (floor, aside) = (storey as f64 * STOREY_HEIGHT + swell, self.off_route(at, storey as f64));
            if aside > 1.0 + SOLID {
                continue;
            }
            let radius = 0.5
                + 0.8 * (flat(&self.chambers, CHAMBER_LENGTH, storey as f64 * 5.0) - 0.25).clamp(0.0, 0.5);
            let roof =
                *roof.get_or_insert_with(|| self.roof(shallowest, flat(&self.mouths, MOUTH_LENGTH, 0.0)));
            for (layer, value) in values.iter_mut().enumerate() {
                let (height, depth) = (top - step * layer as f64, first_depth + step * layer as f64);
                let tube = DVec2::new(aside, height - floor - WAIST).length() - radius;
                if tube < SOLID && floor - height < SOLID {
                    let rough = self.walls.get([at.x * 1.1, height * 1.7, at.y * 1.1]);
                    let rock = (tube + 0.11 * rough).max(floor - height + 0.015 * rough);
                    *value = value.min(rock.max(depth - deepest).max(roof - depth) as f32);
                }
            }
        }
    }

    /// The rock that has to stay above a tunnel. Where that is less than none, it breaks through.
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
