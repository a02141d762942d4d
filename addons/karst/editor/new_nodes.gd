@tool
extends Node
## Gives the recommended settings to nodes that the designer creates in the Scene dock. The defaults
## themselves cannot change, since saved scenes and scripts rely on them.

const SETTINGS: Dictionary[String, Dictionary] = {
	"KarstScatter": {&"collision_trunk_radius": 0.3},
	"KarstNavAgent": {&"avoidance_mode": KarstNavAgent.AVOIDANCE_VELOCITY},
}


func _ready() -> void:
	var editor: Control = EditorInterface.get_base_control()
	for dock: Node in editor.find_children("", "SceneTreeDock", true, false):
		dock.connect(&"node_created", _set_up)


func _set_up(node: Node) -> void:
	var settings: Dictionary = SETTINGS.get(node.get_class(), {})
	for property: StringName in settings:
		node.set(property, settings[property])
