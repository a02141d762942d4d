@tool
extends RefCounted
## What Karst registers, as the engine sees it.

## These serve the addon's own scripts, and may change.
const INTERNAL = [
	"KarstAgentTicker",
	"KarstBoxGizmo",
	"KarstCrowdKeeper",
	"KarstEditorPlugin",
	"KarstElevationImporter",
	"KarstLoader",
	"KarstHeightRequest",
	"KarstPathRequest",
	"KarstProbe",
	"KarstTicker",
	"KarstTreeDraft",
	"KarstWatcher",
	"KarstZipFinder"
]
const HEADINGS = PROPERTY_USAGE_CATEGORY | PROPERTY_USAGE_GROUP | PROPERTY_USAGE_SUBGROUP


static func is_native(type):
	return ClassDB.class_get_api_type(type) in [ClassDB.API_EXTENSION, ClassDB.API_EDITOR_EXTENSION]


static func scripts():
	var found = {}
	for entry in ProjectSettings.get_global_class_list():
		if entry.path.begins_with("res://addons/karst/"):
			found[str(entry["class"])] = load(entry.path)
	return found


static func classes():
	var is_ours = func(type): return is_native(type) and not type in INTERNAL
	var names = Array(ClassDB.get_class_list()).filter(is_ours) + scripts().keys()
	names.sort()
	return names


## Null for one that only Karst makes.
static func make(type):
	if ClassDB.class_exists(type):
		return ClassDB.instantiate(type) if ClassDB.can_instantiate(type) else null
	return scripts()[type].new()


static func is_public(member):
	return not (member.name.begins_with("_") or member.name.begins_with("@"))


static func properties(type):
	var all = (
		ClassDB.class_get_property_list(type, true)
		if ClassDB.class_exists(type)
		else scripts()[type].get_script_property_list()
	)
	return all.filter(func(it): return is_public(it) and not it.usage & HEADINGS)


## Without those that only get or set a property.
static func methods(type):
	if not ClassDB.class_exists(type):
		return scripts()[type].get_script_method_list().filter(is_public)
	var accessors = []
	for property in properties(type):
		accessors.append(str(ClassDB.class_get_property_getter(type, property.name)))
		accessors.append(str(ClassDB.class_get_property_setter(type, property.name)))
	return ClassDB.class_get_method_list(type, true).filter(
		func(it): return is_public(it) and not it.name in accessors
	)


static func signals(type):
	if ClassDB.class_exists(type):
		return ClassDB.class_get_signal_list(type, true)
	return scripts()[type].get_script_signal_list()


static func constants(type):
	var found = {}
	if ClassDB.class_exists(type):
		for key in ClassDB.class_get_integer_constant_list(type, true):
			found[key] = ClassDB.class_get_integer_constant(type, key)
		return found
	var all = scripts()[type].get_script_constant_map()
	for key in all.keys().filter(func(key): return all[key] is int and not key.begins_with("_")):
		found[str(key)] = all[key]
	return found


## The methods that a designer's script overrides.
static func hooks(type):
	if ClassDB.class_exists(type):
		return []
	var is_task = scripts()[type].resource_path.contains("/tasks/")
	var names = (
		["_enter", "_tick", "_exit", "_check", "_finish", "_score"]
		if is_task
		else ["_make_heights"]
	)
	var is_hook = func(it): return it.name in names
	return scripts()[type].get_script_method_list().filter(is_hook)
