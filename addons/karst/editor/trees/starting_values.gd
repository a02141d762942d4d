@tool
extends VBoxContainer
## Shows each key of a character's tree in its inspector, where a tick overrides the starting value.

var _character: Node = null
var _keys: Dictionary[String, Dictionary] = {}
var _editors: Array[EditorProperty] = []
var _shown: Dictionary = {}


func _init(character: Node) -> void:
	_character = character
	var tree: KarstBehaviorTree = character.get(&"behavior_tree")
	var heading: Label = Label.new()
	heading.text = "Starting Values"
	heading.theme_type_variation = &"HeaderSmall"
	add_child(heading)
	for key: Dictionary in tree.get_keys():
		_add_editor(key)
	tree.changed.connect(character.notify_property_list_changed, CONNECT_REFERENCE_COUNTED)
	tree_exited.connect(tree.changed.disconnect.bind(character.notify_property_list_changed))


## Whether the character has a tree with keys, and no value for a key that this lacks.
static func applies_to(character: Object) -> bool:
	var tree: KarstBehaviorTree = character.get(&"behavior_tree")
	var keys: Array = tree.get_keys() if tree else []
	var names: Array = keys.map(func(key: Dictionary) -> String: return key.name)
	var values: Dictionary = character.get(&"starting_values")
	return not names.is_empty() and values.keys().all(names.has)


func _ready() -> void:
	_refresh()


## Undo changes the values without telling this control.
func _process(_delta: float) -> void:
	if is_instance_valid(_character) and _values() != _shown:
		_refresh()


func _get(property: StringName) -> Variant:
	if not _keys.has(property) or not is_instance_valid(_character):
		return null
	var key: Dictionary = _keys[property]
	var value: Variant = _values().get(key.name, key.starting_value)
	return value if value != null else _empty_value(key.type)


func set_override(key: String, value: Variant) -> void:
	var values: Dictionary = _values().duplicate(true)
	if value == null:
		values.erase(key)
	else:
		values[key] = value
	var history: EditorUndoRedoManager = EditorInterface.get_editor_undo_redo()
	history.create_action("Set Starting Value of " + key, UndoRedo.MERGE_ENDS, _character)
	history.add_do_property(_character, &"starting_values", values)
	history.add_undo_property(_character, &"starting_values", _values())
	history.commit_action()


func _values() -> Dictionary:
	return _character.get(&"starting_values")


func _empty_value(type: int) -> Variant:
	return "" if type == TYPE_STRING else type_convert(null if type != TYPE_NODE_PATH else "", type)


func _add_editor(key: Dictionary) -> void:
	key.type = TYPE_NODE_PATH if key.type == TYPE_OBJECT else key.type
	# A key may have the name of one of this control's own properties.
	var property: String = "key_%d" % _keys.size()
	_keys[property] = key
	var editor: EditorProperty = EditorInspector.instantiate_property_editor(
		self, key.type, property, PROPERTY_HINT_NONE, "", PROPERTY_USAGE_EDITOR
	)
	editor.set_object_and_property(self, property)
	editor.label = (key.name as String).capitalize()
	editor.checkable = true
	editor.selectable = false
	editor.property_changed.connect(_on_changed)
	editor.property_checked.connect(_on_checked)
	add_child(editor)
	_editors.append(editor)


func _refresh() -> void:
	_shown = _values().duplicate(true)
	for editor: EditorProperty in _editors:
		editor.checked = _shown.has(_keys[editor.get_edited_property()].name)
		editor.update_property()


func _on_changed(
	property: StringName, value: Variant, _field: StringName, _is_changing: bool
) -> void:
	set_override(_keys[property].name, value)


func _on_checked(property: StringName, is_checked: bool) -> void:
	set_override(_keys[property].name, _get(property) if is_checked else null)
