//! Shows Karst's times and queue lengths as custom monitors in the engine's debugger.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use godot::classes::{Engine, Performance};
use godot::prelude::*;

/// The debugger asks about once a second, so times are given over this many frames.
const FRAMES: usize = 60;

#[derive(Clone, Copy)]
pub enum Area {
    Terrain,
    Navigation,
    Characters,
    /// This is a part of the characters' time.
    Queries,
}

const AREAS: [(Area, &str); 4] = [
    (Area::Terrain, "terrain"),
    (Area::Navigation, "navigation"),
    (Area::Characters, "characters"),
    (Area::Queries, "queries"),
];

thread_local! {
    /// Each area has a ring of frames, each with its number and its time.
    static TIMES: RefCell<[[(u64, Duration); FRAMES + 1]; AREAS.len()]> =
        const { RefCell::new([[(0, Duration::ZERO); FRAMES + 1]; AREAS.len()]) };
    static NAMES: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

/// Only the main thread's time is shown.
pub fn add_time(area: Area, time: Duration) {
    let frame = Engine::singleton().get_process_frames();
    TIMES.with_borrow_mut(|times| {
        let entry = &mut times[area as usize][frame as usize % (FRAMES + 1)];
        *entry = (frame, if entry.0 == frame { entry.1 + time } else { time });
    });
}

pub fn timed<T>(area: Area, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    add_time(area, start.elapsed());
    result
}

/// Lists the milliseconds of the last frames that have ended, leaving out those without any work.
fn recent_times(area: Area) -> impl Iterator<Item = f64> {
    let now = Engine::singleton().get_process_frames();
    let is_recent = move |(frame, _): &(u64, Duration)| *frame < now && now - frame <= FRAMES as u64;
    TIMES
        .with_borrow(|times| times[area as usize])
        .into_iter()
        .filter(is_recent)
        .map(|(_, time)| time.as_secs_f64() * 1e3)
}

pub fn add(name: &str, read: impl Fn() -> f64 + 'static) {
    let name = format!("Karst/{name}");
    Performance::singleton().add_custom_monitor(&name, &Callable::from_fn("karst_monitor", move |_| read()));
    NAMES.with_borrow_mut(|names| names.push(name));
}

pub fn register() {
    for (area, name) in AREAS {
        add(&format!("{name}_mean_ms"), move || {
            recent_times(area).fold(0.0, |sum, time| sum + time) / FRAMES as f64
        });
        add(&format!("{name}_longest_ms"), move || recent_times(area).fold(0.0, f64::max));
    }
    add("queued_work", || karst_base::queued_work() as f64);
}

/// The engine must not keep a callable of a library that is unloaded.
pub fn unregister() {
    for name in NAMES.take() {
        if Performance::singleton().has_custom_monitor(&name) {
            Performance::singleton().remove_custom_monitor(&name);
        }
    }
}
