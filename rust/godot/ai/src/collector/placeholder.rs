//! The shape and look of a collector that was given none.

use std::cell::Cell;

use godot::classes::base_material_3d::ShadingMode;
use godot::classes::{
    ArrayMesh, BoxMesh, CapsuleMesh, CapsuleShape3D, CollisionShape3D, CylinderMesh, Mesh, MeshInstance3D,
    SphereMesh, StandardMaterial3D, SurfaceTool,
};
use godot::obj::NewAlloc;
use godot::prelude::*;

use karst_scene::children::{add_generated_child, generated_child, is_generated, remove_generated_child};
use karst_scene::objects::shared;
use karst_scene::shapes::shape_bounds;

use super::DebtCollectorAI;

const WALKER_SIZE: Vector3 = Vector3::new(0.7, 1.8, 0.7);
const FLYER_SIZE: Vector3 = Vector3::splat(0.7);

/// Adds or removes the placeholders, according to the children that the designer has given it.
fn refresh_placeholders(character: &mut Gd<Node3D>, flies: bool, is_chasing: bool) {
    let size = if flies { FLYER_SIZE } else { WALKER_SIZE };
    let middle = if flies { Vector3::ZERO } else { Vector3::UP * size.y / 2.0 };
    // A crowd is often spawned bare, and looking through no children still takes a while.
    let is_bare = character.get_child_count() == 0;
    let is_shape =
        |child: Gd<Node>| child.is_class("CollisionShape3D") || child.is_class("CollisionPolygon3D");
    let has_shape = !is_bare
        && character.get_children().iter_shared().any(|child| !is_generated(&child) && is_shape(child));
    if has_shape {
        remove_generated_child(character, "Shape");
    } else {
        set_up_child(character, "Shape", |shape: &mut Gd<CollisionShape3D>| {
            shape.set_shape(&shared_capsule(flies, size));
            shape.set_position(middle);
        });
    }

    // A name tag or a puff of smoke is no body.
    let is_body = |node: Gd<Node>| {
        !is_generated(&node)
            && !["Label3D", "GPUParticles3D", "CPUParticles3D"].iter().any(|class| node.is_class(*class))
    };
    let visuals = || character.find_children_ex("*").type_("GeometryInstance3D").owned(false).done();
    if !is_bare && visuals().iter_shared().any(is_body) {
        return remove_generated_child(character, "Look");
    }
    let bounds = if has_shape {
        let bounds =
            character.clone().try_cast().ok().and_then(shape_bounds).filter(|bounds| bounds.size.y > 0.0);
        bounds.unwrap_or(Aabb::new(Vector3::ZERO, size))
    } else {
        Aabb::new(middle - size / 2.0, size)
    };
    set_up_child(character, "Look", |look: &mut Gd<MeshInstance3D>| {
        look.set_transform(Transform3D::new(
            Basis::from_scale(Vector3::splat(bounds.size.y / size.y)),
            bounds.center(),
        ));
        look.set_mesh(&shared_mesh(flies, is_chasing));
    });
}

/// A new child is set up before it is added, so that the servers hear of it only once.
fn set_up_child<C: Inherits<Node> + NewAlloc>(
    parent: &mut Node,
    role: &str,
    set_up: impl FnOnce(&mut Gd<C>),
) {
    if let Some(mut child) = generated_child(parent, role) {
        return set_up(&mut child);
    }
    let mut child = C::new_alloc();
    set_up(&mut child);
    add_generated_child(parent, role, &child);
}

fn shared_capsule(flies: bool, size: Vector3) -> Gd<CapsuleShape3D> {
    thread_local! {
        static WALKER: Cell<Option<InstanceId>> = const { Cell::new(None) };
        static FLYER: Cell<Option<InstanceId>> = const { Cell::new(None) };
    }
    shared(if flies { &FLYER } else { &WALKER }, || {
        let mut capsule = CapsuleShape3D::new_gd();
        capsule.set_radius(size.x / 2.0);
        capsule.set_height(size.y);
        capsule
    })
}

fn update_placeholder_mesh(character: &Node, flies: bool, is_chasing: bool) {
    if let Some(mut look) = generated_child::<MeshInstance3D>(character, "Look") {
        look.set_mesh(&shared_mesh(flies, is_chasing));
    }
}

fn shared_mesh(flies: bool, is_chasing: bool) -> Gd<ArrayMesh> {
    thread_local! {
        static CALM_WALKER: Cell<Option<InstanceId>> = const { Cell::new(None) };
        static CHASING_WALKER: Cell<Option<InstanceId>> = const { Cell::new(None) };
        static CALM_FLYER: Cell<Option<InstanceId>> = const { Cell::new(None) };
        static CHASING_FLYER: Cell<Option<InstanceId>> = const { Cell::new(None) };
    }
    let slot = [[&CALM_WALKER, &CHASING_WALKER], [&CALM_FLYER, &CHASING_FLYER]][usize::from(flies)]
        [usize::from(is_chasing)];
    let eyes = if is_chasing { CHASING_EYES } else { CALM_EYES };
    shared(slot, || if flies { flyer(eyes) } else { walker(eyes) })
}

/// A primitive, with its place relative to the middle of the body.
type MeshPart = (Gd<Mesh>, [f32; 3]);

const CALM_EYES: Color = Color::from_rgb(1.0, 0.85, 0.3);
const CHASING_EYES: Color = Color::from_rgb(1.0, 0.1, 0.05);
const COAT: Color = Color::from_rgb(0.2, 0.22, 0.3);
const BLACK: Color = Color::from_rgb(0.07, 0.07, 0.08);
const SKIN: Color = Color::from_rgb(0.85, 0.78, 0.7);
const RED: Color = Color::from_rgb(0.65, 0.1, 0.1);

fn walker(eyes: Color) -> Gd<ArrayMesh> {
    let legs = [-0.12, 0.12].map(|x| (capsule(0.1, 0.7), [x, -0.55, 0.0]));
    let arms = [-0.33, 0.33].map(|x| (capsule(0.075, 0.65), [x, 0.05, 0.0]));
    assemble([
        (eyes, vec![(cuboid(0.28, 0.06, 0.12), [0.0, 0.64, -0.135])]),
        (
            COAT,
            [&[(cylinder(0.25, 0.31, 0.7), [0.0, -0.08, 0.0]), (sphere(0.26), [0.0, 0.24, 0.0])], &arms[..]]
                .concat(),
        ),
        (BLACK, [&hat(0.72, 0.19)[..], &legs].concat()),
        (SKIN, vec![(sphere(0.18), [0.0, 0.61, 0.0])]),
        (
            RED,
            vec![
                (cuboid(0.07, 0.36, 0.04), [0.0, 0.18, -0.26]),
                (cuboid(0.11, 0.3, 0.44), [0.39, -0.42, 0.0]),
            ],
        ),
    ])
}

fn flyer(eyes: Color) -> Gd<ArrayMesh> {
    let rotors = [[-0.4, -0.4], [-0.4, 0.4], [0.4, -0.4], [0.4, 0.4]];
    let struts = [-0.4, 0.4].map(|x| (cuboid(0.04, 0.03, 0.8), [x, 0.06, 0.0]));
    assemble([
        (eyes, vec![(sphere(0.14), [0.0, -0.02, -0.2])]),
        (COAT, vec![(sphere(0.29), [0.0; 3]), (cuboid(0.8, 0.04, 0.08), [0.0, 0.06, 0.0])]),
        (BLACK, [&hat(0.2, 0.22)[..], &struts].concat()),
        (RED, rotors.map(|[x, z]| (cylinder(0.19, 0.19, 0.02), [x, 0.09, z])).into()),
    ])
}

fn hat(brim_height: f32, radius: f32) -> [MeshPart; 2] {
    let brim = cylinder(radius * 1.5, radius * 1.5, 0.025);
    let crown = cylinder(radius, radius * 0.9, 0.2);
    [(brim, [0.0, brim_height, 0.0]), (crown, [0.0, brim_height + 0.1, 0.0])]
}

fn assemble(surfaces: impl IntoIterator<Item = (Color, Vec<MeshPart>)>) -> Gd<ArrayMesh> {
    let mesh = ArrayMesh::new_gd();
    for (color, parts) in surfaces {
        let mut tool = SurfaceTool::new_gd();
        for (part, place) in parts {
            tool.append_from(&part, 0, Transform3D::new(Basis::IDENTITY, Vector3::from_array(place)));
        }
        tool.set_material(&material_of(color, [CALM_EYES, CHASING_EYES].contains(&color)));
        tool.commit_ex().existing(&mesh).done();
    }
    mesh
}

fn material_of(color: Color, glows: bool) -> Gd<StandardMaterial3D> {
    let mut material = StandardMaterial3D::new_gd();
    material.set_albedo(color);
    material.set_roughness(0.7);
    material.set_shading_mode(if glows { ShadingMode::UNSHADED } else { ShadingMode::PER_PIXEL });
    material
}

fn sphere(radius: f32) -> Gd<Mesh> {
    let mut mesh = SphereMesh::new_gd();
    mesh.set_radius(radius);
    mesh.set_height(2.0 * radius);
    mesh.set_radial_segments(16);
    mesh.set_rings(8);
    mesh.upcast()
}

fn capsule(radius: f32, height: f32) -> Gd<Mesh> {
    let mut mesh = CapsuleMesh::new_gd();
    mesh.set_radius(radius);
    mesh.set_height(height);
    mesh.set_radial_segments(10);
    mesh.set_rings(2);
    mesh.upcast()
}

fn cylinder(top_radius: f32, bottom_radius: f32, height: f32) -> Gd<Mesh> {
    let mut mesh = CylinderMesh::new_gd();
    mesh.set_top_radius(top_radius);
    mesh.set_bottom_radius(bottom_radius);
    mesh.set_height(height);
    mesh.set_radial_segments(16);
    mesh.set_rings(0);
    mesh.upcast()
}

fn cuboid(x: f32, y: f32, z: f32) -> Gd<Mesh> {
    let mut mesh = BoxMesh::new_gd();
    mesh.set_size(Vector3::new(x, y, z));
    mesh.upcast()
}

impl DebtCollectorAI {
    pub(super) fn queue_placeholders(&mut self) {
        if self.base().is_node_ready() && !std::mem::replace(&mut self.are_placeholders_due, true) {
            self.base_mut().call_deferred("_refresh_placeholders", &[]);
        }
    }

    pub(super) fn refresh_placeholders(mut this: Gd<Self>) {
        // This stays set while the placeholders come and go, so that they do not ask for another round.
        this.bind_mut().are_placeholders_due = true;
        let flies = this.bind().flies();
        let is_chasing = this.bind().is_chasing();
        refresh_placeholders(&mut this.clone().upcast(), flies, is_chasing);
        this.bind_mut().are_placeholders_due = false;
        this.bind().character.invalidate();
        this.update_configuration_warnings();
    }

    pub(super) fn update_look(this: &Gd<Self>) {
        let flies = this.bind().flies();
        let is_chasing = this.bind().is_chasing();
        update_placeholder_mesh(this, flies, is_chasing);
    }
}
