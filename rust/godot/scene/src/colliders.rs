//! Nodes that describe their own static colliders to a navigation bake.

use godot::prelude::*;
use karst_base::{Cancelled, Progress};
pub use karst_nav::{Collider, FootingSample, GeometryPatch, Shape};

use crate::changes::{ChangeSource, Region};
use crate::last_error::Failure;
use crate::registry::Registry;

/// Colliders that take long to work out, which any thread can do.
pub type DeferredColliders = Box<dyn FnOnce(&Progress) -> Result<Vec<Collider>, Cancelled> + Send>;

pub static COLLIDER_PROVIDERS: Registry<dyn ColliderProvider> = Registry::empty();

/// A node that generates static geometry. A grid bakes again where that changes.
pub trait ColliderProvider: ChangeSource {
    /// Generates now what the node would otherwise generate later in this frame.
    fn bring_up_to_date(&self) {}

    /// Returns the colliders that a walk of the tree would miss, if they are on a layer of `mask` and may reach into `region`.
    fn colliders(&self, _mask: u32, _region: Region) -> Result<Option<DeferredColliders>, Failure> {
        Ok(None)
    }

    /// Describes what has become of those colliders within `changed`, which is one of the boxes that the node has
    /// reported. `None` means that the change does not concern them.
    fn patch(&self, _mask: u32, _region: Region, _changed: Region) -> Result<Option<GeometryPatch>, Failure> {
        Ok(None)
    }

    /// Grows each time that the node is generated, but not when it is edited.
    fn generation(&self) -> u64 {
        0
    }

    /// Whether its last generation came from a worker, so that no script can have counted on the frame.
    fn is_from_worker(&self) -> bool {
        false
    }

    /// Children that only serve as templates, so that their own colliders do not count.
    fn template_children(&self) -> Vec<Gd<Node3D>> {
        Vec::new()
    }
}
