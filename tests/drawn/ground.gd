extends "res://surfaces_suite.gd"
## Looks at what is drawn, from straight above and without lights.

const Pictures = preload("res://pictures.gd")
const SIDE = 160
const COLORS = [
	Color(0.7, 0.1, 0.1), Color(0.1, 0.7, 0.1), Color(0.1, 0.1, 0.7), Color(0.7, 0.7, 0.1)
]

var _view = with(SubViewport.new(), {size = Vector2i(SIDE, SIDE)})
var _camera = with(Camera3D.new(), {projection = Camera3D.PROJECTION_ORTHOGONAL, size = 100.0})


func _ready():
	RenderingServer.render_loop_enabled = false
	add(_view, {render_target_update_mode = SubViewport.UPDATE_ALWAYS}).add_child(_camera)
	_camera.add_to_group("karst_viewers")
	_camera.look_at_from_position(Vector3(0, 60, 0), Vector3.ZERO, Vector3.FORWARD)
	var light = {ambient_light_source = Environment.AMBIENT_SOURCE_COLOR}
	_camera.environment = with(Environment.new(), light.merged({ambient_light_color = Color.WHITE}))


func picture():
	await frames(1)
	return Pictures.take(_view)


func plain(color, side = 8):
	var image = Image.create(side, side, false, Image.FORMAT_RGB8)
	image.fill(color)
	return ImageTexture.create_from_image(image)


## Sixteen surfaces that take the four colours in turn. Two have rules.
func colored_surfaces():
	var make = func(index): return surface({albedo_texture = plain(COLORS[index % 4], 4 + 9 * index)})
	var all = range(16).map(make)
	all[5].masks = [above(2.0)]
	all[14].masks = [mask(KarstMask.KIND_NOISE, {noise_frequency = 0.03, noise_coverage = 0.3})]
	return all


func color_index(pixel):
	var gap = func(it): return Vector3(it.r, it.g, it.b).angle_to(Vector3(pixel.r, pixel.g, pixel.b))
	var gaps = COLORS.map(gap)
	return gaps.find(gaps.min())


func check_agreement(terrain, image):
	var wrong = 0
	var seen = {}
	for index in 1600:
		var pixel = Vector2i(index % 40, index / 40) * (SIDE / 40)
		var told = terrain.get_surface_at(_camera.project_ray_origin(Vector2(pixel) + Vector2(0.5, 0.5)))
		wrong += int(told % 4 != color_index(image.get_pixelv(pixel)))
		seen[told] = true
	check(wrong < 48 and seen.size() >= 3, "%d wrong among %s %s" % [wrong, seen.keys(), case_name])


func difference(one, other):
	return one.compute_image_metrics(other, false).mean


func test_what_is_drawn_is_what_scripts_are_told():
	var work = func(terrain):
		terrain.paint(Vector3(20, 0, -15), 14.0, 15)
		terrain.finish_streaming()
		check_agreement(terrain, await picture())
	await on_each_land({surfaces = colored_surfaces()}, work)


func test_paint_and_new_textures_arrive_by_themselves():
	var work = func(terrain):
		terrain.paint(Vector3.ZERO, 30.0, 3)
		terrain.surfaces[3].albedo_texture = plain(COLORS[2])
		while color_index((await picture()).get_pixel(SIDE / 2, SIDE / 2)) != 2:
			OS.delay_msec(5)
		check_equal(terrain.get_surface_at(Vector3.ZERO), 3)
	for kind in KINDS_OF_LAND:
		var terrain = land(kind.merged({surfaces = colored_surfaces()}))
		await work.call(terrain)
		terrain.free()


func test_pages_follow_a_long_trip_and_origin_shifts_move_no_texture():
	var terrain = land({endless = true, view_distance = 400.0, surfaces = colored_surfaces()})
	var counts = []
	for leg in 12:
		_camera.position += Vector3(341, 0, -530)
		terrain.finish_streaming()
		counts.append(terrain.get_streaming_stats().pages)
	check_agreement(terrain, await picture())
	check_equal(counts[-1], counts[-5], "the pages have a limit")
	terrain.surfaces = []
	_camera.size = 6.0
	terrain.finish_streaming()
	var before = await picture()
	terrain.shift_origin(_camera.position)
	terrain.finish_streaming()
	check(difference(before, await picture()) < 0.3)


func test_the_ground_does_not_repeat_unless_it_is_told_to():
	var terrain = land({amplitude = 0.0, surfaces = [surface({tile_size = 2.0})]})
	_camera.size = 4.0
	var gaps = []
	for detiling in [KarstSurface.DETILING_NONE, KarstSurface.DETILING_SHIFT_AND_TURN]:
		terrain.surfaces[0].detiling = detiling
		var here = await picture()
		_camera.position.x += 2.0
		gaps.append(difference(here, await picture()))
	check(gaps[0] < 0.2 and gaps[1] > 1.5, gaps)


func test_a_copy_of_the_shader_and_a_baked_scene_look_like_the_terrain():
	var terrain = land({amplitude = 45.0, layers = [KarstErosionLayer.new()]})
	terrain.paint(Vector3.ZERO, 15.0, ProceduralTerrain.SURFACE_SAND)
	terrain.finish_streaming()
	var ours = await picture()
	check_equal(terrain.bake_scene("user://drawn.tscn"), OK)
	terrain.material = copy_of_our_material()
	terrain.finish_streaming()
	check(difference(ours, await picture()) < 0.1)
	terrain.free()
	check(difference(ours, await picture()) > 10.0)
	var saved = ResourceLoader.load("user://drawn.tscn", "", ResourceLoader.CACHE_MODE_IGNORE_DEEP)
	add(saved.instantiate())
	# The engine makes the mipmaps of a baked scene, and not in linear light, so those are darker.
	check(difference(ours, await picture()) < 2.5)


func test_a_colour_works_as_a_property_and_as_a_uniform():
	var terrain = land({amplitude = 0.0, lush_color = COLORS[0], dry_color = COLORS[0]})
	check_equal(color_index((await picture()).get_pixel(30, 30)), 0)
	for key in ["lush_color", "dry_color"]:
		terrain.get_mesh().surface_get_material(0).set_shader_parameter(key, COLORS[2])
	check_equal(color_index((await picture()).get_pixel(30, 30)), 2)
