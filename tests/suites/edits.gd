extends "res://edits_suite.gd"
## What each tool does to the land, and what follows it.

const SPOT = Vector3(12.0, 0, -8.5)


func test_heights_are_right_at_once_and_colliders_by_the_next_physics_frame():
	var work = func(terrain):
		terrain.load_collision_at(SPOT, 30.0)
		await frames(2)
		var before = [0, 4, 9].map(func(x): return terrain.get_height_at(SPOT + Vector3(x, 0, 0)))
		var regions = []
		terrain.region_changed.connect(regions.append)
		check_equal(terrain.raise(SPOT, 8.0, -3.0), OK)
		for index in 3:
			var place = SPOT + Vector3([0, 4, 9][index], 0, 0)
			check_near(terrain.get_height_at(place) - before[index], [-3, -1.5, 0][index], 0.06)
		check_equal(regions.size(), 1)
		check(regions[0].has_point(on_ground(terrain, SPOT)) and regions[0].size.x < 24)
		await get_tree().physics_frame
		check_solid_at(terrain, SPOT + Vector3(0.3, 0, 0.1))
	await on_each_kind(work)


func test_each_tool_does_what_it_says():
	var roughness = func(terrain):
		var bend = 0.0
		for x in range(-4, 5):
			var at = func(step): return terrain.get_height_at(SPOT + Vector3(x + step, 0, 0))
			bend += absf(at.call(-1) + at.call(1) - 2 * at.call(0))
		return bend
	var work = func(terrain):
		var untouched = heights_of(terrain)
		var rough = roughness.call(terrain)
		check_equal(terrain.smooth(SPOT, 14.0), OK)
		check(roughness.call(terrain) < rough / 2, str(rough, " ", roughness.call(terrain)))
		check_equal(terrain.flatten(SPOT + Vector3.UP * 7, 12.0), OK)
		check_near(terrain.get_height_at(SPOT + Vector3(3, 0, 3)), 7.0, 0.001)
		check_equal(terrain.ramp(Vector3(-20, 2, 9), Vector3(10, 12, 19), 6.0), OK)
		check_near(terrain.get_height_at(Vector3(-5.3, 0, 14.9)), 7.0, 0.01)
		terrain.raise(SPOT, 5.0, 20.0)
		var peak = terrain.get_height_at(SPOT)
		check_equal(terrain.erode(SPOT, 14.0), OK)
		check(terrain.get_height_at(SPOT) < peak - 0.1)
		check_equal(terrain.erase_edits(Vector3.ZERO, 60.0), OK)
		check(heights_of(terrain) == untouched and terrain.edits.is_empty())
	await on_each_kind(work, {frequency = 0.05})


func test_a_brush_image_is_turned_as_a_node_would_be():
	var terrain = add(ProceduralTerrain.new(), {amplitude = 0.0, rotation = Vector3(0, 0.7, 0)})
	var image = Image.create_empty(16, 16, false, Image.FORMAT_L8)
	image.fill_rect(Rect2i(8, 0, 8, 16), Color.WHITE)
	var brush = with(KarstBrush.new(), {image = image, falloff = 0.0, strength = 2.0})
	for angle in [0.0, PI / 2, 2.5]:
		check_equal(terrain.apply_brush(with(brush, {angle = angle}), Vector3.ZERO), OK)
		var bright = Vector3(4, 0, 0).rotated(Vector3.UP, angle)
		check_near(terrain.get_height_at(bright), 2.0, 0.001)
		check_near(terrain.get_height_at(-bright), 0.0, 0.001)
		terrain.edits.clear()


func test_lengths_are_global_on_a_scaled_and_turned_terrain():
	var pose = {scale = Vector3(2, 3, 2), rotation = Vector3(0, 1, 0), position = Vector3(9, 4, 2)}
	var terrain = add(ProceduralTerrain.new(), pose.merged({amplitude = 0.0, cell_size = 0.25}))
	terrain.raise(SPOT, 8.0, 2.0)
	check_near(terrain.get_height_at(SPOT), 6.0, 0.02)
	check_near(terrain.get_height_at(SPOT + Vector3(4, 0, 0)), 5.0, 0.02)
	terrain.flatten(SPOT + Vector3.UP, 5.0)
	check_near(terrain.get_height_at(SPOT), 1.0, 0.001)


func test_a_hole_lets_a_sleeping_body_through_until_it_is_filled():
	var work = func(terrain):
		var ball = add_ball(SPOT + Vector3.UP * 0.5, RigidBody3D.new())
		await eventually(func(): return ball.sleeping, 5)
		check_equal(terrain.cut_hole(SPOT, 3.0), OK)
		check(terrain.is_hole_at(SPOT) and not terrain.is_hole_at(SPOT + Vector3(4.2, 0, 0)))
		await seconds(1.2)
		check(ball.position.y < -3, "%s on %s" % [ball.position, case_name])
		check(ray_down(SPOT + Vector3(1.7, 0, 0.2)).is_empty())
		check_solid_at(terrain, SPOT + Vector3(3.7, 0, 0.2))
		check_equal(terrain.fill_hole(SPOT, 4.0), OK)
		await frames(1)
		check_solid_at(terrain, SPOT + Vector3(1.7, 0, 0.2))
	await on_each_kind(work, {amplitude = 0.0})


func test_a_crate_and_a_collector_fall_through_a_hole_where_colliders_meet():
	for kind in [{}, KINDS[2]]:
		var terrain = add(ProceduralTerrain.new(), kind.merged({amplitude = 0.0}))
		add_camera()
		var crate = add_body(BoxShape3D.new(), Vector3.UP * 0.55, RigidBody3D.new())
		var collector = add(
			DebtCollectorAI.new(), {position = Vector3(64, 0, 0), patrol_radius = 0.0}
		)
		await frames(20)
		for body in [crate, collector]:
			terrain.cut_hole(body.position, 3.0)
		await seconds(1.5)
		for body in [crate, collector]:
			check(body.position.y < -5, str(body.position, kind))
			body.free()
		for turn in 8:
			check_solid_at(terrain, Vector3(4.3, 0, 1.1).rotated(Vector3.UP, turn * TAU / 8))
		terrain.free()


func test_a_body_that_sleeps_on_a_scattered_thing_falls_when_that_is_removed():
	var work = func(terrain):
		var scatter = with(KarstScatter.new(), {density = 0.0, collision_shape = BoxShape3D.new()})
		with(scatter, {collision_offset = Vector3.UP * 2, scale_range = Vector2.ONE})
		terrain.add_child(scatter)
		var id = scatter.add_instance(SPOT)
		var ball = add_ball(SPOT + Vector3.UP * 2.9, RigidBody3D.new())
		await eventually(func(): return ball.sleeping and ball.position.y > 2, 5)
		scatter.remove_instance(id)
		await eventually(func(): return ball.position.y < 1, 2, case_name)
	await on_each_kind(work, {amplitude = 0.0})


func test_scatters_without_names_keep_their_edits_apart_in_a_duplicate_too():
	var terrain = add(ProceduralTerrain.new(), KINDS[0])
	for turn in 2:
		terrain.add_child(with(KarstScatter.new(), {density = 0.0}))
	var id = terrain.get_child(1).add_instance(SPOT)
	for land in [terrain, add(terrain.duplicate())]:
		check_equal(land.get_children().map(func(it): return it.has_instance(id)), [false, true])


func test_bodies_are_lifted_and_none_falls_through():
	var work = func(terrain):
		var bodies = []
		for index in 8:
			var place = SPOT + Vector3(1.5 + index * 0.4, 0.55, 0).rotated(Vector3.UP, index)
			var body = RigidBody3D.new() if index % 2 else CharacterBody3D.new()
			bodies.append(add_ball(place, body))
		await seconds(1)
		for turn in 40:
			terrain.raise(SPOT, 30.0, 6.0 if turn == 0 else [0.3, 0.3, -0.2][turn % 3])
			await frames(1)
			for body in bodies:
				var above = body.position.y - terrain.get_height_at(body.position)
				check(above > 0.25, "%s is %s above %s" % [body, above, case_name])
	await on_each_kind(work, {amplitude = 0.0})


func test_only_the_touched_chunks_are_built_again():
	for kind in KINDS.slice(1):
		var terrain = add(ProceduralTerrain.new(), kind)
		await streamed(terrain)
		var before = meshes_of(terrain)
		var layers = terrain.get_computed_layer_count()
		terrain.raise(SPOT, 4.0, 3.0)
		await streamed(terrain)
		var after = meshes_of(terrain)
		var replaced = after.keys().filter(func(chunk): return after[chunk] != before.get(chunk))
		check(replaced.size() > 0 and replaced.size() < after.size() / 3, str(replaced))
		check(chunks_at(terrain, SPOT).all(func(chunk): return chunk in replaced))
		check_equal(terrain.get_computed_layer_count(), layers)
		terrain.free()


func test_edits_outlast_a_seed_a_layer_a_generation_under_way_and_a_shift():
	var work = func(terrain):
		terrain.raise(SPOT, 8.0, 5.0)
		with(terrain, {seed = 9, layers = [KarstTerraceLayer.new()]}).generate_async()
		terrain.raise(SPOT, 8.0, 2.0)
		await worker_done(func(): return not terrain.is_generating())
		var plain = with(terrain.duplicate(), {edits = null})
		add(plain)
		check_near(terrain.get_height_at(SPOT) - plain.get_height_at(SPOT), 7.0, 0.15, case_name)
		plain.free()
		if terrain.endless:
			var height = terrain.get_height_at(SPOT)
			var shift = Vector3(640, 0, -320)
			terrain.shift_origin(shift)
			check_equal(terrain.get_height_at(SPOT - shift), height)
			terrain.raise(SPOT - shift, 8.0, -7.0)
			terrain.generate()
			check_near(terrain.get_height_at(SPOT - shift), height - 7.0, 0.15)
	await on_each_kind(work)


func test_maps_exports_and_bakes_hold_the_edits():
	var terrain = add(ProceduralTerrain.new(), {amplitude = 0.0, resolution = Vector2i(65, 65)})
	terrain.raise(Vector3(8, 0, 0), 6.0, 5.0)
	terrain.cut_hole(Vector3(-9, 0, 0), 3.0)
	check_equal(terrain.get_heightmap().get_pixel(40, 32).r, 5.0)
	check(terrain.get_slope_map().get_pixel(43, 32).r > 0.1)
	check_equal(terrain.get_height_range().y, 5.0)
	check_near(terrain.get_mesh().get_aabb().end.y, 5.0, 0.001)
	check(terrain.get_normal_at(Vector3(11, 0, 0)).x > 0.5)
	check_near(terrain.intersect_ray(Vector3(8, 30, 0), Vector3(8, -30, 0)).y, 5.0, 0.01)
	terrain.export_heightmap("user://edited.exr")
	check_equal(Image.load_from_file("user://edited.exr").get_pixel(40, 32).r, 5.0)
	check_equal(terrain.bake_scene("user://edited.tscn"), OK)
	terrain.free()
	add(load("user://edited.tscn").instantiate())
	await frames(2)
	check_near(ray_down(Vector3(8.01, 0, 0.02)).position.y, 5.0, 0.05)
	check(ray_down(Vector3(-9.2, 0, 0.1)).is_empty())


func test_a_snapshot_undoes_and_terrains_that_share_edits_follow():
	var work = func(terrain):
		terrain.raise(SPOT, 8.0, 5.0)
		var twin = add(terrain.duplicate(), {collision_enabled = false})
		var before = heights_of(terrain)
		var snapshot = terrain.edits.snapshot()
		terrain.raise(-SPOT, 9.0, 4.0)
		check(heights_of(twin) == heights_of(terrain) and heights_of(twin) != before)
		check_equal(terrain.edits.copy_from(snapshot), OK)
		check(heights_of(terrain) == before and heights_of(twin) == before)
	await on_each_kind(work)


func test_bad_numbers_give_a_cause_and_change_nothing():
	var terrain = add(ProceduralTerrain.new(), KINDS[0])
	terrain.raise(SPOT, 8.0, 1.0)
	var data = terrain.edits.data
	var refused = [
		[terrain.raise.bind(Vector3(NAN, 0, 0), 8.0, 1.0), "position"],
		[terrain.raise.bind(SPOT, NAN, 1.0), "radius"],
		[terrain.raise.bind(SPOT, 1e9, 1.0), "radius"],
		[terrain.raise.bind(SPOT, -1.0, 1.0), "radius"],
		[terrain.raise.bind(SPOT, 8.0, INF), "height"],
		[terrain.raise.bind(Vector3(900, 0, 0), 8.0, 1.0), "off the terrain"],
		[terrain.raise.bind(Vector3(0.5, 0, 0), 0.1, 1.0), "between cells"],
		[terrain.flatten.bind(Vector3(0, NAN, 0), 8.0), "position"],
		[terrain.smooth.bind(SPOT, 8.0, 2.0), "strength"],
		[terrain.ramp.bind(Vector3(1e7, 0, 0), SPOT, 4.0), "length"],
		[terrain.apply_brush.bind(null, SPOT), "null"],
		[terrain.apply_brush.bind(with(KarstBrush.new(), {tool = 99}), SPOT), "tool"],
	]
	for attempt in refused:
		check(attempt[0].call() != OK, attempt[1])
		check_contains(terrain.get_last_error(), attempt[1])
	check(terrain.edits.data == data)


func test_a_handler_may_edit_again_or_free_the_terrain():
	var terrain = add(ProceduralTerrain.new(), {amplitude = 0.0})
	var again = func(_region): terrain.raise(Vector3(30, 0, 0), 4.0, 2.0)
	terrain.region_changed.connect(again, CONNECT_ONE_SHOT)
	check_equal(terrain.raise(Vector3.ZERO, 4.0, 1.0), OK)
	check_equal([0, 30].map(func(x): return terrain.get_height_at(Vector3(x, 0, 0))), [1.0, 2.0])
	terrain.region_changed.connect(func(_region): terrain.queue_free())
	check_equal(terrain.raise(Vector3.ZERO, 4.0, 1.0), OK)
	await frames(2)
	check(not is_instance_valid(terrain))
