@tool
extends "res://editor_suite.gd"

const Api = preload("res://api.gd")
const MANIFEST = "res://addons/karst/karst.gdextension"
const NAMED_KINDS = ["NavigationRegion3D", "GridMap", "TileMapLayer", "KarstScatter"]


func native_classes():
	return Api.classes().filter(ClassDB.class_exists)


func script_classes():
	var is_ours = func(entry): return entry.path.begins_with("res://addons/karst/")
	return ProjectSettings.get_global_class_list().filter(is_ours)


## The text of each class's and member's help, by "Class" and "Class.member".
func help_texts():
	var texts = {}
	for xml in plugin().get_help():
		var parser = XMLParser.new()
		parser.open_buffer(xml.to_utf8_buffer())
		var type = ""
		var subject = ""
		while parser.read() == OK:
			if parser.get_node_type() == XMLParser.NODE_TEXT:
				texts[subject] = texts.get(subject, "") + parser.get_node_data().strip_edges()
			elif parser.get_node_type() == XMLParser.NODE_ELEMENT:
				var title = parser.get_named_attribute_value_safe("name")
				type = title if parser.get_node_name() == "class" else type
				if parser.get_node_name() in ["class", "method", "member", "signal", "constant"]:
					subject = type if title == type else type + "." + title
	return texts


func test_every_class_and_member_has_help():
	var texts = help_texts()
	check(native_classes().size() > 15 and script_classes().size() > 10)
	for type in native_classes():
		var properties = ClassDB.class_get_property_list(type, true).filter(
			func(it): return not it.usage & (PROPERTY_USAGE_GROUP | PROPERTY_USAGE_SUBGROUP)
		)
		var accessors = []
		for property in properties:
			accessors.append(ClassDB.class_get_property_getter(type, property.name))
			accessors.append(ClassDB.class_get_property_setter(type, property.name))
		var members = properties + ClassDB.class_get_method_list(type, true)
		var names = (members + ClassDB.class_get_signal_list(type, true)).map(
			func(it): return it.name
		)
		check(texts.get(type, ""), type)
		for member in names + Array(ClassDB.class_get_integer_constant_list(type, true)):
			if not member.begins_with("_") and not StringName(member) in accessors:
				check(texts.get(type + "." + member, ""), type + "." + member)
	var public = RegEx.create_from_string(
		r"^(@\w+(\(.*\))? )?(static )?(var|func|signal|enum) [a-zA-Z]"
	)
	for entry in script_classes():
		var lines = Array(load(entry.path).source_code.split("\n"))
		lines = lines.filter(func(line): return not line.begins_with("@") or " var " in line)
		check(lines[2].begins_with("##"), entry.path)
		for index in lines.size():
			if public.search(lines[index]):
				check(lines[index - 1].begins_with("##"), entry.path + ": " + lines[index])


func test_the_help_of_every_method_says_which_threads_may_call_it():
	var texts = help_texts()
	for type in Api.classes():
		for method in Api.methods(type):
			var help = texts.get(type + "." + method.name, "")
			if not ClassDB.class_exists(type):
				var source = Api.scripts()[type].source_code
				help = Array(source.get_slice("func %s(" % method.name, 0).split("\n\n")).back()
			check(help.contains("Threads: "), type + "." + method.name)


func test_every_node_has_an_icon():
	var manifest = ConfigFile.new()
	manifest.load(MANIFEST)
	for type in native_classes().filter(ClassDB.is_parent_class.bind("Node")):
		var icon = MANIFEST.get_base_dir().path_join(manifest.get_value("icons", type, "none"))
		check(ResourceLoader.exists(icon), type)
	for entry in script_classes():
		if ClassDB.is_parent_class(load(entry.path).get_instance_base_type(), "Node"):
			check(ResourceLoader.exists(entry.icon), entry.path)


func test_every_property_survives_a_scene_file_however_it_is_loaded():
	var root = with(Node3D.new(), {name = "Root"})
	root.add_child(with(NavGrid3D.new(), {name = "Other"}))
	NAMED_KINDS.map(func(kind): root.add_child(ClassDB.instantiate(kind), true))
	var objects = native_classes().filter(ClassDB.can_instantiate).map(ClassDB.instantiate)
	objects += script_classes().map(func(entry): return load(entry.path).new())
	for object in objects.filter(func(it): return it is Node or it is Resource):
		if object is Node:
			root.add_child(object, true)
		else:
			root.set_meta("resource_%d" % root.get_meta_list().size(), object)
		for property in own_properties(object):
			var before = object.get(property.name)
			object.set(property.name, another(property, before, root))
			check(not is_same(object.get(property.name), before), "%s stays" % property.name)
	for child in root.get_children():
		child.owner = root
	var scene = PackedScene.new()
	scene.pack(root)
	for extension in ["tscn", "scn"]:
		var path = "user://classes." + extension
		check_equal(ResourceSaver.save(scene, path), OK)
		var threaded = await load_on_a_thread(path)
		for loaded in [threaded, ResourceLoader.load(path, "", ResourceLoader.CACHE_MODE_IGNORE)]:
			var copy = loaded.instantiate()
			for child in root.get_children():
				check_equal(describe(copy.get_node(NodePath(child.name))), describe(child))
			for key in root.get_meta_list():
				check_equal(describe(copy.get_meta(key)), describe(root.get_meta(key)))
			copy.free()
	root.free()


func own_properties(object):
	var engine_class = object.get_class()
	while Api.is_native(engine_class):
		engine_class = ClassDB.get_parent_class(engine_class)
	var inherited = ClassDB.class_get_property_list(engine_class).map(func(it): return it.name)
	var is_own = func(it):
		var is_plain = it.name in inherited or it.name == "script" or "/" in it.name
		return it.usage & PROPERTY_USAGE_STORAGE and not is_plain
	return object.get_property_list().filter(is_own)


## A value that the property does not have.
func another(property, value, root):
	var kind = property.hint_string.get_slice(",", 0)
	var element = kind.get_slice(":", 1) if property.type == TYPE_ARRAY else ""
	var is_of_nodes = property.hint == PROPERTY_HINT_NODE_TYPE or element in NAMED_KINDS
	match property.type:
		TYPE_INT:
			return 1 - mini(value, 1) if property.hint == PROPERTY_HINT_ENUM else value + 1
		TYPE_OBJECT, TYPE_ARRAY when is_of_nodes:
			var node = root.get_child(maxi(NAMED_KINDS.find(element if element else kind) + 1, 0))
			return [node] if element else node
		TYPE_OBJECT:
			var kinds = {
				Texture2D = "GradientTexture2D",
				Material = "ORMMaterial3D",
				Shape3D = "BoxShape3D",
				Noise = "FastNoiseLite"
			}
			return ClassDB.instantiate(kinds.get(kind, kind))
		TYPE_DICTIONARY:
			var is_of_scenes = "PackedScene" in property.hint_string
			return {"other": PackedScene.new() if is_of_scenes else Vector2.ONE}
		TYPE_ARRAY:
			return [ClassDB.instantiate(element) if ClassDB.class_exists(element) else &"other"]
	var others = [
		not value,
		0.375,
		"other",
		&"other",
		^"other",
		Vector2(3, 4),
		Vector2i(5, 6),
		Vector3(7, 8, 9),
		Color.RED
	]
	others += [
		Vector3i(3, 2, 1),
		Rect2(0, 0, 0.5, 0.5),
		PackedFloat32Array([1]),
		PackedByteArray([1]),
		PackedStringArray(["a"])
	]
	return others.filter(func(it): return typeof(it) == property.type)[0]


func describe(value):
	if value is Array:
		return value.map(describe)
	if value is Dictionary:
		return [value.keys(), describe(value.values())]
	if value is not Object:
		return var_to_str(value)
	var one = func(it):
		var held = value.get(it.name)
		return [it.name, held.name if held is Node else describe(held)]
	return [value.get_class(), own_properties(value).map(one)]
