@tool
extends RefCounted
## The children that a preset has given a node, with all that is needed to put them back.

const MARK: StringName = &"_karst_preset"

var nodes: Array[Node] = []

var _parent: Node
var _indices: PackedInt32Array = []
## A node loses its owner when it is taken out from under that.
var _owners: Dictionary[Node, Node] = {}


func _init(parent: Node) -> void:
	_parent = parent
	for child: Node in parent.get_children():
		if child.has_meta(MARK):
			nodes.append(child)
			_indices.append(child.get_index())
			for node: Node in [child] + child.find_children("*", "", true, false):
				if node.owner != null:
					_owners[node] = node.owner


func take_out() -> void:
	for child: Node in nodes:
		_parent.remove_child(child)


func put_back() -> void:
	for each: int in nodes.size():
		_parent.add_child(nodes[each], true)
		_parent.move_child(nodes[each], mini(_indices[each], _parent.get_child_count() - 1))
	for node: Variant in _owners:
		if is_instance_valid(node):
			node.owner = _owners[node]
