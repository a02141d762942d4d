extends "../script_player.gd"
## Last Payment, played by script: to its end, and again from a save to the other end.

const Game: GDScript = preload("game.gd")
const Saves: GDScript = preload("saves.gd")

var _endings: Array[bool] = []
var _chasers: Dictionary[String, bool] = {}

@onready var _game: Game = get_parent()
@onready var _saves: Saves = $"../Saves"
@onready var _road: PackedVector3Array = ($"../Road" as Path3D).curve.tessellate_even_length(5, 4.0)


func _ready() -> void:
	_saves.path = "user://scripted.save"
	_game.hud.news_added.connect(_say)
	_game.ended.connect(func(has_won: bool) -> void: _endings.append(has_won))
	for collector: DebtCollectorAI in $"../Collectors".get_children():
		var kind: String = "walker" if collector.nav_grid == null else "flyer"
		collector.chase_started.connect(func(_target: Node3D) -> void: _chasers[kind] = true)
	_play([_borrow, _cross, _loot, _save_and_load, _go_home, _be_ruined])


func _borrow() -> bool:
	await _use(_game.desk.global_position)
	return _game.coins() == Game.KEY_PRICE


func _cross() -> bool:
	await _follow(_road)
	await _use(_game.gate.global_position)
	return _game.is_underground() and _game.coins() == 0


func _loot() -> bool:
	# Enough for the interest and a few catches on the way home.
	while _game.coins() < _game.owed() + 500 and not _game.is_over:
		var ways: Array[PackedVector3Array] = []
		for chest: Node3D in _game.crypt.chests():
			ways.append(_way_to(chest.global_position))
		ways = ways.filter(func(way: PackedVector3Array) -> bool: return not way.is_empty())
		ways.sort_custom(
			func(a: PackedVector3Array, b: PackedVector3Array) -> bool: return a.size() < b.size()
		)
		var left: int = _game.crypt.chests().size()
		if not await _follow(ways[0] if ways else _way_to(_game.crypt.way_down())):
			return false
		if ways.is_empty():
			_game.act()
		elif _game.crypt.chests().size() == left:
			return false
	return not _game.is_over


func _save_and_load() -> bool:
	var before: Array = _facts()
	_saves.save()
	_game.crypt.build(_game.crypt.dungeon.level + 1)
	_game.thief.inventory.clear()
	_game.put_thief(_game.desk.global_position)
	_say("You save, lose everything, and load.")
	var whole: PackedByteArray = FileAccess.get_file_as_bytes(_saves.path)
	_write_save(whole.slice(0, 300) + PackedByteArray([whole[300] ^ 1]) + whole.slice(301))
	if _saves.restore():
		return false
	_write_save(whole)
	return _facts() != before and _saves.restore() and _facts() == before


func _write_save(bytes: PackedByteArray) -> void:
	FileAccess.open(_saves.path, FileAccess.WRITE).store_buffer(bytes)


func _go_home() -> bool:
	await _follow(_way_to(_game.crypt.way_up()))
	_game.act()
	_road.reverse()
	await _follow(_road)
	await _use(_game.desk.global_position)
	_say("You have $%d left. Chased by: %s." % [_game.coins(), ", ".join(_chasers.keys())])
	return _endings == [true] and _chasers.size() == 2


func _be_ruined() -> bool:
	_saves.restore()
	DirAccess.remove_absolute(_saves.path)
	_game.debt = Game.RUIN - 5.0
	_say("You load again, and let the debt grow.")
	return await _until(func() -> bool: return _endings == [true, false])


func _facts() -> Array:
	var place_of: Callable = func(node: Node3D) -> Vector3:
		return node.global_position.snappedf(0.01)
	var things: Array[Node] = _game.collectors() + _game.crypt.chests()
	return [
		_game.coins(),
		_game.crypt.dungeon.get_rooms(),
		things.map(place_of),
		place_of.call(_game.thief)
	]


func _way_to(place: Vector3) -> PackedVector3Array:
	return _game.crypt.grid.find_path(_game.thief.global_position, place * Vector3(1.0, 0.0, 1.0))


func _use(place: Vector3) -> void:
	await _follow([place])
	_game.act()


func _follow(points: PackedVector3Array) -> bool:
	for point: Vector3 in points:
		if not await _until(_runs_to.bind(point)):
			return false
	await get_tree().physics_frame
	return true


func _runs_to(point: Vector3) -> bool:
	var way: Vector3 = (point - _game.thief.global_position) * Vector3(1.0, 0.0, 1.0)
	var is_there: bool = way.length() < 0.2
	_game.thief.scripted_velocity = (
		Vector3.ZERO if is_there else way.normalized() * _game.thief.run_speed
	)
	return is_there
