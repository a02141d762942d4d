extends "res://team_suite.gd"


func recruit(position, target, body = null):
	var parent = add(body if body else Node3D.new(), {position = position})
	var agent = with(KarstNavAgent.new(), {avoidance_enabled = true})
	parent.add_child(agent)
	if target != null:
		agent.target_position = target
	return agent


## Moves them until all are at rest, and returns the least gap between any two.
func march(agents, others = []):
	var least = INF
	for frame in 6000:
		await get_tree().physics_frame
		var moving = agents.filter(func(agent): return not agent.is_navigation_finished())
		if moving.is_empty():
			return least
		for agent in moving:
			agent.move_parent(4 + agents.find(agent) % 3)
		var places = (agents + others).map(func(agent): return agent.get_parent().global_position)
		for index in places.size():
			for other in index:
				least = minf(least, places[index].distance_to(places[other]))
		# Plans come from a worker, which game time says nothing about.
		OS.delay_usec(300)
	check(false, "they are still under way")
	return least


func check_arrived(agents, tolerance = 0.06):
	for agent in agents:
		check_near(agent.get_parent().global_position, agent.target_position, tolerance)


func test_agents_change_sides_through_a_gap_under_every_method():
	var map = flat([".....@.....", "...........", "...........", ".....@....."])
	for method in 6:
		map.team_planner = method
		var agents = []
		for index in 6:
			var start = map.cell_to_world(Vector3i(index % 2 * 10, 0, index / 2))
			agents.append(recruit(start, start * Vector3(-1, 1, 1)))
		var heard = record(
			agents[0], ["target_reached", "navigation_finished", "navigation_failed"]
		)
		check(await march(agents) > 0.4, method)
		check_arrived(agents)
		check_equal(heard, ["target_reached", "navigation_finished"])
		agents.map(func(agent): agent.get_parent().free())


func test_agents_with_one_target_gather_round_it_and_follow_it():
	grid({cell_size = 1.0})
	var agents = range(8).map(func(index): return recruit(WEST + Vector3.UP * (index - 4), EAST))
	check(await march(agents) > 0.4)
	check_arrived(agents, 2.7)
	for frame in 120:
		await get_tree().physics_frame
		for agent in agents:
			agent.target_position = EAST.lerp(WEST, frame / 119.0)
			agent.move_parent(6)
	check(await march(agents) > 0.4)
	check_arrived(agents, 2.7)


func test_an_idle_agent_gives_way_and_one_that_never_moves_is_gone_round():
	var map = flat(["..@..", ".....", "..@..", "..@..", "....."])
	var idle = recruit(map.cell_to_world(Vector3i(2, 0, 1)), null)
	var ends = row([0, 4], 1).map(map.cell_to_world)
	var agent = recruit(ends[0], ends[1])
	check(await march([agent, idle]) > 0.4)
	check_near(idle.get_parent().position, map.cell_to_world(Vector3i(2, 0, 1)), 0.06)
	agent.target_position = ends[0]
	check(await march([agent], [idle]) > 0.4)
	check_arrived([agent])


func test_a_cut_off_agent_says_so_and_goes_on_when_the_way_opens():
	var map = flat(["..@..", "..@.."])
	var ends = (row([0, 4]) + row([0, 1], 1)).map(map.cell_to_world)
	var agents = [recruit(ends[0], ends[1]), recruit(ends[2], ends[3])]
	var heard = record(agents[0], ["navigation_failed", "navigation_finished"])
	await march(agents)
	check_equal(agents[0].get_path_status(), KarstPath.STATUS_UNREACHABLE)
	map.set_cell_solid(Vector3i(2, 0, 0), false)
	await worker_done(agents[0].is_target_reachable)
	await march(agents)
	check_arrived(agents)
	check_equal(heard, ["navigation_failed", "navigation_finished"])


func test_walking_bodies_pass_on_a_slope():
	add_box(Vector3(22, 1, 5), Vector3(0, -0.5, 0)).rotation.z = 0.2
	await frames(1)
	var baked = grid({mode = NavGrid3D.MODE_WALK, cell_size = 1.0, agent_radius = 0.2})
	var agents = []
	for x in [-6.5, 6.5, -5.5, 5.5]:
		var body = CharacterBody3D.new()
		var shape = with(CapsuleShape3D.new(), {radius = 0.2, height = 1.0})
		body.add_child(with(CollisionShape3D.new(), {shape = shape, position = Vector3.UP / 2}))
		agents.append(recruit(Vector3(x, x * 0.2 + 0.1, 0.5), Vector3(-x, -x * 0.2, 0.5), body))
	for method in [NavGrid3D.TEAM_LACAM, NavGrid3D.TEAM_SWITCHING]:
		baked.team_planner = method
		check(await march(agents) > 0.4)
		check_arrived(agents, 0.3)
		for agent in agents:
			agent.target_position *= Vector3(-1, -1, 1)


func test_agents_that_head_for_corners_arrive_and_one_far_outside_holds_nobody_up():
	var map = flat([".......", "......."])
	var ends = row([0, 6]).map(map.cell_to_world)
	var agents = [recruit(ends[0], ends[1]), recruit(ends[1], ends[0])]
	var outsider = recruit(Vector3(100, 0, 0), Vector3())
	var steer = func(agent):
		var parent = agent.get_parent()
		if not agent.is_navigation_finished():
			parent.position += parent.position.direction_to(agent.get_next_path_position()) * 0.3
		OS.delay_usec(500)
		return agent.is_navigation_finished()
	await eventually(func(): return not false in agents.map(steer), 30)
	check_arrived(agents, 0.5)
	check_equal(outsider.get_path_status(), KarstPath.STATUS_START_BLOCKED)


func test_an_agent_stops_at_once_and_notices_that_its_grid_is_gone():
	var baked = grid({cell_size = 1.0})
	var agent = recruit(WEST, EAST)
	while agent.get_parent().position.x < -6:
		await get_tree().physics_frame
		agent.move_parent(4)
	agent.stop()
	await march([agent])
	check(agent.get_parent().position.x < -5.4, agent.get_parent().position)
	agent.target_position = EAST
	baked.free()
	await frames(2)
	check(agent.is_navigation_finished() and not agent.is_target_reachable())


func test_wide_bodies_get_past_each_other_and_collide_again_once_they_leave():
	var map = flat([".......", "...@...", "......."])
	map.collision_mask = 0
	var agents = []
	for index in 6:
		var body = CharacterBody3D.new()
		body.add_child(with(CollisionShape3D.new(), {shape = CapsuleShape3D.new()}))
		body.get_child(0).shape.radius = 0.45 * map.cell_size
		var start = map.cell_to_world(Vector3i(index % 2 * 6, 0, index / 2))
		agents.append(recruit(start, start * Vector3(-1, 1, -1), body))
	await march(agents)
	check_arrived(agents, 0.1)
	var excepts = func(agent): return not agent.get_parent().get_collision_exceptions().is_empty()
	check(agents.any(excepts))
	agents.map(func(agent): agent.avoidance_enabled = false)
	check(not agents.any(excepts))


func test_an_agent_whose_radius_is_not_baked_fails_alone():
	grid({cell_size = 1.0})
	var agent = recruit(WEST, EAST + Vector3.ONE / 2)
	var giant = with(recruit(EAST, WEST), {radius = 9.0})
	await march([agent])
	check_arrived([agent])
	check_equal(giant.get_path_status(), KarstPath.STATUS_INVALID_SETTINGS)
