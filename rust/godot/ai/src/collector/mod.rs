//! The `DebtCollectorAI` node: its properties and what scripts can call.

mod debt;
mod placeholder;
mod watcher;

use std::rc::Rc;

use godot::classes::{CharacterBody3D, ICharacterBody3D};
use godot::global::Error;
use godot::prelude::*;
use godot::register::info::{PropertyInfo, PropertyUsageFlags};
use karst_ai::{Annoyance, BehaviorState, CharacterEvent, CollectorRules, DEFAULT_TREE, SavedState};
use karst_scene::character::bounds::local_bounds;
use karst_scene::convert::choose;
use karst_scene::objects::in_editor;
use karst_scene::threads::{guarded, threads};
use karst_scene::watched::{Watched, WatchedArray};

use crate::character::brain::BrainPart;
use crate::character::mover::MoverPart;
use crate::character::senses::SensesPart;
use crate::character::{CharacterParts, NodeAdapter, SettingsReader};
use crate::collector::watcher::add_watcher;
use crate::shared::hide_properties;
use crate::systems::handle::CharacterHandle;
use crate::systems::{commands, placement, saving, settings, sync};

class_with! {
    [acting, sensing]
    /// A character who patrols, chases whoever it senses, and grows angrier with their debt.
    ///
    /// Put the player in the group `player` and it works with nothing set. It walks on a navmesh if there
    /// is one and steers directly if not, or flies through a `NavGrid3D`. Without a collision shape or a
    /// mesh of your own as a child, it uses placeholders.
    #[derive(GodotClass)]
    #[class(init, tool, base = CharacterBody3D)]
    pub struct DebtCollectorAI {
        /// While off, it neither looks, thinks nor moves.
        #[export]
        #[init(val = Watched::new(true))]
        enabled: Watched<bool>,
        /// Any `Node3D` in this group is a target.
        #[export]
        #[init(val = Watched::new("player".into()))]
        target_group: Watched<StringName>,
    } {
        /// What the target owes. It can change at any time.
        #[export_group(name = "Annoyance")]
        #[export(range = (0.0, 2000.0, 1.0, or_less, or_greater))]
        #[var(set = player_debt_setter)]
        player_debt: i64,
        /// Whether each change of `player_debt` sets `annoyance_level`.
        #[export]
        #[var(set = annoyance_from_debt_setter)]
        #[init(val = true)]
        annoyance_from_debt: bool,
        /// Chooses the speeds and sight radii in use. Remembered escapes raise it above what was set.
        #[export(enum = (Normal, Annoyed, Angry, Infuriated))]
        #[var(set = annoyance_level_setter)]
        annoyance_level: i64,
        /// The number of remembered escapes that raises `annoyance_level` by one. At 0, escapes have no effect.
        #[export(range = (0.0, 10.0, 1.0, or_greater))]
        escapes_per_level: Watched<i64>,
        /// How long it takes to forget each escape.
        #[export(range = (0.01, 600.0, 0.01, or_greater, suffix = "s"))]
        #[init(val = Watched::new(60.0))]
        escape_memory_time: Watched<f64>,

        /// Its speed on patrol while calm.
        #[export_subgroup(name = "Normal", prefix = "normal_")]
        #[export(range = (0.0, 20.0, 0.01, or_greater, suffix = "m/s"))]
        #[init(val = Watched::new(1.2))]
        normal_patrol_speed: Watched<f64>,
        /// Its speed in a chase while calm.
        #[export(range = (0.0, 20.0, 0.01, or_greater, suffix = "m/s"))]
        #[init(val = Watched::new(2.3))]
        normal_chase_speed: Watched<f64>,
        /// How far away it spots a target while calm.
        #[export(range = (0.0, 100.0, 0.01, or_greater, suffix = "m"))]
        #[init(val = Watched::new(12.0))]
        normal_sight_radius: Watched<f64>,
        /// How far away it loses a target that it sees while calm.
        #[export(range = (0.0, 100.0, 0.01, or_greater, suffix = "m"))]
        #[init(val = Watched::new(15.0))]
        normal_lose_sight_radius: Watched<f64>,

        /// The debt from which it is annoyed.
        #[export_subgroup(name = "Annoyed", prefix = "annoyed_")]
        #[export]
        #[var(set = annoyed_debt_setter)]
        #[init(val = Annoyance::DEFAULT_DEBTS[0])]
        annoyed_debt: i64,
        /// Its speed on patrol while annoyed.
        #[export(range = (0.0, 20.0, 0.01, or_greater, suffix = "m/s"))]
        #[init(val = Watched::new(1.5))]
        annoyed_patrol_speed: Watched<f64>,
        /// Its speed in a chase while annoyed.
        #[export(range = (0.0, 20.0, 0.01, or_greater, suffix = "m/s"))]
        #[init(val = Watched::new(3.3))]
        annoyed_chase_speed: Watched<f64>,
        /// How far away it spots a target while annoyed.
        #[export(range = (0.0, 100.0, 0.01, or_greater, suffix = "m"))]
        #[init(val = Watched::new(15.0))]
        annoyed_sight_radius: Watched<f64>,
        /// How far away it loses a target that it sees while annoyed.
        #[export(range = (0.0, 100.0, 0.01, or_greater, suffix = "m"))]
        #[init(val = Watched::new(19.0))]
        annoyed_lose_sight_radius: Watched<f64>,

        /// The debt from which it is angry.
        #[export_subgroup(name = "Angry", prefix = "angry_")]
        #[export]
        #[var(set = angry_debt_setter)]
        #[init(val = Annoyance::DEFAULT_DEBTS[1])]
        angry_debt: i64,
        /// Its speed on patrol while angry.
        #[export(range = (0.0, 20.0, 0.01, or_greater, suffix = "m/s"))]
        #[init(val = Watched::new(1.9))]
        angry_patrol_speed: Watched<f64>,
        /// Its speed in a chase while angry.
        #[export(range = (0.0, 20.0, 0.01, or_greater, suffix = "m/s"))]
        #[init(val = Watched::new(4.9))]
        angry_chase_speed: Watched<f64>,
        /// How far away it spots a target while angry.
        #[export(range = (0.0, 100.0, 0.01, or_greater, suffix = "m"))]
        #[init(val = Watched::new(19.0))]
        angry_sight_radius: Watched<f64>,
        /// How far away it loses a target that it sees while angry.
        #[export(range = (0.0, 100.0, 0.01, or_greater, suffix = "m"))]
        #[init(val = Watched::new(24.0))]
        angry_lose_sight_radius: Watched<f64>,

        /// The debt from which it is infuriated.
        #[export_subgroup(name = "Infuriated", prefix = "infuriated_")]
        #[export]
        #[var(set = infuriated_debt_setter)]
        #[init(val = Annoyance::DEFAULT_DEBTS[2])]
        infuriated_debt: i64,
        /// Its speed on patrol while infuriated.
        #[export(range = (0.0, 20.0, 0.01, or_greater, suffix = "m/s"))]
        #[init(val = Watched::new(2.3))]
        infuriated_patrol_speed: Watched<f64>,
        /// Its speed in a chase while infuriated.
        #[export(range = (0.0, 20.0, 0.01, or_greater, suffix = "m/s"))]
        #[init(val = Watched::new(5.9))]
        infuriated_chase_speed: Watched<f64>,
        /// How far away it spots a target while infuriated.
        #[export(range = (0.0, 100.0, 0.01, or_greater, suffix = "m"))]
        #[init(val = Watched::new(24.0))]
        infuriated_sight_radius: Watched<f64>,
        /// How far away it loses a target that it sees while infuriated.
        #[export(range = (0.0, 100.0, 0.01, or_greater, suffix = "m"))]
        #[init(val = Watched::new(30.0))]
        infuriated_lose_sight_radius: Watched<f64>,

        /// What it shows, for a `MultiplayerSynchronizer` to send to the other peers.
        #[var(get, set = sync_state_setter, usage_flags = [NONE])]
        sync_state: PhantomVar<VarArray>,

        /// This is `annoyance_level` without a target's own debt and without a grudge.
        base_level: Annoyance,
        are_placeholders_due: bool,
        #[init(val = CharacterHandle::new(&CollectorAdapter, add_watcher(base.to_init_gd().upcast())))]
        character: CharacterHandle,
        base: Base<CharacterBody3D>,
    }

    impl {
        /// Calm.
        #[constant]
        const ANNOYANCE_NORMAL: i64 = 0;
        /// By default from a debt of 100.
        #[constant]
        const ANNOYANCE_ANNOYED: i64 = 1;
        /// By default from a debt of 500.
        #[constant]
        const ANNOYANCE_ANGRY: i64 = 2;
        /// By default from a debt of 1,000.
        #[constant]
        const ANNOYANCE_INFURIATED: i64 = 3;

        /// `annoyance_level` has a new value.
        #[signal]
        fn annoyance_changed(level: i64);

        #[func]
        fn get_sync_state(&self) -> VarArray {
            let mut values = sync::encode_state(&self.character);
            values.push(self.annoyance_level);
            values
        }
    }
}

route_accessors! {
    DebtCollectorAI, __godot_DebtCollectorAI_Funcs,
    get { desired_velocity_getter -> Vector3 => get_desired_velocity, }
    set {
        sync_state_setter(VarArray) => set_sync_state,
        player_debt_setter(i64) => set_player_debt,
        annoyance_from_debt_setter(bool) => set_annoyance_from_debt,
        annoyance_level_setter(i64) => set_annoyance_level,
        annoyed_debt_setter(i64) => set_annoyed_debt,
        angry_debt_setter(i64) => set_angry_debt,
        infuriated_debt_setter(i64) => set_infuriated_debt,
    }
}

guarded!(DebtCollectorAI, character.last_error);

#[godot_api]
impl ICharacterBody3D for DebtCollectorAI {
    fn on_validate_property(&self, property: &mut PropertyInfo) {
        self.hide_unused_senses(property);
        self.hide_unused_moving(property);
        if !self.annoyance_from_debt {
            hide_properties(property, &["annoyed_debt", "angry_debt", "infuriated_debt"]);
        } else if property.property_name == "annoyance_level" {
            property.usage = PropertyUsageFlags::EDITOR | PropertyUsageFlags::READ_ONLY;
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        self.warnings()
    }
}

#[threads(deferred)]
#[godot_api(secondary)]
impl DebtCollectorAI {
    /// Forgets everyone, its blackboard and its timers, and makes the place where it stands its home.
    #[func(gd_self)]
    fn reset(this: Gd<Self>) {
        let character = this.bind().character.clone();
        commands::reset(&character);
    }

    /// Its place, debt, running tree, timers, memory and random state, as RON text. Empty on an error.
    #[threads(main)]
    #[func(gd_self)]
    fn save_state(this: Gd<Self>) -> GString {
        let character = this.bind().character.clone();
        let mut state = SavedState::default();
        state.set_debt(this.bind().player_debt, this.bind().base_level);
        saving::save(&character, state)
    }

    /// Takes up what `save_state()` gave, once the rest of the scene is in the tree. On an error, nothing changes.
    #[threads(main)]
    #[func(gd_self)]
    fn load_state(mut this: Gd<Self>, text: GString) -> Error {
        let character = this.bind().character.clone();
        saving::load(&character, &text, |state| {
            if let Some((debt, level)) = state.debt().filter(|_| this.is_instance_valid()) {
                let mut node = this.bind_mut();
                node.player_debt = debt;
                node.base_level = level;
                drop(node);
                Self::refresh_annoyance(this);
            }
        })
    }

    #[func(gd_self)]
    fn set_sync_state(this: Gd<Self>, values: VarArray) {
        let character = this.bind().character.clone();
        let level = values.back().and_then(|level| choose("", level.try_to().ok()?, &Annoyance::ALL).ok());
        if let Some(level) =
            level.filter(|_| sync::apply_remote_state(&character, &values) && this.is_instance_valid())
        {
            Self::set_current_annoyance(this, level);
        }
    }

    #[func(gd_self)]
    fn set_player_debt(mut this: Gd<Self>, debt: i64) {
        this.bind_mut().player_debt = debt;
        Self::follow_debt(this);
    }

    #[func(gd_self)]
    fn set_annoyed_debt(mut this: Gd<Self>, debt: i64) {
        this.bind_mut().annoyed_debt = debt;
        Self::follow_debt(this);
    }

    #[func(gd_self)]
    fn set_angry_debt(mut this: Gd<Self>, debt: i64) {
        this.bind_mut().angry_debt = debt;
        Self::follow_debt(this);
    }

    #[func(gd_self)]
    fn set_infuriated_debt(mut this: Gd<Self>, debt: i64) {
        this.bind_mut().infuriated_debt = debt;
        Self::follow_debt(this);
    }

    #[func(gd_self)]
    fn set_annoyance_from_debt(mut this: Gd<Self>, enabled: bool) {
        this.bind_mut().annoyance_from_debt = enabled;
        this.notify_property_list_changed();
        Self::follow_debt(this);
    }

    #[func(gd_self)]
    fn set_annoyance_level(mut this: Gd<Self>, level: i64) {
        match choose("annoyance_level", level, &Annoyance::ALL) {
            Ok(level) => {
                this.bind_mut().base_level = level;
                Self::refresh_annoyance(this);
            }
            Err(cause) => {
                this.bind().character.report(cause.into());
            }
        }
    }

    #[func(gd_self)]
    fn _get_ready(this: Gd<Self>) {
        Self::refresh_placeholders(this.clone());
        if !in_editor() {
            let node = this.bind();
            placement::ignore_overlapping_targets(&node.character, this.clone().upcast(), &node.target_group);
        }
    }

    #[func]
    fn _queue_placeholders(&mut self) {
        self.queue_placeholders();
    }

    #[func(gd_self)]
    fn _refresh_placeholders(this: Gd<Self>) {
        Self::refresh_placeholders(this);
    }
}

struct CollectorAdapter;

impl NodeAdapter for CollectorAdapter {
    fn class_name(&self) -> &'static str {
        "DebtCollectorAI"
    }

    fn parts(&self) -> CharacterParts {
        let senses = SensesPart::default();
        let brain = BrainPart::new(&DEFAULT_TREE, CollectorRules::with_debt(), Rc::clone(&senses.perception));
        let mover = MoverPart { separates_on_spawn: true, ..MoverPart::default() };
        CharacterParts { senses: Some(senses), brain: Some(brain), steering: None, mover: Some(mover) }
    }

    fn read_settings(&self, node: Gd<Node>, reader: &mut SettingsReader) {
        node.cast::<DebtCollectorAI>().bind().read_settings(reader);
    }

    fn is_own_agent(&self) -> bool {
        true
    }

    fn on_event(&self, node: &Gd<Node>, event: CharacterEvent) {
        match event {
            CharacterEvent::StateChanged(_) => DebtCollectorAI::update_look(&node.clone().cast()),
            CharacterEvent::AnnoyanceModifiersChanged => {
                DebtCollectorAI::refresh_annoyance(node.clone().cast())
            }
            _ => {}
        }
    }

    fn on_flight_changed(&self, node: &Gd<Node>) {
        node.clone().call_deferred("_refresh_placeholders", &[]);
    }
}

impl DebtCollectorAI {
    fn flies(&self) -> bool {
        let flew = self.character.parts.mover.as_ref().is_some_and(|mover| mover.flies.get());
        self.grid.is_some() && self.get_nav_grid().map_or(flew, |grid| !grid.bind().is_for_walking())
    }

    fn is_chasing(&self) -> bool {
        self.character.readout().state == BehaviorState::Chase
    }

    fn warnings(&self) -> PackedStringArray {
        let mut warnings =
            settings::find_mistakes(&self.character, |reader| self.read_settings(reader)).warnings();
        warnings.extend(self.starting_value_warning());
        let size = local_bounds(&self.to_gd().upcast()).size;
        let radius = size.x.max(size.z).max(if self.flies() { size.y } else { 0.0 }) / 2.0;
        if self.get_nav_grid().is_some_and(|grid| grid.bind().clearance() < radius) {
            warnings.push(&format!(
                "It is too big for its grid's paths. Raise the grid's agent_radius to {radius:.2}."
            ));
        }
        warnings
    }

    fn grid_changed(&mut self) {
        self.queue_placeholders();
    }
}
