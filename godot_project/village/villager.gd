extends CharacterBody3D
## A villager's looks, which follow its state and the slot that it uses.

const Figure := preload("../figure.gd")
const REACHES: Dictionary[StringName, Vector2] = {
	&"reach": Vector2(2.2, 1.3), &"haul": Vector2(0.9, 1.9)
}

var _figure: Figure = null

@onready var _brain: KarstBehaviorPlayer = $Brain


func _ready() -> void:
	_figure = Figure.new(Color.from_hsv(get_index() * 0.382, 0.55, 0.8))
	add_child(_figure)
	_brain.slot_use_started.connect(
		func(_slot: Node3D) -> void: _figure.is_seated = _brain.state_name == &"rest"
	)
	_brain.slot_use_ended.connect(func(_slot: Node3D) -> void: _figure.is_seated = false)


func _physics_process(delta: float) -> void:
	_figure.reach = REACHES.get(_brain.state_name, Vector2.ONE * 0.5 * float(_figure.is_seated))
	_figure.pose(_brain.speed, delta)
