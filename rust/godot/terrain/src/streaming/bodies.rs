//! The static bodies that hold the shapes of collider tiles.
//!
//! Jolt allows only so many bodies, and rebuilds a body's tree of shapes whenever one comes or goes. So a tile has a
//! body of its own while there are few, and ever larger regions of tiles share one as the limit comes near.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use glam::I64Vec2;
use godot::classes::{Shape3D, StaticBody3D};
use godot::prelude::*;
use karst_terrain::chunks::{Tile, TileLayout};
use rustc_hash::FxHashMap;

use super::builder::{PartTarget, TileFactory, TileHolder};
use karst_scene::physics;

/// This counts the bodies of all terrains and scatters together.
static BODY_COUNT: AtomicUsize = AtomicUsize::new(0);

/// Turns a part of a tile into shapes, each with its pose from the middle of the tile.
pub trait ShapeSource {
    type Part: Send + 'static;

    fn shapes(&self, part: Self::Part) -> Vec<(Gd<Shape3D>, Transform3D)>;
}

struct Body {
    node: Gd<StaticBody3D>,
    /// The tile in whose middle it stands.
    anchor: Tile,
}

impl Drop for Body {
    fn drop(&mut self) {
        BODY_COUNT.fetch_sub(1, Relaxed);
    }
}

/// One part's shapes on a body.
pub struct Attachment {
    body: Rc<Body>,
    shape_owners: Vec<u32>,
}

/// Takes a tile's shapes off their bodies, and frees a body that holds no others.
pub fn detach(attachments: Vec<Attachment>) {
    let mut by_body: Vec<(Rc<Body>, Vec<u32>)> = Vec::new();
    for Attachment { body, shape_owners } in attachments {
        match by_body.iter_mut().find(|(known, _)| Rc::ptr_eq(known, &body)) {
            Some((_, owners)) => owners.extend(shape_owners),
            None => by_body.push((body, shape_owners)),
        }
    }
    for (body, shape_owners) in by_body.into_iter().filter(|(body, _)| body.node.is_instance_valid()) {
        let mut node = body.node.clone();
        if Rc::strong_count(&body) == 1 {
            node.free();
        } else {
            shape_owners.into_iter().rev().for_each(|owner| node.remove_shape_owner(owner));
        }
    }
}

pub struct BodyFactory<S> {
    source: S,
    layer: u32,
    /// A body's key is the level of its region and the region's place on that level.
    bodies: RefCell<FxHashMap<(u32, I64Vec2), Weak<Body>>>,
    /// The body of the tile that is being built.
    current: RefCell<Option<(Tile, Weak<Body>)>>,
    /// The engine has refused a body, so no more are asked for.
    is_full: Cell<bool>,
    is_refusal_new: Cell<bool>,
}

/// A region is two to the power of this many tiles wide.
///
/// It grows with each tenth of the limit that is in use, and from four tenths on so fast that half is never passed.
fn region_level(bodies: usize, limit: usize) -> u32 {
    let tenth = (limit / 10).max(1);
    let level = if bodies < 4 * tenth { bodies / tenth } else { 4 + (bodies - 4 * tenth) * 40 / tenth };
    level.min(62) as u32
}

impl<S> BodyFactory<S> {
    pub fn new(source: S, layer: u32) -> Self {
        Self {
            source,
            layer,
            bodies: RefCell::default(),
            current: RefCell::default(),
            is_full: Cell::new(false),
            is_refusal_new: Cell::new(false),
        }
    }

    /// Whether the engine has refused a body since the last call.
    pub fn take_refusal(&self) -> bool {
        self.is_refusal_new.take()
    }

    fn living(&self) -> Vec<Rc<Body>> {
        self.bodies
            .borrow()
            .values()
            .filter_map(Weak::upgrade)
            .filter(|body| body.node.is_instance_valid())
            .collect()
    }

    /// Moves the bodies after the holder's centre has changed.
    pub fn recentre(&self, holder: &TileHolder, layout: &TileLayout) {
        for body in self.living() {
            let mut node = body.node.clone();
            node.set_position(holder.position_of(layout, body.anchor));
            node.reset_physics_interpolation();
            // Rays of this same frame must find the body in its new place.
            if node.is_inside_tree() {
                node.force_update_transform();
            }
        }
    }

    fn body_for(&self, holder: &TileHolder, layout: &TileLayout, tile: Tile) -> Rc<Body> {
        let usable = |body: &Weak<Body>| body.upgrade().filter(|body| body.node.is_instance_valid());
        if let Some(body) =
            self.current.borrow().as_ref().filter(|(own, _)| *own == tile).and_then(|(_, body)| usable(body))
        {
            return body;
        }
        let level = region_level(BODY_COUNT.load(Relaxed), physics::max_bodies());
        let region = (level, tile.place >> level);
        let nearest =
            || self.living().into_iter().min_by_key(|body| body.anchor.place.chebyshev_distance(tile.place));
        let known = self.bodies.borrow().get(&region).and_then(usable);
        let body = known.or_else(|| self.is_full.get().then(nearest)?).unwrap_or_else(|| {
            let body = self.new_body(holder, layout, tile);
            if physics::is_refused(&body.node) {
                self.is_full.set(true);
                self.is_refusal_new.set(true);
                let Some(other) = nearest() else { return body };
                body.node.clone().free();
                return other;
            }
            let mut bodies = self.bodies.borrow_mut();
            if bodies.len() == bodies.capacity() {
                bodies.retain(|_, body| body.strong_count() > 0);
            }
            bodies.insert(region, Rc::downgrade(&body));
            body
        });
        self.current.replace(Some((tile, Rc::downgrade(&body))));
        body
    }

    fn new_body(&self, holder: &TileHolder, layout: &TileLayout, anchor: Tile) -> Rc<Body> {
        let mut node = StaticBody3D::new_alloc();
        node.set_collision_layer(self.layer);
        node.set_position(holder.position_of(layout, anchor));
        holder.node.clone().add_child(&node);
        BODY_COUNT.fetch_add(1, Relaxed);
        Rc::new(Body { node, anchor })
    }
}

impl<S: ShapeSource> TileFactory for BodyFactory<S> {
    type Part = S::Part;
    type Added = Attachment;

    fn add(&self, target: PartTarget, part: S::Part) -> Attachment {
        let body = self.body_for(target.holder, target.layout, target.tile);
        let offset = target.holder.offset_between(target.layout, body.anchor, target.tile);
        let mut node = body.node.clone();
        let attach = |(shape, pose): (Gd<Shape3D>, Transform3D)| {
            let owner = node.create_shape_owner(&body.node);
            node.shape_owner_set_transform(owner, pose.translated(offset));
            node.shape_owner_add_shape(owner, &shape);
            owner
        };
        let shape_owners = self.source.shapes(part).into_iter().map(attach).collect();
        physics::publish_new_shapes(&body.node);
        Attachment { body, shape_owners }
    }
}
