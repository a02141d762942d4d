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
var counts = {chunks = 0, moves = 0, answers = 0, spawned = 0, chases = 0}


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
	var scatter = KarstScatter.new()
	scatter.meshes = [BoxMesh.new()]
	scatter.view_distance = 100.0
	scatter.collision_shape = BoxShape3D.new()
	terrain.add_child(scatter)
	terrain.chunk_loaded.connect(count.bind("chunks"))
	player.add_to_group("player")
	player.add_to_group("karst_viewers")
	grid.size = Vector3(64, 32, 64)
	grid.follow_target = player
	grid.moved.connect(count.bind("moves"))
	for node in [player, terrain, grid, collectors]:
		root.add_child(node)


func play(frame):
	player.position += Vector3.FORWARD.rotated(Vector3.UP, sin(frame / 900.0)) * SPEED / 60
	player.position.y = terrain.get_height_at(player.position)
	if frame % 10 == 0:
		grid.query_path_async(near_player(), near_player()).connect(count.bind("answers"))
	if frame % 600 == 0:
		grid.bake_async()
	if frame % 3600 == 1800:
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
