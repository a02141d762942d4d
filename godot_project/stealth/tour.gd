extends "../script_player.gd"
## The stealth demo, played by script.

@onready var _game: Node = get_parent()
@onready var _player: KarstPlayer = $"../Player"
@onready var _porter: DebtCollectorAI = $"../Guards/Porter"
@onready var _captain: DebtCollectorAI = $"../Guards/Captain"


func _ready() -> void:
	_game.get_node("Hud").connect(&"news_added", _say)
	_play([_get_noticed, _get_away, _take_the_coat, _lure_the_captain, _steal_the_ledger])


func _walk(points: Array[Vector3], speed: float) -> bool:
	for point: Vector3 in points:
		var is_there: Callable = func() -> bool:
			var way: Vector3 = (point - _player.position) * Vector3(1, 0, 1)
			_player.scripted_velocity = way.normalized() * speed
			return way.length() < 0.3
		if not await _until(is_there):
			return false
	_player.scripted_velocity = Vector3.ZERO
	return true


func _get_noticed() -> bool:
	_say("You stroll into the porter's view.")
	await _walk([Vector3(-9.5, 0, 15)], 1.5)
	return await _until(func() -> bool: return _porter.stage == DebtCollectorAI.STAGE_INVESTIGATING)


func _get_away() -> bool:
	_say("You slip back behind the wall.")
	await _walk([Vector3(-14, 0, 15), Vector3(-17, 0, 8)], 3.0)
	return await _until(func() -> bool: return _porter.state == DebtCollectorAI.STATE_PATROL)


func _take_the_coat() -> bool:
	await _walk([Vector3(-15, 0, 4), Vector3(-15, 0, 0), Vector3(-5, 0, 3), Vector3(1, 0, 3)], 3.0)
	return _porter.explain_sight(_player)["reason"] != "seen" and _porter.target == null


func _lure_the_captain() -> bool:
	await _walk([Vector3(2.5, 0, -6.5)], 1.5)
	_game.call(&"throw_coin", Vector3(18, 0, 1))
	return await _until(func() -> bool: return _captain.position.z > -3.0)


func _steal_the_ledger() -> bool:
	_game.set(&"is_creeping", true)
	await _walk([Vector3(11, 0, -6.8), Vector3(11, 0, -10), Vector3(7, 0, -17)], 3.0)
	return _game.get(&"has_ledger")
