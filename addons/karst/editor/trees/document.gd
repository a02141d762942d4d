@tool
extends RefCounted
## One open tree: its draft, its file, and its steps in the editor's undo history.

## `address` is the part to select, if there is one.
signal changed(address: String)

const Widgets: GDScript = preload("../widgets.gd")
const NEW_TREE: String = """BehaviorTree(
    version: 1,
    root: (kind: Selector),
)
"""
const CARRIAGE_RETURN: int = 13

var tree: KarstBehaviorTree
var draft: KarstTreeDraft = KarstTreeDraft.new()
## The reason why the file cannot be read. While this is not empty, the file is never written.
var file_error: String = ""
## This is true if both the file and the draft have changed.
var has_conflict: bool = false
var selected: String = "root"

var _saved_text: String = ""
var _file_bytes: PackedByteArray = []


func _init(opened: KarstBehaviorTree) -> void:
	tree = opened
	_file_bytes = _read_bytes()
	_load_from_file()


## Writes a new tree file and loads it. Returns null if that fails.
static func create(path: String, text: String) -> KarstBehaviorTree:
	var fresh: KarstTreeDraft = KarstTreeDraft.new()
	if FileAccess.file_exists(path) and fresh.load_file(path) != OK:
		Widgets.show_error("It is not overwritten, since it is no tree: " + fresh.get_last_error())
		return null
	if fresh.parse(text, path) != OK or fresh.save_file(path, false) != OK:
		Widgets.show_error(fresh.get_last_error())
		return null
	EditorInterface.get_resource_filesystem().update_file(path)
	var created: KarstBehaviorTree = load(path)
	if created.source != text:
		created.load_file(path)
	return created


func has_own_file() -> bool:
	return tree.resource_path.get_extension().to_lower() == "ron"


func get_title() -> String:
	var title: String = tree.resource_path.get_file() if tree.resource_path else "Built-in tree"
	return title + ("(*)" if is_unsaved() else "")


func is_editable() -> bool:
	return not draft.get_text().is_empty()


func is_unsaved() -> bool:
	return draft.get_text() != _saved_text


## Runs `change` on the draft as one step of the undo history. `change` may return the address to
## select.
func apply(title: String, change: Callable, merges: bool = false) -> void:
	var before: String = draft.get_text()
	var address: Variant = change.call()
	if not draft.get_last_error().is_empty():
		Widgets.show_error(draft.get_last_error())
	if draft.get_text() == before:
		changed.emit(selected)
		return
	var history: EditorUndoRedoManager = EditorInterface.get_editor_undo_redo()
	var merging: UndoRedo.MergeMode = UndoRedo.MERGE_ENDS if merges else UndoRedo.MERGE_DISABLE
	history.create_action(title, merging, self, false, not has_own_file())
	history.add_do_method(
		self, &"restore", draft.get_text(), address if address is String else selected
	)
	history.add_undo_method(self, &"restore", before, selected)
	history.commit_action()


func restore(text: String, address: String) -> void:
	draft.parse(text, tree.resource_path)
	selected = address
	if not has_own_file():
		# A tree without a file is saved with the scene or resource that holds it.
		_saved_text = text
		tree.source = text
		_file_bytes = _read_bytes()
		# Godot 4.5 lacks this method. There, the step in the undo history marks the resource as
		# edited.
		if EditorInterface.has_method(&"set_object_edited"):
			EditorInterface.call(&"set_object_edited", tree, true)
		if tree.is_built_in():
			EditorInterface.mark_scene_as_unsaved()
	changed.emit(address)


## Reloads the file if it has changed on disk, unless that would lose an edit.
func check_file() -> void:
	var bytes: PackedByteArray = _read_bytes()
	if bytes == _file_bytes:
		return
	_file_bytes = bytes
	if is_unsaved():
		has_conflict = true
		var other: KarstTreeDraft = KarstTreeDraft.new()
		other.load_file(tree.resource_path)
		file_error = "" if bytes.is_empty() else other.get_last_error()
	else:
		_load_from_file()
	changed.emit(selected)


## Replaces the edits with what is on disk, in a way that can be undone.
func reload() -> void:
	apply("Reload Behavior Tree", _load_from_file)


func keep_mine() -> void:
	has_conflict = false
	save()


func save() -> void:
	check_file()
	if not is_unsaved():
		return
	if has_conflict or not file_error.is_empty():
		Widgets.show_error("%s has changed on disk, so it was not saved." % tree.resource_path)
	elif draft.save_file(tree.resource_path, _file_bytes.has(CARRIAGE_RETURN)) != OK:
		Widgets.show_error(draft.get_last_error())
	else:
		_saved_text = draft.get_text()
		_file_bytes = _read_bytes()
		tree.load_file(tree.resource_path)
		EditorInterface.get_resource_filesystem().update_file(tree.resource_path)
	changed.emit(selected)


## Returns the state that must survive a reload of the library.
func get_edits() -> Array:
	return [draft.get_text(), _saved_text, _file_bytes, has_conflict, file_error]


func set_edits(edits: Array) -> void:
	draft.parse(edits[0], tree.resource_path)
	_saved_text = edits[1]
	_file_bytes = edits[2]
	has_conflict = edits[3]
	file_error = edits[4]


func _read_bytes() -> PackedByteArray:
	if not has_own_file():
		return tree.source.to_utf8_buffer()
	var exists: bool = FileAccess.file_exists(tree.resource_path)
	return FileAccess.get_file_as_bytes(tree.resource_path) if exists else PackedByteArray()


func _load_from_file() -> void:
	draft = KarstTreeDraft.new()
	if has_own_file():
		draft.load_file(tree.resource_path)
	else:
		draft.parse(tree.source if tree.source else NEW_TREE, tree.resource_path)
	file_error = draft.get_last_error()
	_saved_text = draft.get_text()
	has_conflict = false
