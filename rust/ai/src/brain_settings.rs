//! What a designer sets on any character that runs a tree.

use karst_movement::{AvoidanceSettings, FlightLimits};

use crate::patrol::PatrolOrder;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ScheduleEntry {
    /// The entry begins at this hour, from 0 to 24.
    pub hour: f32,
    /// This takes the place of the patrol radius.
    pub radius: f32,
    /// Unless this is empty, the character uses slots that have this tag.
    pub tag: String,
}

/// Distances are in metres and times in seconds.
#[derive(Clone, Debug, PartialEq)]
pub struct BrainSettings {
    pub patrol_speed: f32,
    pub chase_speed: f32,
    /// This is in degrees a second.
    pub turn_speed: f32,
    pub avoidance: AvoidanceSettings,
    pub flight: FlightLimits,
    pub patrol_radius: f32,
    pub patrol_wait: f32,
    pub patrol_wait_deviation: f32,
    pub patrol_order: PatrolOrder,
    pub search_radius: f32,
    pub searches_hiding_places: bool,
    pub schedule: Vec<ScheduleEntry>,
}

impl Default for BrainSettings {
    fn default() -> Self {
        Self {
            patrol_speed: 1.2,
            chase_speed: 2.3,
            turn_speed: 540.0,
            avoidance: AvoidanceSettings::default(),
            flight: FlightLimits::default(),
            patrol_radius: 10.0,
            patrol_wait: 4.0,
            patrol_wait_deviation: 1.0,
            patrol_order: PatrolOrder::Loop,
            search_radius: 6.0,
            searches_hiding_places: false,
            schedule: Vec::new(),
        }
    }
}

impl BrainSettings {
    /// Returns the entry that began last. Before the day's first, that is yesterday's last.
    pub(crate) fn entry_at(&self, hour: f32) -> Option<usize> {
        let since = |index: &usize| (hour - self.schedule[*index].hour).rem_euclid(24.0);
        (0..self.schedule.len()).min_by(|a, b| since(a).total_cmp(&since(b)))
    }
}
