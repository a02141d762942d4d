@tool
extends Node2D
## A small miner, drawn with rectangles on a grid of 10 by 14.

const SIZE: Vector2 = Vector2(10.0, 14.0)
const SKIN: Color = Color("f2c49b")
const DARK: Color = Color("2a2140")
const PARTS: Dictionary[Rect2, Color] = {
	Rect2(-4, -7, 8, 5): Color("3f7fd6"),
	Rect2(-4, -4, 8, 1): DARK,
	Rect2(-3, -11, 7, 4): SKIN,
	Rect2(-3, -14, 7, 3): Color("f2b632"),
	Rect2(-4, -12, 9, 1): Color("d9962b"),
	Rect2(3, -14, 2, 2): Color.WHITE,
	Rect2(2, -10, 1, 2): DARK,
}

var _facing: float = 1.0
var _stride: float = 0.0
var _is_reaching: bool = false


func _init() -> void:
	z_index = 2


func _draw() -> void:
	draw_set_transform(Vector2.ZERO, 0.0, Vector2(_facing, 1.0))
	var swing: float = roundf(sin(_stride) * 1.4)
	for side: float in [-1.0, 1.0]:
		draw_rect(Rect2(side * (2.0 - swing) - 1.5, -2.0, 3.0, 2.0), Color("c9d1e0"))
	for part: Rect2 in PARTS:
		draw_rect(part, PARTS[part])
	draw_rect(Rect2(swing - 2.0, -8.0 if _is_reaching else -6.0, 2.0, 2.0), SKIN)


func fit(size: Vector2) -> void:
	scale = size / SIZE


## `speed` is in tiles a second.
func animate(speed: Vector2, is_on_floor: bool, is_climbing: bool, delta: float) -> void:
	if absf(speed.x) > 1.0:
		_facing = signf(speed.x)
	var is_striding: bool = (is_on_floor or is_climbing) and speed.length() > 0.5
	_stride = _stride + speed.length() * delta * 3.0 if is_striding else 0.0
	_is_reaching = not is_on_floor
	queue_redraw()
