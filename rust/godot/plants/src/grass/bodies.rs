//! The bodies near the viewers that press grass aside.

use godot::prelude::*;
use karst_godot_terrain::ProceduralTerrain;
use karst_godot_terrain::streaming::MOVING_GROUP;
use karst_scene::character::bounds::{capsule_of, local_bounds};
use karst_scene::objects::for_each_member;
use karst_terrain::grass::{Bender, MAX_BENDERS};

/// A crowd takes long to go through, so the nearest bodies are chosen only once in this many seconds.
const CHOICE_INTERVAL: f64 = 0.2;

struct NearBody {
    id: InstanceId,
    bounds: Aabb,
    bender: Option<Bender>,
}

#[derive(Default)]
pub struct NearBodies {
    chosen: Vec<NearBody>,
    time_to_choice: f64,
}

impl NearBodies {
    pub fn choose_again(&mut self) {
        self.time_to_choice = 0.0;
    }

    /// Returns the bodies within `reach` of a viewer, as they are in this frame.
    pub fn follow(
        &mut self,
        terrain: &Gd<ProceduralTerrain>,
        viewers: &[Vector3],
        reach: f32,
    ) -> Vec<Bender> {
        let seconds = terrain.get_process_delta_time();
        self.time_to_choice -= seconds;
        if self.time_to_choice <= 0.0 {
            self.time_to_choice = CHOICE_INTERVAL;
            self.choose(terrain, viewers, reach);
        }
        let follow = |body: &mut NearBody| {
            let node =
                Gd::<Node3D>::try_from_instance_id(body.id).ok().filter(|node| node.is_inside_tree())?;
            let capsule = capsule_of(body.bounds, node.get_global_transform())?;
            let bender = body.bender.get_or_insert(Bender::new(capsule.feet, capsule.radius));
            bender.follow(capsule.feet, capsule.radius, seconds as f32);
            Some(*bender)
        };
        self.chosen.iter_mut().filter_map(follow).collect()
    }

    fn choose(&mut self, terrain: &Gd<ProceduralTerrain>, viewers: &[Vector3], reach: f32) {
        let world = terrain.get_world_3d();
        let mut near = Vec::new();
        for_each_member(MOVING_GROUP, |node: Gd<Node3D>| {
            let position = node.get_global_position();
            let distance = viewers.iter().map(|viewer| viewer.distance_to(position)).fold(f32::MAX, f32::min);
            if distance < reach && node.get_world_3d() == world && node.is_visible_in_tree() {
                near.push((distance, node));
            }
        });
        near.sort_by(|a, b| a.0.total_cmp(&b.0));
        let before = std::mem::take(&mut self.chosen);
        self.chosen.extend(near.iter().take(MAX_BENDERS).map(|(_, node)| {
            let id = node.instance_id();
            let bender = before.iter().find(|known| known.id == id).and_then(|known| known.bender);
            NearBody { id, bounds: local_bounds(node), bender }
        }));
    }
}
