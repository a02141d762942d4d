extends Node3D
## Last Payment's rules: borrow the price of the crypt's key, loot the crypt, and repay.

signal ended(has_won: bool)

const Hud: GDScript = preload("../hud.gd")
const Crypt: GDScript = preload("crypt.gd")
const Thief: GDScript = preload("thief.gd")
const Woods: GDScript = preload("../digging/woods.gd")
const KEY_PRICE: int = 300
const LOAN_FEE: int = 100
const CATCH_FEE: int = 100
const RUIN: int = 2000
const INTEREST_PER_SECOND: float = 1.0
const REACH: float = 3.0
## Along each axis, a little inside the edge of the land.
const BORDER: Vector3 = Vector3(375.0, INF, 375.0)
## So that a double press does not take the stairs straight back.
const PAUSE_MSEC: int = 500
const MOODS: Array[String] = ["calm", "annoyed", "angry", "infuriated"]
const MOOD_COLORS: Array[Color] = [Color.WHITE, Color.KHAKI, Color.ORANGE, Color.TOMATO]

var debt: float = 0.0
var has_key: bool = false
var is_over: bool = false

var _acted_at: int = -PAUSE_MSEC

@onready var hud: Hud = $Hud
@onready var thief: Thief = $Thief
@onready var crypt: Crypt = $Crypt
@onready var valley: ProceduralTerrain = $Valley
@onready var woods: Woods = $Woods
@onready var desk: Node3D = $Valley/Village/Bank/Desk
@onready var gate: Node3D = $Valley/Graveyard/Tomb/Gate
@onready var _prompt: Label = $Hud/Prompt


func _ready() -> void:
	for collector: DebtCollectorAI in $Collectors.get_children():
		_employ(collector)
	thief.stone_hit.connect(_on_stone_hit)
	crypt.guard_posted.connect(_employ)
	crypt.chest_opened.connect(_pocket)
	hud.add_news(
		"Gold lies in the crypt at the end of the road, but its key costs $%d." % KEY_PRICE
	)
	hud.add_news("Borrow that at the bank, loot the crypt, and pay it all back.")
	if "--scripted" in OS.get_cmdline_user_args():
		add_child(preload("tour.gd").new())


func _physics_process(delta: float) -> void:
	if debt > 0.0 and not is_over:
		debt += INTEREST_PER_SECOND * delta
	if debt >= RUIN and not is_over:
		_end(false)
	for collector: DebtCollectorAI in collectors():
		collector.player_debt = owed()
		collector.enabled = not is_over and crypt.is_ancestor_of(collector) == is_underground()
	thief.is_wanted = debt > 0.0
	thief.set_physics_process(not is_over)
	if not is_underground():
		thief.position = thief.position.clamp(-BORDER, BORDER)
	var mood: int = ($Collectors.get_child(0) as DebtCollectorAI).annoyance_level
	var purse: String = "Purse $%d   Debt $%d" % [coins(), owed()]
	var threat: String = "   Collectors %s" % MOODS[mood] if debt > 0.0 else ""
	hud.show_headline(purse + threat, MOOD_COLORS[mood])
	_prompt.text = "" if is_over else _offer().get("text", "")


func _unhandled_key_input(event: InputEvent) -> void:
	if event.is_pressed() and not event.is_echo():
		match (event as InputEventKey).physical_keycode:
			KEY_E when Time.get_ticks_msec() >= _acted_at + PAUSE_MSEC:
				_acted_at = Time.get_ticks_msec()
				act()
			KEY_R when is_over:
				get_tree().reload_current_scene()


func act() -> void:
	if not is_over and _offer().has("deed"):
		(_offer()["deed"] as Callable).call()


func coins() -> int:
	return thief.inventory.get_count("coin")


func owed() -> int:
	return floori(debt)


func collectors() -> Array[Node]:
	return $Collectors.get_children() + crypt.guards()


func is_underground() -> bool:
	return crypt.contains(thief.global_position)


## Where the player should go next.
func goal() -> Vector3:
	var can_repay: bool = has_key and coins() > owed()
	if is_underground():
		return crypt.way_up() if can_repay else crypt.way_down()
	return (desk if can_repay or debt == 0.0 else gate).global_position


func put_thief(place: Vector3) -> void:
	thief.global_position = place
	thief.velocity = Vector3.ZERO
	($Sky as WorldEnvironment).environment = get_meta(&"gloom" if is_underground() else &"day")
	($Sun as Node3D).visible = not is_underground()
	thief.is_indoors = is_underground()


## What E would do here: a text, and a deed if it can be done.
func _offer() -> Dictionary:
	var offers: Array[Array] = [
		[
			desk.global_position,
			debt == 0.0,
			"E  Borrow $%d, for a fee of $%d" % [KEY_PRICE, LOAN_FEE],
			_borrow
		],
		[desk.global_position, has_key and coins() >= owed(), "E  Make the last payment", _repay],
		[desk.global_position, true, "Come back with $%d. At $%d you are ruined." % [owed(), RUIN]],
		[gate.global_position, has_key, "E  Go down", _descend],
		[gate.global_position, coins() >= KEY_PRICE, "E  Buy the key, and go down", _buy_key],
		[gate.global_position, true, "The key costs $%d. The bank lends." % KEY_PRICE],
		[crypt.way_up(), true, "E  Climb out", _take_stairs.bind(gate.global_position)],
		[crypt.way_down(), true, "E  Go deeper", _go_deeper],
	]
	for offer: Array in offers:
		if offer[1] and thief.global_position.distance_to(offer[0]) < REACH:
			return {"text": offer[2], "deed": offer[3]} if offer.size() > 3 else {"text": offer[2]}
	for scatter: KarstScatter in woods.trees:
		var tree: int = scatter.find_instance(thief.global_position)
		if tree != 0:
			return {"text": "E  Fell this tree", "deed": _fell.bind(scatter, tree)}
	return {}


func _fell(scatter: KarstScatter, tree: int) -> void:
	KarstPerception.report_noise(scatter.get_instance_transform(tree).origin + Vector3.UP, 3.0)
	woods.fell_instance(scatter, tree, thief.global_position)


func _on_stone_hit(collector: DebtCollectorAI) -> void:
	KarstPerception.report_damage(collector, thief)
	collector.blackboard.is_under_fire = true
	_tell(collector, "runs for cover")


func _employ(collector: DebtCollectorAI) -> void:
	collector.chase_started.connect(_tell.bind(collector, "is after you").unbind(1))
	collector.chase_abandoned.connect(_tell.bind(collector, "gives up"))
	collector.target_caught.connect(_fine.bind(collector).unbind(2))


func _borrow() -> void:
	debt = KEY_PRICE + LOAN_FEE
	thief.inventory.add(crypt.loot.get_item("coin").merged({"count": KEY_PRICE}, true))
	hud.add_news(
		"The debt grows every second, and each catch adds $%d. Keep to the trees." % CATCH_FEE
	)
	hud.add_news("A stone sends a collector running for cover, and a falling tree draws them.")


func _buy_key() -> void:
	thief.inventory.remove("coin", KEY_PRICE)
	has_key = true
	_descend()


func _descend() -> void:
	_take_stairs(crypt.way_up())


## Those who are left behind go back to their posts.
func _take_stairs(to: Vector3) -> void:
	for collector: DebtCollectorAI in collectors():
		if collector.enabled and collector.state != DebtCollectorAI.STATE_PATROL:
			collector.global_position = collector.home_position
			collector.reset()
	put_thief(to + Vector3.UP * 0.5)


func _go_deeper() -> void:
	crypt.build(crypt.dungeon.level + 1)
	hud.add_news("You go down to level %d." % crypt.dungeon.level)
	_descend()


func _pocket(items: Array[Dictionary]) -> void:
	var before: int = coins()
	for item: Dictionary in items:
		if item["id"] != "coin":
			var is_spare: bool = thief.inventory.get_count(item["id"]) > 0
			hud.add_news("You find only rags." if is_spare else "You find %s." % item["name"])
		thief.inventory.add(item)
	if coins() > before:
		hud.add_news("You find $%d." % (coins() - before))


func _fine(collector: DebtCollectorAI) -> void:
	if debt == 0.0:
		_tell(collector, "lets you off with a warning")
		return
	debt += CATCH_FEE
	_tell(collector, "catches you, and adds $%d" % CATCH_FEE)


func _repay() -> void:
	thief.inventory.remove("coin", owed())
	debt = 0.0
	_end(true)


func _end(has_won: bool) -> void:
	is_over = true
	var words: Label = $Hud/Ending/Words
	words.text = "PAID IN FULL\nYou walk away with $%d." % coins()
	if not has_won:
		words.text = "RUINED\nYou owe $%d, and the bank takes all that you have." % RUIN
	words.text += "\n\nR plays again"
	($Hud/Ending as Control).show()
	ended.emit(has_won)


func _tell(collector: DebtCollectorAI, news: String) -> void:
	hud.add_news("The %s %s." % [collector.name.rstrip("0123456789").to_lower(), news])
