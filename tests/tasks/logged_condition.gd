extends KarstCondition

var label: String = ""


func _enter():
	agent.get_meta("log").append("+condition")


func _check():
	return blackboard.count == 1


func _exit():
	agent.get_meta("log").append("-condition")
