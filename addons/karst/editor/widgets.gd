@tool
extends RefCounted
## Helpers that Karst's editor panels share.


static func icon(icon_name: StringName) -> Texture2D:
	return EditorInterface.get_editor_theme().get_icon(icon_name, &"EditorIcons")


static func color(color_name: StringName) -> Color:
	return EditorInterface.get_editor_theme().get_color(color_name, &"Editor")


static func scaled(pixels: float) -> int:
	return roundi(pixels * EditorInterface.get_editor_scale())


static func add_button(
	parent: Node, text: String, icon_name: StringName, on_pressed: Callable
) -> Button:
	var button: Button = Button.new()
	button.text = text
	button.icon = icon(icon_name) if icon_name else null
	button.pressed.connect(on_pressed)
	parent.add_child(button)
	return button


## Sets up a table that shows names as they are, without translating them.
static func set_up_table(table: Tree, columns: int, width: float) -> void:
	table.columns = columns
	table.hide_root = true
	table.auto_translate_mode = Node.AUTO_TRANSLATE_MODE_DISABLED
	table.custom_minimum_size.x = scaled(width)
	table.size_flags_vertical = Control.SIZE_EXPAND_FILL
	for column: int in columns:
		table.set_column_clip_content(column, true)


## Calls `on_chosen` with the chosen path. With a `suggestion`, the dialog asks for a file to write,
## and otherwise for one to open.
static func ask_for_file(
	title: String, filters: PackedStringArray, suggestion: String, on_chosen: Callable
) -> EditorFileDialog:
	var dialog: EditorFileDialog = EditorFileDialog.new()
	dialog.file_mode = (
		EditorFileDialog.FILE_MODE_SAVE_FILE if suggestion else EditorFileDialog.FILE_MODE_OPEN_FILE
	)
	dialog.title = title
	dialog.filters = filters
	dialog.current_file = suggestion
	dialog.file_selected.connect(on_chosen, CONNECT_DEFERRED)
	dialog.file_selected.connect(dialog.queue_free.unbind(1), CONNECT_DEFERRED)
	dialog.canceled.connect(dialog.queue_free)
	EditorInterface.get_base_control().add_child(dialog)
	dialog.popup_file_dialog.call_deferred()
	return dialog


## Calls `on_chosen` with the paths of one or more files to open.
static func ask_for_files(title: String, filters: PackedStringArray, on_chosen: Callable) -> void:
	var dialog: EditorFileDialog = ask_for_file(title, filters, "", on_chosen)
	dialog.file_mode = EditorFileDialog.FILE_MODE_OPEN_FILES
	dialog.title = title
	dialog.files_selected.connect(on_chosen, CONNECT_DEFERRED)
	dialog.files_selected.connect(dialog.queue_free.unbind(1), CONNECT_DEFERRED)


static func show_note(message: String) -> void:
	EditorInterface.get_editor_toaster().push_toast(message, EditorToaster.SEVERITY_INFO)


static func show_error(message: String) -> void:
	EditorInterface.get_editor_toaster().push_toast(message, EditorToaster.SEVERITY_ERROR)


## Sets a property as one step of the undo history.
static func set_undoably(title: String, object: Object, key: StringName, value: Variant) -> void:
	var history: EditorUndoRedoManager = EditorInterface.get_editor_undo_redo()
	history.create_action(title, UndoRedo.MERGE_DISABLE, object)
	history.add_do_property(object, key, value)
	history.add_undo_property(object, key, object.get(key))
	history.commit_action()
