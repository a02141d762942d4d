extends "res://suite.gd"

const LETTERS = "#=HT^"


## A layer drawn with the first row of the default tile set.
func drawn(rows, properties = {}):
	var layer = add(TileMapLayer.new(), properties)
	layer.tile_set = KarstPlatformLevel.make_default_tile_set()
	for y in rows.size():
		for x in rows[y].length():
			if rows[y][x] in LETTERS:
				layer.set_cell(Vector2i(x, y), 0, Vector2i(LETTERS.find(rows[y][x]), 0))
	return layer


func middle(layer, x, y):
	return layer.to_global(layer.map_to_local(Vector2i(x, y)))


func actions(route):
	return route.get_steps().map(func(step): return step.action)


## Returns the seconds that it took.
func drive(player, route, note):
	var heard = record(player, ["route_finished", "hurt"])
	var start = Engine.get_physics_frames()
	player.follow(route)
	while player.is_following():
		await get_tree().physics_frame
	check_equal(heard, ["route_finished"], "%s at %s" % [note, player.position])
	check(player.global_position.distance_to(route.points[-1]) < 1, note)
	return (Engine.get_physics_frames() - start) / 60.0


func drive_levels(count, moves):
	var level = add(KarstPlatformLevel.new(), {solver = with(KarstPlatformSolver.new(), moves)})
	var player = add(KarstPlatformPlayer.new())
	var taken = {}
	for level_seed in count:
		check_equal(with(level, {seed = level_seed}).generate(), OK)
		var heard = record(level, ["exit_reached"])
		var route = level.find_route(player.global_position)
		var time = await drive(player, route, "seed %d of %s" % [level_seed, moves])
		check_equal(heard, ["exit_reached"])
		check_near(time / route.duration, 1.05, 0.1)
		for action in actions(route):
			taken[action] = true
	level.free()
	player.free()
	return taken.keys()


func test_a_real_body_plays_the_route_of_each_level_to_the_exit():
	check_equal((await drive_levels(40, {})).size(), 4)


func test_so_do_bodies_with_other_moves():
	await drive_levels(8, {jump_height = 1.3, jump_reach = 2.5})
	await drive_levels(8, {jump_height = 4.2, jump_reach = 9, gravity = 90, climb_speed = 0})
	await drive_levels(8, {body_size = Vector2(0.9, 1.8), walk_speed = 3, climb_speed = 8})


func test_it_runs_on_any_layer_wherever_that_is():
	var rows = ["........T##", "........H..", "........H..", "........H..", "###^^^#####"]
	var layer = drawn(rows, {position = Vector2(-500, 70), scale = Vector2(3, 2)})
	var solver = KarstPlatformSolver.new()
	var route = solver.find_route(layer, middle(layer, 0, 1), middle(layer, 10, -1))
	check(route.found and "jump" in actions(route) and route.expansions > 0)
	check_equal(route.points[0], Vector2(-476, 198))
	check_equal(route.get_position_at(1e9), Vector2(4, 70))
	var player = add(
		KarstPlatformPlayer.new(), {tile_map_layer = layer, position = route.points[0]}
	)
	await drive(player, route, "up")
	await drive(player, solver.find_route(layer, player.position, route.points[0]), "down")


func test_the_moves_decide_what_can_be_reached():
	var layer = drawn(["......#", "......#", "##...##"])
	var reaches = func(moves, x, y):
		var solver = with(KarstPlatformSolver.new(), moves)
		return solver.find_route(layer, middle(layer, 0, 1), middle(layer, x, y)).found
	check(reaches.call({jump_reach = 3.1}, 5, 1) and not reaches.call({jump_reach = 2.9}, 5, 1))
	check(reaches.call({jump_height = 2.1}, 6, -1) and not reaches.call({jump_height = 2}, 6, -1))
	check(not reaches.call({collision_mask = 2}, 1, 1))


func test_a_search_without_a_route_says_why():
	var layer = drawn(["#........#"])
	var solver = KarstPlatformSolver.new()
	for case in [
		[layer, Vector2(8, -8), Vector2(152, -8), "cannot be reached"],
		[layer, Vector2(50, -8), Vector2(8, -8), "at the start"],
		[layer, Vector2(8, -8), Vector2(NAN, 0), "at the goal"],
		[null, Vector2(), Vector2(), "null"],
		[add(TileMapLayer.new()), Vector2(), Vector2(), "no tile_set"],
	]:
		var route = solver.find_route(case[0], case[1], case[2])
		check(not route.found and route.points.is_empty() and route.get_steps().is_empty())
		check_contains(solver.get_last_error(), case[3])
	layer.set_cell(Vector2i(30000, 30000), 0, Vector2i())
	solver.find_route(layer, Vector2(), Vector2())
	check_contains(solver.get_last_error(), "used rectangle")


func press(key, is_pressed):
	Input.parse_input_event(
		with(InputEventKey.new(), {physical_keycode = key, pressed = is_pressed})
	)
	Input.flush_buffered_events()


func hold(key, time):
	press(key, true)
	await seconds(time)
	press(key, false)


func test_the_keys_walk_jump_and_climb_and_spikes_send_it_back():
	var layer = drawn([".T#...", ".H....", ".H....", ".H..^.", "######"])
	var player = add(
		KarstPlatformPlayer.new(), {tile_map_layer = layer, position = Vector2(21, 63)}
	)
	await hold(KEY_W, 1.2)
	await seconds(0.3)
	check(player.position.distance_to(Vector2(24, 0)) < 0.5 and player.is_on_floor())
	await hold(KEY_SPACE, 0.34)
	check_near(player.position.y, -2.4 * 16, 0.5)
	await seconds(0.6)
	await hold(KEY_DOWN, 0.4)
	await seconds(0.3)
	check(player.is_climbing and absf(player.position.y - 30) < 3, player.position)
	await hold(KEY_DOWN, 0.6)
	press(KEY_D, true)
	await player.hurt
	press(KEY_D, false)
	check_equal(player.position, Vector2(21, 63))
