extends "res://endless_suite.gd"

const AROUND := AABB(Vector3(-60, 0, -60), Vector3(120, 1, 120))


func scatter_on(terrain, properties = {}):
	var defaults = {mask = KarstScatter.MASK_NONE, view_distance = 150.0}
	var scatter = with(KarstScatter.new(), defaults.merged(properties, true))
	terrain.add_child(scatter)
	return scatter


func boxes():
	return [BoxMesh.new()] as Array[Mesh]


func batches(scatter):
	var found = []
	var waiting = [scatter]
	while waiting:
		var node = waiting.pop_back()
		waiting += node.get_children(true)
		if node is MultiMeshInstance3D and node.is_visible_in_tree():
			found.append(node)
	return found


## Where the MultiMeshes put things within AROUND, to a centimetre.
func drawn_places(scatter):
	var places = []
	for batch in batches(scatter):
		var buffer = batch.multimesh.buffer
		for at in range(0, buffer.size(), 12):
			places.append(batch.to_global(Vector3(buffer[at + 3], buffer[at + 7], buffer[at + 11])))
	return places.filter(func(place): return AROUND.has_point(place * Vector3(1, 0, 1)))


func check_drawn_where_it_says(scatter):
	var places = drawn_places(scatter)
	var told = scatter.get_transforms(AROUND)
	check(told.size() > 50 and told.size() == places.size(), [told.size(), places.size()])
	for transform in told:
		check(places.any(func(place): return place.distance_to(transform.origin) < 0.01))


func test_with_nothing_set_it_plants_trees_by_the_first_frame():
	var scatter = add(KarstScatter.new())
	var terrain = add(ProceduralTerrain.new())
	await frames(1)
	check(scatter.get_terrain() == terrain and scatter.get_instance_count() > 150)
	check_equal(batches(scatter)[0].multimesh.mesh.surface_get_name(1), "Leaves")
	check_equal(scatter.get_child_count(), 0)


func test_it_is_the_same_on_every_visit_and_stands_on_the_ground():
	var terrain = endless({position = Vector3(7, 3, 0), cell_size = 1.5})
	var camera = add_camera()
	var scatter = scatter_on(terrain, {meshes = boxes(), sink = 0.0, position = Vector3(1, 2, 3)})
	await frames(1)
	var first = scatter.get_transforms(AROUND)
	for transform in first:
		check_near(transform.origin.y, terrain.get_height_at(transform.origin), 1e-3)
	for place in [Vector3(5000, 0, 0), Vector3(40, 0, -45)]:
		camera.position = place
		await streamed(scatter)
	check(first == scatter.get_transforms(AROUND))
	check_drawn_where_it_says(scatter)
	terrain.shift_origin(camera.position)
	await streamed(scatter)
	check_drawn_where_it_says(scatter)


func test_it_follows_new_land_and_takes_changes_at_generate():
	var terrain = endless()
	var scatter = scatter_on(terrain, {meshes = boxes()})
	await frames(1)
	var before = scatter.get_transforms(AROUND)
	with(terrain, {seed = 9}).generate()
	check(before != scatter.get_transforms(AROUND))
	check_drawn_where_it_says(scatter)
	var count = scatter.get_instance_count()
	check_equal(with(scatter, {spacing = 14.0}).generate(), OK)
	check_near(scatter.get_instance_count() / float(count), 0.25, 0.1)
	terrain.remove_child(scatter)
	add(scatter)
	terrain.free()
	await frames(2)
	check_equal([scatter.get_instance_count(), batches(scatter)], [0, []])
	check_equal(scatter.generate(), ERR_UNCONFIGURED)


func test_children_are_its_kinds():
	var scatter = scatter_on(endless())
	var rock = with(MeshInstance3D.new(), {mesh = SphereMesh.new(), scale = Vector3(9, 9, 9)})
	var fern = KarstLSystem.new()
	fern.load_preset("fern")
	[rock, fern].map(scatter.add_child)
	await frames(1)
	var counts = {}
	for batch in batches(scatter):
		var many = batch.multimesh
		counts[many.mesh] = counts.get(many.mesh, 0) + many.instance_count
		check_equal(many.buffer[5] > 7, many.mesh == rock.mesh)
	check_near(counts[rock.mesh] / float(counts[fern.get_mesh()]), 1.0, 0.3)
	check(not rock.visible and not fern.visible)


func test_scenes_come_and_go_and_keep_their_ids():
	var scene = PackedScene.new()
	var root = Marker3D.new()
	scene.pack(root)
	root.free()
	var camera = add_camera()
	var scatter = scatter_on(endless(), {scenes = [scene] as Array[PackedScene], spacing = 20.0})
	var places = {}
	var alive = {}
	var again = []
	scatter.scene_placed.connect(
		func(node, id):
			check(not is_instance_valid(alive.get(id)))
			again.append(places.has(id))
			check_equal(places.get_or_add(id, node.global_position), node.global_position)
			alive[id] = node
			if id % 3 == 0:
				node.free()
	)
	await frames(1)
	for place in [Vector3(60, 0, 0), Vector3(900, 0, 0), Vector3.ZERO]:
		camera.position = place
		await streamed(scatter)
	check(again.count(true) > 40)


func test_colliders_stop_rays_and_a_grid_bakes_them():
	var terrain = endless({amplitude = 3.0})
	var trunk = with(CylinderShape3D.new(), {radius = 0.6, height = 6.0})
	var scatter = scatter_on(
		terrain, {collision_shape = trunk, collision_offset = Vector3(0, 3, 0)}
	)
	var body = add_ball(Vector3(3000, 50, 0))
	var tree = scatter.get_transforms(AABB(Vector3(2996, 0, -4), Vector3.ONE * 8))[0]
	await frames(2)
	check_near(ray_down(tree.origin).position, tree * Vector3(0, 6, 0), 0.02)
	var grid = add(NavGrid3D.new(), {position = Vector3(-500, 0, 0), size = Vector3.ONE * 30})
	grid.bake()
	var trees = scatter.get_transforms(AABB(Vector3(-514, 0, -14), Vector3.ONE * 28))
	check(trees.size() > 3)
	for other in trees:
		check(grid.is_cell_solid(grid.world_to_cell(other * Vector3(0, 5, 0))))
	body.free()
	scatter.free()
	await grid.baked
	check(not grid.is_cell_solid(grid.world_to_cell(trees[0] * Vector3(0, 5.5, 0))))


func test_a_trunk_radius_gives_colliders_without_a_shape():
	var scatter = scatter_on(
		endless({amplitude = 3.0}), {collision_trunk_radius = 0.6, collision_trunk_height = 7.0}
	)
	add_ball(Vector3(0, 50, 0))
	var id = scatter.find_instance(Vector3.ZERO, 10.0)
	var tree = scatter.get_instance_transform(id)
	scatter.get_terrain().load_collision_at(tree.origin, 5.0)
	await frames(2)
	var hit = ray(tree * Vector3(2, 6, 0), tree * Vector3(0, 6, 0))
	check_near(hit.position, tree * Vector3(0.6, 6, 0), 0.03)
	check_equal(scatter.find_instance_from_hit(hit), id)
	var grid = add(NavGrid3D.new(), {size = Vector3.ONE * 30})
	grid.bake()
	check(grid.is_cell_solid(grid.world_to_cell(tree * Vector3(0, 6, 0))))
	check(not grid.is_cell_solid(grid.world_to_cell(tree * Vector3(0, 9, 0))))


func test_bad_settings_are_named_and_those_from_before_stay():
	var scatter = scatter_on(endless(), {meshes = boxes()})
	await frames(1)
	var count = scatter.get_instance_count()
	var flat = PackedScene.new()
	var root = Node2D.new()
	flat.pack(root)
	root.free()
	for mistake in [
		["spacing", 0.02, "raise spacing"],
		["view_distance", 9e5, "lower view_distance"],
		["slope_range", Vector2(NAN, 9), "slope_range"],
		["mask", 9, "mask"],
		["scenes", [flat] as Array[PackedScene], "must be a Node3D"],
	]:
		var before = scatter.get(mistake[0])
		scatter.set(mistake[0], mistake[1])
		check_equal(scatter.generate(), ERR_INVALID_PARAMETER)
		check_contains(scatter.get_last_error(), mistake[2])
		check_equal(scatter.get_instance_count(), count)
		scatter.set(mistake[0], before)
	check_equal(scatter.get_transforms(AABB(Vector3.ZERO, Vector3.ONE * 1e6)), [])
	check_contains(scatter.get_last_error(), "in the area")


func test_it_says_once_when_all_in_view_is_there():
	var terrain = endless()
	var camera = add_camera()
	var scatter = scatter_on(terrain, {meshes = boxes()})
	var heard = record(scatter, ["streaming_finished"])
	await frames(5)
	check_equal(heard.size(), 1)
	camera.position = Vector3(5000, 0, 0)
	await worker_done(func(): return heard.size() == 2)
	var there = scatter.get_instance_count()
	scatter.finish_streaming()
	await frames(5)
	check(there > 50)
	check_equal([scatter.get_instance_count(), heard.size()], [there, 2])
	with(scatter, {seed = 3}).generate()
	await frames(5)
	check_equal(heard.size(), 3)


func test_it_grows_a_sample_that_would_not_grow_by_itself():
	var scatter = scatter_on(endless())
	var plant = with(KarstLSystem.new(), {generate_on_ready = false, seed = 4})
	scatter.add_child(plant)
	await frames(1)
	check(batches(scatter)[0].multimesh.mesh == plant.get_mesh())


func test_a_model_is_planted_with_its_nested_meshes_and_their_materials():
	var model = with(Node3D.new(), {position = Vector3(3, 90, 0), scale = Vector3.ONE * 2})
	var trunk = with(MeshInstance3D.new(), {mesh = CylinderMesh.new(), position = Vector3.UP})
	var crown = with(MeshInstance3D.new(), {mesh = SphereMesh.new(), position = Vector3.UP * 2})
	var leaves = StandardMaterial3D.new()
	crown.set_surface_override_material(0, leaves)
	trunk.material_override = StandardMaterial3D.new()
	trunk.add_child(crown)
	model.add_child(trunk)
	model.add_child(with(MeshInstance3D.new(), {mesh = BoxMesh.new(), visible = false}))
	add_box(Vector3.ONE).reparent(trunk, false)
	var terrain = add(ProceduralTerrain.new(), {resolution = Vector2i(65, 65), amplitude = 0.0})
	var scatter = with(KarstScatter.new(), {scale_range = Vector2.ONE, sink = 0.0, mask = 0})
	scatter.add_child(model)
	terrain.add_child(scatter)
	check_equal(scatter.generate(), OK)
	var counts = {}
	for view in scatter.find_children("*", "MultiMeshInstance3D", true, false):
		var mesh = view.multimesh.mesh
		var is_crown = mesh is SphereMesh
		check_equal(view.material_override, null if is_crown else trunk.material_override)
		check_equal(mesh.surface_get_material(0), leaves if is_crown else null)
		check_near(view.multimesh.buffer[7], 6.0 if is_crown else 2.0, 0.001)
		if view.is_visible_in_tree():
			counts[mesh.get_class()] = (
				counts.get(mesh.get_class(), 0) + view.multimesh.instance_count
			)
	var count = scatter.get_instance_count()
	check(count > 10)
	check_equal(counts, {"CylinderMesh": count, "SphereMesh": count})
	check(crown.mesh.material == null and not model.visible)
	await frames(2)
	var ray = PhysicsRayQueryParameters3D.create(Vector3(3, 99, 0), Vector3(3, 50, 0))
	check(get_world_3d().direct_space_state.intersect_ray(ray).is_empty())
