extends SceneTree
## Plays one situation that can stall a frame, and prints what it costs. Arguments: SITUATION SIZE
##
## It also runs on the first release, so it sets newer options only where they exist.

const FrameMeter = preload("frame_meter.gd")

var _meter = FrameMeter.new(self)


func _initialize():
	await process_frame
	var arguments = OS.get_cmdline_user_args()
	var result = await call("_" + arguments[0], int(arguments[1]))
	print("RESULT ", result if result else _meter.summary())
	quit()


func _add(node, properties = {}, parent = root):
	for property in properties:
		if property in node:
			node.set(property, properties[property])
	parent.add_child(node)
	return node


func _box(size, at, body = StaticBody3D.new()):
	var shape = BoxShape3D.new()
	shape.size = size
	_add(CollisionShape3D.new(), {shape = shape}, body)
	return _add(body, {position = at})


func _grid(properties):
	var grid = _add(NavGrid3D.new(), properties.merged({works_in_background = true}))
	await grid.baked
	return grid


func _eroded_land(layer_count, properties = {}):
	var layers: Array[KarstLayer] = []
	for index in layer_count:
		layers.append(KarstErosionLayer.new())
	var land = {endless = true, view_distance = 100.0, layers = layers}
	return _add(ProceduralTerrain.new(), properties.merged(land))


func _spot(index):
	return Vector3(index % 71 * 3 - 100, 0, index / 71 * 3 - 100)


func _seconds_since(start):
	return "%.2f s" % ((Time.get_ticks_usec() - start) / 1e6)


func _generate(side):
	var size = Vector2i(side, side)
	var terrain = _add(ProceduralTerrain.new(), {generate_on_ready = false, resolution = size})
	# The second turn also has old land to take away.
	for turn in 2:
		terrain.seed = turn
		await _meter.frame(terrain.generate_async)
		await _meter.until_idle(terrain.is_generating, 100)


func _generate_under_grid(width):
	var terrain = _add(ProceduralTerrain.new(), {resolution = Vector2i(width + 1, width + 1)})
	for index in 3:
		var scatter = {seed = index, collision_shape = CapsuleShape3D.new()}
		_add(KarstScatter.new(), scatter, terrain).meshes = [BoxMesh.new()]
	var grid = await _grid({mode = NavGrid3D.MODE_WALK, size = Vector3(width, 64, width)})
	terrain.finish_streaming()
	await process_frame
	terrain.seed += 1
	await _meter.frame(terrain.generate_async)
	await _meter.until_idle(terrain.is_generating, 5)
	await _meter.until_idle(grid.is_baking, 100)


func _spawn(count):
	_box(Vector3(4000, 1, 4000), Vector3.DOWN / 2)
	var totals = []
	for is_plain in [true, false]:
		var bodies = []
		var add_all = func():
			for index in count:
				bodies.append(_add(_new_body(is_plain), {position = _spot(index)}))
		_meter = FrameMeter.new(self)
		await _meter.frame(add_all)
		await _meter.frames(2)
		totals.append(_meter.own_total())
		bodies.map(func(body): body.free())
		await process_frame
	return "%d ms, %.1f of plain bodies" % [totals[1], totals[1] / totals[0]]


## A plain body has what a collector gets by itself: a shape and a mesh.
func _new_body(is_plain):
	if not is_plain:
		var collector = DebtCollectorAI.new()
		collector.movement_mode = DebtCollectorAI.MOVEMENT_SNAP
		return collector
	if not has_meta("shape"):
		set_meta("shape", CapsuleShape3D.new())
		set_meta("mesh", CapsuleMesh.new())
	var body = CharacterBody3D.new()
	var shape = CollisionShape3D.new()
	shape.shape = get_meta("shape")
	shape.position.y = 1.0
	var look = MeshInstance3D.new()
	look.mesh = get_meta("mesh")
	body.add_child(shape)
	body.add_child(look)
	return body


## Returns the terrain, its viewer and the grid that follows the viewer.
func _crowd_on_endless_land(count):
	var terrain = _add(ProceduralTerrain.new(), {endless = true, view_distance = 200.0})
	var player = _add(Node3D.new())
	terrain.add_viewer(player)
	var walking = {mode = NavGrid3D.MODE_WALK, size = Vector3(192, 64, 192), follow_target = player}
	var grid = await _grid(walking)
	var columns = ceili(sqrt(count))
	for index in count:
		var at = (Vector3(index % columns, 0, index / columns) / columns - Vector3.ONE / 2) * 120
		at.y = terrain.get_height_at(at)
		_add(_new_body(false), {nav_grid = grid, position = at})
	await FrameMeter.new(self).frames(120)
	return [terrain, player, grid]


func _left_behind(count):
	var scene = await _crowd_on_endless_land(count)
	scene[1].position.x += 5000.0
	await _meter.frames(420)


func _shift(count):
	var scene = await _crowd_on_endless_land(count)
	var steady = FrameMeter.new(self)
	await steady.frames(30)
	for turn in 4:
		await _meter.frame(scene[0].shift_origin.bind(Vector3.RIGHT * 2048 * (1 - turn % 2 * 2)))
		await _meter.frames(30)
	return "%s; without a shift %s" % [_meter.summary(), steady.summary()]


func _worker_path(width):
	_box(Vector3(2, 50, width * 0.8), Vector3.ZERO)
	var size = Vector3(width, 64, width)
	var grid = await _grid({algorithm = NavGrid3D.ALGORITHM_DIJKSTRA, size = size})
	var end = Vector3.RIGHT * width * 0.47
	var task = WorkerThreadPool.add_task(grid.find_path.bind(-end, end))
	await _meter.until_idle(func(): return not WorkerThreadPool.is_task_completed(task))
	WorkerThreadPool.wait_for_task_completion(task)


func _crate(at):
	var crate = _box(Vector3.ONE, at, StaticBody3D.new())
	_add(KarstNavObstacle.new(), {}, crate)
	return crate


func _obstacles(count):
	_box(Vector3(256, 1, 256), Vector3.DOWN / 2)
	var crates = range(count).map(func(index): return _crate(_spot(index) + Vector3.UP / 2))
	await _grid({mode = NavGrid3D.MODE_WALK, size = Vector3(256, 16, 256), cell_size = 0.5})
	var push = func():
		for crate in crates:
			crate.position.z += 0.02
	var scripted = FrameMeter.new(self)
	await _meter.frames(200, push)
	for child in root.get_children():
		if child is NavGrid3D:
			child.free()
	await scripted.frames(100, push)
	return "%s; without the grid %s" % [_meter.summary(), scripted.summary()]


func _reachable(width):
	var terrain = _add(ProceduralTerrain.new(), {resolution = Vector2i(width + 1, width + 1)})
	var on_ground = func(x): return Vector3(x, terrain.get_height_at(Vector3(x, 0, 0)), 0)
	var crate = _crate(on_ground.call(20))
	var grid = await _grid({size = Vector3(width, 64, width), works_in_background = false})
	var ask = func(): grid.is_reachable(Vector3(0, 30, 0), Vector3(3, 30, 0))
	for step in 10:
		await _meter.frame(func(): crate.position = on_ground.call(21 + step))
		await _meter.frames(3, ask)


## A character chases somebody behind a long wall, with the slowest planner.
func _long_search(width):
	_box(Vector3(2, 50, width * 0.8), Vector3.ZERO)
	var size = Vector3(width, 64, width)
	var grid = await _grid({algorithm = NavGrid3D.ALGORITHM_ASTAR, size = size})
	var body = _add(Node3D.new(), {position = Vector3.LEFT * 10})
	var agent = _add(KarstNavAgent.new(), {nav_grid = grid}, body)
	for turn in 4:
		agent.target_position = Vector3(10 + 5 * turn, 0, 0)
		await _meter.frames(60, agent.get_next_path_position)


func _scattered_heights(count):
	var terrain = _eroded_land(1)
	await process_frame
	var random = RandomNumberGenerator.new()
	random.seed = 1
	var points = PackedVector3Array()
	for index in count:
		points.append(Vector3(random.randf(), 0, random.randf()) * 4000)
	var start = Time.get_ticks_usec()
	if terrain.has_method("get_heights_async"):
		var results = []
		await _meter.frame(func(): terrain.get_heights_async(points).connect(results.append))
		await _meter.until_idle(results.is_empty, 0)
	else:
		await _meter.frame(func(): Array(points).map(terrain.get_height_at))
	return "%s; all in %s" % [_meter.summary(), _seconds_since(start)]


func _far_height(layer_count):
	var terrain = _eroded_land(layer_count)
	if terrain.get_last_error():
		return "refused"
	var start = Time.get_ticks_usec()
	for place in 4:
		terrain.get_height_at(Vector3(50000 + 31000 * place, 0, 777 * place))
	return "%s for four" % _seconds_since(start)


func _alpine(view_distance, properties = {}):
	var terrain = ProceduralTerrain.new()
	terrain.load_preset("alpine")
	var start = Time.get_ticks_usec()
	_add(terrain, properties.merged({endless = true, view_distance = view_distance}))
	await process_frame
	await process_frame
	var first_frame = _seconds_since(start)
	await _meter.until_idle(func(): return terrain.is_streaming() or terrain.is_generating(), 0)
	var whole_view = _seconds_since(start)
	terrain.free()
	return [first_frame, whole_view]


func _first_view(view_distance):
	return (await _alpine(view_distance))[1]


func _coarse_start(view_distance):
	return "%s, complete after %s" % await _alpine(view_distance, {starts_coarse = true})


func _second_start(view_distance):
	var spare = ProceduralTerrain.new()
	if spare.has_method("clear_disk_cache"):
		spare.call("clear_disk_cache")
	spare.free()
	var first = await _alpine(view_distance, {disk_cache_enabled = true})
	var second = await _alpine(view_distance, {disk_cache_enabled = true})
	return "%s, after %s" % [second[1], first[1]]
