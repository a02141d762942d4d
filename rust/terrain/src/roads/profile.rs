//! The heights along a road. They stay near the ground, keep the grade, clear water, and meet what is level already.

use std::ops::RangeInclusive;

use glam::{DVec2, DVec3};
use karst_base::Cancelled;

use super::shaping::level_half_width;
use super::{RoadProblem, RoadSettings};
use crate::math::lerp;
use crate::raster::Workers;
use crate::segments::NearIndex;
use crate::{Column, Landscape};

/// The triangles of the ground add a little to the grade, so the plan keeps to this share of it.
const GRADE_SHARE: f32 = 0.94;
/// A deck lies this many metres above the water, and any other part of a road this many.
pub(super) const DECK_CLEARANCE: f32 = 1.3;
const SHORE_CLEARANCE: f32 = 0.3;
/// A miss of fewer metres than this is no step.
const STEP_TOLERANCE: f32 = 0.15;

#[derive(Default)]
pub struct Profile {
    pub heights: Vec<f32>,
    pub is_bridge: Vec<bool>,
    /// How far the ground at the road's edges is from its height, in metres.
    pub earthworks: Vec<f32>,
}

/// How much the height may change from each point to the next.
pub struct Grades(Vec<f32>);

impl Grades {
    pub fn along(line: &[DVec2], settings: &RoadSettings, cell_size: f32) -> Self {
        let rise_in_cell = settings.max_grade * GRADE_SHARE * cell_size;
        Self(line.windows(2).map(|pair| pair[0].distance(pair[1]) as f32 * rise_in_cell).collect())
    }

    /// Makes the road gentler around a segment.
    pub fn ease_around(&mut self, segment: usize) {
        self.0.iter_mut().take(segment + 4).skip(segment.saturating_sub(3)).for_each(|rise| *rise *= 0.9);
    }

    /// Returns the highest line that keeps the grade and is nowhere above the values.
    fn below(&self, values: &[f32]) -> Vec<f32> {
        let mut line = values.to_vec();
        for (index, rise) in self.0.iter().enumerate() {
            line[index + 1] = line[index + 1].min(line[index] + rise);
        }
        for (index, rise) in self.0.iter().enumerate().rev() {
            line[index] = line[index].min(line[index + 1] + rise);
        }
        line
    }

    fn above(&self, values: &[f32]) -> Vec<f32> {
        let negated = |values: &[f32]| values.iter().map(|value| -value).collect::<Vec<_>>();
        negated(&self.below(&negated(values)))
    }

    /// Returns a line that keeps the grade, and cuts as deep as it fills.
    fn through(&self, values: &[f32]) -> Vec<f32> {
        self.below(values).into_iter().zip(self.above(values)).map(|(low, high)| low.midpoint(high)).collect()
    }
}

/// The least and the most that each point's height may be.
#[derive(Clone)]
struct Limits {
    lowest: Vec<f32>,
    highest: Vec<f32>,
}

impl Limits {
    fn pin(&mut self, index: usize, height: f32) {
        self.lowest[index] = height;
        self.highest[index] = height;
    }

    fn spread(&self, grades: &Grades) -> Self {
        Self { lowest: grades.above(&self.lowest), highest: grades.below(&self.highest) }
    }

    fn can_be_kept(&self) -> bool {
        self.lowest.iter().zip(&self.highest).all(|(low, high)| *low <= high + STEP_TOLERANCE)
    }
}

/// What lies under a road.
pub struct Survey {
    ground: Vec<f32>,
    sides: Vec<[f32; 2]>,
    is_bridge: Vec<bool>,
    is_wet: Vec<bool>,
    limits: Limits,
}

impl Survey {
    /// `line` has at least two world cells.
    pub fn of(
        settings: &RoadSettings,
        land: &Landscape,
        line: &[DVec2],
        grades: &Grades,
        workers: Workers,
    ) -> Result<Self, Cancelled> {
        let count = line.len();
        let [first, last] = land.limits();
        let column_at = |cell: DVec2| {
            land.column_at((cell - land.origin().as_dvec2()).clamp(first, last)).ok_or(Cancelled)
        };
        let half_width = f64::from(level_half_width(settings, land.cell_size()));
        let mut columns = Vec::new();
        let mut sides = Vec::new();
        for (index, &cell) in line.iter().enumerate() {
            workers.progress.check()?;
            let aside =
                (line[(index + 1).min(count - 1)] - line[index.saturating_sub(1)]).normalize_or_zero().perp()
                    * half_width;
            columns.push(column_at(cell)?);
            sides.push([column_at(cell - aside)?.ground, column_at(cell + aside)?.ground]);
        }
        let ground: Vec<f32> = columns.iter().map(|column| column.ground).collect();
        let mut limits = Limits {
            lowest: columns.iter().map(|column| (column.level + SHORE_CLEARANCE).max(f32::MIN)).collect(),
            highest: vec![f32::MAX; count],
        };
        // A bridge reaches far enough onto each bank for the embankment to end there.
        let overhang = (half_width / line[0].distance(line[1])).ceil() as usize + 1;
        let mut is_bridge = vec![false; count];
        for (index, column) in columns.iter().enumerate().filter(|(_, column)| column.is_wet()) {
            let near = index.saturating_sub(overhang)..(index + overhang + 1).min(count);
            is_bridge[near.clone()].fill(true);
            limits.lowest[near]
                .iter_mut()
                .for_each(|lowest| *lowest = lowest.max(column.level + DECK_CLEARANCE));
        }
        let is_on_site = land.level_sites_along(line);
        for (index, &cell) in line.iter().enumerate() {
            let next = index.min(count - 2);
            let is_gentle = (ground[next + 1] - ground[next]).abs() * GRADE_SHARE <= grades.0[next];
            match land.overlay().geography.road_height_at(cell, 2.0 * land.cell_size() + 1.0) {
                Some((height, is_on_bridge)) => {
                    limits.pin(index, height);
                    is_bridge[index] |= is_on_bridge;
                }
                None if is_gentle && !is_bridge[index] && is_on_site(cell) => {
                    limits.pin(index, ground[index])
                }
                None => {}
            }
        }
        Ok(Self { ground, sides, is_bridge, is_wet: columns.iter().map(Column::is_wet).collect(), limits })
    }

    /// Lists the first and the last point of each bridge.
    pub fn spans(&self) -> impl Iterator<Item = RangeInclusive<usize>> {
        bridge_spans(&self.is_bridge)
    }
}

/// A run of at least two flagged points is a bridge.
pub(super) fn bridge_spans(is_bridge: &[bool]) -> impl Iterator<Item = RangeInclusive<usize>> {
    let mut next = 0;
    is_bridge.chunk_by(PartialEq::eq).filter_map(move |run| {
        next += run.len();
        (run[0] && run.len() > 1).then(|| next - run.len()..=next - 1)
    })
}

/// Lists the pairs of points at which a road crosses or touches itself.
fn crossings(line: &[DVec2], half_width: f32) -> Vec<[usize; 2]> {
    let places: Vec<_> = line.iter().map(|cell| (cell - line[0]).as_vec2()).collect();
    let spacing = places[1].length();
    let reach = half_width.max(spacing);
    let mut index = NearIndex::default();
    let mut pairs = Vec::new();
    for (own, &place) in places.iter().enumerate() {
        let touches = |&other: &usize| {
            place.distance(places[other]) < reach && (own - other) as f32 * spacing > 3.0 * reach
        };
        pairs.extend(index.near(place).filter(touches).map(|other| [other, own]));
        index.insert(own, [place; 2], reach);
    }
    pairs
}

impl Profile {
    pub fn of(
        settings: &RoadSettings,
        cell_size: f32,
        line: &[DVec2],
        survey: &Survey,
        grades: &Grades,
    ) -> (Self, Option<RoadProblem>) {
        let count = line.len();
        let Survey { ground, sides, is_bridge, is_wet, limits } = survey;
        let dead_end = [0, count - 1].into_iter().find(|&end| is_wet[end] && limits.highest[end] == f32::MAX);
        let mut wanted = limits.clone();
        let without_ends = wanted.spread(grades);
        for end in [0, count - 1] {
            if wanted.highest[end] == f32::MAX {
                wanted.pin(end, ground[end].max(without_ends.lowest[end]));
            }
        }
        let limits = Some(wanted.spread(grades)).filter(Limits::can_be_kept).unwrap_or(without_ends);

        let crossings = crossings(line, level_half_width(settings, cell_size));
        let mut heights: Vec<f32> =
            ground.iter().zip(&wanted.lowest).map(|(ground, lowest)| ground.max(*lowest)).collect();
        for _ in 0..if crossings.is_empty() { 24 } else { 200 } {
            let before = heights.clone();
            for (height, around) in heights.iter_mut().skip(1).zip(before.windows(3)) {
                *height = (around[0] + around[2] + 2.0 * around[1]) / 4.0;
            }
            for pair in &crossings {
                let mean = heights[pair[0]].midpoint(heights[pair[1]]);
                pair.iter().for_each(|&index| heights[index] = mean);
            }
            heights = grades.through(&heights);
            for (index, height) in heights.iter_mut().enumerate() {
                *height = height.min(limits.highest[index]).max(limits.lowest[index]);
            }
        }

        // A deck does not sag with the ground below it.
        for (first, last) in survey.spans().map(RangeInclusive::into_inner) {
            for index in first..last {
                let on_chord =
                    lerp(heights[first], heights[last], (index - first) as f32 / (last - first) as f32);
                heights[index] = heights[index].max(on_chord.min(limits.highest[index]));
            }
        }

        let place_of = |index: usize| DVec3::new(line[index].x, heights[index].into(), line[index].y);
        let worst = |measure: &dyn Fn(usize) -> f32, allowed: f32| {
            let (index, value) =
                (0..count).map(|index| (index, measure(index))).max_by(|a, b| a.1.total_cmp(&b.1))?;
            (value > allowed).then(|| (place_of(index), value))
        };
        let miss = |index: usize| {
            (wanted.lowest[index] - heights[index]).max(heights[index] - wanted.highest[index])
        };
        let depth =
            |index: usize| if is_bridge[index] { 0.0 } else { (heights[index] - ground[index]).abs() };
        let problem = dead_end
            .map(|end| RoadProblem::EndsInWater(place_of(end)))
            .or_else(|| {
                worst(&miss, 2.0 * STEP_TOLERANCE).map(|(place, height)| RoadProblem::Step { place, height })
            })
            .or_else(|| {
                worst(&depth, 1.25 * settings.max_cut)
                    .map(|(place, depth)| RoadProblem::DeepCut { place, depth })
            });
        let earthwork =
            |(height, sides): (&f32, &[f32; 2])| (height - sides[0]).abs().max((height - sides[1]).abs());
        let earthworks = heights.iter().zip(sides).map(earthwork).collect();
        (Self { heights, is_bridge: is_bridge.clone(), earthworks }, problem)
    }
}
