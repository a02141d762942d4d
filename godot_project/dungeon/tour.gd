extends "../script_player.gd"
## The dungeon demo, played by script.

const Game: GDScript = preload("dungeon.gd")

var _grid: NavGrid3D = NavGrid3D.new()

@onready var _game: Game = get_parent()


func _ready() -> void:
	_grid.mode = NavGrid3D.MODE_WALK
	_grid.size = Vector3(260.0, 4.0, 150.0)
	_grid.cell_size = 0.5
	_grid.bake_on_ready = false
	_game.add_child(_grid)
	_grid.bake()
	_play([_visit.bind("treasure"), _visit.bind("secret"), _visit.bind("boss")])


func _visit(kind: String) -> bool:
	var level: int = _game.dungeon.level
	var is_wanted: Callable = func(room: Dictionary) -> bool: return room["kind"] == kind
	var room: Dictionary = _game.dungeon.get_rooms().filter(is_wanted)[0]
	for point: Vector3 in _grid.find_path(_game.player.position, room["position"]):
		if not await _until(_walks_to.bind(point, level)):
			return false
	_say("You reach the %s room with %d coins." % [kind, _game.coins])
	if kind == "boss":
		return _game.dungeon.level == level + 1
	return _game.dungeon.get_room_at(_game.player.position).get("kind") == kind


func _walks_to(point: Vector3, level: int) -> bool:
	var way: Vector3 = (point - _game.player.position) * Vector3(1.0, 0.0, 1.0)
	_game.player.scripted_velocity = way.normalized() * 8.0
	return way.length() < 0.2 or _game.dungeon.level != level
