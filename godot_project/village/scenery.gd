extends "../house/blocks.gd"
## A square with cottages around it, and the shapes of its benches and its well.

const ROOF: Color = Color(0.55, 0.25, 0.18)
const PLASTER: Color = Color(0.88, 0.83, 0.7)


func _ready() -> void:
	_solid(Vector3(-120, -1, -120), Vector3(120, 0, 120), Color(0.36, 0.48, 0.25))
	Props.show(self, Props.drum(8.0, 8.0, 0.02), Color(0.6, 0.54, 0.44), Vector3.ZERO)
	for bench: Node3D in get_tree().get_nodes_in_group(&"bench"):
		_add_bench(_part_at(bench.transform))
	_add_well()
	for index: int in 7:
		var turn: Basis = Basis(Vector3.UP, (index - 3) * 0.62)
		_add_cottage(_part_at(Transform3D(turn, turn * Vector3(0, 0, -12.0 - index % 2))))


func _part_at(place: Transform3D) -> Node3D:
	var part: Node3D = Node3D.new()
	part.transform = place
	add_child(part)
	return part


func _add_bench(bench: Node3D) -> void:
	Props.solid(bench, Props.box(Vector3(2.3, 0.08, 0.45)), WOOD, Vector3(0, 0.42, 0))
	Props.solid(bench, Props.box(Vector3(2.3, 0.4, 0.06)), WOOD, Vector3(0, 0.78, 0.24))
	for x: float in [-1.0, 1.0]:
		Props.show(bench, Props.box(Vector3(0.08, 0.4, 0.4)), DARK_WOOD, Vector3(x, 0.2, 0))
		Props.show(bench, Props.box(Vector3(0.08, 0.98, 0.06)), DARK_WOOD, Vector3(x, 0.49, 0.29))


func _add_well() -> void:
	Props.solid(self, Props.drum(0.9, 0.95, 0.9), STONE, Vector3(0, 0.45, 0))
	Props.show(self, Props.drum(0.7, 0.7, 0.02), Color(0.12, 0.25, 0.35), Vector3(0, 0.9, 0))
	for z: float in [-0.8, 0.8]:
		_beam(Vector3(0, 0.9, z), Vector3(0, 2.3, z), 0.1, DARK_WOOD)
	_beam(Vector3(0, 1.9, -0.8), Vector3(0, 1.9, 0.8), 0.12, WOOD)
	_beam(Vector3(0, 1.9, 0), Vector3(0, 1.3, 0), 0.02, PLASTER)
	Props.show(self, Props.drum(0.15, 0.12, 0.25), WOOD, Vector3(0, 1.2, 0))
	Props.show(self, _gable(Vector3(1.5, 0.55, 2.0)), ROOF, Vector3(0, 2.55, 0))


func _add_cottage(cottage: Node3D) -> void:
	Props.solid(cottage, Props.box(Vector3(4.6, 2.8, 4.0)), PLASTER, Vector3(0, 1.4, 0))
	Props.show(cottage, _gable(Vector3(5.3, 1.9, 4.6)), ROOF, Vector3(0, 3.75, 0))
	Props.show(cottage, Props.box(Vector3(0.95, 2.0, 0.1)), DARK_WOOD, Vector3(0, 1.0, 2.0))
	for x: float in [-1.45, 1.45]:
		var glass: Color = Color(0.25, 0.35, 0.45)
		Props.show(cottage, Props.box(Vector3(0.8, 0.8, 0.1)), glass, Vector3(x, 1.6, 2.0))


func _gable(size: Vector3) -> PrismMesh:
	var mesh: PrismMesh = PrismMesh.new()
	mesh.size = size
	return mesh
