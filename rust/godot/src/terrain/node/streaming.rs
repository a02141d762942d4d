//! Chunks and colliders that come and go, and what a script can ask of them.

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use glam::{DAffine3, DVec2, DVec3, I64Vec2, Vec3Swizzles};
use godot::classes::{ArrayMesh, CharacterBody3D, Image, RigidBody3D};
use godot::prelude::*;
use karst_terrain::Landscape;
use karst_terrain::chunks::{Mover, Tile, Viewer};

use super::ProceduralTerrain;
use crate::convert::precise;
use crate::objects::{emit, global_transform, in_editor, scene_tree, set_ticking};
use crate::plants::KarstScatter;
use crate::streaming::{BODY_GROUP, Budget, Change, Members, Movers, VIEWER_GROUP, note_if_moving};
use crate::terrain::chunks::{Chunk, key_of};

/// A terrain's land as it stands in the scene.
pub struct Outlook {
    pub land: Arc<Landscape>,
    /// The cell under the node.
    pub centre: DVec2,
    pub to_world: DAffine3,
    pub budget: Rc<Budget>,
}

impl Outlook {
    /// Heights are in cells too.
    pub fn to_cells(&self) -> DAffine3 {
        let shift = DAffine3::from_translation(DVec3::new(self.centre.x, 0.0, self.centre.y));
        shift
            * DAffine3::from_scale(DVec3::splat(1.0 / f64::from(self.land.cell_size())))
            * self.to_world.inverse()
    }

    /// From metres around a cell.
    pub fn to_world_from(&self, cell: DVec2) -> DAffine3 {
        let level = (cell - self.centre) * f64::from(self.land.cell_size());
        self.to_world * DAffine3::from_translation(DVec3::new(level.x, 0.0, level.y))
    }

    /// The first and last cell under a global box.
    pub fn cells_under(&self, [low, high]: [DVec3; 2]) -> [DVec2; 2] {
        let corner = |index: u8| {
            DVec3::select(glam::BVec3::new(index & 1 > 0, index & 2 > 0, index & 4 > 0), high, low)
        };
        let cells = (0..8).map(|index| self.to_cells().transform_point3(corner(index)).xz());
        let [first, last] =
            cells.fold([DVec2::MAX, DVec2::MIN], |[first, last], cell| [first.min(cell), last.max(cell)]);
        [first.max(self.land.limits()[0]), last.min(self.land.limits()[1])]
    }

    /// One who stands at a global position, and may touch all within `radius` metres.
    pub fn mover_at(&self, position: Vector3, radius: f64) -> Mover {
        let size = radius * self.to_cells().x_axis.length();
        Mover {
            place: self.to_cells().transform_point3(precise(position)).xz(),
            velocity: DVec2::ZERO,
            size,
            reach: size,
        }
    }
}

#[godot_api(secondary)]
impl ProceduralTerrain {
    /// Has chunks and colliders built around a node, by putting it in the group `karst_viewers`. Chunks follow the first 8.
    #[func]
    fn add_viewer(&self, mut viewer: Gd<Node3D>) {
        viewer.add_to_group(VIEWER_GROUP);
    }

    /// Undoes `add_viewer()`. A viewer that is freed needs no removing.
    #[func]
    fn remove_viewer(&self, mut viewer: Gd<Node3D>) {
        viewer.remove_from_group(VIEWER_GROUP);
    }

    /// Keeps colliders under a node and on its way, by putting it in the group `karst_bodies`.
    #[func]
    fn register_body(&self, mut body: Gd<Node3D>) {
        body.add_to_group(BODY_GROUP);
    }

    /// Undoes `register_body()`. A body that is freed needs no removing.
    #[func]
    fn unregister_body(&self, mut body: Gd<Node3D>) {
        body.remove_from_group(BODY_GROUP);
    }

    /// Builds the colliders around a global position now, for a ray or a move in this same frame. They last 2 s unless somebody comes near.
    #[func(gd_self)]
    fn load_collision_at(this: Gd<Self>, position: Vector3, #[opt(default = 4.0)] radius: f64) {
        Self::generate_early(this.clone());
        if let Some(outlook) = Self::outlook(&this) {
            let movers = [outlook.mover_at(position, radius)];
            Self::lend(&this, |node| &mut node.ground, |ground| ground.secure(&movers, 0.0));
            KarstScatter::on(&this).for_each(|scatter| KarstScatter::secure(&scatter, &movers));
        }
    }

    /// Builds all that the viewers should see now, on every core, with the scatters on it. For a loading screen.
    #[func(gd_self)]
    fn finish_streaming(this: Gd<Self>) {
        Self::generate_early(this.clone());
        Self::settle(&this);
        KarstScatter::on(&this).for_each(KarstScatter::finish_streaming);
    }

    /// Whether any chunk that a viewer should see is still missing.
    #[func]
    fn is_streaming(&self) -> bool {
        self.chunks.as_ref().is_some_and(|chunks| !chunks.plan.is_complete())
    }

    /// Each loaded chunk as (column, level, row). Those that finer ones stand in for are loaded too, and hidden.
    #[func]
    fn get_chunks(&self) -> Array<Vector3i> {
        let mut keys: Vec<_> = self
            .chunks
            .iter()
            .flat_map(|chunks| chunks.members())
            .map(|member| key_of(member.tile))
            .collect();
        keys.sort_by_key(|key| (key.y, key.z, key.x));
        keys.into_iter().collect()
    }

    /// Whether a chunk is loaded and drawn.
    #[func]
    fn is_chunk_visible(&self, chunk: Vector3i) -> bool {
        self.member(chunk).and_then(|member| member.node()).is_some_and(|node| node.is_visible())
    }

    /// A loaded chunk's mesh, or null. Its first vertices are those of its heightmap, row by row.
    #[func]
    fn get_chunk_mesh(&self, chunk: Vector3i) -> Option<Gd<ArrayMesh>> {
        Some(self.member(chunk)?.kept.first()?.mesh.clone())
    }

    /// A loaded chunk's heights as `FORMAT_RF`, a pixel per vertex, or null.
    #[func]
    fn get_chunk_heightmap(&self, chunk: Vector3i) -> Option<Gd<Image>> {
        self.member(chunk)?.kept.first()?.heightmap()
    }

    /// The global transform of a chunk's mesh, whose origin is in its middle. It need not be loaded.
    #[func]
    fn get_chunk_transform(&self, chunk: Vector3i) -> Transform3D {
        use crate::convert::ToEngine;
        let position = self
            .chunks
            .as_ref()
            .zip(tile_of(chunk))
            .map(|(chunks, tile)| chunks.works.site.position_of(&chunks.plan.layout, tile));
        global_transform(&self.base()).engine().translated_local(position.unwrap_or_default())
    }

    /// `frame_time` (ms of the main thread in the last frame, with its scatters), `chunks`, `chunks_missing`, `chunks_built`,
    /// `colliders`, `stalls` (frames that waited for a collider) and `cache_bytes`.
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
        outlook.budget.spend(|| {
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
        outlook
            .budget
            .steps(|| Self::lend(&this, |node| &mut node.ground, |ground| ground.step()) == Some(true));
        outlook.budget.steps(|| {
            let change = Self::lend(&this, |node| &mut node.chunks, |chunks| chunks.step()).flatten();
            change.map(|change| Self::announce(&this, change)).is_some()
        });
        Self::note_completion(&this);
    }

    /// At the start of each physics frame.
    #[func(gd_self)]
    fn _guard(this: Gd<Self>) {
        Self::shift_if_far(&this);
        let Some(outlook) = Self::outlook(&this).filter(|_| this.bind().ground.is_some()) else { return };
        outlook.budget.spend(|| {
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

fn tile_of(chunk: Vector3i) -> Option<Tile> {
    let level =
        u32::try_from(chunk.y).ok().filter(|&level| (level as usize) < karst_terrain::chunks::MAX_LEVELS)?;
    Some(Tile { level, place: I64Vec2::new(chunk.x.into(), chunk.z.into()) })
}

impl ProceduralTerrain {
    /// `None` without land, or with a transform that flattens it.
    pub fn outlook(this: &Gd<Self>) -> Option<Outlook> {
        let node = this.is_instance_valid().then(|| this.bind())?;
        let (land, to_world) = (node.land.as_ref()?, global_transform(this));
        let milliseconds = if node.frame_budget >= 0.0 { node.frame_budget.min(1000.0) } else { 0.0 };
        node.budget.limit.set(Duration::from_secs_f64(milliseconds / 1000.0));
        let outlook =
            Outlook { land: land.scape.clone(), centre: land.centre, to_world, budget: node.budget.clone() };
        to_world.inverse().is_finite().then_some(outlook)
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
        crate::objects::lend(this, slot, |node| node.revision, work)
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
        changes.into_iter().flatten().for_each(|change| Self::announce(this, change));
    }

    fn note_completion(this: &Gd<Self>) {
        if this.is_instance_valid() {
            let is_streaming = this.bind().is_streaming();
            if std::mem::replace(&mut this.clone().bind_mut().was_streaming, is_streaming) && !is_streaming {
                emit(this, "streaming_finished", &[]);
            }
        }
    }

    pub(super) fn announce(this: &Gd<Self>, change: Change<Chunk>) {
        let is_heard = |signal: &str| this.is_instance_valid() && this.has_connections(signal);
        let arguments = |members: &Members<Chunk>| -> Vec<[Variant; 3]> {
            let chunks = members
                .iter()
                .flatten()
                .filter_map(|member| Some((key_of(member.tile), member.kept.first()?)));
            chunks
                .map(|(key, chunk)| {
                    [key.to_variant(), chunk.mesh.to_variant(), chunk.heightmap().to_variant()]
                })
                .collect()
        };
        let (signal, all) = match change {
            Change::Came(family) if is_heard("chunk_loaded") => (
                "chunk_loaded",
                this.bind().chunks.as_ref().and_then(|chunks| chunks.plan.get(family)).map(arguments),
            ),
            Change::Went(members) if is_heard("chunk_unloaded") => {
                ("chunk_unloaded", Some(arguments(&members)))
            }
            _ => return,
        };
        for arguments in all.into_iter().flatten() {
            emit(this, signal, &arguments);
        }
    }

    fn member(&self, chunk: Vector3i) -> Option<&crate::streaming::Member<Chunk>> {
        let tile = tile_of(chunk)?;
        let family =
            self.chunks.as_ref()?.plan.get(Tile { level: tile.level + 1, place: tile.place >> 1 })?;
        family.iter().flatten().find(|member| member.tile == tile)
    }

    /// A body that was put somewhere new in the middle of a frame has made one step before its ground was there.
    fn undo_fall(this: &Gd<Self>, body: &Gd<Node3D>, seconds: f32) {
        let Some(mut body) = body.is_instance_valid().then(|| body.clone()) else { return };
        let character = body.clone().try_cast::<CharacterBody3D>().map(|character| character.get_velocity());
        let Ok(velocity) =
            character.or_else(|body| body.try_cast::<RigidBody3D>().map(|rigid| rigid.get_linear_velocity()))
        else {
            return;
        };
        let (position, step) = (body.get_global_position(), velocity.length() * seconds);
        let depth = Self::get_height_at(this.clone(), position) as f32 - position.y;
        if depth > 0.0 && depth < 2.0 * step && !Self::is_in_cave(this.clone(), position) {
            body.set_global_position(position + Vector3::UP * (depth + step));
        }
    }
}
