extends Node3D
## A dart with a [KarstSteering] and a trail.

const Props := preload("../props.gd")
const TRAIL_POINTS: int = 70

var steering: KarstSteering = KarstSteering.new()

var _color: Color
var _points: PackedVector3Array = []
var _trail: ImmediateMesh = ImmediateMesh.new()


func _init(color: Color, size: float = 1.0) -> void:
	_color = color
	var cone: CylinderMesh = Props.drum(0.0, 0.38 * size, 1.2 * size)
	Props.show(self, cone, color, Vector3.UP * 0.4).rotation.x = -PI / 2.0
	var paint: StandardMaterial3D = StandardMaterial3D.new()
	paint.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
	paint.vertex_color_use_as_albedo = true
	paint.vertex_color_is_srgb = true
	paint.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA
	paint.cull_mode = BaseMaterial3D.CULL_DISABLED
	var view: MeshInstance3D = MeshInstance3D.new()
	view.mesh = _trail
	view.material_override = paint
	view.top_level = true
	add_child(view)
	add_child(steering)


func _physics_process(_delta: float) -> void:
	if Engine.get_physics_frames() % 2 == 0:
		_points.append(position + Vector3.UP * 0.1)
		_points = _points.slice(-TRAIL_POINTS if not steering.flying else -12)


func _process(_delta: float) -> void:
	_trail.clear_surfaces()
	if _points.size() < 3:
		return
	_trail.surface_begin(Mesh.PRIMITIVE_TRIANGLE_STRIP)
	for index: int in range(1, _points.size()):
		var age: float = float(index) / _points.size()
		var side: Vector3 = (_points[index] - _points[index - 1]).cross(Vector3.UP).normalized()
		_trail.surface_set_color(Color(_color, age * 0.7))
		_trail.surface_add_vertex(_points[index] - side * 0.08)
		_trail.surface_add_vertex(_points[index] + side * 0.08)
	_trail.surface_end()
