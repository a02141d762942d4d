extends Node3D
## The only scene of an export of chosen scenes. It names no file of Karst's.


func _ready():
	var terrain = $ProceduralTerrain
	var is_eroded = terrain.load_preset("alpine") == OK and terrain.layers[-1] is KarstLayer
	terrain.layers += [KarstFlattenLayer.new()]
	terrain.resolution = Vector2i(65, 65)
	var has_land = terrain.generate() == OK and terrain.get_flow_map() != null
	add_child(KarstPlayer.new())
	var has_tree = load("res://addons/karst/trees/debt_collector.ron") is KarstBehaviorTree
	var has_stray_autoload = ProjectSettings.has_setting("autoload/_karst_export_0")
	var is_textured = await _draws_textures()
	if is_eroded and has_land and has_tree and is_textured and not has_stray_autoload:
		print("smoke test passed: an export of chosen scenes has Karst")
	get_tree().quit()


## The left half has built-in rock, and the right half an imported texture of a blue floor.
func _draws_textures():
	var land = ProceduralTerrain.new()
	land.amplitude = 0.0
	land.position.y = 1000
	land.resolution = Vector2i(33, 33)
	land.surfaces = [KarstSurface.new(), KarstSurface.new()]
	land.surfaces[0].built_in = KarstSurface.BUILT_IN_ROCK
	land.surfaces[1].albedo_texture = get_meta("floor")
	var camera = Camera3D.new()
	land.add_child(camera)
	add_child(land)
	land.paint(Vector3(8, 1000, 0), 9.0, 1)
	camera.look_at_from_position(Vector3(0, 1004, 0), land.position, Vector3.FORWARD)
	camera.make_current()
	land.finish_streaming()
	await RenderingServer.frame_post_draw
	await RenderingServer.frame_post_draw
	var image = get_viewport().get_texture().get_image()
	var middle = image.get_size() / 2
	var rock = range(200).map(func(x): return image.get_pixel(x, middle.y).get_luminance())
	var painted = image.get_pixel(middle.x * 2 - 20, middle.y)
	return rock.max() > 1.3 * rock.min() and painted.b > 2 * painted.r
