extends "res://collector_suite.gd"
## Every kind of node that has a mover, on every kind of map, behind one interface.

const Scenes := preload("res://crowd_scenes.gd")
const KINDS := ["collector", "player", "agent"]
const MAPS := ["grid", "navmesh"]

var grid: NavGrid3D
var _walkers := []


class Walker:
	var body: Node3D
	## The node that has the signals.
	var mover: Node
	var speed := 3.0
	var arrivals := []
	var failures := []
	var links := []

	func go_to(goal):
		if mover is KarstNavAgent:
			mover.target_position = goal
		else:
			mover.blackboard.spot = goal

	func has_ended():
		return not (arrivals.is_empty() and failures.is_empty())


func _physics_process(_delta):
	for each in _walkers:
		if is_instance_valid(each.mover) and each.mover is KarstNavAgent:
			each.mover.move_parent(each.speed)


func slab(low, high):
	return add_box(high - low, (low + high) / 2)


func ground():
	return slab(Vector3(-14, -1, -10), Vector3(14, 0, 10))


func make_map(map, properties = {}):
	await frames(1)
	if map == "navmesh":
		await Scenes.bake_navmesh(self, 0.375)
	elif map == "grid":
		var walking = {
			mode = NavGrid3D.MODE_WALK,
			size = Vector3(28, 12, 20),
			position = Vector3.UP * 5,
			cell_size = 0.25,
			agent_radius = 0.35,
			bake_on_ready = false
		}
		grid = add(NavGrid3D.new(), walking.merged(properties, true))
		grid.bake()


func clear():
	get_children().map(func(child): child.free())
	grid = null
	_walkers.clear()
	await frames(2)


## It makes one trip, and then stands.
func walker(kind, start, goal, properties = {}):
	var made = Walker.new()
	made.body = DebtCollectorAI.new() if kind == "collector" else CharacterBody3D.new()
	made.body.collision_layer = 2
	add_body(with(CapsuleShape3D.new(), {radius = 0.3, height = 1.8}), start, made.body)
	made.body.get_child(0).position.y = 0.9
	var note_arrival = func(..._arguments): made.arrivals.append(made.body.position)
	if kind == "agent":
		made.mover = attach(made.body, KarstNavAgent.new(), {avoidance_enabled = true})
		made.mover.avoidance_mode = KarstNavAgent.AVOIDANCE_VELOCITY
		made.mover.target_reached.connect(note_arrival)
	else:
		made.mover = made.body if kind == "collector" else KarstBehaviorPlayer.new()
		made.mover.set("normal_chase_speed" if kind == "collector" else "chase_speed", made.speed)
		made.mover.behavior_tree = one_trip()
		made.mover.event_emitted.connect(note_arrival)
		if kind == "player":
			made.body.add_child(made.mover)
	with(made.mover, {nav_grid = grid}.merged(properties))
	made.mover.move_failed.connect(made.failures.append)
	made.mover.link_reached.connect(made.links.append)
	made.go_to(goal)
	_walkers.append(made)
	return made


func one_trip():
	var rest = "(kind: Wait(seconds: 9999.0))"
	var trip = '(kind: MoveTo(key: "spot", pace: Chase)), (kind: EmitEvent(name: "arrived"))'
	return tree_of(
		"kind: Selector, children: [(kind: Sequence, children: [%s, %s]), %s]" % [trip, rest, rest]
	)


func check_arrives(walking, goal, time, note = ""):
	await eventually(walking.has_ended, time, "%s at %s" % [note, walking.body.position])
	check_equal(walking.failures, [], note)
	check_near(walking.body.position, goal, 0.4, note)


func check_fails(walking, reason, time, note = ""):
	await eventually(walking.has_ended, time, note)
	await seconds(0.5)
	check_equal(walking.arrivals, [], note)
	check_equal(walking.failures.size(), 1, note)
	check_contains("%s: %s" % [note, walking.failures], reason)
