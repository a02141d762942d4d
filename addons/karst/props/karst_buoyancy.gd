@tool
@icon("../icons/buoyancy.svg")
class_name KarstBuoyancy
extends Node
## Floats its parent, a [RigidBody3D], in any [KarstWater], and lets rivers carry it along.
##
## It takes the body for the box around its collision shapes, and needs no other setting.

## How dense the body is beside water, whatever its mass. At 0.5 it floats half under, and above 1
## it sinks.
@export_range(0.05, 2.0, 0.01, "or_greater") var density: float = 0.5
## How quickly the water brings the body to its own velocity, for each second.
@export_range(0.0, 10.0, 0.01, "or_greater") var drag: float = 2.5

var _box: AABB = AABB()
var _submersion: float = 0.0


func _notification(what: int) -> void:
	match what:
		NOTIFICATION_ENTER_TREE:
			_box = AABB()
			set_physics_process_internal(not Engine.is_editor_hint())
		NOTIFICATION_INTERNAL_PHYSICS_PROCESS:
			_float(get_parent() as RigidBody3D)


func _get_configuration_warnings() -> PackedStringArray:
	return [] if get_parent() is RigidBody3D else ["Make this a child of a RigidBody3D."]


## The share of the body that was under water in the last physics frame, from 0 to 1.
## [br][br]
## Threads: any.
func get_submersion() -> float:
	return _submersion


func _float(body: RigidBody3D) -> void:
	_submersion = 0.0
	if body == null or body.freeze:
		return
	for water: KarstWater in get_tree().get_nodes_in_group(&"karst_waters"):
		var is_here: bool = water.get_world_3d() == body.get_world_3d()
		var level: float = water.get_level_at(body.global_position) if is_here else NAN
		if is_finite(level):
			_push(body, level, water.get_flow_at(body.global_position))
			return


## Each eighth of the box is lifted by as much as it is under water, which also rights the body.
func _push(body: RigidBody3D, level: float, flow: Vector3) -> void:
	if not _box.has_volume():
		_box = _measure(body)
	var eighth: AABB = AABB(Vector3.ZERO, _box.size / 2.0)
	var height: float = (Transform3D(body.global_basis) * eighth).size.y
	var safe_density: float = density if density >= 0.01 else 0.01
	var lift: Vector3 = -body.get_gravity() * body.mass / safe_density
	# More than this would overshoot within one step.
	var damping: float = minf(drag if drag > 0.0 else 0.0, 0.25 / get_physics_process_delta_time())
	for corner: int in 8:
		var own: Vector3 = _box.get_endpoint(corner).lerp(_box.get_center(), 0.5)
		var arm: Vector3 = body.global_basis * own
		var share: float = clampf((level - body.global_position.y - arm.y) / height + 0.5, 0, 1) / 8
		var velocity: Vector3 = body.linear_velocity + body.angular_velocity.cross(arm)
		if share > 0.0:
			body.apply_force((lift + (flow - velocity) * body.mass * damping * 2.0) * share, arm)
		_submersion += share


func _measure(body: RigidBody3D) -> AABB:
	var all: AABB = AABB()
	for id: int in body.get_shape_owners():
		for index: int in body.shape_owner_get_shape_count(id):
			var own: AABB = body.shape_owner_get_shape(id, index).get_debug_mesh().get_aabb()
			own = body.shape_owner_get_transform(id) * own
			all = all.merge(own) if all.has_volume() else own
	return all if all.has_volume() else AABB(-Vector3.ONE / 2.0, Vector3.ONE)
