//! Keeps a grid's cells in step with terrains, scatters and levels.

use godot::global::Error;
use godot::prelude::*;
use karst_nav::{LocalChange, ProviderId, WorldBox};
use karst_scene::changes::{ChangeTracker, EVERYWHERE};
use karst_scene::colliders::COLLIDER_PROVIDERS;

use super::NavGrid3D;

/// Remembers the state in which a grid last saw the providers.
#[derive(Default)]
pub struct ProviderTracker {
    revisions: ChangeTracker,
    /// The sum of the providers' generations.
    generation: u64,
    has_read_scene: bool,
}

#[derive(Default)]
pub struct ProviderChanges {
    is_everywhere: bool,
    boxes: Vec<(ProviderId, WorldBox)>,
    /// Land is generated around a building site when the building has come or moved, so the nodes are read again.
    reads_nodes: bool,
    /// A worker is to bake the patches.
    goes_to_worker: bool,
    /// Some land has come from a worker.
    is_from_worker: bool,
    /// The grid's colliders may have a change that its cells lack. Comparing colliders then finds too little.
    rebakes_whole_boxes: bool,
}

impl ProviderTracker {
    /// Returns what has changed since the last call.
    pub fn poll(&mut self, world: Option<InstanceId>) -> ProviderChanges {
        let providers = COLLIDER_PROVIDERS.in_world(world);
        let boxes = self.revisions.poll_by_source(&providers);
        let generation = providers.iter().map(|provider| provider.generation()).sum();
        let reads_nodes = std::mem::replace(&mut self.generation, generation) != generation;
        ProviderChanges {
            is_everywhere: boxes.is_none(),
            boxes: boxes
                .into_iter()
                .flatten()
                .map(|(id, region)| (ProviderId(id.to_i64()), region))
                .collect(),
            reads_nodes,
            goes_to_worker: false,
            is_from_worker: reads_nodes && providers.iter().any(|provider| provider.is_from_worker()),
            rebakes_whole_boxes: std::mem::take(&mut self.has_read_scene) || reads_nodes,
        }
    }

    /// Notes that the grid takes all colliders anew, with any change that has not been polled yet.
    pub fn note_scene_read(&mut self) {
        self.has_read_scene = true;
    }
}

impl ProviderChanges {
    fn merge(&mut self, later: Self) {
        self.is_everywhere |= later.is_everywhere;
        self.boxes.extend(later.boxes);
        self.reads_nodes |= later.reads_nodes;
        self.is_from_worker |= later.is_from_worker;
        self.rebakes_whole_boxes |= later.rebakes_whole_boxes;
    }

    fn regions(&self) -> Vec<WorldBox> {
        if self.is_everywhere {
            vec![EVERYWHERE]
        } else {
            self.boxes.iter().map(|(_, region)| *region).collect()
        }
    }
}

impl NavGrid3D {
    /// Follows the providers, and returns whether it has baked and caught up. With `spreads_work`, it bakes a large edit
    /// over many calls. A signal handler may free the node meanwhile.
    pub(super) fn follow_providers(this: &mut Gd<Self>, spreads_work: bool) -> bool {
        let mut has_baked = Self::follow_new_changes(this, spreads_work);
        let has_backlog = |this: &Gd<Self>| this.is_instance_valid() && this.bind().cells.has_backlog();
        while has_backlog(this)
            && !this.bind().cells.is_rebaking()
            && this.bind_mut().sync_transform().is_ok()
        {
            let boxes = this.bind_mut().cells.take_postponed();
            Self::rebake_boxes(this, boxes, false);
            has_baked = true;
            if spreads_work {
                break;
            }
        }
        has_baked && !has_backlog(this)
    }

    fn follow_new_changes(this: &mut Gd<Self>, spreads_work: bool) -> bool {
        let Some(mut changes) = Self::poll_providers(this) else { return false };
        let mut node = this.bind_mut();
        // The boxes are global, so the cells must be where the node is. The rebake reports an invalid transform.
        let is_placed = node.sync_transform().is_ok();
        if is_placed && changes.reads_nodes {
            // This cancels a scroll that has read the nodes before they changed.
            node.cells.regions_to_rebake(changes.regions());
        }
        if is_placed {
            changes.boxes = node.cells.changes_to_patch(changes.boxes);
        }
        changes.goes_to_worker =
            spreads_work && (node.works_in_background || changes.is_from_worker && changes.is_everywhere);
        // The cells are right in the frame after a generation, however much that has changed.
        if is_placed && spreads_work && !changes.reads_nodes && !changes.goes_to_worker {
            node.cells.postpone_if_large(&mut changes.boxes);
        }
        drop(node);
        (changes.is_everywhere || !changes.boxes.is_empty())
            && Self::apply_changes(this, &changes) == Error::OK
            && !changes.goes_to_worker
    }

    /// Gives the cells of a finished scroll the changes that were made while they were baked.
    pub(super) fn patch_missed_changes(this: &mut Gd<Self>) {
        let mut node = this.bind_mut();
        let mut boxes = node.cells.take_missed_changes();
        let goes_to_worker = node.works_in_background;
        if !goes_to_worker {
            node.cells.postpone_if_large(&mut boxes);
        }
        drop(node);
        Self::rebake_boxes(this, boxes, goes_to_worker);
    }

    fn rebake_boxes(this: &mut Gd<Self>, boxes: Vec<(ProviderId, WorldBox)>, goes_to_worker: bool) {
        if !boxes.is_empty() {
            let changes = ProviderChanges {
                boxes,
                goes_to_worker,
                rebakes_whole_boxes: true,
                ..ProviderChanges::default()
            };
            Self::apply_changes(this, &changes);
        }
    }

    /// Returns `None` if nothing has changed.
    fn poll_providers(this: &mut Gd<Self>) -> Option<ProviderChanges> {
        let mut node = this.bind_mut();
        node.cells.volume().filter(|volume| !volume.is_from_map())?;
        let world = node.collider_reader(false).ok()?.world_id();
        let mut changes = node.provider_changes.poll(world);
        drop(node);
        if !changes.is_everywhere && changes.boxes.is_empty() {
            return None;
        }
        // Scatters follow their terrain later in the frame, and one bake should serve for both.
        for provider in COLLIDER_PROVIDERS.in_world(world) {
            if provider.id().lookup_validity() {
                provider.bring_up_to_date();
            }
        }
        this.is_instance_valid().then(|| {
            changes.merge(this.bind_mut().provider_changes.poll(world));
            changes
        })
    }

    fn apply_changes(this: &mut Gd<Self>, changes: &ProviderChanges) -> Error {
        if !changes.is_everywhere && Self::patch(this, changes).is_some() {
            return Error::OK;
        }
        if !this.is_instance_valid() {
            return Error::FAILED;
        }
        if changes.goes_to_worker {
            let started = Self::start_rebake(this, changes.regions());
            return started.map_or_else(|failure| this.bind().report(failure), |()| Error::OK);
        }
        Self::rebake(this.clone(), &changes.regions())
    }

    /// Asks each provider only for what has changed. `None` means that the whole scene must be read instead, which
    /// also reports any error.
    fn patch(this: &mut Gd<Self>, changes: &ProviderChanges) -> Option<()> {
        let mut node = this.bind_mut();
        node.sync_transform().ok()?;
        let reader = node.collider_reader(true).ok()?;
        let region = node.collider_region(node.cells.volume()?.frame());
        // Reading may generate a terrain, whose signal handlers may use the grid.
        drop(node);
        let mut change = LocalChange::default();
        if changes.reads_nodes {
            change.fixed = Some(reader.static_colliders(region).ok()?.into_fixed());
        }
        if changes.rebakes_whole_boxes {
            change.regions = changes.regions();
        }
        for &(id, changed) in &changes.boxes {
            let node = Gd::<Node>::try_from_instance_id(InstanceId::try_from_i64(id.0)?).ok()?;
            let patch = COLLIDER_PROVIDERS.cast(&node)?.patch(reader.mask, region, changed).ok()?;
            change.patches.extend(patch.map(|patch| (id, patch)));
        }
        let mut node = this.is_instance_valid().then(|| this.bind_mut())?;
        if !changes.goes_to_worker {
            return node.cells.patch(change).ok();
        }
        let uses_clusters = node.uses_clusters();
        node.cells.start_patch(change, uses_clusters);
        Some(())
    }
}
