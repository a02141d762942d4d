@tool
@icon("../icons/layer.svg")
class_name KarstTerraceLayer
extends KarstLayer
## Cuts the slopes into steps.

# `cargo run -p karst-layer-scripts` writes this file from the layer's settings. Edit those instead.

## The height from one step to the next.
@export_range(0.01, 100, 0.01, "or_greater", "suffix:m") var step_height: float = 5.0:
	set(value):
		step_height = value
		emit_changed()
## 0 gives soft waves, and 1 level treads between sheer walls.
@export_range(0, 1, 0.01) var flatness: float = 0.6:
	set(value):
		flatness = value
		emit_changed()


func _init() -> void:
	# The inspector's list shows this, where the class's name would be cut off.
	resource_name = _get_kind()


func _get_kind() -> String:
	return "Terrace"
