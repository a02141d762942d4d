extends "../script_player.gd"
## The endless demo, played by script.

const Game: GDScript = preload("endless.gd")

@onready var _game: Game = get_parent()


func _ready() -> void:
	_play([_fly, _walk, _enter_a_cave, _see_learned_land, _leave_in_mid_stream])


## The workers run in real time, so the clock must too.
func _process(delta: float) -> void:
	if _game.terrain.is_streaming():
		OS.delay_msec(roundi(delta * 1000.0))


func _fly() -> bool:
	_game.glider.set(&"speed", 100.0)
	_game.terrain.origin_shift_distance = 500.0
	var start: Vector2 = _game.place()
	var has_flown: bool = await _until(
		func() -> bool: return _game.place().distance_to(start) > 700
	)
	_game.terrain.origin_shift_distance = 0.0
	var trees: int = (_game.terrain.get_node("Conifers") as KarstScatter).get_instance_count()
	_say("You fly 700 m, with %d conifers in view." % trees)
	return has_flown and trees > 1000 and _game.terrain.offset != Vector2i.ZERO


func _walk() -> bool:
	_game.walk_at(_game.glider.position)
	var start: Vector3 = _game.player.position
	_game.player.scripted_velocity = Vector3(3.0, 0.0, 4.0)
	await get_tree().create_timer(10.0).timeout
	var here: Vector3 = _game.player.position
	_say("You land and walk %d m." % here.distance_to(start))
	return here.distance_to(start) > 5.0 and here.y > _game.terrain.get_height_at(here) - 15.0


func _enter_a_cave() -> bool:
	if not _game.go_to_cave():
		return false
	var grid: NavGrid3D = NavGrid3D.new()
	grid.mode = NavGrid3D.MODE_WALK
	grid.size = Vector3(120.0, 90.0, 120.0)
	grid.step_height = 0.6
	grid.position = _game.player.position
	_game.add_child(grid)
	await grid.baked
	await get_tree().create_timer(2.0).timeout
	for point: Vector3 in _deepest_way(grid):
		if not await _until(_walks_to.bind(point)):
			return false
	_game.player.scripted_velocity = Vector3.ZERO
	_say("You walk into a cave, to %d m under the ground." % _depth(_game.player.position))
	return _depth(_game.player.position) > 10.0


func _see_learned_land() -> bool:
	_game.fly()
	var before: float = _game.terrain.get_height_at(Vector3.ZERO)
	_game.swap_land()
	await _game.terrain.generated
	_say("You swap to the learned land.")
	return absf(_game.terrain.get_height_at(Vector3.ZERO) - before) > 1.0


func _leave_in_mid_stream() -> bool:
	_game.glider.position.x += 50000.0
	_game.terrain.seed += 1
	_game.terrain.generate_async()
	await get_tree().process_frame
	_say("You jump 50 km, change the seed and quit.")
	return _game.terrain.is_generating()


func _depth(point: Vector3) -> float:
	return _game.terrain.get_height_at(point) - point.y


func _deepest_way(grid: NavGrid3D) -> PackedVector3Array:
	var goal: Vector3 = _game.player.position
	for attempt: int in 3000:
		var point: Vector3 = grid.get_random_reachable_point(_game.player.position, 55.0)
		if point.is_finite() and _depth(point) > _depth(goal):
			goal = point
	return grid.find_path(_game.player.position, goal)


func _walks_to(point: Vector3) -> bool:
	var way: Vector3 = (point - _game.player.position) * Vector3(1.0, 0.0, 1.0)
	_game.player.scripted_velocity = way.normalized() * 5.0
	return way.length() < 0.5
