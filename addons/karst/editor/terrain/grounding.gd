@tool
extends HFlowContainer
## The inspector's controls that put the selected nodes on the terrain, and keep them there.

const Widgets: GDScript = preload("../widgets.gd")
const ANCHOR_FILE: String = "../../props/karst_ground_anchor.gd"
## These follow the land by themselves.
const LAND_CLASSES: Array[String] = [
	"ProceduralTerrain", "KarstScatter", "KarstGrass", "KarstWater", "KarstRoad"
]

var _object: Object
var _follow: CheckBox = CheckBox.new()


## `object` is the inspector's.
func _init(object: Object) -> void:
	_object = object
	var put: Button = Widgets.add_button(self, "Put on the Terrain", &"MoveDown", _put_on_terrain)
	put.tooltip_text = "Moves the selected nodes up or down to the ground."
	put.size_flags_horizontal = Control.SIZE_EXPAND_FILL
	_follow.text = "Follow"
	_follow.tooltip_text = "Keeps them on the ground as the land changes, with a KarstGroundAnchor."
	# Characters walk by themselves, and a stamp would climb its own mountain.
	_follow.visible = _nodes().all(
		func(node: Node3D) -> bool: return not (node is CharacterBody3D or node is KarstStamp)
	)
	_follow.toggled.connect(_set_following)
	add_child(_follow)
	EditorInterface.get_editor_undo_redo().version_changed.connect(_show_following)
	_show_following()


## Whether the inspector's object stands for nodes that can be put on a terrain.
static func applies_to(object: Object) -> bool:
	var nodes: Array[Node3D] = _nodes_of(object)
	return not nodes.is_empty() and not _terrains_near(nodes[0]).is_empty()


## Returns the ground above or below a point. The result is not finite if there is no terrain there.
static func ground_at(point: Vector3, near: Node3D) -> Vector3:
	for terrain: ProceduralTerrain in _terrains_near(near):
		var height: float = terrain.get_height_at(point)
		if is_finite(height):
			return Vector3(point.x, height, point.z)
	return Vector3.INF


static func _terrains_near(node: Node3D) -> Array[Node]:
	return node.get_tree().get_nodes_in_group(&"karst_terrains").filter(
		func(terrain: Node3D) -> bool:
			var moves_along: bool = node == terrain or node.is_ancestor_of(terrain)
			return terrain.get_world_3d() == node.get_world_3d() and not moves_along
	)


## Parents come before their children.
static func _nodes_of(object: Object) -> Array[Node3D]:
	var is_selection: bool = object.is_class("MultiNodeEdit")
	var nodes: Array[Node3D] = []
	for node: Object in (
		EditorInterface.get_selection().get_selected_nodes() if is_selection else [object]
	):
		var is_land: bool = LAND_CLASSES.any(node.is_class)
		if (
			node is Node3D
			and (node as Node3D).is_inside_tree()
			and not is_land
			and not _is_anchor(node)
		):
			nodes.append(node)
	nodes.sort_custom(func(a: Node, b: Node) -> bool: return b.is_greater_than(a))
	return nodes


static func _is_anchor(node: Object) -> bool:
	var script: Script = node.get_script()
	return script != null and script.get_global_name() == &"KarstGroundAnchor"


func _nodes() -> Array[Node3D]:
	return _nodes_of(_object) if is_instance_valid(_object) else ([] as Array[Node3D])


func _anchors_of(node: Node) -> Array[Node]:
	return node.get_children().filter(_is_anchor)


## The editor's own snapping only looks down, and needs colliders.
func _put_on_terrain() -> void:
	var grounds: Dictionary[Node3D, Vector3] = {}
	var missed: PackedStringArray = []
	for node: Node3D in _nodes():
		var ground: Vector3 = ground_at(node.global_position, node)
		if ground.is_finite():
			grounds[node] = ground
		else:
			missed.append(node.name)
	if not missed.is_empty():
		Widgets.show_error("There is no terrain above or below %s." % ", ".join(missed))
	if grounds.is_empty():
		return
	var history: EditorUndoRedoManager = EditorInterface.get_editor_undo_redo()
	history.create_action("Put on the Terrain", UndoRedo.MERGE_DISABLE, grounds.keys()[0])
	for node: Node3D in grounds:
		history.add_do_property(node, &"global_position", grounds[node])
		history.add_undo_property(node, &"position", node.position)
	history.commit_action()


func _set_following(is_on: bool) -> void:
	var root: Node = EditorInterface.get_edited_scene_root()
	var nodes: Array[Node3D] = _nodes().filter(
		func(node: Node) -> bool: return _anchors_of(node).is_empty() == is_on
	)
	for node: Node3D in nodes:
		if _anchors_of(node).any(func(anchor: Node) -> bool: return anchor.owner != root):
			Widgets.show_error("%s has its anchor from another scene. Remove it there." % node.name)
			_show_following()
			return
	var history: EditorUndoRedoManager = EditorInterface.get_editor_undo_redo()
	history.create_action("Follow the Terrain", UndoRedo.MERGE_DISABLE, root)
	for node: Node3D in nodes:
		if is_on:
			var anchor: Node3D = _make_anchor(node)
			history.add_do_method(node, &"add_child", anchor, true)
			history.add_do_property(anchor, &"owner", root)
			history.add_do_reference(anchor)
			history.add_undo_method(node, &"remove_child", anchor)
		for anchor: Node in _anchors_of(node):
			history.add_do_method(node, &"remove_child", anchor)
			history.add_undo_method(node, &"add_child", anchor, true)
			history.add_undo_property(anchor, &"owner", root)
			history.add_undo_reference(anchor)
	history.commit_action()


## The anchor keeps the height that the node has now.
func _make_anchor(node: Node3D) -> Node3D:
	var folder: String = (get_script() as Script).resource_path.get_base_dir()
	var anchor: Node3D = (load(folder.path_join(ANCHOR_FILE).simplify_path()) as GDScript).new()
	anchor.name = "GroundAnchor"
	var ground: Vector3 = ground_at(node.global_position, node)
	anchor.set(&"height", node.global_position.y - ground.y if ground.is_finite() else 0.0)
	return anchor


func _show_following() -> void:
	_follow.set_pressed_no_signal(
		_nodes().all(func(node: Node) -> bool: return not _anchors_of(node).is_empty())
	)
