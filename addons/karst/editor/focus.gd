@tool
extends Node
## Zooms in when F is pressed on a character. The editor's own F keeps the camera's distance, and
## from a view of the whole terrain a character is smaller than a pixel.

## A camera that is further away than the first comes to the second, where it sees a sight cone.
const MAX_DISTANCE: float = 60.0
const CLOSE_DISTANCE: float = 16.0

var _camera: Camera3D = null
var _character: Node3D = null
var _last_position: Vector3 = Vector3.INF


func _process(_delta: float) -> void:
	if not is_instance_valid(_character) or not _character.is_inside_tree():
		return
	# The camera glides to the selection, and only then is its distance known.
	var has_stopped: bool = _camera.global_position.distance_to(_last_position) < 0.5
	_last_position = _camera.global_position
	if has_stopped:
		_zoom(_camera.global_position.distance_to(_character.global_position))
		_character = null


func notice_input(camera: Camera3D, event: InputEvent) -> void:
	if event is not InputEventKey or not event.is_pressed():
		return
	var selected: Array[Node] = EditorInterface.get_selection().get_selected_nodes()
	var is_one_character: bool = selected.size() == 1 and selected[0] is CharacterBody3D
	if is_one_character and (event as InputEventKey).get_keycode_with_modifiers() == KEY_F:
		_camera = camera
		_character = selected[0]
		_last_position = Vector3.INF


## No method moves the editor's camera, so this sends its view the gesture of a pinch.
func _zoom(distance: float) -> void:
	if distance <= MAX_DISTANCE or _camera.projection != Camera3D.PROJECTION_PERSPECTIVE:
		return
	var view: Control = _camera.get_viewport().get_parent()
	var pinch: InputEventMagnifyGesture = InputEventMagnifyGesture.new()
	pinch.factor = distance / CLOSE_DISTANCE
	pinch.position = view.get_global_rect().get_center()
	view.get_viewport().push_input(pinch, true)
