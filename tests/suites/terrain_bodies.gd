extends "res://suite.gd"
## The ground is there whatever its shape, and however many need it.

const MAX_BODIES = 10240


func is_jolt():
	return get_world_3d().direct_space_state.get_class().contains("Jolt")


func ground_at(terrain, place):
	place.y = terrain.get_height_at(place)
	var ray = PhysicsRayQueryParameters3D.create(place + Vector3.UP * 5, place + Vector3.DOWN * 60)
	return get_world_3d().direct_space_state.intersect_ray(ray)


func body_count(node):
	return node.find_children("*", "StaticBody3D", true, false).size()


func test_a_terrain_that_is_not_square_collides_up_to_its_edges_and_no_further():
	for size in [Vector2i(65, 64), Vector2i(20, 150), Vector2i(300, 2)]:
		var terrain = add(ProceduralTerrain.new(), {resolution = size, amplitude = 4.0})
		await frames(2)
		for holder in terrain.find_children("*", "CollisionShape3D", true, false):
			check_equal(holder.shape.map_width == holder.shape.map_depth, is_jolt())
		var half = Vector3(size.x - 1, 0, size.y - 1) / 2
		for share in [-0.999, -0.31, 0.2, 0.999]:
			var hit = ground_at(terrain, half * share)
			check_near(hit.position.y, terrain.get_height_at(half * share), 0.02, str(size))
		for past in [Vector3(half.x + 0.1, 0, 0), Vector3(0, 0, half.z + 0.1)]:
			var ray = PhysicsRayQueryParameters3D.create(
				past + Vector3.UP * 9, past + Vector3.DOWN * 9
			)
			check(get_world_3d().direct_space_state.intersect_ray(ray).is_empty())
		terrain.free()


func test_a_tile_with_caves_takes_one_body():
	var terrain = add(
		ProceduralTerrain.new(), {endless = true, cave_enabled = true, view_distance = 40.0}
	)
	terrain.load_collision_at(Vector3.ZERO, 40.0)
	check_equal(body_count(terrain), terrain.get_streaming_stats().colliders)


func test_more_tiles_than_jolt_has_bodies_all_have_ground_and_go_again():
	var terrain = add(ProceduralTerrain.new(), {endless = true, view_distance = 40.0, octaves = 1})
	var places = range(3000).map(func(index): return Vector3(index % 55, 0, index / 55) * 64)
	for place in places:
		terrain.load_collision_at(place)
	check(terrain.get_streaming_stats().colliders > MAX_BODIES)
	check(body_count(terrain) <= MAX_BODIES / 2, str(body_count(terrain)))
	var by = Vector3(-640, 0, -640)
	terrain.shift_origin(-by)
	await frames(1)
	for place in places.slice(0, 3000, 7):
		var hit = ground_at(terrain, place + by + Vector3(1.3, 0, -0.6))
		check(hit and absf(hit.position.y - terrain.get_height_at(hit.position)) < 0.02, str(place))
	terrain.frame_budget = 1000.0
	await eventually(func(): return terrain.get_streaming_stats().colliders < 50, 10)
	check(body_count(terrain) < 50)
	check(ground_at(terrain, places[-1] + by).is_empty())


func test_a_body_that_jolt_refuses_is_reported():
	var endless = add(ProceduralTerrain.new(), {endless = true, view_distance = 40.0})
	endless.load_collision_at(Vector3.ZERO)
	# The engine has an error of its own for each body too many.
	Engine.print_error_messages = false
	var others = range(MAX_BODIES).map(func(_index): return PhysicsServer3D.body_create())
	for body in others:
		PhysicsServer3D.body_set_space(body, get_world_3d().space)
	endless.load_collision_at(Vector3(900, 0, 0))
	var finite = add(ProceduralTerrain.new(), {position = Vector3(0, 500, 0)})
	var code = finite.generate()
	Engine.print_error_messages = true
	check_equal(code, ERR_OUT_OF_MEMORY if is_jolt() else OK)
	for terrain in [endless, finite]:
		check_equal(terrain.get_last_error().contains("max_bodies"), is_jolt())
	check(ground_at(endless, Vector3(901, 0, 1)), "it joins a body that is there")
	others.map(func(body): PhysicsServer3D.free_rid(body))
	check_equal(finite.generate(), OK)
	await frames(1)
	check(ground_at(finite, Vector3(1.2, 0, 1.1)))
