extends "res://geography_suite.gd"


func wet_places(water):
	return places().filter(func(place): return is_finite(water.get_level_at(place)))


func drawn_vertices(water):
	var all = []
	for node in water.find_children("", "MeshInstance3D", true, false):
		if node.is_visible_in_tree() and node.mesh:
			all += Array(node.global_transform * node.mesh.surface_get_arrays(0)[Mesh.ARRAY_VERTEX])
	return all


func test_with_nothing_set_it_lies_in_solid_beds_and_leaves_with_its_node():
	var work = func(terrain):
		add_camera(Vector3.UP * 30)
		var dry = heights_of(terrain)
		var water = add_water(terrain)
		var wet = wet_places(water)
		check(wet.size() > 10 and wet.size() < 600, case_name)
		await frames(3)
		for place in places():
			var depth = water.get_level_at(place) - terrain.get_height_at(place)
			check_near(water.get_depth_at(place), depth if place in wet else 0.0, 0.001)
		var bed = wet[wet.size() / 2] + Vector3(0.3, 0, 0.4)
		terrain.load_collision_at(bed)
		check_solid_at(terrain, bed)
		check(heights_of(terrain) != dry)
		water.free()
		await frames(1)
		check(heights_of(terrain) == dry, case_name)
	await on_each_kind(work, {seed = 1})


func test_a_path_draws_a_river_that_flows_downhill_and_a_marker_places_a_lake():
	var work = func(terrain):
		var water = add_river(terrain)
		var flow = water.get_flow_at(Vector3.ZERO)
		check(absf(flow.x) > 0.3 and absf(flow.z) < 0.1, "%s %s" % [flow, case_name])
		check(water.get_level_at(flow * 50) < water.get_level_at(-flow * 50))
		check_near(water.get_depth_at(Vector3.ZERO), 2.5, 0.3)
		var spot = Vector3(0, 0, 45)
		check(is_nan(water.get_level_at(spot)) and water.get_flow_at(spot) == Vector3.ZERO)
		water.add_child(with(Marker3D.new(), {position = spot, scale = Vector3.ONE / 2}))
		check(water.get_depth_at(spot) > 0.5, case_name)
		check_equal(water.get_level_at(spot), water.get_level_at(spot + Vector3.RIGHT * 3))
	await on_each_kind(work, PLAIN)


func test_the_sea_follows_the_terrains_transform_and_reaches_past_finite_land():
	var terrain = add(ProceduralTerrain.new(), {position = Vector3(50, 100, 0)})
	terrain.scale = Vector3.ONE * 2
	terrain.rotation.y = 1.0
	var water = add_water(terrain, {sea_enabled = true, sea_level = 30.0})
	check_near(water.get_level_at(Vector3.ZERO), 160.0, 0.001)
	check_near(water.get_depth_at(Vector3.ZERO), 160.0 - terrain.get_height_at(Vector3.ZERO), 0.01)
	var offshore = Vector3.RIGHT * 5000
	check_equal([water.get_level_at(offshore), water.get_depth_at(offshore)], [160.0, INF])


func test_edits_move_the_shore_and_leave_the_level_and_the_mesh_follows():
	var work = func(terrain):
		add_camera(Vector3.UP * 10)
		var water = add_lake(terrain)
		var level = water.get_level_at(Vector3.ZERO)
		var near_middle = func(vertex): return Vector2(vertex.x, vertex.z).length() < 2.0
		water.finish_streaming()
		check_near(drawn_vertices(water).filter(near_middle)[0].y, level, 0.001)
		terrain.raise(Vector3.ZERO, 9.0, 12.0)
		check(is_nan(water.get_level_at(Vector3.ZERO)))
		check_equal(water.get_level_at(Vector3(10, 0, 0)), level)
		water.finish_streaming()
		check_equal(drawn_vertices(water).filter(near_middle), [])
	await on_each_kind(work, PLAIN)


func test_plants_keep_out_or_seek_the_banks_and_the_bed_is_gravel():
	var terrain = add(ProceduralTerrain.new(), PLAIN)
	var water = add_river(terrain)
	var banks = with(KarstMask.new(), {kind = KarstMask.KIND_WATER, water_falloff = 0.0})
	banks.water_range = Vector2(-0.5, 0.25)
	var dense = {spacing = 1.5, mask = KarstScatter.MASK_NONE, view_distance = 30.0}
	var trees = with(KarstScatter.new(), dense)
	var reeds = with(KarstScatter.new(), dense.merged({masks = [banks], avoids_water = false}))
	reeds.slope_range = Vector2(0, 90)
	var grass = KarstGrass.new()
	[trees, reeds, grass].map(terrain.add_child)
	await frames(1)
	check(feet_of(trees).all(func(foot): return water.get_depth_at(foot) == 0.0))
	var stems = feet_of(reeds)
	check(stems.size() > 30, str(stems.size()))
	check_equal(stems.filter(func(foot): return absf(foot.z) < 3 or absf(foot.z) > 10), [])
	check(stems.any(func(foot): return water.get_depth_at(foot) > 0.0))
	check_equal(grass.get_density_at(Vector3.ZERO), 0.0)
	check_equal(terrain.get_surface_at(Vector3.ZERO), ProceduralTerrain.SURFACE_SCREE)


func test_a_body_floats_by_its_density_and_drifts_with_the_river():
	var terrain = add(ProceduralTerrain.new(), PLAIN)
	var water = add_river(terrain)
	var flow = water.get_flow_at(Vector3.ZERO)
	var add_crate = func(density, x):
		var body = with(RigidBody3D.new(), {mass = 40.0})
		body.add_child(with(KarstBuoyancy.new(), {density = density}))
		return add_body(with(BoxShape3D.new(), {size = Vector3(1.5, 0.8, 1.5)}), Vector3(x, 2, 0), body)
	var crates = [add_crate.call(0.5, 0), add_crate.call(0.25, 20), add_crate.call(1.5, -20)]
	await seconds(8)
	var under = crates.map(func(it): return water.get_level_at(it.position) - it.position.y)
	check_near(under[0], 0.0, 0.08)
	check_near(under[1], -0.2, 0.08)
	check(under[2] > 1.5, str(under))
	check(crates[0].position.x / flow.x > 4.0, str(crates[0].position))
	check_near(crates[0].get_child(0).get_submersion(), 0.5, 0.1)


func test_a_shift_of_the_origin_leaves_the_water_and_the_road_on_their_land():
	var terrain = endless(PLAIN.merged({view_distance = 200.0}))
	var camera = add_camera(Vector3.UP * 10)
	var water = add_river(terrain)
	var road = add_road(terrain, [[3.3, -40.1], [0.7, 40.9]])
	var level = water.get_level_at(Vector3.RIGHT * 20)
	var deck = road.get_bridges()[0]
	water.finish_streaming()
	var heard = record(terrain, ["land_replaced"])
	terrain.shift_origin(Vector3(3200, 0, 0))
	await frames(3)
	var by = Vector3(camera.position.x, 0, 0)
	check_equal([by.x, water.get_level_at(by + Vector3.RIGHT * 20), heard], [-3200.0, level, []])
	check(drawn_vertices(water).any(func(vertex): return vertex.distance_to(by) < 3.0))
	var middle = (deck.start + deck.end) / 2 + by
	check_near(ray_down(middle).position.y, middle.y, 0.2)


func test_what_cannot_work_is_named_and_the_land_stays():
	var terrain = add(ProceduralTerrain.new())
	var dry = heights_of(terrain)
	var water = add_water(terrain, {river_width = NAN})
	check_contains(water.get_last_error(), "river_width is NaN")
	check(heights_of(terrain) == dry)
	water.river_width = 8.0
	check_equal(water.get_last_error(), "")
	check_contains(add_water(terrain).get_last_error(), "another KarstWater")
	check(is_nan(add(KarstWater.new()).get_level_at(Vector3.ZERO)))
