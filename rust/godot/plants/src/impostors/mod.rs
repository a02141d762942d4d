//! The pictures, the materials and the MultiMeshes of a scatter's impostors.

mod surfaces;

use std::cell::{Cell, RefCell};
use std::sync::{Arc, OnceLock};

use glam::Vec3Swizzles;
use godot::classes::geometry_instance_3d::ShadowCastingSetting;
use godot::classes::multi_mesh::TransformFormat;
use godot::classes::{
    DisplayServer, Image, MultiMesh, MultiMeshInstance3D, QuadMesh, ShaderMaterial, Texture2DArray,
};
use godot::prelude::*;
use karst_base::{Job, Progress, for_each_parallel};
use karst_godot_terrain::TerrainView;
use karst_scene::convert::ToEngine;
use karst_terrain::ScatterSettings;
use karst_terrain::impostors::{
    FLOATS_PER_IMPOSTOR, ImpostorAtlas, ImpostorBatch, ModelBounds, ModelSurface,
};

pub use self::surfaces::uniforms_of;
use self::surfaces::{Paint, Shading};
use crate::materials::{image_of, plant_material};
use crate::scatter::ModelMesh;

/// The changeover begins at this share of `impostor_distance`.
const CHANGEOVER_START: f32 = 0.8;

struct Model {
    surfaces: Vec<ModelSurface>,
    bounds: ModelBounds,
    shading: Shading,
    /// A worker and the main thread can both ask for this, and only one of them draws it.
    atlas: OnceLock<Option<ImpostorAtlas>>,
}

impl Model {
    fn read(meshes: &[ModelMesh]) -> Self {
        let mut surfaces = Vec::new();
        let mut shading = Shading::default();
        for part in meshes.iter().filter(|part| part.shadows != ShadowCastingSetting::SHADOWS_ONLY) {
            for index in 0..part.mesh.get_surface_count() {
                let paint = Paint::of(part.material(index));
                // A tree is mostly its foliage, which lets the most light through.
                if surfaces.is_empty() || paint.shading.backlight > shading.backlight {
                    shading = paint.shading;
                }
                surfaces.extend(paint.surface(&part.mesh, index, part.transform));
            }
        }
        Self { bounds: ModelBounds::of(&surfaces), surfaces, shading, atlas: OnceLock::new() }
    }

    fn atlas(&self, progress: &Progress) -> Option<&ImpostorAtlas> {
        self.atlas.get_or_init(|| ImpostorAtlas::bake(&self.surfaces, &self.bounds, progress).ok()).as_ref()
    }
}

struct Bake {
    models: Arc<Vec<Model>>,
    job: Job<()>,
    albedos: Array<Gd<Image>>,
    normals: Array<Gd<Image>>,
}

pub struct Impostors {
    /// The tiles that also have meshes use the first, which leaves the nearest things to those.
    materials: [Gd<ShaderMaterial>; 2],
    /// This has no size until the pictures are there.
    quad: Gd<QuadMesh>,
    pub reaches: Vec<f32>,
    bake: RefCell<Option<Bake>>,
    horizons: RefCell<Option<(Vec<Vector3>, Vector3)>>,
}

/// The distances between which meshes give way to impostors, on a terrain of some scale.
pub fn changeover(settings: &ScatterSettings, scale: f32) -> Vector2 {
    Vector2::new(CHANGEOVER_START, 1.0) * settings.impostor_distance * scale
}

impl Impostors {
    /// Begins to draw the pictures on a worker.
    pub fn new(kinds: &[&[ModelMesh]]) -> Self {
        thread_local!(static SHADER: Cell<Option<InstanceId>> = const { Cell::new(None) });
        let code = include_str!("../../../../../addons/karst/shaders/impostor.gdshader");
        let models: Arc<Vec<_>> = Arc::new(kinds.iter().map(|meshes| Model::read(meshes)).collect());
        let mut quad = QuadMesh::new_gd();
        quad.set_size(Vector2::ZERO);
        let impostors = Self {
            materials: [(); 2].map(|()| plant_material(&SHADER, code)),
            quad,
            reaches: models.iter().map(|model| model.bounds.reach()).collect(),
            bake: RefCell::default(),
            horizons: RefCell::default(),
        };
        let each = |read: fn(&Model) -> [f32; 4]| {
            models.iter().map(|model| Vector4::from_array(read(model))).collect::<PackedVector4Array>()
        };
        impostors.set("middles", each(|model| model.bounds.middle.extend(model.bounds.radius).to_array()));
        impostors.set(
            "looks",
            each(|Model { bounds, shading, .. }| {
                [bounds.half_height, shading.backlight, shading.color_variation, shading.specular]
            }),
        );
        let tonings = models.iter().map(|model| f32::from(model.shading.is_built_in));
        impostors.set("tonings", tonings.collect::<PackedFloat32Array>());
        if DisplayServer::singleton().get_name() != "headless" {
            let shared = Arc::clone(&models);
            let job = Job::start(move |progress| shared.iter().for_each(|model| _ = model.atlas(progress)));
            impostors.bake.replace(Some(Bake { models, job, albedos: Array::new(), normals: Array::new() }));
        }
        impostors
    }

    fn set(&self, name: &str, value: impl ToGodot) {
        let value = value.to_variant();
        self.materials.iter().for_each(|material| material.clone().set_shader_parameter(name, &value));
    }

    pub fn set_distances(&self, settings: &ScatterSettings, scale: f32) {
        self.set("thinning_distance", settings.thinning_distance() * scale);
        self.set("view_distance", settings.view_distance * scale);
        self.materials[0]
            .clone()
            .set_shader_parameter("karst_changeover", &changeover(settings, scale).to_variant());
    }

    /// Has them sink as endless land does. `horizons` has each viewer's cell, and how many cells far the land is drawn.
    pub fn follow_horizons(&self, view: &TerrainView, horizons: &[(glam::DVec2, f64)]) {
        let scale = view.to_world.x_axis.length() * f64::from(view.land.cell_size());
        let global = |&(cell, reach): &(glam::DVec2, f64)| {
            view.to_world_from(cell).translation.xz().extend(reach * scale).engine()
        };
        let (low, high) = view.land.height_range();
        let now = (
            horizons.iter().map(global).collect::<Vec<_>>(),
            (view.to_world.y_axis * f64::from(low - high)).engine(),
        );
        if self.horizons.borrow().as_ref() != Some(&now) {
            self.set("horizon_count", now.0.len() as i64);
            self.set("horizons", PackedVector3Array::from(now.0.as_slice()));
            self.set("sunken", now.1);
            self.horizons.replace(Some(now));
        }
    }

    pub fn is_baking(&self) -> bool {
        self.bake.borrow().is_some()
    }

    /// Takes one kind's pictures if the worker has drawn them, and shows all after the last.
    pub fn poll(&self) {
        let mut slot = self.bake.borrow_mut();
        let Some(bake) = slot.as_mut() else { return };
        if let Some(model) = bake.models.get(bake.albedos.len()) {
            if let Some(Some(atlas)) = model.atlas.get() {
                bake.albedos.extend(image_of(&atlas.albedo));
                bake.normals.extend(image_of(&atlas.normals));
            } else if matches!(bake.job.poll(), Some(Err(_))) && model.atlas.get().is_none() {
                // The worker's panic has been reported.
                *slot = None;
            }
            return;
        }
        for (name, images) in [("albedos", &bake.albedos), ("normals", &bake.normals)] {
            let mut texture = Texture2DArray::new_gd();
            texture.create_from_images(images);
            self.set(name, texture);
        }
        self.quad.clone().set_size(Vector2::splat(2.0));
        *slot = None;
    }

    /// Draws the pictures that are still missing, now.
    pub fn finish(&self) {
        let Some(models) = self.bake.borrow().as_ref().map(|bake| Arc::clone(&bake.models)) else { return };
        let progress = Progress::default();
        // The worker goes from the first to the last.
        let drawn = for_each_parallel(0, models.iter().rev(), |model| {
            model.atlas(&progress).map(drop).ok_or(karst_base::Cancelled)
        });
        if drawn.is_ok() {
            (0..=models.len()).for_each(|_| self.poll());
        }
    }

    pub fn node_for(&self, batch: ImpostorBatch, has_meshes: bool) -> Gd<MultiMeshInstance3D> {
        let ImpostorBatch { buffer, bounds: [low, high] } = batch;
        let mut multimesh = MultiMesh::new_gd();
        multimesh.set_transform_format(TransformFormat::TRANSFORM_3D);
        multimesh.set_use_custom_data(true);
        multimesh.set_custom_aabb(Aabb::new(low.engine(), (high - low).engine()));
        multimesh.set_mesh(&self.quad);
        multimesh.set_instance_count((buffer.len() / FLOATS_PER_IMPOSTOR) as i32);
        multimesh.set_buffer(&PackedFloat32Array::from(buffer.as_slice()));
        let mut node = MultiMeshInstance3D::new_alloc();
        node.set_multimesh(&multimesh);
        node.set_material_override(&self.materials[usize::from(!has_meshes)]);
        node
    }
}
