@tool
extends Button
## While it is pressed, each click in the 3D view adds a point on the ground to a road or a river.

const Widgets: GDScript = preload("../widgets.gd")
const Pointer: GDScript = preload("../brushes/pointer.gd")

var _path: Path3D = null
var _pointer: Pointer = Pointer.new()


func _init() -> void:
	text = "Draw on the Ground"
	tooltip_text = "Each click adds a point where it meets the terrain. Escape stops."
	icon = Widgets.icon(&"CurveCreate")
	toggle_mode = true
	theme_type_variation = &"FlatButton"
	focus_mode = Control.FOCUS_NONE
	hide()
	EditorInterface.get_selection().selection_changed.connect(_follow_selection)


## Returns whether it has used the event.
func handle_input(camera: Camera3D, event: InputEvent) -> bool:
	var terrain: ProceduralTerrain = _terrain_of(_path) if is_instance_valid(_path) else null
	if not button_pressed or terrain == null:
		return false
	if event is InputEventKey and (event as InputEventKey).keycode == KEY_ESCAPE:
		button_pressed = false
		return true
	var click: InputEventMouseButton = event as InputEventMouseButton
	if click == null or click.button_index != MOUSE_BUTTON_LEFT or click.alt_pressed:
		return false
	_pointer.follow(camera, click)
	var point: Vector3 = _pointer.ground(terrain)
	if click.pressed and point.is_finite():
		_add_point(_path.to_local(point))
	return true


## Returns `null` for a path that is neither a road nor a river.
func _terrain_of(path: Path3D) -> ProceduralTerrain:
	var shapes_land: bool = path is KarstRoad
	var above: Node = path.get_parent()
	while above != null and above is not ProceduralTerrain:
		shapes_land = shapes_land or above is KarstWater
		above = above.get_parent()
	return above as ProceduralTerrain if shapes_land else null


func _follow_selection() -> void:
	var selected: Array[Node] = EditorInterface.get_selection().get_selected_nodes()
	_path = selected[0] as Path3D if selected.size() == 1 else null
	visible = _path != null and _terrain_of(_path) != null
	button_pressed = visible and (_path.curve == null or _path.curve.point_count < 2)


func _add_point(point: Vector3) -> void:
	var curve: Curve3D = _path.curve if _path.curve else Curve3D.new()
	var count: int = curve.point_count
	var history: EditorUndoRedoManager = EditorInterface.get_editor_undo_redo()
	history.create_action("Add a Point on the Ground", UndoRedo.MERGE_DISABLE, _path)
	history.add_do_property(_path, &"curve", curve)
	history.add_do_method(curve, &"add_point", point)
	if count >= 2:
		# The point before gets handles, so that the line bends smoothly through it.
		var corner: Vector3 = curve.get_point_position(count - 1)
		var before: Vector3 = curve.get_point_position(count - 2)
		var along: Vector3 = before.direction_to(corner) + corner.direction_to(point)
		along = along.normalized() * minf(before.distance_to(corner), corner.distance_to(point)) / 3
		history.add_do_method(curve, &"set_point_in", count - 1, -along)
		history.add_do_method(curve, &"set_point_out", count - 1, along)
		history.add_undo_method(curve, &"set_point_in", count - 1, curve.get_point_in(count - 1))
		history.add_undo_method(curve, &"set_point_out", count - 1, curve.get_point_out(count - 1))
	history.add_undo_method(curve, &"remove_point", count)
	history.add_undo_property(_path, &"curve", _path.curve)
	history.commit_action()
