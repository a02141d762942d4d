@tool
extends RefCounted
## Finds the stair or kerb that is in the way of a [KarstPlayer].

## The top of a step is looked for this many metres behind its edge.
const TREAD_DEPTH: float = 0.08
const CLEARANCE: float = 0.01


## Returns how far the body must rise to make the level `motion`, or 0 if no step is in its way.
static func find_rise(body: CharacterBody3D, motion: Vector3, max_height: float) -> float:
	var pose: Transform3D = body.global_transform
	var hit: KinematicCollision3D = KinematicCollision3D.new()
	var level: Vector3 = Vector3(motion.x, 0.0, motion.z)
	if level.is_zero_approx() or not body.test_move(pose, level, hit, body.safe_margin, false, 4):
		return 0.0
	for contact: int in hit.get_collision_count():
		if hit.get_angle(contact) <= body.floor_max_angle:
			continue
		var inward: Vector3 = -(hit.get_normal(contact) * Vector3(1.0, 0.0, 1.0)).normalized()
		var rise: float = _tread_height(
			body, hit.get_position(contact) + inward * TREAD_DEPTH, max_height
		)
		var lift: Vector3 = Vector3.UP * (rise + CLEARANCE)
		if rise > 0.0 and not body.test_move(pose, lift):
			return 0.0 if body.test_move(pose.translated(lift), level) else lift.y
	return 0.0


## Returns the height above the feet of the walkable floor at `place`, or 0 if there is none.
static func _tread_height(body: CharacterBody3D, place: Vector3, max_height: float) -> float:
	if not is_finite(max_height) or max_height <= 0.0:
		return 0.0
	var low: Vector3 = Vector3(place.x, body.global_position.y, place.z)
	var ray: PhysicsRayQueryParameters3D = PhysicsRayQueryParameters3D.create(
		low + Vector3.UP * (minf(max_height, 1.0) + 2.0 * CLEARANCE),
		low,
		body.collision_mask,
		[body.get_rid()]
	)
	var tread: Dictionary = body.get_world_3d().direct_space_state.intersect_ray(ray)
	if tread.is_empty() or Vector3.UP.angle_to(tread["normal"]) > body.floor_max_angle:
		return 0.0
	return (tread["position"] as Vector3).y - low.y
