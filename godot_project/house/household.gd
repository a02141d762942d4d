extends Node3D
## Villagers and guards who go from place to place in the house. Only guards get into the vault.

signal arrived(who: String, place: String)
signal turned_away(who: String, place: String, reason: String)
## `kind` is "link" for a ladder, or "drop".
signal link_taken(kind: String)

const Building := preload("building.gd")
const Person := preload("person.gd")
const GUARDS: int = 2
const VILLAGERS: int = 8
const PLACES: Dictionary[String, Vector3] = {
	"the stove": Vector3(-7.4, 0, -0.4),
	"the table": Vector3(-6.2, 0, 3.3),
	"the kitchen": Vector3(-4.6, 0, 0.6),
	"the hall": Vector3(2.8, 0, 3.3),
	"the lawn": Vector3(-4, 0, 5.6),
	"the river": Vector3(12, 0, 3),
	"the vault": Vector3(7.3, 0, 3.1),
	"the gold": Vector3(7.3, 0, 1.2),
	"the bedroom": Vector3(-5.2, 3, -2),
	"the wardrobe": Vector3(-8.2, 3, 0.6),
	"the terrace": Vector3(5.4, 3, -1.2),
	"the terrace table": Vector3(8.2, 3, -2.4),
	"the attic": Vector3(-4.4, 6, -1.4),
	"the attic chest": Vector3(-8.2, 6, -1.4),
}
const VAULT: Array[String] = ["the vault", "the gold"]

var _places: Dictionary[Person, String] = {}


func move_in(grid: NavGrid3D) -> void:
	var starts: Array = PLACES.keys().filter(func(it: String) -> bool: return it not in VAULT)
	for index: int in GUARDS + VILLAGERS:
		var is_guard: bool = index < GUARDS
		var coat: Color = Color.from_hsv(0.08 + index * 0.075, 0.55, 0.85)
		var start: Vector3 = PLACES[starts[-1 - index]]
		var person: Person = Person.new(grid, start, Color(0.8, 0.1, 0.1) if is_guard else coat)
		if is_guard:
			person.agent.navigation_layers |= Building.GUARD_LAYER
			person.add_to_group(&"guards")
			person.wear_helmet()
		person.agent.target_reached.connect(_on_arrived.bind(person))
		person.agent.move_failed.connect(_on_failed.bind(person))
		person.agent.link_reached.connect(
			func(details: Dictionary) -> void: link_taken.emit(details.kind)
		)
		add_child(person)
		_send_on(person)


func _send_on(person: Person) -> void:
	var taken: Array[String] = _places.values()
	var free: Array = PLACES.keys().filter(func(it: String) -> bool: return it not in taken)
	var posts: Array = free.filter(func(it: String) -> bool: return it in VAULT)
	var is_due: bool = person.is_in_group(&"guards") and _places.get(person, "") not in VAULT
	_places[person] = (posts if is_due and posts else free).pick_random()
	person.agent.target_position = PLACES[_places[person]]


func _on_arrived(person: Person) -> void:
	arrived.emit(_title(person), _places[person])
	_rest(person)


func _on_failed(reason: String, person: Person) -> void:
	turned_away.emit(_title(person), _places[person], reason)
	_rest(person)


func _rest(person: Person) -> void:
	person.agent.stop()
	person.create_tween().tween_callback(_send_on.bind(person)).set_delay(randf_range(0.5, 2.0))


func _title(person: Person) -> String:
	return "A guard" if person.is_in_group(&"guards") else "A villager"
