@tool
extends EditorInspectorPlugin
## Adds buttons to the top of the inspector for Karst's nodes.

signal tree_requested(tree: KarstBehaviorTree)

const Widgets: GDScript = preload("widgets.gd")
const Presets: GDScript = preload("presets.gd")
const Samples: GDScript = preload("samples.gd")
const SeedReport: GDScript = preload("seed_report.gd")
const TerrainPanel: GDScript = preload("terrain/panel.gd")
const Grounding: GDScript = preload("terrain/grounding.gd")
const StartingValues: GDScript = preload("trees/starting_values.gd")
const TreePart: GDScript = preload("trees/tree_part.gd")
const TreeDocument: GDScript = preload("trees/document.gd")


func _can_handle(object: Object) -> bool:
	var generates: bool = object is ProceduralTerrain or object is KarstLSystem
	var is_for_levels: bool = _is_level(object) or Samples.can_sample(object)
	var has_buttons: bool = object is NavGrid3D or _is_character(object) or object is TreePart
	return generates or is_for_levels or has_buttons or Grounding.applies_to(object)


func _parse_begin(object: Object) -> void:
	var row: VBoxContainer = VBoxContainer.new()
	add_custom_control(row)
	if object is ProceduralTerrain:
		row.add_child(TerrainPanel.new(object))
	elif object is KarstLSystem:
		Presets.add_buttons(row, object)
	elif Samples.can_sample(object):
		row.add_child(Samples.new(object))
	elif _is_level(object):
		Presets.add_seed_button(row, object)
		var check: Callable = SeedReport.show_for.bind(object, SeedReport)
		Widgets.add_button(row, "Check Seeds", &"StatusSuccess", check)
	elif object is NavGrid3D:
		Widgets.add_button(row, "Preview a Path", &"Path3D", add_path_preview.bind(object))
	if Grounding.applies_to(object):
		row.add_child(Grounding.new(object))
	if object is DebtCollectorAI or object is KarstBehaviorPlayer:
		Widgets.add_button(row, "Customise Behaviour", &"Edit", _on_customise_pressed.bind(object))


func _parse_end(object: Object) -> void:
	if object is TreePart:
		_hide_class_headings.call_deferred()


func _parse_property(
	object: Object,
	_type: Variant.Type,
	property: String,
	_hint: PropertyHint,
	_hint_string: String,
	_usage: int,
	_is_wide: bool
) -> bool:
	var has_tree: bool = object is DebtCollectorAI or object is KarstBehaviorPlayer
	if not has_tree or property != "starting_values" or not StartingValues.applies_to(object):
		return false
	add_custom_control(StartingValues.new(object))
	return true


## Gives a character its own copy of the default tree at `path`, and opens the copy.
func customise(path: String, character: Node) -> void:
	var default_text: String = FileAccess.get_file_as_string(
		_addon_path("trees/debt_collector.ron")
	)
	# The first line is dropped, since it is a comment that calls the tree the default.
	var tree: KarstBehaviorTree = TreeDocument.create(path, default_text.split("\n", true, 1)[1])
	if tree != null:
		Widgets.set_undoably("Customise Behaviour", character, &"behavior_tree", tree)
		tree_requested.emit(tree)


func add_path_preview(grid: NavGrid3D) -> void:
	var preview: Node3D = (load(_addon_path("views/karst_path_preview.gd")) as GDScript).new()
	preview.name = "PathPreview"
	var history: EditorUndoRedoManager = EditorInterface.get_editor_undo_redo()
	history.create_action("Add Path Preview", UndoRedo.MERGE_DISABLE, grid)
	history.add_do_method(grid, &"add_child", preview, true)
	history.add_do_property(preview, &"owner", EditorInterface.get_edited_scene_root())
	for side: int in [-1, 1]:
		var marker: Marker3D = Marker3D.new()
		marker.name = "Start" if side < 0 else "Goal"
		var point: Vector3 = grid.size * Vector3(0.2 * side, 0.0, 0.0)
		var ground: Vector3 = Grounding.ground_at(grid.to_global(point), grid) + Vector3.UP * 2.0
		marker.position = grid.to_local(ground) if ground.is_finite() else point
		marker.gizmo_extents = grid.cell_size * 2.0
		preview.add_child(marker)
		history.add_do_property(marker, &"owner", EditorInterface.get_edited_scene_root())
	history.add_do_reference(preview)
	history.add_undo_method(grid, &"remove_child", preview)
	history.commit_action()
	EditorInterface.get_selection().clear()
	EditorInterface.get_selection().add_node(preview.get_child(1))


## The inspector gives every object the headings of its script and its class. They mean nothing for
## the part of a tree, and no property list can leave them out.
func _hide_class_headings() -> void:
	var inspector: EditorInspector = EditorInterface.get_inspector()
	if inspector.get_edited_object() is TreePart:
		for heading: Control in inspector.find_children(
			"*", "EditorInspectorCategory", true, false
		):
			heading.visible = heading.tooltip_text.is_empty()


func _is_level(object: Object) -> bool:
	return object is KarstDungeon or object is KarstPlatformLevel


func _is_character(object: Object) -> bool:
	var script: Script = object.get_script()
	var is_player: bool = script != null and script.get_global_name() == &"KarstPlayer"
	return is_player or object is DebtCollectorAI or object is KarstBehaviorPlayer


func _addon_path(file: String) -> String:
	return (get_script() as Script).resource_path.get_base_dir().get_base_dir().path_join(file)


func _on_customise_pressed(character: Node) -> void:
	var tree: KarstBehaviorTree = character.get(&"behavior_tree")
	if tree != null and not tree.resource_path.begins_with(_addon_path("trees/")):
		tree_requested.emit(tree)
		return
	var file: String = character.name.to_snake_case() + ".ron"
	Widgets.ask_for_file("Copy the Default Tree", ["*.ron"], file, customise.bind(character))
