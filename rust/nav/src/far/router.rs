//! Chooses the level on which a route is searched for, and the thread.

use glam::{DVec3, Vec3Swizzles};
use karst_base::Job;

use super::barriers::Barriers;
use super::flight::over_the_land;
use super::land::Land;
use super::route::CoarseRoute;
use super::slope_map::{HeightAccess, Interrupted, SlopeMap};
use super::slope_search::{SearchOutcome, search};
use super::traveller::Traveller;
use super::trip::TripFailure;

/// A route may be this many times as long as the straight line, and so many metres and cells more.
const MAX_DETOUR: f64 = 3.0;
const EXTRA_METRES: f64 = 1000.0;
const EXTRA_CELLS: f64 = 256.0;
/// A pocket of up to this many cells is searched again in finer detail, since a narrow ramp may lead out of it.
const MAX_REFINED_CELLS: usize = 30_000;
/// Once so many routes have proved impassable, the next finer level is tried first.
const BARRIERS_FOR_FINER_LEVEL: u32 = 2;

pub(super) type RouteResult = Result<CoarseRoute, TripFailure>;

pub(super) enum Routing {
    Done(RouteResult),
    /// The job gives `None` if it was cancelled.
    Running(Job<Option<RouteResult>>),
}

pub(super) struct RouteRequest {
    pub land: Land,
    pub traveller: Traveller,
    /// These are in land space.
    pub ends: [DVec3; 2],
    pub barriers: Barriers,
}

impl RouteRequest {
    /// Answers at once if the search is short and its heights are cached.
    pub fn start(self) -> Routing {
        match self.run(HeightAccess::Cached) {
            Ok(result) => Routing::Done(result),
            Err(Interrupted) => Routing::Running(Job::queue_slow(move |progress| {
                self.run(HeightAccess::Computing(progress)).ok()
            })),
        }
    }

    fn run(&self, reading: HeightAccess) -> Result<RouteResult, Interrupted> {
        let Self { land, traveller, ends, barriers } = self;
        let distance = ((ends[1] - ends[0]) * land.scale).xz().length();
        let mut level = land.route_level(distance);
        let max_length = MAX_DETOUR * distance + EXTRA_METRES.max(EXTRA_CELLS * land.cell_size(level));
        if !barriers.is_empty() {
            level = level.min(barriers.level);
        }
        // Land that has hidden barriers is likely to hide more, and finding each on foot takes longer than computing it.
        if barriers.count >= BARRIERS_FOR_FINER_LEVEL
            && level > land.finest_level(distance)
            && !land.is_flat()
        {
            let mut map = SlopeMap::new(land, level - 1, reading, barriers, traveller, *ends);
            if let SearchOutcome::Found(corners) = search(&mut map, *ends, max_length as f32)? {
                return Ok(Ok(CoarseRoute::new(corners, level - 1)));
            }
        }
        loop {
            let mut map = SlopeMap::new(land, level, reading, barriers, traveller, *ends);
            if traveller.flies {
                return Ok(Ok(CoarseRoute::new(over_the_land(&mut map, *ends, traveller)?, level)));
            }
            if land.is_flat() && barriers.is_empty() {
                return Ok(Ok(CoarseRoute::new(ends.to_vec(), level)));
            }
            match search(&mut map, *ends, max_length as f32)? {
                SearchOutcome::Found(corners) => return Ok(Ok(CoarseRoute::new(corners, level))),
                SearchOutcome::Enclosed { cells }
                    if level > 0 && cells <= MAX_REFINED_CELLS && !land.is_flat() =>
                {
                    level -= 1
                }
                SearchOutcome::Enclosed { .. } if barriers.is_empty() => {
                    return Ok(Err(if land.source.has_water() {
                        TripFailure::TooSteepOrDeep
                    } else {
                        TripFailure::TooSteep
                    }));
                }
                SearchOutcome::Enclosed { .. } => return Ok(Err(TripFailure::Blocked)),
                SearchOutcome::TooFar => return Ok(Err(TripFailure::DetourTooLong)),
            }
        }
    }
}
