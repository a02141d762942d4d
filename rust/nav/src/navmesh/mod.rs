//! A navigation mesh whose square tiles can be replaced one by one.
//!
//! Godot joins two polygons of a region only where they share an edge exactly. The mesh is therefore cut along the
//! tiles' borders, and each edge on a border is split wherever the other side has a vertex.

mod baked_area;
mod borders;
mod cutting;
mod triangles;

use std::collections::{BTreeMap, BTreeSet};

use glam::{DVec3, IVec2, Vec2, Vec3};

pub use self::baked_area::{baked_area, tile_border, triangles_near};
use self::borders::Borders;

/// The side of a tile, in the mesh's cells.
pub const TILE_CELLS: i32 = 64;

/// The corners of a convex polygon. X and Z are in cells, and are whole numbers on a tile's border.
type Polygon = Vec<DVec3>;

/// Names a tile by its X and Z.
pub type TileKey = [i32; 2];

#[derive(Default)]
struct Tile {
    /// These are as they were baked, so that joining them again leaves no trace of earlier neighbours.
    polygons: Vec<Polygon>,
    /// The corners of its joined triangles, in metres.
    corners: Vec<Vec3>,
}

pub struct TiledNavmesh {
    /// Converts cells to metres.
    scale: DVec3,
    floor_gap: f64,
    tiles: BTreeMap<TileKey, Tile>,
}

/// Lists the tiles that reach into a rectangle, which is in metres.
pub fn tiles_between(cell_size: f32, low: Vec2, high: Vec2) -> impl Iterator<Item = TileKey> {
    let [first, last] =
        [low, high].map(|corner| (corner / (cell_size * TILE_CELLS as f32)).floor().as_ivec2());
    (first.y..=last.y).flat_map(move |z| (first.x..=last.x).map(move |x| [x, z]))
}

fn with_neighbors(keys: &BTreeSet<TileKey>) -> BTreeSet<TileKey> {
    let around = |&key: &TileKey| (0..9).map(move |at| IVec2::from(key) + IVec2::new(at % 3, at / 3) - 1);
    keys.iter().flat_map(around).map(TileKey::from).collect()
}

impl TiledNavmesh {
    /// Cuts up a mesh that was baked whole. Floors above each other are more than `floor_gap` metres apart.
    pub fn new(cell_size: f32, floor_gap: f32, polygons: impl IntoIterator<Item = Vec<Vec3>>) -> Self {
        let scale = DVec3::new(cell_size.into(), 1.0, cell_size.into());
        let mut mesh = Self { scale, floor_gap: floor_gap.into(), tiles: BTreeMap::new() };
        for polygon in polygons {
            for (key, piece) in mesh.pieces_of(&polygon) {
                mesh.tiles.entry(key).or_default().polygons.push(piece);
            }
        }
        mesh.join(&mesh.tiles.keys().copied().collect());
        mesh
    }

    /// Gives tiles new polygons. What reaches beyond its tile is cut off.
    pub fn replace(&mut self, tiles: impl IntoIterator<Item = (TileKey, Vec<Vec<Vec3>>)>) {
        let mut replaced = BTreeSet::new();
        for (key, polygons) in tiles {
            let pieces = polygons.iter().flat_map(|polygon| self.pieces_of(polygon));
            let polygons = pieces.filter(|(own, _)| *own == key).map(|(_, piece)| piece).collect();
            self.tiles.insert(key, Tile { polygons, corners: Vec::new() });
            replaced.insert(key);
        }
        self.join(&with_neighbors(&replaced));
    }

    /// Returns three corners for each triangle.
    pub fn corners(&self) -> impl Iterator<Item = Vec3> {
        self.tiles.values().flat_map(|tile| &tile.corners).copied()
    }

    fn pieces_of(&self, polygon: &[Vec3]) -> Vec<(TileKey, Polygon)> {
        cutting::cut(polygon.iter().map(|corner| corner.as_dvec3() / self.scale).collect())
    }

    fn join(&mut self, keys: &BTreeSet<TileKey>) {
        let around = with_neighbors(keys);
        let known = around.iter().filter_map(|key| Some((*key, &self.tiles.get(key)?.polygons[..])));
        let borders = Borders::new(known, self.floor_gap);
        for &key in keys {
            let Some(tile) = self.tiles.get_mut(&key) else { continue };
            let joined = tile.polygons.iter().map(|polygon| borders.joined(key, polygon));
            let triangles =
                triangles::weld(joined.flat_map(triangles::triangulate).collect(), self.floor_gap);
            let corners = triangles.into_iter().flatten();
            tile.corners = corners.map(|corner| (corner * self.scale).as_vec3()).collect();
        }
    }
}
