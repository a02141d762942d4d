@tool
extends Node3D
## The base of every suite. Each test gets a new one in the tree, and its children go with it.

var failures: Array[String] = []
var skipped: Array[String] = []
var case_name := ""
var checks := 0
var finished := false


func run(method):
	await call(method)
	finished = true


## Says which of many cases is under way, for an error that does not.
func note_case(text):
	case_name = text
	if OS.has_environment("KARST_TRACE"):
		print(Time.get_ticks_msec(), " ", text)


func check(holds, note = ""):
	checks += 1
	if not holds:
		var callers = get_stack().filter(func(frame): return frame.source != "res://suite.gd")
		failures.append("line %s: %s" % [callers[0].line if callers else "?", note])


func check_equal(actual, expected, note = ""):
	check(actual == expected, "%s is not %s %s" % [actual, expected, note])


func check_near(actual, expected, tolerance, note = ""):
	var gap = actual.distance_to(expected) if actual is Vector3 else absf(actual - expected)
	check(gap <= tolerance, "%s is not within %s of %s %s" % [actual, tolerance, expected, note])


func check_contains(text, part):
	check(text.contains(part), "'%s' lacks '%s'" % [text, part])


func frames(count):
	for frame in count:
		await get_tree().physics_frame
	await get_tree().process_frame


func seconds(time):
	await frames(roundi(time * 60))


## Waits until `condition` holds, and checks that it does within `time` of game time.
func eventually(condition, time, note = ""):
	for frame in roundi(time * 60):
		if condition.call():
			break
		await frames(1)
	check(condition.call(), "still not so after %s s %s" % [time, note])


## Waits on a worker thread, which game time says nothing about.
func worker_done(condition):
	while not condition.call():
		OS.delay_msec(2)
		await get_tree().process_frame


func load_on_a_thread(path):
	ResourceLoader.load_threaded_request(path, "", true, ResourceLoader.CACHE_MODE_IGNORE)
	while ResourceLoader.load_threaded_get_status(path) == ResourceLoader.THREAD_LOAD_IN_PROGRESS:
		OS.delay_msec(2)
		await get_tree().process_frame
	# Godot leaks its token of the load if the result is taken before the thread has let go of that.
	OS.delay_msec(200)
	return ResourceLoader.load_threaded_get(path)


func with(object, properties):
	for key in properties:
		assert(key in object, "there is no property %s" % key)
		object.set(key, properties[key])
	return object


func add(node, properties = {}):
	add_child(with(node, properties))
	return node


func add_body(shape, at = Vector3.ZERO, body = null):
	body = StaticBody3D.new() if body == null else body
	body.add_child(with(CollisionShape3D.new(), {shape = shape}))
	return add(body, {position = at})


func add_box(size, at = Vector3.ZERO):
	return add_body(with(BoxShape3D.new(), {size = size}), at)


## An array that gets the name of each of these signals as it is emitted.
func record(object, signals):
	var heard = []
	for key in signals:
		object.connect(key, func(..._arguments): heard.append(key))
	return heard


func write_file(file, text):
	var path = "user://" + file
	FileAccess.open(path, FileAccess.WRITE).store_string(text)
	return path


## The path of a public map, or nothing if the data is not here. CI must have it.
func public_file(file):
	var path = OS.get_environment("KARST_DATA").path_join(file)
	if FileAccess.file_exists(path):
		return path
	(failures if OS.has_environment("CI") else skipped).append(path + " is missing; set KARST_DATA")
	return ""
