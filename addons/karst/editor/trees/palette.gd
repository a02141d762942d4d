@tool
extends VBoxContainer
## Lists everything that can be added to a tree, including the project's own scripts.

## Emitted with the chosen part as RON text.
signal chosen(text: String)

const Widgets: GDScript = preload("../widgets.gd")
## Each group's icon and colour.
const GROUPS: Dictionary[String, Array] = {
	"Composites": [&"FileTree", Color(0.55, 0.75, 1.0)],
	"Tasks": [&"Play", Color(0.55, 0.9, 0.6)],
	"Decorators": [&"AnimationFilter", Color(1.0, 0.78, 0.4)],
	"Services": [&"Timer", Color(0.8, 0.62, 1.0)],
}
const KIND_ICONS: Dictionary[String, StringName] = {
	"Sequence": &"ArrowRight",
	"RandomSelector": &"RandomNumberGenerator",
	"SimpleParallel": &"Panels2Alt",
	"Parallel": &"Panels3Alt",
	"UtilitySelector": &"Curve",
	"Subtree": &"Instance",
	"Script": &"Script",
	"ScriptDecorator": &"Script",
}
const SCRIPT_GROUPS: Dictionary[String, String] = {
	"KarstTask": "Tasks",
	"KarstCondition": "Decorators",
	"KarstDecorator": "Decorators",
	"KarstService": "Services",
}

var search: LineEdit = LineEdit.new()
var list: Tree = Tree.new()
var _entries: Array[Dictionary] = []
var _extends_pattern: RegEx = RegEx.create_from_string(r"\bextends\s+(\w*)")
var _is_stale: bool = true


func _ready() -> void:
	search.placeholder_text = "Search Parts"
	search.right_icon = Widgets.icon(&"Search")
	search.clear_button_enabled = true
	search.text_changed.connect(_fill.unbind(1))
	search.text_submitted.connect(_choose.unbind(1))
	add_child(search)
	Widgets.set_up_table(list, 1, 190)
	list.item_activated.connect(_choose)
	list.set_drag_forwarding(_drag, Callable(), Callable())
	add_child(list)
	var files: EditorFileSystem = EditorInterface.get_resource_filesystem()
	files.filesystem_changed.connect(func() -> void: _is_stale = true)


func _process(_delta: float) -> void:
	if _is_stale and is_visible_in_tree():
		refresh()


static func style(item: TreeItem, group: String, kind: String) -> void:
	var color: Color = GROUPS[group][1]
	var is_dark: bool = Widgets.color(&"base_color").get_luminance() < 0.5
	item.set_icon(0, Widgets.icon(KIND_ICONS.get(kind, GROUPS[group][0])))
	item.set_icon_modulate(0, color if is_dark else color.darkened(0.3))


static func drag_label(text: String) -> Label:
	var label: Label = Label.new()
	label.text = text
	return label


func refresh() -> void:
	_is_stale = false
	_entries = []
	_add_scripts(EditorInterface.get_resource_filesystem().get_filesystem())
	_entries.append_array(KarstTreeDraft.get_catalog())
	_fill()


func _add_scripts(folder: EditorFileSystemDirectory) -> void:
	for index: int in folder.get_subdir_count():
		_add_scripts(folder.get_subdir(index))
	for index: int in folder.get_file_count():
		var path: String = folder.get_file_path(index)
		var base: String = _base_of(path) if path.get_extension() == "gd" else ""
		if base:
			var kind: String = "ScriptDecorator" if base == "KarstDecorator" else "Script"
			var entry: Dictionary = KarstTreeDraft.get_script_entry(path, SCRIPT_GROUPS[base], kind)
			entry.title = path.get_file().get_basename().to_pascal_case()
			_entries.append(entry)


func _base_of(path: String) -> String:
	# Loading every script of a large project would take too long.
	var found: RegExMatch = _extends_pattern.search(FileAccess.get_file_as_string(path))
	if found == null or ClassDB.class_exists(found.get_string(1)):
		return ""
	var script: Script = load(path)
	while script != null:
		script = script.get_base_script()
		if script != null and SCRIPT_GROUPS.has(script.get_global_name()):
			return script.get_global_name()
	return ""


func _fill() -> void:
	list.clear()
	list.create_item()
	var words: String = search.text.replace(" ", "")
	var best: TreeItem = null
	for group: String in GROUPS:
		var heading: TreeItem = list.create_item()
		heading.set_text(0, group)
		heading.set_selectable(0, false)
		for entry: Dictionary in _entries:
			var is_named: bool = (entry.title as String).containsn(words)
			var is_found: bool = is_named or (entry.help as String).containsn(search.text)
			if entry.group == group and (is_found or words.is_empty()):
				var item: TreeItem = heading.create_child()
				item.set_text(0, entry.title)
				item.set_tooltip_text(0, entry.help)
				item.set_metadata(0, entry.text)
				style(item, group, entry.kind)
				best = item if is_named and best == null else best
		heading.visible = heading.get_child_count() > 0
	if best != null:
		best.select(0)


func _choose() -> void:
	if list.get_selected() != null:
		chosen.emit(list.get_selected().get_metadata(0))


func _drag(at: Vector2) -> Variant:
	var item: TreeItem = list.get_item_at_position(at)
	if item == null or item.get_metadata(0) == null:
		return null
	list.set_drag_preview(drag_label(item.get_text(0)))
	return {"karst_text": item.get_metadata(0)}
