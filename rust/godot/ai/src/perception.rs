//! The `KarstPerception` node.

use godot::classes::World3D;
use godot::classes::notify::Node3DNotification;
use godot::global::Error;
use godot::prelude::*;
use godot::register::info::PropertyInfo;
use karst_ai::SavedState;
use karst_scene::objects::id_of;
use karst_scene::threads::{guarded, threads};
use karst_scene::watched::{DISTANCES, Watched, WatchedArray};

use crate::character::senses::SensesPart;
use crate::character::{CharacterParts, NodeAdapter, SettingsReader};
use crate::systems::handle::{CharacterHandle, character_of};
use crate::systems::stimuli::NoiseOrigin;
use crate::systems::{commands, saving, settings, stimuli, sync};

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
        #[init(val = CharacterHandle::new(&PerceptionAdapter, base.to_init_gd().instance_id()))]
        pub(super) character: CharacterHandle,
        base: Base<Node3D>,
    }

    impl {
        #[func]
        fn get_sync_state(&self) -> VarArray {
            sync::encode_state(&self.character)
        }
    }
}

route_accessors! {
    KarstPerception, __godot_KarstPerception_Funcs,
    get {}
    set { sync_state_setter(VarArray) => set_sync_state, }
}

guarded!(KarstPerception, character.last_error);

#[godot_api]
impl INode3D for KarstPerception {
    fn on_notification(&mut self, what: Node3DNotification) {
        self.character.on_notification(what.into());
        if matches!(what, Node3DNotification::PARENTED | Node3DNotification::UNPARENTED) {
            // A behaviour player of any ancestor may use these senses, and must look for its own again.
            let ancestors = std::iter::successors(self.base().get_parent(), |node| node.get_parent());
            for ancestor in ancestors {
                refresh_borrowed_senses(&ancestor);
            }
        }
    }

    fn on_validate_property(&self, property: &mut PropertyInfo) {
        self.hide_unused_senses(property);
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        settings::find_mistakes(&self.character, |reader| self.read_settings(reader)).warnings()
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
        stimuli::report_noise(position, loudness, NoiseOrigin::Unknown)
    }

    /// The same for a noise in one of several worlds.
    #[threads(any)]
    #[func]
    fn report_noise_in(
        world: Option<Gd<World3D>>,
        position: Vector3,
        #[opt(default = 1.0)] loudness: f32,
    ) -> Error {
        let Some(world) = world else { return stimuli::refuse_noise("its world is null") };
        stimuli::report_noise(position, loudness, NoiseOrigin::World(world.instance_id()))
    }

    /// The same for a noise that someone makes, in their world. Those to whom they are hostile learn where they are.
    #[threads(any)]
    #[func]
    fn report_noise_from(source: Option<Gd<Node3D>>, #[opt(default = 1.0)] loudness: f32) -> Error {
        let Some(source) = source.filter(|source| source.is_inside_tree()) else {
            return stimuli::refuse_noise("its source is not in the scene tree");
        };
        stimuli::report_noise(
            source.get_global_transform().origin,
            loudness,
            NoiseOrigin::Node(source.instance_id()),
        )
    }

    /// Tells a character that it was hurt, and by whom, which may be null. `victim` may also be a node
    /// below it, such as a hit box. Returns `ERR_DOES_NOT_EXIST` if it has no senses. From another thread, the
    /// report is delivered with the next deferred calls, and a warning tells of a victim without senses.
    #[threads(any)]
    #[func]
    fn report_damage(victim: Option<Gd<Node>>, source: Option<Gd<Node3D>>) -> Error {
        let Some(victim) = victim else { return Error::ERR_DOES_NOT_EXIST };
        stimuli::report_damage(victim, source.as_ref().map(id_of))
    }

    /// Forgets everyone.
    #[func(gd_self)]
    fn reset(this: Gd<Self>) {
        let character = this.bind().character.clone();
        commands::reset(&character);
    }

    /// All that it knows, as RON text. Empty on an error.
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

struct PerceptionAdapter;

impl NodeAdapter for PerceptionAdapter {
    fn class_name(&self) -> &'static str {
        "KarstPerception"
    }

    fn parts(&self) -> CharacterParts {
        let senses = SensesPart { looks_from_owner: true, ..SensesPart::default() };
        CharacterParts { senses: Some(senses), ..CharacterParts::default() }
    }

    fn read_settings(&self, node: Gd<Node>, reader: &mut SettingsReader) {
        node.cast::<KarstPerception>().bind().read_settings(reader);
    }
}

impl KarstPerception {
    pub(super) fn blocking_layers(&self) -> u32 {
        *self.sight_mask as u32
    }

    fn read_settings(&self, reader: &mut SettingsReader) {
        self.read_senses(reader);
        settings::read_think_interval(reader, *self.think_interval);
        let SettingsReader { character, checks, .. } = reader;
        let Some(senses) = &character.parts.senses else { return };
        let sight = &mut senses.perception.borrow_mut().settings.sight;
        character.settings.is_enabled.set(*self.enabled);
        checks.number(&mut sight.spot, "sight_radius", *self.sight_radius, DISTANCES);
        checks.number(&mut sight.lose, "lose_sight_radius", *self.lose_sight_radius, DISTANCES);
    }
}

/// Has each brain that acts for `agent` without senses of its own look for some again.
fn refresh_borrowed_senses(agent: &Gd<Node>) {
    for character in agent.get_children().iter_shared().filter_map(|child| character_of(child.instance_id()))
    {
        if character.parts.brain.is_some() && character.parts.senses.is_none() {
            character.settings.mark_stale();
        }
    }
}
