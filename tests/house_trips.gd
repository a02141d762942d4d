extends Node3D
## Walkers of every kind make random trips through one house, all at once.

const House := preload("random_house.gd")
const KINDS := ["collector", "player", "agent"]
const WALKERS := 6
const WIDEST := 0.45
## An arrival that is reported further than this from the goal is a false success.
const TOLERANCE := 0.5
const TIME_LIMIT := 120.0
const TREE := """(version: 1, blackboard: {"goal": Vector}, root: (kind: Selector, children: [
	(kind: Sequence, children: [
		(kind: MoveTo(key: "goal", pace: Chase)), (kind: EmitEvent(name: "arrived"))]),
	(kind: Wait(seconds: 0.1))]))"""

var house: House
var grid: NavGrid3D
## Each trip has an `outcome`: "arrived", "false success", "failed" or "timed out".
var trips := []
## How often a "ladder" or a "drop" was taken.
var crossings := {ladder = 0, drop = 0}

var _random := RandomNumberGenerator.new()
var _walkers := []
var _trips_left := 0
var _clock := 0.0


class Walker:
	var kind: String
	var body: CharacterBody3D
	var mover: Node
	var radius: float
	var speed: float
	var goal := Vector3.INF
	## Empty while it stands.
	var trip := {}


## `map` is "grid" or "navmesh".
func run(seed_value, map, count):
	_random.seed = seed_value
	_trips_left = count
	house = House.new(seed_value)
	add_child(house)
	await get_tree().physics_frame
	await call("_bake_" + map)
	for index in WALKERS:
		# In every other house the bodies collide, so that a touch can push one off its way.
		_add_walker(KINDS[index % KINDS.size()], seed_value % 4 < 2)
	_walkers.map(_start_trip)
	while trips.size() < count:
		await get_tree().physics_frame
		_clock += 1.0 / 60
		for walker in _walkers:
			if walker.kind == "agent":
				walker.mover.move_parent(walker.speed)
			if walker.trip and _clock - walker.trip.started > TIME_LIMIT:
				_end_trip(walker, "timed out")


static func describe(trip):
	var text = "{outcome}: {kind} of radius {radius} at {speed} m/s, from {from} to {goal},"
	return (text + " at {end} after {seconds} s {reason}").format(trip)


func _bake_grid():
	grid = NavGrid3D.new()
	grid.mode = NavGrid3D.MODE_WALK
	grid.size = house.bounds().size
	grid.position = house.bounds().get_center()
	# The manual's rule for a door, along the grid's axes and at any angle.
	grid.cell_size = (House.DOOR - 2 * WIDEST) * (0.7 if house.is_turned() else 1.0)
	grid.agent_radius = WIDEST
	grid.max_drop = 3.2
	grid.link_layers = 1
	grid.bake_on_ready = false
	add_child(grid)
	grid.bake()


func _bake_navmesh():
	house.add_link(house.drop[0], house.drop[1], false)
	var mesh = NavigationMesh.new()
	mesh.cell_size = 0.0625
	mesh.cell_height = 0.0625
	# Godot's bake closes a door of 1 m at a larger radius.
	mesh.agent_radius = 0.375
	mesh.agent_height = 1.8125
	mesh.agent_max_climb = 0.25
	mesh.geometry_parsed_geometry_type = NavigationMesh.PARSED_GEOMETRY_STATIC_COLLIDERS
	await preload("crowd_scenes.gd").add_region(self, mesh)


func _add_walker(kind, collides):
	var walker = Walker.new()
	walker.kind = kind
	walker.radius = snappedf(_random.randf_range(0.25, WIDEST), 0.01)
	walker.speed = snappedf(_random.randf_range(1, 3), 0.1)
	walker.goal = _free_place()
	walker.body = DebtCollectorAI.new() if kind == "collector" else CharacterBody3D.new()
	walker.body.position = walker.goal
	walker.body.collision_layer = 2
	walker.body.collision_mask = 3 if collides else 1
	var collider = CollisionShape3D.new()
	collider.shape = CapsuleShape3D.new()
	collider.shape.radius = walker.radius
	collider.shape.height = 1.8
	collider.position.y = 0.9
	walker.body.add_child(collider)
	if kind == "agent":
		_give_agent(walker)
	else:
		_give_tree(walker)
	walker.mover.nav_grid = grid
	walker.mover.link_reached.connect(_count_crossing)
	add_child(walker.body)
	_walkers.append(walker)


func _give_agent(walker):
	walker.mover = KarstNavAgent.new()
	walker.mover.avoidance_mode = KarstNavAgent.AVOIDANCE_VELOCITY
	walker.mover.avoidance_enabled = true
	walker.mover.target_reached.connect(_end_trip.bind(walker, "arrived"))
	walker.mover.move_failed.connect(func(reason): _end_trip(walker, "failed", reason))
	walker.body.add_child(walker.mover)


func _give_tree(walker):
	var is_collector = walker.kind == "collector"
	walker.mover = walker.body if is_collector else KarstBehaviorPlayer.new()
	walker.mover.set("normal_chase_speed" if is_collector else "chase_speed", walker.speed)
	walker.mover.behavior_tree = _tree_of(TREE)
	walker.mover.move_failed.connect(func(reason): _end_trip(walker, "failed", reason))
	walker.mover.event_emitted.connect(
		func(event, _value):
			if event == "arrived":
				_end_trip(walker, "arrived")
	)
	if not is_collector:
		walker.body.add_child(walker.mover)


func _count_crossing(details):
	crossings["ladder" if details.owner and details.owner.bidirectional else "drop"] += 1


## Nobody else is bound for it, since only one can stand there.
func _free_place():
	while true:
		var place = house.random_place(_random)
		if _walkers.all(func(other): return other.goal.distance_to(place) > 1.0):
			return place


func _start_trip(walker):
	if _trips_left == 0:
		_stand(walker)
		return
	_trips_left -= 1
	walker.goal = _free_place()
	walker.trip = {kind = walker.kind, radius = walker.radius, speed = walker.speed}
	walker.trip.merge({from = walker.body.position, goal = walker.goal, started = _clock})
	if walker.kind == "agent":
		walker.mover.target_position = walker.goal
	else:
		walker.mover.blackboard.goal = walker.goal


func _stand(walker):
	walker.goal = walker.body.position
	if walker.kind == "agent":
		walker.mover.stop()
	else:
		walker.mover.behavior_tree = _tree_of("(version: 1, root: (kind: Wait(seconds: 9999.0)))")


static func _tree_of(text):
	var tree = KarstBehaviorTree.new()
	tree.parse(text)
	return tree


func _end_trip(walker, outcome, reason = ""):
	if not walker.trip:
		return
	if outcome == "arrived" and walker.body.position.distance_to(walker.goal) > TOLERANCE:
		outcome = "false success"
	var seconds = snappedf(_clock - walker.trip.started, 0.1)
	var end = {outcome = outcome, reason = reason, end = walker.body.position, seconds = seconds}
	trips.append(walker.trip.merged(end))
	walker.trip = {}
	_start_trip(walker)
