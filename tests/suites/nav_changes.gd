extends "res://grid_suite.gd"


func obstacle(size, at, body = null):
	body = add_body(with(BoxShape3D.new(), {size = size}), at, body)
	body.add_child(KarstNavObstacle.new())
	return body


func test_an_obstacle_is_followed_as_it_moves_grows_and_vanishes():
	var body = obstacle(Vector3.ONE, WEST, CharacterBody3D.new())
	var baked = grid()
	var regions = []
	baked.cells_changed.connect(regions.append)
	await frames(3)
	check(is_solid(baked, WEST) and regions.is_empty())
	body.position = EAST
	await frames(1)
	check(is_solid(baked, EAST) and not is_solid(baked, WEST))
	check(regions.size() == 1 and regions[0].has_point(EAST) and regions[0].has_point(WEST))
	body.get_child(0).shape.size.y = 9
	baked.update_changes()
	check(is_solid(baked, EAST + Vector3.UP * 4))
	body.get_child(1).enabled = false
	await frames(1)
	check(not is_solid(baked, EAST))
	body.get_child(1).enabled = true
	await frames(1)
	body.free()
	await frames(1)
	check(not is_solid(baked, EAST))


func test_a_path_knows_when_it_is_cut():
	var baked = grid()
	var path = baked.query_path(WEST, EAST)
	var body = obstacle(Vector3.ONE, Vector3(0, 5, 0))
	await frames(1)
	check(baked.is_path_open(path))
	body.position.y = 0
	await frames(1)
	check(not baked.is_path_open(path))


func test_a_region_can_be_baked_again():
	var baked = grid()
	baked.set_cell_solid(baked.world_to_cell(Vector3(0, 2, 0)), true)
	add_box(Vector3.ONE)
	check_equal(baked.rebake_region(AABB(-Vector3.ONE, Vector3.ONE * 2)), OK)
	check(is_solid(baked, Vector3.ZERO) and is_solid(baked, Vector3(0, 2, 0)))
	check_equal(baked.rebake_region(AABB(Vector3.INF, Vector3.ONE)), ERR_INVALID_PARAMETER)


func test_a_regenerated_terrain_is_baked_again():
	var terrain = add(ProceduralTerrain.new(), {amplitude = 1.0})
	var baked = grid()
	var heard = record(baked, ["baked"])
	await frames(2)
	check(not is_solid(baked, Vector3(0, 4, 0)))
	terrain.position.y = 6
	terrain.generate()
	await frames(2)
	check_equal([heard, is_solid(baked, Vector3(0, 4, 0))], [["baked"], true])


func test_a_saved_bake_is_used_and_warns_once_the_scene_differs():
	var rock = add_box(Vector3.ONE)
	var door = obstacle(Vector3.ONE, WEST)
	for path in ["user://cells.res", "user://cells.tres"]:
		check_equal(grid().save_bake(path), OK)
		door.position = EAST
		var loaded = grid({bake_data = load(path)})
		check_equal([loaded.load_bake(loaded.bake_data), loaded.get_last_error()], [OK, ""])
		check(
			is_solid(loaded, Vector3.ZERO) and is_solid(loaded, EAST) and not is_solid(loaded, WEST)
		)
	rock.free()
	var settings = {size = Vector3(24, 16, 16), cell_size = 0.5, agent_radius = 0.4}
	var stale = add(NavGrid3D.new(), settings.merged({bake_data = load("user://cells.res")}))
	await frames(1)
	check(is_solid(stale, Vector3.ZERO) and stale.is_bake_data_stale())
	check_contains(stale.get_last_error(), "no longer matches")


func test_a_damaged_bake_is_refused_and_the_cells_stay():
	add_box(Vector3.ONE)
	var baked = grid()
	check_equal(baked.save_bake("user://no/such/folder.res"), ERR_FILE_BAD_PATH)
	baked.save_bake("user://damaged.res")
	var damaged = load("user://damaged.res")
	damaged.data = damaged.data.slice(0, -1)
	check_equal(baked.load_bake(damaged), ERR_FILE_CORRUPT)
	check_contains(baked.get_last_error(), "damaged.res cannot be used: it is damaged")
	check(is_solid(baked, Vector3.ZERO))


func test_cells_can_be_drawn_in_the_game():
	add_box(Vector3.ONE)
	var baked = grid({shows_cells_in_game = true})
	await frames(1)
	var view = baked.get_child(0, true)
	check_near((view.transform * view.get_aabb()).end, Vector3.ONE, 0.02)
	baked.shows_cells_in_game = false
	await frames(2)
	check_equal(baked.get_child_count(true), 0)


func test_changes_made_during_an_async_bake_are_in_its_cells():
	var rock = add_box(Vector3.ONE, WEST)
	var baked = grid()
	var heard = record(baked, ["baked"])
	baked.bake_async()
	baked.set_cell_solid(Vector3i.ZERO, true)
	rock.position = EAST
	baked.rebake_region(AABB(WEST, EAST - WEST).grow(1))
	await worker_done(func(): return not heard.is_empty())
	check(
		is_solid(baked, EAST) and not is_solid(baked, WEST) and baked.is_cell_solid(Vector3i.ZERO)
	)


func test_a_handler_that_retries_for_ever_is_stopped():
	var broken = add(NavGrid3D.new(), {cell_size = 0.0, bake_on_ready = false})
	broken.bake_failed.connect(func(_message): broken.bake())
	check_equal(broken.bake(), ERR_INVALID_PARAMETER)
