@tool
@icon("../icons/layer.svg")
class_name KarstFlattenLayer
extends KarstLayer
## Levels the ground under a road or a building.

# `cargo run -p karst-layer-scripts` writes this file from the layer's settings. Edit those instead.

## The path from the terrain to a [Path3D], for a road, or to any other [Node3D], for an area. Left
## empty, it levels an area in the middle of the terrain, or on endless land in the middle of the
## world. A path that leads to no node gives a warning, and levels nothing.
@export_node_path("Node3D") var node: NodePath = ^"":
	set(value):
		node = value
		emit_changed()
## The size of an area, along X and Z of its node. A box [CollisionShape3D], as the node or as its
## child, gives the size instead.
@export_custom(PROPERTY_HINT_NONE, "suffix:m") var size: Vector2 = Vector2(30.0, 30.0):
	set(value):
		size = value
		emit_changed()
## The width of a road.
@export_range(0, 50, 0.01, "or_greater", "suffix:m") var width: float = 6.0:
	set(value):
		width = value
		emit_changed()
## The width of the banks on which it meets the land.
@export_range(0, 100, 0.01, "or_greater", "suffix:m") var falloff: float = 10.0:
	set(value):
		falloff = value
		emit_changed()
## It lies at the height of the ground. Turn this off to bring the ground to the node's height.
@export var follows_ground: bool = true:
	set(value):
		follows_ground = value
		emit_changed()
## The length of road over which the ground is averaged.
@export_range(0, 300, 0.01, "or_greater", "suffix:m") var smoothing: float = 30.0:
	set(value):
		smoothing = value
		emit_changed()
## Raises or sinks the level part.
@export_range(-20, 20, 0.01, "or_less", "or_greater", "suffix:m") var lift: float = 0.0:
	set(value):
		lift = value
		emit_changed()


func _init() -> void:
	# The inspector's list shows this, where the class's name would be cut off.
	resource_name = _get_kind()


func _get_kind() -> String:
	return "Flatten"
