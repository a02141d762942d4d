extends "res://endless_suite.gd"

const CAVES := {seed = 3, amplitude = 40.0, cave_enabled = true, cave_mouth_share = 0.6}
const FINITE := {endless = false, resolution = Vector2i(193, 193)}
const CHUNKED := {endless = false, resolution = Vector2i(193, 193), lod_mode = 1, cell_size = 3.0}


func each_kind():
	return [CAVES, CAVES.merged(FINITE), CAVES.merged(CHUNKED)]


## The triangles that are drawn at full detail, as one mesh for rays.
func drawn(terrain):
	var faces = PackedVector3Array()
	for chunk in terrain.get_chunks():
		if chunk.y == 0 and terrain.get_chunk_transform(chunk).origin.length() < 150:
			faces += terrain.get_chunk_transform(chunk) * exact_faces(terrain.get_chunk_mesh(chunk))
	var triangles = TriangleMesh.new()
	triangles.create_from_faces(faces if faces else exact_faces(terrain.get_mesh()))
	return triangles


func exact_faces(mesh):
	var faces = PackedVector3Array()
	for surface in mesh.get_surface_count():
		var arrays = mesh.surface_get_arrays(surface)
		var vertices = arrays[Mesh.ARRAY_VERTEX]
		for index in arrays[Mesh.ARRAY_INDEX]:
			faces.append(vertices[index])
	return faces


## A path from a mouth to a floor with at least 8 m of rock over it.
func way_in(terrain, grid):
	for mouth in terrain.find_cave_mouths(Vector3.ZERO, 50.0):
		for turn in 48:
			var level = mouth + Vector3.RIGHT.rotated(Vector3.UP, turn) * (15 + turn / 2.0)
			for depth in range(12, 25):
				var goal = on_ground(terrain, level, -depth)
				if terrain.is_in_cave(goal) and not terrain.is_in_cave(goal + Vector3.DOWN):
					var path = grid.query_path(mouth + Vector3(0, 0.5, 0), goal + Vector3.UP * 0.3)
					if (
						path.status == KarstPath.STATUS_FOUND
						and path.points[-1].distance_to(goal) < 2
					):
						return path.points
	return PackedVector3Array()


func test_mouths_are_open_in_mesh_and_collider_alike_and_nothing_slips_through():
	for kind in each_kind():
		var terrain = endless(kind)
		terrain.finish_streaming()
		terrain.load_collision_at(Vector3.ZERO, 90.0)
		await frames(1)
		var triangles = drawn(terrain)
		var mouths = terrain.find_cave_mouths(Vector3.ZERO, 60.0)
		check(mouths.size() > 0)
		for mouth in mouths:
			check(ray_down(mouth).position.y < mouth.y - 0.8)
			for spot in 400:
				var place = mouth + Vector3(spot % 20 - 9.7, 0, spot / 20 - 9.6) * 0.83
				var seen = triangles.intersect_ray(place + Vector3.UP * 99, Vector3.DOWN)
				var hit = ray_down(place)
				check(seen and hit and absf(seen.position.y - hit.position.y) < 0.05, place)
		terrain.free()


func test_a_flyer_is_routed_through_and_rock_is_solid():
	for kind in each_kind():
		var terrain = endless(kind)
		var grid = add(NavGrid3D.new(), {size = Vector3(150, 100, 150), bake_on_ready = false})
		check_equal(grid.bake(), OK)
		var path = way_in(terrain, grid)
		check(path.size() > 1)
		terrain.load_collision_at(Vector3.ZERO, 90.0)
		await frames(1)
		for leg in path.size() - 1:
			check(ray(path[leg], path[leg + 1]).is_empty())
		for spot in 300:
			var place = on_ground(
				terrain, Vector3(spot % 17 * 8 - 68, 0, spot * 0.45 - 68), -1 - spot % 23
			)
			check(terrain.is_in_cave(place) or grid.is_cell_solid(grid.world_to_cell(place)), place)
		terrain.free()
		grid.free()


func test_the_player_walks_in_and_is_not_lifted_out():
	for kind in each_kind():
		var terrain = endless(kind)
		var walking = {mode = NavGrid3D.MODE_WALK, cell_size = 0.5, max_slope = 40.0}
		var grid = add(NavGrid3D.new(), walking.merged({size = Vector3(130, 90, 130)}))
		grid.bake()
		var path = way_in(terrain, grid)
		var player = add(
			KarstPlayer.new(), {position = path[0] + Vector3.UP, adds_daylight = false}
		)
		for point in path:
			var has_arrived = func():
				var way = (point - player.position) * Vector3(1, 0, 1)
				player.scripted_velocity = way.normalized() * 4
				return way.length() < 0.3
			await eventually(has_arrived, 20)
		player.scripted_velocity = Vector3.ZERO
		var collector = add(
			DebtCollectorAI.new(), {position = player.position + Vector3(0, 0.3, 0)}
		)
		await seconds(1)
		for body in [player, collector]:
			check(body.is_on_floor() and terrain.get_height_at(body.position) - body.position.y > 8)
		[collector, player, grid, terrain].map(func(node): node.free())


func test_one_who_starts_in_the_rock_over_a_cave_is_lifted_to_the_ground():
	var terrain = endless(CAVES)
	var is_over_cave = func(place):
		var is_air = func(depth): return terrain.is_in_cave(on_ground(terrain, place, -depth))
		return is_air.call(15) and not range(9).any(is_air)
	var place = range(900).map(func(x): return Vector3(x, 0, 0)).filter(is_over_cave)[3]
	terrain.load_collision_at(place)
	for body in [with(KarstPlayer.new(), {adds_daylight = false}), DebtCollectorAI.new()]:
		add(body, {position = on_ground(terrain, place, -4)})
		await frames(20)
		check_near(body.position.y, terrain.get_height_at(body.position), 0.6)
		body.free()


func test_caves_are_kept_in_presets_and_baked_scenes():
	var terrain = endless(CAVES.merged(FINITE).merged({cave_tunnel_width = 6.5}))
	check_equal(terrain.save_preset("user://caves.ron"), OK)
	var other = add(ProceduralTerrain.new(), {generate_on_ready = false})
	other.load_preset("user://caves.ron")
	check(other.cave_enabled and other.cave_tunnel_width == 6.5)
	check_equal(terrain.bake_scene("user://caves.tscn"), OK)
	var mouth = terrain.find_cave_mouths(Vector3.ZERO, 80.0)[0]
	terrain.free()
	var baked = add(load("user://caves.tscn").instantiate())
	await frames(2)
	check_equal(baked.get_node("Mesh").mesh.get_surface_count(), 2)
	check(ray_down(mouth).position.y < mouth.y - 0.6)


func test_too_many_caves_for_one_mesh_are_refused():
	var terrain = endless(FINITE.merged({generate_on_ready = false, cave_enabled = true}))
	with(terrain, {lod_mode = ProceduralTerrain.LOD_NEVER, cell_size = 16.0})
	check_equal(terrain.generate(), ERR_INVALID_PARAMETER)
	check_contains(terrain.get_last_error(), "set lod_mode to LOD_AUTO")
