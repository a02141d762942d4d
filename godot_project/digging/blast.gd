extends Node3D
## The flash, the debris and the smoke of a bomb.

@onready var _flash: OmniLight3D = $Flash
@onready var _smoke: CPUParticles3D = $Smoke


func _ready() -> void:
	propagate_call(&"restart")
	create_tween().tween_property(_flash, ^"light_energy", 0.0, 0.4)
	_smoke.finished.connect(queue_free)
