extends "res://endless_suite.gd"
## Land that holds up no frame: staging, coarse starts, estimates and the disk cache.

const CACHE := "user://karst_cache"
const FAR := Vector3(30000, 0, -7000)


func eroded(properties = {}):
	var layers: Array[KarstLayer] = [with(KarstErosionLayer.new(), {scales = 2})]
	return {layers = layers, view_distance = 60.0}.merged(properties, true)


func arrived(terrain):
	await worker_done(func(): return not terrain.is_generating())


func check_solid(terrain, place):
	var hit = ray_down(place)
	check(not hit.is_empty(), place)
	check_near(hit.get("position", Vector3.INF).y, terrain.get_height_at(place), 0.05)


func shapes_of(terrain):
	return terrain.find_children("*", "CollisionShape3D", true, false)


func test_rays_agree_with_heights_in_every_frame_of_an_arrival():
	var terrain = add(ProceduralTerrain.new(), {frame_budget = 0.0})
	await frames(2)
	var place = Vector3(70.3, 0, -51.6)
	var body = ray_down(place).collider
	var old_height = terrain.get_height_at(place)
	var heard = record(terrain, ["land_replaced"])
	terrain.seed = 9
	terrain.generate_async()
	var most_shapes = 0
	while terrain.is_generating():
		check_equal(terrain.get_height_at(place), old_height)
		check_solid(terrain, place)
		check(shapes_of(terrain).size() <= most_shapes + 1, "one shape comes in a frame")
		most_shapes = shapes_of(terrain).size()
		OS.delay_msec(1)
		await get_tree().process_frame
	check_equal(heard, ["land_replaced"])
	check(terrain.get_height_at(place) != old_height)
	for corner in [place, Vector3(127, 0, 127), Vector3(-127, 0, -127), Vector3.ZERO]:
		check_solid(terrain, corner)
	check_equal(ray_down(place).collider, body)
	await eventually(func(): return shapes_of(terrain).size() == 16, 1.0)


## Returns once some of the new land's shapes are there, but not all.
func half_arrived():
	var terrain = add(ProceduralTerrain.new(), {frame_budget = 0.0})
	await frames(2)
	terrain.seed = 9
	terrain.generate_async()
	await worker_done(func(): return shapes_of(terrain).size() > 4)
	check(terrain.is_generating())
	return terrain


func test_an_arrival_can_be_cancelled_or_overtaken():
	for method in ["cancel_generation", "generate", "generate_async"]:
		var terrain = await half_arrived()
		var heard = record(terrain, ["land_replaced"])
		terrain.seed = 10
		terrain.call(method)
		await arrived(terrain)
		await frames(40)
		check_equal(heard.size(), int(method != "cancel_generation"), method)
		check_solid(terrain, Vector3(100, 0, 100))
		check(shapes_of(terrain).all(func(shape): return not shape.disabled), method)
		terrain.free()


func test_an_edit_or_a_change_of_collision_during_an_arrival_counts():
	var changes = [
		func(terrain): terrain.raise(Vector3(100, 0, 100), 8.0, 5.0),
		func(terrain): terrain.collision_layer = 5,
		func(terrain): [false, true].map(terrain.set_collision_enabled),
		func(terrain):
			remove_child(terrain)
			add_child(terrain),
	]
	for change in changes:
		var terrain = await half_arrived()
		change.call(terrain)
		await arrived(terrain)
		await frames(2)
		check_solid(terrain, Vector3(100, 0, 100))
		check_equal(ray_down(Vector3.ZERO).collider.collision_layer, terrain.collision_layer)
		terrain.free()
	var unwanted = await half_arrived()
	unwanted.collision_enabled = false
	await arrived(unwanted)
	await frames(2)
	check_equal(ray_down(Vector3.ZERO), {})


func test_chunks_switch_in_one_frame_and_the_old_ones_are_freed():
	var terrain = endless({view_distance = 200.0})
	await streamed(terrain)
	var is_drawn = func(node): return node.is_visible_in_tree()
	var nodes = terrain.find_children.bind("*", "MeshInstance3D", true, false)
	var count = nodes.call().size()
	var drawn = nodes.call().filter(is_drawn)
	terrain.seed = 4
	terrain.generate_async()
	while terrain.is_generating():
		check_equal(nodes.call().filter(is_drawn), drawn)
		OS.delay_msec(1)
		await get_tree().process_frame
	check_equal(nodes.call().filter(is_drawn).size(), drawn.size())
	check(not drawn.any(func(old): return is_instance_valid(old) and old.is_visible_in_tree()))
	await eventually(func(): return nodes.call().size() == count, 10.0)


func test_a_coarse_start_is_solid_at_once_and_ends_as_the_usual_land():
	for is_endless in [false, true]:
		var properties = eroded({endless = is_endless, resolution = Vector2i(129, 129)})
		var usual = endless(properties)
		var heights = usual.get_heightmap().get_data()
		usual.free()
		var terrain = with(ProceduralTerrain.new(), properties.merged({starts_coarse = true}))
		var heard = record(terrain, ["land_replaced"])
		add_child(terrain)
		check(terrain.is_generating() and heard.is_empty())
		check(terrain.get_heightmap().get_data() != heights)
		check(not terrain.estimate_height_at(Vector3.ZERO).is_exact)
		terrain.load_collision_at(Vector3.ZERO)
		check_solid(terrain, Vector3.ZERO)
		var place = func(index): return on_ground(terrain, Vector3(index * 5, 0, 9), 0.5)
		var balls = range(-8, 8).map(func(index): return add_ball(place.call(index)))
		await arrived(terrain)
		check_equal(heard, ["land_replaced"])
		check(terrain.get_heightmap().get_data() == heights)
		check(terrain.estimate_height_at(Vector3.ZERO).is_exact)
		for ball in balls:
			check(ball.position.y > terrain.get_height_at(ball.position) + 0.49, ball.position)
			ball.free()
		terrain.free()


func test_land_without_a_quicker_form_starts_as_usual():
	check(not add(ProceduralTerrain.new(), {starts_coarse = true}).is_generating())


func test_an_estimate_computes_nothing_and_becomes_exact():
	var terrain = endless(eroded({position = Vector3(5, 100, 0)}))
	var before = terrain.get_streaming_stats().cache_bytes
	var guess = terrain.estimate_height_at(FAR)
	check_equal(terrain.get_streaming_stats().cache_bytes, before)
	check(not guess.is_exact)
	var height = terrain.get_height_at(FAR)
	check_near(guess.height, height, 15.0)
	check_equal(terrain.estimate_height_at(FAR), {"height": height, "is_exact": true})
	check(is_nan(add(ProceduralTerrain.new()).estimate_height_at(FAR).height))


func test_heights_come_from_a_worker_in_the_order_of_their_points():
	var terrain = endless(eroded())
	var points = [FAR, Vector3(3, 0, 4), Vector3.INF, FAR + Vector3.RIGHT * 9, -FAR]
	var results = []
	terrain.get_heights_async(points).connect(results.append)
	terrain.get_heights_async([FAR]).connect(results.append)
	var expected = PackedFloat32Array(points.map(terrain.get_height_at))
	terrain.free()
	await worker_done(func(): return results.size() == 2)
	check(str(expected) in results.map(func(heights): return str(heights)), results)


func test_the_disk_cache_is_filled_only_when_asked_and_can_be_cleared():
	var plain = endless(eroded())
	check_equal(plain.clear_disk_cache(), OK)
	var height = plain.get_height_at(FAR)
	check(not DirAccess.dir_exists_absolute(CACHE) or DirAccess.get_files_at(CACHE).is_empty())
	for start in 2:
		check_equal(endless(eroded({disk_cache_enabled = true})).get_height_at(FAR), height)
		check(DirAccess.get_files_at(CACHE).size() > 2)
	check_equal(plain.clear_disk_cache(), OK)
	check(DirAccess.get_files_at(CACHE).is_empty())


func test_settings_that_would_take_minutes_are_refused():
	var terrain = endless()
	terrain.layers.assign(range(6).map(func(_index): return KarstErosionLayer.new()))
	check(terrain.generate() != OK)
	check_contains(terrain.get_last_error(), "6 erosion layers are too slow")
	var narrow = {cave_enabled = true, cave_tunnel_width = 0.5, cave_depth_range = Vector2(0, 32)}
	check_contains(endless(narrow).get_last_error(), "raise cave_tunnel_width")


func test_a_stored_elevation_map_is_decoded_on_the_way():
	var map = KarstElevationMap.new()
	map.source_path = "ramp.r8"
	map.source_bytes = PackedByteArray(range(64))
	var layers: Array[KarstLayer] = [with(KarstElevationLayer.new(), {map = map})]
	var terrain = add(ProceduralTerrain.new(), {layers = layers, generate_on_ready = false})
	var progress = []
	terrain.generation_progressed.connect(progress.append)
	terrain.generate_async()
	await arrived(terrain)
	check(progress.slice(progress.find(1.0)).all(func(ratio): return ratio == 1.0), progress)
	check(terrain.get_heightmap().get_data() == terrain.generate_heightmap().get_data())


func test_monitors_show_the_work():
	var terrain = endless()
	add(NavGrid3D.new(), {size = Vector3.ONE * 16})
	add(DebtCollectorAI.new())
	await streamed(terrain)
	for area in ["terrain", "navigation", "characters"]:
		var mean = Performance.get_custom_monitor("Karst/%s_mean_ms" % area)
		check(
			0.0 < mean and mean < Performance.get_custom_monitor("Karst/%s_longest_ms" % area), area
		)
	add_camera(FAR)
	await frames(2)
	check(Performance.get_custom_monitor("Karst/missing_chunks") > 0)
	for queue in ["queued_work", "waiting_searches", "updating_grids"]:
		check(Performance.get_custom_monitor("Karst/" + queue) >= 0, queue)


func test_new_finite_land_lifts_what_it_would_bury():
	var terrain = add(ProceduralTerrain.new(), {resolution = Vector2i(65, 65)})
	var place = func(index): return on_ground(terrain, Vector3(index * 3, 0, 9), 0.5)
	var balls = range(-8, 8).map(func(index): return add_ball(place.call(index)))
	terrain.seed = 5
	terrain.generate()
	for ball in balls:
		check(ball.position.y > terrain.get_height_at(ball.position) + 0.49, ball.position)


func test_a_scatter_waits_for_the_finished_land():
	var properties = eroded({resolution = Vector2i(129, 129), starts_coarse = true})
	var terrain = with(ProceduralTerrain.new(), properties)
	var scatter = KarstScatter.new()
	terrain.add_child(scatter)
	add_child(terrain)
	await frames(1)
	while terrain.is_generating():
		check(scatter.is_streaming() and scatter.get_child_count(true) == 0)
		await frames(1)
	await worker_done(func(): return not scatter.is_streaming())
	check(scatter.get_child_count(true) > 0)
