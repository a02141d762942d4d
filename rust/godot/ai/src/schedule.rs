//! The time of day, and the `KarstScheduleEntry` resource that goes by it.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use godot::global::Error;
use godot::prelude::*;
use karst_ai::ScheduleEntry;

use super::member::Config;
use karst_scene::threads::threads;
use karst_scene::watched::{Checks, DISTANCES, Watched};

static HOUR: AtomicU32 = AtomicU32::new(12.0_f32.to_bits());

pub fn hour() -> f32 {
    f32::from_bits(HOUR.load(Relaxed))
}

/// The time of day that schedules go by. It starts at noon, and moves only when the game sets it.
#[derive(GodotClass)]
#[class(no_init, tool)]
pub struct KarstClock;

#[threads(any)]
#[godot_api]
impl KarstClock {
    /// Sets the time of day, in hours. Whole days are taken off, so 25.5 is half past one.
    #[func]
    fn set_hour(hour: f64) -> Error {
        if !hour.is_finite() {
            godot::global::push_warning(vslice![format!(
                "KarstClock: the hour is {hour}, but must be finite"
            )]);
            return Error::ERR_INVALID_PARAMETER;
        }
        HOUR.store((hour.rem_euclid(24.0) as f32 % 24.0).to_bits(), Relaxed);
        Error::OK
    }

    /// The time of day, from 0 up to 24.
    #[func]
    fn get_hour() -> f64 {
        hour().into()
    }
}

/// Where a character is from one hour of `KarstClock`'s day until the next entry begins.
#[derive(GodotClass)]
#[class(init, tool, base = Resource)]
pub struct KarstScheduleEntry {
    /// When it sets off.
    #[export(range = (0.0, 24.0, 0.01, suffix = "h"))]
    hour: Watched<f64>,
    /// A node to stand at, or a route to walk, as a path from the node that has the schedule. Empty is its home.
    #[export]
    place: Watched<NodePath>,
    /// How far around a single place it strolls.
    #[export(range = (0.0, 100.0, 0.01, or_greater, suffix = "m"))]
    radius: Watched<f64>,
}

/// Leaves out empty and faulty entries.
pub fn read(entries: &Array<Option<Gd<KarstScheduleEntry>>>, config: &mut Config, checks: &mut Checks) {
    config.settings.schedule.clear();
    config.places.clear();
    for entry in entries.iter_shared().flatten() {
        let (entry, mut read) = (entry.bind(), ScheduleEntry { hour: f32::NAN, radius: 0.0 });
        checks.number(&mut read.hour, "an hour of its schedule", *entry.hour, 0.0..=24.0);
        checks.number(&mut read.radius, "a radius of its schedule", *entry.radius, DISTANCES);
        if !read.hour.is_nan() {
            config.settings.schedule.push(read);
            config.places.push(entry.place.clone());
        }
    }
}
