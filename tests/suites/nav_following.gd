extends "res://endless_suite.gd"

const SIZE := Vector3(48, 48, 48)


func check_is_as_if_baked_there(grid):
	var fresh = add(NavGrid3D.new(), {position = grid.position, size = SIZE, mode = grid.mode})
	fresh.bake()
	var differing = []
	for index in range(0, 48 * 48 * 48, 5):
		var cell = Vector3i(index % 48, index / 48 % 48, index / 2304)
		if fresh.is_cell_solid(cell) != grid.is_cell_solid(cell):
			differing.append(cell)
	check_equal(differing.slice(0, 5), [])
	fresh.free()


func test_the_box_follows_its_target_over_endless_land():
	var terrain = endless({amplitude = 15.0})
	add_box(Vector3(4, 30, 4), Vector3(1060, 0, 0))
	var door = add_box(Vector3(3, 30, 9), Vector3(1050, 0, 10))
	door.add_child(KarstNavObstacle.new())
	for mode in [NavGrid3D.MODE_FLY, NavGrid3D.MODE_WALK]:
		var target = add(Node3D.new(), {position = Vector3(1000, 0, 0)})
		var grid = add(NavGrid3D.new(), {size = SIZE, mode = mode, follow_target = target})
		await grid.baked
		check_equal(grid.position, target.position)
		for step in [Vector3(15, 0, 0), Vector3(20, 0, 17), Vector3(17, 0, -14)]:
			target.position += step
			await grid.moved
			check(grid.position.distance_to(target.position) < 10)
			check_is_as_if_baked_there(grid)
		target.position = Vector3(-7000, 0, 0)
		await grid.moved
		check_is_as_if_baked_there(grid)
		var ends = [-9, 9].map(
			func(x): return on_ground(terrain, target.position + Vector3(x, 0, 0), 1)
		)
		check(grid.find_path(ends[0], ends[1]).size() > 1)
		target.free()
		await frames(2)
		grid.free()


func test_edits_stay_in_the_world_even_those_made_while_it_moves():
	var target = add(Node3D.new())
	var grid = add(NavGrid3D.new(), {size = SIZE, follow_target = target})
	await grid.baked
	grid.set_cell_solid(grid.world_to_cell(Vector3(5.5, 0.5, 0.5)), true)
	target.position.x = 16
	grid.update_changes()
	grid.set_cell_weight(grid.world_to_cell(Vector3(9.5, 0.5, 0.5)), 3.0)
	check_equal(await grid.moved, Vector3i(16, 0, 0))
	check(grid.is_cell_solid(grid.world_to_cell(Vector3(5.5, 0.5, 0.5))))
	check_equal(grid.get_cell_weight(grid.world_to_cell(Vector3(9.5, 0.5, 0.5))), 3.0)


func test_a_box_over_too_much_land_is_refused():
	endless()
	var grid = add(NavGrid3D.new(), {size = Vector3(9000, 64, 9000), bake_on_ready = false})
	check_equal(grid.bake(), ERR_INVALID_PARAMETER)
	check_contains(grid.get_last_error(), "shrink size")


func test_an_agent_takes_the_box_along_to_a_target_far_beyond_it():
	var flyer = add(Node3D.new())
	var grid = add(NavGrid3D.new(), {size = SIZE, follow_target = flyer})
	var agent = KarstNavAgent.new()
	flyer.add_child(agent)
	await grid.baked
	var heard = record(agent, ["target_reached", "navigation_finished"])
	agent.target_position = Vector3(150, 3, 0)
	while heard.is_empty():
		await get_tree().physics_frame
		flyer.position += agent.get_next_velocity(30.0, 1.0 / 60) / 60
	check_equal(heard, ["target_reached", "navigation_finished"])
