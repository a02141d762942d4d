@tool
@icon("../icons/layer.svg")
class_name KarstIslandLayer
extends KarstLayer
## Lifts the middle of the terrain, and sinks its rim to the sea floor.

# `cargo run -p karst-layer-scripts` writes this file from the layer's settings. Edit those instead.

## How far the middle is lifted.
@export_range(-200, 200, 0.01, "or_less", "or_greater", "suffix:m") var rise: float = 15.0:
	set(value):
		rise = value
		emit_changed()
## The height of the rim.
@export_range(-200, 200, 0.01, "or_less", "or_greater", "suffix:m") var sea_floor: float = -15.0:
	set(value):
		sea_floor = value
		emit_changed()
## The share of the way to the rim at which the land begins to fall.
@export_range(0, 1, 0.01) var inland: float = 0.3:
	set(value):
		inland = value
		emit_changed()
## How deep the bays are.
@export_range(0, 1, 0.01) var irregularity: float = 0.5:
	set(value):
		irregularity = value
		emit_changed()


func _init() -> void:
	# The inspector's list shows this, where the class's name would be cut off.
	resource_name = _get_kind()


func _get_kind() -> String:
	return "Island"
