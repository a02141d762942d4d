@tool
@icon("../icons/debug_view.svg")
class_name KarstDebugView
extends Node3D
## Draws what its parent senses and plans, while the game runs.
##
## The parent is a [DebtCollectorAI], a [KarstPerception] or a [KarstBehaviorPlayer]. It shows the
## cone of sight, the path, the active branch, the timers, the last point query, and why each target
## is seen or not. While it is not [member Node3D.visible], it costs nothing.

const QueryView: GDScript = preload("query_view.gd")
const STAGE_COLORS: Array[Color] = [Color(0.4, 0.9, 1.0), Color(1, 0.8, 0.2), Color(1, 0.3, 0.25)]
const SEEN: Color = Color(0.4, 1.0, 0.4)
const UNSEEN: Color = Color(1.0, 0.55, 0.35)
const PATH: Color = Color(1.0, 1.0, 1.0)
## Lines on the ground float this far above it, in metres.
const LIFT: Vector3 = Vector3(0.0, 0.06, 0.0)
const LINE_WIDTH: float = 0.07

## Whether to draw the field of view.
@export var shows_cone: bool = true
## Whether to draw the path ahead.
@export var shows_path: bool = true
## Whether to draw a line toward each target, as far as the line of sight reaches.
@export var shows_sight_lines: bool = true
## Whether to mark each candidate of the last point query with its score, or why it was dropped.
@export var shows_query: bool = true
## Whether to show the state, the active branch, the timers and the reasons as text.
@export var shows_text: bool = true
## No text is shown beyond this distance from the camera, so that a crowd stays readable.
@export_range(1.0, 200.0, 0.1, "or_greater", "suffix:m") var text_range: float = 30.0

var _mesh: ImmediateMesh = ImmediateMesh.new()
var _label: Label3D = null
var _query_view: QueryView = null
var _triangles: PackedVector3Array = []
var _colors: PackedColorArray = []


func _ready() -> void:
	set_process(not Engine.is_editor_hint())
	if Engine.is_editor_hint() or _label != null:
		return
	var material: StandardMaterial3D = StandardMaterial3D.new()
	material.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
	material.vertex_color_use_as_albedo = true
	material.vertex_color_is_srgb = true
	material.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA
	material.cull_mode = BaseMaterial3D.CULL_DISABLED
	var lines: MeshInstance3D = MeshInstance3D.new()
	lines.mesh = _mesh
	lines.material_override = material
	lines.cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_OFF
	_label = Label3D.new()
	_label.billboard = BaseMaterial3D.BILLBOARD_ENABLED
	_label.no_depth_test = true
	_label.fixed_size = true
	_label.pixel_size = 0.0009
	_label.outline_size = 10
	_label.vertical_alignment = VERTICAL_ALIGNMENT_BOTTOM
	_query_view = QueryView.new()
	for part: Node3D in [lines, _label, _query_view]:
		part.top_level = true
		# This metadata keeps a collector from mistaking these nodes for its own body.
		part.set_meta(&"_karst_generated", "Debug")
		add_child(part, false, Node.INTERNAL_MODE_BACK)


func _process(_delta: float) -> void:
	if not is_visible_in_tree() or not get_parent().has_method(&"get_debug_info"):
		return
	var info: Dictionary = get_parent().call(&"get_debug_info")
	var feet: Vector3 = info.get("feet", global_position)
	_triangles.clear()
	_colors.clear()
	if shows_cone and info.has("gaze"):
		_add_cone(info)
	if shows_path:
		_add_path(feet, info)
	if shows_sight_lines:
		for sight_result: Dictionary in info.get("sight", []):
			if sight_result["reason"] in ["seen", "occluder"]:
				var color: Color = SEEN if sight_result["reason"] == "seen" else UNSEEN
				_add_line(info["eye"], sight_result["point"], color)
	_commit()
	_query_view.global_transform = Transform3D.IDENTITY
	_query_view.show_query(info.get("query", {}) if shows_query else {}, text_range)
	_label.text = get_text() if shows_text else ""
	_label.visibility_range_end = text_range
	_label.global_position = feet + Vector3.UP * 3.0


func _get_configuration_warnings() -> PackedStringArray:
	if get_parent() != null and get_parent().has_method(&"get_debug_info"):
		return []
	return ["Make it the child of a DebtCollectorAI, a KarstPerception or a KarstBehaviorPlayer."]


## Returns the text above the character. Threads: only the main one. Others get an error.
func get_text() -> String:
	if get_parent() == null or not get_parent().has_method(&"get_debug_info"):
		return ""
	var info: Dictionary = get_parent().call(&"get_debug_info")
	if info.is_empty():
		return ""
	var lines: PackedStringArray = []
	if info.has("branch"):
		var branch: PackedStringArray = info["branch"]
		lines.append("%s: %s" % [info["state"], " > ".join(branch)])
	for token: String in info.get("tokens", []):
		lines.append("token " + token)
	if info.get("suspicion", 0.0) > 0.0:
		lines.append("suspicion %d%%" % roundi(info["suspicion"] * 100.0))
	for timer: String in info["timers"]:
		lines.append("%s %.1f s" % [timer, info["timers"][timer]])
	for sight_result: Dictionary in info.get("sight", []):
		if sight_result["node"] != null:
			lines.append("%s: %s" % [sight_result["node"].name, sight_result["text"]])
	return "\n".join(lines)


func _add_cone(info: Dictionary) -> void:
	var tip: Vector3 = info["feet"] + LIFT
	var gaze: Vector3 = info["gaze"]
	var reach: Vector3 = Vector3(gaze.x, 0.0, gaze.z).normalized() * info["sight_radius"]
	var field: float = deg_to_rad(info["field_of_view"])
	var color: Color = STAGE_COLORS[info["stage"]]
	var last: Vector3 = tip
	for step: int in 33:
		var point: Vector3 = tip + reach.rotated(Vector3.UP, field * (step / 32.0 - 0.5))
		_add_triangle([tip, last, point], Color(color, 0.1))
		_add_line(last, point, Color(color, 0.8))
		last = point
	_add_line(last, tip, Color(color, 0.8))


func _add_path(feet: Vector3, info: Dictionary) -> void:
	var points: PackedVector3Array = info.get("path", PackedVector3Array())
	if points.is_empty() and info.get("destination") != null:
		points.append(info["destination"])
	for point: Vector3 in points:
		_add_line(feet + LIFT, point + LIFT, PATH)
		feet = point


func _add_line(from: Vector3, to: Vector3, color: Color) -> void:
	var camera: Camera3D = get_viewport().get_camera_3d()
	var view: Vector3 = Vector3.UP if camera == null else camera.global_position - from
	var side: Vector3 = (to - from).cross(view).normalized() * LINE_WIDTH / 2.0
	_add_triangle([from - side, from + side, to + side], color)
	_add_triangle([from - side, to + side, to - side], color)


func _add_triangle(corners: PackedVector3Array, color: Color) -> void:
	_triangles.append_array(corners)
	_colors.append(color)


func _commit() -> void:
	_mesh.clear_surfaces()
	if _colors.is_empty():
		return
	_mesh.surface_begin(Mesh.PRIMITIVE_TRIANGLES)
	for corner: int in _triangles.size():
		_mesh.surface_set_color(_colors[floori(corner / 3.0)])
		_mesh.surface_add_vertex(_triangles[corner])
	_mesh.surface_end()
