@icon("../icons/task.svg")
class_name KarstTask
extends KarstTreeScript
## A task of a behaviour tree, written in GDScript: [code]kind: Script(path: "my_task.gd")[/code].

## What [method _tick] returns.
enum Status {
	RUNNING,  ## It wants another tick.
	SUCCESS,  ## It is done.
	FAILURE,  ## It could not be done.
}

## Short for [enum Status]'s value.
const RUNNING: Status = Status.RUNNING
## Short for [enum Status]'s value.
const SUCCESS: Status = Status.SUCCESS
## Short for [enum Status]'s value.
const FAILURE: Status = Status.FAILURE


## Called in each turn of its character. [param _delta] is the game time since the last call, so
## zero on the first. It cannot [code]await[/code]: return [constant RUNNING] instead.
func _tick(_delta: float) -> Status:
	return SUCCESS
