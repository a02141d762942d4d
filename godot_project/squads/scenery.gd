extends "../house/blocks.gd"
## A walled yard with ruins and stacks of crates. Each half is the other turned round.

const WALLS: Array[Rect2] = [
	Rect2(-11, -8, 0.6, 4.5),
	Rect2(-10, 4.5, 0.6, 4),
	Rect2(-9.4, 7.9, 3, 0.6),
	Rect2(-3, -9.5, 4, 0.6),
]
const STACKS: Array[Vector2] = [
	Vector2(-6, -2.5), Vector2(-3, 4), Vector2(-15, 9), Vector2(-16, -10), Vector2(-6, -11)
]


func _ready() -> void:
	_solid(Vector3(-120, -1, -120), Vector3(120, 0, 120), Color(0.36, 0.45, 0.25))
	_trim(Vector3(-20, 0, -14), Vector3(20, 0.01, 14), Color(0.58, 0.5, 0.37))
	for side: float in [-1.0, 1.0]:
		for wall: Rect2 in WALLS:
			_add_wall(wall.position * side, wall.end * side, 2.2)
		_add_wall(Vector2(-20.4, 14) * side, Vector2(20.4, 14.4) * side, 0.9)
		_add_wall(Vector2(20, -14) * side, Vector2(20.4, 14) * side, 0.9)
		for stack: Vector2 in STACKS:
			_add_stack(Vector3(stack.x, 0, stack.y) * side)


func _add_wall(from: Vector2, to: Vector2, height: float) -> void:
	var low: Vector3 = Vector3(minf(from.x, to.x), 0, minf(from.y, to.y))
	var high: Vector3 = Vector3(maxf(from.x, to.x), height, maxf(from.y, to.y))
	var ledge: Vector3 = Vector3(0.06, 0.1, 0.06)
	_solid(low, high, STONE)
	_trim(Vector3(low.x, height, low.z) - ledge, high + ledge, STONE.darkened(0.25))


func _add_stack(middle: Vector3) -> void:
	_barrier(middle - Vector3(0.55, 0, 1.1), middle + Vector3(0.55, 2.2, 1.1))
	for index: int in 4:
		var low: Vector3 = middle + Vector3(-0.5, 0, -1.1) + Vector3(0, index >> 1, index & 1) * 1.1
		_trim(
			low + Vector3(-0.05, 0, 0.03),
			low + Vector3(1.05, 1.04, 1.07),
			WOOD.lightened(index * 0.06)
		)
		_trim(low + Vector3(-0.07, 0.95, 0), low + Vector3(1.07, 1.1, 1.1), DARK_WOOD)
