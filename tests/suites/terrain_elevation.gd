extends "res://suite.gd"

const GRID = "ncols 3\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 30\n1 -9999 3\n4 5 6\n"


func terrain_of(map, properties = {}):
	var layer = with(with(KarstElevationLayer.new(), {map = map}), properties)
	return add(ProceduralTerrain.new(), {layers = [layer], resolution = Vector2i(65, 33)})


func loaded(path, properties = {}):
	var map = with(KarstElevationMap.new(), properties)
	check_equal(map.load_file(path), OK, map.get_last_error())
	return map


func test_every_public_file_matches_its_published_figures():
	var table = public_file("elevation/expected.tsv")
	if table.is_empty():
		return
	for line in FileAccess.get_file_as_string(table).strip_edges().split("\n").slice(1):
		var row = line.split("\t")
		var map = loaded(table.get_base_dir().path_join(row[0]))
		var image = map.get_image()
		check_equal(image.get_size(), Vector2i(int(row[1]), int(row[2])))
		check_equal(map.get_void_count(), int(row[5]))
		check(row[6] == "void" or image.get_pixel(10, 20).r == float(row[6]), row[0])


func test_every_variant_of_one_landscape_gives_the_same_ground():
	var table = public_file("elevation/variants/expected.tsv")
	if table.is_empty():
		return
	for line in FileAccess.get_file_as_string(table).strip_edges().split("\n").slice(1):
		var row = line.split("\t")
		var map = loaded(table.get_base_dir().path_join(row[0]))
		check_near(map.get_height_range().x, float(row[1]), 0.1, row[0])
		check_near(map.get_height_range().y, float(row[2]), 0.1, row[0])
		check_equal(map.get_void_count(), int(row[3]), row[0])
		# The table takes the Earth for a sphere, and Karst for an ellipsoid.
		var spacing = map.get_ground_size().x / (map.get_size().x - 1)
		check_near(spacing, float(row[4]), 0.005 * spacing, row[0])


func test_a_projection_file_counts_and_is_kept_with_the_map():
	write_file("plot.prj", 'PROJCS["Plot",PROJECTION["Transverse_Mercator"],UNIT["Foot",0.3048]]')
	ResourceSaver.save(loaded(write_file("plot.asc", GRID)), "user://plot.tres")
	DirAccess.remove_absolute("user://plot.prj")
	var map = load("user://plot.tres")
	check_near(map.get_ground_size().x, 60 * 0.3048, 0.001)
	check_near(map.get_height_range().y, 6 * 0.3048, 0.001)
	check_contains(map.get_assumptions()[0], "height_unit")
	map.height_unit = KarstElevationMap.HEIGHT_UNIT_METERS
	check_equal([map.get_height_range().y, map.get_assumptions().size()], [6.0, 0])


func test_a_grid_without_a_unit_says_what_was_assumed():
	var map = loaded(write_file("points.xyz", "x,y,z\n0,0,5\n2,0,6\n0,2,7\n2,2,8\n"))
	check_equal([map.get_ground_size(), map.get_image().get_pixel(1, 0).r], [Vector2(2, 2), 8.0])
	check_contains(map.get_assumptions()[0], "taken as metres")
	map.ground_unit = KarstElevationMap.GROUND_UNIT_FEET
	check_near(map.get_ground_size().x, 0.6096, 0.001)


func test_heights_in_colours_are_unpacked():
	var tile = Image.create_empty(64, 64, false, Image.FORMAT_RGB8)
	for x in 64:
		var decimetres = 100_000 + 30_000 + 50 * x
		tile.fill_rect(Rect2i(x, 0, 1, 64), Color.hex(decimetres << 8 | 255))
	tile.save_png("user://tile.png")
	check_equal(loaded("user://tile.png").get_height_range(), Vector2(3000, 3315))


func test_a_height_range_stretches_floats_from_0_to_1():
	var fractions = PackedFloat32Array(range(65 * 65).map(func(index): return index % 65 / 64.0))
	FileAccess.open("user://fractions.r32", FileAccess.WRITE).store_buffer(
		fractions.to_byte_array()
	)
	var terrain = terrain_of(loaded("user://fractions.r32"), {height_range = Vector2(0, 80)})
	check_near(terrain.get_height_range().x, 0.0, 1.0)
	check_near(terrain.get_height_range().y, 80.0, 1.0)


func test_a_bad_file_is_named_and_the_samples_stay():
	var map = loaded(write_file("good.asc", GRID))
	for row in [
		[write_file("short.asc", GRID.trim_suffix("6\n")), "5 of the 6"],
		[write_file("oblong.raw", "123456789012"), "raw_width"],
		["user://nowhere.hgt", "not found"],
	]:
		check(map.load_file(row[0]) != OK)
		check_contains(map.get_last_error(), row[0])
		check_contains(map.get_last_error(), row[1])
		check_equal([map.get_size(), map.get_void_count()], [Vector2i(3, 2), 1])
	check_equal(map.get_ground_size(), Vector2(60, 30))


func test_a_map_loads_on_a_worker_and_survives_saving_and_a_preset():
	var map = KarstElevationMap.new()
	var heard = record(map, ["loaded", "load_failed"])
	map.load_file_async("user://nowhere.hgt")
	map.load_file_async(write_file("good.asc", GRID))
	await worker_done(func(): return not heard.is_empty())
	check_equal(heard, ["loaded"])
	var terrain = terrain_of(map, {scale_mode = KarstElevationLayer.SCALE_TRUE_SIZE})
	check_equal(terrain.save_preset("user://real.ron"), OK)
	var copy = add(ProceduralTerrain.new())
	check_equal(copy.load_preset("user://real.ron"), OK)
	check(copy.generate_heightmap().get_data() == terrain.get_heightmap().get_data())
	ResourceSaver.save(map, "user://map.tres")
	DirAccess.remove_absolute("user://good.asc")
	check(load("user://map.tres").get_image().get_data() == map.get_image().get_data())


func test_an_export_comes_back_with_the_same_heights():
	var terrain = add(ProceduralTerrain.new(), {resolution = Vector2i(65, 33)})
	var span = terrain.get_height_range()
	for row in [["exr", {}], ["PNG", {}], ["r16", {height_range = span}]]:
		var path = "user://heights." + row[0]
		check_equal(terrain.export_heightmap(path), OK)
		var copy = terrain_of(loaded(path, {raw_width = 65}), row[1])
		for place in [Vector3(-32, 0, -16), Vector3(7, 0, 3), Vector3(32, 0, 9)]:
			check_near(copy.get_height_at(place), terrain.get_height_at(place), 0.001)
	# Other terrain addons read an EXR through the engine.
	var image = Image.load_from_file("user://heights.exr")
	check_equal(image.get_pixel(5, 9).r, terrain.get_heightmap().get_pixel(5, 9).r)


func test_a_failed_export_leaves_nothing_behind():
	var terrain = add(ProceduralTerrain.new())
	DirAccess.make_dir_recursive_absolute("user://exports/taken.png/inner")
	for row in [["a.jpg", ".exr"], ["no/a.png", "cannot write"], ["taken.png", "cannot write"]]:
		check(terrain.export_heightmap("user://exports/" + row[0]) != OK)
		check_contains(terrain.get_last_error(), row[1])
	check_equal(DirAccess.get_files_at("user://exports").size(), 0)
