//! The slots of smart objects: who holds which, and how a character finds, claims and uses one.

mod claiming;
mod table;
mod using;

use std::rc::Rc;
use std::sync::Arc;

use glam::Vec3;
use karst_movement::ObjectId;

pub use self::claiming::{SlotFilter, SlotFilterSyntax};
pub use self::table::{SlotChange, SlotEvent, SlotHolder, SlotTable};
use crate::tree::definition::BehaviorTree;
use crate::tree::runner::saved::SavedRun;
use crate::tree::runner::traversal::TreeRunner;

/// The nodes of a slot's tree are numbered from here, so that none is taken for one of the character's own tree.
pub const SLOT_NODE_BASE: usize = 1 << 20;

#[derive(Clone)]
pub struct Slot {
    pub id: ObjectId,
    /// The smart object that offers it.
    pub object: ObjectId,
    pub position: Vec3,
    /// This is level, and `None` for a slot that points straight up or down.
    pub facing: Option<Vec3>,
    /// A use without a tree takes this many seconds, which may be infinite.
    pub use_time: f32,
    pub tree: Option<Arc<BehaviorTree>>,
}

/// The smart objects in a character's world. The defaults are those of a world that has none.
pub trait SlotAccess {
    /// Lists the slots near a point that nobody else holds. An empty tag stands for any.
    fn free_slots(&mut self, _tag: &str, _center: Vec3, _radius: f32) -> Vec<Slot> {
        Vec::new()
    }

    /// Returns `None` once it has been freed or turned off.
    fn slot(&mut self, _id: ObjectId) -> Option<Slot> {
        None
    }

    /// Returns whether the character holds it now. With `is_in_use`, it has also arrived there.
    fn hold_slot(&mut self, _id: ObjectId, _is_in_use: bool) -> bool {
        false
    }

    fn release_slot(&mut self, _id: ObjectId) {}

    /// Whether a node is a smart object, or one of the slots of one.
    fn offers_slots(&mut self, _id: ObjectId) -> bool {
        false
    }

    /// Whether either end of a trip lies beyond a grid that follows some node.
    fn is_beyond_map(&mut self, _from: Vec3, _to: Vec3) -> bool {
        false
    }
}

pub struct HeldSlot {
    pub id: ObjectId,
    pub position: Vec3,
    /// It is released when this node ends.
    pub scope: usize,
    /// The slot has gone, or another took it while the character was off.
    pub is_lost: bool,
    /// The entry of the schedule that has sent the character there.
    pub schedule_entry: Option<usize>,
    /// The character arrived at this time on its clock.
    pub used_since: Option<f64>,
    /// The slot's tree, and the node of the task in which that runs.
    pub run: Option<(Rc<TreeRunner>, usize)>,
    /// A loaded game takes the tree up from here.
    pub saved_run: Option<SavedRun>,
}

impl HeldSlot {
    pub fn new(id: ObjectId, position: Vec3, scope: usize) -> Self {
        Self {
            id,
            position,
            scope,
            is_lost: false,
            schedule_entry: None,
            used_since: None,
            run: None,
            saved_run: None,
        }
    }
}

/// What a character remembers of slots besides the one that it holds.
#[derive(Default)]
pub struct SlotMemory {
    /// It could not get to these, and leaves each alone until a time on its clock.
    unreachable: Vec<(ObjectId, f64)>,
    /// Each tree of a slot, and that tree as it was read again with the character's keys.
    pub joined_trees: Vec<(Arc<BehaviorTree>, Arc<BehaviorTree>)>,
}
