extends "res://tactics_suite.gd"
## Point queries, from scripts and in trees.

const GO_AND_STAY := [
	'MoveTo(key: "spot", pace: Chase)', 'EmitEvent(name: "there")', "Wait(seconds: 1e6)"
]


func after_query(fields):
	return sequence(['FindSpot(key: "spot", %s)' % fields] + GO_AND_STAY)


func test_cover_hides_the_whole_body_and_is_reached_on_every_map():
	for map in WAYS:
		note_case(map)
		ground()
		pillar(0.5, -1, Vector3(3, 1.2, 0.5))
		pillar(-2.5, 1, Vector3(0.4, 3, 0.4))
		pillar(5.3, 2.2, Vector3(1.1, 2.5, 1.1))
		await make_map(map)
		var hider = character(Vector3.ZERO, 'kind: MoveTo(key: "spot", pace: Chase)')
		await frames(2)
		var spot = hider.find_cover(EYE, 12.0)
		check(spot.x > 5 and spot.z > 2.2 and spot.z < 6 and is_hidden(spot), spot)
		check_equal(hider.find_cover(EYE, 4.0), Vector3.INF)
		hider.blackboard.spot = hider.find_cover(EYE, 12.0)
		await seconds(6)
		check_near(hider.position, spot, 0.08, map)
		check(is_hidden(hider.position))
		await clear()


func test_cover_that_is_shut_in_or_a_long_way_round_loses_to_other_cover():
	for map in WAYS:
		note_case(map)
		ground()
		for side in [-1, 1]:
			pillar(-3, side * 2, Vector3(4.4, 2.5, 0.4))
			pillar(-3 + side * 2, 0, Vector3(0.4, 2.5, 4.4))
		await make_map(map)
		var hider = character(Vector3(-0.2, 0, -2.5))
		await frames(2)
		var spot = hider.find_cover(EYE, 10.0)
		check(
			is_hidden(spot) and not AABB(Vector3(-5, -1, -2), Vector3(4, 5, 4)).has_point(spot),
			spot
		)
		var inside = "(generator: Grid, radius: 1.0, around_subject: true, tests: [%s])"
		check(hider.find_spot(inside % "", Vector3(-3, 0, 0)).is_finite())
		check_equal(hider.find_spot(inside % "(test: PathLength)", Vector3(-3, 0, 0)), Vector3.INF)
		await clear()


func test_a_flyer_hides_behind_something_in_the_air():
	add_box(Vector3(3, 3, 1), Vector3(4, 8, 0))
	grid = add(NavGrid3D.new(), {size = Vector3(32, 32, 32), cell_size = 0.5})
	var flyer = character(Vector3(0, 6, 0))
	await frames(3)
	var spot = flyer.find_cover(Vector3(0, 8, -12), 10.0)
	for offset in [Vector3.LEFT, Vector3.RIGHT, Vector3.UP, Vector3.DOWN]:
		check(spot.is_finite() and is_blocked(Vector3(0, 8, -12), spot + offset * 0.35), spot)


func test_cover_is_found_behind_a_hill_on_finite_and_endless_land():
	for is_endless in [false, true]:
		var terrain = add(
			ProceduralTerrain.new(), {endless = is_endless, amplitude = 2.0, view_distance = 100.0}
		)
		terrain.raise(Vector3(6, 0, -3), 5.0, 4.0)
		grid = add(
			NavGrid3D.new(),
			{size = Vector3(40, 24, 40), cell_size = 0.5, mode = NavGrid3D.MODE_WALK}
		)
		var start = Vector3(-2, terrain.get_height_at(Vector3(-2, 0, 0)), 0)
		var hider = character(start, 'kind: MoveTo(key: "spot", pace: Chase)')
		await seconds(0.5)
		var eye = EYE + Vector3.UP * terrain.get_height_at(EYE)
		var spot = hider.find_cover(eye, 15.0)
		check_near(spot.y, terrain.get_height_at(spot), 0.15)
		hider.blackboard.spot = spot
		await seconds(10)
		check_near(hider.position, spot, 0.3)
		check(is_hidden(hider.position, eye), spot)
		var surface = terrain.get_surface_at(start)
		var query = "(generator: Grid, radius: 12.0, tests: [(test: Surface, surface: %d)])"
		check_equal(terrain.get_surface_at(hider.find_spot(query % surface, null)), surface)
		check_equal(hider.find_spot(query % 31, null), Vector3.INF)
		await clear()


func test_no_two_take_one_spot_and_a_spot_is_free_again_after_each_kind_of_end():
	ground()
	pillar(0, 0, Vector3(1.2, 2.5, 0.5))
	var query = '(generator: Group, group: "posts", radius: 20.0, tests: [(test: HiddenFrom)])'
	var post = add(Marker3D.new(), {position = Vector3(0, 0, 1)})
	post.add_to_group("posts")
	var waiting = character(Vector3(-5, 0, 0))
	var endings = [
		func(it): it.release_spot(),
		func(it): it.reset(),
		func(it): it.enabled = false,
		func(it): it.free(),
	]
	for end in endings:
		var first = character(Vector3(5, 0, get_child_count()))
		await frames(2)
		check_near(first.find_spot(query, EYE), post.position, 0.01)
		check_equal(waiting.find_spot(query, EYE), Vector3.INF)
		end.call(first)
		await frames(2)
		check_near(waiting.find_spot(query, EYE), post.position, 0.01)
		waiting.release_spot()


func test_a_crowd_takes_cover_each_on_a_spot_of_its_own():
	ground()
	for x in [-6, 0, 6]:
		pillar(x, 2, Vector3(3, 2.5, 0.5))
	await make_map("grid")
	var threat = person(Vector3(0, 0, -12))
	var root = after_query('preset: Cover, about: "friend"')
	var hiders = range(10).map(func(index): return character(Vector3(index * 1.2 - 6, 0, -1), root))
	for hider in hiders:
		hider.blackboard.friend = threat
	await seconds(12)
	for hider in hiders:
		check(is_hidden(hider.position, Vector3(0, 1.8, -12)), hider.position)
		check(
			hiders.all(
				func(it): return it == hider or it.position.distance_to(hider.position) > 0.7
			)
		)


func test_each_preset_does_what_its_name_says():
	ground()
	pillar(0, 2, Vector3(5, 2.5, 0.5))
	await make_map("grid")
	var threat = person(Vector3(0, 0, -4))
	threat.rotation.y = PI
	var asker = character(Vector3(0, 0, 3), "kind: Wait(seconds: 1e6)", {target_group = &"nobody"})
	await frames(2)
	var head = Vector3(0, 1.8, -4)
	var firing = asker.find_spot("(preset: FiringPosition)", threat)
	check(
		not is_blocked(head, firing + Vector3.UP * 1.6) and firing.distance_to(asker.position) < 5,
		firing
	)
	var flank = asker.find_spot("(preset: Flank)", threat) - Vector3(0, 0, -4)
	check(flank.angle_to(Vector3.BACK) > deg_to_rad(90) and flank.length() >= 5, flank)
	check(asker.find_spot("(preset: Flee, radius: 8.0)", threat).z > 9)
	var hiding = asker.find_spot("(preset: Search)", Vector3.ZERO)
	check(is_blocked(asker.position + Vector3.UP * 1.62, hiding + Vector3.UP * 0.9), hiding)


func test_tests_filter_and_score():
	ground()
	slab(Vector3(2, 0, -1), Vector3(4, 0.25, 1))
	var asker = character()
	await frames(2)
	var script = write_file(
		"east.gd",
		"""extends KarstQueryTest
var limit := 0.0
func _score(point): return point.x / 5 if point.x < limit else NAN"""
	)
	var best = func(tests):
		return asker.find_spot(
			"(generator: Grid, radius: 5.0, spacing: 1.0, tests: [%s])" % tests, Vector3(0, 0, 9)
		)
	check_near(best.call("(test: Distance, weight: -1)"), Vector3(0, 0, 5), 0.01)
	check_near(best.call("(test: Distance, ideal: 12)"), Vector3(0, 0, -3), 0.01)
	check_near(best.call("(test: Distance, max: 7.5)"), Vector3(0, 0, 2), 0.01)
	check_near(best.call("(test: Height, min: 0.2)").y, 0.25, 0.01)
	check_near(best.call("(test: Angle, from_self: true, min: 179)"), Vector3(0, 0, 1), 0.01)
	var scripted = (
		'(test: Script, path: "%s", properties: {"limit": Float(4.5)}, weight: 1)' % script
	)
	check_near(best.call(scripted).x, 4.0, 0.01)
	character(Vector3(0, 0, -1.5))
	await frames(2)
	check_near(best.call("(test: AllyDistance, min: 3)"), Vector3(0, 0, 2), 0.01)


func test_a_low_wall_hides_one_who_crouches_but_not_from_above():
	ground()
	pillar(0, -2, Vector3(4, 1.2, 0.4))
	var asker = character()
	await frames(2)
	check_equal(asker.find_spot("(preset: Cover)", Vector3(0, 0, -12)), Vector3.INF)
	check(asker.find_spot("(preset: Cover, height: 1.0)", Vector3(0, 0, -12)).is_finite())
	var from_above = "(generator: Grid, tests: [(test: HiddenFrom, height: 1.0, eye_height: 30.0)])"
	check_equal(asker.find_spot(from_above, Vector3(0, 0, -12)), Vector3.INF)


func test_mistakes_have_their_cause_and_their_place():
	var cases = {
		"preset: Cover, tests: [(test: Comfort)]": "HiddenFrom",
		'preset: Cover, about: "count"': "of type Int",
		"generator: Group": "empty",
		"generator: Grid, radius: 2.0, inner_radius: 1.9, spacing: 3.0": "empty",
		"generator: Grid, radius: 90.0, spacing: 0.1": "4096",
		"radius: 2.0": "no candidates",
		"generator: Ring, tests: [(test: Distance)]": "needs a `min`",
		"generator: Ring, tests: [(test: PathLength, height: 1)]": "takes no `height`",
	}
	ground()
	var asker = character()
	await frames(2)
	for fields in cases:
		var tree = KarstBehaviorTree.new()
		var text = '(version: 1, blackboard: {%s}, root:\n(kind: FindSpot(key: "spot", %s)))'
		check_equal(tree.parse(text % [KEYS, fields]), ERR_PARSE_ERROR, fields)
		check_contains(tree.get_last_error(), "line 2, column")
		check_contains(tree.get_last_error(), cases[fields])
		check_equal(asker.find_spot("(%s)" % fields, EYE), Vector3.INF)
		check_contains(asker.get_last_error(), cases[fields])
	check_equal(asker.find_cover(EYE, NAN), Vector3.INF)
	check_contains(asker.get_last_error(), "radius")


func test_the_debug_information_explains_every_candidate():
	ground()
	pillar(3, 0)
	var asker = character()
	asker.add_child(KarstDebugView.new())
	await frames(3)
	var spot = asker.find_cover(EYE, 6.0)
	var query = asker.get_debug_info().query
	check_equal(query.answer, spot)
	check(query.notes.count("seen") > 100 and query.notes.count("") > 1)
	var best = query.scores[query.points.find(spot)]
	for index in query.points.size():
		check(
			query.scores[index] <= best if query.notes[index] == "" else is_nan(query.scores[index])
		)
	await frames(2)
	var labels = asker.find_children("*", "Label3D", true, false)
	check(labels.any(func(label): return label.text == "%.2f" % best))


func test_a_reserved_spot_is_saved():
	ground()
	pillar(6, 0)
	var first = character(Vector3.ZERO, after_query('preset: Cover, about: "home_position"'))
	first.home_position = Vector3(0, 0, -12)
	await seconds(1)
	var spot = first.blackboard.spot
	var text = first.save_state()
	first.free()
	var second = character(Vector3.ZERO, after_query('preset: Cover, about: "home_position"'))
	check_equal(second.load_state(text), OK)
	check_equal(second.get_debug_info().spot, spot)
	await seconds(6)
	check_near(second.position, spot, 0.08)


func test_a_squad_divides_the_hiding_places_and_finds_the_target():
	slab(Vector3(-14, -1, -16), Vector3(14, 0, 10))
	var places = [Vector3(-7, 0, -5), Vector3(7, 0, -5), Vector3(0, 0, -11)]
	for place in places:
		pillar(place.x, place.z + 1.6, Vector3(4, 2.5, 0.4))
		for side in [-1, 1]:
			pillar(place.x + side * 2, place.z + 0.4, Vector3(0.4, 2.5, 2.8))
	await make_map("grid", {size = Vector3(28, 12, 32)})
	var target = person(Vector3(0, 0, -3))
	var settings = {
		give_up_time = 0.2, search_time = 60.0, search_radius = 11.0, prediction_time = 0.0
	}
	settings.merge({searches_hiding_places = true, team = &"guards", nav_grid = grid})
	var guards = [-1, 1].map(
		func(x): return add(DebtCollectorAI.new(), settings.merged({position = Vector3(x, 0, 2)}))
	)
	await seconds(0.2)
	target.position = places[2] + Vector3(0, 1, 0.6)
	await eventually(
		func(): return guards.all(func(it): return it.blackboard.search_point != null), 15.0
	)
	var points = guards.map(func(it): return it.blackboard.search_point + Vector3.UP)
	check(is_blocked(points[0], points[1]), points)
	await eventually(func(): return guards.any(func(it): return it.target == target), 40.0)


func test_twelve_hiders_all_hide():
	ground()
	for index in 6:
		var place = Vector3(8, 0, 0).rotated(Vector3.UP, index * TAU / 6)
		pillar(place.x, place.z, Vector3(1.6, 2.5, 1.6))
	var bodies = []
	for index in 12:
		var body = add(
			Node3D.new(), {position = Vector3(5, 0, 0).rotated(Vector3.UP, index * 0.52)}
		)
		var steering = with(KarstSteering.new(), {target_position = Vector3(0.01, 0, 0)})
		steering.add_behavior(KarstSteeringBehavior.KIND_HIDE)
		body.add_child(steering)
		bodies.append(body)
	await seconds(15)
	for body in bodies:
		check(is_hidden(body.position, Vector3.UP * 1.6), body.position)


func test_the_task_that_steers_into_hiding_succeeds_there():
	ground()
	pillar(4, 0)
	var root = sequence(['Steer(behavior: Hide, key: "spot", pace: Chase)'] + GO_AND_STAY.slice(1))
	var hider = character(Vector3.ZERO, root, {starting_values = {spot = Vector3(0, 0, -12)}})
	var heard = events_of(hider)
	await eventually(func(): return not heard.is_empty(), 10.0)
	check(is_hidden(hider.position), hider.position)
