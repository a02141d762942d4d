//! Keeping apart from, in line with and close to the others of a flock.

use std::ops::ControlFlow;

use glam::Vec3;

use super::Surroundings;
use crate::Fellow;

/// Bounds the work in a heap. A flock at its usual spacing has fewer in range.
const MAX_NEIGHBOURS: usize = 48;

impl<W> Surroundings<'_, W> {
    /// The sum of `measure` over the neighbours, and their number.
    fn sum_over_flock(&self, radius: f32, measure: impl Fn(&Fellow) -> Vec3) -> Option<(Vec3, f32)> {
        let (mut sum, mut count) = (Vec3::ZERO, 0);
        self.roster.fellows_near(self.body.world_id, self.body.position(), radius, |_, fellow| {
            if fellow.id != self.body.id && fellow.flock == self.flock && fellow.radius > 0.0 {
                (sum, count) = (sum + measure(fellow), count + 1);
            }
            if count == MAX_NEIGHBOURS { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        (count > 0).then_some((sum, count as f32))
    }

    /// Away from the neighbours, of a length that grows from 0 at `radius`.
    pub(super) fn crowding(&self, radius: f32) -> Option<Vec3> {
        let push = |fellow: &Fellow| {
            let away = -self.body.offset_to(fellow.position);
            // Two on one spot must not both go the same way.
            let apart = karst_base::mix((self.body.id.0 ^ fellow.id.0) as u64) as f32 / u64::MAX as f32;
            let (x, z) = (apart * std::f32::consts::PI).sin_cos();
            let fallback = Vec3::new(x, 0.0, z) * if self.body.id.0 < fellow.id.0 { 1.0 } else { -1.0 };
            away.normalize_or(fallback) * (radius / away.length().max(0.1 * radius) - 1.0)
        };
        self.sum_over_flock(radius, push).map(|(sum, _)| sum)
    }

    pub(super) fn flock_heading(&self, radius: f32) -> Option<Vec3> {
        let (sum, _) = self.sum_over_flock(radius, |fellow| fellow.velocity)?;
        if self.body.flies { sum } else { sum.with_y(0.0) }.try_normalize()
    }

    pub(super) fn way_to_flock(&self, radius: f32) -> Option<Vec3> {
        self.sum_over_flock(radius, |fellow| self.body.offset_to(fellow.position))
            .map(|(sum, count)| sum / count)
    }
}
