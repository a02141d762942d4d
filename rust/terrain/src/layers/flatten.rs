//! Level ground under a road or a building.

use glam::{Vec2, Vec3, Vec3Swizzles};
use karst_base::{Cancelled, SettingError, check_range};

use super::interface::{Dependence, LandBelow, LayerSettings, LevelArea, MAX_HEIGHT, Operation, Reach};
use crate::Raster;
use crate::canvas::Canvas;
use crate::channels::Channels;
use crate::fields::settings;
use crate::math::{lerp, smoothstep};

pub const MAX_ROAD_POINTS: usize = 20_000;

/// Where a flatten layer's node lies, in the terrain's own space.
#[derive(Clone, Debug, PartialEq)]
pub enum Footprint {
    /// A rectangle. `along` is the level direction of its first side. A `size` overrides the layer's.
    Area { middle: Vec3, along: Vec2, size: Option<Vec2> },
    /// A line through points that are about evenly spaced.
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

    fn check(&self) -> Result<(), SettingError> {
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
    /// Levels the ground under a road or a building.
    FlattenLayer {
        /// The path from the terrain to a [Path3D], for a road, or to any other [Node3D], for an area. Left
        /// empty, it levels an area in the middle of the terrain, or on endless land in the middle of the
        /// world. A path that leads to no node gives a warning, and levels nothing.
        node: String = String::new();
        /// The size of an area, along X and Z of its node. A box [CollisionShape3D], as the node or as its
        /// child, gives the size instead.
        #[hint = "suffix:m"]
        size: [f32; 2] = [30.0; 2], 0.0..=1e6;
        /// The width of a road.
        #[hint = "0,50,0.01,or_greater,suffix:m"]
        width: f32 = 6.0, 0.0..=1e6;
        /// The width of the banks on which it meets the land.
        #[hint = "0,100,0.01,or_greater,suffix:m"]
        falloff: f32 = 10.0, 0.0..=1e6;
        /// It lies at the height of the ground. Turn this off to bring the ground to the node's height.
        follows_ground: bool = true;
        /// The length of road over which the ground is averaged.
        #[hint = "0,300,0.01,or_greater,suffix:m"]
        smoothing: f32 = 30.0, 0.0..=1e6;
        /// Raises or sinks the level part.
        #[hint = "-20,20,0.01,or_less,or_greater,suffix:m"]
        lift: f32 = 0.0, -MAX_HEIGHT..=MAX_HEIGHT;
    }
    resolved { footprint: Footprint }
}

impl LayerSettings for FlattenLayer {
    fn prepare(&self, below: &dyn LandBelow) -> Result<Box<dyn Operation>, Cancelled> {
        let banks = Banks { falloff: self.falloff, lift: self.lift };
        Ok(match self.footprint {
            Footprint::Area { middle, along, size } => {
                let area = self.area(middle, along, size);
                let level = if self.follows_ground { below.mean_height(&area) } else { middle.y };
                Box::new(PreparedArea { area, level, banks })
            }
            Footprint::Road(ref points) => {
                let points = if self.follows_ground { self.draped(points, below) } else { points.clone() };
                Box::new(PreparedRoad { points, half_width: self.width / 2.0, banks })
            }
        })
    }

    fn dependence(&self) -> Dependence {
        if self.follows_ground { Dependence::Rectangle(self.bounds()) } else { Dependence::SameCell }
    }

    fn reach(&self) -> Option<Reach> {
        Some(Reach {
            bounds: self.bounds(),
            rounds_elsewhere: matches!(self.footprint, Footprint::Area { .. }),
        })
    }

    fn check(&self, _cell_size: f32) -> Result<(), SettingError> {
        self.footprint.check()
    }
}

impl FlattenLayer {
    fn area(&self, middle: Vec3, along: Vec2, size: Option<Vec2>) -> LevelArea {
        LevelArea { middle: middle.xz(), along, size: size.unwrap_or(self.size.into()) }
    }

    /// The corners of the rectangle around the level part and its banks. They are reversed for a road without points.
    fn bounds(&self) -> [Vec2; 2] {
        match self.footprint {
            Footprint::Area { middle, along, size } => {
                let LevelArea { middle, size, .. } = self.area(middle, along, size);
                let half = (along.abs() * size.x + along.perp().abs() * size.y) / 2.0 + self.falloff;
                [middle - half, middle + half]
            }
            Footprint::Road(ref points) => {
                let reach = self.width / 2.0 + self.falloff;
                let grow = |[low, high]: [Vec2; 2], point: &Vec3| {
                    [low.min(point.xz() - reach), high.max(point.xz() + reach)]
                };
                points.iter().fold([Vec2::INFINITY, Vec2::NEG_INFINITY], grow)
            }
        }
    }

    /// Returns a test of whether a position between two corners is on the level part, or on the first half of its banks.
    pub(crate) fn covers(&self, [low, high]: [Vec2; 2]) -> Box<dyn Fn(Vec2) -> bool> {
        let verge = self.falloff / 2.0;
        match self.footprint {
            Footprint::Area { middle, along, size } => {
                let area = self.area(middle, along, size);
                Box::new(move |position| area.distance_to(position) <= verge)
            }
            Footprint::Road(ref points) => {
                let reach = self.width / 2.0 + verge;
                let is_near = |[from, to]: &[Vec2; 2]| {
                    (from.min(*to).cmple(high + reach) & from.max(*to).cmpge(low - reach)).all()
                };
                let legs: Vec<_> =
                    points.windows(2).map(|leg| [leg[0].xz(), leg[1].xz()]).filter(is_near).collect();
                Box::new(move |position| {
                    legs.iter().any(|[from, to]| beside_leg(position - from, to - from).0 <= reach)
                })
            }
        }
    }

    /// Moves the points to the height of the ground, averaged along the road.
    fn draped(&self, points: &[Vec3], below: &dyn LandBelow) -> Vec<Vec3> {
        let length: f32 = points.windows(2).map(|leg| leg[0].xz().distance(leg[1].xz())).sum();
        let reach = (self.smoothing / 4.0 / length.max(1e-6) * points.len() as f32) as usize;
        let mut levels: Vec<f32> = points.iter().map(|point| below.height_at(point.xz())).collect();
        for _ in 0..2 {
            let mut sums = vec![0.0];
            levels.iter().for_each(|&level| sums.push(sums[sums.len() - 1] + f64::from(level)));
            let mean = |index: usize| {
                let first = index.saturating_sub(reach);
                let end = index.saturating_add(reach).min(points.len() - 1) + 1;
                ((sums[end] - sums[first]) / (end - first) as f64) as f32
            };
            levels = (0..points.len()).map(mean).collect();
        }
        points.iter().zip(levels).map(|(point, level)| point.with_y(level)).collect()
    }
}

struct Banks {
    falloff: f32,
    lift: f32,
}

impl Banks {
    /// `distance` is measured from the level part.
    fn height(&self, ground: f32, level: f32, distance: f32) -> f32 {
        if distance <= 0.0 {
            level + self.lift
        } else {
            lerp(level + self.lift, ground, smoothstep(0.0, self.falloff, distance))
        }
    }
}

struct PreparedArea {
    area: LevelArea,
    level: f32,
    banks: Banks,
}

impl Operation for PreparedArea {
    fn make(&self, canvas: &Canvas, below: &Raster) -> Result<Channels, Cancelled> {
        let height =
            |x, z| self.banks.height(below.at(x, z), self.level, self.area.distance_to(canvas.place(x, z)));
        Ok(canvas.workers.cells(canvas.size(), height)?.into())
    }
}

struct PreparedRoad {
    points: Vec<Vec3>,
    half_width: f32,
    banks: Banks,
}

impl Operation for PreparedRoad {
    fn make(&self, canvas: &Canvas, below: &Raster) -> Result<Channels, Cancelled> {
        let reach = self.half_width + self.banks.falloff;
        let origin = canvas.place(0, 0);
        let heights = canvas.workers.raster(canvas.size(), |z, row| {
            // Each cell gets its distance to the road, and the road's height at the nearest point.
            let mut nearest = vec![(f32::MAX, 0.0); row.len()];
            let row_z = canvas.place(0, z).y;
            let column = |x: f32| (((x - origin.x) / canvas.cell_size).ceil() as usize).min(row.len());
            for (&from, &to) in self.points.iter().zip(self.points.iter().skip(1)) {
                let low = from.min(to).xz() - reach;
                let high = from.max(to).xz() + reach;
                if !(low.y..=high.y).contains(&row_z) {
                    continue;
                }
                for (x, nearest) in nearest.iter_mut().enumerate().take(column(high.x)).skip(column(low.x)) {
                    let (distance, share) = beside_leg(canvas.place(x, z) - from.xz(), (to - from).xz());
                    if distance < nearest.0 {
                        *nearest = (distance, lerp(from.y, to.y, share));
                    }
                }
            }
            for ((cell, &ground), (distance, level)) in row.iter_mut().zip(below.row(z)).zip(nearest) {
                *cell = if distance > reach {
                    ground
                } else {
                    self.banks.height(ground, level, distance - self.half_width)
                };
            }
        })?;
        Ok(heights.into())
    }
}

/// Returns the distance to a leg of a position that is `away` from its start, and the share of the leg that is nearest.
fn beside_leg(away: Vec2, leg: Vec2) -> (f32, f32) {
    let share = (away.dot(leg) / leg.length_squared().max(1e-12)).clamp(0.0, 1.0);
    (away.distance(leg * share), share)
}
