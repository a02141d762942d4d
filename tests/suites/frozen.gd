extends "res://formats_suite.gd"
## What a release has promised. With KARST_RECORD set, new lines are added, and none is changed.

const Api = preload("res://api.gd")


## Whether a method differs from its promised line only by further arguments that have defaults.
func adds_optional_arguments(line, promised):
	var parts = promised.rsplit(") -> ", true, 1)
	if parts.size() < 2 or not line.begins_with(parts[0] + ", "):
		return false
	var first_added = line.trim_prefix(parts[0] + ", ").get_slice(", ", 0)
	return " = " in first_added and line.ends_with(") -> " + parts[1])


func check_against(file, lines):
	var known = Array(FileAccess.get_file_as_string(SAMPLES + file).split("\n", false))
	for line in known:
		var is_kept = line in lines or lines.any(func(it): return adds_optional_arguments(it, line))
		check(is_kept, "gone or changed: " + line)
	var added = lines.filter(func(line): return not line in known)
	if OS.has_environment("KARST_RECORD"):
		known += added
		known.sort()
		FileAccess.open(SAMPLES + file, FileAccess.WRITE).store_string("\n".join(known) + "\n")
	else:
		check_equal(added, [], "is new; run with KARST_RECORD=1 to promise it")


func type_of(info):
	if info.type == TYPE_NIL:
		return "Variant" if info.usage & PROPERTY_USAGE_NIL_IS_VARIANT else "void"
	if info.type == TYPE_ARRAY and info.hint == PROPERTY_HINT_ARRAY_TYPE:
		return "Array[%s]" % info.hint_string
	return str(info.class_name) if info.class_name else type_string(info.type)


func signature(method):
	var arguments = method.args.map(func(it): return "%s: %s" % [it.name, type_of(it)])
	for index in method.default_args.size():
		arguments[-1 - index] += " = " + var_to_str(method.default_args[-1 - index])
	var marker = "static " if method.flags & METHOD_FLAG_STATIC else ""
	return "%s%s(%s)" % [marker, method.name, ", ".join(arguments)]


func default_of(object, key):
	var value = object.get(key) if object else null
	if value is Object or value is Callable:
		return type_string(typeof(value))
	var text = var_to_str(value).replace("\n", " ")
	return text if text.length() < 100 else "sha256 " + text.sha256_text().left(16)


func members_of(type):
	var object = Api.make(type)
	var script = Api.scripts().get(type)
	var parent = (
		ClassDB.get_parent_class(type) if script == null else script.get_instance_base_type()
	)
	var lines = ["extends " + parent]
	for property in Api.properties(type):
		var word = "saved var" if property.usage & PROPERTY_USAGE_STORAGE else "var"
		var parts = [word, property.name, type_of(property), default_of(object, property.name)]
		lines.append("%s %s: %s = %s" % parts)
	for method in Api.methods(type) + Api.hooks(type):
		lines.append("func %s -> %s" % [signature(method), type_of(method["return"])])
	lines += Api.signals(type).map(func(it): return "signal " + signature(it))
	var constants = Api.constants(type)
	lines += constants.keys().map(func(key): return "const %s = %d" % [key, constants[key]])
	if object is Node:
		object.free()
	return lines.map(func(line): return "%s %s" % [type, line])


func digest(label, value):
	return "%s %s" % [label, var_to_str(value).sha256_text().left(16)]


func test_no_member_goes_or_changes_its_signature_or_default():
	check_against(
		"api.txt", Api.classes().reduce(func(all, type): return all + members_of(type), [])
	)


func test_every_saved_format_opens_and_gives_the_same():
	var lines = []
	for sample in READERS:
		var result = await open(sample, path_of(sample))
		check(result != null, "%s: %s" % [sample, _cause])
		lines.append(digest(sample, result))
	check_against("samples.txt", lines)


## Each class in an object, however deep.
func classes_in(value):
	if value is Array:
		return value.reduce(func(all, item): return all + classes_in(item), [])
	if value is not Object:
		return []
	var own = str(value.get_script().get_global_name()) if value.get_script() else value.get_class()
	var is_held = func(it): return it.usage & PROPERTY_USAGE_STORAGE and it.name != "script"
	var held = value.get_property_list().filter(is_held).map(func(it): return value.get(it.name))
	held = held.filter(func(it): return it is not Node)
	return [own] + classes_in(held) + classes_in(value.get_children() if value is Node else [])


func test_a_scene_of_every_class_keeps_its_settings_and_makes_the_same():
	$Floor.free()
	var packed = load(SAMPLES + "every_class.tscn")
	var scene = packed.instantiate()
	var state = packed.get_state()
	for index in state.get_node_count():
		var node = scene.get_node(state.get_node_path(index))
		for property in state.get_node_property_count(index):
			var key = state.get_node_property_name(index, property)
			var value = state.get_node_property_value(index, property)
			check(value is NodePath or str(node.get(key)) == str(value), "%s.%s" % [node.name, key])
	var found = classes_in(scene)
	for type in Api.classes():
		var object = Api.make(type)
		check(
			type in found or not (object is Node or object is Resource) or type == "KarstLayer",
			type + " is not in every_class.tscn"
		)
		if object is Node:
			object.free()
	add_child(scene)
	await frames(2)
	var grid = scene.get_node("Grid")
	var results = {
		heights = scene.get_node("Terrain").get_heightmap().get_data(),
		shaped = scene.get_node("Shaped").get_heightmap().get_data(),
		valley = scene.get_node("Valley").get_heightmap().get_data(),
		covered = cover_of(scene.get_node("Covered")),
		scatter =
		scene.get_node("Terrain/Scatter").get_transforms(AABB(Vector3.ONE * -30, Vector3.ONE * 60)),
		plant = scene.get_node("Plant").get_points(),
		cells = cells_of(grid),
		dungeon = pick(scene.get_node("Dungeon").get_spawn_points(), ["kind", "tile"]),
		platforms = pick(scene.get_node("Platforms").get_spawn_points(), ["kind", "position"]),
		loot =
		range(6).map(func(_it): return pick(scene.get_node("Loot").roll("chest"), ["id", "count"])),
		quest = scene.get_node("Grammar").expand_text(),
		names = scene.get_node("Names").sample(),
	}
	for key in results:
		check(not results[key].is_empty(), key)
	check_against("scene.txt", results.keys().map(func(key): return digest(key, results[key])))
