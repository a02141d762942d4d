extends "res://edits_suite.gd"
## Edits in files and on peers, and the property that loaded edits give what the live ones gave.


func edit_at_random(terrain, random):
	var place = Vector3(random.randf_range(-66, 66), random.randf_range(-5, 9), 0)
	place = place.rotated(Vector3.UP, random.randf() * TAU).clampf(-62, 62)
	var brush = KarstBrush.new()
	brush.tool = random.randi_range(0, KarstBrush.TOOL_ERASE)
	brush.radius = random.randf_range(1.5, 6.0 if brush.tool == KarstBrush.TOOL_CUT_HOLE else 25.0)
	brush.falloff = random.randf()
	brush.ramp_start = place.rotated(Vector3.UP, 0.8)
	if brush.tool == KarstBrush.TOOL_RAISE:
		brush.strength = random.randf_range(-9, 9)
	check_equal(terrain.apply_brush(brush, place), OK, terrain.get_last_error())


## The height of the collider under each of many points, or NAN for a hole.
func collider_heights(terrain):
	terrain.load_collision_at(Vector3.ZERO, 90.0)
	await frames(1)
	var heights = []
	for index in 1600:
		var hit = ray_down(Vector3(index % 40 * 3.1 - 61.37, 0, index / 40 * 3.1 - 61.21))
		heights.append(hit.position.y if hit else NAN)
	return heights


func shown_by(terrain):
	terrain.finish_streaming()
	var chunks = meshes_of(terrain)
	for chunk in chunks:
		chunks[chunk] = arrays_of(chunks[chunk])
	return [chunks, arrays_of(terrain.get_mesh()), await collider_heights(terrain)]


func test_any_edits_give_the_meshes_and_colliders_of_a_fresh_terrain_that_loads_them():
	var eroded = {layers = [with(KarstErosionLayer.new(), {scales = 2})]}
	var kinds = KINDS + [KINDS[2].merged(eroded), KINDS[0].merged({cave_enabled = true})]
	for index in kinds.size():
		var random = with(RandomNumberGenerator.new(), {seed = index})
		var terrain = add(ProceduralTerrain.new(), kinds[index])
		terrain.edits = KarstTerrainEdits.new()
		await collider_heights(terrain)
		var snapshot = terrain.edits.snapshot()
		for turn in 60:
			edit_at_random(terrain, random)
			if turn % 20 == 12:
				snapshot = terrain.edits.snapshot()
			elif turn % 20 == 16:
				terrain.edits.copy_from(snapshot)
			if random.randf() < 0.5:
				await frames(1)
		await streamed(terrain)
		var live = await shown_by(terrain)
		check_equal(terrain.save_edits("user://random.edits"), OK)
		terrain.free()

		var fresh = with(ProceduralTerrain.new(), kinds[index])
		check_equal(fresh.load_edits("user://random.edits"), OK)
		var loaded = await shown_by(add(fresh))
		check_equal(live[0].size(), loaded[0].size(), str(index))
		for chunk in loaded[0]:
			check(live[0].get(chunk) == loaded[0][chunk], "%s of kind %d" % [chunk, index])
		check(live[1] == loaded[1], str(index))
		check(loaded[2].any(is_nan), "there is no hole")
		for point in live[2].size():
			var pair = [live[2][point], loaded[2][point]]
			check(pair.all(is_nan) or absf(pair[0] - pair[1]) < 0.03, str(index, pair))
		fresh.free()


func test_a_peer_gets_the_same_bits_from_small_changes():
	var random = with(RandomNumberGenerator.new(), {seed = 5})
	var host = endless({edits = KarstTerrainEdits.new()})
	var peer = endless({edits = KarstTerrainEdits.new()})
	var sent = 0
	for turn in 30:
		edit_at_random(host, random)
		if turn == 20:
			host.erase_edits(Vector3.ZERO, 200.0)
		elif turn == 11:
			host.edits.copy_from(KarstTerrainEdits.new())
		if turn % 3 == 2:
			check_equal(peer.edits.apply_changes(host.edits.get_changes_since(sent)), OK)
			sent = host.edits.get_revision()
			check(peer.edits.data == host.edits.data and heights_of(peer) == heights_of(host))
	host.raise(Vector3(1000, 0, 1000), 2.0, 1.0)
	check(host.edits.get_changes_since(sent).size() < 300)
	var latecomer = KarstTerrainEdits.new()
	check_equal(latecomer.apply_changes(host.edits.get_changes_since(0)), OK)
	check(latecomer.data == host.edits.data)


func test_every_kind_of_file_comes_back_whole():
	var terrain = add(ProceduralTerrain.new(), KINDS[0])
	terrain.raise(Vector3(3, 0, 4), 20.0, 4.0)
	terrain.cut_hole(Vector3(9, 0, 0), 2.0)
	var data = terrain.edits.data
	for file in ["user://land.edits", "user://land.res", "user://land.tres", "user://Ländle.SAV"]:
		check_equal(terrain.save_edits(file), OK)
		terrain.edits.clear()
		check_equal(terrain.load_edits(file), OK)
		check(terrain.edits.data == data, file)
	check(load("user://land.res").data == data)
	ResourceSaver.save(terrain.edits, "user://packed.res", ResourceSaver.FLAG_COMPRESS)
	terrain.edits = null
	check_equal(terrain.load_edits("user://packed.res"), OK)
	check(terrain.edits.data == data)


func test_a_file_that_does_not_fit_gives_a_cause_and_changes_nothing():
	var terrain = add(ProceduralTerrain.new(), KINDS[0].merged({cell_size = 2.0}))
	terrain.raise(Vector3.ZERO, 20.0, 4.0)
	var other_cells = terrain.edits.data
	terrain.free()
	terrain = add(ProceduralTerrain.new(), KINDS[0])
	terrain.raise(Vector3.ZERO, 20.0, 4.0)
	var data = terrain.edits.data
	var flipped = data.duplicate()
	flipped[-9] ^= 4
	var newer = data.duplicate()
	newer[8] = 3
	var files = [
		[other_cells, "cell_size of 2"],
		[flipped, "damaged"],
		[data.slice(0, -1), "cut short"],
		[newer, "version 3"],
		[PackedByteArray([1, 2, 3]), "no terrain edits"],
	]
	for file in files:
		var bad = FileAccess.open("user://bad.edits", FileAccess.WRITE)
		bad.store_buffer(file[0])
		bad.close()
		check(terrain.load_edits("user://bad.edits") != OK)
		check_contains(terrain.get_last_error(), file[1])
		check(terrain.edits.apply_changes(file[0]) != OK)
		check_contains(terrain.edits.get_last_error(), file[1])
	check_equal(terrain.load_edits("user://missing.edits"), ERR_FILE_NOT_FOUND)
	check(terrain.edits.data == data)


func test_edits_wait_unharmed_while_the_cell_size_is_another():
	var terrain = add(ProceduralTerrain.new(), {amplitude = 0.0})
	terrain.raise(Vector3.ZERO, 8.0, 4.0)
	with(terrain, {cell_size = 2.0}).generate()
	check(terrain.raise(Vector3.ZERO, 8.0, 1.0) != OK)
	check_contains(terrain.get_last_error(), "cell_size of 1")
	check_equal(terrain.get_height_at(Vector3.ZERO), 0.0)
	with(terrain, {cell_size = 1.0}).generate()
	check_equal(terrain.get_height_at(Vector3.ZERO), 4.0)


func test_memory_follows_the_touched_area_and_not_the_number_of_edits():
	var terrain = endless()
	terrain.raise(Vector3(5e4, 0, 9e4), 8.0, -1.0)
	var first = terrain.edits.get_memory_bytes()
	for turn in 200:
		terrain.raise(Vector3(5e4, 0, 9e4), 8.0, -0.01)
	check(first < 20000 and terrain.edits.get_memory_bytes() == first)
