extends "res://suite.gd"

## Every kind that has a script, such as "Noise".
var kinds = (
	Array(DirAccess.get_files_at("res://addons/karst/layers"))
	. filter(func(file): return file.ends_with(".gd"))
	. map(func(file): return load("res://addons/karst/layers/" + file).new()._get_kind())
)


func terrain_with(layers, properties = {}):
	var terrain = with(ProceduralTerrain.new(), {resolution = Vector2i(65, 65), layers = layers})
	return add(terrain, properties)


func heights(terrain):
	return terrain.generate_heightmap().get_data()


func layer_of(kind):
	return load("res://addons/karst/layers/karst_%s_layer.gd" % kind.to_lower()).new()


func lift(properties):
	return with(with(KarstNoiseLayer.new(), {amplitude = 0.0, bias = 100.0}), properties)


func saved(terrain):
	check_equal(terrain.save_preset("user://saved.ron"), OK, terrain.get_last_error())
	return FileAccess.get_file_as_string("user://saved.ron")


func test_a_new_layer_has_the_defaults_that_a_preset_gives_it():
	for kind in kinds:
		var loaded = terrain_with([])
		var text = "TerrainPreset(version: 1, layers: [(kind: %s())])" % kind
		check_equal(loaded.load_preset(write_file("plain.ron", text)), OK)
		var made = add(ProceduralTerrain.new(), {layers = [layer_of(kind)]})
		check_equal(saved(made), saved(loaded))
		check_equal(loaded.layers[0].get_script(), made.layers[0].get_script())
		check_equal(
			heights(made) == heights(add(ProceduralTerrain.new())), kind in ["Elevation", "Script"]
		)


func test_every_property_of_a_layer_goes_through_a_preset_and_a_scene():
	var terrain = terrain_with(kinds.map(layer_of), {generate_on_ready = false})
	for layer in terrain.layers:
		for key in stored_properties(layer):
			var value = layer.get(key)
			match typeof(value):
				TYPE_BOOL:
					layer.set(key, not value)
				TYPE_INT:
					layer.set(key, 1 if value != 1 else 0)
				TYPE_FLOAT:
					layer.set(key, 2.25 if value > 1.0 else 0.125)
				TYPE_VECTOR2:
					layer.set(key, Vector2(3, 4))
	terrain.layers[kinds.find("Curve")].curve = Curve.new()
	terrain.layers[kinds.find("Curve")].curve.add_point(Vector2(0.25, 0.5), 1, 2)
	terrain.layers[kinds.find("Flatten")].node = ^"../Road"
	terrain.layers[kinds.find("Elevation")].region = Rect2(0.5, 0.25, 0.125, 0.75)
	var text = saved(terrain)
	var copy = terrain_with([])
	check_equal(copy.apply_preset(load(write_file("copy.ron", text))), OK)
	for index in kinds.size():
		for key in stored_properties(terrain.layers[index]).filter(
			func(key): return key != "curve"
		):
			check_equal(copy.layers[index].get(key), terrain.layers[index].get(key), key)
	check_equal(saved(copy), text)
	var scene = PackedScene.new()
	scene.pack(terrain)
	ResourceSaver.save(scene, "user://layers.tscn")
	check_equal(saved(add(load("user://layers.tscn").instantiate())), text)


func stored_properties(layer):
	var is_own = func(property):
		return property.usage & PROPERTY_USAGE_STORAGE and not property.name in Resource.new()
	return layer.get_property_list().filter(is_own).map(func(property): return property.name)


func test_an_edit_recomputes_from_its_layer_on():
	var picture = Image.create(4, 4, false, Image.FORMAT_L8)
	var masked = lift({mask = KarstLayer.MASK_IMAGE, mask_image = picture})
	var terrain = terrain_with([masked, null, KarstPeaksLayer.new(), KarstErosionLayer.new()])
	check_equal(terrain.get_computed_layer_count(), 3)
	terrain.layers[3].depth = 2.0
	terrain.generate()
	check_equal(terrain.get_computed_layer_count(), 4)
	picture.fill(Color.WHITE)
	terrain.generate()
	check_equal(terrain.get_computed_layer_count(), 7)
	check(terrain.get_height_range().x > 50)


func test_a_texture_masks_with_its_top_row_to_the_north():
	var picture = Image.create(16, 16, true, Image.FORMAT_RGB8)
	picture.fill_rect(Rect2i(8, 0, 8, 8), Color.WHITE)
	picture.compress(Image.COMPRESS_S3TC)
	var texture = ImageTexture.create_from_image(picture)
	var terrain = terrain_with([lift({mask = KarstLayer.MASK_IMAGE, mask_image = texture})])
	for corner in [Vector3(20, 0, -20), Vector3(20, 0, 20), Vector3(-20, 0, -20)]:
		check_equal(terrain.get_height_at(corner) > 50, corner == Vector3(20, 0, -20))
	check_equal(terrain.save_preset("user://lost.ron"), ERR_INVALID_PARAMETER)
	check_contains(terrain.get_last_error(), "mask_image")


func test_a_noise_texture_masks_at_once_as_its_later_pixels_would():
	var texture = with(NoiseTexture2D.new(), {noise = FastNoiseLite.new(), invert = true})
	var terrain = terrain_with([lift({mask = KarstLayer.MASK_IMAGE, mask_image = texture})])
	var early = terrain.get_heightmap().get_data()
	await worker_done(texture.get_image)
	terrain.layers[0].mask_image = texture.get_image()
	check(heights(terrain) == early)


func test_a_preset_overwrites_no_other_kind_of_file():
	var path = write_file("tree.ron", "BehaviorTree(version: 1, root: (kind: WaitAtStop))")
	check(terrain_with([]).save_preset(path) != OK)
	check_contains(FileAccess.get_file_as_string(path), "WaitAtStop")


func test_ground_is_levelled_under_a_path_and_a_box_wherever_the_terrain_stands():
	var road = add(
		Path3D.new(), {name = "Road", curve = Curve3D.new(), position = Vector3(99, 9, 0)}
	)
	road.curve.add_point(Vector3(0, 0, -20))
	road.curve.add_point(Vector3(0, 4, 20))
	var house = add_box(Vector3(4, 2, 10), Vector3(116, 31, 0))
	house.name = "House"
	house.rotation.y = PI / 2
	var layers = [^"../Road", ^"../House"].map(
		func(node):
			return with(KarstFlattenLayer.new(), {node = node, follows_ground = false, falloff = 2})
	)
	var terrain = terrain_with(layers, {position = Vector3(100, 5, 3), rotation = Vector3(0, 1, 0)})
	for row in [[Vector3(98, 0, 0), 11], [Vector3(100, 0, 10), 12], [Vector3(119.5, 0, 0), 30]]:
		check_near(terrain.get_height_at(row[0]), row[1], 0.05)
	check(terrain.get_height_at(Vector3(116, 0, 6)) < 25)


func test_a_bad_layer_is_named_and_the_land_stays():
	var terrain = terrain_with([null, KarstLayer.new(), KarstTerraceLayer.new()])
	var mesh = terrain.get_mesh()
	for row in [["step_height", NAN], ["blend_mode", 9], ["mask_image", Curve.new()]]:
		terrain.layers[2] = with(KarstTerraceLayer.new(), {row[0]: row[1]})
		check_equal(terrain.generate(), ERR_INVALID_PARAMETER)
		check_contains(terrain.get_last_error(), "in layer 2, " + row[0])
		check_equal(terrain.get_mesh(), mesh)


func test_a_preset_with_a_mistake_changes_nothing():
	var terrain = terrain_with([KarstPeaksLayer.new()], {seed = 5})
	var before = saved(terrain)
	var start = "TerrainPreset(version: 1, terrain: (seed: 9), layers: [\n"
	for row in [
		[write_file("a.ron", start + "(kind: Peaks(hight: 3))])"), "line 2"],
		[write_file("b.ron", start + '(kind: Elevation(map: "res://no.hgt"))])'), "no.hgt"],
		["alps", "alpine"],
	]:
		check(terrain.load_preset(row[0]) != OK)
		check_contains(terrain.get_last_error(), row[1])
		check_equal(saved(terrain), before)


func test_erosion_gives_maps_and_the_same_land_on_a_worker():
	var terrain = terrain_with([])
	check_equal([terrain.get_flow_map(), terrain.get_sediment_map()], [null, null])
	check_equal(terrain.load_preset("alpine"), OK)
	terrain.resolution = Vector2i(129, 97)
	var ratios = []
	terrain.generation_progressed.connect(func(ratio): ratios.append(ratio))
	terrain.generate_async()
	await worker_done(func(): return not terrain.is_generating())
	check_equal(ratios.back(), 1.0)
	for map in [terrain.get_flow_map(), terrain.get_sediment_map(), terrain.get_slope_map()]:
		check_equal([map.get_size(), map.get_format()], [terrain.resolution, Image.FORMAT_RF])
		check(Array(map.get_data().to_float32_array()).max() > 1.0)
	check(terrain.get_mesh().surface_get_material(0).get_shader_parameter("erosion_map") != null)
	check(terrain.get_heightmap().get_data() == heights(add(terrain.duplicate())))
