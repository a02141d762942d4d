//! The `KarstSlot` node.

use godot::classes::{IMarker3D, Marker3D};
use godot::prelude::*;
use karst_scene::watched::WatchedArray;

use crate::tree::KarstBehaviorTree;

/// One place at its parent `KarstSmartObject`, such as a seat of a bench. Its user stands here and faces along its -Z.
///
/// A plain `Marker3D` is a slot too. This node is for one that differs from the object's others.
#[derive(GodotClass)]
#[class(init, tool, base = Marker3D)]
pub struct KarstSlot {
    /// While off, nobody can claim it, and its user leaves.
    #[export]
    #[init(val = true)]
    pub(crate) enabled: bool,
    /// It has these as well as the object's.
    #[export]
    pub(crate) tags: WatchedArray<StringName>,
    /// What its user runs here, in place of the object's tree.
    #[export]
    pub(crate) behavior_tree: Option<Gd<KarstBehaviorTree>>,
    base: Base<Marker3D>,
}

#[godot_api]
impl IMarker3D for KarstSlot {
    fn get_configuration_warnings(&self) -> PackedStringArray {
        let is_offered = self.base().get_parent().is_some_and(|parent| parent.is_class("KarstSmartObject"));
        let mut warnings = KarstBehaviorTree::warnings(self.behavior_tree.as_ref());
        if !is_offered {
            warnings.push("Make it the child of a KarstSmartObject.");
        }
        warnings
    }
}
