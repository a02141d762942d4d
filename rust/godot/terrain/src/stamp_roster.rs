//! A terrain's stamps. Each is read again only after it has said that it changed.

use std::sync::Arc;

use glam::{DAffine2, DAffine3, DVec2, DVec3, Vec3Swizzles};
use godot::prelude::*;
use karst_scene::convert::ToGlam;
use karst_scene::objects::global_transform;
use karst_terrain::{Stamp, StampPose, Stamps};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::stamp::KarstStamp;

/// How a terrain's own metres lie on the world's cells.
#[derive(Clone, Copy, PartialEq)]
pub struct CellFrame {
    /// The world cell under the terrain's node.
    pub centre: DVec2,
    pub cell_size: f32,
}

impl CellFrame {
    /// Returns the world cell under a position in the terrain's space.
    pub fn cell_under(&self, position: DVec3) -> DVec2 {
        position.xz() / f64::from(self.cell_size) + self.centre
    }
}

impl Default for CellFrame {
    fn default() -> Self {
        Self { centre: DVec2::ZERO, cell_size: 1.0 }
    }
}

struct Entry {
    to_terrain: DAffine3,
    pose: StampPose,
    /// This is `None` for one that is off or cannot be used.
    stamp: Option<Arc<Stamp>>,
}

#[derive(Default)]
pub struct StampRoster {
    /// These are in the order of the scene tree.
    entries: Vec<Entry>,
    indices: FxHashMap<InstanceId, usize>,
    /// The one that the stamps were last read for.
    pub frame: CellFrame,
    changed: FxHashSet<InstanceId>,
    has_order_changed: bool,
    pub early: Stamps,
    /// The early stamps of some land, and all others.
    late: Option<(Stamps, Stamps)>,
}

/// Unlike a ratio of global transforms, this does not change when the terrain moves, and is right outside the tree.
pub fn transform_on(terrain: &Gd<Node3D>, node: &Gd<Node3D>) -> DAffine3 {
    match node
        .get_parent()
        .and_then(|parent| parent.try_cast::<Node3D>().ok())
        .filter(|_| !node.is_set_as_top_level())
    {
        Some(parent) if parent == *terrain => node.get_transform().glam(),
        Some(parent) => transform_on(terrain, &parent) * node.get_transform().glam(),
        None => global_transform(terrain).inverse() * node.get_transform().glam(),
    }
}

fn pose_of(to_terrain: DAffine3, frame: CellFrame) -> StampPose {
    let [along, across, middle] = [to_terrain.x_axis, to_terrain.z_axis, to_terrain.translation]
        .map(|part| part.xz() / f64::from(frame.cell_size));
    StampPose {
        to_cells: DAffine2::from_cols(along, across, middle + frame.centre),
        level: to_terrain.translation.y as f32,
        height_scale: to_terrain.y_axis.length().copysign(to_terrain.y_axis.y) as f32,
    }
}

/// Lists the nodes of a class that belong to a terrain, in the order of the scene tree.
pub fn nodes_below<T: Inherits<Node>>(parent: &Node) -> Vec<Gd<T>> {
    let mut found = Vec::new();
    for child in parent.get_children().iter_shared().filter(|child| !child.is_queued_for_deletion()) {
        found.extend(child.clone().try_cast().ok());
        if child.get_child_count() > 0 && !child.is_class("ProceduralTerrain") {
            found.extend(nodes_below(&child));
        }
    }
    found
}

impl StampRoster {
    /// Returns whether this is the first notice since the last reading.
    pub fn note(&mut self, stamp: InstanceId, is_of_order: bool) -> bool {
        let is_first = self.changed.is_empty();
        self.has_order_changed |= is_of_order;
        self.changed.insert(stamp);
        is_first
    }

    pub fn has_news(&self) -> bool {
        !self.changed.is_empty()
    }

    pub fn has_any(&self) -> bool {
        !self.entries.is_empty()
    }

    pub fn read_changed(&mut self, terrain: &Gd<Node3D>, frame: CellFrame) {
        let changed = std::mem::take(&mut self.changed);
        if self.has_order_changed
            || frame != self.frame
            || changed.iter().any(|id| !self.indices.contains_key(id))
        {
            return self.read_all(terrain, frame);
        }
        for node in changed.into_iter().filter_map(|id| Gd::<KarstStamp>::try_from_instance_id(id).ok()) {
            let index = self.indices[&node.instance_id()];
            self.entries[index] = self.read(terrain, node, frame);
        }
        self.list_stamps();
    }

    pub fn read_all(&mut self, terrain: &Gd<Node3D>, frame: CellFrame) {
        let nodes = nodes_below::<KarstStamp>(terrain);
        self.entries = nodes.iter().map(|node| self.read(terrain, node.clone(), frame)).collect();
        self.indices = nodes.iter().map(Gd::instance_id).zip(0..).collect();
        self.frame = frame;
        self.has_order_changed = false;
        self.list_stamps();
    }

    fn read(&self, terrain: &Gd<Node3D>, node: Gd<KarstStamp>, frame: CellFrame) -> Entry {
        let known = self.indices.get(&node.instance_id()).map(|&index| &self.entries[index]);
        let earlier = known.and_then(|known| known.stamp.as_ref());
        let to_terrain = transform_on(terrain, &node.clone().upcast());
        let unmoved = known.filter(|known| known.to_terrain == to_terrain && self.frame == frame);
        let pose = unmoved.map_or_else(|| pose_of(to_terrain, frame), |known| known.pose);
        let settings = node.bind().settings();
        let stamp = settings.and_then(|settings| {
            let make = |settings| match earlier
                .filter(|earlier| unmoved.is_some() && earlier.settings == settings)
            {
                Some(same) => Ok(Arc::clone(same)),
                None => Stamp::new(settings, pose, earlier.map(Arc::as_ref)).map(Arc::new),
            };
            settings.map(make).transpose()
        });
        KarstStamp::set_problem(node, stamp.as_ref().err().cloned());
        Entry { to_terrain, pose, stamp: stamp.ok().flatten() }
    }

    fn list_stamps(&mut self) {
        self.early = self.all().filter(|stamp| stamp.settings.before_erosion).cloned().collect();
        self.late = None;
    }

    fn all(&self) -> impl Iterator<Item = &Arc<Stamp>> {
        self.entries.iter().filter_map(|entry| entry.stamp.as_ref())
    }

    /// Lists the stamps that some land has not been generated with. Each stamp is then on it exactly once, even if its
    /// `before_erosion` has changed since.
    pub fn stamps_missing_from(&mut self, early: &Stamps) -> Stamps {
        let known = self.late.take().filter(|(known, _)| known == early).map(|(_, late)| late);
        let late = known.unwrap_or_else(|| {
            let held: FxHashSet<_> = early.iter().map(|stamp| stamp.settings.node).collect();
            self.all().filter(|stamp| !held.contains(&stamp.settings.node)).cloned().collect()
        });
        self.late.insert((early.clone(), late)).1.clone()
    }

    /// A shift of the origin rounds the nodes' positions, and that must not change the land.
    pub fn follow_origin(&mut self, terrain: &Gd<Node3D>, frame: CellFrame) {
        self.frame = frame;
        for (&id, &index) in &self.indices {
            if let Ok(node) = Gd::<Node3D>::try_from_instance_id(id) {
                self.entries[index].to_terrain = transform_on(terrain, &node);
            }
        }
    }
}
