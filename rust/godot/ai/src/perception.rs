//! The `KarstPerception` node.

use glam::Vec3;
use godot::classes::World3D;
use godot::classes::notify::Node3DNotification;
use godot::global::Error;
use godot::prelude::*;
use godot::register::info::PropertyInfo;
use karst_ai::{AgentBody, SavedState, UprightCapsule};

use super::member::{Member, Membership, Reading, Role};
use super::reports::{self, Origin};
use super::values::id_of;
use karst_scene::character::body_node::BodyNode;
use karst_scene::convert::ToGlam;
use karst_scene::threads::{guarded, threads};
use karst_scene::watched::{DISTANCES, Watched, WatchedArray};

class_with! {
    [sensing]
    /// Gives its parent the senses of a collector: sight, hearing, touch, damage, team and prediction.
    ///
    /// It looks from where it is, along its own -Z. Left at the origin of a parent that has a collision
    /// shape, it looks from the parent's head. A `KarstBehaviorPlayer` beside it acts on what it senses.
    #[derive(GodotClass)]
    #[class(init, tool, base = Node3D)]
    pub struct KarstPerception {
        /// While off, it senses nothing new and forgets nothing.
        #[export]
        #[init(val = Watched::new(true))]
        enabled: Watched<bool>,
        /// Any `Node3D` in this group is a target.
        #[export]
        #[init(val = Watched::new("player".into()))]
        target_group: Watched<StringName>,
        /// How far away it spots a target.
        #[export(range = (0.0, 100.0, 0.01, or_greater, suffix = "m"))]
        #[init(val = Watched::new(12.0))]
        sight_radius: Watched<f64>,
        /// How far away it loses a target that it sees.
        #[export(range = (0.0, 100.0, 0.01, or_greater, suffix = "m"))]
        #[init(val = Watched::new(15.0))]
        lose_sight_radius: Watched<f64>,
        /// The least time from one look to the next.
        #[export(range = (0.0, 2.0, 0.01, or_greater, suffix = "s"))]
        think_interval: Watched<f64>,
    } {
        /// What it shows, for a `MultiplayerSynchronizer` to send to the other peers.
        #[var(get, set = sync_state_setter, usage_flags = [NONE])]
        sync_state: PhantomVar<VarArray>,
        #[init(val = Membership::new(Role::Perception, base.to_init_gd().instance_id(), |node, reading| {
            node.clone().cast::<KarstPerception>().bind().read(reading)
        }))]
        pub(super) member: Membership,
        base: Base<Node3D>,
    }

    impl {
        #[func]
        fn get_sync_state(&self) -> VarArray {
            self.member.sync_state()
        }
    }
}

route_accessors! {
    KarstPerception, __godot_KarstPerception_Funcs,
    get {}
    set { sync_state_setter(VarArray) => set_sync_state, }
}

guarded!(KarstPerception, member.last_error);

#[godot_api]
impl INode3D for KarstPerception {
    fn on_notification(&mut self, what: Node3DNotification) {
        self.member.notice(what.into());
        if matches!(what, Node3DNotification::PARENTED | Node3DNotification::UNPARENTED) {
            // A behaviour player of any ancestor may use these senses, and must look for its own again.
            let ancestors = std::iter::successors(self.base().get_parent(), |node| node.get_parent());
            for ancestor in ancestors {
                Member::behavior_players_of(&ancestor).iter().for_each(|player| player.reread());
            }
        }
    }

    fn on_validate_property(&self, property: &mut PropertyInfo) {
        self.hide_unused_senses(property);
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        Reading::trial(|reading| self.read(reading)).warnings()
    }
}

#[threads(deferred)]
#[godot_api(secondary)]
impl KarstPerception {
    /// Lets characters hear a noise at a global position, up to `loudness` times their `hearing_range` away. It is in the
    /// main viewport's world if that has any characters, and else in every world.
    #[threads(any)]
    #[func]
    fn report_noise(position: Vector3, #[opt(default = 1.0)] loudness: f32) -> Error {
        reports::report_noise(position, loudness, Origin::Unknown)
    }

    /// The same for a noise in one of several worlds.
    #[threads(any)]
    #[func]
    fn report_noise_in(
        world: Option<Gd<World3D>>,
        position: Vector3,
        #[opt(default = 1.0)] loudness: f32,
    ) -> Error {
        let Some(world) = world else { return reports::refuse_noise("its world is null") };
        reports::report_noise(position, loudness, Origin::World(world.instance_id()))
    }

    /// The same for a noise that someone makes, in their world. Those to whom they are hostile learn where they are.
    #[threads(any)]
    #[func]
    fn report_noise_from(source: Option<Gd<Node3D>>, #[opt(default = 1.0)] loudness: f32) -> Error {
        let Some(source) = source.filter(|source| source.is_inside_tree()) else {
            return reports::refuse_noise("its source is not in the scene tree");
        };
        reports::report_noise(
            source.get_global_transform().origin,
            loudness,
            Origin::Node(source.instance_id()),
        )
    }

    /// Tells a character that it was hurt, and by whom, which may be null. `victim` may also be a node
    /// below it, such as a hit box. Returns `ERR_DOES_NOT_EXIST` if it has no senses. From another thread, the
    /// report is delivered with the next deferred calls, and a warning tells of a victim without senses.
    #[threads(any)]
    #[func]
    fn report_damage(victim: Option<Gd<Node>>, source: Option<Gd<Node3D>>) -> Error {
        let Some(victim) = victim else { return Error::ERR_DOES_NOT_EXIST };
        reports::report_damage(victim, source.as_ref().map(id_of))
    }

    /// Forgets everyone.
    #[func(gd_self)]
    fn reset(this: Gd<Self>) {
        let member = this.bind().member.clone();
        member.reset();
    }

    /// All that it knows, as RON text. Empty on an error.
    #[threads(main)]
    #[func(gd_self)]
    fn save_state(this: Gd<Self>) -> GString {
        let member = this.bind().member.clone();
        member.save(SavedState::default())
    }

    /// Takes up what `save_state()` gave. On an error, nothing changes.
    #[threads(main)]
    #[func(gd_self)]
    fn load_state(this: Gd<Self>, text: GString) -> Error {
        let member = this.bind().member.clone();
        member.load(&text, |_| {})
    }

    #[func(gd_self)]
    fn set_sync_state(this: Gd<Self>, values: VarArray) {
        let member = this.bind().member.clone();
        member.follow_remote(&values);
    }
}

impl KarstPerception {
    fn read(&self, reading: &mut Reading) {
        self.read_senses(reading);
        let Reading { config, senses, checks, .. } = reading;
        config.is_enabled = *self.enabled;
        checks.number(&mut config.think_interval, "think_interval", *self.think_interval, 0.0..=3600.0);
        checks.number(&mut senses.sight.0, "sight_radius", *self.sight_radius, DISTANCES);
        checks.number(&mut senses.sight.1, "lose_sight_radius", *self.lose_sight_radius, DISTANCES);
    }
}

/// Moves a body's eyes to its perception node.
pub fn place_eyes(node: &Gd<Node>, frame: &BodyNode, body: &mut AgentBody) {
    let Ok(eyes) = node.clone().try_cast::<Node3D>() else { return };
    let Transform3D { basis, origin } = eyes.get_global_transform();
    body.gaze = (-basis.col_c().glam()).normalize_or(body.forward);
    body.forward = body.gaze.with_y(0.0).normalize_or(body.forward);
    if !origin.is_finite() {
        return;
    }
    if !frame.node.is_class("CollisionObject3D") {
        // A camera or a turret: no more than its eyes.
        body.capsule = UprightCapsule { feet: origin.glam() - Vec3::Y * 0.09, height: 0.1, radius: 0.05 };
        // Eyes that lie in the floor's own plane would be hidden by it.
        body.eye = origin.glam() + Vec3::Y * 0.01;
    } else if eyes.get_position() != Vector3::ZERO {
        body.eye = origin.glam();
    }
}
