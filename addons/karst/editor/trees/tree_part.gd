@tool
extends RefCounted
## Shows the selected part of a tree in the inspector.

const Document: GDScript = preload("document.gd")
const VALUE_TYPES: Array[int] = [TYPE_BOOL, TYPE_INT, TYPE_FLOAT, TYPE_STRING, TYPE_VECTOR3]

var _document: Document = null
var _address: String = ""
var _kind: String = ""
var _fields: Dictionary[String, Dictionary] = {}


func show_part(document: Document, kind: String) -> void:
	var before: Array = _inspector_layout()
	_document = document
	_address = document.selected
	_kind = kind
	_fields.clear()
	for field: Dictionary in document.draft.get_form(_address):
		_fields[field.name] = field
	_add_script_fields()
	# Rebuilding the inspector would end a drag.
	if _inspector_layout() != before:
		notify_property_list_changed()


## Returns the absolute path of the part's script or subtree.
func get_file() -> String:
	var path: String = _fields.path.value if _fields.has("path") else ""
	var folder: String = _document.tree.resource_path.get_base_dir()
	return path if path.is_absolute_path() else folder.path_join(path).simplify_path()


func _inspector_layout() -> Array:
	var layout: Callable = func(it: Dictionary) -> Array: return [it.name, it.type, it.hint_string]
	return [_document, _address, _kind, _fields.values().map(layout)]


## Adds a field for each typed variable of the part's script, whether the tree sets it or not.
func _add_script_fields() -> void:
	if get_file().get_extension() != "gd" or not ResourceLoader.exists(get_file()):
		return
	var script: Script = load(get_file())
	for property: Dictionary in script.get_script_property_list() if script else []:
		var type: int = TYPE_STRING if property.type == TYPE_STRING_NAME else property.type
		if type in VALUE_TYPES and not property.name.begins_with("_"):
			var key: String = "properties/" + property.name
			var default: Variant = type_convert(
				script.get_property_default_value(property.name), type
			)
			var value: Variant = (
				type_convert(_fields[key].value, type) if key in _fields else default
			)
			var changes: Dictionary = {name = key, type = type, value = value, default = default}
			_fields[key] = property.merged(changes, true).merged(
				{usage = PROPERTY_USAGE_EDITOR}, true
			)


func _get_property_list() -> Array[Dictionary]:
	var list: Array[Dictionary] = [{name = _kind, type = TYPE_NIL, usage = PROPERTY_USAGE_CATEGORY}]
	list.append_array(_fields.values())
	return list


func _get(property: StringName) -> Variant:
	return _fields[property].value if _fields.has(property) else null


func _set(property: StringName, value: Variant) -> bool:
	if not _fields.has(property):
		return false
	_fields[property].value = value
	# Text that is still being typed is often no RON yet.
	if _fields[property].get("is_ron", false) and not KarstTreeDraft.is_ron(value):
		return true
	if property.begins_with("properties/") and is_same(value, _fields[property].get("default")):
		value = null
	elif value is String and (value as String).begins_with("uid://") and property == &"path":
		value = ResourceUID.ensure_path(value)
	var change: Callable = _document.draft.set_field.bind(_address, property, value)
	_document.apply("Set %s of %s" % [property, _address], change, true)
	return true


func _property_can_revert(property: StringName) -> bool:
	return _fields.has(property) and property.begins_with("properties/")


func _property_get_revert(property: StringName) -> Variant:
	return _fields[property].get("default") if _fields.has(property) else null


## The inspector calls this method and the three that follow.
func _get_editor_name() -> String:
	return "Part of a Behavior Tree"


func _dont_undo_redo() -> bool:
	return true


func _hide_script_from_inspector() -> bool:
	return true


func _hide_metadata_from_inspector() -> bool:
	return true
