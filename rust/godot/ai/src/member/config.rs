//! A member's settings, as last read from its node's properties.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use godot::prelude::*;
use karst_ai::{Annoyance, CharacterSettings, Perception, SenseSettings, Tag, Temper, Tree};

use super::Member;
use crate::crowd::Names;
use karst_godot_nav::NavGrid3D;
use karst_movement::MovementMode;
use karst_scene::watched::{Checks, Subscription};

#[derive(Default)]
pub struct Config {
    pub is_enabled: bool,
    pub movement: MovementMode,
    /// The least seconds from one turn to the next.
    pub think_interval: f32,
    pub settings: CharacterSettings,
    pub sight_mask: u32,
    pub navigation_layers: u32,
    /// Nodes by their ids, since they may be freed first.
    pub grid: Option<InstanceId>,
    pub route: Option<InstanceId>,
    /// Of each entry of the schedule.
    pub places: Vec<NodePath>,
    pub seed: i64,
    /// Without a grid.
    pub flies: bool,
    pub flock: Tag,
    pub tempers: Tempers,
    pub borrowed_senses: Option<Rc<RefCell<Perception>>>,
}

/// A collector's, for each level of annoyance.
pub struct Tempers(pub [Temper; 4]);

impl Default for Tempers {
    fn default() -> Self {
        Self(Annoyance::ALL.map(Annoyance::default_temper))
    }
}

impl Config {
    pub fn grid(&self) -> Option<Gd<NavGrid3D>> {
        Gd::try_from_instance_id(self.grid?).ok()
    }

    pub fn flies(&self) -> bool {
        match self.grid {
            Some(_) => !self.grid().is_some_and(|grid| grid.bind().is_for_walking()),
            None => self.flies,
        }
    }
}

/// What a node reads its properties into.
pub struct Reading<'a> {
    pub config: &'a mut Config,
    pub senses: &'a mut SenseSettings,
    pub names: &'a Names,
    pub checks: Checks,
    /// One to run instead of the current one.
    pub tree: Option<Arc<Tree>>,
}

impl Reading<'_> {
    /// Reads into nothing, for the mistakes alone.
    pub fn trial(read: impl FnOnce(&mut Reading)) -> Checks {
        let (config, senses) = (&mut Config::default(), &mut SenseSettings::default());
        let mut reading =
            Reading { config, senses, names: &Names::default(), checks: Checks::default(), tree: None };
        read(&mut reading);
        reading.checks
    }
}

impl Member {
    pub(super) fn has_stale_settings(&self) -> bool {
        self.subscription.borrow().as_ref().is_none_or(Subscription::is_stale)
    }

    /// Reads the node's properties if any may have changed. Not while it is busy.
    pub(super) fn configure(&self, names: &Names) {
        if !self.has_stale_settings() {
            return;
        }
        let Some(owner) = self.owner() else { return };
        let (mut config, mut senses) = (self.config.borrow_mut(), self.senses.borrow_mut());
        let mut reading = Reading {
            config: &mut config,
            senses: &mut senses.settings,
            names,
            checks: Checks::default(),
            tree: None,
        };
        self.subscription.replace(Some(Subscription::record(|| (self.read)(&owner, &mut reading))));
        let Reading { checks, tree, .. } = reading;
        drop((config, senses));
        match (self.has_bad_setting.replace(checks.mistake.is_some()), checks.mistake) {
            (_, Some(cause)) => _ = self.report(cause.into()),
            (true, None) => self.last_error.clear(),
            (false, None) => {}
        }
        if let Some(tree) = tree {
            self.order_tree(tree);
        }
    }
}
