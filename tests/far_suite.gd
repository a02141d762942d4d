extends "res://endless_suite.gd"
## The base of the suite for travel beyond a grid's box.

const Traveller = preload("res://traveller.gd")
const LAND := {
	amplitude = 25.0, frequency = 0.004, view_distance = 150.0, collision_distance = 32.0
}
const BOX := Vector3(48, 32, 48)
const SPEED := 12.0

var terrain: ProceduralTerrain
var forest: KarstScatter
var player: Node3D
var grid: NavGrid3D


## Forested land, and a grid that follows the player, who is the only viewer.
func set_up(properties = {}, mode = NavGrid3D.MODE_WALK):
	player = add(Node3D.new())
	player.add_to_group("karst_viewers")
	terrain = endless(LAND.merged(properties, true))
	forest = with(KarstScatter.new(), {meshes = [BoxMesh.new()] as Array[Mesh], spacing = 5.0})
	forest.view_distance = 60.0
	forest.collision_shape = with(CylinderShape3D.new(), {radius = 0.4, height = 6.0})
	forest.collision_offset = Vector3(0, 3, 0)
	terrain.add_child(forest)
	player.position = ground(0, 0)
	grid = add(NavGrid3D.new(), {size = BOX, mode = mode, follow_target = player})
	await grid.baked


func ground(x, z, above = 0.0):
	return on_ground(terrain, Vector3(x, 0, z), above)


func trees_near(place, reach):
	var corner = Vector3(place.x - reach, -1000, place.z - reach)
	return forest.get_transforms(AABB(corner, Vector3(2 * reach, 2000, 2 * reach)))


## The nearest ground to the east that has no tree.
func clearing(x, z, above = 0.0):
	while not trees_near(Vector3(x, 0, z), 1.5).is_empty():
		x += 1.0
	return ground(x, z, above)


func add_traveller(kind, at, goal = null, flies = false):
	var body = add(Traveller.make(kind, grid, SPEED, flies), {position = at})
	if goal != null:
		Traveller.send(body, goal)
	return body


## One of each kind goes along X, side by side.
func add_travellers(from_x, to_x, above = 0.0):
	var add_one = func(index):
		var z = 6.0 * index - 6.0
		var ends = [clearing(from_x, z, above), clearing(to_x, z, above)]
		return add_traveller(Traveller.KINDS[index], ends[0], ends[1], above > 0.0)
	return range(3).map(add_one)


## Runs until `condition` holds. Game time does not count while all stand, as they do for a worker.
func travel_until(bodies, condition, time = 120.0):
	var frames_left = time * 60
	var deadline = Time.get_ticks_msec() + 50_000
	while not condition.call() and frames_left > 0 and Time.get_ticks_msec() < deadline:
		await get_tree().physics_frame
		if bodies.all(func(body): return body.velocity.length() < 0.1):
			OS.delay_msec(1)
		else:
			frames_left -= 1
	check(condition.call(), "they are at %s" % [bodies.map(func(body): return body.position)])


func finish(bodies, time = 120.0):
	await travel_until(bodies, func(): return bodies.all(Traveller.has_ended), time)


func check_arrived(bodies, x):
	for body in bodies:
		check_equal(body.get_meta("result"), "arrived", body.get_meta("leader").get_class())
		check_near(body.position.x, x, 8.0)


func check_on_valid_ground(body):
	var place = body.position
	check(body.is_on_floor(), "%s is in the air at %s" % [body, place])
	check_near(place.y, terrain.get_height_at(place), 0.25)
	check(terrain.get_normal_at(place).y > 0.7, "%s is on a cliff" % place)
	for tree in trees_near(place, 2.0):
		var gap = Vector2(tree.origin.x - place.x, tree.origin.z - place.z).length()
		check(gap > 0.4 * tree.basis.get_scale().x + 0.3, "%s is in a tree" % place)


func has_collider_under(body):
	var query = PhysicsRayQueryParameters3D.create(
		body.position + Vector3.UP * 50, body.position + Vector3.DOWN * 50, 1
	)
	return not get_world_3d().direct_space_state.intersect_ray(query).is_empty()


func add_plateau(at, size, lift):
	var site = add(Node3D.new(), {position = at})
	var layer = with(KarstFlattenLayer.new(), {size = size, lift = lift, falloff = 1.0})
	layer.node = terrain.get_path_to(site)
	terrain.layers = [layer] as Array[KarstLayer]
	check_equal(terrain.generate(), OK)
	return layer
