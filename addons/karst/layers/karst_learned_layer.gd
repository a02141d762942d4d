@tool
@icon("../icons/layer.svg")
class_name KarstLearnedLayer
extends KarstLayer
## Makes land without end, with a network that was trained on real elevation.
##
## At its default scales, a [member ProceduralTerrain.cell_size] of 90 m gives land of true size.
## Any other gives the same land, smaller or larger.

# `cargo run -p karst-layer-scripts` writes this file from the layer's settings. Edit those instead.

## The choices of [member landform].
enum {
	LANDFORM_MOUNTAINS,  ## The central Pyrenees.
	LANDFORM_HILLS,  ## The hills of central Catalonia.
}

## Which of Karst's own models it uses.
@export_enum("Mountains", "Hills") var landform: int = LANDFORM_MOUNTAINS:
	set(value):
		landform = value
		emit_changed()
## A [code].safetensors[/code] file that you have trained, in place of those.
@export var model: KarstModel = null:
	set(value):
		model = value
		emit_changed()
		notify_property_list_changed()
## How many cells apart the network's samples are. Higher makes the land wider and taller alike, and
## smooth between the samples.
@export_range(0.125, 64, 0.001, "exp", "or_greater") var horizontal_scale: float = 1.0:
	set(value):
		horizontal_scale = value
		emit_changed()
## Multiplies the heights. At 1, slopes are as steep as those that it was trained on.
@export_range(0, 4, 0.01, "or_less", "or_greater") var vertical_scale: float = 1.0:
	set(value):
		vertical_scale = value
		emit_changed()
## Lays out rivers first, and gives hollows a way out. Without it, the land has many lake beds.
@export var drains_hollows: bool = true:
	set(value):
		drains_hollows = value
		emit_changed()


func _init() -> void:
	# The inspector's list shows this, where the class's name would be cut off.
	resource_name = _get_kind()


func _validate_property(property: Dictionary) -> void:
	if property.name == "landform" and model != null:
		property.usage &= ~PROPERTY_USAGE_EDITOR


func _get_kind() -> String:
	return "Learned"
