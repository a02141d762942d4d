extends SceneTree
## Prints the cost of queries against GDScript, the frames of 200 fighters, and cover's quality.

const Arena := preload("res://arena.gd")
const FrameMeter := preload("frame_meter.gd")
const RADIUS := 12.0
const SPACING := 1.5
## That makes 197 candidates.
const QUERY := """(generator: Reachable, radius: 12.0, spacing: 1.5, reserves: false, tests: [
	(test: HiddenFrom), (test: PathLength, weight: -1.0)])"""
const ARENAS := 40

var _arena = Arena.new()


func _initialize():
	await process_frame
	root.add_child(_arena)
	print("\nCover on ", ProjectSettings.get_setting("physics/3d/physics_engine"))
	var only = "".join(OS.get_cmdline_user_args())
	for part in ["queries", "fighters", "arenas"].filter(func(it): return it.begins_with(only)):
		await call("_" + part)
	quit()


func _median(values):
	values.sort()
	return values[values.size() / 2]


func _queries():
	var times = [[], [], []]
	var ratios = [[], []]
	var agreed = 0
	for arena_seed in 10:
		var random = _arena.with(RandomNumberGenerator.new(), {seed = arena_seed})
		_arena.build_arena(random)
		await _arena.make_map("grid", {size = Vector3(34, 8, 34), position = Vector3.UP * 3})
		var asker = _arena.character()
		await _arena.frames(2)
		for turn in 20:
			asker.position = _arena.open_place(random, 4.0)
			var threat = _arena.open_place(random)
			var ways = [
				asker.find_spot.bind(QUERY, threat),
				_cover_by_script.bind(asker.position, threat, false),
				_cover_by_script.bind(asker.position, threat, true)
			]
			var found = []
			for way in 3:
				var start = Time.get_ticks_usec()
				found.append(ways[way].call())
				times[way].append(Time.get_ticks_usec() - start)
			for way in 2:
				ratios[way].append(float(times[way + 1][-1]) / times[0][-1])
			agreed += int(found[0].is_finite() or not found[1].is_finite())
		await _arena.clear()
	print("A query of 197 candidates: %d us, at most %d us" % [_median(times[0]), times[0].max()])
	print("  GDScript, every candidate: %d us, %.1fx" % [_median(times[1]), _median(ratios[0])])
	print("  GDScript, nearest first:   %d us, %.1fx" % [_median(times[2]), _median(ratios[1])])
	print("  In %d of 200, Karst finds cover wherever GDScript does" % agreed)


## Both forms ask for a path only where the rays are blocked. One that `stops_early` also leaves out
## the candidates that are too far to beat the best so far.
func _cover_by_script(from, threat, stops_early):
	var space: PhysicsDirectSpaceState3D = _arena.get_world_3d().direct_space_state
	var ray := PhysicsRayQueryParameters3D.new()
	var eye: Vector3 = threat + Vector3.UP * 1.62
	var best := Vector3.INF
	var shortest := 3.0 * RADIUS
	for offset: Vector3 in _offsets():
		if stops_early and offset.length() >= shortest:
			break
		ray.from = from + offset + Vector3.UP * 4
		ray.to = from + offset + Vector3.DOWN * 4
		var ground := space.intersect_ray(ray)
		if not ground.is_empty() and _is_hidden(space, ray, eye, ground.position):
			var path: KarstPath = _arena.grid.query_path(from, ground.position)
			var length := _length_of(path.get_points())
			if length < shortest:
				shortest = length
				best = ground.position
	return best


func _offsets() -> Array:
	if not has_meta("offsets"):
		var all = range(17 * 17).map(
			func(it): return Vector3(it % 17 - 8, 0, it / 17 - 8) * SPACING
		)
		all = all.filter(func(it): return it.length() <= RADIUS)
		all.sort_custom(func(a, b): return a.length() < b.length())
		set_meta("offsets", all)
	return get_meta("offsets")


func _is_hidden(
	space: PhysicsDirectSpaceState3D, ray: PhysicsRayQueryParameters3D, eye: Vector3, feet: Vector3
) -> bool:
	var right := (feet - eye).cross(Vector3.UP).normalized() * 0.47
	ray.from = eye
	for height: float in [1.82, 0.9, 0.1]:
		for side: float in [0.0, -1.0, 1.0]:
			ray.to = feet + right * side + Vector3.UP * height
			if space.intersect_ray(ray).is_empty():
				return false
	return true


func _length_of(points: PackedVector3Array) -> float:
	var length := 0.0 if points else INF
	for index in range(1, points.size()):
		length += points[index - 1].distance_to(points[index])
	return length


## Fifty squads of four run fighter.ron against each other, in 25 fights.
func _fighters():
	var tree = load("res://addons/karst/trees/fighter.ron")
	for mode in [DebtCollectorAI.MOVEMENT_SNAP, DebtCollectorAI.MOVEMENT_PHYSICS]:
		_arena.build_arena(_arena.with(RandomNumberGenerator.new(), {seed = 1}), 75.0, 500)
		var box = {
			size = Vector3(156, 8, 156), position = Vector3.UP * 3, works_in_background = true
		}
		await _arena.make_map("grid", box)
		await _arena.frames(2)
		var random = _arena.with(RandomNumberGenerator.new(), {seed = 2})
		var shots = []
		for index in 200:
			var side = index % 2
			var middle = (
				Vector3(index / 8 % 5 - 2, 0, index / 40 - 2) * 30 + Vector3.RIGHT * (side * 12 - 6)
			)
			var fighter = {behavior_tree = tree, movement_mode = mode, field_of_view = 360.0}
			fighter.merge(
				{
					team = str(side),
					hostile_teams = [str(1 - side)],
					squad = str(index / 8, "-", side)
				}
			)
			fighter.merge(
				{
					give_up_time = 12.0,
					search_time = 10.0,
					normal_sight_radius = 15.0,
					ally_range = 10.0
				}
			)
			var place = _arena.open_place(random, 4.0, middle)
			_arena.character(place, "kind: WaitAtStop", fighter).event_emitted.connect(
				func(event, _at): shots.append(event)
			)
		await _arena.frames(5)
		var meter = FrameMeter.new(self)
		var queries = []
		for second in 20:
			await meter.frames(60)
			var read = func(what):
				return Performance.get_custom_monitor("Karst/queries_%s_ms" % what)
			queries.append(Vector2(read.call("mean"), read.call("longest")))
		var line = "200 fighters, %s: mean %.2f ms; 99%%, longest and longest on the clock %s; %d shots"
		print(
			(
				line
				% [
					["physics", "snap"][mode],
					meter.own_total() / 1200,
					meter.summary(),
					shots.size()
				]
			)
		)
		var mean = queries.reduce(func(sum, it): return sum + it).x / queries.size()
		var longest = queries.map(func(it): return it.y)
		print(
			(
				"  queries: mean %.2f ms; each second's longest has a median of %.2f ms, and is at most %.2f ms"
				% [mean, _median(longest), longest.max()]
			)
		)
		await _arena.clear()


func _arenas():
	for map in Arena.WAYS:
		var total = Vector2i.ZERO
		for arena_seed in ARENAS:
			total += await _arena.take_cover(100 + arena_seed, map)
		print(
			(
				"%-8s of %d, %d get a spot, and %d stand hidden on it"
				% [map, 5 * ARENAS, total.x, total.y]
			)
		)
