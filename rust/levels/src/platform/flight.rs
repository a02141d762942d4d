//! The motion of a body in the air. Lengths are in tiles, from where the feet rest in the middle of a tile. Y
//! points down.

use glam::Vec2;
use karst_base::{SettingError, check_range};

/// The movement abilities of a character, in tiles and seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moves {
    /// The height that the feet reach in a jump.
    pub jump_height: f32,
    /// The distance that a jump covers on level ground.
    pub jump_reach: f32,
    pub gravity: f32,
    pub walk_speed: f32,
    /// At 0, the character does not use ladders.
    pub climb_speed: f32,
    pub body_size: Vec2,
    /// The largest safe drop from take-off to landing. At 0, any drop is safe.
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

    /// Returns the upward speed at take-off.
    pub fn jump_speed(&self) -> f32 {
        (2.0 * self.gravity * self.jump_height).sqrt()
    }

    /// Returns the horizontal speed in the air.
    pub fn air_speed(&self) -> f32 {
        self.jump_reach / (2.0 * self.time_to_fall(self.jump_height))
    }

    pub(super) fn time_to_fall(&self, depth: f32) -> f32 {
        (2.0 * depth.max(0.0) / self.gravity).sqrt()
    }

    pub(super) fn time_to_rise(&self, height: f32) -> f32 {
        self.time_to_fall(self.jump_height) - self.time_to_fall(self.jump_height - height)
    }

    /// Returns the body's height with a margin, since a body jams in a gap that is exactly as tall as it is.
    pub(super) fn height(&self) -> f32 {
        self.body_size.y + 0.02
    }

    pub(super) fn body_rows(&self) -> i32 {
        self.height().ceil() as i32
    }
}

/// One jump or fall. The body rises by `top`, where gravity or a ceiling stops it, and then falls from rest.
/// Meanwhile it steers from `start` toward `via`, and after `turn` seconds toward `end`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Flight {
    pub is_jump: bool,
    pub top: f32,
    pub start: f32,
    pub via: f32,
    pub turn: f32,
    pub end: f32,
}

fn move_toward(from: f32, to: f32, max: f32) -> f32 {
    from + (to - from).clamp(-max, max)
}

impl Flight {
    /// Returns the time at which the body passes a height on its way down.
    pub fn time_down_at(&self, moves: &Moves, y: f32) -> f32 {
        moves.time_to_rise(self.top) + moves.time_to_fall(y + self.top)
    }

    pub fn x_at(&self, air_speed: f32, time: f32) -> f32 {
        let turned = move_toward(self.start, self.via, air_speed * time.clamp(0.0, self.turn));
        move_toward(turned, self.end, air_speed * (time - self.turn).max(0.0))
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
