//! The `KarstBehaviorPlayer` node.

use godot::classes::notify::NodeNotification;
use godot::global::Error;
use godot::prelude::*;
use godot::register::info::PropertyInfo;
use karst_ai::SavedState;

use super::member::{Membership, Reading, Role};
use super::perception::KarstPerception;
use karst_movement::MovementMode;
use karst_scene::objects::unborrowed;
use karst_scene::threads::{guarded, threads};
use karst_scene::watched::{SPEEDS, Watched, WatchedArray};

class_with! {
    [acting]
    /// Runs a behaviour tree for its parent, which can be any node.
    ///
    /// Tasks that move need a `Node3D` as the parent. The keys about a target need a `KarstPerception`
    /// beside this node, or further below the parent.
    #[derive(GodotClass)]
    #[class(init, tool, base = Node)]
    pub struct KarstBehaviorPlayer {
        /// While off, its tree and its timers stand still.
        #[export]
        #[init(val = Watched::new(true))]
        enabled: Watched<bool>,
        /// Its speed at the pace `Patrol`.
        #[export(range = (0.0, 20.0, 0.01, or_greater, suffix = "m/s"))]
        #[init(val = Watched::new(1.2))]
        patrol_speed: Watched<f64>,
        /// Its speed at the pace `Chase`.
        #[export(range = (0.0, 20.0, 0.01, or_greater, suffix = "m/s"))]
        #[init(val = Watched::new(3.3))]
        chase_speed: Watched<f64>,
    } {
        /// What it shows, for a `MultiplayerSynchronizer` to send to the other peers.
        #[var(get, set = sync_state_setter, usage_flags = [NONE])]
        sync_state: PhantomVar<VarArray>,
        #[init(val = Membership::new(Role::BehaviorPlayer, base.to_init_gd().instance_id(), |node, reading| {
            node.clone().cast::<KarstBehaviorPlayer>().bind().read(reading)
        }))]
        member: Membership,
        base: Base<Node>,
    }

    impl {
        #[func]
        fn get_sync_state(&self) -> VarArray {
            self.member.sync_state()
        }
    }
}

route_accessors! {
    KarstBehaviorPlayer, __godot_KarstBehaviorPlayer_Funcs,
    get { desired_velocity_getter -> Vector3 => get_desired_velocity, }
    set { sync_state_setter(VarArray) => set_sync_state, }
}

guarded!(KarstBehaviorPlayer, member.last_error);

#[godot_api]
impl INode for KarstBehaviorPlayer {
    fn on_notification(&mut self, what: NodeNotification) {
        if let Some(member) = self.member.notice(what.into()) {
            unborrowed(self, |_| member.retire());
        }
    }

    fn on_validate_property(&self, property: &mut PropertyInfo) {
        self.hide_unused_acting(property);
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        let mut warnings = Reading::trial(|reading| self.read(reading)).warnings();
        if self.behavior_tree.is_none() {
            warnings.push("It has nothing to run. Drop a .ron file on behavior_tree, such as addons/karst/trees/debt_collector.ron.");
        }
        let moves = *self.movement_mode != MovementMode::Manual as i64;
        if moves
            && self
                .base()
                .get_parent()
                .is_some_and(|parent| karst_scene::character::motor::is_unfrozen_rigid_body(&parent))
        {
            warnings.push(karst_scene::character::motor::UNFROZEN_RIGID_BODY_WARNING);
        }
        warnings
    }
}

#[threads(deferred)]
#[godot_api(secondary)]
impl KarstBehaviorPlayer {
    /// Starts its tree again with an empty blackboard, and makes the place where it stands its home.
    #[func(gd_self)]
    fn reset(this: Gd<Self>) {
        let member = this.bind().member.clone();
        member.reset();
    }

    /// Its running tree, timers, blackboard, random state and its parent's place, as RON text. Empty on an error.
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

impl KarstBehaviorPlayer {
    fn read(&self, reading: &mut Reading) {
        self.read_acting(reading);
        let Reading { config, checks, tree, .. } = reading;
        config.is_enabled = *self.enabled;
        checks.number(&mut config.settings.patrol_speed, "patrol_speed", *self.patrol_speed, SPEEDS);
        checks.number(&mut config.settings.chase_speed, "chase_speed", *self.chase_speed, SPEEDS);
        let senses = self.base().get_parent().and_then(|agent| senses_of(&agent));
        config.borrowed_senses = senses.map(|senses| senses.bind().member.senses());
        // A door or a lift with a tree that never walks must not be put on the ground.
        if !tree.clone().unwrap_or_else(|| self.member.character.tree()).has_moving_tasks() {
            config.movement = MovementMode::Manual;
        }
    }

    fn grid_changed(&mut self) {}
}

/// The nearest below `agent`, leaving out whatever runs a tree of its own.
fn senses_of(agent: &Gd<Node>) -> Option<Gd<KarstPerception>> {
    let is_a_character = |node: &Gd<Node>| {
        node.is_class("DebtCollectorAI")
            || node.get_children().iter_shared().any(|child| child.is_class("KarstBehaviorPlayer"))
    };
    let children = agent.get_children();
    let own = children.iter_shared().find_map(|child| child.try_cast().ok());
    own.or_else(|| {
        children.iter_shared().filter(|child| !is_a_character(child)).find_map(|child| senses_of(&child))
    })
}
