//! The one crowd that characters and navigation agents avoid each other in, and the other bodies that they avoid.

use std::cell::Cell;
use std::sync::{LazyLock, Mutex};

use godot::classes::{CharacterBody3D, NavigationObstacle3D, RigidBody3D};
use godot::prelude::*;
use karst_base::lock;
use karst_movement::Crowd;

use super::obstacle::Obstacle;
use crate::objects::{in_editor, scene_tree, set_ticking, shared};

/// Agents in process thread groups use this too. Nothing that holds the lock calls a script.
pub static CROWD: LazyLock<Mutex<Crowd>> = LazyLock::new(Mutex::default);

thread_local!(static KEEPER: Cell<Option<InstanceId>> = const { Cell::new(None) });

/// Runs the crowd's clock and reports the obstacles, for as long as anyone holds it.
#[derive(GodotClass)]
#[class(init, tool, internal)]
pub struct KarstCrowdKeeper {
    obstacles: Vec<Obstacle>,
    has_searched_tree: bool,
    tick_count: u32,
}

#[godot_api]
impl KarstCrowdKeeper {
    #[func]
    fn tick(&mut self) {
        let Some(root) = scene_tree().and_then(|tree| tree.get_root()) else { return };
        if !std::mem::replace(&mut self.has_searched_tree, true) {
            for class in ["CharacterBody3D", "RigidBody3D", "NavigationObstacle3D"] {
                let nodes = root.find_children_ex("*").type_(class).owned(false).done();
                self.obstacles.extend(nodes.iter_shared().map(|node| Obstacle::new(node.instance_id())));
            }
        }
        let step = root.get_physics_process_delta_time() as f32;
        let crowd = &mut lock(&CROWD);
        crowd.advance_clock(step);
        self.tick_count = self.tick_count.wrapping_add(1);
        self.obstacles.retain_mut(|obstacle| obstacle.report(crowd, self.tick_count, step));
    }

    #[func]
    fn note_node(&mut self, node: Gd<Node>) {
        let can_be_obstacle = match_class! { node.clone(),
            _ @ CharacterBody3D => true,
            _ @ RigidBody3D => true,
            _ @ NavigationObstacle3D => true,
            _ => false,
        };
        if can_be_obstacle && self.has_searched_tree {
            self.obstacles.push(Obstacle::new(node.instance_id()));
        }
    }

    /// Only the main thread may call it.
    pub fn shared() -> Gd<Self> {
        shared(&KEEPER, || {
            let keeper = Self::new_gd();
            set_ticking(&keeper, "physics_frame", "tick", !in_editor());
            set_ticking(&keeper, "node_added", "note_node", !in_editor());
            keeper
        })
    }
}

impl Drop for KarstCrowdKeeper {
    fn drop(&mut self) {
        *lock(&CROWD) = Crowd::default();
    }
}
