extends SceneTree
## Prints what a crowd costs in a whole physics frame, against scripts in the same scene.
##
## Nobody waits at a stop, so all want to move. The target runs through the crowd.

const ByHand := preload("by_hand.gd")
const BareSlider := preload("bare_slider.gd")
const SPACING := 5.0
const WARM_FRAMES := 120
const FRAMES := 300
const ROUNDS := 5

var _level: Node3D
var _target: Node3D
var _moved_ones = []


func _initialize():
	await process_frame
	var engine = ProjectSettings.get_setting("physics/3d/physics_engine")
	print(
		(
			"\n%-52s %10s %10s %7s %7s"
			% ["Crowds on " + engine, "Karst ms", "other ms", "ratio", "target"]
		)
	)
	var manual = _collector.bind(DebtCollectorAI.MOVEMENT_MANUAL)
	var physics = _collector.bind(DebtCollectorAI.MOVEMENT_PHYSICS)
	var snap = _collector.bind(DebtCollectorAI.MOVEMENT_SNAP)
	var only = "".join(OS.get_cmdline_user_args())
	for row in [
		["Tree and senses, vs GDScript by hand", [manual, 1000], [_by_hand, 1000], false, 1.0],
		[
			"The same, both moved by a script",
			[_moved.bind(manual), 1000],
			[_moved.bind(_by_hand), 1000],
			false,
			1.0
		],
		["With physics, vs bare move_and_slide", [physics, 1000], [_slider, 1000], false, 1.25],
		["Snap on terrain, vs bare move_and_slide", [snap, 1000], [_slider, 1000], true, 0.2],
		["Manual: 10,000 vs 1,000", [manual, 10000], [manual, 1000], false, 12.0],
		["Snap on terrain: 10,000 vs 1,000", [snap, 10000], [snap, 1000], true, 12.0],
	]:
		# On hills, Godot Physics takes minutes to slide a thousand bodies.
		if row[0].begins_with(only) and (engine.begins_with("Jolt") or not row[3]):
			await _compare(row[0], [row[1], row[2]], row[3], row[4])
	quit()


func _compare(title, crowds, hilly, target):
	var times = [[], []]
	# In turns, so that a busy moment slows each alike.
	for turn in ROUNDS:
		for side in 2:
			times[side].append(await _frame_time(crowds[side][0], crowds[side][1], hilly))
	times.map(func(list): list.sort())
	var medians = times.map(func(list): return list[ROUNDS / 2])
	var ratio = medians[0] / medians[1]
	var verdict = "" if ratio <= target else "  missed"
	print(
		(
			"%-52s %10.3f %10.3f %6.2fx %6.2fx%s"
			% [title, medians[0], medians[1], ratio, target, verdict]
		)
	)


func _frame_time(make, count, hilly):
	seed(1)
	_level = Node3D.new()
	root.add_child(_level)
	var side = ceili(sqrt(count))
	var height_at = _add_ground(side * SPACING + 40.0, hilly)
	_target = Node3D.new()
	_target.add_to_group("player")
	_level.add_child(_target)
	for index in count:
		var character = make.call()
		var place = Vector3(index % side - side / 2.0, 0, index / side - side / 2.0) * SPACING
		character.position = place + Vector3.UP * (height_at.call(place) + 0.1)
		character.collision_layer = 2
		_level.add_child(character)
	var start = 0
	for frame in WARM_FRAMES + FRAMES:
		start = Time.get_ticks_usec() if frame == WARM_FRAMES else start
		_target.position = Vector3(frame / 15.0, 0, 2.5)
		_target.position.y = height_at.call(_target.position)
		for character in _moved_ones:
			character.position += character.desired_velocity / 60.0
		await physics_frame
	var time = (Time.get_ticks_usec() - start) / 1000.0 / FRAMES
	_level.free()
	_moved_ones.clear()
	return time


func _add_ground(width, hilly):
	if hilly:
		var terrain = ProceduralTerrain.new()
		terrain.resolution = Vector2i.ONE * ceili(width)
		_level.add_child(terrain)
		return terrain.get_height_at
	var box = BoxShape3D.new()
	box.size = Vector3(width, 1, width)
	_level.add_child(_with_shape(StaticBody3D.new(), box, -0.5))
	return func(_place): return 0.0


func _with_shape(body, shape, height):
	var holder = CollisionShape3D.new()
	holder.shape = shape
	holder.position.y = height
	body.add_child(holder)
	return body


## The same capsule and mesh node on both sides.
func _dressed(body):
	var capsule = CapsuleShape3D.new()
	capsule.radius = 0.35
	capsule.height = 1.8
	body.add_child(MeshInstance3D.new())
	return _with_shape(body, capsule, 0.9)


func _collector(mode):
	var collector = _dressed(DebtCollectorAI.new())
	collector.movement_mode = mode
	collector.sight_mask = 1
	collector.patrol_wait = 0.0
	return collector


func _by_hand():
	var body = _dressed(ByHand.new())
	body.target = _target
	return body


func _slider():
	return _dressed(BareSlider.new())


func _moved(make):
	_moved_ones.append(make.call())
	return _moved_ones[-1]
