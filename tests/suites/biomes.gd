extends "res://surfaces_suite.gd"


func raised_in(biome):
	var only_there = mask(KarstMask.KIND_BIOME, {biome = biome})
	return with(KarstNoiseLayer.new(), {amplitude = 0.0, bias = 10.0, masks = [only_there]})


func brought(terrain):
	return terrain.get_children().map(func(child): return String(child.name))


func test_without_biomes_no_land_is_claimed():
	check_equal(land().get_biome_at(Vector3.ZERO), -1)


func test_the_climate_decides_and_a_layer_and_a_surface_follow():
	var hot_ground = surface({masks = [mask(KarstMask.KIND_BIOME, {biome = 1})]})
	var work = func(terrain):
		var found = {}
		for place in places():
			var temperature = terrain.get_climate_at(place).x
			if absf(temperature - 0.5) > 0.1:
				var biome = terrain.get_biome_at(place)
				found[biome] = true
				check_equal([biome, terrain.get_surface_at(place)], [int(temperature > 0.5), biome])
				check_near(terrain.get_height_at(place), biome * 10.0, 0.2)
		check_equal(found.size(), 2)
	var climate = {climate_size = 70.0, climate_cooling = 0.0, biomes = hot_and_cold()}
	var rest = {amplitude = 0.0, layers = [raised_in(1)], surfaces = [surface(), hot_ground]}
	await on_each_land(climate.merged(rest), work)


func test_an_image_claims_land():
	var image = Image.create(16, 16, false, Image.FORMAT_L8)
	image.fill_rect(Rect2i(8, 0, 8, 16), Color.WHITE)
	var east = with(KarstBiome.new(), {masks = [mask(KarstMask.KIND_IMAGE, {image = image})]})
	var terrain = land({biomes = [east]})
	check_equal([Vector3(-30, 0, 5), Vector3(30, 0, 5)].map(terrain.get_biome_at), [-1, 0])
	check_near(terrain.get_biome_weights_at(Vector3.ZERO)[0], 0.5, 0.05)


func test_a_painted_biome_shows_at_once_and_shapes_the_next_generation():
	var work = func(terrain):
		check_equal(terrain.paint_biome(Vector3.ZERO, 20.0, 1), OK)
		check_equal([Vector3.ZERO, Vector3(30, 0, 0)].map(terrain.get_biome_at), [1, 0])
		check_near(terrain.get_height_at(Vector3.ZERO), 0.0, 0.01)
		terrain.generate()
		check_near(terrain.get_height_at(Vector3.ZERO), 10.0, 0.01)
		check_near(terrain.get_height_at(Vector3(30, 0, 0)), 0.0, 0.01)
		var computed = terrain.get_computed_layer_count()
		terrain.paint(Vector3.ZERO, 5.0, 2)
		terrain.generate()
		check_equal(terrain.get_computed_layer_count(), computed)
		check_equal(terrain.erase_biome(Vector3.ZERO, 20.0), OK)
		check_equal([terrain.get_biome_at(Vector3.ZERO), terrain.get_surface_at(Vector3.ZERO)], [0, 2])
	var biomes = [KarstBiome.new(), with(KarstBiome.new(), {paint_only = true})]
	await on_each_land({amplitude = 0.0, biomes = biomes, layers = [raised_in(1)]}, work)


func test_warnings_name_a_biome_that_claims_nothing_or_is_not_there():
	var hidden = with(KarstBiome.new(), {resource_name = "Bog"})
	var settings = {biomes = [hidden] + hot_and_cold(), layers = [raised_in(5)]}
	var heard = await warnings_of(func(): land(settings))
	check_equal(heard.count("claims no land"), 1)
	check_contains(heard, "Biome 0 (Bog) claims no land")
	check_contains(heard, "Layer 0 needs biome 5")


func test_a_preset_keeps_surfaces_biomes_and_scatters():
	var terrain = land({biomes = hot_and_cold(), rock_slope = 20.0, climate_seed = 3})
	terrain.surfaces = [surface({tint = Color.RED}), surface({masks = [above(2.0)]})]
	var trees = with(KarstScatter.new(), {name = "Trees", spacing = 9.0, masks = [above(1.0)]})
	trees.add_child(with(KarstLSystem.new(), {name = "Tree", iterations = 2}))
	var bushes = with(KarstScatter.new(), {name = "Bushes", avoided_scatters = [trees]})
	[trees, bushes].map(terrain.add_child)
	check_equal(terrain.save_preset("user://covered.ron", true), OK)
	var other = land()
	for repeat in 2:
		check_equal(other.load_preset("user://covered.ron"), OK)
	other.generate()
	check_equal(brought(other), ["Trees", "Bushes"])
	check_equal(other.get_node("Bushes").avoided_scatters, [other.get_node("Trees")])
	check_equal([other.get_node("Trees/Tree").iterations, other.rock_slope], [2, 20.0])
	check_equal(other.surfaces[0].tint, Color.RED)
	for query in ["get_surface_at", "get_biome_at"]:
		check_equal(places().map(Callable(other, query)), places().map(Callable(terrain, query)))
	other.load_preset("plains")
	check_equal([brought(other), other.surfaces.size(), other.biomes.size()], [[], 0, 0])
	terrain.load_preset("plains")
	check_equal([brought(terrain).size(), terrain.surfaces.size()], [2, 2], "the designer's stay")


func test_a_mistake_in_a_presets_node_changes_nothing():
	var terrain = land()
	var mistakes = {
		'properties: {"spacnig": Float(1)}': "spacing",
		'properties: {"spacing": Text("far")}': "cannot be",
		'children: [(class: KarstLSystem, preset: "palm")]': "palm",
		'avoids: ["Rocks"]': "Rocks",
		'files: {"meshes": ["res://none.res"]}': "none.res",
	}
	for text in mistakes:
		var preset = "TerrainPreset(version: 1, terrain: (seed: 9), nodes: [(%s)])" % text
		check(terrain.load_preset(write_file("mistaken.ron", preset)) != OK, text)
		check_contains(terrain.get_last_error(), mistakes[text])
	check_equal([terrain.seed, brought(terrain)], [0, []])


func test_in_the_presets_no_tree_stands_on_rock_or_snow_and_trunks_collide():
	for case in [["highlands", "Woods", 750], ["frontier", "Forest", 400]]:
		note_case(case[0])
		var terrain = land({generate_on_ready = false})
		check_equal(terrain.load_preset(case[0]), OK)
		terrain.view_distance = 200.0
		check_equal(terrain.generate(), OK)
		var area = AABB(Vector3.ONE * -case[2], Vector3.ONE * 2 * case[2])
		var feet = terrain.get_node(case[1]).get_transforms(area).map(func(it): return it.origin)
		check(feet.size() > 1000)
		var names = {}
		for foot in feet:
			names[terrain.surfaces[terrain.get_surface_at(foot)].resource_name] = true
		check(not "Rock" in names and not "Snow" in names, str(names.keys()))
		var viewer = add(Node3D.new(), {position = feet[0]})
		viewer.add_to_group("karst_viewers")
		await frames(2)
		terrain.get_node(case[1]).finish_streaming()
		await frames(2)
		var chest = feet[0] + Vector3.UP * 2
		var ray = PhysicsRayQueryParameters3D.create(chest + Vector3.LEFT, chest)
		var hit = get_viewport().find_world_3d().direct_space_state.intersect_ray(ray)
		check(hit and terrain.get_node(case[1]).is_ancestor_of(hit.collider))
		[terrain, viewer].map(func(node): node.free())
