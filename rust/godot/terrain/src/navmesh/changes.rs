//! Decides what a local change of the land has baked again.

use std::collections::BTreeSet;
use std::sync::Arc;

use godot::classes::{
    NavigationMesh, NavigationMeshSourceGeometryData3D, NavigationRegion3D, NavigationServer3D,
};
use godot::prelude::*;
use karst_scene::objects::{emit, global_transform, in_editor, set_ticking};
use karst_terrain::{CellRect, ChangedArea};

use super::NavmeshSource;
use super::source::NavmeshTiling;
use super::tiles::{Outcome, TileBaker};
use crate::part::{Part, PartOwner};
use crate::view::TerrainView;

/// The owner has a method of this name, which calls `step_changes`.
const STEP_METHOD: &str = "_step_navmesh";
/// For more tiles than this, one bake of the whole region is quicker.
const MAX_TILES: usize = 256;

/// The local changes that a navmesh does not show yet.
#[derive(Default)]
pub(super) struct PendingChanges {
    /// All that come during a bake wait for the next, so a burst costs two bakes.
    waiting: Vec<CellRect>,
    baking: Vec<CellRect>,
    baker: Option<TileBaker>,
}

/// What a step has left to do.
enum Next {
    Step,
    Announce,
    BakeWhole,
    Rest,
}

impl<O: PartOwner> Part<'_, O, NavmeshSource> {
    /// In a game, a local change has only the tiles around it baked again.
    pub fn follow_change(&self, view: &TerrainView, area: &ChangedArea) {
        let Some(region) = self.with(|source| source.region_in_tree()).flatten().filter(|_| !in_editor())
        else {
            return;
        };
        if region.get_navigation_mesh().is_none() {
            return self.follow_land(view, false);
        }
        self.with(|source| source.changes.waiting.extend(area.on_level(0)));
        set_ticking(self.owner, "process_frame", STEP_METHOD, true);
    }

    /// Does a frame's share of the work. `view` is `None` while the terrain has no land.
    pub fn step_changes(&self, view: Option<TerrainView>) {
        let region = self.with(|source| source.region()).flatten();
        let navmesh = region.as_ref().and_then(|region| region.get_navigation_mesh());
        let (Some(region), Some(mut navmesh), Some(view)) = (region, navmesh, view) else {
            self.with(|source| source.changes = PendingChanges::default());
            return set_ticking(self.owner, "process_frame", STEP_METHOD, false);
        };
        let is_in_tree = region.is_inside_tree() && self.node().is_some_and(|node| node.is_inside_tree());
        if !is_in_tree || region.is_baking() || self.with(|source| source.is_stale) != Some(false) {
            return;
        }
        match self.step_bake(&region, &navmesh, &view) {
            Next::Step => {}
            Next::Announce => {
                navmesh.emit_changed();
                let is_done = self.with(|source| source.changes.waiting.is_empty()) == Some(true);
                if is_done && region.is_instance_valid() {
                    emit(&region, "bake_finished", &[]);
                }
            }
            Next::BakeWhole => self.follow_land(&view, false),
            Next::Rest if self.node().is_some() => {
                set_ticking(self.owner, "process_frame", STEP_METHOD, false)
            }
            Next::Rest => {}
        }
    }

    fn step_bake(
        &self,
        region: &Gd<NavigationRegion3D>,
        navmesh: &Gd<NavigationMesh>,
        view: &TerrainView,
    ) -> Next {
        let next = self.with(|source| source.changes.step_running_bake(navmesh));
        if let Some(next) = next.unwrap_or(Some(Next::Rest)) {
            return next;
        }
        // A box or a border of the designer's own cuts the navmesh where tiles would not.
        let is_plain = !navmesh.get_filter_baking_aabb().has_volume() && navmesh.get_border_size() == 0.0;
        let layout = NavmeshTiling::new(navmesh, global_transform(region).inverse() * view.land_to_world());
        let Some(layout) = layout.filter(|_| is_plain && navmesh.get_polygon_count() > 0) else {
            return Next::BakeWhole;
        };
        let changed = self.with(|source| std::mem::take(&mut source.changes.waiting)).unwrap_or_default();
        let mut tiles = BTreeSet::new();
        for key in changed.iter().flat_map(|&cells| layout.tiles_for(&view.land, cells)) {
            tiles.insert(key);
            if tiles.len() > MAX_TILES {
                return Next::BakeWhole;
            }
        }
        if tiles.is_empty() {
            return Next::Step;
        }
        let baker = self.with(|source| source.changes.baker.take()).flatten();
        let mut baker =
            baker.unwrap_or_else(|| TileBaker::new(navmesh.clone(), &self.parse_others(region, navmesh)));
        baker.start(layout, tiles, Arc::clone(&view.land));
        self.with(|source| {
            source.changes.baking = changed;
            source.changes.baker = Some(baker);
        });
        Next::Step
    }

    /// Asks all nodes but this terrain for their geometry, which runs scripts.
    fn parse_others(
        &self,
        region: &Gd<NavigationRegion3D>,
        navmesh: &Gd<NavigationMesh>,
    ) -> Gd<NavigationMeshSourceGeometryData3D> {
        let others = NavigationMeshSourceGeometryData3D::new_gd();
        self.with(|source| source.is_parsing_others = true);
        NavigationServer3D::singleton().parse_source_geometry_data(navmesh, &others, region);
        self.with(|source| source.is_parsing_others = false);
        others
    }
}

impl PendingChanges {
    /// Returns `None` if a bake should start.
    fn step_running_bake(&mut self, navmesh: &Gd<NavigationMesh>) -> Option<Next> {
        if self.baker.take_if(|baker| !baker.is_for(navmesh)).is_some() {
            // The bake that replaced the polygons may have read the land before these changes.
            self.waiting.append(&mut self.baking);
        }
        let Some(baker) = self.baker.as_mut().filter(|baker| !baker.is_idle()) else {
            return self.waiting.is_empty().then_some(Next::Rest);
        };
        Some(match baker.step() {
            Outcome::Busy => Next::Step,
            Outcome::Stored => {
                self.baking.clear();
                Next::Announce
            }
            Outcome::Failed => Next::BakeWhole,
        })
    }
}
