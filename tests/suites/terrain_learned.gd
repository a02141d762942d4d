extends "res://suite.gd"

const HILLS = "res://addons/karst/models/hills.safetensors"


func terrain_with(layers, properties = {}):
	var terrain = with(ProceduralTerrain.new(), {resolution = Vector2i(33, 33), layers = layers})
	return add(terrain, properties)


func heights(terrain):
	return terrain.generate_heightmap().get_data()


func test_endless_land_is_the_finite_land_and_goes_on():
	var finite = terrain_with([KarstLearnedLayer.new()], {offset = Vector2i(5000, 0)})
	var endless = terrain_with([KarstLearnedLayer.new()], {endless = true, view_distance = 100.0})
	check(finite.get_height_range().y > finite.get_height_range().x + 1.0)
	for place in [Vector3(-16, 0, 3), Vector3(7, 0, -16)]:
		check_equal(
			endless.get_height_at(place + Vector3.RIGHT * 5000), finite.get_height_at(place)
		)


func test_it_adds_to_other_layers_and_reports_progress():
	var alone = terrain_with([KarstLearnedLayer.new()])
	var added = with(KarstLearnedLayer.new(), {blend_mode = KarstLayer.BLEND_ADD})
	var both = terrain_with([added], {generate_on_ready = false})
	var ratios = []
	both.generation_progressed.connect(func(ratio): ratios.append(ratio))
	both.generate_async()
	await worker_done(func(): return not both.is_generating())
	var noise = terrain_with([]).get_height_at(Vector3.ONE)
	check_near(both.get_height_at(Vector3.ONE), alone.get_height_at(Vector3.ONE) + noise, 1e-4)
	check(not ratios.is_empty() and ratios.max() <= 1.0)


func test_your_own_model_goes_through_a_preset_and_is_not_run_twice():
	var terrain = terrain_with([with(KarstLearnedLayer.new(), {model = load(HILLS)})])
	var hills = with(KarstLearnedLayer.new(), {landform = KarstLearnedLayer.LANDFORM_HILLS})
	check_equal(heights(terrain), heights(terrain_with([hills])))
	check_equal(terrain.get_computed_layer_count(), 1)
	check_equal(terrain.save_preset("user://learned.ron"), OK)
	var copy = terrain_with([])
	check_equal(copy.load_preset("user://learned.ron"), OK)
	check_equal(heights(copy), heights(terrain))
	check(HILLS in ResourceLoader.get_dependencies("user://learned.ron"))


func test_a_wrong_model_is_named_and_the_land_stays():
	var terrain = terrain_with([KarstLearnedLayer.new()])
	var mesh = terrain.get_mesh()
	for case in [
		["res://addons/karst/models/guide.safetensors", "Karst terrain 1"],
		[write_file("broken.safetensors", "x"), "cut short"]
	]:
		terrain.layers[0].model = load(case[0])
		check(terrain.generate() != OK and terrain.get_mesh() == mesh)
		case.map(func(part): check_contains(terrain.get_last_error(), part))
