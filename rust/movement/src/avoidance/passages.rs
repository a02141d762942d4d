//! Lets bodies through a narrow passage in one direction at a time, as signals do on a single railway track.
//!
//! A body reserves a whole passage before it enters, so two never meet inside. Any number may follow each other.

use glam::Vec3;
use rustc_hash::FxHashMap;

use super::narrows::NarrowPlace;
use crate::body::{AgentBody, ObjectId, WorldId};

/// A body reserves a passage from this near, in metres.
const RESERVE_DISTANCE: f32 = 3.0;
/// From this near, it is too late to stop.
const COMMIT_DISTANCE: f32 = 0.3;
/// Those who come this many seconds after one who waits on the other side have to wait in turn.
const BATCH_TIME: f64 = 8.0;
/// A passage that is wide enough for two takes turns all the same, once more than this many want it.
const MAX_FREE_TRAFFIC: usize = 10;
/// A claim that has not been renewed for this many seconds is void, as when its body is paused.
const CLAIM_TIME: f64 = 1.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Signal {
    /// No passage is near, or nobody else wants it.
    #[default]
    Clear,
    Admitted,
    Wait,
}

#[derive(Default)]
struct Claim {
    world_id: WorldId,
    places: Vec<NarrowPlace>,
    bounds: [Vec3; 2],
    radius: f32,
    priority: f32,
    signal: Signal,
    made_at: f64,
    renewed_at: f64,
}

impl Claim {
    /// Returns whether the other goes the opposite way, and the least width that the two share. `None` if they
    /// share no place.
    fn overlap(&self, other: &Self) -> Option<(bool, f32)> {
        let are_near =
            self.bounds[0].cmple(other.bounds[1]).all() && other.bounds[0].cmple(self.bounds[1]).all();
        if !are_near || self.world_id != other.world_id {
            return None;
        }
        let pairs = self.places.iter().flat_map(|own| other.places.iter().map(move |their| (own, their)));
        let shared = pairs.filter(|(own, their)| {
            let offset = own.middle - their.middle;
            offset.with_y(0.0).length() < 0.5 + own.width.min(their.width) / 2.0 && offset.y.abs() < 1.0
        });
        shared
            .map(|(own, their)| (own.direction.dot(their.direction) < -0.3, own.width.min(their.width)))
            .reduce(|a, b| (a.0 || b.0, a.1.min(b.1)))
    }
}

#[derive(Default)]
pub struct PassageClaims(FxHashMap<ObjectId, Claim>);

impl PassageClaims {
    pub fn release(&mut self, id: ObjectId) {
        self.0.remove(&id);
    }

    pub fn extend(&mut self, id: ObjectId, now: f64) {
        if let Some(claim) = self.0.get_mut(&id) {
            claim.renewed_at = now;
        }
    }

    /// Renews the claim of a body that is `distance` before a passage, and tells it whether to go on.
    pub fn renew(
        &mut self,
        body: &AgentBody,
        priority: f32,
        places: &[NarrowPlace],
        distance: f32,
        now: f64,
    ) -> Signal {
        let Some(first) = places.first() else {
            self.release(body.id);
            return Signal::Clear;
        };
        let is_same_passage = |claim: &Claim| {
            now - claim.renewed_at < CLAIM_TIME
                && claim.places.iter().any(|place| place.middle.distance(first.middle) < 1.5)
        };
        let previous = self.0.remove(&body.id).filter(is_same_passage);
        let mut own = previous.unwrap_or(Claim { made_at: now, ..Claim::default() });
        let middles = || places.iter().map(|place| place.middle);
        own.bounds = [middles().fold(Vec3::MAX, Vec3::min) - 0.7, middles().fold(Vec3::MIN, Vec3::max) + 0.7];
        own.places.clear();
        own.places.extend(places);
        own.world_id = body.world_id;
        own.radius = body.capsule.radius;
        own.priority = priority;
        own.renewed_at = now;
        let is_barred = distance > COMMIT_DISTANCE && self.is_barred(&own, distance, now);
        own.signal = match () {
            _ if is_barred => Signal::Wait,
            _ if distance <= RESERVE_DISTANCE => Signal::Admitted,
            _ => Signal::Clear,
        };
        let signal = own.signal;
        self.0.insert(body.id, own);
        signal
    }

    fn is_barred(&self, own: &Claim, distance: f32, now: f64) -> bool {
        let mut traffic = 1;
        let mut is_opposed = false;
        for other in self.0.values().filter(|other| now - other.renewed_at < CLAIM_TIME) {
            let Some((is_oncoming, width)) = own.overlap(other) else { continue };
            traffic += 1;
            let is_overdue = other.priority > own.priority
                || other.priority == own.priority && other.made_at + BATCH_TIME < own.made_at;
            let goes_first = match other.signal {
                Signal::Clear => false,
                // Two may both be admitted from before the crowd came, and then neither is held back.
                Signal::Admitted => own.signal != Signal::Admitted,
                Signal::Wait => {
                    is_overdue && (own.signal != Signal::Admitted || distance > RESERVE_DISTANCE / 2.0)
                }
            };
            if is_oncoming && goes_first {
                if width < own.radius + other.radius + 0.1 {
                    return true;
                }
                is_opposed = true;
            }
        }
        is_opposed && traffic > MAX_FREE_TRAFFIC
    }
}
