extends "res://suite.gd"
## The motor on steps. Steering drives the bodies straight on, so no path can help them.

const STEPS := 10
const TREAD := 0.28


func shapes(radius):
	return [
		with(CapsuleShape3D.new(), {radius = radius, height = 1.8}),
		with(CylinderShape3D.new(), {radius = radius, height = 1.8}),
		with(BoxShape3D.new(), {size = Vector3(2 * radius, 1.8, 2 * radius)}),
	]


func add_solid(size, at, is_trimesh):
	if is_trimesh:
		return add_body(with(BoxMesh.new(), {size = size}).create_trimesh_shape(), at)
	return add_box(size, at)


## The flight rises along +X from X = 0, and is 30 m wide.
func add_flight(riser, kind):
	add_box(Vector3(60, 1, 60), Vector3.DOWN / 2)
	for index in STEPS:
		var depth = 12.0 if index == STEPS - 1 else TREAD
		var top = (index + 1) * riser
		var size = Vector3(depth - 0.03, 0.05, 30) if kind == "open" else Vector3(depth, top, 30)
		add_solid(size, Vector3(index * TREAD + size.x / 2, top - size.y / 2, 0), kind == "trimesh")


func add_walker(shape, feet, velocity):
	var body = with(CharacterBody3D.new(), {collision_layer = 2})
	var steering = with(
		KarstSteering.new(),
		{max_speed = velocity.length(), max_force = 1000.0, target_position = feet + velocity * 100}
	)
	steering.add_behavior(KarstSteeringBehavior.KIND_SEEK)
	body.add_child(steering)
	body.rotation.y = atan2(-velocity.x, -velocity.z)
	body.set_meta("velocity", velocity)
	body.set_meta("case", "%s at %s from %s" % [shape.get_class(), velocity, feet])
	return add_body(shape, feet + Vector3.UP * 0.905, body)


func add_walkers(feet, direction, angles):
	var walkers = []
	for radius in [0.25, 0.45]:
		for shape in shapes(radius):
			for speed in [1.0, 6.0]:
				for angle in angles:
					var velocity = direction.rotated(Vector3.UP, deg_to_rad(angle)) * speed
					walkers.append(add_walker(shape, feet + Vector3.BACK * radius, velocity))
	return walkers


## Checks that each walker crosses the flight at nearly full speed, and stays on the floor.
func check_crossing(walkers, note):
	var ticks = {}
	var airborne = {}
	var left = walkers.duplicate()
	for frame in 600:
		await get_tree().physics_frame
		for body in left.duplicate():
			var past_middle = (body.position.x - 1.3) * signf(body.get_meta("velocity").x)
			if past_middle > -2.0:
				ticks[body] = ticks.get(body, 0) + 1
				airborne[body] = airborne.get(body, 0) + int(not body.is_on_floor())
			if past_middle > 2.0:
				left.erase(body)
				body.process_mode = PROCESS_MODE_DISABLED
		if left.is_empty():
			break
	for body in walkers:
		var case = "%s, %s: %s" % [note, body.get_meta("case"), body.position]
		var share = 4.0 / absf(body.get_meta("velocity").x) / (ticks.get(body, INF) / 60.0)
		check(body not in left and share > 0.85, "%s, at %.2f of its speed" % [case, share])
		check(airborne.get(body, 0) <= 2, "%s, %s ticks in the air" % [case, airborne.get(body)])


func clear():
	for child in get_children():
		child.free()


func test_bodies_of_any_shape_climb_a_flight_at_speed():
	for flight in [[0.17, "boxes"], [0.3, "boxes"], [0.2, "trimesh"], [0.2, "open"]]:
		add_flight(flight[0], flight[1])
		await check_crossing(add_walkers(Vector3(-1.5, 0, 0), Vector3.RIGHT, [0, 55]), flight)
		clear()


func test_they_come_down_without_hopping():
	for flight in [[0.17, "boxes"], [0.3, "boxes"], [0.2, "trimesh"], [0.2, "open"]]:
		add_flight(flight[0], flight[1])
		var top = Vector3(4.1, flight[0] * STEPS, 0)
		await check_crossing(add_walkers(top, Vector3.LEFT, [0, 55]), flight)
		clear()


func test_a_ledge_above_the_step_height_and_a_steep_slope_stop_them():
	for is_slope in [false, true]:
		add_box(Vector3(60, 1, 60), Vector3.DOWN / 2)
		if is_slope:
			add_box(Vector3(10, 0.01, 60)).rotation_degrees.z = 60
		else:
			add_box(Vector3(10, 0.35, 60), Vector3(5, 0.175, 0))
		var walkers = add_walkers(Vector3(-1.5, 0, 0), Vector3.RIGHT, [0, 40])
		await seconds(3)
		for body in walkers:
			check(body.position.x < 0.1 and body.position.y < 1.1, body.get_meta("case"))
		clear()


func test_they_step_onto_a_kerb_at_a_shallow_angle():
	add_box(Vector3(90, 1, 90), Vector3.DOWN / 2)
	add_box(Vector3(30, 0.25, 90), Vector3(15, 0.125, 0))
	var walkers = add_walkers(Vector3(-0.7, 0, 0), Vector3.RIGHT, [75])
	await seconds(4)
	for body in walkers:
		check(body.position.x > 0.1 and body.position.y > 1.14, body.get_meta("case"))
