@tool
extends Node
## Keeps each terrain's edits in a file beside its scene, and in step with that scene.
##
## `valley.tscn` owns the files that are named `valley.*.edits.res`, each for one terrain. Any other
## scene only borrows them, and gets a copy before it changes one. A file of another name is the
## user's own choice, and is shared like any resource.

const Widgets: GDScript = preload("../widgets.gd")
const SUFFIX: String = ".edits.res"


func _init(plugin: EditorPlugin) -> void:
	plugin.scene_saved.connect(_on_scene_saved)
	plugin.scene_closed.connect(_on_scene_closed)


## Returns edits that a terrain of the edited scene can change without changing another's.
static func claim(terrain: ProceduralTerrain) -> KarstTerrainEdits:
	var root: Node = EditorInterface.get_edited_scene_root()
	_separate_duplicates(root)
	if terrain.edits == null:
		terrain.edits = KarstTerrainEdits.new()
	elif is_borrowed(terrain.edits, root):
		terrain.edits = terrain.edits.snapshot()
	return terrain.edits


static func is_borrowed(edits: KarstTerrainEdits, root: Node) -> bool:
	var home: String = _home_of(edits.resource_path) if edits else ""
	return not home.is_empty() and home != root.scene_file_path.get_basename()


## Whether saving the scene keeps a change to the node.
static func is_saved_with(node: Node, root: Node) -> bool:
	if node == root or node.owner == root:
		return true
	return (
		node.owner != null
		and root.is_ancestor_of(node.owner)
		and root.is_editable_instance(node.owner)
	)


## The history does not know of edits that a tool script has made.
static func get_unsaved_status(scene: String) -> String:
	var root: Node = _open_root(scene)
	for terrain: ProceduralTerrain in _terrains_with_edits(root):
		var edits: KarstTerrainEdits = terrain.edits
		var is_new: bool = edits.resource_path.is_empty() and not edits.is_empty()
		if (is_new and is_saved_with(terrain, root)) or _needs_writing(edits, root):
			return "%s has edits that are not saved." % terrain.name
	return ""


## Returns the path, without its extension, of the scene that owns a resource's path, or nothing.
static func _home_of(path: String) -> String:
	if path.contains("::"):
		return path.get_slice("::", 0).get_basename()
	return path.trim_suffix(SUFFIX).get_basename() if path.ends_with(SUFFIX) else ""


static func _open_root(scene: String) -> Node:
	for root: Node in EditorInterface.get_open_scene_roots():
		if root != null and root.scene_file_path == scene:
			return root
	return null


static func _terrains_with_edits(root: Node) -> Array[ProceduralTerrain]:
	var terrains: Array[ProceduralTerrain] = []
	if root != null:
		for node: Node in [root] + root.find_children("", "ProceduralTerrain", true, false):
			if node is ProceduralTerrain and (node as ProceduralTerrain).edits != null:
				terrains.append(node)
	return terrains


static func _edits_in_other_scenes(root: Node) -> Array[KarstTerrainEdits]:
	var held: Array[KarstTerrainEdits] = []
	for other: Node in EditorInterface.get_open_scene_roots():
		for terrain: ProceduralTerrain in _terrains_with_edits(other if other != root else null):
			held.append(terrain.edits)
	return held


## A duplicated or pasted terrain holds the same resource as its original.
static func _separate_duplicates(root: Node) -> void:
	var taken: Array[KarstTerrainEdits] = _edits_in_other_scenes(root).filter(
		func(edits: KarstTerrainEdits) -> bool: return edits.resource_path.is_empty()
	)
	for terrain: ProceduralTerrain in _terrains_with_edits(root):
		var edits: KarstTerrainEdits = terrain.edits
		if edits in taken:
			terrain.edits = edits.snapshot()
		elif (
			(edits.is_built_in() or _home_of(edits.resource_path)) and not is_borrowed(edits, root)
		):
			taken.append(edits)


## Returns `null` if the file is gone or cannot be loaded.
static func _read(path: String) -> KarstTerrainEdits:
	if not FileAccess.file_exists(path):
		return null
	return ResourceLoader.load(path, "", ResourceLoader.CACHE_MODE_IGNORE) as KarstTerrainEdits


static func _are_equal(edits: KarstTerrainEdits, other: KarstTerrainEdits) -> bool:
	return other != null and (edits.is_empty() and other.is_empty() or edits.data == other.data)


## Changes to the file of another open scene are for that scene to save or discard.
static func _needs_writing(edits: KarstTerrainEdits, root: Node) -> bool:
	if edits.is_built_in():
		return false
	for scene: String in EditorInterface.get_open_scenes():
		if is_borrowed(edits, root) and scene.get_basename() == _home_of(edits.resource_path):
			return false
	return not _are_equal(edits, _read(edits.resource_path))


## The editor names the scene's path only once it has written it. If a terrain's edits then get
## another file, the scene is written again.
func _on_scene_saved(scene: String) -> void:
	var root: Node = _open_root(scene)
	var is_new_name: bool = root == null
	root = EditorInterface.get_edited_scene_root() if is_new_name else root
	if _terrains_with_edits(root).is_empty() or not FileAccess.file_exists(scene):
		return
	var named_files: Array = Array(ResourceLoader.get_dependencies(scene)).map(
		func(entry: String) -> String: return entry.rsplit("::", true, 1)[-1]
	)
	var is_copy: bool = is_new_name and not root.scene_file_path.is_empty()
	var files_before: PackedStringArray = _files_of(root) if is_copy else PackedStringArray()
	var has_new_files: bool = false
	_separate_duplicates(root)
	for terrain: ProceduralTerrain in _terrains_with_edits(root):
		var path: String = terrain.edits.resource_path
		var is_loose: bool = path.is_empty() or path.begins_with(scene + "::")
		var is_taken_over: bool = (
			path in named_files and (is_copy or is_borrowed(terrain.edits, root))
		)
		if is_loose and not is_saved_with(terrain, root):
			Widgets.show_error(
				"The edits of %s are not saved, since it is in another scene." % terrain.name
			)
		elif is_loose or is_taken_over:
			_move_to_new_file(terrain, scene)
			has_new_files = true
		elif _needs_writing(terrain.edits, root):
			_write(terrain, path)
	if has_new_files:
		_write_scene(root, scene)
	_discard_changes(files_before)


func _on_scene_closed(scene: String) -> void:
	if not scene.is_empty() and _open_root(scene) != null:
		_discard_changes(_files_of(_open_root(scene)))


func _write(terrain: ProceduralTerrain, path: String) -> bool:
	if terrain.save_edits(path) == OK:
		return true
	Widgets.show_error(
		"The edits of %s are not saved: %s." % [terrain.name, terrain.get_last_error()]
	)
	EditorInterface.mark_scene_as_unsaved.call_deferred()
	return false


## It never overwrites a file, which some other scene might name. If the file cannot be written,
## the edits stay in the scene, which is better than losing them.
func _move_to_new_file(terrain: ProceduralTerrain, scene: String) -> void:
	var title: String = terrain.name.to_snake_case().validate_filename()
	var path: String = "%s.%s%s" % [scene.get_basename(), title, SUFFIX]
	var number: int = 1
	while FileAccess.file_exists(path):
		number += 1
		path = "%s.%s_%d%s" % [scene.get_basename(), title, number, SUFFIX]
	terrain.edits = terrain.edits.snapshot()
	if _write(terrain, path):
		terrain.edits.take_over_path(path)


func _write_scene(root: Node, scene: String) -> void:
	# Scenes that hold an instance of this one use the cached resource.
	var packed: PackedScene = ResourceLoader.get_cached_ref(scene) as PackedScene
	packed = packed if packed else PackedScene.new()
	var flags: int = ResourceSaver.FLAG_REPLACE_SUBRESOURCE_PATHS
	if EditorInterface.get_editor_settings().get("filesystem/on_save/compress_binary_resources"):
		flags |= ResourceSaver.FLAG_COMPRESS
	var code: Error = packed.pack(root)
	code = ResourceSaver.save(packed, scene, flags) if code == OK else code
	if code != OK:
		Widgets.show_error(
			"%s could not be saved with its edits: %s." % [scene, error_string(code)]
		)
		EditorInterface.mark_scene_as_unsaved.call_deferred()


## Lists the files that a scene owns, and those that no other open scene uses.
func _files_of(root: Node) -> PackedStringArray:
	var scene: String = root.scene_file_path
	var paths: PackedStringArray = []
	if DirAccess.dir_exists_absolute(scene.get_base_dir()):
		for file: String in DirAccess.get_files_at(scene.get_base_dir()):
			if _home_of(scene.get_base_dir().path_join(file)) == scene.get_basename():
				paths.append(scene.get_base_dir().path_join(file))
	var held_elsewhere: Array[KarstTerrainEdits] = _edits_in_other_scenes(root)
	for terrain: ProceduralTerrain in _terrains_with_edits(root):
		if not terrain.edits.is_built_in() and terrain.edits not in held_elsewhere:
			paths.append(terrain.edits.resource_path)
	return paths


## Resets edits to what their files hold. The resources may outlive their scene in the cache.
func _discard_changes(paths: PackedStringArray) -> void:
	for path: String in paths:
		var cached: KarstTerrainEdits = ResourceLoader.get_cached_ref(path) as KarstTerrainEdits
		var saved: KarstTerrainEdits = _read(path) if cached else null
		if saved != null and saved.get_last_error().is_empty() and not _are_equal(cached, saved):
			cached.copy_from(saved)
