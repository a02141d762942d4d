extends "res://instances_suite.gd"


func test_ids_outlast_generate_and_a_visit_elsewhere():
	await on_each(
		func(scatter):
			edit_a_little(scatter)
			var first = standing(scatter)
			check(first.size() > 70 and not first.has(0), first.size())
			check_equal([terrain.generate(), scatter.generate()], [OK, OK])
			check_same(standing(scatter), first)
			camera.position.x = 3000.0
			await streamed(scatter)
			check(drawn(scatter).all(func(at): return at.length() > 60.0))
			check_same(standing(scatter), first)
			check(first.keys().all(scatter.has_instance))
			camera.position.x = 0.0
			await streamed(scatter)
			check_same(standing(scatter), first)
			check_drawn_as_told(scatter)
	)


func test_ids_and_edits_outlast_origin_shifts():
	await on_each(
		func(scatter):
			var gone = edit_a_little(scatter)
			var first = standing(scatter)
			var shifts = []
			terrain.origin_shifted.connect(shifts.append)
			terrain.shift_origin(Vector3(3000, 0, -700))
			var by = shifts[0]
			var there = AABB(AROUND.position + by, AROUND.size)
			check_same(standing(scatter, there), first, by)
			var id = standing(scatter, AABB(NEAR.position + by, NEAR.size)).keys()[2]
			await frames(2)
			check_equal(id_above(scatter, first[id] + by), id)
			check_equal([scatter.remove_instance(id), scatter.restore_instance(gone[1])], [OK, OK])
			var added = scatter.add_instance(by + Vector3(1.5, 0, 2.5))
			terrain.shift_origin(by)
			await streamed(scatter)
			var last = standing(scatter)
			check_equal([last.has(id), last.has(gone[0]), last.has(gone[1])], [false, false, true])
			check_near(last[added], on_ground(terrain, Vector3(1.5, 0, 2.5)), 0.01)
			check_drawn_as_told(scatter),
		[{}, as_scenes()],
		[LANDS[1]]
	)


func test_a_file_brings_them_to_a_new_terrain():
	await on_each(
		func(scatter):
			var untouched = standing(scatter)
			var gone = edit_a_little(scatter)
			var edited = standing(scatter)
			check_equal(terrain.save_edits("user://scatter.edits"), OK)
			var twin = terrain.duplicate()
			twin.edits = null
			terrain.free()
			terrain = add(twin)
			scatter = terrain.get_node("Trees")
			await streamed(scatter)
			check_same(standing(scatter), untouched)
			check_equal(terrain.load_edits("user://scatter.edits"), OK)
			check_same(standing(scatter), edited)
			await streamed(scatter)
			check_drawn_as_told(scatter)
			check_equal(gone.map(scatter.restore_instance), [OK, OK])
			check(gone.all(scatter.has_instance))
			terrain.edits.clear()
			check_same(standing(scatter), untouched)
	)
	DirAccess.remove_absolute("user://scatter.edits")


func test_a_peer_gets_the_same_from_the_changes():
	await on_each(
		func(scatter):
			var peer = with(terrain.duplicate(), {edits = KarstTerrainEdits.new()})
			add(SubViewport.new(), {own_world_3d = true}).add_child(peer)
			var theirs = peer.get_node("Trees")
			var gone = edit_a_little(scatter)
			check_equal(peer.edits.apply_changes(terrain.edits.get_changes_since(0)), OK)
			check(standing(theirs) == standing(scatter) and not gone.any(theirs.has_instance))
			var revision = terrain.edits.get_revision()
			check_equal(gone.map(scatter.restore_instance), [OK, OK])
			check(scatter.remove_instances(Vector3(35, 0, 35), 12.0).size() > 1)
			check_equal(peer.edits.apply_changes(terrain.edits.get_changes_since(revision)), OK)
			check(standing(theirs) == standing(scatter) and gone.all(theirs.has_instance))
			await streamed(theirs)
			check_drawn_as_told(theirs)
	)


func test_each_is_found_by_a_ray_and_by_its_position():
	var moved = FINITE.merged({position = Vector3(9, 4, -3), rotation = Vector3(0, 0.7, 0)})
	await on_each(
		func(scatter):
			var feet = standing(scatter, NEAR)
			check(feet.size() > 8)
			for id in feet:
				var pose = scatter.get_instance_transform(id)
				var hit = ray(pose * Vector3(0, 6, 0), pose * Vector3(0, 3, 0))
				check_equal(scatter.find_instance_from_hit(hit), id)
				check_equal(scatter.find_instance(feet[id] + Vector3(1, 50, 1)), id)
				check_equal(scatter.find_instance(feet[id] + Vector3(1, 0, 1), 1.4), 0)
				check_equal(scatter.find_instance(feet[id] + Vector3(2, 0, 0), 30.0), id)
				check_near(pose.origin, feet[id], 1e-3)
			var beside = feet.values()[0] + Vector3(2, 0, 0)
			check(terrain.is_ancestor_of(ray_down(beside).collider))
			check_equal(scatter.find_instance_from_hit(ray_down(beside)), 0)
			var rocks = trees_on(terrain, {name = "Rocks", collision_shape = null})
			check_equal(id_above(rocks, feet.values()[0]), 0, "by another scatter"),
		[{}, {sink = 0.3, ground_alignment = 1.0}, as_scenes()],
		LANDS + [moved]
	)


func test_colliders_follow_removing_restoring_and_adding_by_the_next_physics_frame():
	await on_each(
		func(scatter):
			var before = standing(scatter)
			var id = standing(scatter, NEAR).keys()[0]
			var foot = before[id]
			check_equal(scatter.remove_instance(id), OK)
			check_equal([scatter.has_instance(id), scatter.find_instance(foot)], [false, 0])
			var added = scatter.add_instance(foot + Vector3(3, 99, 0))
			var new_foot = scatter.get_instance_transform(added).origin
			check_near(new_foot, on_ground(terrain, foot + Vector3(3, 0, 0)), 0.01)
			await colliders_followed(scatter)
			check_near(ray_down(foot).position.y, foot.y, 0.05, "so its collider is left")
			check_equal(id_above(scatter, new_foot), added)
			await streamed(scatter)
			check_drawn_as_told(scatter)
			check_equal([scatter.restore_instance(id), scatter.remove_instance(added)], [OK, OK])
			check(standing(scatter) == before)
			await colliders_followed(scatter)
			check_equal(id_above(scatter, foot), id)
			check_near(ray_down(new_foot).position.y, new_foot.y, 0.05)
			await streamed(scatter)
			check_drawn_as_told(scatter)
	)


func test_it_tells_the_kind_and_the_node_of_each():
	terrain = add(ProceduralTerrain.new(), FINITE)
	var meshes = [BoxMesh.new(), SphereMesh.new()] as Array[Mesh]
	var scatter = trees_on(terrain, as_scenes().merged({meshes = meshes}, true))
	await streamed(scatter)
	var seen = {}
	for node in shown_nodes(scatter):
		var is_mesh = node is MultiMeshInstance3D
		var kind = meshes.find(node.multimesh.mesh) if is_mesh else 2
		for place in places_of(node):
			var id = scatter.find_instance(place)
			check_equal(scatter.get_instance_kind(id), kind)
			check_equal(scatter.get_instance_node(id), null if is_mesh else node)
			seen[kind] = id
	check_equal(seen.size(), 3)
	scatter.remove_instance(seen[2])
	await streamed(scatter)
	check_equal([scatter.get_instance_kind(seen[2]), scatter.get_instance_node(seen[2])], [2, null])


func test_none_stands_over_a_hole_or_on_ground_that_was_dug_too_steep():
	await on_each(
		func(scatter):
			var before = standing(scatter)
			var ids = standing(scatter, NEAR).keys().slice(0, 2)
			terrain.cut_hole(before[ids[0]], 3.0)
			terrain.raise(before[ids[1]] + Vector3(2, 0, 0), 4.0, -6.0)
			check_equal(ids.map(scatter.has_instance), [false, false])
			check_equal(scatter.add_instance(before[ids[0]]), 0)
			check_contains(scatter.get_last_error(), "hole")
			await streamed(scatter)
			check_drawn_as_told(scatter)
			terrain.erase_edits(Vector3.ZERO, 50.0)
			check(standing(scatter) == before),
		[{slope_range = Vector2(0, 40)}]
	)


func test_a_hit_on_one_that_is_gone_names_no_other():
	terrain = add(ProceduralTerrain.new(), FINITE)
	var scatter = trees_on(terrain)
	await streamed(scatter)
	terrain.load_collision_at(Vector3.ZERO, 40.0)
	await frames(1)
	var feet = standing(scatter, NEAR)
	for id in feet:
		var hit = ray_down(feet[id])
		check_equal(scatter.remove_instance(scatter.find_instance_from_hit(hit)), OK)
		await frames(1)
		check_equal(scatter.find_instance_from_hit(hit), 0)


func test_a_circle_is_cleared_and_restored():
	await on_each(
		func(scatter):
			var before = standing(scatter)
			var within = func(radius):
				var ids = before.keys().filter(func(id): return flat_length(before[id]) <= radius)
				ids.sort()
				return PackedInt64Array(ids)
			var removed = scatter.remove_instances(Vector3(0, 80, 0), 30.0)
			removed.sort()
			check(removed.size() > 15 and removed == within.call(30.0), removed.size())
			check_equal(scatter.remove_instances(Vector3.ZERO, 30.0).size(), 0)
			var restored = scatter.restore_instances(Vector3.ZERO, 15.0)
			restored.sort()
			check_equal(restored, within.call(15.0))
			await streamed(scatter)
			check_drawn_as_told(scatter)
			scatter.restore_instances(Vector3.ZERO, 40.0)
			check(standing(scatter) == before and terrain.edits.is_empty())
	)


func test_edits_belong_to_one_name_and_outlast_other_rules():
	terrain = add(ProceduralTerrain.new(), FINITE)
	var trees = trees_on(terrain)
	var twins = trees_on(terrain, {name = "Twins"})
	var id = standing(trees, NEAR).keys()[0]
	var added = trees.add_instance(Vector3(1, 0, 1))
	trees.remove_instance(id)
	var state = func(scatter): return [id, added].map(scatter.has_instance)
	check_equal([state.call(trees), state.call(twins)], [[false, true], [true, false]])
	with(trees, {name = "Renamed"}).generate()
	check_equal(state.call(trees), [true, false])
	with(trees, {edit_name = "Trees", scale_range = Vector2(2, 3)}).generate()
	check_equal(state.call(trees), [false, true])
	var first_seed = terrain.seed
	with(terrain, {seed = 5}).generate()
	with(trees, {density = 0.0, spacing = 9.0}).generate()
	check_equal(standing(trees).keys(), [added])
	check_near(standing(trees)[added], on_ground(terrain, Vector3(1, 0, 1)), 0.01)
	with(terrain, {seed = first_seed}).generate()
	with(trees, {density = 1.0, spacing = 7.0}).generate()
	check_equal([state.call(trees), state.call(twins)], [[false, true], [true, false]])
	check_equal(trees.restore_instance(id), OK)


func test_a_crater_moves_its_trees_and_none_blinks():
	await on_each(
		func(scatter):
			var before = standing(scatter)
			var id = standing(scatter, NEAR).keys()[0]
			var count = drawn(scatter).size()
			var is_far = func(node):
				return places_of(node).all(func(at): return at.distance_to(before[id]) > 60.0)
			var far = shown_nodes(scatter).filter(is_far)
			var content = func(node):
				return [places_of(node), node.get("multimesh")] if is_instance_valid(node) else []
			var far_content = far.map(content)
			check(far.size() > 3, far.size())
			for dig in 12:
				check_equal(terrain.raise(before[id], 8.0, -0.25), OK)
				for frame in dig % 3:
					check_equal(
						[drawn(scatter).size(), scatter.get_instance_count()], [count, count]
					)
					await get_tree().process_frame
			var foot = before[id] + Vector3.DOWN * 3.0
			check_near(scatter.get_instance_transform(id).origin, foot, 0.15)
			while scatter.is_streaming():
				check_equal(drawn(scatter).size(), count)
				OS.delay_msec(2)
				await get_tree().process_frame
			await frames(1)
			check_drawn_as_told(scatter)
			var scale = scatter.get_instance_transform(id).basis.get_scale().y
			check_near(ray_down(foot).position.y, foot.y + 4.0 * scale, 0.15)
			var after = standing(scatter)
			for other in before:
				if flat_length(before[other] - foot) > 10.0:
					check_equal(after[other], before[other])
			check(far.map(content) == far_content, "a far tile was made anew")
	)


func test_none_blinks_while_its_neighbours_are_felled():
	await on_each(
		func(scatter):
			var count = drawn(scatter).size()
			for id in standing(scatter, NEAR):
				scatter.remove_instance(id)
				count -= 1
				check(drawn(scatter).size() >= count)
				await get_tree().process_frame
				check(drawn(scatter).size() >= count)
			await streamed(scatter)
			check_equal([drawn(scatter).size(), scatter.get_instance_count()], [count, count])
	)


func test_scenes_keep_their_nodes_across_edits_and_generate():
	await on_each(
		func(scatter):
			var nodes = nodes_by_id(scatter)
			var ids = standing(scatter, NEAR).keys()
			var placed = watch_scenes(scatter)
			nodes[ids[0]].free()
			nodes.erase(ids[0])
			var check_kept = func():
				await streamed(scatter)
				check(nodes_by_id(scatter) == nodes, "a node was replaced")
				check_equal(placed.keys(), [])
			var height = nodes[ids[1]].global_position.y
			terrain.raise(nodes[ids[1]].global_position, 30.0, 3.0)
			await check_kept.call()
			check_near(nodes[ids[1]].global_position.y, height + 3.0, 0.05)
			note_case(case_name + ", the terrain's generate()")
			terrain.generate()
			await check_kept.call()
			scatter.generate()
			await check_kept.call()
			with(terrain, {amplitude = 9.0}).generate_async()
			await terrain.generated
			await check_kept.call()
			var foot = nodes[ids[1]].global_position
			check_near(foot, on_ground(terrain, foot), 0.01)
			scatter.remove_instance(ids[2])
			var removed = nodes[ids[2]]
			nodes.erase(ids[2])
			await check_kept.call()
			check(not is_instance_valid(removed))
			scatter.restore_instance(ids[2])
			await streamed(scatter)
			check_equal(placed, {ids[2]: [nodes_by_id(scatter)[ids[2]]]}),
		[as_scenes()]
	)


func test_a_scene_may_be_removed_as_it_is_placed():
	await on_each(
		func(scatter):
			var count = drawn(scatter).size()
			var codes = []
			scatter.scene_placed.connect(func(_node, id): codes.append(scatter.remove_instance(id)))
			var added = scatter.add_instance(Vector3(2, 0, 2))
			await streamed(scatter)
			await streamed(scatter)
			check_equal([codes, scatter.has_instance(added)], [[OK], false])
			check_equal(drawn(scatter).size(), count),
		[as_scenes()]
	)


func test_bad_input_is_named_and_changes_nothing():
	await on_each(
		func(scatter):
			edit_a_little(scatter)
			var before = [standing(scatter), terrain.edits.get_revision()]
			for id in [0, 12345, -1, -9223372036854775807]:
				check(not scatter.has_instance(id))
				for method in [scatter.remove_instance, scatter.restore_instance]:
					check_equal(method.call(id), ERR_DOES_NOT_EXIST)
					check_contains(scatter.get_last_error(), "id %d" % id)
				check_equal(scatter.get_instance_transform(id), Transform3D.IDENTITY)
			var circles = [[Vector3(NAN, 0, 0), 5.0, "position"], [Vector3.INF, 5.0, "position"]]
			circles += [NAN, INF, -1.0, 1e9].map(func(size): return [Vector3.ZERO, size, "radius"])
			for circle in circles:
				for method in ["find_instance", "remove_instances", "restore_instances"]:
					scatter.find_instance(Vector3.ZERO)
					check(not scatter.call(method, circle[0], circle[1]), [method, circle])
					check_contains(scatter.get_last_error(), circle[2])
			for place in [Vector3(NAN, 0, 0), Vector3(0, 0, INF), Vector3(1e30, 0, 0)]:
				check_equal(scatter.add_instance(place), 0)
				check_contains(scatter.get_last_error(), "position")
			var hit = ray_down(standing(scatter, NEAR).values()[0])
			var freed = Node.new()
			var odd = [{}, {collider = 3}, {collider = null}, {collider = freed}, {collider = self}]
			freed.free()
			odd += [hit.merged({shape = 9999}, true), hit.merged({shape = "x"}, true)]
			for one in odd:
				check_equal(scatter.find_instance_from_hit(one), 0)
			check(before == [standing(scatter), terrain.edits.get_revision()]),
		[{}]
	)


func test_it_claims_no_success_where_nothing_stands():
	terrain = add(ProceduralTerrain.new(), FINITE)
	var scatter = trees_on(terrain)
	var id = standing(scatter, NEAR).keys()[0]
	check_equal(scatter.add_instance(Vector3(500, 0, 0)), 0)
	check_contains(scatter.get_last_error(), "off the terrain")
	with(scatter, {density = 0.0}).generate()
	check_equal(scatter.remove_instance(id), ERR_DOES_NOT_EXIST)
	check_equal(scatter.restore_instance(id), ERR_DOES_NOT_EXIST)
	terrain.remove_child(scatter)
	terrain.free()
	add(scatter)
	check_equal(scatter.remove_instance(id), ERR_UNCONFIGURED)
	check_equal([scatter.add_instance(Vector3.ZERO), scatter.find_instance(Vector3.ZERO)], [0, 0])
	check_contains(scatter.get_last_error(), "land")
