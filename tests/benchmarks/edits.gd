extends SceneTree
## What edits and stamps cost the main thread, with a forest and a grid present.

const LANDS := {
	"257²": {},
	"4097²": {resolution = Vector2i(4097, 4097)},
	"endless, eroded": {endless = true},
}
const CRATERS := 60
## Workers get as long as they would in a game.
const FRAME_USEC := 16667

var _terrain
var _grid
var _scatter
var _random := RandomNumberGenerator.new()


func _initialize():
	await process_frame
	print("Edits on %s" % ProjectSettings.get_setting("physics/3d/physics_engine"))
	var camera = Camera3D.new()
	camera.position.y = 30
	root.add_child(camera)
	var only = "".join(OS.get_cmdline_user_args())
	for title in LANDS.keys().filter(func(it): return it.begins_with(only)):
		await _build(LANDS[title])
		print(title)
		_report("idle", await _hold(func(_turn): pass))
		await _craters()
		await _brushes()
		await _stamps()
		await _many_craters()
		_terrain.free()
		_grid.free()
	quit()


func _build(properties):
	_terrain = ProceduralTerrain.new()
	for key in properties:
		_terrain.set(key, properties[key])
	if _terrain.endless:
		_terrain.layers = [KarstErosionLayer.new()]
	_terrain.edits = KarstTerrainEdits.new()
	_scatter = KarstScatter.new()
	_scatter.collision_shape = CylinderShape3D.new()
	_terrain.add_child(_scatter)
	root.add_child(_terrain)
	var player = CharacterBody3D.new()
	player.add_child(CollisionShape3D.new())
	player.get_child(0).shape = CapsuleShape3D.new()
	player.position.y = 30
	_terrain.add_child(player)
	_grid = NavGrid3D.new()
	_grid.mode = NavGrid3D.MODE_WALK
	root.add_child(_grid)
	await _settle()


func _is_busy():
	return _terrain.is_streaming() or _scatter.is_streaming() or _grid.is_baking()


func _settle():
	var frames = [await _frame(), await _frame(), await _frame()]
	while _is_busy():
		frames.append(await _frame())
	return frames


## Returns the milliseconds that `work` and the rest of its frame have taken.
func _frame(work = func(): pass):
	var start = Time.get_ticks_usec()
	work.call()
	await process_frame
	var spent = Time.get_ticks_usec() - start
	OS.delay_usec(maxi(FRAME_USEC - spent, 0))
	return spent / 1000.0


func _hold(work):
	var frames = []
	for turn in 90:
		frames.append(await _frame(work.bind(turn)))
	await _settle()
	return frames


func _report(title, times):
	times.sort()
	var shares = [0.5, 0.95, 1.0].map(func(share): return times[int(share * (times.size() - 1))])
	print("  %-44s median %6.3f ms, 95%% %6.2f ms, worst %6.2f ms" % ([title] + shares))


func _crater(reach):
	var place = Vector3(_random.randf_range(-reach, reach), 0, _random.randf_range(-reach, reach))
	var start = Time.get_ticks_usec()
	_terrain.raise(place, 8.0, -2.0 if _random.randf() < 0.5 else 2.0)
	return (Time.get_ticks_usec() - start) / 1000.0


func _craters():
	var calls = []
	var worst_frames = []
	_random.seed = 1
	for turn in CRATERS:
		var first = await _frame(func(): calls.append(_crater(50)))
		worst_frames.append(([first] + await _settle()).max())
	_report("a crater of 8 m: the call", calls)
	_report("a crater of 8 m: its longest frame", worst_frames)


func _brushes():
	var brush = KarstBrush.new()
	brush.radius = 64.0
	brush.strength = 0.05
	for tool_name in ["TOOL_RAISE", "TOOL_SMOOTH", "TOOL_ERODE"]:
		brush.tool = ClassDB.class_get_integer_constant("KarstBrush", tool_name)
		var dab = func(turn): _terrain.apply_brush(brush, Vector3(turn * 0.5 - 20, 0, 0))
		_report("a brush of 64 m, held: " + tool_name, await _hold(dab))
	_terrain.edits.clear()


func _stamps():
	for side in [30, 60, 120]:
		var stamp = KarstStamp.new()
		stamp.size = Vector2(side, side)
		stamp.height = side / 8.0
		_terrain.add_child(stamp)
		await _settle()
		var drag = func(turn): stamp.position.x = turn * 0.5 - 20
		_report("a stamp of %d m, dragged" % side, await _hold(drag))
		stamp.free()


func _many_craters():
	var reach = 110 if _terrain.resolution.x == 257 and not _terrain.endless else 1500
	var times = []
	for turn in 10000:
		times.append(_crater(reach))
		if turn % 100 == 99:
			await process_frame
	_report("craters 1 to 100, in a row", times.slice(0, 100))
	_report("craters 9,901 to 10,000", times.slice(-100))
	var bytes = [_terrain.edits.get_memory_bytes() / 1e6, _terrain.edits.data.size() / 1e6]
	print("  they take %.1f MB of memory, and %.1f MB in a file" % bytes)
