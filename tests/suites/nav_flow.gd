extends "res://grid_suite.gd"
## Crowds that share a search.

const GOAL := Vector3(10, 0, -6)


## Two walls make a zigzag from west to east.
func zigzag(mode):
	add_box(Vector3(40, 1, 40), Vector3.DOWN * (0.5 if mode == NavGrid3D.MODE_WALK else 3.0))
	add_box(Vector3(0.5, 30, 20), Vector3(-2, 0, 6))
	add_box(Vector3(0.5, 30, 20), Vector3(4, 0, -6))
	return grid({mode = mode, size = Vector3(24, 6, 16)})


func starts():
	return range(120).map(func(index): return Vector3(-11 + index % 10 * 0.7, 0, -7 + index * 0.11))


func length_of(points):
	var length = 0.0
	for leg in points.size() - 1:
		length += points[leg].distance_to(points[leg + 1])
	return length


func test_shared_paths_are_clear_and_about_as_short():
	var baked = zigzag(NavGrid3D.MODE_FLY)
	for start in starts():
		var points = baked.find_shared_path(start, GOAL)
		check_near(points[-1], GOAL, 1e-3)
		check(length_of(points) < length_of(baked.find_path(start, GOAL)) * 1.1, points)
		check_sphere_fits(points, 0.4)
	check(baked.get_shared_path_count() > 80, baked.get_shared_path_count())


func test_the_flow_leads_walkers_to_the_goal():
	var baked = zigzag(NavGrid3D.MODE_WALK)
	for place in starts().slice(0, 120, 10):
		for step in 500:
			place += baked.get_flow_direction(place, GOAL) * 0.1
			check(not is_solid(baked, place), place)
		check_near(place, GOAL, 0.11)
	check_equal(baked.get_flow_direction(GOAL, GOAL), Vector3.ZERO)
	check(baked.get_shared_path_count() > 1000, baked.get_shared_path_count())


func test_a_change_of_the_cells_ends_a_field():
	var baked = zigzag(NavGrid3D.MODE_WALK)
	starts().map(func(start): return baked.find_shared_path(start, GOAL))
	add_box(Vector3(0.5, 30, 20), Vector3(4, 0, 6))
	check_equal(baked.rebake_region(AABB(Vector3(3, -5, -5), Vector3(2, 10, 20))), OK)
	check_equal(baked.get_flow_direction(WEST, GOAL), Vector3.ZERO)
	check_contains(baked.get_last_error(), "no way")


func test_agents_share_a_search_unless_the_grid_forbids_it():
	var baked = zigzag(NavGrid3D.MODE_WALK)
	var agents = []
	for start in starts():
		var agent = with(KarstNavAgent.new(), {nav_grid = baked})
		add(Node3D.new(), {position = start}).add_child(agent)
		agents.append(agent)
	for shares in [false, true]:
		baked.shares_searches = shares
		var goal = GOAL + Vector3.BACK * 4 * float(shares)
		for agent in agents:
			agent.target_position = goal
			agent.get_next_path_position()
		await frames(30)
		for agent in agents:
			check_near(agent.get_current_navigation_path()[-1], goal, 1e-3)
		check_equal(baked.get_shared_path_count() > 80, shares, baked.get_shared_path_count())
