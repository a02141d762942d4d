extends "res://suite.gd"
## Grids and navmeshes follow edits of the land, and end up as a fresh bake would.

const KINDS = [
	{resolution = Vector2i(129, 129), amplitude = 12.0},
	{resolution = Vector2i(128, 97), amplitude = 12.0, cell_size = 0.7},
	{endless = true, view_distance = 100.0, amplitude = 12.0, offset = Vector2i(70001, -333)},
	{resolution = Vector2i(97, 97), amplitude = 12.0, cell_size = 1.1, cave_enabled = true},
]
const FLAT = {resolution = Vector2i(97, 97), amplitude = 0.0}
const BOX = Vector3(48, 40, 40)
const WALKING = {
	mode = NavGrid3D.MODE_WALK, max_drop = 5.0, max_jump_height = 1.0, max_jump_distance = 2.5
}
const WEST = Vector3(-18, 0, 0)
const EAST = Vector3(18, 0, 0)


func add_forest(terrain):
	var forest = with(KarstScatter.new(), {spacing = 4.0, mask = KarstScatter.MASK_NONE})
	with(forest, {collision_shape = CylinderShape3D.new(), view_distance = 40.0})
	terrain.add_child(forest)
	return forest


func cells_of(grid):
	var size = Vector3i((grid.size / grid.cell_size).ceil())
	var cells = PackedByteArray()
	for z in size.z:
		for y in size.y:
			for x in size.x:
				cells.append(int(grid.is_cell_solid(Vector3i(x, y, z))))
	return cells


func check_is_fresh(grid, note = ""):
	var before = [cells_of(grid), grid.get_links().size()]
	check_equal(grid.bake(), OK)
	check(before[0] == cells_of(grid), "the cells differ " + note)
	check_equal(before[1], grid.get_links().size(), note)


func edit_at_random(terrain, forest, random, around = Vector3.ZERO):
	var place = around + Vector3(random.randf_range(-28, 28), 0, random.randf_range(-24, 24))
	place.y = terrain.get_height_at(place)
	var radius = random.randf_range(1, 8)
	match random.randi() % 8:
		0:
			terrain.flatten(place, radius)
		1:
			terrain.cut_hole(place, radius / 2)
		2:
			terrain.erase_edits(place, radius)
		3:
			forest.remove_instances(place, radius)
		4:
			forest.add_instance(place)
		_:
			terrain.raise(place, radius, random.randf_range(-6, 6))


func test_any_sequence_of_edits_gives_the_cells_of_a_fresh_bake():
	var random = RandomNumberGenerator.new()
	for index in KINDS.size():
		random.seed = index
		var terrain = add(ProceduralTerrain.new(), KINDS[index])
		var forest = add_forest(terrain)
		var turned = {rotation = Vector3(0, 0.4 * (index % 2), 0), size = BOX}
		var grids = [add(NavGrid3D.new(), turned), add(NavGrid3D.new(), turned.merged(WALKING))]
		await frames(3)
		var before = grids.map(cells_of)
		for edit in 60:
			edit_at_random(terrain, forest, random)
			if random.randf() < 0.6:
				grids.map(func(grid): grid.update_changes())
			if edit % 20 == 7:
				await frames(1)
		for grid in grids:
			grid.update_changes()
			check(cells_of(grid) not in before)
			check_is_fresh(grid, "%s %s" % [KINDS[index], grid.mode])
			grid.free()
		terrain.free()


func test_an_edit_reads_no_other_node_but_a_generation_does():
	for kind in KINDS:
		var terrain = add(ProceduralTerrain.new(), kind)
		var forest = add_forest(terrain)
		var grid = add(NavGrid3D.new(), {size = Vector3(48, 64, 40)})
		await frames(3)
		var regions = []
		grid.cells_changed.connect(regions.append)
		var over_crater = on_ground(terrain, Vector3(3, 0, 3), 5.0)
		var unannounced = add_box(Vector3.ONE, over_crater)
		terrain.raise(Vector3(3, 0, 3), 4.0, 2.0)
		forest.remove_instances(Vector3(3, 0, 3), 4.0)
		grid.update_changes()
		check_equal(regions.size(), 1)
		check(regions[0].size[regions[0].size.max_axis_index()] <= 24, str(regions))
		check(not grid.is_cell_solid(grid.world_to_cell(over_crater + Vector3.UP * 0.4)))

		var site = with(KarstFlattenLayer.new(), {size = Vector2(6, 6), lift = -5.0})
		site.node = terrain.get_path_to(unannounced)
		terrain.layers = [site]
		terrain.generate()
		grid.update_changes()
		check(grid.is_cell_solid(grid.world_to_cell(over_crater + Vector3.UP * 0.4)))
		for node in [terrain, grid, unannounced]:
			node.free()


func on_ground(terrain, place, lift):
	return Vector3(place.x, terrain.get_height_at(place) + lift, place.z)


func test_an_edit_is_not_lost_to_a_rebake_elsewhere_or_to_a_running_bake():
	var terrain = add(ProceduralTerrain.new(), KINDS[0])
	var grid = add(NavGrid3D.new(), {size = BOX})
	await frames(3)
	terrain.raise(WEST, 5.0, 6.0)
	grid.rebake_region(AABB(EAST, Vector3.ONE))
	grid.update_changes()
	check_is_fresh(grid)
	grid.bake_async()
	terrain.raise(EAST, 5.0, 6.0)
	grid.update_changes()
	await worker_done(func(): return not grid.is_baking())
	grid.update_changes()
	check_is_fresh(grid)


func test_a_grid_follows_its_target_through_steady_edits():
	var random = with(RandomNumberGenerator.new(), {seed = 5})
	for properties in [{}, WALKING]:
		var terrain = add(ProceduralTerrain.new(), KINDS[2])
		var forest = add_forest(terrain)
		var target = add(Node3D.new())
		var grid = add(NavGrid3D.new(), properties.merged({size = BOX, follow_target = target}))
		await frames(3)
		for leg in 3:
			var heard = record(grid, ["moved"])
			target.position.x += 16
			for edit in 2000:
				terrain.raise(grid.position, 3.0, 0.01)
				edit_at_random(terrain, forest, random, grid.position)
				grid.update_changes()
				OS.delay_msec(1)
				if not heard.is_empty():
					break
			check_equal(heard, ["moved"])
		check_is_fresh(grid)
		for node in [terrain, grid, target]:
			node.free()


func test_walkers_go_around_a_hole_and_flyers_enter_it():
	var with_caves = {cave_enabled = true, cave_depth_range = Vector2(14, 30)}
	for kind in [FLAT, FLAT.merged(with_caves), FLAT.merged({endless = true})]:
		var terrain = add(ProceduralTerrain.new(), kind)
		var flying = add(NavGrid3D.new(), {size = BOX})
		var walking = add(NavGrid3D.new(), {size = BOX, mode = NavGrid3D.MODE_WALK})
		await frames(3)
		var depth = Vector3.DOWN * 4
		check(flying.is_cell_solid(flying.world_to_cell(depth)))
		check(nearest_to_middle(walking.find_path(WEST, EAST)) < 1)
		terrain.cut_hole(Vector3.ZERO, 6.0)
		for turn in 2:
			await frames(1)
			check_between(nearest_to_middle(walking.find_path(WEST, EAST)), 5, 10)
			var dive = flying.find_path(Vector3(15, 5, 0), depth)
			check(not dive.is_empty() and dive[-1].is_equal_approx(depth), str(kind))
			check(flying.is_cell_solid(flying.world_to_cell(depth + Vector3.RIGHT * 12)))
			[flying, walking].map(check_is_fresh)
		for node in [terrain, flying, walking]:
			node.free()


func check_between(value, low, high):
	check_near(value, (low + high) / 2.0, (high - low) / 2.0)


## How near a path from `WEST` to `EAST` comes to the Y axis. It is INF if it does not get there.
func nearest_to_middle(path):
	var flat = Array(path).map(func(point): return point * Vector3(1, 0, 1))
	var nearest = INF
	if not flat.is_empty() and flat[-1].distance_to(EAST) < 1:
		for leg in flat.size() - 1:
			var point = Geometry3D.get_closest_point_to_segment(
				Vector3.ZERO, flat[leg], flat[leg + 1]
			)
			nearest = minf(nearest, point.length())
	return nearest


func add_region(properties = {}):
	NavigationServer3D.map_set_use_async_iterations(get_world_3d().navigation_map, false)
	var region = add(NavigationRegion3D.new(), properties)
	NavigationServer3D.region_set_use_async_iterations(region.get_rid(), false)
	return region


func baked(region):
	var heard = record(region, ["bake_finished"])
	await worker_done(func(): return not heard.is_empty())
	await frames(3)


func navmesh_path(from, to):
	return NavigationServer3D.map_get_path(get_world_3d().navigation_map, from, to, true)


func test_a_navmesh_goes_around_a_hole_and_its_own_walls_stay():
	var region = add_region({position = Vector3(5.3, 1, -2), rotation = Vector3(0, 0.3, 0)})
	region.navigation_mesh = NavigationMesh.new()
	region.navigation_mesh.geometry_parsed_geometry_type = (
		NavigationMesh.PARSED_GEOMETRY_STATIC_COLLIDERS
	)
	var wall = Vector3(0, 0, -9)
	add_box(Vector3(1, 6, 8), wall).reparent(region)
	var terrain = add(with(ProceduralTerrain.new(), FLAT), {navigation_region = region})
	await baked(region)
	check(nearest_to_middle(navmesh_path(WEST, EAST)) < 3)
	terrain.cut_hole(Vector3.ZERO, 6.0)
	for turn in 2:
		await baked(region)
		var path = navmesh_path(WEST, EAST)
		check_between(nearest_to_middle(path), 5, 12)
		check(navmesh_path(wall + Vector3.LEFT * 2, wall + Vector3.RIGHT * 2).size() > 2)
		if turn == 0:
			region.bake_navigation_mesh()
	terrain.fill_hole(Vector3.ZERO, 9.0)
	await baked(region)
	check(nearest_to_middle(navmesh_path(WEST, EAST)) < 4)


func test_craters_bake_only_tiles_and_paths_cross_all_their_borders():
	var random = with(RandomNumberGenerator.new(), {seed = 3})
	var region = add_region()
	var land = {resolution = Vector2i(161, 161), amplitude = 3.0}
	var terrain = add(with(ProceduralTerrain.new(), land), {navigation_region = region})
	await baked(region)
	var changes = record(region, ["navigation_mesh_changed"])
	var craters = []
	for burst in 4:
		for index in 5:
			craters.append(Vector3(random.randf_range(-50, 50), 0, random.randf_range(-50, 50)))
			terrain.raise(craters[-1], 9.0, -1.8)
		for frame in 4:
			await get_tree().process_frame
			check(not region.is_baking())
		await baked(region)
	check_equal(changes.size(), 4)
	var map = get_world_3d().navigation_map
	for crater in craters:
		var bottom = on_ground(terrain, crater, 0.4)
		check_near(NavigationServer3D.map_get_closest_point(map, bottom), bottom, 0.8)
	check_equal(inner_open_edges(region.navigation_mesh, 75), [])
	for trip in 40:
		var ends = [0, 1].map(
			func(_end): return on_ground(terrain, craters[random.randi() % 20], 0.4)
		)
		var path = navmesh_path(ends[0], ends[1])
		check_near(path[-1], ends[1], 1.0)
	region.bake_navigation_mesh()
	await baked(region)
	check_equal(inner_open_edges(region.navigation_mesh, 75), [], "the land has steep places")


## The edges that only one polygon has, within `reach` of the middle.
func inner_open_edges(navmesh, reach):
	var vertices = navmesh.get_vertices()
	var open = {}
	for index in navmesh.get_polygon_count():
		var polygon = navmesh.get_polygon(index)
		for side in polygon.size():
			var edge = [vertices[polygon[side - 1]], vertices[polygon[side]]]
			edge.sort()
			if not open.erase(edge):
				open[edge] = (edge[0] + edge[1]).abs() / 2
	return open.keys().filter(func(edge): return maxf(open[edge].x, open[edge].z) < reach)


func test_a_terrain_or_its_region_can_go_during_a_bake_of_tiles():
	for frame_count in [1, 3, 6]:
		for is_terrain_first in [true, false]:
			var region = add_region()
			var terrain = add(with(ProceduralTerrain.new(), FLAT), {navigation_region = region})
			await baked(region)
			terrain.raise(Vector3.ZERO, 8.0, -2.0)
			for node in [terrain, region] if is_terrain_first else [region, terrain]:
				await frames(frame_count)
				node.free()
	await frames(3)
	check_equal(NavigationServer3D.map_get_regions(get_world_3d().navigation_map), [])


func test_a_large_edit_is_baked_over_many_frames_through_moves_and_a_shift():
	var terrain = add(ProceduralTerrain.new(), KINDS[2])
	add_forest(terrain)
	var target = add(Node3D.new())
	var grid = add(NavGrid3D.new(), WALKING.merged({size = BOX, follow_target = target}))
	await grid.baked
	await frames(2)
	var heard = record(grid, ["baked", "moved"])
	terrain.raise(Vector3.ZERO, 40.0, 5.0)
	await frames(2)
	check(grid.is_baking() and heard.is_empty())
	await eventually(func(): return heard == ["baked"] and not grid.is_baking(), 1)
	check_is_fresh(grid, "at rest")

	for turn in 30:
		terrain.raise(target.position, 40.0, 0.2 if turn % 3 else -0.7)
		target.position.x += 2
		if turn == 20:
			terrain.shift_origin(Vector3(128, 0, 0))
		OS.delay_msec(5)
		await frames(1)
	await worker_done(
		func(): return grid.position.distance_to(target.position) < 14 and not grid.is_baking()
	)
	check("moved" in heard)
	check_is_fresh(grid, "after moving")
