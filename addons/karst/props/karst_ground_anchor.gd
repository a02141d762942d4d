@tool
@icon("../icons/ground_anchor.svg")
class_name KarstGroundAnchor
extends Node3D
## Keeps its parent on the terrain as the land changes, in the editor and in a game.
##
## It follows new land, stamps and edits. "Follow" in a node's inspector adds one. In the editor,
## the parent also follows the ground as it is dragged sideways, and dragging it up or down sets
## [member height].

## Moves that are shorter than this many metres are taken for rounding.
const _TOLERANCE: float = 0.001

## How far above the ground the parent's origin is kept.
@export_range(-10.0, 10.0, 0.001, "or_less", "or_greater", "suffix:m") var height: float = 0.0:
	set(value):
		height = value if is_finite(value) else height
		_follow_soon()

var _terrains: Array[Node] = []
## Where the parent was last seen.
var _place: Vector3 = Vector3.INF
var _is_due: bool = false


func _notification(what: int) -> void:
	match what:
		NOTIFICATION_ENTER_TREE:
			set_notify_transform(Engine.is_editor_hint())
			_place = Vector3.INF
			_follow_soon()
		NOTIFICATION_EXIT_TREE:
			_watch([])
		NOTIFICATION_TRANSFORM_CHANGED:
			_on_moved()


func _get_configuration_warnings() -> PackedStringArray:
	return (
		[] if get_parent() is Node3D else ["Make this a child of the Node3D that it should hold."]
	)


## Puts the parent at [member height] above the ground now, and returns whether there is any. Call
## it after a script has moved the parent or a terrain, or has added a terrain.
## Threads: any. A call from another thread is deferred to the main one, and returns false.
func follow() -> bool:
	if OS.get_thread_caller_id() != OS.get_main_thread_id():
		follow.call_deferred()
		return false
	_is_due = false
	var prop: Node3D = get_parent() as Node3D
	if prop == null or not is_inside_tree():
		return false
	_watch(get_tree().get_nodes_in_group(&"karst_terrains").filter(_can_stand_on))
	var ground: float = _ground_under(prop.global_position)
	if is_finite(ground) and absf(ground + height - prop.global_position.y) > _TOLERANCE:
		prop.global_position.y = ground + height
	_place = prop.global_position
	return is_finite(ground)


## Many changes in one frame cost one move.
func _follow_soon() -> void:
	if is_inside_tree() and not _is_due:
		_is_due = true
		follow.call_deferred()


func _can_stand_on(terrain: Node3D) -> bool:
	var moves_along: bool = get_parent() == terrain or get_parent().is_ancestor_of(terrain)
	return terrain.get_world_3d() == get_world_3d() and not moves_along


func _watch(terrains: Array[Node]) -> void:
	if terrains == _terrains:
		return
	for terrain: Variant in _terrains:
		if is_instance_valid(terrain):
			terrain.land_replaced.disconnect(_follow_soon)
			terrain.region_changed.disconnect(_on_region_changed)
	_terrains = terrains
	for terrain: ProceduralTerrain in _terrains:
		terrain.land_replaced.connect(_follow_soon)
		terrain.region_changed.connect(_on_region_changed)


func _ground_under(point: Vector3) -> float:
	for terrain: Variant in _terrains:
		var ground: float = terrain.get_height_at(point) if is_instance_valid(terrain) else NAN
		if is_finite(ground):
			return ground
	return NAN


func _on_region_changed(region: AABB) -> void:
	var point: Vector3 = (get_parent() as Node3D).global_position
	var area: Rect2 = Rect2(region.position.x, region.position.z, region.size.x, region.size.z)
	if area.has_point(Vector2(point.x, point.z)):
		_follow_soon()


func _on_moved() -> void:
	var prop: Node3D = get_parent() as Node3D
	# The engine tells of the next move only once this node's own transform has been read.
	if prop == null or not global_position.is_finite() or not _place.is_finite():
		return
	var move: Vector3 = prop.global_position - _place
	if Vector2(move.x, move.z).length() > _TOLERANCE:
		follow()
	elif absf(move.y) > _TOLERANCE:
		height = prop.global_position.y - _ground_under(prop.global_position)
