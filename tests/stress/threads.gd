extends "res://stress_suite.gd"
## Every method, called from a worker. F1 help says whether it then works or refuses.

## What these give depends on the calls before them.
const UNREPEATABLE = ["get_memory_bytes", "get_last_error", "get_random_reachable_point"]


class Refusals:
	extends Logger
	var messages = []

	func _log_error(_function, _file, _line, code, rationale, _notify, _type, _backtraces):
		if (code + rationale).contains("thread"):
			messages.append(code + rationale)


var refusals = Refusals.new()


func _enter_tree():
	OS.add_logger(refusals)


func _exit_tree():
	OS.remove_logger(refusals)


func on_worker(work):
	var results = []
	var task = WorkerThreadPool.add_task(func(): results.append(work.call()))
	WorkerThreadPool.wait_for_task_completion(task)
	return results[0]


func arguments_of(method, object):
	return method.args.map(argument_for.bind(method, object))


func is_plain_query(method):
	var is_query = ["get_", "is_", "has_", "find_"].any(
		func(it): return method.name.begins_with(it)
	)
	return is_query and method.name not in UNREPEATABLE


## Objects and their signals are new in each answer, so only their presence counts.
func comparable(value):
	return value != null if typeof(value) in [TYPE_OBJECT, TYPE_SIGNAL] else var_to_bytes(value)


func test_each_method_works_on_a_worker_or_refuses():
	for type in subjects():
		var object = make(type)
		stage_with(type, object)
		await frames(3)
		for method in Api.methods(type):
			note_case("%s.%s" % [type, method.name])
			var arguments = arguments_of(method, object)
			if null in arguments:
				continue
			var call_it = Callable(object, method.name).bindv(arguments)
			var expected = call_it.call() if is_plain_query(method) else null
			refusals.messages.clear()
			var found = on_worker(call_it)
			if not refusals.messages.is_empty():
				check(method["return"].class_name != "Error" or found != OK, case_name)
				if object.has_method("get_last_error"):
					check_contains(object.get_last_error(), "thread")
			elif is_plain_query(method):
				check(comparable(found) == comparable(expected), "%s: %s" % [case_name, found])
			checks += 1
		await frames(2)
		stage.free()


func test_each_property_can_be_set_on_a_worker():
	for type in subjects().filter(ClassDB.class_exists):
		var object = make(type)
		stage_with(type, object)
		await frames(2)
		for property in Api.properties(type):
			note_case("%s.%s" % [type, property.name])
			if ClassDB.class_get_property_setter(type, property.name):
				var value = object.get(property.name)
				on_worker(object.set.bind(property.name, not value if value is bool else value))
				checks += 1
		await frames(2)
		stage.free()


func test_outside_the_tree_a_worker_may_call_anything():
	for type in subjects():
		note_case(type)
		var object = make(type)
		for method in Api.methods(type):
			var arguments = arguments_of(method, object)
			if not null in arguments:
				# The engine reads a mesh back only while the main thread goes on.
				var task = WorkerThreadPool.add_task(Callable(object, method.name).bindv(arguments))
				await worker_done(WorkerThreadPool.is_task_completed.bind(task))
				WorkerThreadPool.wait_for_task_completion(task)
		await frames(2)
		if object is Node:
			object.free()
	var is_of_its_own_node = func(message): return message.contains("from another thread")
	check_equal(refusals.messages.filter(is_of_its_own_node), [])
