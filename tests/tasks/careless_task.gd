extends RefCounted

var agent
var blackboard


func _enter():
	pass


func _tick(_delta):
	return "done"


func _exit():
	pass
