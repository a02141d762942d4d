extends "res://suite.gd"

const SMALL := {resolution = Vector2i(33, 21), cell_size = 1.5, frequency = 0.04, amplitude = 8.0}


func small(properties = {}):
	return add(ProceduralTerrain.new(), SMALL.merged(properties, true))


func ray_down(x, z):
	var ray = PhysicsRayQueryParameters3D.create(Vector3(x, 50, z), Vector3(x, -15, z))
	return get_world_3d().direct_space_state.intersect_ray(ray)


func test_with_nothing_set_it_is_there_before_the_first_frame():
	var terrain = add(ProceduralTerrain.new())
	check_equal(terrain.get_heightmap().get_size(), Vector2i(257, 257))
	check_equal(terrain.get_heightmap().get_format(), Image.FORMAT_RF)
	check(terrain.get_mesh().surface_get_material(0) is ShaderMaterial)
	check_equal(terrain.get_child_count(), 0)


func test_mesh_heightmap_and_queries_agree():
	for resolution in [Vector2i(33, 21), Vector2i(256, 256), Vector2i(257, 256), Vector2i(2, 2)]:
		var terrain = small({resolution = resolution})
		var arrays = terrain.get_mesh().surface_get_arrays(0)
		var vertices = arrays[Mesh.ARRAY_VERTEX]
		check_equal(vertices.size(), resolution.x * resolution.y)
		check_equal(terrain.get_heightmap().get_data(), terrain.generate_heightmap().get_data())
		for index in range(0, vertices.size(), 1 + vertices.size() / 300):
			var cell = Vector2i(index % resolution.x, index / resolution.x)
			var place = (Vector2(cell) - Vector2(resolution - Vector2i.ONE) / 2) * 1.5
			var height = terrain.get_heightmap().get_pixelv(cell).r
			check_near(vertices[index], Vector3(place.x, height, place.y), 1e-4)
			check_near(terrain.get_height_at(vertices[index]), height, 1e-4)
			check(terrain.get_mesh().get_aabb().grow(1e-4).has_point(vertices[index]))
		var last = Array(arrays[Mesh.ARRAY_INDEX].slice(-3)).map(func(at): return vertices[at])
		var middle = (last[0] + last[1] + last[2]) / 3
		check_near(terrain.get_normal_at(middle), Plane(last[0], last[1], last[2]).normal, 1e-3)
		check_equal(arrays[Mesh.ARRAY_TEX_UV][-1], Vector2.ONE)


func test_normals_and_tangents_are_those_that_godot_would_derive():
	var mesh = small({octaves = 1, frequency = 0.02}).get_mesh()
	var ours = mesh.surface_get_arrays(0)
	var tool = SurfaceTool.new()
	tool.create_from(mesh, 0)
	tool.generate_normals()
	tool.generate_tangents()
	var derived = tool.commit_to_arrays()
	for index in range(100, 130, 3):
		var twin = derived[Mesh.ARRAY_VERTEX].find(ours[Mesh.ARRAY_VERTEX][index])
		check_near(ours[Mesh.ARRAY_NORMAL][index], derived[Mesh.ARRAY_NORMAL][twin], 0.05)
		for part in 4:
			var tangent = derived[Mesh.ARRAY_TANGENT][twin * 4 + part]
			check_near(ours[Mesh.ARRAY_TANGENT][index * 4 + part], tangent, 0.05)


func test_rays_hit_where_it_is_drawn_under_any_transform():
	for placing in [
		{},
		{resolution = Vector2i(40, 40), cell_size = 0.7},
		{position = Vector3(2, 30, -1), rotation = Vector3(0, 0.7, 0), scale = Vector3.ONE * 2},
		{rotation = Vector3(0.2, 0.1, -0.1)},
		{scale = Vector3(1, 2, 1)},
	]:
		var terrain = small(placing)
		await frames(2)
		for step in 60:
			var place = Vector3(sin(step * 1.7 + 0.3) * 11, 0, cos(step * 2.3) * 11)
			var hit = ray_down(place.x, place.z)
			check_near(hit.position.y, terrain.get_height_at(place), 0.02, placing)
			check_near(hit.normal, terrain.get_normal_at(place), 0.03, placing)
		terrain.free()


func test_a_body_spawned_on_frame_zero_does_not_fall_through():
	var height = with(ProceduralTerrain.new(), SMALL)
	height.generate()
	var start = Vector3(0, height.get_height_at(Vector3.ZERO) + 0.6, 0)
	height.free()
	var body = add_body(BoxShape3D.new(), start, RigidBody3D.new())
	body.linear_velocity = Vector3.DOWN * 10
	var terrain = small()
	await seconds(2)
	check(body.position.y > terrain.get_height_at(body.position))


func test_a_sibling_that_is_ready_first_gets_an_answer():
	var scene = Node3D.new()
	var terrain = with(ProceduralTerrain.new(), SMALL)
	var heard = record(terrain, ["generated"])
	scene.add_child(Node.new())
	scene.add_child(terrain)
	scene.get_child(0).ready.connect(func(): check(is_finite(terrain.get_height_at(Vector3.ZERO))))
	add(scene)
	check_equal(heard, ["generated"])


func test_off_the_terrain_the_height_is_nan():
	var terrain = small()
	for x in [24.1, NAN, INF, -1e30]:
		check(is_nan(terrain.get_height_at(Vector3(x, 0, 0))))
		check_equal(terrain.get_normal_at(Vector3(x, 0, 0)), Vector3.UP)


func test_neighbouring_offsets_share_an_edge_a_billion_cells_away():
	var west = small({offset = Vector2i(1_000_000_000, -7), seed = -9223372036854775807})
	var east = small({offset = west.offset + Vector2i(32, 0), seed = west.seed})
	var edge = west.get_heightmap().get_region(Rect2i(32, 0, 1, 21))
	check_equal(edge.get_data(), east.get_heightmap().get_region(Rect2i(0, 0, 1, 21)).get_data())
	check(edge.get_pixel(0, 0) != edge.get_pixel(0, 1))


func test_each_kind_of_noise_gives_its_own_land():
	var lands = {}
	for kind in 5:
		for fractal in 3:
			lands[small({noise_type = kind, fractal_type = fractal}).get_heightmap().get_data()] = 1
	check_equal(lands.size(), 15)


func test_bad_settings_are_named_and_the_last_land_stays():
	var terrain = small()
	var mesh = terrain.get_mesh()
	var heard = record(terrain, ["generated", "generation_failed"])
	var bad = {
		resolution = [Vector2i.ZERO, Vector2i(-5, 9), Vector2i.MAX, Vector2i(9000, 9000)],
		cell_size = [0.0, -1.0, NAN, 1e300],
		amplitude = [NAN, INF],
		frequency = [0.0, NAN],
		octaves = [0, 100, 1 << 40],
		noise_type = [-1, 99],
	}
	for key in bad:
		var good = terrain.get(key)
		for value in bad[key]:
			terrain.set(key, value)
			check_equal(terrain.generate(), ERR_INVALID_PARAMETER)
			check_equal(terrain.generate_heightmap(), null)
			check_contains(terrain.get_last_error(), key)
			check_equal([terrain.get_mesh(), heard.pop_back()], [mesh, "generation_failed"])
		terrain.set(key, good)
	check_equal([terrain.generate(), terrain.get_last_error()], [OK, ""])


func test_collision_can_be_turned_off_and_on():
	var terrain = small({collision_enabled = false})
	await frames(2)
	check(ray_down(0, 0).is_empty())
	with(terrain, {collision_enabled = true, collision_layer = 4})
	await frames(2)
	check_equal(ray_down(0, 0).collider.collision_layer, 4)


func test_async_gives_way_to_a_newer_request_and_equals_blocking():
	var terrain = small({resolution = Vector2i(900, 900), generate_on_ready = false})
	var heard = record(terrain, ["generated"])
	var ratios = []
	terrain.generation_progressed.connect(ratios.append)
	terrain.generate_async()
	terrain.resolution = Vector2i(64, 64)
	terrain.generate_async()
	await worker_done(func(): return not terrain.is_generating())
	check_equal([heard, ratios[-1]], [["generated"], 1.0])
	check_equal(terrain.get_heightmap().get_data(), terrain.generate_heightmap().get_data())


func test_async_can_be_cancelled_or_have_its_node_freed():
	var cancelled = small({generate_on_ready = false})
	var freed = small({resolution = Vector2i(900, 900), generate_on_ready = false})
	cancelled.generate_async()
	freed.generate_async()
	cancelled.cancel_generation()
	freed.free()
	await frames(20)
	check_equal(cancelled.get_mesh(), null)


func test_a_handler_may_call_back():
	var terrain = with(ProceduralTerrain.new(), SMALL)
	var again = func(_mesh, _heightmap):
		terrain.seed = 5
		check_equal(terrain.generate(), OK)
	terrain.generated.connect(again, CONNECT_ONE_SHOT)
	add(terrain)
	check_equal(terrain.get_heightmap().get_data(), small({seed = 5}).get_heightmap().get_data())


func test_saving_and_duplicating_carry_only_the_settings():
	var terrain = small({seed = 3})
	var packed = PackedScene.new()
	packed.pack(terrain)
	check_equal(packed.get_state().get_node_count(), 1)
	for copy in [add(terrain.duplicate()), add(packed.instantiate())]:
		check_equal(copy.get_child_count(true), terrain.get_child_count(true))
		check_equal(copy.get_heightmap().get_data(), terrain.get_heightmap().get_data())


func test_its_mesh_can_be_saved_and_loaded():
	var mesh = small().get_mesh()
	check_equal(ResourceSaver.save(mesh, "user://land.res"), OK)
	check_equal(load("user://land.res").get_faces(), mesh.get_faces())


func test_a_child_may_ask_it_and_generate_again_while_getting_ready():
	var terrain = with(ProceduralTerrain.new(), {resolution = Vector2i(33, 33)})
	var child = Node3D.new()
	terrain.add_child(child)
	child.ready.connect(func(): child.position.y = terrain.get_height_at(Vector3.ZERO))
	child.ready.connect(terrain.generate)
	add(terrain)
	await frames(3)
	var ray = PhysicsRayQueryParameters3D.create(Vector3(0.01, 99, 0.02), Vector3(0.01, -99, 0.02))
	var hit = get_world_3d().direct_space_state.intersect_ray(ray)
	check_near(hit.get("position", Vector3.INF), child.position, 0.1)
	check_equal(terrain.find_children("*", "MeshInstance3D", false, false).size(), 1)
