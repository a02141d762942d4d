extends "res://edits_suite.gd"

const NEAR = {view_distance = 25.0, density = 4.0, needs_grassy_surface = false}


func grow(terrain, properties = {}):
	var grass = with(KarstGrass.new(), NEAR.merged(properties, true))
	terrain.add_child(grass)
	grass.finish_streaming()
	return grass


func tiles_of(grass):
	var all = grass.find_children("*", "MultiMeshInstance3D", true, false)
	return all.filter(func(tile): return tile.visible and tile.multimesh != null)


## The global places of the tufts that the engine has been given.
func feet_of(grass):
	var feet = []
	for tile in tiles_of(grass):
		var buffer = tile.multimesh.buffer
		for at in range(0, buffer.size(), 16):
			feet.append(tile.to_global(Vector3(buffer[at + 3], buffer[at + 7], buffer[at + 11])))
	return feet


func count_near(grass, place, radius):
	var is_near = func(foot): return Vector2(foot.x - place.x, foot.z - place.z).length() < radius
	return feet_of(grass).filter(is_near).size()


func check_grounded(grass, terrain):
	var feet = feet_of(grass)
	var worst = 0.0
	for foot in feet:
		worst = maxf(worst, absf(foot.y - terrain.get_height_at(foot)))
	check(feet.size() > 500, "only %s tufts on %s" % [feet.size(), case_name])
	check(worst < 0.01, "a tuft is %s m off on %s" % [worst, case_name])
	check_equal(feet.size(), grass.get_instance_count())


func test_with_nothing_set_it_grows_on_the_grass_surface_only():
	var terrain = add(ProceduralTerrain.new())
	var grass = KarstGrass.new()
	terrain.add_child(grass)
	check_equal(grass.generate(), OK)
	check_grounded(grass, terrain)
	var densities = {}
	for index in 900:
		var place = Vector3(index % 30 - 15, 0, index / 30 - 15) * 4
		var surface = terrain.get_surface_at(on_ground(terrain, place))
		densities.get_or_add(surface, []).append(grass.get_density_at(place))
	var means = densities.values().map(
		func(all): return all.reduce(func(a, b): return a + b) / all.size()
	)
	means.sort()
	check(means[-1] > 11.0 and means[-2] < 4.0, str(means))


func test_without_a_display_it_builds_only_when_asked():
	var terrain = endless()
	var grass = with(KarstGrass.new(), NEAR)
	terrain.add_child(grass)
	await frames(3)
	check_equal(grass.get_density_at(Vector3(900, 0, 0)), 4.0)
	check_equal(grass.get_child_count(true), 0)
	var is_own = func(link): return link.callable.get_object_id() == grass.get_instance_id()
	check(not get_tree().process_frame.get_connections().any(is_own))
	grass.finish_streaming()
	var camera = add_camera(Vector3(300, 0, 0))
	await streamed(grass)
	check(count_near(grass, camera.position, 5) > 280 and count_near(grass, Vector3.ZERO, 50) == 0)


func test_it_follows_edits_holes_and_stamps():
	await on_each_kind(
		func(terrain):
			var grass = grow(terrain)
			var far = tiles_of(grass).map(func(tile): return tile.multimesh)
			terrain.raise(Vector3(3, 0, 3), 4, 1)
			await streamed(grass)
			check_grounded(grass, terrain)
			check(
				tiles_of(grass).any(func(tile): return tile.multimesh in far), "all was built again"
			)
			terrain.add_child(with(KarstStamp.new(), {position = Vector3(-9, 0, 0)}))
			await frames(2)
			await streamed(grass)
			check_grounded(grass, terrain)
			check(count_near(grass, Vector3(0, 0, 4), 2) > 30)
			terrain.cut_hole(Vector3(0, 0, 4), 3)
			grass.finish_streaming()
			check_equal(count_near(grass, Vector3(0, 0, 4), 2), 0)
			check_equal(grass.get_density_at(Vector3(0, 0, 4)), 0.0)
	)


func test_it_follows_paint():
	var surfaces = [1.0, 0.0].map(func(it): return with(KarstSurface.new(), {grass_density = it}))
	await on_each_kind(
		func(terrain):
			var grass = grow(terrain, {needs_grassy_surface = true})
			for surface in [0, 1, 0]:
				check_equal(terrain.paint(Vector3.ZERO, 12, surface), OK)
				await streamed(grass)
				check_near(
					count_near(grass, Vector3.ZERO, 2), 50 * (1 - surface), 9 * (1 - surface)
				)
				check_near(grass.get_density_at(Vector3.ZERO), 4 * (1 - surface), 0.05),
		{surfaces = Array(surfaces, TYPE_OBJECT, "KarstSurface", null)}
	)


func test_it_keeps_out_of_cave_mouths():
	var terrain = endless({cave_enabled = true, cave_mouth_share = 1.0})
	var mouth = terrain.find_cave_mouths(Vector3.ZERO, 300)[0]
	add_camera(mouth)
	var grass = grow(terrain)
	check(count_near(grass, mouth, 0.8) == 0 and count_near(grass, mouth, 25) > 500)
	check_equal(grass.get_density_at(mouth), 0.0)


func test_it_stands_on_a_terrain_that_is_moved_turned_and_scaled_at_any_cell_size():
	for cell_size in [0.5, 30.0]:
		await on_each_kind(
			func(terrain):
				var grass = grow(terrain, {position = Vector3(4, 5, 6)})
				terrain.transform = Transform3D(
					Basis(Vector3.UP, 1).scaled(Vector3.ONE * 2), Vector3(70, 9, 0)
				)
				await streamed(grass)
				check_grounded(grass, terrain)
				check_near(count_near(grass, terrain.position, 10), 314, 20),
			{cell_size = cell_size}
		)


func test_an_origin_shift_keeps_each_tuft_on_its_spot():
	var terrain = endless({origin_shift_distance = 500.0})
	var camera = add_camera(Vector3(495, 0, 0))
	var grass = grow(terrain)
	var spot = (
		feet_of(grass).filter(func(foot): return absf(foot.x - 505) < 3)[0] - Vector3(505, 0, 0)
	)
	camera.position.x = 505
	await streamed(grass)
	check(camera.position.x < 100, "the origin has not shifted")
	check_equal(count_near(grass, camera.position + spot, 0.002), 1)
	check_grounded(grass, terrain)


func test_a_long_trip_keeps_few_tiles():
	var camera = add_camera()
	var grass = grow(endless(), {view_distance = 80.0, density = 10.0})
	for leg in 20:
		camera.position += Vector3(37, 0, 23)
		grass.finish_streaming()
		check(tiles_of(grass).size() < 100, str(tiles_of(grass).size()))
		check(grass.get_child(0, true).get_child_count() < 200)


func test_tiles_draw_each_tuft_that_is_in_reach_and_none_for_a_viewer_high_above():
	var terrain = endless()
	var camera = add_camera(on_ground(terrain, Vector3.ZERO, 1.7))
	var grass = grow(terrain, {view_distance = 48.0})
	var skipped_count = 0
	for tile in tiles_of(grass):
		var buffer = tile.multimesh.buffer
		var drawn = tile.multimesh.visible_instance_count
		for at in range(16 * drawn if drawn >= 0 else buffer.size(), buffer.size(), 16):
			var foot = tile.to_global(Vector3(buffer[at + 3], buffer[at + 7], buffer[at + 11]))
			var detail = int(buffer[at + 13])
			var end = (12 << (detail & 7)) * lerpf(0.55, 1.0, (detail >> 3 & 31) / 31.0)
			check(foot.distance_to(camera.position) > end - 0.01)
			skipped_count += 1
	check(skipped_count > grass.get_instance_count() / 4)
	camera.position.y += 100
	await frames(1)
	check(tiles_of(grass).all(func(tile): return tile.multimesh.visible_instance_count == 0))


func test_masks_thin_it_out():
	var terrain = endless()
	var yard = add(Node3D.new(), {position = Vector3(6, 0, 0)})
	var shape = {kind = KarstMask.KIND_SHAPE, shape_size = Vector2(6, 6), shape_falloff = 0.5}
	var mask = with(KarstMask.new(), shape.merged({node = yard.get_path(), invert = true}))
	var grass = grow(terrain, {masks = [mask]})
	check(count_near(grass, yard.position, 2) == 0 and count_near(grass, -yard.position, 2) > 40)
	yard.position.x = -6
	grass.generate()
	check(count_near(grass, yard.position, 2) == 0 and count_near(grass, -yard.position, 2) > 40)
	check_equal(grass.get_density_at(yard.position), 0.0)


func test_a_property_shows_by_itself_and_a_bad_one_leaves_the_grass_from_before():
	var grass = grow(endless())
	grass.density = 8.0
	await streamed(grass)
	check_near(count_near(grass, Vector3.ZERO, 4), 402, 20)
	var count = grass.get_instance_count()
	for case in [
		["density", NAN, "density"],
		["height", -1.0, "height"],
		["view_distance", INF, "view_distance"],
		["tint", Color(NAN, 0, 0), "tint"],
		["sway", -1.0, "sway"],
		["mesh", PlaneMesh.new(), "the height of mesh"],
	]:
		var before = grass.get(case[0])
		grass.set(case[0], case[1])
		check_equal(grass.generate(), ERR_INVALID_PARAMETER, case[0])
		check_contains(grass.get_last_error(), case[2])
		check_equal(grass.get_instance_count(), count)
		grass.set(case[0], before)
	check(with(grass, {density = 900.0, detail_distance = 50.0}).generate() != OK)
	check_contains(grass.get_last_error(), "lower density")
	check_equal(with(grass, {density = 1.0}).generate(), OK)
	check_equal(grass.get_last_error(), "")


func test_a_mesh_is_scaled_to_the_height_and_keeps_its_material():
	var picture = GradientTexture2D.new()
	var material = with(
		StandardMaterial3D.new(), {albedo_texture = picture, albedo_color = Color.RED}
	)
	var mesh = with(PrismMesh.new(), {size = Vector3(4, 20, 4), material = material})
	var grass = grow(endless(), {mesh = mesh, height = 2.0})
	var multimesh = tiles_of(grass)[0].multimesh
	var drawn = multimesh.mesh.surface_get_material(0)
	check_near(multimesh.buffer[5] * 10, 2.0, 1.3)
	check_equal(drawn.get_shader_parameter("albedo_texture"), picture)
	check_equal(drawn.get_shader_parameter("albedo_color"), Color.RED)
	check_equal(mesh.material, material)
	mesh.material = ShaderMaterial.new()
	grass.generate()
	check_equal(tiles_of(grass)[0].multimesh.mesh.surface_get_material(0), mesh.material)


func test_a_saved_scene_holds_none_of_it():
	var terrain = endless()
	grow(terrain).owner = terrain
	var scene = PackedScene.new()
	scene.pack(terrain)
	check_equal(scene.get_state().get_node_count(), 2)
	check_equal(scene.get_state().get_node_property_count(1), NEAR.size())


func test_it_says_when_it_has_no_terrain_and_goes_with_that():
	var grass = add(KarstGrass.new(), NEAR)
	check_equal(grass.generate(), ERR_UNCONFIGURED)
	check_contains(grass.get_last_error(), "ProceduralTerrain")
	var terrain = endless()
	await streamed(grass)
	check(grass.get_instance_count() > 0 and grass.get_last_error() == "")
	terrain.free()
	await frames(2)
	check_equal(grass.get_instance_count(), 0)
