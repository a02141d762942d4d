extends Node3D
## A thousand collectors on hills, who snap to the ground and tell each other where you are.

const Hud := preload("../hud.gd")
const Tour := preload("tour.gd")
const BATCH: int = 1000
const MOST: int = 10000
## The field that they start in, in metres from the player.
const NEAREST: float = 20.0
const FARTHEST: float = 90.0

var count: int = 0
var chasers: int = 0

@onready var _hud: Hud = $Hud
@onready var _player: KarstPlayer = $Player
@onready var _terrain: ProceduralTerrain = $ProceduralTerrain


func _ready() -> void:
	add_batch()
	if "--scripted" in OS.get_cmdline_user_args():
		add_child(Tour.new())


func _process(_delta: float) -> void:
	var time: float = Performance.get_monitor(Performance.TIME_PHYSICS_PROCESS) * 1000.0
	_hud.show_headline("%d collectors, %d after you. Physics: %.1f ms" % [count, chasers, time])


func _unhandled_key_input(event: InputEvent) -> void:
	if event.is_pressed() and not event.is_echo():
		match (event as InputEventKey).physical_keycode:
			KEY_E:
				add_batch()
			KEY_F:
				KarstPerception.report_noise_from(_player, 3.0)


func add_batch() -> void:
	for index: int in mini(BATCH, MOST - count):
		var distance: float = sqrt(randf_range(NEAREST * NEAREST, FARTHEST * FARTHEST))
		var place: Vector3 = Vector3.FORWARD.rotated(Vector3.UP, randf() * TAU) * distance
		var collector: DebtCollectorAI = DebtCollectorAI.new()
		collector.position = place + Vector3.UP * _terrain.get_height_at(place)
		collector.rotation.y = randf() * TAU
		collector.movement_mode = DebtCollectorAI.MOVEMENT_SNAP
		# On a layer of their own, they are not in the way of each other's rays.
		collector.collision_layer = 2
		collector.sight_mask = 1
		collector.team = &"bank"
		collector.ally_range = 8.0
		collector.player_debt = 100
		collector.chase_started.connect(func(_target: Node3D) -> void: chasers += 1)
		collector.chase_abandoned.connect(func() -> void: chasers -= 1)
		add_child(collector)
		count += 1
