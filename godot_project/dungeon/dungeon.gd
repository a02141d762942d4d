extends Node3D
## A run through generated floors: gather coins, and reach the orb that the boss guards.

const Hud: GDScript = preload("../hud.gd")
const DEBTS: Dictionary[String, int] = {"enemy": 0, "mini_boss": 100, "boss": 500}

var coins: int = 0

@onready var dungeon: KarstDungeon = $Dungeon
@onready var player: KarstPlayer = $Player
@onready var _hud: Hud = $Hud
@onready var _seed_box: SpinBox = $Hud/Corner/Seed


func _ready() -> void:
	dungeon.generated.connect(_start_floor)
	dungeon.room_entered.connect(_on_room_entered)
	_seed_box.value_changed.connect(_on_seed_chosen)
	_start_floor()
	if "--scripted" in OS.get_cmdline_user_args():
		add_child(preload("tour.gd").new())


func _start_floor() -> void:
	for thing: Node in $Things.get_children():
		thing.queue_free()
	player.position = dungeon.get_spawn_points()[0]["position"]
	_add_coins(0)


## A room is filled when it is first entered.
func _on_room_entered(room: Dictionary, _who: Node) -> void:
	$Hud/Corner/Frame/Minimap.texture = ImageTexture.create_from_image(dungeon.get_minimap())
	if room["visited"]:
		return
	if room["kind"] not in ["normal", "start"]:
		_hud.add_news("You find the %s room." % room["kind"])
	for spawn: Dictionary in dungeon.get_spawn_points():
		if spawn["cell"] == room["cell"]:
			_spawn(spawn["kind"], spawn["position"])


func _spawn(kind: String, place: Vector3) -> void:
	if kind in DEBTS:
		var collector: DebtCollectorAI = DebtCollectorAI.new()
		collector.position = place
		collector.player_debt = DEBTS[kind]
		collector.patrol_radius = 4.0
		collector.target_caught.connect(_add_coins.bind(-1).unbind(2))
		$Things.add_child(collector)
		collector.add_collision_exception_with(player)
		player.add_collision_exception_with(collector)
	if kind == "boss":
		_add_prize(place, Color.ORANGE_RED, 0.9, _descend)
	elif kind == "item":
		_add_prize(place, Color.GOLD, 0.35, _add_coins.bind(1))
	elif kind == "treasure_rock":
		_add_prize(place + Vector3.UP * 0.9, Color.CYAN, 0.5, _add_coins.bind(5))


func _add_prize(place: Vector3, color: Color, radius: float, on_taken: Callable) -> void:
	var material: StandardMaterial3D = StandardMaterial3D.new()
	material.albedo_color = color
	var ball: CSGSphere3D = CSGSphere3D.new()
	ball.radius = radius
	ball.material = material
	var reach: CollisionShape3D = CollisionShape3D.new()
	reach.shape = SphereShape3D.new()
	reach.scale = Vector3.ONE * (radius * 2.0 + 1.6)
	var prize: Area3D = Area3D.new()
	prize.position = place + Vector3.UP * 0.8
	prize.add_child(ball)
	prize.add_child(reach)
	prize.body_entered.connect(
		func(body: Node3D) -> void:
			if body == player and not prize.is_queued_for_deletion():
				prize.queue_free()
				on_taken.call_deferred()
	)
	$Things.add_child(prize)


func _add_coins(count: int) -> void:
	coins += count
	_hud.show_headline("Level %d   %d coins" % [dungeon.level, coins])


func _descend() -> void:
	dungeon.level += 1
	dungeon.generate()


func _on_seed_chosen(value: float) -> void:
	_seed_box.get_line_edit().release_focus()
	dungeon.seed = int(value)
	dungeon.generate()
