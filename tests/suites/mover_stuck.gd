extends "res://mover_suite.gd"

const WEST := Vector3(-6, 0, 0)
const EAST := Vector3(6, 0, 0)


## A wall along X = 0, with doors of 1.5 m at these values of Z.
func add_wall(doors):
	var from = -10.0
	for door in doors + [10.75]:
		slab(Vector3(-0.1, 0, from), Vector3(0.1, 3, door - 0.75))
		from = door + 0.75


func shut_door():
	return slab(Vector3(-0.1, 0, -0.75), Vector3(0.1, 3, 0.75))


func test_it_gets_round_things_that_came_after_the_bake():
	for map in MAPS:
		ground()
		await make_map(map)
		slab(Vector3(-3, 0, -0.6), Vector3(-2, 1, 0.6))
		# A pocket that opens toward the walker.
		slab(Vector3(2, 0, -2), Vector3(2.2, 2, 2))
		slab(Vector3(0.5, 0, -2.2), Vector3(2.2, 2, -2))
		slab(Vector3(0.5, 0, 2), Vector3(2.2, 2, 2.2))
		for kind in KINDS:
			var walking = walker(kind, WEST, EAST)
			await check_arrives(walking, EAST, 25, [map, kind])
			walking.body.free()
		await clear()


func test_it_takes_another_door_when_one_is_shut_behind_its_back():
	for map in MAPS:
		ground()
		add_wall([0.0, 7.0])
		await make_map(map)
		shut_door()
		for kind in KINDS:
			var walking = walker(kind, WEST, EAST)
			await check_arrives(walking, EAST, 30, [map, kind])
			walking.body.free()
		await clear()


func test_without_another_way_it_says_why_once():
	for map in MAPS:
		ground()
		add_wall([0.0])
		await make_map(map)
		var door = shut_door()
		for kind in KINDS:
			var walking = walker(kind, WEST, EAST)
			await check_fails(walking, "stuck", 25, [map, kind])
			if kind == "agent":
				door.free()
				await eventually(func(): return not walking.arrivals.is_empty(), 10, map)
			else:
				check_contains(walking.mover.get_debug_info().move_failure, "stuck")
			walking.body.free()
		await clear()


func test_a_player_in_the_only_doorway_is_no_reason_to_wait_for_ever():
	ground()
	add_wall([0.0])
	await make_map("navmesh")
	add_body(CapsuleShape3D.new(), Vector3.UP, CharacterBody3D.new())
	await check_fails(walker("collector", WEST, EAST), "block the way", 40)


func test_a_body_that_its_script_never_moves_is_not_called_stuck():
	ground()
	var idle = walker("collector", WEST, EAST, {movement_mode = DebtCollectorAI.MOVEMENT_MANUAL})
	await seconds(3.5)
	check_near(idle.mover.desired_velocity, Vector3.RIGHT * 3, 0.01)
	await check_fails(idle, "does not move", 2)


func test_a_doorman_who_has_never_moved_makes_way():
	ground()
	add_wall([0.0])
	await make_map("grid")
	var doorman = walker("agent", Vector3.ZERO, Vector3.ZERO)
	_walkers.erase(doorman)
	var visitor = walker("agent", WEST, EAST)
	for frame in 600:
		await get_tree().physics_frame
		if not doorman.mover.is_navigation_finished():
			doorman.mover.move_parent(2.0)
	await check_arrives(visitor, EAST, 1)
