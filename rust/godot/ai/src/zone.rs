//! The `KarstZone` node.

use godot::classes::notify::Node3DNotification;
use godot::prelude::*;
use karst_ai::{AlarmMode, Zone};
use karst_base::{SettingError, check_above_zero};
use karst_scene::character::body_node::world_id_of;
use karst_scene::convert::{choose, precise};
use karst_scene::objects::{global_transform, id_of};
use karst_scene::threads::threads;
use karst_scene::watched::WatchedArray;

use crate::tags::TagTable;

pub const ZONE_GROUP: &str = "karst_zones";

/// A box with rules of its own: which disguises work, who may be there, and what witnesses do.
///
/// Where zones overlap, the smallest counts. With nothing set, it changes nothing.
#[derive(GodotClass)]
#[class(init, tool, base = Node3D)]
pub struct KarstZone {
    /// While off, it has no effect.
    #[export]
    #[init(val = true)]
    enabled: bool,
    /// Centred on the node.
    #[export]
    #[var(set, hint = NONE, hint_string = "suffix:m")]
    #[init(val = Vector3::new(10.0, 6.0, 10.0))]
    size: Vector3,
    /// Whether being here without an allowed disguise makes anyone with a `KarstStimulus` a target, and
    /// fills suspicion twice as fast.
    #[export]
    trespass: bool,
    /// The only disguises that work here. With none listed, all do, unless it is `trespass`.
    #[export]
    allowed_disguises: WatchedArray<StringName>,
    /// What a character does that sees a target while standing here.
    #[export(enum = (Allies, Raise, Silent))]
    alarm: i64,
    base: Base<Node3D>,
}

#[godot_api]
impl INode3D for KarstZone {
    fn on_notification(&mut self, what: Node3DNotification) {
        if what == Node3DNotification::ENTER_TREE {
            self.base_mut().add_to_group(ZONE_GROUP);
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        self.checked().err().map(|cause| GString::from(&format!("{cause}."))).into_iter().collect()
    }
}

#[threads(any)]
#[godot_api]
impl KarstZone {
    /// A witness tells its allies, as anywhere else.
    #[constant]
    const ALARM_ALLIES: i64 = 0;
    /// A witness also alerts those in the zone who treat the target as hostile, and `alarm_raised` is emitted.
    #[constant]
    const ALARM_RAISE: i64 = 1;
    /// A witness tells nobody.
    #[constant]
    const ALARM_SILENT: i64 = 2;

    /// A character in the zone has noticed a target, while `alarm` is `ALARM_RAISE`.
    #[signal]
    fn alarm_raised(target: Gd<Node3D>, witness: Gd<Node3D>);

    /// Whether a global position is inside.
    #[func]
    fn has_point(&self, position: Vector3) -> bool {
        self.checked()
            .is_ok_and(|(to_unit, _)| to_unit.transform_point3(precise(position)).abs().max_element() <= 1.0)
    }

    #[func]
    fn set_size(&mut self, size: Vector3) {
        self.size = size;
        self.base_mut().call_thread_safe("update_gizmos", &[]);
        self.base_mut().call_thread_safe("update_configuration_warnings", &[]);
    }
}

impl KarstZone {
    fn checked(&self) -> Result<(glam::DAffine3, AlarmMode), SettingError> {
        for side in self.size.to_array() {
            check_above_zero("a side of size", side, 1e9)?;
        }
        let to_world = global_transform(&self.base()) * glam::DAffine3::from_scale(precise(self.size) / 2.0);
        let to_unit = Some(to_world.inverse()).filter(|to_unit| to_unit.is_finite());
        let to_unit = to_unit.ok_or(SettingError("its scale must not be zero".into()))?;
        Ok((to_unit, choose("alarm", self.alarm, &[AlarmMode::Allies, AlarmMode::Raise, AlarmMode::Silent])?))
    }

    /// Returns whether it is in force.
    pub fn describe(&self, tags: &TagTable, zone: &mut Zone) -> bool {
        let Some((to_unit, alarm)) = self.checked().ok().filter(|_| self.enabled) else { return false };
        zone.id = id_of(&self.to_gd());
        zone.world_id = world_id_of(&self.base());
        zone.to_unit = to_unit.as_affine3a();
        zone.alarm = alarm;
        zone.is_trespass = self.trespass;
        tags.fill(&mut zone.allowed_disguises, &self.allowed_disguises);
        true
    }
}
