extends "res://collector_suite.gd"
## Bodies that follow a walking grid over stairs, through doors and along ledges.

const UPSTAIRS := Vector3(7, 3, -2)


func add_between(low, high):
	return add_box(high - low, (low + high) / 2)


func walking_grid(cell_size, properties = {}):
	var defaults = {
		mode = NavGrid3D.MODE_WALK,
		size = Vector3(20, 12, 16),
		cell_size = cell_size,
		agent_radius = 0.35,
	}
	var grid = add(NavGrid3D.new(), defaults.merged(properties, true))
	check_equal(grid.bake(), OK, grid.get_last_error())
	return grid


## Sends an agent from each start. They pass through each other, and all must arrive.
func check_trips(grid, starts, goal, time):
	var agents = []
	for start in starts:
		var body = with(CharacterBody3D.new(), {collision_layer = 2})
		add_body(with(CapsuleShape3D.new(), {radius = 0.35, height = 1.8}), start, body)
		body.get_child(0).position.y = 0.9
		agents.append(attach(body, KarstNavAgent.new(), {nav_grid = grid, target_position = goal}))
	for frame in time * 60:
		await get_tree().physics_frame
		for agent in agents:
			agent.move_parent(3.0)
	for agent in agents:
		check_near(agent.get_parent().position, goal, 0.6, "with cells of %s m" % grid.cell_size)
		agent.get_parent().free()
	grid.free()


func add_storeys():
	add_between(Vector3(-10, -1, -8), Vector3(10, 0, 8))
	add_between(Vector3(4.48, 2.8, -4), Vector3(9, 3, 4))


func test_walkers_come_at_a_flight_from_every_side():
	add_storeys()
	for index in 16:
		var front = Vector3(index * 0.28, 0, -0.6)
		add_between(front, front + Vector3(0.28, (index + 1) * 0.1875, 1.2))
	var starts = [Vector3(-3, 0, 0.2), Vector3(7, 0, 0), Vector3(0.2, 0, 3), Vector3(2, 0, -1.1)]
	for cell_size in [0.1, 0.15, 0.25, 0.3, 0.5]:
		await check_trips(walking_grid(cell_size), starts, UPSTAIRS, 9)
		await check_trips(walking_grid(cell_size), [UPSTAIRS], starts[3], 7)


func test_walkers_climb_turned_stairs_of_csg():
	add_between(Vector3(-10, -1, -8), Vector3(10, 0, 8))
	var flight = with(CSGCombiner3D.new(), {use_collision = true, rotation = Vector3.UP * 0.6})
	for index in 8:
		var size = Vector3(5 - index * 0.3, 0.25, 1.4)
		var center = Vector3(5 - size.x / 2, (index + 0.5) * 0.25, 0)
		attach(flight, CSGBox3D.new(), {size = size, position = center})
	add(flight)
	await frames(2)
	var starts = [Vector3(-3, 0, 0), Vector3(3, 0, 2), Vector3(0, 0, -4)]
	await check_trips(walking_grid(0.25), starts, flight.to_global(Vector3(4, 2, 0)), 7)


func test_walkers_pass_a_door_of_one_metre():
	add_between(Vector3(-10, -1, -8), Vector3(10, 0, 8))
	add_between(Vector3(0, 0, -8), Vector3(0.2, 3, -0.47))
	add_between(Vector3(0, 0, 0.53), Vector3(0.2, 3, 8))
	var starts = [Vector3(-0.5, 0, 3), Vector3(-4, 0, 0), Vector3(-1, 0, -4)]
	for cell_size in [0.15, 0.25, 0.3]:
		await check_trips(walking_grid(cell_size), starts, Vector3(0.8, 0, 4), 5)


func test_walkers_stay_on_a_narrow_bridge_whatever_the_cells():
	add_storeys()
	add_between(Vector3(-9, 2.8, -4), Vector3(-2.02, 3, 4))
	add_between(Vector3(-2.02, 2.8, 0.45), Vector3(4.48, 3, 1.45))
	var starts = [Vector3(-2.3, 3, -3), Vector3(-2.3, 3, 3.7), Vector3(-8, 3, 0)]
	for cell_size in [0.15, 0.5, 1.0]:
		await check_trips(walking_grid(cell_size), starts, Vector3(4.8, 3, -3), 8)


func test_bodies_take_the_steps_that_their_grid_allows():
	add_between(Vector3(-10, -1, -8), Vector3(10, 0, 8))
	add_between(Vector3(0, 0, -8), Vector3(10, 0.55, 8))
	var goal = Vector3(3, 0.55, 0)
	await check_trips(walking_grid(0.25, {step_height = 0.6}), [Vector3(-3, 0, 1)], goal, 4)
	var grid = walking_grid(0.25, {step_height = 0.6})
	var collector = add(DebtCollectorAI.new(), {nav_grid = grid, position = Vector3(-2, 0, 0)})
	collector.rotation.y = -PI / 2
	player(3, 0).position.y += 0.55
	await check_catches(collector, 6)
	check_near(collector.position.y, 0.55, 0.05)
