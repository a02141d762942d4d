@tool
extends EditorProperty
## Shows the index of a surface or a biome as a list of names.

var menu: OptionButton = OptionButton.new()

var _terrain: ProceduralTerrain
var _list_names: Callable


## `list_names` takes the terrain.
func _init(terrain: ProceduralTerrain, list_names: Callable) -> void:
	_terrain = terrain
	_list_names = list_names
	menu.clip_text = true
	menu.fit_to_longest_item = false
	menu.flat = true
	menu.auto_translate_mode = Node.AUTO_TRANSLATE_MODE_DISABLED
	menu.item_selected.connect(_on_item_selected)
	menu.get_popup().about_to_popup.connect(_update_property)
	add_child(menu)
	add_focusable(menu)


func _update_property() -> void:
	var names: PackedStringArray = []
	if is_instance_valid(_terrain):
		names = _list_names.call(_terrain)
	var index: int = get_edited_object().get(get_edited_property())
	menu.clear()
	for each: int in names.size():
		menu.add_item("%d: %s" % [each, names[each]])
	var is_missing: bool = index < 0 or index >= names.size()
	if is_missing:
		menu.add_item("%d: (missing)" % index)
		menu.set_item_disabled(names.size(), true)
	menu.select(names.size() if is_missing else index)


func _set_read_only(is_locked: bool) -> void:
	menu.disabled = is_locked


func _on_item_selected(index: int) -> void:
	emit_changed(get_edited_property(), index)
