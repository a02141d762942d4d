extends KarstPlayer
## The player: how easily they are seen and heard, and what they carry.

signal stone_hit(collector: DebtCollectorAI)

const Props: GDScript = preload("../props.gd")
const THROW_SPEED: float = 16.0
## The land and the collectors stop a stone.
const STONE_MASK: int = 0b11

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
				throw(heading())


## The level direction in which the camera looks.
func heading() -> Vector3:
	return (-get_viewport().get_camera_3d().global_basis.z * Vector3(1.0, 0.0, 1.0)).normalized()


func throw(direction: Vector3) -> void:
	var stone: RigidBody3D = RigidBody3D.new()
	var collider: CollisionShape3D = CollisionShape3D.new()
	var mesh: BoxMesh = Props.box(Vector3.ONE * 0.18)
	collider.shape = mesh.create_convex_shape()
	stone.add_child(collider)
	Props.show(stone, mesh, Color.LIGHT_GRAY, Vector3.ZERO)
	stone.collision_layer = 0
	stone.collision_mask = STONE_MASK
	stone.continuous_cd = true
	stone.contact_monitor = true
	stone.max_contacts_reported = 1
	stone.add_collision_exception_with(self)
	stone.position = position + Vector3.UP * 1.5
	stone.linear_velocity = (direction + Vector3.UP * 0.15) * THROW_SPEED
	stone.body_entered.connect(_on_landed.bind(stone), CONNECT_ONE_SHOT)
	add_sibling(stone)
	get_tree().create_timer(4.0, false).timeout.connect(stone.queue_free)


func _on_landed(body: Node, stone: Node3D) -> void:
	if body is DebtCollectorAI:
		stone_hit.emit(body)
	else:
		KarstPerception.report_noise(stone.global_position + Vector3.UP * 0.2)
