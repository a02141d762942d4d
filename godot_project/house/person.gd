extends CharacterBody3D
## Someone whom a KarstNavAgent leads, with limbs that swing and climb.

const Figure := preload("../figure.gd")
const RADIUS: float = 0.28

var agent: KarstNavAgent = KarstNavAgent.new()
var speed: float = randf_range(1.3, 2.1)
var figure: Figure = null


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
	figure = Figure.new(coat)
	add_child(figure)


func _physics_process(delta: float) -> void:
	var before: Vector3 = position
	agent.move_parent(speed)
	var moved: Vector3 = (position - before) / delta
	if Vector2(moved.x, moved.z).length() > 0.2:
		figure.rotation.y = lerp_angle(figure.rotation.y, atan2(-moved.x, -moved.z), 10.0 * delta)
	figure.reach = Vector2.ONE * (2.5 if agent.is_on_link() and absf(moved.y) > 0.3 else 0.0)
	figure.pose(minf(moved.length(), speed), delta)


func wear_helmet() -> void:
	figure.wear_helmet()
