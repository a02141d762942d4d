//! The `KarstClock` class, which holds the time of day.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use godot::global::Error;
use godot::prelude::*;
use karst_scene::threads::threads;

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
