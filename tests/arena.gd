extends "res://tactics_suite.gd"
## Seeded arenas of walls, crates, posts and ramps, in which characters take cover.


func build_arena(random, half = 13.0, count = 16):
	slab(Vector3(-half - 4, -1, -half - 4), Vector3(half + 4, 0, half + 4))
	for index in count:
		var size = Vector3(
			random.randf_range(0.4, 4.5), random.randf_range(0.8, 3.2), random.randf_range(0.3, 1.8)
		)
		var box = pillar(random.randf_range(-half, half), random.randf_range(-half, half), size)
		box.rotation = Vector3(0.3 if index % 8 == 7 else 0.0, random.randf() * TAU, 0)


func open_place(random, half = 12.0, middle = Vector3.ZERO):
	var query = with(
		PhysicsShapeQueryParameters3D.new(), {shape = with(SphereShape3D.new(), {radius = 0.95})}
	)
	while true:
		query.transform.origin = (
			middle + Vector3(random.randf_range(-half, half), 1, random.randf_range(-half, half))
		)
		if get_world_3d().direct_space_state.intersect_shape(query, 1).is_empty():
			return query.transform.origin + Vector3.DOWN


## Returns how many of five characters were given a spot, and how many of those stand hidden on it.
func take_cover(arena_seed, map):
	var random = with(RandomNumberGenerator.new(), {seed = arena_seed})
	build_arena(random)
	await make_map(map, {size = Vector3(34, 8, 34), position = Vector3.UP * 3})
	await frames(2)
	var eye = open_place(random) + Vector3.UP * random.randf_range(1.2, 2.6)
	var root = 'kind: MoveTo(key: "spot", pace: Chase)'
	var hiders = range(5).map(func(_index): return character(open_place(random), root))
	await frames(3)
	for hider in hiders:
		var spot = hider.find_cover(eye, 12.0)
		hider.blackboard.spot = spot if spot.is_finite() else null
	hiders = hiders.filter(func(it): return it.blackboard.spot != null)
	var is_there = func(it):
		return it.position.distance_to(it.blackboard.spot) < 0.3 and it.speed < 0.05
	for step in 60:
		await seconds(0.5)
		if hiders.all(is_there):
			break
	var good = hiders.filter(func(it): return is_there.call(it) and is_hidden(it.position, eye))
	for hider in hiders.filter(
		func(it): return it not in good and OS.has_environment("KARST_TRACE")
	):
		prints(
			map,
			arena_seed,
			hider.position,
			hider.blackboard.spot,
			hider.get_debug_info().move_failure
		)
	await clear()
	return Vector2i(hiders.size(), good.size())
