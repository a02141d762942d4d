//! Level ground under a road or a building.

use glam::{Vec2, Vec3, Vec3Swizzles};
use karst_base::{Cancelled, SettingError, check_range};

use super::{Canvas, MAX_HEIGHT};
use crate::Raster;
use crate::fields::settings;
use crate::math::{lerp, smoothstep};

pub const MAX_ROAD_POINTS: usize = 20_000;

/// In the terrain's own space.
#[derive(Clone, Debug, PartialEq)]
pub enum Footprint {
    /// A rectangle. `along` is the level direction of its first side. A `size` overrides the layer's.
    Area { middle: Vec3, along: Vec2, size: Option<Vec2> },
    /// Points that are about evenly spaced.
    Road(Vec<Vec3>),
}

impl Default for Footprint {
    fn default() -> Self {
        Self::Area { middle: Vec3::ZERO, along: Vec2::X, size: None }
    }
}

impl Footprint {
    pub(crate) fn shifted(&self, by: Vec2) -> Self {
        let by = Vec3::new(by.x, 0.0, by.y);
        match *self {
            Self::Area { middle, along, size } => Self::Area { middle: middle + by, along, size },
            Self::Road(ref points) => Self::Road(points.iter().map(|point| point + by).collect()),
        }
    }

    pub(super) fn check(&self) -> Result<(), SettingError> {
        let points = match self {
            Self::Area { middle, .. } => std::slice::from_ref(middle),
            Self::Road(points) => points,
        };
        check_range("the number of the path's baked points", points.len(), 0..=MAX_ROAD_POINTS)?;
        let mut numbers = points.iter().flat_map(|point| point.to_array());
        numbers.try_for_each(|number| check_range("a coordinate of its node", number, -1e9..=1e9).map(drop))
    }
}

settings! {
    FlattenLayer {
        node: String = String::new();
        size: [f32; 2] = [30.0; 2], 0.0..=1e6;
        width: f32 = 6.0, 0.0..=1e6;
        falloff: f32 = 10.0, 0.0..=1e6;
        follows_ground: bool = true;
        smoothing: f32 = 30.0, 0.0..=1e6;
        lift: f32 = 0.0, -MAX_HEIGHT..=MAX_HEIGHT;
    }
}

impl FlattenLayer {
    pub(super) fn make(
        &self,
        canvas: &Canvas,
        heights: &Raster,
        footprint: &Footprint,
    ) -> Result<Raster, Cancelled> {
        match footprint {
            &Footprint::Area { middle, along, size } => {
                self.level_area(canvas, heights, middle, along, size.unwrap_or(self.size.into()))
            }
            Footprint::Road(points) => self.lay_road(canvas, heights, points),
        }
    }

    /// At the heights that it gets from the ground, if it follows that.
    pub(crate) fn settled(&self, footprint: Footprint, ground: impl Fn(Vec2) -> f32) -> Footprint {
        match footprint {
            Footprint::Road(points) if self.follows_ground => Footprint::Road(self.draped(&points, ground)),
            Footprint::Area { middle, along, size } if self.follows_ground => {
                let spot = |index: i32| {
                    (Vec2::new((index % 5) as f32, (index / 5) as f32) - 2.0) / 5.0
                        * size.unwrap_or(self.size.into())
                };
                let level =
                    (0..25).map(|index| ground(middle.xz() + along.rotate(spot(index)))).sum::<f32>() / 25.0;
                Footprint::Area { middle: middle.with_y(level), along, size }
            }
            footprint => footprint,
        }
    }

    /// Tells whether a place between two corners is on the level part, or on the first half of its falloff.
    pub(crate) fn covers(&self, footprint: &Footprint, [low, high]: [Vec2; 2]) -> Box<dyn Fn(Vec2) -> bool> {
        let (verge, own_size) = (self.falloff / 2.0, self.size.into());
        match *footprint {
            Footprint::Area { middle, along, size } => Box::new(move |place| {
                outside_area(place - middle.xz(), along, size.unwrap_or(own_size)) <= verge
            }),
            Footprint::Road(ref points) => {
                let (reach, legs) =
                    (self.width / 2.0 + verge, points.windows(2).map(|leg| [leg[0].xz(), leg[1].xz()]));
                let is_near = |[from, to]: &[Vec2; 2]| {
                    (from.min(*to).cmple(high + reach) & from.max(*to).cmpge(low - reach)).all()
                };
                let legs: Vec<_> = legs.filter(is_near).collect();
                Box::new(move |place| {
                    legs.iter().any(|[from, to]| beside_leg(place - from, to - from).0 <= reach)
                })
            }
        }
    }

    /// `outside` is the distance from the level part.
    fn eased(&self, ground: f32, level: f32, outside: f32) -> f32 {
        if outside <= 0.0 {
            level + self.lift
        } else {
            lerp(level + self.lift, ground, smoothstep(0.0, self.falloff, outside))
        }
    }

    fn level_area(
        &self,
        canvas: &Canvas,
        heights: &Raster,
        middle: Vec3,
        along: Vec2,
        size: Vec2,
    ) -> Result<Raster, Cancelled> {
        let outside = |x: usize, z: usize| outside_area(canvas.place(x, z) - middle.xz(), along, size);
        let cells = (0..canvas.size().y).flat_map(|z| (0..canvas.size().x).map(move |x| (x, z)));
        let inside = cells.filter(|&(x, z)| self.follows_ground && outside(x, z) == 0.0);
        let (sum, count) =
            inside.fold((0.0, 0.0), |(sum, count), (x, z)| (sum + f64::from(heights.at(x, z)), count + 1.0));
        let level = match (self.follows_ground, count > 0.0) {
            (true, true) => (sum / count) as f32,
            (true, false) => ground_at(canvas, heights, middle.xz()),
            (false, _) => middle.y,
        };
        canvas.workers.cells(canvas.size(), |x, z| self.eased(heights.at(x, z), level, outside(x, z)))
    }

    fn lay_road(&self, canvas: &Canvas, heights: &Raster, points: &[Vec3]) -> Result<Raster, Cancelled> {
        let points = if self.follows_ground {
            self.draped(points, |place| ground_at(canvas, heights, place))
        } else {
            points.to_vec()
        };
        let (reach, origin) = (self.width / 2.0 + self.falloff, canvas.place(0, 0));
        canvas.workers.raster(canvas.size(), |z, row| {
            // For each cell, the distance to the road and the road's height there.
            let (mut nearest, row_z) = (vec![(f32::MAX, 0.0); row.len()], canvas.place(0, z).y);
            for (&from, &to) in points.iter().zip(points.iter().skip(1)) {
                let (low, high, leg) =
                    (from.min(to).xz() - reach, from.max(to).xz() + reach, (to - from).xz());
                let column = |x: f32| (((x - origin.x) / canvas.cell_size).ceil() as usize).min(row.len());
                for x in (low.y..=high.y)
                    .contains(&row_z)
                    .then(|| column(low.x)..column(high.x))
                    .into_iter()
                    .flatten()
                {
                    let (distance, share) = beside_leg(canvas.place(x, z) - from.xz(), leg);
                    if distance < nearest[x].0 {
                        nearest[x] = (distance, lerp(from.y, to.y, share));
                    }
                }
            }
            for ((cell, &ground), (distance, level)) in row.iter_mut().zip(heights.row(z)).zip(nearest) {
                *cell = if distance > reach {
                    ground
                } else {
                    self.eased(ground, level, distance - self.width / 2.0)
                };
            }
        })
    }

    /// The points at the height of the ground, averaged along the road.
    fn draped(&self, points: &[Vec3], ground: impl Fn(Vec2) -> f32) -> Vec<Vec3> {
        let length: f32 = points.windows(2).map(|leg| leg[0].xz().distance(leg[1].xz())).sum();
        let reach = (self.smoothing / 4.0 / length.max(1e-6) * points.len() as f32) as usize;
        let mut levels: Vec<f32> = points.iter().map(|point| ground(point.xz())).collect();
        for _ in 0..2 {
            let mut sums = vec![0.0];
            levels.iter().for_each(|&level| sums.push(sums[sums.len() - 1] + f64::from(level)));
            let mean = |index: usize| {
                let (first, end) =
                    (index.saturating_sub(reach), index.saturating_add(reach).min(points.len() - 1) + 1);
                ((sums[end] - sums[first]) / (end - first) as f64) as f32
            };
            levels = (0..points.len()).map(mean).collect();
        }
        points.iter().zip(levels).map(|(point, level)| point.with_y(level)).collect()
    }
}

/// For a place that is `away` from a rectangle's middle.
fn outside_area(away: Vec2, along: Vec2, size: Vec2) -> f32 {
    (Vec2::new(away.dot(along), away.perp_dot(along)).abs() - size / 2.0).max(Vec2::ZERO).length()
}

/// For a place that is `away` from a leg's start: its distance, and the share of the leg at which it is nearest.
fn beside_leg(away: Vec2, leg: Vec2) -> (f32, f32) {
    let share = (away.dot(leg) / leg.length_squared().max(1e-12)).clamp(0.0, 1.0);
    (away.distance(leg * share), share)
}

/// That of the nearest vertex.
fn ground_at(canvas: &Canvas, heights: &Raster, place: Vec2) -> f32 {
    let cell = ((place - canvas.place(0, 0)) / canvas.cell_size + 0.5).as_usizevec2().min(canvas.size() - 1);
    heights.at(cell.x, cell.y)
}
