//! The steps of a generation that no caller waits for: decoding maps, the worker's job, and then staging.

use godot::prelude::*;
use karst_base::{Job, SettingError};
use karst_scene::objects::{in_editor, set_ticking};
use karst_scene::{background, physics};

use super::ProceduralTerrain;
use super::lifecycle::Arrival;
use super::staging::StagedParts;
use crate::elevation_map::KarstElevationMap;
use crate::settings::ValidatedSettings;

/// What a generation waits for before it reads the settings and the viewers.
pub enum Prerequisite {
    /// The viewers are in place by then.
    NextFrame,
    /// Reading the settings would otherwise decode these on the main thread.
    ElevationMaps(Job<()>),
}

#[godot_api(secondary)]
impl ProceduralTerrain {
    #[func(gd_self)]
    fn _poll_job(this: Gd<Self>) {
        match background::poll(&this, "generation_progressed", |node| &mut node.job) {
            Some(Ok(result)) if !in_editor() => Self::stage(&this, result),
            Some(result) => {
                let arrival = if this.is_inside_tree() { Arrival::Preview } else { Arrival::FromWorker };
                Self::install(&this, result, arrival, StagedParts::default());
            }
            None => {}
        }
    }

    #[func(gd_self)]
    fn _advance_generation(mut this: Gd<Self>) {
        let is_met = |prerequisite: &mut Prerequisite| match prerequisite {
            Prerequisite::NextFrame => true,
            Prerequisite::ElevationMaps(job) => job.poll().is_some(),
        };
        let met = this.bind_mut().prerequisite.take_if(is_met);
        if met.is_some() {
            let settings = this.bind().read_settings_and_pictures();
            Self::start_generation(&this, settings);
        } else if this.bind().staged.exists() {
            Self::step_staging(&this);
        } else if this.bind().prerequisite.is_none() {
            set_ticking(&this, "process_frame", "_advance_generation", false);
        }
    }
}

impl ProceduralTerrain {
    /// Whether new land is on its way, in any of those steps.
    pub(super) fn expects_land(&self) -> bool {
        self.prerequisite.is_some() || self.job.is_running() || self.staged.exists()
    }

    pub(super) fn abandon_generation(&mut self) {
        self.prerequisite = None;
        self.job.cancel();
        self.drop_staged_land();
    }

    pub(super) fn tick_until_arrival(this: &Gd<Self>) {
        set_ticking(this, "process_frame", "_advance_generation", true);
    }

    pub(super) fn generate_after(this: &Gd<Self>, prerequisite: Prerequisite) {
        this.clone().bind_mut().abandon_generation();
        this.clone().bind_mut().prerequisite = Some(prerequisite);
        Self::tick_until_arrival(this);
    }

    pub(super) fn restart_generation(this: &Gd<Self>) {
        let layers: Vec<_> = this.bind().layers.iter_shared().flatten().collect();
        let maps = layers.iter().filter_map(|layer| layer.get("map").try_to::<Gd<KarstElevationMap>>().ok());
        let decoders: Vec<_> = maps.filter_map(|map| map.bind().decoder()).collect();
        if decoders.is_empty() {
            let settings = this.bind().read_settings_and_pictures();
            return Self::start_generation(this, settings);
        }
        let job = Job::start(|_| decoders.into_iter().for_each(|decode| decode()));
        Self::generate_after(this, Prerequisite::ElevationMaps(job));
    }

    pub(super) fn start_generation(this: &Gd<Self>, settings: Result<ValidatedSettings, SettingError>) {
        let mut request = Self::request(this, settings, Self::viewer_positions(this));
        request.stages_body = this.bind().collision_enabled && this.is_inside_tree() && !in_editor();
        // The engine is asked for this only once, and that must be on this thread.
        physics::is_jolt();
        let mut handle = this.clone();
        let mut node = handle.bind_mut();
        node.abandon_generation();
        node.job.start(&this.clone().upcast(), move |progress| request.run(progress));
    }
}
