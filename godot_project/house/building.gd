extends "blocks.gd"
## The house. Its front is cut away for the camera, but still stands for those inside.

const GUARD_LAYER: int = 2
const STOREY: float = 3.0
const STEPS: int = 16
const TREAD: float = 0.26
const VAULT_DOOR: Vector3 = Vector3(4, 0, 2)
const PLASTER: Color = Color(0.93, 0.88, 0.77)
const BOARDS: Color = Color(0.72, 0.55, 0.36)
const IRON: Color = Color(0.17, 0.18, 0.21)
const GOLD: Color = Color(1.0, 0.78, 0.2)
const RED: Color = Color(0.66, 0.2, 0.17)
const BLUE: Color = Color(0.25, 0.42, 0.6)

var _grille: Node3D = Node3D.new()


func _ready() -> void:
	_add_shell()
	_add_ground_floor()
	_add_vault()
	_add_stairs()
	_add_first_floor()
	_add_attic()
	_add_furniture()


func _process(delta: float) -> void:
	var is_open: bool = get_tree().get_nodes_in_group(&"guards").any(
		func(guard: Node3D) -> bool: return guard.position.distance_to(VAULT_DOOR) < 1.8
	)
	var slid: float = VAULT_DOOR.z - (1.05 if is_open else 0.0)
	_grille.position.z = move_toward(_grille.position.z, slid, 3.0 * delta)


func _add_shell() -> void:
	_solid(Vector3(-9.2, 0, -4.2), Vector3(4.1, 7.2, -4), PLASTER)
	_solid(Vector3(4.1, 0, -4.2), Vector3(9.2, 2.8, -4), STONE)
	_solid(Vector3(-9.2, 0, -4), Vector3(-9, 3, 4), PLASTER)
	_solid(Vector3(-9.2, 3, -4), Vector3(-9, 6, 1.5), PLASTER)
	_solid(Vector3(-9.2, 6, -4), Vector3(-9, 7.2, 0), PLASTER)
	for x: float in [-9.0, -3.0, 3.9]:
		_beam(Vector3(x, 0, -3.98), Vector3(x, 7.1, -3.98), 0.22, DARK_WOOD)
	_beam(Vector3(-9, 5.9, -3.98), Vector3(4, 5.9, -3.98), 0.2, DARK_WOOD)
	for middle: Vector2 in [Vector2(-6, 1.7), Vector2(-5, 4.6), Vector2(-1, 4.6), Vector2(2, 4.6)]:
		_add_window(Vector3(middle.x, middle.y, -4))
	# The front wall is shown only up to the knee.
	for span: Vector2 in [Vector2(-9.2, -1.5), Vector2(-0.5, 9.2)]:
		_trim(Vector3(span.x, 0, 4), Vector3(span.y, 0.35, 4.2), STONE)
		_barrier(Vector3(span.x, 0, 4), Vector3(span.y, 2.8, 4.2))
	_add_frame(Vector3(-1, 0, 4.1), Vector3.RIGHT)


func _add_window(middle: Vector3) -> void:
	_trim(middle - Vector3(0.6, 0.6, 0), middle + Vector3(0.6, 0.6, 0.03), DARK_WOOD)
	for corner: Vector2 in [Vector2(-1, -1), Vector2(-1, 1), Vector2(1, -1), Vector2(1, 1)]:
		var out: Vector3 = Vector3(corner.x, corner.y, 0.1)
		_trim(middle + out * 0.03, middle + out * 0.52, Color(0.65, 0.85, 1.0))


## A wall across the house, with a door of 1 m.
func _add_partition(door: Vector3, front: float, color: Color) -> void:
	var low: Vector3 = Vector3(door.x - 0.1, door.y, -4)
	var high: Vector3 = Vector3(door.x + 0.1, door.y + STOREY - 0.2, front)
	_solid(low, Vector3(high.x, high.y, door.z - 0.5), color)
	_solid(Vector3(low.x, low.y, door.z + 0.5), high, color)
	_solid(door + Vector3(-0.1, 2.1, -0.5), Vector3(high.x, high.y, door.z + 0.5), color)
	_add_frame(door, Vector3.BACK)


func _add_frame(door: Vector3, along: Vector3) -> void:
	var depth: Vector3 = along.cross(Vector3.UP) * 0.14
	for side: Vector3 in [along, -along]:
		_trim(door + side * 0.49 - depth, door + side * 0.62 + depth + Vector3.UP * 2.09, WOOD)
	var top: Vector3 = door + Vector3.UP * 2.09
	_trim(top - along * 0.62 - depth, top + along * 0.62 + depth + Vector3.UP * 0.14, WOOD)


func _add_ground_floor() -> void:
	_trim(Vector3(-9, 0, -4), Vector3(-3, 0.02, 4), Color(0.7, 0.42, 0.3))
	_trim(Vector3(-3, 0, -4), Vector3(4, 0.02, 4.2), BOARDS)
	_trim(Vector3(-1.8, 0, -1.5), Vector3(2.4, 0.03, 2.8), BLUE)
	_add_partition(Vector3(-3, 0, 2), 4, PLASTER)


func _add_vault() -> void:
	_trim(Vector3(4, 0, -4), Vector3(9, 0.02, 4), STONE.darkened(0.2))
	_solid(Vector3(9, 0, -4), Vector3(9.2, 2.8, 4), STONE)
	_add_partition(VAULT_DOOR, 4, STONE)
	var lock: KarstCostVolume = KarstCostVolume.new()
	lock.size = Vector3(0.2, 2, 1)
	lock.position = VAULT_DOOR + Vector3.UP
	lock.blocks_paths = true
	lock.exempt_layers = GUARD_LAYER
	add_child(lock)
	_grille.position = VAULT_DOOR
	add_child(_grille)
	for bar: int in 6:
		var place: Vector3 = Vector3(0.17, 1.05, bar * 0.18 - 0.45)
		Props.show(_grille, Props.box(Vector3(0.04, 2.1, 0.04)), IRON, place)
	for height: float in [0.3, 1.8]:
		Props.show(_grille, Props.box(Vector3(0.05, 0.07, 1)), IRON, Vector3(0.17, height, 0))
	for z: float in [-0.5, 1.2, 2.9]:
		_solid(Vector3(8.1, 0, z), Vector3(8.9, 0.55, z + 0.9), DARK_WOOD)
		Props.show(self, Props.drum(0.05, 0.38, 0.3), GOLD, Vector3(8.5, 0.7, z + 0.45))


func _add_stairs() -> void:
	for step: int in STEPS:
		var x: float = -1.6 + step * TREAD
		var top: float = STOREY * (step + 1) / STEPS
		_solid(Vector3(x, 0, -4), Vector3(x + TREAD, top, -2.7), WOOD)
		_trim(Vector3(x - 0.01, top - 0.17, -3.7), Vector3(x + TREAD, top + 0.01, -3), RED)


func _add_first_floor() -> void:
	var stair_top: float = -1.6 + STEPS * TREAD
	_solid(Vector3(-9, 2.8, -4), Vector3(-2.9, 3, 1.5), BOARDS)
	_solid(Vector3(-2.9, 2.8, -0.9), Vector3(stair_top, 3, 1.5), BOARDS)
	_solid(Vector3(stair_top, 2.8, -4), Vector3(3.9, 3, 1.5), BOARDS)
	_solid(Vector3(3.9, 2.8, -4), Vector3(9.2, 3, 1.5), STONE.lightened(0.2))
	_trim(Vector3(-9.2, 2.75, 1.5), Vector3(9.2, 3.01, 1.54), DARK_WOOD)
	_add_partition(Vector3(-3, 3, 0.6), 1.5, PLASTER)
	_add_partition(Vector3(4, 3, 0.2), 1.5, PLASTER)
	_barrier(Vector3(-9, 3, 1.5), Vector3(-3, 5.8, 1.6))
	_rail(Vector3(-2.85, 3, -0.85), Vector3(stair_top, 3, -0.85))
	_rail(Vector3(stair_top, 3, -0.85), Vector3(stair_top, 3, -2.65))
	# The grid finds the drop through the gap in this rail by itself.
	_rail(Vector3(-2.85, 3, 1.45), Vector3(0.2, 3, 1.45))
	_rail(Vector3(1.8, 3, 1.45), Vector3(3.85, 3, 1.45))
	_rail(Vector3(4.15, 3, 1.45), Vector3(9.15, 3, 1.45))
	_rail(Vector3(4.15, 3, -3.95), Vector3(9.15, 3, -3.95))
	_rail(Vector3(9.15, 3, -3.95), Vector3(9.15, 3, -0.5))
	_rail(Vector3(9.15, 3, 0.5), Vector3(9.15, 3, 1.45))
	_add_ladder(Vector3(9.25, 0, 0), Vector3.RIGHT)


func _add_attic() -> void:
	_solid(Vector3(-9, 5.8, -4), Vector3(-2.9, 6, -0.4), BOARDS)
	_trim(Vector3(-9.2, 5.75, -0.4), Vector3(-2.9, 6.01, -0.36), DARK_WOOD)
	_barrier(Vector3(-9, 6, -4), Vector3(-3, 8, -3.1))
	_rail(Vector3(-8.95, 6, -0.45), Vector3(-7.2, 6, -0.45))
	_rail(Vector3(-6.2, 6, -0.45), Vector3(-2.95, 6, -0.45))
	_rail(Vector3(-2.95, 6, -0.45), Vector3(-2.95, 6, -3.5))
	_add_ladder(Vector3(-6.7, 3, -0.32), Vector3.BACK)
	for row: int in 8:
		var low: Vector3 = Vector3(-9.6, 6.9 + row * 0.3, -4.7 + row * 0.36)
		_trim(low, low + Vector3(14.1, 0.34, 0.44), RED.lightened(row % 2 * 0.08))
	for rafter: int in 8:
		var x: float = -9.1 + rafter * 13.1 / 7.0
		_beam(Vector3(x, 7.05, -4), Vector3(x, 8.95, -1.7), 0.16, DARK_WOOD)


## It stands against an edge that is one storey up, and is climbed from the side `out`.
func _add_ladder(foot: Vector3, out: Vector3) -> void:
	var side: Vector3 = out.cross(Vector3.UP) * 0.3
	for stile: Vector3 in [foot + side, foot - side]:
		_beam(stile, stile + Vector3.UP * (STOREY + 0.5), 0.07, GOLD.darkened(0.25))
	for rung: int in 10:
		var middle: Vector3 = foot + Vector3.UP * 0.3 * (rung + 1)
		_beam(middle - side, middle + side, 0.05, GOLD.darkened(0.25))
	var link: NavigationLink3D = NavigationLink3D.new()
	link.start_position = foot + out * 0.4
	link.end_position = foot - out * 0.7 + Vector3.UP * STOREY
	add_child(link)


func _add_furniture() -> void:
	_add_table(Vector3(-7.4, 0, 1.6), Vector3(-5.4, 0.75, 2.6))
	_solid(Vector3(-9, 0, -4), Vector3(-4.5, 0.9, -3.3), BLUE)
	_solid(Vector3(-9, 0, -1.2), Vector3(-8.2, 1, 0.4), IRON)
	_trim(Vector3(-8.3, 0.2, -0.8), Vector3(-8.18, 0.6, 0), Color(1.0, 0.5, 0.1))
	_solid(Vector3(-9, 3, -3), Vector3(-7, 3.45, -1.4), RED)
	_trim(Vector3(-8.95, 3.45, -2.8), Vector3(-8.45, 3.58, -1.6), Color.WHITE)
	_solid(Vector3(-4.2, 3, -4), Vector3(-3.1, 5, -3.3), WOOD)
	_add_table(Vector3(6, 3, -3), Vector3(7.4, 3.75, -2))
	_solid(Vector3(-8.9, 6, -3.2), Vector3(-8, 6.8, -2.3), WOOD)
	_solid(Vector3(-3.9, 6, -3.2), Vector3(-3.2, 6.6, -2.5), BLUE)
	for place: Vector3 in [Vector3(-8.5, 0.45, 3.4), Vector3(-3.7, 0.45, -3.4)]:
		Props.solid(self, Props.drum(0.33, 0.33, 0.9), WOOD, place)


func _add_table(low: Vector3, high: Vector3) -> void:
	_barrier(low, high)
	_trim(Vector3(low.x, high.y - 0.07, low.z), high, WOOD)
	for x: float in [low.x + 0.1, high.x - 0.1]:
		for z: float in [low.z + 0.1, high.z - 0.1]:
			_beam(Vector3(x, low.y, z), Vector3(x, high.y - 0.1, z), 0.08, DARK_WOOD)
	var middle: Vector3 = Vector3((low.x + high.x) / 2.0, high.y + 0.06, (low.z + high.z) / 2.0)
	Props.show(self, Props.drum(0.22, 0.12, 0.12), Color.WHITE, middle)
