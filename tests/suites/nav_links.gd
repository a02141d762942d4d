extends "res://grid_suite.gd"
## Links, drops, jumps and agent layers on a grid.

const WALKING := {mode = NavGrid3D.MODE_WALK, cell_size = 0.25, agent_radius = 0.3}
const GUARD := 3


class Warnings:
	extends Logger
	var heard := []

	func _log_error(_function, _file, _line, code, rationale, _notify, _type, _traces):
		heard.append(code + rationale)


func rooms():
	add_box(Vector3(200, 1, 40), Vector3(0, -0.5, 0))
	return add_box(Vector3(1, 30, 40))


func add_link(properties = {}):
	var ends = {start_position = Vector3(-2, 0, 0), end_position = Vector3(2, 0, 0)}
	return add(NavigationLink3D.new(), ends.merged(properties, true))


func walking_grid(properties = {}):
	return grid(WALKING.merged(properties, true))


func kinds(path):
	return path.get_links().map(func(link): return link.kind)


func warnings_during(work):
	var logger = Warnings.new()
	OS.add_logger(logger)
	await work.call()
	OS.remove_logger(logger)
	return logger.heard


func test_every_planner_and_query_takes_a_link_one_way():
	rooms()
	var link = add_link({bidirectional = false, position = Vector3(0, 0, 3)})
	for mode in [NavGrid3D.MODE_WALK, NavGrid3D.MODE_FLY]:
		var lift = Vector3.UP if mode == NavGrid3D.MODE_FLY else Vector3.ZERO
		link.position.y = lift.y
		var baked = grid({mode = mode, link_layers = 1, extra_radii = [0.8]})
		for algorithm in NavGrid3D.ALGORITHM_FOCAL + 1:
			baked.algorithm = algorithm
			var path = await baked.query_path_async(WEST + lift, EAST + lift, 0.8)
			check_equal(kinds(path), ["link"], algorithm)
			var details = path.get_links()[0]
			check_equal(details.owner, link)
			check_equal(details.link_entry_position, path.points[details.index])
			check_near(details.link_entry_position, link.get_global_start_position(), 0.01)
			check_near(details.link_exit_position, link.get_global_end_position(), 0.01)
			check_equal(baked.find_path(WEST + lift, EAST + lift, 0.8), path.points)
			check_equal(baked.query_path(EAST, WEST).status, KarstPath.STATUS_UNREACHABLE)
		check(baked.is_reachable(WEST, EAST) and not baked.is_reachable(EAST, WEST))
		check(range(60).any(func(_it): return baked.get_random_reachable_point(WEST, 30).x > 0))
		check(range(60).all(func(_it): return baked.get_random_reachable_point(EAST, 30).x > 0))
		var cells = [WEST, EAST].map(func(it): return baked.world_to_cell(it + lift * 2))
		check_equal(kinds(baked.find_cell_path(cells[0], cells[1])), ["link"])
		check_equal(
			baked.plan_agents([cells[0]], [cells[1]])[0].status, KarstPath.STATUS_UNREACHABLE
		)


func test_links_change_while_the_game_runs():
	rooms()
	var baked = walking_grid({link_layers = 1})
	var heard = record(baked, ["cells_changed"])
	var link = add_link()
	for change in [
		[link, "enabled", false],
		[link, "navigation_layers", 2],
		[link, "position", Vector3(0, 0, 4)],
		[baked, "link_layers", 0]
	]:
		await frames(1)
		var path = baked.query_path(WEST, EAST)
		check(baked.is_path_open(path), change)
		var before = change[0].get(change[1])
		change[0].set(change[1], change[2])
		heard.clear()
		await frames(3)
		check_equal(heard.size(), 1, change)
		check(not baked.is_path_open(path), change)
		check_equal(baked.is_reachable(EAST, WEST), change[1] == "position", change)
		change[0].set(change[1], before)
	await frames(1)
	var last = baked.query_path(WEST, EAST)
	link.free()
	check_equal(last.get_links()[0].owner, null)
	await frames(1)
	check(not baked.is_reachable(WEST, EAST))


func test_the_cheaper_link_is_taken():
	rooms()
	var near = add_link()
	var far = add_link({position = Vector3(0, 0, 6)})
	var baked = walking_grid({link_layers = 1})
	for costs in [[0, 1, near], [9, 1, far], [0, 4, far], [1, 1.2, near]]:
		with(near, {enter_cost = costs[0], travel_cost = costs[1]})
		baked.update_changes()
		check_equal(baked.query_path(WEST, EAST).get_links()[0].owner, costs[2], costs)


func test_a_locked_door_opens_for_guards_alone():
	var wall = rooms()
	var link = add_link({navigation_layers = 2})
	var baked = walking_grid({link_layers = 2})
	check(baked.is_reachable(WEST, EAST, 0, GUARD) and not baked.is_reachable(WEST, EAST))
	check_equal(kinds(await baked.query_path_async(WEST, EAST, 0, GUARD)), ["link"])

	wall.free()
	link.free()
	baked.bake()
	var open = baked.query_path(WEST, EAST)
	var door = {size = Vector3(0.1, 3, 40), position = Vector3(0, 1.5, 0), blocks_paths = true}
	var volume = add(KarstCostVolume.new(), door)
	for case in [
		[0xFFFFFFFF, 0, [false, false]], [0xFFFFFFFF, 2, [false, true]], [2, 0, [true, false]]
	]:
		with(volume, {navigation_layers = case[0], exempt_layers = case[1]})
		await frames(1)
		for index in 2:
			var layers = [1, GUARD][index]
			check_equal(baked.is_reachable(WEST, EAST, 0, layers), case[2][index], case)
			check_equal(baked.is_path_open(open, 0, layers), case[2][index], case)
			check_equal(baked.has_line_of_sight(WEST, EAST, 0, layers), case[2][index], case)
			check_equal(baked.find_path(WEST, EAST, 0, layers).size() > 0, case[2][index], case)

	with(volume, {blocks_paths = false, size = Vector3(4, 4, 4), weight = 20})
	await frames(1)
	check_equal(baked.find_path(WEST, EAST).size(), 2)
	check(baked.find_path(WEST, EAST, 0, GUARD).size() > 2)


func test_each_link_that_is_ignored_is_named_once():
	rooms()
	add_link({name = "ForTheMesh", navigation_layers = 2})
	add_link({name = "Buried", end_position = Vector3(0, 1, 0)})
	add_link({name = "TooLong", end_position = Vector3(60, 0, 0)})
	add_link({name = "Elsewhere", navigation_layers = 2, position = Vector3(60, 0, 0)})
	var heard = await warnings_during(
		func():
			var baked = walking_grid({link_layers = 1, max_jump_height = -1})
			await frames(3)
			check(not baked.is_reachable(WEST, EAST))
	)
	check_equal(heard.size(), 4, heard)
	for part in [
		"ForTheMesh is ignored, because the grid's link_layers",
		"Buried is ignored, because its end_position is in solid space",
		"TooLong is ignored, because its end_position is outside",
		"max_jump_height"
	]:
		check_contains("\n".join(heard), part)


func test_drops_and_jumps_are_found_in_a_bake_and_in_a_saved_one():
	add_box(Vector3(8, 4, 40), Vector3(-8, 0, 0))
	add_box(Vector3(6, 1, 40), Vector3(-1, -0.5, 0))
	add_box(Vector3(8, 1, 40), Vector3(8, -0.5, 0))
	var ledge = WEST + Vector3.UP * 2
	var plain = walking_grid()
	check(not plain.is_reachable(ledge, EAST))
	check_equal(plain.save_bake("user://links.res"), OK)
	var baked = walking_grid({max_drop = 2.5, max_jump_distance = 2})
	check_equal(kinds(baked.query_path(ledge, EAST)), ["drop", "jump"])
	check(not baked.is_reachable(EAST, ledge))
	with(plain, {max_drop = 2.5, max_jump_distance = 2})
	check_equal(plain.load_bake(load("user://links.res")), OK)
	check_equal(plain.get_links(), baked.get_links())
	baked.max_jump_height = 2
	baked.bake_async()
	await baked.baked
	check_equal(kinds(baked.query_path(EAST, ledge)), ["jump", "jump"])

	await frames(2)
	var body = PhysicsShapeQueryParameters3D.new()
	body.shape = with(CapsuleShape3D.new(), {radius = 0.29, height = 1.7})
	var space = get_world_3d().direct_space_state
	for link in baked.get_links():
		for end in [link.link_entry_position, link.link_exit_position]:
			body.transform.origin = end + Vector3.UP * 0.9
			check(space.intersect_shape(body).is_empty(), link)
			var down = PhysicsRayQueryParameters3D.create(
				end + Vector3.UP, end + Vector3.DOWN * 0.01
			)
			check(not space.intersect_ray(down).is_empty(), link)

	var screen = add_box(Vector3(0.1, 10, 40), Vector3(3, 0, 0))
	screen.add_child(KarstNavObstacle.new())
	await frames(1)
	check(not baked.is_reachable(ledge, EAST))
	screen.free()
	await frames(1)
	check(baked.is_reachable(ledge, EAST))


func test_a_following_grid_keeps_its_links_through_moves_and_an_origin_shift():
	rooms()
	add_box(Vector3(6, 2, 6), Vector3(8, 1, 0))
	add_link()
	var target = add(Node3D.new(), {position = Vector3(-40, 0, 0)})
	var baked = walking_grid(
		{link_layers = 1, max_jump_height = 2, position = target.position, follow_target = target}
	)
	check_equal(baked.get_links(), [])
	target.position = Vector3.ZERO
	await baked.moved
	var top = Vector3(8, 2, 0)
	var path = baked.query_path(Vector3(-5, 0, 0), top)
	check_equal(kinds(path), ["link", "jump"])
	target.position.x = 5
	await baked.moved
	check(baked.is_path_open(path))

	await frames(1)
	var heard = record(baked, ["cells_changed"])
	var shift = Vector3(-1000.3, 0, 77.7)
	for child in get_children():
		child.position += shift
	await frames(2)
	check_equal(heard, [])
	check(baked.is_path_open(path))
	check_equal(kinds(baked.query_path(Vector3(-5, 0, 0) + shift, top + shift)), ["link", "jump"])


func test_links_are_drawn_with_the_cells():
	rooms()
	var link = add_link()
	var baked = walking_grid({link_layers = 1, shows_cells_in_game = true})
	await frames(2)
	check_equal(baked.get_child_count(true), 2)
	link.enabled = false
	await frames(2)
	check_equal(baked.get_child_count(true), 1)


func test_a_terrain_with_cliffs_keeps_its_links_current():
	for is_endless in [false, true]:
		var terrain = add(ProceduralTerrain.new(), {endless = is_endless, layers = cliff_layers()})
		terrain.generate()
		var settings = {
			size = Vector3(48, 96, 48), cell_size = 0.5, max_drop = 4, max_jump_height = 2
		}
		var baked = walking_grid(settings)
		var before = baked.get_links()
		check(before.size() > 20, before.size())
		for link in before:
			for end in [link.link_entry_position, link.link_exit_position]:
				check_near(end.y, terrain.get_height_at(end), 0.01)
		terrain.seed += 1
		terrain.generate()
		baked.update_changes()
		check(baked.get_links() != before)
		check(baked.get_links() == walking_grid(settings).get_links())
		for child in get_children():
			child.free()


func cliff_layers() -> Array[KarstLayer]:
	return [with(KarstTerraceLayer.new(), {step_height = 2.0, flatness = 1.0})]


func test_extreme_values_neither_break_nor_keep_changing_the_grid():
	rooms()
	add_box(Vector3(4, 2, 4), Vector3(8, 1, 5))
	var link = add_link()
	var volume = add(KarstCostVolume.new(), {blocks_paths = true, exempt_layers = 2})
	for value in [1e-30, 100.0, 1e30, INF, NAN]:
		var limits = {max_drop = value, max_jump_height = value, max_jump_distance = value}
		var baked = walking_grid(limits.merged({link_layers = -1, cell_size = 0.5}))
		with(link, {enter_cost = value, travel_cost = value, end_position = Vector3(2, 0, 0)})
		volume.size = Vector3.ONE * value
		baked.update_changes()
		check_equal(kinds(baked.query_path(WEST, EAST, 0, -1)), ["link"], value)
		link.end_position = Vector3.ONE * value
		baked.update_changes()
		var heard = record(baked, ["cells_changed"])
		await frames(2)
		check_equal(heard, [], value)
		check(not baked.is_reachable(WEST, EAST, 0, 0), value)
		baked.free()


func test_a_link_that_another_grid_uses_is_no_cause_for_a_warning():
	add_link({})
	var add_grids = func():
		walking_grid({link_layers = 1})
		add(NavGrid3D.new(), {size = Vector3.ONE * 40})
		await frames(3)
	var heard = await warnings_during(add_grids)
	check(not heard.any(func(warning): return "link_layers" in warning), heard)
