@tool
extends RefCounted
## Carries a [KarstPlayer] along a ladder, which is a [NavigationLink3D] in [constant GROUP].

const GROUP: StringName = &"karst_ladders"
## A climb begins within this many metres of either end.
const REACH: float = 0.6
const SPEED: float = 2.2

## The moves that are left. They are offsets, so a shift of the origin does not change them.
var _legs: Array[Vector3] = []


## Moves the body if it is on a ladder or heads onto one. Returns whether it did.
func carry(body: CharacterBody3D, heading: Vector3, delta: float) -> bool:
	if _legs.is_empty() and body.is_on_floor():
		_begin(body, heading)
	if _legs.is_empty():
		return false
	var move: Vector3 = _legs[0].limit_length(SPEED * delta)
	body.global_position += move
	body.velocity = Vector3.ZERO
	_legs[0] -= move
	if _legs[0].is_zero_approx():
		_legs.pop_front()
	return true


func _begin(body: CharacterBody3D, heading: Vector3) -> void:
	for node: Node in body.get_tree().get_nodes_in_group(GROUP):
		var link: NavigationLink3D = node as NavigationLink3D
		if link == null or not link.enabled or link.get_world_3d() != body.get_world_3d():
			continue
		var start: Vector3 = link.get_global_start_position()
		var end: Vector3 = link.get_global_end_position()
		_begin_at(body.global_position, heading, start, end)
		if link.bidirectional:
			_begin_at(body.global_position, heading, end, start)


func _begin_at(feet: Vector3, heading: Vector3, from: Vector3, to: Vector3) -> void:
	var across: Vector3 = Vector3(to.x - from.x, 0.0, to.z - from.z)
	if feet.distance_to(from) <= REACH and heading.normalized().dot(across.normalized()) > 0.7:
		var climb: Vector3 = Vector3.UP * (to.y - from.y)
		_legs.assign([from - feet] + ([climb, across] if climb.y > 0.0 else [across, climb]))
