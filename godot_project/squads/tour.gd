extends "../script_player.gd"
## The demo of two squads, watched by script.

var _seen: Dictionary[StringName, bool] = {}


func _ready() -> void:
	for fighter: DebtCollectorAI in get_tree().get_nodes_in_group(&"fighters"):
		fighter.state_name_changed.connect(func(state: StringName) -> void: _seen[state] = true)
	(get_parent().get_node("Blue1/DebugView") as Node3D).show()
	_play([_watch_the_fight, _wait_for_a_retreat])


func _watch_the_fight() -> bool:
	_say("You wait until someone has taken cover, flanked and shot.")
	return await _until(func() -> bool: return _seen.has_all([&"cover", &"flank", &"shoot"]))


func _wait_for_a_retreat() -> bool:
	return await _until(func() -> bool: return _seen.has(&"retreat"))
