@tool
extends Node
## Lifts the characters that turning `endless` on or off has buried.
##
## This is no step of the undo history. Switching back puts them where they were.

## A character whose feet are deeper than this many metres is buried.
const TOLERANCE: float = 0.05

## Whether each terrain's present land is endless, by the terrain's id.
var _was_endless: Dictionary[int, bool] = {}
## Each lifted character's position before and after, by its id.
var _lifts: Dictionary[int, PackedVector3Array] = {}


func _ready() -> void:
	get_tree().node_added.connect(_watch)
	for terrain: Node in get_tree().get_nodes_in_group(&"karst_terrains"):
		_watch(terrain)


func _watch(node: Node) -> void:
	var terrain: ProceduralTerrain = node as ProceduralTerrain
	if terrain != null and not _was_endless.has(terrain.get_instance_id()):
		_was_endless[terrain.get_instance_id()] = terrain.endless
		terrain.land_replaced.connect(_on_land_replaced.bind(terrain))


func _on_land_replaced(terrain: ProceduralTerrain) -> void:
	var root: Node = EditorInterface.get_edited_scene_root()
	if root == null or not (root == terrain or root.is_ancestor_of(terrain)):
		return
	if _was_endless[terrain.get_instance_id()] != terrain.endless:
		_was_endless[terrain.get_instance_id()] = terrain.endless
		for body: Node3D in root.find_children("", "CharacterBody3D"):
			_lift(body, terrain)


func _lift(body: Node3D, terrain: ProceduralTerrain) -> void:
	var id: int = body.get_instance_id()
	var before: Vector3 = body.position
	if _lifts.has(id) and _lifts[id][1] == body.position:
		body.position = _lifts[id][0]
	_lifts.erase(id)
	var feet: Vector3 = body.global_position
	var ground: float = terrain.get_height_at(feet)
	if feet.y < ground - TOLERANCE and not terrain.is_in_cave(feet + Vector3.UP):
		var buried_at: Vector3 = body.position
		body.global_position.y = ground
		_lifts[id] = PackedVector3Array([buried_at, body.position])
	if body.position != before:
		EditorInterface.mark_scene_as_unsaved()
