//! A volume's links: keeping them current, and choosing those that an agent may take.

use std::sync::OnceLock;

use glam::{DVec3, IVec2, IVec3};
use karst_base::{Cancelled, Progress};
use karst_movement::{LinkKind, ObjectId};

use super::NavVolume;
use super::barriers::barrier_scene;
use super::layer_cache::LayerCache;
use super::settings::MAX_RADII;
use crate::floors::Floors;
use crate::geometry::Bounds;
use crate::links::{CellLink, EndSnapper, FoundLinks, LinkFinder, LinkTable, SnappedEnds, curve_of};
use crate::octree::CellBox;
use crate::{ChangedBox, JumpSettings, LinkEndError, PlacedLink, SearchSettings};

/// An end that has moved by fewer metres than this has only been rounded differently.
const END_TOLERANCE: f64 = 2e-3;

#[derive(Clone)]
struct PlacedEntry {
    /// Its ends are in frame space.
    link: PlacedLink,
    /// The ends are snapped for each radius when they are next needed.
    snapped: [OnceLock<SnappedEnds>; MAX_RADII],
}

/// The arrays are in the order of the volume's radii.
#[derive(Clone, Default)]
pub(super) struct VolumeLinks {
    /// These are sorted by their ids.
    placed: Vec<PlacedEntry>,
    /// All layers that some placed link is on.
    placed_layers: u32,
    jumps: JumpSettings,
    found: [FoundLinks; MAX_RADII],
    tables: [LayerCache<LinkTable>; MAX_RADII],
}

impl VolumeLinks {
    pub fn forget_tables(&mut self) {
        self.tables.iter_mut().for_each(LayerCache::clear);
    }

    /// Keeps the drops and jumps for a box that has moved. See [`FoundLinks::scrolled`].
    pub fn scrolled(&self, shift: IVec3, kept_columns: [IVec2; 2], cell_size: DVec3) -> Self {
        let found = self.found.each_ref().map(|found| found.scrolled(shift, kept_columns, cell_size));
        Self { jumps: self.jumps, found, ..Self::default() }
    }
}

impl NavVolume {
    /// Replaces the placed links. Returns a box around those that have come, gone or changed.
    pub fn set_links(&mut self, links: &[PlacedLink]) -> ChangedBox {
        let ids: Vec<i64> = self.links.placed.iter().map(|entry| entry.link.id.0).collect();
        let mut before: Vec<_> = self.links.placed.drain(..).map(Some).collect();
        let mut changed_ends = Vec::new();
        for link in links {
            let link = PlacedLink {
                ends: link.ends.map(|end| self.frame.from_world.transform_point3(end)),
                ..*link
            };
            let is_same = |entry: &mut PlacedEntry| {
                (0..2).all(|end| entry.link.ends[end].abs_diff_eq(link.ends[end], END_TOLERANCE))
                    && entry.link == PlacedLink { ends: entry.link.ends, ..link }
            };
            let kept = ids.binary_search(&link.id.0).ok().and_then(|index| before[index].take_if(is_same));
            if kept.is_none() {
                changed_ends.extend(link.ends);
            }
            self.links.placed.push(kept.unwrap_or(PlacedEntry { link, snapped: Default::default() }));
        }
        self.links.placed.sort_by_key(|entry| entry.link.id.0);
        self.links.placed_layers = links.iter().fold(0, |all, link| all | link.layers);
        changed_ends.extend(before.into_iter().flatten().flat_map(|entry| entry.link.ends));
        if changed_ends.is_empty() {
            return None;
        }
        self.links.forget_tables();
        Some(self.world_box(Bounds::around(&changed_ends)))
    }

    /// Lists the placed links that an agent of the first radius cannot use.
    pub fn link_errors(&self) -> impl Iterator<Item = (ObjectId, LinkEndError)> {
        self.links.placed.iter().filter_map(|entry| Some((entry.link.id, self.snapped_ends(entry, 0).err()?)))
    }

    /// Has a walking volume find its drops and jumps, now and after each change. A setting that is out of its
    /// range counts as 0.
    pub fn find_jumps(&mut self, jumps: JumpSettings, progress: &Progress) -> Result<(), Cancelled> {
        self.links.jumps = if self.is_for_walking() { jumps.checked().0 } else { JumpSettings::default() };
        self.links.forget_tables();
        for index in 0..self.layers.len() {
            let is_on = self.link_finder(index).is_some();
            self.links.found[index] =
                if is_on { FoundLinks::new(self.frame.size()) } else { FoundLinks::default() };
        }
        self.prepare_jumps(progress)
    }

    /// Finds the drops and jumps that a change has made unknown, so that the next query does not have to.
    pub(super) fn prepare_jumps(&self, progress: &Progress) -> Result<(), Cancelled> {
        (0..self.layers.len()).try_for_each(|index| {
            self.link_finder(index)
                .map_or(Ok(()), |finder| self.links.found[index].prepare(&finder, progress))
        })
    }

    pub(super) fn has_links(&self) -> bool {
        !self.links.placed.is_empty() || !self.links.jumps.is_off()
    }

    /// Forgets what depends on the cells or the colliders within a box.
    pub(super) fn invalidate_links(&mut self, radius_index: usize, changed: CellBox) {
        if !self.has_links() {
            return;
        }
        self.links.tables[radius_index].clear();
        if let Some(reach) = self.link_finder(radius_index).map(|finder| finder.reach()) {
            self.links.found[radius_index].invalidate(changed, reach);
        }
        let near = changed.grown(self.end_snapper(radius_index).reach());
        let is_near = |end: &DVec3| near.overlaps(CellBox::of_cell((end / self.frame.cell).as_ivec3()));
        for entry in self.links.placed.iter_mut().filter(|entry| entry.link.ends.iter().any(is_near)) {
            entry.snapped[radius_index].take();
        }
    }

    /// Returns the links that an agent may take, or `None` if there are none.
    pub(super) fn links_for(&self, radius_index: usize, agent_layers: u32) -> Option<&LinkTable> {
        if !self.has_links() {
            return None;
        }
        let layers = agent_layers & self.links.placed_layers | self.volume_layers(agent_layers);
        let table = self.links.tables[radius_index].get_or_compute(layers, || {
            let cells = self.cells_for(radius_index, layers).grid.cells();
            let mut links = self.placed_links(radius_index, layers);
            links.extend(self.found_links(radius_index, layers));
            links.retain(|link| !cells.is_solid(link.from) && !cells.is_solid(link.to));
            LinkTable::new(links)
        });
        (!table.is_empty()).then_some(table)
    }

    /// Lists the links of the first radius whatever their layers, with the positions of their ends in the world.
    pub fn all_links(&self) -> Vec<(LinkKind, [DVec3; 2])> {
        let query = self.unrestricted_query(0, SearchSettings::default());
        let placed = self.placed_links(0, u32::MAX).into_iter();
        let found = self.link_finder(0).into_iter().flat_map(|finder| self.links.found[0].all(finder));
        let in_world = |feet: DVec3| self.frame.to_world.transform_point3(feet);
        placed
            .map(|link| (link.kind, link.anchors.map(|anchor| query.world_position(anchor))))
            .chain(found.map(|found| (found.link.kind, found.feet.map(in_world))))
            .collect()
    }

    fn placed_links(&self, radius_index: usize, layers: u32) -> Vec<CellLink> {
        let mut links = Vec::new();
        for entry in self.links.placed.iter().filter(|entry| entry.link.layers & layers != 0) {
            if let Ok(anchors) = self.snapped_ends(entry, radius_index) {
                links.extend(entry.link.cell_links(anchors, &self.frame));
            }
        }
        links
    }

    /// A drop or a jump must not pass through a barrier, and costs as much as the cells at its ends.
    fn found_links(&self, radius_index: usize, layers: u32) -> Vec<CellLink> {
        let Some(finder) = self.link_finder(radius_index) else { return Vec::new() };
        let barriers = barrier_scene(self.barriers_for(layers));
        let barriers = barriers.parts_near(Bounds::EVERYTHING);
        let weights = self.weights_for(layers);
        let mut links = Vec::new();
        for found in self.links.found[radius_index].all(finder) {
            let link = found.link;
            let curve = curve_of(link.kind, found.feet[0], found.feet[1]);
            if barriers.is_empty() || finder.body().fits_along(&curve, 1.0, &barriers) {
                links.push(CellLink {
                    travel_cost: weights.get(link.from).midpoint(weights.get(link.to)),
                    ..link
                });
            }
        }
        links
    }

    fn snapped_ends(&self, entry: &PlacedEntry, radius_index: usize) -> SnappedEnds {
        *entry.snapped[radius_index].get_or_init(|| self.end_snapper(radius_index).snap_ends(entry.link.ends))
    }

    fn end_snapper(&self, radius_index: usize) -> EndSnapper<'_> {
        let layer = &self.layers[radius_index];
        EndSnapper {
            tree: layer.grid.cells(),
            scene: &self.scene,
            frame: &self.frame,
            radius: layer.radius,
            floors: self.floors(radius_index),
            is_from_map: self.is_from_map(),
        }
    }

    /// Returns `None` unless the volume looks for drops or jumps.
    fn link_finder(&self, radius_index: usize) -> Option<LinkFinder<'_>> {
        let floors = self.floors(radius_index).filter(|_| !self.links.jumps.is_off())?;
        Some(LinkFinder { floors, radius: self.layers[radius_index].radius, jumps: self.links.jumps })
    }

    fn floors(&self, radius_index: usize) -> Option<Floors<'_>> {
        self.unrestricted_query(radius_index, SearchSettings::default()).floors()
    }
}
