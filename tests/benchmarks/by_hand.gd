extends CharacterBody3D
## The least that a designer would write for patrol and chase, with a cone and a ray. Like a
## collector in manual mode, it turns and works out a velocity, but leaves moving to others.

const SIGHT_SQUARED: float = 12.0 * 12.0
const LEAST_COSINE: float = 0.5
const TURN_SPEED: float = 3.0 * PI
const EYE: Vector3 = Vector3(0.0, 1.6, 0.0)

var target: Node3D
var wait: float = 0.0
var desired_velocity: Vector3

var _query := PhysicsRayQueryParameters3D.create(Vector3.ZERO, Vector3.ZERO, 1)
var _heading: float = 0.0
var _chase_left: float = 0.0
var _wait_left: float = 0.0

@onready var _home: Vector3 = global_position
@onready var _goal: Vector3 = _home
@onready var _space: PhysicsDirectSpaceState3D = get_world_3d().direct_space_state


func _physics_process(delta: float) -> void:
	var here := global_position
	var way := target.global_position - here
	_chase_left -= delta
	if (
		way.length_squared() < SIGHT_SQUARED
		and -global_basis.z.dot(way.normalized()) > LEAST_COSINE
	):
		_query.from = here + EYE
		_query.to = here + way + EYE
		if _space.intersect_ray(_query).is_empty():
			_chase_left = 4.0
			_goal = here + way
	if _chase_left > 0.0:
		desired_velocity = here.direction_to(_goal) * 2.3
	elif here.distance_squared_to(_goal) > 0.1:
		desired_velocity = here.direction_to(_goal) * 1.2
	else:
		desired_velocity = Vector3.ZERO
		_wait_left -= delta
		if _wait_left <= 0.0:
			_wait_left = wait
			_goal = _home + Vector3(randf_range(-7.0, 7.0), 0.0, randf_range(-7.0, 7.0))
	if desired_velocity != Vector3.ZERO:
		var heading := atan2(-desired_velocity.x, -desired_velocity.z)
		if absf(angle_difference(_heading, heading)) > 0.001:
			_heading = rotate_toward(_heading, heading, TURN_SPEED * delta)
			rotation.y = _heading
