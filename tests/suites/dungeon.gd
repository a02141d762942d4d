extends "res://suite.gd"

const OWN_ROOMS := """RoomTemplates(version: 1, size: (5, 5), rooms: [
	(name: "Own", rows: ["e....", ".....", "..o..", ".....", "....."]),
	(name: "Altar", kind: "altar", scene: "user://altar.tscn"),
])"""


func is_blocked(from, to):
	var ray = PhysicsRayQueryParameters3D.create(from, to)
	return not get_world_3d().direct_space_state.intersect_ray(ray).is_empty()


func kinds_of(list):
	return list.map(func(entry): return entry.kind)


func marker_scene(path = ""):
	var scene = PackedScene.new()
	var root = Marker3D.new()
	root.add_to_group("furniture", true)
	scene.pack(root)
	root.free()
	if path:
		ResourceSaver.save(scene, path)
	return scene


func test_many_plans_at_once_are_those_of_each_seed():
	var dungeon = add(KarstDungeon.new())
	check_equal(dungeon.get_plan(7, 2), dungeon.get_plan(7) + dungeon.get_plan(8))
	check(dungeon.get_plan(7) != dungeon.get_plan(8) and dungeon.get_plan(7, 0).is_empty())


func test_a_new_generator_takes_over_a_map_from_one_that_is_gone():
	var tiles = {tile_set = KarstPlatformLevel.make_default_tile_set()}
	var used = add(TileMapLayer.new(), tiles)
	var clean = add(TileMapLayer.new(), tiles)
	add(KarstPlatformLevel.new(), {tile_map_layer = used}).queue_free()
	add(KarstDungeon.new(), {tile_map_layer = used, seed = 1}).free()
	for map in [used, clean]:
		add(KarstDungeon.new(), {tile_map_layer = map, seed = 2})
	await frames(2)
	check_equal(used.get_used_cells().size(), clean.get_used_cells().size())


func test_each_door_has_a_position_that_the_room_behind_it_shares():
	var dungeon = add(KarstDungeon.new())
	var start = dungeon.get_rooms()[0]
	for index in start.doors.size():
		var side = Vector3(start.doors[index].x, 0, start.doors[index].y)
		var door = start.door_positions[index]
		check_equal([dungeon.get_room_at(door), dungeon.get_room_at(door - side * 2)], [{}, start])
		check(door in dungeon.get_room_at(door + side * 2).door_positions)


func test_spawn_scenes_are_put_at_their_points_and_go_with_the_floor():
	var scene = PackedScene.new()
	var imp = Marker3D.new()
	imp.add_to_group("imps", true)
	scene.pack(imp)
	imp.free()
	var properties = {spawn_scenes = {enemy = scene}, position = Vector3(3, 4, 5)}
	var dungeon = add(KarstDungeon.new(), properties)
	with(dungeon, {level = 3}).generate()
	await frames(1)
	var places = get_tree().get_nodes_in_group("imps").map(func(it): return it.global_position)
	var enemies = dungeon.get_spawn_points().filter(func(it): return it.kind == "enemy")
	check(places.size() > 3)
	check_equal(get_tree().get_first_node_in_group("imps").get_meta("spawn_tile"), enemies[0].tile)
	check_equal(places, enemies.map(func(it): return it.position))


func test_with_nothing_set_there_is_a_floor_with_each_kind_of_room():
	var dungeon = add(KarstDungeon.new())
	var rooms = dungeon.get_rooms()
	check(rooms.size() in [8, 9])
	check_equal(
		[rooms[0].cell, rooms[0].kind, rooms[0].position], [Vector2i(4, 3), "start", Vector3()]
	)
	for kind in ["boss", "shop", "treasure", "secret"]:
		check_equal(kinds_of(rooms).count(kind), 1)
	check_equal(kinds_of(dungeon.get_spawn_points()).count("boss"), 1)
	check_equal(dungeon.get_child_count(), 0)
	var plan = dungeon.get_plan(0)
	check_equal(plan.size() - plan.count(0), rooms.size())
	for room in rooms:
		var code = ["start", "normal", "boss", "secret", "shop", "treasure"].find(room.kind) + 1
		check_equal(plan[room.cell.y * 9 + room.cell.x], code)


func test_used_doors_are_open_and_the_others_are_sealed():
	var dungeon = add(
		KarstDungeon.new(), {level = 6, position = Vector3(5, 1, 9), rotation = Vector3.UP}
	)
	await frames(2)
	for room in dungeon.get_rooms():
		check_equal(dungeon.get_room_at(room.position).cell, room.cell)
		for side in [Vector2i.UP, Vector2i.RIGHT, Vector2i.DOWN, Vector2i.LEFT]:
			var way = dungeon.basis * Vector3(side.x, 0, side.y)
			var door = room.position + way * (14 if side.x else 8) + Vector3.UP
			var reach = 2.5 if side in room.doors else 1.5
			var is_open = (
				not is_blocked(door + Vector3.UP * 9, door)
				and not is_blocked(door, door - way * reach)
			)
			check_equal(is_open, side in room.doors)
			check(is_blocked(door + Vector3.UP * 9, door + Vector3.DOWN * 2))


func test_a_grid_leads_to_every_spawn_on_each_new_floor():
	var dungeon = add(KarstDungeon.new(), {level = 3})
	var walking = {mode = NavGrid3D.MODE_WALK, cell_size = 0.5, agent_radius = 0.4}
	var grid = add(NavGrid3D.new(), walking.merged({size = Vector3(260, 4, 150)}))
	for next_seed in [1, 2]:
		await grid.baked
		var spawns = dungeon.get_spawn_points()
		for spawn in spawns.filter(func(spawn): return spawn.kind != "treasure_rock"):
			var path = grid.find_path(spawns[0].position, spawn.position)
			check(path and path[-1].distance_to(spawn.position) < 0.6, spawn)
		with(dungeon, {seed = next_seed}).generate()


func test_a_collector_catches_the_player_inside():
	add(KarstDungeon.new())
	add(KarstPlayer.new(), {position = Vector3(0, 0, -4), adds_daylight = false})
	var heard = record(add(DebtCollectorAI.new(), {position = Vector3(0, 0, 4)}), ["target_caught"])
	await eventually(func(): return heard.size() > 0, 15)


func test_entering_a_room_is_told_once_and_shows_on_the_minimap():
	var dungeon = add(KarstDungeon.new(), {level = 4})
	var player = add(Node3D.new())
	player.add_to_group("player")
	var entered = []
	dungeon.room_entered.connect(func(room, who): entered.append([room.kind, room.visited, who]))
	var boss = dungeon.get_rooms().filter(func(room): return room.kind == "boss")[0]
	var pixel = boss.cell * Vector2i(14, 8) + Vector2i(7, 4)
	await frames(3)
	check_equal(
		[dungeon.get_minimap().get_pixelv(pixel).a, dungeon.get_minimap(true).get_pixelv(pixel).a],
		[0.0, 1.0]
	)
	for place in [boss.position, Vector3(9999, 0, 0), Vector3.ZERO]:
		player.position = place
		await frames(3)
	check_equal(
		entered, [["start", false, player], ["boss", false, player], ["start", true, player]]
	)
	check_equal(dungeon.get_minimap().get_pixelv(pixel).a, 1.0)


func test_it_takes_your_own_templates_kinds_and_scenes():
	marker_scene("user://altar.tscn")
	var templates = load(write_file("rooms.ron", "\ufeff" + OWN_ROOMS.replace("\n", "\r\n")))
	var scenes = [marker_scene()] as Array[PackedScene]
	var dungeon = add(
		KarstDungeon.new(),
		{templates = templates, special_rooms = ["altar"], level = 9, hard_scenes = scenes}
	)
	var furnished = dungeon.get_rooms().filter(
		func(room): return room.kind == "altar" or room.pool == "hard"
	)
	var places = get_tree().get_nodes_in_group("furniture").map(
		func(node): return node.global_position
	)
	check(furnished.size() > 3 and places == furnished.map(func(room): return room.position))
	check(dungeon.get_rooms().any(func(room): return room.template == "Own"))
	check_equal(dungeon.get_rooms()[0].tiles, Rect2i(-2, -2, 5, 5))
	check_equal(dungeon.check_seeds(300).failures, {})
	dungeon.generate()
	check_equal(get_tree().get_nodes_in_group("furniture").size(), places.size())


func test_it_fills_a_grid_map_and_gives_back_what_was_there():
	var map = add(GridMap.new(), {mesh_library = MeshLibrary.new(), position = Vector3(50, 0, 0)})
	range(4).map(map.mesh_library.create_item)
	map.set_cell_item(Vector3i(0, -1, 0), 3)
	var dungeon = add(KarstDungeon.new(), {grid_map = map})
	check_equal(
		[Vector3i(0, -1, 0), Vector3i.ZERO, Vector3i(7, 0, 4)].map(map.get_cell_item), [0, -1, 1]
	)
	check_equal(dungeon.get_spawn_points()[0].position, Vector3(51, 0, 1))
	check_equal(dungeon.get_room_at(Vector3(51, 0, 1)).kind, "start")
	check_equal(
		with(dungeon, {grid_map_items = Vector3i(0, 1, 8)}).generate(), ERR_INVALID_PARAMETER
	)
	check_contains(dungeon.get_last_error(), "no such item")
	with(dungeon, {grid_map = null}).generate()
	check_equal(
		[map.get_used_cells(), map.get_cell_item(Vector3i(0, -1, 0))], [[Vector3i(0, -1, 0)], 3]
	)


func test_it_fills_a_tile_map_layer():
	var atlas = TileSetAtlasSource.new()
	atlas.texture = ImageTexture.create_from_image(Image.create(48, 16, false, Image.FORMAT_RGB8))
	range(3).map(func(x): atlas.create_tile(Vector2i(x, 0)))
	var map = add(TileMapLayer.new(), {tile_set = TileSet.new()})
	map.tile_set.add_source(atlas)
	var dungeon = add(KarstDungeon.new(), {tile_map_layer = map})
	var player = add(Node2D.new(), {position = dungeon.get_spawn_points()[0].position})
	player.add_to_group("player")
	check_equal(
		[player.position, map.get_cell_atlas_coords(Vector2i(7, 4))],
		[Vector2(8, 8), Vector2i(1, 0)]
	)
	check_equal((await dungeon.room_entered)[0].kind, "start")
	map.free()
	await frames(2)
	check_equal(dungeon.get_rooms()[0].position, null)


func test_the_floor_is_joined_and_walled_in_every_layout_of_a_tile_set():
	var atlas = TileSetAtlasSource.new()
	atlas.texture = ImageTexture.create_from_image(Image.create(48, 16, false, Image.FORMAT_RGB8))
	range(3).map(func(x): atlas.create_tile(Vector2i(x, 0)))
	var map = add(
		TileMapLayer.new(), {tile_set = with(TileSet.new(), {tile_size = Vector2i(32, 16)})}
	)
	map.tile_set.add_source(atlas)
	var dungeon = add(KarstDungeon.new(), {tile_map_layer = map})
	var floor_count = map.get_used_cells_by_id(0, Vector2i.ZERO).size()
	for choice in 48:
		var layout = {
			tile_shape = choice / 12, tile_layout = choice % 6, tile_offset_axis = choice / 6 % 2
		}
		with(map.tile_set, layout)
		check_equal(dungeon.generate(), OK)
		var open = [map.local_to_map(dungeon.get_rooms()[0].position)]
		var reached = {open[0]: true}
		var gaps = 0
		while open:
			for cell in map.get_surrounding_cells(open.pop_back()):
				gaps += int(map.get_cell_source_id(cell) < 0)
				if cell not in reached and map.get_cell_atlas_coords(cell) == Vector2i.ZERO:
					reached[cell] = true
					open.append(cell)
		check_equal([reached.size(), gaps], [floor_count, 0], str(layout))
		for room in dungeon.get_rooms():
			check_equal(dungeon.get_room_at(room.position), room)


func test_mistakes_are_named_and_the_floor_stays():
	var dungeon = add(KarstDungeon.new(), {level = 30})
	var rooms = dungeon.get_rooms()
	var heard = record(dungeon, ["generated", "generation_failed"])
	var ragged = load(write_file("ragged.ron", OWN_ROOMS.replace("..o..", "..o.")))
	var lost = load(write_file("no_scene.ron", OWN_ROOMS.replace("altar.tscn", "nowhere.tscn")))
	for mistake in [
		["max_rooms", 70, "too many"],
		["tile_size", NAN, "tile_size"],
		["pool_weights", Vector3(-1, 0, 0), "pool_weights"],
		["templates", ragged, 'ragged.ron, line 2, column 46: in "Own", row 3, column 5'],
		["templates", lost, "there is no scene at user://nowhere.tscn"],
	]:
		var before = dungeon.get(mistake[0])
		dungeon.set(mistake[0], mistake[1])
		check(dungeon.generate() != OK and dungeon.get_rooms() == rooms)
		check_contains(dungeon.get_last_error(), mistake[2])
		dungeon.set(mistake[0], before)
	check_equal(heard.count("generation_failed"), heard.size())
	check_equal(with(dungeon, {level = -1}).get_plan(0), PackedByteArray())


func test_visits_can_be_put_back_and_a_place_has_its_pixel():
	var made = add(KarstDungeon.new(), {position = Vector3(50, 0, -9)})
	var room = made.get_rooms()[2]
	var pixel = made.get_minimap_pixel(room.position)
	check_equal(made.get_minimap().get_pixelv(pixel).a, 0.0)
	check(made.set_room_visited(room.cell, true) == OK and made.get_rooms()[2].visited)
	check_equal(made.get_minimap().get_pixelv(pixel), made.get_minimap(true).get_pixelv(pixel))
	check_equal(made.get_minimap().get_pixelv(pixel).a, 1.0)
	check_equal(made.set_room_visited(Vector2i(-1, 0), true), ERR_DOES_NOT_EXIST)
	check_contains(made.get_last_error(), "(-1, 0)")


func test_a_grid_that_is_set_as_the_manual_says_leads_through_a_dungeon_under_the_land():
	add(ProceduralTerrain.new(), {collision_layer = 2, resolution = Vector2i(129, 129)})
	var made = add(KarstDungeon.new(), {position = Vector3.DOWN * 300})
	var settings = {mode = NavGrid3D.MODE_WALK, cell_size = 0.5, size = Vector3(100, 6, 100)}
	var grid = add(NavGrid3D.new(), settings.merged({position = made.position}))
	await grid.baked
	for door in made.get_rooms()[0].door_positions:
		check(grid.is_reachable(made.position, door + (door - made.position).normalized() * 2))
