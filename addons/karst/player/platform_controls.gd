@tool
extends RefCounted
## What a platform player presses: from the keys, or so as to play a route.

## For this many seconds, a press of the jump key waits for a floor.
const JUMP_PATIENCE: float = 0.1
## A step that takes this many seconds longer than planned has gone wrong.
const STEP_PATIENCE: float = 1.0
const FULL_SPEED: float = 1e9

## The velocity that it asks for, of which the body gives what it can.
var wish: Vector2 = Vector2.ZERO
var jumps: bool = false
var cuts_jump: bool = false
## It takes a ladder, if one is in reach.
var holds: bool = false
var route: KarstPlatformRoute = null

var _steps: Array[Dictionary] = []
var _step_time: float = 0.0
var _jump_wish: float = 0.0
var _was_pressed: bool = false


func follow(new_route: KarstPlatformRoute) -> void:
	route = new_route if new_route != null and new_route.found else null
	_step_time = 0.0
	if route != null:
		_steps = route.get_steps()
		# It may be in the air, or beside the start.
		_steps.push_front({"action": "walk", "to": route.points[0], "duration": 3.0})


func note_jump() -> void:
	_jump_wish = 0.0


## `tile` is the size of one. Returns whether a route has just ended.
func decide(body: CharacterBody2D, tile: Vector2, delta: float) -> bool:
	if route == null:
		_read_keys(body, delta)
		return false
	while not _steps.is_empty() and _is_done(body, tile):
		_steps.pop_front()
		_step_time = 0.0
	if _steps.is_empty() or _step_time > _steps[0]["duration"] + STEP_PATIENCE:
		route = null
		wish = Vector2.ZERO
		jumps = false
		return _steps.is_empty()
	_steer(_steps[0], body, delta)
	_step_time += delta
	return false


func _read_keys(body: CharacterBody2D, delta: float) -> void:
	wish.x = (_pressed(KEY_D, KEY_RIGHT) - _pressed(KEY_A, KEY_LEFT)) * FULL_SPEED
	wish.y = (_pressed(KEY_S, KEY_DOWN) - _pressed(KEY_W, KEY_UP)) * FULL_SPEED
	var is_pressed: bool = Input.is_physical_key_pressed(KEY_SPACE)
	_jump_wish = JUMP_PATIENCE if is_pressed and not _was_pressed else _jump_wish - delta
	_was_pressed = is_pressed
	jumps = _jump_wish > 0.0
	cuts_jump = not is_pressed
	var is_climbing: bool = body.get(&"is_climbing")
	if wish.y != 0.0:
		# Not on the way up, or no jump could leave a ladder.
		holds = is_climbing or body.velocity.y >= 0.0
	else:
		holds = is_climbing and not body.is_on_floor()


func _pressed(key: Key, other: Key) -> float:
	return float(Input.is_physical_key_pressed(key) or Input.is_physical_key_pressed(other))


func _is_flight(step: Dictionary) -> bool:
	return step["action"] in ["jump", "fall"]


func _is_done(body: CharacterBody2D, tile: Vector2) -> bool:
	var step: Dictionary = _steps[0]
	# The way to the start has no time. A body that was just put there has yet to feel its floor.
	var has_landed: bool = _step_time > 0.0 and (body.is_on_floor() or body.get(&"is_climbing"))
	if _is_flight(step) or (not has_landed and "start_time" not in step):
		return has_landed
	var gap: Vector2 = ((step["to"] - body.global_position) / tile).abs()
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
		holds = step["ends_on_ladder"] and drop > 0.0 and feet.y + drop >= aim.y
		aim.x = (
			route.get_position_at(step["start_time"] + minf(_step_time + delta, step["duration"])).x
		)
	else:
		holds = step["action"] == "climb" or not body.is_on_floor()
	# A hair above, so that its feet catch on no floor beside the ladder.
	wish = (aim - Vector2(0.0, 0.1) - feet) / delta
