@tool
@icon("../icons/layer.svg")
class_name KarstCurveLayer
extends KarstLayer
## Reshapes the heights by a curve.

# `cargo run -p karst-layer-scripts` writes this file from the layer's settings. Edit those instead.

## It maps the old height, from left to right, to the new one. 0 is the bottom and 1 the top.
## Without one, valleys widen and tops steepen.
@export var curve: Curve = null:
	set(value):
		curve = value
		emit_changed()
## The bottom and the top. While both are the same, those of the land are used.
@export_custom(PROPERTY_HINT_NONE, "suffix:m") var height_range: Vector2 = Vector2(0.0, 0.0):
	set(value):
		height_range = value
		emit_changed()


func _init() -> void:
	# The inspector's list shows this, where the class's name would be cut off.
	resource_name = _get_kind()


func _get_kind() -> String:
	return "Curve"
