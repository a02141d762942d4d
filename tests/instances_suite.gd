extends "res://endless_suite.gd"
## The base of the suite for single scattered things.

const AROUND := AABB(Vector3(-50, 0, -50), Vector3(100, 1, 100))
const NEAR := AABB(Vector3(-20, 0, -20), Vector3(40, 1, 40))
const FINITE := {resolution = Vector2i(257, 257), amplitude = 8.0}
const LANDS := [FINITE, {endless = true, view_distance = 200.0, amplitude = 8.0}]
const TREES := {
	name = "Trees",
	mask = KarstScatter.MASK_NONE,
	view_distance = 120.0,
	slope_range = Vector2(0, 90),
	sink = 0.0,
}

var terrain
var camera


func trees_on(land, properties = {}):
	var shape = with(CylinderShape3D.new(), {height = 4.0, radius = 0.4})
	var own = {
		meshes = [BoxMesh.new()] as Array[Mesh],
		collision_shape = shape,
		collision_offset = Vector3(0, 2, 0),
	}
	var scatter = with(KarstScatter.new(), TREES.merged(own).merged(properties, true))
	land.add_child(scatter)
	return scatter


## The properties of a scatter of scenes, each with a body of its own below its root.
func as_scenes():
	var root = Node3D.new()
	var body = StaticBody3D.new()
	var shape = with(CylinderShape3D.new(), {height = 4.0, radius = 0.4})
	var collider = with(CollisionShape3D.new(), {shape = shape, position = Vector3(0, 2, 0)})
	root.add_child(body)
	body.add_child(collider)
	body.owner = root
	collider.owner = root
	var scene = PackedScene.new()
	scene.pack(root)
	root.free()
	return {
		meshes = [] as Array[Mesh],
		scenes = [scene] as Array[PackedScene],
		collision_shape = null,
		view_distance = 70.0,
	}


## Runs `test` with a new scatter of each kind on each land.
func on_each(test, kinds = [{}, as_scenes()], lands = LANDS):
	for land in lands:
		for kind in kinds:
			note_case("%s on %s" % ["scenes" if "scenes" in kind else "meshes", land])
			var before = failures.size()
			camera = add_camera()
			terrain = add(ProceduralTerrain.new(), land)
			var scatter = trees_on(terrain, kind)
			await streamed(scatter)
			# Streaming is over once all is drawn, and workers may still be at the colliders then.
			terrain.load_collision_at(Vector3.ZERO, 60.0)
			await frames(1)
			await test.call(scatter)
			for index in range(before, failures.size()):
				failures[index] += " with " + case_name
			for child in get_children():
				child.free()


## Maps the id of each instance within `area` to its foot.
func standing(scatter, area = AROUND):
	var ids = scatter.get_instance_ids(area)
	var transforms = scatter.get_transforms(area)
	var feet = {}
	for index in ids.size():
		feet[ids[index]] = transforms[index].origin
	check_equal(feet.size(), transforms.size(), "ids are not unique")
	return feet


func check_same(actual, expected, shift = Vector3.ZERO):
	check_equal(actual.size(), expected.size())
	var is_off = func(id):
		return actual.get(id, Vector3.INF).distance_to(expected[id] + shift) > 2e-3
	check_equal(expected.keys().filter(is_off).size(), 0, "are missing or elsewhere")


## The visible MultiMeshes and roots of scenes.
func shown_nodes(scatter):
	var found = []
	var waiting = [scatter]
	while waiting:
		var node = waiting.pop_back()
		waiting += node.get_children(true)
		var is_scene = node.get_child_count() == 1 and node.get_child(0).owner == node
		if (is_scene or node is MultiMeshInstance3D) and node.is_visible_in_tree():
			found.append(node)
	return found


func places_of(node):
	if node is not MultiMeshInstance3D:
		return [node.global_position]
	var buffer = node.multimesh.buffer
	var place = func(at):
		return node.to_global(Vector3(buffer[at + 3], buffer[at + 7], buffer[at + 11]))
	return range(0, buffer.size(), 12).map(place)


func drawn(scatter):
	var places = []
	for node in shown_nodes(scatter):
		places += places_of(node)
	return places


func check_drawn_as_told(scatter):
	var places = drawn(scatter).filter(func(at): return AROUND.has_point(at * Vector3(1, 0, 1)))
	var told = standing(scatter).values()
	check_equal(places.size(), told.size(), "are drawn")
	places.sort()
	var is_missing = func(foot):
		var first = places.bsearch(foot + Vector3.LEFT * 0.01)
		return places.slice(first, first + 4).all(func(at): return at.distance_to(foot) > 0.01)
	check_equal(told.filter(is_missing), [], "are not drawn")


## What a ray finds on its way down to just above a foot.
func id_above(scatter, foot):
	return scatter.find_instance_from_hit(ray(foot + Vector3.UP * 9.0, foot + Vector3.UP * 3.0))


## Maps the id of each scene that is placed from now on to its nodes, in order.
func watch_scenes(scatter):
	var placed = {}
	scatter.scene_placed.connect(func(node, id): placed.get_or_add(id, []).append(node))
	return placed


func nodes_by_id(scatter):
	var nodes = {}
	for node in shown_nodes(scatter):
		if AROUND.has_point(node.global_position * Vector3(1, 0, 1)):
			nodes[scatter.find_instance(node.global_position)] = node
	return nodes


## Removes one, adds one, adds and removes another, and digs under a fourth.
func edit_a_little(scatter):
	var ids = standing(scatter, NEAR).keys()
	var gone = [ids[0], scatter.add_instance(Vector3(-9.7, 0, 3.1))]
	check(scatter.add_instance(Vector3(5.3, 0, -7.9)) != 0)
	for id in gone:
		check_equal(scatter.remove_instance(id), OK)
	check_equal(terrain.raise(scatter.get_instance_transform(ids[1]).origin, 6.0, -2.0), OK)
	return gone


## The bodies in scenes come and go with what is drawn.
func colliders_followed(scatter):
	if scatter.collision_shape:
		await get_tree().physics_frame
	else:
		await streamed(scatter)


func flat_length(point):
	return Vector2(point.x, point.z).length()
