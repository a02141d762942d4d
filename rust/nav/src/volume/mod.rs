//! A grid in the world: its colliders, its cells for each agent radius, and their weights.

mod access;
mod baking;
mod barriers;
mod borders;
mod edits;
mod flood;
mod flow;
mod layer_cache;
mod linked_paths;
mod links;
mod patching;
mod paths;
mod places;
mod reachable_space;
mod region_baker;
mod saved;
mod scrolling;
mod settings;
mod snapshot;
mod walkers;

use std::sync::Arc;

pub use baking::{ChangedBox, Obstacles, WorldBox};
pub use flood::GridFlood;
pub use flow::FlowFields;
use glam::{DAffine3, IVec3};
use karst_base::SettingError;
pub use patching::{LocalChange, PatchError};
pub use paths::{Continuation, NavQuery};
pub(crate) use reachable_space::ReachableSpace;
use rustc_hash::FxHashMap;
pub use saved::{BakeFileError, SavedBake};
pub use settings::{BakeSettings, SceneColliders};
pub use snapshot::QuerySnapshot;

use self::access::Access;
use self::links::VolumeLinks;
use self::settings::{check_cell_size, check_radius};
use crate::geometry::ColliderScene;
use crate::octree::Brick;
use crate::{CellWeights, FootingSettings, GridFrame, Octree, SearchGrid, WalkSettings};

/// The cells of a brick that a script has made solid, and those that it has made free.
type EditedBrick = [Brick; 2];

/// The cells for one agent radius.
#[derive(Clone)]
struct RadiusLayer {
    radius: f64,
    grid: SearchGrid,
}

/// A baked navigation volume. A clone is a snapshot, and shares the colliders with the original.
#[derive(Clone)]
pub struct NavVolume {
    frame: GridFrame,
    cell_size: f64,
    walking: Option<WalkSettings>,
    footing: FootingSettings,
    /// The first layer is that of `agent_radius`.
    layers: Vec<RadiusLayer>,
    scene: ColliderScene,
    /// The cells of a map file, which obstacles are added to.
    map: Option<Arc<Octree>>,
    /// Cells that a script has set, by block. They outlast a change of the colliders.
    edits: FxHashMap<IVec3, EditedBrick>,
    /// These are the weights for an agent on the first navigation layer.
    weights: CellWeights,
    access: Access,
    links: VolumeLinks,
    /// How far the box has scrolled since the bake, in cells.
    origin: IVec3,
}

impl NavVolume {
    /// Takes the cells as they are, without inflating them. Only obstacles keep `agent_radius` clear.
    pub fn from_map(tree: Octree, settings: &BakeSettings) -> Result<Self, SettingError> {
        if settings.walking.is_some() {
            return Err(SettingError("a map file has no floors to walk on; set mode to MODE_FLY".into()));
        }
        check_radius("agent_radius", settings.agent_radius)?;
        let frame = GridFrame::new(settings.transform, tree.size(), check_cell_size(settings.cell_size)?)?;
        let layers =
            vec![RadiusLayer { radius: settings.agent_radius.into(), grid: SearchGrid::new(tree.clone()) }];
        Ok(Self { map: Some(Arc::new(tree)), layers, ..Self::without_cells(settings, frame) })
    }

    fn without_cells(settings: &BakeSettings, frame: GridFrame) -> Self {
        Self {
            frame,
            cell_size: settings.cell_size.into(),
            walking: settings.walking,
            footing: settings.footing,
            layers: Vec::new(),
            scene: ColliderScene::default(),
            map: None,
            edits: FxHashMap::default(),
            weights: CellWeights::default(),
            access: Access::default(),
            links: VolumeLinks::default(),
            origin: IVec3::ZERO,
        }
    }

    /// Carries the cells along with a node that has moved.
    pub fn move_to(&mut self, transform: DAffine3) -> Result<(), SettingError> {
        self.frame = GridFrame::new(transform, self.frame.size(), self.cell_size)?;
        Ok(())
    }

    pub fn frame(&self) -> &GridFrame {
        &self.frame
    }

    /// Returns the cells that were baked for `agent_radius`.
    pub fn cells(&self) -> &Octree {
        self.layers[0].grid.cells()
    }

    pub fn cell_size(&self) -> f64 {
        self.cell_size
    }

    pub fn is_for_walking(&self) -> bool {
        self.walking.is_some()
    }

    /// Returns `None` for agents that fly.
    pub fn walk_settings(&self) -> Option<WalkSettings> {
        self.walking
    }

    pub fn footing_settings(&self) -> FootingSettings {
        self.footing
    }

    /// Whether any water lies in the box, or above or below it.
    pub fn has_water(&self) -> bool {
        self.scene.footings().any(|field| field.has_water)
    }

    /// Replaces the scene, and has a walker's weights follow its water and its roads.
    fn set_scene(&mut self, scene: ColliderScene) {
        self.scene = scene;
        let fields = self
            .scene
            .footings()
            .filter(|field| self.walking.is_some() && (field.has_water || field.has_roads));
        if self.weights.set_footings(fields.cloned().collect(), self.footing, self.frame.cell) {
            self.forget_weights();
        }
    }

    pub fn is_from_map(&self) -> bool {
        self.map.is_some()
    }

    pub fn weights(&self) -> &CellWeights {
        &self.weights
    }

    pub fn weights_mut(&mut self) -> &mut CellWeights {
        self.forget_weights();
        &mut self.weights
    }

    pub fn prepare_clusters(&self) {
        self.layers.iter().for_each(|layer| layer.grid.prepare_clusters());
    }

    /// Counts the cells, their components and their clusters, but not the colliders or the searches.
    pub fn memory_bytes(&self) -> usize {
        let map = self.map.as_deref().map_or(0, Octree::memory_bytes);
        self.layers.iter().map(|layer| layer.grid.memory_bytes()).sum::<usize>() + map
    }
}
