extends "../script_player.gd"
## The house demo, watched by script.

const Crowd := preload("crowd.gd")
const Household := preload("household.gd")

var _seen: Dictionary[String, bool] = {}
var _crossed: Dictionary[Crowd, bool] = {}

@onready var _household: Household = get_parent().get(&"household")
@onready var _crowds: Array[Crowd] = get_parent().get(&"crowds")


func _ready() -> void:
	_household.arrived.connect(_on_arrived)
	_household.turned_away.connect(_on_turned_away)
	_household.link_taken.connect(
		func(kind: String) -> void: _note("a ladder" if kind == "link" else "a " + kind)
	)
	for crowd: Crowd in _crowds:
		crowd.crossed.connect(func() -> void: _crossed[crowd] = true)
	_play([_watch_the_house, _watch_the_crowds, _check_the_vault])


func _watch_the_house() -> bool:
	var sights: Array[String] = [
		"a ladder", "a drop", "the attic", "a guard in the vault", "a villager locked out"
	]
	return await _until(func() -> bool: return _seen.has_all(sights))


func _watch_the_crowds() -> bool:
	_say("You wait until all three crowds have crossed.")
	for view: int in 6:
		get_parent().call(&"show_view", view)
		await get_tree().process_frame
	return await _until(func() -> bool: return _crossed.size() == _crowds.size())


func _check_the_vault() -> bool:
	return not _seen.has("a villager in the vault")


func _on_arrived(who: String, place: String) -> void:
	if place in Household.VAULT:
		_note(who.to_lower() + " in the vault")
	elif place.begins_with("the attic"):
		_note("the attic")


func _on_turned_away(who: String, place: String, reason: String) -> void:
	if place in Household.VAULT:
		_note(who.to_lower() + " locked out")
	else:
		_say("%s gives up on %s: %s." % [who, place, reason])


func _note(sight: String) -> void:
	if not _seen.has(sight):
		_seen[sight] = true
		_say("You see %s." % sight)
