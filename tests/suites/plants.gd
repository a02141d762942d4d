extends "res://suite.gd"


func test_it_shows_a_tree_with_nothing_set_and_saves_no_mesh():
	var plant = add(KarstLSystem.new())
	var mesh = plant.get_child(0, true).mesh
	check_equal([mesh.surface_get_name(0), mesh.surface_get_name(1)], ["Wood", "Leaves"])
	check(mesh == plant.get_mesh() and mesh.get_aabb().size.y > 4)
	var scene = PackedScene.new()
	scene.pack(plant)
	check_equal(
		[scene.get_state().get_node_count(), scene.get_state().get_node_property_count(0)], [1, 0]
	)


func test_every_preset_grows_the_same_on_a_worker():
	for preset in KarstLSystem.get_preset_names():
		var plant = add(KarstLSystem.new(), {seed = 7})
		check_equal([plant.load_preset(preset), plant.generate()], [OK, OK])
		var points = plant.get_points()
		var heard = record(plant, ["generated"])
		plant.generate_async()
		await worker_done(func(): return heard.size() > 0)
		check(points.size() > 30 and plant.get_points() == points, preset)


func test_a_fractal_gives_its_points_outside_the_tree():
	var plant = KarstLSystem.new()
	plant.load_preset("dragon")
	with(plant, {iterations = 1, step = 10.0})
	check_equal(plant.get_word(), "!(0.012)F+G")
	var points = Array(plant.get_points_2d()).map(func(point): return point.round())
	check_equal(points, [Vector2(0, 0), Vector2(0, -10), Vector2(0, -10), Vector2(-10, -10)])
	plant.free()


func test_plants_of_a_style_share_its_texture_and_a_plain_preset_drops_it():
	var plants = [KarstLSystem.new(), KarstLSystem.new()]
	var pattern = func(plant, surface):
		return plant.get_mesh().surface_get_material(surface).get_shader_parameter("pattern")
	var plain_color = plants[0].bark_color
	for plant in plants:
		plant.load_preset("birch")
		add(plant)
	for surface in 2:
		check(pattern.call(plants[0], surface) is Texture2D)
		check_equal(pattern.call(plants[0], surface), pattern.call(plants[1], surface))
	check_equal([plants[0].load_preset("conifer"), plants[0].generate()], [OK, OK])
	check_equal([pattern.call(plants[0], 1), plants[0].bark_color], [null, plain_color])


func test_a_mistake_is_named_and_the_plant_stays():
	var plant = add(KarstLSystem.new())
	var mesh = plant.get_mesh()
	for row in [
		[{rules = "F -> F\nA -> ["}, ERR_PARSE_ERROR, "line 2, column 6"],
		[{axiom = "F", rules = "F -> FFFF", iterations = 30}, ERR_OUT_OF_MEMORY, "max_symbols"],
		[{step = NAN}, ERR_INVALID_PARAMETER, "step"],
		[{leaf_style = 9}, ERR_INVALID_PARAMETER, "leaf_style"],
	]:
		check_equal(with(plant, row[0]).generate(), row[1])
		check_contains(plant.get_last_error(), row[2])
		check_equal(plant.get_mesh(), mesh)
	check_equal(plant.load_preset("baobab"), ERR_DOES_NOT_EXIST)
	check_contains(plant.get_last_error(), "broadleaf")
