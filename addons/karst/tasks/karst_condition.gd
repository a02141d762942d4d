@icon("../icons/task.svg")
class_name KarstCondition
extends KarstTreeScript
## A decorator written in GDScript: [code]decorators: [Script(path: "my_condition.gd")][/code].


## Whether its node may start. With [code]aborts[/code], it is asked again in each turn.
func _check() -> bool:
	return true
