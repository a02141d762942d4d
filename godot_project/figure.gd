extends Node3D
## A person's looks: limbs that swing, reach and sit.

const Props := preload("props.gd")
const SKINS: Array[Color] = [
	Color(0.95, 0.76, 0.6), Color(0.76, 0.55, 0.38), Color(0.5, 0.34, 0.24)
]

## How far each arm is raised, in radians.
var reach: Vector2 = Vector2.ZERO
var is_seated: bool = false

var _legs: Array[Node3D] = []
var _arms: Array[Node3D] = []
var _stride: float = 0.0


func _init(coat: Color) -> void:
	var skin: Color = SKINS.pick_random()
	var hair: Color = Color(0.12, 0.08, 0.06).lerp(Color(0.7, 0.45, 0.15), randf() ** 2.0)
	Props.show(self, Props.drum(0.17, 0.22, 0.68), coat, Vector3(0, 1.04, 0))
	Props.show(self, _ball(0.16), skin, Vector3(0, 1.54, 0))
	Props.show(self, _ball(0.16), hair, Vector3(0, 1.58, 0.04))
	for side: float in [-1.0, 1.0]:
		_legs.append(_add_limb(Vector3(side * 0.1, 0.75, 0), 0.075, 0.75, Color(0.2, 0.2, 0.26)))
		_arms.append(_add_limb(Vector3(side * 0.23, 1.34, 0), 0.05, 0.56, coat.darkened(0.15)))


func pose(speed: float, delta: float) -> void:
	_stride += speed * delta * 5.0
	var seat: Vector3 = Vector3(0, -0.22, 0.55) if is_seated else Vector3.ZERO
	position = position.lerp(seat, 10.0 * delta)
	for side: int in 2:
		var swing: float = sin(_stride + side * PI) * minf(speed, 1.2) * 0.5
		var lift: float = 1.0 if is_seated else swing
		var arm: float = reach[side] if reach[side] > 0.0 and speed < 0.1 else reach[side] - swing
		_legs[side].rotation.x = lerpf(_legs[side].rotation.x, lift, 25.0 * delta)
		_arms[side].rotation.x = lerpf(_arms[side].rotation.x, arm, 15.0 * delta)


func wear_helmet() -> void:
	var steel: Color = Color(0.78, 0.8, 0.85)
	Props.show(self, Props.drum(0.02, 0.2, 0.24), steel, Vector3(0, 1.76, 0))
	Props.show(self, Props.drum(0.26, 0.26, 0.03), steel, Vector3(0, 1.64, 0))


func _add_limb(joint: Vector3, radius: float, length: float, color: Color) -> Node3D:
	var limb: Node3D = Node3D.new()
	limb.position = joint
	add_child(limb)
	Props.show(limb, Props.drum(radius, radius * 0.8, length), color, Vector3.DOWN * length / 2.0)
	return limb


static func _ball(radius: float) -> SphereMesh:
	var mesh: SphereMesh = SphereMesh.new()
	mesh.radius = radius
	mesh.height = radius * 2.0
	mesh.radial_segments = 12
	mesh.rings = 6
	return mesh
