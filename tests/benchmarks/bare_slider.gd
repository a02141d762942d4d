extends CharacterBody3D
## Nothing but gravity and `move_and_slide()`, at a collector's pace.

var course: Vector3 = Vector3.FORWARD.rotated(Vector3.UP, randf() * TAU) * 1.2


func _physics_process(delta: float) -> void:
	velocity = Vector3(course.x, 0.0 if is_on_floor() else velocity.y - 9.8 * delta, course.z)
	move_and_slide()
