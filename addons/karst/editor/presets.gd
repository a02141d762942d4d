@tool
extends RefCounted
## The Preset and New Seed buttons of a node that generates something.

const Widgets: GDScript = preload("widgets.gd")
const PresetChildren: GDScript = preload("preset_children.gd")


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
	# The preset would free the children that the one before it has brought.
	var old_children: PresetChildren = PresetChildren.new(node)
	old_children.take_out()
	if node.call(&"load_preset", preset) != OK:
		old_children.put_back()
		Widgets.show_error(node.call(&"get_last_error"))
		return
	var history: EditorUndoRedoManager = EditorInterface.get_editor_undo_redo()
	history.create_action("Load Preset", UndoRedo.MERGE_DISABLE, node)
	for key: StringName in before:
		history.add_do_property(node, key, node.get(key))
		history.add_undo_property(node, key, before[key])
	var new_children: PresetChildren = PresetChildren.new(node)
	history.add_do_method(old_children, &"take_out")
	history.add_do_method(new_children, &"put_back")
	history.add_undo_method(new_children, &"take_out")
	history.add_undo_method(old_children, &"put_back")
	for child: Node in new_children.nodes:
		history.add_do_reference(child)
	for child: Node in old_children.nodes:
		history.add_undo_reference(child)
	history.commit_action(false)
	node.notify_property_list_changed()
