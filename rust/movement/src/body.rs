//! The shape and pose of a character.

use glam::{Vec3, Vec3Swizzles};

use crate::footing::STEP_HEIGHT;

/// Identifies an object of the engine, which may have been freed since.
#[derive(Clone, Copy, Debug, Default, Hash, PartialEq, Eq)]
pub struct ObjectId(pub i64);

/// Identifies one `World3D`. Characters in different worlds never sense or avoid each other.
#[derive(Clone, Copy, Debug, Default, Hash, PartialEq, Eq)]
pub struct WorldId(pub i64);

/// The shape that stands in for any character or target, whatever its real colliders are.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct UprightCapsule {
    pub feet: Vec3,
    pub height: f32,
    pub radius: f32,
}

impl UprightCapsule {
    fn at_height(&self, share: f32) -> Vec3 {
        self.feet + Vec3::Y * self.height * share
    }

    pub fn head(&self) -> Vec3 {
        self.at_height(0.9)
    }

    pub fn chest(&self) -> Vec3 {
        self.at_height(0.65)
    }

    pub fn middle(&self) -> Vec3 {
        self.at_height(0.5)
    }

    pub fn translated(&self, offset: Vec3) -> Self {
        Self { feet: self.feet + offset, ..*self }
    }

    /// Returns the distance between the two surfaces, which is negative if they overlap.
    pub fn gap(&self, other: &Self) -> f32 {
        let half_spine = |capsule: &Self| (capsule.height / 2.0 - capsule.radius).max(0.0);
        let offset = other.middle() - self.middle();
        let rise = (offset.y.abs() - half_spine(self) - half_spine(other)).max(0.0);
        offset.with_y(rise).length() - self.radius - other.radius
    }
}

/// A character's own body, as measured at the start of a tick.
#[derive(Clone, Copy, Debug)]
pub struct AgentBody {
    pub id: ObjectId,
    pub world_id: WorldId,
    pub capsule: UprightCapsule,
    pub eye: Vec3,
    /// The unit direction in which it looks, which is not level if its eyes are tilted.
    pub gaze: Vec3,
    /// The level unit direction in which it faces.
    pub forward: Vec3,
    pub flies: bool,
    /// A script moves the body, and may hold it still for reasons of its own.
    pub is_scripted: bool,
    /// Ground is walkable if the upward part of its normal is at least this.
    pub min_floor_normal_y: f32,
    /// The highest step that it climbs, in metres.
    pub step_height: f32,
    /// The normal of the wall or character that it last ran into, if it still touches that.
    pub wall_normal: Option<Vec3>,
    /// The physics layers that it bumps into.
    pub collision_mask: u32,
    /// What it ran into is a character.
    pub is_touching_a_character: bool,
}

impl AgentBody {
    /// Makes a walker who looks straight ahead from its head.
    pub fn new(id: ObjectId, capsule: UprightCapsule, forward: Vec3) -> Self {
        Self {
            id,
            world_id: WorldId::default(),
            capsule,
            eye: capsule.head(),
            gaze: forward,
            forward,
            flies: false,
            is_scripted: false,
            min_floor_normal_y: 0.7,
            step_height: STEP_HEIGHT,
            wall_normal: None,
            collision_mask: 1,
            is_touching_a_character: false,
        }
    }

    /// Returns the point to which this body must go to reach someone.
    pub fn goal_at(&self, other: &UprightCapsule) -> Vec3 {
        if self.flies { other.head() } else { other.feet }
    }

    /// Returns the point of the body that follows paths.
    pub fn position(&self) -> Vec3 {
        if self.flies { self.capsule.middle() } else { self.capsule.feet }
    }

    /// Removes the upward part of a vector, unless the body flies.
    pub fn flatten(&self, vector: Vec3) -> Vec3 {
        if self.flies { vector } else { vector.with_y(0.0) }
    }

    /// Returns the vector from here to `point`. For a walker, height does not count.
    pub fn offset_to(&self, point: Vec3) -> Vec3 {
        self.flatten(point - self.position())
    }

    /// Returns the level direction to `point`, or `None` if that is straight above or below.
    pub fn bearing_of(&self, point: Vec3) -> Option<Vec3> {
        let offset = point - self.position();
        (offset.xz().length() > 0.05).then(|| offset.with_y(0.0).normalize())
    }

    pub fn can_stand_on(&self, normal: Vec3) -> bool {
        normal.y >= self.min_floor_normal_y
    }
}
