//! Small things that every node needs from the engine.

use std::cell::Cell;
use std::sync::OnceLock;
use std::thread::LocalKey;

use godot::classes::{DisplayServer, Engine, Shader, ShaderMaterial};
use godot::obj::WithBaseField;
use godot::prelude::*;
use karst_movement::ObjectId;

use crate::convert::ToGlam;

/// Handlers that call back without end would overflow the stack before GDScript noticed.
const MAX_SIGNAL_DEPTH: u32 = 32;

pub fn in_editor() -> bool {
    Engine::singleton().is_editor_hint()
}

/// A headless run draws nothing, and so needs no textures.
pub fn is_drawing() -> bool {
    static IS_DRAWING: OnceLock<bool> = OnceLock::new();
    *IS_DRAWING.get_or_init(|| DisplayServer::singleton().get_name() != "headless")
}

/// The answer is kept for each thread, since comparing thread ids is slow.
pub fn is_main_thread() -> bool {
    thread_local!(static IS_MAIN: bool = godot::init::is_main_thread());
    IS_MAIN.with(|is_main| *is_main)
}

pub fn scene_tree() -> Option<Gd<SceneTree>> {
    Engine::singleton().get_main_loop()?.try_cast().ok()
}

/// Outside the tree, a node's own transform stands in for its global one.
pub fn global_transform(node: &Node3D) -> glam::DAffine3 {
    if node.is_inside_tree() { node.get_global_transform() } else { node.get_transform() }.glam()
}

/// Has the node's `ready` signal call its method `_get_ready`, before any handler of a script. Call it from `init`.
///
/// A notification would hold a borrow, so that a handler which waits for a worker's query would wait for ever.
pub fn connect_ready<T: Inherits<Node>>(node: &Gd<T>) {
    let mut node = node.clone().upcast::<Node>();
    let handler = Callable::from_object_method(&node, "_get_ready");
    // After a reload of the library, it is connected already.
    if !node.is_connected("ready", &handler) {
        node.connect("ready", &handler);
    }
}

/// Runs `work` from a notification as if no borrow were held. Other threads still wait for its end.
pub fn unborrowed<T: WithBaseField, R>(object: &mut T, work: impl FnOnce(Gd<T>) -> R) -> R {
    let this = object.to_gd();
    let _released = object.base_mut();
    work(this)
}

/// Returns whether the object is still alive afterwards.
pub fn emit<T: Inherits<Object>>(object: &Gd<T>, signal: &str, arguments: &[Variant]) -> bool {
    thread_local!(static DEPTH: Cell<u32> = const { Cell::new(0) });
    if DEPTH.get() >= MAX_SIGNAL_DEPTH {
        let message =
            format!("Karst: a handler of `{signal}` keeps causing that signal, so it is not emitted again");
        godot::global::push_warning(vslice![message]);
    } else if object.is_instance_valid() {
        DEPTH.set(DEPTH.get() + 1);
        match object.clone().upcast::<Object>().try_cast::<Node>() {
            // The engine defers it unless this thread may touch the node.
            Ok(mut node) if !is_main_thread() => {
                node.call_thread_safe("emit_signal", &[&[signal.to_variant()], arguments].concat());
            }
            Ok(mut node) => _ = node.emit_signal(signal, arguments),
            Err(mut object) => _ = object.emit_signal(signal, arguments),
        }
        DEPTH.set(DEPTH.get() - 1);
    }
    object.is_instance_valid()
}

/// Has the tree call a method of `owner` at each of a frame signal, or stops that. Unlike in a
/// notification, the method then holds no borrow, and no script can replace it.
pub fn set_ticking<T: Inherits<Object>>(owner: &Gd<T>, signal: &str, method: &str, wanted: bool) {
    let Some(mut tree) = scene_tree() else { return };
    let tick = Callable::from_object_method(owner, method);
    match (tree.is_connected(signal, &tick), wanted) {
        (false, true) => drop(tree.connect(signal, &tick)),
        (true, false) => tree.disconnect(signal, &tick),
        _ => {}
    }
}

/// Has the tree call a request's `poll` in each frame, or stops that. The bound argument keeps the request alive.
pub fn set_polling<T: Inherits<Object>>(request: &Gd<T>, wanted: bool) {
    let Some(mut tree) = scene_tree() else { return };
    let reference = request.clone().upcast::<Object>().to_variant();
    let poll = Callable::from_object_method(request, "poll").bind(&[reference]);
    if wanted {
        tree.connect("process_frame", &poll);
    } else {
        tree.disconnect("process_frame", &poll);
    }
}

/// The members of a group that are of one class.
pub fn members<T: Inherits<Node>>(group: &str) -> Vec<Gd<T>> {
    let mut found = Vec::new();
    for_each_member(group, |member| found.push(member));
    found
}

/// The `World2D` that a 2D node is in, and else the `World3D`. `None` outside the tree.
pub fn world_of(node: &Gd<Node>) -> Option<InstanceId> {
    let viewport = node.is_inside_tree().then(|| node.get_viewport())??;
    if node.is_class("CanvasItem") {
        viewport.find_world_2d().map(|world| world.instance_id())
    } else {
        viewport.find_world_3d().map(|world| world.instance_id())
    }
}

/// Lists the members of a group that share a world with `other`.
pub fn members_in_world_of<T: Inherits<Node>>(other: &Gd<Node>, group: &str) -> Vec<Gd<T>> {
    let world = world_of(other);
    let mut found = members::<T>(group);
    found.retain(|member| world_of(&member.clone().upcast()) == world);
    found
}

pub fn for_each_member<T: Inherits<Node>>(group: &str, visit: impl FnMut(Gd<T>)) {
    let nodes = scene_tree().map(|tree| tree.get_nodes_in_group(group)).unwrap_or_default();
    let staying = nodes.iter_shared().filter(|node| !node.is_queued_for_deletion());
    staying.filter_map(|node| node.try_cast().ok()).for_each(visit);
}

pub type SharedSlot = LocalKey<Cell<Option<InstanceId>>>;

/// One object for all who hold it. The slot does not keep it alive, so nothing leaks at exit.
pub fn shared<T: GodotClass>(slot: &'static SharedSlot, make: impl FnOnce() -> Gd<T>) -> Gd<T> {
    slot.get().and_then(|id| Gd::try_from_instance_id(id).ok()).unwrap_or_else(|| {
        let made = make();
        slot.set(Some(made.instance_id()));
        made
    })
}

/// A new material. All that are made with one slot share their shader.
pub fn shader_material(slot: &'static SharedSlot, code: &str) -> Gd<ShaderMaterial> {
    let mut material = ShaderMaterial::new_gd();
    material.set_shader(&shared(slot, || {
        let mut shader = Shader::new_gd();
        shader.set_code(code);
        shader
    }));
    material
}

pub fn id_of<T: GodotClass>(object: &Gd<T>) -> ObjectId {
    ObjectId(object.instance_id().to_i64())
}

/// Returns `None` once the object has been freed.
pub fn object_of<T: GodotClass>(id: ObjectId) -> Option<Gd<T>> {
    Gd::try_from_instance_id(InstanceId::try_from_i64(id.0)?).ok()
}
