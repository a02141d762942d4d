//! The meshes of the water's surface.

use std::sync::Arc;

use godot::classes::geometry_instance_3d::{GiMode, ShadowCastingSetting};
use godot::classes::mesh::{ArrayCustomFormat, ArrayFormat, ArrayType, PrimitiveType};
use godot::classes::{ArrayMesh, Material, MeshInstance3D};
use godot::prelude::*;
use karst_base::Progress;
use karst_scene::convert::ToEngine;
use karst_terrain::Landscape;
use karst_terrain::chunks::{Tile, TileLayout};
use karst_terrain::water::{WaterMesh, WaterVertex};

use crate::streaming::{PartTarget, TileFactory, TileHolder, VisibleTiles};

pub type WaterTiles = VisibleTiles<WaterFactory>;

pub struct WaterFactory {
    pub material: Gd<Material>,
}

pub fn new_tiles(holder: TileHolder, layout: TileLayout, material: Gd<Material>) -> WaterTiles {
    let source = move |land: &Landscape, family: Tile, progress: &Progress| {
        let mut parts = Vec::new();
        for (index, tile) in
            family.children().into_iter().enumerate().filter(|(_, tile)| layout.has_land(*tile))
        {
            parts.extend(WaterMesh::of_tile(land, &layout, tile, progress)?.map(|mesh| (index, mesh)));
        }
        Ok(parts)
    };
    WaterTiles::new(
        WaterFactory { material },
        holder,
        layout,
        |_, _, family| family.level - 1,
        Arc::new(source),
    )
}

impl WaterFactory {
    pub fn instance(&self) -> Gd<MeshInstance3D> {
        let mut node = MeshInstance3D::new_alloc();
        node.set_gi_mode(GiMode::DISABLED);
        node.set_cast_shadows_setting(ShadowCastingSetting::OFF);
        node.set_material_override(&self.material);
        node
    }
}

impl TileFactory for WaterFactory {
    type Part = WaterMesh;
    type Added = ();

    fn new_node(&self) -> Gd<Node3D> {
        self.instance().upcast()
    }

    fn add(&self, target: PartTarget, mesh: WaterMesh) {
        target.node.cast::<MeshInstance3D>().set_mesh(&engine_mesh(&mesh));
    }

    fn replace(&self, target: PartTarget, _: &[()], parts: Vec<WaterMesh>) -> Vec<()> {
        target.node.clone().cast::<MeshInstance3D>().set_mesh(Gd::null_arg());
        parts.into_iter().map(|part| self.add(target.clone(), part)).collect()
    }
}

/// UV is the place in the ripples' pattern, UV2 the flow, and CUSTOM0.x the depth.
pub fn engine_mesh(WaterMesh { vertices, indices }: &WaterMesh) -> Gd<ArrayMesh> {
    let triples = |of: fn(&WaterVertex) -> glam::Vec3| {
        vertices.iter().map(|vertex| of(vertex).engine()).collect::<PackedVector3Array>().to_variant()
    };
    let pairs = |of: fn(&WaterVertex) -> glam::Vec2| {
        vertices
            .iter()
            .map(|vertex| Vector2::from_array(of(vertex).into()))
            .collect::<PackedVector2Array>()
            .to_variant()
    };
    let mut arrays = VarArray::new();
    arrays.resize(ArrayType::MAX.ord() as usize, &Variant::nil());
    for (slot, values) in [
        (ArrayType::VERTEX, triples(|vertex| vertex.position)),
        (ArrayType::NORMAL, triples(|vertex| vertex.normal)),
        (ArrayType::TEX_UV, pairs(|vertex| vertex.pattern)),
        (ArrayType::TEX_UV2, pairs(|vertex| vertex.flow)),
        (
            ArrayType::CUSTOM0,
            vertices.iter().map(|vertex| vertex.depth).collect::<PackedFloat32Array>().to_variant(),
        ),
        (ArrayType::INDEX, PackedInt32Array::from(&indices[..]).to_variant()),
    ] {
        arrays.set(slot.ord() as usize, &values);
    }
    let format =
        ArrayFormat::from_ord((ArrayCustomFormat::R_FLOAT.ord() as u64) << ArrayFormat::CUSTOM0_SHIFT.ord());
    let mut mesh = ArrayMesh::new_gd();
    mesh.add_surface_from_arrays_ex(PrimitiveType::TRIANGLES, &arrays).flags(format).done();
    mesh
}
