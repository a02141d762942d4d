extends Sprite2D
## What stands at a spawn point: a snake that paces, a bat that swoops, or a thing that lies still.

signal touched

const TILE: float = 16.0
## As in the last row of the default tile set.
const KINDS: Array[String] = ["snare", "snake", "coin", "bat", "chest"]
const BAT_SIGHT: float = 5.0 * TILE

var kind: String

var _level: KarstPlatformLevel
var _player: Node2D
var _heading: float = 1.0


func _init(spawn: Dictionary, level: KarstPlatformLevel, player: Node2D) -> void:
	kind = spawn["kind"]
	position = spawn["position"]
	_level = level
	_player = player
	texture = (level.get_layer().tile_set.get_source(0) as TileSetAtlasSource).texture
	region_enabled = true
	region_rect = Rect2(KINDS.find(kind) * TILE, 3.0 * TILE, TILE, TILE)


func _physics_process(delta: float) -> void:
	var to_player: Vector2 = _player.position - Vector2(0.0, 0.4 * TILE) - position
	if kind == "snake":
		var ahead: Vector2 = position + Vector2(_heading * 0.5 * TILE, 0.0)
		if _is_ground(ahead) or not _is_ground(ahead + Vector2(0.0, TILE)):
			_heading = -_heading
		position.x += _heading * TILE * delta
		flip_h = _heading < 0.0
	elif kind == "bat" and to_player.length() < BAT_SIGHT:
		if not _is_ground(position + to_player.normalized() * 0.4 * TILE):
			position += to_player.normalized() * 1.5 * TILE * delta
	if to_player.length() < 0.7 * TILE and not is_queued_for_deletion():
		touched.emit()


func _is_ground(place: Vector2) -> bool:
	return _level.get_tile_at(place) == "ground"
