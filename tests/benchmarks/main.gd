extends SceneTree
## Prints each speed ratio, with both of its times from this one run.

const Baselines := preload("baselines.gd")
const ScriptedChunks := preload("scripted_chunks.gd")
const ScriptedPlans := preload("scripted_plans.gd")
const SIDE := 1024
const ROUNDS := 7
const QUERIES := 1000


func _initialize():
	await process_frame
	var version = Engine.get_version_info().string
	print("%s, %d cores, Godot %s\n" % [OS.get_processor_name(), OS.get_processor_count(), version])
	_growth()
	print("%-52s %10s %10s %7s %7s" % ["", "Karst ms", "other ms", "ratio", "target"])
	_terrain()
	await _chunks()
	_appended_layer()
	_dungeons()
	_platform_levels()
	_director()
	_search()
	_against_astar_3d()
	quit()


func _milliseconds(work):
	var start = Time.get_ticks_usec()
	work.call()
	return (Time.get_ticks_usec() - start) / 1000.0


func _medians(works):
	var times = works.map(func(_work): return [])
	# In turns, so that a busy moment slows each alike.
	for turn in ROUNDS:
		for index in works.size():
			times[index].append(_milliseconds(works[index]))
	return times.map(_median)


func _median(times):
	times.sort()
	return times[ROUNDS / 2]


func _row(title, times, target):
	var ratio = times[1] / times[0]
	var verdict = "" if ratio >= target else "  missed"
	print(
		"%-52s %10.3f %10.2f %6.1fx %6.2fx%s" % [title, times[0], times[1], ratio, target, verdict]
	)


## Both sides make new nodes in each turn, and drop them afterwards, as they would in flight.
func _chunks():
	var times = [[], []]
	var keys = []
	for turn in ROUNDS:
		var terrain = ProceduralTerrain.new()
		terrain.endless = true
		terrain.resolution = Vector2i(2, 2)
		terrain.octaves = 6
		terrain.collision_enabled = false
		terrain.generate_on_ready = false
		# Neither side compiles a shader.
		terrain.material = ShaderMaterial.new()
		terrain.max_threads = 1
		root.add_child(terrain)
		var noise = Baselines.noise_like(terrain, FastNoiseLite.TYPE_PERLIN)
		var builder = ScriptedChunks.new(noise, terrain.amplitude)
		times[0].append(_milliseconds(terrain.generate))
		keys = terrain.get_chunks()
		var scripted = func():
			for key in keys:
				terrain.add_child(builder.build(key))
		times[1].append(_milliseconds(scripted))
		terrain.free()
		await process_frame
	_row("%d chunks, 1 thread, vs GDScript" % keys.size(), times.map(_median), 15)


## Each site is in another place, so that none gains from the one before.
func _appended_layer():
	var terrain = ProceduralTerrain.new()
	terrain.generate_on_ready = false
	terrain.load_preset("alpine")
	terrain.endless = true
	terrain.add_child(KarstScatter.new())
	root.add_child(terrain)
	var first = _milliseconds(terrain.generate)
	var times = []
	for turn in ROUNDS:
		var site = Marker3D.new()
		site.position = Vector3(100 + 150 * turn, 0, 0).rotated(Vector3.UP, turn)
		terrain.add_child(site)
		var layer = KarstFlattenLayer.new()
		layer.size = Vector2(8, 8)
		layer.node = terrain.get_path_to(site)
		terrain.layers = terrain.layers + [layer]
		times.append(_milliseconds(terrain.generate))
	_row("An 8 m flatten layer appended, vs the first start", [_median(times), first], 10)
	terrain.free()


func _dungeons():
	var dungeon = KarstDungeon.new()
	var planner = ScriptedPlans.new()
	for level in [1, 5]:
		dungeon.level = level
		var ours = func():
			for floor_seed in 5000:
				dungeon.get_plan(floor_seed)
		var scripted = func():
			for floor_seed in 5000:
				planner.plan(floor_seed, level)
		var times = _medians([dungeon.get_plan.bind(0, 5000), ours, scripted])
		_row("5,000 plans of level %d, vs GDScript" % level, [times[0], times[2]], 30)
		_row("the same with a call for each", times.slice(1), 30)
	var broken = 0
	for level in range(1, 21):
		dungeon.level = level
		broken += dungeon.check_seeds(5000, level * 5000).failures.size()
	print("Of 100,000 dungeons on levels 1 to 20, %d break a rule" % broken)
	dungeon.free()


func _platform_levels():
	var level = KarstPlatformLevel.new()
	var start = Time.get_ticks_msec()
	var failures = level.check_seeds(100000).failures.size()
	var time = (Time.get_ticks_msec() - start) / 1000.0
	print("Of 100,000 platform levels, %d fail; that took %.1f s on all cores" % [failures, time])
	var generate = func():
		level.seed += 1
		level.generate()
	print("generate() of a platform level: %.1f ms" % _medians([generate])[0])
	level.free()


## A player of some skill wins with a chance of 1 / (1 + (difficulty / skill)⁴).
func _director():
	for skill in [18, 60]:
		var level = KarstPlatformLevel.new()
		var random = RandomNumberGenerator.new()
		random.seed = skill
		var sums = {}
		var times = []
		for run in 10:
			var director = KarstDirector.new()
			director.generator = level
			director.seed = run
			for played in 40:
				times.append(_milliseconds(director.choose))
				var difficulty = level.measure_difficulty()
				var has_won = random.randf() < 1 / (1 + pow(difficulty / float(skill), 4))
				director.report(float(has_won))
				var span = "1" if played == 0 else "2-10" if played < 10 else "11-40"
				sums[span] = sums.get(span, Vector3()) + Vector3(difficulty, float(has_won), 1)
			director.free()
		times.sort()
		print("Skill %d: choose() takes %.1f ms" % [skill, times[times.size() / 2]])
		for span in sums:
			var mean = sums[span] / sums[span].z
			print("  levels %s: difficulty %.1f, %.0f%% won" % [span, mean.x, mean.y * 100])
		level.free()


func _terrain():
	var terrain = ProceduralTerrain.new()
	terrain.resolution = Vector2i(SIDE, SIDE)
	terrain.octaves = 6
	terrain.collision_enabled = false
	terrain.max_threads = 1
	for kind in [
		["simplex", ProceduralTerrain.NOISE_SIMPLEX, FastNoiseLite.TYPE_SIMPLEX, 8],
		["Perlin", ProceduralTerrain.NOISE_PERLIN, FastNoiseLite.TYPE_PERLIN, 30],
	]:
		terrain.noise_type = kind[1]
		var noise = Baselines.noise_like(terrain, kind[2])
		var image = noise.get_image.bind(SIDE, SIDE, false, false, false)
		var title = "%s heightmap, 1 thread, vs FastNoiseLite" % kind[0]
		_row(title, _medians([terrain.generate_heightmap, image]), kind[3])
	var scripted = func(): Baselines.mesh_like(terrain)
	_row("generate(), 1 thread, vs GDScript", _medians([terrain.generate, scripted]), 10)
	var arrays = terrain.get_mesh().surface_get_arrays(0)
	var bare = func(): ArrayMesh.new().add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, arrays)
	for threads in [1, 0]:
		terrain.max_threads = threads
		var title = "generate(), %s, vs bare surface" % ("1 thread" if threads else "all cores")
		_row(title, _medians([terrain.generate, bare]), 1 / 1.3)
	terrain.free()


## The memory is the growth of the process's peak, so this runs first, and small before large.
func _growth():
	var before = _peak_megabytes()
	for row in [[1024, false], [1024, true], [4096, false], [4096, true]]:
		var terrain = ProceduralTerrain.new()
		terrain.resolution = Vector2i.ONE * row[0]
		terrain.cell_size = 1024.0 / row[0]
		terrain.lod_mode = ProceduralTerrain.LOD_NEVER
		terrain.collision_enabled = false
		terrain.layers = [KarstErosionLayer.new()] if row[1] else []
		var time = _milliseconds(terrain.generate)
		var figures = [row[0], "eroded" if row[1] else "noise", time, _peak_megabytes() - before]
		print("%d², %s: %d ms, %d MB at the peak" % figures)
		terrain.free()


## Only Linux tells.
func _peak_megabytes():
	var status = FileAccess.open("/proc/self/status", FileAccess.READ)
	while status and not status.eof_reached():
		var line = status.get_line()
		if line.begins_with("VmHWM"):
			return line.to_int() / 1000
	return 0


func _search():
	var map = OS.get_environment("KARST_DATA").path_join("voxel/Complex.3dmap")
	if not FileAccess.file_exists(map):
		print("The search benchmark is skipped: %s is missing; set KARST_DATA" % map)
		return
	var grid = NavGrid3D.new()
	grid.load_voxel_map(map)
	var means = [0.0, 0.0]
	for line in FileAccess.get_file_as_string(map + ".3dscen").split("\n").slice(2, 2 + QUERIES):
		var row = line.split_floats(" ")
		for algorithm in [NavGrid3D.ALGORITHM_JPS, NavGrid3D.ALGORITHM_ASTAR]:
			grid.algorithm = algorithm
			var start = Time.get_ticks_usec()
			var path = grid.find_cell_path(
				Vector3(row[0], row[1], row[2]), Vector3(row[3], row[4], row[5])
			)
			means[algorithm] += (Time.get_ticks_usec() - start) / 1000.0 / QUERIES
			if absf(path.cost - row[6]) > 1e-4:
				push_error("cost %f for %s" % [path.cost, line])
	_row("Mean query on Complex, JPS vs A*", means, 3)
	grid.free()


func _against_astar_3d():
	var map = OS.get_environment("KARST_DATA").path_join("voxel/Simple.3dmap")
	if not FileAccess.file_exists(map):
		return
	var grid = NavGrid3D.new()
	grid.load_voxel_map(map)
	var before = OS.get_static_memory_usage()
	var graph = Baselines.graph_like(grid)
	var graph_bytes = OS.get_static_memory_usage() - before
	var means = [0.0, 0.0]
	for line in FileAccess.get_file_as_string(map + ".3dscen").split("\n").slice(2, 302):
		var row = line.split_floats(" ")
		var ends = [Vector3i(row[0], row[1], row[2]), Vector3i(row[3], row[4], row[5])]
		var ids = ends.map(Baselines.id_of.bind(grid.get_cell_count()))
		means[0] += _milliseconds(func(): return grid.find_cell_path(ends[0], ends[1]).points) / 300
		means[1] += _milliseconds(graph.get_point_path.bind(ids[0], ids[1])) / 300
	_row("Mean query on Simple, JPS vs AStar3D", means, 25)
	var sizes = [grid.get_memory_bytes() / 1e6, graph_bytes / 1e6]
	_row("Megabytes for Simple, vs AStar3D", sizes, 500)
	grid.free()
