@icon("../icons/task.svg")
class_name KarstCondition
extends KarstTreeScript
## A decorator written in GDScript: [code]decorators: [Script(path: "my_condition.gd")][/code].


## Returns whether the decorated node may start. With [code]aborts[/code], this is called again in
## each of the character's turns.
func _check() -> bool:
	return true
