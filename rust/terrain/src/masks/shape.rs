//! Shapes as they are seen from above, and the distance to them.

use std::ops::Range;
use std::sync::Arc;

use glam::DVec2;
use karst_base::{SettingError, check_range};

/// All outlines of a shape together have at most this many points.
pub const MAX_SHAPE_POINTS: usize = 20_000;
const MAX_OUTLINES: usize = 256;
/// A box of the tree that holds no more legs than this is not divided.
const LEGS_IN_LEAF: usize = 8;
/// Points are rounded to this many steps a metre, so that a shift of the origin gives the same shape again.
const STEPS_IN_METRE: f64 = 1024.0;

/// The first and the last corner. They are reversed for a box that holds nothing.
pub(crate) type Bounds = [DVec2; 2];
pub(crate) const NOWHERE: Bounds = [DVec2::INFINITY, DVec2::NEG_INFINITY];

pub(crate) fn joined(one: Bounds, other: Bounds) -> Bounds {
    [one[0].min(other[0]), one[1].max(other[1])]
}

/// All that lies within `radius` of a line through some points, or of the polygon that they enclose.
#[derive(Clone, Debug, PartialEq)]
pub struct Outline {
    pub points: Vec<DVec2>,
    pub is_filled: bool,
    pub radius: f64,
}

impl Outline {
    /// The smallest convex polygon around some points.
    pub fn hull(mut points: Vec<DVec2>) -> Self {
        points.sort_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)));
        let half = |points: &mut dyn Iterator<Item = &DVec2>| {
            let mut chain: Vec<DVec2> = Vec::new();
            for &point in points {
                while matches!(chain[..], [.., a, b] if (b - a).perp_dot(point - a) <= 0.0) {
                    chain.pop();
                }
                chain.push(point);
            }
            chain
        };
        let mut hull = [half(&mut points.iter()), half(&mut points.iter().rev())].concat();
        hull.dedup();
        Self { points: hull, is_filled: true, radius: 0.0 }
    }
}

/// An outline with a binary tree of boxes over its legs, so that a long road costs little more than a short one.
#[derive(Debug, PartialEq)]
struct IndexedOutline {
    outline: Outline,
    /// Box 1 holds all legs, and the halves of box `n` are `2n` and `2n + 1`.
    boxes: Vec<Bounds>,
}

fn halves(node: usize, legs: Range<usize>) -> [(usize, Range<usize>); 2] {
    let middle = legs.start.midpoint(legs.end);
    [(2 * node, legs.start..middle), (2 * node + 1, middle..legs.end)]
}

impl IndexedOutline {
    fn new(mut outline: Outline) -> Self {
        outline
            .points
            .iter_mut()
            .for_each(|point| *point = (*point * STEPS_IN_METRE).round() / STEPS_IN_METRE);
        let boxes = vec![NOWHERE; 2 * outline.points.len().div_ceil(LEGS_IN_LEAF).next_power_of_two()];
        let mut indexed = Self { outline, boxes };
        indexed.fill_boxes(1, indexed.all_legs());
        indexed
    }

    /// A leg begins at each point. The last one closes a polygon, and has no length on a line.
    fn all_legs(&self) -> Range<usize> {
        0..self.outline.points.len()
    }

    fn leg(&self, index: usize) -> [DVec2; 2] {
        let Outline { points, is_filled, .. } = &self.outline;
        [points[index], *points.get(index + 1).unwrap_or(&points[if *is_filled { 0 } else { index }])]
    }

    fn fill_boxes(&mut self, node: usize, legs: Range<usize>) -> Bounds {
        self.boxes[node] = if legs.len() <= LEGS_IN_LEAF {
            legs.flat_map(|index| self.leg(index)).map(|point| [point; 2]).fold(NOWHERE, joined)
        } else {
            halves(node, legs)
                .map(|(node, legs)| self.fill_boxes(node, legs))
                .into_iter()
                .fold(NOWHERE, joined)
        };
        self.boxes[node]
    }

    fn squared_distance_to_box(&self, node: usize, position: DVec2) -> f64 {
        let [low, high] = self.boxes[node];
        (low - position).max(position - high).max(DVec2::ZERO).length_squared()
    }

    /// Lowers `best` to the squared distance of the nearest of some legs.
    fn find_nearest(&self, node: usize, legs: Range<usize>, position: DVec2, best: &mut f64) {
        if self.squared_distance_to_box(node, position) > *best {
            return;
        }
        if legs.len() <= LEGS_IN_LEAF {
            for [from, to] in legs.map(|index| self.leg(index)) {
                let share = (position - from).dot(to - from) / from.distance_squared(to).max(1e-12);
                *best = best.min((position - from).distance_squared((to - from) * share.clamp(0.0, 1.0)));
            }
            return;
        }
        let mut halves = halves(node, legs);
        if self.squared_distance_to_box(2 * node + 1, position)
            < self.squared_distance_to_box(2 * node, position)
        {
            halves.reverse();
        }
        halves.into_iter().for_each(|(node, legs)| self.find_nearest(node, legs, position, best));
    }

    /// Counts the legs that a ray from a position toward +X crosses.
    fn crossings(&self, node: usize, legs: Range<usize>, position: DVec2) -> usize {
        let [low, high] = self.boxes[node];
        if position.y < low.y || position.y > high.y || position.x > high.x {
            return 0;
        }
        if legs.len() > LEGS_IN_LEAF {
            return halves(node, legs)
                .into_iter()
                .map(|(node, legs)| self.crossings(node, legs, position))
                .sum();
        }
        let is_crossed = |&[from, to]: &[DVec2; 2]| {
            (from.y > position.y) != (to.y > position.y)
                && ((to - from).perp_dot(position - from) > 0.0) == (to.y > from.y)
        };
        legs.map(|index| self.leg(index)).filter(is_crossed).count()
    }

    fn distance_within(&self, position: DVec2, limit: f64) -> Option<f64> {
        let Outline { is_filled, radius, .. } = self.outline;
        let reach = (limit + radius) * (limit + radius);
        if self.squared_distance_to_box(1, position) > reach {
            return None;
        }
        if is_filled && self.crossings(1, self.all_legs(), position) % 2 == 1 {
            return Some(0.0);
        }
        let mut best = reach.next_up();
        self.find_nearest(1, self.all_legs(), position, &mut best);
        (best <= reach).then(|| (best.sqrt() - radius).max(0.0))
    }
}

/// The union of some outlines, in metres. Clones share them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MaskShape(Arc<[IndexedOutline]>);

impl MaskShape {
    pub fn new(mut outlines: Vec<Outline>) -> Result<Self, SettingError> {
        outlines.retain(|outline| !outline.points.is_empty());
        check_range("the number of its node's shapes", outlines.len(), 0..=MAX_OUTLINES)?;
        let points = || outlines.iter().flat_map(|outline| &outline.points);
        check_range("the number of the points of its node's shapes", points().count(), 0..=MAX_SHAPE_POINTS)?;
        for number in points().flat_map(DVec2::to_array) {
            check_range("a coordinate of its node", number, -1e9..=1e9)?;
        }
        for outline in &outlines {
            check_range("the radius of its node's shape", outline.radius, 0.0..=1e9)?;
        }
        Ok(Self(outlines.into_iter().map(IndexedOutline::new).collect()))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn shifted(&self, by: DVec2) -> Self {
        let shifted = |IndexedOutline { outline, .. }: &IndexedOutline| {
            IndexedOutline::new(Outline {
                points: outline.points.iter().map(|point| point + by).collect(),
                ..*outline
            })
        };
        Self(self.0.iter().map(shifted).collect())
    }

    /// Tells whether each point is within `tolerance` of the same point of another shape.
    pub fn is_near(&self, other: &Self, tolerance: f64) -> bool {
        let is_near = |one: &Outline, other: &Outline| {
            (one.points.len(), one.is_filled, one.radius)
                == (other.points.len(), other.is_filled, other.radius)
                && one.points.iter().zip(&other.points).all(|(one, other)| one.abs_diff_eq(*other, tolerance))
        };
        self.0.len() == other.0.len()
            && self.0.iter().zip(&*other.0).all(|(one, other)| is_near(&one.outline, &other.outline))
    }

    pub(crate) fn bounds(&self, margin: f64) -> Bounds {
        let grown = |indexed: &IndexedOutline| {
            let reach = indexed.outline.radius + margin;
            [indexed.boxes[1][0] - reach, indexed.boxes[1][1] + reach]
        };
        self.0.iter().map(grown).fold(NOWHERE, joined)
    }

    /// The distance is zero inside the shape, and `None` beyond `limit`.
    pub fn distance_within(&self, position: DVec2, limit: f64) -> Option<f64> {
        self.0.iter().filter_map(|outline| outline.distance_within(position, limit)).reduce(f64::min)
    }
}
