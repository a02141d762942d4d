extends Control
## The land or the crypt from above, with the player, the goal and the collectors who are near.

const Game: GDScript = preload("game.gd")
const STAGE_COLORS: Array[Color] = [Color(0.1, 0.1, 0.12), Color.GOLD, Color.RED]
## Of the land, in metres, and of the crypt, in tiles.
const LAND_SPAN: float = 240.0
const CRYPT_SPAN: float = 48.0
const BIOME_COLORS: Array[Color] = [
	Color(0.42, 0.53, 0.28), Color(0.22, 0.38, 0.22), Color(0.45, 0.42, 0.35)
]
const WATER_COLOR: Color = Color(0.2, 0.42, 0.6)
## In metres.
const LAND_PIXEL: float = 2.0
const NEAR: float = 60.0

var _rooms: ImageTexture = null

@onready var _game: Game = owner
@onready var _terrain: ProceduralTerrain = owner.get_node("Valley")
@onready var _road: PackedVector3Array = (_terrain.get_node("Road") as KarstRoad).get_center_line()
@onready var _land: ImageTexture = _shaded_land()


func _ready() -> void:
	var dungeon: KarstDungeon = owner.get_node("Crypt/Dungeon")
	var forget: Callable = func() -> void: _rooms = null
	dungeon.generated.connect(forget)
	dungeon.room_entered.connect(forget.unbind(2))


func _process(_delta: float) -> void:
	queue_redraw()


func _draw() -> void:
	var here: Vector3 = _game.thief.global_position
	if _rooms == null:
		_rooms = ImageTexture.create_from_image(_game.crypt.dungeon.get_minimap())
	var picture: Texture2D = _rooms if _game.is_underground() else _land
	texture_filter = TEXTURE_FILTER_NEAREST if _game.is_underground() else TEXTURE_FILTER_LINEAR
	draw_rect(Rect2(Vector2.ZERO, size), Color(0.05, 0.06, 0.08, 0.85))
	draw_texture_rect(picture, Rect2(_spot_of(Vector2.ZERO), picture.get_size() * _zoom()), false)
	if not _game.is_underground():
		draw_polyline(Array(_road).map(_spot), Color(0.85, 0.75, 0.55), 2.0, true)
	for collector: DebtCollectorAI in _game.collectors():
		if collector.global_position.distance_to(here) < NEAR:
			_draw_dot(_spot(collector.global_position), 3.5, STAGE_COLORS[collector.stage])
	_draw_dot(
		_spot(_game.goal()).clamp(Vector2(8, 8), size - Vector2(8, 8)), 5.0, Color.SPRING_GREEN
	)
	var ahead: Vector3 = -get_viewport().get_camera_3d().global_basis.z
	draw_line(
		size / 2.0,
		size / 2.0 + Vector2(ahead.x, ahead.z).normalized() * 12.0,
		Color.WHITE,
		2.0,
		true
	)
	_draw_dot(size / 2.0, 4.5, Color.DARK_ORANGE)
	draw_rect(Rect2(Vector2.ONE, size - Vector2(2, 2)), Color(0.05, 0.06, 0.08), false, 3.0)


func _draw_dot(spot: Vector2, radius: float, color: Color) -> void:
	draw_circle(spot, radius + 1.2, Color.WHITE, true, -1.0, true)
	draw_circle(spot, radius, color, true, -1.0, true)


func _zoom() -> float:
	return size.x / (CRYPT_SPAN if _game.is_underground() else LAND_SPAN / LAND_PIXEL)


func _pixel(place: Vector3) -> Vector2:
	if _game.is_underground():
		return Vector2(_game.crypt.dungeon.get_minimap_pixel(place)) + Vector2(0.5, 0.5)
	return Vector2(place.x, place.z) / LAND_PIXEL + _land.get_size() / 2.0


func _spot(place: Vector3) -> Vector2:
	return _spot_of(_pixel(place))


func _spot_of(pixel: Vector2) -> Vector2:
	return size / 2.0 + (pixel - _pixel(_game.thief.global_position)) * _zoom()


func _shaded_land() -> ImageTexture:
	var water: KarstWater = _terrain.get_node("Water")
	var side: int = floori(2.0 * Game.BORDER.x / LAND_PIXEL)
	var picture: Image = Image.create(side, side, false, Image.FORMAT_RGB8)
	for z: int in side:
		for x: int in side:
			var place: Vector3 = Vector3(x - side / 2.0, 0.0, z - side / 2.0) * LAND_PIXEL
			var light: float = 1.0 - _terrain.get_normal_at(place).dot(Vector3(0.5, 0.0, 0.5))
			var ground: Color = BIOME_COLORS[_terrain.get_biome_at(place)] * light
			picture.set_pixel(x, z, WATER_COLOR if water.get_depth_at(place) > 0.0 else ground)
	return ImageTexture.create_from_image(picture)
