extends "res://geography_suite.gd"
## The ready-made player on stairs, on ladders and in water.


func add_player(at, velocity, properties = {}):
	var settings = {position = at, scripted_velocity = velocity, adds_daylight = false}
	return add(KarstPlayer.new(), settings.merged(properties))


func add_floor():
	add_box(Vector3(80, 1, 80), Vector3.DOWN / 2)


func test_it_walks_up_stairs_at_any_speed_and_angle():
	for riser in [0.17, 0.29]:
		add_floor()
		for step in range(1, 9):
			add_box(Vector3(30, step * riser, 70), Vector3(15 + step * 0.28, step * riser / 2, 0))
		var players = []
		for speed in [1.2, 3.0, 6.5]:
			for angle in [0.0, 0.6]:
				var velocity = Vector3.RIGHT.rotated(Vector3.UP, angle) * speed
				var start = Vector3(-0.5, 0.01, players.size() * 3)
				players.append(add_player(start, velocity, {collision_layer = 2}))
		await seconds(4.0)
		for player in players:
			check_near(player.position.y, 8 * riser, 0.03, str(player.scripted_velocity))
		get_children().map(func(child): child.free())


func test_a_high_ledge_a_low_ceiling_and_no_step_height_stop_it():
	add_floor()
	add_box(Vector3(4, 0.45, 3), Vector3(3, 0.225, 0))
	add_box(Vector3(4, 0.25, 9), Vector3(3, 0.125, 7))
	add_box(Vector3(4, 1, 3), Vector3(3, 2.35, 9))
	var players = [
		add_player(Vector3.ZERO, Vector3.RIGHT * 3),
		add_player(Vector3.BACK * 5, Vector3.RIGHT * 3, {step_height = 0.0}),
		add_player(Vector3.BACK * 9, Vector3.RIGHT * 3),
	]
	await seconds(1.0)
	for player in players:
		check(player.position.x < 1.0 and player.position.y < 0.1, str(player.position))


func test_it_climbs_only_the_ladders_of_the_group_and_comes_down_again():
	add_floor()
	add_box(Vector3(6, 3, 6), Vector3(4, 1.5, 0))
	var ends = {start_position = Vector3(0.5, 0, 0), end_position = Vector3(1.6, 3, 0)}
	var ladder = add(NavigationLink3D.new(), ends)
	var player = add_player(Vector3.LEFT, Vector3.RIGHT * 3)
	await seconds(2.0)
	check(player.position.y < 0.1)
	ladder.add_to_group("karst_ladders")
	await eventually(func(): return player.position.x > 3.0, 4.0)
	check_near(player.position.y, 3.0, 0.02)
	player.scripted_velocity *= -1
	await eventually(func(): return player.position.y < 1.5, 3.0)
	check_near(player.position.x, 0.5, 0.01)
	await eventually(func(): return player.position.x < -1.0 and player.is_on_floor(), 3.0)


func test_it_swims_across_a_river_and_walks_out():
	var work = func(terrain):
		var water = add_river(terrain, 3.0)
		var player = add_player(on_ground(terrain, Vector3(0, 0, -16), 0.2), Vector3.BACK * 3)
		await eventually(func(): return player.position.z > 0.0, 12.0, case_name)
		check_near(water.get_level_at(player.position) - player.position.y, 1.3, 0.15, case_name)
		await eventually(func(): return player.position.z > 16.0, 12.0, case_name)
		check(player.is_on_floor(), case_name)
	await on_each_kind(work, PLAIN)
