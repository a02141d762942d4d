//! What a character needs to know of the world. The engine provides it.

use glam::{Vec3, Vec3Swizzles};

use crate::{Action, Hook, Outcome, Presence, Stop};

#[derive(Clone, Copy, Debug, Default, Hash, PartialEq, Eq)]
pub struct ObjectId(pub i64);

/// Someone's outline, as an upright capsule.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Figure {
    pub feet: Vec3,
    pub height: f32,
    pub radius: f32,
}

impl Figure {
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

    /// The distance between two figures' surfaces.
    pub fn gap(&self, other: &Self) -> f32 {
        let half_spine = |figure: &Self| (figure.height / 2.0 - figure.radius).max(0.0);
        let apart = other.middle() - self.middle();
        let rise = (apart.y.abs() - half_spine(self) - half_spine(other)).max(0.0);
        apart.with_y(rise).length() - self.radius - other.radius
    }
}

/// One `World3D`. Nothing is sensed across two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Space(pub i64);

/// The character itself.
#[derive(Clone, Copy, Debug)]
pub struct Body {
    pub id: ObjectId,
    pub space: Space,
    pub figure: Figure,
    pub eye: Vec3,
    /// Of length one, and not level if the eyes are tilted.
    pub gaze: Vec3,
    /// Level, and of length one.
    pub forward: Vec3,
    pub flies: bool,
    /// A script moves it, and may hold it still for reasons of its own.
    pub is_scripted: bool,
    /// The upward part of the normal of the steepest ground that it can walk on.
    pub least_floor_normal: f32,
    /// The normal of the wall or character that it last ran into, if it still touches that.
    pub bump: Option<Vec3>,
}

impl Body {
    /// A walker who looks straight ahead from its head.
    pub fn new(id: ObjectId, figure: Figure, forward: Vec3) -> Self {
        Self {
            id,
            space: Space::default(),
            figure,
            eye: figure.head(),
            gaze: forward,
            forward,
            flies: false,
            is_scripted: false,
            least_floor_normal: 0.7,
            bump: None,
        }
    }

    /// Where to go to reach someone.
    pub(crate) fn goal_at(&self, other: &Figure) -> Vec3 {
        if self.flies { other.head() } else { other.feet }
    }

    /// The point that follows paths.
    pub fn position(&self) -> Vec3 {
        if self.flies { self.figure.middle() } else { self.figure.feet }
    }

    /// From here to `point`. For a walker, height does not count.
    pub fn way_to(&self, point: Vec3) -> Vec3 {
        let way = point - self.position();
        if self.flies { way } else { way.with_y(0.0) }
    }

    pub(crate) fn bearing_of(&self, point: Vec3) -> Option<Vec3> {
        let way = point - self.position();
        (way.xz().length() > 0.05).then(|| way.with_y(0.0).normalize())
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Hit {
    pub position: Vec3,
    pub normal: Vec3,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Plan {
    /// There is nothing to plan on, so the character steers by what it can feel ahead.
    NoMap,
    NoWay,
    /// Ends as near to the goal as the map allows.
    Path(Vec<Vec3>),
}

#[derive(Clone, Copy, Debug)]
pub struct Occluder {
    pub id: ObjectId,
    pub position: Vec3,
}

pub trait World {
    /// The first thing that blocks sight and muffles sound. Characters and `target` itself do not.
    fn occluder(&mut self, eye: Vec3, point: Vec3, target: Option<ObjectId>) -> Option<Occluder>;

    /// The first thing in the way that the character would bump into. Other characters do not count.
    fn ray(&mut self, from: Vec3, to: Vec3) -> Option<Hit>;

    fn plan(&mut self, from: Vec3, to: Vec3) -> Plan;

    /// Changes whenever the map does.
    fn map_revision(&mut self) -> u64;

    /// Any object in the scene, whether or not the roster has it.
    fn locate(&mut self, id: ObjectId) -> Option<Presence>;

    /// Whether an object is a body, which cannot be walked into.
    fn is_solid(&mut self, id: ObjectId) -> bool;

    /// Adds the stops of an entry of the schedule, or with `None` those of the patrol route.
    fn read_post(&mut self, entry: Option<usize>, stops: &mut Vec<Stop>);

    /// Runs a hook of an action. Nothing of the character but its runner is borrowed meanwhile.
    fn act(&mut self, action: &Action, hook: Hook) -> Outcome;

    /// Whether an action has freed or reset the character, or given it another tree.
    fn is_interrupted(&self) -> bool;
}
