extends "res://collector_suite.gd"

const CORNERS := [Vector3(1, 0, 0), Vector3(5, 0, 0), Vector3(5, 0, 4)]
const BRISK := {normal_patrol_speed = 4.0, patrol_wait = 0.3, patrol_wait_deviation = 0.0}


func markers():
	var route = add(Node3D.new())
	for corner in CORNERS:
		attach(route, Marker3D.new(), {position = corner})
	return route


## The corners at which it halts, in order.
func halts(collector, count):
	var visited = []
	for frame in 60 * 30:
		await frames(1)
		var at = CORNERS.find_custom(
			func(corner): return corner.distance_to(collector.position) < 0.4
		)
		if at >= 0 and collector.speed == 0.0 and visited.slice(-1) != [at]:
			visited.append(at)
		if visited.size() == count:
			break
	collector.free()
	return visited


func test_it_takes_markers_in_each_order():
	var settings = BRISK.merged({patrol_route = markers()})
	check_equal(await halts(guard(settings), 6), [0, 1, 2, 0, 1, 2])
	settings.patrol_order = DebtCollectorAI.PATROL_BACK_AND_FORTH
	check_equal(await halts(guard(settings), 6), [0, 1, 2, 1, 0, 1])
	settings.patrol_order = DebtCollectorAI.PATROL_RANDOM
	var random = await halts(guard(settings), 14)
	check(random.size() == 14 and random.slice(0, 11) != random.slice(3), random)


func test_a_marker_sets_the_wait_and_the_way_to_face():
	var route = markers()
	route.get_child(0).set_meta("wait", 5)
	route.get_child(0).rotation.y = 2.0
	var collector = guard(BRISK.merged({patrol_route = route}))
	await seconds(5)
	check_near(collector.position, CORNERS[0], 0.3)
	check_near(collector.rotation.y, 2.0, 0.01)
	await seconds(1)
	check(collector.position.x > 2)
	route.free()
	await seconds(3)
	check_near(collector.position, Vector3.ZERO, 0.5)


func test_it_keeps_to_a_curve_both_ways_without_halting_in_the_bends():
	var curve = Curve3D.new()
	curve.add_point(Vector3.ZERO, Vector3.ZERO, Vector3(0, 0, 6))
	curve.add_point(Vector3(6, 0, 0), Vector3(0, 0, 6))
	var path = add(Path3D.new(), {curve = curve, position = Vector3.RIGHT * 30})
	var collector = guard(BRISK.merged({patrol_route = path, position = path.position}))
	collector.patrol_order = DebtCollectorAI.PATROL_BACK_AND_FORTH
	var crossings = 0
	for frame in 60 * 7:
		var before = collector.position - path.position
		await frames(1)
		var at = collector.position - path.position
		check_near(at, curve.get_closest_point(at), 0.35)
		check(at.z < 1 or collector.speed > 3.9)
		crossings += int((at.x < 3) != (before.x < 3))
	check_equal(crossings, 2)


func test_it_follows_its_schedule_by_the_clock():
	add(Marker3D.new(), {name = "Bed", position = Vector3(-9, 0, 0)})
	markers().name = "Round"
	var collector = guard(BRISK)
	for row in [[22.0, ^"../Bed"], [6.0, ^"../Round"], [18.0, ^""]]:
		collector.schedule.append(with(KarstScheduleEntry.new(), {hour = row[0], place = row[1]}))
	for row in [[3.0, Vector3(-9, 0, 0)], [30.5, CORNERS[2]], [19.0, Vector3.ZERO]]:
		KarstClock.set_hour(row[0])
		await eventually(func(): return collector.position.distance_to(row[1]) < 0.5, 7, row)
	check_equal([KarstClock.set_hour(NAN), KarstClock.get_hour()], [ERR_INVALID_PARAMETER, 19.0])
	collector.schedule[2].place = ^"../Pub"
	await seconds(2)
	check_contains(collector.get_last_error(), "../Pub")
