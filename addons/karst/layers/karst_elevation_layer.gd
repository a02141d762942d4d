@tool
@icon("../icons/layer.svg")
class_name KarstElevationLayer
extends KarstLayer
## Takes the heights from a map of a real place, or from a heightmap.

# `cargo run -p karst-layer-scripts` writes this file from the layer's settings. Edit those instead.

## The choices of [member scale_mode].
enum {
	SCALE_FIT,  ## The region is scaled to cover the terrain, and its heights alike.
	SCALE_TRUE_SIZE,  ## A metre is a metre, around the middle of the region.
}

## An elevation file from the FileSystem dock. A PNG or EXR must first be imported as one.
@export var map: KarstElevationMap = null:
	set(value):
		map = value
		emit_changed()
## The part of the map to use, in shares of its width and height from the north-west corner.
@export_custom(PROPERTY_HINT_RANGE, "0,1,0.001") var region: Rect2 = Rect2(0.0, 0.0, 1.0, 1.0):
	set(value):
		region = value
		emit_changed()
## Whether the region is fitted to the terrain.
@export_enum("Fit", "True Size") var scale_mode: int = SCALE_FIT:
	set(value):
		scale_mode = value
		emit_changed()
## Multiplies the heights. At 1, slopes are as steep as they really are.
@export_range(0, 10, 0.01, "or_less", "or_greater") var exaggeration: float = 1.0:
	set(value):
		exaggeration = value
		emit_changed()
## Sea level is at the node's height. Otherwise the lowest ground of a real place is.
@export var keeps_altitude: bool = false:
	set(value):
		keeps_altitude = value
		emit_changed()
## The heights of black and white in a PNG or RAW file, or of 0 and 1 in a file of floats between
## those. While both are the same, Karst chooses.
@export_custom(PROPERTY_HINT_NONE, "suffix:m") var height_range: Vector2 = Vector2(0.0, 0.0):
	set(value):
		height_range = value
		emit_changed()


func _init() -> void:
	# The inspector's list shows this, where the class's name would be cut off.
	resource_name = _get_kind()


func _get_kind() -> String:
	return "Elevation"
