@icon("../icons/task.svg")
class_name KarstTreeScript
extends RefCounted
## The base of [KarstTask], [KarstCondition], [KarstDecorator], [KarstService] and
## [KarstQueryTest]. Extend one of those.
##
## Each character gets its own instance for each place where its tree names the script. Variables
## last until the tree is swapped or reset. They are not saved, so put anything that must be saved
## on the [member blackboard].

## The collector, or the parent of the [KarstBehaviorPlayer].
var agent: Node = null
## The agent's values for the keys of its tree.
var blackboard: KarstBlackboard = null


## Called when its node starts, and again after a saved game is loaded in the middle of it.
func _enter() -> void:
	pass


## Called once for each [method _enter]: when its node ends, is aborted, or its character is freed.
func _exit() -> void:
	pass
