//! Chunks and colliders that come and go, and what a script can ask of them.

use std::rc::Rc;
use std::time::Duration;

use glam::{DVec2, Vec3Swizzles};
use godot::classes::{CharacterBody3D, RigidBody3D};
use godot::prelude::*;
use karst_terrain::chunks::Viewer;

use super::ProceduralTerrain;
use crate::Outlook;
use crate::follower::followers_of;
use crate::streaming::{BODY_GROUP, Budget, Movers, VIEWER_GROUP, Work, note_if_moving};
use karst_scene::burial::{self, BurialCause};
use karst_scene::convert::{ToGlam, precise};
use karst_scene::objects::{emit, global_transform, in_editor, scene_tree, set_ticking};
use karst_scene::threads::{self, threads};

#[threads(deferred)]
#[godot_api(secondary)]
impl ProceduralTerrain {
    /// Has chunks and colliders built around a node, by putting it in the group `karst_viewers`. Chunks follow the first 8.
    #[func]
    fn add_viewer(&mut self, mut viewer: Gd<Node3D>) {
        viewer.call_thread_safe("add_to_group", vslice![VIEWER_GROUP]);
        self.was_streaming = true;
        if self.chunks.is_none() {
            self.base_mut().call_deferred("emit_signal", vslice!["streaming_finished"]);
        }
    }

    /// Undoes `add_viewer()`. A viewer that is freed needs no removing.
    #[func]
    fn remove_viewer(&self, mut viewer: Gd<Node3D>) {
        viewer.call_thread_safe("remove_from_group", vslice![VIEWER_GROUP]);
    }

    /// Keeps colliders under a node and on its way, by putting it in the group `karst_bodies`.
    #[func]
    fn register_body(&self, mut body: Gd<Node3D>) {
        body.call_thread_safe("add_to_group", vslice![BODY_GROUP]);
    }

    /// Undoes `register_body()`. A body that is freed needs no removing.
    #[func]
    fn unregister_body(&self, mut body: Gd<Node3D>) {
        body.call_thread_safe("remove_from_group", vslice![BODY_GROUP]);
    }

    /// Builds the colliders around a global position now, for a ray or a move in this same frame. They last 2 s unless somebody comes near.
    #[threads(main)]
    #[func(gd_self)]
    fn load_collision_at(this: Gd<Self>, position: Vector3, #[opt(default = 4.0)] radius: f64) {
        Self::generate_early(this.clone());
        if let Some(outlook) = Self::outlook(&this) {
            let movers = [outlook.mover_at(position, radius)];
            Self::lend(&this, |node| &mut node.ground, |ground| ground.secure(&movers, 0.0));
            Self::report_refusal(&this);
            followers_of(&this).for_each(|follower| follower.ensure_colliders(&movers));
        }
    }

    /// Builds all that the viewers should see now, on every core, with the scatters on it. For a loading screen.
    #[threads(main)]
    #[func(gd_self)]
    fn finish_streaming(this: Gd<Self>) {
        Self::generate_early(this.clone());
        Self::settle(&this);
        followers_of(&this).for_each(|follower| follower.finish_streaming());
    }

    /// Whether any chunk that a viewer should see is still missing.
    #[threads(any)]
    #[func]
    fn is_streaming(&self) -> bool {
        if !threads::is_main() {
            // The main thread takes the chunks out of the node while it works on them.
            return self.was_streaming
                && self.land.as_ref().is_some_and(|land| land.described.chunks.is_some());
        }
        self.chunks.as_ref().is_some_and(|chunks| self.is_unsettled || !chunks.plan.is_complete())
    }

    /// `frame_time` (ms of the main thread in the last frame, with its scatters), `chunks`, `chunks_missing`, `chunks_built`,
    /// `colliders`, `stalls` (frames that waited for a collider) and `cache_bytes`.
    #[threads(main)]
    #[func]
    fn get_streaming_stats(&self) -> VarDictionary {
        let (chunks, ground) = (self.chunks.as_ref(), self.ground.as_ref());
        let mut stats = VarDictionary::new();
        stats.set("frame_time", self.budget.last_frame().as_secs_f64() * 1000.0);
        for (name, count) in [
            ("chunks", chunks.map(|chunks| chunks.members().count())),
            ("chunks_missing", chunks.map(|chunks| 4 * chunks.plan.missing().len())),
            ("chunks_built", chunks.map(|chunks| chunks.built as usize)),
            ("colliders", ground.map(|ground| ground.count())),
            ("stalls", ground.map(|ground| ground.stalls as usize)),
            (
                "cache_bytes",
                self.land.as_ref().and_then(|land| land.world()).map(|world| world.memory_bytes()),
            ),
        ] {
            stats.set(name, count.unwrap_or(0) as i64);
        }
        stats
    }

    /// For `KarstPlayer`. Lifts a person's body out of the terrains of its world, and returns whether it was buried.
    #[func]
    fn _lift_if_buried(body: Gd<Node3D>) -> bool {
        let cause = BurialCause::Placement { middle_height: 1.0, clearance: 0.2 };
        burial::lift_onto_any_ground(&body, body.get_global_position().glam(), cause)
    }

    #[func(gd_self)]
    fn _note_node(_this: Gd<Self>, node: Gd<Node>) {
        note_if_moving(node);
    }

    #[func(gd_self)]
    fn _stream(mut this: Gd<Self>) {
        if std::mem::take(&mut this.bind_mut().is_unsettled) {
            Self::settle(&this);
        }
        let Some(outlook) = Self::outlook(&this) else { return };
        let budget = this.bind().budget();
        budget.spend(|| {
            let (viewers, seconds) = (Self::viewers(&this, &outlook), this.get_process_delta_time());
            Self::lend(
                &this,
                |node| &mut node.chunks,
                |chunks| {
                    chunks.look(&viewers, seconds);
                    chunks.tell_material(outlook.to_world);
                },
            );
        });
        let is_behind = Self::lend(&this, |node| &mut node.ground, |ground| ground.is_behind()) == Some(true);
        budget.steps(Work::Ground, is_behind, || {
            Self::lend(&this, |node| &mut node.ground, |ground| ground.step()) == Some(true)
        });
        budget.steps(Work::Chunks, false, || {
            let change = Self::lend(&this, |node| &mut node.chunks, |chunks| chunks.step()).flatten();
            change.map(|change| Self::announce(&this, [change])).is_some()
        });
        Self::report_refusal(&this);
        Self::note_completion(&this);
    }

    /// At the start of each physics frame.
    #[func(gd_self)]
    fn _guard(this: Gd<Self>) {
        Self::shift_if_far(&this);
        let Some(outlook) = Self::outlook(&this).filter(|_| this.bind().ground.is_some()) else { return };
        let budget = this.bind().budget();
        budget.spend(|| {
            let (movers, seconds) = (Self::movers(&this, &outlook), this.get_physics_process_delta_time());
            let late = Self::lend(
                &this,
                |node| &mut node.ground,
                |ground| {
                    // The editor's view must never wait.
                    let late = if in_editor() { Vec::new() } else { ground.secure(&movers.all, seconds) };
                    ground.look(&movers.all, seconds);
                    late
                },
            );
            late.into_iter()
                .flatten()
                .for_each(|index| Self::undo_fall(&this, &movers.nodes[index], seconds as f32));
        });
    }
}

impl ProceduralTerrain {
    /// `None` without land, or with a transform that flattens it.
    pub fn outlook(this: &Gd<Self>) -> Option<Outlook> {
        let node = this.is_instance_valid().then(|| this.bind())?;
        let (land, to_world) = (node.land.as_ref()?, global_transform(this));
        let outlook = Outlook { land: land.scape.clone(), centre: land.centre, to_world };
        to_world.inverse().is_finite().then_some(outlook)
    }

    /// For the main thread alone.
    pub fn budget(&self) -> Rc<Budget> {
        let milliseconds = if self.frame_budget >= 0.0 { self.frame_budget.min(1000.0) } else { 0.0 };
        self.budget.limit.set(Duration::from_secs_f64(milliseconds / 1000.0));
        Rc::clone(&self.budget)
    }

    pub fn viewers(this: &Gd<Self>, outlook: &Outlook) -> Vec<Viewer> {
        this.clone().bind_mut().watchers().viewers(&this.clone().upcast(), outlook.to_cells())
    }

    /// In metres from the node.
    pub(super) fn viewer_places(this: &Gd<Self>) -> Vec<DVec2> {
        let nodes = this.clone().bind_mut().watchers().viewer_nodes(&this.clone().upcast());
        let place = |node: &Gd<Node3D>| {
            global_transform(this).inverse().transform_point3(precise(node.get_global_position())).xz()
        };
        nodes
            .iter()
            .take(crate::streaming::MAX_VIEWERS)
            .map(place)
            .filter(|place| place.is_finite())
            .collect()
    }

    pub fn movers(this: &Gd<Self>, outlook: &Outlook) -> Rc<Movers> {
        if this.bind().collision_tracks_all_bodies && !in_editor() {
            Self::listen_for_bodies(this);
        }
        let distance = this.bind().collision_distance;
        this.clone().bind_mut().watchers().movers(&this.clone().upcast(), outlook.to_cells(), distance)
    }

    fn listen_for_bodies(this: &Gd<Self>) {
        let (Some(mut tree), note) = (scene_tree(), Callable::from_object_method(this, "_note_node")) else {
            return;
        };
        if !tree.is_connected("node_added", &note) {
            tree.connect("node_added", &note);
            let mut waiting: Vec<Gd<Node>> = tree.get_root().map(Gd::upcast).into_iter().collect();
            while let Some(node) = waiting.pop() {
                waiting.extend(node.get_children_ex().include_internal(true).done().iter_shared());
                note_if_moving(node);
            }
        }
    }

    pub(super) fn watchers(&mut self) -> &mut crate::streaming::Watchers {
        (self.watchers.follows_camera, self.watchers.tracks_all_bodies) =
            (self.follows_camera, self.collision_tracks_all_bodies);
        &mut self.watchers
    }

    pub(super) fn update_ticking(this: &Gd<Self>, is_in_tree: bool) {
        let wanted = is_in_tree && this.bind().chunks.is_some();
        set_ticking(this, "process_frame", "_stream", wanted);
        set_ticking(this, "physics_frame", "_guard", wanted);
    }

    pub(super) fn lend<S, T>(
        this: &Gd<Self>,
        slot: fn(&mut Self) -> &mut Option<S>,
        work: impl FnOnce(&mut S) -> T,
    ) -> Option<T> {
        karst_scene::objects::lend(this, slot, |node| node.revision, work)
    }

    /// Builds all that is missing, now.
    pub(super) fn settle(this: &Gd<Self>) {
        let Some(outlook) = Self::outlook(this).filter(|_| this.is_inside_tree()) else { return };
        this.clone().bind_mut().is_unsettled = false;
        this.clone().bind_mut().watchers.doubt();
        let viewers = Self::viewers(this, &outlook);
        let changes = Self::lend(
            this,
            |node| &mut node.chunks,
            |chunks| {
                let changes = chunks.finish(&viewers);
                chunks.tell_material(outlook.to_world);
                changes
            },
        );
        Self::announce(this, changes.into_iter().flatten());
    }

    fn report_refusal(this: &Gd<Self>) {
        let Some(node) = this.is_instance_valid().then(|| this.bind()) else { return };
        if let Some(failure) = node.ground.as_ref().and_then(|ground| ground.take_refusal()) {
            node.last_error.report("ProceduralTerrain", failure);
        }
    }

    fn note_completion(this: &Gd<Self>) {
        if this.is_instance_valid() {
            let is_streaming = this.bind().is_streaming();
            if std::mem::replace(&mut this.clone().bind_mut().was_streaming, is_streaming) && !is_streaming {
                emit(this, "streaming_finished", &[]);
            }
        }
    }

    /// Those whom streamed colliders are kept for, each with its height above the ground.
    pub(super) fn bodies_above_ground(this: &Gd<Self>) -> Vec<(Gd<Node3D>, f32)> {
        let is_streamed = this.bind().ground.is_some() && this.is_inside_tree() && !in_editor();
        let Some(outlook) = Self::outlook(this).filter(|_| is_streamed) else { return Vec::new() };
        this.clone().bind_mut().watchers.doubt();
        let measure = |body: &Gd<Node3D>| {
            let position = body.get_global_position();
            let height = position.y - Self::get_height_at(this.clone(), position) as f32;
            (body.is_class("RigidBody3D") || body.is_class("CharacterBody3D")).then(|| (body.clone(), height))
        };
        Self::movers(this, &outlook)
            .nodes
            .iter()
            .filter_map(measure)
            .filter(|(_, height)| *height > -0.1)
            .collect()
    }

    /// New land must not bury one who stood `height` above the old.
    pub(super) fn set_down(this: &Gd<Self>, body: Gd<Node3D>, height: f32) {
        let Some(body) = body.is_instance_valid().then_some(body).filter(|body| body.is_inside_tree()) else {
            return;
        };
        burial::lift_onto(this, &body, BurialCause::GroundChange { previous_height: height });
        body.try_cast::<RigidBody3D>().into_iter().for_each(|mut rigid| rigid.set_sleeping(false));
    }

    /// A body that was put somewhere new in the middle of a frame has made one step before its ground was there.
    fn undo_fall(this: &Gd<Self>, body: &Gd<Node3D>, seconds: f32) {
        let Some(body) = body.is_instance_valid().then(|| body.clone()) else { return };
        let character = body.clone().try_cast::<CharacterBody3D>().map(|character| character.get_velocity());
        let Ok(velocity) =
            character.or_else(|body| body.try_cast::<RigidBody3D>().map(|rigid| rigid.get_linear_velocity()))
        else {
            return;
        };
        burial::lift_onto(
            this,
            &body,
            BurialCause::LateCollider { step_length: velocity.length() * seconds },
        );
    }
}
