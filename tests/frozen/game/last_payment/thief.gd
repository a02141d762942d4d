extends KarstPlayer
## The player: how easily they are seen and heard, and what they carry.

const Props: GDScript = preload("../props.gd")
const THROW_SPEED: float = 12.0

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
				_throw()


func _throw() -> void:
	var ahead: Vector3 = -get_viewport().get_camera_3d().global_basis.z * Vector3(1.0, 0.0, 1.0)
	var pebble: RigidBody3D = RigidBody3D.new()
	var collider: CollisionShape3D = CollisionShape3D.new()
	var mesh: BoxMesh = Props.box(Vector3.ONE * 0.18)
	collider.shape = mesh.create_convex_shape()
	pebble.add_child(collider)
	Props.show(pebble, mesh, Color.LIGHT_GRAY, Vector3.ZERO)
	pebble.collision_layer = 0
	pebble.continuous_cd = true
	pebble.contact_monitor = true
	pebble.max_contacts_reported = 1
	pebble.add_collision_exception_with(self)
	pebble.position = position + Vector3.UP * 1.5
	pebble.linear_velocity = (ahead.normalized() + Vector3.UP * 0.3) * THROW_SPEED
	pebble.body_entered.connect(_clatter.bind(pebble).unbind(1), CONNECT_ONE_SHOT)
	add_sibling(pebble)
	get_tree().create_timer(4.0, false).timeout.connect(pebble.queue_free)


func _clatter(pebble: Node3D) -> void:
	KarstPerception.report_noise(pebble.global_position + Vector3.UP * 0.2)
