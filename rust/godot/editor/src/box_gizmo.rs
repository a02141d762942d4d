//! The gizmo for the box of a `NavGrid3D`, a `KarstCostVolume` or a `KarstZone`, with a handle on each side.

use godot::classes::{
    Camera3D, EditorInterface, EditorNode3DGizmo, EditorNode3DGizmoPlugin, IEditorNode3DGizmoPlugin,
};
use godot::prelude::*;

const CLASS_COLORS: [(&str, Color); 3] = [
    ("NavGrid3D", Color::from_rgb(0.4, 0.8, 1.0)),
    ("KarstCostVolume", Color::from_rgb(1.0, 0.65, 0.25)),
    ("KarstZone", Color::from_rgb(1.0, 0.4, 0.5)),
];
const AXES: [Vector3; 3] = [Vector3::RIGHT, Vector3::UP, Vector3::BACK];
/// Dragged sizes are multiples of this, in metres.
const SIZE_STEP: f32 = 0.25;

#[derive(GodotClass)]
#[class(init, tool, internal, base = EditorNode3DGizmoPlugin)]
pub struct KarstBoxGizmo {
    base: Base<EditorNode3DGizmoPlugin>,
}

impl KarstBoxGizmo {
    pub fn with_materials() -> Gd<Self> {
        let mut gizmo = Self::new_gd();
        for &(class, color) in CLASS_COLORS.iter() {
            gizmo.create_material(class, color);
        }
        gizmo.create_handle_material("handles");
        gizmo
    }
}

fn class_of(node: &Node3D) -> Option<&'static str> {
    CLASS_COLORS.iter().map(|(class, _)| *class).find(|class| node.is_class(*class))
}

fn node_and_size(gizmo: Option<&Gd<EditorNode3DGizmo>>) -> Option<(Gd<Node3D>, Vector3)> {
    let node = gizmo?.get_node_3d()?;
    let size = node.get("size").try_to::<Vector3>().ok().filter(|size| size.is_finite())?;
    Some((node, size))
}

fn outline(half: Vector3, is_round: bool) -> PackedVector3Array {
    let around = |axis: usize| {
        let along = AXES[axis];
        let u = AXES[(axis + 1) % 3];
        let v = AXES[(axis + 2) % 3];
        let on_circle = |step: u8| f32::from(step) * std::f32::consts::TAU / 48.0;
        let circle = (0..48)
            .flat_map(|step| [step, step + 1])
            .map(on_circle)
            .map(|angle| u * angle.cos() + v * angle.sin());
        let edges =
            [u + v, u - v, v - u, -u - v].into_iter().flat_map(|corner| [corner - along, corner + along]);
        if is_round { circle.collect::<Vec<_>>() } else { edges.collect() }
    };
    (0..3).flat_map(around).map(|point| point * half).collect()
}

#[godot_api]
impl IEditorNode3DGizmoPlugin for KarstBoxGizmo {
    fn get_gizmo_name(&self) -> GString {
        "Karst boxes".into()
    }

    fn has_gizmo(&self, node: Option<Gd<Node3D>>) -> bool {
        node.is_some_and(|node| class_of(&node).is_some())
    }

    fn redraw(&mut self, gizmo: Option<Gd<EditorNode3DGizmo>>) {
        let target = node_and_size(gizmo.as_ref());
        let Some(mut gizmo) = gizmo else { return };
        gizmo.clear();
        let Some((node, size)) = target else { return };
        let lines = outline(size / 2.0, node.get("shape") == 1.to_variant());
        let line_material =
            self.base_mut().get_material_ex(class_of(&node).unwrap_or_default()).gizmo(&gizmo).done();
        let handle_material = self.base_mut().get_material("handles");
        let Some((line_material, handle_material)) = line_material.zip(handle_material) else { return };
        gizmo.add_lines(&lines, &line_material);
        gizmo.add_collision_segments(&lines);
        let handles = AXES.into_iter().flat_map(|axis| [axis, -axis]).map(|side| side * size / 2.0).collect();
        gizmo.add_handles(&handles, &handle_material, &PackedInt32Array::new());
    }

    fn get_handle_name(&self, _: Option<Gd<EditorNode3DGizmo>>, _: i32, _: bool) -> GString {
        "Size".into()
    }

    fn get_handle_value(&self, gizmo: Option<Gd<EditorNode3DGizmo>>, _: i32, _: bool) -> Variant {
        node_and_size(gizmo.as_ref()).map(|(_, size)| size.to_variant()).unwrap_or_default()
    }

    /// The box stays centred, so the opposite side moves too.
    fn set_handle(
        &mut self,
        gizmo: Option<Gd<EditorNode3DGizmo>>,
        handle: i32,
        _: bool,
        camera: Option<Gd<Camera3D>>,
        pointer: Vector2,
    ) {
        let Some((mut node, size)) = node_and_size(gizmo.as_ref()) else { return };
        let Some(camera) = camera else { return };
        let axis = AXES[handle as usize / 2 % 3];
        let side = if handle % 2 == 0 { axis } else { -axis };
        let to_local = node.get_global_transform().affine_inverse();
        let eye = to_local * camera.project_ray_origin(pointer);
        let ray = to_local.basis * camera.project_ray_normal(pointer);
        // The side moves to the point on its axis that is nearest to the pointer's ray.
        let across = ray.cross(side.cross(ray));
        let length = 2.0 * eye.dot(across) / side.dot(across);
        if length.is_finite() {
            let length = ((length / SIZE_STEP).round() * SIZE_STEP).max(SIZE_STEP);
            node.set("size", &(size + axis * (length - size.dot(axis))).to_variant());
        }
    }

    fn commit_handle(
        &mut self,
        gizmo: Option<Gd<EditorNode3DGizmo>>,
        _: i32,
        _: bool,
        before: Variant,
        is_cancelled: bool,
    ) {
        let Some((mut node, size)) = node_and_size(gizmo.as_ref()) else { return };
        let _released = self.base_mut();
        match EditorInterface::singleton().get_editor_undo_redo().filter(|_| !is_cancelled) {
            Some(mut history) => {
                history.create_action("Change Box Size");
                history.add_do_property(&node, "size", &size.to_variant());
                history.add_undo_property(&node, "size", &before);
                history.commit_action();
            }
            None => node.set("size", &before),
        }
    }
}
