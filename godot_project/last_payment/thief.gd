extends KarstPlayer
## The player: how easily they are seen and heard, and what they carry.

const THROW_DISTANCE: float = 12.0

var is_creeping: bool = false
## Collectors look only for debtors.
var is_wanted: bool = false:
	set(value):
		if value != is_wanted:
			call(&"add_to_group" if value else &"remove_from_group", &"debtors")
		is_wanted = value
var is_indoors: bool = false:
	set(value):
		is_indoors = value
		($Lamp as Node3D).visible = value
		camera_pitch = 55.0 if value else 17.0
		camera_distance = 12.0 if value else 6.5

@onready var inventory: KarstInventory = $Inventory
@onready var _stimulus: KarstStimulus = $Stimulus


func _process(_delta: float) -> void:
	_stimulus.visibility = (0.5 if is_creeping else 1.0) - inventory.get_stat("shadow")
	_stimulus.noise = 0.0 if is_creeping else 0.8 - inventory.get_stat("hush")
	walk_speed = 2.2 if is_creeping else 4.0
	run_speed = 2.2 if is_creeping else 6.5


func _unhandled_key_input(event: InputEvent) -> void:
	if event.is_pressed() and not event.is_echo():
		match (event as InputEventKey).physical_keycode:
			KEY_C:
				is_creeping = not is_creeping
			KEY_F:
				var ahead: Vector3 = -get_viewport().get_camera_3d().global_basis.z
				ahead.y = 0.0
				KarstPerception.report_noise(global_position + ahead.normalized() * THROW_DISTANCE)
