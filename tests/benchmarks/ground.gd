extends SceneTree
## Draws the same land with several materials, and prints each one's frame time. It needs a display.

const Pictures = preload("res://pictures.gd")
const ROUNDS := 7
## Each view is a position, a height above the ground there, and a rotation.
const VIEWS := {
	"meadow": [Vector3(0, 0, 0), 1.7, Vector3(-14, 30, 0)],
	"slopes": [Vector3(60, 0, 60), 1.7, Vector3(-5, 200, 0)],
	"from above": [Vector3(70, 0, 90), 70.0, Vector3(-45, 40, 0)],
}


func _initialize():
	RenderingServer.render_loop_enabled = false
	DisplayServer.window_set_vsync_mode(DisplayServer.VSYNC_DISABLED)
	await process_frame
	var camera = Camera3D.new()
	var sun = DirectionalLight3D.new()
	sun.rotation_degrees = Vector3(-40, 50, 0)
	[camera, sun].map(root.add_child)
	var terrains = [_terrain(0), _terrain(8), _terrain(16)]
	terrains[0].material = _triplanar()
	var names = [RenderingServer.get_current_rendering_method(), root.size]
	print("\nThe ground in %s at %s, on %s" % (names + [RenderingServer.get_video_adapter_name()]))
	var titles = ["", "triplanar", "8 surfaces", "16", "8 / triplanar", "16 / 8"]
	print("%-12s %10s %10s %10s %14s %8s" % titles)
	for view in VIEWS:
		camera.position = VIEWS[view][0]
		camera.position.y = terrains[0].get_height_at(camera.position) + VIEWS[view][1]
		camera.rotation_degrees = VIEWS[view][2]
		var times = await _median_times(terrains)
		var figures = [view] + times + [times[1] / times[0], times[2] / times[1]]
		print("%-12s %7.1f ms %7.1f ms %7.1f ms %14.2f %8.2f" % figures)
	quit()


## The terrains take turns, so that a busy spell of the machine hits them alike.
func _median_times(terrains):
	var times = terrains.map(func(_each): return [])
	for turn in ROUNDS + 1:
		for index in terrains.size():
			for terrain in terrains:
				terrain.visible = terrain == terrains[index]
			await process_frame
			var start = Time.get_ticks_usec()
			Pictures.take(root)
			times[index].append((Time.get_ticks_usec() - start) / 1000.0)
	for own in times:
		# The first frame compiles the shader.
		own.pop_front()
		own.sort()
	return times.map(func(own): return own[own.size() / 2])


## Beyond the six built-in surfaces, each has textures of its own. Together those cover about a
## quarter of the land in patches, however many they are.
func _terrain(count):
	var terrain = ProceduralTerrain.new()
	terrain.amplitude = 40.0
	terrain.resolution = Vector2i(129, 129)
	terrain.cell_size = 2.0
	root.add_child(terrain)
	var surfaces = terrain.make_built_in_surfaces()
	for index in range(surfaces.size(), count):
		var patches = KarstMask.new()
		patches.kind = KarstMask.KIND_NOISE
		patches.noise_frequency = 0.03
		patches.noise_coverage = 0.25 / (count - 6)
		patches.noise_seed = index
		var surface = KarstSurface.new()
		surface.albedo_texture = _map("dirt_albedo")
		surface.normal_texture = _map("dirt_normal")
		surface.roughness_texture = _map("dirt_roughness")
		surface.height_texture = _map("dirt_height")
		surface.masks = [patches]
		surfaces.append(surface)
	terrain.surfaces = surfaces
	terrain.finish_streaming()
	return terrain


## It has the size and the filter that the surfaces have.
func _triplanar():
	var material = StandardMaterial3D.new()
	material.albedo_texture = _map("rock_albedo")
	material.normal_enabled = true
	material.normal_texture = _map("rock_normal")
	material.roughness_texture = _map("rock_roughness")
	material.uv1_triplanar = true
	material.uv1_scale = Vector3.ONE / 2.0
	material.texture_filter = BaseMaterial3D.TEXTURE_FILTER_LINEAR_WITH_MIPMAPS_ANISOTROPIC
	return material


func _map(title):
	var image = Image.new()
	var path = "res://addons/karst/textures/%s.jpg" % title
	image.load_jpg_from_buffer(FileAccess.get_file_as_bytes(path))
	image.generate_mipmaps()
	return ImageTexture.create_from_image(image)
