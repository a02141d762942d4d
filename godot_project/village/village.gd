extends Node3D
## Villagers who run the shipped tree villager.ron. They share three benches and a well.

const Hud := preload("../hud.gd")
const OrbitCamera := preload("../terrain/orbit_camera.gd")
const Tour := preload("tour.gd")

@onready var _camera: OrbitCamera = $Camera


func _ready() -> void:
	($Hud as Hud).show_headline("12 villagers share 7 seats and a well")
	_camera.yaw = 0.3
	_camera.pitch = 0.5
	_camera.frame(AABB(Vector3(-8, -5, -9), Vector3.ONE * 16))
	if "--scripted" in OS.get_cmdline_user_args():
		add_child(Tour.new())


func _unhandled_key_input(event: InputEvent) -> void:
	if event.is_pressed() and (event as InputEventKey).physical_keycode == KEY_B:
		for bench: KarstSmartObject in get_tree().get_nodes_in_group(&"bench"):
			bench.enabled = not bench.enabled
