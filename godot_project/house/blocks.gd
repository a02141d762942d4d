extends Node3D
## A part of the level that is built of boxes, each given by two opposite corners.

const Props := preload("../props.gd")
const WOOD: Color = Color(0.5, 0.33, 0.2)
const DARK_WOOD: Color = Color(0.3, 0.19, 0.12)
const STONE: Color = Color(0.62, 0.6, 0.56)


func _solid(low: Vector3, high: Vector3, color: Color) -> void:
	_barrier(low, high)
	_trim(low, high, color)


## Shown, but not in the way.
func _trim(low: Vector3, high: Vector3, color: Color) -> MeshInstance3D:
	return Props.show(self, Props.box((high - low).abs()), color, (low + high) / 2.0)


## In the way, but not shown.
func _barrier(low: Vector3, high: Vector3) -> void:
	var shape: BoxShape3D = BoxShape3D.new()
	shape.size = (high - low).abs()
	var collider: CollisionShape3D = CollisionShape3D.new()
	collider.shape = shape
	var body: StaticBody3D = StaticBody3D.new()
	body.position = (low + high) / 2.0
	body.add_child(collider)
	add_child(body)


func _beam(from: Vector3, to: Vector3, width: float, color: Color) -> void:
	var size: Vector3 = Vector3(width, width, from.distance_to(to) + width)
	var beam: MeshInstance3D = Props.show(self, Props.box(size), color, (from + to) / 2.0)
	var is_upright: bool = is_equal_approx(from.x, to.x) and is_equal_approx(from.z, to.z)
	beam.basis = Basis.looking_at(to - from, Vector3.BACK if is_upright else Vector3.UP)


## A level rail along X or Z.
func _rail(from: Vector3, to: Vector3) -> void:
	var top: Vector3 = Vector3.UP * 0.9
	var posts: int = ceili(from.distance_to(to) / 0.5)
	for post: int in posts + 1:
		var foot: Vector3 = from.lerp(to, float(post) / posts)
		_beam(foot, foot + top, 0.04, DARK_WOOD)
	_beam(from + top, to + top, 0.07, WOOD)
	_barrier(from.min(to) - Vector3(0.03, 0, 0.03), from.max(to) + Vector3(0.03, 2, 0.03))
