extends "res://mover_suite.gd"

const BELOW := Vector3(6, 0, 0)
const ABOVE := Vector3(-6, 3, 0)


func add_ladder(map, properties = {}):
	ground()
	slab(Vector3(-10, 0, -5), Vector3(0, 3, 5))
	var ends = {start_position = Vector3(0.8, 0, 0), end_position = Vector3(-0.8, 3, 0)}
	var link = add(NavigationLink3D.new(), ends.merged(properties))
	await make_map(map, {link_layers = 3})
	return link


func test_it_is_carried_up_and_down_a_ladder_without_entering_the_wall():
	for map in MAPS:
		var link = await add_ladder(map)
		for kind in KINDS:
			for ends in [[BELOW, ABOVE], [ABOVE, BELOW]]:
				var climber = walker(kind, ends[0], ends[1])
				var has_entered = false
				for frame in 420:
					await get_tree().physics_frame
					var feet = climber.body.position
					has_entered = has_entered or feet.x < 0.25 and feet.y < 2.9
				check(not has_entered, [map, kind])
				await check_arrives(climber, ends[1], 1, [map, kind])
				check_equal(climber.links.map(func(each): return each.owner), [link], [map, kind])
				for details in climber.links:
					check_equal(details.kind, "link")
					check_near(details.link_entry_position.y, ends[0].y, 0.3)
					check_near(details.link_exit_position.y, ends[1].y, 0.3)
				climber.body.free()
		await clear()


func test_links_can_be_one_way_off_or_for_others():
	for map in MAPS:
		var link = await add_ladder(map, {bidirectional = false, navigation_layers = 2})
		for kind in KINDS:
			var guards = {navigation_layers = 3, avoidance_enabled = false}
			await check_fails(walker(kind, ABOVE, BELOW, guards), "no way", 6, [map, kind])
			var villager = walker(kind, BELOW, ABOVE, {avoidance_enabled = false})
			await check_fails(villager, "no way", 12, [map, kind])
			await check_arrives(walker(kind, BELOW, ABOVE, guards), ABOVE, 8, [map, kind])
		_walkers.map(func(each): each.body.free())
		var late = walker("collector", BELOW, ABOVE, {navigation_layers = 3})
		await seconds(0.5)
		link.enabled = false
		await check_fails(late, "no way", 20, map)
		await clear()


func test_a_script_can_take_a_link_over_or_only_delay_it():
	await add_ladder("navmesh")
	for kind in KINDS:
		for teleports in [true, false]:
			var climber = walker(kind, BELOW, ABOVE)
			check(not climber.mover.hold_link())
			climber.mover.link_reached.connect(func(_details): climber.mover.hold_link())
			await eventually(climber.mover.is_on_link, 4)
			var entry = climber.body.position
			await seconds(6)
			check_equal(climber.body.position, entry)
			if teleports:
				climber.body.position = Vector3(-0.8, 3, 0)
			climber.mover.release_link()
			await check_arrives(climber, ABOVE, 2.2 if teleports else 5.0, kind)
			climber.body.free()


func test_one_that_is_saved_on_a_ladder_goes_on_after_loading():
	await add_ladder("grid")
	var climber = walker("collector", BELOW, ABOVE)
	await eventually(func(): return climber.body.position.y > 1.5, 6)
	var text = climber.mover.save_state()
	climber.body.free()
	var loaded = walker("collector", Vector3(9, 0, 5), BELOW)
	check_equal(loaded.mover.load_state(text), OK)
	await seconds(0.2)
	check(loaded.mover.is_on_link() and loaded.body.position.y > 1.6, loaded.body.position)
	await check_arrives(loaded, ABOVE, 4)
	check_equal(loaded.links, [])


func test_it_drops_and_jumps_where_the_grid_allows():
	slab(Vector3(-14, -1, -3), Vector3(-2, 2, 3))
	slab(Vector3(-2, -1, -3), Vector3(3, 0, 3))
	slab(Vector3(4.5, -1, -3), Vector3(9, 0, 3))
	slab(Vector3(9, -1, -3), Vector3(14, 0.9, 3))
	await make_map("grid", {max_drop = 2.5, max_jump_height = 1.0, max_jump_distance = 2.5})
	for kind in KINDS:
		var jumper = walker(kind, Vector3(-6, 2, 0), Vector3(12, 0.9, 0))
		await check_arrives(jumper, Vector3(12, 0.9, 0), 10, kind)
		check_equal(jumper.links.map(func(details): return details.kind), ["drop", "jump", "jump"])
		jumper.body.free()


func test_a_crowd_shares_one_ladder_both_ways():
	for map in MAPS:
		await add_ladder(map)
		var all = []
		for index in 8:
			var ends = [BELOW, ABOVE].map(func(end): return end + Vector3.BACK * (index - 3.5))
			all.append(walker(KINDS[index % 3], ends[index % 2], ends[1 - index % 2]))
		var nearest = INF
		while not all.all(func(each): return each.has_ended()) and nearest > 0:
			await frames(2)
			for one in all:
				for other in all.slice(0, all.find(one)):
					nearest = minf(nearest, one.body.position.distance_to(other.body.position))
		check(nearest > 0.5, [map, nearest])
		check_equal(all.map(func(each): return each.arrivals.size()).count(1), 8, map)
		await clear()


func test_a_chaser_follows_its_target_up_a_ladder():
	await add_ladder("grid")
	var runner = walker("agent", Vector3(3, 0, 0), ABOVE, {avoidance_enabled = false})
	runner.body.add_to_group("player")
	var chaser = add(DebtCollectorAI.new(), {nav_grid = grid, position = BELOW + Vector3.RIGHT})
	chaser.rotation.y = PI / 2
	chaser.sight_mask = 0
	await eventually(runner.has_ended, 10)
	await eventually(func(): return chaser.position.distance_to(ABOVE) < 2, 10)


func test_a_teleport_takes_it_off_a_link_without_a_failure():
	await add_ladder("grid")
	for kind in KINDS:
		var climber = walker(kind, BELOW, ABOVE)
		await eventually(func(): return climber.body.position.y > 1, 5)
		climber.body.position = Vector3(3, 0, 1)
		await check_arrives(climber, ABOVE, 8, kind)
		climber.body.free()
