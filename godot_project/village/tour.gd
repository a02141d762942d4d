extends "../script_player.gd"
## The village demo, watched by script.

var _used: Dictionary[Node3D, bool] = {}
var _users: Dictionary[Node, bool] = {}


func _ready() -> void:
	for object: KarstSmartObject in get_tree().get_nodes_in_group(&"karst_smart_objects"):
		object.slot_use_started.connect(_on_use_started)
	_play([_watch_the_square])


func _watch_the_square() -> bool:
	_say("You wait until every slot has been used, and every villager has had a turn.")
	return await _until(func() -> bool: return _used.size() == 9 and _users.size() == 12)


func _on_use_started(slot: Node3D, user: Node) -> void:
	_used[slot] = true
	_users[user] = true
