//! The order in which a terrain's look follows its properties, its material and its land.

use std::sync::Arc;

use glam::DVec2;
use godot::classes::Material;
use godot::prelude::*;
use karst_scene::objects::in_editor;
use karst_scene::threads;

use super::ProceduralTerrain;
use crate::look::CoverReading;
use crate::streaming::FrameBudget;

impl ProceduralTerrain {
    /// Reads whatever has changed in the properties and on the material.
    pub(super) fn read_look(this: &Gd<Self>) {
        let reading = this.bind().look.needs_reading().then(|| CoverReading::new(this.bind().reader()));
        let mut handle = this.clone();
        let node = &mut *handle.bind_mut();
        reading.into_iter().for_each(|reading| node.look.accept(reading));
        node.look.follow_material(node.material.as_ref(), &this.clone().upcast());
    }

    /// Brings the land's rules and the material up to date. A foreign thread gets them as they were.
    pub(super) fn refresh_look(this: &Gd<Self>) {
        if !this.is_instance_valid() || threads::is_foreign(this) || this.bind().data.current().is_none() {
            return;
        }
        Self::read_look(this);
        let mut handle = this.clone();
        let node = &mut *handle.bind_mut();
        let before = node.look.applied_material();
        if let Some(material) = node
            .apply_look(this)
            .filter(|material| Some(material.instance_id()) != before || node.mesher.has_chunks())
        {
            node.mesher.set_material(material);
            node.mesher.set_window_material(|| node.look.window_material(node.data.current()?));
        }
    }

    /// Sets up the look of new land, and returns its material.
    pub(super) fn renew_look(this: &Gd<Self>) -> Gd<Material> {
        let _old_material = this.clone().bind_mut().look.invalidate_material();
        Self::read_look(this);
        this.clone().bind_mut().apply_look(this).expect("new land has a material")
    }

    /// Returns the material if anything has changed.
    fn apply_look(&mut self, this: &Gd<Self>) -> Option<Gd<Material>> {
        let current = self.data.current()?;
        let cover = self.look.changed_cover(current)?;
        if cover != *current.land.cover() {
            let land = Arc::new(current.land.with_cover(cover));
            self.data.set_land(land);
        }
        self.look.apply(self.data.current()?, &this.clone().upcast())
    }

    pub(super) fn recentre_look(&mut self) {
        self.data.current().into_iter().for_each(|current| self.look.give_uniforms(current));
    }

    fn viewer_cells(this: &Gd<Self>) -> Vec<DVec2> {
        let view = Self::view(this).filter(|_| this.bind().look.needs_viewers() && this.is_inside_tree());
        view.iter().flat_map(|view| Self::viewers(this, view)).map(|viewer| viewer.place).collect()
    }

    pub(super) fn stream_look(this: &Gd<Self>, budget: &FrameBudget) {
        if !this.is_instance_valid() {
            return;
        }
        let viewers = Self::viewer_cells(this);
        let mut handle = this.clone();
        let mut guard = handle.bind_mut();
        let node = &mut *guard;
        node.data.current().into_iter().for_each(|current| node.look.stream(current, &viewers, budget));
        drop(guard);
        Self::announce_look(this);
    }

    pub(super) fn finish_textures(this: &Gd<Self>) {
        let mut handle = this.clone();
        let node = &mut *handle.bind_mut();
        node.data.current().into_iter().for_each(|current| node.look.finish_textures(current));
    }

    /// Makes the textures, and the pages within a share of each level's reach, now.
    pub(super) fn finish_look(this: &Gd<Self>, share: f64) {
        Self::refresh_look(this);
        if this.is_instance_valid() {
            let viewers = Self::viewer_cells(this);
            let mut handle = this.clone();
            let node = &mut *handle.bind_mut();
            node.data.current().into_iter().for_each(|current| node.look.finish(current, &viewers, share));
        }
    }

    /// Reports each new mistake and warning once. The editor shows them at the node.
    pub(super) fn announce_look(this: &Gd<Self>) {
        let mut handle = this.clone();
        let mut guard = handle.bind_mut();
        let node = &mut *guard;
        let Some(news) = node.data.current().and_then(|current| node.look.take_new_problems(current)) else {
            return;
        };
        drop(guard);
        if in_editor() {
            return handle.update_configuration_warnings();
        }
        for warning in news.warnings {
            godot::global::push_warning(vslice![format!("ProceduralTerrain: {warning}")]);
        }
        if let Some(mistake) = news.mistake {
            this.bind().last_error.report("ProceduralTerrain", mistake.into());
        }
    }
}
