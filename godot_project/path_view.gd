extends MultiMeshInstance3D
## Draws the path that a collector has planned, as a line of dots.

const SPACING: float = 0.45
const MAX_DOTS: int = 200

@export var collector: DebtCollectorAI


func _ready() -> void:
	var material: StandardMaterial3D = StandardMaterial3D.new()
	material.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
	material.albedo_color = Color(0.4, 0.95, 1.0)
	var dot: SphereMesh = SphereMesh.new()
	dot.radius = 0.06
	dot.height = 0.12
	dot.radial_segments = 8
	dot.rings = 4
	dot.material = material
	multimesh = MultiMesh.new()
	multimesh.transform_format = MultiMesh.TRANSFORM_3D
	multimesh.mesh = dot
	multimesh.instance_count = MAX_DOTS
	cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_OFF


func _process(_delta: float) -> void:
	var count: int = 0
	var previous: Vector3 = collector.global_position
	for point: Vector3 in collector.get_current_navigation_path():
		# Counted back from the corner, so that the dots stay put as the collector advances.
		for step: int in mini(ceili(point.distance_to(previous) / SPACING), MAX_DOTS - count):
			var place: Vector3 = point.move_toward(previous, step * SPACING)
			multimesh.set_instance_transform(count, Transform3D(Basis.IDENTITY, place))
			count += 1
		previous = point
	multimesh.visible_instance_count = count
