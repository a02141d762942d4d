extends "res://geography_suite.gd"
## Looks at a lake on red ground.

const Pictures = preload("res://pictures.gd")

var _view = with(SubViewport.new(), {size = Vector2i(96, 96), own_world_3d = true})
var _camera = Camera3D.new()


func blueness(from, toward):
	_camera.look_at_from_position(from, toward, Vector3(0.01, 1, 0.3))
	await frames(3)
	var color = Pictures.take(_view).get_pixel(48, 48)
	return color.b - color.r


func test_it_gets_its_colour_with_depth_and_fogs_the_view_from_under_it():
	RenderingServer.render_loop_enabled = false
	add(_view, {render_target_update_mode = SubViewport.UPDATE_ALWAYS}).add_child(_camera)
	var light = {ambient_light_source = Environment.AMBIENT_SOURCE_COLOR}
	_camera.environment = with(Environment.new(), light.merged({ambient_light_color = Color.WHITE}))
	var red = with(StandardMaterial3D.new(), {albedo_color = Color(0.7, 0.1, 0.1)})
	var terrain = with(ProceduralTerrain.new(), PLAIN.merged({material = red}))
	_view.add_child(with(terrain, {resolution = Vector2i(129, 129)}))
	var water = add_lake(terrain)
	water.foam = 0.0
	var shallow = places(50, 1).filter(func(it): return absf(water.get_depth_at(it) - 0.4) < 0.1)[0]
	var seen = []
	for place in [Vector3(58, 0, 58), shallow, Vector3.ZERO]:
		seen.append(await blueness(place + Vector3.UP * 10, place))
	check(seen[0] < -0.4 and seen[1] > seen[0] + 0.05 and seen[2] > seen[1] + 0.15, str(seen))
	var bed = on_ground(terrain, Vector3.ZERO)
	var fogged = await blueness(bed + Vector3.UP, bed + Vector3.RIGHT * 15)
	water.shows_underwater = false
	var clear = await blueness(bed + Vector3.UP, bed + Vector3.RIGHT * 15)
	check(fogged > clear + 0.3, str([fogged, clear]))
