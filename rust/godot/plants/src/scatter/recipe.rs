//! Turns a scatter's places into MultiMeshes, scenes and physics shapes.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

use glam::{Affine3A, Vec3};
use godot::classes::geometry_instance_3d::ShadowCastingSetting;
use godot::classes::multi_mesh::TransformFormat;
use godot::classes::{Mesh, MultiMesh, MultiMeshInstance3D, PackedScene, Shape3D};
use godot::prelude::*;
use karst_base::{Progress, SettingError, check_range};
use karst_terrain::chunks::{Tile, TileLayout};
use karst_terrain::impostors::{FLOATS_PER_IMPOSTOR, ImpostorBatch, MAX_IMPOSTOR_KINDS};
use karst_terrain::{CellRect, Landscape, MeshBatch, ScatterInstance, ScatterSettings};

use super::model::{self, ModelMesh};
use crate::impostors::{Impostors, changeover};
use karst_godot_terrain::streaming::{
    ColliderTiles, PartTarget, ShapeSource, TileFactory, TileHolder, VisibleTiles,
};
use karst_scene::convert::ToEngine;

/// At most this many are in view at once.
const MAX_INSTANCES: u64 = 4_000_000;
const MAX_SCENES: u64 = 40_000;
const SHAPES_IN_STEP: usize = 24;

#[derive(Clone, PartialEq)]
enum Kind {
    /// A model has at least one mesh.
    Model(Vec<ModelMesh>),
    Scene(Gd<PackedScene>),
}

#[derive(Clone, PartialEq)]
pub struct Kinds(Vec<Kind>);

impl Kinds {
    pub fn of(
        meshes: &Array<Option<Gd<Mesh>>>,
        scenes: &Array<Option<Gd<PackedScene>>>,
        scatter: &Gd<Node>,
    ) -> Result<Self, SettingError> {
        let mut kinds: Vec<_> =
            meshes.iter_shared().flatten().map(|mesh| Kind::Model(vec![ModelMesh::plain(mesh)])).collect();
        for (index, scene) in
            scenes.iter_shared().enumerate().filter_map(|(index, scene)| Some((index, scene?)))
        {
            let state = scene.get_state().filter(|state| state.get_node_count() > 0);
            // An inherited scene does not name its root's class.
            let class = state.map(|state| state.get_node_type(0));
            if !class.is_some_and(|class| {
                class.is_empty() || godot::classes::ClassDb::singleton().is_parent_class(&class, "Node3D")
            }) {
                return Err(SettingError(format!("the root of scenes[{index}] must be a Node3D")));
            }
            kinds.push(Kind::Scene(scene));
        }
        let models = model::samples(scatter)
            .into_iter()
            .filter(Gd::is_instance_valid)
            .map(|sample| model::meshes_of(&sample));
        kinds.extend(models.filter(|meshes| !meshes.is_empty()).map(Kind::Model));
        Ok(Self(kinds))
    }

    pub fn index_of(&self, id: u64) -> usize {
        ScatterInstance::kind_of(id, self.0.len())
    }

    /// Lists the meshes of each kind that is a model.
    pub fn models(&self) -> Vec<&[ModelMesh]> {
        self.0
            .iter()
            .filter_map(|kind| if let Kind::Model(meshes) = kind { Some(&meshes[..]) } else { None })
            .collect()
    }

    pub fn or_else(&mut self, mesh: impl FnOnce() -> Gd<Mesh>) {
        if self.0.is_empty() {
            self.0.push(Kind::Model(vec![ModelMesh::plain(mesh())]));
        }
    }
}

/// What a scatter's properties and children say.
#[derive(Clone, PartialEq)]
pub struct ScatterRecipe {
    pub settings: ScatterSettings,
    /// There is at least one kind.
    pub kinds: Kinds,
    pub casts_shadows: bool,
    /// The terrain's scale, by which the distances of impostors grow. Without those it is 1.
    pub scale: f32,
    /// The shape, with its offset and its physics layers.
    pub collision: Option<(Gd<Shape3D>, Vec3, u32)>,
}

/// Makes the nodes of a scatter's tiles.
pub struct InstanceFactory {
    recipe: ScatterRecipe,
    pub impostors: Option<Rc<Impostors>>,
}

pub type InstanceTiles = VisibleTiles<InstanceFactory>;
pub type ScatterColliders = ColliderTiles<RepeatedShape>;

pub enum Part {
    Meshes {
        kind: usize,
        /// This selects one of the model's meshes.
        index: usize,
        batch: MeshBatch,
    },
    Impostors(ImpostorBatch),
    Scene {
        kind: usize,
        instance: ScatterInstance,
    },
}

#[derive(Clone, Default)]
pub struct Batch {
    pub count: usize,
    /// The node that shows it: a scene's root, or a `MultiMeshInstance3D`.
    pub node: Option<InstanceId>,
    pub scene: Option<PlacedScene>,
}

#[derive(Clone)]
pub struct PlacedScene {
    pub instance: ScatterInstance,
    /// `scene_placed` has been emitted for it.
    pub is_announced: Cell<bool>,
}

/// For each kind that is a model, `sizes` has the transform and the radius of each mesh.
fn parts_of(places: &[ScatterInstance], sizes: &[Option<Vec<(Affine3A, f32)>>]) -> Vec<Part> {
    let mut parts = Vec::new();
    for (kind, size) in sizes.iter().enumerate() {
        let own = places.iter().filter(|place| ScatterInstance::kind_of(place.id, sizes.len()) == kind);
        let Some(meshes) = size else {
            parts.extend(own.map(|&instance| Part::Scene { kind, instance }));
            continue;
        };
        for (index, (in_model, radius)) in meshes.iter().enumerate() {
            let batch = MeshBatch::new(own.clone(), *in_model, *radius);
            parts.extend((batch.count() > 0).then_some(Part::Meshes { kind, index, batch }));
        }
    }
    parts
}

impl ScatterRecipe {
    pub fn layout(&self, land: &Landscape) -> Result<TileLayout, SettingError> {
        if self.settings.has_impostors() {
            if self.has_scenes() {
                return Err(SettingError(
                    "scenes have no impostors; add their models as children, or set impostor_distance to 0"
                        .into(),
                ));
            }
            check_range("the number of kinds with impostors", self.kinds.0.len(), 0..=MAX_IMPOSTOR_KINDS)?;
            return self.settings.impostor_layout(land, MAX_INSTANCES);
        }
        // A scene must not be made anew when its tile merges with others.
        self.settings.layout(
            land,
            if self.has_scenes() { MAX_SCENES } else { MAX_INSTANCES },
            !self.has_scenes(),
        )
    }

    pub fn has_scenes(&self) -> bool {
        self.kinds.0.iter().any(|kind| matches!(kind, Kind::Scene(_)))
    }

    fn with_surface_overrides_applied(&self) -> Self {
        let mut recipe = self.clone();
        for kind in &mut recipe.kinds.0 {
            if let Kind::Model(meshes) = kind {
                for mesh in meshes {
                    if self.settings.has_impostors() {
                        mesh.set_changeover(changeover(&self.settings, self.scale));
                    }
                    mesh.apply_surface_overrides();
                }
            }
        }
        recipe
    }

    pub fn instance_tiles(
        &self,
        holder: TileHolder,
        layout: TileLayout,
        impostors: Option<Rc<Impostors>>,
    ) -> InstanceTiles {
        let size = |kind: &Kind| {
            let Kind::Model(meshes) = kind else { return None };
            Some(meshes.iter().map(|mesh| (mesh.transform, mesh.radius())).collect())
        };
        let sizes: Vec<_> = self.kinds.0.iter().map(size).collect();
        let settings = self.settings.clone();
        let reaches = impostors.as_ref().map(|impostors| impostors.reaches.clone());
        let land_level = |land: &Landscape, layout: &TileLayout, family: Tile| {
            ScatterSettings::land_level(land, layout, family.level - 1)
        };
        let source = move |land: &Landscape, family: Tile, progress: &Progress| {
            let mut parts = Vec::new();
            for (index, tile) in family.children().into_iter().enumerate() {
                let corners = layout.corners(tile);
                let Some(reaches) = &reaches else {
                    let places =
                        settings.place(land, land_level(land, &layout, family), corners, progress)?;
                    parts.extend(parts_of(&places, &sizes).into_iter().map(|part| (index, part)));
                    continue;
                };
                let places = settings.place_thinned(land, &layout, tile, progress)?;
                if tile.level == 0 {
                    parts.extend(parts_of(&places, &sizes).into_iter().map(|part| (index, part)));
                }
                let batches = settings.impostor_batches(land, corners, &places, reaches);
                parts.extend(batches.into_iter().map(|batch| (index, Part::Impostors(batch))));
            }
            Ok(parts)
        };
        InstanceTiles::new(
            InstanceFactory { recipe: self.with_surface_overrides_applied(), impostors },
            holder,
            layout,
            land_level,
            Arc::new(source),
        )
    }

    pub fn collider_tiles(&self, holder: TileHolder) -> Option<ScatterColliders> {
        let (shape, offset, layer) = self.collision.clone()?;
        let settings = self.settings.clone();
        let side = f64::from((4.0 * settings.spacing).max(16.0) / holder.land.cell_size());
        let source = move |land: &Landscape, corners: CellRect, progress: &Progress| {
            let pose = |instance: &ScatterInstance| instance.transform * Affine3A::from_translation(offset);
            let instances = settings.place(land, 0, corners, progress)?;
            Ok(instances.chunks(SHAPES_IN_STEP).map(|some| some.iter().map(pose).collect()).collect())
        };
        Some(ScatterColliders::new(RepeatedShape(shape), layer, holder, side, source))
    }
}

impl InstanceFactory {
    fn add_impostors(&self, PartTarget { mut node, tile, .. }: PartTarget, batch: ImpostorBatch) -> Batch {
        let Some(impostors) = &self.impostors else { return Batch::default() };
        let count = batch.buffer.len() / FLOATS_PER_IMPOSTOR;
        let mut view = impostors.node_for(batch, tile.level == 0);
        if !self.recipe.casts_shadows {
            view.set_cast_shadows_setting(ShadowCastingSetting::OFF);
        }
        node.add_child(&view);
        Batch { count, node: Some(view.instance_id()), scene: None }
    }
}

impl TileFactory for InstanceFactory {
    type Part = Part;
    type Added = Batch;

    fn add(&self, target: PartTarget, part: Part) -> Batch {
        let kind = match part {
            Part::Impostors(batch) => return self.add_impostors(target, batch),
            Part::Meshes { kind, .. } | Part::Scene { kind, .. } => kind,
        };
        let ScatterRecipe { kinds, settings, casts_shadows, scale, .. } = &self.recipe;
        let mut tile = target.node;
        match (&kinds.0[kind], part) {
            (Kind::Model(meshes), Part::Meshes { index, batch, .. }) => {
                let ModelMesh { mesh, material_override, material_overlay, shadows, .. } = &meshes[index];
                let mut multimesh = MultiMesh::new_gd();
                let mut view = MultiMeshInstance3D::new_alloc();
                let count = batch.count();
                let [low, high] = batch.bounds;
                multimesh.set_transform_format(TransformFormat::TRANSFORM_3D);
                multimesh.set_custom_aabb(Aabb::new(low.engine(), (high - low).engine()));
                multimesh.set_mesh(mesh);
                multimesh.set_instance_count(count as i32);
                multimesh.set_buffer(&PackedFloat32Array::from(batch.buffer.as_slice()));
                view.set_multimesh(&multimesh);
                view.set_material_override(material_override.as_ref());
                view.set_material_overlay(material_overlay.as_ref());
                // A stand-in that only casts a shadow must not show in its place.
                view.set_visible(*casts_shadows || *shadows != ShadowCastingSetting::SHADOWS_ONLY);
                view.set_cast_shadows_setting(if *casts_shadows {
                    *shadows
                } else {
                    ShadowCastingSetting::OFF
                });
                if self.impostors.is_some() {
                    // The engine measures from the middle of the box, so the range grows by the spread of the feet.
                    view.set_visibility_range_end((settings.impostor_distance + batch.spread()) * scale);
                }
                tile.add_child(&view);
                Batch {
                    // Where there are impostors, each thing is counted as one of those.
                    count: if index == 0 && self.impostors.is_none() { count } else { 0 },
                    node: Some(view.instance_id()),
                    scene: None,
                }
            }
            (Kind::Scene(scene), Part::Scene { instance, .. }) => {
                match scene.instantiate().map(Gd::try_cast::<Node3D>) {
                    Some(Ok(mut node)) => {
                        let own = node.get_transform();
                        let scene = Some(PlacedScene { instance, is_announced: Cell::new(false) });
                        let id = node.instance_id();
                        node.set_transform(instance.transform.as_daffine3().engine() * own);
                        tile.add_child(&node);
                        Batch { count: 1, node: Some(id), scene }
                    }
                    other => {
                        if let Some(Err(wrong_class)) = other {
                            wrong_class.free();
                        }
                        Batch::default()
                    }
                }
            }
            _ => Batch::default(),
        }
    }

    /// A scene that still has its place keeps its node, and moves as its place has. One that the game has freed stays gone.
    fn replace(&self, target: PartTarget, old: &[Batch], parts: Vec<Part>) -> Vec<Batch> {
        let node_of = |batch: &Batch| Gd::<Node3D>::try_from_instance_id(batch.node?).ok();
        let mut unclaimed: Vec<_> = old.iter().collect();
        let mut keep = |part: &Part| {
            let Part::Scene { instance, .. } = *part else { return None };
            let is_same =
                |batch: &&Batch| batch.scene.as_ref().is_some_and(|scene| scene.instance.id == instance.id);
            let mut batch = unclaimed.swap_remove(unclaimed.iter().position(is_same)?).clone();
            let before = std::mem::replace(&mut batch.scene.as_mut()?.instance, instance).transform;
            let on_tile =
                node_of(&batch).filter(|node| node.get_parent() == Some(target.node.clone().upcast()));
            if let Some(mut node) = on_tile.filter(|_| before != instance.transform) {
                let moved = (instance.transform.as_daffine3() * before.as_daffine3().inverse()).engine();
                let transform = moved * node.get_transform();
                node.set_transform(transform);
            }
            Some(batch)
        };
        let mut new = Vec::new();
        for part in parts {
            // A scene's script may free the tile.
            if target.node.is_instance_valid() {
                new.push(keep(&part).unwrap_or_else(|| self.add(target.clone(), part)));
            }
        }
        for node in unclaimed.into_iter().filter_map(node_of) {
            // One that the game has taken elsewhere is the game's.
            if target.node.is_instance_valid() && node.get_parent() == Some(target.node.clone().upcast()) {
                node.free();
            }
        }
        new
    }
}

/// The same shape at each place.
pub struct RepeatedShape(Gd<Shape3D>);

impl ShapeSource for RepeatedShape {
    type Part = Vec<Affine3A>;

    fn shapes(&self, poses: Vec<Affine3A>) -> Vec<(Gd<Shape3D>, Transform3D)> {
        poses.into_iter().map(|pose| (self.0.clone(), pose.as_daffine3().engine())).collect()
    }
}
