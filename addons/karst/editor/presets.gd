@tool
extends RefCounted
## The Preset and New Seed buttons of a node that generates something.

const Widgets: GDScript = preload("widgets.gd")


## Returns the menu of presets, so that the caller can add more items.
static func add_buttons(parent: Control, node: Node) -> PopupMenu:
	var menu: MenuButton = MenuButton.new()
	menu.text = "Preset"
	menu.flat = false
	menu.theme_type_variation = &"Button"
	menu.icon = Widgets.icon(&"GuiOptionArrow")
	var names: PackedStringArray = node.call(&"get_preset_names")
	for preset: String in names:
		menu.get_popup().add_item(preset.capitalize())
	var choose: Callable = func(id: int) -> void:
		if id < names.size():
			load_undoably(names[id], node)
	menu.get_popup().id_pressed.connect(choose, CONNECT_DEFERRED)
	parent.add_child(menu)
	add_seed_button(parent, node)
	return menu.get_popup()


static func add_seed_button(parent: Control, node: Node) -> void:
	var draw_seed: Callable = func() -> void:
		Widgets.set_undoably("New Seed", node, &"seed", randi() % 1_000_000)
	Widgets.add_button(parent, "New Seed", &"RandomNumberGenerator", draw_seed)


static func load_undoably(preset: String, node: Node) -> void:
	var before: Dictionary[StringName, Variant] = {}
	for property: Dictionary in ClassDB.class_get_property_list(node.get_class(), true):
		if property.usage & PROPERTY_USAGE_STORAGE:
			before[property.name] = node.get(property.name)
	if node.call(&"load_preset", preset) != OK:
		Widgets.show_error(node.call(&"get_last_error"))
		return
	var history: EditorUndoRedoManager = EditorInterface.get_editor_undo_redo()
	history.create_action("Load Preset", UndoRedo.MERGE_DISABLE, node)
	for key: StringName in before:
		history.add_do_property(node, key, node.get(key))
		history.add_undo_property(node, key, before[key])
	history.commit_action(false)
	node.notify_property_list_changed()
