@tool
extends "res://suite.gd"
## The base of suites that use Karst's panels.

const SCRATCH = "res://scratch"


func _exit_tree():
	EditorInterface.get_editor_undo_redo().clear_history()
	if DirAccess.dir_exists_absolute(SCRATCH):
		for file in DirAccess.get_files_at(SCRATCH):
			DirAccess.remove_absolute(SCRATCH.path_join(file))
		DirAccess.remove_absolute(SCRATCH)


func plugin():
	return get_tree().root.find_children("", "KarstEditorPlugin", true, false)[0]


func tools():
	return plugin().get_child(0)


func history(object):
	var histories = EditorInterface.get_editor_undo_redo()
	return histories.get_history_undo_redo(histories.get_object_history_id(object))


func button(parent, text):
	return parent.find_children("", "Button", true, false).filter(func(it): return it.text == text)[0]


func close():
	EditorInterface.close_scene()
	await frames(3)


func is_unsaved():
	var tabs = EditorInterface.get_base_control().find_children("", "EditorSceneTabs", true, false)
	var bar = tabs[0].find_children("", "TabBar", true, false)[0]
	return bar.get_tab_title(bar.current_tab).ends_with("(*)")


func project_file(file, text):
	DirAccess.make_dir_absolute(SCRATCH)
	FileAccess.open(SCRATCH.path_join(file), FileAccess.WRITE).store_string(text)
	return SCRATCH.path_join(file)
