//! Measures what a body needs to keep apart from, in line with and close to the others of its flock.

use std::ops::ControlFlow;

use glam::Vec3;
use karst_movement::AgentBody;

use crate::senses::index::CrowdIndex;
use crate::senses::neighbor::Neighbor;
use crate::tag::NameTag;

/// This bounds the work in a heap. A flock at its usual spacing has fewer in range.
const MAX_NEIGHBORS: usize = 48;

/// A flock, as one of its members sees it.
pub struct Flock<'a> {
    pub body: &'a AgentBody,
    pub tag: NameTag,
    pub crowd_index: &'a CrowdIndex,
}

impl Flock<'_> {
    /// Returns the sum of `measure` over the neighbours, and their number.
    fn sum_over_flock(&self, radius: f32, measure: impl Fn(&Neighbor) -> Vec3) -> Option<(Vec3, f32)> {
        let mut sum = Vec3::ZERO;
        let mut count = 0;
        self.crowd_index.neighbors_near(
            self.body.world_id,
            self.body.position(),
            radius,
            |_, neighbor, flock| {
                if neighbor.id != self.body.id && flock == self.tag && neighbor.radius > 0.0 {
                    sum += measure(neighbor);
                    count += 1;
                }
                if count == MAX_NEIGHBORS { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            },
        );
        (count > 0).then_some((sum, count as f32))
    }

    /// Returns a vector away from the neighbours, whose length grows from 0 at `radius`.
    pub fn separation(&self, radius: f32) -> Option<Vec3> {
        let push = |neighbor: &Neighbor| {
            let away = -self.body.offset_to(neighbor.position);
            // Two on one spot must not both go the same way.
            let apart = karst_base::mix((self.body.id.0 ^ neighbor.id.0) as u64) as f32 / u64::MAX as f32;
            let (x, z) = (apart * std::f32::consts::PI).sin_cos();
            let fallback = Vec3::new(x, 0.0, z) * if self.body.id.0 < neighbor.id.0 { 1.0 } else { -1.0 };
            away.normalize_or(fallback) * (radius / away.length().max(0.1 * radius) - 1.0)
        };
        self.sum_over_flock(radius, push).map(|(sum, _)| sum)
    }

    pub fn mean_heading(&self, radius: f32) -> Option<Vec3> {
        let (sum, _) = self.sum_over_flock(radius, |neighbor| neighbor.velocity)?;
        if self.body.flies { sum } else { sum.with_y(0.0) }.try_normalize()
    }

    pub fn offset_to_center(&self, radius: f32) -> Option<Vec3> {
        self.sum_over_flock(radius, |neighbor| self.body.offset_to(neighbor.position))
            .map(|(sum, count)| sum / count)
    }
}
