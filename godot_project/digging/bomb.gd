extends RigidBody3D
## Goes off when it meets the ground or a trunk.

signal exploded(at: Vector3)


func _ready() -> void:
	body_entered.connect(_explode.unbind(1), CONNECT_ONE_SHOT | CONNECT_DEFERRED)


func _explode() -> void:
	exploded.emit(global_position)
	var blast: Node3D = preload("blast.tscn").instantiate()
	blast.position = position
	add_sibling(blast)
	queue_free()
