@tool
@icon("../icons/layer.svg")
class_name KarstErosionLayer
extends KarstLayer
## Cuts branching valleys that drain, from large to small, and leaves scree and silt.

## At how many scales it works, each twice as coarse as the next. Fewer keep the large shapes of the
## land as they are.
@export_range(1, 8, 1) var scales: int = 5
## How deep the rivers cut.
@export_range(0.0, 3.0, 0.01, "or_greater") var depth: float = 1.0
## How strongly each scale works on its own cells, relative to the coarser one. Higher gives more
## gullies.
@export_range(0.0, 2.0, 0.01) var fine_effect: float = 0.9
## Slopes steeper than about this slump into scree.
@export_range(1.0, 89.0, 0.1, "degrees") var talus_angle: float = 45.0
## How much silt settles. Higher gives wider valley floors.
@export_range(0.0, 1.0, 0.01) var deposition: float = 0.5
## Gives the ridges back the height that they lost.
@export var keeps_peaks: bool = true
## Silts up hollows and cuts them a way out. Turn this off to keep lakes and craters.
@export var drains_hollows: bool = true

@export_group("Hardness", "hardness_")
## Rock of hardness 1 is not cut, and stands steeper.
@export_range(0.0, 1.0, 0.01) var hardness: float = 0.3
## How much the hardness differs from place to place.
@export_range(0.0, 1.0, 0.01) var hardness_variation: float = 0.3
## Of the patches of hard rock.
@export_range(0.0001, 1.0, 0.0001, "exp", "or_less", "or_greater", "suffix:/m")
var hardness_frequency: float = 0.01
## A [Texture2D] or an [Image] whose red channel replaces the three settings above.
@export_custom(PROPERTY_HINT_RESOURCE_TYPE, "Texture2D,Image") var hardness_image: Resource = null


func _init() -> void:
	# The inspector's list shows this, where the class's name would be cut off.
	resource_name = _get_kind()


func _get_kind() -> String:
	return "Erosion"
