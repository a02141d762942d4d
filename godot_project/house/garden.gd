extends "blocks.gd"
## The lawn, with a round square, a wall with a gate of 2 m, and a bridge that is 1.6 m wide.

const SQUARE: Vector3 = Vector3(-15, 0, 15)
const GATE: Vector3 = Vector3(0, 0, 15)
const BRIDGE: Vector3 = Vector3(17, 0, 15)
const REACH: float = 300.0
const GRASS: Color = Color(0.36, 0.52, 0.25)
const SAND: Color = Color(0.76, 0.69, 0.54)


func _ready() -> void:
	_solid(Vector3(-REACH, -2, -REACH), Vector3(14, 0, REACH), GRASS)
	_solid(Vector3(20, -2, -REACH), Vector3(REACH, 0, REACH), GRASS)
	_trim(Vector3(14, -2, -REACH), Vector3(20, -0.7, REACH), Color(0.22, 0.48, 0.66))
	for x: float in [13.7, 19.95]:
		_trim(Vector3(x, -1, -REACH), Vector3(x + 0.35, 0.02, REACH), STONE)
	for span: Vector2 in [Vector2(-15, 13.7), Vector2(20.3, REACH)]:
		_trim(Vector3(span.x, 0, 14), Vector3(span.y, 0.01, 16), SAND)
	_trim(Vector3(-1.7, 0, 4.2), Vector3(-0.3, 0.01, 14), SAND)
	for ring: int in 3:
		var radius: float = 6.3 - ring * 2.3
		var disc: CylinderMesh = Props.drum(radius, radius, 0.03 + ring * 0.01)
		disc.radial_segments = 48
		Props.show(self, disc, SAND.darkened(0.12 * (1 - ring % 2)), SQUARE)
	_add_gate()
	_add_bridge()
	_add_trees()


func _add_gate() -> void:
	for side: float in [-1.0, 1.0]:
		_solid(GATE + Vector3(-0.2, 0, side * 1.3), GATE + Vector3(0.2, 1.1, side * 7.5), STONE)
		_solid(GATE + Vector3(-0.3, 0, side), GATE + Vector3(0.3, 2.4, side * 1.6), STONE)
	_trim(GATE + Vector3(-0.4, 2.4, -1.8), GATE + Vector3(0.4, 2.65, 1.8), DARK_WOOD)


func _add_bridge() -> void:
	_barrier(BRIDGE + Vector3(-3, -0.2, -0.8), BRIDGE + Vector3(3, 0, 0.8))
	for plank: int in 16:
		var low: Vector3 = BRIDGE + Vector3(plank * 0.4 - 3.2, -0.1, -0.8)
		_trim(low, low + Vector3(0.37, 0.13, 1.6), WOOD.lightened(plank % 3 * 0.06))
	for x: float in [-1.5, 1.5]:
		for z: float in [-0.65, 0.65]:
			_beam(BRIDGE + Vector3(x, -1, z), BRIDGE + Vector3(x, -0.2, z), 0.2, DARK_WOOD)


func _add_trees() -> void:
	var random: RandomNumberGenerator = RandomNumberGenerator.new()
	random.seed = 3
	var clearing: Rect2 = Rect2(-24, -8, 53, 60)
	for tree: int in 170:
		var spot: Vector2 = Vector2(random.randf_range(-60, 60), random.randf_range(-45, 25))
		if clearing.has_point(spot) or absf(spot.x - BRIDGE.x) < 5.0:
			continue
		var foot: Vector3 = Vector3(spot.x, 0, spot.y)
		var size: float = random.randf_range(1.3, 2.2)
		var leaves: Color = Color(0.16, 0.36, 0.2).lerp(Color(0.33, 0.48, 0.2), random.randf())
		Props.show(self, Props.drum(0.18, 0.26, 2.0), DARK_WOOD, foot + Vector3.UP)
		for tier: int in 3:
			var cone: CylinderMesh = Props.drum(0.0, size * (1.0 - tier * 0.22), size * 1.5)
			Props.show(self, cone, leaves, foot + Vector3.UP * size * (1.5 + tier * 0.75))
