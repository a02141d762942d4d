//! What a grid remembers between the editor's frames.

use std::time::{Duration, Instant};

use godot::prelude::*;

/// Comparing `bake_data` with the scene reads every collider, so the pause after a check is this many times as long
/// as the check took.
const PAUSE_FACTOR: u32 = 50;
const MIN_PAUSE: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct EditorState {
    /// The size is compared by its bits, because NaN would otherwise count as a change in every frame.
    shown_size: [u32; 3],
    shown_warnings: Vec<String>,
    is_bake_stale: bool,
    next_stale_check: Option<Instant>,
}

impl EditorState {
    pub fn is_bake_stale(&self) -> bool {
        self.is_bake_stale
    }

    pub fn is_stale_check_due(&self) -> bool {
        self.next_stale_check.is_none_or(|time| time <= Instant::now())
    }

    pub fn record_stale_check(&mut self, is_stale: bool, duration: Duration) {
        self.is_bake_stale = is_stale;
        self.next_stale_check = Some(Instant::now() + (duration * PAUSE_FACTOR).max(MIN_PAUSE));
    }

    pub fn request_stale_check(&mut self) {
        self.next_stale_check = None;
    }

    /// Records what the gizmo and the warnings show. Returns whether that has changed.
    pub fn set_shown(&mut self, size: Vector3, warnings: Vec<String>) -> bool {
        let size = size.to_array().map(f32::to_bits);
        let has_changed = size != self.shown_size || warnings != self.shown_warnings;
        self.shown_size = size;
        self.shown_warnings = warnings;
        has_changed
    }
}
