@tool
extends RefCounted
## The collision shape and the placeholder model of a [KarstPlayer].


## Returns the root of the model, so that the caller can turn it.
static func add_to(body: CharacterBody3D) -> Node3D:
	var capsule: CapsuleShape3D = CapsuleShape3D.new()
	capsule.radius = 0.35
	capsule.height = 1.8
	var shape: CollisionShape3D = CollisionShape3D.new()
	shape.shape = capsule
	shape.position.y = 0.9
	body.add_child(shape, false, Node.INTERNAL_MODE_BACK)

	var model: Node3D = Node3D.new()
	var jacket: Color = Color(0.95, 0.5, 0.12)
	_add_capsule(model, 0.25, 0.85, Vector3(0.0, 1.03, 0.0), jacket)
	_add_capsule(model, 0.18, 0.38, Vector3(0.0, 1.6, 0.0), Color(0.85, 0.66, 0.52))
	_add_capsule(model, 0.18, 0.36, Vector3(0.0, 1.65, 0.04), Color(0.3, 0.18, 0.1))
	_add_capsule(model, 0.19, 0.55, Vector3(0.0, 1.1, 0.24), Color(0.2, 0.42, 0.45))
	for side: float in [-1.0, 1.0]:
		_add_capsule(model, 0.1, 0.8, Vector3(side * 0.12, 0.4, 0.0), Color(0.2, 0.27, 0.42))
		_add_capsule(model, 0.075, 0.62, Vector3(side * 0.31, 1.0, 0.0), jacket)
	body.add_child(model, false, Node.INTERNAL_MODE_BACK)
	return model


static func _add_capsule(
	model: Node3D, radius: float, height: float, at: Vector3, tint: Color
) -> void:
	var material: StandardMaterial3D = StandardMaterial3D.new()
	material.albedo_color = tint
	var mesh: CapsuleMesh = CapsuleMesh.new()
	mesh.radius = radius
	mesh.height = height
	mesh.radial_segments = 16
	mesh.rings = 4
	mesh.material = material
	var part: MeshInstance3D = MeshInstance3D.new()
	part.mesh = mesh
	part.position = at
	model.add_child(part)
