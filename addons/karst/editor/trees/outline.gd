@tool
extends Tree
## Lists a tree's nodes, each with its decorators and services just below it.

signal subtree_requested(tree: KarstBehaviorTree)

enum Command { CUT, COPY, PASTE, DUPLICATE, UP, DOWN, DELETE }

const Widgets: GDScript = preload("../widgets.gd")
const Document: GDScript = preload("document.gd")
const TreePart: GDScript = preload("tree_part.gd")
const Palette: GDScript = preload("palette.gd")
const COMMANDS: Dictionary[String, int] = {
	"Cut": KEY_MASK_CMD_OR_CTRL | KEY_X,
	"Copy": KEY_MASK_CMD_OR_CTRL | KEY_C,
	"Paste": KEY_MASK_CMD_OR_CTRL | KEY_V,
	"Duplicate": KEY_MASK_CMD_OR_CTRL | KEY_D,
	"Move Up": KEY_MASK_CMD_OR_CTRL | KEY_UP,
	"Move Down": KEY_MASK_CMD_OR_CTRL | KEY_DOWN,
	"Delete": KEY_DELETE,
}

var proxy: TreePart = null
var items: Dictionary[String, TreeItem] = {}
var _document: Document = null
var _menu: PopupMenu = PopupMenu.new()
var _is_rebuilding: bool = false


func _ready() -> void:
	Widgets.set_up_table(self, 2, 320)
	hide_root = false
	# Titles get the width that they need, and summaries wrap in the rest.
	set_column_expand(0, false)
	set_column_clip_content(0, false)
	select_mode = Tree.SELECT_ROW
	allow_rmb_select = true
	allow_reselect = true
	size_flags_horizontal = Control.SIZE_EXPAND_FILL
	for title: String in COMMANDS:
		var key: InputEventKey = InputEventKey.new()
		key.keycode = (COMMANDS[title] & KEY_CODE_MASK) as Key
		key.command_or_control_autoremap = COMMANDS[title] & KEY_MASK_CMD_OR_CTRL != 0
		var shortcut: Shortcut = Shortcut.new()
		shortcut.resource_name = title
		shortcut.events = [key]
		_menu.add_shortcut(shortcut)
	_menu.id_pressed.connect(run)
	add_child(_menu)
	item_selected.connect(_on_selected)
	item_mouse_selected.connect(_on_clicked)
	item_activated.connect(_open_file)
	resized.connect(_draw_twice)


func _gui_input(event: InputEvent) -> void:
	if event is InputEventKey and event.is_pressed() and _menu.activate_item_by_event(event):
		accept_event()


func _get_drag_data(at: Vector2) -> Variant:
	var item: TreeItem = get_item_at_position(at)
	if item == null:
		return null
	set_drag_preview(Palette.drag_label(item.get_text(0)))
	return {"karst_address": _row(item).address}


func _can_drop_data(_at: Vector2, data: Variant) -> bool:
	drop_mode_flags = DROP_MODE_ON_ITEM | DROP_MODE_INBETWEEN
	return data is Dictionary and (data.has("karst_address") or data.has("karst_text"))


func _drop_data(at: Vector2, data: Variant) -> void:
	var item: TreeItem = get_item_at_position(at)
	var anchor: String = _row(item).address if item else "root"
	var side: int = get_drop_section_at_position(at) if item else 0
	# The line below an open node lies just above its first child.
	if side > 0 and not item.collapsed and items.has(anchor + "/children/0"):
		anchor += "/children/0"
		side = -1
	grab_focus()
	var draft: KarstTreeDraft = _document.draft
	if data.has("karst_text"):
		_document.apply("Add to Tree", draft.insert.bind(data.karst_text, anchor, side))
	elif data.karst_address != anchor:
		_document.apply("Move in Tree", draft.relocate.bind(data.karst_address, anchor, side))


## If `address` is not empty, the inspector also shows that part.
func show_document(document: Document, address: String) -> void:
	var folded: Array = items.keys().filter(func(key: String) -> bool: return items[key].collapsed)
	var was_same: bool = document == _document
	_document = document
	_is_rebuilding = true
	clear()
	items.clear()
	for row: Dictionary in document.draft.get_outline():
		_add_item(row)
		items[row.address].collapsed = was_same and row.address in folded
	while not items.has(document.selected) and document.selected.contains("/"):
		document.selected = document.selected.get_base_dir()
	if items.has(document.selected):
		items[document.selected].uncollapse_tree()
		items[document.selected].select(0)
		ensure_cursor_is_visible()
	_is_rebuilding = false
	_draw_twice()
	var is_shown: bool = EditorInterface.get_inspector().get_edited_object() == proxy
	if proxy != null and is_shown or address and has_focus():
		_inspect()


## Adds a part into or after the selected one.
func add_part(text: String) -> void:
	grab_focus()
	_document.apply("Add to Tree", _document.draft.insert.bind(text, _document.selected, 0))


func run(command: Command) -> void:
	var draft: KarstTreeDraft = _document.draft
	var address: String = _document.selected
	var side: int = -1 if command == Command.UP else 1
	var neighbour: String = address.get_base_dir().path_join(
		str(address.get_file().to_int() + side)
	)
	if command in [Command.CUT, Command.COPY]:
		DisplayServer.clipboard_set(draft.copy(address))
	match command:
		Command.CUT, Command.DELETE:
			_document.apply("Delete from Tree", draft.remove.bind(address))
		Command.PASTE:
			add_part(DisplayServer.clipboard_get())
		Command.DUPLICATE:
			_document.apply("Duplicate in Tree", draft.insert.bind(draft.copy(address), address, 1))
		Command.UP, Command.DOWN when items.has(neighbour):
			_document.apply("Move in Tree", draft.relocate.bind(address, neighbour, side))


## Describes the errors of the selected part, or else those of the first part that has any.
func describe_mistakes() -> String:
	var with_errors: Array = items.values().filter(
		func(it: TreeItem) -> bool: return _row(it).mistakes != ""
	)
	if with_errors.is_empty():
		return ""
	var item: TreeItem = get_selected() if get_selected() in with_errors else with_errors[0]
	var more: String = " (and %d more)" % (with_errors.size() - 1) if with_errors.size() > 1 else ""
	return "%s: %s%s" % [item.get_text(0), _row(item).mistakes, more]


## A tree learns how its summaries wrap only as it draws them, after it has placed their titles.
func _draw_twice() -> void:
	if not draw.is_connected(queue_redraw):
		draw.connect(queue_redraw, CONNECT_ONE_SHOT | CONNECT_DEFERRED)


func _row(item: TreeItem) -> Dictionary:
	return item.get_metadata(0)


func _add_item(row: Dictionary) -> void:
	var address: String = row.address
	var item: TreeItem = create_item(items.get(address.get_base_dir().get_base_dir()))
	items[address] = item
	item.set_metadata(0, row)
	item.set_text(0, row.title)
	item.set_text_overrun_behavior(0, TextServer.OVERRUN_NO_TRIMMING)
	item.set_text(1, row.summary)
	item.set_autowrap_mode(1, TextServer.AUTOWRAP_WORD_SMART)
	item.set_custom_color(1, Color(Widgets.color(&"font_color"), 0.65))
	Palette.style(item, row.group, row.kind)
	if row.group in ["Decorators", "Services"]:
		for column: int in 2:
			item.set_custom_bg_color(column, Color(item.get_icon_modulate(0), 0.09))
	if row.mistakes:
		item.set_icon(1, Widgets.icon(&"StatusError"))
		item.set_text(1, row.mistakes)
		for column: int in 2:
			item.set_custom_color(column, Widgets.color(&"error_color"))
			item.set_tooltip_text(column, row.mistakes)


func _on_selected() -> void:
	if not _is_rebuilding:
		_document.selected = _row(get_selected()).address
		_inspect()


func _on_clicked(at: Vector2, button: int) -> void:
	if button == MOUSE_BUTTON_RIGHT:
		_menu.popup(Rect2i(get_screen_position() + at, Vector2i.ZERO))


func _inspect() -> void:
	if proxy == null:
		proxy = TreePart.new()
	proxy.show_part(_document, _row(get_selected()).kind if get_selected() else "")
	if EditorInterface.get_inspector().get_edited_object() != proxy:
		EditorInterface.inspect_object(proxy, "", true)


## Opens the file of the selected subtree or script.
func _open_file() -> void:
	var path: String = proxy.get_file() if proxy else ""
	var resource: Resource = load(path) if ResourceLoader.exists(path) else null
	if resource is KarstBehaviorTree:
		subtree_requested.emit(resource)
	elif resource is Script:
		EditorInterface.edit_resource(resource)
