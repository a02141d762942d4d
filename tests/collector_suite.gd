extends "res://suite.gd"
## A floor, and a collector at the origin that looks along -Z.

const SIGNALS := [
	"target_spotted", "target_lost", "chase_started", "chase_abandoned", "target_caught"
]


func guard(properties = {}, collector = null):
	if not has_node("Floor"):
		add_box(Vector3(200, 1, 200), Vector3.DOWN / 2).name = "Floor"
	collector = DebtCollectorAI.new() if collector == null else collector
	return add(collector, {patrol_radius = 0.0}.merged(properties, true))


func player(x, z):
	var body = CharacterBody3D.new()
	body.add_to_group("player")
	return add_body(CapsuleShape3D.new(), Vector3(x, 1, z), body)


func is_chasing(collector):
	return collector.state == DebtCollectorAI.STATE_CHASE


func tree_text(root):
	var keys = '"count": Int, "spot": Vector, "word": Text, "friend": Object'
	return "(version: 1, blackboard: {%s}, root: (%s))" % [keys, root]


func tree_of(root):
	var tree = KarstBehaviorTree.new()
	check_equal(tree.parse(tree_text(root)), OK, tree.get_last_error())
	return tree


func attach(parent, node, properties = {}):
	parent.add_child(with(node, properties))
	return node


func check_catches(collector, time):
	var heard = record(collector, ["target_caught"])
	await eventually(func(): return not heard.is_empty(), time, collector.get("position"))


func bake_navmesh():
	await frames(1)
	var mesh = with(
		NavigationMesh.new(), {filter_baking_aabb = AABB(Vector3(-15, -2, -15), Vector3(30, 6, 30))}
	)
	mesh.geometry_parsed_geometry_type = NavigationMesh.PARSED_GEOMETRY_STATIC_COLLIDERS
	var source = NavigationMeshSourceGeometryData3D.new()
	NavigationServer3D.parse_source_geometry_data(mesh, source, self)
	NavigationServer3D.bake_from_source_geometry_data(mesh, source)
	add(NavigationRegion3D.new(), {navigation_mesh = mesh})
	await frames(5)
