extends "../script_player.gd"
## Last Payment, played by script: to its end, and again from a save to the other end.

const Game: GDScript = preload("game.gd")
const Saves: GDScript = preload("saves.gd")
const Spade: GDScript = preload("spade.gd")

## These lead through the inn's door and up its stairs, to the gap in the balcony's rail.
const THROUGH_THE_INN: PackedVector3Array = [
	Vector3(0, 0, 7),
	Vector3(0, 0, 0),
	Vector3(-3.6, 0, -0.6),
	Vector3(-3.6, 0, -2.45),
	Vector3(3.2, 3, -2.45),
	Vector3(3.2, 3, 0),
	Vector3(0, 3, 1),
	Vector3(0, 3, 4.7),
	Vector3(-3.2, 3, 4.7),
]

var _endings: Array[bool] = []
## What the characters have been seen to do.
var _seen: Dictionary[String, bool] = {}
var _pit: Vector3 = Vector3.INF

@onready var _game: Game = get_parent()
@onready var _saves: Saves = $"../Saves"
@onready var _road: PackedVector3Array = ($"../Valley/Road" as KarstRoad).get_center_line()
@onready var _inn: Node3D = $"../Valley/Village/Inn"
@onready var _tomb: Node3D = $"../Valley/Graveyard/Tomb"
@onready var _bailiff: DebtCollectorAI = $"../Collectors/Bailiff"
@onready var _woods: KarstScatter = $"../Valley/Woods"


func _ready() -> void:
	_saves.path = "user://scripted.save"
	_game.hud.news_added.connect(_say)
	_game.ended.connect(func(has_won: bool) -> void: _endings.append(has_won))
	for collector: DebtCollectorAI in $"../Collectors".get_children():
		var kind: String = "flyer" if collector.nav_grid.name == &"Air" else "walker"
		collector.chase_started.connect(_note.bind(kind).unbind(1))
		collector.state_name_changed.connect(_note)
		collector.link_reached.connect(func(link: Dictionary) -> void: _note(link["kind"]))
	for villager: Node in $"../Villagers".get_children():
		(villager.get_node("Brain") as KarstBehaviorPlayer).slot_use_started.connect(
			func(slot: Node3D) -> void: _note(slot.get_parent().name.rstrip("0123456789"))
		)
	_play(
		[
			_look_round,
			_borrow,
			_lead_over_the_drop,
			_throw_a_stone,
			_cross,
			_loot,
			_save_and_load,
			_go_home,
			_be_ruined
		]
	)


func _has_seen(deed: String) -> bool:
	return _seen.has(deed)


## Once the crypt is open, the thief pelts whoever comes close.
func _physics_process(delta: float) -> void:
	super(delta)
	if not _game.has_key or Engine.get_physics_frames() % 30 != 0:
		return
	for collector: DebtCollectorAI in _game.collectors():
		var way: Vector3 = collector.global_position - _game.thief.global_position
		if collector.enabled and collector.state_name == &"chase" and way.length() < 7.0:
			_game.thief.throw(way.normalized())
			return


func _note(deed: String) -> void:
	_seen[deed] = true


func _look_round() -> bool:
	if not await _until(_has_seen.bind("Bench")):
		return false
	await _follow(
		_inn.global_transform * PackedVector3Array([Vector3(7, 0, 7), Vector3(7, 0, 4.7)])
	)
	await _follow([_inn.to_global(Vector3(2, 3, 4.7))])
	var is_upstairs: bool = _inn.to_local(_game.thief.global_position).y > 2.9
	_say("Villagers sit on the benches. You climb the inn's ladder, and take the stairs down.")
	var way_out: PackedVector3Array = THROUGH_THE_INN.slice(0, -1)
	way_out.reverse()
	return await _follow(_inn.global_transform * way_out) and is_upstairs


func _borrow() -> bool:
	await _use(_game.desk.global_position)
	return _game.coins() == Game.KEY_PRICE


## The thief keeps just ahead of the bailiff, who must not lose sight of them.
func _lead_over_the_drop() -> bool:
	var is_close: Callable = func() -> bool:
		return _bailiff.global_position.distance_to(_game.thief.global_position) < 3.5
	await _follow([_inn.to_global(Vector3(6, 0, 10))])
	for point: Vector3 in THROUGH_THE_INN + PackedVector3Array([Vector3(-3.2, 0, 10)]):
		if not await _until(is_close) or not await _follow([_inn.to_global(point)]):
			return false
	_say("You run up the inn's stairs and jump off its balcony.")
	return await _until(_has_seen.bind("drop"))


func _throw_a_stone() -> bool:
	await _until(func() -> bool: return not _bailiff.is_on_link())
	for attempt: int in 8:
		_game.thief.throw(_game.thief.global_position.direction_to(_bailiff.global_position))
		await get_tree().create_timer(0.7, false, true).timeout
		if _seen.has("cover"):
			return true
	return false


func _cross() -> bool:
	var half: int = _road.size() / 2
	await _follow(_road.slice(0, half))
	if not await _change_the_land():
		return false
	await _follow(_road.slice(half))
	await _follow([_tomb.to_global(Vector3(0, 0, 16))])
	await _use(_game.gate.global_position)
	return _game.is_underground() and _game.coins() == 0


func _change_the_land() -> bool:
	var tree: int = _woods.find_instance(_game.thief.global_position, 30.0)
	var foot: Vector3 = _woods.get_instance_transform(tree).origin
	await _use(foot.move_toward(_game.thief.global_position, 1.2))
	_pit = foot
	var height: float = _game.valley.get_height_at(_pit)
	($"../Spade" as Spade).dig(_pit, -0.5)
	_say("You fell a tree, and dig at its stump.")
	return not _woods.has_instance(tree) and _game.valley.get_height_at(_pit) < height - 0.2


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
	_game.valley.edits.clear()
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
	await _follow([_tomb.to_global(Vector3(0, 0, 16))])
	_road.reverse()
	await _follow(_road)
	await _use(_game.desk.global_position)
	_say("You have $%d left. Seen on the way: %s." % [_game.coins(), ", ".join(_seen.keys())])
	return _endings == [true] and _seen.has_all(["walker", "flyer", "flank"])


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
		_game.valley.get_height_at(_pit),
		_woods.find_instance(_pit),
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
