extends "res://instances_suite.gd"

const FOREST := {view_distance = 1500.0, impostor_distance = 80.0, spacing = 12.0}


func impostors(scatter):
	return shown_nodes(scatter).filter(func(node): return node.multimesh.use_custom_data)


func meshes(scatter):
	return shown_nodes(scatter).filter(func(node): return not node.multimesh.use_custom_data)


func impostor_feet(scatter):
	var feet = []
	for node in impostors(scatter):
		var buffer = node.multimesh.buffer
		for at in range(0, buffer.size(), 16):
			feet.append(node.to_global(Vector3(buffer[at + 3], buffer[at + 7], buffer[at + 11])))
	return feet


func has_impostor_at(scatter, place):
	return impostor_feet(scatter).any(func(foot): return flat_length(foot - place) < 0.02)


func test_meshes_are_near_and_impostors_stand_on_the_same_places_to_the_end_of_the_view():
	for land in [{resolution = Vector2i(257, 257), cell_size = 10.0}, LANDS[1]]:
		terrain = add(ProceduralTerrain.new(), land)
		camera = add_camera()
		var scatter = trees_on(terrain, FOREST)
		await streamed(scatter)
		var feet = impostor_feet(scatter)
		check_equal(scatter.get_instance_count(), feet.size())
		check(feet.map(flat_length).max() > 1400)
		var near = feet.filter(func(foot): return AROUND.has_point(foot * Vector3(1, 0, 1)))
		var told = standing(scatter).values()
		check(told.size() > 20 and told.size() == near.size())
		for foot in told:
			check(near.any(func(other): return other.distance_to(foot) < 0.01))
		var mesh_feet = []
		for node in meshes(scatter):
			mesh_feet += places_of(node)
			var middle = node.to_global(node.multimesh.custom_aabb.get_center())
			var spread = places_of(node).map(middle.distance_to).max()
			check(node.visibility_range_end > 79.9 + spread)
		check(mesh_feet.size() > told.size() and mesh_feet.map(flat_length).max() < 600)
		terrain.free()
		camera.free()


func test_edits_reach_far_impostors():
	terrain = add(ProceduralTerrain.new(), LANDS[1])
	add_camera()
	var scatter = trees_on(terrain, FOREST)
	await streamed(scatter)
	var felled = scatter.find_instance(Vector3(700, 0, 0), 30.0)
	var foot = scatter.get_instance_transform(felled).origin
	check(has_impostor_at(scatter, foot))
	check_equal(scatter.remove_instance(felled), OK)
	check(scatter.add_instance(Vector3(1300, 0, 20)) != 0)
	await streamed(scatter)
	check(not has_impostor_at(scatter, foot) and has_impostor_at(scatter, Vector3(1300, 0, 20)))


func test_they_sink_where_endless_land_does_also_after_a_shift_of_the_origin():
	terrain = add(ProceduralTerrain.new(), LANDS[1])
	camera = add_camera(Vector3(900, 0, 40))
	var scatter = trees_on(terrain, FOREST)
	for leg in 2:
		await streamed(terrain)
		await streamed(scatter)
		var material = impostors(scatter)[0].material_override
		var horizon = Vector3(camera.position.x, camera.position.z, terrain.view_distance)
		check_near(material.get_shader_parameter("horizons")[0], horizon, 0.01)
		check(material.get_shader_parameter("sunken").y < -terrain.amplitude)
		terrain.shift_origin(camera.position)


func test_a_plants_own_mesh_is_left_alone_while_its_copies_give_way():
	var scatter = trees_on(
		add(ProceduralTerrain.new(), FINITE), FOREST.merged({meshes = [] as Array[Mesh]})
	)
	var plant = KarstLSystem.new()
	plant.load_preset("birch")
	scatter.add_child(plant)
	check_equal(scatter.generate(), OK)
	for surface in 2:
		var copy = meshes(scatter)[0].multimesh.mesh.surface_get_material(surface)
		check_equal(copy.get_shader_parameter("karst_changeover"), Vector2(64, 80))
		var own = plant.get_mesh().surface_get_material(surface)
		check(not own.get_shader_parameter("karst_changeover"))


func test_what_cannot_have_impostors_is_named():
	terrain = add(ProceduralTerrain.new(), FINITE)
	var many = [] as Array[Mesh]
	many.resize(33)
	many.fill(BoxMesh.new())
	for row in [
		[as_scenes().merged({impostor_distance = 20.0}), "scenes have no impostors"],
		[{meshes = many, impostor_distance = 20.0}, "32"],
		[{impostor_distance = NAN}, "impostor_distance"],
		[{collision_shape = null, collision_trunk_radius = -1.0}, "collision_trunk_radius"],
	]:
		var scatter = trees_on(terrain, row[0])
		check_equal(scatter.generate(), ERR_INVALID_PARAMETER)
		check_contains(scatter.get_last_error(), row[1])
