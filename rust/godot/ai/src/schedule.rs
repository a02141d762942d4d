//! The `KarstScheduleEntry` resource.

use godot::prelude::*;
use karst_ai::ScheduleEntry;
use karst_scene::watched::{DISTANCES, SettingChecks, Watched};

use crate::character::brain::BrainConfig;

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
    /// With a tag, it uses the slots of smart objects that have it, within `radius` of the place, or within 30 m if that is 0.
    /// While none is free, it does what it would do without a tag.
    #[export]
    tag: Watched<StringName>,
}

/// Leaves out empty and faulty entries.
pub fn read_schedule(
    entries: &Array<Option<Gd<KarstScheduleEntry>>>,
    config: &mut BrainConfig,
    checks: &mut SettingChecks,
) {
    config.settings.schedule.clear();
    config.schedule_places.clear();
    for entry in entries.iter_shared().flatten() {
        let entry = entry.bind();
        let mut read = ScheduleEntry { hour: f32::NAN, radius: 0.0, tag: entry.tag.to_string() };
        checks.number(&mut read.hour, "an hour of its schedule", *entry.hour, 0.0..=24.0);
        checks.number(&mut read.radius, "a radius of its schedule", *entry.radius, DISTANCES);
        if !read.hour.is_nan() {
            config.settings.schedule.push(read);
            config.schedule_places.push(entry.place.clone());
        }
    }
}
