@icon("../icons/task.svg")
class_name KarstTask
extends KarstTreeScript
## A task of a behaviour tree, written in GDScript: [code]kind: Script(path: "my_task.gd")[/code].

## What [method _tick] returns.
enum Status {
	RUNNING,  ## The task needs another tick.
	SUCCESS,  ## The task is done.
	FAILURE,  ## The task could not be done.
}

## A short name for [code]Status.RUNNING[/code].
const RUNNING: Status = Status.RUNNING
## A short name for [code]Status.SUCCESS[/code].
const SUCCESS: Status = Status.SUCCESS
## A short name for [code]Status.FAILURE[/code].
const FAILURE: Status = Status.FAILURE


## Called in each turn of its character. [param _delta] is the game time since the last call, so
## zero on the first. It cannot [code]await[/code]: return [constant RUNNING] instead.
func _tick(_delta: float) -> Status:
	return SUCCESS
