extends "res://endless_suite.gd"


func test_a_shift_takes_the_whole_world_along_however_it_is_nested():
	var terrain = endless({origin_shift_distance = 2000.0})
	terrain.reparent(add(Node3D.new()))
	var camera = add_camera(Vector3(2100, 0, 0))
	var lamp = add_ball(Vector3(2100, 90, 9), RigidBody3D.new())
	add(PinJoint3D.new(), {position = Vector3(2100, 92, 9), node_a = lamp.get_path()})
	var heard = record(terrain, ["origin_shifted"])
	await seconds(1)
	check_equal([heard.size(), camera.position.x], [1, -12.0])
	check_near(lamp.position, Vector3(-12, 90, 9), 0.2)


func test_a_viewer_that_cannot_come_along_stops_the_shifting():
	var terrain = endless({origin_shift_distance = 2000.0, position = Vector3(3000, 0, 0)})
	terrain.add_viewer(self)
	await frames(9)
	check_equal(terrain.offset.x, -3008)
	check_contains(terrain.get_last_error(), "did not come along")


func test_rays_hit_the_same_in_the_frame_of_a_shift():
	var terrain = endless()
	var scatter = with(KarstScatter.new(), {view_distance = 50.0, mask = KarstScatter.MASK_NONE})
	scatter.collision_shape = SphereShape3D.new()
	terrain.add_child(scatter)
	terrain.load_collision_at(Vector3.ZERO, 40.0)
	await frames(2)
	var places = scatter.get_transforms(AABB(Vector3.ONE * -25, Vector3.ONE * 50))
	var before = places.map(func(place): return ray_down(place.origin).position)
	terrain.shift_origin(Vector3(640, 0, 0))
	for hit in before:
		check_near(ray_down(hit + Vector3.LEFT * 640).position.y, hit.y, 0.01)


func test_a_scout_always_hears_that_the_land_is_ready():
	for kind in [{}, {endless = false}]:
		var terrain = endless(kind)
		check_equal(terrain.is_streaming(), terrain.endless)
		await frames(3)
		for place in [Vector3(2, 0, 2), Vector3(5000, 0, 0)]:
			terrain.add_viewer(add(Node3D.new(), {position = place}))
			await terrain.streaming_finished
			check_equal(chunks_at(terrain, place + Vector3.ONE).size(), int(terrain.endless))


func test_new_land_buries_no_body():
	var terrain = endless({amplitude = 60.0})
	var place = func(index): return on_ground(terrain, Vector3(index * 37, 0, 0), 0.6)
	var bodies = range(8).map(func(index): return add_ball(place.call(index), RigidBody3D.new()))
	await frames(5)
	with(terrain, {seed = 77}).generate()
	await seconds(4)
	for body in bodies:
		check(body.position.y > terrain.get_height_at(body.position))


func test_signals_pair_up_even_if_a_handler_generates():
	var terrain = endless({view_distance = 100.0})
	var loaded = {}
	terrain.chunk_loaded.connect(
		func(chunk, mesh, _map): check_equal(loaded.get_or_add(chunk, mesh), mesh)
	)
	terrain.chunk_unloaded.connect(func(chunk, _mesh, _map): check(loaded.erase(chunk)))
	terrain.chunk_loaded.connect(func(..._all): terrain.generate(), CONNECT_ONE_SHOT)
	await frames(2)
	check_equal(loaded.size(), terrain.get_chunks().size())


func test_a_saved_character_keeps_its_place_on_the_land_across_shifts():
	var terrain = endless({cell_size = 2.0, rotation = Vector3(0, 0.5, 0)})
	terrain.shift_origin(Vector3(-200, 0, 300))
	var place = on_ground(terrain, Vector3(5, 0, 5), 0.1)
	var collector = add(DebtCollectorAI.new(), {position = place, patrol_radius = 0.0})
	var player = add(Node3D.new(), {position = on_ground(terrain, place + Vector3.FORWARD * 4)})
	player.add_to_group("player")
	await frames(9)
	var places = func():
		var known = collector.blackboard.last_known_position
		var all = [collector.position, collector.home_position, known]
		return all + [collector.get_memory_of(player).position]
	var before = places.call().map(func(it): return it - player.position)
	var text = collector.save_state()
	terrain.shift_origin(Vector3(500, 0, 0))
	check_equal(collector.load_state(text), OK)
	for index in before.size():
		check_near(places.call()[index] - player.position, before[index], 0.01)
	var absurd = RegEx.create_from_string(r"origin: \([^,]*").sub(text, "origin: (NaN")
	check_equal(collector.load_state(absurd), ERR_INVALID_DATA)


func test_a_flatten_layer_without_a_node_stays_put_through_a_shift():
	var pad = with(KarstFlattenLayer.new(), {lift = 15.0})
	var settings = {endless = true, view_distance = 40.0, layers = [pad]}
	var terrain = add(ProceduralTerrain.new(), settings)
	var places = [Vector3.ZERO, Vector3(9, 0, -7), Vector3(640, 0, 320)]
	var heights = places.map(terrain.get_height_at)
	check_equal(heights[0], heights[1])
	terrain.shift_origin(places[2])
	terrain.generate()
	var restored = add(ProceduralTerrain.new(), settings.merged({offset = terrain.offset}))
	for land in [terrain, restored]:
		check_equal(places.map(func(place): return land.get_height_at(place - places[2])), heights)
