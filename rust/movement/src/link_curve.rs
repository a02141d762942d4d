//! The way that a body's feet take across a link. A grid checks this same curve for room.

use glam::Vec3;

/// A jump peaks this far above its higher end, and more by `JUMP_LIFT_PER_METRE` of its length.
const JUMP_LIFT: f32 = 0.2;
const JUMP_LIFT_PER_METRE: f32 = 0.1;
/// A drop goes level for about this far before it falls.
const WALK_OFF: f32 = 1.0;
const GRAVITY: f32 = 9.8;
/// A ladder is climbed at this share of the walking speed.
const CLIMB_SPEED_SHARE: f32 = 0.6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkShape {
    Straight,
    /// The body goes straight up or down at the lower end, and level at the height of the upper one.
    Ladder,
    /// The body walks out over the edge, and then falls.
    Drop,
    Jump,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LinkCurve {
    pub from: Vec3,
    pub to: Vec3,
    pub shape: LinkShape,
}

impl LinkCurve {
    /// Returns where the feet are after this share of the crossing's time, from 0 to 1.
    pub fn point_at(&self, share: f32) -> Vec3 {
        let rise = self.to.y - self.from.y;
        let (level_share, height) = match self.shape {
            LinkShape::Straight => (share, rise * share),
            LinkShape::Ladder => {
                let climb_part = self.climb_length() / (self.climb_length() + self.run()).max(1e-6);
                let part = |start: f32, length: f32| ((share - start) / length.max(1e-6)).clamp(0.0, 1.0);
                if rise > 0.0 {
                    (part(climb_part, 1.0 - climb_part), rise * part(0.0, climb_part))
                } else {
                    (part(0.0, 1.0 - climb_part), rise * part(1.0 - climb_part, climb_part))
                }
            }
            LinkShape::Drop => {
                let fall_share = ((share - 0.4) / 0.6).max(0.0);
                let falling_part = self.falling_part();
                let level_share = (1.0 - falling_part) * (share / 0.4).min(1.0) + falling_part * fall_share;
                (level_share, rise * fall_share * fall_share)
            }
            LinkShape::Jump => {
                let [up, down] = self.jump_heights().map(f32::sqrt);
                // A steep jump goes straight up until the feet are as high as the ledge.
                let steepness = (3.0 * rise / self.run().max(1e-6)).clamp(0.0, 1.0);
                let delay = steepness * (up - down) / (up + down);
                ((share - delay).max(0.0) / (1.0 - delay), up * up - (share * (up + down) - up).powi(2))
            }
        };
        self.from.lerp(self.to, level_share).with_y(self.from.y + height)
    }

    /// Returns the seconds that the crossing takes for one who walks at `speed`.
    pub fn duration(&self, speed: f32) -> f32 {
        let fall_time = |height: f32| (2.0 * height.abs() / GRAVITY).sqrt();
        match self.shape {
            LinkShape::Straight => self.from.distance(self.to) / speed,
            LinkShape::Ladder => (self.climb_length() + self.run()) / speed,
            LinkShape::Drop => fall_time(self.to.y - self.from.y).max(0.3) / 0.6,
            LinkShape::Jump => self.jump_heights().map(fall_time).iter().sum(),
        }
    }

    fn run(&self) -> f32 {
        (self.to - self.from).with_y(0.0).length()
    }

    /// Returns the share of a drop's run that is covered while falling. A long one clears a bank as a leap would.
    fn falling_part(&self) -> f32 {
        let run = self.run().max(1e-6);
        ((run - WALK_OFF).min((self.to.y - self.from.y).abs()) / run).max(0.1)
    }

    /// Returns the distance that could be walked in the time of the climb.
    fn climb_length(&self) -> f32 {
        (self.to.y - self.from.y).abs() / CLIMB_SPEED_SHARE
    }

    /// Returns how far a jump's peak is above its start, and above its end.
    fn jump_heights(&self) -> [f32; 2] {
        let peak = self.from.y.max(self.to.y) + JUMP_LIFT + JUMP_LIFT_PER_METRE * self.run();
        [peak - self.from.y, peak - self.to.y]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_shape_joins_its_ends_without_a_leap() {
        for shape in [LinkShape::Straight, LinkShape::Ladder, LinkShape::Drop, LinkShape::Jump] {
            for to in [Vec3::new(1.0, 2.0, 0.0), Vec3::new(1.0, -2.0, 0.0), Vec3::X * 3.0, Vec3::Y] {
                let curve = LinkCurve { from: Vec3::ZERO, to, shape };
                let points: Vec<Vec3> = (0..=100).map(|step| curve.point_at(step as f32 / 100.0)).collect();
                assert!(points[0].length() < 1e-4 && points[100].distance(to) < 1e-4, "{curve:?}");
                assert!(points.windows(2).all(|pair| pair[0].distance(pair[1]) < 0.1), "{curve:?}");
                assert!(curve.duration(2.0) > 0.0);
            }
        }
    }
}
