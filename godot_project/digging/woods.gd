extends Node3D
## Fells trees and clears undergrowth. The terrain's edits keep what is gone, and the stumps.

const FallingTree: GDScript = preload("falling_tree.gd")

## Their children are their kinds, and the models of the trees that fall.
@export var trees: Array[KarstScatter] = []
@export var undergrowth: KarstScatter
## Its density is 0, so it has only those that are added.
@export var stumps: KarstScatter


## The scatter whose tree a ray has hit, or null.
func find_scatter(hit: Dictionary) -> KarstScatter:
	for scatter: KarstScatter in trees:
		if scatter.find_instance_from_hit(hit) != 0:
			return scatter
	return null


## The tree that a ray has hit, if any, falls away from the position `from`.
func fell(hit: Dictionary, from: Vector3) -> void:
	var scatter: KarstScatter = find_scatter(hit)
	if scatter != null:
		fell_instance(scatter, scatter.find_instance_from_hit(hit), from)


func fell_instance(scatter: KarstScatter, id: int, from: Vector3) -> void:
	stumps.add_instance(scatter.get_instance_transform(id).origin)
	_topple(scatter, id, from, 0.15)


func weed(at: Vector3, radius: float) -> void:
	undergrowth.remove_instances(at, radius)


func blast(at: Vector3, radius: float) -> void:
	weed(at, radius)
	stumps.remove_instances(at, radius)
	for scatter: KarstScatter in trees:
		var id: int = scatter.find_instance(at, radius)
		while id != 0 and _topple(scatter, id, at, 1.2):
			id = scatter.find_instance(at, radius)


## Swaps an instance for a node that can move. `spin` is in radians a second.
func _topple(scatter: KarstScatter, id: int, from: Vector3, spin: float) -> bool:
	var pose: Transform3D = scatter.get_instance_transform(id)
	var plant: KarstLSystem = scatter.get_child(scatter.get_instance_kind(id))
	if scatter.remove_instance(id) != OK:
		return false
	var tree: FallingTree = FallingTree.new()
	tree.mesh = plant.get_mesh()
	tree.transform = pose
	tree.terrain = scatter.get_terrain()
	tree.axis = Vector3.UP.cross(pose.origin - from).normalized()
	tree.spin = spin
	add_child(tree)
	return true
