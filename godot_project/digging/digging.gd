extends Node3D
## Endless land to dig, pile up, bomb and clear of trees. It is as it was left at the next start.

const Bomb: GDScript = preload("bomb.gd")
const Hud: GDScript = preload("../hud.gd")
const Saves: GDScript = preload("saves.gd")
const Woods: GDScript = preload("woods.gd")
## From the camera, in metres.
const REACH: float = 20.0
const SPADE_RADIUS: float = 2.2
## In metres a second.
const SPADE_SPEED: float = 1.6
const THROW_SPEED: float = 15.0

## What the middle of the screen is on, as a ray's hit. It is empty if nothing is in reach.
var aim: Dictionary = {}

@onready var terrain: ProceduralTerrain = $Terrain
@onready var player: KarstPlayer = $Player
@onready var woods: Woods = $Woods
@onready var camera: Camera3D = get_viewport().get_camera_3d()
@onready var _saves: Saves = $Saves
@onready var _hud: Hud = $Hud
@onready var _ring: Node3D = $Ring
@onready var _soil: CPUParticles3D = $Ring/Soil


func _ready() -> void:
	# The camera looks over the player's shoulder.
	camera.h_offset = 0.7
	camera.fov = 65.0
	if "--scripted" in OS.get_cmdline_user_args():
		_saves.path = "user://scripted_digging"
		# The tour outlasts this scene, which it leaves and opens again.
		if not has_node("/root/Tour"):
			get_tree().root.add_child.call_deferred(preload("tour.gd").new())
	_hud.add_news(_saves.restore())
	terrain.generate()


func _physics_process(delta: float) -> void:
	aim = _cast_aim()
	var is_on_ground: bool = not aim.is_empty() and woods.find_scatter(aim) == null
	var lift: float = (
		float(Input.is_mouse_button_pressed(MOUSE_BUTTON_RIGHT))
		- float(Input.is_mouse_button_pressed(MOUSE_BUTTON_LEFT))
	)
	_ring.visible = is_on_ground
	_soil.emitting = is_on_ground and lift != 0.0
	if is_on_ground:
		_ring.position = aim["position"]
		_ring.quaternion = _ring.quaternion.slerp(Quaternion(Vector3.UP, aim["normal"]), 0.2)
	if _soil.emitting:
		terrain.raise(_ring.position, SPADE_RADIUS, lift * SPADE_SPEED * delta)
		woods.weed(_ring.position, SPADE_RADIUS)
	var is_on_tree: bool = not aim.is_empty() and not is_on_ground
	_hud.show_headline("F fells this tree" if is_on_tree else "%d m from home" % place().length())


func _unhandled_key_input(event: InputEvent) -> void:
	if not event.is_pressed() or event.is_echo():
		return
	match (event as InputEventKey).physical_keycode:
		KEY_F:
			woods.fell(aim, player.position)
		KEY_B:
			_throw_bomb()
		KEY_BACKSPACE:
			_saves.discard()
			get_tree().reload_current_scene()


## The player's, in metres from the middle of the world, however the origin has been shifted.
func place() -> Vector2:
	return Vector2(player.position.x, player.position.z) + terrain.offset * terrain.cell_size


func _cast_aim() -> Dictionary:
	var eye: Transform3D = camera.get_camera_transform()
	var query: PhysicsRayQueryParameters3D = PhysicsRayQueryParameters3D.create(
		eye.origin, eye * (Vector3.FORWARD * REACH)
	)
	query.exclude = [player.get_rid()]
	query.collision_mask = 1
	return get_world_3d().direct_space_state.intersect_ray(query)


func _throw_bomb() -> void:
	var bomb: Bomb = preload("bomb.tscn").instantiate()
	var heading: Vector3 = (Vector3.UP * 0.55 - camera.global_basis.z).normalized()
	bomb.position = player.position + Vector3.UP * 1.6
	bomb.linear_velocity = heading * THROW_SPEED + player.velocity
	bomb.add_collision_exception_with(player)
	bomb.exploded.connect(_make_crater)
	add_child(bomb)


func _make_crater(at: Vector3) -> void:
	woods.blast(at, 6.5)
	# A narrow pit in a wide mound leaves a rim.
	terrain.raise(at, 7.5, 2.2)
	terrain.raise(at, 5.2, -4.2)
	# The material puts grass on level ground, so the floor comes to a point.
	terrain.raise(at, 1.8, -0.8)
