//! Whether someone is in view, and if not, why.

use glam::Vec3;

use super::{Contact, Presence, SenseSettings};
use crate::{AgentBody, ObjectId, World};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Seen,
    /// In metres.
    TooFar {
        distance: f32,
        range: f32,
    },
    /// In degrees from straight ahead.
    OutsideField {
        angle: f32,
        limit: f32,
    },
    Hidden {
        by: ObjectId,
        at: Vec3,
    },
    Disguised,
    /// Neither hostile, nor of an attitude that it notices.
    Ignored,
}

/// `contact` is what it knows of them already.
pub(super) fn look_at(
    settings: &SenseSettings,
    body: &AgentBody,
    other: &Presence,
    contact: Option<&Contact>,
    world: &mut impl World,
) -> Verdict {
    let lines = match lines_of_sight(settings, body, other, contact) {
        Ok(lines) => lines,
        Err(verdict) => return verdict,
    };
    let mut verdict = Verdict::Seen;
    for point in lines.into_iter().flatten() {
        match world.occluder(body.eye, point, Some(other.id)) {
            Some(occluder) => verdict = Verdict::Hidden { by: occluder.id, at: occluder.position },
            None => return Verdict::Seen,
        }
    }
    verdict
}

/// Those of head and chest that are in range and in the field of view. It casts no ray.
pub(super) fn lines_of_sight(
    settings: &SenseSettings,
    body: &AgentBody,
    other: &Presence,
    contact: Option<&Contact>,
) -> Result<[Option<Vec3>; 2], Verdict> {
    let distance = body.capsule.feet.distance(other.capsule.feet);
    let range = settings.sight_range(other, contact.is_some_and(|contact| contact.is_visible));
    if distance > range || range == 0.0 {
        return Err(Verdict::TooFar { distance, range });
    }
    // Its eyes stay on a target while its body follows a path.
    let tracked = contact.filter(|contact| contact.is_alerted);
    let side_gaze = tracked.and_then(|contact| body.bearing_of(contact.capsule.feet));
    // A flyer looks down on the world, so only the bearing limits its view.
    let by_bearing = body.flies || tracked.is_some();
    let cosine = |point: Vec3| {
        let (line, gaze) = match point - body.eye {
            line if by_bearing => (line.with_y(0.0), body.forward),
            line => (line, body.gaze),
        };
        let ahead = side_gaze.map_or(gaze.dot(line), |side| side.dot(line).max(gaze.dot(line)));
        if line.length() <= body.capsule.radius { 1.0 } else { ahead / line.length() }
    };
    let limit = settings.field_of_view / 2.0;
    let least_cosine = limit.to_radians().cos() - 1e-6;
    let points = [other.capsule.head(), other.capsule.chest()].map(|point| (point, cosine(point)));
    match points.map(|(point, cosine)| (cosine >= least_cosine).then_some(point)) {
        [None, None] => {
            let angle = points[0].1.max(points[1].1).max(-1.0).acos().to_degrees();
            Err(Verdict::OutsideField { angle, limit })
        }
        lines => Ok(lines),
    }
}
