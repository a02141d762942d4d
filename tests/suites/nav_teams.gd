extends "res://team_suite.gd"

const POLICY = "res://addons/karst/models/policy.safetensors"
const GUIDE = "res://addons/karst/models/guide.safetensors"


func statuses(paths):
	return paths.map(func(path): return path.status)


func cells_of(paths):
	return paths.map(func(path): return path.get_cells())


func test_two_pass_each_other_by_a_niche():
	var map = flat([".....", "@@.@@"])
	var paths = map.plan_agents(row([0, 4]), row([4, 0]))
	check_equal(statuses(paths), [KarstPath.STATUS_FOUND, KarstPath.STATUS_FOUND])
	var cells = cells_of(paths)
	check_equal(
		[cells[0][-1], cells[1][-1], paths[0].cost + 1], row([4, 0]) + [1.0 * cells[0].size()]
	)
	check(Vector3i(2, 0, 1) in cells[0] + cells[1] and map.get_last_error().is_empty())
	check_equal(Array(paths[0].points), cells[0].map(map.cell_to_world))
	check_equal(cells_of(await map.plan_agents_async(row([0, 4]), row([4, 0]))), cells)


func test_what_cannot_be_planned_says_why():
	var map = flat(["...@."])
	for case in [
		[row([0, 2]), row([2, 0]), KarstPath.STATUS_UNREACHABLE, "get past each other"],
		[row([0, 0]), row([1, 2]), KarstPath.STATUS_CONFLICTING, "0 and 1 have the same start"],
		[row([0, 1]), row([2, 2]), KarstPath.STATUS_CONFLICTING, "same goal"],
		[row([0, 1]), row([1, 4]), KarstPath.STATUS_UNREACHABLE, "agent 1"],
		[row([0, 9]), row([1, 2]), KarstPath.STATUS_OUTSIDE, "outside"],
		[row([0, 1]), row([2]), KarstPath.STATUS_INVALID_SETTINGS, "2 starts and 1 goals"],
		[row([0, 1]), [Vector3(), 1], KarstPath.STATUS_INVALID_SETTINGS, "world_to_cell"],
	]:
		check_equal(statuses(map.plan_agents(case[0], case[1])), [case[2], case[2]])
		check_contains(map.get_last_error(), case[3])
		check_equal(map.plan_agents([], []), [])
		check_equal(statuses(await map.plan_agents_async(case[0], case[1])), [case[2], case[2]])
		check_contains(map.get_last_error(), case[3])
	map.team_planner = NavGrid3D.TEAM_LOCAL_REPAIR
	check(KarstPath.STATUS_PARTIAL in statuses(map.plan_agents(row([0, 2]), row([2, 0]))))
	with(map, {team_effort = NAN}).plan_agents([], [])
	check_contains(map.get_last_error(), "team_effort")


func test_an_async_plan_can_be_cancelled_and_outlives_its_grid():
	var map = flat(["....."])
	var query = map.plan_agents_async(row([0]), row([4]))
	check(map.cancel_query(query))
	check_equal(statuses(await query), [KarstPath.STATUS_CANCELLED])
	query = map.plan_agents_async(row([0]), row([4]))
	map.free()
	check_equal((await query)[0].cost, 4.0)


func test_your_own_models_load_and_a_bad_one_is_named():
	var map = flat(["....."], {team_planner = NavGrid3D.TEAM_LEARNED, team_model = load(POLICY)})
	with(map, {algorithm = NavGrid3D.ALGORITHM_FOCAL, learned_guidance = true})
	map.guide_model = load(GUIDE)
	check_equal(statuses(map.plan_agents(row([0]), row([4]))), [KarstPath.STATUS_FOUND])
	check_equal((await map.query_path_async(Vector3(-2, 0, 0), Vector3(2, 0, 0))).cost, 4.0)
	for case in [[GUIDE, "Karst guide 1"], [write_file("x.safetensors", "x"), "cut short"]]:
		var paths = with(map, {team_model = load(case[0])}).plan_agents(row([0]), row([4]))
		check_equal(statuses(paths), [KarstPath.STATUS_INVALID_SETTINGS])
		check(case[0] in map.get_last_error() and case[1] in map.get_last_error())
	with(map, {guide_model = KarstModel.new()}).find_cell_path(Vector3i(), Vector3i())
	check_contains(map.get_last_error(), "cannot use the model: ")


func test_learned_guidance_spares_a_star_expansions():
	add_box(Vector3(1, 10, 10))
	var baked = grid({algorithm = NavGrid3D.ALGORITHM_ASTAR})
	var plain = baked.query_path(WEST, EAST)
	var guided = with(baked, {learned_guidance = true}).query_path(WEST, EAST)
	check(guided.expansions < plain.expansions and guided.cost < plain.cost * 1.15)
