//! The `KarstStimulus` node.

use godot::classes::notify::NodeNotification;
use godot::prelude::*;
use karst_ai::{NameTag, Perceivable, StimulusTraits};
use karst_scene::last_error::LastError;
use karst_scene::threads::threads;
use karst_scene::watched::{SHARES, SettingChecks};

use crate::tags::TagTable;

pub const STIMULUS_GROUP: &str = "karst_stimuli";

/// Changes how characters notice its parent. With nothing set, it changes nothing.
///
/// Every property can change at any time, as when the player crouches or puts on a uniform.
#[derive(GodotClass)]
#[class(init, tool, base = Node)]
pub struct KarstStimulus {
    /// While off, its parent is sensed as if this node were not there.
    #[export]
    #[init(val = true)]
    enabled: bool,
    /// Scales how far away and how fast its parent is seen. At 0 that is invisible.
    #[export(range = (0.0, 4.0, 0.01))]
    #[init(val = 1.0)]
    visibility: f64,
    /// Scales how fast its parent raises suspicion, and how much it stands out among several targets.
    #[export(range = (0.0, 4.0, 0.01, or_greater))]
    #[init(val = 1.0)]
    conspicuousness: f64,
    /// The loudness of its parent's steps at 5 m/s. Slower steps are quieter.
    #[export(range = (0.0, 4.0, 0.01, or_greater))]
    noise: f64,
    /// The chance of being let off when caught. It also shortens chases and drains suspicion faster.
    #[export(range = (0.0, 1.0, 0.01))]
    charisma: f64,
    /// Fools every character that does not have it among its `known_disguises`. Empty is none.
    #[export]
    disguise: StringName,
    /// The team of its parent.
    #[export]
    team: StringName,
    /// Whether collectors go by `debt` for this target, instead of their `player_debt`.
    #[export]
    has_own_debt: bool,
    /// What its parent owes, while `has_own_debt` is on.
    #[export(range = (0.0, 2000.0, 1.0, or_less, or_greater))]
    debt: i64,
    /// These are the last traits that passed their checks.
    traits: StimulusTraits,
    last_error: LastError,
    base: Base<Node>,
}

#[godot_api]
impl INode for KarstStimulus {
    fn on_notification(&mut self, what: NodeNotification) {
        if what == NodeNotification::ENTER_TREE {
            self.base_mut().add_to_group(STIMULUS_GROUP);
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        let mut warnings = self.read(&mut StimulusTraits::default()).warnings();
        if !self.base().get_parent().is_some_and(|parent| parent.is_class("Node3D")) {
            warnings.push("It describes its parent, so make it the child of a Node3D, such as the player.");
        }
        warnings
    }
}

#[threads(any)]
#[godot_api]
impl KarstStimulus {
    /// The last setting that it could not use, and why.
    #[func]
    fn get_last_error(&self) -> GString {
        self.last_error.get()
    }
}

impl KarstStimulus {
    pub fn is_enabled(&self) -> bool {
        self.enabled
    }

    fn read(&self, traits: &mut StimulusTraits) -> SettingChecks {
        let mut checks = SettingChecks::default();
        checks.number(&mut traits.visibility, "visibility", self.visibility, 0.0..=100.0);
        checks.number(&mut traits.conspicuousness, "conspicuousness", self.conspicuousness, 0.0..=1000.0);
        checks.number(&mut traits.noise, "noise", self.noise, 0.0..=100.0);
        checks.number(&mut traits.charisma, "charisma", self.charisma, SHARES);
        traits.debt = self.has_own_debt.then_some(self.debt);
        checks
    }

    pub fn describe(&mut self, tags: &TagTable, perceivable: &mut Perceivable) {
        let mut traits = StimulusTraits { disguise: tags.tag(&self.disguise), ..self.traits };
        match self.read(&mut traits).mistake {
            Some(cause) => {
                self.last_error.report("KarstStimulus", cause.into());
            }
            None => self.last_error.clear(),
        }
        self.traits = traits;
        perceivable.traits = traits;
        perceivable.is_subject_to_zones = true;
        perceivable.team =
            Some(tags.tag(&self.team)).filter(|&team| team != NameTag::NONE).unwrap_or(perceivable.team);
    }
}
