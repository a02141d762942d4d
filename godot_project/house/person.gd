extends CharacterBody3D
## Someone whom a KarstNavAgent leads, with limbs that swing and climb.

const Props := preload("../props.gd")
const RADIUS: float = 0.28
const SKINS: Array[Color] = [
	Color(0.95, 0.76, 0.6), Color(0.76, 0.55, 0.38), Color(0.5, 0.34, 0.24)
]

var agent: KarstNavAgent = KarstNavAgent.new()
var speed: float = randf_range(1.3, 2.1)
var figure: Node3D = Node3D.new()

var _legs: Array[Node3D] = []
var _arms: Array[Node3D] = []
var _stride: float = 0.0


func _init(grid: NavGrid3D, place: Vector3, coat: Color) -> void:
	position = place
	# The grids bake layer 1.
	collision_layer = 2
	var capsule: CapsuleShape3D = CapsuleShape3D.new()
	capsule.radius = RADIUS
	capsule.height = 1.75
	var collider: CollisionShape3D = CollisionShape3D.new()
	collider.shape = capsule
	collider.position.y = capsule.height / 2.0
	add_child(collider)
	agent.nav_grid = grid
	agent.avoidance_mode = KarstNavAgent.AVOIDANCE_VELOCITY
	agent.avoidance_enabled = true
	add_child(agent)
	_add_figure(coat)


func _physics_process(delta: float) -> void:
	var before: Vector3 = position
	agent.move_parent(speed)
	var moved: Vector3 = (position - before) / delta
	if Vector2(moved.x, moved.z).length() > 0.2:
		figure.rotation.y = lerp_angle(figure.rotation.y, atan2(-moved.x, -moved.z), 10.0 * delta)
	var pace: float = minf(moved.length(), speed)
	_stride += pace * delta * 5.0
	var reach: float = 2.5 if agent.is_on_link() and absf(moved.y) > 0.3 else 0.0
	for side: int in 2:
		var swing: float = sin(_stride + side * PI) * minf(pace, 1.2) * 0.5
		_legs[side].rotation.x = swing
		_arms[side].rotation.x = lerpf(_arms[side].rotation.x, reach - swing, 15.0 * delta)


func wear_helmet() -> void:
	var steel: Color = Color(0.78, 0.8, 0.85)
	Props.show(figure, Props.drum(0.02, 0.2, 0.24), steel, Vector3(0, 1.76, 0))
	Props.show(figure, Props.drum(0.26, 0.26, 0.03), steel, Vector3(0, 1.64, 0))


func _add_figure(coat: Color) -> void:
	var skin: Color = SKINS.pick_random()
	var hair: Color = Color(0.12, 0.08, 0.06).lerp(Color(0.7, 0.45, 0.15), randf() ** 2.0)
	add_child(figure)
	Props.show(figure, Props.drum(0.17, 0.22, 0.68), coat, Vector3(0, 1.04, 0))
	Props.show(figure, _ball(0.16), skin, Vector3(0, 1.54, 0))
	Props.show(figure, _ball(0.16), hair, Vector3(0, 1.58, 0.04))
	for side: float in [-1.0, 1.0]:
		_legs.append(_add_limb(Vector3(side * 0.1, 0.75, 0), 0.075, 0.75, Color(0.2, 0.2, 0.26)))
		_arms.append(_add_limb(Vector3(side * 0.23, 1.34, 0), 0.05, 0.56, coat.darkened(0.15)))


func _add_limb(joint: Vector3, radius: float, length: float, color: Color) -> Node3D:
	var limb: Node3D = Node3D.new()
	limb.position = joint
	figure.add_child(limb)
	Props.show(limb, Props.drum(radius, radius * 0.8, length), color, Vector3.DOWN * length / 2.0)
	return limb


static func _ball(radius: float) -> SphereMesh:
	var mesh: SphereMesh = SphereMesh.new()
	mesh.radius = radius
	mesh.height = radius * 2.0
	mesh.radial_segments = 12
	mesh.rings = 6
	return mesh
