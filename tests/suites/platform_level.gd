extends "res://suite.gd"

const OWN_ROOMS := """PlatformTemplates(version: 1, size: (5, 4), rooms: [
	(name: "Hall", rows: [".....", ".....", ".....", "#####"]),
	(name: "Shaft", rows: [".....", ".....", ".....", "##.##"]),
], spawns: [(kind: "moth", group: Enemy, on: Ceiling, chance: 0.5)])"""


func cells_of(layer):
	var cells = layer.get_used_cells()
	cells.sort()
	return cells.map(func(cell): return [cell, layer.get_cell_atlas_coords(cell)])


func spawns_of(level, group):
	return level.get_spawn_points().filter(func(spawn): return spawn.group == group)


func own_layer(properties = {}):
	var tiles = KarstPlatformLevel.make_default_tile_set()
	return add(TileMapLayer.new(), properties.merged({tile_set = tiles}))


func test_with_nothing_set_there_is_a_level_that_a_player_stands_in():
	var player = add(KarstPlatformPlayer.new())
	var level = add(KarstPlatformLevel.new(), {position = Vector2(100, 50), scale = Vector2(2, 2)})
	var path = level.get_room_path()
	check_equal([path[0].y, path[-1].y, level.get_child_count()], [0, 3, 0])
	check_equal(level.get_bounds(), Rect2(100, 50, 42 * 32, 34 * 32))
	check_equal(level.get_rooms().filter(func(room): return room.on_path).size(), path.size())
	check_equal(level.get_tile_at(level.get_exit_position()), "exit")
	check_equal(
		[Vector2(101, 51), Vector2(), Vector2(NAN, 0)].map(level.get_tile_at), ["ground", "", ""]
	)
	await seconds(0.5)
	check(player.is_on_floor())
	check(player.position.distance_to(level.get_entrance_position() + Vector2(0, 16)) < 0.5)


func test_loot_moves_neither_a_wall_nor_an_enemy_and_none_is_at_the_entrance():
	var level = add(KarstPlatformLevel.new(), {enemy_density = 30})
	var before = [cells_of(level.get_layer()), spawns_of(level, "enemy"), spawns_of(level, "trap")]
	var items = spawns_of(level, "item").size()
	with(level, {item_density = 9}).generate()
	check_equal(
		[cells_of(level.get_layer()), spawns_of(level, "enemy"), spawns_of(level, "trap")], before
	)
	check(spawns_of(level, "item").size() > items)
	for enemy in before[1]:
		var side = Vector2.UP if enemy.on == "ceiling" else Vector2.DOWN
		check_equal(level.get_tile_at(enemy.position + side * 16), "ground")
		check(enemy.position.distance_to(level.get_entrance_position()) > 5 * 16)


func test_it_takes_your_own_rooms_and_scenes():
	var templates = load(write_file("levels.ron", "\ufeff" + OWN_ROOMS.replace("\n", "\r\n")))
	var scene = PackedScene.new()
	var moth = Marker2D.new()
	moth.add_to_group("moths", true)
	scene.pack(moth)
	moth.free()
	var level = add(
		KarstPlatformLevel.new(),
		{templates = templates, spawn_scenes = {moth = scene}, position = Vector2(7, 9)}
	)
	check_equal(level.generate(), OK, level.get_last_error())
	var places = get_tree().get_nodes_in_group("moths").map(func(it): return it.global_position)
	check(
		places.size() > 5 and places == level.get_spawn_points().map(func(it): return it.position)
	)
	check_equal(level.get_rooms()[5].tiles, Rect2i(6, 5, 5, 4))
	var report = level.check_seeds(200)
	check_equal([report.failures, report.sizes.keys().min()], [{}, 4])
	check(level.measure_difficulty() in report.difficulties)


func test_it_fills_your_layer_and_gives_back_what_was_there():
	var layer = own_layer({position = Vector2(300, 0)})
	layer.set_cell(Vector2i(3, 3), 0, Vector2i(1, 3))
	var level = add(KarstPlatformLevel.new(), {tile_map_layer = layer, exit_tile = -Vector3i.ONE})
	var tile_at = func(place):
		return layer.get_cell_atlas_coords(layer.local_to_map(layer.to_local(place)))
	check_equal(tile_at.call(level.get_entrance_position()), Vector2i(5, 0))
	check_equal(tile_at.call(level.get_exit_position()), Vector2i(-1, -1))
	var ends = [level.get_entrance_position(), level.get_exit_position()]
	var route = KarstPlatformSolver.new().find_route(layer, ends[0], ends[1])
	check_near(route.duration, level.find_route(ends[0]).duration, 1e-4)
	with(level, {ground_terrain = Vector2i(0, 0)}).generate()
	check_equal(layer.get_cell_atlas_coords(Vector2i.ZERO), Vector2i(1 | 8, 1))
	check_equal(KarstPlatformSolver.new().find_route(layer, ends[0], ends[1]).points, route.points)
	with(level, {tile_map_layer = null}).generate()
	check_equal(cells_of(layer), [[Vector2i(3, 3), Vector2i(1, 3)]])
	with(level, {tile_map_layer = layer}).generate()
	layer.free()
	await frames(2)
	check(level.get_layer() == null and not level.find_route(ends[0]).found)


func test_the_guide_leads_from_the_player_to_the_exit():
	var level = add(KarstPlatformLevel.new(), {shows_guide = true, position = Vector2(40, 0)})
	var ends = func():
		var line = level.find_children("", "Line2D", false, false)[0]
		return [line.points[0], line.points[-1]].map(line.to_global)
	check(ends.call()[0].distance_to(level.get_entrance_position()) < 2)
	var player = add(Node2D.new(), {position = spawns_of(level, "item")[-1].position})
	player.add_to_group("player")
	await frames(2)
	check(ends.call()[0].distance_to(player.position) < 2)
	check(ends.call()[1].distance_to(level.get_exit_position()) < 2)
	level.shows_guide = false
	await frames(2)
	check_equal(level.find_children("", "Line2D", false, false), [])


func test_mistakes_are_named_and_the_level_stays():
	var level = add(KarstPlatformLevel.new())
	var before = [level.get_layer(), level.get_spawn_points()]
	var heard = record(level, ["generated", "generation_failed"])
	var spoilt = func(file, from, to): return load(write_file(file, OWN_ROOMS.replace(from, to)))
	var sparse = add(TileMapLayer.new(), {tile_set = TileSet.new()})
	for mistake in [
		["grid_size", Vector2i(50, 50), "grid_size"],
		["enemy_density", NAN, "enemy_density"],
		["solver", with(KarstPlatformSolver.new(), {jump_height = -1}), "jump_height"],
		["templates", spoilt.call("odd_tile.ron", "##.##", "##!##"), "row 4, column 3"],
		["templates", spoilt.call("no_drop.ron", "##.##", "#####"), "bottom"],
		["spawn_scenes", {snaek = PackedScene.new()}, "snare, snake, bat"],
		["tile_map_layer", sparse, "ground_tile"],
	]:
		var old = level.get(mistake[0])
		level.set(mistake[0], mistake[1])
		check(level.generate() != OK and [level.get_layer(), level.get_spawn_points()] == before)
		check_contains(level.get_last_error(), mistake[2])
		level.set(mistake[0], old)
	check_equal(heard, Array(range(7)).map(func(_it): return "generation_failed"))
