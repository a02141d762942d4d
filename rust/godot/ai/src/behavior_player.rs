//! The `KarstBehaviorPlayer` node.

use std::rc::Rc;

use godot::classes::notify::NodeNotification;
use godot::global::Error;
use godot::prelude::*;
use godot::register::info::PropertyInfo;
use karst_ai::{CollectorRules, IDLE_TREE, SavedState};
use karst_movement::MovementMode;
use karst_scene::character::motor::{UNFROZEN_RIGID_BODY_WARNING, is_unfrozen_rigid_body};
use karst_scene::objects::unborrowed;
use karst_scene::threads::{guarded, threads};
use karst_scene::watched::{SPEEDS, Watched, WatchedArray};

use crate::character::brain::BrainPart;
use crate::character::mover::MoverPart;
use crate::character::{CharacterParts, NodeAdapter, SettingsReader};
use crate::perception::KarstPerception;
use crate::systems::handle::CharacterHandle;
use crate::systems::{commands, saving, settings, sync};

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
        #[init(val = CharacterHandle::new(&BehaviorPlayerAdapter, base.to_init_gd().instance_id()))]
        character: CharacterHandle,
        base: Base<Node>,
    }

    impl {
        #[func]
        fn get_sync_state(&self) -> VarArray {
            sync::encode_state(&self.character)
        }
    }
}

route_accessors! {
    KarstBehaviorPlayer, __godot_KarstBehaviorPlayer_Funcs,
    get { desired_velocity_getter -> Vector3 => get_desired_velocity, }
    set { sync_state_setter(VarArray) => set_sync_state, }
}

guarded!(KarstBehaviorPlayer, character.last_error);

#[godot_api]
impl INode for KarstBehaviorPlayer {
    fn on_notification(&mut self, what: NodeNotification) {
        if let Some(character) = self.character.on_notification(what.into()) {
            unborrowed(self, |_| commands::retire(&character));
        }
    }

    fn on_validate_property(&self, property: &mut PropertyInfo) {
        self.hide_unused_moving(property);
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        let mut warnings =
            settings::find_mistakes(&self.character, |reader| self.read_settings(reader)).warnings();
        warnings.extend(self.starting_value_warning());
        if self.behavior_tree.is_none() {
            warnings.push("It has nothing to run. Drop a .ron file on behavior_tree, such as addons/karst/trees/debt_collector.ron.");
        }
        let moves = *self.movement_mode != MovementMode::Manual as i64;
        if moves && self.base().get_parent().is_some_and(|parent| is_unfrozen_rigid_body(&parent)) {
            warnings.push(UNFROZEN_RIGID_BODY_WARNING);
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
        let character = this.bind().character.clone();
        commands::reset(&character);
    }

    /// Its running tree, timers, blackboard, random state and its parent's place, as RON text. Empty on an error.
    #[threads(main)]
    #[func(gd_self)]
    fn save_state(this: Gd<Self>) -> GString {
        let character = this.bind().character.clone();
        saving::save(&character, SavedState::default())
    }

    /// Takes up what `save_state()` gave. On an error, nothing changes.
    #[threads(main)]
    #[func(gd_self)]
    fn load_state(this: Gd<Self>, text: GString) -> Error {
        let character = this.bind().character.clone();
        saving::load(&character, &text, |_| {})
    }

    #[func(gd_self)]
    fn set_sync_state(this: Gd<Self>, values: VarArray) {
        let character = this.bind().character.clone();
        sync::apply_remote_state(&character, &values);
    }
}

struct BehaviorPlayerAdapter;

impl NodeAdapter for BehaviorPlayerAdapter {
    fn class_name(&self) -> &'static str {
        "KarstBehaviorPlayer"
    }

    fn parts(&self) -> CharacterParts {
        // It can catch a target, as the collector's tree does, but it is owed nothing.
        let brain = BrainPart::new(&IDLE_TREE, CollectorRules::catching_only(), Rc::default());
        CharacterParts { brain: Some(brain), mover: Some(MoverPart::default()), ..CharacterParts::default() }
    }

    fn read_settings(&self, node: Gd<Node>, reader: &mut SettingsReader) {
        node.cast::<KarstBehaviorPlayer>().bind().read_settings(reader);
    }
}

impl KarstBehaviorPlayer {
    fn read_settings(&self, reader: &mut SettingsReader) {
        self.read_acting(reader);
        let SettingsReader { character, checks, tree, .. } = reader;
        let (Some(part), Some(mover)) = (&character.parts.brain, &character.parts.mover) else { return };
        let mut config = part.config.borrow_mut();
        character.settings.is_enabled.set(*self.enabled);
        checks.number(&mut config.settings.patrol_speed, "patrol_speed", *self.patrol_speed, SPEEDS);
        checks.number(&mut config.settings.chase_speed, "chase_speed", *self.chase_speed, SPEEDS);
        let senses = self.base().get_parent().and_then(|agent| senses_of(&agent));
        config.borrowed_sight_mask = senses.as_ref().map(|senses| senses.bind().blocking_layers());
        config.borrowed_perception = senses.and_then(|senses| senses.bind().character.perception());
        // A door or a lift with a tree that never walks must not be put on the ground.
        let mut movement = mover.config.borrow_mut();
        movement.is_stationary = !tree.clone().unwrap_or_else(|| part.brain.tree()).has_moving_tasks();
        if movement.is_stationary {
            movement.mode = MovementMode::Manual;
        }
    }

    fn grid_changed(&mut self) {}
}

/// Finds the nearest senses below `agent`, leaving out whatever runs a tree of its own.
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
