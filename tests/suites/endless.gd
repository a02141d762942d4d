extends "res://endless_suite.gd"


func test_the_first_frame_has_all_of_the_view_finest_at_the_camera():
	var terrain = endless({position = Vector3(3, 5, 0), cell_size = 2.0, view_distance = 1500.0})
	var camera = add_camera(Vector3(9000.5, 0, -700.5))
	await frames(1)
	check(not terrain.is_streaming())
	check_equal(terrain.get_child_count(), 0)
	for distance_and_level in [[0, 0], [200, 0], [560, 1], [1150, 2]]:
		var found = chunks_at(terrain, camera.position + Vector3.RIGHT * distance_and_level[0])
		check_equal(found.map(func(chunk): return chunk.y), [distance_and_level[1]])
	check_equal(chunks_at(terrain, Vector3.ZERO), [])
	var chunk = chunks_at(terrain, camera.position)[0]
	var vertices = terrain.get_chunk_mesh(chunk).surface_get_arrays(0)[Mesh.ARRAY_VERTEX]
	for index in range(0, 33 * 33, 7):
		var vertex = terrain.get_chunk_transform(chunk) * vertices[index]
		check_near(terrain.get_height_at(vertex), vertex.y, 1e-4)
		var pixel = terrain.get_chunk_heightmap(chunk).get_pixel(index % 33, index / 33)
		check_equal(pixel.r, vertices[index].y)


func test_neighbours_share_their_edge_and_carry_the_level_above():
	var terrain = endless({amplitude = 1000.0, frequency = 0.002, octaves = 8})
	terrain.finish_streaming()
	var arrays_of = func(chunk): return terrain.get_chunk_mesh(chunk).surface_get_arrays(0)
	var west = arrays_of.call(Vector3i(0, 0, 0))
	var east = arrays_of.call(Vector3i(1, 0, 0))
	var above = terrain.get_chunk_heightmap(Vector3i(0, 1, 0))
	for z in 33:
		var at = z * 33
		check_equal(west[Mesh.ARRAY_VERTEX][at + 32].y, east[Mesh.ARRAY_VERTEX][at].y)
		check_equal(west[Mesh.ARRAY_NORMAL][at + 32], east[Mesh.ARRAY_NORMAL][at])
		var coarse = (above.get_pixel(16, z / 2).r + above.get_pixel(16, (z + 1) / 2).r) / 2
		check_near(east[Mesh.ARRAY_VERTEX][at].y + east[Mesh.ARRAY_CUSTOM0][at * 4], coarse, 1e-3)


func test_chunks_come_and_go_with_a_signal_each_and_come_back_the_same():
	var terrain = endless()
	var camera = add_camera()
	var loaded = {}
	terrain.chunk_loaded.connect(
		func(chunk, mesh, heightmap):
			check(not loaded.has(chunk) and mesh == terrain.get_chunk_mesh(chunk))
			loaded[chunk] = heightmap.get_data()
	)
	terrain.chunk_unloaded.connect(
		func(chunk, _mesh, heightmap):
			check(loaded[chunk] == heightmap.get_data() and loaded.erase(chunk))
	)
	await frames(1)
	var first = loaded[Vector3i.ZERO]
	var heard = record(terrain, ["streaming_finished"])
	for place in [Vector3(40, 0, 5000), Vector3.ZERO]:
		camera.position = place
		await streamed(terrain)
		check_equal(loaded.has(Vector3i.ZERO), place == Vector3.ZERO)
	check_equal(loaded[Vector3i.ZERO], first)
	check_equal(heard.size(), 2)
	terrain.seed = 1
	terrain.generate()
	check(loaded[Vector3i.ZERO] != first)
	check_equal(loaded.size(), terrain.get_chunks().size())


func test_each_viewer_has_its_own_detail():
	var terrain = endless({follows_camera = false})
	add_camera(Vector3(-9000, 0, 0))
	var viewers = [1, 2].map(
		func(n): return add(Node3D.new(), {position = Vector3(n * 3001, 0, 1)})
	)
	viewers.map(terrain.add_viewer)
	await frames(1)
	check_equal(chunks_at(terrain, Vector3(-9000, 0, 0)), [])
	for viewer in viewers:
		check_equal(chunks_at(terrain, viewer.position)[0].y, 0)
	viewers[0].free()
	await streamed(terrain)
	check_equal(chunks_at(terrain, Vector3(3001, 0, 1)), [])


func test_with_no_budget_it_takes_one_step_in_each_frame():
	var terrain = endless({frame_budget = 0.0, collision_enabled = false})
	await frames(1)
	add_camera(Vector3(150, 0, 0))
	var before = terrain.get_streaming_stats().chunks_built
	for frame in 12:
		OS.delay_msec(5)
		await get_tree().process_frame
	check(terrain.get_streaming_stats().chunks_built - before <= 12 and terrain.is_streaming())
	await streamed(terrain)
	check(terrain.get_streaming_stats().chunks_built - before > 40)


func test_windows_of_eroded_land_agree_bit_for_bit():
	var erosion = with(KarstErosionLayer.new(), {scales = 2})
	var settings = {generate_on_ready = false, layers = [erosion] as Array[KarstLayer]}
	var large = endless(settings.merged({resolution = Vector2i(201, 101)}))
	var small = endless(settings.merged({resolution = Vector2i(21, 21), offset = Vector2i(90, -7)}))
	var part = large.generate_heightmap().get_region(Rect2i(180, 33, 21, 21))
	check(part.get_data() == small.generate_heightmap().get_data())
	check_equal(small.generate(), OK)
	check(part.get_data() == small.get_heightmap().get_data() and small.get_flow_map() != null)
	check_equal(small.get_mesh().surface_get_array_len(0), 21 * 21)
	check_equal(
		small.get_height_at(Vector3(-90, 0, 7)), large.generate_heightmap().get_pixel(100, 50).r
	)


func test_heights_are_answered_anywhere_under_any_transform():
	var terrain = endless(
		{rotation = Vector3(0.1, 1.0, 0), scale = Vector3.ONE * 2, position = Vector3.UP}
	)
	for place in [Vector3(3.3, 0, 9.1), Vector3(-700.4, 80, 310.7)]:
		terrain.load_collision_at(on_ground(terrain, place))
		check_near(ray_down(place).position.y, terrain.get_height_at(place), 0.02)
		check_near(ray_down(place).normal, terrain.get_normal_at(place), 0.02)
	check(is_finite(endless().get_height_at(Vector3(1e9, 0, -1e9))))
	check(is_nan(terrain.get_height_at(Vector3(NAN, 0, 0))))


func test_nothing_falls_through_at_the_start_at_speed_or_after_a_teleport():
	var terrain = endless({amplitude = 60.0})
	var rigid = add_ball(on_ground(terrain, Vector3(3000, 0, 0), 0.7), RigidBody3D.new())
	var runner = add_ball(on_ground(terrain, Vector3(0, 0, -3000), 0.7))
	for frame in 600:
		await get_tree().physics_frame
		check(runner.move_and_collide(Vector3.DOWN * 3) != null, frame)
		check(rigid.position.y > terrain.get_height_at(rigid.position), frame)
		runner.position = on_ground(terrain, runner.position + Vector3(80, 0, 60) / 60, 1.5)
		if frame % 100 == 99:
			runner.position = on_ground(terrain, runner.position + Vector3(0, 0, 777), 1.5)
			rigid.position = on_ground(terrain, rigid.position + Vector3(-999, 0, 0), 0.7)
	# It moves on in the frame of its jump, before the terrain has had a turn.
	runner.position = on_ground(terrain, Vector3(2000, 0, -2000), 0.6)
	runner.velocity = Vector3.DOWN * 100
	runner.move_and_slide()
	await seconds(3)
	check(runner.position.y > terrain.get_height_at(runner.position))
	check(terrain.get_streaming_stats().colliders < 60 and ray_down(Vector3(3000, 0, 0)).is_empty())


func test_only_registered_bodies_get_colliders_if_so_asked():
	var terrain = endless({collision_tracks_all_bodies = false, collision_layer = 4})
	var bodies = [add_ball(Vector3(900, 99, 0)), add_ball(Vector3(-900, 99, 0))]
	terrain.register_body(bodies[1])
	await frames(2)
	check(ray_down(Vector3(902, 0, 0)).is_empty())
	check_equal(ray_down(Vector3(-902, 0, 0)).collider.collision_layer, 4)
	terrain.collision_enabled = false
	await frames(2)
	check(ray_down(Vector3(-902, 0, 0)).is_empty())


func test_a_collector_keeps_to_the_ground_across_chunks():
	var terrain = endless({amplitude = 10.0})
	var player = add(KarstPlayer.new(), {position = Vector3(4000, -50, -8), adds_daylight = false})
	var collector = add(
		DebtCollectorAI.new(), {position = Vector3(4000, -50, 0), player_debt = 2000}
	)
	player.scripted_velocity = Vector3(0, 0, -4)
	for second in 35:
		await seconds(1)
		check_near(collector.position.y, terrain.get_height_at(collector.position), 0.4)
	check(collector.position.z < -100, collector.position)


func test_shifting_the_origin_changes_nothing_but_numbers():
	var terrain = endless({amplitude = 10.0, cell_size = 0.5, origin_shift_distance = 1000.0})
	var guard = add(DebtCollectorAI.new(), {position = Vector3(900, 0, 500), patrol_radius = 5.0})
	var crate = add_ball(on_ground(terrain, Vector3(930, 0, 500), 0.6), RigidBody3D.new())
	var camera = add_camera(Vector3(800, 30, 500))
	var shifts = []
	terrain.origin_shifted.connect(shifts.append)
	await seconds(1)
	var height = terrain.get_height_at(Vector3(907.3, 0, 483))
	camera.position.x = 900
	await seconds(15)
	check_equal(shifts, [Vector3(-896, 0, -496)])
	check_equal([terrain.offset, camera.position], [Vector2i(1792, 992), Vector3(4, 30, 4)])
	var place = Vector3(907.3, 0, 483) + shifts[0]
	check_near(terrain.get_height_at(place), height, 1e-4)
	check_near(ray_down(place).position.y, height, 0.01)
	check_equal(chunks_at(terrain, place), [Vector3i(56, 0, 30)])
	check(guard.position.distance_to(on_ground(terrain, Vector3(4, 0, 4))) < 8, guard.position)
	check_near(crate.position.y, terrain.get_height_at(crate.position) + 0.5, 0.3)
	terrain.generate()
	check_near(terrain.get_height_at(place), height, 1e-4)
	check_equal(terrain.shift_origin(Vector3.INF), ERR_PARAMETER_RANGE_ERROR)
	check_equal(add(ProceduralTerrain.new()).shift_origin(Vector3.ONE), ERR_UNCONFIGURED)


func test_a_chase_goes_on_through_a_shift():
	var terrain = endless({amplitude = 2.0})
	var player = add(KarstPlayer.new(), {position = Vector3(0, 0, -9), adds_daylight = false})
	var collector = add(DebtCollectorAI.new(), {player_debt = 2000, patrol_radius = 0.0})
	await eventually(func(): return collector.state == DebtCollectorAI.STATE_CHASE, 5)
	var heard = record(collector, ["target_lost", "target_caught"])
	terrain.shift_origin(Vector3(3000, 0, 0))
	await seconds(3)
	check_equal(heard, ["target_caught"])
	check_near(player.position.x, -3008, 0.5)


func test_large_finite_land_is_drawn_in_chunks_and_still_has_its_mesh():
	var terrain = add(ProceduralTerrain.new(), {resolution = Vector2i(1201, 1001)})
	add_camera(Vector3(590, 0, 490))
	await frames(1)
	check_equal(chunks_at(terrain, Vector3(599, 0, 499))[0].y, 0)
	check(chunks_at(terrain, Vector3(-599, 0, -499))[0].y > 2)
	check_equal(chunks_at(terrain, Vector3(601, 0, 0)), [])
	check_equal(terrain.get_mesh().surface_get_array_len(0), 1201 * 1001)
	check(ray_down(Vector3(-599, 0, -499)) and is_nan(terrain.get_height_at(Vector3(601, 0, 0))))
	terrain.lod_mode = ProceduralTerrain.LOD_NEVER
	terrain.generate()
	check_equal(terrain.get_chunks(), [])


func test_a_material_reaches_every_chunk():
	var terrain = endless()
	await frames(1)
	terrain.material = StandardMaterial3D.new()
	add_camera(Vector3(200, 0, 0))
	await streamed(terrain)
	for chunk in terrain.get_chunks():
		check(terrain.get_chunk_mesh(chunk).surface_get_material(0) == terrain.material)


func test_bad_settings_are_named_and_the_land_stays():
	var terrain = endless()
	await frames(1)
	for mistake in [
		["chunk_size", 33], ["view_distance", NAN], ["view_distance", 1e9], ["lod_mode", 7]
	]:
		var before = terrain.get(mistake[0])
		terrain.set(mistake[0], mistake[1])
		check_equal(terrain.generate(), ERR_INVALID_PARAMETER)
		check_contains(terrain.get_last_error(), mistake[0])
		terrain.set(mistake[0], before)
	with(terrain, {frame_budget = NAN, collision_distance = INF})
	await frames(10)
	check(chunks_at(terrain, Vector3.ONE).size() == 1)
	check(terrain.get_chunk_mesh(Vector3i(0, -5, 0)) == null)


func test_it_can_be_changed_moved_or_freed_in_mid_stream_even_by_its_own_signals():
	var camera = add_camera()
	for act in [
		func(terrain): terrain.free(),
		func(terrain): with(terrain, {seed = 5}).generate(),
		func(terrain): with(terrain, {seed = 6}).generate_async(),
		func(terrain): with(terrain, {endless = false}).generate(),
		func(terrain): terrain.shift_origin(Vector3(500, 0, 0)),
		func(terrain): terrain.reparent(add(Node3D.new())),
	]:
		var terrain = endless({cave_enabled = true, view_distance = 200.0})
		terrain.add_child(with(KarstScatter.new(), {view_distance = 100.0}))
		await frames(1)
		camera.position.x += 3000
		await terrain.chunk_loaded
		await get_tree().process_frame
		act.call(terrain)
		await frames(3)
		if is_instance_valid(terrain):
			terrain.chunk_unloaded.connect(func(..._all): act.call(terrain), CONNECT_ONE_SHOT)
			camera.position.x += 3000
			await worker_done(func(): return not terrain.is_generating())
			await streamed(terrain)
			check_equal(
				chunks_at(terrain, camera.position + Vector3.ONE).size(), int(terrain.endless)
			)
			terrain.free()
