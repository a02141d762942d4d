extends Camera3D
## Circles some land. Dragging turns it, and the wheel brings it closer.

var yaw: float = 2.2
var pitch: float = 0.6
var zoom: float = 1.0
var _bounds: AABB = AABB(Vector3.ZERO, Vector3.ONE)


func _unhandled_input(event: InputEvent) -> void:
	var motion: InputEventMouseMotion = event as InputEventMouseMotion
	var click: InputEventMouseButton = event as InputEventMouseButton
	if motion and motion.button_mask != 0:
		yaw -= motion.relative.x * 0.006
		pitch = clampf(pitch + motion.relative.y * 0.006, 0.15, 1.5)
	elif click and click.pressed and click.button_index == MOUSE_BUTTON_WHEEL_UP:
		zoom = maxf(zoom * 0.9, 0.3)
	elif click and click.pressed and click.button_index == MOUSE_BUTTON_WHEEL_DOWN:
		zoom = minf(zoom / 0.9, 2.0)
	frame(_bounds)


func frame(bounds: AABB) -> void:
	_bounds = bounds
	var width: float = bounds.get_longest_axis_size()
	var middle: Vector3 = bounds.get_center() + Vector3.DOWN * width * 0.12
	var away: Vector3 = Basis.from_euler(Vector3(-pitch, yaw, 0.0)).z
	look_at_from_position(middle + away * width * 1.3 * zoom, middle)
	fov = 42.0
	near = width * 0.02
	far = width * 12.0
