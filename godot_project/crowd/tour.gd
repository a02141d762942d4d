extends "../script_player.gd"
## The crowd demo, played by script.

@onready var _player: KarstPlayer = $"../Player"


func _ready() -> void:
	_play([_draw_a_crowd, _shake_it_off])


func _draw_a_crowd() -> bool:
	_say("You shout, among %d collectors." % get_parent().get(&"count"))
	await get_tree().create_timer(0.5).timeout
	KarstPerception.report_noise_from(_player, 3.0)
	return await _until(func() -> bool: return get_parent().get(&"chasers") >= 100)


func _shake_it_off() -> bool:
	_say("%d are after you. You leave the field." % get_parent().get(&"chasers"))
	_player.position = Vector3(170, 30, 170)
	return await _until(func() -> bool: return get_parent().get(&"chasers") == 0)
