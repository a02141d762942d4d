@tool
extends VBoxContainer
## The behaviour tree editor: a palette, the tree, and its keys.

const Widgets: GDScript = preload("../widgets.gd")
const Document: GDScript = preload("document.gd")
const Outline: GDScript = preload("outline.gd")
const Palette: GDScript = preload("palette.gd")
const KeyTable: GDScript = preload("key_table.gd")
const UNSAVED_EDITS_META: StringName = &"karst_unsaved_trees"
const CHECK_SECONDS: float = 1.0

var document: Document = null
var outline: Outline = Outline.new()
var palette: Palette = Palette.new()
var keys: KeyTable = KeyTable.new()

var _documents: Array[Document] = []
var _files: OptionButton = OptionButton.new()
var _status: Label = Label.new()
var _body: HSplitContainer = HSplitContainer.new()
var _buttons: Dictionary[String, Button] = {}


func _ready() -> void:
	custom_minimum_size.y = Widgets.scaled(330)
	var bar: HBoxContainer = HBoxContainer.new()
	add_child(bar)
	_files.auto_translate_mode = Node.AUTO_TRANSLATE_MODE_DISABLED
	_files.item_selected.connect(func(index: int) -> void: _show("", _documents[index]))
	bar.add_child(_files)
	Widgets.add_button(bar, "New...", &"New", _ask_to_create.bind(false))
	_buttons.save = Widgets.add_button(bar, "Save", &"Save", func() -> void: document.save())
	_buttons.copy = Widgets.add_button(bar, "Save As...", &"", _ask_to_create.bind(true))
	_status.size_flags_horizontal = Control.SIZE_EXPAND_FILL
	_status.text_overrun_behavior = TextServer.OVERRUN_TRIM_ELLIPSIS
	_status.mouse_filter = Control.MOUSE_FILTER_PASS
	bar.add_child(_status)
	_buttons.reload = Widgets.add_button(
		bar, "Reload", &"Reload", func() -> void: document.reload()
	)
	_buttons.keep = Widgets.add_button(bar, "Keep Mine", &"", func() -> void: document.keep_mine())
	var right: HSplitContainer = HSplitContainer.new()
	right.add_child(outline)
	right.add_child(keys)
	_body.add_child(palette)
	_body.add_child(right)
	_body.size_flags_vertical = Control.SIZE_EXPAND_FILL
	add_child(_body)
	palette.chosen.connect(outline.add_part)
	outline.item_selected.connect(_show_status)
	outline.subtree_requested.connect(open)
	var timer: Timer = Timer.new()
	timer.timeout.connect(check_files)
	add_child(timer)
	timer.start(CHECK_SECONDS)
	_show_status()
	_restore_unsaved_edits.call_deferred()


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE:
		var stash: Dictionary[String, Array] = {}
		for open_document: Document in _documents.filter(_is_unsaved):
			stash[open_document.tree.resource_path] = open_document.get_edits()
		Engine.set_meta(UNSAVED_EDITS_META, stash)


func open(tree: KarstBehaviorTree) -> void:
	var index: int = _documents.find_custom(func(it: Document) -> bool: return it.tree == tree)
	if index < 0:
		_documents.append(Document.new(tree))
		_documents[-1].changed.connect(_on_changed.bind(_documents.size() - 1))
	_documents[index].check_file()
	_show("", _documents[index])


func save_all() -> void:
	for open_document: Document in _documents.filter(_is_unsaved):
		open_document.save()


func get_unsaved_files() -> PackedStringArray:
	return _documents.filter(_is_unsaved).map(func(it: Document) -> String: return it.get_title())


func check_files() -> void:
	if document != null and is_visible_in_tree():
		document.check_file()


func _is_unsaved(open_document: Document) -> bool:
	return open_document.is_unsaved()


func _restore_unsaved_edits() -> void:
	var stash: Dictionary = Engine.get_meta(UNSAVED_EDITS_META, {})
	Engine.set_meta(UNSAVED_EDITS_META, null)
	for path: String in stash.keys().filter(FileAccess.file_exists):
		open(load(path))
		document.set_edits(stash[path])
		_show("", document)


func _on_changed(address: String, index: int) -> void:
	_show(address, _documents[index])


func _show(address: String, shown: Document) -> void:
	document = shown
	_files.clear()
	for open_document: Document in _documents:
		_files.add_item(open_document.get_title())
	_files.select(_documents.find(shown))
	# A table cannot be rebuilt in the middle of a click on it.
	outline.show_document.call_deferred(shown, address)
	keys.show_document.call_deferred(shown)
	_show_status.call_deferred()


func _show_status() -> void:
	var is_open: bool = document != null
	_files.visible = is_open
	_body.visible = is_open and document.is_editable()
	_buttons.save.disabled = not (is_open and document.is_unsaved())
	_buttons.copy.disabled = not _body.visible
	_buttons.reload.visible = is_open and document.has_conflict
	_buttons.keep.visible = _buttons.reload.visible and document.file_error.is_empty()
	var error_text: String = outline.describe_mistakes() if is_open else ""
	if is_open and not document.file_error.is_empty():
		error_text = (
			"Correct it in a text editor; it will not be overwritten. " + document.file_error
		)
	elif is_open and document.has_conflict:
		error_text = "The file has changed on disk."
	var hint: String = "" if is_open else "Double-click a tree in the FileSystem dock, or make one."
	_status.text = error_text if error_text else hint
	_status.tooltip_text = _status.text
	_status.add_theme_color_override(
		&"font_color", Widgets.color(&"error_color" if error_text else &"font_color")
	)


func _ask_to_create(is_copy: bool) -> void:
	var text: String = document.draft.get_text() if is_copy else Document.NEW_TREE
	Widgets.ask_for_file("Save the Behavior Tree", ["*.ron"], "tree.ron", _create.bind(text))


func _create(path: String, text: String) -> void:
	var tree: KarstBehaviorTree = Document.create(path, text)
	if tree != null:
		open(tree)
