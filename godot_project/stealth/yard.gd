@tool
extends Node3D
## The bank's yard: walls, crates to duck behind, a coat on a stand, and the vault with the ledger.

const Props := preload("../props.gd")
const STONE: Color = Color(0.62, 0.58, 0.52)
const WOOD: Color = Color(0.55, 0.38, 0.2)
## Each as its middle and its size, on the ground.
const WALLS: Array[Vector4] = [
	Vector4(0, -20, 40.6, 0.6),
	Vector4(0, 20, 40.6, 0.6),
	Vector4(-20, 0, 0.6, 40),
	Vector4(20, 0, 0.6, 40),
	Vector4(-10, 8, 0.6, 12),
	Vector4(4, -14, 0.6, 12),
	Vector4(6.85, -8, 6.3, 0.6),
	Vector4(17, -8, 6, 0.6),
]
const CRATES: Array[Vector3] = [
	Vector3(-4, 0, 9),
	Vector3(-2.3, 0, 9.3),
	Vector3(5, 0, 4),
	Vector3(14, 0, 9),
	Vector3(-9, 0, -10)
]


func _ready() -> void:
	var floor_mesh: BoxMesh = Props.box(Vector3(200, 1, 200))
	Props.solid(self, floor_mesh, Color(0.3, 0.4, 0.24), Vector3.DOWN * 0.5).name = "Ground"
	Props.show(self, Props.box(Vector3(40, 0.02, 40)), Color(0.33, 0.33, 0.35), Vector3.ZERO)
	Props.show(self, Props.box(Vector3(16, 0.04, 12)), Color(0.42, 0.14, 0.15), Vector3(12, 0, -14))
	for wall: Vector4 in WALLS:
		var mesh: BoxMesh = Props.box(Vector3(wall.z, 2.6, wall.w))
		add_named("Wall", mesh, STONE, Vector3(wall.x, 1.3, wall.y))
	for crate: Vector3 in CRATES:
		add_named("Crate", Props.box(Vector3(1.6, 2.0, 1.6)), WOOD, crate + Vector3.UP)
	add_named("Fountain", Props.drum(2.0, 2.2, 0.9), STONE, Vector3(-1, 0.45, -1))
	Props.show(self, Props.drum(1.7, 1.7, 0.02), Color(0.2, 0.45, 0.65), Vector3(-1, 0.91, -1))
	for place: Node3D in [$"../Coat", $"../Ledger"]:
		Props.show(place, Props.drum(0.9, 0.9, 0.06), Color(0.9, 0.75, 0.3), Vector3.ZERO)
	Props.show($"../Coat", Props.drum(0.15, 0.4, 1.1), Color(0.15, 0.3, 0.7), Vector3.UP)
	Props.show($"../Ledger", Props.box(Vector3(0.7, 0.2, 0.5)), Color(0.1, 0.5, 0.25), Vector3.UP)


func add_named(title: String, mesh: PrimitiveMesh, color: Color, at: Vector3) -> void:
	Props.solid(self, mesh, color, at).name = title + str(get_child_count())
