extends "res://geography_suite.gd"

const ACROSS = [[-55, -50], [0, 5], [55, 45]]


func test_it_keeps_its_grade_is_solid_has_its_surface_and_clears_plants():
	var work = func(terrain):
		add_camera(Vector3.UP * 30)
		var trees = with(KarstScatter.new(), {spacing = 2.0, mask = KarstScatter.MASK_NONE})
		trees.view_distance = 30.0
		terrain.add_child(trees)
		var road = add_road(terrain, ACROSS, {surface = ProceduralTerrain.SURFACE_SNOW})
		var line = road.get_center_line()
		check_equal(road.get_last_error(), "", case_name)
		check(steepest(line) <= road.max_grade, case_name)
		await frames(3)
		for index in line.size() - 1:
			check(line[index].distance_to(line[index + 1]) <= 4.0)
			check_near(terrain.get_height_at(line[index]), line[index].y, 0.001)
			check_equal(terrain.get_surface_at(line[index]), ProceduralTerrain.SURFACE_SNOW)
		terrain.load_collision_at(line[line.size() / 2])
		check_solid_at(terrain, line[line.size() / 2])
		check(feet_of(trees).all(func(foot): return distance_to_line(line, foot) > 4.9))
	await on_each_kind(work)


func test_it_follows_its_curve_and_its_node_and_leaves_no_trace():
	var terrain = add(ProceduralTerrain.new())
	var before = heights_of(terrain)
	var road = add_road(terrain, [[-30, 0], [30, 0]])
	await frames(1)
	check_equal(terrain.get_surface_at(Vector3.ZERO), ProceduralTerrain.SURFACE_DIRT)
	road.position = Vector3(0, 50, 20)
	road.curve.set_point_position(1, Vector3(35, 0, 0))
	await frames(2)
	var end = road.get_center_line()[-1]
	check_near(end, on_ground(terrain, Vector3(35, 0, 20)), 0.01)
	road.enabled = false
	await frames(2)
	check(heights_of(terrain) == before and road.get_center_line().is_empty())


func test_a_route_winds_up_a_mountain_or_says_where_it_cannot():
	var terrain = add(ProceduralTerrain.new(), {amplitude = 0.0})
	var mountain = with(KarstStamp.new(), {size = Vector2(200, 200), height = 40.0})
	terrain.add_child(mountain)
	var road = add_road(terrain, [[-110, 0], [0, 0]])
	check_contains(road.get_last_error(), "Turn on finds_route")
	road.finds_route = true
	var line = road.get_center_line()
	check_equal(road.get_last_error(), "")
	check(steepest(line) <= 0.12 and line[-1].y > 25.0 and line.size() > 120, str(line.size()))
	with(mountain, {shape = KarstStamp.SHAPE_SQUARE_PAD, size = Vector2(60, 60), falloff = 0.05})
	mountain.position.y = 60.0
	terrain.generate()
	check_contains(road.get_last_error(), "No route from point 0 to point 1")


func test_roads_meet_each_other_and_a_pad_without_a_step():
	var terrain = add(ProceduralTerrain.new())
	var pad = with(KarstStamp.new(), {shape = KarstStamp.SHAPE_ROUND_PAD, size = Vector2(40, 40)})
	pad.position = on_ground(terrain, Vector3(80, 0, 0), 2.0)
	terrain.add_child(pad)
	var roads = [add_road(terrain, [[-80, 0], [80, 0]]), add_road(terrain, [[0, -90], [10, 90]])]
	for road in roads:
		check(steepest(road.get_center_line()) <= 0.125, road.get_last_error())
	check_near(roads[0].get_center_line()[-1].y, pad.position.y, 0.02)


func test_a_crossing_gets_a_bridge_or_the_designers_scene_and_the_river_runs_on():
	var model = with(MeshInstance3D.new(), {mesh = BoxMesh.new(), name = "Arch"})
	var scene = PackedScene.new()
	scene.pack(model)
	model.free()
	var work = func(terrain):
		add_camera(Vector3.UP * 30)
		var water = add_river(terrain)
		var road = add_road(terrain, [[0, -50], [0, 50]])
		var bridges = road.get_bridges()
		check_equal(bridges.size(), 1, case_name)
		await frames(3)
		for point in road.get_center_line():
			terrain.load_collision_at(point)
			check_near(ray_down(point + Vector3(0.3, 0, 0)).position.y, point.y, 0.08, case_name)
		check(ray_down(Vector3.ZERO).position.y > water.get_level_at(Vector3.ZERO) + 1.0)
		check_near(water.get_depth_at(Vector3.ZERO), 2.5, 0.3)
		road.bridge_scene = scene
		await frames(2)
		var arch = road.find_child("Arch", true, false)
		var span = bridges[0].start.distance_to(bridges[0].end)
		check_near((arch.global_transform * arch.get_aabb()).size.z, span, 0.2)
	await on_each_kind(work, PLAIN)


func test_one_point_and_a_road_off_the_terrain_are_named():
	var terrain = add(ProceduralTerrain.new())
	var before = heights_of(terrain)
	check_contains(add_road(terrain, [[0, 0]]).get_last_error(), "at least two points")
	check_contains(add_road(terrain, [[900, 0], [950, 0]]).get_last_error(), "off the terrain")
	check_contains(add_road(terrain, ACROSS, {max_grade = -1.0}).get_last_error(), "max_grade")
	check(heights_of(terrain) == before)
	check_contains(add_road(terrain, [[99, 0], [200, 0]]).get_last_error(), "terrain at (12")
