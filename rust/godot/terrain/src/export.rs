//! Writes a terrain as files that need no Karst.

use godot::classes::{ArrayMesh, CollisionShape3D, Material, MeshInstance3D, PackedScene, StaticBody3D};
use godot::global::Error;
use godot::prelude::*;
use karst_scene::files::{save_resource, write_file};
use karst_scene::last_error::Failure;
use karst_terrain::Landscape;
use karst_terrain::elevation::{self, ExportFormat};

use crate::collision_shapes::{add_shape, parts};
use crate::whole_mesh::WholeMesh;

const NO_LAND: &str = "there is no land yet; call generate() first";

pub fn write_heightmap(land: Option<&Landscape>, path: &GString) -> Result<(), Failure> {
    let refuse = |code, cause: &str| Failure::new(code, format!("cannot export {path}: {cause}"));
    let format = ExportFormat::of_path(&path.to_string()).ok_or_else(|| {
        refuse(Error::ERR_FILE_UNRECOGNIZED, "its name must end in .exr, .png, .r16 or .raw")
    })?;
    let land = land.ok_or_else(|| refuse(Error::ERR_UNCONFIGURED, NO_LAND))?;
    let bytes = elevation::write(&land.field().heights(), format)
        .map_err(|cause| refuse(Error::FAILED, &cause.to_string()))?;
    write_file(path, &bytes)
}

/// The scene's root is a `StaticBody3D` that is named after the terrain.
pub fn write_scene(
    land: Option<(&Landscape, WholeMesh)>,
    material: impl FnOnce() -> Option<Gd<Material>>,
    terrain_name: &str,
    collision_layer: u32,
    path: &GString,
) -> Result<(), Failure> {
    let refuse = |code, cause: &str| Failure::new(code, format!("cannot bake {path}: {cause}"));
    if !["tscn", "scn"].contains(&&*path.get_extension().to_lower().to_string()) {
        return Err(refuse(Error::ERR_FILE_UNRECOGNIZED, "its name must end in .tscn or .scn"));
    }
    let (land, whole) = land.ok_or_else(|| refuse(Error::ERR_UNCONFIGURED, NO_LAND))?;
    let mut body = StaticBody3D::new_alloc();
    body.set_name(&format!("{terrain_name}Baked").replace('@', ""));
    body.set_collision_layer(collision_layer);
    for part in parts(land.field(), &whole.caves, usize::MAX) {
        add_shape(&mut body, part, glam::Vec3::ZERO);
    }
    // The terrain's own material holds textures that cannot be saved.
    let baked = WholeMesh { mesh: whole.mesh.duplicate_resource(), ..whole };
    baked.apply_material(material().as_ref());
    let outcome = save_with_resources(&mut body, &baked.mesh, path);
    body.free();
    outcome
}

fn save_with_resources(
    body: &mut Gd<StaticBody3D>,
    mesh: &Gd<ArrayMesh>,
    path: &GString,
) -> Result<(), Failure> {
    let beside = |suffix: &str| GString::from(&format!("{}_{suffix}.res", path.get_basename()));
    let mut view = MeshInstance3D::new_alloc();
    view.set_name("Mesh");
    view.set_mesh(mesh);
    body.add_child(&view);
    save(mesh, &beside("mesh"))?;
    for (index, mut child) in body.get_children().iter_shared().enumerate() {
        child.set_owner(&*body);
        if let Some(shape) =
            child.clone().try_cast::<CollisionShape3D>().ok().and_then(|holder| holder.get_shape())
        {
            let number = if index == 0 { String::new() } else { (index + 1).to_string() };
            child.set_name(&format!("Shape{number}"));
            save(&shape, &beside(&format!("shape{number}")))?;
        }
    }
    let mut scene = PackedScene::new_gd();
    scene.pack(&*body);
    save(&scene, path)
}

fn save(resource: &Gd<impl Inherits<Resource>>, path: &GString) -> Result<(), Failure> {
    save_resource(resource, path).map(|()| resource.clone().upcast::<Resource>().take_over_path(path))
}
