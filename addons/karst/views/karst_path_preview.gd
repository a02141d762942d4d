@tool
@icon("../icons/nav_agent.svg")
class_name KarstPathPreview
extends Node3D
## Previews, in the editor, the path through its parent [NavGrid3D] between its two [Marker3D]
## children.
##
## The grid's "Preview a Path" button adds one. Drag either marker, and the path follows. It bakes
## the grid if that has no cells; after changing the scene, press Bake. In a game it does nothing.

const FOUND: Color = Color(1.0, 0.3, 0.9)
const PARTIAL: Color = Color(1.0, 0.6, 0.2)

var _last_query: Array = []
var _is_waiting: bool = false
var _path: KarstPath = null
var _lines: MultiMeshInstance3D = null
var _label: Label3D = null


func _ready() -> void:
	set_process(Engine.is_editor_hint())


func _process(_delta: float) -> void:
	var grid: NavGrid3D = get_parent() as NavGrid3D
	var ends: PackedVector3Array = _ends()
	if grid == null or ends.size() < 2 or _is_waiting:
		return
	if not grid.baked.is_connected(_invalidate):
		grid.baked.connect(_invalidate)
	var query: Array = [ends, grid.algorithm, grid.global_transform] if grid.is_baked() else [grid]
	if query == _last_query:
		return
	_last_query = query
	if not grid.is_baked():
		grid.bake_async()
		return
	_is_waiting = true
	_path = await grid.query_path_async(ends[0], ends[1])
	_is_waiting = false
	_show(ends[1], grid)


func _get_configuration_warnings() -> PackedStringArray:
	if get_parent() is NavGrid3D and _ends().size() >= 2:
		return []
	return ["Make it the child of a NavGrid3D, and give it two Marker3D children."]


## Returns the path that is shown, or null. Threads: any.
func get_previewed_path() -> KarstPath:
	return _path


func _invalidate() -> void:
	_last_query = []


func _ends() -> PackedVector3Array:
	var ends: PackedVector3Array = []
	for child: Node in get_children():
		if child is Marker3D and child.is_inside_tree():
			ends.append((child as Marker3D).global_position)
	return ends


func _show(goal: Vector3, grid: NavGrid3D) -> void:
	if _lines == null:
		_add_parts()
	var points: PackedVector3Array = _path.points
	var is_found: bool = _path.status == KarstPath.STATUS_FOUND
	var length: float = 0.0
	_lines.multimesh.instance_count = maxi(points.size() - 1, 0)
	for index: int in points.size() - 1:
		var leg: Vector3 = points[index + 1] - points[index]
		var size: Vector3 = Vector3(grid.cell_size * 0.3, leg.length(), grid.cell_size * 0.3)
		var orientation: Basis = (
			Basis(Quaternion(Vector3.UP, leg.normalized())) if size.y > 0.0 else Basis()
		)
		var placement: Transform3D = Transform3D(
			orientation * Basis.from_scale(size), points[index] + leg / 2.0
		)
		_lines.multimesh.set_instance_transform(index, placement)
		length += size.y
	(_lines.material_override as StandardMaterial3D).albedo_color = FOUND if is_found else PARTIAL
	_label.text = "%.1f m" % length if is_found else _status_name()
	_label.position = goal + Vector3.UP * grid.cell_size * 2.0


func _status_name() -> String:
	for constant: String in ClassDB.class_get_integer_constant_list(&"KarstPath", true):
		if ClassDB.class_get_integer_constant(&"KarstPath", constant) == _path.status:
			return constant.trim_prefix("STATUS_").capitalize()
	return ""


func _add_parts() -> void:
	var material: StandardMaterial3D = StandardMaterial3D.new()
	material.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
	material.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA
	material.render_priority = 1
	_lines = MultiMeshInstance3D.new()
	_lines.multimesh = MultiMesh.new()
	_lines.multimesh.transform_format = MultiMesh.TRANSFORM_3D
	_lines.multimesh.mesh = BoxMesh.new()
	_lines.material_override = material
	_label = Label3D.new()
	_label.billboard = BaseMaterial3D.BILLBOARD_ENABLED
	_label.fixed_size = true
	_label.no_depth_test = true
	_label.render_priority = 3
	_label.outline_render_priority = 2
	_label.pixel_size = 0.0012
	for part: Node3D in [_lines, _label]:
		part.top_level = true
		add_child(part, false, Node.INTERNAL_MODE_BACK)
