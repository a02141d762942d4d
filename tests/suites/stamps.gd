extends "res://edits_suite.gd"
## Stamps shape the land under their nodes, and the land follows them.


func add_stamp(terrain, properties = {}):
	var stamp = with(
		KarstStamp.new(), {size = Vector2(40, 40), height = 10.0}.merged(properties, true)
	)
	terrain.add_child(stamp)
	return stamp


func test_the_land_and_its_colliders_follow_a_stamp_until_it_is_freed():
	var work = func(terrain):
		var plain = heights_of(terrain)
		var place = Vector3(20.3, 0, 10.1)
		var ground = terrain.get_height_at(place)
		terrain.load_collision_at(place, 20.0)
		var stamp = add_stamp(terrain, {position = -place})
		await frames(1)
		check_equal(terrain.get_height_at(place), ground)
		stamp.position = place
		await frames(2)
		check_near(terrain.get_height_at(place), ground + 10, 1.0, case_name)
		check_solid_at(terrain, place)
		stamp.enabled = false
		await frames(1)
		check(heights_of(terrain) == plain)
		stamp.enabled = true
		await frames(1)
		check(heights_of(terrain) != plain)
		stamp.free()
		await frames(1)
		check(heights_of(terrain) == plain)
	await on_each_kind(work)


func test_a_stamp_is_turned_and_scaled_with_its_node_and_its_parents():
	var terrain = add(ProceduralTerrain.new(), {amplitude = 0.0, position = Vector3(5, 1, 5)})
	var group = with(Node3D.new(), {scale = Vector3.ONE * 2, rotation = Vector3(0, 0.6, 0)})
	terrain.add_child(group)
	var pad = {shape = KarstStamp.SHAPE_SQUARE_PAD, size = Vector2(30, 6), falloff = 0.0}
	var stamp = add_stamp(group, pad.merged({position = Vector3(4, 3, 0)}))
	for turn in 2:
		await frames(2)
		var at = func(x, z): return terrain.get_height_at(stamp.to_global(Vector3(x, 0, z)))
		check_equal(
			[at.call(14, 2), at.call(-14, -2), at.call(16, 0), at.call(0, 4)], [7.0, 7.0, 1.0, 1.0]
		)
		group.rotate_y(1.0)


func test_each_blend_mode_and_the_order_of_the_tree():
	var terrain = add(ProceduralTerrain.new(), {amplitude = 0.0})
	var pad = add_stamp(terrain, {shape = KarstStamp.SHAPE_ROUND_PAD, position = Vector3.UP * 4})
	var mesa = add_stamp(terrain, {shape = KarstStamp.SHAPE_MESA, position = Vector3.DOWN * 7})
	for mode in 6:
		mesa.blend_mode = mode
		await frames(1)
		check_near(
			terrain.get_height_at(Vector3.ZERO), [3, 14, -6, 4, 3, 3][mode], 0.001, str(mode)
		)
	terrain.move_child(pad, -1)
	await frames(1)
	check_equal(terrain.get_height_at(Vector3.ZERO), 4.0)
	terrain.raise(Vector3.ZERO, 5.0, 1.0)
	check_equal(terrain.get_height_at(Vector3.ZERO), 5.0)


func test_a_tool_reads_a_stamp_that_has_come_in_the_same_frame():
	var terrain = add(ProceduralTerrain.new())
	add_stamp(terrain)
	terrain.flatten(Vector3.UP * 5, 6.0)
	await frames(1)
	check_near(terrain.get_height_at(Vector3.ZERO), 5.0, 0.001)


func test_an_elevation_map_spans_the_height():
	var terrain = add(ProceduralTerrain.new(), {amplitude = 0.0})
	var stamp = add_stamp(terrain, {shape = KarstStamp.SHAPE_MAP, falloff = 0.0})
	await frames(1)
	check_equal(terrain.get_height_range(), Vector2.ZERO)
	stamp.map = load("res://frozen/map.res")
	await frames(1)
	check_near(terrain.get_height_range().y, 10.0, 1.0)


func test_blocking_async_and_live_stamps_agree_before_and_after_erosion():
	for kind in KINDS:
		var results = []
		for way in ["generate", "generate_async", "live"]:
			var settings = {
				layers = [with(KarstErosionLayer.new(), {scales = 2})], generate_on_ready = false
			}
			var terrain = add(ProceduralTerrain.new(), kind.merged(settings))
			add_stamp(terrain, {position = Vector3(-20, 0, 5), before_erosion = true})
			if way == "live":
				terrain.generate()
			for shape in KarstStamp.SHAPE_MAP:
				add_stamp(terrain, {shape = shape, position = Vector3(25, 2, shape * 12 - 40)})
			if way != "live":
				terrain.call(way)
			await frames(1)
			await worker_done(func(): return not terrain.is_generating())
			results.append(heights_of(terrain))
			if way == "live":
				terrain.get_children().filter(func(it): return it is KarstStamp)[0].before_erosion = false
				terrain.generate()
				results.append(heights_of(terrain))
			terrain.free()
		check(results[0] == results[1] and results[0] == results[2], str(kind))
		check(results[3] != results[0], "erosion does not weather the stamp")


func test_a_stamp_is_on_the_land_once_while_its_stage_changes():
	var terrain = add(ProceduralTerrain.new(), {amplitude = 0.0})
	var stamp = add_stamp(terrain, {before_erosion = true})
	for turn in 4:
		await frames(1)
		check_near(terrain.get_height_range().y, 10.0, 0.5, str(turn))
		terrain.generate()
		check_near(terrain.get_height_range().y, 10.0, 0.5, str(turn))
		stamp.before_erosion = not stamp.before_erosion


func test_thousands_of_stamps_stay_where_they_are_through_a_shift():
	var terrain = endless({amplitude = 0.0})
	var stamps = []
	for index in 3000:
		var place = Vector3(index % 60 * 50.1 - 1500, 0, index / 60 * 50.1 - 1250)
		stamps.append(add_stamp(terrain, {position = place, variant = index % 2}))
	await frames(1)
	var before = heights_of(terrain)
	terrain.shift_origin(Vector3(640, 0, 0))
	await frames(2)
	for stamp in stamps.slice(0, 3000, 97):
		check_near(terrain.get_height_at(stamp.global_position), 10.0, 1.5)
	terrain.shift_origin(Vector3(-640, 0, 0))
	await frames(2)
	check(heights_of(terrain) == before)


func test_a_stamp_that_cannot_be_used_is_left_out_and_the_others_stay():
	var terrain = add(ProceduralTerrain.new(), {amplitude = 0.0})
	add_stamp(terrain, {shape = KarstStamp.SHAPE_ROUND_PAD, position = Vector3.UP})
	for bad in [
		{height = NAN}, {size = Vector2.ZERO}, {shape = 40}, {variant = -1}, {falloff = 3.0}
	]:
		add_stamp(terrain, bad)
	check_equal(terrain.generate(), OK)
	check_equal(terrain.get_height_range(), Vector2(0, 1))
