extends "res://surfaces_suite.gd"

const OLD_SHADER = """shader_type spatial;
uniform vec2 height_range = vec2(-24.0, 24.0);
uniform float snow_line = 0.75;
uniform sampler2D erosion_map;
uniform float own;
"""


func surfaces_of(terrain):
	return places().map(terrain.get_surface_at)


func test_the_built_in_surfaces_follow_slope_and_the_two_lines():
	var work = func(terrain):
		check(ProceduralTerrain.SURFACE_GRASS in surfaces_of(terrain))
		terrain.raise(Vector3.ZERO, 12.0, 20.0)
		terrain.snow_line = 2.0
		check_equal(terrain.get_surface_at(Vector3(6, 0, 0)), ProceduralTerrain.SURFACE_ROCK)
		terrain.snow_line = -1.0
		check(surfaces_of(terrain).count(ProceduralTerrain.SURFACE_SNOW) > 200)
		with(terrain, {snow_line = 2.0, shore_line = 2.0})
		check(surfaces_of(terrain).count(ProceduralTerrain.SURFACE_SAND) > 180)
	await on_each_land({}, work)


func test_resources_of_the_built_in_surfaces_lie_where_those_do():
	var terrain = land({amplitude = 60.0, layers = [KarstErosionLayer.new()]})
	var before = places().map(terrain.get_surface_weights_at)
	terrain.surfaces = terrain.make_built_in_surfaces()
	check_equal(terrain.surfaces[ProceduralTerrain.SURFACE_SCREE].resource_name, "Scree")
	check(places().map(terrain.get_surface_weights_at) == before)


func test_each_of_32_surfaces_can_be_painted():
	var work = func(terrain):
		var spots = places(60.0, 6)
		for index in 32:
			check_equal(terrain.paint(spots[index], 6.0, index), OK)
		check_equal(spots.slice(0, 32).map(terrain.get_surface_at), range(32))
		check_equal(terrain.erase_paint(spots[9], 8.0), OK)
		check_equal(terrain.erase_edits(spots[10], 8.0), OK)
		check_equal(spots.slice(8, 12).map(terrain.get_surface_at), [8, 0, 0, 11])
	await on_each_land({surfaces = range(32).map(func(_index): return surface())}, work)


func test_a_rule_applies_at_once_however_it_is_changed():
	var terrain = land({surfaces = [surface()], amplitude = 0.0})
	var kept = terrain.surfaces
	var high = above(5.0)
	check_equal(terrain.get_surface_at(Vector3.ZERO), 0)
	kept.append(surface({masks = [high]}))
	check_equal(terrain.get_surface_weights_at(Vector3.ZERO), PackedFloat32Array([1, 0]))
	high.invert = true
	check_equal(terrain.get_surface_at(Vector3.ZERO), 1)
	kept[1].masks.append(above(9.0))
	check_equal(terrain.get_surface_at(Vector3.ZERO), 0)


func test_paint_honours_the_transform_and_an_origin_shift():
	var terrain = land({endless = true, view_distance = 100.0, position = Vector3(500, 20, 0)})
	with(terrain, {rotation = Vector3(0, 1, 0), scale = Vector3.ONE * 2})
	var spot = Vector3(900, 0, 70)
	terrain.paint(spot, 6.0, ProceduralTerrain.SURFACE_SNOW)
	var shifts = []
	terrain.origin_shifted.connect(shifts.append)
	terrain.shift_origin(spot)
	check_equal(terrain.get_surface_at(spot + shifts[0]), ProceduralTerrain.SURFACE_SNOW)
	check(terrain.get_surface_at(spot + shifts[0] + Vector3(9, 0, 0)) != 5)


func test_paint_is_saved_with_the_edits_and_leaves_the_meshes_alone():
	var terrain = land({lod_mode = ProceduralTerrain.LOD_ALWAYS})
	add(Camera3D.new())
	terrain.finish_streaming()
	var built = terrain.get_streaming_stats().chunks_built
	terrain.paint(Vector3.ZERO, 9.0, ProceduralTerrain.SURFACE_SNOW)
	terrain.finish_streaming()
	check_equal(terrain.get_streaming_stats().chunks_built, built)
	for path in ["user://painted.edits", "user://painted.res"]:
		check_equal(terrain.save_edits(path), OK)
		var other = land()
		check_equal(other.load_edits(path), OK)
		check_equal(other.get_surface_at(Vector3.ZERO), ProceduralTerrain.SURFACE_SNOW)


func test_bad_paint_is_refused_and_there_is_no_surface_off_the_ground():
	var terrain = land()
	for index in [-1, 6, 1 << 40]:
		check(terrain.paint(Vector3.ZERO, 4.0, index) != OK)
		check_contains(terrain.get_last_error(), "surface")
	check(terrain.paint(Vector3.ZERO, 4.0, 1, NAN) != OK)
	check(terrain.paint_biome(Vector3.ZERO, 4.0, 0) != OK)
	check_contains(terrain.get_last_error(), "no biomes")
	check(terrain.edits == null)
	terrain.cut_hole(Vector3.ZERO, 3.0)
	for position in [Vector3.ZERO, Vector3(500, 0, 0), Vector3.INF]:
		check_equal(terrain.get_surface_at(position), -1)


func test_a_cave_has_its_own_floor():
	var terrain = land({cave_enabled = true, shore_line = 2.0})
	var below = func(it): return it + Vector3.UP * (terrain.get_height_at(it) - 9)
	var inside = places().map(below).filter(terrain.is_in_cave)
	check_equal(terrain.get_surface_at(inside[0]), ProceduralTerrain.SURFACE_DIRT)
	terrain.cave_surface = ProceduralTerrain.SURFACE_SNOW
	check_equal(terrain.get_surface_at(inside[0]), ProceduralTerrain.SURFACE_SNOW)
	check(terrain.get_surface_at(inside[0] + Vector3.UP * 10) != ProceduralTerrain.SURFACE_SNOW)


func test_a_scatter_follows_the_surface_that_masks_it():
	add(Camera3D.new())
	var work = func(terrain):
		var only_second = mask(KarstMask.KIND_SURFACE, {surface = 1})
		var scatter = with(KarstScatter.new(), {masks = [only_second], mask = 0, spacing = 3.0})
		terrain.add_child(with(scatter, {view_distance = 50.0, meshes = [BoxMesh.new()]}))
		terrain.finish_streaming()
		check_equal(scatter.get_instance_count(), 0)
		terrain.paint(Vector3.ZERO, 15.0, 1)
		await frames(1)
		await worker_done(func(): return not scatter.is_streaming())
		var on_paint = scatter.get_instance_count()
		check(on_paint > 10 and on_paint < 60, on_paint)
		terrain.surfaces[1].masks = [above(-1.0)]
		await frames(2)
		await worker_done(func(): return not scatter.is_streaming())
		check(scatter.get_instance_count() > 5 * on_paint)
	for kind in KINDS_OF_LAND:
		var terrain = land(kind.merged({amplitude = 0.0, surfaces = [surface(), surface()]}))
		await work.call(terrain)
		terrain.free()


func test_warnings_name_a_missing_texture_and_too_many_surfaces():
	var bare = with(KarstSurface.new(), {resource_name = "Mud"})
	var heard = await warnings_of(func(): land({surfaces = [surface(), bare]}))
	check_equal(heard.count("Surface 1 (Mud) is missing its albedo_texture"), 1)
	var terrain = land()
	heard = await warnings_of(func(): terrain.surfaces = range(40).map(func(_it): return surface()))
	check_contains(heard, "too many surfaces")
	check_equal(terrain.get_surface_weights_at(Vector3.ZERO).size(), 32)


func test_a_bad_surface_is_named_and_the_last_good_ones_stay():
	var terrain = land({surfaces = [surface(), surface({masks = [above(-99.0)]})]})
	with(terrain.surfaces[1], {tile_size = NAN, masks = [], resource_name = "Mud"})
	check(terrain.generate() != OK)
	check_contains(terrain.get_last_error(), "surface 1 (Mud), tile_size")
	check_equal(terrain.get_surface_at(Vector3.ZERO), 1)


func test_a_designers_material_gets_every_uniform_of_ours():
	var settings = {amplitude = 200.0, layers = [KarstErosionLayer.new()], snow_line = 0.6}
	var ours = land(settings).get_mesh().surface_get_material(0)
	var own = copy_of_our_material()
	land(settings.merged({material = own}))
	for uniform in ours.shader.get_shader_uniform_list():
		var values = [ours, own].map(func(it): return it.get_shader_parameter(uniform.name))
		check(values[0] == values[1] or values[0] is Texture and values[1] is Texture, uniform.name)
	check_equal(own.get_shader_parameter("height_range"), Vector2(-200, 200))


func test_a_uniform_that_the_designer_has_set_stays_and_moves_the_surfaces():
	for material in [null, copy_of_our_material()]:
		var terrain = land({material = material})
		var drawn = terrain.get_mesh().surface_get_material(0)
		drawn.set_shader_parameter("shore_line", 5.0)
		terrain.snow_line = 2.0
		check_equal(drawn.get_shader_parameter("shore_line"), 5.0)
		check(surfaces_of(terrain).count(ProceduralTerrain.SURFACE_SAND) > 180)


func test_two_terrains_and_a_later_one_each_get_their_own_values_from_one_material():
	var shader = with(Shader.new(), {code = OLD_SHADER})
	var material = with(ShaderMaterial.new(), {shader = shader})
	material.set_shader_parameter("snow_line", 0.1)
	var first = land({material = material, amplitude = 100.0})
	var second = land({material = material, amplitude = 50.0})
	material.set_shader_parameter("own", 7.0)
	await frames(2)
	var copy = second.get_mesh().surface_get_material(0)
	var names = ["height_range", "snow_line", "own"]
	check_equal(names.map(material.get_shader_parameter), [Vector2(-100, 100), 0.1, 7.0])
	check_equal(names.map(copy.get_shader_parameter), [Vector2(-50, 50), 0.1, 7.0])
	first.free()
	land({material = material, amplitude = 70.0})
	check_equal(material.get_shader_parameter("height_range"), Vector2(-70, 70))
