@icon("../icons/task.svg")
class_name KarstService
extends KarstTreeScript
## A service written in GDScript:
## [code]services: [(kind: Script(path: "my_service.gd"), interval: 0.5)][/code].


## Called when its node starts, and then at its interval. [param _delta] is the game time since the
## last call.
func _tick(_delta: float) -> void:
	pass
