extends "res://mover_suite.gd"

const DECK := 2.6
const ON_DECK := Vector3(9, DECK, 0)


func add_bridge(has_ramp):
	ground()
	slab(Vector3(-5, DECK - 0.2, -1), Vector3(10, DECK, 1))
	if has_ramp:
		var corners = []
		for z in [-1, 1]:
			corners += [Vector3(-11, 0, z), Vector3(-5, 0, z), Vector3(-5, DECK, z)]
		add_body(with(ConvexPolygonShape3D.new(), {points = PackedVector3Array(corners)}))


func test_one_that_is_pushed_off_a_bridge_comes_back_or_says_that_it_cannot():
	for map in MAPS:
		for has_ramp in [true, false]:
			add_bridge(has_ramp)
			await make_map(map)
			var all = []
			for kind in KINDS:
				all.append(walker(kind, Vector3(-3, DECK, 0), ON_DECK, {avoidance_enabled = false}))
				await seconds(0.5)
				all[-1].body.position.z += 1.6
			for each in all:
				if has_ramp:
					await check_arrives(each, ON_DECK, 20, map)
				else:
					await check_fails(each, "no way", 10, map)
			await clear()


func test_a_goal_on_the_floor_above_is_not_reached_from_below():
	for map in MAPS + ["none"]:
		add_bridge(false)
		await make_map(map)
		for kind in KINDS:
			var below = walker(kind, Vector3(7, 0, 0), ON_DECK, {avoidance_enabled = false})
			await check_fails(below, "no way", 4, [map, kind])
		await clear()


func test_a_distance_is_not_kept_through_a_floor():
	add_bridge(true)
	await make_map("grid")
	var follower = walker("collector", Vector3(8, 0, 0), ON_DECK)
	follower.mover.behavior_tree = tree_of('kind: Follow(key: "spot", pace: Chase, distance: 3.0)')
	await seconds(16)
	check_near(follower.body.position, Vector3(6, DECK, 0), 1.0)


func test_a_goal_in_the_air_or_under_the_ground_is_reached_all_the_same():
	ground()
	for height in [4.0, -4.0]:
		var walking = walker("collector", Vector3(0, 0, height), Vector3(5, height, height))
		await check_arrives(walking, Vector3(5, 0, height), 4)


func test_a_plain_node_keeps_to_a_ramp_on_any_map():
	for map in MAPS + ["none"]:
		add_bridge(true)
		await make_map(map)
		var node = add(Node3D.new(), {position = Vector3(-13, 0, 0)})
		var agent = attach(node, KarstNavAgent.new(), {target_position = ON_DECK})
		agent.avoidance_mode = KarstNavAgent.AVOIDANCE_VELOCITY
		var heard = record(agent, ["target_reached"])
		for frame in 500:
			await get_tree().physics_frame
			agent.move_parent(4)
		check_equal(heard.size(), 1, map)
		check_near(node.position, ON_DECK, 0.3, map)
		await clear()
