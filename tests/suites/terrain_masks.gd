extends "res://suite.gd"

const FLAT = {resolution = Vector2i(129, 129), amplitude = 0.0}
const ENDLESS = {endless = true, view_distance = 200.0}


func mask(kind, properties = {}):
	return with(with(KarstMask.new(), {kind = kind}), properties)


func shape_mask(node, properties = {}):
	return mask(
		KarstMask.KIND_SHAPE, properties.merged({node = node.get_path(), shape_falloff = 0})
	)


## The land is 100 m higher where the masks cover it.
func lifted(masks, properties = {}):
	var layer = with(KarstNoiseLayer.new(), {amplitude = 0.0, bias = 100.0, masks = masks})
	return add(with(with(ProceduralTerrain.new(), FLAT), {layers = [layer]}), properties)


func is_covered(terrain, x, z):
	return terrain.get_height_at(Vector3(x, 0, z)) > 50


func collider(shape, properties, node_properties = {}):
	return with(with(CollisionShape3D.new(), {shape = with(shape, properties)}), node_properties)


func path_of(points, is_closed):
	var curve = Curve3D.new()
	points.map(func(point): curve.add_point(Vector3(point.x, 0, point.y)))
	curve.closed = is_closed
	return with(Path3D.new(), {curve = curve})


func test_each_kind_of_node_covers_its_shape_wherever_the_terrain_stands():
	var area = Area3D.new()
	area.add_child(collider(SphereShape3D.new(), {radius = 4}, {position = Vector3(-15, 0, 0)}))
	area.add_child(
		collider(BoxShape3D.new(), {size = Vector3.ONE * 8}, {position = Vector3.BACK * 15})
	)
	var corner = [Vector2(-20, -20), Vector2(20, -20), Vector2(20, 20), Vector2(10, -10)]
	var lying = {rotation = Vector3(PI / 2, 0, 0)}
	var wedge = PackedVector3Array([Vector3.ZERO, Vector3(20, 5, 0), Vector3(0, 9, 20)])
	for row in [
		[Node3D.new(), [13, 13], [17, 0]],
		[
			with(Node3D.new(), {scale = Vector3(2, 1, 1), rotation = Vector3.UP * PI / 2}),
			[0, 28],
			[17, 0]
		],
		[collider(SphereShape3D.new(), {radius = 10}), [8, 0], [9, 9]],
		[collider(CylinderShape3D.new(), {radius = 10}), [0, -8], [9, 9]],
		[collider(CapsuleShape3D.new(), {height = 40, radius = 5}, lying), [0, 18], [7, 0]],
		[collider(ConvexPolygonShape3D.new(), {points = wedge}), [8, 8], [12, 12]],
		[with(with(CollisionPolygon3D.new(), {polygon = corner}), lying), [15, -15], [5, -5]],
		[area, [-15, 0], [-7, 7]],
		[area.duplicate(), [2, 17], [0, 0]],
		[path_of(corner, false), [20, 0], [8, -15]],
		[path_of(corner, true), [8, -15], [4, -4]],
	]:
		var node = add(row[0], {position = Vector3(110, 40, -5)})
		var placement = {position = Vector3(100, 0, 3), rotation = Vector3(0, 1, 0)}
		var terrain = lifted([shape_mask(node)], placement.merged({collision_enabled = false}))
		var covered = row.slice(1).map(func(at): return is_covered(terrain, at[0] + 110, at[1] - 5))
		check_equal(covered, [true, false], str(row))


func test_a_shape_stays_on_its_land_through_a_shift_of_the_origin():
	var site = add(Node3D.new(), {position = Vector3(500.25, 0, 20), rotation = Vector3.UP})
	var terrain = lifted([shape_mask(site)], ENDLESS)
	check_equal(terrain.shift_origin(Vector3(640, 0, -96)), OK)
	check_equal(site.position, Vector3(-139.75, 0, 116))
	check_equal(terrain.generate(), OK)
	check(is_covered(terrain, -140, 116) and not is_covered(terrain, 500, 20))
	check_equal(terrain.get_computed_layer_count(), 1)


func test_moving_a_shape_keeps_the_chunks_that_are_far_from_it():
	var site = add(Node3D.new())
	var terrain = lifted([shape_mask(site)], {endless = true, view_distance = 600.0})
	terrain.finish_streaming()
	var chunks = terrain.get_chunks()
	var before = chunks.map(terrain.get_chunk_mesh)
	site.position.x = 40
	terrain.generate()
	terrain.finish_streaming()
	check(is_covered(terrain, 50, 0) and not is_covered(terrain, 0, 0))
	var kept = chunks.map(terrain.get_chunk_mesh).filter(func(mesh): return mesh in before)
	check(kept.size() > chunks.size() / 2.0, "%d of %d" % [kept.size(), chunks.size()])


func test_masks_go_through_a_preset_and_a_scene_and_agree_on_a_worker():
	var picture = GradientTexture2D.new()
	picture.gradient = Gradient.new()
	ResourceSaver.save(picture, "user://gradient.tres")
	var masks = [
		mask(KarstMask.KIND_CURVATURE, {curvature_radius = 7, curvature_range = Vector2(-9, 0)}),
		mask(KarstMask.KIND_SLOPE, {operation = KarstMask.OPERATION_ADD, strength = 0.5}),
		mask(KarstMask.KIND_NOISE, {noise_seed = 4, invert = true}),
		mask(KarstMask.KIND_FLOW, {operation = KarstMask.OPERATION_SUBTRACT}),
		mask(KarstMask.KIND_IMAGE, {image = picture}),
		shape_mask(add(Node3D.new(), {name = "Site"}), {invert = true}),
	]
	var terrain = lifted(masks, {amplitude = 40.0, generate_on_ready = false})
	terrain.layers.push_front(KarstErosionLayer.new())
	check_equal(terrain.save_preset("user://masks.ron"), ERR_INVALID_PARAMETER)
	check_contains(terrain.get_last_error(), "image")
	picture.take_over_path("user://gradient.tres")
	check_equal([terrain.save_preset("user://masks.ron"), terrain.generate()], [OK, OK])
	check(terrain.get_height_range().y > 50)
	var loaded = add(ProceduralTerrain.new(), {generate_on_ready = false})
	check_equal(loaded.load_preset("user://masks.ron"), OK)
	var scene = PackedScene.new()
	scene.pack(terrain)
	ResourceSaver.save(scene, "user://masks.tscn")
	for copy in [loaded, add(load("user://masks.tscn").instantiate())]:
		copy.generate_async()
		await worker_done(func(): return not copy.is_generating())
		check(copy.get_heightmap().get_data() == terrain.get_heightmap().get_data())


func test_a_new_mask_has_the_defaults_that_a_preset_gives_it():
	var text = "TerrainPreset(version: 1, layers: [(kind: Noise(), mixing: (masks: [()]))])"
	var terrain = lifted([])
	check_equal(terrain.load_preset(write_file("plain.ron", text)), OK)
	check_equal(var_to_str(terrain.layers[0].masks[0]), var_to_str(mask(KarstMask.new().kind)))


func test_a_bad_mask_is_named_and_the_land_stays():
	var terrain = lifted([null])
	var mesh = terrain.get_mesh()
	check(is_covered(terrain, 0, 0))
	for row in [
		[mask(99), "kind"],
		[mask(KarstMask.KIND_FLOW, {flow_range = Vector2(NAN, 1)}), "flow_range"],
		[mask(KarstMask.KIND_CURVATURE, {curvature_radius = 99}), "curvature_radius"],
		[mask(KarstMask.KIND_IMAGE, {image = Curve.new()}), "image"],
		[shape_mask(add(Node3D.new(), {position = Vector3.ONE * 1e20})), "a coordinate"],
		[shape_mask(add(collider(WorldBoundaryShape3D.new(), {}))), "its node's WorldBoundary"],
	]:
		terrain.layers[0].masks = [null, row[0]]
		check_equal(terrain.generate(), ERR_INVALID_PARAMETER)
		check_contains(terrain.get_last_error(), "in layer 0, in mask 1, " + row[1])
		check_equal(terrain.get_mesh(), mesh)


func test_a_mask_whose_node_is_gone_covers_nothing():
	var site = add(Node3D.new())
	var terrain = lifted([shape_mask(site)])
	site.free()
	check(is_covered(terrain, 0, 0) and terrain.generate() == OK and not is_covered(terrain, 0, 0))


func test_a_mask_is_named_after_its_kind_until_it_gets_a_name_of_its_own():
	var it = KarstMask.new()
	var kind_property = it.get_property_list().filter(func(entry): return entry.name == "kind")[0]
	var choices = kind_property.hint_string.split(",")
	for kind in choices.size():
		it.kind = kind
		check_equal(it.resource_name, choices[kind])
	it.resource_name = "Banks"
	it.kind = KarstMask.KIND_SLOPE
	check_equal(it.resource_name, "Banks")
