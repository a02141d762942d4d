@tool
@icon("../icons/layer.svg")
class_name KarstPeaksLayer
extends KarstLayer
## Divides the land into cells, and raises some into single mountains or sinks them into canyons.

# `cargo run -p karst-layer-scripts` writes this file from the layer's settings. Edit those instead.

## The distance from one cell to the next.
@export_range(1, 1000, 0.01, "exp", "or_greater", "suffix:m") var spacing: float = 90.0:
	set(value):
		spacing = value
		emit_changed()
## The share of the cells that are mountains.
@export_range(0, 1, 0.01) var peak_share: float = 0.5:
	set(value):
		peak_share = value
		emit_changed()
## The share of the cells that are canyons. The rest are plains.
@export_range(0, 1, 0.01) var canyon_share: float = 0.0:
	set(value):
		canyon_share = value
		emit_changed()
## The height of the highest summit.
@export_range(0, 500, 0.01, "or_greater", "suffix:m") var height: float = 40.0:
	set(value):
		height = value
		emit_changed()
## The depth of the deepest canyon.
@export_range(0, 200, 0.01, "or_greater", "suffix:m") var depth: float = 15.0:
	set(value):
		depth = value
		emit_changed()
## Higher gives more pointed summits and steeper canyon walls.
@export_range(0, 1, 0.01) var sharpness: float = 0.5:
	set(value):
		sharpness = value
		emit_changed()
## How much the outlines wander.
@export_range(0, 1, 0.01) var irregularity: float = 0.5:
	set(value):
		irregularity = value
		emit_changed()


func _init() -> void:
	# The inspector's list shows this, where the class's name would be cut off.
	resource_name = _get_kind()


func _get_kind() -> String:
	return "Peaks"
