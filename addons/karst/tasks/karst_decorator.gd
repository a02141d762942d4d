@icon("../icons/task.svg")
class_name KarstDecorator
extends KarstTreeScript
## A decorator written in GDScript, which can refuse, abort and repeat its node, and change the
## result: [code]decorators: [ScriptDecorator(path: "my_decorator.gd")][/code].

## A short name for [code]KarstTask.Status.RUNNING[/code].
const RUNNING: KarstTask.Status = KarstTask.Status.RUNNING
## A short name for [code]KarstTask.Status.SUCCESS[/code].
const SUCCESS: KarstTask.Status = KarstTask.Status.SUCCESS
## A short name for [code]KarstTask.Status.FAILURE[/code].
const FAILURE: KarstTask.Status = KarstTask.Status.FAILURE


## Returns whether the node may start.
func _check() -> bool:
	return true


## Called before the node in each turn after its first. [constant RUNNING] lets it go on. Any other
## result aborts it, and becomes its result.
func _tick(_delta: float) -> KarstTask.Status:
	return RUNNING


## Called when the node has ended by itself. Returns its result, or [constant RUNNING] to run it
## again.
func _finish(result: KarstTask.Status) -> KarstTask.Status:
	return result
