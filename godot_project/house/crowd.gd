extends Node3D
## People who cross to the other side, and all turn back once the last is there.

signal crossed

const Person := preload("person.gd")

var _other_ends: Dictionary[Person, Vector3] = {}
var _under_way: Dictionary[Person, bool] = {}


func add_person(grid: NavGrid3D, from: Vector3, to: Vector3, coat: Color) -> void:
	var person: Person = Person.new(grid, from, coat)
	add_child(person)
	person.agent.navigation_finished.connect(_on_arrived.bind(person))
	person.agent.target_position = to
	_other_ends[person] = from
	_under_way[person] = true


func _on_arrived(person: Person) -> void:
	if _under_way.erase(person) and _under_way.is_empty():
		crossed.emit()
		_turn_back.call_deferred()


func _turn_back() -> void:
	for person: Person in _other_ends:
		var here: Vector3 = person.agent.target_position
		person.agent.target_position = _other_ends[person]
		_other_ends[person] = here
		_under_way[person] = true
