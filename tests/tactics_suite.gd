extends "res://mover_suite.gd"
## Characters with trees of their own, on each kind of map.

## Without a map, a character has only rays.
const WAYS := ["grid", "navmesh", "rays"]
const EYE := Vector3(0, 1.6, -12)
const KEYS := '"count": Int, "spot": Vector, "word": Text, "friend": Object, "list": Array'


func tree_from(root, keys = KEYS, more = ""):
	var tree = KarstBehaviorTree.new()
	var text = "(version: 1, blackboard: {%s}, %s root: (%s))" % [keys, more, root]
	check_equal(tree.parse(text), OK, tree.get_last_error())
	return tree


func sequence(kinds):
	return (
		"kind: Sequence, children: [%s]" % ", ".join(kinds.map(func(it): return "(kind: %s)" % it))
	)


## It has a grid if the test has made one.
func character(at = Vector3.ZERO, root = "kind: Wait(seconds: 1e6)", properties = {}):
	var settings = {position = at, nav_grid = grid, behavior_tree = tree_from(root)}
	return add(DebtCollectorAI.new(), settings.merged(properties, true))


func pillar(x, z, size = Vector3(2, 2.5, 1)):
	return add_box(size, Vector3(x, size.y / 2, z))


func person(at):
	var body = CharacterBody3D.new()
	body.add_to_group("player")
	return add_body(CapsuleShape3D.new(), at + Vector3.UP, body)


func is_blocked(from, to):
	var ray = PhysicsRayQueryParameters3D.create(from, to)
	var space = get_world_3d().direct_space_state
	var hit = space.intersect_ray(ray)
	while hit.get("collider") is CharacterBody3D:
		ray.exclude = ray.exclude + [hit.rid]
		hit = space.intersect_ray(ray)
	return not hit.is_empty()


## Tries 58 points on the collector's capsule, none of which the query uses.
func is_hidden(feet, eye = EYE):
	var points = [feet + Vector3.UP * 1.8, feet + Vector3.UP * 0.08]
	for height in [0.2, 0.35, 0.7, 1.0, 1.25, 1.45, 1.65]:
		var radius = 0.35 if height > 0.3 and height < 1.5 else 0.28
		for turn in 8:
			points.append(feet + Vector3(radius, height, 0).rotated(Vector3.UP, turn * TAU / 8))
	return points.all(func(point): return is_blocked(eye, point))


func events_of(node):
	var heard = []
	node.event_emitted.connect(func(event, value): heard.append(event if value == null else value))
	return heard
