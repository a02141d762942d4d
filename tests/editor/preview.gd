@tool
extends "res://suite.gd"


func test_a_terrain_follows_its_settings_and_keeps_its_land_through_bad_ones():
	check(Engine.is_editor_hint())
	var terrain = add(ProceduralTerrain.new())
	await worker_done(terrain.get_mesh)
	terrain.resolution = Vector2i(9, 9)
	await worker_done(func(): return terrain.get_heightmap().get_width() == 9)
	terrain.octaves = 100
	await frames(5)
	check_equal(terrain.get_heightmap().get_width(), 9)


func test_endless_land_and_its_scatter_follow_their_settings():
	var settings = {endless = true, resolution = Vector2i(9, 9), view_distance = 150.0}
	var terrain = add(ProceduralTerrain.new(), settings)
	var scatter = with(KarstScatter.new(), {view_distance = 100.0, mask = KarstScatter.MASK_NONE})
	terrain.add_child(scatter)
	await worker_done(func(): return scatter.get_instance_count() and not scatter.is_streaming())
	check(terrain.is_chunk_visible(Vector3i.ZERO))
	var count = scatter.get_instance_count()
	scatter.density = 0.3
	await frames(2)
	await worker_done(func(): return not scatter.is_streaming())
	check_near(scatter.get_instance_count() / float(count), 0.3, 0.1)
	terrain.endless = false
	await worker_done(func(): return terrain.get_chunks().is_empty())
	check(is_nan(terrain.get_height_at(Vector3(50, 0, 0))))


func test_characters_show_but_stay_still_and_a_grid_does_not_bake():
	var nodes = [add(DebtCollectorAI.new()), add(KarstPlayer.new()), add(NavGrid3D.new())]
	await frames(20)
	for row in [[nodes[0], 3], [nodes[1], 2]]:
		check_equal([row[0].transform, row[0].get_child_count(true)], [Transform3D(), row[1]])
	check(not nodes[2].is_baked())


func test_the_bake_button_shows_cells_and_fills_bake_data():
	var rock = add_box(Vector3.ONE)
	var grid = add(NavGrid3D.new(), {bake_data = KarstNavBake.new()})
	grid.bake_button.call()
	await worker_done(func(): return grid.get_child_count(true) == 1)
	check_equal([grid.bake_data.get_last_error(), grid.is_bake_data_stale()], ["", false])
	rock.position.x = 3
	check(grid.is_bake_data_stale())


func test_reloading_the_library_keeps_settings_and_doubles_nothing():
	var terrain = add(ProceduralTerrain.new(), {seed = 9})
	var endless = add(ProceduralTerrain.new(), {endless = true, view_distance = 150.0})
	var scatter = add(KarstScatter.new())
	var grid = add(NavGrid3D.new(), {cell_size = 2.0})
	var collector = add(DebtCollectorAI.new(), {player_debt = 700, nav_grid = grid})
	await worker_done(func(): return endless.get_chunks() and scatter.get_instance_count())
	var status = GDExtensionManager.reload_extension("res://addons/karst/karst.gdextension")
	check_equal(status, GDExtensionManager.LOAD_STATUS_OK)
	await worker_done(func(): return terrain.get_mesh() != null)
	await worker_done(func(): return terrain.get_child_count(true) >= 2)
	await worker_done(func(): return endless.get_chunks() and scatter.get_instance_count())
	check(endless.get_child_count(true) <= 2 and scatter.get_child_count(true) == 2)
	check_equal([terrain.seed, grid.cell_size, collector.annoyance_level], [9, 2.0, 2])
	check_equal([terrain.get_child_count(true), collector.get_child_count(true)], [2, 3])


func test_a_resting_terrain_reads_nothing_and_each_kind_of_edit_reaches_it():
	var script = GDScript.new()
	script.source_code = "@tool\nextends KarstTerraceLayer\nvar reads = 0\n"
	script.source_code += "func _get_kind() -> String:\n\treads += 1\n\treturn super()\n"
	script.reload()
	var counter = with(script.new(), {step_height = 0.1})
	var curve = Curve.new()
	curve.add_point(Vector2.ZERO)
	curve.add_point(Vector2.ONE)
	var terrain = add(ProceduralTerrain.new(), {resolution = Vector2i(65, 65)})
	var site = add(CollisionShape3D.new(), {shape = BoxShape3D.new()})
	var road = add(Path3D.new(), {curve = Curve3D.new()})
	road.curve.add_point(Vector3(-20, 0, 0))
	var flatten = func(node):
		return with(KarstFlattenLayer.new(), {node = terrain.get_path_to(node)})
	terrain.layers = [
		with(KarstCurveLayer.new(), {curve = curve}),
		flatten.call(site),
		flatten.call(road),
		counter
	]
	var layers = terrain.layers
	await worker_done(terrain.get_mesh)
	for edit in [
		func(): terrain.set_seed(4),
		func(): layers[1].lift = 3.0,
		func(): layers[1].strength = 0.5,
		func(): curve.set_point_value(1, 0.5),
		func(): site.position.x = 12,
		func(): site.shape.size = Vector3(9, 1, 9),
		func(): road.curve.add_point(Vector3(20, 0, 9)),
		func(): terrain.position.z = 5,
		func(): road.name = "Renamed",
		func(): layers.remove_at(0),
	]:
		var heights = terrain.get_heightmap().get_data()
		edit.call()
		await worker_done(func(): return terrain.get_heightmap().get_data() != heights)
		await frames(3)
		var reads = counter.reads
		await frames(10)
		check_equal(counter.reads, reads)


func test_each_kind_of_edit_of_a_mask_a_noise_or_a_layers_script_reaches_the_preview():
	var site = add(CollisionShape3D.new(), {shape = SphereShape3D.new()})
	var mask = with(KarstMask.new(), {kind = KarstMask.KIND_SHAPE, node = site.get_path()})
	var waves = with(load("res://layers/waves.gd").new(), {masks = [mask], profile = Curve.new()})
	waves.profile.add_point(Vector2.ONE)
	var noise = FastNoiseLite.new()
	var layers = [waves, with(KarstNoiseLayer.new(), {noise = noise})]
	var terrain = add(ProceduralTerrain.new(), {resolution = Vector2i(65, 65), layers = layers})
	var script = waves.get_script()
	var source = script.source_code
	var rewrite = func(text):
		script.source_code = text
		script.reload(true)
	await worker_done(terrain.get_mesh)
	for edit in [
		func(): mask.shape_falloff = 9.0,
		func(): site.position.x = 12,
		func(): site.shape.radius = 7.0,
		func(): waves.masks.append(with(KarstMask.new(), {kind = KarstMask.KIND_SLOPE})),
		func(): waves.masks[1].invert = true,
		func(): waves.height = 20.0,
		func(): waves.profile.set_point_value(0, 0.5),
		func(): noise.frequency = 0.05,
		rewrite.bind(source.replace("+ lift", "- 9")),
		rewrite.bind(source),
	]:
		var heights = terrain.get_heightmap().get_data()
		edit.call()
		await worker_done(func(): return terrain.get_heightmap().get_data() != heights)
		await frames(3)
		check(not terrain.is_generating())


func test_a_scatter_follows_its_masks_node_and_the_scatter_that_it_avoids():
	var terrain = add(ProceduralTerrain.new(), {resolution = Vector2i(65, 65)})
	var site = add(Node3D.new())
	var mask = with(KarstMask.new(), {kind = KarstMask.KIND_SHAPE, node = site.get_path()})
	var plain = {mask = KarstScatter.MASK_NONE, meshes = [BoxMesh.new()], spacing = 3.0}
	var trees = add(KarstScatter.new(), plain.merged({masks = [mask]}))
	var rocks = add(KarstScatter.new(), plain.merged({avoided_scatters = [trees]}))
	await worker_done(func(): return rocks.get_instance_count() and not rocks.is_streaming())
	var count = rocks.get_instance_count()
	site.position.x = 500
	await worker_done(func(): return rocks.get_instance_count() > count)
	check_equal([terrain.get_last_error(), trees.get_instance_count()], ["", 0])


func test_a_layers_script_without_tool_is_left_out_of_the_preview():
	var script = GDScript.new()
	script.source_code = "extends KarstScriptLayer\n"
	script.reload()
	var layer = KarstLayer.new()
	layer.set_script(script)
	var terrain = add(ProceduralTerrain.new(), {resolution = Vector2i(9, 9), layers = [layer]})
	await worker_done(terrain.get_mesh)
	check_equal(terrain.get_last_error(), "")
