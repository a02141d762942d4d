//! The tufts of a tile.

use glam::{Affine3A, DVec2, I64Vec2, Vec2, Vec3};

use super::GrassSettings;
use super::ground::{Ground, Plane};
use super::lattice::{Point, patches, point_in};
use crate::chunks::{Tile, TileLayout};
use crate::math::{lerp, smoothstep};
use crate::plants::sin_cos_degrees;
use crate::scatter::points::unit;

/// The roots of blades go this share of their height into the ground, as the shader has it.
const ROOT_DEPTH: f32 = 0.08;
/// How wide the patches of tall grass, of dry grass and of flowers are, in metres.
const PATCH_WIDTHS: [f64; 3] = [3.1, 1.7, 9.0];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tuft {
    /// Its Y axis is upright, and the other two lie in the triangle that it stands on.
    pub transform: Affine3A,
    pub normal: Vec3,
    pub surface: usize,
    pub dryness: f32,
    /// The highest level whose tiles have it.
    pub level: u32,
    /// This random number below 32 says how late within its level it shrinks away.
    pub rank: u32,
    /// From afar its blades may stand two to the power of this times as far apart, and still be on grassy ground.
    pub room: u32,
    /// It is 0 for none, 1 for a seed head, and 2 or 3 for a kind of flower.
    pub bloom: u32,
}

pub(super) fn in_tile(
    settings: &GrassSettings,
    ground: &Ground,
    layout: &TileLayout,
    tile: Tile,
) -> Vec<Tuft> {
    let [low, high] = layout.corners(tile);
    let seed = settings.seed_on(ground.land);
    let origin = ground.land.origin().as_dvec2();
    let spacing = settings.spacing() / f64::from(ground.land.cell_size());
    let [first, last] =
        [low, high].map(|cell| ((cell + origin) / spacing).floor().as_i64vec2() >> tile.level);
    let squares = (first.y..=last.y).flat_map(|z| (first.x..=last.x).map(move |x| I64Vec2::new(x, z)));
    let tuft = |square| {
        let point = point_in(seed, tile.level, square, layout.top);
        let cell = point.place * spacing - origin;
        let is_inside = cell.cmpge(low).all() && cell.cmplt(high).all();
        is_inside.then(|| Site { settings, ground, seed, point, cell }.tuft(low.midpoint(high)))?
    };
    squares.filter_map(tuft).collect()
}

/// A place that may get a tuft.
struct Site<'a> {
    settings: &'a GrassSettings,
    ground: &'a Ground<'a>,
    seed: u64,
    point: Point,
    cell: DVec2,
}

impl Site<'_> {
    fn random(&self, draw: u64) -> f32 {
        unit(self.point.hash, draw)
    }

    fn patch(&self, index: usize) -> f32 {
        patches(
            self.seed ^ (index as u64 + 1) << 48,
            self.point.place * self.settings.spacing() / PATCH_WIDTHS[index],
        )
    }

    /// Whether a tuft of this radius would have ground under it all round, near to its own plane.
    fn fits(&self, plane: Plane, radius: f32, tolerance: f32, least_share: f32) -> bool {
        // A circle of the radius lies within these four corners.
        [[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]].into_iter().all(|corner| {
            let step = Vec2::from(corner) * radius;
            let cell = self.cell + (step / self.ground.land.cell_size()).as_dvec2();
            self.ground.is_whole_at(cell)
                && (self.ground.plane_at(cell).height - plane.height - plane.slope.dot(step)).abs()
                    <= tolerance
                && (least_share == 0.0 || self.ground.share_at(cell) >= least_share)
        })
    }

    fn bloom(&self) -> u32 {
        let share = self.settings.flower_share;
        let patch = self.patch(2);
        let flowers = share * 1.5 * smoothstep(0.05, 0.3, (patch - 0.5).abs());
        match self.random(7) {
            draw if draw < flowers => 2 + u32::from(patch > 0.5),
            draw if draw < flowers + 0.4 * share => 1,
            _ => 0,
        }
    }

    fn tuft(&self, middle: DVec2) -> Option<Tuft> {
        let Self { settings, ground, cell, .. } = *self;
        let share = ground.share_at(cell);
        if self.random(2) >= share {
            return None;
        }
        let plane = ground.plane_at(cell);
        if ground.land.is_near_mouth(cell, plane.height) {
            return None;
        }
        // Grass is shorter where it thins out, so that a meadow has no wall for an edge.
        let size = lerp(0.6, 1.35, self.patch(0)) * lerp(0.8, 1.2, self.random(3)) * lerp(0.55, 1.0, share);
        let height = settings.height * size;
        let (width, upright, room) = match settings.plant {
            Some(plant) => (height / plant.height, height / plant.height, 0),
            None => {
                // A tuft that would reach over an edge of its triangle into the air is drawn together.
                let mut radii = [1.0, 0.5, 0.25, 0.1].into_iter().map(|part| part * settings.radius());
                let radius = radii.find(|&radius| self.fits(plane, radius, ROOT_DEPTH * height, 0.0))?;
                let has_room =
                    |&times: &u32| self.fits(plane, radius * (1 << times) as f32, 0.6 * height, 0.5 * share);
                (radius, height, (1..=self.point.level).take_while(has_room).last().unwrap_or(0))
            }
        };
        let (sin, cos) = sin_cos_degrees(f64::from(self.random(4)) * 360.0);
        let along_ground = |step: Vec2| Vec3::new(step.x, plane.slope.dot(step), step.y) * width;
        let place = ((cell - middle) * f64::from(ground.land.cell_size())).as_vec2();
        let drier = 0.45 * (self.patch(1) - 0.5) + 0.15 * (self.random(5) - 0.5);
        Some(Tuft {
            transform: Affine3A::from_cols(
                along_ground(Vec2::new(cos, sin)).into(),
                (Vec3::Y * upright).into(),
                along_ground(Vec2::new(-sin, cos)).into(),
                Vec3::new(place.x, plane.height, place.y).into(),
            ),
            normal: ground.shading_normal_at(cell),
            surface: ground.surface_at(cell),
            dryness: (ground.surfaces.dryness_at(cell) + drier).clamp(0.0, 1.0),
            level: self.point.level,
            rank: (self.random(6) * 32.0) as u32,
            room,
            bloom: self.bloom(),
        })
    }
}
