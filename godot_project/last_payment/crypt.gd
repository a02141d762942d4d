extends Node3D
## The floors of the crypt, with their chests and guards.

signal guard_posted(guard: DebtCollectorAI)
signal chest_opened(items: Array[Dictionary])

const CHEST: PackedScene = preload("props/chest.tscn")
const GUARD: PackedScene = preload("collector.tscn")
const TABLES: Dictionary[String, String] = {
	"item": "chest", "treasure_rock": "chest", "boss": "hoard"
}
const REACH: float = 2.2

## The tiles of this floor's chests that are empty.
var opened: Array = []

@onready var dungeon: KarstDungeon = $Dungeon
@onready var loot: KarstLoot = $Loot
@onready var grid: NavGrid3D = $Grid
@onready var _thief: Node3D = $"../Thief"


func _ready() -> void:
	build.call_deferred(1)


func _physics_process(_delta: float) -> void:
	for chest: Node3D in chests():
		if chest.global_position.distance_to(_thief.global_position) < REACH:
			var spawn: Dictionary = chest.get_meta(&"spawn")
			opened.append(spawn["tile"])
			chest.free()
			chest_opened.emit(loot.roll(TABLES[spawn["kind"]], str(spawn["tile"])))


func build(level: int, emptied: Array = []) -> void:
	for thing: Node in chests() + guards():
		thing.free()
	opened = emptied
	loot.level = level
	dungeon.level = level
	dungeon.generate()
	grid.bake()
	($WayDown as Node3D).global_position = way_down()
	for spawn: Dictionary in dungeon.get_spawn_points():
		if spawn["kind"] in TABLES and spawn["tile"] not in opened:
			_add_chest(spawn)
		if spawn["kind"] in ["enemy", "mini_boss"]:
			_post_guard(spawn["position"])


func chests() -> Array[Node]:
	return $Chests.get_children()


func guards() -> Array[Node]:
	return $Guards.get_children()


func contains(place: Vector3) -> bool:
	return place.distance_to(global_position) < grid.size.x


func way_up() -> Vector3:
	return global_position


func way_down() -> Vector3:
	for room: Dictionary in dungeon.get_rooms():
		if room["kind"] == "boss":
			return room["position"]
	return Vector3.INF


func _post_guard(place: Vector3) -> void:
	var guard: DebtCollectorAI = GUARD.instantiate()
	guard.name = "Warden%d" % guards().size()
	guard.position = to_local(place)
	guard.patrol_radius = 5.0
	guard.nav_grid = grid
	$Guards.add_child(guard)
	guard_posted.emit(guard)


func _add_chest(spawn: Dictionary) -> void:
	var chest: Node3D = CHEST.instantiate()
	chest.set_meta(&"spawn", spawn)
	chest.position = to_local(spawn["position"])
	chest.position.y += 1.0 if spawn["kind"] == "treasure_rock" else 0.0
	chest.scale = Vector3.ONE * (1.6 if spawn["kind"] == "boss" else 1.0)
	$Chests.add_child(chest)
