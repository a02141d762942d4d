@tool
extends Node
## Adds Karst's panels, gizmo and debugger to the editor. Its parent is the library's plugin.
##
## A new project loads these scripts before it knows any script's class name, so they refer to each
## other only by path.

const TreePanel: GDScript = preload("trees/panel.gd")
const Inspector: GDScript = preload("inspector.gd")
const SurfaceInspector: GDScript = preload("surfaces/inspector.gd")
const RangeGizmo: GDScript = preload("range_gizmo.gd")
const Debugger: GDScript = preload("debugger/plugin.gd")
const ExportFilter: GDScript = preload("export_filter.gd")
const Moves: GDScript = preload("moves.gd")
const Progress: GDScript = preload("terrain/progress.gd")
const Brushes: GDScript = preload("brushes/brushes.gd")
const EditFiles: GDScript = preload("terrain/edit_files.gd")
const BuriedCharacters: GDScript = preload("terrain/buried_characters.gd")
const StampGizmo: GDScript = preload("terrain/stamp_gizmo.gd")
const PathDrawing: GDScript = preload("terrain/path_drawing.gd")
const Focus: GDScript = preload("focus.gd")
const NewNodes: GDScript = preload("new_nodes.gd")
const ListRows: GDScript = preload("list_rows.gd")
const VIEW_BOTTOM: EditorPlugin.CustomControlContainer = (
	EditorPlugin.CONTAINER_SPATIAL_EDITOR_BOTTOM
)
const VIEW_SIDE: EditorPlugin.CustomControlContainer = (
	EditorPlugin.CONTAINER_SPATIAL_EDITOR_SIDE_LEFT
)
const VIEW_MENU: EditorPlugin.CustomControlContainer = EditorPlugin.CONTAINER_SPATIAL_EDITOR_MENU

var trees: TreePanel = TreePanel.new()
var brushes: Brushes = Brushes.new()
var path_drawing: PathDrawing = PathDrawing.new()
var _inspector: Inspector = Inspector.new()
var _surface_inspector: SurfaceInspector = SurfaceInspector.new()
var _gizmo: RangeGizmo = RangeGizmo.new()
var _stamp_gizmo: StampGizmo = StampGizmo.new()
var _debugger: Debugger = Debugger.new()
var _export_filter: ExportFilter = ExportFilter.new()
var _progress: Progress = Progress.new()
var _focus: Focus = Focus.new()


func _enter_tree() -> void:
	var plugin: EditorPlugin = get_parent()
	plugin.add_control_to_bottom_panel(trees, "Behavior Tree")
	plugin.add_control_to_container(VIEW_MENU, _progress)
	plugin.add_control_to_container(VIEW_MENU, brushes.toolbar)
	plugin.add_control_to_container(VIEW_MENU, path_drawing)
	plugin.add_control_to_container(VIEW_BOTTOM, brushes.options)
	plugin.add_control_to_container(VIEW_SIDE, brushes.palette)
	plugin.add_node_3d_gizmo_plugin(_stamp_gizmo)
	plugin.add_inspector_plugin(_surface_inspector)
	plugin.add_inspector_plugin(_inspector)
	plugin.add_node_3d_gizmo_plugin(_gizmo)
	plugin.add_debugger_plugin(_debugger)
	plugin.add_export_plugin(_export_filter)
	add_child(Moves.new(plugin))
	add_child(EditFiles.new(plugin))
	add_child(BuriedCharacters.new())
	add_child(NewNodes.new())
	add_child(ListRows.new())
	add_child(_focus)
	add_child(brushes)
	brushes.toolbar.item_rect_changed.connect(_make_room_for_toolbar, CONNECT_DEFERRED)
	brushes.toolbar.visibility_changed.connect(_make_room_for_toolbar, CONNECT_DEFERRED)
	_inspector.tree_requested.connect(edit)
	_surface_inspector.surface_added.connect(brushes.paint_with)


func _process(_delta: float) -> void:
	_gizmo.follow_selection()
	_stamp_gizmo.follow_selection()


## The plugin calls this before it leaves the tree.
func remove() -> void:
	var plugin: EditorPlugin = get_parent()
	plugin.remove_export_plugin(_export_filter)
	plugin.remove_debugger_plugin(_debugger)
	plugin.remove_node_3d_gizmo_plugin(_gizmo)
	plugin.remove_inspector_plugin(_inspector)
	plugin.remove_inspector_plugin(_surface_inspector)
	plugin.remove_node_3d_gizmo_plugin(_stamp_gizmo)
	plugin.remove_control_from_container(VIEW_SIDE, brushes.palette)
	plugin.remove_control_from_container(VIEW_BOTTOM, brushes.options)
	plugin.remove_control_from_container(VIEW_MENU, brushes.toolbar)
	plugin.remove_control_from_container(VIEW_MENU, path_drawing)
	plugin.remove_control_from_container(VIEW_MENU, _progress)
	plugin.remove_control_from_bottom_panel(trees)
	brushes.palette.free()
	brushes.options.free()
	brushes.toolbar.free()
	path_drawing.free()
	_progress.free()
	trees.free()


func edit(tree: KarstBehaviorTree) -> void:
	trees.open(tree)
	(get_parent() as EditorPlugin).make_bottom_panel_item_visible(trees)


func save() -> void:
	trees.save_all()


func handle_view_input(camera: Camera3D, event: InputEvent) -> int:
	_focus.notice_input(camera, event)
	var is_used: bool = (
		brushes.handle_input(camera, event) or path_drawing.handle_input(camera, event)
	)
	return EditorPlugin.AFTER_GUI_INPUT_STOP if is_used else EditorPlugin.AFTER_GUI_INPUT_PASS


## `scene` is empty when the editor is about to quit.
func get_unsaved_status(scene: String = "") -> String:
	if not scene.is_empty():
		return EditFiles.get_unsaved_status(scene)
	var files: PackedStringArray = trees.get_unsaved_files()
	return "" if files.is_empty() else "Save these behavior trees?\n" + "\n".join(files)


## When a narrow editor wraps its toolbar, it can leave the second row under the 3D view.
func _make_room_for_toolbar() -> void:
	var above: Node = brushes.toolbar.get_parent() if is_instance_valid(brushes.toolbar) else null
	while above is Container:
		(above as Container).queue_sort()
		above = above.get_parent()
