//! The `KarstSmartObject` node.

use godot::classes::Marker3D;
use godot::classes::notify::Node3DNotification;
use godot::global::Error;
use godot::prelude::*;
use karst_ai::{Slot, SlotHolder};
use karst_base::check_range;
use karst_movement::ObjectId;
use karst_scene::convert::ToGlam;
use karst_scene::last_error::{Failure, LastError};
use karst_scene::objects::{id_of, object_of};
use karst_scene::threads::{guarded, threads};
use karst_scene::watched::WatchedArray;

use crate::slot::KarstSlot;
use crate::slot_table;
use crate::tree::KarstBehaviorTree;

pub const SMART_OBJECT_GROUP: &str = "karst_smart_objects";
const DEFAULT_USE_TIME: f64 = 5.0;

/// Something that characters use, such as a bench or a well. Each of its slots has one user at a time.
///
/// Its slots are its `KarstSlot` and `Marker3D` children. Without any, it is its own one slot. The task `UseSlot`
/// finds one by a tag, walks there and uses it.
#[derive(GodotClass)]
#[class(init, tool, base = Node3D)]
pub struct KarstSmartObject {
    /// While off, nobody can claim its slots, and their users leave.
    #[export]
    #[init(val = true)]
    enabled: bool,
    /// Tasks and schedules find its slots by these, such as `seat`.
    #[export]
    tags: WatchedArray<StringName>,
    /// How long a use takes where there is no tree. `INF` is until the user's own tree ends it.
    #[export(range = (0.0, 120.0, 0.01, or_greater, suffix = "s"))]
    #[init(val = DEFAULT_USE_TIME)]
    use_time: f64,
    /// What a user runs once it has arrived. The use ends when this tree does.
    #[export]
    behavior_tree: Option<Gd<KarstBehaviorTree>>,
    /// What scripts have claimed. Characters look after their own claims.
    script_claims: Vec<SlotHolder>,
    last_error: LastError,
    base: Base<Node3D>,
}

guarded!(KarstSmartObject, last_error);

#[godot_api]
impl INode3D for KarstSmartObject {
    fn on_notification(&mut self, what: Node3DNotification) {
        match what {
            Node3DNotification::ENTER_TREE => self.base_mut().add_to_group(SMART_OBJECT_GROUP),
            Node3DNotification::EXIT_TREE => {
                self.script_claims.drain(..).for_each(|claim| slot_table::release(claim.slot, claim.user))
            }
            Node3DNotification::INTERNAL_PHYSICS_PROCESS => self.review_script_claims(),
            _ => {}
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        let mut warnings = KarstBehaviorTree::warnings(self.behavior_tree.as_ref());
        if let Err(cause) = check_range("use_time", self.use_time, 0.0..=f64::INFINITY) {
            warnings.push(&format!("{cause}."));
        }
        warnings
    }
}

#[threads(main)]
#[godot_api]
impl KarstSmartObject {
    /// Someone has claimed a slot, and may still be on the way. Like the next three, it is emitted at the end of the frame.
    #[signal]
    fn slot_claimed(slot: Option<Gd<Node3D>>, user: Option<Gd<Node>>);

    /// A character has arrived at its slot and faces its way.
    #[signal]
    fn slot_use_started(slot: Option<Gd<Node3D>>, user: Option<Gd<Node>>);

    /// That use is over, for whatever reason. A node that has been freed is null.
    #[signal]
    fn slot_use_ended(slot: Option<Gd<Node3D>>, user: Option<Gd<Node>>);

    /// A slot is free again.
    #[signal]
    fn slot_released(slot: Option<Gd<Node3D>>, user: Option<Gd<Node>>);

    /// All its slots, also those that are taken or off.
    #[func]
    fn get_slots(&self) -> Array<Gd<Node3D>> {
        self.slots().into_iter().collect()
    }

    /// The slots that can be claimed now. With a tag, only those that have it.
    #[func]
    fn get_free_slots(&self, #[opt(default = "")] tag: StringName) -> Array<Gd<Node3D>> {
        self.slots_for(&tag, None).into_iter().collect()
    }

    /// Who holds a slot, or null.
    #[func]
    fn get_user(&self, slot: Option<Gd<Node3D>>) -> Option<Gd<Node>> {
        object_of(slot_table::user_of(id_of(&slot?))?)
    }

    /// Claims the nearest free slot for any node, such as the player, and returns it. Returns null if none is free.
    /// The claim ends with `release()`, with another claim, or when the user or the slot leaves the scene tree.
    #[func]
    fn claim(&mut self, user: Option<Gd<Node>>, #[opt(default = "")] tag: StringName) -> Option<Gd<Node3D>> {
        let Some(user) = user.filter(|user| user.is_inside_tree() && self.base().is_inside_tree()) else {
            let cause = "the object and its user must be in the scene tree for a claim";
            self.last_error.report("KarstSmartObject", Failure::new(Error::ERR_INVALID_PARAMETER, cause));
            return None;
        };
        let place = user.clone().try_cast::<Node3D>().ok().map(|user| user.get_global_position());
        let distance =
            |slot: &Gd<Node3D>| place.map_or(0.0, |place| slot.get_global_position().distance_to(place));
        let slot = self
            .slots_for(&tag, Some(id_of(&user)))
            .into_iter()
            .min_by(|a, b| distance(a).total_cmp(&distance(b)));
        self.last_error.note(if slot.is_some() { "" } else { "no slot is free" });
        let holder = SlotHolder {
            slot: id_of(slot.as_ref()?),
            object: id_of(&self.to_gd()),
            user: id_of(&user),
            character: None,
        };
        slot_table::hold(holder, false);
        self.script_claims.retain(|claim| claim.user != holder.user);
        self.script_claims.push(holder);
        self.base_mut().set_physics_process_internal(true);
        slot
    }

    /// Ends what `claim()` gave a user. To make a character leave, turn its slot off or abort its task.
    #[func]
    fn release(&mut self, user: Option<Gd<Node>>) {
        let user = user.as_ref().map(id_of);
        for claim in self.script_claims.extract_if(.., |claim| Some(claim.user) == user) {
            slot_table::release(claim.slot, claim.user);
        }
    }

    /// Why the last claim failed, or nothing if it worked.
    #[threads(any)]
    #[func]
    fn get_last_error(&self) -> GString {
        self.last_error.get()
    }
}

impl KarstSmartObject {
    fn slots(&self) -> Vec<Gd<Node3D>> {
        let children = self.base().get_children();
        let markers: Vec<_> = children
            .iter_shared()
            .filter_map(|child| Some(child.try_cast::<Marker3D>().ok()?.upcast()))
            .collect();
        if markers.is_empty() { vec![self.to_gd().upcast()] } else { markers }
    }

    fn offers(&self, slot: &Gd<Node3D>) -> bool {
        self.enabled
            && slot.is_inside_tree()
            && !slot.is_queued_for_deletion()
            && !self.base().is_queued_for_deletion()
            && slot.clone().try_cast::<KarstSlot>().ok().is_none_or(|slot| slot.bind().enabled)
    }

    /// Lists the slots with a tag that nobody but `user` holds.
    pub fn slots_for(&self, tag: &StringName, user: Option<ObjectId>) -> Vec<Gd<Node3D>> {
        let all_have_tag = tag.is_empty() || self.tags.0.contains(tag);
        let has_tag = |slot: &Gd<Node3D>| {
            all_have_tag
                || slot.clone().try_cast::<KarstSlot>().is_ok_and(|slot| slot.bind().tags.0.contains(tag))
        };
        let is_free =
            |slot: &Gd<Node3D>| slot_table::user_of(id_of(slot)).is_none_or(|other| Some(other) == user);
        self.slots().into_iter().filter(|slot| has_tag(slot) && is_free(slot) && self.offers(slot)).collect()
    }

    /// Returns the smart object that a node is, or is a slot of.
    pub fn of(node: &Gd<Node3D>) -> Option<Gd<Self>> {
        let parent = || node.get_parent().filter(|_| node.is_class("Marker3D"))?.try_cast().ok();
        node.clone().try_cast().ok().or_else(parent)
    }

    /// Returns `None` for a slot that cannot be used now.
    pub fn describe(&self, slot: &Gd<Node3D>) -> Option<Slot> {
        let Transform3D { basis, origin } =
            self.offers(slot).then(|| slot.get_global_transform()).filter(Transform3D::is_finite)?;
        let own_tree =
            slot.clone().try_cast::<KarstSlot>().ok().and_then(|slot| slot.bind().behavior_tree.clone());
        Some(Slot {
            id: id_of(slot),
            object: id_of(&self.to_gd()),
            position: origin.glam(),
            facing: (-basis.col_c().glam()).with_y(0.0).try_normalize(),
            use_time: if self.use_time >= 0.0 { self.use_time } else { DEFAULT_USE_TIME } as f32,
            tree: own_tree.or(self.behavior_tree.clone()).and_then(|tree| tree.bind().tree()),
        })
    }

    fn review_script_claims(&mut self) {
        for claim in std::mem::take(&mut self.script_claims) {
            let is_offered = object_of::<Node3D>(claim.slot).is_some_and(|slot| self.offers(&slot));
            if is_offered && slot_table::user_of(claim.slot) == Some(claim.user) {
                self.script_claims.push(claim);
            } else {
                slot_table::release(claim.slot, claim.user);
            }
        }
        let has_claims = !self.script_claims.is_empty();
        self.base_mut().set_physics_process_internal(has_claims);
    }
}
