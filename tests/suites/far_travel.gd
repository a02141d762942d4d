extends "res://far_suite.gd"


func test_each_kind_takes_its_own_box_to_a_goal_far_beyond_it():
	await set_up()
	for kind in Traveller.KINDS:
		var body = add_traveller(kind, clearing(0, 0), clearing(130, 40))
		grid.follow_target = body
		await finish([body])
		check_arrived([body], 130)
		await frames(10)
		check_on_valid_ground(body)
		check_near(grid.position, body.position, 24.0)
		body.free()


func test_each_kind_leaves_the_players_box_and_comes_back():
	await set_up()
	var bodies = add_travellers(0, 300)
	await finish(bodies)
	check_arrived(bodies, 300)
	await seconds(2.5)
	for body in bodies:
		check(not has_collider_under(body), "a far traveller has colliders")
		check_near(body.position.y, terrain.get_height_at(body.position), 0.05)
		Traveller.send(body, clearing(0, body.position.z))
	await finish(bodies)
	check_arrived(bodies, 0)
	await frames(10)
	bodies.map(check_on_valid_ground)


func test_those_in_trees_are_on_valid_ground_when_a_viewer_comes():
	await set_up()
	var trees = trees_near(Vector3(600, 0, 0), 20.0)
	var bodies = add_travellers(0, 0)
	await finish(bodies)
	player.position = ground(-300, 0)
	await worker_done(func(): return grid.position.x < -200)
	await seconds(1.0)
	for index in 3:
		bodies[index].position = trees[index].origin + Vector3.DOWN * 3
	await seconds(1.0)
	check(not bodies.any(has_collider_under))
	terrain.add_viewer(add(Node3D.new(), {position = ground(600, 0)}))
	await streamed(terrain)
	await frames(10)
	for index in 3:
		check_on_valid_ground(bodies[index])
		check_near(bodies[index].position, trees[index].origin, 3.0)


func test_a_collector_that_is_left_behind_keeps_its_schedule():
	await set_up()
	var places = [clearing(0, 0), clearing(150, 60)]
	var entries: Array[KarstScheduleEntry] = []
	for index in 2:
		var place = add(Marker3D.new(), {position = places[index]})
		var properties = {hour = 6.0 + 12.0 * index, place = place.get_path(), radius = 6.0}
		entries.append(with(KarstScheduleEntry.new(), properties))
	var properties = {
		nav_grid = grid, schedule = entries, position = places[0], collision_layer = 2
	}
	var collector = add(DebtCollectorAI.new(), properties.merged({normal_patrol_speed = SPEED}))
	player.position = ground(-400, 0)
	await worker_done(func(): return grid.position.x < -300)
	for index in [1, 0]:
		KarstClock.set_hour(7.0 + 12.0 * index)
		var is_there = func(): return collector.position.distance_to(places[index]) < 7.0
		await travel_until([collector], is_there)
		await seconds(1.0)
		var first_spot = collector.position
		await eventually(func(): return collector.position.distance_to(first_spot) > 1.0, 20.0)
		check(is_there.call(), "it does not stroll around its place")
	check(not has_collider_under(collector))
	KarstClock.set_hour(12.0)


func test_a_goal_on_a_table_mountain_fails_until_the_land_changes():
	await set_up()
	var layer = add_plateau(Vector3(200, 0, 0), Vector2(60, 60), 30.0)
	var bodies = add_travellers(0, 200)
	await finish(bodies)
	for body in bodies:
		check_contains(body.get_meta("result"), "steeper than max_slope")
		check(body.position.x < 100)
	layer.lift = 0.0
	layer.falloff = 30.0
	check_equal(terrain.generate(), OK)
	for body in bodies:
		Traveller.send(body, clearing(200, body.position.z))
	await travel_until(bodies, func(): return bodies.all(func(body): return body.position.x > 195))


func test_a_wall_that_the_terrain_does_not_know_is_planned_round():
	add_box(Vector3(1, 200, 130), Vector3(70, 0, 0))
	await set_up()
	var bodies = add_travellers(0, 120)
	var own_grid = add(
		NavGrid3D.new(), {size = BOX, mode = NavGrid3D.MODE_WALK, follow_target = bodies[0]}
	)
	bodies[0].nav_grid = own_grid
	var widest = [0.0, 0.0, 0.0]
	var note_widths = func():
		for index in 3:
			widest[index] = maxf(widest[index], absf(bodies[index].position.z))
		return bodies.all(Traveller.has_ended)
	await travel_until(bodies, note_widths)
	check_arrived(bodies, 120)
	check(widest.min() > 65.0, "one went through the wall")


func test_flyers_cross_a_mountain():
	await set_up({}, NavGrid3D.MODE_FLY)
	add_plateau(Vector3(130, 0, 0), Vector2(60, 400), 70.0)
	var bodies = add_travellers(0, 260, 8.0)
	grid.follow_target = bodies[2]
	var lowest = [INF]
	var note_heights = func():
		for body in bodies:
			lowest[0] = minf(lowest[0], body.position.y - terrain.get_height_at(body.position))
		return bodies.all(Traveller.has_ended)
	await travel_until(bodies, note_heights)
	check_arrived(bodies, 260)
	check(lowest[0] > 0.3, "one came within %s m of the ground" % lowest[0])


func test_large_finite_land_is_crossed():
	await set_up({endless = false, resolution = Vector2i(513, 513), position = Vector3(150, 9, 0)})
	var bodies = add_travellers(0, 350)
	await finish(bodies)
	check_arrived(bodies, 350)
	player.position = ground(350, 0)
	await frames(10)
	bodies.map(check_on_valid_ground)


func test_a_trip_goes_on_through_origin_shifts_and_a_saved_game():
	await set_up()
	var bodies = add_travellers(0, 400)
	await travel_until(bodies, func(): return bodies[0].position.x > 150)
	var saved = bodies.slice(0, 2).map(func(body): return body.get_meta("leader").save_state())
	check_equal(terrain.shift_origin(Vector3(2048, 0, 0)), OK)
	await travel_until(bodies, func(): return bodies[0].position.x > 250 - 2048)
	var stalls = terrain.get_streaming_stats().stalls
	for index in 2:
		bodies[index].free()
		bodies[index] = add_traveller(Traveller.KINDS[index], player.position, player.position)
		check_equal(bodies[index].get_meta("leader").load_state(saved[index]), OK)
		check_near(bodies[index].position.x, 150 - 2048, 20.0)
	await finish(bodies)
	check_arrived(bodies, 400 - 2048)
	check_equal(terrain.get_streaming_stats().stalls, stalls, "loading built colliders")


func test_a_far_traveller_has_eroded_land_worked_out_only_coarsely():
	var layers = [with(KarstErosionLayer.new(), {scales = 4})] as Array[KarstLayer]
	await set_up({layers = layers, cell_size = 2.0, amplitude = 60.0, frequency = 0.002})
	var body = add_traveller("collector", clearing(0, 0), Vector3(5000, 0, 0))
	body.normal_chase_speed = 30.0
	await travel_until([body], func(): return body.position.x > 300)
	var before = terrain.get_streaming_stats()
	await travel_until([body], func(): return body.position.x > 1300)
	var after = terrain.get_streaming_stats()
	check_equal(after.stalls, before.stalls)
	check(after.colliders <= before.colliders)
	check(after.cache_bytes - before.cache_bytes < 1e6, "%s, then %s" % [before, after])
	terrain.add_viewer(add(Node3D.new(), {position = body.position}))
	body.normal_chase_speed = 0.01
	await frames(20)
	check_on_valid_ground(body)


func test_a_registered_body_keeps_its_colliders():
	await set_up()
	var body = add_traveller("collector", clearing(0, 0), clearing(110, 0))
	terrain.register_body(body)
	await finish([body])
	check_arrived([body], 110)
	await seconds(2.5)
	check(has_collider_under(body))
	check_on_valid_ground(body)


func test_a_walker_without_a_grid_glides_where_it_would_fall():
	await set_up({collision_tracks_all_bodies = false})
	grid = null
	var body = add_traveller("collector", clearing(200, 0), clearing(400, 0))
	await finish([body])
	check_arrived([body], 400)
	check_near(body.position.y, terrain.get_height_at(body.position), 0.05)
