extends "../script_player.gd"
## The digging demo, played by script with the keys and the mouse buttons.

const Game: GDScript = preload("digging.gd")

var _untouched: Array = []
var _at_home: Array = []

var _game: Game:
	get:
		return get_tree().current_scene


func _ready() -> void:
	name = "Tour"
	_play([_begin, _dig, _pile, _fell, _bomb, _travel, _come_back, _go_home, _start_afresh])


func _begin() -> bool:
	await _press(KEY_BACKSPACE)
	await _wait(1.0)
	_untouched = _survey(Vector3.ZERO)
	return _game.player.is_on_floor()


func _dig() -> bool:
	var change: float = await _use_spade(MOUSE_BUTTON_LEFT, 0.5)
	_say("You dig %.1f m deep." % -change)
	return change < -0.5


func _pile() -> bool:
	var change: float = await _use_spade(MOUSE_BUTTON_RIGHT, -0.6)
	_say("You pile up %.1f m." % change)
	return change > 0.5


func _fell() -> bool:
	var trees: KarstScatter = _game.woods.trees[0]
	var id: int = trees.find_instance(_game.player.position, 100.0)
	var foot: Vector3 = trees.get_instance_transform(id).origin
	await _put_player(foot + Vector3(-_game.camera.h_offset, 0.0, 3.0))
	await _look(0.0, 0.0)
	await _press(KEY_F)
	await _wait(4.0)
	var has_fallen: bool = _game.woods.get_children().any(
		func(tree: Node3D) -> bool: return tree.basis.y.angle_to(Vector3.UP) > 1.0
	)
	_say("You fell a tree.")
	return has_fallen and not trees.has_instance(id) and _game.woods.stumps.find_instance(foot) != 0


func _bomb() -> bool:
	var regions: Array[AABB] = []
	_game.terrain.region_changed.connect(func(region: AABB) -> void: regions.append(region))
	await _look(1.0, 5.0)
	await _press(KEY_B)
	if not await _until(func() -> bool: return not regions.is_empty()):
		return false
	var middle: Vector3 = regions[0].get_center()
	var depth: float = 0.0
	for side: Vector3 in [Vector3.LEFT, Vector3.RIGHT]:
		depth += (_height(middle + side * 5.0) - _height(middle)) / 2.0
	await _put_player(middle)
	_say("You throw a bomb, and stand in a crater %.1f m under its rim." % depth)
	return depth > 2.0 and _game.player.is_on_floor()


func _travel() -> bool:
	_at_home = _survey(Vector3.ZERO)
	await _put_player(Vector3(3000.0, 0.0, -1700.0))
	_say("You jump %d m, and the origin follows." % _game.place().length())
	return _game.terrain.offset != Vector2i.ZERO and await _fell() and await _bomb()


func _come_back() -> bool:
	var here: Vector3 = _game.player.position
	var eye: Transform3D = _game.camera.global_transform
	var place: Vector2 = _game.place()
	var left: Array = _survey(here)
	get_tree().reload_current_scene()
	await _wait(1.0)
	_say("You leave, and come back %.2f m from there." % _game.place().distance_to(place))
	return (
		_game.place().distance_to(place) < 0.1
		and _game.camera.global_position.distance_to(eye.origin) < 0.2
		and _survey(here) == left
	)


func _go_home() -> bool:
	var offset: Vector2 = _game.terrain.offset * _game.terrain.cell_size
	await _put_player(-Vector3(offset.x, 0.0, offset.y))
	_say("You jump home, to your pit, your heap and your crater.")
	return _survey(Vector3.ZERO) == _at_home and _at_home != _untouched


func _start_afresh() -> bool:
	await _press(KEY_BACKSPACE)
	await _wait(1.0)
	_say("You start afresh.")
	return _survey(Vector3.ZERO) == _untouched


## The heights and all that stands around a position.
func _survey(middle: Vector3) -> Array:
	var area: AABB = AABB(middle, Vector3.ZERO).grow(60.0)
	var facts: Array = []
	for x: int in 120:
		for z: int in 120:
			facts.append(_height(area.position + Vector3(x, 0.0, z)))
	for scatter: KarstScatter in _game.terrain.get_children():
		facts.append(scatter.get_instance_ids(area))
	return facts


## Returns by how much the ground has changed where the spade began.
func _use_spade(button: MouseButton, heading: float) -> float:
	await _look(heading, 14.0)
	var spot: Vector3 = _game.aim["position"]
	var event: InputEventMouseButton = InputEventMouseButton.new()
	event.button_index = button
	event.pressed = true
	Input.parse_input_event(event.duplicate())
	await _wait(1.5)
	event.pressed = false
	Input.parse_input_event(event)
	return _height(spot) - spot.y


func _press(key: Key) -> void:
	var event: InputEventKey = InputEventKey.new()
	event.physical_keycode = key
	for is_pressed: bool in [true, false]:
		event.pressed = is_pressed
		Input.parse_input_event(event.duplicate())
	await get_tree().process_frame


func _look(heading: float, pitch: float) -> void:
	_game.player.rotation.y = heading
	_game.player.camera_pitch = pitch
	await _wait(0.2)


func _put_player(at: Vector3) -> void:
	_game.player.position = Vector3(at.x, _height(at) + 0.2, at.z)
	await _wait(1.0)


func _height(at: Vector3) -> float:
	return _game.terrain.get_height_at(at)


func _wait(seconds: float) -> void:
	await get_tree().create_timer(seconds).timeout
