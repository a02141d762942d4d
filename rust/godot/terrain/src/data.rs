//! The land that a terrain has generated, and where it has changed.

use std::sync::{Arc, OnceLock};

use glam::{DAffine3, DVec2, IVec2};
use godot::classes::Image;
use godot::prelude::*;
use karst_base::drop_in_background;
use karst_scene::changes::{ChangeHistory, EVERYWHERE, Region};
use karst_terrain::{ChangedArea, Landscape};

use crate::mesh;
use crate::settings::ValidatedSettings;
use crate::view::TerrainView;

/// What decides the terrain's colliders in a navigation grid, besides its land.
#[derive(Clone, Copy, PartialEq)]
pub struct Placement {
    pub to_world: DAffine3,
    /// This is 0 while collision is off.
    pub collision_layer: u32,
}

pub struct GeneratedLand {
    pub settings: ValidatedSettings,
    pub land: Arc<Landscape>,
    /// The cell under the node. A shift of the origin changes it.
    pub centre: DVec2,
    heightmap: OnceLock<Option<Gd<Image>>>,
    /// The node was placed like this when the land was generated.
    placement: Placement,
}

impl GeneratedLand {
    pub fn heightmap(&self) -> Option<Gd<Image>> {
        self.heightmap.get_or_init(|| mesh::heightmap(self.land.field())).clone()
    }
}

#[derive(Default)]
pub struct TerrainData {
    current: Option<GeneratedLand>,
    history: ChangeHistory,
    /// How often the land has been generated.
    generation: u64,
}

impl TerrainData {
    pub fn current(&self) -> Option<&GeneratedLand> {
        self.current.as_ref()
    }

    /// Returns `None` without land, or for a transform that flattens it.
    pub fn view(&self, to_world: DAffine3) -> Option<TerrainView> {
        let current = self.current.as_ref().filter(|_| to_world.inverse().is_finite())?;
        Some(TerrainView { land: Arc::clone(&current.land), centre: current.centre, to_world })
    }

    /// `change` is where the land differs from the current one, if that is known.
    pub fn replace(
        &mut self,
        settings: ValidatedSettings,
        land: &Arc<Landscape>,
        change: Option<&ChangedArea>,
        placement: Placement,
    ) {
        let is_in_same_place = self.current.as_ref().is_some_and(|current| current.placement == placement);
        let view =
            TerrainView { land: Arc::clone(land), centre: land.centre(), to_world: placement.to_world };
        self.history.record(
            change.filter(|_| is_in_same_place).map_or(vec![EVERYWHERE], |area| view.regions_of(area, 0.0)),
        );
        self.generation += 1;
        drop_in_background(self.current.take().map(|old| old.land));
        self.current = Some(GeneratedLand {
            settings,
            land: view.land,
            centre: view.centre,
            heightmap: OnceLock::new(),
            placement,
        });
    }

    /// Moves to the same land with another overlay. `area` is where its ground differs.
    pub fn edit(&mut self, land: &Arc<Landscape>, area: &ChangedArea, placement: Placement) {
        let Some(current) = &mut self.current else { return };
        current.land = Arc::clone(land);
        if !area.rectangles.is_empty() {
            let view =
                TerrainView { land: Arc::clone(land), centre: current.centre, to_world: placement.to_world };
            let is_in_same_place = std::mem::replace(&mut current.placement, placement) == placement;
            self.history.record(if is_in_same_place { view.regions_of(area, 0.0) } else { vec![EVERYWHERE] });
            current.heightmap = OnceLock::new();
        }
    }

    /// Moves to land whose ground is the same.
    pub fn set_land(&mut self, land: Arc<Landscape>) {
        if let Some(current) = &mut self.current {
            current.land = land;
        }
    }

    /// Notes that another cell has come under the node, and the `offset` that now stands for that.
    pub fn recentre(&mut self, centre: DVec2, offset: IVec2) {
        if let Some(current) = &mut self.current {
            current.centre = centre;
            current.settings.terrain.offset = offset;
        }
    }

    pub fn generation(&self) -> u64 {
        self.generation
    }

    pub fn revision(&self) -> Option<u64> {
        self.current.as_ref().map(|_| self.history.revision())
    }

    pub fn changed_since(&self, revision: u64) -> Vec<Region> {
        self.history.since(revision)
    }
}
