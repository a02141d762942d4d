extends "res://suite.gd"
## Layers that a script or one of the engine's noises makes.

const Waves = preload("res://layers/waves.gd")
const FLAT = {resolution = Vector2i(65, 65), amplitude = 0.0}
const ENDLESS = {endless = true, view_distance = 200.0}


func terrain_with(layers, properties = {}):
	return add(with(with(ProceduralTerrain.new(), FLAT), {layers = layers}), properties)


func source_of(body):
	var head = "extends KarstScriptLayer\nvar other\n"
	return head + "func _make_heights(heights, size, origin, cell_size, land_seed):\n\t" + body


func layer_of(body):
	var script = GDScript.new()
	script.source_code = source_of(body)
	script.reload()
	return script.new()


func heights(terrain):
	return terrain.get_heightmap().get_data()


func test_a_script_makes_the_same_land_blocking_and_async_on_finite_and_endless_land():
	for properties in [{}, ENDLESS]:
		properties = properties.merged({resolution = Vector2i(201, 181), offset = Vector2i(4, 0)})
		var blocking = terrain_with([with(Waves.new(), {lift = 1.0})], properties)
		for row in [[-4, 6.0], [4, 1.0], [96, 3.5]]:
			check_near(blocking.get_height_at(Vector3(row[0], 0, 80)), row[1], 0.001)
		properties.generate_on_ready = false
		var later = terrain_with([with(Waves.new(), {lift = 1.0})], properties)
		later.generate_async()
		await worker_done(func(): return not later.is_generating())
		check(heights(later) == heights(blocking))


func test_a_script_is_run_again_only_after_it_or_what_it_holds_has_changed():
	var waves = with(Waves.new(), {profile = Curve.new()})
	waves.profile.add_point(Vector2(0, 0.5))
	var terrain = terrain_with([waves], ENDLESS)
	terrain.generate()
	check_equal(terrain.get_computed_layer_count(), 1)
	waves.profile.set_point_value(0, 1.0)
	check_near(terrain.get_height_at(Vector3(9000, 0, 0)), 2.5, 0.001, "the land keeps its copy")
	terrain.generate()
	check_near(terrain.get_height_at(Vector3(9000, 0, 0)), 5.0, 0.001)
	waves.height = 7.0
	terrain.generate()
	check_near(terrain.get_height_at(Vector3.ZERO), 7.0, 0.001)


func test_both_seeds_reach_a_script():
	var seeds = {}
	for row in [[0, 0], [1, 0], [0, 1], [0, 0]]:
		var layer = with(
			layer_of("heights.fill(land_seed % 9973); return heights"), {seed = row[1]}
		)
		seeds[terrain_with([layer], {seed = row[0]}).get_height_at(Vector3.ZERO)] = true
	check_equal(seeds.size(), 3)


func test_a_script_that_fails_is_named_and_the_land_stays():
	for properties in [{}, ENDLESS]:
		var terrain = terrain_with([Waves.new()], properties)
		var before = heights(terrain)
		for row in [
			["return heights.slice(1)", "heights instead of"],
			["heights[3] = NAN; return heights", "the height NaN"],
			["return heights[heights.size()]", "instead of"],
		]:
			note_case(row[0])
			terrain.layers = [layer_of(row[0])]
			Engine.print_error_messages = false
			check_equal(terrain.generate(), ERR_INVALID_PARAMETER)
			check_contains(terrain.get_last_error(), row[1])
			check_equal(terrain.generate_heightmap(), null)
			var heard = record(terrain, ["generated", "generation_failed"])
			terrain.generate_async()
			await worker_done(func(): return not terrain.is_generating())
			Engine.print_error_messages = true
			check_equal(heard, ["generation_failed"])
			check(heights(terrain) == before)
		terrain.layers = [with(layer_of("other.generate(); return heights"), {other = terrain})]
		check_equal(terrain.generate_heightmap(), null)
		check_contains(terrain.get_last_error(), "asked a terrain")
		terrain.layers = [Waves.new()]
		terrain.layers[0].notes.append(terrain.layers[0].notes)
		Engine.print_error_messages = false
		check_equal(terrain.generate(), ERR_INVALID_PARAMETER)
		Engine.print_error_messages = true
		check_contains(terrain.get_last_error(), "notes holds itself")
		terrain.layers[0].notes.clear()


func test_a_script_that_asks_for_far_land_leaves_that_tile_as_it_was_and_says_so():
	var body = "if origin.x > 1e5: other.get_height_at(Vector3(origin.x + 9, 0, origin.y + 9))\n"
	var layer = layer_of(body + "\theights.fill(3.0); return heights")
	var terrain = terrain_with([layer], ENDLESS.merged({generate_on_ready = false}))
	layer.other = terrain
	check_equal(terrain.generate(), OK)
	check_equal([0, 2e5].map(func(x): return terrain.get_height_at(Vector3(x, 0, 0))), [3.0, 0.0])
	await frames(1)
	check_contains(terrain.get_last_error(), "asked a terrain")
	check_equal(terrain.generate(), OK)


func test_reloading_a_script_does_not_reach_the_workers_that_run_it():
	var body = "for cell in heights.size(): heights[cell] = %s\n\treturn heights"
	var layer = layer_of(body % 1.0)
	var terrain = terrain_with([layer], ENDLESS)
	var scout = add(Node3D.new())
	terrain.add_viewer(scout)
	for step in 30:
		scout.position.x += 300
		await frames(1)
		layer.get_script().source_code = source_of(body % (step + 2.0))
		layer.get_script().reload(true)
		check_equal(terrain.get_height_at(scout.position), 1.0)
	check_equal(terrain.generate(), OK)
	check_equal(terrain.get_height_at(scout.position), 31.0)
	layer.get_script().source_code = source_of("(")
	Engine.print_error_messages = false
	layer.get_script().reload(true)
	check_equal(terrain.generate(), ERR_INVALID_PARAMETER)
	Engine.print_error_messages = true
	check_contains(terrain.get_last_error(), "has an error")


func test_a_script_and_its_exports_go_through_a_preset():
	var curve = Curve.new()
	curve.add_point(Vector2(0, 0.2))
	curve.add_point(Vector2(1, 0.9))
	var waves = with(
		Waves.new(), {height = 9.5, shift = Vector2(3, 1), margin = 2, profile = curve}
	)
	var terrain = terrain_with([waves])
	check_equal(terrain.save_preset("user://waves.ron"), ERR_INVALID_PARAMETER)
	check_contains(terrain.get_last_error(), "cannot hold `profile`")
	ResourceSaver.save(curve, "user://profile.tres")
	curve.take_over_path("user://profile.tres")
	check_equal(terrain.save_preset("user://waves.ron"), OK, terrain.get_last_error())
	var copy = terrain_with([])
	check_equal(copy.load_preset("user://waves.ron"), OK, copy.get_last_error())
	copy.generate()
	check(heights(copy) == heights(terrain) and copy.layers[0].margin == 2)
	var text = FileAccess.get_file_as_string("user://waves.ron")
	for row in [
		["waves.gd", "helper.gd", "extends KarstScriptLayer"],
		['"height"', '"hight"', "only: height"],
		["Float(9.5)", "Numbers([1])", "`height`"],
		["profile.tres", "lost.tres", "lost.tres"],
	]:
		check(copy.load_preset(write_file("bad.ron", text.replace(row[0], row[1]))) != OK)
		check_contains(copy.get_last_error(), row[2])


func test_an_engine_noise_is_a_layers_source():
	for properties in [{}, ENDLESS]:
		var noise = with(FastNoiseLite.new(), {noise_type = FastNoiseLite.TYPE_CELLULAR, seed = 3})
		var layer = with(KarstNoiseLayer.new(), {noise = noise, amplitude = 10.0, bias = 2.0})
		var terrain = terrain_with([layer], properties.merged({cell_size = 2.0}))
		var spot = Vector3(22, 0, -48)
		var expected = 2.0 + 10.0 * noise.get_noise_2d(spot.x, spot.z)
		check_near(terrain.get_height_at(spot), expected, 0.001)
		terrain.generate()
		check_equal(terrain.get_computed_layer_count(), 1)
		terrain.seed = 1
		terrain.generate()
		check(absf(terrain.get_height_at(spot) - expected) > 0.01 and noise.seed == 3)
		noise.seed = 2
		terrain.generate_async()
		await worker_done(func(): return not terrain.is_generating())
		check_near(terrain.get_height_at(spot), expected, 0.001)
		var straight = heights(terrain)
		layer.warp = 20.0
		check(terrain.generate() == OK and heights(terrain) != straight)


func test_an_engine_noise_goes_through_a_preset_by_its_file():
	var noise = FastNoiseLite.new()
	var terrain = terrain_with([with(KarstNoiseLayer.new(), {noise = noise})])
	check_equal(terrain.save_preset("user://noise.ron"), ERR_INVALID_PARAMETER)
	check_contains(terrain.get_last_error(), "the noise of")
	ResourceSaver.save(noise, "user://noise.tres")
	noise.take_over_path("user://noise.tres")
	check_equal(terrain.save_preset("user://noise.ron"), OK)
	var copy = terrain_with([])
	check_equal([copy.load_preset("user://noise.ron"), copy.generate()], [OK, OK])
	check(heights(copy) == heights(terrain))
