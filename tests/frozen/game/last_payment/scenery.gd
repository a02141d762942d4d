extends Node
## Stands everything on the land, and builds the bank, the tomb and the stairs.

const Props: GDScript = preload("../props.gd")
const STONE: Color = Color(0.44, 0.43, 0.4)
const PLASTER: Color = Color(0.62, 0.56, 0.44)
const WOOD: Color = Color(0.27, 0.16, 0.09)

@onready var _terrain: ProceduralTerrain = $"../Terrain"


func _ready() -> void:
	for site: Node3D in [$"../Bank", $"../Tomb", $"../Thief"]:
		site.position.y = _terrain.get_height_at(site.position)
	for collector: DebtCollectorAI in $"../Collectors".get_children():
		collector.position.y += _terrain.get_height_at(collector.position)
	_build_bank($"../Bank")
	_build_tomb($"../Tomb")
	_build_stairs($"../Crypt/WayUp", Color(0.55, 0.8, 1.0))
	_build_stairs($"../Crypt/WayDown", Color(1.0, 0.35, 0.2))
	_lay_road(($"../Road" as Path3D).curve)


func _build_hall(site: Node3D, size: Vector3, wall: Color, roof_color: Color) -> void:
	Props.solid(site, Props.box(size), wall, Vector3.UP * size.y / 2.0)
	var roof: PrismMesh = PrismMesh.new()
	roof.size = Vector3(size.x + 1.4, size.x * 0.3, size.z + 3.6)
	Props.show(site, roof, roof_color, Vector3(0.0, size.y + roof.size.y / 2.0, -1.2))
	for share: float in [-0.45, -0.22, 0.22, 0.45]:
		var foot: Vector3 = Vector3(size.x * share, size.y / 2.0, -size.z / 2.0 - 2.2)
		Props.solid(site, Props.drum(0.25, 0.32, size.y), STONE.lightened(0.15), foot)
	var door: BoxMesh = Props.box(Vector3(1.8, 2.8, 0.2))
	Props.show(site, door, WOOD.darkened(0.5), Vector3(0.0, 1.4, -size.z / 2.0))


func _build_bank(bank: Node3D) -> void:
	_build_hall(bank, Vector3(10.0, 4.6, 7.0), PLASTER, Color(0.33, 0.12, 0.09))
	Props.solid(bank, Props.box(Vector3(2.4, 1.0, 0.9)), WOOD, Vector3(0.0, 0.5, -6.2))
	for stack: int in 3:
		var coins: CylinderMesh = Props.drum(0.13, 0.13, 0.2 + 0.16 * stack)
		Props.show(bank, coins, Color.GOLD, Vector3(0.35 * stack - 0.9, 1.05, -6.2))


func _build_tomb(tomb: Node3D) -> void:
	_build_hall(tomb, Vector3(7.0, 3.8, 7.0), STONE.darkened(0.25), STONE.darkened(0.5))
	for grave: int in 8:
		var place: Vector3 = Vector3(
			(5.5 + grave % 2 * 2.0) * (1 if grave < 4 else -1), 0.4, grave % 4 * 2.2 - 6.0
		)
		Props.solid(tomb, Props.box(Vector3(0.7, 1.1, 0.2)), STONE, place).rotation.z = (
			sin(grave * 5.0) * 0.2
		)


func _build_stairs(site: Node3D, color: Color) -> void:
	Props.show(site, Props.drum(1.5, 1.5, 0.06), color, Vector3.ZERO)
	Props.show(site, Props.drum(1.2, 1.2, 0.08), color.darkened(0.8), Vector3.ZERO)
	var light: OmniLight3D = OmniLight3D.new()
	light.light_color = color
	light.omni_range = 9.0
	light.position.y = 2.5
	site.add_child(light)


func _lay_road(curve: Curve3D) -> void:
	var strip: SurfaceTool = SurfaceTool.new()
	strip.begin(Mesh.PRIMITIVE_TRIANGLE_STRIP)
	for metre: int in curve.get_baked_length():
		var pose: Transform3D = curve.sample_baked_with_rotation(metre)
		for side: float in [-1.0, 1.0]:
			var edge: Vector3 = pose * (Vector3.LEFT * side * (1.6 + 0.2 * sin(metre * 0.7 + side)))
			strip.set_normal(_terrain.get_normal_at(edge))
			strip.add_vertex(Vector3(edge.x, _terrain.get_height_at(edge) + 0.06, edge.z))
	var road: MeshInstance3D = MeshInstance3D.new()
	road.mesh = strip.commit()
	road.material_override = Props.paint(Color(0.33, 0.26, 0.18))
	road.cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_OFF
	add_child(road)
