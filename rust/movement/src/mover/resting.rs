//! Brings a body that had nowhere to go back to its spot, after it has made way.

use glam::Vec3;

use super::Mover;
use crate::avoidance::Wish;
use crate::body::AgentBody;
use crate::queries::NavigationMap;
use crate::status::{MoverEvents, TravelStatus};

/// A displaced body waits this many seconds before it returns.
const RETURN_DELAY: f32 = 0.8;
/// A displaced body returns at this many metres a second.
pub const RETURN_SPEED: f32 = 1.2;
/// A body displaced by more than this many metres does not return.
const MAX_RETURN_DISTANCE: f32 = 30.0;
/// Whoever has taken the spot may only be making way too, so it tries again this often, after this many seconds.
const MAX_RETRIES: u8 = 2;
const RETRY_DELAY: f32 = 2.0;
/// Two in a corridor could push each other off their spots for ever. One that this happens to so often, without this
/// many seconds of peace in between, therefore stays where it is.
const MAX_RETURNS: u8 = 3;
const PEACE_TIME: f64 = 15.0;

#[derive(Default)]
pub struct Disturbances {
    count: u8,
    last_at: f64,
}

#[derive(Clone, Copy)]
pub struct RestingSpot {
    pub position: Vec3,
    time_to_return: f32,
    retries: u8,
}

impl Mover {
    pub(super) fn note_making_way(&mut self, body: &AgentBody, is_parked: bool, now: f64) {
        let Disturbances { count, last_at } = &mut self.disturbances;
        if now - std::mem::replace(last_at, now) > PEACE_TIME || !is_parked {
            *count = 0;
        } else if self.resting_spot.is_none() && self.avoidance.yields_to_returning {
            *count = count.saturating_add(1);
        }
        // In a gathering one place is as good as another, and going back would keep it stirring.
        if self.avoidance.is_in_gathering() || *count >= MAX_RETURNS {
            self.resting_spot = None;
        } else if is_parked {
            let first = RestingSpot { position: body.position(), time_to_return: 0.0, retries: 0 };
            self.resting_spot.get_or_insert(first).time_to_return = RETURN_DELAY;
            // A wall may now lie between it and the path that it had.
            self.navigator.forget_path();
        }
    }

    /// The trip back is the mover's own affair, so it leaves no events.
    pub(super) fn return_to_spot(
        &mut self,
        map: &mut impl NavigationMap,
        body: &AgentBody,
        step: f32,
    ) -> Wish {
        let Some(mut spot) = self.resting_spot.take() else { return self.wish };
        spot.time_to_return -= step;
        if spot.time_to_return > 0.0 {
            self.resting_spot = Some(spot);
            return self.wish;
        }
        let given_wish = self.wish;
        let settings = self.settings;
        let events = self.navigator.events;
        self.settings.arrival_distance = 0.05;
        self.settings.leaves_map = true;
        if body.position().distance(spot.position) < MAX_RETURN_DISTANCE {
            let status = self.go_to(map, body, spot.position, RETURN_SPEED, step);
            let is_there = body.offset_to(spot.position).length() < body.capsule.radius / 2.0;
            self.resting_spot = match status {
                TravelStatus::Moving => Some(spot),
                _ if is_there || spot.retries == MAX_RETRIES => None,
                _ => Some(RestingSpot { time_to_return: RETRY_DELAY, retries: spot.retries + 1, ..spot }),
            };
        }
        self.settings = settings;
        self.navigator.events = MoverEvents { reached_link: self.navigator.events.reached_link, ..events };
        Wish { has_been_there: true, is_returning: true, ..std::mem::replace(&mut self.wish, given_wish) }
    }
}
