extends "../script_player.gd"
## The swarm demo under each method in turn.

const Game: GDScript = preload("swarm.gd")
## Only LaCAM is sure to get all of them there, and some others are slow to.
const ENOUGH: int = 100

@onready var _game: Game = get_parent()


func _ready() -> void:
	_game.speed = 100.0
	var stages: Array[Callable] = []
	for method: int in Game.METHODS.size():
		stages.append(_fly.bind(method))
	_play(stages)


func _fly(method: int) -> bool:
	_game.launch(method)
	var wanted: int = Game.DRONES if method == NavGrid3D.TEAM_LACAM else ENOUGH
	var has_arrived: bool = await _until(_have_arrived.bind(wanted))
	_say(
		"%s: %d drones are there after %.0f s." % [Game.METHODS[method], _game.arrived, _game.clock]
	)
	return has_arrived


func _have_arrived(count: int) -> bool:
	# Plans come from a worker, and game time must not run away while they wait for one.
	var is_waiting: Callable = func(agent: KarstNavAgent) -> bool:
		return (
			agent.get_current_navigation_path_index() + 1
			>= agent.get_current_navigation_path().size()
		)
	if _game.agents.all(is_waiting):
		OS.delay_msec(30)
	return _game.arrived >= count
