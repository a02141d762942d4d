@tool
extends Node
## Makes room in the inspector for the names in Karst's lists. The editor gives half of each row to
## the index, which cuts a layer's name to a few letters.

const LISTS: Array[StringName] = [&"layers", &"surfaces", &"biomes", &"masks"]
## This share holds an index of two digits at the default width of the dock.
const INDEX_SHARE: float = 0.26


func _ready() -> void:
	get_tree().node_added.connect(_on_node_added)


func _on_node_added(node: Node) -> void:
	if node is EditorProperty:
		_widen.call_deferred(node.get_instance_id())


func _widen(id: int) -> void:
	var row: EditorProperty = instance_from_id(id)
	if row == null or not row.get_edited_property().begins_with("indices/"):
		return
	var list: Node = row.get_parent()
	while list != null and list is not EditorProperty:
		list = list.get_parent()
	if list != null and _is_list_of_karst(list):
		row.name_split_ratio = INDEX_SHARE


func _is_list_of_karst(list: EditorProperty) -> bool:
	var holder: Object = list.get_edited_object()
	var is_karst: bool = holder is ProceduralTerrain or holder.get_class().begins_with("Karst")
	return is_karst and list.get_edited_property() in LISTS
