extends "../script_player.gd"
## The platform demo, played by script along the solver's routes.

const Game: GDScript = preload("platform.gd")

@onready var _game: Game = get_parent()


func _ready() -> void:
	_game.level.shows_guide = true
	_play([_descend, _descend, _descend])


func _descend() -> bool:
	var depth: int = _game.level.level
	# The route looks out for spikes, but not for creatures.
	_game.health = 100
	_game.player.follow(_game.level.find_route(_game.player.position))
	if not await _until(func() -> bool: return _game.level.level > depth):
		return false
	var figures: Array = [
		depth, _game.inventory.get_count("coin"), _game.director.wanted_difficulty
	]
	_say("You leave level %d with %d coins. The director now wants %.1f." % figures)
	return true
