extends "res://endless_suite.gd"
## A flatten layer changes the land only around its node, and all that depends on the land follows.

const SITE = Vector3(40, 0, 30)
const KINDS = [
	{endless = true, view_distance = 300.0},
	{endless = false, resolution = Vector2i(385, 385), lod_mode = ProceduralTerrain.LOD_ALWAYS},
]


func flatten_at(terrain, place):
	var marker = add(Marker3D.new(), {position = place})
	var layer = with(KarstFlattenLayer.new(), {size = Vector2(8, 8), falloff = 4.0, lift = 5.0})
	layer.node = terrain.get_path_to(marker)
	terrain.layers = terrain.layers + [layer]
	return marker


func largest_gap(one, other):
	var heights = [one, other].map(func(image): return image.get_data().to_float32_array())
	var gap = 0.0
	for index in heights[0].size():
		gap = maxf(gap, absf(heights[0][index] - heights[1][index]))
	return gap


func test_only_the_chunks_at_a_new_site_are_built_again_and_all_are_announced():
	for kind in KINDS:
		var terrain = add(ProceduralTerrain.new(), kind)
		terrain.layers = [with(KarstErosionLayer.new(), {scales = 2})]
		terrain.generate()
		var before = meshes_of(terrain)
		var heard = record(terrain, ["chunk_unloaded", "chunk_loaded"])
		var layers_before = terrain.get_computed_layer_count()
		flatten_at(terrain, SITE)
		check_equal(terrain.generate(), OK)
		check_equal(terrain.get_computed_layer_count(), layers_before + 1)
		var after = meshes_of(terrain)
		check_equal(after.keys(), before.keys())
		var replaced = after.keys().filter(func(chunk): return after[chunk] != before[chunk])
		check(replaced.size() > 0 and replaced.size() < after.size() / 4, str(replaced.size()))
		check_equal(
			[heard.count("chunk_unloaded"), heard.count("chunk_loaded")],
			[before.size(), after.size()]
		)
		check(not terrain.is_streaming())

		var fresh = add(ProceduralTerrain.new(), kind)
		fresh.layers = terrain.layers
		fresh.generate()
		check(fresh.get_heightmap().get_data() == terrain.get_heightmap().get_data())
		for chunk in after:
			var gap = largest_gap(
				terrain.get_chunk_heightmap(chunk), fresh.get_chunk_heightmap(chunk)
			)
			check(gap == 0 if chunk in replaced else gap < 1e-4, "%s: %s" % [chunk, gap])
			check_equal(terrain.is_chunk_visible(chunk), fresh.is_chunk_visible(chunk))
		terrain.free()
		fresh.free()


func test_colliders_follow_a_site_that_moves_in_the_background_and_a_body_is_lifted():
	var terrain = add(ProceduralTerrain.new(), KINDS[0])
	var marker = flatten_at(terrain, -SITE)
	terrain.generate()
	var ball = add_ball(on_ground(terrain, SITE, 0.5))
	await frames(3)
	terrain.load_collision_at(Vector3.ZERO, 120.0)
	var far_body = ray_down(Vector3(-90, 0, 60)).collider
	var raised = ray_down(-SITE).position.y
	var heard = record(terrain, ["generated"])
	marker.position = SITE
	terrain.generate_async()
	await worker_done(func(): return not heard.is_empty())
	check(ray_down(Vector3(-90, 0, 60)).collider == far_body)
	check(ray_down(-SITE).position.y < raised - 3)
	for place in [-SITE, SITE + Vector3(2, 0, 2)]:
		check_near(ray_down(place).position.y, terrain.get_height_at(place), 0.02)
	check(ball.position.y > terrain.get_height_at(SITE))


func test_scattered_scenes_away_from_a_site_keep_their_nodes():
	var scene = PackedScene.new()
	var root = Node3D.new()
	scene.pack(root)
	root.free()
	for kind in KINDS:
		var terrain = add(ProceduralTerrain.new(), kind)
		var scatter = with(
			KarstScatter.new(), {scenes = [scene], spacing = 4.0, view_distance = 90.0}
		)
		with(scatter, {mask = KarstScatter.MASK_NONE, slope_range = Vector2(0, 90)})
		var placed = []
		scatter.scene_placed.connect(func(node, _id): placed.append(node))
		terrain.add_child(scatter)
		await frames(2)
		var first = placed.duplicate()
		flatten_at(terrain, SITE)
		terrain.generate()
		var kept = first.filter(func(node): return is_instance_valid(node))
		check(kept.size() > 0.8 * first.size() and kept.size() < first.size())
		var nodes = placed.filter(func(node): return is_instance_valid(node))
		for node in nodes:
			var at = node.global_position
			check(node.is_visible_in_tree() or at.length() > 60)
			check_near(at.y, terrain.get_height_at(at), 0.2)
			check(Vector2(at.x - SITE.x, at.z - SITE.z).length() > 5)
		var count = scatter.get_instance_count()
		scatter.generate()
		check_equal(scatter.get_instance_count(), count)
		terrain.free()


func test_a_grid_bakes_only_around_a_site_and_gets_the_cells_of_a_full_bake():
	for kind in KINDS:
		var terrain = add(ProceduralTerrain.new(), kind)
		terrain.add_child(with(KarstScatter.new(), {collision_shape = SphereShape3D.new()}))
		var grid = add(NavGrid3D.new(), {size = Vector3(160, 64, 160), cell_size = 2.0})
		await frames(3)
		var regions = []
		grid.cells_changed.connect(regions.append)
		flatten_at(terrain, SITE)
		terrain.generate()
		await frames(3)
		check(not regions.is_empty())
		for region in regions:
			check(region.size.x < 50 and region.size.z < 50, str(region))
		var cells = range(80 * 32 * 20).map(
			func(index): return Vector3i(index % 80, index / 80 % 32, 45 + index / 2560)
		)
		var solid = cells.filter(grid.is_cell_solid)
		grid.bake()
		check(solid == cells.filter(grid.is_cell_solid))
		terrain.free()
		grid.free()


func test_a_grid_ignores_a_site_outside_its_box():
	for kind in KINDS:
		var terrain = add(ProceduralTerrain.new(), kind)
		var grid = add(NavGrid3D.new(), {size = Vector3(32, 64, 32)})
		await frames(3)
		var heard = record(grid, ["baked", "cells_changed"])
		flatten_at(terrain, SITE)
		terrain.generate()
		await frames(3)
		check_equal(heard, [])
		terrain.free()
		grid.free()


func test_a_terrain_that_has_also_moved_changes_everywhere():
	var terrain = add(ProceduralTerrain.new())
	var grid = add(NavGrid3D.new())
	await frames(2)
	var below = grid.world_to_cell(on_ground(terrain, -SITE, -3))
	check(grid.is_cell_solid(below))
	terrain.position.y = -12
	flatten_at(terrain, SITE)
	terrain.generate()
	await frames(2)
	check(not grid.is_cell_solid(below))
