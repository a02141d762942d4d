@tool
@icon("../icons/player.svg")
class_name KarstPlayer
extends CharacterBody3D
## A ready-made player, for trying a scene before the game has its own.
##
## It brings a body, a camera and, if the scene has no light, daylight. It is in the group
## [code]player[/code], so collectors chase it. WASD or the arrow keys walk, Shift runs, Space jumps
## and the mouse looks. Esc frees the mouse, and a click takes it again.
## [br][br]
## The player walks up stairs, and swims in a [KarstWater]. To make a ladder for the player, put its
## [NavigationLink3D] in the group [code]karst_ladders[/code].

const Daylight := preload("daylight.gd")
const Ladder := preload("ladder.gd")
const StandIn := preload("stand_in.gd")
const Steps := preload("steps.gd")
## The camera turns by this many radians for each pixel that the mouse moves.
const LOOK_SPEED: float = 0.003
## The limit on every speed, in metres a second.
const _MAX_SPEED: float = 1000.0
## A swimmer's feet are this many metres under the surface.
const _SWIMMING_DEPTH: float = 1.3
const _SWIMMING_SPEED_SHARE: float = 0.6
## In water the player climbs slopes up to this many radians, or a steep bank would be a trap.
const _MAX_BANK_ANGLE: float = 1.2
const _EYE_HEIGHT: float = 1.7
## A player who falls off the land restarts at this many metres below the start.
const FALL_LIMIT: float = 200.0

## The speed without Shift.
@export_range(0.0, 20.0, 0.1, "or_greater", "suffix:m/s") var walk_speed: float = 3.0
## The speed with Shift. The default outruns every collector but an infuriated one.
@export_range(0.0, 20.0, 0.1, "or_greater", "suffix:m/s") var run_speed: float = 5.5
## The upward speed at the start of a jump.
@export_range(0.0, 20.0, 0.1, "or_greater", "suffix:m/s") var jump_speed: float = 5.0
## The highest stair or kerb that the player walks up without a jump.
@export_range(0.0, 1.0, 0.01, "suffix:m") var step_height: float = 0.3
## How far behind the player the camera follows.
@export_range(0.0, 30.0, 0.1, "or_greater", "suffix:m") var camera_distance: float = 6.0
## How far the camera looks down, in degrees, until the mouse turns it.
@export_range(-30.0, 75.0, 0.1, "degrees") var camera_pitch: float = 17.0:
	set(value):
		camera_pitch = value
		if _boom != null and is_finite(value):
			_boom.rotation_degrees.x = -value
## Whether to add a sun and a sky to a scene that has neither a light nor an environment.
@export var adds_daylight: bool = true

## While no key is held, the player moves with this velocity. A script can use it to steer.
var scripted_velocity: Vector3 = Vector3.ZERO

var _model: Node3D = null
var _boom: SpringArm3D = null
var _start: Vector3 = Vector3.INF
var _ladder: Ladder = Ladder.new()


func _enter_tree() -> void:
	if not Engine.is_editor_hint():
		add_to_group(&"player")


func _ready() -> void:
	if _model == null:
		_model = StandIn.add_to(self)
	set_physics_process(not Engine.is_editor_hint())
	if Engine.is_editor_hint() or _boom != null:
		return
	floor_snap_length = maxf(floor_snap_length, 0.4)
	_add_camera()
	if adds_daylight:
		_add_daylight.call_deferred()


func _unhandled_input(event: InputEvent) -> void:
	if Engine.is_editor_hint():
		return
	if event is InputEventMouseButton and event.is_pressed():
		Input.mouse_mode = Input.MOUSE_MODE_CAPTURED
	elif event.is_action_pressed(&"ui_cancel"):
		Input.mouse_mode = Input.MOUSE_MODE_VISIBLE
	elif event is InputEventMouseMotion and Input.mouse_mode == Input.MOUSE_MODE_CAPTURED:
		var turn: Vector2 = (event as InputEventMouseMotion).screen_relative * LOOK_SPEED
		_boom.rotation.y -= turn.x
		_boom.rotation.x = clampf(_boom.rotation.x - turn.y, -1.3, 0.6)


func _physics_process(delta: float) -> void:
	if not _start.is_finite():
		ProceduralTerrain._lift_if_buried(self)
		_start = global_position
	elif velocity.y < -3.0:
		_recover_from_fall()
	var desired_velocity: Vector3 = _read_desired_velocity()
	desired_velocity = (
		desired_velocity.limit_length(_MAX_SPEED) if desired_velocity.is_finite() else Vector3.ZERO
	)
	if not _ladder.carry(self, desired_velocity, delta):
		_walk_or_swim(desired_velocity, delta)
	# The body goes up a step at once, and its model and the camera follow smoothly.
	_model.position.y *= exp(-14.0 * delta)
	_boom.position.y = _EYE_HEIGHT + _model.position.y
	_boom.spring_length = camera_distance
	if not desired_velocity.is_zero_approx():
		var heading: float = atan2(-desired_velocity.x, -desired_velocity.z)
		_model.global_rotation.y = rotate_toward(_model.global_rotation.y, heading, 12.0 * delta)


func _walk_or_swim(desired_velocity: Vector3, delta: float) -> void:
	velocity = Vector3(desired_velocity.x, velocity.y, desired_velocity.z)
	var water: KarstWater = _find_water()
	var depth: float = water.get_level_at(global_position) - global_position.y if water else 0.0
	# The margin keeps a swimmer from falling and floating by turns.
	if depth > _SWIMMING_DEPTH - 0.1:
		velocity = desired_velocity * _SWIMMING_SPEED_SHARE + water.get_flow_at(global_position)
		velocity.y = minf((depth - _SWIMMING_DEPTH) * 4.0, 2.0)
	elif not is_on_floor():
		velocity += get_gravity() * delta
	elif Input.is_physical_key_pressed(KEY_SPACE):
		velocity.y = minf(jump_speed, _MAX_SPEED) if jump_speed > 0.0 else 0.0
	else:
		var rise: float = Steps.find_rise(self, velocity * delta, step_height)
		if rise > 0.0:
			global_position.y += rise
			_model.position.y -= rise
	var max_angle: float = floor_max_angle
	if water != null:
		floor_max_angle = maxf(max_angle, _MAX_BANK_ANGLE)
	move_and_slide()
	floor_max_angle = max_angle


## Returns the water that the player's feet are in or just above, or null.
func _find_water() -> KarstWater:
	for water: KarstWater in get_tree().get_nodes_in_group(&"karst_waters"):
		var is_here: bool = water.get_world_3d() == get_world_3d()
		if is_here and water.get_level_at(global_position) > global_position.y - 0.5:
			return water
	return null


## The land may have been regenerated above the player, or the player may have left its edge.
func _recover_from_fall() -> void:
	var has_left: bool = global_position.y < _start.y - FALL_LIMIT and not _is_over_terrain()
	if has_left:
		global_position = _start
	if ProceduralTerrain._lift_if_buried(self) or has_left:
		velocity = Vector3.ZERO


func _read_desired_velocity() -> Vector3:
	var keys: Vector3 = Vector3(
		_key_strength(KEY_D, KEY_RIGHT) - _key_strength(KEY_A, KEY_LEFT),
		0.0,
		_key_strength(KEY_S, KEY_DOWN) - _key_strength(KEY_W, KEY_UP)
	)
	if keys == Vector3.ZERO:
		return scripted_velocity
	var speed: float = run_speed if Input.is_physical_key_pressed(KEY_SHIFT) else walk_speed
	return keys.normalized().rotated(Vector3.UP, _boom.global_rotation.y) * speed


func _key_strength(letter: Key, arrow: Key) -> float:
	return float(Input.is_physical_key_pressed(letter) or Input.is_physical_key_pressed(arrow))


## A terrain calls this after it has shifted the origin of the world.
func _shift_origin(by: Vector3) -> void:
	_start += by


func _terrains() -> Array[Node]:
	return get_tree().get_nodes_in_group(&"karst_terrains").filter(
		func(terrain: Node3D) -> bool: return terrain.get_world_3d() == get_world_3d()
	)


func _is_over_terrain() -> bool:
	for terrain: ProceduralTerrain in _terrains():
		if terrain.collision_enabled and not is_nan(terrain.get_height_at(global_position)):
			return true
	return false


func _add_daylight() -> void:
	Daylight.add_if_missing(self)


func _add_camera() -> void:
	_boom = SpringArm3D.new()
	_boom.position.y = _EYE_HEIGHT
	camera_pitch = camera_pitch
	_boom.margin = 0.3
	_boom.add_excluded_object(get_rid())
	var camera: Camera3D = Camera3D.new()
	_boom.add_child(camera)
	add_child(_boom, false, Node.INTERNAL_MODE_BACK)
	# With physics on its own thread, the arm would use this shape before it has been made.
	camera.get_pyramid_shape_rid()
