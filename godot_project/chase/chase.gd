extends Node3D
## The demo's rules: borrow, repay, and pay up when caught.

const Hud := preload("../hud.gd")
const Tour := preload("tour.gd")
const LOAN: int = 250
const MOODS: Array[String] = ["calm", "annoyed", "angry", "infuriated"]
const MOOD_COLORS: Array[Color] = [Color.WHITE, Color.KHAKI, Color.ORANGE, Color.TOMATO]

var debt: int = 0:
	set(value):
		debt = maxi(value, 0)
		for collector: DebtCollectorAI in collectors:
			collector.player_debt = debt
		var mood: int = collectors[0].annoyance_level
		hud.show_headline(
			"You owe $%d. The collectors are %s." % [debt, MOODS[mood]], MOOD_COLORS[mood]
		)
var collectors: Array[DebtCollectorAI] = []

@onready var hud: Hud = $Hud
@onready var player: KarstPlayer = $Player
@onready var terrain: ProceduralTerrain = $ProceduralTerrain


func _ready() -> void:
	collectors.assign($Collectors.get_children())
	for collector: DebtCollectorAI in collectors:
		collector.chase_started.connect(_tell.bind(collector, "is after you").unbind(1))
		collector.target_lost.connect(_tell.bind(collector, "lost sight of you").unbind(1))
		collector.chase_abandoned.connect(_tell.bind(collector, "gave up"))
		collector.target_caught.connect(_on_caught.bind(collector))
	debt = LOAN
	if "--scripted" in OS.get_cmdline_user_args():
		add_child(Tour.new())


func _unhandled_key_input(event: InputEvent) -> void:
	if event.is_pressed() and not event.is_echo():
		match (event as InputEventKey).physical_keycode:
			KEY_E:
				debt += LOAN
			KEY_Q:
				debt -= LOAN


func _on_caught(_target: Node3D, owed: int, collector: DebtCollectorAI) -> void:
	var taken: int = mini(owed, LOAN)
	_tell(collector, "caught you and took $%d" % taken)
	debt -= taken


func _tell(collector: DebtCollectorAI, news: String) -> void:
	hud.add_news("The %s %s." % [collector.name.to_lower(), news])
