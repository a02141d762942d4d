extends Node2D
## A run down through generated caves, with loot, a quest on each level, and a director.

const Hud: GDScript = preload("../hud.gd")
const Thing: GDScript = preload("thing.gd")
const FULL_HEALTH: int = 5
## After a hit, it cannot be hit for this many seconds.
const MERCY: float = 1.5

var health: int = FULL_HEALTH

var _mercy: float = 0.0
var _hits: int = 0
## How many of each creature the quest still wants driven off.
var _wanted: Dictionary[String, int] = {}

@onready var level: KarstPlatformLevel = $Level
@onready var player: KarstPlatformPlayer = $Player
@onready var inventory: KarstInventory = $Inventory
@onready var director: KarstDirector = $Director
@onready var _loot: KarstLoot = $Loot
@onready var _quests: KarstGrammar = $Quests
@onready var _hud: Hud = $Hud
@onready var _seed_box: SpinBox = $Hud/Seed


func _ready() -> void:
	level.generated.connect(_start_level)
	level.exit_reached.connect(_end_level.bind(true).unbind(1), CONNECT_DEFERRED)
	player.hurt.connect(_hurt)
	inventory.changed.connect(_show_state)
	_seed_box.value_changed.connect(_on_seed_chosen)
	_start_level()
	if "--scripted" in OS.get_cmdline_user_args():
		_loot.unlocks_path = ""
		add_child(preload("tour.gd").new())


func _physics_process(delta: float) -> void:
	_mercy -= delta
	player.modulate.a = 0.5 if _mercy > 0.0 else 1.0


func _unhandled_key_input(event: InputEvent) -> void:
	if event.is_pressed() and (event as InputEventKey).physical_keycode == KEY_G:
		level.shows_guide = not level.shows_guide


func _start_level() -> void:
	for thing: Node in $Things.get_children():
		thing.queue_free()
	var creatures: Array[String] = []
	for spawn: Dictionary in level.get_spawn_points():
		var thing: Thing = Thing.new(spawn, level, player)
		thing.touched.connect(_on_touched.bind(thing, str(spawn["tile"])))
		$Things.add_child(thing)
		if spawn["group"] == "enemy":
			creatures.append(spawn["kind"])
	_seed_box.set_value_no_signal(level.seed)
	_loot.seed = level.seed
	_loot.level = level.level
	_hits = 0
	_give_quest(creatures)
	_show_state()


func _give_quest(creatures: Array[String]) -> void:
	_wanted.clear()
	var common: Array = creatures.filter(
		func(kind: String) -> bool: return creatures.count(kind) > 3
	)
	if common.is_empty():
		return
	_quests.seed = level.seed
	_quests.facts = {"monster": common, "place": [], "item": []}
	var quest: Dictionary = _quests.expand()
	# One deed is enough for a level.
	while quest["steps"].size() > 1:
		quest = _quests.expand()
	for step: Dictionary in quest["steps"]:
		_wanted[step["target"]] = int(step["variables"]["count"])
	for sentence: String in quest["text"].split(". "):
		_hud.add_news(sentence.trim_suffix(".") + ".")


func _on_touched(thing: Thing, key: String) -> void:
	var is_armed: bool = inventory.get_stat("melee_damage") >= 4.0
	if thing.kind == "coin":
		inventory.add(_loot.get_item("coin"))
	elif thing.kind == "chest":
		_take(_loot.roll("chest", key))
	elif thing.kind != "snare" and (player.velocity.y > 0.0 or is_armed):
		_take(_loot.roll("enemy", key))
		_count_off(thing.kind)
	else:
		_hurt()
		return
	thing.queue_free()


func _take(items: Array[Dictionary]) -> void:
	for item: Dictionary in items:
		inventory.add(item)
		_hud.add_news("You find %d × %s." % [item["count"], item["name"]])


func _count_off(kind: String) -> void:
	if kind not in _wanted:
		return
	_wanted[kind] -= 1
	if _wanted.values().max() <= 0:
		_wanted.clear()
		_hud.add_news("The quest is done. From now on, chests may hold an Iron Helm.")
		_loot.unlock("helm")


func _hurt() -> void:
	if _mercy > 0.0:
		return
	_mercy = MERCY * (1.0 + inventory.get_stat("armour"))
	_hits += 1
	health -= 1
	for food: String in ["bread", "tonic"]:
		if health <= 1 and inventory.get_count(food) > 0:
			health += int(inventory.consume(food)["stats"]["heal"])
	_show_state()
	if health <= 0:
		_end_level.call_deferred(false)


func _end_level(has_won: bool) -> void:
	director.report(maxf(1.0 - float(_hits) / FULL_HEALTH, 0.0) if has_won else 0.0)
	level.level = level.level + 1 if has_won else 1
	health = FULL_HEALTH
	if not has_won:
		inventory.clear()
		_hud.add_news("The run is over. Here is another.")
	director.choose()


func _show_state() -> void:
	var parts: PackedStringArray = ["Level %d" % level.level, "Health %d" % health]
	parts.append("Coins %d" % inventory.get_count("coin"))
	for item: Dictionary in inventory.get_items():
		if item["slot"]:
			parts.append(item["name"])
	_hud.show_headline("   ".join(parts))


func _on_seed_chosen(value: float) -> void:
	_seed_box.get_line_edit().release_focus()
	level.seed = int(value)
	level.generate()
