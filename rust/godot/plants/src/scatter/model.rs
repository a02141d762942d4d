//! A scatter's child as the meshes to draw at each place.

use glam::{Affine3A, Vec3A};
use godot::classes::geometry_instance_3d::ShadowCastingSetting;
use godot::classes::node::ProcessMode;
use godot::classes::{Material, Mesh, MeshInstance3D, ShaderMaterial};
use godot::prelude::*;

use crate::impostors::uniforms_of;
use crate::l_system::KarstLSystem;
use karst_scene::convert::ToGlam;

/// One mesh of a model, as its node shows it.
#[derive(Clone, PartialEq)]
pub struct ModelMesh {
    pub mesh: Gd<Mesh>,
    pub material_override: Option<Gd<Material>>,
    pub material_overlay: Option<Gd<Material>>,
    surface_overrides: Vec<Option<Gd<Material>>>,
    pub shadows: ShadowCastingSetting,
    /// The mesh's pose is counted from the model's foot.
    pub transform: Affine3A,
}

impl ModelMesh {
    pub fn plain(mesh: Gd<Mesh>) -> Self {
        Self {
            mesh,
            material_override: None,
            material_overlay: None,
            surface_overrides: Vec::new(),
            shadows: ShadowCastingSetting::ON,
            transform: Affine3A::IDENTITY,
        }
    }

    fn of(node: &Gd<Node3D>) -> Option<Self> {
        let view = match node.clone().try_cast::<MeshInstance3D>() {
            Ok(view) => view,
            Err(other) => {
                return Some(Self::plain(KarstLSystem::mesh_as_sample(other.try_cast().ok()?)?.upcast()));
            }
        };
        let surfaces = 0..view.get_surface_override_material_count();
        Some(Self {
            material_override: view.get_material_override(),
            material_overlay: view.get_material_overlay(),
            surface_overrides: surfaces.map(|surface| view.get_surface_override_material(surface)).collect(),
            shadows: view.get_cast_shadows_setting(),
            ..Self::plain(view.get_mesh()?)
        })
    }

    /// The material that a surface is drawn with.
    pub fn material(&self, surface: i32) -> Option<Gd<Material>> {
        let own = || self.surface_overrides.get(surface as usize)?.clone();
        self.material_override.clone().or_else(own).or_else(|| self.mesh.surface_get_material(surface))
    }

    /// Takes a copy of each material that can give way to an impostor, and tells it between which distances.
    pub fn set_changeover(&mut self, distances: Vector2) {
        const UNIFORM: &str = "karst_changeover";
        let copy = |material: Option<Gd<Material>>| {
            let material = material?.try_cast::<ShaderMaterial>().ok()?;
            uniforms_of(&material).iter().find(|(name, _)| name == UNIFORM)?;
            let mut copy = material.duplicate_resource();
            copy.set_shader_parameter(UNIFORM, &distances.to_variant());
            Some(copy.upcast())
        };
        if self.material_override.is_some() {
            self.material_override = copy(self.material_override.clone()).or(self.material_override.take());
            return;
        }
        let count = self.mesh.get_surface_count();
        self.surface_overrides.resize(count as usize, None);
        for surface in 0..count {
            if let Some(copy) = copy(self.material(surface)) {
                self.surface_overrides[surface as usize] = Some(copy);
            }
        }
    }

    /// A MultiMesh cannot override single surfaces, so it draws a copy of the mesh that has those materials.
    pub fn apply_surface_overrides(&mut self) {
        if self.surface_overrides.iter().any(Option::is_some) {
            self.mesh = self.mesh.duplicate_resource();
            for (surface, material) in (0..).zip(std::mem::take(&mut self.surface_overrides)) {
                if let Some(material) = material {
                    self.mesh.surface_set_material(surface, &material);
                }
            }
        }
    }

    /// How far it reaches from the model's foot.
    pub fn radius(&self) -> f32 {
        let bounds = self.mesh.get_aabb();
        let furthest = bounds.position.abs().coord_max(bounds.end().abs()).glam();
        (self.transform.matrix3.abs() * furthest).length() + self.transform.translation.length()
    }
}

/// The children that have a mesh in or below them.
pub fn samples(scatter: &Gd<Node>) -> Vec<Gd<Node3D>> {
    let children = scatter.get_children();
    children.iter_shared().filter(has_mesh).filter_map(|child| child.try_cast().ok()).collect()
}

fn has_mesh(node: &Gd<Node>) -> bool {
    // The meshes under a nested scatter are that scatter's samples, so they are skipped.
    node.is_class("MeshInstance3D")
        || node.is_class("KarstLSystem")
        || !node.is_class("KarstScatter") && node.get_children().iter_shared().any(|child| has_mesh(&child))
}

/// In a game, a sample is neither seen nor bumped into.
pub fn hide_samples(scatter: &Gd<Node>) {
    for mut sample in samples(scatter) {
        sample.hide();
        for mut body in
            sample.find_children_ex("*").type_("CollisionObject3D").owned(false).done().iter_shared()
        {
            body.set_process_mode(ProcessMode::DISABLED);
        }
        if sample.is_class("CollisionObject3D") {
            sample.set_process_mode(ProcessMode::DISABLED);
        }
    }
}

/// The sample's turn and scale count, but not where it stands.
pub fn meshes_of(sample: &Gd<Node3D>) -> Vec<ModelMesh> {
    let mut meshes = Vec::new();
    collect(sample, Affine3A { translation: Vec3A::ZERO, ..local_transform(sample) }, &mut meshes);
    meshes
}

fn local_transform(node: &Node3D) -> Affine3A {
    node.get_transform().glam().as_affine3a()
}

fn collect(node: &Gd<Node3D>, transform: Affine3A, meshes: &mut Vec<ModelMesh>) {
    // Of several levels of detail, the nearest stands for all.
    let is_far_level =
        node.clone().try_cast::<MeshInstance3D>().is_ok_and(|view| view.get_visibility_range_begin() > 0.0);
    if transform.is_finite() && !is_far_level {
        meshes.extend(ModelMesh::of(node).map(|mesh| ModelMesh { transform, ..mesh }));
    }
    let children = if node.is_instance_valid() { node.get_children() } else { Array::new() };
    for child in children.iter_shared().filter_map(|child| child.try_cast::<Node3D>().ok()) {
        if child.is_visible() {
            collect(&child, transform * local_transform(&child), meshes);
        }
    }
}
