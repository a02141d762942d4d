//! Decides whether someone is in view, and if not, why.

use glam::Vec3;
use karst_movement::{AgentBody, ObjectId};

use crate::senses::contact::Contact;
use crate::senses::perceivable::Perceivable;
use crate::senses::queries::SenseQueries;
use crate::senses::settings::SenseSettings;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SightResult {
    Seen,
    /// Both are in metres.
    TooFar {
        distance: f32,
        range: f32,
    },
    /// Both are in degrees from straight ahead.
    OutsideField {
        angle: f32,
        limit: f32,
    },
    Hidden {
        by: ObjectId,
        at: Vec3,
    },
    Disguised,
    /// They are neither hostile nor of an attitude that it notices.
    Ignored,
}

/// `contact` is what it knows of them already.
pub fn look_at(
    settings: &SenseSettings,
    body: &AgentBody,
    other: &Perceivable,
    contact: Option<&Contact>,
    world: &mut impl SenseQueries,
) -> SightResult {
    let lines = match lines_of_sight(settings, body, other, contact) {
        Ok(lines) => lines,
        Err(sight_result) => return sight_result,
    };
    let mut sight_result = SightResult::Seen;
    for point in lines.into_iter().flatten() {
        match world.find_occluder(body.eye, point, Some(other.id)) {
            Some(occluder) => sight_result = SightResult::Hidden { by: occluder.id, at: occluder.position },
            None => return SightResult::Seen,
        }
    }
    sight_result
}

/// Returns those of head and chest that are in range and in the field of view. It casts no ray.
pub fn lines_of_sight(
    settings: &SenseSettings,
    body: &AgentBody,
    other: &Perceivable,
    contact: Option<&Contact>,
) -> Result<[Option<Vec3>; 2], SightResult> {
    let distance = body.capsule.feet.distance(other.capsule.feet);
    let range = settings.sight_range(other, contact.is_some_and(|contact| contact.is_visible));
    if distance > range || range == 0.0 {
        return Err(SightResult::TooFar { distance, range });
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
            Err(SightResult::OutsideField { angle, limit })
        }
        lines => Ok(lines),
    }
}
