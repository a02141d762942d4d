@tool
extends EditorNode3DGizmoPlugin
## Draws a selected character's sight cone, hearing range, patrol radius and route, with handles.

## The handles of a route's stops come after these.
enum Handle { SIGHT, FIELD, HEARING, PATROL, FIRST_STOP }

const LEVEL_PREFIXES: Array[String] = ["normal_", "annoyed_", "angry_", "infuriated_"]
const TITLES: Array[String] = ["Sight Radius", "Field of View", "Hearing Range", "Patrol Radius"]
const COLORS: Dictionary[String, Color] = {
	"sight": Color(1.0, 0.85, 0.25),
	"hearing": Color(0.45, 0.75, 1.0),
	"patrol": Color(0.5, 1.0, 0.55),
}
## A dragged length snaps to this many steps in a metre.
const STEPS_PER_METRE: float = 10.0

## What was last drawn for each selected character.
var _drawn: Dictionary[int, Array] = {}


func _init() -> void:
	for key: String in COLORS:
		create_material(key, COLORS[key], false, true)
	create_handle_material("handles")


## Redraws each selected character that has changed. The engine does not tell a gizmo when a
## property changes or a route moves.
func follow_selection() -> void:
	var now: Dictionary[int, Array] = {}
	for node: Node in EditorInterface.get_selection().get_selected_nodes():
		if node is Node3D and _has_gizmo(node) and node.is_inside_tree():
			var values: Array = range(Handle.FIRST_STOP).map(_handle_value.bind(node))
			now[node.get_instance_id()] = [values, _unscaled_transform(node), _route_points(node)]
	for id: int in now.merged(_drawn):
		if now.get(id) != _drawn.get(id) and is_instance_id_valid(id):
			(instance_from_id(id) as Node3D).update_gizmos()
	_drawn = now


func _get_gizmo_name() -> String:
	return "Karst senses and patrols"


func _has_gizmo(node: Node3D) -> bool:
	return node is DebtCollectorAI or node is KarstPerception


func _redraw(gizmo: EditorNode3DGizmo) -> void:
	gizmo.clear()
	var node: Node3D = gizmo.get_node_3d()
	if not _drawn.has(node.get_instance_id()) or not node.is_inside_tree():
		return
	var sight: float = _handle_value(Handle.SIGHT, node)
	var half: float = deg_to_rad(minf(_handle_value(Handle.FIELD, node), 360.0)) / 2.0
	var hearing: float = _handle_value(Handle.HEARING, node)
	var patrol: float = _handle_value(Handle.PATROL, node)
	var rim: PackedVector3Array = _arc(sight, half)
	var cone: PackedVector3Array = PackedVector3Array([Vector3.ZERO]) + rim
	var route: PackedVector3Array = _unscaled_transform(node).affine_inverse() * _route_points(node)
	var handles: PackedVector3Array = [Vector3.FORWARD * sight, rim[0], Vector3.BACK * hearing]
	_add_line(gizmo, "sight", cone + PackedVector3Array([Vector3.ZERO]))
	_add_line(gizmo, "hearing", _arc(hearing, PI))
	var ids: PackedInt32Array = [Handle.SIGHT, Handle.FIELD, Handle.HEARING]
	if not route.is_empty():
		var is_loop: bool = node.get(&"patrol_order") == 0
		_add_line(gizmo, "patrol", route + (route.slice(0, 1) if is_loop else route.slice(0, 0)))
		handles += _unscaled_transform(node).affine_inverse() * _stops(node)
		ids += PackedInt32Array(range(Handle.FIRST_STOP, handles.size() + 1))
	elif node is DebtCollectorAI:
		_add_line(gizmo, "patrol", _arc(patrol, PI))
		handles.append(Vector3.RIGHT * patrol)
		ids.append(Handle.PATROL)
	gizmo.add_handles(_to_local(node) * handles, get_material("handles", gizmo), ids)


func _get_handle_name(_gizmo: EditorNode3DGizmo, id: int, _secondary: bool) -> String:
	return TITLES[id] if id < Handle.FIRST_STOP else "Stop %d" % (id - Handle.FIRST_STOP + 1)


func _get_handle_value(gizmo: EditorNode3DGizmo, id: int, _secondary: bool) -> Variant:
	var target: Array = _handle_property(id, gizmo.get_node_3d())
	return target[0].get(target[1])


func _set_handle(
	gizmo: EditorNode3DGizmo, id: int, _secondary: bool, camera: Camera3D, pointer: Vector2
) -> void:
	var node: Node3D = gizmo.get_node_3d()
	var frame: Transform3D = _unscaled_transform(node)
	var is_stop: bool = id >= Handle.FIRST_STOP
	var through: Vector3 = _stops(node)[id - Handle.FIRST_STOP] if is_stop else frame.origin
	var hit: Variant = Plane(frame.basis.y, through).intersects_ray(
		camera.project_ray_origin(pointer), camera.project_ray_normal(pointer)
	)
	if hit == null:
		return
	var point: Vector3 = frame.affine_inverse() * (hit as Vector3)
	var value: Variant = roundf(point.length() * STEPS_PER_METRE) / STEPS_PER_METRE
	if id == Handle.FIELD:
		value = roundf(2.0 * rad_to_deg(Vector3.FORWARD.angle_to(point)))
	elif is_stop:
		var route: Node3D = node.get(&"patrol_route")
		var target_node: Object = _handle_property(id, node)[0]
		var space: Node3D = route.get_parent_node_3d() if target_node == route else route
		value = (space.to_local(hit) if space else hit as Vector3).snappedf(1.0 / STEPS_PER_METRE)
	var target: Array = _handle_property(id, node)
	target[0].set(target[1], value)


func _commit_handle(
	gizmo: EditorNode3DGizmo, id: int, _secondary: bool, before: Variant, is_cancelled: bool
) -> void:
	var target: Array = _handle_property(id, gizmo.get_node_3d())
	if is_cancelled:
		target[0].set(target[1], before)
		return
	var history: EditorUndoRedoManager = EditorInterface.get_editor_undo_redo()
	var title: String = "Change " + _get_handle_name(gizmo, id, false)
	history.create_action(title, UndoRedo.MERGE_DISABLE, gizmo.get_node_3d())
	history.add_do_property(target[0], target[1], target[0].get(target[1]))
	history.add_undo_property(target[0], target[1], before)
	history.commit_action()


## Returns the object and the property that a handle sets.
func _handle_property(id: int, node: Node3D) -> Array:
	if id >= Handle.FIRST_STOP:
		var route: Node3D = node.get(&"patrol_route")
		if route is Path3D:
			return [(route as Path3D).curve, "point_%d/position" % (id - Handle.FIRST_STOP)]
		return [_markers(route)[id - Handle.FIRST_STOP], "position"]
	var level: String = (
		LEVEL_PREFIXES[node.get(&"annoyance_level")] if node is DebtCollectorAI else ""
	)
	return [node, [level + "sight_radius", "field_of_view", "hearing_range", "patrol_radius"][id]]


func _handle_value(id: int, node: Node3D) -> float:
	var value: Variant = node.get(_handle_property(id, node)[1])
	return maxf(value, 0.0) if value is float and is_finite(value) else 0.0


## Returns the node's transform without its scale, since ranges are in metres at any scale.
func _unscaled_transform(node: Node3D) -> Transform3D:
	return Transform3D(node.global_basis.orthonormalized(), node.global_position)


func _to_local(node: Node3D) -> Transform3D:
	return node.global_transform.affine_inverse() * _unscaled_transform(node)


func _markers(route: Node3D) -> Array:
	var markers: Array = route.get_children().filter(func(it: Node) -> bool: return it is Marker3D)
	return [route] if markers.is_empty() else markers


## Returns the global positions of the route's stops.
func _stops(node: Node3D) -> PackedVector3Array:
	var route: Node3D = node.get(&"patrol_route")
	if route == null or not route.is_inside_tree():
		return []
	if route is not Path3D:
		return _markers(route).map(func(marker: Node3D) -> Vector3: return marker.global_position)
	var curve: Curve3D = (route as Path3D).curve
	var points: Array = range(curve.point_count).map(curve.get_point_position) if curve else []
	return route.global_transform * PackedVector3Array(points)


func _route_points(node: Node3D) -> PackedVector3Array:
	var path: Path3D = node.get(&"patrol_route") as Path3D
	if path == null or _stops(node).size() < 2:
		return _stops(node)
	return path.global_transform * path.curve.tessellate()


## Returns an arc around straight ahead, from right to left.
func _arc(radius: float, half_angle: float) -> PackedVector3Array:
	var points: PackedVector3Array = []
	for step: int in 65:
		points.append(
			Vector3.FORWARD.rotated(Vector3.UP, half_angle * (step / 32.0 - 1.0)) * radius
		)
	return points


func _add_line(gizmo: EditorNode3DGizmo, material: String, points: PackedVector3Array) -> void:
	var segments: PackedVector3Array = []
	for index: int in points.size() - 1:
		segments.append_array(points.slice(index, index + 2))
	gizmo.add_lines(_to_local(gizmo.get_node_3d()) * segments, get_material(material, gizmo))
