//! Turns generated buffers into an `ArrayMesh` and an `Image`.

use glam::{USizeVec2, Vec3};
use godot::classes::image::Format;
use godot::classes::mesh::{ArrayCustomFormat, ArrayFormat, PrimitiveType};
use godot::classes::{ArrayMesh, Image, Material};
use godot::obj::EngineBitfield;
use godot::prelude::*;
use karst_terrain::chunks::MeshBuffer;
use karst_terrain::{ByteBuffer, Heightfield, Raster, Surface};

use karst_scene::convert::ToEngine;

/// This flag says that the buffers have the layout of Godot 4.2 and later, which later engines convert.
const FORMAT_VERSION_2: u64 = 1 << 35;

/// Lets any thread generate straight into the engine's memory. Copying the mesh of 1025² vertices there would take the
/// main thread over 20 ms.
pub struct EngineBytes(pub PackedByteArray);

// SAFETY: the array is plain memory that is copied on write, with an atomic count of references. The engine's allocator
// works on any thread.
unsafe impl Send for EngineBytes {}

impl EngineBytes {
    pub fn as_slice(&self) -> &[u8] {
        self.0.as_slice()
    }
}

impl ByteBuffer for EngineBytes {
    fn with_len(len: usize) -> Self {
        let mut bytes = PackedByteArray::new();
        bytes.resize(len);
        Self(bytes)
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        self.0.as_mut_slice()
    }
}

/// The surfaces are set the way a saved mesh is loaded, which spares `add_surface_from_arrays` packing every vertex.
pub fn array_mesh(surfaces: impl IntoIterator<Item = VarDictionary>) -> Gd<ArrayMesh> {
    let mut mesh = ArrayMesh::new_gd();
    mesh.set(
        "_surfaces",
        &surfaces.into_iter().map(|surface| surface.to_variant()).collect::<VarArray>().to_variant(),
    );
    mesh
}

pub fn bytes_of(words: MeshBuffer) -> PackedByteArray {
    bytemuck::cast_slice(&words).into()
}

pub fn plain_surface(surface: Surface<PackedByteArray>, bounds: (Vec3, Vec3)) -> VarDictionary {
    surface_data(surface, bounds, 0)
}

/// The surface has a chunk's attributes: four floats in CUSTOM0, and four bytes in CUSTOM1.
pub fn chunk_surface(
    surface: Surface<PackedByteArray>,
    bounds: (Vec3, Vec3),
    material: Option<&Gd<Material>>,
) -> VarDictionary {
    let floats = (ArrayCustomFormat::RGBA_FLOAT.ord() as u64) << ArrayFormat::CUSTOM0_SHIFT.ord();
    let custom = (ArrayFormat::CUSTOM0 | ArrayFormat::CUSTOM1).ord() | floats;
    let mut data = surface_data(surface, bounds, custom);
    if let Some(material) = material {
        data.set("material", material);
    }
    data
}

fn surface_data(
    surface: Surface<PackedByteArray>,
    (low, high): (Vec3, Vec3),
    more_format: u64,
) -> VarDictionary {
    let format = ArrayFormat::VERTEX
        | ArrayFormat::NORMAL
        | ArrayFormat::TANGENT
        | ArrayFormat::TEX_UV
        | ArrayFormat::INDEX;
    let mut data = VarDictionary::new();
    for (key, value) in [
        ("format", ((format.ord() | more_format | FORMAT_VERSION_2) as i64).to_variant()),
        ("primitive", PrimitiveType::TRIANGLES.to_variant()),
        ("vertex_data", surface.vertices.to_variant()),
        ("vertex_count", (surface.vertex_count as i64).to_variant()),
        ("attribute_data", surface.uvs.to_variant()),
        ("index_data", surface.indices.to_variant()),
        ("index_count", (surface.index_count as i64).to_variant()),
        ("aabb", Aabb::new(low.engine(), (high - low).max(Vec3::splat(1e-5)).engine()).to_variant()),
    ] {
        data.set(key, &value);
    }
    data
}

pub fn image(size: USizeVec2, heights: &PackedByteArray) -> Option<Gd<Image>> {
    Image::create_from_data(size.x as i32, size.y as i32, false, Format::RF, heights)
}

pub fn heightmap(field: &Heightfield) -> Option<Gd<Image>> {
    let mut bytes = EngineBytes::with_len(field.size().element_product() * 4);
    for (target, row) in bytes.bytes_mut().chunks_exact_mut(field.size().x * 4).zip(field.rows()) {
        target.copy_from_slice(bytemuck::cast_slice(row));
    }
    image(field.size(), &bytes.0)
}

pub fn raster_image(raster: &Raster) -> Option<Gd<Image>> {
    image(raster.size(), &PackedByteArray::from(bytemuck::cast_slice(&raster.values)))
}
