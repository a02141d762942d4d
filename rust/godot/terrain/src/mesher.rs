//! Draws a terrain, as one mesh or as chunks that come and go.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use glam::{DVec2, I64Vec2};
use godot::classes::{Material, MeshInstance3D, ShaderMaterial};
use godot::prelude::*;
use karst_base::Progress;
use karst_scene::children::{child_or_new, remove_generated_child, take_over_role};
use karst_scene::lendable::Lendable;
use karst_scene::objects::{emit, in_editor};
use karst_scene::threads;
use karst_terrain::chunks::{MAX_LEVELS, Tile, TileLayout, Viewer};
use karst_terrain::{ChangedArea, Landscape};

use crate::chunks::{Chunk, Chunks};
use crate::generation::{Meshes, WholeSurfaces};
use crate::part::{Part, PartOwner};
use crate::streaming::{FreeQueue, TileEvent, TileHolder, TileNode, TileNodes};
use crate::view::TerrainView;
use crate::whole_mesh::{ShownMesh, WholeMesh};

const MESH_CHILD: &str = "Mesh";
const CHUNKS_CHILD: &str = "Chunks";
const STAGED_CHILD: &str = "NextChunks";
const LOADED: &str = "chunk_loaded";
const UNLOADED: &str = "chunk_unloaded";

/// Scripts name a chunk by its column, level and row.
fn key_of(tile: Tile) -> Vector3i {
    Vector3i::new(tile.place.x as i32, tile.level as i32, tile.place.y as i32)
}

fn tile_of(key: Vector3i) -> Option<Tile> {
    let level = u32::try_from(key.y).ok().filter(|&level| (level as usize) < MAX_LEVELS)?;
    Some(Tile { level, place: I64Vec2::new(key.x.into(), key.z.into()) })
}

#[derive(Default)]
pub struct Mesher {
    /// Land that is drawn in chunks or has been edited makes this only when it is asked for.
    whole: OnceLock<WholeMesh>,
    shown: Option<ShownMesh>,
    /// The material of what is drawn, as one mesh or in chunks.
    material: Option<Gd<Material>>,
    chunks: Lendable<Chunks>,
    /// The land was generated before its viewers were in place, so its first frame builds their whole view.
    awaits_viewers: bool,
    was_streaming: bool,
    /// Signals wait here, so that they keep their order even if a handler causes more of them.
    pending_signals: VecDeque<(&'static str, [Variant; 3])>,
}

impl Mesher {
    /// `land` must be the land that is drawn.
    pub fn whole_mesh(&self, land: &Landscape, material: impl FnOnce() -> Option<Gd<Material>>) -> WholeMesh {
        let build = || {
            let surfaces = WholeSurfaces::of(land, &Progress::default()).expect("nothing can cancel it");
            WholeMesh::new(surfaces, land, material().as_ref())
        };
        self.whole.get_or_init(build).clone()
    }

    pub fn set_material(&mut self, material: Gd<Material>) {
        if self.material.replace(material.clone()).as_ref() == Some(&material) {
            return;
        }
        self.shown.iter().for_each(|shown| shown.whole.apply_material(Some(&material)));
        if let Some(chunks) = self.chunks.get_mut() {
            chunks.set_material(material);
        }
    }

    /// Gives another material to the whole mesh, if one has been made.
    pub fn set_window_material(&self, material: impl FnOnce() -> Option<Gd<Material>>) {
        if let Some(whole) = self.whole.get() {
            whole.apply_material(material().as_ref());
        }
    }

    pub fn missing_chunk_count(&self) -> usize {
        self.chunks.get().map_or(0, |chunks| 4 * chunks.planner.missing().len())
    }

    pub fn has_chunks(&self) -> bool {
        self.chunks.exists()
    }

    pub fn forget_whole_mesh(&mut self) {
        self.whole = OnceLock::new();
    }

    /// The main thread takes the chunks out of the mesher while it works on them.
    pub fn are_chunks_in_use(&self) -> bool {
        self.chunks.is_lent()
    }

    pub fn is_streaming(&self) -> bool {
        if !threads::is_main() {
            return self.was_streaming && self.has_chunks();
        }
        self.chunks.get().is_some_and(|chunks| self.awaits_viewers || !chunks.is_complete())
    }

    /// Makes sure that `streaming_finished` follows, even if no chunk turns out to be missing.
    pub fn expect_streaming(&mut self) {
        self.was_streaming = true;
    }

    pub fn take_awaits_viewers(&mut self) -> bool {
        std::mem::take(&mut self.awaits_viewers)
    }

    pub fn horizons(&self) -> Vec<(DVec2, f64)> {
        let endless = self.chunks.get().filter(|chunks| !chunks.land().is_bounded());
        endless.into_iter().flat_map(|chunks| chunks.planner.reaches(chunks.planner.layout.top)).collect()
    }

    pub fn loaded_families(&self) -> Vec<Tile> {
        self.chunks
            .get()
            .iter()
            .flat_map(|chunks| chunks.planner.families())
            .map(|(family, _)| family)
            .collect()
    }

    pub fn chunk_keys(&self) -> Vec<Vector3i> {
        let mut keys: Vec<_> = self
            .chunks
            .get()
            .iter()
            .flat_map(|chunks| chunks.tiles())
            .map(|tile| key_of(tile.tile))
            .collect();
        keys.sort_by_key(|key| (key.y, key.z, key.x));
        keys
    }

    pub fn tile_node(&self, key: Vector3i) -> Option<&TileNode<Chunk>> {
        self.chunks.get()?.tile_node(tile_of(key)?)
    }

    pub fn chunk(&self, key: Vector3i) -> Option<&Chunk> {
        self.tile_node(key)?.parts.first()
    }

    /// The position of a chunk's middle on the terrain. The chunk need not be loaded.
    pub fn chunk_position(&self, key: Vector3i) -> Option<Vector3> {
        let chunks = self.chunks.get()?;
        Some(chunks.builder.holder.position_of(&chunks.planner.layout, tile_of(key)?))
    }

    pub fn statistics(&self) -> [(&'static str, usize); 3] {
        let count = |count: fn(&Chunks) -> usize| self.chunks.get().map_or(0, count);
        [
            ("chunks", count(|chunks| chunks.tiles().count())),
            ("chunks_missing", self.missing_chunk_count()),
            ("chunks_built", count(|chunks| chunks.built_count as usize)),
        ]
    }
}

fn signal_arguments(family: &TileNodes<Chunk>) -> Vec<[Variant; 3]> {
    family.iter().flatten().flat_map(|node| chunk_arguments(node.tile, &node.parts)).collect()
}

fn chunk_arguments(tile: Tile, parts: &[Chunk]) -> Vec<[Variant; 3]> {
    let arguments =
        |chunk: &Chunk| [key_of(tile).to_variant(), chunk.mesh.to_variant(), chunk.heightmap().to_variant()];
    parts.iter().map(arguments).collect()
}

/// The new land of a generation, as far as the mesher needs it.
pub struct NewLand<'a> {
    pub land: &'a Arc<Landscape>,
    pub change: Option<&'a ChangedArea>,
    pub meshes: Meshes,
    pub material: Gd<Material>,
    /// These have been built ahead, in place of the families of `meshes`.
    pub staged_chunks: Option<Chunks>,
    pub free_queue: &'a FreeQueue,
}

impl<O: PartOwner> Part<'_, O, Mesher> {
    /// Draws new land. After a local change, the chunks elsewhere stay. The signals wait for [`Self::send_signals`].
    pub fn draw(&self, NewLand { land, change, meshes, material, staged_chunks, free_queue }: NewLand) {
        // Scripts are promised both signals for every chunk at a new generation, so those that stay get them too.
        self.queue_for_all_chunks(UNLOADED);
        self.with(|mesher| {
            mesher.forget_whole_mesh();
            mesher.shown = None;
            if change.is_none() || mesher.chunks.is_lent() {
                mesher.chunks.set(None);
            }
            mesher.set_material(material.clone());
        });
        let Some(mut terrain) = self.node() else { return };
        match meshes {
            Meshes::Whole(surfaces) => {
                let whole = WholeMesh::new(surfaces, land, Some(&material));
                self.with(|mesher| {
                    mesher.whole = OnceLock::from(whole.clone());
                    mesher.shown = Some(ShownMesh::new(whole.clone(), land));
                });
                remove_generated_child(&mut terrain, CHUNKS_CHILD);
                child_or_new::<MeshInstance3D>(&mut terrain, MESH_CHILD).set_mesh(&whole.mesh);
            }
            Meshes::Chunks(layout, families) => {
                match change.filter(|_| self.with(|mesher| mesher.has_chunks()) == Some(true)) {
                    Some(area) => _ = self.lend_chunks(|chunks| chunks.replace_now(land, area, families)),
                    None => {
                        remove_generated_child(&mut terrain, MESH_CHILD);
                        let mut chunks = match staged_chunks {
                            Some(mut chunks) => {
                                if let Some(mut old) =
                                    take_over_role(&terrain, CHUNKS_CHILD, &chunks.builder.holder.node)
                                {
                                    old.hide();
                                    free_queue.add(old.instance_id());
                                }
                                if *chunks.material() != material {
                                    chunks.set_material(material);
                                }
                                chunks
                            }
                            None => {
                                let holder = TileHolder::new(&mut terrain, CHUNKS_CHILD, land, land.centre());
                                Chunks::of_land(holder, layout, material)
                            }
                        };
                        chunks.add_computed(families);
                        let awaits_viewers = chunks.built_count == 0 && !in_editor();
                        self.with(|mesher| {
                            mesher.chunks.set(Some(chunks));
                            mesher.awaits_viewers = awaits_viewers;
                        });
                    }
                }
                self.with(Mesher::expect_streaming);
                self.queue_for_all_chunks(LOADED);
            }
        }
    }

    /// Makes an empty set of chunks for new land. They stay hidden until [`Self::draw`] gets them.
    pub fn stage(&self, land: &Arc<Landscape>, layout: TileLayout) -> Option<Chunks> {
        let material =
            self.with(|mesher| mesher.material.clone())?.unwrap_or_else(|| ShaderMaterial::new_gd().upcast());
        let holder = TileHolder::new(&mut self.node()?.upcast::<Node>(), STAGED_CHILD, land, land.centre());
        Some(Chunks::of_land(holder, layout, material))
    }

    /// Moves to land that differs only within an area. Chunks there stay until workers have made their successors.
    pub fn follow(&self, land: &Arc<Landscape>, area: &ChangedArea) {
        self.with(|mesher| mesher.shown.iter_mut().for_each(|shown| shown.follow(land, area)));
        let event = self.lend_chunks(|chunks| chunks.follow(land, area));
        self.announce(event.flatten());
    }

    /// Shows the caves that a worker has meshed after an edit.
    pub fn take_caves(&self) {
        let mesh = self.with(|mesher| {
            let shown = mesher.shown.as_mut()?;
            shown.take_caves(mesher.material.as_ref()).then(|| shown.whole.mesh.clone())
        });
        let Some((mesh, mut terrain)) = mesh.flatten().zip(self.node()) else { return };
        child_or_new::<MeshInstance3D>(&mut terrain, MESH_CHILD).set_mesh(&mesh);
    }

    fn lend_chunks<T>(&self, work: impl FnOnce(&mut Chunks) -> T) -> Option<T> {
        self.lend(|mesher| &mut mesher.chunks, work)
    }

    /// Shows the chunks that the viewers should see, and requests those that are missing.
    pub fn update(&self, view: &TerrainView, viewers: &[Viewer], seconds: f64) {
        self.lend_chunks(|chunks| {
            chunks.update(viewers, seconds);
            chunks.update_uniforms(view.to_world);
        });
    }

    /// Does one small piece of work. Returns whether there was any.
    pub fn step(&self) -> bool {
        let Some(event) = self.lend_chunks(Chunks::step).flatten() else { return false };
        self.announce([event]);
        true
    }

    /// Builds all that is missing, now.
    pub fn finish(&self, view: &TerrainView, viewers: &[Viewer]) {
        self.with(Mesher::take_awaits_viewers);
        let events = self.lend_chunks(|chunks| {
            let events = chunks.finish(viewers);
            chunks.update_uniforms(view.to_world);
            events
        });
        self.announce(events.into_iter().flatten());
    }

    pub fn recentre(&self, view: &TerrainView, centre: DVec2) {
        self.lend_chunks(|chunks| {
            chunks.recentre(centre);
            chunks.update_uniforms(view.to_world);
        });
    }

    pub fn announce_if_finished(&self) {
        let has_finished = self.with(|mesher| {
            let is_streaming = mesher.is_streaming();
            std::mem::replace(&mut mesher.was_streaming, is_streaming) && !is_streaming
        });
        if has_finished == Some(true) {
            emit(self.owner, "streaming_finished", &[]);
        }
    }

    fn announce(&self, events: impl IntoIterator<Item = TileEvent<Chunk>>) {
        for event in events {
            match event {
                TileEvent::Loaded(family) => self.queue(LOADED, |chunks| {
                    chunks
                        .and_then(|chunks| chunks.planner.get(family))
                        .map(signal_arguments)
                        .unwrap_or_default()
                }),
                TileEvent::Unloaded(nodes) => self.queue(UNLOADED, |_| signal_arguments(&nodes)),
                TileEvent::Replaced { tile, old } => {
                    self.queue(UNLOADED, |_| chunk_arguments(tile, &old));
                    self.queue(LOADED, |chunks| {
                        let node = chunks.and_then(|chunks| chunks.tile_node(tile));
                        node.map(|node| chunk_arguments(tile, &node.parts)).unwrap_or_default()
                    });
                }
                TileEvent::Progressed => {}
            }
        }
        self.send_signals();
    }

    fn queue_for_all_chunks(&self, signal: &'static str) {
        self.queue(signal, |chunks| {
            let mut families: Vec<_> = chunks.iter().flat_map(|chunks| chunks.planner.families()).collect();
            families
                .sort_by_key(|(family, _)| (std::cmp::Reverse(family.level), family.place.y, family.place.x));
            families.into_iter().flat_map(|(_, nodes)| signal_arguments(nodes)).collect()
        });
    }

    /// The arguments hold an image, so they are made only for a listener.
    fn queue(&self, signal: &'static str, arguments: impl FnOnce(Option<&Chunks>) -> Vec<[Variant; 3]>) {
        if self.node().is_some_and(|terrain| terrain.has_connections(signal)) {
            self.with(|mesher| {
                let all = arguments(mesher.chunks.get());
                mesher.pending_signals.extend(all.into_iter().map(|arguments| (signal, arguments)));
            });
        }
    }

    pub fn send_signals(&self) {
        while let Some((signal, arguments)) = self.with(|mesher| mesher.pending_signals.pop_front()).flatten()
        {
            emit(self.owner, signal, &arguments);
        }
    }
}
