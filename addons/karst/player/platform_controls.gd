@tool
extends RefCounted
## The input of a platform player, which comes from the keyboard or from a route that it plays.

## A press of the jump key is remembered for this many seconds, in case the body lands.
const JUMP_BUFFER_TIME: float = 0.1
## A step that takes this many seconds longer than planned has failed.
const STEP_TIMEOUT: float = 1.0
const FULL_SPEED: float = 1e9

## The body moves as near to this velocity as its speed limits allow.
var desired_velocity: Vector2 = Vector2.ZERO
var jumps: bool = false
var cuts_jump: bool = false
## The body grabs a ladder if this is set and one is in reach.
var grabs_ladder: bool = false
var route: KarstPlatformRoute = null

var _steps: Array[Dictionary] = []
var _step_time: float = 0.0
var _jump_buffer_left: float = 0.0
var _was_pressed: bool = false


func follow(new_route: KarstPlatformRoute) -> void:
	route = new_route if new_route != null and new_route.found else null
	_step_time = 0.0
	if route != null:
		_steps = route.get_steps()
		# The first step walks to the start, since the body may be in the air or beside it.
		_steps.push_front({"action": "walk", "to": route.points[0], "duration": 3.0})


func consume_jump() -> void:
	_jump_buffer_left = 0.0


## Updates the input for this frame. Returns whether a route has just been completed.
func update(body: CharacterBody2D, tile_size: Vector2, delta: float) -> bool:
	if route == null:
		_read_keys(body, delta)
		return false
	while not _steps.is_empty() and _is_step_done(body, tile_size):
		_steps.pop_front()
		_step_time = 0.0
	if _steps.is_empty() or _step_time > _steps[0]["duration"] + STEP_TIMEOUT:
		route = null
		desired_velocity = Vector2.ZERO
		jumps = false
		return _steps.is_empty()
	_steer(_steps[0], body, delta)
	_step_time += delta
	return false


func _read_keys(body: CharacterBody2D, delta: float) -> void:
	desired_velocity.x = (_pressed(KEY_D, KEY_RIGHT) - _pressed(KEY_A, KEY_LEFT)) * FULL_SPEED
	desired_velocity.y = (_pressed(KEY_S, KEY_DOWN) - _pressed(KEY_W, KEY_UP)) * FULL_SPEED
	var is_pressed: bool = Input.is_physical_key_pressed(KEY_SPACE)
	_jump_buffer_left = (
		JUMP_BUFFER_TIME if is_pressed and not _was_pressed else _jump_buffer_left - delta
	)
	_was_pressed = is_pressed
	jumps = _jump_buffer_left > 0.0
	cuts_jump = not is_pressed
	var is_climbing: bool = body.get(&"is_climbing")
	if desired_velocity.y != 0.0:
		# A rising body grabs no ladder, or no jump could ever leave one.
		grabs_ladder = is_climbing or body.velocity.y >= 0.0
	else:
		grabs_ladder = is_climbing and not body.is_on_floor()


func _pressed(key: Key, other: Key) -> float:
	return float(Input.is_physical_key_pressed(key) or Input.is_physical_key_pressed(other))


func _is_flight(step: Dictionary) -> bool:
	return step["action"] in ["jump", "fall"]


func _is_step_done(body: CharacterBody2D, tile_size: Vector2) -> bool:
	var step: Dictionary = _steps[0]
	# The walk to the start has no start time. A body that was just placed there has not detected
	# its floor yet.
	var has_landed: bool = _step_time > 0.0 and (body.is_on_floor() or body.get(&"is_climbing"))
	if _is_flight(step) or (not has_landed and "start_time" not in step):
		return has_landed
	var gap: Vector2 = ((step["to"] - body.global_position) / tile_size).abs()
	if _steps.size() > 1 and _steps[1]["action"] == "fall" and not step.get("ends_on_ladder", true):
		return gap.x < 0.03 and not body.is_on_floor()
	return gap.x < 0.002 and gap.y < 0.02


func _steer(step: Dictionary, body: CharacterBody2D, delta: float) -> void:
	var aim: Vector2 = step["to"]
	var feet: Vector2 = body.global_position
	jumps = step["action"] == "jump" and _step_time == 0.0
	cuts_jump = false
	if _is_flight(step):
		var drop: float = body.velocity.y * delta
		grabs_ladder = step["ends_on_ladder"] and drop > 0.0 and feet.y + drop >= aim.y
		aim.x = (
			route.get_position_at(step["start_time"] + minf(_step_time + delta, step["duration"])).x
		)
	else:
		grabs_ladder = step["action"] == "climb" or not body.is_on_floor()
	# The target is raised slightly, so that the feet do not catch on a floor beside the ladder.
	desired_velocity = (aim - Vector2(0.0, 0.1) - feet) / delta
