extends MeshInstance3D
## A tree that tips over about its foot, bounces, lies a while and sinks away.

const FALL_SECONDS: float = 6.0
const SINK_SECONDS: float = 4.0

var terrain: ProceduralTerrain = null
## It turns about this level axis, by `spin` radians a second.
var axis: Vector3 = Vector3.RIGHT
var spin: float = 0.0

var _age: float = 0.0


func _physics_process(delta: float) -> void:
	_age += delta
	if _age < FALL_SECONDS:
		_tip(delta)
	elif _age < FALL_SECONDS + SINK_SECONDS:
		position.y -= (_age - FALL_SECONDS) * 0.6 * delta
	else:
		queue_free()


func _tip(delta: float) -> void:
	spin += 2.5 * sin(basis.y.angle_to(Vector3.UP)) * delta
	var crown: Vector3 = to_global(Vector3.UP * get_aabb().end.y * 0.7)
	if spin > 0.0 and crown.y < terrain.get_height_at(crown) + 0.9:
		spin *= -0.2
	global_rotate(axis, spin * delta)
