extends SceneTree
## Plays for the minutes of game time in its argument, and fails if memory or objects pile up.

const SPEED = 12.0
const MOST_COLLECTORS = 24
## From the second quarter of the run to the last, when the caches are full.
const MOST_GROWTH = 1.1

var random = RandomNumberGenerator.new()
var terrain = ProceduralTerrain.new()
var grid = NavGrid3D.new()
var player = Node3D.new()
var collectors = Node3D.new()
var scatter = KarstScatter.new()
var commuter = KarstNavAgent.new()
var counts = {
	chunks = 0,
	moves = 0,
	answers = 0,
	spawned = 0,
	chases = 0,
	craters = 0,
	strokes = 0,
	felled = 0,
	links = 0
}


func _initialize():
	random.seed = 1
	await process_frame
	build()
	var frames = int(OS.get_cmdline_user_args()[0]) * 3600
	var peaks = [[0, 0], [0, 0], [0, 0], [0, 0]]
	for frame in frames:
		await physics_frame
		play(frame)
		if frame % 60 == 0:
			var peak = peaks[4 * frame / frames]
			peak[0] = maxi(peak[0], resident_megabytes())
			peak[1] = maxi(peak[1], int(Performance.get_monitor(Performance.OBJECT_COUNT)))
	print(counts, "\nThe most megabytes and objects in each quarter: ", peaks)
	var is_flat = range(2).all(func(index): return peaks[3][index] <= peaks[1][index] * MOST_GROWTH)
	if is_flat and counts.values().all(func(count): return count > 0):
		print("nothing piles up")
	quit()


func count(..._arguments):
	counts[_arguments[-1]] += 1


func build():
	terrain.endless = true
	terrain.amplitude = 10.0
	terrain.view_distance = 300.0
	terrain.origin_shift_distance = 1000.0
	scatter.meshes = [BoxMesh.new()]
	scatter.view_distance = 100.0
	scatter.collision_shape = BoxShape3D.new()
	terrain.add_child(scatter)
	terrain.chunk_loaded.connect(count.bind("chunks"))
	player.add_to_group("player")
	player.add_to_group("karst_viewers")
	grid.size = Vector3(64, 32, 64)
	grid.follow_target = player
	grid.works_in_background = true
	grid.moved.connect(count.bind("moves"))
	for node in [player, terrain, grid, collectors]:
		root.add_child(node)
	build_crossing()


## Two floors and a link between them, in a world of their own, which no shift of the origin moves.
func build_crossing():
	var world = SubViewport.new()
	world.own_world_3d = true
	var link = NavigationLink3D.new()
	link.start_position = Vector3.LEFT * 2
	link.end_position = Vector3.RIGHT * 2
	for x in [-3, 3]:
		var slab = CSGBox3D.new()
		slab.size = Vector3(4, 1, 4)
		slab.position = Vector3(x, -0.5, 0)
		slab.use_collision = true
		world.add_child(slab)
	var floors = NavGrid3D.new()
	floors.mode = NavGrid3D.MODE_WALK
	floors.size = Vector3(12, 6, 6)
	floors.cell_size = 0.5
	floors.link_layers = 1
	var body = Node3D.new()
	body.position.x = -4
	body.add_child(commuter)
	commuter.nav_grid = floors
	commuter.link_reached.connect(count.bind("links"))
	[link, floors, body].map(world.add_child)
	root.add_child(world)
	commuter.target_position = Vector3.RIGHT * 4
	commuter.target_reached.connect(func(): commuter.target_position *= -1, CONNECT_DEFERRED)


func change_the_land():
	counts.craters += int(terrain.raise(near_player(), 4.0, -1.0) == OK)
	counts.strokes += int(terrain.paint(near_player(), 5.0, ProceduralTerrain.SURFACE_DIRT) == OK)
	counts.felled += scatter.remove_instances(near_player(), 8.0).size()


func play(frame):
	player.position += Vector3.FORWARD.rotated(Vector3.UP, sin(frame / 900.0)) * SPEED / 60
	player.position.y = terrain.get_height_at(player.position)
	if frame % 10 == 0:
		grid.query_path_async(near_player(), near_player()).connect(count.bind("answers"))
	commuter.move_parent(3.0)
	if frame % 60 == 30:
		change_the_land()
	if frame % 600 == 0:
		grid.bake_async()
	if frame % 3600 == 1800:
		# Each minute is a new level, so the edits of the last are rightly let go.
		terrain.edits = null
		terrain.seed += 1
		terrain.generate_async()
	if random.randf() < 0.05:
		spawn()
	if collectors.get_child_count() > random.randi_range(4, MOST_COLLECTORS) and frame % 8 == 0:
		var leaver = collectors.get_child(random.randi() % collectors.get_child_count())
		if random.randf() < 0.5:
			leaver.free()
		else:
			leaver.queue_free()
	# Game time outruns the workers.
	if terrain.is_streaming() or grid.is_baking():
		OS.delay_usec(300)


func near_player():
	var place = (
		player.position + Vector3(random.randf_range(-20, 20), 0, random.randf_range(-20, 20))
	)
	return Vector3(place.x, terrain.get_height_at(place) + 3.0, place.z)


func spawn():
	var collector = DebtCollectorAI.new()
	collector.position = near_player() - collectors.position
	collector.player_debt = random.randi_range(0, 1200)
	collector.movement_mode = int(random.randf() < 0.85)
	collector.nav_grid = grid if random.randf() < 0.4 else null
	collector.chase_started.connect(count.bind("chases"))
	collectors.add_child(collector)
	count("spawned")


## Of the whole process, since the engine's own count leaves out Rust's.
func resident_megabytes():
	var status = FileAccess.open("/proc/self/status", FileAccess.READ)
	while status != null and not status.eof_reached():
		var line = status.get_line()
		if line.begins_with("VmRSS:"):
			return int(line) / 1024
	return OS.get_static_memory_usage() >> 20
