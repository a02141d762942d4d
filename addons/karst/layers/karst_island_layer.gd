@tool
@icon("../icons/layer.svg")
class_name KarstIslandLayer
extends KarstLayer
## Lifts the middle of the terrain, and sinks its rim to the sea floor.

## How far the middle is lifted.
@export_range(-200.0, 200.0, 0.01, "or_less", "or_greater", "suffix:m") var rise: float = 15.0
## The height of the rim.
@export_range(-200.0, 200.0, 0.01, "or_less", "or_greater", "suffix:m") var sea_floor: float = -15.0
## The share of the way to the rim at which the land begins to fall.
@export_range(0.0, 1.0, 0.01) var inland: float = 0.3
## How deep the bays are.
@export_range(0.0, 1.0, 0.01) var irregularity: float = 0.5


func _init() -> void:
	# The inspector's list shows this, where the class's name would be cut off.
	resource_name = _get_kind()


func _get_kind() -> String:
	return "Island"
