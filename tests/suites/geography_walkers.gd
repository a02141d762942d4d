extends "res://geography_suite.gd"
## What characters make of water and roads.

const Traveller = preload("res://traveller.gd")
const NORTH = Vector3(30, 0, -25)
const SOUTH = Vector3(30, 0, 25)


func walking_grid(properties = {}):
	var settings = {mode = NavGrid3D.MODE_WALK, size = Vector3(110, 24, 110), bake_on_ready = false}
	var grid = add(NavGrid3D.new(), settings.merged(properties, true))
	check_equal(grid.bake(), OK)
	return grid


func way(grid, terrain, from, to):
	return grid.query_path(on_ground(terrain, from), on_ground(terrain, to))


func crossing_of(path):
	for index in path.points.size() - 1:
		var hit = Plane(Vector3.BACK).intersects_segment(path.points[index], path.points[index + 1])
		if hit != null:
			return hit.x
	return NAN


func test_a_walker_keeps_out_of_deep_water_takes_a_bridge_and_wades_a_ford_that_is_nearer():
	var work = func(terrain):
		var water = add_river(terrain)
		await frames(2)
		var grid = walking_grid()
		check(way(grid, terrain, NORTH, SOUTH).status != KarstPath.STATUS_FOUND, case_name)
		add_road(terrain, [[-20, -30], [-20, 30]])
		await frames(4)
		check_near(crossing_of(way(grid, terrain, NORTH, SOUTH)), -20.0, 2.6, case_name)
		water.river_depth = 0.5
		await frames(4)
		check_near(crossing_of(way(grid, terrain, NORTH, SOUTH)), 30.0, 3.0, case_name)
		var near_bridge = Vector3(-42, 0, 0)
		var path = way(grid, terrain, NORTH + near_bridge, SOUTH + near_bridge)
		check_near(crossing_of(path), -20.0, 2.6, case_name)
	await on_each_kind(work, PLAIN)


func test_a_filled_ford_opens_a_way_at_once():
	var terrain = add(ProceduralTerrain.new(), PLAIN)
	add_river(terrain, 1.5)
	await frames(2)
	var grid = walking_grid()
	terrain.raise(Vector3(10, 0, 0), 12.0, 1.3)
	await frames(4)
	check_near(crossing_of(way(grid, terrain, NORTH, SOUTH)), 10.0, 6.0)


func test_a_walker_prefers_a_road_by_road_weight():
	var terrain = add(ProceduralTerrain.new(), PLAIN)
	add_road(terrain, [[0, -45], [20, -20], [20, 20], [0, 45]])
	await frames(2)
	var ends = [Vector3(0, 0, -45), Vector3(0, 0, 45)]
	check_near(crossing_of(way(walking_grid(), terrain, ends[0], ends[1])), 20.0, 3.0)
	var indifferent = walking_grid({road_weight = 1.0})
	check_near(crossing_of(way(indifferent, terrain, ends[0], ends[1])), 0.0, 1.0)


func test_a_swimmers_grid_has_cells_only_under_water():
	var terrain = add(ProceduralTerrain.new(), PLAIN)
	var water = add_lake(terrain)
	var level = water.get_level_at(Vector3.ZERO)
	var grid = walking_grid({mode = NavGrid3D.MODE_FLY, confined_to_water = true, agent_radius = 0.3})
	var path = grid.query_path(Vector3(-10, level - 1, 0), Vector3(10, level - 1, 3))
	check_equal(path.status, KarstPath.STATUS_FOUND)
	var free = 0
	for place in places(50, 3):
		for y in range(-8, 6):
			var cell = grid.world_to_cell(place + Vector3.UP * y)
			if not grid.is_cell_solid(cell):
				var middle = grid.cell_to_world(cell)
				check(middle.y < water.get_level_at(middle) and middle.y > terrain.get_height_at(middle))
				free += 1
	check(free > 100, str(free))


func test_a_collector_patrols_a_road_over_its_bridge_and_back():
	var terrain = add(ProceduralTerrain.new(), PLAIN)
	var water = add_river(terrain)
	var road = add_road(terrain, [[-25, -30], [10, -15], [10, 15], [-25, 30]])
	var line = road.get_center_line()
	for grid in [walking_grid(), null]:
		var settings = {nav_grid = grid, patrol_route = road, normal_patrol_speed = 8.0}
		settings.patrol_wait = 0.1
		# It starts on the way, from where a straight line to either end would leave the road.
		settings.position = line[line.size() * 2 / 5] + Vector3.UP
		var collector = add(DebtCollectorAI.new(), settings)
		for end in [line[0], line[-1], line[0]]:
			var has_arrived = func():
				check(distance_to_line(line, collector.position) < 2.5, str(collector.position))
				check(not collector.position.y < water.get_level_at(collector.position))
				return collector.position.distance_to(end) < 2.0
			await eventually(has_arrived, 40)
		collector.free()


func test_a_collector_without_a_grid_stays_on_its_bank_and_follows_that_to_a_bridge():
	var work = func(terrain):
		var water = add_river(terrain)
		var bank = on_ground(terrain, Vector3(0, 0, -10))
		var settings = {position = bank, patrol_wait = 0.0, normal_patrol_speed = 6.0}
		var collector = add(DebtCollectorAI.new(), settings.merged({patrol_radius = 25.0}))
		var has_crossed = func():
			var at = collector.position
			check(not at.y < water.get_level_at(at) - 1.0, "%s %s" % [at, case_name])
			return at.z > 10.0
		for frame in 900:
			await frames(1)
			check(not has_crossed.call())
		for x in [-20, 20]:
			add_road(terrain, [[x, -20], [x, 20]])
		await frames(3)
		collector.position = bank
		collector.patrol_route = add(Path3D.new(), {curve = curve_through([[0, 15], [1, 15]])})
		collector.reset()
		await eventually(has_crossed, 40)
	await on_each_kind(work, PLAIN)


func test_a_far_route_takes_the_bridge_and_fails_without_one():
	var player = add(Node3D.new(), {position = Vector3(60, 0, -90)})
	player.add_to_group("karst_viewers")
	var terrain = add(ProceduralTerrain.new(), PLAIN)
	var water = add_river(terrain)
	await frames(2)
	# This closes the way round the river's spring.
	terrain.raise(Vector3(-126, 0, 0), 10.0, -6.0)
	var grid = walking_grid({size = Vector3(32, 24, 32), follow_target = player})
	var body = add(Traveller.make("agent", grid, 12.0), {position = Vector3(60, 1, -90)})
	var goal = on_ground(terrain, Vector3(60, 0, 90))
	Traveller.send(body, goal)
	await worker_done(func(): return Traveller.has_ended(body))
	check_contains(body.get_meta("result"), "deeper than max_wade_depth")
	add_road(terrain, [[-20, -20], [-20, 20]])
	await frames(3)
	Traveller.send(body, goal + Vector3.RIGHT * 3)
	var has_ended = func():
		check(not body.position.y < water.get_level_at(body.position) - 0.9, str(body.position))
		OS.delay_usec(200)
		return Traveller.has_ended(body)
	await eventually(has_ended, 90)
	check_equal(body.get_meta("result"), "arrived")
