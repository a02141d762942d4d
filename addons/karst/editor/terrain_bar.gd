@tool
extends HBoxContainer
## The 3D view's menu for a selected [ProceduralTerrain], and the progress of its preview.

enum Item { LOAD = 100, SAVE, EXPORT }

## A preview that is done sooner than this shows no bar, which would only flicker.
const QUIET_MSEC: int = 150

var _terrain: ProceduralTerrain = null
var _idle_at: int = 0
var _menu: MenuButton = MenuButton.new()
var _progress: ProgressBar = ProgressBar.new()


func _ready() -> void:
	_menu.text = "Terrain"
	_menu.flat = false
	_menu.theme_type_variation = &"FlatMenuButton"
	var popup: PopupMenu = _menu.get_popup()
	popup.add_separator("Presets")
	var names: PackedStringArray = ProceduralTerrain.get_preset_names()
	for index: int in names.size():
		popup.add_item(names[index].capitalize(), index)
	popup.add_separator()
	popup.add_item("Load Preset...", Item.LOAD)
	popup.add_item("Save Preset...", Item.SAVE)
	popup.add_item("Export Heightmap...", Item.EXPORT)
	popup.id_pressed.connect(_on_item_chosen)
	add_child(_menu)
	_progress.max_value = 1.0
	_progress.custom_minimum_size.x = 110.0 * EditorInterface.get_editor_scale()
	_progress.size_flags_vertical = Control.SIZE_SHRINK_CENTER
	add_child(_progress)
	EditorInterface.get_selection().selection_changed.connect(_follow_selection)
	_follow_selection()


func _process(_delta: float) -> void:
	if not is_instance_valid(_terrain) or not _terrain.is_generating():
		_idle_at = Time.get_ticks_msec()
		_progress.value = 0.0
	_progress.visible = Time.get_ticks_msec() - _idle_at > QUIET_MSEC


## Loads a preset as one step of the undo history.
func load_preset(terrain: ProceduralTerrain, path: String) -> void:
	var before: Dictionary[StringName, Variant] = _settings_of(terrain)
	if terrain.load_preset(path) != OK:
		_complain(terrain)
		return
	var history: EditorUndoRedoManager = EditorInterface.get_editor_undo_redo()
	history.create_action("Load Terrain Preset", UndoRedo.MERGE_DISABLE, terrain)
	for key: StringName in before:
		history.add_do_property(terrain, key, terrain.get(key))
		history.add_undo_property(terrain, key, before[key])
	history.commit_action(false)


func _settings_of(terrain: ProceduralTerrain) -> Dictionary[StringName, Variant]:
	var settings: Dictionary[StringName, Variant] = {}
	for property: Dictionary in ClassDB.class_get_property_list(&"ProceduralTerrain", true):
		if property.usage & PROPERTY_USAGE_STORAGE:
			settings[property.name] = terrain.get(property.name)
	return settings


func _follow_selection() -> void:
	if is_instance_valid(_terrain):
		_terrain.generation_progressed.disconnect(_progress.set_value)
	var selected: Array[Node] = EditorInterface.get_selection().get_selected_nodes()
	_terrain = selected[0] as ProceduralTerrain if selected.size() == 1 else null
	visible = _terrain != null
	if visible:
		_terrain.generation_progressed.connect(_progress.set_value)
		_menu.icon = EditorInterface.get_editor_theme().get_icon(&"Mesh", &"EditorIcons")


func _on_item_chosen(id: int) -> void:
	if id < Item.LOAD:
		load_preset(_terrain, ProceduralTerrain.get_preset_names()[id])
		return
	var dialog: EditorFileDialog = EditorFileDialog.new()
	dialog.file_mode = EditorFileDialog.FILE_MODE_SAVE_FILE
	if id == Item.LOAD:
		dialog.file_mode = EditorFileDialog.FILE_MODE_OPEN_FILE
	if id == Item.EXPORT:
		dialog.access = EditorFileDialog.ACCESS_FILESYSTEM
		dialog.filters = ["*.exr;Metres", "*.png;16-bit levels", "*.r16,*.raw;16-bit levels"]
	else:
		dialog.filters = ["*.ron;Terrain preset"]
	dialog.file_selected.connect(_on_file_chosen.bind(id, _terrain))
	dialog.file_selected.connect(dialog.queue_free.unbind(1))
	dialog.canceled.connect(dialog.queue_free)
	add_child(dialog)
	dialog.popup_file_dialog()


func _on_file_chosen(path: String, id: int, terrain: ProceduralTerrain) -> void:
	if id == Item.LOAD:
		load_preset(terrain, path)
	elif (terrain.save_preset(path) if id == Item.SAVE else terrain.export_heightmap(path)) != OK:
		_complain(terrain)
	else:
		EditorInterface.get_resource_filesystem().scan()
		if id == Item.EXPORT:
			var heights: Vector2 = terrain.get_height_range()
			var size_text: String = "%d by %d" % [terrain.resolution.x, terrain.resolution.y]
			print("Exported %s heights, from %s m to %s m." % [size_text, heights.x, heights.y])


func _complain(terrain: ProceduralTerrain) -> void:
	var toaster: EditorToaster = EditorInterface.get_editor_toaster()
	toaster.push_toast(terrain.get_last_error(), EditorToaster.SEVERITY_ERROR)
