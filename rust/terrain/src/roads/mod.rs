//! Roads: a line that may find its own way, heights along it that keep to a grade, and the ground cut and filled to those.

mod bridge;
mod problems;
mod profile;
mod routing;
mod shaping;

use std::ops::RangeInclusive;
use std::sync::Arc;

use glam::{DVec2, DVec3, I64Vec2, Vec2, Vec3Swizzles};
use karst_base::{Cancelled, SettingError, check_range};

pub use self::bridge::{Beam, Bridge};
use self::profile::{Grades, Profile, Survey, bridge_spans};
use crate::fields::{Fields, settings};
use crate::geography::{check_line, resampled};
use crate::raster::Workers;
use crate::segments::NearIndex;
use crate::{CellRect, Landscape, Overlay, rect_around};

const MAX_LENGTH_CELLS: f64 = 30_000.0;
const MAX_LENGTH_METRES: f64 = 100_000.0;
const ATTEMPTS: usize = 6;
const MAX_WAYPOINTS: usize = 64;
const MAX_WIDTH_CELLS: f32 = 64.0;

settings! {
    /// These are named as the properties of `KarstRoad` are.
    RoadSettings {
        width: f32 = 5.0, 0.1..=1000.0;
        max_grade: f32 = 0.12, 0.005..=2.0;
        finds_route: bool = false;
        max_cut: f32 = 8.0, 0.1..=1000.0;
        verge_width: f32 = 1.5, 0.0..=100.0;
        clearance: f32 = 2.5, 0.0..=100.0;
        surface: i64 = -1, -1..=crate::cover::MAX_SURFACES as i64 - 1;
    }
    resolved { node: i64, points: Vec<DVec2> }
}

impl RoadSettings {
    /// `points` are world cells: those to pass with `finds_route`, and else those of the curve.
    pub fn check(&self, cell_size: f32) -> Result<(), SettingError> {
        self.check_ranges()?;
        let widest = self.width + 2.0 * self.verge_width.max(self.clearance);
        check_range(
            "its width with the verges and the clearance, in cells",
            widest / cell_size,
            0.0..=2.0 * MAX_WIDTH_CELLS,
        )?;
        if self.points.windows(2).all(|pair| pair[0].distance(pair[1]) * f64::from(cell_size) < 0.01) {
            return Err(SettingError("it needs at least two points in different places".into()));
        }
        if self.finds_route {
            check_range("with finds_route, the number of its points", self.points.len(), 2..=MAX_WAYPOINTS)?;
        }
        check_line(&self.points, MAX_LENGTH_CELLS.min(MAX_LENGTH_METRES / f64::from(cell_size)))
    }
}

/// What a designer should know of a road. Each place is a world cell in X and Z, with its height in Y.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RoadProblem {
    /// No part of it lies on the land.
    OffTheLand,
    /// It was cut short where it leaves the land.
    LeavesTheLand(DVec3),
    /// No way leads from the point with this index to the next. The road ends at the nearest place that it can reach.
    NoRoute { from: usize, reached: DVec3 },
    /// To keep its grade, it misses a road, a level site or the ground at its end by so many metres.
    Step { place: DVec3, height: f32 },
    /// An end of it is on a bridge that leads nowhere.
    EndsInWater(DVec3),
    /// It lies more than `max_cut` above or below the ground, by so many metres in all.
    DeepCut { place: DVec3, depth: f32 },
}

pub struct Road {
    pub settings: RoadSettings,
    /// The world cell from which places are counted.
    origin: I64Vec2,
    places: Vec<Vec2>,
    profile: Profile,
    index: NearIndex,
    cell_size: f32,
    /// These world cells hold all that it changes.
    pub(crate) bounds: CellRect,
    pub problem: Option<RoadProblem>,
}

impl Road {
    /// `land` must have the water and the earlier roads, and no edits.
    pub(crate) fn plan(
        settings: &RoadSettings,
        land: &Landscape,
        workers: Workers,
    ) -> Result<Arc<Self>, Cancelled> {
        let cell_size = land.cell_size();
        let (mut line, line_problem) = center_line(settings, land, workers)?;
        if line.len() < 2 {
            return Ok(Arc::new(Self::new(settings, cell_size, &[], Profile::default(), line_problem)));
        }
        let mut grades = Grades::along(&line, settings, cell_size);
        let mut survey = Survey::of(settings, land, &line, &grades, workers)?;
        if survey.spans().next().is_some() {
            survey
                .spans()
                .for_each(|span| straighten(&mut line, span, f64::from(settings.width / cell_size)));
            grades = Grades::along(&line, settings, cell_size);
            survey = Survey::of(settings, land, &line, &grades, workers)?;
        }
        // In tight bends and at junctions the ground comes out steeper than the plan, which is then eased there.
        for attempts_left in (0..ATTEMPTS).rev() {
            let (profile, problem) = Profile::of(settings, cell_size, &line, &survey, &grades);
            let road = Arc::new(Self::new(settings, cell_size, &line, profile, line_problem.or(problem)));
            let geography = land.overlay().geography.with_road(Arc::clone(&road));
            let built = road.grades_on(&land.with_overlay(Overlay { geography, ..land.overlay().clone() }));
            let too_steep: Vec<_> = (0..built.len())
                .filter(|&segment| built[segment].1 > f64::from(settings.max_grade))
                .collect();
            if too_steep.is_empty() || attempts_left == 0 {
                return Ok(road);
            }
            too_steep.into_iter().for_each(|segment| grades.ease_around(segment));
            workers.progress.check()?;
        }
        unreachable!("the last attempt returns")
    }

    fn new(
        settings: &RoadSettings,
        cell_size: f32,
        line: &[DVec2],
        profile: Profile,
        problem: Option<RoadProblem>,
    ) -> Self {
        let origin = line.first().map_or(I64Vec2::ZERO, |first| first.as_i64vec2());
        let places = line.iter().map(|cell| (cell - origin.as_dvec2()).as_vec2()).collect();
        let mut road = Self {
            settings: settings.clone(),
            origin,
            places,
            profile,
            index: NearIndex::default(),
            cell_size,
            bounds: rect_around([]),
            problem,
        };
        for segment in 0..road.segment_count() {
            road.index.insert(segment, road.ends_of(segment), road.reach_of(segment));
        }
        road.bounds = rect_around(road.rectangles().into_iter().flatten());
        road
    }

    fn segment_count(&self) -> usize {
        self.places.len().saturating_sub(1)
    }

    fn ends_of(&self, segment: usize) -> [Vec2; 2] {
        [self.places[segment], self.places[segment + 1]]
    }

    /// Lists world cells in X and Z, with the height of the road in Y.
    pub fn center_line(&self) -> impl Iterator<Item = DVec3> {
        let cells = self.places.iter().map(|place| place.as_dvec2() + self.origin.as_dvec2());
        cells.zip(&self.profile.heights).map(|(cell, &height)| DVec3::new(cell.x, height.into(), cell.y))
    }

    pub fn bridges(&self) -> Vec<Bridge> {
        let line: Vec<_> = self.center_line().collect();
        let bridge =
            |span: RangeInclusive<usize>| Bridge { line: line[span].to_vec(), width: self.settings.width };
        bridge_spans(&self.profile.is_bridge).map(bridge).collect()
    }

    /// Lists rectangles of world cells that hold all that it changes.
    pub(crate) fn rectangles(&self) -> Vec<CellRect> {
        let segments: Vec<_> = (0..self.segment_count()).collect();
        let around = |part: &[usize]| {
            let corners = part.iter().fold([Vec2::MAX, Vec2::MIN], |[low, high], &segment| {
                let ([start, end], reach) = (self.ends_of(segment), self.reach_of(segment));
                [low.min(start.min(end) - reach), high.max(start.max(end) + reach)]
            });
            corners.map(|corner| corner.as_dvec2() + self.origin.as_dvec2())
        };
        segments.chunks(24).map(around).collect()
    }

    /// Lists the start and the grade of each segment on some land.
    fn grades_on(&self, land: &Landscape) -> Vec<(DVec3, f64)> {
        let run = |pair: &[DVec3]| pair[0].xz().distance(pair[1].xz()) * f64::from(self.cell_size);
        self.center_line_on(land)
            .windows(2)
            .map(|pair| (pair[0], (pair[1].y - pair[0].y).abs() / run(pair)))
            .collect()
    }

    /// Finds the place where the road is steepest on some land, which may have edits, and its grade there.
    pub fn steepest_on(&self, land: &Landscape) -> Option<(DVec3, f64)> {
        self.grades_on(land).into_iter().max_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// Like [`Self::center_line`], but with what has been stamped and edited since, except on bridges.
    pub fn center_line_on(&self, land: &Landscape) -> Vec<DVec3> {
        let on_land = |(point, &is_bridge): (DVec3, &bool)| {
            let ground =
                (!is_bridge).then(|| land.column_at(point.xz() - land.origin().as_dvec2())).flatten();
            ground.map_or(point, |column| point.with_y(column.ground.into()))
        };
        self.center_line().zip(&self.profile.is_bridge).map(on_land).collect()
    }
}

/// Makes a bridge straight, unless that would move it by more than `slack` cells.
fn straighten(line: &mut [DVec2], span: RangeInclusive<usize>, slack: f64) {
    // The straight line may meet the banks a little further out.
    let (first, last) = (span.start().saturating_sub(1), (span.end() + 1).min(line.len() - 1));
    let (start, end) = (line[first], line[last]);
    let on_chord = |index: usize| start.lerp(end, (index - first) as f64 / (last - first) as f64);
    if (first..=last).all(|index| line[index].distance(on_chord(index)) <= slack) {
        (first..=last).for_each(|index| line[index] = on_chord(index));
    }
}

/// Returns world cells that are evenly spaced.
fn center_line(
    settings: &RoadSettings,
    land: &Landscape,
    workers: Workers,
) -> Result<(Vec<DVec2>, Option<RoadProblem>), Cancelled> {
    let spacing = f64::from(land.cell_size().clamp(2.0, 3.5) / land.cell_size());
    let [low, high] = land.limits().map(|corner| corner + land.origin().as_dvec2());
    let is_on_land = |cell: &DVec2| *cell == cell.clamp(low, high);
    let place_of = |cell: DVec2| {
        let height = land.column_at(cell - land.origin().as_dvec2()).map_or(0.0, |column| column.ground);
        DVec3::new(cell.x, height.into(), cell.y)
    };
    let drawn = resampled(&settings.points, spacing);
    // Of a road that leaves the land and comes back, the longest part is built.
    let Some(kept) =
        drawn.split(|cell| !is_on_land(cell)).max_by_key(|part| part.len()).filter(|part| part.len() > 1)
    else {
        return Ok((Vec::new(), Some(RoadProblem::OffTheLand)));
    };
    let exit = if is_on_land(&drawn[0]) && kept[0] == drawn[0] { kept[kept.len() - 1] } else { kept[0] };
    let mut problem = (kept.len() < drawn.len()).then(|| RoadProblem::LeavesTheLand(place_of(exit)));
    let (mut line, smoothings) = (kept.to_vec(), if settings.finds_route { 6 } else { 2 });
    if settings.finds_route {
        let waypoints: Vec<_> = settings.points.iter().map(|point| point.clamp(low, high)).collect();
        let route = routing::find(settings, land, &waypoints, workers)?;
        problem = route
            .failed_leg
            .map(|from| RoadProblem::NoRoute {
                from,
                reached: place_of(route.corners[route.corners.len() - 1]),
            })
            .or(problem);
        line = resampled(&route.corners, spacing);
    }
    for _ in 0..smoothings {
        let before = line.clone();
        for (point, around) in line.iter_mut().skip(1).zip(before.windows(3)) {
            *point = (around[0] + around[2] + 2.0 * around[1]) / 4.0;
        }
    }
    Ok((resampled(&line, spacing), problem))
}
