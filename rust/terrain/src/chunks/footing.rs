//! Which tiles need colliders: now, soon, or no longer.

use glam::DVec2;
use rustc_hash::FxHashMap;

use super::{Layout, Tile};

const SECONDS_AHEAD: f64 = 3.0;
const MAX_TILES_AHEAD: f64 = 24.0;
const MAX_TILES_AROUND: f64 = 16.0;
/// A tile that nobody is near any more is kept this long, in case they turn back.
const LINGER_SECONDS: f64 = 2.0;

/// In cells and seconds.
#[derive(Clone, Copy, Debug)]
pub struct Mover {
    pub place: DVec2,
    pub velocity: DVec2,
    /// Within this it may touch the ground.
    pub size: f64,
    /// Within this it wants colliders.
    pub reach: f64,
}

pub struct Footing<C> {
    /// Only its level 0 counts.
    pub layout: Layout,
    /// With the time at which each was last wanted.
    loaded: FxHashMap<Tile, (C, f64)>,
    stale: Vec<Tile>,
    clock: f64,
}

impl<C> Footing<C> {
    pub fn new(side: f64, limits: [DVec2; 2]) -> Self {
        let layout = Layout { side, reach: 0.0, top: 0, view: 0.0, limits };
        Self { layout, loaded: FxHashMap::default(), stale: Vec::new(), clock: 0.0 }
    }

    fn capped(&self, reach: f64) -> f64 {
        reach.min(MAX_TILES_AROUND * self.layout.side)
    }

    /// The missing tiles that it could touch within two steps of `seconds` each.
    pub fn lacks(&self, mover: &Mover, seconds: f64) -> impl Iterator<Item = Tile> {
        let stride = (2.0 * seconds * mover.velocity.length()).min(4.0 * self.layout.side);
        let near = self.layout.tiles_near(0, mover.place, self.capped(mover.size + stride));
        near.filter(|tile| !self.loaded.contains_key(tile))
    }

    /// The missing tiles around the movers and on their way, nearest first, `seconds` after the last call.
    pub fn look(&mut self, movers: &[Mover], seconds: f64) -> Vec<Tile> {
        self.clock += seconds;
        let (layout, mut missing) = (self.layout, FxHashMap::<Tile, f64>::default());
        for mover in movers {
            let way = (mover.velocity * SECONDS_AHEAD).clamp_length_max(MAX_TILES_AHEAD * layout.side);
            let stops = (way.length() / layout.side * 2.0) as u32;
            let ahead = (1..=stops).map(|stop| mover.place + way * f64::from(stop) / f64::from(stops));
            let (beside, around) =
                (mover.size.min(layout.side) + layout.side / 2.0, self.capped(mover.reach.max(mover.size)));
            let on_way = ahead.flat_map(|place| layout.tiles_near(0, place, beside));
            for tile in layout.tiles_near(0, mover.place, around).chain(on_way) {
                if let Some((_, wanted_at)) = self.loaded.get_mut(&tile) {
                    *wanted_at = self.clock;
                } else {
                    let distance = layout.distance(tile, mover.place);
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

    /// It must not be there yet.
    pub fn insert(&mut self, tile: Tile, collider: C) {
        self.loaded.insert(tile, (collider, self.clock));
    }

    pub fn take_stale(&mut self) -> Option<C> {
        self.loaded.remove(&self.stale.pop()?).map(|(collider, _)| collider)
    }

    pub fn colliders(&self) -> impl ExactSizeIterator<Item = (Tile, &C)> {
        self.loaded.iter().map(|(&tile, (collider, _))| (tile, collider))
    }
}
