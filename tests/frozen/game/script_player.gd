extends Node
## Plays a demo by script and prints what happens. It fails if anything does not.

const PATIENCE: float = 120.0

var _clock: float = 0.0


func _physics_process(delta: float) -> void:
	_clock += delta


## Each stage returns whether it went as it should.
func _play(stages: Array[Callable]) -> void:
	for stage: Callable in stages:
		if not await stage.call():
			push_error("The tour got stuck in %s." % stage.get_method())
			get_tree().quit(1)
			return
	_say("The tour is complete.")
	get_tree().quit()


func _until(condition: Callable) -> bool:
	var deadline: float = _clock + PATIENCE
	while not condition.call() and _clock < deadline:
		await get_tree().physics_frame
	return _clock < deadline


func _say(text: String) -> void:
	print("%6.1f s  %s" % [_clock, text])
