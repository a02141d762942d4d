extends KarstTask
## Writes its hooks into the agent's `log` metadata, and runs the agent's `on_tick` metadata.

var label = "task"
var seconds = 1000.0
var _time = 0.0


func _enter():
	_time = 0.0
	agent.get_meta("log").append("+" + label)


func _tick(delta):
	_time += delta
	if agent.has_meta("on_tick"):
		agent.get_meta("on_tick").call(self)
	return RUNNING if _time < seconds else SUCCESS


func _exit():
	agent.get_meta("log").append("-" + label)
