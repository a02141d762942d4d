@tool
extends Node
## Runs the `test_` methods of every script in a folder. Arguments: FOLDER [--only=TEXT]

## A test that is still waiting after this much game time has failed.
const MAX_FRAMES := 60 * 3600


class ErrorLog:
	extends Logger
	var errors: Array[String] = []
	var _mutex := Mutex.new()

	func _log_error(_function, file, line, code, rationale, _notify, type, _backtraces):
		if type != ERROR_TYPE_WARNING:
			_mutex.lock()
			errors.append("%s:%d: %s %s" % [file, line, code, rationale])
			_mutex.unlock()


var _log := ErrorLog.new()
var _counts := {"ok": 0, "FAIL": 0, "skip": 0}


func _ready():
	var arguments := OS.get_cmdline_user_args()
	if arguments.is_empty():
		return
	if get_parent() != get_tree().root:
		# An edited scene leaves the tree when a test opens another.
		get_tree().root.add_child.call_deferred(get_script().new())
		return
	OS.add_logger(_log)
	var filter := arguments[1].trim_prefix("--only=") if arguments.size() > 1 else ""
	await get_tree().process_frame
	if Engine.is_editor_hint():
		var files = Engine.get_singleton("EditorInterface").get_resource_filesystem()
		while files.is_scanning():
			await get_tree().process_frame
	for file in DirAccess.get_files_at(arguments[0]):
		if file.get_extension() == "gd":
			await _run_suite("res://".path_join(arguments[0]).path_join(file), filter)
	OS.remove_logger(_log)
	print("%d passed, %d failed" % [_counts.ok, _counts.FAIL])
	get_tree().quit(1 if _counts.FAIL > 0 else 0)


func _run_suite(path, filter):
	var script = load(path)
	if script == null or not script.can_instantiate():
		_report("FAIL", path, ["the script does not compile"])
		return
	for method in script.get_script_method_list():
		var title = "%s: %s" % [path.get_file().get_basename(), method.name.trim_prefix("test_")]
		if method.name.begins_with("test_") and (filter.is_empty() or title.contains(filter)):
			await _run_test(script.new(), method.name, title)


func _run_test(suite, method, title):
	_log.errors.clear()
	add_child(suite)
	suite.run(method)
	for frame in MAX_FRAMES:
		if suite.finished or not (_log.errors.is_empty() or OS.has_environment("KARST_TRACE")):
			break
		await get_tree().process_frame
	var problems = suite.failures.duplicate()
	var skipped = suite.skipped
	if not suite.finished:
		problems.append("it never finished " + suite.case_name)
	elif suite.checks == 0 and skipped.is_empty():
		problems.append("it checked nothing")
	await get_tree().process_frame
	suite.free()
	get_tree().paused = false
	await get_tree().process_frame
	problems.append_array(_log.errors)
	if not problems.is_empty():
		_report("FAIL", title, problems)
	else:
		_report("ok" if skipped.is_empty() else "skip", title, skipped)


func _report(verdict, title, notes):
	_counts[verdict] += 1
	print("%-4s %s" % [verdict, title])
	for note in notes.slice(0, 8):
		print("       ", note)
