@tool
@icon("../icons/layer.svg")
class_name KarstScriptLayer
extends KarstLayer
## A layer of your own. Extend it with a [code]@tool[/code] script that defines [method
## _make_heights].
##
## Each generation takes a copy of the layer with its variables, and runs that copy on worker
## threads and on the main thread, one call at a time.

# `cargo run -p karst-layer-scripts` writes this file from the layer's settings. Edit those instead.

## How many cells around a cell the script reads for it, as a blur does. Tiles then overlap by that
## much.
@export_range(0, 16, 1) var margin: int = 0:
	set(value):
		margin = value
		emit_changed()


func _init() -> void:
	# The inspector's list shows this, where the class's name would be cut off.
	resource_name = _get_kind()


# gdlint: disable=unused-argument
## Returns the new heights of one tile, and may change and return [param heights] itself. Those are
## the land so far, in [param size].y rows of [param size].x. Height [code]z * size.x + x[/code]
## lies at [code]origin + Vector2(x, z) * cell_size[/code], in metres from the middle of the world.
## Far land has larger cells. [param land_seed] combines the terrain's seed with the layer's.
## [br][br]
## Threads: it is called on any, so it must not use the scene tree or wait for the main thread.
@warning_ignore("unused_parameter")
func _make_heights(
	heights: PackedFloat32Array, size: Vector2i, origin: Vector2, cell_size: float, land_seed: int
) -> PackedFloat32Array:
	return heights


func _get_kind() -> String:
	return "Script"
