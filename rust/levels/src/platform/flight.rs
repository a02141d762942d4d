//! A body in the air. Lengths are in tiles from where its feet rest, in the middle of a tile, and Y is down.

use glam::Vec2;
use karst_base::{SettingError, check_range};

/// What a character can do, in tiles and seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moves {
    /// How far its feet rise.
    pub jump_height: f32,
    /// How far a jump carries it on level ground.
    pub jump_reach: f32,
    pub gravity: f32,
    pub walk_speed: f32,
    /// 0 if it takes no ladders.
    pub climb_speed: f32,
    pub body_size: Vec2,
    /// The most that it may land below where it set off, or 0 for any drop.
    pub max_fall: f32,
}

impl Default for Moves {
    fn default() -> Self {
        Self {
            jump_height: 2.4,
            jump_reach: 4.0,
            gravity: 40.0,
            walk_speed: 6.5,
            climb_speed: 4.5,
            body_size: Vec2::new(0.625, 0.875),
            max_fall: 0.0,
        }
    }
}

impl Moves {
    pub(super) fn check(&self) -> Result<(), SettingError> {
        [
            ("jump_height", self.jump_height, 0.1..=12.0),
            ("jump_reach", self.jump_reach, 0.1..=20.0),
            ("gravity", self.gravity, 1.0..=1000.0),
            ("walk_speed", self.walk_speed, 0.1..=100.0),
            ("climb_speed", self.climb_speed, 0.0..=100.0),
            ("body_size.x", self.body_size.x, 0.2..=0.95),
            ("body_size.y", self.body_size.y, 0.2..=4.0),
            ("max_fall", self.max_fall, 0.0..=1e6),
        ]
        .into_iter()
        .try_for_each(|(name, value, range)| check_range(name, value, range).map(drop))
    }

    /// Upward, at take-off.
    pub fn jump_speed(&self) -> f32 {
        (2.0 * self.gravity * self.jump_height).sqrt()
    }

    /// Sideways, in the air.
    pub fn air_speed(&self) -> f32 {
        self.jump_reach / (2.0 * self.time_to_fall(self.jump_height))
    }

    pub(super) fn time_to_fall(&self, depth: f32) -> f32 {
        (2.0 * depth.max(0.0) / self.gravity).sqrt()
    }

    pub(super) fn time_to_rise(&self, height: f32) -> f32 {
        self.time_to_fall(self.jump_height) - self.time_to_fall(self.jump_height - height)
    }

    /// With some slack, since a body jams in a gap that is just as tall as it is.
    pub(super) fn height(&self) -> f32 {
        self.body_size.y + 0.02
    }

    pub(super) fn body_rows(&self) -> i32 {
        self.height().ceil() as i32
    }
}

/// It rises by `top`, where gravity or a ceiling stops it, and falls from rest. Meanwhile it steers from `start`
/// toward `via`, and after `turn` seconds toward `end`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Flight {
    pub is_jump: bool,
    pub top: f32,
    pub start: f32,
    pub via: f32,
    pub turn: f32,
    pub end: f32,
}

fn toward(from: f32, to: f32, most: f32) -> f32 {
    from + (to - from).clamp(-most, most)
}

impl Flight {
    /// When it passes a height on its way down.
    pub fn time_down_at(&self, moves: &Moves, y: f32) -> f32 {
        moves.time_to_rise(self.top) + moves.time_to_fall(y + self.top)
    }

    pub fn x_at(&self, air_speed: f32, time: f32) -> f32 {
        let turned = toward(self.start, self.via, air_speed * time.clamp(0.0, self.turn));
        toward(turned, self.end, air_speed * (time - self.turn).max(0.0))
    }

    pub fn position_at(&self, moves: &Moves, time: f32) -> Vec2 {
        let falling = time - moves.time_to_rise(self.top);
        let y = if falling < 0.0 {
            (0.5 * moves.gravity * time - moves.jump_speed()) * time
        } else {
            0.5 * moves.gravity * falling * falling - self.top
        };
        Vec2::new(self.x_at(moves.air_speed(), time), y)
    }
}
