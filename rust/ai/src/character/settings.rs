//! What a designer sets on a character's tree and legs.

use crate::{Annoyance, PatrolOrder};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ScheduleEntry {
    /// When it begins, from 0 to 24.
    pub hour: f32,
    /// In place of the patrol radius.
    pub radius: f32,
}

/// Distances are in metres and times in seconds.
#[derive(Clone, Debug, PartialEq)]
pub struct CharacterSettings {
    pub debt: i64,
    pub annoyance: Annoyance,
    pub patrol_speed: f32,
    pub chase_speed: f32,
    /// Degrees a second.
    pub turn_speed: f32,
    pub avoids_others: bool,
    pub patrol_radius: f32,
    pub patrol_wait: f32,
    pub patrol_wait_deviation: f32,
    pub patrol_order: PatrolOrder,
    pub search_radius: f32,
    /// Between the two bodies.
    pub catch_distance: f32,
    /// May be infinite.
    pub catch_cooldown: f32,
    /// So many remembered escapes raise annoyance by a level. Zero is never.
    pub escapes_per_level: u32,
    /// How long each escape is remembered.
    pub escape_memory_time: f32,
    pub schedule: Vec<ScheduleEntry>,
}

impl Default for CharacterSettings {
    fn default() -> Self {
        let temper = Annoyance::Normal.default_temper();
        Self {
            debt: 0,
            annoyance: Annoyance::Normal,
            patrol_speed: temper.patrol_speed,
            chase_speed: temper.chase_speed,
            turn_speed: 540.0,
            avoids_others: true,
            patrol_radius: 10.0,
            patrol_wait: 4.0,
            patrol_wait_deviation: 1.0,
            patrol_order: PatrolOrder::Loop,
            search_radius: 6.0,
            catch_distance: 0.5,
            catch_cooldown: 5.0,
            escapes_per_level: 0,
            escape_memory_time: 60.0,
            schedule: Vec::new(),
        }
    }
}

impl CharacterSettings {
    /// The entry that began last. Before the day's first, that is yesterday's last.
    pub(super) fn entry_at(&self, hour: f32) -> Option<usize> {
        let since = |index: &usize| (hour - self.schedule[*index].hour).rem_euclid(24.0);
        (0..self.schedule.len()).min_by(|a, b| since(a).total_cmp(&since(b)))
    }
}
