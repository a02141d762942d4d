extends Node3D
## Take the clerk's coat, get past the guards, and steal the ledger from the vault.

const Hud := preload("../hud.gd")
const Tour := preload("tour.gd")
const THROW_DISTANCE: float = 9.0

var is_creeping: bool = false:
	set(value):
		is_creeping = value
		stimulus.visibility = 0.5 if value else 1.0
		player.walk_speed = 1.5 if value else 3.0
var has_ledger: bool = false

@onready var hud: Hud = $Hud
@onready var player: KarstPlayer = $Player
@onready var stimulus: KarstStimulus = $Player/KarstStimulus
@onready var _start: Vector3 = player.position


func _ready() -> void:
	for guard: DebtCollectorAI in $Guards.get_children():
		guard.state_changed.connect(_tell.bind(guard).unbind(1))
		guard.target_caught.connect(_throw_out.unbind(2))
	($Vault as KarstZone).alarm_raised.connect(hud.add_news.bind("The alarm is raised!").unbind(2))
	_show_goal()
	if "--scripted" in OS.get_cmdline_user_args():
		add_child(Tour.new())


func _physics_process(_delta: float) -> void:
	if _is_at($Coat) and stimulus.disguise.is_empty():
		stimulus.disguise = &"clerk"
		hud.add_news("The coat fools everyone but the captain.")
	elif _is_at($Ledger) and not has_ledger:
		has_ledger = true
	_show_goal()


func _unhandled_key_input(event: InputEvent) -> void:
	if event.is_pressed() and not event.is_echo():
		match (event as InputEventKey).physical_keycode:
			KEY_C:
				is_creeping = not is_creeping
			KEY_F:
				var ahead: Vector3 = (
					-get_viewport().get_camera_3d().global_basis.z * Vector3(1, 0, 1)
				)
				throw_coin(player.position + ahead.normalized() * THROW_DISTANCE)
			KEY_V:
				for view: KarstDebugView in get_tree().get_nodes_in_group(&"views"):
					view.shows_text = not view.shows_text


func throw_coin(at: Vector3) -> void:
	KarstPerception.report_noise(at, 0.8)
	hud.add_news("A coin rings on the stones.")


func _is_at(place: Node3D) -> bool:
	return place.position.distance_to(player.position) < 1.3


func _show_goal() -> void:
	($Coat as Node3D).visible = stimulus.disguise.is_empty()
	($Ledger as Node3D).visible = not has_ledger
	if has_ledger:
		hud.show_headline("You have the ledger. Your debt is gone.", Color.PALE_GREEN)
	elif stimulus.disguise.is_empty():
		hud.show_headline("Find the clerk's coat" + (", creeping." if is_creeping else "."))
	else:
		hud.show_headline("Steal the ledger. The captain knows his clerks.", Color.KHAKI)


func _tell(guard: DebtCollectorAI) -> void:
	var doings: Array[String] = ["goes back", "is after you", "waits", "takes a look", "searches"]
	hud.add_news("The %s %s." % [guard.name.to_lower(), doings[guard.state]])


func _throw_out() -> void:
	hud.add_news("You are thrown out, without the coat.")
	stimulus.disguise = &""
	has_ledger = false
	player.position = _start
