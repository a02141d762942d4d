//! When a terrain follows its water and its roads.
//!
//! They are part of a generation, whose caches spare all other work. The editor's preview therefore plans them on a worker.

use std::sync::atomic::Ordering::Relaxed;

use godot::prelude::*;
use karst_base::lock;
use karst_scene::objects::in_editor;
use karst_scene::threads;
use karst_terrain::{GeographySettings, TerrainSettings};

use super::ProceduralTerrain;
use super::editing::cell_frame;
use crate::road::KarstRoad;
use crate::stamp_roster::nodes_below;

#[godot_api(secondary)]
impl ProceduralTerrain {
    #[func(gd_self)]
    fn _follow_geography(this: Gd<Self>) {
        Self::follow_geography(&this);
    }
}

impl ProceduralTerrain {
    /// Another thread than the main one gets them as they were last read.
    pub(super) fn read_geography(&self, settings: &TerrainSettings) -> GeographySettings {
        let earlier = lock(&self.geography).clone();
        if threads::is_foreign(&self.base()) {
            return earlier;
        }
        let read = crate::geography::read(&self.to_gd().upcast(), cell_frame(settings), &earlier);
        lock(&self.geography).clone_from(&read);
        read
    }

    pub fn note_geography_change(&self) {
        if in_editor() {
            self.preview.note_change();
        }
        if !self.has_geography_changed.swap(true, Relaxed) {
            self.to_gd().call_deferred("_follow_geography", &[]);
        }
    }

    /// In a game, it generates again if the water or a road has changed. A generation on a worker is left to finish first.
    pub fn follow_geography(this: &Gd<Self>) {
        let node = this.bind();
        if node.expects_land() || !node.has_geography_changed.swap(false, Relaxed) {
            return;
        }
        let Some(current) = node.data.current().filter(|_| this.is_inside_tree()) else { return };
        let has_changed = !in_editor()
            && node.read_geography(&current.settings.terrain) != current.settings.terrain.geography;
        drop(node);
        if has_changed {
            Self::generate_now(this, Self::viewer_positions(this));
        } else {
            Self::update_roads(this);
        }
    }

    /// Has each road take its plan from the land, and build its bridges.
    pub(super) fn update_roads(this: &Gd<Self>) {
        for road in nodes_below::<KarstRoad>(this) {
            if let Some(view) = Self::view(this).filter(|_| road.is_instance_valid()) {
                KarstRoad::follow_land(road, &view);
            }
        }
        if this.is_instance_valid() && this.bind().has_geography_changed.load(Relaxed) {
            this.clone().call_deferred("_follow_geography", &[]);
        }
    }

    /// How far endless land is seen, in metres.
    pub fn view_reach(&self) -> f32 {
        self.data
            .current()
            .and_then(|current| current.settings.chunks)
            .map_or(1.0, |chunks| chunks.view_distance)
    }
}
