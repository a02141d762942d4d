//! Reads a scene's obstacles over several frames.

use glam::DAffine3;
use godot::prelude::*;
use karst_nav::Obstacles;
use karst_scene::objects::scene_tree;

use crate::colliders::ColliderReader;
use crate::obstacle::{KarstNavObstacle, OBSTACLE_GROUP};

/// Reading this many takes about a millisecond.
const OBSTACLES_PER_FRAME: usize = 64;

#[derive(Default)]
pub struct ObstacleScan {
    /// Where the grid was when the scan began. After a shift of the origin, what has been read is of no use.
    transform: Option<DAffine3>,
    waiting: Vec<InstanceId>,
    read: Obstacles,
}

impl ObstacleScan {
    /// Reads some more. Returns all obstacles once it has been round them.
    pub fn advance(&mut self, reader: &ColliderReader, transform: Option<DAffine3>) -> Option<Obstacles> {
        if self.waiting.is_empty() || self.transform != transform {
            let markers = scene_tree()?.get_nodes_in_group(OBSTACLE_GROUP);
            let waiting = markers.iter_shared().map(|marker| marker.instance_id_unchecked()).collect();
            *self = Self { transform, waiting, read: Vec::new() };
        }
        let ids = self.waiting.drain(self.waiting.len().saturating_sub(OBSTACLES_PER_FRAME)..);
        let markers = ids.filter_map(|id| Gd::<KarstNavObstacle>::try_from_instance_id(id).ok());
        self.read.extend(
            markers
                .filter(|marker| !marker.is_queued_for_deletion())
                .filter_map(|marker| reader.obstacle(marker)),
        );
        self.waiting.is_empty().then(|| std::mem::take(&mut self.read))
    }
}
