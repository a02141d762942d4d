extends ProgressBar
## How near the most suspicious collector is to giving chase.

const Game: GDScript = preload("game.gd")

var _fill: StyleBoxFlat = StyleBoxFlat.new()

@onready var _game: Game = owner


func _ready() -> void:
	_fill.set_corner_radius_all(4)
	add_theme_stylebox_override(&"fill", _fill)


func _process(_delta: float) -> void:
	var most: float = 0.0
	for collector: DebtCollectorAI in _game.collectors():
		most = maxf(most, collector.suspicion if collector.enabled else 0.0)
	value = most
	_fill.bg_color = Color.GOLDENROD.lerp(Color.FIREBRICK, most * most)
	var words: String = "Spotted" if most >= 1.0 else "Noticed" if most > 0.0 else "Unseen"
	($Words as Label).text = words + (", creeping" if _game.thief.is_creeping else "")
