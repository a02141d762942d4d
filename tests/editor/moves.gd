@tool
extends "res://editor_suite.gd"

const TREE = """// A nap, and then more.\r
BehaviorTree(version: 1, root: (kind: Sequence, children: [\r
	(kind: Script(path: "res://scratch/nap.gd")), (kind: Subtree(path: "rest.ron"))]))\r
"""
const FOLDER = "res://scratch/moved"

## The dock saves the project's settings after each move, in its own order and with its version.
var _project_settings = FileAccess.get_file_as_bytes("res://project.godot")


func _exit_tree():
	FileAccess.open("res://project.godot", FileAccess.WRITE).store_buffer(_project_settings)
	for file in DirAccess.get_files_at(FOLDER):
		DirAccess.remove_absolute(FOLDER.path_join(file))
	DirAccess.remove_absolute(FOLDER)
	super()


func scanned():
	await frames(3)
	await worker_done(func(): return not EditorInterface.get_resource_filesystem().is_scanning())
	await frames(3)


## Through the dock's own menu.
func move(path, folder):
	var dock = EditorInterface.get_file_system_dock()
	dock.navigate_to_path(path)
	await frames(3)
	for list in dock.find_children("*", "Tree", true, false):
		if list.get_selected() and str(list.get_selected().get_metadata(0)) == path:
			list.item_mouse_selected.emit(Vector2.ZERO, MOUSE_BUTTON_RIGHT)
	for menu in dock.find_children("*", "PopupMenu", true, false):
		for item in menu.item_count:
			if menu.get_item_text(item).begins_with("Move/Duplicate"):
				menu.hide()
				menu.id_pressed.emit(menu.get_item_id(item))
	var dialog = dock.find_children("*", "EditorDirDialog", true, false)[0]
	dialog.hide()
	dialog.emit_signal("move_pressed", folder)
	await scanned()
	check(FileAccess.file_exists(folder.path_join(path.get_file())), path)


func test_a_tree_follows_its_script_its_subtree_and_itself():
	project_file("nap.gd", "extends KarstTask\n")
	project_file("rest.ron", "BehaviorTree(version: 1, root: (kind: Wait(seconds: 1)))")
	var path = project_file("guard.ron", TREE)
	DirAccess.make_dir_absolute(FOLDER)
	EditorInterface.get_resource_filesystem().scan()
	await scanned()
	var tree = load(path)
	await move("res://scratch/nap.gd", FOLDER)
	var expected = TREE.replace("scratch/nap", "scratch/moved/nap")
	check_equal(FileAccess.get_file_as_bytes(path), expected.to_utf8_buffer())
	await move(path, FOLDER)
	check_contains(tree.source, '"res://scratch/rest.ron"')
	await move("res://scratch/rest.ron", FOLDER)
	check_contains(tree.source, '"res://scratch/moved/rest.ron"')
	check_equal([tree.resource_path, tree.get_last_error()], [FOLDER + "/guard.ron", ""])
	# The dock would otherwise go back to a file that is about to be deleted.
	EditorInterface.get_file_system_dock().navigate_to_path("res://")
	await frames(3)
