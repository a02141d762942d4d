//! Changes that are too large to bake in one frame, cut into squares that wait their turn.

use std::collections::VecDeque;

use glam::{DVec3, I64Vec2, Vec3Swizzles};
use rustc_hash::FxHashMap;

use crate::{NavVolume, ProviderId, WorldBox};

/// A square is this many cells wide, and takes about 2 ms to bake.
const SQUARE_CELLS: f64 = 16.0;
/// Changes that cover no more squares than this are baked at once, as a crater is.
const SMALL_SQUARES: f64 = 4.0;

struct Square {
    region: WorldBox,
    providers: Vec<ProviderId>,
}

/// Its boxes are measured from a corner of the grid, so that a shift of the origin leaves them right.
#[derive(Default)]
pub(super) struct Backlog {
    squares: FxHashMap<I64Vec2, Square>,
    /// A square that changes again keeps its turn, so a brush that is held down starves none.
    turns: VecDeque<I64Vec2>,
    /// How far the grid has followed its target.
    pub scrolled: DVec3,
}

fn square_side(volume: &NavVolume) -> f64 {
    SQUARE_CELLS * volume.frame().cell.x
}

pub(super) fn is_small(volume: &NavVolume, changes: &[(ProviderId, WorldBox)]) -> bool {
    let area_of = |provider| -> f64 {
        let own = changes.iter().filter(|(id, _)| *id == provider);
        let clipped = own.filter_map(|&(_, region)| volume.clip_in_world(region));
        clipped.map(|[low, high]| (high - low).xz().element_product()).sum()
    };
    // A terrain and its scatters report the same place, and share its bake.
    changes.iter().all(|&(id, _)| area_of(id) <= SMALL_SQUARES * square_side(volume).powi(2))
}

impl Backlog {
    pub fn is_empty(&self) -> bool {
        self.turns.is_empty()
    }

    fn origin(&self, volume: &NavVolume) -> DVec3 {
        volume.frame().to_world.translation - self.scrolled
    }

    /// `region` must be finite.
    pub fn add(&mut self, volume: &NavVolume, provider: ProviderId, region: WorldBox) {
        let side = square_side(volume);
        let [low, high] = region.map(|corner| corner - self.origin(volume));
        let [first, last] = [low, high].map(|corner| (corner.xz() / side).floor().as_i64vec2());
        for key in (first.y..=last.y).flat_map(|z| (first.x..=last.x).map(move |x| I64Vec2::new(x, z))) {
            let [near, far] = [key, key + 1].map(|corner| corner.as_dvec2() * side);
            let part =
                [low.max(DVec3::new(near.x, low.y, near.y)), high.min(DVec3::new(far.x, high.y, far.y))];
            let square = self.squares.entry(key).or_insert_with(|| {
                self.turns.push_back(key);
                Square { region: part, providers: Vec::new() }
            });
            square.region = [square.region[0].min(part[0]), square.region[1].max(part[1])];
            if !square.providers.contains(&provider) {
                square.providers.push(provider);
            }
        }
    }

    /// Returns the changes of the square that has waited longest.
    pub fn take(&mut self, volume: &NavVolume) -> Vec<(ProviderId, WorldBox)> {
        let Some(square) = self.turns.pop_front().and_then(|key| self.squares.remove(&key)) else {
            return Vec::new();
        };
        let region = square.region.map(|corner| corner + self.origin(volume));
        square.providers.into_iter().map(|provider| (provider, region)).collect()
    }
}
