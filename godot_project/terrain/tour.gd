extends "../script_player.gd"
## The terrain demo, played by script.

@onready var _terrain: ProceduralTerrain = $"../ProceduralTerrain"


func _ready() -> void:
	_play([_see_each_preset, _open_a_file])


## The workers run in real time, so the clock must too.
func _process(delta: float) -> void:
	OS.delay_msec(roundi(delta * 1000.0))


func _see_each_preset() -> bool:
	for preset: String in ProceduralTerrain.get_preset_names():
		get_parent().call_deferred(&"show_preset", preset)
		await _terrain.generated
		var heights: Vector2 = _terrain.get_height_range()
		_say("The %s preset goes from %d m to %d m." % [preset, heights.x, heights.y])
		if heights.y - heights.x < 5.0:
			return false
	return true


func _open_a_file() -> bool:
	var path: String = "user://land.png"
	if _terrain.export_heightmap(path) != OK:
		return false
	get_parent().call(&"open_file", path)
	await _terrain.generated
	_say("You export the land, and open it again as a file.")
	return _terrain.layers[0] is KarstElevationLayer
