extends "res://mover_suite.gd"


func check_crowd(scene, count, map, kinds, time):
	var crowd = Scenes.new()
	await crowd.build(self, scene, map)
	crowd.add_walkers(scene, count, kinds, 7)
	await crowd.run(time)
	var note = [scene, map, kinds]
	check_equal([crowd.times.count(INF), crowd.fallen], [0, 0], note)
	check(crowd.deepest_overlap < 0.1, [note, crowd.deepest_overlap])
	await clear()


func test_characters_and_agents_swap_sides_of_a_circle_together():
	for map in MAPS + ["none"]:
		await check_crowd("circle", 30, map, ["collector", "agent"], 25)


func test_they_take_turns_at_a_door():
	for map in MAPS:
		await check_crowd("door", 28, map, ["collector", "agent"], 55)


func test_nobody_falls_off_a_bridge():
	for map in MAPS:
		await check_crowd("bridge", 8, map, ["collector", "agent"], 70)


func test_two_who_meet_exactly_head_on_pass_on_their_right():
	ground()
	var pair = [walker("agent", Vector3.LEFT * 5, Vector3.RIGHT * 5)]
	pair.append(walker("collector", Vector3.RIGHT * 5, Vector3.LEFT * 5))
	await eventually(func(): return pair[0].body.position.x > pair[1].body.position.x, 2.2)
	var sides = pair.map(func(each): return each.body.position.z)
	check(sides[0] > -0.01 and sides[1] < 0.01 and sides[0] - sides[1] > 0.58, sides)


func test_priority_and_layers_decide_who_steps_aside():
	for row in [[{avoidance_priority = 1.0}, 0.12], [{avoidance_mask = 2}, 0.001]]:
		ground()
		var proud = walker("agent", Vector3.LEFT * 5, Vector3.RIGHT * 5, row[0])
		var other = walker("collector", Vector3.RIGHT * 5, Vector3.LEFT * 5)
		await eventually(func(): return proud.body.position.x > other.body.position.x, 2.2)
		check_near(proud.body.position.z, 0.0, row[1], row)
		check(other.body.position.distance_to(proud.body.position) > 0.58)
		await clear()


func test_a_player_a_crate_and_an_obstacle_node_are_avoided_without_a_touch():
	ground()
	var runner = add_body(CapsuleShape3D.new(), Vector3(0, 1, 0), CharacterBody3D.new())
	var crate = add_body(BoxShape3D.new(), Vector3(4, 0.5, 0), RigidBody3D.new())
	var hazard = add(NavigationObstacle3D.new(), {radius = 0.5, position = Vector3(8, 0, 0)})
	var walking = walker("agent", Vector3.LEFT * 6, Vector3.RIGHT * 12)
	var nearest = INF
	for frame in 480:
		await get_tree().physics_frame
		runner.position.x -= 2.0 / 60
		for other in [runner, crate, hazard]:
			var offset = other.position - walking.body.position
			nearest = minf(nearest, Vector2(offset.x, offset.z).length())
	check(nearest > 0.78, nearest)
	await check_arrives(walking, Vector3.RIGHT * 12, 1)


func test_one_who_stands_in_a_doorway_makes_way_and_goes_back():
	for kind in KINDS:
		ground()
		slab(Vector3(-1, 0, -10), Vector3(1, 3, -0.55))
		slab(Vector3(-1, 0, 0.55), Vector3(1, 3, 10))
		await make_map("navmesh")
		var parked = walker(kind, Vector3.LEFT * 2, Vector3.ZERO)
		await check_arrives(parked, Vector3.ZERO, 3)
		var spot = parked.body.position
		await check_arrives(
			walker("agent", Vector3.LEFT * 6, Vector3(6, 0, 3)), Vector3(6, 0, 3), 9
		)
		await seconds(6)
		check_near(parked.body.position, spot, 0.15, kind)
		check_equal(parked.arrivals.size(), 1)
		await clear()


func test_many_with_one_goal_gather_round_it_and_come_to_rest():
	ground()
	var all = []
	for index in 18:
		var start = Vector3(7, 0, 0).rotated(Vector3.UP, index * 0.3)
		all.append(walker(KINDS[index % 3], start, Vector3.ZERO))
	await eventually(func(): return all.all(func(each): return each.has_ended()), 12)
	await seconds(3)
	var places = all.map(func(each): return each.body.position)
	await seconds(2)
	for index in all.size():
		check_near(all[index].body.position, places[index], 0.01)
		check(places[index].length() < 3.0, places[index])


func test_a_script_with_its_own_steering_gets_a_safe_velocity():
	ground()
	var nodes = [-4, 4].map(func(x): return add(Node3D.new(), {position = Vector3(x, 0, 0)}))
	var settings = {avoidance_mode = KarstNavAgent.AVOIDANCE_VELOCITY, avoidance_enabled = true}
	var agents = nodes.map(func(node): return attach(node, KarstNavAgent.new(), settings))
	var nearest = INF
	for frame in 240:
		await get_tree().physics_frame
		nodes[0].position += agents[0].get_safe_velocity(Vector3.RIGHT * 2) / 60
		nodes[1].position += agents[1].get_safe_velocity(Vector3.LEFT * 2) / 60
		nearest = minf(nearest, nodes[0].position.distance_to(nodes[1].position))
	check(nearest > 0.59 and nodes[0].position.x > 3, [nearest, nodes[0].position])


func test_a_flyer_keeps_to_its_limits_and_clear_of_walls():
	for kind in ["agent", "collector"]:
		var walls = [add_box(Vector3(1, 20, 16), Vector3(-3, 0, 4))]
		walls.append(add_box(Vector3(1, 20, 16), Vector3(3, 0, -4)))
		await make_map("grid", {mode = NavGrid3D.MODE_FLY, cell_size = 0.5, agent_radius = 0.9})
		var limits = {flight_max_acceleration = 8.0, flight_max_turn_rate = 150.0}
		var flyer = walker(kind, Vector3(-10, 4, 5), Vector3(10, 4, -5), limits)
		flyer.speed = 9.0
		flyer.mover.set("normal_chase_speed", 9.0)
		await frames(1)
		var velocities = [flyer.body.velocity]
		while not flyer.has_ended() and velocities.size() < 900:
			await frames(1)
			velocities.append(flyer.body.velocity)
			check(not flyer.body.is_on_wall(), flyer.body.position)
		check_equal(flyer.arrivals.size(), 1, [kind, flyer.failures])
		check(velocities.any(func(velocity): return velocity.length() > 5))
		for index in range(1, velocities.size()):
			var pair = velocities.slice(index - 1, index + 1)
			check(pair[0].distance_to(pair[1]) * 60 < 8.05, pair)
			check(pair[0].length() < 0.1 or pair[0].angle_to(pair[1]) * 60 < deg_to_rad(155), pair)
		await clear()
