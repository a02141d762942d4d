extends CharacterBody3D
## A body that a KarstNavAgent or a KarstBehaviorPlayer leads, and the same trip for a collector.

const KINDS := ["collector", "player", "agent"]
const TREE := """BehaviorTree(version: 1, blackboard: {"goal": Vector},
root: (kind: Sequence, children: [
	(kind: MoveTo(key: "goal", pace: Chase)),
	(kind: EmitEvent(name: "arrived")),
	(kind: Wait(seconds: 9999.0)),
]))"""

var agent: KarstNavAgent
var speed := 0.0


## Returns a body, whose meta `result` becomes "arrived" or the reason of a failure.
static func make(kind, grid, pace, flies = false):
	var body = DebtCollectorAI.new() if kind == "collector" else CharacterBody3D.new()
	var leader = body
	if kind == "agent":
		body.set_script(load("res://traveller.gd"))
		leader = KarstNavAgent.new()
		body.agent = leader
		body.speed = pace
		leader.target_reached.connect(body.set_meta.bind("result", "arrived"))
	else:
		leader = body if kind == "collector" else KarstBehaviorPlayer.new()
		leader.set("normal_chase_speed" if kind == "collector" else "chase_speed", pace)
		leader.event_emitted.connect(func(_event, _value): body.set_meta("result", "arrived"))
	leader.move_failed.connect(func(reason): body.set_meta("result", reason))
	leader.nav_grid = grid
	if leader != body:
		body.add_child(leader)
	var collider = CollisionShape3D.new()
	collider.shape = CapsuleShape3D.new()
	collider.shape.radius = 0.35
	collider.shape.height = 0.7 if flies else 1.8
	collider.position.y = 0.0 if flies else 0.9
	body.add_child(collider)
	body.collision_layer = 2
	body.set_meta("leader", leader)
	body.set_meta("result", "")
	return body


static func send(body, goal):
	var leader = body.get_meta("leader")
	body.set_meta("result", "")
	if leader is KarstNavAgent:
		leader.target_position = goal
		return
	var tree = KarstBehaviorTree.new()
	tree.parse(TREE)
	leader.behavior_tree = tree
	leader.set_blackboard_value("goal", goal)


static func has_ended(body):
	return body.get_meta("result") != ""


func _physics_process(_delta):
	agent.move_parent(speed)
