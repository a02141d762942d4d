@tool
@icon("../icons/platform_player.svg")
class_name KarstPlatformPlayer
extends CharacterBody2D
## A ready-made platform character whose abilities are exactly those of a [KarstPlatformSolver].
##
## It brings a body and a camera, is in the group [code]player[/code], and starts at the entrance of
## the scene's [KarstPlatformLevel]. WASD or the arrow keys walk and climb, and Space jumps. Its
## position is that of its feet.

## Emitted when the character steps into a hazard.
signal hurt
## Emitted when the character reaches the end of the route that [method follow] was given.
signal route_finished

const Controls := preload("platform_controls.gd")
const Figure := preload("platform_figure.gd")
## The character can still jump for this many seconds after leaving a ledge (coyote time).
const LEDGE_GRACE: float = 0.08

## The layer to play on, with the custom data [code]ladder[/code] and [code]hazard[/code]. If this
## is empty, the character plays the scene's first [KarstPlatformLevel].
@export var tile_map_layer: TileMapLayer
## The character's movement abilities. If this is empty, it uses the level's.
@export var solver: KarstPlatformSolver
## How many rows of tiles the camera shows. At 0, the character has no camera.
@export_range(0.0, 60.0, 0.1, "or_greater", "suffix:tiles") var camera_rows: float = 15.0
## Whether a hazard sends the character back to its start.
@export var restarts_when_hurt: bool = true

## Whether the character is holding on to a ladder.
var is_climbing: bool = false

var _controls: Controls = Controls.new()
var _level: KarstPlatformLevel = null
var _default_solver: KarstPlatformSolver = KarstPlatformSolver.new()
var _shape: CollisionShape2D = null
var _figure: Figure = null
var _camera: Camera2D = null
## The size of a tile, in global units.
var _tile_size: Vector2 = Vector2(16.0, 16.0)
var _start: Vector2 = Vector2.ZERO
var _coyote_time_left: float = 0.0
var _is_in_hazard: bool = false


func _ready() -> void:
	set_physics_process(not Engine.is_editor_hint())
	if _shape != null:
		return
	_shape = CollisionShape2D.new()
	_shape.shape = RectangleShape2D.new()
	_figure = Figure.new()
	for part: Node in [_shape, _figure]:
		add_child(part, false, INTERNAL_MODE_FRONT)
	if not Engine.is_editor_hint():
		add_to_group(&"player")
		_start = global_position
		_find_level()
	restart()


func _physics_process(delta: float) -> void:
	if _level == null and _find_level():
		restart()
	var moves: KarstPlatformSolver = _active_solver()
	_coyote_time_left = LEDGE_GRACE if is_on_floor() or is_climbing else _coyote_time_left - delta
	if _controls.update(self, _tile_size, delta):
		route_finished.emit()
	var ladder: float = _ladder_in_reach() if moves.climb_speed > 0.0 else NAN
	var jumps: bool = _controls.jumps and _coyote_time_left > 0.0
	is_climbing = _controls.grabs_ladder and is_finite(ladder) and not jumps
	if jumps:
		_controls.consume_jump()
		_coyote_time_left = 0.0
		velocity.y = -moves.get_jump_speed() * _tile_size.y
	var is_supported: bool = is_climbing or (is_on_floor() and not jumps)
	var horizontal_speed: float = moves.walk_speed if is_supported else moves.get_air_speed()
	var speeds: Vector2 = Vector2(horizontal_speed, moves.climb_speed) * _tile_size
	velocity.x = clampf(_controls.desired_velocity.x, -speeds.x, speeds.x)
	if is_climbing:
		_climb(ladder, speeds, delta)
	else:
		_fall(moves.gravity * _tile_size.y * delta)
	_figure.animate(get_real_velocity() / _tile_size, is_on_floor(), is_climbing, delta)
	var was_in_hazard: bool = _is_in_hazard
	_is_in_hazard = _has_tile_flag(global_position - Vector2(0.0, 0.1) * _tile_size, "hazard")
	if _is_in_hazard and not was_in_hazard:
		if restarts_when_hurt:
			restart()
		hurt.emit()


## Plays a route automatically, with the same moves as a player has. Null returns to the keyboard.
## Threads: any. A call from another thread is deferred to the main one.
func follow(route: KarstPlatformRoute) -> void:
	call_thread_safe(&"_follow", route)


## Returns whether the character is playing a route. Threads: any.
func is_following() -> bool:
	return _controls.route != null


## Moves the character to the level's entrance, or else to its start. Each new level does this too.
## Threads: any. A call from another thread is deferred to the main one.
func restart() -> void:
	call_thread_safe(&"_restart")


func _follow(route: KarstPlatformRoute) -> void:
	_controls.follow(route)


func _restart() -> void:
	if _shape == null:
		return
	var layer: TileMapLayer = _layer()
	if layer != null and layer.tile_set != null:
		_tile_size = Vector2(layer.tile_set.tile_size) * layer.global_scale.abs()
	var size: Vector2 = _active_solver().body_size * _tile_size / global_scale.abs()
	(_shape.shape as RectangleShape2D).size = size
	_shape.position.y = -size.y / 2.0
	_figure.fit(size)
	if Engine.is_editor_hint():
		return
	if _has_level() and layer != null:
		# The start is just above the floor, so that the body overlaps nothing.
		_start = _level.get_entrance_position() + Vector2(0.0, 0.49) * _tile_size
	global_position = _start
	velocity = Vector2.ZERO
	is_climbing = false
	follow(null)
	reset_physics_interpolation()
	_aim_camera()


func _find_level() -> bool:
	if tile_map_layer == null:
		for level: KarstPlatformLevel in get_tree().get_nodes_in_group(&"karst_platform_levels"):
			var tiles: Node2D = level if level.tile_map_layer == null else level.tile_map_layer
			if tiles.is_inside_tree() and tiles.get_world_2d() == get_world_2d():
				_level = level
				break
	if _level != null:
		_level.generated.connect(restart)
	return _level != null


func _has_level() -> bool:
	return tile_map_layer == null and is_instance_valid(_level)


func _layer() -> TileMapLayer:
	return _level.get_layer() if _has_level() else tile_map_layer


func _active_solver() -> KarstPlatformSolver:
	if solver != null:
		return solver
	return _level.solver if _has_level() and _level.solver != null else _default_solver


func _aim_camera() -> void:
	if not (camera_rows > 0.0 and is_inside_tree()):
		return
	if _camera == null:
		_camera = Camera2D.new()
		_camera.position_smoothing_enabled = true
		_camera.process_callback = Camera2D.CAMERA2D_PROCESS_PHYSICS
		add_child(_camera, false, INTERNAL_MODE_FRONT)
	_camera.zoom = (
		Vector2.ONE * get_viewport_rect().size.y / (clampf(camera_rows, 1.0, 1000.0) * _tile_size.y)
	)
	if _has_level():
		var bounds: Rect2i = _level.get_bounds()
		_camera.set_limit(SIDE_LEFT, bounds.position.x)
		_camera.set_limit(SIDE_TOP, bounds.position.y)
		_camera.set_limit(SIDE_RIGHT, bounds.end.x)
		_camera.set_limit(SIDE_BOTTOM, bounds.end.y)
	_camera.reset_smoothing()


func _has_tile_flag(point: Vector2, flag: String) -> bool:
	if _has_level():
		return _level.get_tile_at(point).begins_with("ladder" if flag == "ladder" else "spikes")
	if tile_map_layer == null or tile_map_layer.tile_set == null:
		return false
	var cell: Vector2i = tile_map_layer.local_to_map(tile_map_layer.to_local(point))
	var data: TileData = tile_map_layer.get_cell_tile_data(cell)
	return data != null and data.has_custom_data(flag) and data.get_custom_data(flag)


## Returns the global X of the middle of a ladder that the body touches or stands on, or NAN.
func _ladder_in_reach() -> float:
	var size: Vector2 = _active_solver().body_size
	for x: float in [0.0, -size.x / 2.0, size.x / 2.0]:
		for y: float in [0.02, -size.y / 2.0]:
			var point: Vector2 = global_position + Vector2(x, y) * _tile_size
			if _has_tile_flag(point, "ladder"):
				var layer: TileMapLayer = _layer()
				return (
					layer.to_global(layer.map_to_local(layer.local_to_map(layer.to_local(point)))).x
				)
	return NAN


func _climb(ladder: float, speeds: Vector2, delta: float) -> void:
	velocity.y = clampf(_controls.desired_velocity.y, -speeds.y, speeds.y)
	var off_centre: float = ladder - global_position.x
	if _controls.desired_velocity.x == 0.0 and velocity.y != 0.0:
		velocity.x = clampf(off_centre / delta, -speeds.x, speeds.x)
	var below: Vector2 = global_position + Vector2(0.0, 0.5) * _tile_size
	if is_on_floor() and velocity.y > speeds.y / 2.0 and absf(off_centre) < 0.02 * _tile_size.x:
		if _has_tile_flag(below, "ladder"):
			# This is deeper than the margin of the one-way top, which then lets the body through.
			global_position.y += 1.5 * _layer().global_scale.y
	move_and_slide()
	# A character that lets go of the ladder falls from rest.
	velocity.y = 0.0


## Applying half of the acceleration before the move and half after it makes the arc exact at any
## frame rate.
func _fall(velocity_gain: float) -> void:
	if _controls.cuts_jump and velocity.y < 0.0:
		velocity.y = minf(velocity.y + velocity_gain * 1.5, 0.0)
	velocity.y += velocity_gain / 2.0
	move_and_slide()
	if not is_on_floor() and not is_on_ceiling():
		velocity.y += velocity_gain / 2.0
