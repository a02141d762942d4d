//! The spots that characters have reserved, so that no two go to one.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use glam::Vec3;
use karst_movement::{AgentBody, ObjectId, WorldId};

use crate::tag::NameTag;

/// It is reserved until it is dropped.
#[derive(Debug)]
pub struct ReservedSpot {
    pub position: Cell<Vec3>,
    pub holder: ObjectId,
    pub squad: NameTag,
    pub radius: f32,
    world_id: WorldId,
}

#[derive(Default)]
pub struct SpotReservations(RefCell<Vec<Weak<ReservedSpot>>>);

impl SpotReservations {
    pub fn reserve(&self, body: &AgentBody, squad: NameTag, position: Vec3) -> Rc<ReservedSpot> {
        let spot = Rc::new(ReservedSpot {
            position: Cell::new(position),
            holder: body.id,
            squad,
            radius: body.capsule.radius,
            world_id: body.world_id,
        });
        let mut spots = self.0.borrow_mut();
        spots.retain(|spot| spot.strong_count() > 0);
        spots.push(Rc::downgrade(&spot));
        spot
    }

    /// Lists the spots of the others in a body's world that are within `radius` of a point.
    pub fn of_others(&self, body: &AgentBody, center: Vec3, radius: f32) -> Vec<Rc<ReservedSpot>> {
        let is_near = |spot: &Rc<ReservedSpot>| {
            spot.holder != body.id
                && spot.world_id == body.world_id
                && spot.position.get().distance(center) <= radius
        };
        self.0.borrow().iter().filter_map(Weak::upgrade).filter(is_near).collect()
    }
}
