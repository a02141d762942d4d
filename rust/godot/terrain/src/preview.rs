//! Decides when the editor's preview generates again.
//!
//! Properties and resources give notice when they change. What cannot is compared in each frame: which layers and masks
//! are in their arrays, where the nodes that they name are, and the variables of layers' scripts.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use godot::prelude::*;
use karst_base::SettingError;
use karst_scene::watched::Subscription;

use crate::footprint::Anchor;
use crate::properties::{Dependencies, PropertyReader};
use crate::settings::{Layers, ValidatedSettings};

/// The owner has a method of this name that calls [`Preview::note_change`].
const CHANGED_METHOD: &str = "_note_settings_changed";
/// A generation that has run for less than this is left to finish, so that dragging a slider keeps showing land.
const QUICK_GENERATION: Duration = Duration::from_millis(250);
/// A generation that has come further than this is left to finish too.
const NEARLY_DONE: f64 = 0.6;
/// A preview gets its collider only when its settings have rested this long.
const COLLIDER_DELAY: Duration = Duration::from_millis(400);

/// The result of reading a terrain's settings, with all that it depends on.
pub struct CachedSettings {
    settings: Result<ValidatedSettings, SettingError>,
    properties: Subscription,
    layers: Vec<Option<InstanceId>>,
    anchors: Vec<(String, Option<Anchor>)>,
    checks: Vec<Box<dyn Fn() -> bool>>,
}

fn ids(layers: &Layers) -> impl Iterator<Item = Option<InstanceId>> {
    layers.iter_shared().map(|layer| layer.as_ref().map(Gd::instance_id))
}

impl CachedSettings {
    /// Also connects each resource that it has read to the terrain.
    pub fn new(
        mut reader: PropertyReader,
        layers: &Layers,
        complete: impl FnOnce(ValidatedSettings) -> ValidatedSettings,
    ) -> Self {
        let mut settings = None;
        let properties =
            Subscription::record(|| settings = Some(ValidatedSettings::read(&mut reader, layers)));
        let Dependencies { resources, anchors, checks } = reader.dependencies;
        let on_change = Callable::from_object_method(&reader.owner, CHANGED_METHOD);
        for mut resource in resources {
            for signal in ["changed", "script_changed"] {
                if !resource.is_connected(signal, &on_change) {
                    resource.connect(signal, &on_change);
                }
            }
        }
        Self {
            settings: settings.expect("the closure has run").map(complete),
            properties,
            layers: ids(layers).collect(),
            anchors,
            checks,
        }
    }
}

pub enum PreviewStep {
    Wait,
    ReadSettings,
    /// The settings have not changed for a while.
    Rested,
}

#[derive(Default)]
pub struct Preview {
    /// The last reading, and the time since which it has given the same settings.
    last: Option<(CachedSettings, Instant)>,
    has_resource_changed: AtomicBool,
}

impl Preview {
    pub fn note_change(&self) {
        self.has_resource_changed.store(true, Relaxed);
    }

    /// `progress` is that of the generation that is running, if one is.
    pub fn next_step(&self, terrain: &Gd<Node3D>, layers: &Layers, progress: Option<f64>) -> PreviewStep {
        let Some((reading, since)) = &self.last else { return PreviewStep::ReadSettings };
        if progress.is_some_and(|progress| since.elapsed() < QUICK_GENERATION || progress > NEARLY_DONE) {
            return PreviewStep::Wait;
        }
        let is_outdated = self.has_resource_changed.swap(false, Relaxed)
            || reading.properties.is_stale()
            || !ids(layers).eq(reading.layers.iter().copied())
            || reading.checks.iter().any(|has_changed| has_changed())
            || reading.anchors.iter().any(|(path, anchor)| Anchor::find(terrain, path) != *anchor);
        if is_outdated {
            PreviewStep::ReadSettings
        } else if progress.is_none() && since.elapsed() > COLLIDER_DELAY {
            PreviewStep::Rested
        } else {
            PreviewStep::Wait
        }
    }

    /// Returns the reading's settings if they differ from the last ones.
    pub fn accept(&mut self, reading: CachedSettings) -> Option<Result<ValidatedSettings, SettingError>> {
        let unchanged_since =
            self.last.take().filter(|(last, _)| last.settings == reading.settings).map(|(_, since)| since);
        let (reading, _) = self.last.insert((reading, unchanged_since.unwrap_or_else(Instant::now)));
        unchanged_since.is_none().then(|| reading.settings.clone())
    }
}
