@tool
extends HSplitContainer
## Lists the characters of the running game, and shows the selected one's tree, blackboard and
## senses.

const Widgets: GDScript = preload("../widgets.gd")
## These values are sent to the game in place of a character's id.
const TAB_HIDDEN: int = -1
const ANY_CHARACTER: int = 0
## Each part of a report, and the title of its table.
const TITLES: Dictionary[String, String] = {
	"characters": "Characters",
	"tree": "Tree",
	"events": "Results and Aborts",
	"blackboard": "Blackboard",
	"senses": "Senses and Timers",
}
const COLORS: Dictionary[String, StringName] = {
	"running": &"accent_color",
	"succeeded": &"success_color",
	"failed": &"error_color",
	"aborted": &"warning_color",
}

var tables: Dictionary[String, Tree] = {}
var _session: WeakRef
var _selected_id: int = ANY_CHARACTER
var _filter: LineEdit = LineEdit.new()


func _init(session: EditorDebuggerSession) -> void:
	name = "Karst"
	_session = weakref(session)
	session.started.connect(_on_started)
	visibility_changed.connect(_send_watch_request)
	for key: String in TITLES:
		tables[key] = _make_table(1 if key in ["senses", "blackboard"] else 2)
	_filter.placeholder_text = "Filter Characters"
	_filter.text_changed.connect(_send_watch_request.unbind(1))
	tables.characters.item_selected.connect(_on_character_selected)
	var listing: Container = _fill_container(VBoxContainer.new(), [_filter, tables.characters])
	listing.size_flags_vertical = Control.SIZE_EXPAND_FILL
	var left: Container = _fill_container(
		VSplitContainer.new(), [listing, _make_titled_table("events")]
	)
	var right: Container = _fill_container(
		VSplitContainer.new(), [_make_titled_table("senses"), _make_titled_table("blackboard")]
	)
	right.size_flags_stretch_ratio = 1.5
	right.get_child(1).size_flags_stretch_ratio = 1.8
	var details: Container = _fill_container(
		HSplitContainer.new(), [_make_titled_table("tree"), right]
	)
	details.size_flags_stretch_ratio = 2.3
	_fill_container(self, [left, details])


## Each part of the report is a list of rows, and each row is a name, a value, a depth and an id.
func show_report(report: Dictionary) -> void:
	for key: String in TITLES:
		_fill(tables[key], report.get(key, []))
	for item: TreeItem in tables.characters.get_root().get_children():
		if _selected_id == ANY_CHARACTER and item.get_metadata(0) == report.get("chosen"):
			item.select(0)
		elif item.get_metadata(0) == _selected_id and not item.is_selected(0):
			item.select(0)


func _make_table(name_width_ratio: int) -> Tree:
	var table: Tree = Tree.new()
	Widgets.set_up_table(table, 2, 150)
	table.size_flags_horizontal = Control.SIZE_EXPAND_FILL
	table.select_mode = Tree.SELECT_ROW
	table.hide_folding = true
	table.set_column_expand_ratio(0, name_width_ratio)
	table.create_item()
	return table


func _make_titled_table(key: String) -> Container:
	var title: Label = Label.new()
	title.text = TITLES[key]
	title.theme_type_variation = &"HeaderSmall"
	var box: Container = _fill_container(VBoxContainer.new(), [title, tables[key]])
	box.size_flags_vertical = Control.SIZE_EXPAND_FILL
	return box


func _fill_container(container: Container, parts: Array[Control]) -> Container:
	container.size_flags_horizontal = Control.SIZE_EXPAND_FILL
	for part: Control in parts:
		container.add_child(part)
	return container


## Rows are reused, so that scrolling and clicking are not disturbed.
func _fill(table: Tree, rows: Array) -> void:
	var items: Array[TreeItem] = table.get_root().get_children()
	for spare: TreeItem in items.slice(rows.size()):
		spare.free()
	for index: int in rows.size():
		var item: TreeItem = items[index] if index < items.size() else table.create_item()
		var row: Array = rows[index]
		var is_running: bool = row[1] == "running"
		item.set_text(0, "    ".repeat(row[2]) + row[0])
		item.set_text(1, row[1])
		item.set_metadata(0, row[3])
		item.set_custom_color(1, Widgets.color(COLORS.get(row[1], &"font_color")))
		for column: int in 2:
			item.set_custom_bg_color(
				column, Color(Widgets.color(&"accent_color"), 0.2 * int(is_running))
			)


func _on_started() -> void:
	_selected_id = ANY_CHARACTER
	_send_watch_request()


func _on_character_selected() -> void:
	_selected_id = tables.characters.get_selected().get_metadata(0)
	_send_watch_request()


func _send_watch_request() -> void:
	var session: EditorDebuggerSession = _session.get_ref()
	if session != null and session.is_active():
		session.send_message(
			"karst:watch", [_selected_id if is_visible_in_tree() else TAB_HIDDEN, _filter.text]
		)
