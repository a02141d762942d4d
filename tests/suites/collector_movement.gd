extends "res://collector_suite.gd"


func test_it_falls_to_the_floor_and_a_guard_does_not_turn():
	for mode in [DebtCollectorAI.MOVEMENT_PHYSICS, DebtCollectorAI.MOVEMENT_SNAP]:
		var collector = guard(
			{position = Vector3(0, 5, 0), rotation = Vector3.UP, movement_mode = mode}
		)
		await seconds(8)
		check_near(collector.position, Vector3.ZERO, 0.05)
		check_near(collector.rotation.y, 1.0, 1e-5)
		collector.free()


func test_placeholders_give_way_to_the_designers_own():
	var collector = guard()
	check_equal([collector.get_child_count(), collector.get_child_count(true)], [0, 3])
	check_equal(add(collector.duplicate(), {position = Vector3.RIGHT * 9}).get_child_count(true), 3)
	collector.add_child(with(CollisionShape3D.new(), {shape = CapsuleShape3D.new()}))
	collector.add_child(MeshInstance3D.new())
	await frames(2)
	check_equal([collector.get_child_count(), collector.get_child_count(true)], [2, 3])


func test_it_patrols_generated_hills_within_its_radius():
	var terrain = add(ProceduralTerrain.new(), {position = Vector3.UP * 30})
	for mode in [DebtCollectorAI.MOVEMENT_PHYSICS, DebtCollectorAI.MOVEMENT_SNAP]:
		var collector = add(DebtCollectorAI.new(), {movement_mode = mode})
		var stops = {}
		for second in 50:
			await seconds(1)
			check(Vector2(collector.position.x, collector.position.z).length() < 10.1)
			check_near(collector.position.y, terrain.get_height_at(collector.position), 0.3)
			if collector.desired_velocity == Vector3.ZERO:
				stops[collector.position.round()] = true
		check(stops.size() >= 3, stops)
		collector.free()


func test_collectors_patrol_differently():
	var pair = [-30, 30].map(
		func(x): return guard({patrol_radius = 10.0, position = Vector3.RIGHT * x})
	)
	await seconds(1)
	check(pair[0].desired_velocity.distance_to(pair[1].desired_velocity) > 0.01)


func test_it_follows_a_navmesh_round_a_trap_that_steering_would_not_leave():
	var collector = guard()
	add_box(Vector3(12, 0.9, 0.5), Vector3(0, 0.45, -4))
	for x in [-6, 6]:
		add_box(Vector3(0.5, 0.9, 8), Vector3(x, 0.45, 0))
	await bake_navmesh()
	player(0, -7)
	collector.normal_lose_sight_radius = 30.0
	await frames(30)
	check(collector.get_current_navigation_path().size() > 2)
	await check_catches(collector, 20)


func test_without_a_navmesh_it_steers_round_a_crate_and_stops_at_a_cliff():
	var collector = guard({position = Vector3(0, 0, -88)})
	add_box(Vector3(3, 1, 1), Vector3(0, 0.5, -91))
	var target = player(0, -96)
	await check_catches(collector, 8)
	target.position.z = -106
	await seconds(10)
	check_near(collector.position.y, 0.0, 0.1)


func test_with_a_grid_it_flies_round_obstacles():
	var grid = add(NavGrid3D.new(), {size = Vector3(40, 20, 40), cell_size = 0.5})
	var flyer = guard({nav_grid = grid, position = Vector3(0, 3, 0), give_up_time = 20.0})
	player(0, -10)
	await frames(3)
	add_box(Vector3(14, 7, 0.5), Vector3(0, 3.5, -5))
	grid.bake()
	flyer.position.x = 0.01
	await seconds(3)
	check(flyer.position.y > 0.4)
	await check_catches(flyer, 15)


func test_a_flyer_takes_up_its_grid_once_that_is_baked():
	var grid = add(NavGrid3D.new(), {bake_on_ready = false})
	var flyer = guard({nav_grid = grid, position = Vector3(0, 3, 0)})
	player(0, -10)
	await frames(5)
	grid.bake()
	await seconds(0.5)
	check(not flyer.get_current_navigation_path().is_empty())


func test_a_flyer_patrols_in_the_air_and_outlives_its_grid():
	var grid = add(NavGrid3D.new())
	var flyer = guard({nav_grid = grid, position = Vector3(0, 6, 0), patrol_radius = 10.0})
	await seconds(3)
	check(flyer.position.y > 4 and flyer.position.distance_to(Vector3(0, 6, 0)) > 1)
	grid.free()
	await seconds(10)
	check_equal(flyer.nav_grid, null)


func test_manual_mode_leaves_moving_to_the_script():
	var collector = guard({movement_mode = DebtCollectorAI.MOVEMENT_MANUAL})
	player(0, -10)
	await frames(20)
	check_equal(collector.position, Vector3.ZERO)
	check_near(collector.desired_velocity, Vector3(0, 0, -2.3), 1e-3)


func test_three_nodes_and_a_player_at_the_origin_make_a_chase():
	for node in [NavGrid3D.new(), DebtCollectorAI.new(), ProceduralTerrain.new()]:
		add(node)
	var target = add(KarstPlayer.new())
	await check_catches(get_child(1), 60)
	check_near(target.position.y, get_child(2).get_height_at(target.position), 0.3)


func test_it_takes_steps_up_to_thirty_centimetres():
	for height in [0.12, 0.29]:
		var collector = guard()
		var nodes = [collector, player(0, -9)]
		for stair in 3:
			nodes.append(
				add_box(Vector3(40, height * 2, 9), Vector3(0, height * stair, -7 - stair * 0.6))
			)
		nodes[1].position.y += height * 3
		await check_catches(collector, 7)
		check_near(collector.position.y, height * 3, 0.05)
		nodes.map(func(node): node.free())


func test_it_steps_round_someone_who_stands_right_in_its_way():
	var collector = guard()
	add_body(CapsuleShape3D.new(), Vector3(0, 1, -4), CharacterBody3D.new())
	player(0, -9)
	await check_catches(collector, 7)


func test_many_on_one_spot_spread_out_instead_of_up():
	var grid = add(NavGrid3D.new())
	var crowd = range(12).map(
		func(index): return guard({nav_grid = grid if index % 3 == 0 else null})
	)
	await seconds(3)
	for collector in crowd:
		check(collector.position.y < 1 and collector.position.length() < 6, collector.position)


func test_a_scene_added_during_a_physics_frame_launches_nobody():
	for land in [1, 2, 4, 7]:
		var level = Node3D.new()
		var terrain = with(ProceduralTerrain.new(), {seed = land, resolution = Vector2i(65, 65)})
		for node in [terrain, DebtCollectorAI.new(), DebtCollectorAI.new(), KarstPlayer.new()]:
			level.add_child(node)
		await get_tree().physics_frame
		add(level)
		await seconds(3)
		for character in level.get_children().slice(1):
			check_near(character.position.y, terrain.get_height_at(character.position), 0.3, land)
		level.free()


func test_characters_come_up_when_new_land_buries_them():
	var terrain = add(ProceduralTerrain.new(), {resolution = Vector2i(65, 65), amplitude = 1.0})
	var characters = [
		add(DebtCollectorAI.new()), add(KarstPlayer.new(), {position = Vector3(0, 0, 20)})
	]
	await seconds(1)
	terrain.position.y = 15
	terrain.generate()
	await seconds(2)
	for character in characters:
		check_near(character.position.y, terrain.get_height_at(character.position), 0.3)


func test_on_a_walking_grid_it_takes_the_stairs_to_the_floor_above():
	var settings = {size = Vector3(30, 12, 30), cell_size = 0.25, mode = NavGrid3D.MODE_WALK}
	var collector = guard({nav_grid = add(NavGrid3D.new(), settings), give_up_time = 60.0})
	add_box(Vector3(14, 0.2, 6), Vector3(0, 2.3, -10))
	for stair in 12:
		add_box(Vector3(3, 0.2, 0.4), Vector3(5, 2.3 - stair * 0.2, -6.8 + stair * 0.4))
	player(-3, -7.6).position.y += 2.4
	await check_catches(collector, 25)
	check_near(collector.position.y, 2.4, 0.05)


func test_a_walker_whose_grid_is_freed_does_not_take_off():
	var grid = add(NavGrid3D.new(), {size = Vector3(16, 8, 16), mode = NavGrid3D.MODE_WALK})
	var collector = guard({nav_grid = grid})
	await seconds(0.2)
	grid.free()
	player(0, -6)
	await check_catches(collector, 6.0)
	check_near(collector.position.y, 0.0, 0.05)
