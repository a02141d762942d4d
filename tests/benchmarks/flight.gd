extends SceneTree
## Flies over endless land in real time, and prints what that costs. Arguments: [KILOMETRES [WORLD]]

const SPEED := 100.0
const FRAME_USEC := 16667
const WORLDS := [
	"noise", "eroded", "eroded, water", "eroded, far forest, grass", "eroded, caves, forest"
]

var _metres := 10000.0


func _initialize():
	await process_frame
	var arguments = OS.get_cmdline_user_args()
	if arguments:
		_metres = float(arguments[0]) * 1000
	var is_wanted = func(world): return arguments.size() < 2 or arguments[1] in world
	var physics = ProjectSettings.get_setting("physics/3d/physics_engine")
	print("\nA flight of %d m at %d m/s on %s, ms of the main thread" % [_metres, SPEED, physics])
	var titles = ["", "median", "99%", "most", "frame 99%", "chunks/s", "stalls", "target"]
	print("%-26s %7s %7s %7s %10s %9s %7s %7s" % titles)
	for world in WORLDS.filter(is_wanted):
		await _fly(world)
	if physics == "Jolt Physics":
		for world in WORLDS.slice(-3).filter(is_wanted):
			await _go_far(world)
	quit()


## A terrain, and a body with a camera.
func _scene(world):
	var scene = Node3D.new()
	var terrain = ProceduralTerrain.new()
	terrain.endless = true
	terrain.amplitude = 150.0
	terrain.frequency = 0.002
	terrain.octaves = 6
	terrain.origin_shift_distance = 4000.0
	terrain.cave_enabled = "caves" in world
	if "eroded" in world:
		terrain.layers = [KarstErosionLayer.new()] as Array[KarstLayer]
	if "forest" in world:
		var forest = KarstScatter.new()
		forest.collision_shape = CylinderShape3D.new()
		terrain.add_child(forest)
		if "far" in world:
			terrain.view_distance = 4000.0
			_reach_the_horizon(forest)
	var extras = []
	if "water" in world:
		extras.append(KarstWater.new())
	if "grass" in world:
		extras.append(KarstGrass.new())
	extras.map(terrain.add_child)
	var body = CharacterBody3D.new()
	body.add_child(Camera3D.new())
	body.position.y = 200.0
	[terrain, body].map(scene.add_child)
	root.add_child(scene)
	# Without a display, these build their meshes only once they have been asked to.
	extras.map(func(extra): extra.finish_streaming())
	return scene


func _reach_the_horizon(forest):
	forest.spacing = 6.0
	forest.view_distance = 4000.0
	forest.impostor_distance = 120.0
	for preset in ["spruce", "birch", "oak"]:
		var tree = KarstLSystem.new()
		tree.load_preset(preset)
		forest.add_child(tree)


## Grass grows only around a viewer that is near the ground.
func _skim(scene):
	var body = scene.get_child(1)
	body.position.y = scene.get_child(0).get_height_at(body.position) + 2.0


func _fly(world):
	var scene = _scene(world)
	var terrain = scene.get_child(0)
	for frame in 3:
		await process_frame
	var before = terrain.get_streaming_stats()
	var own = []
	var whole = []
	var start = Time.get_ticks_usec()
	for frame in roundi(_metres / SPEED * 60):
		var frame_start = Time.get_ticks_usec()
		scene.get_child(1).position += Vector3(0.8, 0.0, 0.6) * SPEED / 60
		if "grass" in world:
			_skim(scene)
		await process_frame
		var took = Time.get_ticks_usec() - frame_start
		whole.append(took / 1000.0)
		own.append(terrain.get_streaming_stats().frame_time)
		OS.delay_usec(maxi(FRAME_USEC - took, 0))
	var after = terrain.get_streaming_stats()
	var rate = (after.chunks_built - before.chunks_built) * 1e6 / (Time.get_ticks_usec() - start)
	own.sort()
	whole.sort()
	var most = own.size() * 99 / 100
	var figures = [world, own[own.size() / 2], own[most], own[-1], whole[most], rate]
	var verdict = "" if own[most] <= terrain.frame_budget else "  missed"
	figures += [after.stalls - before.stalls, terrain.frame_budget, verdict]
	print("%-26s %7.2f %7.2f %7.2f %10.2f %9.0f %7d %7.2f%s" % figures)
	scene.free()


## As fast as the land can be built, since ten flights in real time would take too long.
func _go_far(world):
	var scene = _scene(world)
	var sizes = []
	for leg in 10:
		for stride in roundi(_metres / SPEED):
			scene.get_child(1).position += Vector3(0.8, 0.0, 0.6) * SPEED
			scene.get_child(0).finish_streaming()
			for frame in 10:
				await process_frame
		sizes.append(_resident_megabytes())
	print("MB of the process after each %d m (%s): %s" % [_metres, world, sizes])
	scene.free()


## The engine's own count leaves out what Rust allocates.
func _resident_megabytes():
	var lines = []
	OS.execute("ps", ["-o", "rss=", "-p", str(OS.get_process_id())], lines)
	return int(lines[0]) / 1024 if lines else 0
