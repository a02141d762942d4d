@icon("../icons/task.svg")
class_name KarstQueryTest
extends KarstTreeScript
## A test of a point query, written in GDScript:
## [code]tests: [(test: Script, path: "my_test.gd", weight: 1.0)][/code].

var _has_reported: bool = false


## Returns how good a global position is, from 0 to 1, or [constant @GDScript.NAN] to drop it. A
## test without a weight also drops it at 0. This is called only for candidates that can still win.
func _score(_point: Vector3) -> float:
	if not _has_reported:
		_has_reported = true
		push_error("%s must define _score(point)." % (get_script() as Script).resource_path)
	return NAN
