//! The `KarstCostVolume` node.

use glam::DAffine3;
use godot::classes::notify::Node3DNotification;
use godot::prelude::*;
use godot::register::info::{PropertyInfo, PropertyUsageFlags};
use karst_base::{SettingError, check_above_zero};
use karst_nav::CostVolume;

use karst_scene::convert::{choose, precise};
use karst_scene::objects::global_transform;

pub const COST_VOLUME_GROUP: &str = "karst_cost_volumes";

/// A region that paths avoid, prefer or may not enter, in every `NavGrid3D` that it reaches into.
///
/// It can move and change at any time, without a bake. Where volumes overlap, the heaviest counts.
#[derive(GodotClass)]
#[class(init, tool, base = Node3D)]
pub struct KarstCostVolume {
    /// While off, it has no effect.
    #[export]
    #[init(val = true)]
    enabled: bool,
    /// A box, or the ellipsoid that fits into it.
    #[export(enum = (Box, Sphere))]
    #[var(set)]
    shape: i64,
    /// Centred on the node.
    #[export]
    #[var(set, hint = NONE, hint_string = "suffix:m")]
    #[init(val = Vector3::splat(4.0))]
    size: Vector3,
    /// What a metre inside costs, relative to one in open space. Below 1 attracts paths.
    #[export(range = (0.001, 1000.0, 0.001, exp))]
    #[var(set)]
    #[init(val = 4.0)]
    weight: f64,
    /// No path leads through it at all, as if it were a wall. It stops no body, and `weight` does not count.
    #[export]
    #[var(set)]
    blocks_paths: bool,
    /// It applies to agents and queries on any of these layers.
    #[export(flags_3d_navigation)]
    #[init(val = u32::MAX.into())]
    navigation_layers: i64,
    /// It does not apply to those on any of these layers, such as the guards who have the key to a door.
    #[export(flags_3d_navigation)]
    exempt_layers: i64,
    base: Base<Node3D>,
}

#[godot_api]
impl INode3D for KarstCostVolume {
    fn on_notification(&mut self, what: Node3DNotification) {
        if what == Node3DNotification::ENTER_TREE {
            self.base_mut().add_to_group(COST_VOLUME_GROUP);
        }
    }

    fn on_validate_property(&self, property: &mut PropertyInfo) {
        if self.blocks_paths && property.property_name == "weight" {
            property.usage = PropertyUsageFlags::NO_EDITOR;
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        self.volume().err().map(|cause| GString::from(&format!("{cause}."))).into_iter().collect()
    }
}

#[godot_api]
impl KarstCostVolume {
    /// It fills `size`.
    #[constant]
    const SHAPE_BOX: i64 = 0;
    /// The ellipsoid that fits into `size`.
    #[constant]
    const SHAPE_SPHERE: i64 = 1;

    #[func]
    fn set_shape(&mut self, shape: i64) {
        self.shape = shape;
        self.refresh_editor();
    }

    #[func]
    fn set_size(&mut self, size: Vector3) {
        self.size = size;
        self.refresh_editor();
    }

    #[func]
    fn set_blocks_paths(&mut self, blocks_paths: bool) {
        self.blocks_paths = blocks_paths;
        self.base_mut().call_thread_safe("notify_property_list_changed", &[]);
        self.refresh_editor();
    }

    #[func]
    fn set_weight(&mut self, weight: f64) {
        self.weight = weight;
        self.refresh_editor();
    }
}

impl KarstCostVolume {
    /// Returns `None` while the node is not enabled.
    pub fn volume(&self) -> Result<Option<CostVolume>, SettingError> {
        for side in self.size.to_array() {
            check_above_zero("a side of size", side, 1e9)?;
        }
        let volume = CostVolume {
            transform: global_transform(&self.base()) * DAffine3::from_scale(precise(self.size) / 2.0),
            is_round: choose("shape", self.shape, &[false, true])?,
            weight: if self.blocks_paths { 1.0 } else { self.weight },
            layers: self.navigation_layers as u32,
            exempt_layers: self.exempt_layers as u32,
            is_barrier: self.blocks_paths,
        };
        volume.check().map(|()| self.enabled.then_some(volume))
    }

    fn refresh_editor(&mut self) {
        self.base_mut().call_thread_safe("update_gizmos", &[]);
        self.base_mut().call_thread_safe("update_configuration_warnings", &[]);
    }
}
