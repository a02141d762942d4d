extends RefCounted
## Crowds that are hard to get through, for the suites and the benchmark.

const SCENES := {circle = 100, crossing = 100, door = 100, bridge = 8}
const CLEARANCE := 0.45

var level: Node3D
var grid: NavGrid3D
var bodies := []
var radii := []
var speeds := []
var goals := []
## The seconds after which each has arrived, or INF.
var times := []
var lone_times := []
var trails := []
var deepest_overlap := 0.0
var fallen := 0

var _agents := []


## `map` is "navmesh", "grid" or "none".
func build(parent, scene, map):
	level = Node3D.new()
	parent.add_child(level)
	if scene == "bridge":
		add_box(Vector3(-24, -1, -9), Vector3(-5, 0, 9))
		add_box(Vector3(5, -1, -9), Vector3(24, 0, 9))
		add_box(Vector3(-5, -0.2, -0.8), Vector3(5, 0, 0.8))
	else:
		add_box(Vector3(-24, -1, -24), Vector3(24, 0, 24))
	if scene == "door":
		add_box(Vector3(-0.1, 0, -24), Vector3(0.1, 3, -1))
		add_box(Vector3(-0.1, 0, 1), Vector3(0.1, 3, 24))
	await parent.get_tree().physics_frame
	if map == "grid":
		grid = NavGrid3D.new()
		grid.mode = NavGrid3D.MODE_WALK
		grid.size = Vector3(48, 4, 48)
		grid.cell_size = 0.25
		grid.agent_radius = CLEARANCE
		grid.bake_on_ready = false
		level.add_child(grid)
		grid.bake()
	elif map == "navmesh":
		await bake_navmesh(level, CLEARANCE)


static func bake_navmesh(parent, radius):
	var mesh = NavigationMesh.new()
	mesh.cell_size = radius / 3
	mesh.cell_height = 0.1
	mesh.agent_radius = mesh.cell_size * 3
	mesh.agent_height = 1.8
	mesh.agent_max_climb = 0.3
	mesh.geometry_parsed_geometry_type = NavigationMesh.PARSED_GEOMETRY_STATIC_COLLIDERS
	return await add_region(parent, mesh)


## Bakes `mesh` from all that is under `parent`.
static func add_region(parent, mesh):
	var map = parent.get_world_3d().navigation_map
	NavigationServer3D.map_set_cell_size(map, mesh.cell_size)
	NavigationServer3D.map_set_cell_height(map, mesh.cell_height)
	NavigationServer3D.map_set_use_async_iterations(map, false)
	var source = NavigationMeshSourceGeometryData3D.new()
	NavigationServer3D.parse_source_geometry_data(mesh, source, parent)
	NavigationServer3D.bake_from_source_geometry_data(mesh, source)
	var region = NavigationRegion3D.new()
	NavigationServer3D.region_set_use_async_iterations(region.get_rid(), false)
	region.navigation_mesh = mesh
	parent.add_child(region)
	# The next navmesh may have the project's own cells.
	region.tree_exited.connect(NavigationServer3D.map_set_cell_size.bind(map, 0.25))
	region.tree_exited.connect(NavigationServer3D.map_set_cell_height.bind(map, 0.25))
	for frame in 4:
		await parent.get_tree().physics_frame
	return region


func add_box(low, high):
	var body = StaticBody3D.new()
	body.add_child(CollisionShape3D.new())
	body.get_child(0).shape = BoxShape3D.new()
	body.get_child(0).shape.size = high - low
	body.position = (low + high) / 2
	level.add_child(body)


## Returns a start and a goal.
static func trip(scene, index, count):
	if scene == "circle":
		var start = Vector3(maxf(count * 0.16, 5), 0, 0).rotated(Vector3.UP, TAU * index / count)
		return [start, -start]
	var distance = {crossing = 8.0, door = 4.1, bridge = 9.0}[scene]
	var row = index / 14 * 1.5
	var across = ((index / 2 + 3) % 7 - 3) * 1.5
	var ends = [Vector3(-distance - row, 0, across), Vector3(distance + 10.5 - row, 0, across)]
	if index % 2 == 0:
		return ends
	if scene == "crossing":
		return ends.map(func(end): return end.rotated(Vector3.UP, PI / 2))
	return ends.map(func(end): return end * Vector3(-1, 1, 1))


## The walkers take turns at being each of `kinds`: "collector", "agent" or "godot".
func add_walkers(scene, count, kinds, seed_value):
	var random = RandomNumberGenerator.new()
	random.seed = seed_value
	for index in count:
		var ends = trip(scene, index, count)
		var kind = kinds[index / 2 % kinds.size()]
		add_walker(kind, ends, random.randf_range(0.25, 0.45), random.randf_range(1, 3))


func add_walker(kind, ends, radius, speed):
	var body = DebtCollectorAI.new() if kind == "collector" else CharacterBody3D.new()
	body.add_child(CollisionShape3D.new())
	body.get_child(0).shape = CapsuleShape3D.new()
	body.get_child(0).shape.radius = radius
	body.get_child(0).shape.height = 1.8
	body.get_child(0).position.y = 0.9
	body.position = ends[0]
	# They pass through each other, so only their avoidance keeps them apart.
	body.collision_layer = 2
	level.add_child(body)
	bodies.append(body)
	radii.append(radius)
	speeds.append(speed)
	goals.append(ends[1])
	times.append(INF)
	trails.append([])
	lone_times.append(ends[0].distance_to(ends[1]) / speed)
	_agents.append(call("_make_" + kind, body, ends[1], radius, speed))
	return body


func _make_collector(body, goal, _radius, speed):
	var tasks = '(kind: MoveTo(key: "goal", pace: Chase)), (kind: Wait(seconds: 9999.0))'
	var text = '(version: 1, blackboard: {"goal": Vector}, root: (kind: Sequence, children: [%s]))'
	var tree = KarstBehaviorTree.new()
	tree.parse(text % tasks)
	body.behavior_tree = tree
	body.nav_grid = grid
	body.normal_chase_speed = speed
	body.blackboard.goal = goal


func _make_agent(body, goal, _radius, _speed):
	var agent = KarstNavAgent.new()
	agent.avoidance_enabled = true
	agent.avoidance_mode = KarstNavAgent.AVOIDANCE_VELOCITY
	body.add_child(agent)
	agent.target_position = goal
	return agent


func _make_godot(body, goal, radius, speed):
	var agent = NavigationAgent3D.new()
	agent.avoidance_enabled = true
	agent.radius = radius
	agent.height = 1.8
	agent.max_speed = speed
	agent.neighbor_distance = 8.0
	agent.path_desired_distance = 0.5
	agent.target_desired_distance = 0.4
	body.add_child(agent)
	agent.target_position = goal
	agent.velocity_computed.connect(
		func(velocity):
			body.velocity = velocity + Vector3.UP * (body.velocity.y - 9.8 / 60)
			body.move_and_slide()
	)
	return agent


## Runs until all have come within half a metre of their goals, or for this many seconds.
func run(limit):
	for frame in int(limit * 60):
		await level.get_tree().physics_frame
		for index in bodies.size():
			var agent = _agents[index]
			var body = bodies[index]
			if agent is NavigationAgent3D:
				var offset = (agent.get_next_path_position() - body.position) * Vector3(1, 0, 1)
				var is_done = agent.is_navigation_finished()
				agent.velocity = Vector3.ZERO if is_done else offset.normalized() * speeds[index]
			elif agent:
				agent.move_parent(speeds[index])
			if times[index] == INF and body.position.distance_to(goals[index]) < 0.5:
				times[index] = frame / 60.0
		if frame % 6 == 0:
			_measure()
		if times.count(INF) == fallen:
			return


func _measure():
	var places = bodies.map(func(body): return body.position)
	fallen = places.filter(func(place): return place.y < -1).size()
	for index in places.size():
		trails[index].append(places[index])
		for other in index if places[index].y > -1 else 0:
			var overlap = radii[index] + radii[other] - places[index].distance_to(places[other])
			deepest_overlap = maxf(deepest_overlap, overlap)


static func median(values):
	var sorted = values.duplicate()
	sorted.sort()
	return sorted[sorted.size() / 2]
