//! A terrain's chunks as scripts see them.

use glam::I64Vec2;
use godot::classes::{ArrayMesh, Image};
use godot::prelude::*;
use karst_terrain::chunks::{MAX_LEVELS, Tile};

use super::ProceduralTerrain;
use crate::convert::ToEngine;
use crate::objects::{emit, global_transform};
use crate::streaming::{Change, Member, Members};
use crate::terrain::chunks::Chunk;

/// (column, level, row)
fn key_of(tile: Tile) -> Vector3i {
    Vector3i::new(tile.place.x as i32, tile.level as i32, tile.place.y as i32)
}

fn tile_of(chunk: Vector3i) -> Option<Tile> {
    let level = u32::try_from(chunk.y).ok().filter(|&level| (level as usize) < MAX_LEVELS)?;
    Some(Tile { level, place: I64Vec2::new(chunk.x.into(), chunk.z.into()) })
}

#[godot_api(secondary)]
impl ProceduralTerrain {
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
        let position = self
            .chunks
            .as_ref()
            .zip(tile_of(chunk))
            .map(|(chunks, tile)| chunks.works.site.position_of(&chunks.plan.layout, tile));
        global_transform(&self.base()).engine().translated_local(position.unwrap_or_default())
    }
}

impl ProceduralTerrain {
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
