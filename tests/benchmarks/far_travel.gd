extends SceneTree
## Sends walkers to a village 3 km away over the endless, forested alpine preset.
## Their trails are written into the folder that KARST_TRAILS names, if it is set.

const Traveller = preload("res://traveller.gd")
const VILLAGE := Vector3(2900, 0, 780)
const SPEED := 6.0
const CROWD := 100
const CROWD_FRAMES := 1200

var _scene: Node3D
var _terrain: ProceduralTerrain
var _grid: NavGrid3D
var _folder := OS.get_environment("KARST_TRAILS")


func _initialize():
	await process_frame
	print("\nFar travel on %s" % ProjectSettings.get_setting("physics/3d/physics_engine"))
	await _trips(false)
	await _trips(true)
	await _crowd(false)
	await _crowd(true)
	quit()


func _set_up():
	_scene = Node3D.new()
	root.add_child(_scene)
	var player = Node3D.new()
	player.add_to_group("karst_viewers")
	_scene.add_child(player)
	_terrain = ProceduralTerrain.new()
	_terrain.load_preset("alpine")
	_terrain.resolution = Vector2i(17, 17)
	_terrain.endless = true
	_terrain.view_distance = 200.0
	var forest = KarstScatter.new()
	forest.meshes = [BoxMesh.new()]
	forest.view_distance = 100.0
	forest.collision_shape = CylinderShape3D.new()
	forest.collision_shape.height = 8.0
	_terrain.add_child(forest)
	_scene.add_child(_terrain)
	player.position = _level_ground(Vector3.ZERO)
	_grid = _add_grid(player)
	await _grid.baked


func _add_grid(target):
	var grid = NavGrid3D.new()
	grid.mode = NavGrid3D.MODE_WALK
	grid.follow_target = target
	_scene.add_child(grid)
	return grid


func _level_ground(place):
	while _terrain.get_normal_at(place).y < 0.9:
		place.x += 3.0
	return Vector3(place.x, _terrain.get_height_at(place), place.z)


func _add_traveller(kind, place, goal):
	var body = Traveller.make(kind, _grid, SPEED)
	body.position = _level_ground(place) + Vector3.UP * 0.1
	_scene.add_child(body)
	Traveller.send(body, goal)
	return body


## One of each kind walks the whole way, with a box of its own or out of the player's.
func _trips(has_own_box):
	await _set_up()
	var bodies = []
	for index in 3:
		var aside = Vector3.BACK * 5 * index
		bodies.append(_add_traveller(Traveller.KINDS[index], aside, _level_ground(VILLAGE + aside)))
		if has_own_box:
			bodies[-1].get_meta("leader").nav_grid = _add_grid(bodies[-1])
	var before = _terrain.get_streaming_stats()
	var trails = bodies.map(func(body): return [body.position])
	while not bodies.all(Traveller.has_ended):
		await physics_frame
		if bodies.all(func(body): return body.velocity.length() < 0.1):
			OS.delay_msec(2)
		for index in 3:
			if trails[index][-1].distance_to(bodies[index].position) > 2.0:
				trails[index].append(bodies[index].position)
	print("With a box of its own:" if has_own_box else "Out of the player's box:")
	for index in 3:
		var result = bodies[index].get_meta("result")
		print("  %-10s %s after %d m" % [Traveller.KINDS[index], result, 2 * trails[index].size()])
	_print_growth(before)
	if _folder:
		var file = FileAccess.open(_folder.path_join("%s.json" % has_own_box), FileAccess.WRITE)
		file.store_string(JSON.stringify(JSON.from_native(trails)))
	_scene.free()


## Collectors walk 60 m apart, beyond the player's box.
func _crowd(keeps_colliders):
	await _set_up()
	var goal = _level_ground(VILLAGE)
	var bodies = []
	for index in CROWD:
		var place = Vector3(200 + 60 * (index % 10), 0, 60 * (index / 10) - 300)
		bodies.append(_add_traveller("collector", place, goal))
		if keeps_colliders:
			_terrain.register_body(bodies[-1])
	var is_under_way = func(body): return body.velocity.length() > 1 or Traveller.has_ended(body)
	while bodies.filter(is_under_way).size() < 0.9 * CROWD:
		await physics_frame
		OS.delay_msec(2)
	var times = []
	for frame in CROWD_FRAMES:
		var start = Time.get_ticks_usec()
		await physics_frame
		times.append((Time.get_ticks_usec() - start) / 1000.0)
		OS.delay_msec(2)
	times.sort()
	var title = "with colliders" if keeps_colliders else "gliding"
	var figures = [times[CROWD_FRAMES / 2], times[CROWD_FRAMES * 99 / 100]]
	print("%d collectors, %s: a frame takes %.2f ms, and 99%% %.2f ms" % ([CROWD, title] + figures))
	print("  %d collider tiles" % _terrain.get_streaming_stats().colliders)
	_scene.free()


func _print_growth(before):
	var after = _terrain.get_streaming_stats()
	var megabytes = (after.cache_bytes - before.cache_bytes) / 1e6
	print("  %.0f MB of new heights, %d stalls" % [megabytes, after.stalls - before.stalls])
