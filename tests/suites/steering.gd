extends "res://collector_suite.gd"


func steered(kinds, properties = {}, body = null):
	var steering = attach(
		add(Node3D.new()) if body == null else body, KarstSteering.new(), properties
	)
	kinds.map(steering.add_behavior)
	return steering


func place_of(steering):
	return steering.get_parent().global_position


func test_with_nothing_set_it_wanders_and_keeps_to_the_ground():
	var terrain = add(ProceduralTerrain.new(), {resolution = Vector2i(65, 65)})
	var sheep = add(Node3D.new(), {position = Vector3.UP * terrain.get_height_at(Vector3.ZERO)})
	steered([], {}, sheep)
	var farthest = 0.0
	for second in 20:
		await seconds(1)
		check_near(sheep.position.y, terrain.get_height_at(sheep.position), 0.1)
		farthest = maxf(farthest, Vector2(sheep.position.x, sheep.position.z).length())
	check(farthest > 4 and farthest < 12, farthest)


func test_a_body_arrives_round_a_pillar_and_faces_its_way():
	add_box(Vector3(99, 1, 99), Vector3.DOWN / 2)
	add_box(Vector3(2, 3, 2), Vector3(6, 1.5, 0))
	var body = add_body(CapsuleShape3D.new(), Vector3.UP, CharacterBody3D.new())
	var goal = add(Marker3D.new(), {position = Vector3(14, 0, 0)})
	steered([], {target = goal}, body)
	await seconds(8)
	check_near(body.position, Vector3(14, 1, 0), 0.1)
	check(body.basis.z.x < -0.7)
	goal.free()
	await seconds(2)
	check_near(body.position, Vector3(14, 1, 0), 0.1)


func test_in_flight_pursuit_meets_a_crossing_target_sooner_than_seek():
	var prey = add(Node3D.new(), {position = Vector3(0, 8, -9)})
	var hunters = [KarstSteeringBehavior.KIND_SEEK, KarstSteeringBehavior.KIND_PURSUIT].map(
		func(kind): return steered([kind], {flying = true, target = prey})
	)
	var times = [0, 0]
	for frame in 600:
		prey.position.x += 0.05
		await frames(1)
		for index in 2:
			if times[index] == 0 and place_of(hunters[index]).distance_to(prey.position) < 0.5:
				times[index] = frame
	check(times[1] > 0 and times[0] > 1.25 * times[1], times)
	var meeting = KarstSteering.get_intercept_time(
		Vector3.ZERO, 5, Vector3(12, 0, 0), Vector3(0, 0, 4)
	)
	check_equal(meeting, 4.0)


func test_a_field_is_about_every_member_of_its_group():
	for z in [-1, 1]:
		add(Marker3D.new(), {position = Vector3(-1, 0, z)}).add_to_group("fires")
	var steering = steered([])
	steering.add_behavior(KarstSteeringBehavior.KIND_REPULSION).group = &"fires"
	await seconds(4)
	check(place_of(steering).x > 2.8 and absf(place_of(steering).z) < 0.01, place_of(steering))


func test_only_the_same_flock_keeps_apart():
	var three = [&"a", &"a", &"b"].map(
		func(flock): return steered([KarstSteeringBehavior.KIND_SEPARATION], {flock = flock})
	)
	await seconds(3)
	check(place_of(three[0]).distance_to(place_of(three[1])) > 1.4)
	check_equal(place_of(three[2]), Vector3.ZERO)


func test_it_interposes_and_manual_mode_only_publishes():
	var ends = [-2, 8].map(func(x): return add(Marker3D.new(), {position = Vector3(x, 0, 4)}))
	var settings = {target = ends[0], other_target = ends[1]}
	var moving = steered([KarstSteeringBehavior.KIND_INTERPOSE], settings)
	settings.movement_mode = KarstSteering.MOVEMENT_MANUAL
	var manual = steered([KarstSteeringBehavior.KIND_INTERPOSE], settings)
	await seconds(5)
	check_near(place_of(moving), Vector3(3, 0, 4), 0.05)
	check_equal(place_of(manual), Vector3.ZERO)
	check_near(manual.desired_velocity, Vector3(2.4, 0, 3.2), 0.05)


func test_bad_settings_are_named_and_move_nothing_to_nowhere():
	var steering = steered([KarstSteeringBehavior.KIND_WANDER])
	for row in [
		[steering, "max_speed"],
		[steering, "max_force"],
		[steering, "smoothing"],
		[steering.behaviors[0], "weight"],
		[steering.behaviors[0], "distance"],
	]:
		var good = row[0].get(row[1])
		row[0].set(row[1], NAN)
		await frames(3)
		check_contains(steering.get_last_error(), row[1])
		check(place_of(steering).is_finite())
		row[0].set(row[1], good)


func test_tile_chases():
	var far = Vector2i(4, -2)
	check_equal(KarstSteering.get_chase_step(Vector2i.ZERO, far), Vector2i(1, -1))
	check_equal(KarstSteering.get_flee_step(Vector2i.ZERO, far, false), Vector2i(-1, 0))
	var line = [Vector2i(1, 0), Vector2i(2, -1), Vector2i(3, -1), far]
	check_equal(Array(KarstSteering.get_line_chase(Vector2i.ZERO, far)), line)
