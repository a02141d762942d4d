@tool
extends Node
## Keeps `.ron` files working when the FileSystem dock moves them, or the files that they name.
##
## The editor itself has Karst's loader correct the files that name a moved one. It does not ask
## about a moved file with relative paths, nor read any corrected file again.

var _plugin: EditorPlugin
## From old paths to new ones.
var _moves: Dictionary = {}


func _init(plugin: EditorPlugin) -> void:
	_plugin = plugin
	EditorInterface.get_file_system_dock().files_moved.connect(_on_file_moved)


func _on_file_moved(old_path: String, new_path: String) -> void:
	if _moves.is_empty():
		# Files that move together keep their relative paths, so all moves must be known first.
		set_process(true)
	_moves[old_path] = new_path


func _process(_delta: float) -> void:
	set_process(false)
	var moves: Dictionary = _moves
	_moves = {}
	if not moves.is_empty():
		_follow("res://", moves)


func _follow(folder: String, moves: Dictionary) -> void:
	if FileAccess.file_exists(folder.path_join(".gdignore")):
		return
	for inner: String in DirAccess.get_directories_at(folder):
		_follow(folder.path_join(inner), moves)
	for file: String in DirAccess.get_files_at(folder):
		var path: String = folder.path_join(file)
		if file.get_extension().to_lower() == "ron":
			_plugin.call(&"follow_moves", path, moves)
			if ResourceLoader.has_cached(path):
				_read_again(load(path))


func _read_again(resource: Resource) -> void:
	var path: String = resource.resource_path
	var fresh: Resource = ResourceLoader.load(path, "", ResourceLoader.CACHE_MODE_IGNORE)
	if fresh != null:
		resource.set(&"source", fresh.get(&"source"))
	EditorInterface.get_resource_filesystem().update_file(path)
