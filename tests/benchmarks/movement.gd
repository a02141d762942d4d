extends SceneTree
## Prints how crowds get through, and what that costs, beside Godot's NavigationAgent3D.
##
## An argument picks the parts whose names begin with it.

const Scenes := preload("../crowd_scenes.gd")
const SEEDS := 3
const AGENT_COUNT := 1000
const FIELD := 120.0
const ROUNDS := 5
const DRONE_COUNT := 50


func _initialize():
	await process_frame
	print("\nMovement on ", ProjectSettings.get_setting("physics/3d/physics_engine"))
	var only = "".join(OS.get_cmdline_user_args()) + OS.get_environment("KARST_ONLY")
	for scene in Scenes.SCENES:
		if scene.begins_with(only):
			for row in [["godot", "navmesh"], ["collector", "navmesh"], ["agent", "grid"]]:
				await _print_crowd(scene, row[0], row[1])
	if "drones".begins_with(only):
		for acceleration in [0.0, 15.0]:
			await _print_drones(acceleration)
	if "cost".begins_with(only):
		await _print_cost()
	quit()


func _print_crowd(scene, kind, map):
	var times = []
	var lone_times = []
	var fallen = 0
	var overlap = 0.0
	var count = Scenes.SCENES[scene]
	for seed_value in SEEDS * (1 if count > 10 else 4):
		var crowd = Scenes.new()
		await crowd.build(root, scene, map)
		crowd.add_walkers(scene, count, [kind], seed_value)
		await crowd.run(120)
		times += crowd.times
		lone_times += crowd.lone_times
		fallen += crowd.fallen
		overlap = maxf(overlap, crowd.deepest_overlap)
		crowd.level.free()
	var arrived = times.size() - times.count(INF)
	var medians = [Scenes.median(times), Scenes.median(lone_times)]
	var line = "%-9s %-10s %-8s %3d of %3d arrive, %2d fall, overlap %.2f m"
	line %= [scene, kind, map, arrived, times.size(), fallen, overlap]
	print(line, ", median %.1f s (alone %.1f s)" % medians)


func _print_drones(acceleration):
	var hall = Scenes.new()
	await hall.build(root, "circle", "none")
	for index in 49:
		var place = Vector3(index % 7 - 3, 0, index / 7 - 3) * 7
		if absf(place.length() - 17.5) > 1.8:
			hall.add_box(place - Vector3(0.75, 0, 0.75), place + Vector3(0.75, 14, 0.75))
	var grid = NavGrid3D.new()
	grid.size = Vector3(64, 14, 64)
	grid.position.y = 7
	grid.agent_radius = 0.35
	hall.level.add_child(grid)
	await grid.baked
	var drones = range(DRONE_COUNT).map(_add_drone.bind(hall.level, acceleration))
	var distances = []
	var overlap = 0.0
	for frame in 2400:
		await physics_frame
		var target = Vector3(17.5, 5, 0).rotated(Vector3.UP, frame / 60.0 * 4 / 17.5)
		for index in DRONE_COUNT:
			var speed = lerpf(9, 3, index / (DRONE_COUNT - 1.0))
			drones[index].get_child(1).target_position = target
			drones[index].get_child(1).move_parent(speed)
			if frame > 1200 and speed > 5:
				distances.append(drones[index].position.distance_to(target))
			for other in drones.slice(0, index if frame % 10 == 0 else 0):
				overlap = maxf(overlap, 0.6 - other.position.distance_to(drones[index].position))
	var mean = distances.reduce(func(sum, each): return sum + each) / distances.size()
	var line = "drones    acceleration %2.0f: those above 5 m/s trail by %.2f m, overlap %.2f m"
	print(line % [acceleration, mean, overlap])
	hall.level.free()


func _add_drone(index, level, acceleration):
	var body = CharacterBody3D.new()
	body.collision_layer = 2
	body.position = Vector3(-27, 3 + index / 10 * 1.5, (index % 10 - 4.5) * 1.5)
	body.add_child(CollisionShape3D.new())
	body.get_child(0).shape = SphereShape3D.new()
	body.get_child(0).shape.radius = 0.3
	body.add_child(_velocity_agent())
	body.get_child(1).flight_max_acceleration = acceleration
	level.add_child(body)
	return body


func _velocity_agent():
	var agent = KarstNavAgent.new()
	agent.avoidance_enabled = true
	agent.avoidance_mode = KarstNavAgent.AVOIDANCE_VELOCITY
	return agent


## Plain nodes cross a field with pillars, so that neither side pays for physics.
func _print_cost():
	var field = Scenes.new()
	field.level = Node3D.new()
	root.add_child(field.level)
	field.add_box(Vector3(-FIELD / 2, -1, -FIELD / 2), Vector3(FIELD / 2, 0, FIELD / 2))
	for index in 36:
		var place = Vector3(index % 6 - 2.5, 0, index / 6 - 2.5) * 18
		field.add_box(place - Vector3(1, 0, 1), place + Vector3(1, 1, 1))
	await physics_frame
	await Scenes.bake_navmesh(field.level, Scenes.CLEARANCE)
	var times = [[], []]
	# In turns, so that a busy moment slows each alike.
	for turn in ROUNDS:
		for side in 2:
			times[side].append(await _frame_cost(field.level, side == 0))
	var medians = times.map(Scenes.median)
	var line = "cost      Karst %.2f ms, Godot %.2f ms of processor time a frame: %.2fx"
	print(line % (medians + [medians[0] / medians[1]]))
	field.level.free()


func _frame_cost(level, is_karst):
	seed(1)
	var speeds = range(AGENT_COUNT).map(func(_index): return randf_range(1, 3))
	var nodes = range(AGENT_COUNT).map(
		func(index): return _add_walker(level, index, speeds[index], is_karst)
	)
	var agents = nodes.map(func(node): return node.get_child(0))
	var start = 0.0
	for frame in 660:
		await physics_frame
		if frame == 60:
			start = _processor_time()
		if is_karst:
			for index in AGENT_COUNT:
				agents[index].move_parent(speeds[index])
		else:
			for index in AGENT_COUNT:
				var offset = agents[index].get_next_path_position() - nodes[index].position
				offset.y = 0
				agents[index].velocity = offset.normalized() * speeds[index]
	var cost = (_processor_time() - start) / 600
	nodes.map(func(node): node.free())
	return cost


func _add_walker(level, index, speed, is_karst):
	var node = Node3D.new()
	node.position = Vector3(index % 32 - 15.5, 0, index / 32 - 15.5) * 3.6
	var agent = _velocity_agent() if is_karst else NavigationAgent3D.new()
	agent.radius = randf_range(0.25, 0.45)
	if not is_karst:
		agent.avoidance_enabled = true
		agent.max_speed = speed
		# The default of 50 m would cost Godot more, and gain it nothing.
		agent.neighbor_distance = 5.0
		agent.velocity_computed.connect(func(velocity): node.position += velocity / 60)
	node.add_child(agent)
	level.add_child(node)
	agent.target_position = Vector3(randf_range(-55, 55), 0, randf_range(-55, 55))
	return node


## Returns the milliseconds of all threads, since Godot avoids on its workers. Only Linux tells.
func _processor_time():
	var status = FileAccess.open("/proc/self/stat", FileAccess.READ).get_line()
	var fields = status.get_slice(") ", 1).split(" ")
	return (int(fields[11]) + int(fields[12])) * 10.0
