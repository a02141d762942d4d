@tool
extends Node3D
## A stone circle and pines to hide behind and fly around, put on the ground wherever that is.

const CIRCLE_CENTRE: Vector3 = Vector3(0.0, 0.0, -4.0)
const CIRCLE_RADIUS: float = 8.0
const GATES: int = 6
const PINE_TRIES: int = 9000
## Pines keep this far from the circle's centre, and have colliders out to the second distance.
const CLEARING: float = 30.0
const SOLID_RANGE: float = 95.0

@export var terrain: ProceduralTerrain

var _body: StaticBody3D = null


func _ready() -> void:
	terrain.generated.connect(_build.unbind(2))
	if terrain.get_mesh() != null:
		_build()


func _build() -> void:
	if _body != null:
		_body.free()
	_body = StaticBody3D.new()
	_add_circle()
	_add_pines()
	add_child(_body)


func _on_ground(place: Vector3) -> Vector3:
	return Vector3(place.x, terrain.get_height_at(place), place.z)


func _add_circle() -> void:
	var stone: StandardMaterial3D = _paint(Color(0.66, 0.64, 0.6))
	var blotches: NoiseTexture2D = NoiseTexture2D.new()
	blotches.seamless = true
	blotches.noise = FastNoiseLite.new()
	blotches.color_ramp = Gradient.new()
	blotches.color_ramp.set_color(0, Color(0.5, 0.53, 0.46))
	stone.albedo_texture = blotches
	stone.uv1_triplanar = true
	stone.uv1_scale = Vector3.ONE * 0.25
	for gate: int in GATES:
		var facing: Basis = Basis(Vector3.UP, TAU * gate / GATES)
		var foot: Vector3 = _on_ground(CIRCLE_CENTRE + facing.z * CIRCLE_RADIUS)
		for side: float in [-1.0, 1.0]:
			var leaning: Basis = facing * Basis(Vector3.UP, 0.12 * sin(gate * 5.0 + side))
			var middle: Vector3 = foot + facing.x * side * 1.9 + Vector3.UP * 1.2
			_add_block(Vector3(1.5, 6.0, 1.1), Transform3D(leaning, middle), stone)
		if gate % 3 != 2:
			_add_block(Vector3(5.8, 0.9, 1.4), Transform3D(facing, foot + Vector3.UP * 4.65), stone)


func _add_block(size: Vector3, place: Transform3D, material: Material) -> void:
	var mesh: BoxMesh = BoxMesh.new()
	mesh.size = size
	mesh.material = material
	var view: MeshInstance3D = MeshInstance3D.new()
	view.mesh = mesh
	view.transform = place
	_body.add_child(view)
	_add_collider(mesh.create_convex_shape(), place)


func _add_collider(shape: Shape3D, place: Transform3D) -> void:
	var collider: CollisionShape3D = CollisionShape3D.new()
	collider.shape = shape
	collider.transform = place
	_body.add_child(collider)


func _pine_places() -> Array[Transform3D]:
	var random: RandomNumberGenerator = RandomNumberGenerator.new()
	random.seed = terrain.seed
	var woods: FastNoiseLite = FastNoiseLite.new()
	var half: Vector2 = Vector2(terrain.resolution) * terrain.cell_size * 0.49
	var places: Array[Transform3D] = []
	for attempt: int in PINE_TRIES:
		var spot: Vector2 = Vector2(random.randf_range(-1, 1), random.randf_range(-1, 1)) * half
		var foot: Vector3 = _on_ground(Vector3(spot.x, 0.0, spot.y))
		var is_wooded: bool = woods.get_noise_2dv(spot) > random.randf_range(-0.1, 0.4)
		var is_mild: bool = absf(foot.y) < terrain.amplitude * 0.35
		var is_far: bool = spot.distance_to(Vector2(CIRCLE_CENTRE.x, CIRCLE_CENTRE.z)) > CLEARING
		if is_wooded and is_mild and is_far and terrain.get_normal_at(foot).y > 0.87:
			var turn: Basis = Basis(Vector3.UP, random.randf() * TAU)
			places.append(Transform3D(turn * random.randf_range(0.7, 1.35), foot))
	return places


func _add_pines() -> void:
	var places: Array[Transform3D] = _pine_places()
	var needles: StandardMaterial3D = _paint(Color(0.11, 0.27, 0.16))
	_scatter(_cone(0.18, 0.28, 3.0, _paint(Color(0.3, 0.21, 0.14))), 1.0, places)
	_scatter(_cone(0.6, 1.9, 2.6, needles), 3.4, places)
	_scatter(_cone(0.35, 1.4, 2.2, needles), 5.0, places)
	_scatter(_cone(0.0, 0.95, 2.2, needles), 6.6, places)


func _scatter(mesh: Mesh, height: float, places: Array[Transform3D]) -> void:
	var shape: Shape3D = mesh.create_convex_shape()
	var copies: MultiMesh = MultiMesh.new()
	copies.transform_format = MultiMesh.TRANSFORM_3D
	copies.mesh = mesh
	copies.instance_count = places.size()
	for index: int in places.size():
		var place: Transform3D = places[index].translated_local(Vector3.UP * height)
		copies.set_instance_transform(index, place)
		if place.origin.distance_to(CIRCLE_CENTRE) < SOLID_RANGE:
			_add_collider(shape, place)
	var view: MultiMeshInstance3D = MultiMeshInstance3D.new()
	view.multimesh = copies
	_body.add_child(view)


func _cone(top: float, bottom: float, height: float, material: Material) -> CylinderMesh:
	var mesh: CylinderMesh = CylinderMesh.new()
	mesh.top_radius = top
	mesh.bottom_radius = bottom
	mesh.height = height
	mesh.radial_segments = 7
	mesh.rings = 0
	mesh.material = material
	return mesh


func _paint(color: Color) -> StandardMaterial3D:
	var material: StandardMaterial3D = StandardMaterial3D.new()
	material.albedo_color = color
	material.metallic_specular = 0.1
	return material
