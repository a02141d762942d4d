//! Which tiles need colliders: now, soon, or no longer.

use glam::DVec2;
use rustc_hash::FxHashMap;

use super::{Tile, TileLayout, Viewer};

/// A body is taken to touch the ground within this distance of its origin.
const BODY_METRES: f64 = 4.0;
/// Without this limit, tiny cells would have each body wait for thousands of tiles.
const MAX_BODY_CELLS: f64 = 48.0;
/// Above this many metres a second, a viewer gets colliders on a narrower strip. Otherwise they would fill the budget.
const FAST_VIEWER_SPEED: f64 = 20.0;
const SECONDS_AHEAD: f64 = 3.0;
const MAX_TILES_AHEAD: f64 = 24.0;
const MAX_TILES_AROUND: f64 = 16.0;
/// A tile that nobody is near any more is kept this long, in case they turn back.
const LINGER_SECONDS: f64 = 2.0;

/// Something that needs colliders around it. Its units are cells and seconds.
#[derive(Clone, Copy, Debug)]
pub struct TrackedBody {
    pub place: DVec2,
    pub velocity: DVec2,
    /// It may touch the ground within this distance.
    pub size: f64,
    /// It wants colliders within this distance.
    pub reach: f64,
}

impl TrackedBody {
    /// A viewer has a `collision_distance`, in metres. Any other body wants colliders only close by.
    pub fn new(
        Viewer { place, velocity }: Viewer,
        cells_per_metre: f64,
        collision_distance: Option<f64>,
    ) -> Self {
        let size = (BODY_METRES * cells_per_metre).min(MAX_BODY_CELLS);
        let narrowing = (FAST_VIEWER_SPEED * cells_per_metre / velocity.length()).min(1.0);
        let reach = collision_distance.map_or(4.0 * size, |metres| metres * cells_per_metre * narrowing);
        Self { place, velocity, size, reach }
    }
}

pub struct ColliderPlanner<C> {
    /// Only its level 0 counts.
    pub layout: TileLayout,
    /// Each collider is kept with the time at which it was last wanted.
    loaded: FxHashMap<Tile, (C, f64)>,
    stale: Vec<Tile>,
    clock: f64,
}

impl<C> ColliderPlanner<C> {
    pub fn new(side: f64, limits: [DVec2; 2]) -> Self {
        let layout = TileLayout { side, reach: 0.0, top: 0, view: 0.0, limits };
        Self { layout, loaded: FxHashMap::default(), stale: Vec::new(), clock: 0.0 }
    }

    fn capped(&self, reach: f64) -> f64 {
        reach.min(MAX_TILES_AROUND * self.layout.side)
    }

    /// Lists the missing tiles that a body could touch within two steps of `seconds` each.
    pub fn missing_within_step(&self, body: &TrackedBody, seconds: f64) -> impl Iterator<Item = Tile> {
        let stride = (2.0 * seconds * body.velocity.length()).min(4.0 * self.layout.side);
        let near = self.layout.tiles_near(0, body.place, self.capped(body.size + stride));
        near.filter(|tile| !self.loaded.contains_key(tile))
    }

    /// Lists the missing tiles around the bodies and on their way, nearest first. It is called `seconds` after the last call.
    pub fn update(&mut self, bodies: &[TrackedBody], seconds: f64) -> Vec<Tile> {
        self.clock += seconds;
        let layout = self.layout;
        let mut missing = FxHashMap::<Tile, f64>::default();
        for body in bodies {
            let way = (body.velocity * SECONDS_AHEAD).clamp_length_max(MAX_TILES_AHEAD * layout.side);
            let stops = (way.length() / layout.side * 2.0) as u32;
            let ahead = (1..=stops).map(|stop| body.place + way * f64::from(stop) / f64::from(stops));
            let beside = body.size.min(layout.side) + layout.side / 2.0;
            let around = self.capped(body.reach.max(body.size));
            let on_way = ahead.flat_map(|place| layout.tiles_near(0, place, beside));
            for tile in layout.tiles_near(0, body.place, around).chain(on_way) {
                if let Some((_, wanted_at)) = self.loaded.get_mut(&tile) {
                    *wanted_at = self.clock;
                } else {
                    let distance = layout.distance(tile, body.place);
                    missing.entry(tile).and_modify(|known| *known = known.min(distance)).or_insert(distance);
                }
            }
        }
        let stale = self.loaded.iter().filter(|(_, (_, wanted_at))| self.clock - wanted_at > LINGER_SECONDS);
        self.stale = stale.map(|(tile, _)| *tile).collect();
        let mut missing: Vec<_> = missing.into_iter().collect();
        missing.sort_by(|a, b| a.1.total_cmp(&b.1));
        missing.into_iter().map(|(tile, _)| tile).collect()
    }

    pub fn has(&self, tile: Tile) -> bool {
        self.loaded.contains_key(&tile)
    }

    /// The tile must not be loaded yet.
    pub fn insert(&mut self, tile: Tile, collider: C) {
        self.loaded.insert(tile, (collider, self.clock));
    }

    pub fn remove(&mut self, tile: Tile) -> Option<C> {
        self.stale.retain(|stale| *stale != tile);
        self.loaded.remove(&tile).map(|(collider, _)| collider)
    }

    pub fn take_stale(&mut self) -> Option<C> {
        self.loaded.remove(&self.stale.pop()?).map(|(collider, _)| collider)
    }

    pub fn colliders(&self) -> impl ExactSizeIterator<Item = (Tile, &C)> {
        self.loaded.iter().map(|(&tile, (collider, _))| (tile, collider))
    }
}
