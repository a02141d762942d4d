extends SceneTree
## Prints the main thread's time for a grid or a navmesh to follow an 8 m crater or a felled tree.

const ROUNDS := 41
const SMALL := {resolution = Vector2i(257, 257)}
const LARGE := {resolution = Vector2i(4097, 4097)}
const ENDLESS := {endless = true, view_distance = 200.0}
const WALKING := {mode = NavGrid3D.MODE_WALK}
const JUMPING := {max_drop = 4.0, max_jump_height = 1.0, max_jump_distance = 2.0}
const WIDE := {size = Vector3(1024, 256, 1024)}

var _random := RandomNumberGenerator.new()
var _only := OS.get_cmdline_user_args()


func _initialize():
	await process_frame
	print("%-40s %10s %10s %10s" % ["median ms", "crater", "tree", "next path"])
	await _grid("257², flying", SMALL, {})
	await _grid("257², walking", SMALL, WALKING)
	await _grid("257², jumping", SMALL, WALKING.merged(JUMPING))
	await _grid("4097², flying", LARGE, {})
	await _grid("4097², flying, box of 1024 m", LARGE, WIDE)
	await _grid("endless eroded, flying", ENDLESS, {})
	await _grid("257², caves, flying", SMALL.merged({cave_enabled = true}), {})
	await _grid("257², flying, 20,000 bodies", SMALL, {}, 20000)
	await _grid("257², flying, after 10,000 craters", SMALL, {}, 0, 10000)
	print("\n%-40s %10s %10s %10s" % ["navmesh, ms", "worst frame", "until done", "polygons"])
	await _navmesh("navmesh 257²", SMALL)
	await _navmesh("navmesh 1025²", {resolution = Vector2i(1025, 1025)})
	quit()


func _add(parent, node, properties):
	for key in properties:
		node.set(key, properties[key])
	parent.add_child(node)
	return node


func _is_skipped(title):
	return not _only.is_empty() and not title.contains(_only[0])


func _milliseconds(work):
	var start = Time.get_ticks_usec()
	work.call()
	return (Time.get_ticks_usec() - start) / 1000.0


func _median(times):
	times.sort()
	return times[times.size() / 2]


func _place():
	return Vector3(_random.randf_range(-50, 50), 0, _random.randf_range(-50, 50))


func _grid(title, land, properties, bodies = 0, earlier_craters = 0):
	if _is_skipped(title):
		return
	_random.seed = 1
	var scene = _add(root, Node3D.new(), {})
	var layers = {layers = [KarstErosionLayer.new()]} if land == ENDLESS else {}
	var terrain = _add(scene, ProceduralTerrain.new(), land.merged(layers))
	var trees = {collision_shape = CylinderShape3D.new(), mask = KarstScatter.MASK_NONE}
	var forest = _add(terrain, KarstScatter.new(), trees.merged({view_distance = 60.0}))
	var shape = BoxShape3D.new()
	for index in bodies:
		var at = Vector3(index % 200 * 3 + 70, 0, index / 200 * 3)
		_add(
			_add(scene, StaticBody3D.new(), {position = at}),
			CollisionShape3D.new(),
			{shape = shape}
		)
	var grid = _add(scene, NavGrid3D.new(), properties.merged({size = Vector3(128, 128, 128)}))
	grid.bake()
	for index in earlier_craters:
		terrain.raise(_place(), 8.0, 0.3 if index % 2 else -0.3)
		grid.update_changes()
		if index % 100 == 0:
			await process_frame
	var times = [[], [], []]
	var ids = forest.get_instance_ids(AABB(Vector3(-60, 0, -60), Vector3(120, 0, 120)))
	for index in ROUNDS:
		forest.remove_instance(ids[index])
		times[1].append(_milliseconds(grid.update_changes))
	for index in ROUNDS:
		terrain.raise(_place(), 8.0, -3.0)
		times[0].append(_milliseconds(grid.update_changes))
		var ends = [Vector3(-40, 0, 0), Vector3(40, 0, 0)]
		ends = ends.map(func(end): return end + Vector3.UP * (terrain.get_height_at(end) + 1))
		times[2].append(_milliseconds(grid.find_path.bindv(ends)))
		await process_frame
	print("%-40s %10.2f %10.2f %10.2f" % ([title] + times.map(_median)))
	scene.free()


func _navmesh(title, land):
	if _is_skipped(title):
		return
	var region = _add(root, NavigationRegion3D.new(), {})
	var terrain = _add(root, ProceduralTerrain.new(), land.merged({navigation_region = region}))
	var bakes = []
	region.bake_finished.connect(bakes.append.bind(true))
	var times = [[], []]
	for count in 10:
		var start = Time.get_ticks_usec()
		var worst = 0
		while bakes.size() <= count:
			OS.delay_msec(4)
			var frame_start = Time.get_ticks_usec()
			await process_frame
			worst = maxi(worst, Time.get_ticks_usec() - frame_start)
		if count > 0:
			times[0].append(worst / 1000.0)
			times[1].append((Time.get_ticks_usec() - start) / 1000.0)
		terrain.raise(_place(), 8.0, -3.0)
		# The terrain's own meshes and colliders follow in this frame.
		await process_frame
	var polygons = region.navigation_mesh.get_polygon_count()
	print("%-40s %10.2f %10.0f %10d" % ([title] + times.map(_median) + [polygons]))
	terrain.free()
	region.free()
