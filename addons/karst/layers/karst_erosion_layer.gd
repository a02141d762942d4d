@tool
@icon("../icons/layer.svg")
class_name KarstErosionLayer
extends KarstLayer
## Cuts branching valleys that drain, from large to small, and leaves scree and silt.

# `cargo run -p karst-layer-scripts` writes this file from the layer's settings. Edit those instead.

## The choices of [member method].
enum {
	METHOD_AMPLIFY,  ## Cuts soft valleys into the land, and leaves its tops round.
	METHOD_RIDGES,  ## Makes sharp crests, and valleys that branch down to single cells.
}

## How it erodes.
@export_enum("Amplify", "Ridges") var method: int = METHOD_AMPLIFY:
	set(value):
		method = value
		emit_changed()
		notify_property_list_changed()
## At how many scales it works, each twice as coarse as the next. Fewer keep the large shapes of the
## land as they are.
@export_range(1, 8, 1) var scales: int = 5:
	set(value):
		scales = value
		emit_changed()
## How deep the rivers cut.
@export_range(0, 3, 0.01, "or_greater") var depth: float = 1.0:
	set(value):
		depth = value
		emit_changed()
## How strongly each scale works on its own cells, relative to the coarser one. Higher gives more
## gullies.
@export_range(0, 2, 0.01) var fine_effect: float = 0.9:
	set(value):
		fine_effect = value
		emit_changed()
## Slopes steeper than about this slump into scree.
@export_range(1, 89, 0.1, "degrees") var talus_angle: float = 45.0:
	set(value):
		talus_angle = value
		emit_changed()
## How much silt settles. Higher gives wider valley floors.
@export_range(0, 1, 0.01) var deposition: float = 0.5:
	set(value):
		deposition = value
		emit_changed()
## Gives the ridges back the height that they lost.
@export var keeps_peaks: bool = true:
	set(value):
		keeps_peaks = value
		emit_changed()
## Silts up hollows and cuts them a way out. Turn this off to keep lakes and craters.
@export var drains_hollows: bool = true:
	set(value):
		drains_hollows = value
		emit_changed()
## Young land has only its valleys cut, and keeps its uplands. At 1, all slopes meet in crests.
@export_range(0, 1, 0.01) var age: float = 0.9:
	set(value):
		age = value
		emit_changed()
## At 1 it only adds detail: averaged over each cell of the elevation map below it, the land stays
## as it was. Without a map, it is averaged over the cells of the coarsest scale.
@export_range(0, 1, 0.01) var fidelity: float = 0.0:
	set(value):
		fidelity = value
		emit_changed()
## How far hard beds of rock stand out of steep slopes as cliffs.
@export_range(0, 1, 0.01) var strata: float = 0.4:
	set(value):
		strata = value
		emit_changed()
## The height from one hard bed to the next. 0 suits the size of the terrain's cells.
@export_range(0, 500, 0.1, "or_greater", "suffix:m") var strata_spacing: float = 0.0:
	set(value):
		strata_spacing = value
		emit_changed()

@export_group("Hardness", "hardness_")
## Rock of hardness 1 is not cut, and stands steeper.
@export_range(0, 1, 0.01) var hardness: float = 0.3:
	set(value):
		hardness = value
		emit_changed()
## How much the hardness differs from place to place.
@export_range(0, 1, 0.01) var hardness_variation: float = 0.3:
	set(value):
		hardness_variation = value
		emit_changed()
## The frequency of the patches of hard rock.
@export_range(0.0001, 1, 0.0001, "exp", "or_less", "or_greater", "suffix:/m")
var hardness_frequency: float = 0.01:
	set(value):
		hardness_frequency = value
		emit_changed()
## A [Texture2D] or an [Image] whose red channel replaces the three settings above.
@export_custom(PROPERTY_HINT_RESOURCE_TYPE, "Texture2D,Image") var hardness_image: Resource = null:
	set(value):
		hardness_image = value
		emit_changed()


func _init() -> void:
	# The inspector's list shows this, where the class's name would be cut off.
	resource_name = _get_kind()


func _validate_property(property: Dictionary) -> void:
	if property.name == "age" and method != METHOD_RIDGES:
		property.usage &= ~PROPERTY_USAGE_EDITOR
	if property.name == "fidelity" and method != METHOD_RIDGES:
		property.usage &= ~PROPERTY_USAGE_EDITOR
	if property.name == "strata" and method != METHOD_RIDGES:
		property.usage &= ~PROPERTY_USAGE_EDITOR
	if property.name == "strata_spacing" and method != METHOD_RIDGES:
		property.usage &= ~PROPERTY_USAGE_EDITOR


func _get_kind() -> String:
	return "Erosion"
