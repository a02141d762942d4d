extends "res://stress_suite.gd"
## The runner fails a test on any panic or engine error, and the task stops one that hangs.

const FLOATS = [0.0, -1.0, NAN, INF, -INF, 1e30, 1e9, 1e-30]
const INTS = [0, -1, 1 << 20, (1 << 31) - 1, (1 << 63) - 1, -(1 << 63)]
const SMALL_INTS = [0, -1, 1 << 20, (1 << 31) - 1, -(1 << 31)]


func values_of(type, current = null):
	var makers = {
		TYPE_FLOAT: [FLOATS, func(it): return it],
		TYPE_INT: [INTS, func(it): return it],
		TYPE_BOOL: [[not current], func(it): return it],
		TYPE_STRING: [["", "(", "\u202e{%s}\n", "a".repeat(200)], func(it): return it],
		TYPE_STRING_NAME: [[&"", &"\n"], func(it): return it],
		TYPE_NODE_PATH: [[^"", ^".", ^"/nowhere", ^".:x"], func(it): return it],
		TYPE_OBJECT: [[null], func(it): return it],
		TYPE_VECTOR2: [FLOATS, func(it): return Vector2(it, it)],
		TYPE_VECTOR3: [FLOATS, func(it): return Vector3(it, it, it)],
		TYPE_VECTOR2I: [SMALL_INTS, func(it): return Vector2i(it, it)],
		TYPE_VECTOR3I: [SMALL_INTS, func(it): return Vector3i(it, it, it)],
		TYPE_COLOR: [[NAN, -1.0], func(it): return Color(it, it, it)],
		TYPE_RECT2: [FLOATS, func(it): return Rect2(it, it, it, it)],
		TYPE_AABB: [FLOATS, func(it): return AABB(-Vector3.ONE * it, Vector3.ONE * it * 2)],
		TYPE_PACKED_FLOAT32_ARRAY: [FLOATS, func(it): return PackedFloat32Array([it, it])],
		TYPE_PACKED_VECTOR3_ARRAY:
		[FLOATS, func(it): return PackedVector3Array([Vector3.ONE * it])],
		TYPE_PACKED_BYTE_ARRAY: [[[], [255, 0, 1]], func(it): return PackedByteArray(it)],
		TYPE_PACKED_STRING_ARRAY: [[[], ["", ""]], func(it): return PackedStringArray(it)],
		TYPE_ARRAY: [[0, 2, 100], func(it): return resized(current, it)],
		TYPE_DICTIONARY: [[{}, {"": null}], func(it): return it],
	}
	return makers[type][0].map(makers[type][1]) if type in makers else []


## A bare name as the path of a file would be written into the project.
func values_for(property, current):
	var values = values_of(property.type, current)
	if current is String and current.begins_with("user://"):
		return values.map(func(it): return "user://" + it if it else it)
	return values


## Full of nulls, or of whatever else is empty.
func resized(array, count):
	var copy = array.duplicate() if array else []
	copy.resize(count)
	return copy


func is_settable(property, type):
	if ClassDB.class_exists(type):
		return ClassDB.class_get_property_setter(type, property.name) != &""
	return true


func use(type, object):
	var node = stage_with(type, object)
	await frames(2)
	call_all(type, object)
	if node != object and node != null:
		call_all(node.get_class(), node)
	await frames(2)
	stage.free()


func try_values(type, properties = {}):
	var sample = make(type)
	for property in Api.properties(type).filter(is_settable.bind(type)):
		for value in values_for(property, sample.get(property.name)):
			note_case("%s.%s = %s" % [type, property.name, str(value).left(30)])
			var object = with(make(type), properties)
			object.set(property.name, value)
			await use(type, object)
			checks += 1
	if sample is Node:
		sample.free()


func test_any_property_takes_any_value():
	for type in subjects():
		await try_values(type)


func test_so_do_those_that_count_only_in_another_mode():
	await try_values("ProceduralTerrain", {endless = true, cave_enabled = true})
	await try_values(
		"NavGrid3D", {mode = NavGrid3D.MODE_WALK, algorithm = NavGrid3D.ALGORITHM_FOCAL}
	)
	await try_values("KarstNavAgent", {avoidance_enabled = true})


func test_any_property_may_change_while_its_node_is_at_work():
	for type in subjects():
		var sample = make(type)
		for property in Api.properties(type).filter(is_settable.bind(type)):
			var object = make(type)
			stage_with(type, object)
			for value in values_for(property, sample.get(property.name)):
				await frames(1)
				note_case("%s.%s becomes %s" % [type, property.name, str(value).left(30)])
				object.set(property.name, value)
				await frames(1)
				checks += 1
			stage.free()
		if sample is Node:
			sample.free()


func test_any_method_takes_any_value():
	for type in subjects():
		var kinds = {}
		for method in Api.methods(type):
			method.args.map(func(argument): kinds[argument.type] = true)
		kinds.erase(TYPE_OBJECT)
		for kind in kinds:
			for value in values_of(kind):
				note_case("%s with %s" % [type, str(value).left(30)])
				var object = make(type)
				stage_with(type, object)
				await frames(2)
				call_all(type, object, {kind: value})
				await frames(2)
				stage.free()
				checks += 1
