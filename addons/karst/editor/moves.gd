@tool
extends Node
## Keeps `.ron` files working when the FileSystem dock moves them, or the files that they name.
##
## The editor asks Karst's loader to correct the files that refer to a moved one. But it does not
## correct the relative paths inside a moved file, and it does not reload any corrected file.

var _plugin: EditorPlugin
## This maps old paths to new ones.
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
		_update_paths_in("res://", moves)


func _update_paths_in(folder: String, moves: Dictionary) -> void:
	if FileAccess.file_exists(folder.path_join(".gdignore")):
		return
	for subfolder: String in DirAccess.get_directories_at(folder):
		_update_paths_in(folder.path_join(subfolder), moves)
	for file: String in DirAccess.get_files_at(folder):
		var path: String = folder.path_join(file)
		if file.get_extension().to_lower() == "ron":
			_plugin.call(&"follow_moves", path, moves)
			if ResourceLoader.has_cached(path):
				_reload(load(path))


func _reload(resource: Resource) -> void:
	var path: String = resource.resource_path
	var fresh: Resource = ResourceLoader.load(path, "", ResourceLoader.CACHE_MODE_IGNORE)
	if fresh != null:
		resource.set(&"source", fresh.get(&"source"))
	EditorInterface.get_resource_filesystem().update_file(path)
