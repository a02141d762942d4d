@tool
@icon("../icons/platform_player.svg")
class_name KarstPlatformPlayer
extends CharacterBody2D
## A ready-made platform character that can do just what a [KarstPlatformSolver] says.
##
## It brings a body and a camera, is in the group [code]player[/code], and starts at the entrance of
## the scene's [KarstPlatformLevel]. WASD or the arrow keys walk and climb, and Space jumps. Its
## position is that of its feet.

## It has stepped into a hazard.
signal hurt
## It has come to the end of the route that [method follow] was given.
signal route_finished

const Controls := preload("platform_controls.gd")
const Figure := preload("platform_figure.gd")
## For this many seconds after leaving a ledge, it can still jump.
const LEDGE_GRACE: float = 0.08

## The tiles that it plays on, with the custom data [code]ladder[/code] and [code]hazard[/code].
## Without any, it plays the scene's first [KarstPlatformLevel].
@export var tile_map_layer: TileMapLayer
## What it can do. Without one, it takes the level's.
@export var solver: KarstPlatformSolver
## How many rows of tiles its camera shows. At 0 it has no camera.
@export_range(0.0, 60.0, 0.1, "or_greater", "suffix:tiles") var camera_rows: float = 15.0
## Whether a hazard sends it back to its start.
@export var restarts_when_hurt: bool = true

## Whether it holds on to a ladder.
var is_climbing: bool = false

var _controls: Controls = Controls.new()
var _level: KarstPlatformLevel = null
var _usual: KarstPlatformSolver = KarstPlatformSolver.new()
var _shape: CollisionShape2D = null
var _figure: Figure = null
var _camera: Camera2D = null
## The size of a tile, in global units.
var _tile: Vector2 = Vector2(16.0, 16.0)
var _start: Vector2 = Vector2.ZERO
var _grace: float = 0.0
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
	var moves: KarstPlatformSolver = _moves()
	_grace = LEDGE_GRACE if is_on_floor() or is_climbing else _grace - delta
	if _controls.decide(self, _tile, delta):
		route_finished.emit()
	var ladder: float = _ladder_in_reach() if moves.climb_speed > 0.0 else NAN
	var jumps: bool = _controls.jumps and _grace > 0.0
	is_climbing = _controls.holds and is_finite(ladder) and not jumps
	if jumps:
		_controls.note_jump()
		_grace = 0.0
		velocity.y = -moves.get_jump_speed() * _tile.y
	var is_held: bool = is_climbing or (is_on_floor() and not jumps)
	var across: float = moves.walk_speed if is_held else moves.get_air_speed()
	var speeds: Vector2 = Vector2(across, moves.climb_speed) * _tile
	velocity.x = clampf(_controls.wish.x, -speeds.x, speeds.x)
	if is_climbing:
		_climb(ladder, speeds, delta)
	else:
		_fall(moves.gravity * _tile.y * delta)
	_figure.animate(get_real_velocity() / _tile, is_on_floor(), is_climbing, delta)
	var was_in_hazard: bool = _is_in_hazard
	_is_in_hazard = _is_marked(global_position - Vector2(0.0, 0.1) * _tile, "hazard")
	if _is_in_hazard and not was_in_hazard:
		if restarts_when_hurt:
			restart()
		hurt.emit()


## Plays a route by itself, with the same moves as a player has. Null gives the keys back.
## Threads: any. A call from another thread is deferred to the main one.
func follow(route: KarstPlatformRoute) -> void:
	call_thread_safe(&"_follow", route)


## Whether it is playing a route. Threads: any.
func is_following() -> bool:
	return _controls.route != null


## Puts it at the level's entrance, or else where it started. Each new level does this too.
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
		_tile = Vector2(layer.tile_set.tile_size) * layer.global_scale.abs()
	var size: Vector2 = _moves().body_size * _tile / global_scale.abs()
	(_shape.shape as RectangleShape2D).size = size
	_shape.position.y = -size.y / 2.0
	_figure.fit(size)
	if Engine.is_editor_hint():
		return
	if _has_level() and layer != null:
		# A hair above the floor, so that it starts in nothing.
		_start = _level.get_entrance_position() + Vector2(0.0, 0.49) * _tile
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


func _moves() -> KarstPlatformSolver:
	if solver != null:
		return solver
	return _level.solver if _has_level() and _level.solver != null else _usual


func _aim_camera() -> void:
	if not (camera_rows > 0.0 and is_inside_tree()):
		return
	if _camera == null:
		_camera = Camera2D.new()
		_camera.position_smoothing_enabled = true
		_camera.process_callback = Camera2D.CAMERA2D_PROCESS_PHYSICS
		add_child(_camera, false, INTERNAL_MODE_FRONT)
	_camera.zoom = (
		Vector2.ONE * get_viewport_rect().size.y / (clampf(camera_rows, 1.0, 1000.0) * _tile.y)
	)
	if _has_level():
		var bounds: Rect2i = _level.get_bounds()
		_camera.set_limit(SIDE_LEFT, bounds.position.x)
		_camera.set_limit(SIDE_TOP, bounds.position.y)
		_camera.set_limit(SIDE_RIGHT, bounds.end.x)
		_camera.set_limit(SIDE_BOTTOM, bounds.end.y)
	_camera.reset_smoothing()


func _is_marked(place: Vector2, mark: String) -> bool:
	if _has_level():
		return _level.get_tile_at(place).begins_with("ladder" if mark == "ladder" else "spikes")
	if tile_map_layer == null or tile_map_layer.tile_set == null:
		return false
	var cell: Vector2i = tile_map_layer.local_to_map(tile_map_layer.to_local(place))
	var data: TileData = tile_map_layer.get_cell_tile_data(cell)
	return data != null and data.has_custom_data(mark) and data.get_custom_data(mark)


## The global X of the middle of a ladder that it touches or stands on, or NAN.
func _ladder_in_reach() -> float:
	var size: Vector2 = _moves().body_size
	for x: float in [0.0, -size.x / 2.0, size.x / 2.0]:
		for y: float in [0.02, -size.y / 2.0]:
			var place: Vector2 = global_position + Vector2(x, y) * _tile
			if _is_marked(place, "ladder"):
				var layer: TileMapLayer = _layer()
				return (
					layer.to_global(layer.map_to_local(layer.local_to_map(layer.to_local(place)))).x
				)
	return NAN


func _climb(ladder: float, speeds: Vector2, delta: float) -> void:
	velocity.y = clampf(_controls.wish.y, -speeds.y, speeds.y)
	var off_centre: float = ladder - global_position.x
	if _controls.wish.x == 0.0 and velocity.y != 0.0:
		velocity.x = clampf(off_centre / delta, -speeds.x, speeds.x)
	var below: Vector2 = global_position + Vector2(0.0, 0.5) * _tile
	if is_on_floor() and velocity.y > speeds.y / 2.0 and absf(off_centre) < 0.02 * _tile.x:
		if _is_marked(below, "ladder"):
			# Deeper than the margin of the one-way top, which then lets it through.
			global_position.y += 1.5 * _layer().global_scale.y
	move_and_slide()
	# If it lets go, it falls from rest.
	velocity.y = 0.0


## Half of the gain before the move and half after it makes the arc exact at any frame rate.
func _fall(gain: float) -> void:
	if _controls.cuts_jump and velocity.y < 0.0:
		velocity.y = minf(velocity.y + gain * 1.5, 0.0)
	velocity.y += gain / 2.0
	move_and_slide()
	if not is_on_floor() and not is_on_ceiling():
		velocity.y += gain / 2.0
