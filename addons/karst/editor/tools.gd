@tool
extends Node
## Adds Karst's panels, gizmo and debugger to the editor. Its parent is the library's plugin.
##
## A new project loads these scripts before it knows any script's class name, so they refer to each
## other only by path.

const TreePanel: GDScript = preload("trees/panel.gd")
const Inspector: GDScript = preload("inspector.gd")
const RangeGizmo: GDScript = preload("range_gizmo.gd")
const Debugger: GDScript = preload("debugger/plugin.gd")
const ExportFilter: GDScript = preload("export_filter.gd")
const Moves: GDScript = preload("moves.gd")
const Progress: GDScript = preload("terrain/progress.gd")
const VIEW_MENU: EditorPlugin.CustomControlContainer = EditorPlugin.CONTAINER_SPATIAL_EDITOR_MENU

var trees: TreePanel = TreePanel.new()
var _inspector: Inspector = Inspector.new()
var _gizmo: RangeGizmo = RangeGizmo.new()
var _debugger: Debugger = Debugger.new()
var _export_filter: ExportFilter = ExportFilter.new()
var _progress: Progress = Progress.new()


func _enter_tree() -> void:
	var plugin: EditorPlugin = get_parent()
	plugin.add_control_to_bottom_panel(trees, "Behavior Tree")
	plugin.add_control_to_container(VIEW_MENU, _progress)
	plugin.add_inspector_plugin(_inspector)
	plugin.add_node_3d_gizmo_plugin(_gizmo)
	plugin.add_debugger_plugin(_debugger)
	plugin.add_export_plugin(_export_filter)
	add_child(Moves.new(plugin))
	_inspector.tree_requested.connect(edit)


func _process(_delta: float) -> void:
	_gizmo.follow_selection()


## The plugin calls this before it leaves the tree.
func remove() -> void:
	var plugin: EditorPlugin = get_parent()
	plugin.remove_export_plugin(_export_filter)
	plugin.remove_debugger_plugin(_debugger)
	plugin.remove_node_3d_gizmo_plugin(_gizmo)
	plugin.remove_inspector_plugin(_inspector)
	plugin.remove_control_from_container(VIEW_MENU, _progress)
	plugin.remove_control_from_bottom_panel(trees)
	_progress.free()
	trees.free()


func edit(tree: KarstBehaviorTree) -> void:
	trees.open(tree)
	(get_parent() as EditorPlugin).make_bottom_panel_item_visible(trees)


func save() -> void:
	trees.save_all()


func handle_view_input(_camera: Camera3D, _event: InputEvent) -> int:
	return EditorPlugin.AFTER_GUI_INPUT_PASS


## `scene` is empty when the editor is about to quit.
func get_unsaved_status(scene: String = "") -> String:
	if not scene.is_empty():
		return ""
	var files: PackedStringArray = trees.get_unsaved_files()
	return "" if files.is_empty() else "Save these behavior trees?\n" + "\n".join(files)
