extends "res://suite.gd"


func test_a_baked_scene_is_the_same_ground_without_karst():
	var terrain = with(ProceduralTerrain.new(), {resolution = Vector2i(65, 33), cell_size = 2.0})
	check_equal(terrain.bake_scene("user://early.tscn"), ERR_UNCONFIGURED)
	add(terrain, {layers = [KarstErosionLayer.new()], collision_enabled = false})
	check(terrain.bake_scene("user://no/such.tscn") != OK)
	check_equal(terrain.bake_scene("user://land.tscn"), OK, terrain.get_last_error())
	var text = FileAccess.get_file_as_string("user://land.tscn")
	check(text.length() < 2000 and not text.contains("addons") and text.contains("land_mesh.res"))
	var baked = add(
		(
			ResourceLoader
			. load("user://land.tscn", "", ResourceLoader.CACHE_MODE_IGNORE_DEEP)
			. instantiate()
		)
	)
	check_equal(baked.get_node("Mesh").mesh.get_faces(), terrain.get_mesh().get_faces())
	await frames(2)
	for place in [Vector3(-50.3, 0, 20.1), Vector3(41.7, 0, -9.2)]:
		var ray = PhysicsRayQueryParameters3D.create(
			place + Vector3.UP * 99, place + Vector3.DOWN * 99
		)
		var hit = get_world_3d().direct_space_state.intersect_ray(ray)
		check_near(hit.position.y, terrain.get_height_at(place), 0.05)


func test_a_region_anywhere_in_the_scene_gets_the_land_and_follows_it():
	var region = add(NavigationRegion3D.new(), {position = Vector3(5, 1, 0)})
	var heard = record(region, ["bake_finished"])
	var properties = {resolution = Vector2i(33, 33), amplitude = 6.0, position = Vector3(20, 8, 0)}
	var terrain = add(with(ProceduralTerrain.new(), properties), {navigation_region = region})
	for lift in [0.0, 10.0]:
		await worker_done(func(): return heard.size() > int(lift > 0))
		var points = Array(region.global_transform * region.navigation_mesh.get_vertices())
		check(points.size() > 3)
		for point in points:
			check_near(point.y, terrain.get_height_at(point), 1.0)
		terrain.layers = [with(KarstNoiseLayer.new(), {amplitude = 0.0, bias = 10.0})]
		if lift == 0.0:
			terrain.generate()


func test_a_terrain_outlives_its_region():
	var region = add(NavigationRegion3D.new())
	var terrain = add(ProceduralTerrain.new(), {navigation_region = region})
	region.free()
	await frames(2)
	check_equal([terrain.generate(), terrain.navigation_region], [OK, null])
