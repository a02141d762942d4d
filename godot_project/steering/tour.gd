extends "../script_player.gd"
## The steering demo, played by script: in each act, someone must move, and all must stay near.

const Game := preload("steering.gd")
const SECONDS_PER_ACT: float = 6.0

@onready var _game: Game = get_parent()


func _ready() -> void:
	var stages: Array[Callable] = []
	for act: int in Game.ACTS.size():
		stages.append(_watch.bind(act))
	_play(stages)


func _watch(act: int) -> bool:
	_game.act = act
	var starts: Array = _game.movers.map(func(mover: Node3D) -> Vector3: return mover.position)
	var end: float = _clock + SECONDS_PER_ACT
	await _until(func() -> bool: return _clock >= end)
	var moved: int = 0
	for index: int in starts.size():
		var mover: Game.Mover = _game.movers[index]
		if mover.position.length() > 30.0 or not mover.steering.get_last_error().is_empty():
			return false
		moved += int(mover.position.distance_to(starts[index]) > 1.0)
	_say("%s: %d of %d moved." % [Game.ACTS[act][0], moved, starts.size()])
	return moved > 0
