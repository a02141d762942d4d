@tool
extends RefCounted
## Where the mouse or pen is in a 3D view, and what ground is under it.

## A move is followed over the ground in steps of this many pixels.
const STEP_PIXELS: float = 4.0
## If one step goes further than this share of its distance from the camera, it has crossed a crest.
const LEAP_SHARE: float = 0.2

var camera: Camera3D = null
var pixel: Vector2 = Vector2.ZERO
var pressure: float = 1.0
## Whether a pen is held with its eraser down.
var is_pen_inverted: bool = false

var _is_pen: bool = false


func follow(view_camera: Camera3D, event: InputEventMouse) -> void:
	camera = view_camera
	pixel = event.position
	var motion: InputEventMouseMotion = event as InputEventMouseMotion
	if motion != null:
		# A mouse reports no pressure, or all. A pen reports none too, as it is lifted.
		var is_held: bool = motion.button_mask & MOUSE_BUTTON_MASK_LEFT
		_is_pen = motion.pressure > 0.0 or (_is_pen and is_held)
		pressure = minf(motion.pressure, 1.0) if _is_pen else 1.0
		is_pen_inverted = motion.pen_inverted


func is_in_view() -> bool:
	if not is_instance_valid(camera):
		return false
	var hovered: Control = _frame().get_viewport().gui_get_hovered_control()
	return hovered != null and _frame().get_parent().is_ancestor_of(hovered)


func window_pixel() -> Vector2:
	return _frame().global_position + pixel


## Returns `Vector3.INF` if there is no ground under it.
func ground(terrain: ProceduralTerrain) -> Vector3:
	return _ground_at(pixel, terrain)


## Returns the ground that it has passed over since it was at `from`. There is a `Vector3.INF`
## wherever it left the ground, or skipped land that a hill hides.
func ground_since(from: Vector2, terrain: ProceduralTerrain) -> PackedVector3Array:
	var points: PackedVector3Array = []
	var last: Vector3 = _ground_at(from, terrain)
	var steps: int = ceili(from.distance_to(pixel) / STEP_PIXELS)
	for step: int in steps:
		var point: Vector3 = _ground_at(from.lerp(pixel, (step + 1.0) / steps), terrain)
		if point.distance_to(last) > LEAP_SHARE * point.distance_to(camera.global_position):
			points.append(Vector3.INF)
		points.append(point)
		last = point
	return points


func _frame() -> Control:
	return camera.get_viewport().get_parent()


func _ground_at(place: Vector2, terrain: ProceduralTerrain) -> Vector3:
	# At half resolution, the picture has fewer pixels than its frame.
	var scaled: Vector2 = place * camera.get_viewport().get_visible_rect().size / _frame().size
	var eye: Vector3 = camera.project_ray_origin(scaled)
	return terrain.intersect_ray(eye, eye + camera.project_ray_normal(scaled) * camera.far)
