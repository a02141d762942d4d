extends "res://mover_suite.gd"
## Grids whose rebakes, obstacles and searches are on workers.

const BACKGROUND := {works_in_background = true}
const START := Vector3(-10, 0, 0)
const GOAL := Vector3(10, 0, 0)


func wall():
	ground()
	slab(Vector3(-0.5, 0, -10), Vector3(0.5, 3, 6))


func crate(at, size = Vector3.ONE * 2):
	var body = add_box(size, at)
	body.add_child(KarstNavObstacle.new())
	return body


func is_solid(place):
	return grid.is_cell_solid(grid.world_to_cell(place))


func cells():
	var count = grid.get_cell_count()
	var all = PackedByteArray()
	for index in count.x * count.y * count.z:
		var cell = Vector3i(index % count.x, index / count.x % count.y, index / count.x / count.y)
		all.append(int(grid.is_cell_solid(cell)))
	return all


func check_as_fresh_bake():
	var followed = cells()
	grid.bake()
	check(followed == cells())


func test_every_kind_of_walker_gets_round_a_wall():
	for kind in KINDS:
		wall()
		await make_map("grid", BACKGROUND)
		await check_arrives(walker(kind, START, GOAL), GOAL, 15.0, kind)
		await clear()


func test_a_goal_that_is_shut_in_fails():
	for kind in KINDS:
		ground()
		slab(Vector3(-0.5, 0, -10), Vector3(0.5, 3, 10))
		await make_map("grid", BACKGROUND)
		var walking = walker(kind, START, GOAL)
		await eventually(walking.has_ended, 5.0, kind)
		check_equal(walking.arrivals, [], kind)
		await clear()


func test_a_walker_does_not_stop_while_its_next_path_is_searched():
	for kind in ["agent", "collector"]:
		wall()
		await make_map("grid", BACKGROUND)
		var walking = walker(kind, START, GOAL)
		await seconds(0.7)
		for frame in 120:
			var before = walking.body.position
			walking.go_to(GOAL + Vector3.FORWARD * frame / 20.0)
			await frames(1)
			check(walking.body.position.distance_to(before) > 0.02, [kind, frame])
		await check_arrives(walking, GOAL + Vector3.FORWARD * 119 / 20.0, 15.0, kind)
		await clear()


func test_a_long_search_takes_frames_and_gives_the_path_of_a_direct_query():
	wall()
	await make_map("grid", BACKGROUND.merged({algorithm = NavGrid3D.ALGORITHM_DIJKSTRA}))
	var expected = grid.query_path(START, GOAL)
	var agent = attach(
		add(Node3D.new(), {position = START}), KarstNavAgent.new(), {nav_grid = grid}
	)
	var heard = record(agent, ["path_changed"])
	agent.target_position = GOAL
	var first_frame = Engine.get_physics_frames()
	agent.get_next_path_position()
	await worker_done(func(): return not heard.is_empty())
	check(Engine.get_physics_frames() - first_frame >= expected.get_expansions() / 2000)
	check(expected.get_expansions() > 4000)
	check_equal(agent.get_current_navigation_path()[-2], expected.get_points()[-2])


func test_a_door_that_shuts_on_the_way_is_walked_round():
	ground()
	var door = crate(Vector3(0, 20, 0), Vector3(1, 3, 12))
	await make_map("grid", BACKGROUND)
	var walking = walker("agent", START, GOAL)
	await seconds(0.3)
	walking.speed = 0.0
	door.position.y = 1.5
	await worker_done(is_solid.bind(Vector3.UP * 0.1))
	walking.speed = 3.0
	await check_arrives(walking, GOAL, 15.0)


func test_many_obstacles_end_as_a_fresh_bake_and_edits_are_kept():
	var crates = range(150).map(func(index): return crate(Vector3(index % 15, 0, index / 15) * 1.5))
	grid = add(NavGrid3D.new(), BACKGROUND.merged({size = Vector3(64, 8, 48)}))
	await grid.baked
	for frame in 20:
		crates.map(func(each): each.position -= Vector3(1.0, 0, 0.5))
		crates.pop_back().free()
		grid.set_cell_solid(Vector3i(frame, 0, 0), true)
		await frames(1)
	var followed = func():
		return (
			crates.all(func(each): return is_solid(each.position))
			and not is_solid(Vector3.RIGHT * 4)
		)
	await worker_done(followed)
	grid.update_changes()
	for frame in 20:
		check(grid.is_cell_solid(Vector3i(frame, 0, 0)))
		grid.set_cell_solid(Vector3i(frame, 0, 0), false)
	check_as_fresh_bake()


func test_a_following_box_never_loses_an_obstacle():
	var target = add(Node3D.new())
	crate(Vector3.RIGHT * 10)
	grid = add(
		NavGrid3D.new(), BACKGROUND.merged({size = Vector3.ONE * 64, follow_target = target})
	)
	await grid.baked
	target.position.x = 16
	await grid.moved
	check(is_solid(Vector3.RIGHT * 10))


func test_new_land_from_a_worker_is_baked_on_one():
	for properties in [{}, BACKGROUND]:
		var terrain = add(ProceduralTerrain.new(), {resolution = Vector2i(65, 65)})
		var moved = crate(Vector3(5, 20, 5))
		grid = add(NavGrid3D.new(), properties.merged({size = Vector3(32, 64, 32)}))
		await grid.baked
		var heard = record(grid, ["baked"])
		terrain.seed = 3
		terrain.generate_async()
		await terrain.land_replaced
		await get_tree().physics_frame
		check(grid.is_baking() and heard.is_empty())
		moved.position.x = -5
		terrain.raise(Vector3.ZERO, 6.0, 4.0)
		await worker_done(func(): return not heard.is_empty())
		grid.update_changes()
		check_as_fresh_bake()
		await clear()


func test_steady_digging_neither_holds_a_following_box_back_nor_is_lost():
	var terrain = add(ProceduralTerrain.new(), {endless = true, view_distance = 100.0})
	var target = add(Node3D.new())
	var walking = {size = Vector3(48, 48, 48), mode = NavGrid3D.MODE_WALK, follow_target = target}
	grid = add(NavGrid3D.new(), BACKGROUND.merged(walking))
	await grid.baked
	var moves = record(grid, ["moved"])
	var dig_on = func():
		target.position.x = grid.position.x + 12
		terrain.raise(grid.position + Vector3(randf_range(-20, 20), 0, 0), 4.0, -0.5)
		return moves.size() >= 4
	await worker_done(dig_on)
	target.position = grid.position
	grid.update_changes()
	grid.follow_target = null
	check_as_fresh_bake()


func test_by_default_a_query_waits_for_the_cells_of_new_land():
	var terrain = add(ProceduralTerrain.new(), {resolution = Vector2i(65, 65)})
	grid = add(NavGrid3D.new(), {size = Vector3(32, 64, 32)})
	await grid.baked
	terrain.seed = 3
	terrain.generate_async()
	await terrain.land_replaced
	await get_tree().physics_frame
	check_as_fresh_bake()


func test_frames_go_on_while_another_thread_searches():
	add_box(Vector3(2, 50, 100))
	grid = add(NavGrid3D.new(), {algorithm = NavGrid3D.ALGORITHM_DIJKSTRA})
	await grid.baked
	var paths = []
	var search = func(): paths.append(grid.find_path(Vector3.LEFT * 60, Vector3.RIGHT * 60))
	var task = WorkerThreadPool.add_task(search)
	OS.delay_msec(20)
	# This would wait for the search, if that held the grid.
	grid.set_cell_solid(Vector3i.ZERO, true)
	await frames(1)
	check(paths.is_empty())
	WorkerThreadPool.wait_for_task_completion(task)
	check(paths[0].size() > 2)
