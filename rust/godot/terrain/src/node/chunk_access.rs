//! A terrain's chunks as scripts see them.

use std::time::{Duration, Instant};

use glam::I64Vec2;
use godot::classes::{ArrayMesh, Image};
use godot::prelude::*;
use karst_terrain::chunks::{MAX_LEVELS, Tile};

use super::ProceduralTerrain;
use crate::chunks::Chunk;
use crate::streaming::{Change, Member, Members};
use karst_scene::convert::ToEngine;
use karst_scene::objects::{emit, global_transform};
use karst_scene::threads::{self, threads};

/// A script on the main thread could be waiting for the worker in turn.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// (column, level, row)
fn key_of(tile: Tile) -> Vector3i {
    Vector3i::new(tile.place.x as i32, tile.level as i32, tile.place.y as i32)
}

fn tile_of(chunk: Vector3i) -> Option<Tile> {
    let level = u32::try_from(chunk.y).ok().filter(|&level| (level as usize) < MAX_LEVELS)?;
    Some(Tile { level, place: I64Vec2::new(chunk.x.into(), chunk.z.into()) })
}

#[threads(any)]
#[godot_api(secondary)]
impl ProceduralTerrain {
    /// Each loaded chunk as (column, level, row). Those that finer ones stand in for are loaded too, and hidden.
    #[func(gd_self)]
    fn get_chunks(this: Gd<Self>) -> Array<Vector3i> {
        let mut keys: Vec<_> = Self::read_chunks(&this, |node| {
            node.chunks.iter().flat_map(|chunks| chunks.members()).map(|member| key_of(member.tile)).collect()
        });
        keys.sort_by_key(|key| (key.y, key.z, key.x));
        keys.into_iter().collect()
    }

    /// Whether a chunk is loaded and drawn.
    #[threads(group)]
    #[func]
    fn is_chunk_visible(&self, chunk: Vector3i) -> bool {
        self.member(chunk).and_then(|member| member.node()).is_some_and(|node| node.is_visible())
    }

    /// A loaded chunk's mesh, or null. Its first vertices are those of its heightmap, row by row.
    #[func(gd_self)]
    fn get_chunk_mesh(this: Gd<Self>, chunk: Vector3i) -> Option<Gd<ArrayMesh>> {
        Self::read_chunks(&this, |node| Some(node.member(chunk)?.kept.first()?.mesh.clone()))
    }

    /// A loaded chunk's heights as `FORMAT_RF`, a pixel per vertex, or null.
    #[func(gd_self)]
    fn get_chunk_heightmap(this: Gd<Self>, chunk: Vector3i) -> Option<Gd<Image>> {
        Self::read_chunks(&this, |node| node.member(chunk)?.kept.first()?.heightmap())
    }

    /// The global transform of a chunk's mesh, whose origin is in its middle. It need not be loaded.
    #[func(gd_self)]
    fn get_chunk_transform(this: Gd<Self>, chunk: Vector3i) -> Transform3D {
        let position = Self::read_chunks(&this, |node| {
            let chunks = node.chunks.as_ref()?;
            Some(chunks.works.site.position_of(&chunks.plan.layout, tile_of(chunk)?))
        });
        global_transform(&this).engine().translated_local(position.unwrap_or_default())
    }
}

impl ProceduralTerrain {
    /// The main thread takes the chunks out of the node while it works on them, so another thread waits for their return.
    fn read_chunks<T>(this: &Gd<Self>, read: impl FnOnce(&Self) -> T) -> T {
        let start = Instant::now();
        loop {
            let node = this.bind();
            let is_chunked = node.land.as_ref().is_some_and(|land| land.described.chunks.is_some());
            if node.chunks.is_some() || !is_chunked || threads::is_main() || start.elapsed() > LONGEST_WAIT {
                return read(&node);
            }
            drop(node);
            std::thread::sleep(Duration::from_micros(100));
        }
    }

    /// Signals keep their order, even if a handler causes more of them.
    pub(super) fn announce(this: &Gd<Self>, changes: impl IntoIterator<Item = Change<Chunk>>) {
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
        for change in changes {
            let (signal, all) = match change {
                Change::Came(family) if is_heard("chunk_loaded") => (
                    "chunk_loaded",
                    this.bind().chunks.as_ref().and_then(|chunks| chunks.plan.get(family)).map(arguments),
                ),
                Change::Went(members) if is_heard("chunk_unloaded") => {
                    ("chunk_unloaded", Some(arguments(&members)))
                }
                _ => continue,
            };
            this.clone()
                .bind_mut()
                .unsent
                .extend(all.into_iter().flatten().map(|arguments| (signal, arguments)));
        }
        let next = || this.is_instance_valid().then(|| this.clone().bind_mut().unsent.pop_front())?;
        while let Some((signal, arguments)) = next() {
            emit(this, signal, &arguments);
        }
    }

    fn member(&self, chunk: Vector3i) -> Option<&Member<Chunk>> {
        let tile = tile_of(chunk)?;
        let family =
            self.chunks.as_ref()?.plan.get(Tile { level: tile.level + 1, place: tile.place >> 1 })?;
        family.iter().flatten().find(|member| member.tile == tile)
    }
}
