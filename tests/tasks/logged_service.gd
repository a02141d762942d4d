extends KarstService


func _enter():
	agent.get_meta("log").append("+service")


func _tick(delta):
	agent.get_meta("log").append("%.1f" % delta)


func _exit():
	agent.get_meta("log").append("-service")
