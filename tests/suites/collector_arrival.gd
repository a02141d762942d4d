extends "res://collector_suite.gd"


## How often in `time` it goes from turning one way to turning the other.
func reversals(body, time):
	var count = 0
	var last = 0.0
	for frame in time * 60:
		var before = body.rotation.y
		await frames(1)
		var turn = angle_difference(before, body.rotation.y)
		if absf(turn) > 0.01:
			count += int(turn * last < 0.0)
			last = turn
	return count


func test_a_place_inside_a_solid_is_reached_from_outside_or_given_up():
	for row in [[1.0, "arrived", 8], [6.0, "failed", 40]]:
		var walk = '(kind: MoveTo(key: "spot", pace: Chase)), (kind: EmitEvent(name: "arrived"))'
		var root = "kind: Selector, children: [(kind: Sequence, children: [%s]), %s]"
		var walker = guard(
			{behavior_tree = tree_of(root % [walk, '(kind: EmitEvent(name: "failed"))'])}
		)
		var solid = add_box(Vector3(row[0], 2, row[0]), Vector3(0, 1, -8))
		walker.blackboard.spot = solid.position
		var heard = []
		walker.event_emitted.connect(func(event, _value): heard.append(str(event)))
		await eventually(func(): return not heard.is_empty(), row[2])
		check_equal(heard.slice(0, 1), [row[1]])
		walker.free()
		solid.free()


func test_it_follows_a_body_and_comes_to_rest_beside_it():
	for distance in [0.0, 2.0]:
		var root = 'kind: Follow(key: "friend", pace: Chase, distance: %s)' % distance
		var follower = guard({behavior_tree = tree_of(root)})
		var leader = guard({position = Vector3(3, 0, -7)})
		follower.blackboard.friend = leader
		await seconds(4)
		var rest = follower.position
		await seconds(1)
		check_near(follower.position, rest, 0.01)
		check_near(rest.distance_to(leader.position), 0.8 + distance, 0.4)
		follower.free()
		leader.free()


func test_it_waits_calmly_below_a_target_on_a_crate():
	var collector = guard({sight_mask = 0})
	add_box(Vector3(2, 2, 2), Vector3(0, 1, -8))
	await bake_navmesh()
	player(0, -8).position.y = 3
	await seconds(5)
	var rest = collector.position
	check(is_chasing(collector) and rest.z < -5.5, rest)
	check_equal(await reversals(collector, 3), 0)
	check_near(collector.position, rest, 0.05)


func test_two_who_meet_in_a_doorway_get_through_without_shaking():
	var walk = tree_of('kind: Follow(key: "spot")')
	var pair = [3, -3].map(
		func(z): return guard({position = Vector3(0, 0, z), behavior_tree = walk})
	)
	for side in [-1, 1]:
		add_box(Vector3(14, 3, 0.4), Vector3(side * 7.75, 1.5, 0))
	await bake_navmesh()
	for walker in pair:
		walker.blackboard.spot = Vector3(0, 0, -4.0 * signf(walker.position.z))
	var shakes = await reversals(pair[0], 10)
	check(shakes < 12, shakes)
	check(
		pair[0].position.z < -3.5 and pair[1].position.z > 3.5, [pair[0].position, pair[1].position]
	)
