@tool
@icon("../icons/layer.svg")
class_name KarstNoiseLayer
extends KarstLayer
## Adds noise of any kind, which can be warped.

# `cargo run -p karst-layer-scripts` writes this file from the layer's settings. Edit those instead.

## One of Godot's own noises, such as a [FastNoiseLite], to use instead of Karst's. Its coordinates
## are metres, and the terrain's and the layer's seeds are added to its own. A copy of it is read,
## on any thread.
@export var noise: Noise = null:
	set(value):
		noise = value
		emit_changed()
		notify_property_list_changed()
## The kind of noise, as in [member ProceduralTerrain.noise_type].
@export_enum("Perlin", "Simplex", "Open Simplex", "Super Simplex", "Value", "White")
var noise_type: int = 1:
	set(value):
		noise_type = value
		emit_changed()
## How the octaves are shaped.
@export_enum("FBM", "Ridged", "Billow") var fractal_type: int = 0:
	set(value):
		fractal_type = value
		emit_changed()
## The noise stays within this much of [member bias].
@export_range(0, 200, 0.01, "or_greater", "suffix:m") var amplitude: float = 6.0:
	set(value):
		amplitude = value
		emit_changed()
## The middle of the noise. To multiply by it, set this to 1 and [member amplitude] below 1.
@export_range(-100, 100, 0.01, "or_less", "or_greater", "suffix:m") var bias: float = 0.0:
	set(value):
		bias = value
		emit_changed()
## The first octave's frequency: 0.02 makes its hills about 50 m apart.
@export_range(0.0001, 1, 0.0001, "exp", "or_less", "or_greater", "suffix:/m")
var frequency: float = 0.02:
	set(value):
		frequency = value
		emit_changed()
## How many ever finer noises are added up.
@export_range(1, 16, 1) var octaves: int = 4:
	set(value):
		octaves = value
		emit_changed()
## How many times finer each octave is than the one before.
@export_range(1, 4, 0.01, "or_less", "or_greater") var lacunarity: float = 2.0:
	set(value):
		lacunarity = value
		emit_changed()
## How strong each octave is, relative to the one before.
@export_range(0, 1, 0.01, "or_greater") var persistence: float = 0.45:
	set(value):
		persistence = value
		emit_changed()
## How far the noise is pushed about, into swirls and folds. At most 1,024 cells.
@export_range(0, 200, 0.01, "or_greater", "suffix:m") var warp: float = 0.0:
	set(value):
		warp = value
		emit_changed()
## The frequency of the swirls.
@export_range(0.0001, 1, 0.0001, "exp", "or_less", "or_greater", "suffix:/m")
var warp_frequency: float = 0.01:
	set(value):
		warp_frequency = value
		emit_changed()


func _init() -> void:
	# The inspector's list shows this, where the class's name would be cut off.
	resource_name = _get_kind()


func _validate_property(property: Dictionary) -> void:
	if property.name == "noise_type" and noise != null:
		property.usage &= ~PROPERTY_USAGE_EDITOR
	if property.name == "fractal_type" and noise != null:
		property.usage &= ~PROPERTY_USAGE_EDITOR
	if property.name == "frequency" and noise != null:
		property.usage &= ~PROPERTY_USAGE_EDITOR
	if property.name == "octaves" and noise != null:
		property.usage &= ~PROPERTY_USAGE_EDITOR
	if property.name == "lacunarity" and noise != null:
		property.usage &= ~PROPERTY_USAGE_EDITOR
	if property.name == "persistence" and noise != null:
		property.usage &= ~PROPERTY_USAGE_EDITOR


func _get_kind() -> String:
	return "Noise"
